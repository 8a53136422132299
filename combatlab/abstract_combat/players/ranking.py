"""The paper's evaluation, and its move selection: ranking moves by a search of one round. A player's time goes here.

Each unit counts its damage per round times its hit points (function 1), or times their square root (function 2), and
the enemy's units count against. Values are whole numbers, so that equal positions tie exactly on every machine.

Within one round a unit fires, defends or is idle (it aims or waits), and the evaluation is blind to aim. So only the
*distinct* moves need scores, those with one way of being idle for each unit, and each stands for all its variants.
"""

import functools
from typing import Any

import numpy as np

from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import ANY_TARGET, DEFEND, NEVER, TENTHS, Battle, Position, can_defend
from combatlab.lab.bits import int64, lowest_bit, uint64
from combatlab.lab.jit import kernel

MAX_SEARCH_UNITS = 6  # on a side: with defence that is 117,649 moves a round
MAX_TOP_N = 1024
INFINITY = 1 << 62

EVALUATIONS = ("linear", "sqrt")
_TABLE_SIZE = combat.MAX_POINTS * TENTHS + 1
_PRECISION = 10_000
VALUE_SCALE = combat.WEIGHT_SCALE * _PRECISION  # our value for 1 in the paper's terms


@functools.cache
def worth_table(evaluation: str) -> np.ndarray:
    """The hit-point factor of a unit's value, for each number of tenths. Below one hit point a unit is destroyed."""
    hp = np.arange(_TABLE_SIZE) / TENTHS
    worth = np.sqrt(hp) if evaluation == "sqrt" else hp
    return np.where(hp < 1, 0, np.rint(worth * _PRECISION)).astype(np.int32)


@kernel(forceinline=True)
def strength(battle: Battle, position: Position, side: int, worth: np.ndarray) -> int:
    total = 0
    for unit in range(battle.size[side]):
        total += battle.weight[side, unit] * worth[position.hp[side, unit]]
    return total


@kernel(forceinline=True)
def evaluate(battle: Battle, position: Position, side: int, worth: np.ndarray) -> int:
    return strength(battle, position, side, worth) - strength(battle, position, 1 - side, worth)


# The best moves, best first.
RANKING = combat.layout(count="i8", moves=("i8", MAX_TOP_N), scores=("i8", MAX_TOP_N))

# What scoring needs: the player's own choices (`stick`, `lot`, `worth`), and room to work.
SCORER = combat.layout(
    stick="?",
    lot="i8",
    fire_gain=("i8", (8, 8)),  # what a unit's own value changes by when it fires at an enemy,
    defend_gain=("i8", 8),  # and when it defends
    damage=("i8", (8, 8)),  # of its shot at an enemy
    incoming=("i8", 8),  # the damage coming at each own unit
    attackers=("u1", 8),  # a bit for each enemy that shoots at an own unit
    dial=("u1", 8),  # each unit's place in its menu
    enemy_left=("i8", 8),  # each enemy's hit points and shield, less the damage of the present move
    enemy_value=("i8", 8),
    left=("i8", (2, 8)),  # for `ceiling`
    menu=("i1", (8, 8)),  # each unit's distinct orders,
    choices=("u1", 8),  # their number,
    idle_order=("i1", 8),
    other_aims=("u1", 8),  # and a bit for each other enemy that it could aim at when idle
    distinct=RANKING,
    tickets=("i8", MAX_TOP_N),
    variants=("i8", MAX_SEARCH_UNITS**MAX_SEARCH_UNITS),
    worth=("i4", _TABLE_SIZE),
)

Ranking = Any
Scorer = Any

# These are numpy's integers, since numba would compile a callee anew for each of Python's.
_LOWEST, _HIGHEST, _ADD, _TAKE_BACK = np.array([-INFINITY, INFINITY, 1, -1])
# Which distinct orders to list: all, those that can be best against some orders of the enemy, or against its present.
ALL, UNDOMINATED, REPLIES = map(int64, range(3))


