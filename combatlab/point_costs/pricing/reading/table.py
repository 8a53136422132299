"""A table as columns: what their headings say, and which of them a flag names."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import NOTHING, fold, listing, read_number, stem, words
from combatlab.point_costs.pricing.reading.options import Options

_VOCABULARY = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
WORDS: dict[str, set[str]] = {kind: set(text.split()) for kind, text in _VOCABULARY.items()}
SIDES = [tuple(pair.split("/")) for pair in _VOCABULARY["sides"].split()]
_BOOKS = {word for kind in ("books", "measures", "results", "scores", "matches", "amounts") for word in WORDS[kind]}


def says(name: str, *kinds: str) -> bool:
    return any(WORDS[kind].intersection(words(name)) for kind in kinds)


def side_word(mark: str) -> str:
    """What is left of a side's mark without its fillers: `Team A` gives a, and `p1_` gives 1."""
    return " ".join([word for word in words(mark) if word not in WORDS["fillers"]] or words(mark)[:1])


def is_bookkeeping(name: str) -> bool:
    """Whether a heading says that it is no unit's, as `match_id`, `total points` and `tower hp` do."""
    said = stem(name).split()
    is_measure = bool(said) and says(said[-1], "measures", "bans")
    return name == "#" or (len("".join(said)) > 1 and (set(said) <= _BOOKS or is_measure))


