"""Which columns could say who won, and what their codes could mean."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN
from combatlab.point_costs.pricing.reading.cells import fold, listing, read_number, words
from combatlab.point_costs.pricing.reading.doubts import every_order
from combatlab.point_costs.pricing.reading.layout import Layout, Outcome
from combatlab.point_costs.pricing.reading.options import Options, UnclearError
from combatlab.point_costs.pricing.reading.table import SIDES, WORDS, Column, Table, says, side_word

NO_RESULT = "no column is plainly the result: give --result, or --tallies for wins and losses, or --winner"
_STRAY = 0.05  # values outside a scheme are faults up to this share of the rows; more, and it is the wrong scheme
_BY_PLACE = SIDES[:3] + SIDES[5:8]  # marks such as A and B, which go by the order of the columns
_TELLING = (WORDS["wins"] | WORDS["losses"] | WORDS["results"]) - {"w", "l"}
_IDLE = WORDS["fillers"] | WORDS["matches"] | WORDS["scores"] | {"final", "is", "has", "did", "diff", "difference"}


def are_winner_and_loser(marks: tuple[str, ...]) -> bool:
    return says(marks[0], "wins") and says(marks[1], "losses")


def outcome_of(table: Table, sides: Layout, options: Options) -> Outcome:
    ignored = table.given(options, "ignore", "conditions")
    columns, chosen = [each for each in table.columns if each not in ignored], table.given(options, "result")
    if len(chosen) > 2 or sum(map(bool, (chosen, options.winner, options.tallies))) > 1:
        raise InputError("give only one of --tallies, --winner and --result: a column, or two scores such as a_vp,b_vp")
    if options.tallies:
        return _tallies(table.given(options, "tallies"), table.given(options, "played"))
    if chosen or not (options.winner or are_winner_and_loser(sides.marks)):
        try:
            return _decoded(chosen, columns, sides, options) if chosen else _unaided(table, columns, sides, options)
        except UnclearError as question:
            return Outcome(codes={"": LOSS}, question=question)  # the same result in every row shows nothing
    winner, how = float(options.winner != "second"), f"Result: the {options.winner or 'first'} side is the winner"
    for column in (each for each in columns if each not in sides.columns):
        if drawn := column.stock & ({"1", "yes"} if column.says("draws") else {"draw", "tie"}):
            codes = {label: DRAW if label in drawn else winner for label in column.labels}
            return Outcome("winner", (column,), f"{how}, but for the draws in {column}.", codes)
    return Outcome("winner", (), f"{how}, so who began is not known.", {"": winner})


def _unaided(table: Table, columns: list[Column], sides: Layout, options: Options) -> Outcome:
    """By the heading; else by scores; else by the cells alone, which leaves open which way round it is."""
    spare = [each for each in columns if each not in sides.first and each not in sides.second]
    twins = {fold(name): column for column, name in sides.second.items()}
    pairs = [[column, twins[fold(name)]] for column, name in sides.first.items() if fold(name) in twins]
    scores = [each for each in spare if each.says("scores")]
    pairs += [scores] * (len(scores) == 2)
    lone = [[each] for each in columns if not any(each in pair for pair in pairs)]
    possible = lone + [pair for pair in pairs if _are_opposite(*pair)]
    headed = [each for each in possible if _TELLING & _said(each[0])]
    possible = [each for each in possible if sides.second or each[0] in spare or len(each[0].stock) == 2]
    many = [each for each in spare if each.is_numeric and (each.values > 1).any() and not (each.values < 0).any()]
    many = [each for each in many if not (each.values % 1 > 0).any()]  # a share of wins is no tally
    wins, losses, games = ([each for each in many if each.says(kind)] for kind in ("wins", "losses", "times"))
    for tier in headed, [each for each in pairs + lone if each[0].says("scores")], possible:
        found = []
        for each in tier:
            with suppress(UnclearError):
                outcome = _decoded(each, columns, sides, options)
                is_bare = tier is possible and not options.first_wins and not each[0].stock <= _TELLING | {*"wld"}
                found.append(replace(outcome, is_assumed=True) if is_bare else outcome)
        if found := [each for each in found if not each.is_assumed] or found:
            if all(np.array_equal(each.results(0), found[0].results(0), equal_nan=True) for each in found[1:]):
                return found[0]
            ways = [way for each in found for way in each.either_way(table)[: 1 + each.is_assumed]]
            raise UnclearError(f"{listing(each.columns[0] for each in found)} may each be the --result", ways)
        if len(wins) == len(losses or games) == 1:
            return _tallies(wins + losses + [each for each in spare if each.says("draws")][:1], games * (not losses))
        for each in (each for each in headed if each[0] in spare and len(each[0].stock) < 6):
            _decoded(each, columns, sides, options)  # for the question that it raises
    spec = table.spec_of
    offers = [{"result": spec([each])} for each in spare if len(each.stock) in (2, 3)][:2]
    for pair in *[pair for pair in pairs if pair[0].is_numeric][-1:], *combinations(many[-3:], 2):
        fewer, more = sorted(pair, key=lambda each: np.nansum(each.numbers))
        is_part = bool((fewer.numbers <= more.numbers).all())
        offers += [{"tallies": spec([fewer]), "played": spec([more])}] * is_part
        scored = [{"result": spec(pair)}, {"result": spec(pair), "first_wins": "lower"}]
        offers += [{"tallies": spec(pair)}] + scored * (not is_part and len(many) < 3)
    offers += [{"tallies": spec([many[-3], *rest])} for rest in permutations(many[-2:]) if many[2:]]
    raise UnclearError(NO_RESULT, [*offers, {"winner": "first"}, {"winner": "second"}])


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
    return Outcome("tallies", tuple(columns), how, has_games=bool(games))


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
        return Outcome("lower" if is_back else "higher", tuple(chosen), how)
    drawn = dict.fromkeys(WORDS["draws"] if options.draw is None else [_label(options.draw)], DRAW)
    like = [each for each in columns if each is not column and each.stock & column.stock and not each.says("losses")]
    may_name = not like[40:] and (len(column.stock) > 3 or not column.is_numeric) and len(column.texts) < 10_000
    hits, undecided = {each: column.equals(each) for each in like if may_name}, drawn | {"0": DRAW, "-1": DRAW}
    for pair in combinations(hits, 2):  # it may name the unit or the player that won
        is_told = hits[pair[0]] | hits[pair[1]] | column.where(label in undecided for label in column.labels)
        if is_told.mean() >= 0.8 and (hits[pair[0]] != hits[pair[1]]).mean() > 0.4:
            first, second = sorted(pair, key=lambda each: _seat_of(each, sides) == 1)
            how = f"Result, from {column}: the {'loser' if is_back else 'winner'}'s name, as in {first} or {second}."
            return Outcome("names", (column, second, first) if is_back else (column, first, second), how, undecided)
    codes, is_assumed = _codes(column, sides, options, drawn, (LOSS, WIN) if is_back else (WIN, LOSS))
    spelt = dict(zip(column.labels, column.texts, strict=True))
    meanings = {"a win for the first side": WIN, "a draw": DRAW, "a win for the second": LOSS}
    written = {what: [spelt[label] for label in spelt if codes.get(label) == meanings[what]] for what in meanings}
    how = "; ".join(f"{listing(texts, 3)} is {what}" for what, texts in written.items() if texts)
    return Outcome("codes", tuple(chosen), f"Result, from {column.name!r}: {how}.", codes, is_assumed)


def _label(text: str) -> str:
    return fold(text) if np.isnan(number := read_number(text)) else f"{number:.15g}"


def _codes(
    column: Column, sides: Layout, options: Options, drawn: dict[str, float], ends: tuple[float, float]
) -> tuple[dict[str, float], bool]:
    """The scheme that explains the most rows, and whether it is only assumed to be the right way round."""
    counts = Counter(np.array(column.labels, object)[column.codes[column.where(column.texts)]].tolist())
    values, seat, said = [label for label, _ in counts.most_common()], _seat_of(column, sides), _said(column)
    if len(values) == 2 and options.draw is None and WORDS["wins"].isdisjoint(values):
        drawn = {label: DRAW for label in drawn if label != "d"}  # beside one other letter it may be the defender
    drawn |= {"t": DRAW} if {*values} == {*"wlt"} else {}
    won, lost = ends[::-1] if seat else ends
    is_strange = seat is None and bool(said & _TELLING and said - _TELLING - _IDLE)  # as `teal_won`, with no teal side
    is_index = seat is None and bool(said & _TELLING) and (not said & WORDS["results"] or column.says("fillers"))
    plain = [label for label in values[:9] if not re.search(r"^-|\.\d", label)]
    named = {label: side_word(" ".join(word for word in words(label) if word not in WORDS["wins"])) for label in plain}
    spelt_out = tuple(side for mark in sides.marks for side in named.values() if side[:1] == mark and side not in drawn)
    is_turned = sides.slot.position > next(iter(sides.second or sides.first)).position
    # In `away, home, won`, custom speaks for the home side and the order of the columns for the other.
    is_strange |= seat is None and is_turned and not options.first and not says(sides.marks[1], "enemy")
    scores = filter(None, (re.fullmatch(r"(\d+) ?[-:\u2013] ?(\d+)", label) for label in values))
    leads = {each[0]: float(each[1]) - float(each[2]) for each in scores}
    # A few negative cells among 1s and 0s are no margins, which would make every loss a draw.
    if (negative := np.sum(column.numbers < 0)) and (3 * negative >= counts["0"] or "0" in drawn):
        leads |= {label: number for label, number in zip(column.labels, column.values, strict=True) if number == number}

    def by_side(pair: tuple[str, ...]) -> dict[str, float]:
        are_two = len(pair) == len({*pair}) == 2
        return {label: ends[pair.index(side)] for label, side in named.items() if side in pair and are_two}

    marks = sides.marks if all(sides.marks) else tuple(side_word(each.name) for each in sides.columns)  # deck, opp_deck
    schemes = [
        (by_side(marks) if seat is None and (is_index or sides.marks != ("0", "1")) else {}, False),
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
