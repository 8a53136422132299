"""The first side's result, from the many ways of writing one."""

import re
from collections import Counter
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError
from combatlab.point_costs.pricing.reading import words as headings
from combatlab.point_costs.pricing.reading.cells import label, read_number
from combatlab.point_costs.pricing.reading.columns import LISTS, NUMBERS, Column, listing, spec_of
from combatlab.point_costs.pricing.reading.sides import Sides
from combatlab.point_costs.pricing.reading.words import RESULTS, SIDES, WORDS, says, side_word, words

_STRAY = 0.05  # values outside a scheme are faults up to this share of the rows; more, and it is the wrong scheme
_GLUED = re.compile(r"^(?:result|won|win)(?=.$)|(?<=.)(?:result|won|wins?)$")  # as in `wina` and `redwin`
_FIRSTS, _SECONDS = ({pair[seat] for pair in SIDES} - {"red", "blue", "team", "0", "y"} for seat in (0, 1))
_AROUND = headings.SIDE_WORDS | WORDS["fillers"] | WORDS["around_results"] | WORDS["weaker_results"]


class Outcome(NamedTuple):
    results: np.ndarray  # NaN where a row's cannot be read
    columns: list[Column]  # none if the order of the sides tells who won
    how: str
    named: tuple[Column, ...] = ()  # the two columns whose cells the result repeats
    either_way: tuple[Choice, ...] = ()  # the options that would say outright which way round to read it
    is_strange: bool = False  # its heading speaks of a side that the other headings do not
    is_assumed: bool = False  # it is taken for the first side's, though its heading does not even say "won"


def named_results(columns: list[Column]) -> list[Column]:
    """The columns whose headings say that they hold the result."""
    for telling in (RESULTS, WORDS["weaker_results"] | WORDS["scores"]):
        found = [each for each in columns if (said := set(words(each.name))) & telling and said <= telling | _AROUND]
        if telling is not RESULTS and len(found) > 1:  # a_Victory and b_Victory are a ship
            found = [each for each in found if says(each.name, "scores") or "margin" in words(each.name)]
        # "y" is also a side's mark, as in 1_y.
        if found := [each for each in found if set(words(each.name)) & telling != {"y"} or len(each.name) == 1]:
            return found
    return []


def find_outcome(columns: list[Column], chosen: list[Column], sides: Sides, options: Options) -> Outcome:
    if len(chosen) > 2 or (chosen and options.winner):
        raise InputError("--result takes one column, or two scores such as a_score,b_score, and no --winner beside it")
    if options.winner or (not chosen and headings.are_winner_and_loser(*sides.marks)):
        results, winner = np.full(len(columns[0].codes), float(options.winner != "second")), options.winner or "first"
        for column in columns:
            results[column.where(column.values == 1) & (words(column.name)[-1:] in (["draw"], ["tie"]))] = DRAW
        return Outcome(results, [], f"Result: the {winner} side is the winner, so who began is not known.")
    chosen = sorted(chosen or _choose(columns, sides, options), key=lambda column: _owner(column, sides) == 1)
    if len(chosen) == 2 and chosen[0].kind == NUMBERS and options.first_wins is None:
        margins, more = np.subtract(*(each.values[each.codes] for each in chosen)), not _of_losing(chosen[0])
        results = np.where(np.isfinite(margins), (np.sign(margins if more else -margins) + 1) / 2, np.nan)
        how = f"Result: the side with {'more' if more else 'less'} wins, of {chosen[0].name!r} and {chosen[1].name!r}."
        return Outcome(results, chosen, how)
    column, name = chosen[0], set(words(chosen[0].name))
    outcome = None if options.first_wins else _by_name(column, columns, sides, options)
    outcome = outcome or _by_value(column, sides, options)
    outcome = outcome._replace(columns=chosen, how=f"Result, from {column.name!r}: {outcome.how}.")
    if _owner(column, sides) is not None or column.pool.isdisjoint(headings.WINS | WORDS["yes"]):
        return outcome
    has_stranger = _said(column) - (_AROUND - {"red", "blue"}) and name & RESULTS
    has_twin = len(column.pool) < 4 and any(_are_opposite(column, each) for each in columns)
    is_strange = bool(has_stranger or has_twin) and "winner" not in name
    return outcome._replace(is_strange=is_strange, is_assumed="2" not in column.pool and name & RESULTS <= {"winner"})


