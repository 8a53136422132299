"""The layouts that fit a table: each way to join its rows and to share out its columns, less those struck out."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading import counting, doubts, outcomes
from combatlab.point_costs.pricing.reading.cells import fold, listing, read_item, split_list, stem, words
from combatlab.point_costs.pricing.reading.layout import Layout, played
from combatlab.point_costs.pricing.reading.options import Options, UnclearError
from combatlab.point_costs.pricing.reading.table import SIDES, WORDS, Column, Table, is_bookkeeping, says, side_word

# How plainly columns hold armies: struck out; players' names; a name a side; a count or two; fuller; and so headed.
STRUCK, LABELS, LONE, FEW, PLAIN, HEADED = range(6)
_NOT_FIELDED = "bans", "wins", "losses", "amounts", "measures"
NO_SIDES = (
    "cannot tell which columns are whose: name the sides with --first and --second (a prefix, a range of columns, or "
    "a column of lists), or give --signed. A row for each side or player needs --match, a column that gives the rows "
    "of a match one number: add one if there is none"
)
# Where a side's mark can meet a unit's name: a_Marine, aMarine, p1Marine, Marine1, 12L, or after Chinese for "side".
_JOINTS = r"(?<=[ _\-.:/|\])方队隊軍军])\S|(?<=\S)[ _\-.:/|(\[]|(?<=[a-z])[A-Z]|(?<=\d)\D|(?<=\D)\d"
_ENEMY = re.compile(r"^(?:enemy|opp|opponent|their)[ _.]|[ _.](?:enemy|opp|opponent)$|(?<=\D)\.1$", re.IGNORECASE)


class Proposal(NamedTuple):
    """The first three fields say how good it is."""

    rank: int
    has_result: int  # 2 if its heading also says which way round it is
    is_sure: bool  # otherwise it may be offered, but not used
    layout: Layout
    odd: doubts.Odd


def propose(table: Table, options: Options) -> tuple[Table, Layout, doubts.Odd]:
    """The table with a row for each match, the one layout that fits it best, and its odd columns."""
    table, found = _joined_if_need_be(table, options)
    if not found:
        raise UnclearError(NO_SIDES)
    best, layout = found[0], found[0].layout
    if best.is_sure and layout.outcome.question:
        raise layout.outcome.question
    _ask_for_sides(table, found, options)
    if layout.holds == "names" and not options.separator and len(marks := _separators(layout)) > 1:
        cause = "cannot tell what parts the units of a list: give --separator"
        raise UnclearError(cause, [{"separator": each} for each in marks])
    conditions, games = tuple(table.given(options, "conditions")), next(iter(table.given(options, "played")), None)
    return table, replace(layout, conditions=conditions, games=games, marked=_beside(table.columns, layout)), best.odd


def _ask_for_sides(table: Table, found: list[Proposal], options: Options) -> None:
    best, layout = found[0], found[0].layout
    counted = [each for each in found if each.layout.holds == "counts" and each[:3] == (PLAIN, *best[1:3])]
    rivals = [each for each in found if each[:3] == best[:3] or each in counted or not best.is_sure]
    taken = {*layout.used, *table.given(options, "ignore", "conditions")}
    spare = [each for each in table.columns if each not in taken]
    # A column left over holds the units' names; or any is, and the sides hold only what players' names could be.
    like = [each for each in spare if layout.holds != "counts" and not each.says(*_NOT_FIELDED)]
    like = [each for each in like if len(each.stock) > 2 and each.is_like(layout.slot, 0.7)]
    like += [each for each in spare if best.rank == LABELS and not is_bookkeeping(each.name)]
    # With a row for each side and no match numbers, the sides come equally often, and so do wins and losses.
    even = [each for each in table.columns if len(each.texts) == 2 and 2 * each.codes.sum() == len(each.rows) >= 20]
    is_stacked = len(even) > 1 and layout.marks in (("1", "2"), ("0", "1")) and len(layout.first) == 1
    if best.is_sure and not rivals[1:] and (options.first or options.unit or not (like or is_stacked)):
        return
    offers = [each.layout for each in found if each in rivals or each.layout.columns.keys() & like]
    if both := [each for each in offers[1:] if each.holds == layout.holds == "names" and each.marks == layout.marks]:
        offers.append(replace(layout, first=layout.first | both[0].first, second=layout.second | both[0].second))
    cause = "the table can be read in more than one way" if rivals[1:] else f"{listing(like)} may hold units too"
    cause = f"{cause}: choose the sides" if best.rank > STRUCK and (rivals[1:] or like) and not is_stacked else NO_SIDES
    raise UnclearError(cause, [each.as_choice(table) for each in offers])


def _joined_if_need_be(table: Table, options: Options) -> tuple[Table, list[Proposal]]:
    """A match's id is not to be counted twice, so rows that share one are joined, unless they merely repeat."""
    keys, whole = [reduce(Column.beside, ids)] if (ids := table.given(options, "match")) else [], list[Proposal]()
    with suppress(InputError):  # the flags may name columns that only the joined table has
        whole = _fitting(table, options)
    is_sure = bool(whole and whole[0].is_sure)
    is_plain = is_sure and bool(whole[0].has_result)
    for key in keys or counting.match_numbers(table):
        with suppress(InputError):
            if is_plain and played(whole[0].layout).is_repeated_by(key):
                break
        parting, ways = table.given(options, "side")[:1] or _side_columns(table, key, is_plain and not keys), []
        for side in parting:
            with suppress(InputError):
                joined = table.joined(key, side)
                ways.append((joined, _fitting(joined, options), side))
        if keys and not ways:  # the user named the column, so the fault is told
            _fitting(table.joined(key, next(iter(parting), None)), options)
        ways.sort(key=lambda way: [(best.has_result, best.rank) for best in way[1][:1]], reverse=True)
        for joined, found, side in ways[:1]:
            if keys or (found and found[0].rank > STRUCK and (found[0].has_result or not is_sure)):
                if found and side:
                    if (once := counting.without_copies(table, key, options)) is not table:
                        return _joined_if_need_be(once, options.replace(repeats=1))
                    counting.about_groups(table, key, side, found[0].layout, joined.given(options, "ignore"), options)
                return joined, found
    return table, whole or _fitting(table, options)


