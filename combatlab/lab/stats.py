"""Estimates with 95% intervals."""

import math
import warnings
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from combatlab.lab.errors import InputError, check_choice

Z = NormalDist().inv_cdf(0.975)
UNBOUNDED = (-math.inf, math.inf)


class Estimate(NamedTuple):
    """A value, its 95% interval and its sample size. `f"{estimate:.1f}"` gives `52.0 (49.9 to 54.1)`."""

    value: float
    low: float
    high: float
    n: int

    def __format__(self, spec: str) -> str:
        spec = spec or ".3g"
        if math.isinf(self.low) or math.isinf(self.high):
            return f"{self.value:{spec}} (too few samples for an interval)"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"

    def scaled(self, factor: float) -> "Estimate":
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.value * factor, low, high, self.n)

    def percent(self) -> "Estimate":
        return self.scaled(100)


def exact(value: float, n: int = 1) -> Estimate:
    """A count or a computed fact, which has no sampling error."""
    return Estimate(value, value, value, n)


def proportion(outcomes: ArrayLike) -> Estimate:
    """The share of true values, with Agresti and Coull's interval."""
    return win_ratio(np.asarray(outcomes, dtype=bool))


def win_ratio(results: ArrayLike) -> Estimate:
    """The mean of results between 0 and 1, such as 1, 0.5 and 0 for a win, a draw and a loss.

    This is Agresti and Coull's interval: about two wins and two losses are added before the mean and the variance are
    taken. It narrows as draws take the place of decisive games, and keeps a width when every game ends alike.
    """
    values = np.asarray(results, dtype=float)
    n = len(values)
    if n == 0:
        return Estimate(math.nan, 0.0, 1.0, 0)
    value, padded = float(values.mean()), n + Z * Z
    centre, square = ((float(total) + Z * Z / 2) / padded for total in (values.sum(), np.square(values).sum()))
    half = Z * math.sqrt((square - centre * centre) / padded)
    return Estimate(value, max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half)), n)


def win_rate(played: pd.DataFrame, robot: str | None = None) -> Estimate:
    """The first player's mean `result` in any study's games, from 0 to 1, with its interval.

    Games that share an `opening` or a `start` are one sample. Where a game has a row for each `robot`, the first one
    is judged unless another is named.
    """
    if not isinstance(played, pd.DataFrame) or "result" not in played:
        raise InputError("win_rate takes the table that play_games or play_battles returns, with its column 'result'")
    if played.empty:
        raise InputError("there are no games to take a win rate from: check how the rows were chosen")
    if "robot" in played:
        robots = list(played["robot"].unique())
        played = played[played["robot"] == (robots[0] if robot is None else check_choice("robot", robot, robots))]
    shared = [column for column in ("opening", "start") if column in played][:1]
    return win_ratio(played.groupby(shared)["result"].mean() if shared else played["result"])


def mean(values: ArrayLike, bounds: tuple[float, float] = UNBOUNDED) -> Estimate:
    """The mean of independent values, with Student's interval, within the `bounds` that the quantity cannot leave."""
    from scipy import special

    sample = np.asarray(values, dtype=float)
    n = len(sample)
    if n < 2:
        return Estimate(float(sample[0]) if n else math.nan, *bounds, n)
    value = float(sample.mean())
    half = float(special.stdtrit(n - 1, 0.975) * sample.std(ddof=1) / math.sqrt(n))
    return _within(Estimate(value, value - half, value + half, n), bounds)


def _within(estimate: Estimate, bounds: tuple[float, float]) -> Estimate:
    """A sample that shows no spread still leaves doubt: up to 3 in n of the values may differ (the rule of three).

    They are taken to lie at the bounds, or, where there is none, to differ by the value's own size, and at least by 1.
    """
    value, low, high, n = estimate
    if math.isclose(low, high, abs_tol=1e-12):
        reach = [
            bound - value if math.isfinite(bound) else math.copysign(max(1, abs(value)), bound) for bound in bounds
        ]
        low, high = (value + min(1, 3 / n) * way for way in reach)
    return Estimate(value, min(value, max(low, bounds[0])), max(value, min(high, bounds[1])), n)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """`first` less `second`, for independent samples (Newcombe's method). For paired games use `mean`."""
    value = first.value - second.value
    down = math.hypot(first.value - first.low, second.high - second.value)
    up = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - down, value + up, first.n + second.n)


def bootstrap(
    statistic: Callable[..., float],
    *samples: ArrayLike,
    seed: int = 0,
    resamples: int = 1000,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Estimate:
    """`statistic(*samples)` with a percentile interval; each sample's rows are resampled independently."""
    from scipy import stats  # takes half a second to load

    arrays = [np.asarray(sample) for sample in samples]
    value, n = float(statistic(*arrays)), sum(map(len, arrays))
    if min(map(len, arrays)) < 2:
        return Estimate(value, *bounds, n)
    with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
        low, high = stats.bootstrap(
            [np.arange(len(array)) for array in arrays],
            lambda *rows: statistic(*(array[chosen] for array, chosen in zip(arrays, rows, strict=True))),
            n_resamples=resamples,
            batch=100,
            vectorized=False,
            method="percentile",
            rng=seed,
        ).confidence_interval
    return _within(Estimate(value, float(low), float(high), n), bounds)


def summarise(
    games: pd.DataFrame, by: str | Sequence[str], column: str, estimator: Callable[[Any], Estimate] = mean
) -> pd.DataFrame:
    """A row for each group, in order of first appearance: the `by` columns, then value, low, high and n."""
    keys = [by] if isinstance(by, str) else list(by)
    rows = [(*key, *estimator(group[column])) for key, group in games.groupby(keys, sort=False)]
    return pd.DataFrame(rows, columns=[*keys, *Estimate._fields])


def select(table: pd.DataFrame, **labels: object) -> pd.DataFrame:
    """The rows that have all these labels."""
    return table[(table[list(labels)] == pd.Series(labels, dtype=object)).all(axis="columns")]


def estimate_at(summary: pd.DataFrame, **labels: object) -> Estimate:
    """The estimate in the one row of a summary that has these labels."""
    (estimate,) = estimates(select(summary, **labels))
    return estimate


def estimates(summary: pd.DataFrame) -> list[Estimate]:
    """The estimate in each row of a summary."""
    return [Estimate(*row) for row in summary[list(Estimate._fields)].itertuples(index=False)]
