"""A table as columns of numbers and text, whatever file it came from."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import Counts, Rows

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_500
MAX_CELLS = 420_000_000
MAX_COUNT = 1e9

Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


def clean(cell: object) -> str:
    """A cell's text without stray spaces and invisible characters. Line breaks stay: they part a list's items."""
    text = str(cell)
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def fold(name: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def read_number(text: str, dot_groups: bool = False, comma_groups: bool = True) -> float:
    """A number as people type it, or NaN. The flags say whether 1.234 and 1,234 are over a thousand."""
    if len(text) > 40:
        return np.nan
    if text.isascii() and text.isdigit():
        return float(text)
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    text = re.sub(r'^="(.*)"$|^\'(.*)$', r"\1\2", text)  # the two ways to make a spreadsheet keep text
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
    text = re.sub(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))", "", text)
    for mark, other, groups in ((".", ",", dot_groups), (",", ".", comma_groups)):
        whole, has_fraction, fraction = text.partition(other)
        if _GROUPED[mark].fullmatch(whole) and (groups or has_fraction or whole.count(mark) > 1):
            text = whole.replace(mark, "") + has_fraction + fraction
            break
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else np.nan


@dataclass(eq=False)
class Column:
    """`numbers` is NaN where a cell is blank or text. `codes` points into `texts`, and is -1 for other cells."""

    position: int  # from 1
    name: str
    numbers: Counts
    codes: Codes
    texts: list[str]

    def __str__(self) -> str:
        return repr(self.name[:60])

    @property
    def blank(self) -> Mask:
        return np.isnan(self.numbers) & (self.codes < 0)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of the filled cells are numbers. The others are then faults."""
        return not self.texts or bool(np.count_nonzero(self.codes >= 0) <= np.count_nonzero(~np.isnan(self.numbers)))

    def cell(self, index: int) -> str:
        if self.codes[index] >= 0:
            return self.texts[self.codes[index]]
        return "" if np.isnan(self.numbers[index]) else f"{self.numbers[index]:.7g}"

    def where_text(self, wanted: Iterable[bool]) -> Mask:
        """The cells whose text is wanted, given a flag for each of `texts`."""
        return np.array([*wanted, False])[self.codes]


@dataclass
class Table:
    source: str
    columns: list[Column]
    rows: Rows  # each row's number, as a spreadsheet or an editor shows it
    notes: list[str] = field(default_factory=list)

    def keep(self, wanted: Mask) -> None:
        if not wanted.all():
            self.rows = self.rows[wanted]
            self.columns = [
                Column(each.position, each.name, each.numbers[wanted], each.codes[wanted], each.texts)
                for each in self.columns
            ]


def check_size(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} is too large, with {rows:,} rows of {columns:,} columns or more: the limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells, so use a part of it"
        )


class TableBuilder:
    """Collects blocks of rows, so that a large file is never held as text."""

    def __init__(self, source: str) -> None:
        self.source, self.length = source, 0
        self._rows: list[Rows] = []
        self._pieces: dict[int, list[tuple[int, Counts, Codes | None]]] = {}
        self._texts: dict[int, dict[str, int]] = {}

    def add_rows(self, numbers: Sequence[int], rows: Sequence[Sequence[object]]) -> None:
        width = max(map(len, rows), default=0)
        check_size(self.source, self.length + len(rows), width)
        cells = np.full((len(rows), width), None, object)
        for index, row in enumerate(rows):
            cells[index, : len(row)] = row
        self.add_columns(numbers, dict(enumerate(cells.T)))

    def add_columns(self, numbers: Sequence[int], columns: Mapping[int, NDArray[Any]]) -> None:
        check_size(self.source, self.length + len(numbers), len(self._pieces.keys() | columns.keys()))
        with np.errstate(over="ignore"):  # a number too large for the array becomes infinite, and is refused later
            for index, cells in columns.items():
                piece = (cells.astype(np.float32), None) if cells.dtype.kind in "iufb" else self._sort(index, cells)
                self._pieces.setdefault(index, []).append((self.length, *piece))
        self._rows.append(np.array(numbers, np.int64))
        self.length += len(numbers)

    def _sort(self, index: int, cells: NDArray[Any]) -> tuple[Counts, Codes | None]:
        """Part plain numbers from text. Each different cell is looked at once."""
        which, different = pd.factorize(cells)
        numbers, codes = np.full(len(different) + 1, np.nan, np.float32), np.full(len(different) + 1, -1, np.int32)
        texts = self._texts.setdefault(index, {})
        for place, cell in enumerate(different):
            if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e30):
                numbers[place] = cell
            elif (text := clean(cell)).isascii() and text.isdigit():
                numbers[place] = float(text)
            elif text:
                codes[place] = texts.setdefault(text, len(texts))
        return numbers[which], codes[which] if codes.max() >= 0 else None

    def finish(self, names: Sequence[str], notes: list[str]) -> Table:
        """The table without its blank rows and its blank, nameless columns."""
        dot_groups, comma_groups = (self._groups_thousands(mark) for mark in ".,")
        if dot_groups:
            notes.append("A dot in a number is read as a thousands mark: 1.234 is 1234.")
        columns, filled = [], np.zeros(self.length, bool)
        for index in range(max(len(names), max(self._pieces, default=-1) + 1)):
            name = " ".join(clean(names[index]).split()) if index < len(names) else ""
            column = self._column(index, name or str(index + 1), dot_groups, comma_groups)
            if not (blank := column.blank).all() or name:
                columns.append(column)
                filled |= ~blank
        if not filled.any():
            raise InputError(f"{self.source} has no rows of data: it needs a header, and then a row for each match")
        table = Table(self.source, columns, np.concatenate(self._rows), notes)
        table.keep(filled)
        return table

    def _groups_thousands(self, mark: str) -> bool:
        """Whether every number with this mark has it before three digits. 0.5 or 0.000 shows a decimal mark."""
        with_mark = re.compile(rf"[+-]?\d+(?:[{mark}]\d+)+")
        marked = [text for texts in self._texts.values() for text in texts if with_mark.fullmatch(text)]
        marked = [text for text in marked if text.count(mark) == 1 or _GROUPED[mark].fullmatch(text)]  # not dates
        if not marked or not all(_GROUPED[mark].fullmatch(text) for text in marked):
            return False
        return mark == "," or not any((piece[1] % 1 > 0).any() for pieces in self._pieces.values() for piece in pieces)

    def _column(self, index: int, name: str, dot_groups: bool, comma_groups: bool) -> Column:
        texts = list(self._texts.pop(index, {}))
        numbers = np.full(self.length, np.nan, np.float32)
        codes = np.full(self.length, -1, np.int32) if texts else np.broadcast_to(np.int32(-1), self.length)
        for start, piece, piece_codes in self._pieces.pop(index, []):
            numbers[start : start + len(piece)] = piece
            if piece_codes is not None:
                codes[start : start + len(piece)] = piece_codes
        if texts:
            truth = {"true": 1.0, "false": 0.0}
            values = [
                truth[text.lower()] if text.lower() in truth else read_number(text, dot_groups, comma_groups)
                for text in texts
            ]
            is_text = np.append(np.isnan(values), False)
            with np.errstate(over="ignore"):
                numbers = np.where(codes >= 0, np.array([*values, np.nan], np.float32)[codes], numbers)
            codes = np.where(is_text, np.cumsum(is_text) - 1, -1).astype(np.int32)[codes]
            texts = [text for text, kept in zip(texts, is_text, strict=False) if kept]
        return Column(index + 1, name, numbers, codes, texts)