def _side_columns(table: Table, match: Column, must_be_even: bool) -> list[Column | None]:
    """The columns that part each match's rows in two. None stands for the order of its two rows."""
    groups, found = match.keys, list[Column]()
    rows, are_pairs = np.flatnonzero(groups < 300), bool(np.median(np.bincount(groups)) == 2)
    for each in table.columns:
        sizes = pd.Series(each.codes[rows]).groupby(groups[rows]).value_counts().groupby(level=0)
        if np.mean(sizes.size() == 2) > 0.75 and (not must_be_even or np.mean(sizes.nunique() == 1) > 0.9):
            found += [each] * (not are_pairs or len(each.stock) < 4)
    found.sort(key=lambda each: (each.says("wins", "results"), not each.says("fillers"), each.is_numeric))
    return [*found[:3], *[None] * are_pairs]


def _fitting(table: Table, options: Options) -> list[Proposal]:
    """The layouts of a table that has a row for each match, the best first."""
    taken = set(table.given(options, "ignore", "conditions", "result", "tallies", "played", "amount"))
    free, is_named = [each for each in table.columns if each not in taken], False
    if options.first is not None and options.second is not None:
        sides, is_named = _from_flags(table, free, options.first, options.second)
        pairings = [(sides.only(free), True)]
    else:
        pairings = [(_signed(free), True)] if options.signed else list(_unaided(free))
    found: dict[object, Proposal] = {}
    for sides, is_sure in (each for each in pairings if each[0].first):
        outcome = outcomes.outcome_of(table, sides, options)
        sample = doubts.Sample(outcome.results(len(table.rows)))
        results = outcome.columns[: 1 if outcome.kind == "names" else 3]
        sides = replace(sides, outcome=outcome).only({*(table.given(options, "unit") or free)} - {*results})
        for rank, has_result, is_clear, layout, odd in _readings(sides, is_named or not is_sure, sample, options):
            if is_named or options.unit:
                rank, odd = max(rank, LONE), {unit: odd[unit] for unit in odd if odd[unit].cells}
            elif not is_sure and (rank < PLAIN or layout.slot.stock.isdisjoint(next(iter(layout.second)).stock)):
                rank = STRUCK
            proposal = Proposal(rank, has_result, is_sure and is_clear and rank > STRUCK, layout, odd)
            key = frozenset(map(frozenset, (layout.first, layout.second))), layout.holds
            rivals = found.get(key, proposal), proposal  # the same sides, perhaps the other way round
            found[key] = max(rivals, key=lambda each: (each.rank, each.has_result > 0, each.is_sure, each.has_result))
    return sorted(found.values(), key=lambda each: each[:3], reverse=True)


