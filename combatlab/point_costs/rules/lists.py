"""Army lists for one faction: at random for training, and bought from a budget for testing.

Each function takes a seed per list (`lab.seeds.game_seeds`), so a list is the same in any batch.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, uniform
from combatlab.point_costs.matches import Floats

Lists = NDArray[np.int64]

MAX_COUNT = 100_000
ROUNDING = 1e-9  # of the budget: three units at 0.2 must fit in 0.6


def random_lists(seeds: RandomState, units: int, low: int = 0, high: int = 3, bias: ArrayLike = 1.0) -> Lists:
    """A row per seed, with `low` to `high` of each of `units` types.

    Counts are uniform at a `bias` of 1. Give a bias per unit to mimic players' tastes: a unit with bias 2 gets the
    larger of two draws, and one with bias under 1 leans towards `low`.
    """
    low = check_integer("low", low, 0, MAX_COUNT)
    high = check_integer("high", high, low, MAX_COUNT)
    lists = np.empty((len(seeds), check_integer("units", units, 1, MAX_COUNT)), np.int64)
    _draw_counts(np.array(seeds, np.uint64), low, high, _checked_bias(bias, lists.shape[1]), lists)
    return lists


def budget_lists(seeds: RandomState, costs: ArrayLike, budget: float, cap: int = 5, bias: ArrayLike = 1.0) -> Lists:
    """A row per seed: affordable units are drawn with replacement until none is left, at most `cap` of a type.

    A unit is drawn in proportion to its `bias`. As in the paper, one that costs 0 or less is never fielded.
    """
    prices = checked_costs(costs, budget)
    lists = np.zeros((len(seeds), len(prices)), np.int64)
    cap = check_integer("cap", cap, 1, MAX_COUNT)
    _buy(np.array(seeds, np.uint64), prices, budget * (1 + ROUNDING), cap, _checked_bias(bias, len(prices)), lists)
    return lists


def can_field(costs: ArrayLike, budget: float) -> bool:
    """Whether the budget buys anything. If not the fit has failed: empty armies draw, which would look balanced."""
    prices = np.asarray(costs, np.float64)
    return bool(((prices > 0) & (prices <= budget * (1 + ROUNDING))).any())


def checked_costs(costs: ArrayLike, budget: float) -> Floats:
    """One faction's costs as an array, if the budget buys a list at them."""
    prices = np.array(costs, np.float64)
    if prices.ndim != 1 or not np.isfinite(prices).all() or not 0 < budget < np.inf:
        raise InputError("give a finite cost for each unit, and a budget above 0")
    if not can_field(prices, budget):
        raise InputError(f"a budget of {budget:g} buys nothing: no unit has a positive cost within it")
    return prices


def _checked_bias(bias: ArrayLike, units: int) -> Floats:
    weights = np.asarray(bias, np.float64)
    if weights.shape not in ((), (units,)) or not ((weights > 0) & np.isfinite(weights)).all():
        raise InputError(f"bias must be a positive number for each of the {units} units")
    return np.full(units, weights)


@kernel
def _draw_counts(states: RandomState, low: int, high: int, bias: Floats, lists: Lists) -> None:
    for row in range(len(lists)):
        for unit in range(len(bias)):
            quantile = uniform(states[row : row + 1]) ** (1 / bias[unit])
            lists[row, unit] = min(high, low + int(quantile * (high - low + 1)))


@kernel
def _buy(states: RandomState, costs: Floats, budget: float, cap: int, bias: Floats, lists: Lists) -> None:
    for row in range(len(lists)):
        left = budget
        while True:
            total = 0.0
            for unit in range(len(costs)):
                if 0 < costs[unit] <= left and lists[row, unit] < cap:
                    total += bias[unit]
            if total == 0:
                break
            ticket, chosen = uniform(states[row : row + 1]) * total, 0
            for unit in range(len(costs)):
                if ticket >= 0 and 0 < costs[unit] <= left and lists[row, unit] < cap:
                    ticket -= bias[unit]
                    chosen = unit
            lists[row, chosen] += 1
            left -= costs[chosen]
