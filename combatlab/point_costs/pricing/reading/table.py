"""A table as columns, and the columns that a flag names: by heading, number or range."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import NOTHING, fold, listing, says, stem, words


@dataclass(eq=False)
class Column:
    """Each different cell is held once, in `texts`, with the number that it spells, or NaN, in `values`."""

    position: int  # from 1
    name: str
    heading: str  # differs from the name if this is one place of a list: `team` for `team.2`
    rows: np.ndarray  # each row's number, as a spreadsheet or an editor shows it
    codes: np.ndarray  # each row's place in `texts`
    texts: list[str]
    values: np.ndarray
    is_slot: bool = False  # one place among a side's rows, or in a list of objects: so it counts no one unit

    def __str__(self) -> str:
        return repr(self.heading[:60])

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells are numbers. The others are then faults."""
        filled = self.where(text not in NOTHING for text in self.texts)
        return bool(2 * np.isnan(self.numbers[filled]).sum() <= filled.sum())

    @cached_property
    def labels(self) -> list[str]:
        """`texts`, spelt so that `12` and `12.0` are the same, as are `Orc` and `ORC`."""
        pairs = zip(self.texts, self.values.tolist(), strict=True)
        return [fold(text) if number != number else f"{number + 0:.15g}" for text, number in pairs]

    @cached_property
    def stock(self) -> set[str]:
        """The numbers, or the words, that the cells draw on."""
        return set(self.labels if self.is_numeric else words(" ".join(self.texts[:1000]))) - {*NOTHING}

    @property
    def numbers(self) -> np.ndarray:
        return self.values[self.codes]

    @property
    def keys(self) -> np.ndarray:
        """A number for each row's label, counted in the order in which they come."""
        return pd.factorize(pd.factorize(np.array(self.labels, object))[0][self.codes])[0]

    def says(self, *kinds: str) -> bool:
        return says(self.name, *kinds)

    def where(self, wanted: Iterable[bool]) -> np.ndarray:
        """The rows whose cell is wanted, given a flag for each of `texts`."""
        return np.fromiter(wanted, bool)[self.codes]

    def is_like(self, other: Self) -> bool:
        """Whether the two draw their cells from one stock, as two slots for units do."""
        return 5 * len(self.stock & other.stock) >= max(len(self.stock | other.stock), 10)

    def equals(self, other: Self) -> np.ndarray:
        places = {label: at for at, label in enumerate(other.labels) if label}
        ours, theirs = (np.array([places.get(label, -1) for label in each.labels]) for each in (self, other))
        return (ours[self.codes] == theirs[other.codes]) & (ours[self.codes] >= 0)

    def take(self, places: np.ndarray, rows: np.ndarray) -> Self:
        """The cells at these places, under new row numbers. The place -1 gives a blank."""
        codes, used = pd.factorize(np.append(self.codes, len(self.texts))[places])
        texts, values = np.array([*self.texts, ""], object)[used].tolist(), np.append(self.values, np.nan)[used]
        return replace(self, rows=rows, codes=codes.astype(np.min_scalar_type(len(used))), texts=texts, values=values)


class Table(NamedTuple):
    source: str
    columns: list[Column]
    notes: list[str]
    skipped: dict[int, str]  # the rows that hold no match, by number, each with the reason
    faults: dict[int, str]  # likewise, those that should hold one and do not


def named(columns: list[Column], spec: str, by_position: bool = False) -> list[Column]:
    """The columns in a spec such as `won`, `3`, `2-9`, `B:I`, `Marine:Tank` or `id,2-9`; none if it is no such spec.

    A number means the column of that name if there is one and `by_position` is not set, and otherwise counts from 1.
    """

    def one(name: str) -> list[Column]:
        for spelling in (str.strip, fold) if not (by_position and name.strip().isdecimal()) else ():
            if found := [each for each in columns if spelling(name) in (spelling(each.name), spelling(each.heading))]:
                return [each for each in found if each.position == found[0].position or each.name != each.heading]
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
    """As `named`, but `morale` also means `a_morale` and `b_morale`, and a part that means nothing is refused."""
    found = named(columns, spec) if spec else []
    for part in spec.split(",") if spec and not found else ():
        within = {each: len(stem(each.name).split()) for each in columns if f" {stem(part)} " in f" {stem(each.name)} "}
        meant = named(columns, part) or [each for each in within if within[each] == min(within.values())]
        may_be_unit = not meant and flag in ("--keep", "--ignore")
        if not meant and not (may_be_unit and any(fold(part) in fold(" ".join(each.texts)) for each in columns)):
            nearest = difflib.get_close_matches(part, [column.heading for column in columns], n=1)
            cure = f"did you mean {nearest[0]!r}?" if nearest else f"the columns are {listing(columns)}"
            raise InputError(f"{flag}: there is no column {part!r}; {cure}")
        found += meant
    return found


def spec_of(columns: list[Column], chosen: Collection[Column]) -> str:
    """The shortest spec that names just these columns; by position only if their names will not do."""
    names, headings = [each.name for each in chosen], dict.fromkeys(each.heading for each in chosen)
    specs = [f"{names[0]}:{names[-1]}", ",".join(headings), ",".join(names)]
    by_position = ",".join(str(column.position) for column in chosen)
    return min((spec for spec in specs if named(columns, spec) == list(chosen)), key=len, default=by_position)