def _readings(sides: Layout, is_named: bool, sample: doubts.Sample, options: Options) -> Iterator[Proposal]:
    """Each family of names or ids as the armies, and then the other numbers as counts."""
    has_result = 0 if sides.outcome.question else 2 - sides.outcome.is_assumed
    are_ids: dict[Column, bool | None] = {}
    for family in _families(sides, is_named):
        column, name = family.slot, family.first[family.slot]
        said = " ".join(word for word in stem(name).split() if word not in ("id", "name", *sides.marks))
        is_books = is_bookkeeping(said.rpartition(" ")[2] if column.is_numeric else said) or fold(name) == "name"
        verdict: bool | None = not column.is_numeric  # whether its cells name units
        if column.is_numeric and (is_named or not is_books):
            is_duel = column in sides.outcome.columns or (sides.outcome.kind == "winner" and len(sides.first) == 1)
            is_id = is_duel or (column.is_slot and says(name, "units"))
            verdict = options.numbers == "ids" if options.numbers else is_id or doubts.are_ids(family, sample)
            is_minor = 2 * len(family.columns) < sum(each.is_numeric for each in sides.columns)  # as are T34 and T72
            verdict = bool(verdict) if is_minor and not column.is_slot else verdict
            are_ids |= dict.fromkeys(family.columns, verdict)
        if verdict is not False:
            separator = "none" if column.is_numeric else options.separator or _separators(family)[0]
            family = replace(family, separator=separator)
            rank = _rank_of_lists(family, said, is_books)
            yield Proposal(rank if verdict else min(rank, FEW), has_result, bool(verdict), family, {})
    # A faulty column is kept if its twin is sound, to have its faults named.
    sound = {fold(name) for each, name in sides.columns.items() if each.is_numeric and not each.is_slot}
    counts = sides.only({each for each, name in sides.columns.items() if fold(name) in sound and not are_ids.get(each)})
    if counts.first and (counts.second or not sides.second):
        odd, units = doubts.odd_columns(counts, sample), len({*map(fold, counts.columns.values())})
        is_plain = units > 2 and np.mean([bool({"0", ""} & {*each.labels}) for each in counts.columns]) >= 0.5
        is_struck = units - len(odd) < 2 or len(counts.first) == len(counts.second) == 1
        rank = STRUCK if is_struck else LONE if 3 * len(odd) >= units else PLAIN if is_plain else FEW
        yield Proposal(rank, has_result, None not in are_ids.values(), counts, odd)


def _rank_of_lists(layout: Layout, said: str, is_books: bool) -> int:
    rows = [[sorted(side) for side in row] for row in layout.lists(300)]
    names = Counter(fold(read_item(item)[0]) for row in rows for side in row for item in side)
    # The two sides are the same, or never change; or there are more units than matches, each seldom seen.
    is_fixed = sum(row[0] == row[1] or row == rows[0] for row in rows) > 0.9 * len(rows)
    if len(rows) >= 10 and (is_fixed or len(names) > max(len(rows), names.total() / 2)):
        return STRUCK
    is_several = names.total() > 2.2 * len(rows)
    if is_books and not (is_several and said == "player" and len(layout.first) == 1):
        return LABELS
    if says(layout.first[layout.slot], "units"):
        return HEADED if is_several else PLAIN
    return PLAIN if is_several else LONE


