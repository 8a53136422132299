"""The proposer of sides: which columns are whose, by the flags, by marks in the headings, by cells, or by rows."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.options import Choice
from combatlab.point_costs.pricing.reading.cells import SIDES, fold, is_bookkeeping, listing, says, side_word, words
from combatlab.point_costs.pricing.reading.layout import Layout
from combatlab.point_costs.pricing.reading.table import Column, named, spec_of

_SEPARATORS = " _-.:/|"
# Where a side's mark can meet a unit's name: a_Marine, aMarine, p1Marine, Marine1, 12L, or after Chinese for "side".
_JOINTS = r"(?<=[ _\-.:/|\])方队隊軍军])\S|(?<=\S)[ _\-.:/|(\[]|(?<=[a-z])[A-Z]|(?<=\d)\D|(?<=\D)\d"
_ENEMY = re.compile(r"^(?:enemy|opp|opponent|their)[ _.]|[ _.](?:enemy|opp|opponent)$|(?<=\D)\.1$", re.IGNORECASE)


def are_winner_and_loser(marks: tuple[str, ...]) -> bool:
    return says(marks[0], "wins") and says(marks[1], "losses")


def _sides(first: dict[Column, str], second: dict[Column, str], *names: Iterable[str]) -> Layout:
    """The marks are the words that are in all of one side's `names`, and not in the other's."""
    ours, theirs = (reduce(Counter.__and__, map(Counter, map(words, side))) for side in names)
    return Layout(first, second, (side_word(" ".join(ours - theirs)), side_word(" ".join(theirs - ours))))


def _in_order(sides: Layout) -> Layout:
    back = sides.marks[::-1]
    turn = (back in SIDES and sides.marks not in SIDES) or are_winner_and_loser(back) or says(back[1], "enemy")
    return Layout(sides.second, sides.first, back) if turn else sides


def may_count(columns: list[Column]) -> list[Column]:
    """The columns of numbers, less those that keep the books or number the rows."""
    numeric = [each for each in columns if each.is_numeric and each.stock and not is_bookkeeping(each.name)]
    return [each for each in numeric if len(each.codes) < 4 or (np.diff(each.values[each.codes[:100]]) != 1).any()]


def from_flags(columns: list[Column], free: list[Column], first: str, second: str) -> tuple[Layout, bool]:
    """The two sides, and whether the flags name each column, and not just a prefix or a suffix."""
    ours, theirs = (named(columns, spec) for spec in (first, second))
    numbers = re.findall(r"(?<![^-:.,\s])\d+(?![^-:.,\s])", f"{first} {second}")
    if not {column.name for column in columns} >= set(numbers) or not set(free) >= {*ours, *theirs}:
        ours, theirs = (named(columns, spec, by_position=True) for spec in (first, second))  # never some of each
    marked = [_with_mark(free, spec) for spec in (first, second)]
    ours, theirs = ([each for each in side if each in free or len(side) == 1] for side in (ours, theirs))
    if is_named := bool(ours and theirs) and not (all(marked) and len(ours + theirs) == 2 and ours[0].is_numeric):
        sides = _blocks(ours, theirs)
    elif all(marked):  # with the marks "unit" and "unit_enemy", a column belongs to the longer one
        for column in marked[0].keys() & marked[1].keys() if len(first) != len(second) else ():
            del marked[len(first) > len(second)][column]
        sides = _sides(marked[0], marked[1], [first], [second])
    else:
        flag, spec = ("--second", second) if marked[0] or (ours and not theirs) else ("--first", first)
        raise InputError(f"{flag} {spec!r} matches no column; the columns are {listing(columns)}")
    if sides.first.keys() & sides.second.keys():
        raise InputError(f"--first {first!r} and --second {second!r} share a column: give each side its own")
    return sides, is_named


def as_choice(layout: Layout, columns: list[Column]) -> Choice:
    """The flags that name these sides."""
    if not layout.second:
        return {"signed": True}
    specs = {"first": spec_of(columns, layout.first), "second": spec_of(columns, layout.second)}
    return specs | ({} if layout.holds == "names" else {"numbers": layout.holds})


def _with_mark(columns: list[Column], mark: str) -> dict[Column, str]:
    """The mark `a` means a_Marine and not attack_time, if there are columns of both kinds."""
    found = [_groups(columns).get((is_prefix, " ".join(words(mark))), {}) for is_prefix in (True, False)]
    glued = {each: each.name[len(mark) :] for each in columns if each.name.lower()[:-1].startswith(mark.lower())}
    return max(found, key=len) or glued


def _groups(columns: list[Column]) -> dict[tuple[bool, str], dict[Column, str]]:
    """For each prefix and each suffix, the columns that have it, and the rest of their names."""
    groups: dict[tuple[bool, str], dict[Column, str]] = defaultdict(dict)
    for column in columns:
        for joint in re.finditer(_JOINTS, column.name[:200]):
            head, tail = column.name[: joint.start()], column.name[joint.start() :]
            is_place = column.name != column.heading  # then the number at its end is no mark
            for is_prefix, mark, rest in ((True, head, tail), (False, tail, head))[: 2 - is_place]:
                # What joined the two goes, but `a_-1 Sword` keeps its minus.
                rest = re.sub(r"^(?: [-:/|] |[_.:/|] ?|-(?=[^\W\d])| )|(?: [-:/|] |[-_.:/| ])$", "", rest).strip()
                if words(mark) and rest.strip(_SEPARATORS):
                    groups[is_prefix, " ".join(words(mark))].setdefault(column, rest)
    return groups


def _blocks(first: list[Column], second: list[Column]) -> Layout:
    """Two sets of columns. Their units are paired by name, or by place if the columns are merely numbered."""

    def without_mark(names: list[str]) -> list[str]:
        start = re.sub(r"[^ _\-.:/|]*$", "", os.path.commonprefix(names))  # noqa: RUF071
        end = re.sub(r"^[^ _\-.:/|(]*", "", os.path.commonprefix([name[::-1] for name in names])[::-1])  # noqa: RUF071
        return [name.removeprefix(start).removesuffix(end) or name for name in names] if len(set(names)) > 1 else names

    ours, theirs = names = [[column.name for column in side] for side in (first, second)]
    if set(map(fold, without_mark(ours))) & set(map(fold, without_mark(theirs))):
        ours, theirs = without_mark(ours), without_mark(theirs)
    elif len(ours) == len(theirs) and all(re.search(r"\d", name) for name in ours + theirs):
        theirs = ours
    elif all(map(str.isdigit, ours + theirs)) and first[0].is_numeric:
        raise InputError(f"--first has {len(ours)} numbered columns and --second {len(theirs)}: give both as many")
    if len(set(map(fold, ours))) < len(ours) == len(theirs):  # meaningless, repeated headings
        ours = theirs = [str(column.position) for column in first]
    return _sides(dict(zip(first, ours, strict=True)), dict(zip(second, theirs, strict=True)), *names)


def signed(columns: list[Column]) -> Layout:
    numbering = [each for each in columns if each not in may_count(columns) and not (each.values < 0).any()]
    return Layout({each: each.name for each in columns if each.is_numeric and each not in numbering}, {})


def unaided(columns: list[Column]) -> Iterator[tuple[Layout, bool]]:
    """Every way to share out the columns, and whether it has witnesses enough to be used without asking."""
    found = _repeated(columns) or _marked(columns)
    rest = [each for each in columns if not any(each in sides.columns for sides in found if len(sides.columns) > 2)]
    if sum((each.values < 0).any() for each in may_count(rest)) >= max(2, len(may_count(columns)) / 3):
        found, rest = [signed(columns)], [each for each in columns if not each.is_numeric]
    yield from ((sides, True) for sides in found)
    rest = [each for each in rest if not any(each in sides.columns for sides in found)]
    texts = [each for each in rest if not each.is_numeric and not is_bookkeeping(each.name)]
    lists = set(filter(_holds_lists, texts))
    groups: dict[Column, list[Column]] = defaultdict(list)
    for each in rest:
        groups[next((one for one in groups if one.is_like(each) or {one, each} <= lists), each)].append(each)
    for group in texts, *groups.values():  # two columns that hold lists, or the same names or ids
        pairs = [_in_order(_blocks([one], [other])) for one, other in combinations(group * (len(group) < 12), 2)]
        known = [each for each in pairs if each.marks in SIDES and not (group[0].is_numeric and group[3:])]
        yield from ((sides, True) for sides in known or pairs * (group is not texts and len(group) < 5))
        yield from _halves([each for each in group if not each.is_numeric])
    yield from _halves(may_count(rest))


def _halves(columns: list[Column]) -> Iterator[tuple[Layout, bool]]:
    columns = [each for each in columns if not each.says("wins", "losses")]
    for start in range(len(columns) % 2 + 1) if (half := len(columns) // 2) else ():
        yield _blocks(columns[start : start + half], columns[start + half :][:half]), False


def _repeated(columns: list[Column]) -> list[Layout]:
    """Two blocks under the same headings. The second's may be `enemy Marine`, or `Marine.1` as pandas writes it."""
    names, by_name = {column.name for column in columns}, defaultdict(list)
    for column in columns:
        by_name[fold(plain if (plain := _ENEMY.sub("", column.name)) in names else column.name)].append(column)
    pairs = [sorted(pair, key=lambda column: len(column.name)) for pair in by_name.values() if len(pair) == 2]
    first, second = ({pair[seat]: pair[0].name for pair in pairs} for seat in (0, 1))
    return [Layout(first, second)] * (len(pairs) >= max(2, 0.3 * len(may_count(columns))))


