"""Search for the best list that a budget buys: the test of costs that random lists cannot give."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from combatlab.lab import stats
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.point_costs.lists import MAX_COUNT, ROUNDING, Lists, budget_lists, checked_costs
from combatlab.point_costs.matches import Floats, checked_results

_MAX_PARTIAL_LISTS = 200_000
_TASTES, _LISTS_PER_TASTE = 500, 4


@dataclass(frozen=True)
class BestList:
    """The list that the search chose, and its score in per cent over games that the search never saw."""

    counts: tuple[int, ...]
    cost: float
    win_rate: float
    low: float  # a 95% interval
    high: float
    games: int
    candidates: int


def full_lists(
    costs: ArrayLike,
    budget: float,
    cap: int = 5,
    seed: int = 0,
    room: int | None = None,
    most: int = _MAX_PARTIAL_LISTS,
) -> Lists:
    """Every list within the budget and `room` to which nothing can be added, or a varied sample if over `most`."""
    prices, cap = checked_costs(costs, budget), check_integer("cap", cap, 1, MAX_COUNT)
    lists, left = np.zeros((1, 0), np.int64), np.array([budget * (1 + ROUNDING)])
    room = room or cap * len(prices)
    for price in prices:
        affordable = np.minimum(left // price, cap).astype(np.int64) if price > 0 else 0
        choices = np.minimum(affordable, room - lists.sum(axis=1)) + 1
        if choices.sum() > most:
            return _varied_lists(prices, budget, cap, room, seed)
        parent = np.repeat(np.arange(len(lists)), choices)
        count = np.arange(len(parent)) - (np.cumsum(choices) - choices)[parent]
        lists, left = np.column_stack([lists[parent], count]), left[parent] - count * price
    could_grow = ((lists < cap) & (prices > 0) & (prices <= left[:, None])).any(axis=1) & (lists.sum(axis=1) < room)
    return lists[~could_grow]


def _varied_lists(prices: Floats, budget: float, cap: int, room: int, seed: int) -> Lists:
    """Lists bought by players with strong tastes, since a list that exploits a price is a lopsided one."""
    seeds = game_seeds(seed, range(_TASTES * _LISTS_PER_TASTE), "varied lists").reshape(_TASTES, -1)
    tastes = np.random.default_rng(seed).lognormal(0, 3, (_TASTES, len(prices)))
    bought = [budget_lists(each, prices, budget, cap, taste, room) for each, taste in zip(seeds, tastes, strict=True)]
    return np.unique(np.vstack(bought), axis=0)


def best_list(
    costs: ArrayLike,
    budget: float,
    play: Callable[[Lists, int], ArrayLike],
    search_games: int = 2000,
    test_games: int = 500,
    cap: int = 5,
    seed: int = 0,
) -> BestList:
    """The best of one faction's full lists, by successive halving (Karnin, Koren and Somekh, 2013).

    `play(lists, stage)` plays one game for each row of `lists`, against any opponents, and returns that list's results
    (1, 0.5 or 0). It must play fresh games for each `stage`, which counts from 0. A list's rows are consecutive and
    even in number, so that even rows can take the first seat. The last stage is the test of the winner, whose score is
    thus free of the luck that made it win. If `search_games` is too few to try every list, a random share is tried.
    """
    search_games = check_integer("search_games", search_games, 4, MAX_GAMES)
    test_games = check_integer("test_games", test_games, 2, MAX_GAMES)
    seed = check_integer("seed", seed, 0, 2 * MAX_SEED + 1)
    if not callable(play):
        raise InputError("play must be a function, as in play(lists, stage), that returns a result for each list")
    lists = np.random.default_rng(seed).permutation(full_lists(costs, budget, cap, seed))
    while 2 * len(lists) * _stages(len(lists)) > search_games:
        lists = lists[:-1]
    candidates, stages = len(lists), _stages(len(lists))

    def results(lists: Lists, games_each: int, stage: int) -> Floats:
        played = play(np.repeat(lists, games_each, axis=0), stage)
        return checked_results(played, len(lists) * games_each, steps=False).reshape(len(lists), games_each)

    points = np.zeros(candidates)
    for stage in range(stages):
        points += results(lists, search_games // (2 * stages * len(lists)) * 2, stage).sum(axis=1)
        kept = np.argsort(-points, kind="stable")[: math.ceil(len(lists) / 2)]
        lists, points = lists[kept], points[kept]
    scores = results(lists, test_games + test_games % 2, stages)[0]
    rate, low, high, _ = stats.win_ratio(scores).percent()
    cost = float(lists[0] @ np.asarray(costs, np.float64))
    return BestList(tuple(lists[0].tolist()), cost, rate, low, high, len(scores), candidates)


def _stages(candidates: int) -> int:
    return math.ceil(math.log2(candidates))
