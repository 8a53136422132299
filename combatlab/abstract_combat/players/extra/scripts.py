"""Scripted orders, and games played out by them: an evaluation that sees aim and cooldown, for PGS, EQ and MCTS.

The scripts and Portfolio Greedy Search follow Churchill and Buro (2013). Re-aiming costs a shot, so a unit that can
fire does; a script chooses when the unit has no target or is cooling. PGS chooses a script for one unit at a time, so
its work grows with the number of units, not of moves, and it can lead large teams.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.ranking import evaluate, strength
from combatlab.abstract_combat.players.search import SEARCH, Search
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import MAX_UNITS, NEVER, NO_TARGET, TENTHS, Battle, Position, can_fire
from combatlab.lab.bits import int64
from combatlab.lab.jit import kernel

# WEAKEST aims at the fewest hit points, and VALUE at the most damage per round for its hit points. NOK is VALUE with
# no overkill: it leaves an enemy alone once enough fire is on its way. GUARD is NOK that defends when that pays.
WEAKEST, VALUE, NOK, GUARD = range(4)  # in the order of `players.SCRIPTS`

PLAYOUT_ROUNDS = 12

# The script of each unit, and room to work.
PLAN = combat.layout(
    scripts=("i1", (2, MAX_UNITS)),
    left=("i4", MAX_UNITS),  # each enemy's hit points, less the fire that is meant for it
    threat=("i4", MAX_UNITS),
    limit="i8",  # the most rounds of a playout
    rounds="i8",  # played by the last playout,
    ended="?",  # and whether it destroyed a team
    positions=(combat.POSITION, 2),
)
Plan = Any


def with_fields(record: np.dtype, **fields: Any) -> np.dtype:
    """A record with more fields. They come first, or numba would take it for a subtype of the other, and warn."""
    return combat.layout(**fields, **{name: record[name] for name in record.names or ()})


# `scale` is the strength of the stronger side at the root.
PLAYOUT_SEARCH = with_fields(SEARCH, scale="f8", plan=PLAN)


@kernel
def follow_script(battle: Battle, search: Search, script: int) -> None:
    search.plan.scripts[search.side, : battle.size[search.side]] = script
    script_orders(battle, search.positions[0], search.side, search.plan)


@kernel
def script_orders(battle: Battle, position: Position, side: int, plan: Plan) -> None:
    side &= 1
    enemy_side = side ^ 1
    for unit in range(battle.size[side]):
        plan.threat[unit] = 0
    for enemy in range(battle.size[enemy_side]):
        plan.left[enemy] = position.hp[enemy_side, enemy]
        if battle.defend_rule != NEVER and can_fire(position, enemy_side, enemy):
            plan.threat[position.target[enemy_side, enemy] & 63] += battle.attack[enemy_side, enemy]

    for unit in range(battle.size[side]):
        script, target, order = plan.scripts[side, unit], position.target[side, unit] & 63, NO_TARGET
        if position.hp[side, unit] == 0:
            order = 0
        elif script == GUARD and plan.threat[unit] and _should_defend(battle, position, side, unit, plan.threat[unit]):
            order = combat.DEFEND
        elif can_fire(position, side, unit) and (script < NOK or plan.left[target] >= TENTHS):
            order = target
            plan.left[target] -= battle.attack[side, unit]
        position.orders[side, unit] = order
    for unit in range(battle.size[side]):  # those that fire now and need no cooling will fire again next round
        order = position.orders[side, unit]
        if order != NO_TARGET and order == position.target[side, unit] and battle.cooldown[side, unit] == 0:
            plan.left[order & 63] -= battle.attack[side, unit]
    for unit in range(battle.size[side]):
        if position.orders[side, unit] == NO_TARGET:
            order = position.orders[side, unit] = _choose_target(battle, position, side, unit, plan)
            plan.left[order & 63] -= battle.attack[side, unit]


@kernel(forceinline=True)
def _should_defend(battle: Battle, position: Position, side: int, unit: int, threat: int) -> bool:
    """Defend if the unit then lives, and has no shot to give up, or spares more than its shot would do."""
    hp, shield = position.hp[side, unit], battle.shield[side, unit]
    if not combat.can_defend(battle, position, side, unit) or hp + shield - threat < TENTHS:
        return False
    return hp - threat < TENTHS or min(threat, shield) + battle.counter[side, unit] > battle.attack[side, unit]


@kernel(forceinline=True)
def _choose_target(battle: Battle, position: Position, side: int, unit: int, plan: Plan) -> int:
    script, choice, best = plan.scripts[side, unit], 0, -np.inf
    for enemy in range(battle.size[side ^ 1]):
        hp = position.hp[side ^ 1, enemy]
        if hp:
            if script == WEAKEST:
                score = -float(hp)
            elif script == VALUE:
                score = battle.weight[side ^ 1, enemy] / hp
            elif plan.left[enemy] >= TENTHS:
                score = battle.weight[side ^ 1, enemy] / plan.left[enemy]
            else:  # doomed already: a last resort, and then the least doomed
                score = float(plan.left[enemy] - TENTHS)
            if score > best:
                choice, best = int64(enemy), score
    return choice


@kernel
def play_out(battle: Battle, start: Position, side: int, plan: Plan, worth: np.ndarray) -> int:
    """The evaluation for `side` once both have followed `plan` to the end, or to its limit. Overwrites orders."""
    position = start
    plan.rounds, plan.ended = 0, False
    while plan.rounds < plan.limit and not plan.ended:
        for mover in range(2):
            script_orders(battle, position, mover, plan)
        after = plan.positions[plan.rounds & 1]
        plan.ended = not combat.resolve(battle, position, after)
        plan.rounds += 1
        position = after
    return evaluate(battle, position, side, worth)


@kernel
def portfolio_greedy_search(battle: Battle, search: Search, _: None) -> None:
    """Seed both sides with their best single script; improve ours, then theirs, then ours."""
    plan, root = search.plan, search.positions[0]
    plan.scripts[:], plan.limit = NOK, PLAYOUT_ROUNDS
    for side in (search.side, 1 - search.side):
        _improve(battle, search, side, int64(0), int64(battle.size[side]))
    for side in (search.side, 1 - search.side, search.side):
        for unit in range(int64(battle.size[side])):
            if root.hp[side, unit]:
                _improve(battle, search, side, unit, unit + 1)
    script_orders(battle, root, search.side, plan)


@kernel
def _improve(battle: Battle, search: Search, side: int, first: int, stop: int) -> None:
    """Give units `first` to `stop` - 1 the script that plays out best; on a tie, the one that they have."""
    plan, present = search.plan, search.plan.scripts[side, first]
    best, best_value = present, 0
    portfolio = GUARD + (battle.defend_rule != NEVER)
    for step in range(portfolio):
        if search.nodes + 2 * PLAYOUT_ROUNDS > search.budget:
            break
        script = (present + step) % portfolio
        plan.scripts[side, first:stop] = script
        value = play_out(battle, search.positions[0], side, plan, search.scorer.worth)
        search.nodes += 2 * plan.rounds
        if step == 0 or value > best_value:
            best, best_value = script, value
    plan.scripts[side, first:stop] = best


# A script plays the defensive game badly, so there a playout is short, and is averaged with the plain evaluation.
_DEFENSIVE_ROUNDS = 2
_TRUST = 0.4


@kernel
def prepare_playouts(battle: Battle, search: Search) -> None:
    search.plan.scripts[:] = NOK if battle.defend_rule == NEVER else GUARD
    search.plan.limit = PLAYOUT_ROUNDS if battle.defend_rule == NEVER else _DEFENSIVE_ROUNDS
    root, worth = search.positions[0], search.scorer.worth
    search.scale = max(strength(battle, root, int64(0), worth), strength(battle, root, int64(1), worth))


@kernel
def playout_value(battle: Battle, search: Search, position: Position) -> float:
    plan = search.plan
    play_out(battle, position, int64(0), plan, search.scorer.worth)
    search.nodes += 2 * plan.rounds
    value = outcome(battle, search, plan.positions[plan.rounds - 1 & 1], plan.ended)
    if battle.defend_rule == NEVER:
        return value
    return _TRUST * value + (1 - _TRUST) * outcome(battle, search, position, combat.boolean(False))


@kernel
def outcome(battle: Battle, search: Search, position: Position, ended: bool) -> float:
    """A value from -1 to 1 for side 0: a part for the win, and the rest for the margin by which it leads."""
    lead = evaluate(battle, position, int64(0), search.scorer.worth)
    return 0.2 * np.sign(lead) * ended + 0.8 * lead / search.scale


@kernel
def scripted_move(battle: Battle, search: Search, position: Position, side: int) -> int:
    script_orders(battle, position, side, search.plan)
    return combat.pack_orders(battle, position, side)