def _marked(columns: list[Column]) -> list[Layout]:
    """Sets of columns that differ by a prefix or a suffix. Of two pairings that share a column, the better stays."""
    groups, ranked = _groups(columns), []
    largest = sorted(sorted(groups, key=lambda key: -len(groups[key]))[:40], key=list(groups).index)
    rests = {key: {(fold(rest), each.is_numeric) for each, rest in groups[key].items()} for key in largest}
    for one, other in combinations(rests, 2):
        sides, shared = _in_order(_sides(groups[one], groups[other], [one[1]], [other[1]])), rests[one] & rests[other]
        # A mere 1 and 2 may number the slots of `hero1` instead, as they do if there is a 3.
        is_numbered = sides.marks[0].isdigit() and (one[1].isdigit() or not side_word(one[1]).isdigit())
        is_known = (sides.marks in SIDES and not is_numbered) or are_winner_and_loser(sides.marks)
        has_third = sides.marks[0].isdigit() and sum(shared <= rests[key] for key in rests if key[1][-1].isdigit()) > 2
        fits = sides.marks in SIDES or is_known or len(shared) >= max(2, len(rests[one] | rests[other]) / 2)
        if fits and one[0] == other[0] and not has_third and not groups[one].keys() & groups[other].keys():
            # Of marks for the same columns, "a units" leaves cleaner names than "a", but "a heavy" takes too much.
            tidiness = len(shared), -len(side_word(one[1]).split()), len(one[1]) * is_known
            ranked.append(((len(sides.columns) if is_known else 2 * len(shared), is_known), tidiness, sides))
    kept: dict[Layout, tuple[int, int]] = {}
    for merit, _, sides in sorted(ranked, key=lambda each: each[:2], reverse=True):
        rivals = [rival for rival in kept if rival.columns.keys() & sides.columns.keys()]
        if all(kept[rival] == merit and rival.first.keys() != sides.first.keys() for rival in rivals):
            kept[sides] = merit
    return list(kept)


