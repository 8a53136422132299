"""A designer's table as matches, with an account of how it was understood and of every row that was left out."""

import itertools
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import Counts, Matches
from combatlab.point_costs.pricing.reading.columns import listing
from combatlab.point_costs.pricing.reading.files import read_table
from combatlab.point_costs.pricing.reading.layout import Layout, Side, find_layout
from combatlab.point_costs.pricing.reading.list_text import pieces, read_piece
from combatlab.point_costs.pricing.reading.results import read_results
from combatlab.point_costs.pricing.reading.table import MAX_COUNT, Column, Mask, Table, fold

MAX_UNITS = 1_000
MAX_MATCHES_TIMES_UNITS = 200_000_000

Source: TypeAlias = str | Path | pd.DataFrame

_SUMMARY = re.compile(r"#+ \D.*|(?:grand |sub)?(?:totals?|sum|average|mean):?", re.IGNORECASE)
_DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")  # a spreadsheet's way to show 0


@dataclass(frozen=True)
class Reading:
    """The matches in a table. `understood` says how it was read, and `skipped` why each row was left out."""

    matches: Matches
    understood: tuple[str, ...] = ()
    skipped: tuple[tuple[int, str], ...] = ()


class _Faults:
    """The first fault in each row."""

    def __init__(self, table: Table):
        self.table = table
        self.kinds: list[tuple[Column, str]] = []
        self.kind = np.full(len(table.rows), -1)

    def add(self, column: Column, wrong: Mask, expected: str) -> None:
        if wrong.any():
            self.kind[wrong & (self.kind < 0)] = len(self.kinds)
            self.kinds.append((column, expected))

    def reason(self, index: int) -> str:
        column, expected = self.kinds[self.kind[index]]
        cell = column.cell(index)
        return f"column {column}: {repr(cell[:60]) if cell else 'a blank'} is not {expected}"


def read_matches(
    source: Source,
    *,
    result: str | None = None,
    first: str | None = None,
    second: str | None = None,
    signed: bool = False,
    ignore: str | None = None,
    first_wins: str | None = None,
    draw: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
) -> Reading:
    """Read a file or a DataFrame with a row per match. The arguments are the flags of `combatlab costs`."""
    result, first, second, ignore, first_wins, draw = (
        None if value is None else str(value) for value in (result, first, second, ignore, first_wins, draw)
    )
    table = read_table(source, sheet, encoding)
    skipped = _drop_other_rows(table)
    layout = find_layout(table, result, first, second, signed, ignore)
    used = {*layout.unit_columns(), *layout.result}
    unused = [column for column in table.columns if column not in used]
    results, how = read_results(layout, unused, first_wins, draw)
    notes = [*table.notes, str(layout), how]
    if unused:
        notes.append(f"Not units: {listing(unused, 20)}.")

    faults = _Faults(table)
    units, ours, theirs = (
        _read_lists(layout.lists, faults, notes) if layout.lists else _read_counts(layout, faults, notes)
    )
    if len(layout.result) == 2:
        for column in layout.result:
            faults.add(column, ~np.isfinite(column.numbers), "a score")
    faults.add(layout.result[0], np.isnan(results), "a result that tells who won")
    bad = np.flatnonzero(faults.kind >= 0).tolist()
    if len(bad) and (not skip_bad_rows or len(bad) == len(results)):
        others = f" (faults in {len(bad):,} rows: {listing(table.rows[bad].tolist())})" if len(bad) > 1 else ""
        cure = "check the layout" if len(bad) == len(results) > 1 else "mend it, or give --skip-bad-rows"
        raise InputError(f"{table.source}, row {table.rows[bad[0]]}, {faults.reason(bad[0])}{others}: {cure}")
    skipped += [(int(table.rows[index]), faults.reason(index)) for index in bad]
    if len(bad):
        sound = faults.kind < 0
        ours, theirs, results = ours[sound], theirs[sound], results[sound]
    return Reading(Matches(units, ours, theirs, results), tuple(notes), tuple(sorted(skipped)))


def _drop_other_rows(table: Table) -> list[tuple[int, str]]:
    """Leave out repeated headers, and the totals and remarks that people add. Returns each row and what it was."""
    filled, headings = np.zeros(len(table.rows), np.int32), np.zeros(len(table.rows), np.int32)
    summary, remark = np.zeros(len(table.rows), bool), np.zeros(len(table.rows), bool)
    for column in table.columns:
        if column.texts:
            name, is_first = column.name.lower(), filled == 0
            headings += column.where_text(text.lower() == name for text in column.texts)
            summary |= is_first & column.where_text(bool(_SUMMARY.fullmatch(text)) for text in column.texts)
            remark |= is_first & column.where_text(not text[0].isdigit() for text in column.texts)
        filled += ~column.blank
    kinds = {
        "the header again": (headings >= 2) & (headings >= filled / 2),
        "a total or a comment": summary,
        "a remark": remark & (filled == 1) & (len(table.columns) > 2),
    }
    dropped = {int(row): kind for kind, rows in kinds.items() for row in table.rows[rows]}
    if len(dropped) == len(table.rows):
        raise InputError(f"{table.source} has no rows of data: it needs a header, and then a row for each match")
    table.keep(~np.logical_or.reduce(list(kinds.values())))
    return list(dropped.items())


def _empty_counts(table: Table, units: int) -> tuple[Counts, Counts]:
    _check_units(table, units)
    return np.zeros((len(table.rows), units), np.float32), np.zeros((len(table.rows), units), np.float32)


