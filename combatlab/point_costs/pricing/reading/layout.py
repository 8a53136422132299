"""A layout says which columns are each side's, what they hold and who won. `played` reads by it, and never guesses."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, count, product
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN
from combatlab.point_costs.pricing.reading.cells import NOTHING, fold, listing, read_item, split_list
from combatlab.point_costs.pricing.reading.options import Choice, UnclearError
from combatlab.point_costs.pricing.reading.table import Column, Table

MAX_COUNT, MAX_UNITS, MAX_MATCHES, MAX_MATCHES_TIMES_UNITS = 1e9, 1_000, 5_000_000, 200_000_000
_BLOCK = 2000  # rows few enough to stay in the processor's cache

Faults = list[tuple[Column, np.ndarray, str]]  # the rows in which a column does not hold what it should


@dataclass(frozen=True, eq=False)
class Outcome:
    """Where the result is, and what its codes mean.

    codes, winner: `codes` has the first side's result for each label of the first column, or with none, for "".
    names:         the first column repeats the second if the first side won, and the third if it lost.
    higher, lower: which of two scores wins.
    tallies:       wins, losses and any draws; with `has_games`, the games stand in place of the losses.
    """

    kind: Literal["codes", "winner", "names", "higher", "lower", "tallies"] = "codes"
    columns: tuple[Column, ...] = ()
    how: str = ""
    codes: dict[str, float] = field(default_factory=dict)
    is_assumed: bool = False  # neither the headings nor the flags say which way round it is
    has_games: bool = False
    question: UnclearError | None = None  # if it could not be found

    def results(self, rows: int) -> np.ndarray:
        """The first side's result in each row, NaN where it cannot be read. For a tally, its mean."""
        if self.kind == "tallies":
            return self.tallies() @ [1, 0, 0.5] / np.maximum(self.tallies().sum(axis=1), 1)
        if self.kind in ("higher", "lower"):
            lead = np.sign(self.columns[0].numbers - self.columns[1].numbers)
            return (1 + (lead if self.kind == "higher" else -lead)) / 2
        labels, codes = (self.columns[0].labels, self.columns[0].codes) if self.columns else ([""], np.zeros(rows, int))
        found = np.array([self.codes.get(label, np.nan) for label in labels])[codes]
        if self.kind == "names":  # the first column repeats the second if the first side won, or else the third
            first, second = map(self.columns[0].equals, self.columns[1:])
            return np.where(first != second, first, np.where(first, np.nan, found))
        return found

    def tallies(self) -> np.ndarray:
        """Wins, losses and draws, by row. A blank is 0."""
        cells = [np.where(each.filled, each.numbers, 0) for each in self.columns]
        wins, losses, draws, *_ = *cells, 0 * cells[0]
        found = np.column_stack([wins, losses - wins - draws if self.has_games else losses, draws])
        return np.where((found >= 0) & (found % 1 == 0), found, np.nan)

    def either_way(self, table: Table) -> list[Choice]:
        """The options that say outright which way round it is: first as it is taken, then reversed."""
        result = table.spec_of(self.columns[: 1 + (self.kind in ("higher", "lower"))])
        wins, losses = ({each for each in self.columns[0].labels if self.codes.get(each) == end} for end in (WIN, LOSS))
        values = [*wins, *losses] if len(wins) == len(losses) == 1 else ["higher", "lower"]
        return [{"result": result, "first_wins": value} for value in values]


