"""Which columns could be whose, by the flags, the headings' marks or the cells; and which could say who won."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError
from combatlab.point_costs.pricing.reading.layout import Layout, Outcome
from combatlab.point_costs.pricing.reading.table import (
    SIDES,
    WORDS,
    Column,
    fold,
    is_bookkeeping,
    listing,
    named,
    read_number,
    required,
    says,
    side_word,
    spec_of,
    words,
)

# Where a side's mark can meet a unit's name: a_Marine, aMarine, p1Marine, Marine1, 12L, or after Chinese for "side".
_JOINTS = r"(?<=[ _\-.:/|\])方队隊軍军])\S|(?<=\S)[ _\-.:/|(\[]|(?<=[a-z])[A-Z]|(?<=\d)\D|(?<=\D)\d"
_ENEMY = re.compile(r"^(?:enemy|opp|opponent|their)[ _.]|[ _.](?:enemy|opp|opponent)$|(?<=\D)\.1$", re.IGNORECASE)
NO_RESULT = "no column is plainly the result: give --result, or --tallies for wins and losses, or --winner"
_STRAY = 0.05  # values outside a scheme are faults up to this share of the rows; more, and it is the wrong scheme
_BY_PLACE = SIDES[:3] + SIDES[5:8]  # marks such as A and B, which go by the order of the columns
_TELLING = (WORDS["wins"] | WORDS["losses"] | WORDS["results"]) - {"w", "l"}
_IDLE = WORDS["fillers"] | WORDS["matches"] | WORDS["scores"] | {"final", "is", "has", "did", "diff", "difference"}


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


def find_outcome(columns: list[Column], sides: Layout, options: Options) -> Outcome:
    chosen, spare = required(columns, options.result, "--result"), [one for one in columns if one not in sides.columns]
    if len(chosen) > 2 or sum(map(bool, (chosen, options.winner, options.tallies))) > 1:
        raise InputError("give only one of --tallies, --winner and --result: a column, or two scores such as a_vp,b_vp")
    if options.tallies:
        return _tallies(required(columns, options.tallies, "--tallies"), required(columns, options.played, "--played"))
    if chosen:
        return _decoded(chosen, columns, sides, options)
    if options.winner or are_winner_and_loser(sides.marks):
        winner, how = float(options.winner != "second"), f"Result: the {options.winner or 'first'} side is the winner"
        for column in spare:
            if drawn := column.stock & ({"1", "yes"} if column.says("draws") else {"draw", "tie"}):
                codes = {label: DRAW if label in drawn else winner for label in column.labels}
                return Outcome((column,), f"{how}, but for the draws in {column}.", "winner", codes)
        return Outcome((), f"{how}, so who began is not known.", "winner", {"": winner})
    twins = {fold(name): column for column, name in sides.second.items()}
    pairs = [[column, twins[fold(name)]] for column, name in sides.first.items() if fold(name) in twins]
    scores = [each for each in spare if each.says("scores")]
    pairs += [scores] * (len(scores) == 2)
    lone = [[each] for each in columns if not any(each in pair for pair in pairs)]
    possible = lone + [pair for pair in pairs if _are_opposite(*pair)]
    headed = [each for each in possible if _TELLING & _said(each[0])]
    possible = [each for each in possible if sides.second or each[0] in spare or len(each[0].stock) == 2]
    many = [each for each in spare if each.is_numeric and (each.values > 1).any() and not (each.values < 0).any()]
    wins, losses, games = ([each for each in many if each.says(kind)] for kind in ("wins", "losses", "times"))
    # By the heading; else by scores; else by the cells alone, which leaves open which way round it is.
    for tier in headed, [each for each in pairs + lone if each[0].says("scores")], possible:
        found = []
        for each in tier:
            with suppress(UnclearError):
                outcome = _decoded(each, columns, sides, options)
                is_bare = tier is possible and not options.first_wins and not each[0].stock <= _TELLING | {*"wld"}
                found.append(replace(outcome, is_assumed=True) if is_bare else outcome)
        if found := [each for each in found if not each.is_assumed] or found:
            if all(np.array_equal(each.results(0), found[0].results(0), equal_nan=True) for each in found):
                return found[0]
            ways = [way for each in found for way in either_way(each, columns)[: 1 + each.is_assumed]]
            raise UnclearError(f"{listing(each.columns[0] for each in found)} may each be the --result", ways)
        if len(wins) == len(losses or games) == 1:
            return _tallies(wins + losses + [each for each in spare if each.says("draws")][:1], games * (not losses))
        for each in (each for each in headed if each[0] in spare and len(each[0].stock) < 6):
            _decoded(each, columns, sides, options)  # for the question that it raises
    offers = [{"result": spec_of(columns, [each])} for each in spare if len(each.stock) in (2, 3)][:2]
    twin = [pair for pair in pairs if pair[0].is_numeric][-1:]
    for pair in *twin, *combinations(many[-3:], 2):
        fewer, more = sorted(pair, key=lambda each: np.nansum(each.numbers))
        is_part = bool((fewer.numbers <= more.numbers).all())
        offers += [{"tallies": spec_of(columns, [fewer]), "played": spec_of(columns, [more])}] * is_part
        offers += [{flag: spec_of(columns, pair)} for flag in ("tallies", "result")[: 2 - (is_part or len(many) > 2)]]
    for wins_first in ([many[-3], *rest] for rest in permutations(many[-2:]) if many[2:]):
        offers.append({"tallies": spec_of(columns, wins_first)})
    raise UnclearError(NO_RESULT, [*offers, {"winner": "first"}, {"winner": "second"}])


def either_way(outcome: Outcome, columns: list[Column]) -> list[Choice]:
    """The options that say outright which way round a result is: first as it is taken, then reversed."""
    result = spec_of(columns, outcome.columns[: 1 + (outcome.kind in ("higher", "lower"))])
    ends = [{label for label in outcome.columns[0].labels if outcome.codes.get(label) == each} for each in (WIN, LOSS)]
    values = [*ends[0], *ends[1]] if len(ends[0]) == len(ends[1]) == 1 else ["higher", "lower"]
    return [{"result": result, "first_wins": value} for value in values]


def every_order(values: list[str]) -> list[Choice]:
    orders = permutations(values, len(values) - 1) if len(values) in (2, 3) else ()
    return [dict(zip(("first_wins", "draw"), order, strict=False)) for order in orders]


def _said(column: Column) -> set[str]:
    """A heading's words, even where they are glued together, as in `redwin` and `wina`."""
    return {*words(re.sub(r"(?<=[a-z])(?=(result|won|wins?)$)|(?<=^win)(?=[ab]$)", " ", column.name))}


