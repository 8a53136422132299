"""A layout says which columns are each side's, what they hold and who won. `played` reads by it, and never guesses."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, count, product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.table import (
    NOTHING,
    Column,
    Table,
    fold,
    listing,
    read_item,
    says,
    split_list,
    words,
)

MAX_COUNT, MAX_UNITS, MAX_MATCHES_TIMES_UNITS = 1e9, 1_000, 200_000_000
_NO_NAME = re.compile(r"[-\d.\s]*[x*]?|\?+|#.*[!?]|#n/a|.*\b\d+x .*|\{.*|\[[\d\"'{].*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Where the result is, and what its codes mean. With no columns, `codes[""]` is the result of every match."""

    columns: tuple[Column, ...] = ()
    how: str = ""
    kind: Literal["codes", "winner", "names", "higher", "lower", "tallies"] = "codes"
    codes: dict[str, float] = field(default_factory=dict)  # the first side's result for each label of the first column
    is_assumed: bool = False  # neither the headings nor the flags say which way round it is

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
        """Wins, losses and draws, by row. If `codes` has "games", the second column holds those, and not losses."""
        cells = [np.where(each.where(text in NOTHING for text in each.texts), 0, each.numbers) for each in self.columns]
        wins, losses, draws, *_ = *cells, 0 * cells[0]
        found = np.column_stack([wins, losses - wins - draws if "games" in self.codes else losses, draws])
        return np.where((found >= 0) & (found % 1 == 0), found, np.nan)


@dataclass(frozen=True, eq=False)
class Layout:
    first: dict[Column, str]  # each column, with its name less the side's mark
    second: dict[Column, str]  # empty if the counts are signed
    marks: tuple[str, ...] = ("", "")  # what the table calls the two
    holds: Literal["counts", "ids", "names"] = "counts"
    outcome: Outcome = field(default_factory=Outcome)
    separator: str | None = None
    ends_in_count: bool = False  # whether `Marine 3` is three Marines
    amounts: dict[Column, Column] = field(default_factory=dict)  # for a slot, the column that says how many
    literal: frozenset[str] = frozenset()  # folded items that are names as they stand
    blanks: frozenset[str] = frozenset()  # and those that stand for no unit
    games: tuple[Column, ...] = ()  # the column, if any, that says how often a row's result came about
    conditions: dict[Column, tuple[str, int | None]] = field(default_factory=dict)  # each one's name and seat

    @property
    def columns(self) -> dict[Column, str]:
        return self.first | self.second

    @property
    def used(self) -> set[Column]:
        return {*self.columns, *self.amounts.values(), *self.games, *self.conditions, *self.outcome.columns}

    def only(self, columns: Collection[Column]) -> "Layout":
        first, second = ({each: side[each] for each in side if each in columns} for side in (self.first, self.second))
        return replace(self, first=first, second=second)

    def __str__(self) -> str:
        first, second = (listing(side, 3) for side in (self.first, self.second))
        held = {"counts": "A count for each side and unit", "ids": "Units by their ids", "names": "Units by name"}
        amounts = f"; how many is in {listing(self.amounts.values(), 2)}" * bool(self.amounts)
        where = f"{held[self.holds]}: the first side in {first}, the second in {second}{amounts}."
        return where if second else f"One signed count for each unit, positive for the first side, in {first}."


class Played(NamedTuple):
    units: list[str]
    counts: np.ndarray  # by side, row and unit
    results: np.ndarray
    conditions: dict[str, np.ndarray]
    faults: list[tuple[Column, np.ndarray, str]]  # the rows in which a column does not hold what it should
    notes: list[str]
    tallies: np.ndarray | None = None  # wins, losses and draws, where a row holds several matches

    def hashes(self) -> np.ndarray:
        """A number for each row that its repeats share, seen from either side."""
        weights = np.random.default_rng(0).random(len(self.units))
        first, second = np.einsum("srj,j->sr", self.counts, weights, dtype=float)
        lead = np.nan_to_num(np.sign(first - second) * (self.results - 0.5)).round(6)
        return first + second + np.pi * np.abs(first - second) + lead


