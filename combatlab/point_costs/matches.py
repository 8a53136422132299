"""Played matches, in the one form that every estimator takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab.lab.errors import InputError

Floats = NDArray[np.float64]
Counts = NDArray[np.float32]  # exact to 16 million, and half the memory of a million-row table
Rows = NDArray[np.int64]

LOSS, DRAW, WIN = 0.0, 0.5, 1.0


@dataclass(frozen=True, init=False, eq=False)
class Matches:
    """A row per match: how many of each unit the two sides fielded, and the first side's result (1, 0.5 or 0).

    `first` and `second` have a column for every unit of every faction. Factions are optional: the paper's estimators
    fit each ordered pair of them apart, and Balance Loss compares them.
    """

    units: tuple[str, ...]
    first: Counts
    second: Counts
    result: Floats
    first_faction: NDArray[np.str_]
    second_faction: NDArray[np.str_]

    def __init__(
        self,
        units: Sequence[str],
        first: ArrayLike,
        second: ArrayLike,
        result: ArrayLike,
        first_faction: ArrayLike = "",
        second_faction: ArrayLike = "",
    ) -> None:
        results = np.ascontiguousarray(result, np.float64)
        if results.ndim != 1 or not np.isin(results, (LOSS, DRAW, WIN)).all():
            raise InputError("each result must be 1, 0.5 or 0, for the first side")
        if len(set(units)) != len(units):
            raise InputError("each unit needs a name of its own; put the faction in the name if two share one")
        fields = {
            "units": tuple(units),
            "first": _checked_counts(first, (len(results), len(units))),
            "second": _checked_counts(second, (len(results), len(units))),
            "result": results,
            "first_faction": _checked_factions(first_faction, len(results)),
            "second_faction": _checked_factions(second_faction, len(results)),
        }
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return len(self.result)

    def __repr__(self) -> str:
        return f"<{len(self):,} matches of {len(self.units):,} units>"

    def __getitem__(self, rows: slice | Rows | NDArray[np.bool_]) -> Self:
        columns = self.first, self.second, self.result, self.first_faction, self.second_faction
        return type(self)(self.units, *(column[rows] for column in columns))

    @classmethod
    def join(cls, parts: Sequence["Matches"]) -> Self:
        """All the matches of `parts`, which must list the same units."""
        if len({part.units for part in parts}) != 1:
            raise InputError("matches can be joined only if they list the same units in the same order")
        fields = "first", "second", "result", "first_faction", "second_faction"
        return cls(parts[0].units, *(np.concatenate([getattr(part, field) for part in parts]) for field in fields))

    def matchups(self) -> Iterator[Self]:
        """The matches of each ordered pair of factions."""
        for first in np.unique(self.first_faction):
            leading = self.first_faction == first
            for second in np.unique(self.second_faction[leading]):
                yield self[leading & (self.second_faction == second)]

    def lists_with(self) -> Rows:
        """How many lists fielded each unit."""
        return np.count_nonzero(self.first, axis=0) + np.count_nonzero(self.second, axis=0)

    def average_list(self) -> Floats:
        """The mean count of each unit in a list."""
        return (self.first.sum(axis=0, dtype=np.float64) + self.second.sum(axis=0, dtype=np.float64)) / (2 * len(self))

    def sample(self, most: int) -> Self:
        """A fixed random choice of at most `most` matches, in their own order."""
        if len(self) <= most:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))]


def as_floats(values: object, advice: str) -> Floats:
    """`values` as an array of numbers, or an error that gives `advice`."""
    try:
        return np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(advice) from None


def _checked_counts(values: ArrayLike, shape: tuple[int, int]) -> Counts:
    counts = np.ascontiguousarray(values, np.float32)
    if counts.shape != shape:
        raise InputError(f"counts need a row per result and a column per unit, {shape}, not {counts.shape}")
    if counts.size and not 0 <= counts.min() <= counts.max() < np.inf:
        raise InputError("each count must be a number from 0 up")
    return counts


def _checked_factions(names: ArrayLike, matches: int) -> NDArray[np.str_]:
    factions = np.asarray(names, np.str_)
    if factions.shape not in ((), (matches,)):
        raise InputError(f"give one faction for all {matches:,} matches or one for each, not {factions.size:,}")
    return np.broadcast_to(factions, matches)