def _choose(columns: list[Column], sides: Sides, options: Options) -> list[Column]:
    """One column, or one for each side: by its heading, or else because it holds what results do."""
    spare, twins = [each for each in columns if each not in sides.columns], Counter(sides.columns.values())
    few = [each for each in columns if 1 < len(each.texts) < 50 and each.kind != LISTS]
    plausible = [each for each in few if _holds_results(each, sides.marks)]
    own = [each for each in plausible if each in sides.columns and not sides.is_named]
    by_name = {name: column for column, name in sides.second.items()}
    pairs = [[column, by_name[name]] for column, name in sides.first.items() if name in by_name]
    candidates = (
        [each for each in named_results(columns) if each in spare or len(sides.columns) > 2]
        or [each for each in plausible if each in spare and set(words(each.name)) & (RESULTS | WORDS["losing"])]
        or [each for each in spare if each in plausible or _by_name(each, columns, sides, options)]
        or [each for pair in pairs if pair[0] in own and _are_opposite(*pair) for each in pair]
        or [each for each in own if twins[sides.columns[each]] == 1]
    )
    if len(candidates) == 1 or (len(candidates) == 2 and {_owner(each, sides) for each in candidates} == {0, 1}):
        return candidates
    choices = [{"result": spec_of(columns, [each])} for each in candidates or spare if candidates or len(each.pool) < 4]
    if candidates:
        raise UnclearError(f"{listing(candidates)} could each be the result: name it with --result", choices)
    if any(each.kind != NUMBERS for each in sides.columns):  # then a pair of numbers may be scores
        choices += [{"result": spec_of(columns, pair)} for pair in pairs if pair[0].kind == NUMBERS]
    cause = "no column is plainly the result: name it with --result, or give --winner if one side is always the winner"
    raise UnclearError(cause, [*choices[:6], {"winner": "first"}, {"winner": "second"}])


def _holds_results(column: Column, marks: tuple[str, str]) -> bool:
    if column.kind == NUMBERS:
        numbers = set(column.values[~np.isnan(column.values)].tolist())
        fits = numbers <= {-1, 0, 0.5, 1} or (marks == ("1", "2") and numbers == {1, 2})
        return fits and len(numbers) > 1 and not headings.is_bookkeeping(column.name)
    known = headings.RESULT_VALUES | set(marks)
    return column.share(each in known or each.split(" ")[0] in marks for each in map(side_word, column.texts)) > 0.8


def _are_opposite(one: Column, other: Column) -> bool:
    decisive = one.where(each not in WORDS["draws"] for each in one.labels)
    return one != other and one.pool == other.pool and not (one.equals(other) & decisive).any()


def _of_losing(column: Column) -> bool:
    return says(column.name, "losing") and not set(words(column.name)) & RESULTS


def _said(column: Column) -> set[str]:
    """The words of a result's heading that could say whose it is."""
    parts = words(column.name) if words(column.name)[1:] or _GLUED.search(column.name.lower()) else []
    return {_GLUED.sub("", word) for word in parts if word not in RESULTS | WORDS["losing"] | WORDS["not_units"]}


def _owner(column: Column, sides: Sides) -> int | None:
    """The seat of the side that a column speaks for: `b_won` and, beside `violet_team`, `vResult` are the second's."""
    said, marks = _said(column), [set(mark.split()) for mark in sides.marks]
    short = () if any(map(str.isdigit, said)) else tuple(said - {"team", "side", "player"})
    long = [word for word in short if says(column.name, "winning") and word not in _FIRSTS | _SECONDS]
    tests = (
        [column in side for side in sides.both],
        [bool(mark & said) for mark in marks],
        [any(part.startswith(short) or any(word[0] == part for word in long) for part in mark) for mark in marks],
        [bool(said & _FIRSTS), bool(said & _SECONDS - {"1"})],
    )
    return next((int(second) for first, second in tests if first != second), None)


def _by_name(column: Column, columns: list[Column], sides: Sides, options: Options) -> Outcome | None:
    """The outcome, if `column` repeats one of two others: it names the unit or the player that won."""
    if column.kind == NUMBERS and (len(column.pool) < 4 or len(columns) > 40):
        return None
    others = [each for each in columns if each != column and each.pool & column.pool and not _of_losing(each)]
    hits = {each: column.equals(each) for each in others if (each.kind == NUMBERS) == (column.kind == NUMBERS)}
    draws = {*WORDS["draws"], "0", "-1"} if options.draw is None else {label(options.draw)}
    drawn = column.where(each in draws for each in column.labels)
    pairs = [pair for pair in combinations(hits, 2) if (hits[pair[0]] | hits[pair[1]] | drawn).mean() >= 0.8]
    if len(pairs) != 1:
        return None
    first, second = sorted(pairs[0], key=lambda each: _owner(each, sides) == 1)
    ours, theirs = hits[first], hits[second]  # a match between namesakes cannot be read
    results = np.select([ours != theirs, drawn & ~ours], [ours != _of_losing(column), DRAW], np.nan)
    how = f"the {'loser' if _of_losing(column) else 'winner'}'s name, as it stands in {first} or in {second}"
    return Outcome(results, [], how, (first, second))