def is_repeated_by(key: Column, found: Played) -> bool:
    """Whether the rows that share a value of `key` are one match."""
    if len(key.texts) == len(key.rows):
        return False
    rows = pd.Series(found.hashes()).groupby(key.codes)
    return bool((rows.nunique() == 1)[rows.size() > 1].mean() >= 0.9)


def played(layout: Layout) -> Played:
    """What each row of the table says."""
    found = _counted(layout) if layout.holds == "counts" else _listed(layout)
    for name, term in _terms(layout, found):
        found.conditions[name] = found.conditions.get(name, 0) + term
    unread = np.isnan(found.results)
    for column in layout.outcome.columns[:: -1 if layout.outcome.kind in ("higher", "lower", "tallies") else 3]:
        is_culprit = (column is layout.outcome.columns[0]) | ~(column.numbers >= 0)
        found.faults.append((column, unread & is_culprit, "a result that tells who won"))
    if layout.outcome.kind == "tallies":
        return found._replace(tallies=layout.outcome.tallies())
    for column in layout.games:
        games = _count(column, found).round()[column.codes, None]
        found = found._replace(tallies=games * (found.results[:, None] == [1, 0, 0.5]))
    return found


def _empty(units: list[str], layout: Layout) -> Played:
    rows = len(next(iter(layout.first)).rows)
    check_size(rows, len(units))
    return Played(units, np.zeros((2, rows, len(units)), np.float32), layout.outcome.results(rows), {}, [], [])


def check_size(matches: float, units: int) -> None:
    if units > MAX_UNITS or matches > 5_000_000 or units * matches > MAX_MATCHES_TIMES_UNITS:
        limits = f"{MAX_UNITS:,} units, 5,000,000 matches and {MAX_MATCHES_TIMES_UNITS:,} for matches times units"
        raise InputError(f"{matches:,.0f} matches of {units:,} units are past the limits of {limits}: use a part")


def _blocks(found: Played) -> list[slice]:
    """Rows few enough to stay in the processor's cache."""
    return [slice(start, start + 2000) for start in range(0, len(found.results), 2000)]


def _count(column: Column, found: Played, signed: bool = False) -> np.ndarray:
    """The number in each of the column's different cells. What is no count is noted as a fault."""
    sound = (np.abs(column.values) <= MAX_COUNT) & (signed | (column.values >= 0))
    if (wrong := ~sound & [text not in NOTHING for text in column.texts]).any():
        found.faults.append((column, column.where(wrong), "a number" if signed else "a count from 0 up"))
    return np.where(sound, column.values, 0).astype(np.float32)


def _counted(layout: Layout) -> Played:
    """A column for each unit and side, or a signed one for each unit."""
    seen, names = dict[tuple[int, int], Column](), dict[str, str]()
    units = {column: names.setdefault(fold(name), name) for column, name in layout.columns.items()}
    found = _empty(list(names.values()), layout)
    parts = []
    for column, unit in units.items():
        seat, at = int(column in layout.second), found.units.index(unit)
        if (twin := seen.setdefault((seat, at), column)) is not column:
            both = f"columns {twin.position} and {column.position} are both {column}"
            raise InputError(f"{both}: rename one, or give --ignore {column.position}")
        values = _count(column, found, signed=not layout.second)
        parts.append((seat, at, values.clip(0), column.codes))
        parts += [(1, at, (-values).clip(0), column.codes)] * (not layout.second)
    for rows, (seat, at, values, codes) in product(_blocks(found), parts):
        found.counts[seat, rows, at] = values[codes[rows]]
    for column in [each for each in units if "" in each.texts][:1]:
        row = column.rows[column.where(not text for text in column.texts)][0]
        found.notes.append(f"Blank counts are read as 0, as in row {row}, column {column}.")
    if layout.second and (lone := [found.units[at] for seat, at in seen if (1 - seat, at) not in seen]):
        found.notes.append(f"Only one side has a column for {listing(lone)}.")
    return found


