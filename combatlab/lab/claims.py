"""A paper's claims beside our results, and the one rule that judges them.

A *number* agrees with ours if the two differ by no more than their 95% margins allow, added in quadrature.
It is then `replicated`, unless our margin is over twice the paper's, which makes it `inconclusive`.
A number that disagrees is `same direction` if our whole interval lies on the paper's side of a neutral value, such as
50% of wins, and `not replicated` otherwise. A result that is not on the paper's side is never `replicated`: it is at
best `inconclusive`, and `not replicated` if our whole interval is on the other side.

A *statement* says that a quantity lies above a bound, below one, or between two. It is `replicated` if our whole
interval does, `not replicated` if none of it does, and `inconclusive` otherwise.

No estimate from fewer than `LEAST_SAMPLES` decides a claim, and a clean sweep is not `replicated` by a shorter one.

A *conclusion* is one of the few things that a paper set out to show. It rests on claims, under one reading or several.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from combatlab.lab.stats import Estimate

VERDICTS = REPLICATED, SAME_DIRECTION, NOT_REPLICATED, INCONCLUSIVE = (
    "replicated",
    "same direction",
    "not replicated",
    "inconclusive",
)
OUTCOMES = HOLDS, HOLDS_IN_PART, FAILS, DEPENDS, UNDECIDED = (
    "holds",
    "holds in part",
    "fails",
    "depends on the reading",
    "undecided",
)
LEAST_SAMPLES = 10


class Conclusion(NamedTuple):
    """A row of `conclusions.csv`, and its place there."""

    conclusion: str
    source: str
    verdict: str
    evidence: str
    notebook: str = ""
    rank: int = 0
    why: str = ""  # of a headline: its verdict's reason in one plain sentence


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


class Margin(NamedTuple):
    """How far a paper's own 95% interval reaches below and above its number, rounding included."""

    down: float
    up: float
    sweep: int = 0  # the games of a paper's clean sweep


def number(
    claim: str,
    source: str,
    paper: float,
    ours: Estimate,
    *,
    margin: float | Margin,
    neutral: float | None = None,
    note: str = "",
) -> Claim:
    """Judge a number. A single `margin` is the half-width of the paper's own 95% interval, its rounding included."""
    down, up, sweep = margin if isinstance(margin, Margin) else Margin(margin, margin)
    facing = (down, ours.high - ours.value) if paper > ours.value else (up, ours.value - ours.low)
    # How far our value and the ends of our interval lie on the paper's side of the neutral value.
    sided = neutral is not None and paper != neutral
    lead, *ends = (math.copysign(1, paper - (neutral or 0)) * (x - (neutral or 0)) for x in ours[:3])
    if math.isnan(ours.value):
        verdict = INCONCLUSIVE
    elif sided and max(ends) < 0:
        verdict = NOT_REPLICATED
    elif abs(ours.value - paper) <= math.hypot(*facing) + 1e-9:
        precise = ours.high - ours.low <= 2 * (down + up) + 1e-9 and (ours.n >= sweep or ours.low == ours.high)
        verdict = REPLICATED if precise and not (sided and lead <= 0) else INCONCLUSIVE
    else:
        verdict = SAME_DIRECTION if sided and min(ends) > 0 else NOT_REPLICATED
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


def percent_margin(percent: float, games: int, rounding: float = 0.5) -> Margin:
    """The `margin` of a win rate in per cent that a paper measured on `games` games (Clopper and Pearson)."""
    from scipy import special

    wins = percent / 100 * games
    low = special.betaincinv(wins, games - wins + 1, 0.025) if wins > 0 else 0
    high = special.betaincinv(wins + 1, games - wins, 0.975) if wins < games else 1
    sweep = games if wins in (0, games) else 0
    return Margin(float(percent - 100 * low + rounding), float(100 * high - percent + rounding), sweep)


def conclusion(text: str, source: str, verdict: str, evidence: str, *, rank: int, why: str = "") -> Conclusion:
    """One thing that a paper set out to show. `rank` is its place among them, the headline's being 0."""
    if verdict not in OUTCOMES:
        raise ValueError(f"{verdict!r} is not one of {OUTCOMES}")
    return Conclusion(text, source, verdict, " ".join(evidence.split()), rank=rank, why=" ".join(why.split()))


def verdict_of(claims: Iterable[Claim]) -> str:
    """The verdict on a conclusion that needs all these claims. One in the `same direction` counts in its favour."""
    verdicts = {claim.verdict for claim in claims}
    if verdicts & {REPLICATED, SAME_DIRECTION}:
        return HOLDS if verdicts <= {REPLICATED, SAME_DIRECTION} else HOLDS_IN_PART
    return FAILS if NOT_REPLICATED in verdicts else UNDECIDED


def across_readings(readings: Iterable[Iterable[Claim]]) -> str:
    """The verdict on a conclusion, from its claims under each reading that was tested.

    Readings that differ only in what their games could decide show no dependence: that takes a refuted claim.
    """
    tests = [list(claims) for claims in readings]
    pooled = [claim for claims in tests for claim in claims]
    refuted = any(claim.verdict == NOT_REPLICATED for claim in pooled)
    return DEPENDS if refuted and len({*map(verdict_of, tests)} - {UNDECIDED}) > 1 else verdict_of(pooled)


def conclusions_table(conclusions: Iterable[Conclusion]) -> pd.DataFrame:
    ranked = sorted(conclusions, key=lambda conclusion: conclusion.rank)
    return pd.DataFrame(ranked, columns=list(Conclusion._fields)).drop(columns=["rank", "why"])


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    return pd.DataFrame(list(claims), columns=list(Claim._fields))


def _claim(claim: str, source: str, paper: float | str, ours: Estimate, verdict: str, note: str) -> Claim:
    if ours.n < LEAST_SAMPLES and ours.low != ours.high:
        verdict = INCONCLUSIVE
    shown = (x if math.isfinite(x) else math.nan for x in ours[:3])
    value, low, high = (float(f"{x:.5g}") if abs(x) < 1e5 else float(x) for x in shown)
    return Claim(claim, source, paper, value, low, high, int(ours.n), verdict, note)