@dataclass(eq=False)
class Column:
    """Each different cell is held once, in `texts`."""

    position: int  # from 1
    name: str
    heading: str  # differs from the name if this is one place of a list: `team` for `team.2`
    rows: np.ndarray  # each row's number, as a spreadsheet or an editor shows it
    codes: np.ndarray  # each row's place in `texts`
    texts: list[str]
    is_slot: bool = False  # one place among a side's rows, or in a list of objects: so it counts no one unit
    groups: tuple[bool, ...] = (False, False)  # whether a dot, and a comma, mark thousands

    def __str__(self) -> str:
        return repr(self.heading[:60])

    @cached_property
    def values(self) -> np.ndarray:
        """The number that each of `texts` spells, or NaN."""
        return np.array([read_number(text, *self.groups) for text in self.texts])

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells are numbers. The others are then faults."""
        unread = np.isnan(self.values)
        return not unread.any() or bool(2 * (unread[self.codes] & self.filled).sum() <= self.filled.sum())

    @cached_property
    def labels(self) -> list[str]:
        """`texts`, spelt so that `12` and `12.0` are the same, as are `Orc` and `ORC`."""
        pairs = zip(self.texts, self.values.tolist(), strict=True)
        return [fold(text) if number != number else f"{number + 0:.15g}" for text, number in pairs]

    @cached_property
    def stock(self) -> set[str]:
        """The numbers, or the words, that the cells draw on."""
        if self.is_numeric:
            return set(self.labels) - {*NOTHING}
        return {word for part in {*" ".join(self.texts[:1000]).split()} for word in words(part)}

    @property
    def numbers(self) -> np.ndarray:
        return self.values[self.codes]

    @property
    def filled(self) -> np.ndarray:
        return self.where(text not in NOTHING for text in self.texts)

    @property
    def keys(self) -> np.ndarray:
        """A number for each row's label, counted in the order in which they come."""
        return pd.factorize(pd.factorize(np.array(self.labels, object))[0][self.codes])[0]

    def says(self, *kinds: str) -> bool:
        return says(self.name, *kinds)

    def where(self, wanted: Iterable[Any]) -> np.ndarray:
        """The rows whose cell is wanted, given a flag for each of `texts`."""
        return np.fromiter(map(bool, wanted), bool)[self.codes]

    def is_like(self, other: Self, share: float = 0.2) -> bool:
        """Whether the two draw their cells from one stock, as two slots for units do."""
        return len(self.stock & other.stock) >= max(share * len(self.stock | other.stock), 2)

    def equals(self, other: Self) -> np.ndarray:
        places = {label: at for at, label in enumerate(other.labels) if label}
        ours, theirs = (np.array([places.get(label, -1) for label in each.labels]) for each in (self, other))
        return (ours[self.codes] == theirs[other.codes]) & (ours[self.codes] >= 0)

    def beside(self, other: Self) -> Self:
        """The two as one id, such as a series and its game. It is blank where either is."""
        codes, pairs = pd.factorize(np.where(self.filled & other.filled, self.keys * len(other.texts) + other.keys, -1))
        name, texts = f"{self.heading},{other.heading}", [str(pair) * (pair >= 0) for pair in pairs.tolist()]
        return replace(self, name=name, heading=name, codes=codes, texts=texts)

    def take(self, places: np.ndarray, rows: np.ndarray) -> Self:
        """The cells at these places, under new row numbers. The place -1 gives a blank."""
        codes, used = pd.factorize(np.where(places < 0, -1, self.codes[places].astype(int)))
        texts = np.array([*self.texts, ""], object)[used].tolist()
        return replace(self, rows=rows, codes=codes.astype(np.min_scalar_type(len(used))), texts=texts)


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    columns: list[Column]
    notes: list[str]
    skipped: dict[int, str]  # the rows that hold no match, by number, each with the reason
    faults: dict[int, str] = field(default_factory=dict)  # likewise, those that should hold one and do not
    is_joined: bool = False  # whether each row was made of several

    @property
    def rows(self) -> np.ndarray:
        return self.columns[0].rows

    def named(self, spec: str, by_position: bool = False) -> list[Column]:
        """The columns in a spec such as `won`, `3`, `2-9`, `B:I`, `Marine:Tank` or `id,2-9`; none if it is no spec.

        A number means the column of that name if there is one and `by_position` is not set, or else counts from 1.
        """
        columns = self.columns

        def one(name: str) -> list[Column]:
            for spelt in (str.strip, fold) if not (by_position and name.strip().isdecimal()) else ():
                if found := [each for each in columns if spelt(name) in (spelt(each.name), spelt(each.heading))]:
                    return [each for each in found if each.position == found[0].position or each.name != each.heading]
            return [each for each in columns if str(each.position) == name.strip()]

        def span(part: str) -> list[Column]:
            for cut in re.finditer(r"\.\.|[:-]", part):
                if (start := one(part[: cut.start()])) and (stop := one(part[cut.end() :])):
                    return columns[columns.index(start[0]) : columns.index(stop[-1]) + 1]
            letters = part.strip().split(":") if re.fullmatch(r"\s*[A-Z]{1,3}:[A-Z]{1,3}\s*", part) else ("", "")
            low, high = (sum((ord(each) - 64) * 26**at for at, each in enumerate(end[::-1])) for end in letters)
            return [each for each in columns if low <= each.position <= high]

        parts = [one(part) or span(part) for part in spec.split(",")]
        return one(spec) or list(dict.fromkeys(column for part in parts for column in part if all(parts)))

    def given(self, options: Options, *flags: str) -> list[Column]:
        """The columns that these flags name. Here `morale` also means `a_morale` and `b_morale`."""
        found = []
        for flag in flags:
            if spec := getattr(options, flag):
                found += self.named(spec) or [each for part in spec.split(",") for each in self._meant(part, flag)]
        return found

    def _meant(self, part: str, flag: str) -> list[Column]:
        lengths = {
            each: stem(each.name).count(" ") for each in self.columns if f" {stem(part)} " in f" {stem(each.name)} "
        }
        if meant := self.named(part) or [each for each in lengths if lengths[each] == min(lengths.values())]:
            return meant
        if flag in ("keep", "ignore") and any(fold(part) in fold(text) for each in self.columns for text in each.texts):
            return []  # it is a unit's name
        nearest = difflib.get_close_matches(part, [each.heading for each in self.columns], n=1)
        cure = f"did you mean {nearest[0]!r}?" if nearest else f"the columns are {listing(self.columns)}"
        raise InputError(f"--{flag}: there is no column {part!r}; {cure}")

    def spec_of(self, chosen: Collection[Column]) -> str:
        """The shortest spec that names just these columns; by position only if their names will not do."""
        names = [each.name for each in chosen]
        specs = [f"{names[0]}:{names[-1]}", ",".join(dict.fromkeys(each.heading for each in chosen)), ",".join(names)]
        by_position = ",".join(str(each.position) for each in chosen)
        return next((spec for spec in sorted(specs, key=len) if self.named(spec) == list(chosen)), by_position)

    def joined(self, match: Column, side: Column | None) -> Self:
        """A table with a row for each side, player or unit, as one with a row for each match.

        `hero` becomes `home.hero.1`, `home.hero.2` and so on. Without `side`, a match has two rows.
        """
        rows = pd.DataFrame({"match": match.keys, "side": side.keys if side else np.arange(len(match.rows))})
        by_match = rows.groupby("match")["side"]
        is_whole = (by_match.transform("nunique") == 2).to_numpy() & match.filled
        if 2 * is_whole.sum() <= len(rows):
            raise InputError(f"most values of {match} have not two sides: name the column of the sides with --side")
        rows["seat"], marks = rows["side"] != by_match.transform("first"), ["first", "second"]
        is_result = side and (side.says("wins", "results") or says(" ".join(side.texts[:9]), "wins"))
        if side and not is_result and len(names := pd.unique(np.array(side.labels)[side.codes[is_whole]])) == 2:
            is_flag = words(side.name)[:1] == ("is",) or side.texts[0].lower() in ("true", "false")  # as `is_radiant`
            rows["seat"] = side.where(label == (min(names) if is_flag else names[1]) for label in side.labels)
            marks = ["".join(words(side.name)).removeprefix("is"), "other"] if is_flag else list(names)
        rows = rows[is_whole].assign(match=lambda rows: pd.factorize(rows["match"])[0])
        slots = rows.groupby(["match", "seat"]).cumcount()
        places = np.full((2, slots.max() + 1, rows["match"].max() + 1), -1)  # by seat, slot and match
        places[rows["seat"].astype(int), slots, rows["match"]] = rows.index
        numbers, shared, own = match.rows[places], [], (list[Column](), list[Column]())
        for column in self.columns:
            keys = column.keys[np.where(places < 0, places[:, :1], places)]
            if (keys == keys[0, 0]).all() and (keys.any() or not column.is_numeric):  # the same for the whole match
                shared.append(column.take(places[0, 0], numbers[0, 0]))
            elif column is not side or marks[0] == "first":
                is_slot = bool((keys != keys[:, :1]).any(axis=1).mean() > 0.05)
                for seat, at in np.ndindex(2, places.shape[1] if is_slot else 1):
                    part = column.take(places[seat, at], numbers[seat, at])
                    name = f"{marks[seat]}.{column.name}" + f".{at + 1}" * is_slot
                    own[seat].append(replace(part, name=name, heading=f"{marks[seat]}.{part.heading}", is_slot=is_slot))
        faults = dict.fromkeys(match.rows[~is_whole].tolist(), f"column {match}: its match has not two sides")
        return replace(self, columns=[*own[0], *own[1], *shared], faults=faults, is_joined=True)
