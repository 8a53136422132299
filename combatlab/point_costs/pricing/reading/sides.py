"""Which columns are whose: by the flags, by marks in the headings, by what the columns hold, or by rows."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading import words as headings
from combatlab.point_costs.pricing.reading.cells import fold
from combatlab.point_costs.pricing.reading.columns import LISTS, NUMBERS, Column, listing, named
from combatlab.point_costs.pricing.reading.files import Table
from combatlab.point_costs.pricing.reading.words import SIDES, are_winner_and_loser, marks_of, says, side_word

_SEPARATORS = " _-.:/|"
# Where a side's mark can meet a unit's name: a_Marine, aMarine, p1Marine, Marine1, 12L, or after Chinese for "side".
_JOINTS = r"(?<=[ _\-.:/|\])方队隊軍军])\S|(?<=\S)[ _\-.:/|(\[]|(?<=[a-z])[A-Z]|(?<=\d)\D|(?<=\D)\d"
_ENEMY = re.compile(r"^(?:enemy|opp|opponent|their)(?:[ _.]|$)|[ _.](?:enemy|opp|opponent)$|\.1$", re.IGNORECASE)
STACKED = (
    "A table with a row for each side needs --match: a column that gives the two rows of a match the same number (add "
    "one if there is none). Rows for each player or unit must first be joined into one row for each side, with its "
    "units in one cell, as in 'Orc, Elf'"
)


@dataclass(frozen=True, eq=False)
class Sides:
    first: dict[Column, str]  # each column, with its name less the side's mark
    second: dict[Column, str]  # empty if the counts are signed
    marks: tuple[str, str] = ("", "")  # what the table calls the two
    is_named: bool = False  # the user named each column
    is_guess: bool = False  # it may be offered, but not used

    @property
    def columns(self) -> dict[Column, str]:
        return self.first | self.second

    @property
    def both(self) -> tuple[dict[Column, str], dict[Column, str]]:
        return self.first, self.second

    def only(self, columns: Collection[Column]) -> "Sides":
        first, second = ({each: side[each] for each in side if each in columns} for side in self.both)
        return replace(self, first=first, second=second)

    def in_order(self) -> "Sides":
        back = self.marks[1], self.marks[0]
        turn = (back in SIDES and self.marks not in SIDES) or are_winner_and_loser(*back) or _ENEMY.match(back[1])
        return replace(self, first=self.second, second=self.first, marks=back) if turn else self


def may_count(columns: list[Column]) -> list[Column]:
    """The columns of numbers, less those that keep the books or number the rows."""
    numeric = [each for each in columns if each.kind == NUMBERS and not headings.is_bookkeeping(each.name)]
    return [each for each in numeric if len(each.codes) < 4 or (np.diff(each.values[each.codes[:100]]) != 1).any()]


def from_flags(columns: list[Column], free: list[Column], first: str, second: str) -> Sides:
    ours, theirs = (named(columns, spec) for spec in (first, second))
    numbers = re.findall(r"(?<![^-:.,\s])\d+(?![^-:.,\s])", f"{first} {second}")
    if not {column.name for column in columns} >= set(numbers) or not set(free) >= {*ours, *theirs}:
        ours, theirs = (named(columns, spec, by_position=True) for spec in (first, second))  # never some of each
    by_mark = [_with_mark(free, spec) for spec in (first, second)]
    ours, theirs = ([each for each in side if each in free or len(side) == 1] for side in (ours, theirs))
    if ours and theirs and not (all(by_mark) and len(ours + theirs) == 2 and ours[0].kind == NUMBERS):
        sides = replace(_blocks(ours, theirs), is_named=True)
    elif all(by_mark):  # with the marks "unit" and "unit_enemy", a column belongs to the longer one
        for column in by_mark[0].keys() & by_mark[1].keys() if len(first) != len(second) else ():
            del by_mark[len(first) > len(second)][column]
        sides = Sides(by_mark[0], by_mark[1], marks_of([first], [second]))
    else:
        flag, spec = ("--second", second) if by_mark[0] or (ours and not theirs) else ("--first", first)
        raise InputError(f"{flag} {spec!r} matches no column; the columns are {listing(columns)}")
    if sides.first.keys() & sides.second.keys():
        raise InputError(f"--first {first!r} and --second {second!r} share a column: give each side its own")
    return sides


def _with_mark(columns: list[Column], mark: str) -> dict[Column, str]:
    """The columns whose names start with `mark`, or else end with it, each with the rest of its name."""
    mark, size = mark.strip("*").lower(), len(mark.strip("*"))
    starting = {column: column.name[size:] for column in columns if column.name.lower().startswith(mark)}
    ending = {column: column.name[:-size] for column in columns if column.name.lower().endswith(mark)}
    # The mark `a` means a_Marine and not attack_time, if there are columns of both kinds.
    before = {each: rest for each, rest in starting.items() if rest[:1] in _SEPARATORS or mark[-1:] in _SEPARATORS}
    after = {each: rest for each, rest in ending.items() if rest[-1:] in _SEPARATORS or mark[:1] in _SEPARATORS}
    found = max(before, after, key=len) or max(starting, ending, key=len)
    return {column: _unit_name(rest) for column, rest in found.items() if size and _unit_name(rest)}


def _unit_name(rest: str) -> str:
    """A column's name less its side's mark, without what joined the two. `a_-1 Sword` keeps its minus."""
    return re.sub(r"^(?: [-:/|] |[_.:/|] ?|-(?=[^\W\d])| )|(?: [-:/|] |[-_.:/| ])$", "", rest).strip()


def _blocks(first: list[Column], second: list[Column]) -> Sides:
    """Two sets of columns. Their units are paired by name, or by place if the columns are merely numbered."""

    def without_mark(names: list[str]) -> list[str]:
        start = re.sub(r"[^ _\-.:/|]*$", "", os.path.commonprefix(names))  # noqa: RUF071
        end = re.sub(r"^[^ _\-.:/|(]*", "", os.path.commonprefix([name[::-1] for name in names])[::-1])  # noqa: RUF071
        return [name.removeprefix(start).removesuffix(end) or name for name in names] if len(set(names)) > 1 else names

    ours, theirs = names = [[column.name for column in side] for side in (first, second)]
    if set(map(fold, without_mark(ours))) & set(map(fold, without_mark(theirs))):
        ours, theirs = without_mark(ours), without_mark(theirs)
    elif all(re.search(r"\d", name) for name in ours + theirs) and first[0].kind == NUMBERS:
        if len(ours) != len(theirs):
            raise InputError(f"--first has {len(ours)} numbered columns and --second {len(theirs)}: give both as many")
        theirs = ours
    if len(set(map(fold, ours))) < len(ours) == len(theirs):  # meaningless, repeated headings
        ours = theirs = [str(column.position) for column in first]
    return Sides(dict(zip(first, ours, strict=True)), dict(zip(second, theirs, strict=True)), marks_of(*names))


def signed(columns: list[Column]) -> Sides:
    numeric = may_count(columns)
    two_sided = [column for column in numeric if (column.values < 0).any()]
    if len(two_sided) > len(numeric) / 2 and sum((each.values > 0).any() for each in two_sided) > len(two_sided) / 2:
        # Where units serve both sides, a column that is nearly always positive is something else, such as a map.
        numeric = [each for each in numeric if each in two_sided or each.where(each.values > 0).mean() < 0.9]
    return Sides({column: column.name for column in numeric}, {})


def unaided(columns: list[Column]) -> list[Sides]:
    """Every way to share out the columns that the headings or the cells suggest."""
    found, numeric = _repeated(columns) or _marked(columns), may_count(columns)
    rest = [each for each in columns if not any(each in sides.columns for sides in found if len(sides.columns) > 2)]
    if sum((each.values < 0).any() for each in may_count(rest)) >= max(2, len(numeric) / 3):
        return [signed(columns), *_alike([each for each in columns if each.kind != NUMBERS])]
    return [*found, *_alike(rest)]


def _repeated(columns: list[Column]) -> list[Sides]:
    """Two blocks under the same headings. The second's may be `enemy Marine`, or `Marine.1` as pandas writes it."""
    names, by_name = {column.name for column in columns}, defaultdict(list)
    for column in columns:
        by_name[fold(plain if (plain := _ENEMY.sub("", column.name)) in names else column.name)].append(column)
    pairs = [sorted(pair, key=lambda column: len(column.name)) for pair in by_name.values() if len(pair) == 2]
    first, second = ({pair[seat]: pair[0].name for pair in pairs} for seat in (0, 1))
    return [Sides(first, second)] * (len(pairs) >= max(2, 0.3 * len(may_count(columns))))