@dataclass(frozen=True, eq=False)
class Layout:
    first: dict[Column, str]  # each column, with its name less the side's mark
    second: dict[Column, str]  # empty if the counts are signed
    marks: tuple[str, ...] = ("", "")  # what the table calls the two
    holds: Literal["counts", "ids", "names"] = "counts"
    outcome: Outcome = field(default_factory=Outcome)
    games: Column | None = None  # how many matches a row stands for
    separator: str = "none"
    meanings: dict[str, tuple[str, float]] = field(default_factory=dict)  # an item's unit, and its count or NaN
    amounts: dict[Column, Column] = field(default_factory=dict)  # for a slot, the column that says how many
    conditions: tuple[Column, ...] = ()
    marked: dict[Column, tuple[str, int]] = field(default_factory=dict)  # all that are a side's: their names and seats

    @property
    def columns(self) -> dict[Column, str]:
        return self.first | self.second

    @property
    def slot(self) -> Column:
        return next(iter(self.first))

    @property
    def used(self) -> set[Column | None]:
        return {*self.columns, *self.amounts.values(), self.games, *self.conditions, *self.outcome.columns}

    def only(self, columns: Collection[Column]) -> Self:
        first, second = ({each: side[each] for each in side if each in columns} for side in (self.first, self.second))
        return replace(self, first=first, second=second)

    def as_choice(self, table: Table) -> Choice:
        """The options that name these sides."""
        if not self.second:
            return {"signed": True}
        specs = {"first": table.spec_of(self.first), "second": table.spec_of(self.second)}
        return specs if self.holds == "names" else specs | {"numbers": self.holds}

    def lists(self, most: int) -> Iterator[list[list[str]]]:
        """The items of each side, in the first rows."""
        for row in range(min(most, len(self.slot.rows))):
            cells = ([each.texts[each.codes[row]] for each in side] for side in (self.first, self.second))
            items = ([item.strip() for cell in side for item in split_list(cell, self.separator)] for side in cells)
            yield [[item for item in side if item not in NOTHING] for side in items]

    def __str__(self) -> str:
        first, second = (listing(side, 3) for side in (self.first, self.second))
        held = {"counts": "A count for each side and unit", "ids": "Units by their ids", "names": "Units by name"}
        amounts = f"; how many is in {listing(self.amounts.values(), 2)}" * bool(self.amounts)
        where = f"{held[self.holds]}: the first side in {first}, the second in {second}{amounts}."
        return where if second else f"One signed count for each unit, positive for the first side, in {first}."


class Played(NamedTuple):
    units: list[str]
    counts: np.ndarray  # by side, row and unit
    results: np.ndarray  # the first side's, NaN where it cannot be read; of a tally, its mean
    tallies: np.ndarray | None  # wins, losses and draws, where a row holds several matches
    conditions: dict[str, np.ndarray]
    faults: Faults

    def sides(self) -> np.ndarray:
        """By side and row, a number that equal armies share."""
        return np.einsum("srj,j->sr", self.counts, np.random.default_rng(0).random(len(self.units)), dtype=float)

    def hashes(self) -> pd.Series:
        """A number for each row that its repeats share, seen from either side."""
        first, second = self.sides()
        lead = np.nan_to_num(np.sign(first - second) * (self.results - 0.5)).round(6)
        games = 0 if self.tallies is None else np.nansum(self.tallies, axis=1)
        return pd.Series(first + second + np.pi * np.abs(first - second) + lead + np.sqrt(2) * games)

    def is_repeated_by(self, key: Column) -> bool:
        """Whether the rows that share a value of `key` are one match."""
        if len(key.texts) == len(key.rows):
            return False
        rows = self.hashes().groupby(key.codes)
        return bool((rows.nunique() == 1)[rows.size() > 1].mean() >= 0.9)


def played(layout: Layout) -> Played:
    """What each row of the table says."""
    faults: Faults = []
    units, counts = _counted(layout, faults) if layout.holds == "counts" else _listed(layout, faults)
    conditions: dict[str, np.ndarray] = {}
    for name, term in _terms(layout, faults):
        conditions[name] = conditions.get(name, 0) + term
    outcome = layout.outcome
    results, tallies = outcome.results(counts.shape[1]), outcome.tallies() if outcome.kind == "tallies" else None
    for column in outcome.columns[1:] if outcome.kind in ("higher", "lower", "tallies") else ():
        faults.append((column, np.isnan(results) & ~(column.numbers >= 0), "a number that tells who won"))
    faults += [(column, np.isnan(results), "a result that tells who won") for column in outcome.columns[:1]]
    if layout.games and tallies is None:
        games = _numbers(layout.games, faults).round()[layout.games.codes, None]
        tallies = games * (results[:, None] == [WIN, LOSS, DRAW])
    return Played(units, counts, results, tallies, conditions, faults)


def check_size(matches: float, units: int) -> None:
    if units > MAX_UNITS or matches > MAX_MATCHES or units * matches > MAX_MATCHES_TIMES_UNITS:
        limits = f"{MAX_UNITS:,} units, {MAX_MATCHES:,} matches and {MAX_MATCHES_TIMES_UNITS:,} for matches times units"
        raise InputError(f"{matches:,.0f} matches of {units:,} units are past the limits of {limits}: use a part")


def _numbers(column: Column, faults: Faults, signed: bool = False) -> np.ndarray:
    """The number in each of the column's different cells. What is no count is noted as a fault."""
    sound = (np.abs(column.values) <= MAX_COUNT) & (signed | (column.values >= 0))
    if not sound.all():
        faults.append((column, ~sound[column.codes] & column.filled, "a number" if signed else "a count from 0 up"))
    return np.where(sound, column.values, 0).astype(np.float32)