@kernel
def rank_moves(battle: Battle, position: Position, side: int, scorer: Scorer, top_n: int, ranking: Ranking) -> None:
    """The `top_n` legal moves, by the evaluation after one round against the enemy's present orders."""
    _list_scores(battle, position, side, scorer, ALL, _LOWEST)
    _select(battle, side, scorer, top_n, ranking)


@kernel
def rank_blind(battle: Battle, position: Position, side: int, scorer: Scorer, top_n: int, ranking: Ranking) -> None:
    """The `top_n` legal moves, by the evaluation after one round against the best reply to each."""
    side &= 1  # here and below, this tells the compiler that no index is negative
    distinct = scorer.distinct
    combat.carry_on(battle, position, side ^ 1)
    _list_scores(battle, position, side, scorer, ALL, _LOWEST)
    if _has_a_choice(battle, position, side ^ 1):
        for index in range(distinct.count):
            move, floor = distinct.moves[index], distinct.scores[top_n - 1] - 1 if index >= top_n else _LOWEST
            if distinct.scores[index] > floor:  # else even this one reply keeps it out
                combat.give_orders(battle, position, side, move)
                insert(distinct, index, move, -_best_reply(battle, position, side ^ 1, scorer, -floor))
        _list_orders(battle, position, side, scorer, ALL)
    _select(battle, side, scorer, top_n, ranking)


@kernel
def best_blind(battle: Battle, position: Position, side: int, scorer: Scorer, alpha: int, beta: int) -> int:
    """The first score of `rank_blind`, if it lies between `alpha` and `beta`; else a bound on that side of them."""
    side &= 1
    distinct, best = scorer.distinct, alpha
    combat.carry_on(battle, position, side ^ 1)
    if not _has_a_choice(battle, position, side ^ 1):
        return _best_reply(battle, position, side, scorer, _HIGHEST)
    _list_scores(battle, position, side, scorer, UNDOMINATED, alpha)
    for index in range(distinct.count):
        if distinct.scores[index] <= best or best >= beta:
            break
        combat.give_orders(battle, position, side, distinct.moves[index])
        best = max(best, -_best_reply(battle, position, side ^ 1, scorer, -best))
    return best


@kernel(forceinline=True)
def ceiling(battle: Battle, position: Position, side: int, scorer: Scorer) -> int:
    """The evaluation after a round in which every unit fires, and those of `side` get the good of defending as well.

    No move scores more against the best reply, and without defence the best scores just this.
    """
    side &= 1
    enemy_side, left, score, unaimed = side ^ 1, scorer.left, 0, False
    for unit in range(battle.size[side]):
        shield = combat.pooled_shield(battle, side, unit) * can_defend(battle, position, side, unit)
        left[0, unit] = position.hp[side, unit] + shield
    for enemy in range(battle.size[enemy_side]):
        target, hp = position.target[enemy_side, enemy], position.hp[enemy_side, enemy]
        shoots = combat.can_fire(position, enemy_side, enemy)
        attack = battle.attack[enemy_side, enemy] * shoots
        opposed = shoots & can_defend(battle, position, side, target & 7)
        left[0, target & 7] -= attack - combat.parried(battle, side, target & 7, attack) * opposed
        left[1, enemy] = hp - battle.counter[side, target & 7] * opposed
    for unit in range(battle.size[side]):
        target = position.target[side, unit]
        left[1, target & 7] -= battle.attack[side, unit] * combat.can_fire(position, side, unit)
        score += _value(battle, position, side, unit, left[0, unit], scorer)
        unaimed |= target == ANY_TARGET
    for enemy in range(battle.size[enemy_side]):
        score -= _value(battle, position, enemy_side, enemy, left[1, enemy], scorer)
        unaimed |= position.target[enemy_side, enemy] == ANY_TARGET
    return INFINITY if unaimed else score


@kernel(forceinline=True)
def _has_a_choice(battle: Battle, position: Position, side: int) -> bool:
    """Whether a side's best reply can be other than to carry on."""
    unaimed = False
    for unit in range(battle.size[side]):
        unaimed |= position.target[side, unit] == ANY_TARGET
    return unaimed or battle.defend_rule != NEVER


