"""Which columns hold the two lists and which the result: from the flags, or unaided where that is plain."""

import os
import re
import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading import words as vocabulary
from combatlab.point_costs.pricing.reading.columns import SEPARATORS, listing, marked, named, required, unit_name
from combatlab.point_costs.pricing.reading.list_text import has_counts
from combatlab.point_costs.pricing.reading.table import Column, Table, fold
from combatlab.point_costs.pricing.reading.words import SIDES, is_bookkeeping, side_word, words

Side = list[tuple[str, Column]]  # each unit's name and column

_NAME_THE_SIDES = "name the sides with --first and --second (a prefix, a range of columns, or a column of lists)"
# Where a side's mark can meet a unit's name: a_Marine, aMarine, p1Marine, Marine1, 12L.
_JOINTS = re.compile(
    r"(?<=[ _\-.:/|\])])(?=\S)|(?<=\S)(?=[ _\-.:/|(\[])|(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
)
_SECOND_BLOCK = re.compile(r"^(?:enemy|opp|opponent|their)[ _.]|\.1$", re.IGNORECASE)


@dataclass
class Layout:
    """Exactly one of `counts`, `signed` and `lists` is filled."""

    counts: tuple[Side, Side] | None = None
    signed: Side | None = None
    lists: tuple[Column, Column] | None = None
    marks: tuple[str, str] = ("", "")  # what the table calls the two sides
    result: list[Column] = field(default_factory=list)  # one column, or the two sides' scores

    def unit_columns(self) -> list[Column]:
        pairs = self.signed or [pair for side in self.counts or () for pair in side]
        return [*(self.lists or ()), *(column for _, column in pairs)]

    def __str__(self) -> str:
        if self.lists:
            return f"A list in each cell: the first side's in {self.lists[0]}, the second's in {self.lists[1]}."
        if self.counts:
            first, second = map(_extent, self.counts)
            return f"A count for each side and unit: the first side in {first}, the second in {second}."
        return f"One signed count for each unit, positive for the first side, in {_extent(self.signed or [])}."


def _extent(side: Side) -> str:
    return f"{side[0][1]} to {side[-1][1]} ({len(side)} columns)" if len(side) > 1 else str(side[0][1])


def find_layout(
    table: Table, result: str | None, first: str | None, second: str | None, signed: bool, ignore: str | None
) -> Layout:
    if (first is None) != (second is None) or (signed and first is not None):
        raise InputError("give --first and --second together, or else --signed")
    if len(table.columns) < 2:
        raise InputError(f"{table.source} has only one column: part its cells with commas, semicolons or tabs")
    ignored = required(table.columns, ignore, "--ignore") if ignore else []
    outcome = required(table.columns, result, "--result") if result else []
    if len(outcome) > 2:
        raise InputError("--result takes one column, or two scores such as a_score,b_score")
    rivals = outcome or _named_results([column for column in table.columns if column not in ignored])
    rest = [column for column in table.columns if column not in ignored and column not in rivals]
    if first is not None and second is not None:
        layout = _from_flags(table, rest, first, second)
    else:
        layout = _signed(rest) if signed else _unaided(rest)
    if not layout.unit_columns():
        raise InputError(f"{table.source} has no columns of counts: {_NAME_THE_SIDES}")
    used = set(layout.unit_columns())
    layout.result = outcome or _choose_result(rivals, [column for column in rest if column not in used], layout)
    return layout


def _named_results(columns: list[Column]) -> list[Column]:
    for telling in (vocabulary.RESULTS, vocabulary.WEAKER_RESULTS | vocabulary.SCORES):
        allowed = telling | vocabulary.AROUND_RESULTS | vocabulary.WEAKER_RESULTS
        found = [column for column in columns if (parts := set(words(column.name))) & telling and parts <= allowed]
        if telling is not vocabulary.RESULTS and len(found) > 1:  # a_Victory and b_Victory are a ship
            found = [column for column in found if {"margin", *vocabulary.SCORES} & set(words(column.name))]
        # "y" is also a side's mark, as in 1_y.
        if found := [column for column in found if set(words(column.name)) & telling != {"y"} or len(column.name) == 1]:
            return found
    return []


def _choose_result(rivals: list[Column], spare: list[Column], layout: Layout) -> list[Column]:
    if len(rivals) == 2:
        for ours, theirs in (rivals, rivals[::-1]):
            if layout.marks[0] in words(ours.name) and layout.marks[1] in words(theirs.name):
                return [ours, theirs] if ours.is_numeric else [ours]
    candidates = rivals or [column for column in spare if _looks_like_results(column, layout.marks)]
    if len(candidates) == 1:
        return candidates
    cause = f"{listing(candidates)} could each be the result" if candidates else "no column is plainly the result"
    raise InputError(f"{cause}: name it with --result COLUMN")


def _looks_like_results(column: Column, marks: tuple[str, str]) -> bool:
    if column.is_numeric:
        values = set(np.unique(column.numbers[~np.isnan(column.numbers)]).tolist())
        return len(values) > 1 and values <= {-1, 0, 0.5, 1} and not is_bookkeeping(column.name)
    known = vocabulary.RESULT_VALUES | set(marks)
    return len(column.texts) < 50 and column.where_text(side_word(text) in known for text in column.texts).mean() > 0.8