def _counted(layout: Layout, faults: Faults) -> tuple[list[str], np.ndarray]:
    """A column for each unit and side, or a signed one for each unit."""
    units, seen, parts = dict[str, tuple[int, str]](), dict[tuple[int, int], Column](), []
    for column, name in layout.columns.items():
        seat, (at, _) = int(column in layout.second), units.setdefault(fold(name), (len(units), name))
        if (twin := seen.setdefault((seat, at), column)) is not column:
            both = f"columns {twin.position} and {column.position} are both {column}"
            raise InputError(f"{both}: rename one, or give --ignore {column.position}")
        values = _numbers(column, faults, signed=not layout.second)
        parts.append((seat, at, np.maximum(values, 0), column.codes))
        if not layout.second:
            parts.append((1, at, np.maximum(-values, 0), column.codes))
    check_size(rows := len(layout.slot.rows), len(units))
    counts = np.zeros((2, rows, len(units)), np.float32)
    for start, (seat, at, values, codes) in product(range(0, rows, _BLOCK), parts):
        counts[seat, start : start + _BLOCK, at] = values[codes[start : start + _BLOCK]]
    return [name for _, name in units.values()], counts


@lru_cache(maxsize=64)
def items_of(column: Column, separator: str) -> tuple[list[str], csr_array]:
    """The different items in a column's cells, and how often each different cell holds each."""
    places, sizes = defaultdict[str, int](count().__next__), [0]

    def items(text: str) -> list[str]:
        found = split_list(text, separator)
        sizes.append(len(found))
        return found

    texts = column.labels if column.is_numeric else column.texts
    held = np.fromiter(map(places.__getitem__, chain.from_iterable(map(items, texts))), np.int32)
    ends = np.cumsum(sizes, dtype=np.int32)
    return [item.strip() for item in places], csr_array((np.ones(len(held), np.int8), held, ends))


def _listed(layout: Layout, faults: Faults) -> tuple[list[str], np.ndarray]:
    """Cells that each hold a list, a name or an id."""
    cells = {column: items_of(column, layout.separator) for column in layout.columns}
    meant = {item: layout.meanings.get(item) or read_item(item)[:2] for items, _ in cells.values() for item in items}
    names = dict(sorted({fold(name): name for name, _ in reversed(meant.values()) if name}.items()))
    places = {key: at for at, key in enumerate(names)}
    check_size(rows := len(layout.slot.rows), len(names))
    counts = np.zeros((2, rows, len(names)), np.float32)
    expected = "a unit's id" if layout.holds == "ids" else "a unit, or a list such as '3x Marine, 2 Tank'"
    for column, (items, held) in cells.items():
        numbers = np.array([meant[item][1] for item in items], np.float32)
        units = np.array([places.get(fold(meant[item][0]), 0) for item in items], np.int32)
        faults.append((column, (held @ np.isnan(numbers) > 0)[column.codes], expected))
        times = np.ones(rows, np.float32)
        if amount := layout.amounts.get(column):  # a name with no number beside it counts once
            times = (_numbers(amount, faults) + [not text for text in amount.texts])[amount.codes]
            faults.append((column, ~column.filled & (amount.numbers > 0), f"a unit, though {amount} counts some"))
        worth = csr_array((np.nan_to_num(numbers), (range(len(items)), units)), (len(items), max(len(names), 1)))
        seat = int(column in layout.second)
        for block in (slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK) if names):
            counts[seat, block] += (held[column.codes[block]] @ worth).toarray() * times[block, None]
    return list(names.values()), counts


def _terms(layout: Layout, faults: Faults) -> Iterator[tuple[str, np.ndarray]]:
    """Each condition as a number in the first side's favour; one of text, as a number for each value but one."""
    bases: dict[str, str] = {}
    for column in layout.conditions:
        name, seat = layout.marked.get(column, (column.name, None))
        sign, labels = -1.0 if seat else 1.0, np.array(column.labels)[column.codes]
        spelt = dict(zip(column.labels, column.texts, strict=True))
        if column.is_numeric:
            yield name, sign * _numbers(column, faults, signed=True)[column.codes]
        elif seat is None and {*layout.marks} <= spelt.keys():  # it names the side that has it
            yield name, 1.0 * (labels == layout.marks[0]) - (labels == layout.marks[1])
        elif len(spelt) > 50:
            raise InputError(f"--conditions: {column} has over 50 different values: group them")
        else:
            base = bases.setdefault(name, min(spelt.keys() & {"", "no", "none"} or pd.Series(labels).mode()))
            yield from ((f"{name}: {spelt[each]}", sign * (labels == each)) for each in spelt if each != base)
