"""Scripted orders (after Churchill and Buro, 2013), and games played out by them, which later players use as an
evaluation that can see aim and cooldown.

Re-aiming costs a shot, so a unit that can fire does; a script chooses when the unit has no target or is cooling.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.evaluation import evaluate
from combatlab.abstract_combat.rules.combat import (
    DEFEND,
    MAX_UNITS,
    NEVER,
    NO_TARGET,
    POSITION,
    TENTHS,
    Battle,
    Position,
    can_defend,
    int64,
    resolve,
)
from combatlab.lab.jit import kernel

# WEAKEST aims at the fewest hit points, and VALUE at the most damage per round for its hit points. NOK is VALUE with
# no overkill: it leaves an enemy alone once enough fire is on its way. GUARD is NOK that defends when that pays.
WEAKEST, VALUE, NOK, GUARD = range(4)  # in the order of `player.SCRIPTS`

PLAYOUT_ROUNDS = 12

# The script of each unit, and room to work.
PLAN = np.dtype(
    [
        ("scripts", "i1", (2, MAX_UNITS)),
        ("left", "i4", (MAX_UNITS,)),  # each enemy's hit points, less the fire that is meant for it
        ("threat", "i4", (MAX_UNITS,)),
        ("limit", "i8"),  # the most rounds of a playout
        ("rounds", "i8"),  # played by the last playout,
        ("ended", "?"),  # and whether it destroyed a team
        ("positions", POSITION, (2,)),
    ],
    align=True,
)
Plan = Any


@kernel
def assign_script(battle: Battle, plan: Plan, side: int, script: int) -> None:
    for unit in range(battle.size[side]):
        plan.scripts[side, unit] = script


@kernel
def script_orders(battle: Battle, position: Position, side: int, plan: Plan) -> None:
    side &= 1
    enemy_side = side ^ 1
    for unit in range(battle.size[side]):
        plan.threat[unit] = 0
    for enemy in range(battle.size[enemy_side]):
        plan.left[enemy] = position.hp[enemy_side, enemy]
        if battle.defend_rule != NEVER and _can_fire(position, enemy_side, enemy):
            plan.threat[position.target[enemy_side, enemy] & 63] += battle.attack[enemy_side, enemy]

    for unit in range(battle.size[side]):
        script, target, order = plan.scripts[side, unit], position.target[side, unit] & 63, NO_TARGET
        if position.hp[side, unit] == 0:
            order = 0
        elif script == GUARD and plan.threat[unit] and _should_defend(battle, position, side, unit, plan.threat[unit]):
            order = DEFEND
        elif _can_fire(position, side, unit) and (script < NOK or plan.left[target] >= TENTHS):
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
def _can_fire(position: Position, side: int, unit: int) -> bool:
    return position.target[side, unit] >= 0 and position.wait[side, unit] == 0


@kernel(forceinline=True)
def _should_defend(battle: Battle, position: Position, side: int, unit: int, threat: int) -> bool:
    """Defend if the unit then lives, and has no shot to give up, or spares more than its shot would do."""
    hp, shield = position.hp[side, unit], battle.shield[side, unit]
    if not can_defend(battle, position, side, unit) or hp + shield - threat < TENTHS:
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
        plan.ended = not resolve(battle, position, after)
        plan.rounds += 1
        position = after
    return evaluate(battle, position, side, worth)