def beside(columns: list[Column], layout: Layout) -> dict[Column, tuple[str, int]]:
    """The columns that bear a side's mark, each with the rest of its name and that side's seat."""
    groups, both = _groups(columns), (layout.first.keys(), layout.second.keys())
    found: dict[Column, tuple[str, int]] = {}
    for seat, (own, other) in enumerate((both, both[::-1])):
        marked = [each for (_, mark), each in groups.items() if own <= each.keys() or mark == layout.marks[seat]]
        widest = max((each for each in marked if other and other.isdisjoint(each)), key=len, default={})
        found |= {column: (name, seat) for column, name in widest.items()}
    for twins in _repeated(columns) if not layout.marks[0] else ():
        found |= {column: (name, int(column in twins.second)) for column, name in twins.columns.items()}
    return found


def _holds_lists(column: Column) -> bool:
    return any(re.search(r"[,;|\n/+]", text) for text in column.texts[:100])


def _may_be_role(name: str, column: Column) -> bool:
    """Whether it may be one of several slots that have names of their own, such as `front` and `rear`."""
    return "#" not in name and not says(name, "units") and not _holds_lists(column)


def families(sides: Layout, is_named: bool) -> Iterator[Layout]:
    """The sets of like columns, such as the picks and the bans. All the numbers together are the last."""
    found: dict[tuple[bool, str], list[Column]] = defaultdict(list)
    for column, name in (each for each in sides.columns.items() if each[0].stock):
        key = " ".join("#" if word.isdigit() or says(word, "roles") else word for word in words(name))
        if len(sides.columns) == 2 or (is_named and not column.is_numeric):
            key = "#"
        elif "#" not in key and not is_bookkeeping(key) and not (column.is_numeric and says(key, "picks")):
            like = (its for (_, its), (one, *_) in found.items() if one.is_like(column) and _may_be_role(its, one))
            key = "numbers" if column.is_numeric else next(like, key) if _may_be_role(key, column) else key
        found[column.is_numeric, key].append(column)
    for (is_numeric, _), columns in found.items():
        yield replace(sides.only(columns), holds="ids" if is_numeric else "names")
    # A faulty column is kept if its twin is sound, to have its faults named.
    sound = {fold(name) for each, name in sides.columns.items() if each.is_numeric and not each.is_slot}
    yield sides.only({each for each, name in sides.columns.items() if fold(name) in sound})