def _marked(columns: list[Column]) -> list[Sides]:
    """Sets of columns that differ by a prefix or a suffix. Of two pairings that share a column, the better stays."""
    groups: dict[tuple[bool, str], dict[Column, str]] = defaultdict(dict)
    for column in columns:
        for joint in re.finditer(_JOINTS, column.name[:200]):
            head, tail = column.name[: joint.start()], column.name[joint.start() :]
            is_place = column.name.startswith(f"{column.heading}.")  # the number at its end is no mark
            for is_prefix, mark, rest in ((True, head, tail), (False, tail, head))[: 2 - is_place]:
                if (key := " ".join(headings.words(mark))) and _unit_name(rest).strip(_SEPARATORS):
                    groups[is_prefix, key].setdefault(column, _unit_name(rest))
    largest = sorted(groups, key=lambda key: -len(groups[key]))[:40]
    rests = {key: {(fold(rest), each.kind == NUMBERS) for each, rest in groups[key].items()} for key in largest}
    ranked = []
    for one, other in combinations([key for key in groups if key in rests], 2):
        sides = Sides(groups[one], groups[other], marks_of([one[1]], [other[1]])).in_order()
        shared, known = rests[one] & rests[other], _familiarity(sides, one[1])
        has_third = sides.marks[0].isdigit() and sum(shared <= rests[key] for key in rests if key[1][-1].isdigit()) > 2
        fits = sides.marks in SIDES or known > 0 or len(shared) >= max(2, len(rests[one] | rests[other]) / 2)
        if fits and one[0] == other[0] and not has_third and not groups[one].keys() & groups[other].keys():
            # Of marks for the same columns, "a units" leaves cleaner names than "a", but "a heavy" takes too much.
            tidiness = len(shared), -len(side_word(one[1]).split()), len(one[1]) * known
            ranked.append(((len(sides.columns) if known == 2 else 2 * len(shared), known), tidiness, sides))
    kept: dict[Sides, tuple[int, int]] = {}
    for merit, _, sides in sorted(ranked, key=lambda each: each[:2], reverse=True):
        rivals = [rival for rival in kept if rival.columns.keys() & sides.columns.keys()]
        if all(kept[rival] == merit and rival.first.keys() != sides.first.keys() for rival in rivals):
            kept[sides] = merit
    return list(kept)


