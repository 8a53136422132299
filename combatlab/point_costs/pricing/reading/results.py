"""The first side's result, from the many ways of writing one."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Floats
from combatlab.point_costs.pricing.reading.columns import listing
from combatlab.point_costs.pricing.reading.layout import Layout
from combatlab.point_costs.pricing.reading.table import Column, clean, fold, read_number
from combatlab.point_costs.pricing.reading.words import DRAWS, RESULTS, SIDES, WINS_AND_LOSSES, side_word, words

_STRAY = 0.05  # values outside a scheme are faults up to this share of the rows; more, and it is the wrong scheme
_TWO_SCORES = re.compile(r"(\d+) ?[-:\N{EN DASH}] ?(\d+)")
_CURE = "say which value means that the first side won with --first-wins, and which a draw with --draw"


def read_results(layout: Layout, spare: list[Column], first_wins: str | None, draw: str | None) -> tuple[Floats, str]:
    """Each row's result, NaN where it cannot be read, and a sentence that says how they were read.

    `spare` are the columns that hold neither lists nor results.
    """
    if len(layout.result) == 2:
        ours, theirs = layout.result
        return _by_sign(ours.numbers - theirs.numbers), f"Result: the side with more wins, of {ours} and {theirs}."
    (column,) = layout.result
    if first_wins is None and (named := _named_winners(column, spare, layout.marks, draw)):
        return named
    which, values = _distinct(column)
    counts = Counter[str]()
    for value, count in zip(values, np.bincount(which, minlength=len(values)).tolist(), strict=True):
        counts[value] += count if value else 0
    if not (counts := +counts):
        raise InputError(f"{column} is empty: name the column that says who won with --result")
    drawn = {} if draw is None else {_value(draw): DRAW}
    if first_wins is not None:
        meaning = _as_told(column, counts, _value(first_wins), drawn)
    else:
        meaning = _meaning(column, counts, layout.marks, drawn)
    results = np.array([meaning.get(value, np.nan) for value in values])[which]
    return results, f"Result, from {column}: {_describe(meaning, counts, column)}."


def _named_winners(
    column: Column, spare: list[Column], marks: tuple[str, str], draw: str | None
) -> tuple[Floats, str] | None:
    """The winner by the name of a player or faction that two other columns give. A mirror match stays unread."""
    if column.is_numeric or not (names := [each for each in spare if not each.is_numeric]):
        return None
    winners = {fold(text): index for index, text in enumerate(column.texts)}

    def coded(each: Column) -> np.ndarray:
        return np.array([*(winners.get(fold(text), -2) for text in each.texts), -1])[each.codes]

    won = {each: (coded(each) == coded(column)) & (column.codes >= 0) for each in names}
    naming = sorted((each for each in names if won[each].any()), key=lambda each: marks[1] in words(each.name))
    drawn = column.where_text(fold(text) in (DRAWS if draw is None else {_value(draw)}) for text in column.texts)
    if len(naming) != 2 or (won[naming[0]] | won[naming[1]] | drawn).mean() < 1 - _STRAY:
        return None
    ours, theirs = naming
    results = np.where(won[ours] != won[theirs], won[ours], np.where(drawn, DRAW, np.nan))
    return (
        results,
        f"Result, from {column}: the winner's name, with the first side's in {ours} and the second's in {theirs}.",
    )


def _value(text: str) -> str:
    number = {"true": 1.0, "false": 0.0}.get(text.lower(), read_number(clean(text)))
    return fold(clean(text)) if np.isnan(number) else f"{number + 0:.7g}"


def _distinct(column: Column) -> tuple[np.ndarray, list[str]]:
    """Each row's place in a list of the column's values; a blank is the empty string."""
    which, numbers = pd.factorize(column.numbers + 0, use_na_sentinel=False)
    values = [f"{number:.7g}" if not np.isnan(number) else "" for number in numbers]
    return np.where(column.codes >= 0, column.codes + len(values), which), values + [
        fold(text) for text in column.texts
    ]


def _by_sign(margins: np.ndarray) -> Floats:
    return np.where(np.isfinite(margins), (np.sign(margins) + 1) / 2, np.nan).astype(np.float64)


def _as_told(column: Column, counts: Counter[str], win: str, drawn: dict[str, float]) -> dict[str, float]:
    if win not in counts or win in drawn:
        raise InputError(f"--first-wins must be one of the values in {column}, and not the draw: {_common(counts)}")
    drawn = drawn or dict.fromkeys(DRAWS - {win}, DRAW)
    others = [value for value, _ in counts.most_common() if value != win and value not in drawn]
    if sum(counts[value] for value in others[1:]) > _STRAY * counts.total():
        raise InputError(f"{column} holds {_common(counts)}: say which is a draw with --draw")
    return {**drawn, win: WIN, **dict.fromkeys(others[:1], LOSS)}


def _meaning(column: Column, counts: Counter[str], marks: tuple[str, str], drawn: dict[str, float]) -> dict[str, float]:
    """The scheme that explains the most rows; of equals, the earliest."""
    name = set(words(column.name))
    second_marks = {marks[1]} if all(marks) else {second for _, second in SIDES} - {"1", "y", "red", "blue"}
    # A column such as b_won speaks for the second side.
    win, loss = (LOSS, WIN) if name & second_marks and marks[0] not in name and len(name) > 1 else (WIN, LOSS)
    schemes: list[dict[str, float]] = []
    if all(marks) and not (marks == ("0", "1") and "winner" not in name) and not name & {"won", "win", "wins"}:
        schemes.append(_by_side(counts, marks))
    schemes += [dict.fromkeys(wins, win) | dict.fromkeys(losses, loss) for wins, losses in WINS_AND_LOSSES]
    # Colours count only as the table's own marks.
    schemes += [
        _by_side(counts, pair) for pair in (marks, *SIDES) if all(pair) and (pair == marks or "red" not in pair)
    ]
    if all(marks) and marks[0][0] != marks[1][0]:
        schemes.append({marks[0][0]: WIN, marks[1][0]: LOSS})
    scores = {value: match for value in counts if (match := _TWO_SCORES.fullmatch(value))}
    schemes.append(
        {value: float(np.sign(float(match[1]) - float(match[2])) + 1) / 2 for value, match in scores.items()}
    )
    if margins := _margins(counts, drawn, "margin" in name):
        schemes.append({value: {WIN: win, LOSS: loss}.get(result, DRAW) for value, result in margins.items()})

    def explained(scheme: Mapping[str, float]) -> int:
        return sum(count for value, count in counts.items() if value in scheme)

    draws = dict.fromkeys(DRAWS, DRAW)
    best = draws | max(schemes, key=lambda scheme: (explained(draws | scheme | drawn), explained(scheme))) | drawn
    # With one other letter, D is more likely a side, such as the defender, than a draw.
    doubtful = "d" in counts and len(counts) == 2 and best["d"] == DRAW and not drawn
    if doubtful or counts.total() - explained(best) > max(_STRAY * counts.total(), min(2, explained(best) / 3)):
        raise InputError(f"cannot tell who won from {column}, which holds {_common(counts)}: {_CURE}")
    return best


def _by_side(counts: Counter[str], marks: tuple[str, str]) -> dict[str, float]:
    """Values that name the winner, such as `A`, `Player 1` or `red wins`."""
    sides = {
        value: side_word(" ".join(word for word in words(value) if word not in RESULTS))
        for value, _ in counts.most_common(100)
        if value[0] not in "-." and "." not in value
    }
    return {value: WIN if side == marks[0] else LOSS for value, side in sides.items() if side in marks}


def _margins(counts: Counter[str], drawn: dict[str, float], is_margin: bool) -> dict[str, float]:
    numbers = {value: number for value in counts if np.isfinite(number := read_number(value, comma_groups=False))}
    negative = sum(counts[value] for value, number in numbers.items() if number < 0)
    # A few negative cells among 1s and 0s are codes for "unknown". As margins they would make every loss a draw.
    stray = negative <= max(2, _STRAY * counts.total()) and counts["0"] > 3 * negative and "0" not in drawn
    if (negative and not stray) or (is_margin and max(numbers.values(), default=0) > 1):
        return {value: float(np.sign(number) + 1) / 2 for value, number in numbers.items()}
    return {}


def _common(counts: Counter[str]) -> str:
    return listing([repr(value[:30]) for value, _ in counts.most_common()])


def _describe(meaning: Mapping[str, float], counts: Counter[str], column: Column) -> str:
    parts, spelling = [], {fold(text): text for text in reversed(column.texts)}
    for result, label in ((WIN, "a win for the first side"), (DRAW, "a draw"), (LOSS, "a win for the second")):
        if values := sorted(
            (value for value in counts if meaning.get(value) == result), key=lambda value: -counts[value]
        ):
            values = [spelling.get(value, value) for value in values]
            parts.append(f"{' or '.join(values[:3])}{' and the like' * (len(values) > 3)} is {label}")
    return "; ".join(parts)
