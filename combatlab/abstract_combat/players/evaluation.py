"""The paper's two evaluation functions: each unit counts its damage per round times its hit points (function 1),
or times their square root (function 2), and the enemy's units count against.

Values are whole numbers, so that equal positions tie exactly on every machine.
"""

import functools

import numpy as np

from combatlab.abstract_combat.rules.combat import MAX_POINTS, TENTHS, WEIGHT_SCALE, Battle, Position
from combatlab.lab.jit import kernel

EVALUATIONS = ("linear", "sqrt")
TABLE_SIZE = MAX_POINTS * TENTHS + 1
_PRECISION = 10_000
VALUE_SCALE = WEIGHT_SCALE * _PRECISION  # our value for 1 in the paper's terms


@functools.cache
def worth_table(evaluation: str) -> np.ndarray:
    """The hit-point factor of a unit's value, for each number of tenths. Below one hit point a unit is destroyed."""
    hp = np.arange(TABLE_SIZE) / TENTHS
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
