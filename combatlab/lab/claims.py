"""A paper's claims beside our results, and the one rule that judges them.

A *number* agrees with ours if the two differ by no more than their 95% margins allow, added in quadrature.
It is then `replicated`, unless our margin is over twice the paper's, which makes it `inconclusive`.
A number that disagrees is `same direction` if our whole interval lies on the paper's side of a neutral value, such as
50% of wins, and `not replicated` otherwise.

A *statement* says that a quantity lies above a bound, below one, or between two. It is `replicated` if our whole
interval does, `not replicated` if none of it does, and `inconclusive` otherwise.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from combatlab.lab.stats import Estimate, Z

VERDICTS = REPLICATED, SAME_DIRECTION, NOT_REPLICATED, INCONCLUSIVE = (
    "replicated",
    "same direction",
    "not replicated",
    "inconclusive",
)


class Claim(NamedTuple):
    """A row of `claims.csv`."""

    claim: str
    source: str
    paper: float | str
    ours: float
    low: float
    high: float
    n: int
    verdict: str
    note: str


def number(
    claim: str,
    source: str,
    paper: float,
    ours: Estimate,
    *,
    margin: float,
    neutral: float | None = None,
    note: str = "",
) -> Claim:
    """Judge a number. `margin` is the half-width of the paper's own 95% interval, its rounding included."""
    our_margin = ours.high - ours.value if paper > ours.value else ours.value - ours.low
    if math.isnan(ours.value):
        verdict = INCONCLUSIVE
    elif abs(ours.value - paper) <= math.hypot(margin, our_margin) + 1e-9:
        verdict = REPLICATED if (ours.high - ours.low) / 2 <= 2 * margin + 1e-9 else INCONCLUSIVE
    elif neutral is not None and (min(paper, ours.low) > neutral or max(paper, ours.high) < neutral):
        verdict = SAME_DIRECTION
    else:
        verdict = NOT_REPLICATED
    return _claim(claim, source, float(paper), ours, verdict, note)


def statement(
    claim: str, source: str, ours: Estimate, *, above: float = -math.inf, below: float = math.inf, note: str = ""
) -> Claim:
    """Judge the statement that a quantity lies strictly above `above` and strictly below `below`."""
    if ours.low > above and ours.high < below:
        verdict = REPLICATED
    elif ours.high <= above or ours.low >= below:
        verdict = NOT_REPLICATED
    else:
        verdict = INCONCLUSIVE
    bounds = [f"{word} {bound:g}" for word, bound in (("above", above), ("below", below)) if math.isfinite(bound)]
    return _claim(claim, source, " and ".join(bounds), ours, verdict, note)


def percent_margin(percent: float, games: int, rounding: float = 0.5) -> float:
    """The `margin` of a win rate in per cent that a paper measured on `games` games (Agresti and Coull)."""
    n = games + Z * Z
    share = (percent / 100 * games + Z * Z / 2) / n
    return 100 * Z * math.sqrt(share * (1 - share) / n) + rounding


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    return pd.DataFrame(list(claims), columns=list(Claim._fields))


def _claim(claim: str, source: str, paper: float | str, ours: Estimate, verdict: str, note: str) -> Claim:
    value, low, high = (float(f"{x:.5g}") if abs(x) < 1e5 else float(x) for x in ours[:3])
    return Claim(claim, source, paper, value, low, high, int(ours.n), verdict, note)