@lru_cache(maxsize=64)
def items_of(column: Column, separator: str | None) -> tuple[list[str], csr_array]:
    """The different items in a column's cells, and how often each different cell holds each."""
    texts, places = column.labels if column.is_numeric else column.texts, defaultdict[str, int](count().__next__)
    sizes = list[int]()

    def items(text: str) -> list[str]:
        sizes.append(len(found := split_list(text, separator)))
        return found

    held = np.fromiter(map(places.__getitem__, chain.from_iterable(map(items, texts))), np.int32)
    ends = np.cumsum([0, *sizes], dtype=np.int32)
    return [item.strip() for item in places], csr_array((np.ones(len(held), np.int8), held, ends))


def lists_of(layout: Layout, most: int) -> Iterator[list[list[str]]]:
    """The items of each side, in the first rows."""
    for row in range(min(most, len(next(iter(layout.first)).rows))):
        cells = ([each.texts[each.codes[row]] for each in side] for side in (layout.first, layout.second))
        items = ([item.strip() for cell in side for item in split_list(cell, layout.separator)] for side in cells)
        yield [[item for item in side if item not in NOTHING] for side in items]


def _listed(layout: Layout) -> Played:
    """Cells that each hold a list, a name or an id."""

    def unit_in(item: str) -> tuple[str, float]:
        if item in NOTHING or (fold(item) in layout.blanks and fold(item) not in layout.literal):
            return "", 0
        if layout.holds == "ids" or fold(item) in layout.literal:
            return (item, 1) if item.isdigit() or layout.holds == "names" else ("", np.nan)
        name, number, _ = read_item(re.sub(r" (?=\d+$)", " x", item) if layout.ends_in_count else item)
        name, number = ("", 0) if fold(name) in layout.blanks - layout.literal else (name, number)
        return (name, number) if 0 <= number <= MAX_COUNT and not (name and _NO_NAME.fullmatch(name)) else ("", np.nan)

    cells = {column: items_of(column, layout.separator) for column in layout.columns}
    meant = {item: unit_in(item) for items, _ in cells.values() for item in items}
    names = dict(sorted({fold(name): name for name, _ in reversed(meant.values()) if name}.items()))
    found, places = _empty(list(names.values()), layout), {key: at for at, key in enumerate(names)}
    for column, (items, held) in cells.items():
        counts = np.array([meant[item][1] for item in items], np.float32)
        units = np.array([places.get(fold(meant[item][0]), 0) for item in items], np.int32)
        expected = "a unit's id" if layout.holds == "ids" else "a unit, or a list such as '3x Marine, 2 Tank'"
        found.faults.append((column, column.where(held @ np.isnan(counts) > 0), expected))
        times = np.ones(len(column.rows), np.float32)
        if amount := layout.amounts.get(column):  # a name with no number beside it counts once
            times = (_count(amount, found) + [not text for text in amount.texts])[amount.codes]
            is_nameless = column.where(not text for text in column.texts) & (amount.numbers > 0)
            found.faults.append((column, is_nameless, f"a unit, though {amount} counts some"))
        worth = csr_array((np.nan_to_num(counts), (range(len(items)), units)), (len(items), max(len(names), 1)))
        side = found.counts[int(column in layout.second)]
        for rows in _blocks(found) if names else ():
            side[rows] += (held[column.codes[rows]] @ worth).toarray() * times[rows, None]
    return _with_plurals_joined(found, names, layout)


def _with_plurals_joined(found: Played, names: dict[str, str], layout: Layout) -> Played:
    """`Tanks` joins `Tank` only if it always has a count above 1, and no list holds both."""
    places = {key: at for at, key in enumerate(names)}
    for key in sorted(names.keys() - layout.literal, key=len, reverse=True):
        for one in {*map(key.removesuffix, ("s", "es", ".")), re.sub("ies$", "y", key)} - {key} & names.keys():
            many, single = found.counts[..., places[key]], found.counts[..., places[one]]
            if key in places and not (many * single).any() and (key[-1] == "." or (many[many > 0] > 1).all()):
                single += many
                found.notes.append(f"{names[key]} and {names[one]} are read as one unit; --keep parts them.")
                del places[key]
                break
    if len(places) == len(names):
        return found
    return found._replace(units=[names[key] for key in places], counts=found.counts[..., list(places.values())])


