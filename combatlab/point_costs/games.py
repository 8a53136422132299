"""Playing the black box."""

from collections.abc import Mapping
from itertools import permutations
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.point_costs.matches import Matches, per_unit
from combatlab.point_costs.rules.black_box import BlackBox
from combatlab.point_costs.rules.lists import budget_lists, checked_budget, random_lists

PerUnit: TypeAlias = Mapping[str, float] | pd.Series


class Priced(Protocol):
    """A `PriceList`, or what `balance` returns."""

    @property
    def costs(self) -> Mapping[str, float]: ...


def play_match(box: BlackBox, first: PerUnit, second: PerUnit, seed: int = 0) -> tuple[float, float]:
    """BB(U1, U2, S, f, d, x) for two lists of unit names and counts: the result, and the outcome before luck."""
    return _checked_box(box)(first, second, seed), float(box.outcomes(box.counts(first), box.counts(second))[0])


def play_games(
    box: BlackBox,
    games: int,
    costs: PerUnit | Priced | None = None,
    *,
    budget: float = 1.0,
    cap: int = 5,
    low: int = 1,
    high: int = 3,
    bias: PerUnit | None = None,
    seed: int = 0,
    stream: str = "",
) -> Matches:
    """Games between different factions, taking each ordered pair of them in turn.

    Without `costs` a list has `low` to `high` of each type, as in the paper's training games. With them, by name or
    as a price list, it is bought from `budget`, with at most `cap` of a type. `bias` favours some units; see
    `random_lists` and `budget_lists`. Each `stream` name gives other games from the same seed.
    """
    played = range(check_integer("games", games, 1, MAX_GAMES))
    seed = check_integer("seed", seed, 0, MAX_SEED)
    units, budget = list(_checked_box(box).strengths.index), checked_budget(budget)
    prices = None if costs is None else per_unit(costs, units, "cost")
    tastes = per_unit({} if bias is None else bias, units, "bias", 1.0)
    seating = np.array(list(permutations(range(len(box.factions)), 2)))
    seated = seating[np.arange(len(played)) % len(seating)].T
    lists = np.zeros((2, len(played), len(tastes)))
    for seat in (0, 1):
        seeds = game_seeds(seed, played, f"{stream} seat {seat}")
        for faction, columns in enumerate(faction_columns(box)):
            rows = seated[seat] == faction
            if prices is None:
                lists[seat, rows, columns] = random_lists(seeds[rows], len(tastes[columns]), low, high, tastes[columns])
            else:
                lists[seat, rows, columns] = budget_lists(seeds[rows], prices[columns], budget, cap, tastes[columns])
    results = box.results(lists[0], lists[1], game_seeds(seed, played, f"{stream} luck"))
    return Matches(units, lists[0], lists[1], results, *np.array(list(box.factions))[seated])


def faction_columns(box: BlackBox) -> list[slice]:
    """Where each faction's units stand among all units."""
    ends = np.cumsum([len(units) for units in box.factions.values()]).tolist()
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def _checked_box(box: object) -> BlackBox:
    if not isinstance(box, BlackBox):
        raise InputError(f"the first argument must be a BlackBox, such as BlackBox(), not a {type(box).__name__}")
    return box
