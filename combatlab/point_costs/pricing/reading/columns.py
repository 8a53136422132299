"""The columns that a flag names: by name, number, range, prefix or suffix."""

import difflib
import re
from collections.abc import Sequence

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.table import Column, fold

SEPARATORS = " _-.:/|"
_RANGE = re.compile(r"\.\.|[:-]")


def named(columns: Sequence[Column], spec: str, by_position: bool = False) -> list[Column] | None:
    """The columns in a spec such as `won`, `3`, `2-9`, `B:I`, `Marine:Tank` or `id,2-9`; None if it is no such spec.

    A number means the column of that name if there is one and `by_position` is not set, and otherwise counts from 1.
    """
    if column := _one(columns, spec, by_position):
        return [column]
    chosen: list[Column] = []
    for part in spec.split(","):
        column = _one(columns, part, by_position)
        found = [column] if column else _span(columns, part, by_position)
        if not found:
            return None
        chosen += [each for each in found if each not in chosen]
    return chosen


def required(columns: Sequence[Column], spec: str, flag: str) -> list[Column]:
    if found := named(columns, spec):
        return found
    missing = next((part for part in spec.split(",") if not named(columns, part)), spec)
    nearest = difflib.get_close_matches(missing, [column.name for column in columns], n=1)
    cure = f"did you mean {nearest[0]!r}?" if nearest else f"the columns are {listing(columns)}"
    raise InputError(f"{flag}: there is no column {missing!r}; {cure}")


def _one(columns: Sequence[Column], name: str, by_position: bool) -> Column | None:
    name = name.strip()
    if not (by_position and name.isdecimal()):
        for spelling in (str, fold):
            if matching := [column for column in columns if spelling(column.name) == spelling(name)]:
                return matching[0]
    return next((column for column in columns if str(column.position) == name), None)


def _span(columns: Sequence[Column], spec: str, by_position: bool) -> list[Column]:
    for cut in _RANGE.finditer(spec):
        ends = spec[: cut.start()].strip(), spec[cut.end() :].strip()
        start, stop = (_one(columns, end, by_position) for end in ends)
        if start and stop:
            return [column for column in columns if start.position <= column.position <= stop.position]
    if letters := re.fullmatch(r"\s*([A-Z]{1,3}):([A-Z]{1,3})\s*", spec):
        low, high = (sum((ord(each) - 64) * 26**at for at, each in enumerate(end[::-1])) for end in letters.groups())
        return [column for column in columns if low <= column.position <= high]
    return []


def marked(columns: Sequence[Column], mark: str) -> list[tuple[str, Column]]:
    """The columns whose names start with `mark`, or else end with it, each with the rest of its name."""
    mark, size = mark.strip("*").lower(), len(mark.strip("*"))
    starting = [(column.name[size:], column) for column in columns if column.name.lower().startswith(mark)]
    ending = [(column.name[:-size], column) for column in columns if column.name.lower().endswith(mark)]
    # The mark `a` means a_Marine and not attack_time, if there are columns of both kinds.
    apart = (
        [(rest, column) for rest, column in starting if rest[:1] in SEPARATORS or mark[-1:] in SEPARATORS],
        [(rest, column) for rest, column in ending if rest[-1:] in SEPARATORS or mark[:1] in SEPARATORS],
    )
    found = max(apart, key=len) or max(starting, ending, key=len)
    return [(unit_name(rest), column) for rest, column in found if size and unit_name(rest)]


def unit_name(rest: str) -> str:
    """A column's name less its side's mark, without what joined the two. `a_-1 Sword` keeps its minus."""
    rest = re.sub(r"^(?: [-:/|] |[_.:/|] ?|-(?=[^\W\d])| )|(?: [-:/|] |[-_.:/| ])$", "", rest)
    return rest.strip()


def listing(things: Sequence[object], most: int = 6) -> str:
    more = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(map(str, things[:most])) + more