def _check_units(table: Table, units: int) -> None:
    if units > MAX_UNITS or units * len(table.rows) > MAX_MATCHES_TIMES_UNITS:
        raise InputError(
            f"{table.source} has {len(table.rows):,} matches of {units:,} units or more; the limits are {MAX_UNITS:,} "
            f"units and {MAX_MATCHES_TIMES_UNITS:,} for matches times units, so use a part of it"
        )


def _read_counts(layout: Layout, faults: _Faults, notes: list[str]) -> tuple[list[str], Counts, Counts]:
    table = faults.table
    sides: Iterable[Side] = layout.counts or [layout.signed or []]
    names: dict[str, str] = {}
    for side in sides:
        seen: dict[str, Column] = {}
        for unit, column in side:
            if (twin := seen.setdefault(fold(unit), column)) is not column:
                raise InputError(
                    f"columns {twin.position} and {column.position} are both {column}: "
                    f"rename one, or give --ignore {column.position}"
                )
            names.setdefault(fold(unit), unit)
    place = {key: index for index, key in enumerate(names)}
    counts = _empty_counts(table, len(names))
    blanks, blank, fraction = 0, "", ""
    for seat, side in enumerate(sides):
        for unit, column in side:
            values = np.nan_to_num(column.numbers, posinf=np.inf, neginf=-np.inf)
            wrong = (np.abs(values) > MAX_COUNT) | column.where_text(text not in _DASHES for text in column.texts)
            wrong |= (values < 0) & (not layout.signed)
            faults.add(column, wrong, "a count" if layout.signed else "a count from 0 up")
            values[wrong] = 0
            if (empty := np.flatnonzero(column.blank)).size:
                blanks, blank = blanks + empty.size, blank or f"row {table.rows[empty[0]]}, column {column}"
            if not fraction and (broken := np.flatnonzero(values != np.rint(values))).size:
                fraction = f"{column.cell(broken[0])} in row {table.rows[broken[0]]}, column {column}"
            counts[seat][:, place[fold(unit)]] = np.maximum(values, 0)
            if layout.signed:
                counts[1][:, place[fold(unit)]] = np.maximum(-values, 0)
    notes += [f"Blank counts are read as 0 ({blanks:,} in all), as in {blank}."] * (blanks > 0)
    notes += [f"Counts that are not whole are kept as they are, such as {fraction}."] * bool(fraction)
    columns_of = Counter(fold(unit) for side in sides for unit, _ in side)
    if layout.counts and (lone := [unit for key, unit in names.items() if columns_of[key] == 1]):
        notes.append(f"Only one side has a column for {listing(lone)}.")
    return list(names.values()), *counts


def _read_lists(columns: tuple[Column, Column], faults: _Faults, notes: list[str]) -> tuple[list[str], Counts, Counts]:
    """Counts are the product of two sparse tables: the pieces in each cell, and the units in each piece."""
    piece_numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    cells = []
    for column in columns:
        numbers, starts = array("i"), array("i", [0])
        for text in [*column.texts, ""]:  # a code of -1 finds the empty list at the end
            numbers.extend(map(piece_numbers.__getitem__, pieces(text)))
            starts.append(len(numbers))
        cells.append((np.ones(len(numbers), np.float32), np.asarray(numbers), np.asarray(starts)))

    spellings: dict[str, int] = {}
    units, counts, starts, unreadable = array("i"), array("f"), array("i", [0]), []
    for items in map(read_piece, piece_numbers):
        unreadable.append(items is None)
        for unit, count in items or ():
            units.append(spellings.setdefault(unit, len(spellings)))
            counts.append(count)
        starts.append(len(units))
        if len(spellings) > 10 * MAX_UNITS:
            _check_units(faults.table, len(spellings))
    names, place = _merge_spellings(list(spellings), notes)
    by_piece = csr_array(
        (np.asarray(counts), place[np.asarray(units)], np.asarray(starts)), (len(unreadable), len(names))
    )

    sides = _empty_counts(faults.table, len(names))
    for side, column, cell in zip(sides, columns, cells, strict=True):
        by_row = csr_array(cell, (len(column.texts) + 1, len(unreadable)))[column.codes]
        wrong = (by_row @ np.array(unreadable) > 0) | (np.nan_to_num(column.numbers) != 0)
        faults.add(column, wrong, "a list such as '3x Marine, 2 Tank'")
        (by_row @ by_piece).toarray(out=side)
    return names, *sides


def _merge_spellings(spellings: list[str], notes: list[str]) -> tuple[list[str], np.ndarray]:
    """The units' names in order, and each spelling's unit. Case does not matter, and a plural joins its singular."""
    names: dict[str, str] = {}
    for spelling in spellings:
        names.setdefault(fold(spelling), spelling)
    singular = {
        key: stem
        for key in names
        for stem in (key.removesuffix("es"), key.removesuffix("s"))
        if stem != key and stem in names
    }
    if singular:
        notes.append(
            f"Read as one unit: {listing([f'{names[key]} and {names[stem]}' for key, stem in singular.items()])}."
        )
    if numbered := [name for key, name in names.items() if re.search(r"\D \d+$", key)]:
        notes.append(
            f"A number at the end is part of the name, as in {numbered[0]!r}; a count there needs an x before it."
        )
    keys = sorted(names.keys() - singular.keys())

    def unit(key: str) -> int:
        return unit(singular[key]) if key in singular else keys.index(key)

    return [names[key] for key in keys], np.array([unit(fold(spelling)) for spelling in spellings], np.int32)