def _seat_of(column: Column, sides: Layout) -> int | None:
    """The side that a column speaks for: `b_won` and, beside `violet_team`, `vResult` are the second's."""
    said, marks = _said(column) - _TELLING, [set(mark.split()) for mark in sides.marks]
    initials = {word for word in said - _IDLE if word.isalpha() and len(word) < 4}
    usual = said - _IDLE - {"red", "blue", "0", "y"} if "0" not in sides.marks else set()
    abridged = {part for part in set().union(*marks) if part.startswith(tuple(initials))} | {word[0] for word in usual}
    tests = (
        [column in side for side in (sides.first, sides.second)],
        [bool(mark & said) for mark in marks],
        [bool(mark & abridged) for mark in marks],
        [bool(usual - {"1" * seat} & {pair[seat] for pair in SIDES}) for seat in (0, 1)],
    )
    return next((int(second) for first, second in tests if first != second), None)


def _tallies(columns: list[Column], games: list[Column]) -> Outcome:
    if not 2 <= len(columns := [*columns[:1], *games, *columns[1:]]) <= 3:
        raise InputError("--tallies takes the columns of wins, losses and any draws; with --played, no losses")
    told = zip(("wins", "games" if games else "losses", "draws"), columns, strict=False)
    how = f"Results: tallies of the first side's {', '.join(f'{what} in {column}' for what, column in told)}."
    return Outcome(tuple(columns), how, "tallies", {"games": 0} if games else {})


def _are_opposite(one: Column, other: Column) -> bool:
    """Whether the two hold the same two or three values, and agree in one at most, the draw."""
    if len(one.texts) > 9 or not 1 < len({*one.labels} - {""}) < 4 or one.stock != other.stock:
        return False
    return len({*np.array(one.labels)[one.codes[one.equals(other)]]}) <= len({*one.labels} - {""}) - 2


def _decoded(chosen: list[Column], columns: list[Column], sides: Layout, options: Options) -> Outcome:
    column, *others = chosen = sorted(chosen, key=lambda each: _seat_of(each, sides) == 1)
    is_back = bool({*words(column.name)} & _TELLING & WORDS["losses"]) and not column.says("wins")
    is_back = options.first_wins == "lower" if options.first_wins in ("higher", "lower") else is_back
    if others and column.is_numeric and (column.says("scores") or not _are_opposite(*chosen)):
        how = f"Result: the side with {'less' if is_back else 'more'} wins, of {column.name!r} and {others[0].name!r}."
        return Outcome(tuple(chosen), how, "lower" if is_back else "higher")
    drawn = dict.fromkeys(WORDS["draws"] if options.draw is None else [_label(options.draw)], DRAW)
    like = [each for each in columns if each is not column and each.stock & column.stock and not each.says("losses")]
    may_name = not like[40:] and (len(column.stock) > 3 or not column.is_numeric) and len(column.texts) < 10_000
    hits, undecided = {each: column.equals(each) for each in like if may_name}, drawn | {"0": DRAW, "-1": DRAW}
    for pair in combinations(hits, 2):  # it may name the unit or the player that won
        is_told = hits[pair[0]] | hits[pair[1]] | column.where(label in undecided for label in column.labels)
        if is_told.mean() >= 0.8 and (hits[pair[0]] != hits[pair[1]]).mean() > 0.4:
            first, second = sorted(pair, key=lambda each: _seat_of(each, sides) == 1)
            how = f"Result, from {column}: the {'loser' if is_back else 'winner'}'s name, as in {first} or {second}."
            return Outcome((column, second, first) if is_back else (column, first, second), how, "names", undecided)
    codes, is_assumed = _codes(column, sides, options, drawn, (LOSS, WIN) if is_back else (WIN, LOSS))
    spelt = dict(zip(column.labels, column.texts, strict=True))
    meanings = {"a win for the first side": WIN, "a draw": DRAW, "a win for the second": LOSS}
    written = {what: [spelt[label] for label in spelt if codes.get(label) == meanings[what]] for what in meanings}
    how = "; ".join(f"{listing(texts, 3)} is {what}" for what, texts in written.items() if texts)
    return Outcome(tuple(chosen), f"Result, from {column.name!r}: {how}.", "codes", codes, is_assumed)


