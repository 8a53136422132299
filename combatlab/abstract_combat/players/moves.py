"""A side's moves, and ranking them one round ahead, which is where a search spends its time.

A move is an order for each unit, packed a byte each into one integer. Within one round a unit fires, defends or is
idle (it aims or waits), and the evaluation is blind to aim. So only the *distinct* moves are scored, those with one
way of being idle for each unit, and each stands for all its variants.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from combatlab.abstract_combat.players.evaluation import TABLE_SIZE
from combatlab.abstract_combat.rules.combat import (
    DEFEND,
    NO_TARGET,
    Battle,
    Position,
    can_defend,
    fires,
    int64,
    uint64,
)
from combatlab.lab.jit import kernel

MAX_SEARCH_UNITS = 6  # on a side: with defence that is 117,649 moves a round
MAX_TOP_N = 1024
INFINITY = 1 << 62
_BITS_SET = np.array([bits.bit_count() for bits in range(256)], np.int64)

# Up to three distinct orders for each unit, and a bit for each other enemy that it could aim at when idle.
MENU = np.dtype(
    [("count", "u1", (8,)), ("orders", "i1", (8, 4)), ("idle_order", "i1", (8,)), ("other_aims", "u1", (8,))],
    align=True,
)

# The best moves, best first; ties stay in the order of listing.
RANKING = np.dtype([("count", "i8"), ("moves", "i8", (MAX_TOP_N,)), ("scores", "i8", (MAX_TOP_N,))], align=True)

# What scoring needs: the player's own choices (`stick`, `worth`), and room to work.
SCORER = np.dtype(
    [
        ("stick", "?"),
        ("fire_gain", "i8", (8,)),  # what a unit's own value changes by when it fires,
        ("defend_gain", "i8", (8,)),  # and when it defends
        ("incoming", "i8", (8,)),  # the damage coming at each own unit
        ("attackers", "u1", (8,)),  # a bit for each enemy that shoots at an own unit
        ("dial", "u1", (8,)),  # each unit's place in its menu
        ("enemy_left", "i8", (8,)),  # each enemy's hit points and shield, less the damage of the present move
        ("enemy_value", "i8", (8,)),
        ("menu", MENU),
        ("distinct", RANKING),
        ("worth", "i4", (TABLE_SIZE,)),
    ],
    align=True,
)

trailing_zeros: Any = numbers.trailing_zeros

Menu = Any
Ranking = Any
Scorer = Any


@kernel(forceinline=True)
def list_orders(battle: Battle, position: Position, side: int, stick: bool, menu: Menu) -> None:
    """Each unit's distinct orders: fire, idle, defend. An idle unit keeps a cooling weapon on its target, or else aims
    at the first other enemy. With `stick`, a unit that has a target aims at no other.
    """
    living = 0
    for enemy in range(battle.size[side ^ 1]):
        living |= (position.hp[side ^ 1, enemy] > 0) << int64(enemy)
    for unit in range(battle.size[side]):
        target, alive = position.target[side, unit], position.hp[side, unit] > 0
        aimed = target != NO_TARGET
        can_fire = aimed & (position.wait[side, unit] == 0)
        aims = (living & ~(aimed << (target & 7))) * (alive & (not (stick & aimed)))
        holds = aimed & (not can_fire)
        idle_order = target if holds else trailing_zeros(aims | 1 << 8) & 7
        menu.idle_order[unit] = idle_order
        menu.other_aims[unit] = aims if holds else aims & (aims - 1)

        menu.orders[unit, 0] = target
        count = uint64(can_fire)
        menu.orders[unit, count] = idle_order
        count += uint64((aims != 0) | (not can_fire))
        menu.orders[unit, count] = DEFEND
        menu.count[unit] = count + uint64(alive & can_defend(battle, position, side, unit))


@kernel(forceinline=True)
def count_moves(battle: Battle, side: int, menu: Menu, variants: bool) -> int:
    """The number of distinct moves, or with `variants` of all legal moves."""
    count = 1
    for unit in range(battle.size[side]):
        count *= int64(menu.count[unit]) + (_BITS_SET[menu.other_aims[unit]] if variants else 0)
    return count


@kernel
def nth_move(battle: Battle, side: int, menu: Menu, index: int) -> int:
    """The distinct moves are listed like an odometer, with the first unit's order turning fastest."""
    move = 0
    for unit in range(battle.size[side]):
        index, place = divmod(index, int64(menu.count[unit]))
        move |= int64(menu.orders[unit, place]) << 8 * int64(unit)
    return move


@kernel(forceinline=True)
def give_orders(battle: Battle, position: Position, side: int, move: int) -> None:
    for unit in range(battle.size[side]):
        position.orders[side, unit] = move & 0xFF
        move >>= 8


@kernel
def pack_orders(battle: Battle, position: Position, side: int) -> int:
    """The present orders as a move. A destroyed unit's order is 0, here as in the listed moves."""
    move = 0
    for unit in range(int64(battle.size[side])):
        move |= position.orders[side, unit] * (position.hp[side, unit] > 0) << 8 * unit
    return move


@kernel(forceinline=True)
def carry_on(battle: Battle, position: Position, side: int) -> None:
    """Order each unit to keep to its target. These stand in for orders that are not known yet."""
    for unit in range(battle.size[side]):
        position.orders[side, unit] = max(position.target[side, unit], 0)


