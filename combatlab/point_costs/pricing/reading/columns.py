"""A column, typed by what it holds, and the columns that a flag names: by name, number or range."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import NOTHING, fold, label, read_list

NUMBERS, LISTS, NAMES = "numbers", "lists", "names"
SEEN = 200  # different cells that tell a column's kind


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

    def __post_init__(self) -> None:
        self.labels = list(map(label, self.texts, self.values))
        self.pool = set(self.labels) - {""}
        self.frequency = np.bincount(self.codes, minlength=len(self.texts))
        self.kind = NUMBERS
        if self.share(np.isnan(self.values)) > 0.5:  # fewer cells that are no numbers are faults
            are_lists = [read_list(text) not in (None, [], [(text, 1)]) for text in self.texts[:SEEN]]
            self.kind = LISTS if np.mean(are_lists) > 0.3 else NAMES

    def __str__(self) -> str:
        return repr(self.heading[:60])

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
        ours, theirs = (np.array(each.labels, object)[each.codes] for each in (self, other))
        return (ours == theirs) & (ours != "")

    def take(self, places: np.ndarray, rows: np.ndarray) -> Self:
        codes, used = pd.factorize(self.codes[places])
        texts = [self.texts[each] for each in used]
        return replace(self, rows=rows, codes=codes.astype(used.dtype), texts=texts, values=self.values[used])


def named(columns: list[Column], spec: str, by_position: bool = False) -> list[Column]:
    """The columns in a spec such as `won`, `3`, `2-9`, `B:I`, `Marine:Tank` or `id,2-9`; none if it is no such spec.

    A number means the column of that name if there is one and `by_position` is not set, and otherwise counts from 1.
    """

    def one(name: str) -> list[Column]:
        for spelling in (str.strip, fold) if not (by_position and name.strip().isdecimal()) else ():
            found = [each for each in columns if spelling(name) in (spelling(each.name), spelling(each.heading))]
            if found:
                return [each for each in found if each.position == found[0].position]
        return [column for column in columns if str(column.position) == name.strip()]

    def span(part: str) -> list[Column]:
        for cut in re.finditer(r"\.\.|[:-]", part):
            if (start := one(part[: cut.start()])) and (stop := one(part[cut.end() :])):
                return columns[columns.index(start[0]) : columns.index(stop[-1]) + 1]
        letters = part.strip().split(":") if re.fullmatch(r"\s*[A-Z]{1,3}:[A-Z]{1,3}\s*", part) else ("", "")
        low, high = (sum((ord(each) - 64) * 26**at for at, each in enumerate(end[::-1])) for end in letters)
        return [column for column in columns if low <= column.position <= high]

    parts = [one(part) or span(part) for part in spec.split(",")]
    return one(spec) or list(dict.fromkeys(column for part in parts for column in part if all(parts)))


def required(columns: list[Column], spec: str | None, flag: str) -> list[Column]:
    if spec and not named(columns, spec):
        missing = next(part for part in spec.split(",") if not named(columns, part))
        nearest = difflib.get_close_matches(missing, [column.heading for column in columns], n=1)
        cure = f"did you mean {nearest[0]!r}?" if nearest else f"the columns are {listing(columns)}"
        raise InputError(f"{flag}: there is no column {missing!r}; {cure}")
    return named(columns, spec) if spec else []


def spec_of(columns: list[Column], chosen: list[Column]) -> str:
    """The shortest spec that names just these columns; by position only if their names will not do."""
    names, headings = [each.name for each in chosen], dict.fromkeys(each.heading for each in chosen)
    specs = [f"{names[0]}:{names[-1]}", ",".join(headings), ",".join(names)]
    by_position = ",".join(str(column.position) for column in chosen)
    return min((spec for spec in specs if named(columns, spec) == chosen), key=len, default=by_position)


def listing(things: Sequence[object], most: int = 6) -> str:
    texts = list(dict.fromkeys(map(str, things)))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