def _from_flags(table: Table, rest: list[Column], first: str, second: str) -> Layout:
    chosen = [named(table.columns, spec) for spec in (first, second)]
    names = {column.name for column in table.columns}
    numbers = re.findall(r"\d+", f"{first} {second}")
    if not names.issuperset(numbers) or not set(rest).issuperset(column for side in chosen for column in side or ()):
        # Numbers are all headings or all positions, never some of each.
        chosen = [named(table.columns, spec, by_position=True) for spec in (first, second)]
    by_mark = [marked(rest, spec) for spec in (first, second)]
    ours, theirs = chosen
    if ours and theirs and len(ours) == len(theirs) == 1 and not (ours[0].is_numeric and theirs[0].is_numeric):
        layout = Layout(lists=(ours[0], theirs[0]), marks=(side_word(ours[0].name), side_word(theirs[0].name)))
    elif ours and theirs and not (len(ours) == len(theirs) == 1 and all(by_mark)):
        layout = _blocks([each for each in ours if each in rest], [each for each in theirs if each in rest])
    else:
        for flag, spec, side in zip(("--first", "--second"), (first, second), by_mark, strict=True):
            if not side and not named(table.columns, spec):
                raise InputError(f"{flag} {spec!r} matches no column; the columns are {listing(table.columns)}")
        # With the marks "unit" and "unit_enemy", a column belongs to the longer one.
        longer = {column for _, column in by_mark[len(second) > len(first)]}
        if len(first) != len(second):
            shorter = len(second) < len(first)
            by_mark[shorter] = [pair for pair in by_mark[shorter] if pair[1] not in longer]
        layout = _counted(by_mark[0], by_mark[1], (side_word(first), side_word(second)))
        if not layout.unit_columns():
            layout = _text_lists([column for side in by_mark for _, column in side]) or layout
    if layout.counts and not all(layout.counts):
        raise InputError(f"--first {first!r} and --second {second!r} must each match columns of counts")
    if len(set(layout.unit_columns())) < len(layout.unit_columns()):
        raise InputError(f"--first {first!r} and --second {second!r} share a column: give each side its own")
    return layout


def _counted(first: Side, second: Side, marks: tuple[str, str]) -> Layout:
    """The marked columns that hold counts. A faulty one is kept if its twin is sound, to have its faults named."""
    units = {fold(unit) for unit, column in first + second if column.is_numeric and not is_bookkeeping(unit)}
    ours, theirs = ([pair for pair in side if fold(pair[0]) in units] for side in (first, second))
    return Layout(counts=(ours, theirs), marks=marks)


def _blocks(first: list[Column], second: list[Column]) -> Layout:
    """Two ranges of columns. Units are paired by name, or by place if the columns are merely numbered."""
    (ours, our_mark), (theirs, their_mark) = _without_mark(first), _without_mark(second)
    marks = side_word(our_mark), side_word(their_mark)
    shared = {fold(name) for name in ours} & {fold(name) for name in theirs}
    if not shared:
        ours, theirs = [column.name for column in first], [column.name for column in second]
        if all(re.search(r"\d", name) for name in ours + theirs):
            if len(ours) != len(theirs):
                raise InputError(
                    f"--first has {len(ours)} numbered columns and --second {len(theirs)}: give both as many"
                )
            theirs = ours
    if len({fold(name) for name in ours}) < len(ours) == len(theirs):  # meaningless, repeated headings
        ours = theirs = [str(column.position) for column in first]
    return Layout(counts=(list(zip(ours, first, strict=True)), list(zip(theirs, second, strict=True))), marks=marks)


def _without_mark(columns: list[Column]) -> tuple[list[str], str]:
    """The names without the start or the end that they all share, and that part."""
    names = [column.name for column in columns]
    if len(set(names)) > 1:
        start = re.sub(r"[^ _\-.:/|]*$", "", os.path.commonprefix(names))  # noqa: RUF071
        end = re.sub(r"^[^ _\-.:/|(]*", "", os.path.commonprefix([name[::-1] for name in names])[::-1])  # noqa: RUF071
        if start or end:
            return [name.removeprefix(start).removesuffix(end) or name for name in names], start or end
    return names, ""


def _maybe_units(columns: list[Column]) -> list[Column]:
    def numbers_the_rows(column: Column) -> bool:
        return len(column.numbers) > 3 and bool((np.diff(column.numbers[:100]) == 1).all())

    return [
        each for each in columns if each.is_numeric and not is_bookkeeping(each.name) and not numbers_the_rows(each)
    ]


def _signed(columns: list[Column]) -> Layout:
    numeric = _maybe_units(columns)
    two_sided = [column for column in numeric if (column.numbers < 0).any()]
    if (
        len(two_sided) > len(numeric) / 2
        and sum((column.numbers > 0).any() for column in two_sided) > len(two_sided) / 2
    ):
        # Where units serve both sides, a column that is nearly always positive is something else, such as a map.
        numeric = [column for column in numeric if column in two_sided or (column.numbers > 0).mean() < 0.9]
    return Layout(signed=[(column.name, column) for column in numeric])