@kernel
def list_distinct(battle: Battle, position: Position, side: int, scorer: Scorer, ranking: Ranking) -> None:
    """Each distinct move as its variant with the lowest ticket, in the order of the tickets."""
    _list_scores(battle, position, side, scorer, ALL, _LOWEST)
    ranking.count = scorer.distinct.count
    for index in range(ranking.count):
        move = scorer.distinct.moves[index]
        for variant in range(_list_variants(battle, side, scorer, move)):
            if _ticket(scorer.variants[variant], side, scorer.lot) < _ticket(move, side, scorer.lot):
                move = scorer.variants[variant]
        insert(ranking, index, move, ~_ticket(move, side, scorer.lot))


@kernel
def _select(battle: Battle, side: int, scorer: Scorer, top_n: int, ranking: Ranking) -> None:
    """The best `top_n` of the legal moves that `scorer.distinct` stands for. Tickets settle ties."""
    side &= 1
    distinct, tickets, lot, one = scorer.distinct, scorer.tickets, scorer.lot, uint64(1)
    count = tied_from = uint64(0)
    for index in range(distinct.count):
        score = distinct.scores[index]
        if index and score < distinct.scores[index - 1]:
            if count == uint64(top_n):
                break
            tied_from = count
        for variant in range(_list_variants(battle, side, scorer, distinct.moves[index])):
            move = scorer.variants[uint64(variant)]
            drawn = _ticket(move, side, lot)
            if count < uint64(top_n):
                ranking.scores[count] = score
                count += one
            elif drawn >= tickets[count - one]:
                continue
            place = count - one
            while place > tied_from and tickets[place - one] > drawn:
                tickets[place], ranking.moves[place] = tickets[place - one], ranking.moves[place - one]
                place -= one
            tickets[place], ranking.moves[place] = drawn, move
    ranking.count = count


@kernel(forceinline=True)
def _list_variants(battle: Battle, side: int, scorer: Scorer, move: int) -> int:
    """List the moves that a distinct move stands for, the first unit's aim turning fastest. Returns their number."""
    scorer.variants[0], count = move, uint64(1)
    for unit in range(battle.size[side]):
        shift, idle_order, so_far = 8 * int64(unit), int64(scorer.idle_order[unit]), count
        aims = int64(scorer.other_aims[unit]) * (move >> shift & 0xFF == idle_order)
        while aims:
            change = (idle_order ^ lowest_bit(aims)) << shift
            for variant in range(so_far):
                scorer.variants[count + variant] = scorer.variants[variant] ^ change
            count += so_far
            aims &= aims - 1
    return int64(count)


@kernel(forceinline=True)
def _ticket(move: int, side: int, lot: int) -> int:
    """Of two moves that tie, the one with the lower ticket comes first. A `lot` of 0 leaves them as they are listed.

    A player draws one lot for each decision, so that all the searches behind that decision see the same tree.
    """
    return int64(combat.mixed(uint64(lot), move << 1 | side) * uint64(lot))


@kernel(forceinline=True)
def insert(ranking: Ranking, free: int, move: int, score: int) -> None:
    """Sort a move in among those before the `free` place, behind any that it ties with."""
    place, one = uint64(free), uint64(1)
    while place and ranking.scores[place - one] < score:
        ranking.scores[place], ranking.moves[place] = ranking.scores[place - one], ranking.moves[place - one]
        place -= one
    ranking.scores[place], ranking.moves[place] = score, move


@kernel
def _list_scores(battle: Battle, position: Position, side: int, scorer: Scorer, which: int, floor: int) -> None:
    _score_moves(battle, position, side, scorer, which & 1, floor, _HIGHEST)  # the mask tells the compiler: no REPLIES


@kernel
def _best_reply(battle: Battle, position: Position, side: int, scorer: Scorer, enough: int) -> int:
    return _score_moves(battle, position, side, scorer, REPLIES, _LOWEST, enough)