def match_numbers(columns: list[Column]) -> list[Column]:
    """The columns that could number the matches, if a match has several rows: by heading, or in even runs."""
    found = []
    for each in columns:
        if 1.8 <= len(each.rows) / len(each.texts) < 200 and np.mean((sizes := np.bincount(each.codes)) > 1) >= 0.9:
            is_even = np.mean(sizes == np.median(sizes)) > 0.9 or np.count_nonzero(np.diff(each.codes)) < len(sizes)
            found += [each] * bool(each.says("matches") or (is_even and len(sizes) > 4))
    return sorted(found, key=lambda each: (not each.says("matches"), -len(each.texts)))[:2]


def side_columns(columns: list[Column], match: Column, must_be_even: bool) -> list[Column | None]:
    """The columns that part each match's rows in two. None stands for the order of its two rows."""
    groups, found = match.keys, list[Column]()
    rows, are_pairs = np.flatnonzero(groups < 300), bool(np.median(np.bincount(groups)) == 2)
    for each in columns:
        sizes = pd.Series(each.codes[rows]).groupby(groups[rows]).value_counts().groupby(level=0)
        if np.mean(sizes.size() == 2) > 0.75 and (not must_be_even or np.mean(sizes.nunique() == 1) > 0.9):
            found += [each] * (not are_pairs or len(each.stock) < 4)
    found.sort(key=lambda each: (each.says("wins", "results"), not each.says("fillers"), each.is_numeric))
    return [*found[:3], *[None] * are_pairs]