def _unaided(columns: list[Column]) -> Layout:
    numeric = _maybe_units(columns)
    negative = sum((column.numbers < 0).any() for column in numeric)
    layout = _repeated_names(columns) or _marked_sides(columns, numeric)
    lists = _text_lists(columns)
    # Beside two columns of lists, a pair or two of marked numbers are ratings or the like.
    if layout and not (lists and len(layout.unit_columns()) <= 4):
        return layout
    if lists:
        return lists
    if negative >= max(2, len(numeric) / 3):
        return _signed(columns)
    example, half = "", len(numeric) // 2
    if half > 1:
        first, second = (f"{numeric[start].name}:{numeric[start + half - 1].name}" for start in (0, half))
        example = f", such as --first {shlex.quote(first)} --second {shlex.quote(second)}"
    raise InputError(f"cannot tell which columns are whose: {_NAME_THE_SIDES}{example}, or give --signed")


def _repeated_names(columns: list[Column]) -> Layout | None:
    """Two blocks under the same headings. The second's may be `enemy Marine`, or `Marine.1` as pandas writes it."""
    names = {column.name for column in columns}
    by_name = defaultdict(list)
    for column in columns:
        plain = _SECOND_BLOCK.sub("", column.name)
        by_name[fold(plain if plain in names else column.name)].append(column)
    pairs = [sorted(pair, key=lambda column: len(column.name)) for pair in by_name.values() if len(pair) == 2]
    if len(pairs) < 2 or 2 * len(pairs) < 0.6 * len(_maybe_units(columns)):
        return None
    ours, theirs = ([(pair[0].name, pair[side]) for pair in pairs] for side in (0, 1))
    layout = _counted(ours, theirs, ("", ""))
    return layout if layout.unit_columns() else None


def _marked_sides(columns: list[Column], numeric: list[Column]) -> Layout | None:
    """Two sets of columns that differ by a prefix or a suffix, and that cover most of the numbers."""
    groups: dict[tuple[bool, str], dict[Column, str]] = defaultdict(dict)
    for column in columns:
        for joint in _JOINTS.finditer(column.name[:200]):
            head, tail = column.name[: joint.start()], column.name[joint.start() :]
            for is_prefix, mark, rest in ((True, head, tail), (False, tail, head)):
                if (key := " ".join(words(mark))) and unit_name(rest).strip(SEPARATORS):
                    groups[is_prefix, key].setdefault(column, unit_name(rest))
    largest = sorted(groups, key=lambda key: -len(groups[key]))[:40]
    found: dict[tuple[int, bool, int], list[Layout]] = defaultdict(list)
    for one, other in combinations(sorted(largest, key=lambda key: next(iter(groups[key])).position), 2):
        if one[0] != other[0] or groups[one].keys() & groups[other].keys():
            continue
        if (side_word(one[1]), side_word(other[1])) not in SIDES and (side_word(other[1]), side_word(one[1])) in SIDES:
            one, other = other, one
        marks = side_word(one[1]), side_word(other[1])
        ours, theirs = ([(unit, column) for column, unit in groups[key].items()] for key in (one, other))
        layout = _counted(ours, theirs, marks)
        units = Counter(fold(unit) for side in layout.counts or () for unit, _ in side)
        shared = sum(count == 2 for count in units.values())
        if all(layout.counts or ()) and (marks in SIDES or shared >= max(2, len(units) / 2)):
            # Of marks for the same columns, the longer leaves the cleaner names: "a units" and not "a".
            found[units.total(), marks in SIDES, len(one[1]) + len(other[1]) if marks in SIDES else 0].append(layout)
    if not found:
        return None
    best = found[max(found)]
    bookkeeping = {column for group in groups.values() for column, unit in group.items() if is_bookkeeping(unit)}
    if max(found)[0] < 0.6 * len(set(numeric) - bookkeeping):
        return None
    if len({frozenset(layout.marks) for layout in best}) > 1:
        options = " or ".join(" and ".join(layout.marks) for layout in best[:2])
        raise InputError(f"the sides could be {options}: {_NAME_THE_SIDES}")
    return best[0]


def _text_lists(columns: list[Column]) -> Layout | None:
    candidates = [
        column
        for column in columns
        if not column.is_numeric
        and not is_bookkeeping(re.sub(r"(?i)^(player|game|battle|match)\b", "list", column.name))
        and np.mean([has_counts(text) for text in column.texts[:200]]) > 0.3
    ]
    pairs = [
        (one, other)
        for one in candidates
        for other in candidates
        if (side_word(one.name), side_word(other.name)) in SIDES
    ]
    if len({frozenset(pair) for pair in pairs}) != 1 and len(candidates) > 2:
        raise InputError(f"{listing(candidates)} could each hold a list: name two with --first and --second")
    if len(candidates) < 2:
        return None
    first, second = pairs[0] if pairs else candidates
    return Layout(lists=(first, second), marks=(side_word(first.name), side_word(second.name)))