def all_moves(battle: Battle, position: Position, side: int) -> list[int]:
    """Every legal move of up to four units."""
    ranking = np.zeros(1, RANKING)[0]
    rank_moves(battle, position, side, np.zeros(1, SCORER)[0], MAX_TOP_N, ranking)
    return ranking["moves"][: ranking["count"]].tolist()


@kernel
def rank_moves(battle: Battle, position: Position, side: int, scorer: Scorer, top_n: int, ranking: Ranking) -> None:
    """The `top_n` legal moves, by the evaluation after one round against the enemy's present orders."""
    side &= 1  # tells the compiler that no index is negative
    menu, distinct, count = scorer.menu, scorer.distinct, 0
    rank_distinct_moves(battle, position, side, scorer, top_n, INFINITY)
    for index in range(distinct.count):
        first, move = count, distinct.moves[index]
        ranking.moves[uint64(count)] = move
        count += 1
        for unit in range(battle.size[side]):
            shift, idle_order = 8 * int64(unit), int64(menu.idle_order[unit])
            aims, so_far = int64(menu.other_aims[unit]) * (move >> shift & 0xFF == idle_order), count - first
            while aims and count < top_n:
                change = (idle_order ^ trailing_zeros(aims)) << shift
                for variant in range(first, first + min(so_far, top_n - count)):
                    ranking.moves[uint64(count)] = ranking.moves[uint64(variant)] ^ change
                    count += 1
                aims &= aims - 1
        for variant in range(first, count):
            ranking.scores[uint64(variant)] = distinct.scores[index]
        if count == top_n:
            break
    ranking.count = count


@kernel
def rank_distinct_moves(battle: Battle, position: Position, side: int, scorer: Scorer, top_n: int, enough: int) -> None:
    """Fill `scorer.menu`, and `scorer.distinct` with its best `top_n` moves; stop at the first that scores `enough`.

    A move differs from the one before it in an order or two, so its score is an update, not a round played again.
    """
    side &= 1
    menu, ranking, size = scorer.menu, scorer.distinct, battle.size[side]
    list_orders(battle, position, side, scorer.stick, menu)
    score = _score_idle(battle, position, side, scorer)
    move = 0
    for unit in range(size):
        scorer.dial[unit] = 0
        move |= int64(menu.orders[unit, 0]) << 8 * int64(unit)
        score += _effect(battle, position, side, scorer, unit, menu.orders[unit, 0], 1)

    kept, worst = 0, -INFINITY
    while True:
        if score > worst:
            place = uint64(min(kept, top_n - 1))
            while place and ranking.scores[place - uint64(1)] < score:
                ranking.scores[place] = ranking.scores[place - uint64(1)]
                ranking.moves[place] = ranking.moves[place - uint64(1)]
                place -= uint64(1)
            ranking.scores[place], ranking.moves[place] = score, move
            kept = min(kept + 1, top_n)
            if score >= enough:
                break
            if kept == top_n:
                worst = ranking.scores[uint64(top_n - 1)]

        for unit in range(size):
            if menu.count[unit] == 1:
                continue
            old_place = scorer.dial[unit]
            new_place = np.uint8(old_place + 1 if old_place + 1 < menu.count[unit] else 0)
            scorer.dial[unit] = new_place
            old, new = menu.orders[unit, old_place], menu.orders[unit, new_place]
            move ^= int64(old ^ new) << 8 * int64(unit)
            score += _effect(battle, position, side, scorer, unit, old, -1)
            score += _effect(battle, position, side, scorer, unit, new, 1)
            if new_place:
                break
        else:
            break  # every dial has come round
    ranking.count = kept


@kernel(forceinline=True)
def _score_idle(battle: Battle, position: Position, side: int, scorer: Scorer) -> int:
    """The evaluation after a round in which `side` neither fires nor defends; readies `scorer` for `_effect`."""
    enemy_side, score = side ^ 1, 0
    for unit in range(battle.size[side]):
        scorer.incoming[unit] = scorer.attackers[unit] = 0
    for enemy in range(battle.size[enemy_side]):
        order, hp = position.orders[enemy_side, enemy], position.hp[enemy_side, enemy]
        shoots = fires(position, enemy_side, enemy)
        scorer.incoming[order & 7] += battle.attack[enemy_side, enemy] * shoots
        scorer.attackers[order & 7] |= shoots << enemy
        scorer.enemy_left[enemy] = hp + battle.shield[enemy_side, enemy] * (order == DEFEND)
        scorer.enemy_value[enemy] = _value(battle, position, enemy_side, enemy, hp, scorer)
        score -= scorer.enemy_value[enemy]
    for unit in range(battle.size[side]):
        left, target = position.hp[side, unit] - scorer.incoming[unit], position.target[side, unit] & 7
        idle = _value(battle, position, side, unit, left, scorer)
        hit_back = battle.counter[enemy_side, target] * (position.orders[enemy_side, target] == DEFEND)
        scorer.fire_gain[unit] = _value(battle, position, side, unit, left - hit_back, scorer) - idle
        scorer.defend_gain[unit] = _value(battle, position, side, unit, left + battle.shield[side, unit], scorer) - idle
        score += idle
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
    if order == position.target[side, unit] and position.wait[side, unit] == 0:
        damage = sign * battle.attack[side, unit]
        return sign * scorer.fire_gain[unit] + _hit(battle, position, side ^ 1, order & 7, damage, scorer)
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