@kernel(forceinline=True)
def _score_moves(
    battle: Battle, position: Position, side: int, scorer: Scorer, which: int, floor: int, enough: int
) -> int:
    """The best score of the distinct moves against the enemy's present orders, or the first that is `enough`.

    Unless they are REPLIES, those above `floor` go into `scorer.distinct`. A move differs from the one before it in an
    order or two, so its score is an update, not a round played again.
    """
    side &= 1
    size = battle.size[side]
    _list_orders(battle, position, side, scorer, which)
    score = _score_idle(battle, position, side, scorer)
    move = 0
    for unit in range(size):
        scorer.dial[unit] = 0
        move |= int64(scorer.menu[unit, 0]) << 8 * int64(unit)
        score += _effect(battle, position, side, scorer, unit, scorer.menu[unit, 0], _ADD)

    kept, best = int64(0), score
    while True:
        best = max(best, score)
        if score >= enough:
            break
        if which != REPLIES and score > floor:
            insert(scorer.distinct, kept, move, score)
            kept += 1

        for unit in range(size):
            if scorer.choices[unit] == 1:
                continue
            old_place = scorer.dial[unit]
            new_place = np.uint8(old_place + 1 if old_place + 1 < scorer.choices[unit] else 0)
            scorer.dial[unit] = new_place
            old, new = scorer.menu[unit, old_place], scorer.menu[unit, new_place]
            move ^= int64(old ^ new) << 8 * int64(unit)
            score += _effect(battle, position, side, scorer, unit, old, _TAKE_BACK)
            score += _effect(battle, position, side, scorer, unit, new, _ADD)
            if new_place:
                break
        else:
            break  # every dial has come round
    if which != REPLIES:
        scorer.distinct.count = kept
    return best


@kernel(forceinline=True)
def _list_orders(battle: Battle, position: Position, side: int, scorer: Scorer, which: int) -> None:
    """Each unit's distinct orders: fire, idle, defend. An idle unit keeps a cooling weapon on its target, or else aims
    at the first other enemy. With `stick`, a unit that has a target aims at no other.

    One round ahead, to be idle is never better than to defend, or than to fire at a unit that does not defend.
    """
    side &= 1
    living = attacked = 0
    for enemy in range(battle.size[side ^ 1]):
        living |= (position.hp[side ^ 1, enemy] > 0) << int64(enemy)
        attacked |= (position.wait[side ^ 1, enemy] == 0) << (position.orders[side ^ 1, enemy] & 7)
    for unit in range(battle.size[side]):
        target, alive = position.target[side, unit], position.hp[side, unit] > 0
        aimed = target >= 0
        can_fire = aimed & (position.wait[side, unit] == 0)
        aims = (living & ~(aimed << (target & 7))) * (alive & (not (scorer.stick & aimed)))
        holds = aimed & (not can_fire)
        idle_order = target if holds else lowest_bit(aims | 1 << 8) & 7
        scorer.idle_order[unit] = idle_order
        scorer.other_aims[unit] = aims if holds else aims & (aims - 1)

        idles, defends = (aims != 0) | (not can_fire), alive & can_defend(battle, position, side, unit)
        if which != ALL:
            unopposed = (which == REPLIES) & (position.orders[side ^ 1, target & 7] != DEFEND)
            free_shot = can_fire & (unopposed | (battle.defend_rule == NEVER))
            defends &= (which != REPLIES) | (not free_shot) | (attacked >> int64(unit) & 1 != 0)
            idles &= not (defends | free_shot)
        scorer.menu[unit, 0] = target
        count = uint64(can_fire)
        scorer.menu[unit, count] = idle_order
        count += uint64(idles)
        if target == ANY_TARGET:  # it fires at whichever enemy it names
            count = uint64(0)
            scorer.other_aims[unit] = 0
            while aims:
                scorer.menu[unit, count] = lowest_bit(aims)
                count += uint64(1)
                aims &= aims - 1
        scorer.menu[unit, count] = DEFEND
        scorer.choices[unit] = count + uint64(defends)