def _label(text: str) -> str:
    return fold(text) if np.isnan(number := read_number(text)) else f"{number:.15g}"


def _codes(
    column: Column, sides: Layout, options: Options, drawn: dict[str, float], ends: tuple[float, float]
) -> tuple[dict[str, float], bool]:
    """The scheme that explains the most rows, and whether it is only assumed to be the right way round."""
    counts = Counter(np.array(column.labels, object)[column.codes[column.where(map(bool, column.texts))]].tolist())
    values, seat, said = [label for label, _ in counts.most_common()], _seat_of(column, sides), _said(column)
    if len(values) == 2 and options.draw is None and WORDS["wins"].isdisjoint(values):
        drawn = {label: DRAW for label in drawn if label != "d"}  # beside one other letter it may be the defender
    won, lost = ends[::-1] if seat else ends
    is_strange = seat is None and bool(said & _TELLING and said - _TELLING - _IDLE)  # as `teal_won`, with no teal side
    is_index = seat is None and bool(said & _TELLING) and (not said & WORDS["results"] or column.says("fillers"))
    plain = [label for label in values[:9] if not re.search(r"^-|\.\d", label)]
    named = {label: side_word(" ".join(word for word in words(label) if word not in WORDS["wins"])) for label in plain}
    spelt_out = tuple(side for mark in sides.marks for side in named.values() if side[:1] == mark and side not in drawn)
    is_turned = next(iter(sides.first)).position > next(iter(sides.second or sides.first)).position
    # In `away, home, won`, custom speaks for the home side and the order of the columns for the other.
    is_strange |= seat is None and is_turned and not options.first and not says(sides.marks[1], "enemy")
    scores = filter(None, (re.fullmatch(r"(\d+) ?[-:\u2013] ?(\d+)", label) for label in values))
    leads = {each[0]: float(each[1]) - float(each[2]) for each in scores}
    # A few negative cells among 1s and 0s are no margins, which would make every loss a draw.
    if (negative := np.sum(column.numbers < 0)) and (3 * negative >= counts["0"] or "0" in drawn):
        leads |= {label: number for label, number in zip(column.labels, column.values, strict=True) if number == number}

    def by_side(pair: tuple[str, ...]) -> dict[str, float]:
        return {label: ends[pair.index(side)] for label, side in named.items() if side in pair and len({*pair}) == 2}

    schemes = [
        (by_side(sides.marks) if seat is None and (is_index or sides.marks != ("0", "1")) else {}, False),
        (dict.fromkeys(WORDS["wins"], won) | dict.fromkeys(WORDS["losses"], lost), is_strange),
        (dict.fromkeys(WORDS["yes"], won) | dict.fromkeys(WORDS["no"], lost), is_strange or is_index),
        (by_side(tuple(mark[:1] for mark in sides.marks)) if seat is None else {}, False),
        (by_side(spelt_out[:2]) if sides.marks not in SIDES else {}, False),
        *((by_side(pair), pair not in _BY_PLACE or is_turned or seat is not None) for pair in SIDES),
        ({label: won if lead > 0 else lost if lead else DRAW for label, lead in leads.items()}, is_strange),
    ]
    if options.first_wins and options.first_wins not in ("higher", "lower"):
        if (win := _label(options.first_wins)) not in values or (options.draw and win in drawn):
            raise InputError(f"--first-wins must be one of the values in {column}, and not the draw: {listing(values)}")
        loss = [each for each in values if each not in {win, *drawn}][:1]
        schemes = [({win: WIN} | dict.fromkeys(loss, LOSS), False)]

    def rows(codes: dict[str, float], *results: float) -> int:
        return sum(counts[label] for label, result in codes.items() if result in results)

    schemes = [(codes | drawn if options.draw else drawn | codes, is_assumed) for codes, is_assumed in schemes]
    codes, is_assumed = max(schemes, key=lambda each: (rows(each[0], WIN, DRAW, LOSS), rows(each[0], WIN, LOSS)))
    strays = counts.total() - rows(codes, WIN, DRAW, LOSS)
    if not rows(codes, WIN, LOSS) or strays > max(_STRAY * counts.total(), min(2, counts.total() / 4)):
        cause = f"cannot tell who won from {column}, which holds {listing(map(repr, values)) or 'nothing'}"
        cure = "give --first-wins and --draw, or name another column with --result"
        raise UnclearError(f"{cause}: {cure}", every_order([each for each in values if each not in drawn]))
    return codes, is_assumed