def _familiarity(sides: Sides, mark: str) -> int:
    """2 for marks that sides often have. A mere 1 and 2 get less, as they may number the slots of `hero1` instead."""
    if not sides.marks[0].isdigit() or (side_word(mark).isdigit() and not mark.isdigit()):
        return 2 * (sides.marks in SIDES or are_winner_and_loser(*sides.marks))
    stem = set.intersection(*(set(headings.words(each.name)) for each in sides.columns)) - headings.WORDS["amounts"]
    has_stem, has_zero = any(word[1:] for word in stem), any("0" in each.pool for each in sides.columns)
    names = [each for each in sides.columns if each.kind != NUMBERS]
    if 2 * len(names) >= len(sides.columns):
        return -1 if all(map(names[0].is_like, names)) else 1
    return (has_zero and mark.isdigit()) - has_stem


def _alike(columns: list[Column]) -> Iterator[Sides]:
    """Columns that no heading pairs: any two of lists, two that hold the same names or ids, or two halves."""
    groups: dict[Column, list[Column]] = defaultdict(list)
    for each in columns:
        groups[next((one for one in groups if one.kind == each.kind == LISTS or one.is_like(each)), each)].append(each)
    for first, group in groups.items():
        pairs = [_blocks([one], [other]).in_order() for one, other in combinations(group * (len(group) < 7), 2)]
        known = [each for each in pairs if each.marks in SIDES and (first.kind != NUMBERS or len(group) < 4)]
        yield from known or pairs * (first.kind == LISTS or len(group) < 4)
    texts = [group for first, group in groups.items() if first.kind != NUMBERS]
    for group in [may_count(columns), *([each for each in them if not says(each.name, "losing")] for them in texts)]:
        for start in range(len(group) % 2 + 1) if (half := len(group) // 2) > 1 else ():
            yield replace(_blocks(group[start : start + half], group[start + half :][:half]), is_guess=True)


def _two_rows(match: Column) -> np.ndarray:
    """The places of the two rows of each match that has two."""
    twice = np.flatnonzero(match.where(match.frequency == 2) & match.where(map(bool, match.texts)))
    return twice[np.argsort(match.codes[twice], kind="stable")].reshape(-1, 2).T


def numbers_the_matches(column: Column, columns: list[Column]) -> bool:
    """Whether its values come in twos, and another column, such as the side or the result, tells the two apart."""
    few = [each for each in columns if len(each.texts) < min(6, len(column.texts))]
    in_twos = column.share(column.frequency == 2) > 0.9
    return in_twos and any(np.not_equal(*each.codes[_two_rows(column)]).mean() > 0.8 for each in few)


def side_by_side(table: Table, match: Column) -> tuple[Table, Sides]:
    """A table with a row for each side of a match, as one with a row for each match."""
    places, marks, columns = _two_rows(match), ["first", "second"], [each for each in table.columns if each != match]
    if 2 * places.size < len(match.rows):
        raise InputError(f"most values of {match} are not in exactly two rows. {STACKED}")
    lone = dict.fromkeys(np.delete(match.rows, places.ravel()).tolist(), f"column {match}: its match has not two rows")
    seats = [each for each in columns if len(each.texts) == 2 and np.not_equal(*each.codes[places]).all()]
    seats = [each for each in seats if not each.pool <= headings.RESULT_VALUES - headings.SIDE_WORDS | {"0", "1", "l"}]
    for seat in seats[:1]:
        leads = seat.codes[places[int(tuple(map(side_word, seat.texts[::-1])) in SIDES and "red" not in seat.pool), 0]]
        places = np.where(seat.codes[places[0]] == leads, places, places[::-1])
        marks = [seat.texts[code] for code in seat.codes[places[:, 0]]]
    common = [each for each in columns if each.kind != NUMBERS or says(each.name, "winning")]
    common = [each for each in common if np.equal(*each.codes[places]).all()]
    own, rows = [each for each in columns if each not in common + seats[:1]], match.rows[places]
    first, second = (
        {replace(each.take(places[at], rows[at]), name=f"{marks[at]} {each.name}"): each.name for each in own}
        for at in (0, 1)
    )
    notes = [*table.notes, f"A row for each side, paired by {match}; the first side is {marks[0]!r}."]
    joined = [*first, *second, *(each.take(places[0], rows[0]) for each in common)]
    return Table(table.source, joined, notes, table.skipped, lone), Sides(first, second, marks_of(marks[:1], marks[1:]))