def _terms(layout: Layout, found: Played) -> Iterator[tuple[str, np.ndarray]]:
    """Each condition as a number in the first side's favour; one of text, as a number for each value but one."""
    bases: dict[str, str] = {}
    for column, (name, seat) in layout.conditions.items():
        sign, labels = -1.0 if seat else 1.0, np.array(column.labels)[column.codes]
        if column.is_numeric:
            yield name, sign * _count(column, found, signed=True)[column.codes]
        elif seat is None and {*layout.marks} <= {*column.labels}:  # it names the side that has it
            yield name, 1.0 * (labels == layout.marks[0]) - (labels == layout.marks[1])
        elif len(spelt := dict(zip(column.labels, column.texts, strict=True))) > 50:
            raise InputError(f"--conditions: {column} has over 50 different values: group them")
        else:
            base = bases.setdefault(name, min(spelt.keys() & {"", "no", "none"} or pd.Series(labels).mode()))
            yield from ((f"{name}: {spelt[each]}", sign * (labels == each)) for each in spelt if each != base)


def side_by_side(table: Table, match: Column, side: Column | None) -> Table:
    """A table with a row for each side, player or unit, as one with a row for each match.

    `hero` becomes `home.hero.1`, `home.hero.2` and so on. Without `side`, a match has two rows.
    """
    rows = pd.DataFrame({"match": match.keys, "side": side.keys if side else np.arange(len(match.rows))})
    by_match, marks = rows.groupby("match")["side"], ["first", "second"]
    is_whole = (by_match.transform("nunique") == 2).to_numpy() & match.where(map(bool, match.texts))
    if 2 * is_whole.sum() <= len(rows):
        raise InputError(f"most values of {match} have not two sides: name the column of the sides with --side")
    rows["seat"] = rows["side"] != by_match.transform("first")
    is_result = side and (side.says("wins", "results") or says(" ".join(side.texts[:9]), "wins"))
    if side and not is_result and len(names := pd.unique(np.array(side.labels)[side.codes[is_whole]])) == 2:
        is_flag = words(side.name)[:1] == ["is"] or side.texts[0].lower() in ("true", "false")  # as is `is_radiant`
        rows["seat"] = side.where(label == (min(names) if is_flag else names[1]) for label in side.labels)
        marks = ["".join(words(side.name)).removeprefix("is"), "other"] if is_flag else list(names)
    rows = rows[is_whole].assign(match=lambda rows: pd.factorize(rows["match"])[0])
    place = rows.groupby(["match", "seat"]).cumcount()
    places = np.full((2, place.max() + 1, rows["match"].max() + 1), -1)
    places[rows["seat"].astype(int), place, rows["match"]] = rows.index
    numbers, parts = match.rows[places], list[list[Column]]([[], [], []])
    for column in table.columns:
        keys = column.keys[np.where(places < 0, places[:, :1], places)]
        if (keys == keys[0, 0]).all() and (keys.any() or not column.is_numeric):  # the same for the whole match
            parts[2].append(column.take(places[0, 0], numbers[0, 0]))
        elif column is not side or marks[0] == "first":
            is_slot = bool((keys != keys[:, :1]).any(axis=1).mean() > 0.05)
            for seat, at in np.ndindex(2, places.shape[1] if is_slot else 1):
                cells, name = column.take(places[seat, at], numbers[seat, at]), column.name + f".{at + 1}" * is_slot
                heading = f"{marks[seat]}.{column.heading}"
                parts[seat].append(replace(cells, name=f"{marks[seat]}.{name}", heading=heading, is_slot=is_slot))
    faults = dict.fromkeys(match.rows[~is_whole].tolist(), f"column {match}: its match has not two sides")
    return table._replace(columns=list(chain(*parts)), faults=faults)
