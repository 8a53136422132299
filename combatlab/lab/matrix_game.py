"""Solving a zero-sum matrix game by the simplex method.

A library's solver costs a millisecond a call and cannot run inside a kernel; the tests hold this one to HiGHS.
"""

from typing import NamedTuple

import numpy as np

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, uniform

_TINY = 1e-11
_SMALLEST_PIVOT = 1e-9


class MatrixGame(NamedTuple):
    """Room for a game and its solution. The top left of `payoffs` holds what the row player wins."""

    payoffs: np.ndarray
    row_strategy: np.ndarray
    column_strategy: np.ndarray
    tableau: np.ndarray
    row_labels: np.ndarray
    column_labels: np.ndarray

    @classmethod
    def empty(cls, size: int) -> "MatrixGame":
        labels = (np.zeros(size, np.int64) for _ in range(2))
        return cls(np.zeros((size, size)), np.zeros(size), np.zeros(size), np.zeros((size + 1, size + 1)), *labels)


@kernel
def solve_matrix_game(game: MatrixGame, rows: int, columns: int) -> float:
    """The game's value; sets both optimal strategies. Where a pure strategy is optimal, it is the first such."""
    payoffs = game.payoffs
    floor, ceiling, lowest, highest = -np.inf, np.inf, np.inf, -np.inf
    safest_row = safest_column = 0
    for row in range(rows):
        game.row_strategy[row] = 0
        least = np.inf
        for column in range(columns):
            least = min(least, payoffs[row, column])
        lowest = min(lowest, least)
        if least > floor:
            floor, safest_row = least, row
    for column in range(columns):
        game.column_strategy[column] = 0
        most = -np.inf
        for row in range(rows):
            most = max(most, payoffs[row, column])
        highest = max(highest, most)
        if most < ceiling:
            ceiling, safest_column = most, column
    if ceiling - floor <= _TINY * (highest - lowest):
        game.row_strategy[safest_row] = game.column_strategy[safest_column] = 1
        return floor

    # With payoffs moved into [1, 2], the column player maximises sum(y) subject to payoffs @ y <= 1.
    table = game.tableau
    for row in range(rows):
        for column in range(columns):
            table[row, column] = 1 + (payoffs[row, column] - lowest) / (highest - lowest)
        table[row, columns], game.row_labels[row] = 1, columns + row
    for column in range(columns):
        table[rows, column], game.column_labels[column] = -1, column
    table[rows, columns] = 0
    _simplex(game, rows, columns)

    total = table[rows, columns]
    for row in range(rows):
        if game.row_labels[row] < columns:
            game.column_strategy[game.row_labels[row]] = max(table[row, columns], 0) / total
    for column in range(columns):
        if game.column_labels[column] >= columns:
            game.row_strategy[game.column_labels[column] - columns] = max(table[rows, column], 0) / total
    return lowest + (1 / total - 1) * (highest - lowest)


@kernel
def _simplex(game: MatrixGame, rows: int, columns: int) -> None:
    """Pivot on the steepest column; if that takes suspiciously long, on Bland's, which cannot cycle."""
    table, pivots = game.tableau, 0
    while True:
        pivots += 1
        bland = pivots > 4 * (rows + columns)
        entering = -1
        for column in range(columns):
            if table[rows, column] < -_TINY and (
                entering < 0
                or (bland and game.column_labels[column] < game.column_labels[entering])
                or (not bland and table[rows, column] < table[rows, entering])
            ):
                entering = column
        if entering < 0:
            return
        leaving, least = -1, np.inf
        for row in range(rows):
            if table[row, entering] > _SMALLEST_PIVOT:
                ratio = max(table[row, columns], 0) / table[row, entering]
                if ratio < least - _TINY or (
                    ratio <= least + _TINY
                    and (
                        game.row_labels[row] < game.row_labels[leaving]
                        if bland
                        else table[row, entering] > table[leaving, entering]
                    )
                ):
                    leaving, least = row, ratio

        scale = 1 / table[leaving, entering]
        table[leaving, entering] = 1
        for column in range(columns + 1):
            table[leaving, column] *= scale
        for row in range(rows + 1):
            factor = table[row, entering]
            if row != leaving and factor != 0:
                table[row, entering] = 0
                for column in range(columns + 1):
                    table[row, column] -= factor * table[leaving, column]
        game.row_labels[leaving], game.column_labels[entering] = game.column_labels[entering], game.row_labels[leaving]


@kernel
def draw(strategy: np.ndarray, count: int, random: RandomState) -> int:
    """One of the first `count` choices, with the strategy's probabilities."""
    left, choice = uniform(random), 0
    for index in range(count):
        if strategy[index] > 0:
            choice = index
            left -= strategy[index]
            if left < 0:
                break
    return choice
