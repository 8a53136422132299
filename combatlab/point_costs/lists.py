"""Army lists for one faction: at random for training, and bought from a budget for testing.

Each function takes a seed per list (`lab.seeds.game_seeds`), so a list is the same in any batch.
"""

import contextlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab.lab.errors import InputError, check_integer, check_number
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, uniform
from combatlab.point_costs.matches import Floats, as_floats

Lists = NDArray[np.int64]

MAX_COUNT = 100_000
ROUNDING = 1e-9  # of the budget: three units at 0.2 must fit in 0.6

_A_COST_EACH = "give a finite cost for each of the faction's units, as a list of numbers"
_HEED_EVERY = 256


def random_lists(seeds: RandomState, units: int, low: int = 0, high: int = 3, bias: ArrayLike = 1.0) -> Lists:
    """A row per seed, with `low` to `high` of each of `units` types.

    Counts are uniform at a `bias` of 1. Give a bias per unit to mimic players' tastes: a unit with bias 2 gets the
    larger of two draws, and one with bias under 1 leans towards `low`.
    """
    low = check_integer("low", low, 0, MAX_COUNT)
    high = check_integer("high", high, low, MAX_COUNT)
    units = check_integer("units", units, 1, MAX_COUNT)
    quantiles = uniforms(seeds, units) ** (1 / _checked_bias(bias, units))
    return np.minimum(high, low + (quantiles * (high - low + 1)).astype(np.int64))


def uniforms(seeds: RandomState, count: int) -> Floats:
    """A row per seed, of `count` random numbers from 0 up to 1."""
    states = _checked_seeds(seeds)
    numbers = np.empty((len(states), count))
    _draw(states, numbers)
    return numbers


def budget_lists(
    seeds: RandomState, costs: ArrayLike, budget: float, cap: int = 5, bias: ArrayLike = 1.0, room: int | None = None
) -> Lists:
    """A row per seed: affordable units are drawn with replacement until none is left, at most `cap` of a type.

    A unit is drawn in proportion to its `bias`. As in the paper, one that costs 0 or less is never fielded. A list
    ends at `room` units.
    """
    prices, states = checked_costs(costs, budget), _checked_seeds(seeds)
    lists = np.zeros((len(states), len(prices)), np.int64)
    cap = check_integer("cap", cap, 1, MAX_COUNT)
    room = cap * len(prices) if room is None else check_integer("room", room, 1, MAX_COUNT**2)
    _buy(states, prices, float(budget) * (1 + ROUNDING), cap, room, _checked_bias(bias, len(prices)), lists)
    return lists


def can_field(costs: ArrayLike, budget: float) -> bool:
    """Whether the budget buys anything. If not the fit has failed: empty armies draw, which would look balanced."""
    prices = as_floats(costs, _A_COST_EACH)
    return bool(((prices > 0) & (prices <= check_number("budget", budget) * (1 + ROUNDING))).any())


def checked_budget(budget: object) -> float:
    if (points := check_number("budget", budget)) <= 0:
        raise InputError(f"budget must be above 0, not {budget!r}")
    return points


def checked_costs(costs: ArrayLike, budget: float) -> Floats:
    """One faction's costs as an array, if the budget buys a list at them."""
    prices = as_floats(costs, _A_COST_EACH, lambda each: each.ndim == 1 and np.isfinite(each))
    if not can_field(prices, checked_budget(budget)):
        raise InputError(f"a budget of {budget:g} buys nothing: no unit has a positive cost within it")
    return prices


def _checked_seeds(seeds: ArrayLike) -> RandomState:
    """A copy, since drawing changes it."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if (states := np.array(seeds, np.uint64)).ndim == 1:
            return states
    raise InputError("seeds must be a whole number from 0 up for each list, such as range(100)")


def _checked_bias(bias: ArrayLike, units: int) -> Floats:
    advice = f"bias must be a positive number for each of the {units} units"
    weights = as_floats(bias, advice, lambda each: each.shape in ((), (units,)) and (each > 0) & np.isfinite(each))
    return np.full(units, weights)


@kernel
def _draw(states: RandomState, numbers: Floats) -> None:
    for row, column in np.ndindex(numbers.shape):
        numbers[row, column] = uniform(states[row : row + 1])


@kernel
def _buy(states: RandomState, costs: Floats, budget: float, cap: int, room: int, bias: Floats, lists: Lists) -> None:
    for row in range(len(lists)):
        left = budget
        for bought in range(room):
            if (row + bought) % _HEED_EVERY == 0:
                heed_interrupt()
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
