"""A table whose columns are typed by what they hold: numbers, lists or names."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import GROUPED, NOTHING, clean, label, read_list, read_number

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5_000_000, 2_500, 420_000_000
NUMBERS, LISTS, NAMES = "numbers", "lists", "names"

_SUMMARY = re.compile(r"#+ \D.*|(?:grand |sub)?(?:totals?|sum|average|mean):?", re.IGNORECASE)
_SEEN = 200  # different cells that tell a column's kind
_NUMBER_LIST = re.compile(r"""[\[({]?[\d'" ,;|]*[\])}]?|\d{3}(?:\.\d{3})+""")


@dataclass(eq=False)
class Column:
    """Each different cell is held once, in `texts`, with the number that it spells, or NaN, in `values`."""

    position: int  # from 1
    name: str
    heading: str  # the file's, which differs from the name if this is only a part of the file's column
    rows: np.ndarray  # each row's number, as a spreadsheet or an editor shows it
    codes: np.ndarray  # each row's place in `texts`
    texts: list[str]
    values: np.ndarray

    def __str__(self) -> str:
        return repr(self.heading[:60])

    @cached_property
    def labels(self) -> list[str]:
        return list(map(label, self.texts, self.values))

    @cached_property
    def pool(self) -> set[str]:
        return set(self.labels) - {""}

    @cached_property
    def frequency(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def kind(self) -> str:
        """Half of the filled cells make a column one of numbers. The others are then faults."""
        if self.share(np.isnan(self.values)) <= 0.5:
            return NUMBERS
        are_lists = [read_list(text) not in (None, [], [(text, 1)]) for text in self.texts[:_SEEN]]
        return LISTS if np.mean(are_lists) > 0.3 else NAMES

    def where(self, wanted: Iterable[bool]) -> np.ndarray:
        """The rows whose cell is wanted, given a flag for each of `texts`."""
        return np.fromiter(wanted, bool)[self.codes]

    def share(self, wanted: Iterable[bool]) -> float:
        """Their share of the filled cells."""
        filled = self.frequency * [text not in NOTHING for text in self.texts]
        return float(filled @ np.fromiter(wanted, bool) / max(filled.sum(), 1))

    def is_like(self, other: Self) -> bool:
        """Whether the two draw their cells from one stock, as two slots for units do."""
        return self.kind == other.kind and 5 * len(self.pool & other.pool) >= max(len(self.pool | other.pool), 10)

    def equals(self, other: Self) -> np.ndarray:
        """The rows in which the two hold the same value."""
        places, _ = pd.factorize(np.array([each or None for each in self.labels + other.labels], object))
        return (ours := places[self.codes]) == np.where(ours < 0, -2, places[len(self.labels) :][other.codes])

    def take(self, places: np.ndarray, rows: np.ndarray) -> Self:
        codes, used = pd.factorize(self.codes[places])
        texts = [self.texts[each] for each in used]
        return replace(self, rows=rows, codes=codes.astype(used.dtype), texts=texts, values=self.values[used])


@dataclass
class Table:
    source: str
    columns: list[Column]
    rows: np.ndarray
    notes: list[str]
    skipped: list[tuple[int, str]] = field(default_factory=list)

    def keep(self, wanted: np.ndarray) -> None:
        if not wanted.any():
            raise InputError(f"{self.source} has no rows of data: it needs a header, and then a row for each match")
        if not wanted.all():
            self.rows, places = self.rows[wanted], np.flatnonzero(wanted)
            self.columns = [column.take(places, self.rows) for column in self.columns]

    def filled(self) -> np.ndarray:
        """How many cells of each row hold something."""
        return sum((each.where(map(bool, each.texts)) for each in self.columns), np.zeros(len(self.rows), np.int16))

    def drop_other_rows(self) -> None:
        """Leave out repeated headers, and the totals and remarks that people add."""
        (filled, headings), (summary, remark) = (np.zeros((2, len(self.rows)), kind) for kind in (np.int16, bool))
        for each in self.columns:
            if (is_first := filled == 0).any():
                summary |= is_first & each.where(bool(_SUMMARY.fullmatch(text)) for text in each.texts)
                remark |= is_first & each.where(bool(re.match(r"[^\d+-]", text)) for text in each.texts)
            headings += each.where(text.lower() == each.name.lower() and not text.isdigit() for text in each.texts)
            filled += each.where(map(bool, each.texts))
        again = (headings >= 2) & (headings >= filled / 2)
        kinds = {"the header again": again, "a total or a comment": summary, "a remark": remark & (filled == 1)}
        self.skipped += {int(row): kind for kind, rows in kinds.items() for row in self.rows[rows]}.items()
        self.keep(~np.logical_or.reduce(list(kinds.values())))


def check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} is too large, with {rows:,} rows of {columns:,} columns or more: the limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells, so use a part of it"
        )


def from_frame(source: str, frame: pd.DataFrame, notes: list[str]) -> Table:
    """The frame, whose index numbers its rows, without its blank, nameless columns."""
    check_size(source, *frame.shape)
    different = [_different(cells) for _, cells in frame.items()]
    dots, commas = (_groups_thousands([cell for _, cells in different for cell in cells], mark) for mark in ".,")
    notes = notes + ["A dot in a number is read as a thousands mark: 1.234 is 1234."] * dots
    table = Table(source, [], frame.index.to_numpy(np.int64), notes)
    for at, (heading, (codes, cells)) in enumerate(zip(frame.columns, different, strict=True), 1):
        texts = [cell if isinstance(cell, str) else f"{cell:.15g}" for cell in cells]
        values = np.array([read_number(cell, dots, commas) if isinstance(cell, str) else cell for cell in cells])
        if (name := " ".join(clean(heading).split())) or any(texts):
            table.columns.append(Column(at, name or str(at), name or str(at), table.rows, codes, texts, values))
    return table


def _different(cells: pd.Series) -> tuple[np.ndarray, list[str | float]]:
    if cells.dtype == object:
        cells = cells.map(lambda cell: json.dumps(cell, default=str) if isinstance(cell, list | dict) else cell)
        cells = cells.map(lambda cell: cell if pd.api.types.is_scalar(cell) else str(np.array([*cell]).tolist()))
    codes, different = pd.factorize(cells, use_na_sentinel=False)
    found = ["" if pd.isna(cell) else cell if isinstance(cell, float) else clean(cell) for cell in different]
    return codes.astype(np.min_scalar_type(len(found))), found


def _groups_thousands(cells: list[str | float], mark: str) -> bool:
    """Whether every number with this mark has it before three digits. 0.5 or 0.000 shows a decimal mark."""
    with_mark = re.compile(rf"[+-]?\d+[{mark}]\d+|{GROUPED[mark].pattern}")
    marked = [cell for cell in cells if isinstance(cell, str) and with_mark.fullmatch(cell)]
    has_fractions = mark == "." and any(isinstance(cell, float) and cell % 1 > 0 for cell in cells)
    return bool(marked) and all(map(GROUPED[mark].fullmatch, marked)) and not has_fractions


def unpacked(column: Column) -> list[Column]:
    """A list of numbers in each cell becomes a column for each place, and `Orc/Elf` becomes `Orc, Elf`."""
    seen = sorted(set(column.texts[:_SEEN]) - {""})
    are_scores = 2 * sum(bool(re.fullmatch(r"\d+ ?[-/] ?\d+", text)) for text in seen) > len(seen)
    for mark in ("/", "+", "&", "-", " ") if column.kind == NAMES and not are_scores else ():
        # A mark parts a list's items if it cuts many different cells into a few words that come in any order.
        first, last = ({text.split(mark)[end].strip() for text in seen} for end in (0, -1))
        if len(first) < 2 * len(first & last) and len(first | last) < 0.8 * len(seen):
            return unpacked(replace(column, texts=[text.replace(mark, ",") for text in column.texts]))
    if sum(bool(_NUMBER_LIST.fullmatch(text)) for text in seen) <= 0.9 * len(seen) or _are_numbers(column, seen):
        return [column]
    items = pd.DataFrame(re.findall(r"\d+", text) if _NUMBER_LIST.fullmatch(text) else [text] for text in column.texts)
    check_size(f"column {column}", len(column.codes), items.shape[1])
    parts = [each.take(column.codes, column.rows) for each in from_frame("", items, []).columns]
    for at, part in enumerate(parts, 1):
        part.position, part.name, part.heading = column.position, f"{column.name}.{at}", column.name
    return parts


def _are_numbers(column: Column, seen: list[str]) -> bool:
    """`122,189,148` is a list, though, if the groups of digits are all alike. A large number's first group is not."""
    groups = [re.split("[,. ]", text) for text in seen]
    first, later = [each[0] for each in groups], [group for each in groups for group in each[1:]]
    if len(later) < max(10, 0.8 * len(seen)) or not all(re.fullmatch(r"0|[1-9]\d*", each) for each in first + later):
        return column.kind == NUMBERS
    return column.kind == NUMBERS and not 0.3 < np.array(first, float).mean() / (np.array(later, float).mean() + 1) < 3
