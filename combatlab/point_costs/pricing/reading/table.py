"""A table as columns: what a cell or a heading holds, and which columns a flag names."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError

NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}")  # a dash is a spreadsheet's way to show 0
GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}

_VOCABULARY = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
WORDS: dict[str, set[str]] = {kind: set(text.split()) for kind, text in _VOCABULARY.items()}
SIDES = [tuple(pair.split("/")) for pair in _VOCABULARY["sides"].split()]
_BOOKS = {word for kind in ("books", "measures", "results", "scores", "matches", "amounts") for word in WORDS[kind]}

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\0-\10\16-\37\x7f-\x9f\u200b\u200e-\u200f\u202a-\u202e\u2060\ufeff]")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_TIMES = "[x*\N{MULTIPLICATION SIGN}]"
_COUNT = r"(?P<count>[-\N{MINUS SIGN}]?\d+(?:[.' ]\d{3}(?!\d))*(?:\.\d+)?)"
_ITEMS = (
    rf"{_COUNT}(?:{_TIMES}(?: |(?!\d))| {_TIMES} | ?[*\N{{MULTIPLICATION SIGN}}]|(?P<bare> ))(?P<unit>.+)",
    rf"{_TIMES}{_COUNT} (?P<unit>.+)",
    rf"(?P<unit>.+?)(?: {_TIMES} ?| ?[*\N{{MULTIPLICATION SIGN}}:=] ?){_COUNT}",
    rf"(?P<unit>.+?) ?\((?:{_TIMES}|(?P<bare>)){_COUNT}\)",
)
_BETWEEN_ITEMS = re.compile(r"[,;|\n\uff0c\u3001 ](?:(?<! ) ?|\+ |(?=\d+[x\N{MULTIPLICATION SIGN}] ))")
_MAY_GROUP = re.compile(r",\d{3}")
# The comma of "1,000 Archers" and of "Archers x1,000", but not that of "Marine x3,100 Tanks".
_THOUSANDS = re.compile(
    r"(?:^|(?<=[,;|\n+] )|(?<=[;|\n])|(?<=\D,))\d{1,3}(?:,\d{3})+(?!\d)"
    r"|(?<=[x*:=( ])\d{1,3}(?:,\d{3})+(?=\)?(?:$|[,;|\n]))"
)


def clean(cell: object) -> str:
    """A cell's text without stray spaces and invisible characters. Line breaks stay: they part a list's items."""
    if (text := str(cell)).isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", text.encode(errors="ignore").decode())).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def fold(name: str) -> str:
    """What two spellings of one name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def words(name: str) -> list[str]:
    """`Player1Won` gives player, 1, won. Each Chinese character is a word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"\d+|[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+", fold(spaced))


def stem(name: str) -> str:
    """What `pick_1` and `Pick 2` have in common."""
    return " ".join(word for word in words(name) if not word.isdigit())


def says(name: str, *kinds: str) -> bool:
    return any(WORDS[kind].intersection(words(name)) for kind in kinds)


def side_word(mark: str) -> str:
    """What is left of a side's mark without its fillers: `Team A` gives a, and `p1_` gives 1."""
    return " ".join([word for word in words(mark) if word not in WORDS["fillers"]] or words(mark)[:1])


def is_bookkeeping(name: str) -> bool:
    """Whether a heading says that it is no unit's, as `match_id`, `total points` and `tower hp` do."""
    said = stem(name).split()
    is_measure = not (WORDS["measures"] | WORDS["bans"]).isdisjoint(said[-1:])
    return name == "#" or (len("".join(said)) > 1 and (set(said) <= _BOOKS or is_measure))


def read_number(text: str, dot_groups: bool = False, comma_groups: bool = True) -> float:
    """A number as people type it, or NaN. The flags say whether 1.234 and 1,234 are over a thousand."""
    if len(text) > 40 or text.lower() in ("true", "false"):
        return {"true": 1.0, "false": 0.0}.get(text.lower(), np.nan)
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
    text = re.sub(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))", "", text)
    text = re.sub(r'^="(.*)"$|^\'(.*)$', r"\1\2", text)  # the two ways to make a spreadsheet keep text
    for mark, other, groups in ((".", ",", dot_groups), (",", ".", comma_groups)):
        whole, has_fraction, fraction = text.partition(other)
        if GROUPED[mark].fullmatch(whole) and (groups or has_fraction or whole.count(mark) > 1):
            text = whole.replace(mark, "") + has_fraction + fraction
            break
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else np.nan


def split_list(text: str, separator: str | None) -> list[str]:
    """A list's items. With no separator named, any of the usual ones parts them; with `none`, nothing does."""
    if separator not in (None, "usual"):
        return [text] if separator == "none" else text.split(separator)
    text = text[1:-1] if text[:1] + text[-1:] in ("[]", "{}") else text
    if _MAY_GROUP.search(text):
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    return _BETWEEN_ITEMS.split(text)


def read_item(text: str) -> tuple[str, float, bool]:
    """A unit, its count, and whether that number stands bare, so that it could be part of the name."""
    for form in _ITEMS if len(text := text.strip()) <= 200 else ():
        if match := re.fullmatch(form, text, re.IGNORECASE):
            is_bare = match.groupdict().get("bare") is not None
            return clean(match["unit"]), read_number(match["count"], dot_groups=True), is_bare
    return text, 1.0 if len(text) <= 200 else np.nan, False


def listing(things: Iterable[object], most: int = 6) -> str:
    texts = list(dict.fromkeys(map(str, things)))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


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
