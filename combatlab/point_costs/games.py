"""Playing the black box."""

from collections.abc import Mapping
from itertools import permutations
from typing import TypeAlias

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.point_costs.matches import Floats, Matches
from combatlab.point_costs.rules.black_box import BlackBox
from combatlab.point_costs.rules.lists import budget_lists, random_lists

PerUnit: TypeAlias = Mapping[str, float] | pd.Series


def play_match(box: BlackBox, first: PerUnit, second: PerUnit, seed: int = 0) -> tuple[float, float]:
    """BB(U1, U2, S, f, d, x) for two lists of unit names and counts: the result, and the outcome before luck."""
    lists = [_per_unit(box, side, 0.0)[None] for side in (first, second)]
    if not all((side >= 0).all() for side in lists):
        raise InputError("each count must be a number from 0 up")
    seeds = game_seeds(check_integer("seed", seed, 0, MAX_SEED), range(1))
    return float(box.results(lists[0], lists[1], seeds)[0]), float(box.outcomes(lists[0], lists[1])[0])


def play_games(
    box: BlackBox,
    games: int,
    costs: PerUnit | None = None,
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

    Without `costs` a list has `low` to `high` of each type, as in the paper's training games. With them it is bought
    from `budget`, with at most `cap` of a type. `bias` favours some units; see `random_lists` and `budget_lists`. Each
    `stream` name gives other games from the same seed.
    """
    played = range(check_integer("games", games, 1, MAX_GAMES))
    seed = check_integer("seed", seed, 0, MAX_SEED)
    prices = None if costs is None else _per_unit(box, costs, None)
    tastes = _per_unit(box, {} if bias is None else bias, 1.0)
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
    return Matches(list(box.strengths.index), lists[0], lists[1], results, *np.array(list(box.factions))[seated])


def faction_columns(box: BlackBox) -> list[slice]:
    """Where each faction's units stand among all units."""
    ends = np.cumsum([len(units) for units in box.factions.values()]).tolist()
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def _per_unit(box: BlackBox, values: PerUnit, default: float | None) -> Floats:
    units, given = list(box.strengths.index), dict(values.items())
    for name in given:
        if name not in units:
            raise unknown("unit", name, units)
    if default is None and len(given) < len(units):
        raise InputError(f"{next(unit for unit in units if unit not in given)!r} has no cost: give one for every unit")
    return np.array([given.get(unit, default) for unit in units], np.float64)