def _families(sides: Layout, is_named: bool) -> list[Layout]:
    """The sets of like columns that both sides have, such as the picks and the bans."""

    def may_be_role(name: str, column: Column) -> bool:
        """Whether it may be one of several slots that have names of their own, such as `front` and `rear`."""
        return "#" not in name and not says(name, "units") and not _holds_lists(column)

    found: dict[tuple[bool, str], list[Column]] = defaultdict(list)
    for column, name in (each for each in sides.columns.items() if each[0].stock):
        key = " ".join("#" if word.isdigit() or word in WORDS["roles"] else word for word in words(name))
        if len(sides.columns) == 2 or (is_named and not column.is_numeric):
            key = "#"
        elif "#" not in key and not is_bookkeeping(key) and not (column.is_numeric and says(key, "picks")):
            like = (its for (_, its), (one, *_) in found.items() if one.is_like(column) and may_be_role(its, one))
            key = "numbers" if column.is_numeric else next(like, key) if may_be_role(key, column) else key
        found[column.is_numeric, key].append(column)
    families = (replace(sides.only(found[key]), holds="ids" if key[0] else "names") for key in found)
    return [each for each in families if each.first and each.second]


def _holds_lists(column: Column) -> bool:
    return any(re.search(r"[,;|\n/+]", text) for text in column.texts[:100])


def _separators(layout: Layout) -> list[str]:
    """What may part the items of a list. `none` reads a cell as one name."""
    cells = [column.texts[code] for column in layout.columns for code in column.codes[:500]]
    texts = set(cells) - {""}

    def is_usual(pattern: str) -> bool:
        return 3 * sum(bool(re.search(pattern, text)) for text in texts) > len(texts)

    marks = Counter(mark for text in texts for mark in re.findall(r"[^\w\s:=*\N{MULTIPLICATION SIGN}().']+", text))
    ends = {text.split()[end] for text in texts for end in (0, -1)}
    inner = Counter(word for text in sorted(texts) for word in text.split() if word.isalpha() and word not in ends)
    # A word such as "und", and these marks, also stand within names, so only the cells can make them separators.
    weak = [f" {word} " for word, _ in inner.most_common(1)] + [*":=*."] * is_usual(r"[^\W\d]") + ["counts", "_", " "]
    for mark in (*dict(marks.most_common(2)), " and ", *weak) if not is_usual("[,;|\n\u3001\uff0c]") else ():
        lists = [[part.strip() for part in split_list(text, mark)] for text in texts]
        first, last = ({parts[end] for parts in lists} for end in (0, -1))
        fits = 3 * sum(len(parts) > 1 for parts in lists) > len(texts)
        fits &= mark in "/+&" or len(set().union(*lists)) < 0.8 * len(texts)
        # A list's items come in any order, or each has its count. The words of a name do neither.
        is_sure = len(first) < 2 * len(first & last) or all(read_item(item)[0] != item for item in first | last)
        if fits and (is_sure or mark == " and " or mark not in weak):
            return [mark] if is_sure else [mark, "none"]
    if len(layout.first) > 1 and not is_usual("[,;|\n]"):
        return ["none"]
    # A comma may be part of a name if what stands before it never comes without what follows.
    wholes = Counter(part.strip() for cell in cells for part in re.split("[;|]", cell))
    pieces = Counter(piece.strip() for whole in wholes for piece in whole.split(","))
    common = [whole.split(",") for whole in wholes if ", " in whole and wholes[whole] > 2]
    if any(all(pieces[piece.strip()] == 1 for piece in whole) for whole in common):
        return [next((mark for mark in ";|" if is_usual(re.escape(mark))), "none"), "usual"]
    return ["usual"]