def _by_value(column: Column, sides: Sides, options: Options) -> Outcome:
    counts, spelt = Counter[str](), dict(zip(column.labels[::-1], column.texts[::-1], strict=True))
    for value, count in zip(column.labels, column.frequency.tolist(), strict=True):
        counts[value] += count
    values, said = [value for value, _ in counts.most_common() if value], counts.total() - counts[""]
    held = listing([repr(value[:30]) for value in values]) or "nothing"
    # With one other letter, D is more likely a side, such as the defender, than a draw.
    is_side = len(values) == 2 and label(options.first_wins or "") not in headings.WINS
    usual = {value: DRAW for value in WORDS["draws"] if value != "d" or not is_side}
    drawn = {} if options.draw is None else {label(options.draw): DRAW}
    decisive = [value for value in values if value not in (drawn or usual)]
    if options.first_wins is None:
        schemes = [usual | scheme | drawn for scheme in _schemes(column, counts, sides, drawn)]
    elif (win := label(options.first_wins)) in values and win not in drawn:
        schemes = [(drawn or usual) | {win: WIN} | dict.fromkeys([each for each in decisive if each != win][:1], LOSS)]
    else:
        raise InputError(f"--first-wins must be one of the values in {column}, and not the draw: {held}")

    def rows(scheme: dict[str, float], *results: float) -> int:
        return sum(counts[value] for value in values if scheme.get(value) in results)

    # The scheme that explains the most rows; of equals, the one with the fewest draws, and then the earliest.
    meaning = max(schemes, key=lambda scheme: (rows(scheme, WIN, DRAW, LOSS), rows(scheme, WIN, LOSS)))
    if not values or said - rows(meaning, WIN, DRAW, LOSS) > max(_STRAY * said, min(2, said / 4)):
        unknown = [spelt[value] for value in decisive]
        orders = permutations(unknown, len(unknown) - 1) if len(unknown) in (2, 3) else ()
        choices = [dict(zip(("first_wins", "draw"), order, strict=False)) for order in orders]
        raise UnclearError(
            f"cannot tell who won from {column}, which holds {held}: say which value means that the first side won "
            "with --first-wins, and which a draw with --draw, or name another column with --result",
            [each for each in choices if options.first_wins is None or label(each["first_wins"]) == win],
        )
    meanings = {WIN: "a win for the first side", DRAW: "a draw", LOSS: "a win for the second"}
    written = {result: [spelt[value] for value in values if meaning.get(value) == result] for result in meanings}
    how = "; ".join(f"{listing(each, 3)} is {meanings[result]}" for result, each in written.items() if each)
    is_open = len(written[WIN]) == len(written[LOSS]) == 1 and not options.first_wins
    either_way = tuple({"first_wins": written[each][0]} for each in (WIN, LOSS) if is_open)
    results = np.array([meaning.get(value, np.nan) for value in column.labels])[column.codes]
    return Outcome(results, [], how, (), either_way)


def _schemes(column: Column, counts: Counter[str], sides: Sides, drawn: dict[str, float]) -> list[dict[str, float]]:
    """The ways in which the column's values could be meant."""
    name, marks, owner = set(words(column.name)), sides.marks, _owner(column, sides)
    first, second = (LOSS, WIN) if _of_losing(column) else (WIN, LOSS)
    won, lost = (second, first) if owner else (first, second)
    common = [value for value, _ in counts.most_common(100) if value and not re.search(r"^-|\.\d", value)]
    named = {value: side_word(" ".join(word for word in words(value) if word not in RESULTS)) for value in common}

    def by_side(pair: tuple[str, ...]) -> dict[str, float]:
        """Values that name the winner, such as `A`, `Player 1` or `red wins`."""
        return {value: second if pair.index(side) else first for value, side in named.items() if side and side in pair}

    # H and A for home and away; or North and South for n and s.
    initials = tuple(mark[:1] for mark in marks if mark.isalpha())
    spelt_out = tuple(named[each] for mark in marks for each in common if each[0] == mark != each not in WORDS["draws"])
    pairs = [marks, *(pair for pair in SIDES if "red" not in pair), initials]
    pairs += [spelt_out] if initials and marks not in SIDES else []
    scores = filter(None, (re.fullmatch(r"(\d+) ?[-:\u2013] ?(\d+)", value) for value in counts))
    margins = {each: number for each in counts if np.isfinite(number := read_number(each, comma_groups=False))}
    negative = sum(counts[value] for value, number in margins.items() if number < 0)
    # A few negative cells among 1s and 0s are codes for "unknown". As margins they would make every loss a draw.
    are_codes = negative <= max(2, _STRAY * counts.total()) and counts["0"] > 3 * negative and "0" not in drawn
    are_margins = (negative and not are_codes) or ("margin" in name and max(margins.values(), default=0) > 1)
    is_own = owner is not None or name & {"won", "win", "wins"} or (marks == ("0", "1") and "winner" not in name)
    leads = {each[0]: float(each[1]) - float(each[2]) for each in scores} | (margins if are_margins else {})
    return [
        {} if is_own else by_side(marks),
        dict.fromkeys(headings.WINS, won) | dict.fromkeys(headings.LOSSES, lost),
        dict.fromkeys(WORDS["yes"], won) | dict.fromkeys(WORDS["no"], lost),
        *(by_side(pair) for pair in pairs if len(set(pair)) == len(pair) == 2),
        {value: won if gap > 0 else lost if gap else DRAW for value, gap in leads.items()},
    ]
