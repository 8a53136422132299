"""Who may buy what, and the lists that prices allow.

In this package an array of `Armies` has a row per list: a count of every unit, and then a 1 in its faction's column.
"""

from collections.abc import Iterable, Mapping
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.seeds import RandomState
from combatlab.point_costs.lists import budget_lists, checked_budget
from combatlab.point_costs.matches import Floats, Matches, Rows

Armies = NDArray[np.int64]
Factions = Mapping[str, Iterable[str]]

MAX_FACTIONS, MAX_UNITS, MAX_CAP, MAX_BUDGET = 8, 100, 100, 100_000


class Roster:
    """Factions and their units. A list costs at most `budget`, and has at most `cap` of a type and `room` in all."""

    def __init__(self, factions: Factions, budget: float, cap: int, room: int | Mapping[str, int] | None) -> None:
        members = checked_factions(factions)
        self.members, self.factions = members, list(members)
        self.units = list(dict.fromkeys(unit for units in members.values() for unit in units))
        if not all(isinstance(unit, str) for unit in self.units):
            raise InputError("each unit needs a name in text, such as 'archer' or '7'")
        if len(self.factions) > MAX_FACTIONS or len(self.units) > MAX_UNITS:
            raise InputError(f"at most {MAX_FACTIONS} factions and {MAX_UNITS} units can be balanced at once")
        self.columns = [np.array([self.units.index(unit) for unit in units]) for units in members.values()]
        self.pairs = list(combinations(range(len(members)), 2))
        self.budget, self.cap = checked_budget(budget), check_integer("cap", cap, 1, MAX_CAP)
        if not 1 <= self.budget <= MAX_BUDGET:
            raise InputError(f"whole-number prices need a budget from 1 to {MAX_BUDGET:,}, not {budget!r}")
        rooms = room if isinstance(room, Mapping) else dict.fromkeys(members, room)
        if strangers := [name for name in rooms if name not in members]:
            raise unknown("faction", strangers[0], members)
        self.room = [self._room(rooms.get(name), len(units)) for name, units in members.items()]

    def _room(self, room: int | None, types: int) -> int:
        return self.cap * types if room is None else min(self.cap * types, check_integer("room", room, 1, 10**6))

    def armies(self, faction: int, counts: ArrayLike) -> Armies:
        """Lists of one faction, from the counts of its own units."""
        own = np.asarray(counts)
        armies = np.zeros((len(own), len(self.units) + len(self.factions)), np.int64)
        armies[:, self.columns[faction]], armies[:, len(self.units) + faction] = own, 1
        return armies

    def faction_of(self, armies: Armies) -> Rows:
        return armies[:, len(self.units) :].argmax(axis=1)

    def buy(self, faction: int, prices: Floats, seeds: RandomState, tastes: ArrayLike = 1.0) -> Armies:
        """A list for each seed, bought at random as in the paper."""
        own = prices[self.columns[faction]]
        return self.armies(faction, budget_lists(seeds, own, self.budget, self.cap, tastes, self.room[faction]))

    def named(self, armies: Armies) -> list[dict[str, int]]:
        """Each list as the count of every unit of its faction."""
        lists: list[Any] = [None] * len(armies)
        factions = self.faction_of(armies)
        for faction, columns in enumerate(self.columns):
            rows, names = np.flatnonzero(factions == faction), [self.units[column] for column in columns]
            for row, counts in zip(rows.tolist(), armies[np.ix_(rows, columns)].tolist(), strict=True):
                lists[row] = dict(zip(names, counts, strict=True))
        return lists

    def as_matches(self, first: Armies, second: Armies, results: Floats) -> Matches:
        names, units = np.array(self.factions), len(self.units)
        sides = (names[self.faction_of(side)] for side in (first, second))
        return Matches(self.units, first[:, :units], second[:, :units], results, *sides)

    def from_matches(self, matches: Matches) -> tuple[Armies, Armies, Floats]:
        if missing := [unit for unit in self.units if unit not in matches.units]:
            raise unknown("unit", missing[0], matches.units)
        if strangers := sorted({*matches.first_faction.tolist(), *matches.second_faction.tolist()} - {*self.factions}):
            raise InputError(
                f"each match must name its factions, from {', '.join(self.factions)}; not {strangers[0]!r}"
            )
        columns = [matches.units.index(unit) for unit in self.units]
        first, second = (
            np.column_stack([counts[:, columns], names[:, None] == self.factions]).astype(np.int64)
            for counts, names in ((matches.first, matches.first_faction), (matches.second, matches.second_faction))
        )
        return first, second, matches.result


def checked_factions(factions: Any) -> dict[str, list[str]]:
    advice = "factions must give each faction's units by name, as in {'Elves': ['archer', 'rider'], 'Orcs': ['brute']}"
    if not isinstance(factions, Mapping) or not factions:
        raise InputError(advice)
    if any(isinstance(units, str) or not isinstance(units, Iterable) for units in factions.values()):
        raise InputError(advice)
    # A set has another order in every process, and the same seed must give the same games.
    members = {
        name: sorted(units, key=str) if isinstance(units, set | frozenset) else list(units)
        for name, units in factions.items()
    }
    for name, units in members.items():
        if not units or not isinstance(name, str) or not all(isinstance(unit, str | Integral) for unit in units):
            raise InputError(advice)
        if len(set(units)) < len(units):
            raise InputError(f"the faction {name!r} lists a unit twice: give each name once")
    return members