@kernel(forceinline=True)
def _score_idle(battle: Battle, position: Position, side: int, scorer: Scorer) -> int:
    """The evaluation after a round in which `side` neither fires nor defends; readies `scorer` for `_effect`."""
    enemy_side, score = side ^ 1, int64(0)
    for unit in range(battle.size[side]):
        scorer.incoming[unit] = scorer.attackers[unit] = 0
    for enemy in range(battle.size[enemy_side]):
        order, hp = position.orders[enemy_side, enemy], position.hp[enemy_side, enemy]
        shoots = combat.fires(position, enemy_side, enemy)
        scorer.incoming[order & 7] += battle.attack[enemy_side, enemy] * shoots
        scorer.attackers[order & 7] |= shoots << enemy
        scorer.enemy_left[enemy] = hp + combat.pooled_shield(battle, enemy_side, enemy) * (order == DEFEND)
        scorer.enemy_value[enemy] = _value(battle, position, enemy_side, enemy, hp, scorer)
        score -= scorer.enemy_value[enemy]
    for unit in range(battle.size[side]):
        left = position.hp[side, unit] - scorer.incoming[unit]
        idle = _value(battle, position, side, unit, left, scorer)
        score += idle
        if battle.defend_rule == NEVER:  # nobody hits back, so the gains are 0
            continue
        for place in range(scorer.choices[unit] if position.target[side, unit] == ANY_TARGET else 1):
            target = uint64(scorer.menu[unit, place] & 7)  # orders to fire are listed first
            attack, opposed = battle.attack[side, unit], position.orders[enemy_side, target] == DEFEND
            hit_back = battle.counter[enemy_side, target] * opposed
            scorer.damage[unit, target] = attack - combat.parried(battle, enemy_side, target, attack) * opposed
            scorer.fire_gain[unit, target] = _value(battle, position, side, unit, left - hit_back, scorer) - idle
        left += combat.pooled_shield(battle, side, unit)
        for enemy in range(battle.size[enemy_side] if battle.defend_rule == combat.PARRY else uint64(0)):
            attacks = int64(scorer.attackers[unit] >> enemy & 1)
            left += combat.parried(battle, side, unit, battle.attack[enemy_side, enemy]) * attacks
        scorer.defend_gain[unit] = _value(battle, position, side, unit, left, scorer) - idle
    return score


@kernel(forceinline=True)
def _effect(battle: Battle, position: Position, side: int, scorer: Scorer, unit: int, order: int, sign: int) -> int:
    """Add one unit's order to the move being scored (`sign` 1), or take it back (-1). Returns the change of score."""
    if order == DEFEND:
        change = sign * scorer.defend_gain[unit]
        if scorer.attackers[unit]:
            for enemy in range(battle.size[side ^ 1]):
                if scorer.attackers[unit] >> enemy & 1:
                    change += _hit(battle, position, side ^ 1, enemy, sign * battle.counter[side, unit], scorer)
        return change
    target = position.target[side, unit]
    if ((order == target) | (target == ANY_TARGET)) & (position.wait[side, unit] == 0):
        if battle.defend_rule == NEVER:
            return _hit(battle, position, side ^ 1, order & 7, sign * battle.attack[side, unit], scorer)
        change = _hit(battle, position, side ^ 1, order & 7, sign * scorer.damage[unit, order & 7], scorer)
        return change + sign * scorer.fire_gain[unit, order & 7]
    return 0


@kernel(forceinline=True)
def _hit(battle: Battle, position: Position, side: int, enemy: int, damage: int, scorer: Scorer) -> int:
    scorer.enemy_left[enemy] -= damage
    before = scorer.enemy_value[enemy]
    scorer.enemy_value[enemy] = _value(battle, position, side, enemy, scorer.enemy_left[enemy], scorer)
    return before - scorer.enemy_value[enemy]


@kernel(forceinline=True)
def _value(battle: Battle, position: Position, side: int, unit: int, left: int, scorer: Scorer) -> int:
    return battle.weight[side, unit] * scorer.worth[uint64(max(0, min(left, position.hp[side, unit])))]