def _sides(first: dict[Column, str], second: dict[Column, str], *names: Iterable[str]) -> Layout:
    """The marks are the words that are in all of one side's `names`, and not in the other's."""
    ours, theirs = (reduce(Counter.__and__, map(Counter, map(words, side))) for side in names)
    return Layout(first, second, (side_word(" ".join(ours - theirs)), side_word(" ".join(theirs - ours))))


def _in_order(sides: Layout) -> Layout:
    back = sides.marks[::-1]
    turn = (back in SIDES and sides.marks not in SIDES) or outcomes.are_winner_and_loser(back) or says(back[1], "enemy")
    return Layout(sides.second, sides.first, back) if turn else sides


def _may_count(columns: list[Column]) -> list[Column]:
    """The columns of numbers, less those that keep the books or number the rows."""
    numeric = [each for each in columns if each.is_numeric and each.stock and not is_bookkeeping(each.name)]
    return [each for each in numeric if len(each.codes) < 4 or (np.diff(each.values[each.codes[:100]]) != 1).any()]


def _from_flags(table: Table, free: list[Column], first: str, second: str) -> tuple[Layout, bool]:
    """The two sides, and whether the flags name each column, and not just a prefix or a suffix."""
    ours, theirs = (table.named(spec) for spec in (first, second))
    numbers = re.findall(r"(?<![^-:.,\s])\d+(?![^-:.,\s])", f"{first} {second}")
    if not {column.name for column in table.columns} >= set(numbers) or not set(free) >= {*ours, *theirs}:
        ours, theirs = (table.named(spec, by_position=True) for spec in (first, second))  # never some of each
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
        raise InputError(f"{flag} {spec!r} matches no column; the columns are {listing(table.columns)}")
    if sides.first.keys() & sides.second.keys():
        raise InputError(f"--first {first!r} and --second {second!r} share a column: give each side its own")
    return sides, is_named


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
                if words(mark) and rest.strip(" _-.:/|"):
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


def _signed(columns: list[Column]) -> Layout:
    numbering = [each for each in columns if each not in _may_count(columns) and not (each.values < 0).any()]
    return Layout({each: each.name for each in columns if each.is_numeric and each not in numbering}, {})


def _unaided(columns: list[Column]) -> Iterator[tuple[Layout, bool]]:
    """Every way to share out the columns, and whether it has witnesses enough to be used without asking."""
    found = _repeated(columns) or _marked(columns)
    rest = [each for each in columns if not any(each in sides.columns for sides in found if len(sides.columns) > 2)]
    if sum((each.values < 0).any() for each in _may_count(rest)) >= max(2, len(_may_count(columns)) / 3):
        found, rest = [_signed(columns)], [each for each in columns if not each.is_numeric]
    yield from ((sides, True) for sides in found)
    rest = [each for each in rest if not any(each in sides.columns for sides in found)]
    rest = [each for each in rest if not (each.is_numeric and fold(each.name) in WORDS["tallies"])]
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
    yield from _halves(_may_count(rest))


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
    return [Layout(first, second)] * (len(pairs) >= max(2, 0.3 * len(_may_count(columns))))


def _marked(columns: list[Column]) -> list[Layout]:
    """Sets of columns that differ by a prefix or a suffix. Of two pairings that share a column, the better stays."""
    groups, ranked = _groups(columns), []
    largest = sorted(sorted(groups, key=lambda key: -len(groups[key]))[:40], key=list(groups).index)
    rests = {key: {(fold(rest), each.is_numeric) for each, rest in groups[key].items()} for key in largest}
    for one, other in combinations(rests, 2):
        sides, shared = _in_order(_sides(groups[one], groups[other], [one[1]], [other[1]])), rests[one] & rests[other]
        # A mere 1 and 2 may number the slots of `hero1` instead, as they do if there is a 3.
        is_numbered = sides.marks[0].isdigit() and (one[1].isdigit() or not side_word(one[1]).isdigit())
        is_known = (sides.marks in SIDES and not is_numbered) or outcomes.are_winner_and_loser(sides.marks)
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


def _beside(columns: list[Column], layout: Layout) -> dict[Column, tuple[str, int]]:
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
