"""The columns that a flag names: by name, number, range, prefix or suffix."""

import difflib
import re
from collections.abc import Sequence

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import fold
from combatlab.point_costs.pricing.reading.table import Column

SEPARATORS = " _-.:/|"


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


def marked(columns: list[Column], mark: str) -> dict[Column, str]:
    """The columns whose names start with `mark`, or else end with it, each with the rest of its name."""
    mark, size = mark.strip("*").lower(), len(mark.strip("*"))
    starting = {column: column.name[size:] for column in columns if column.name.lower().startswith(mark)}
    ending = {column: column.name[:-size] for column in columns if column.name.lower().endswith(mark)}
    # The mark `a` means a_Marine and not attack_time, if there are columns of both kinds.
    before = {each: rest for each, rest in starting.items() if rest[:1] in SEPARATORS or mark[-1:] in SEPARATORS}
    after = {each: rest for each, rest in ending.items() if rest[-1:] in SEPARATORS or mark[:1] in SEPARATORS}
    found = max(before, after, key=len) or max(starting, ending, key=len)
    return {column: unit_name(rest) for column, rest in found.items() if size and unit_name(rest)}


def unit_name(rest: str) -> str:
    """A column's name less its side's mark, without what joined the two. `a_-1 Sword` keeps its minus."""
    return re.sub(r"^(?: [-:/|] |[_.:/|] ?|-(?=[^\W\d])| )|(?: [-:/|] |[-_.:/| ])$", "", rest).strip()


def listing(things: Sequence[object], most: int = 6) -> str:
    texts = list(dict.fromkeys(map(str, things)))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
