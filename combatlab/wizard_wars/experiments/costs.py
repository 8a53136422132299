"""Costs from training games, in points, with intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.lab.stats import Estimate, Z
from combatlab.point_costs import (
    EQUILIBRATED_ESTIMATORS,
    PAPER_ESTIMATORS,
    Matches,
    cost_intervals,
    estimate_costs,
)
from combatlab.wizard_wars.games import as_matches
from combatlab.wizard_wars.rules.units import BUDGET

POINTS = 100  # the paper's tables give its regressions' weights times this
RESAMPLES = 20
_BLOCKS = 60


def resampled_costs(
    games: pd.DataFrame, method: str, unplayed: float = 0.5, resamples: int = RESAMPLES
) -> pd.DataFrame:
    """A method's costs in points, with a column for each bootstrap sample of the pairs of lists and their games."""
    matches, rng = as_matches(games), np.random.default_rng(0)
    pair = (games["game"] % games["pairs"] if "pairs" in games else games["game"]).factorize()[0]
    columns = []
    for _ in range(resamples):
        times = np.bincount(rng.integers(pair.max() + 1, size=pair.max() + 1), minlength=pair.max() + 1)
        columns.append(estimate_costs(matches[np.repeat(np.arange(len(pair)), times[pair])], method, unplayed)[method])
    return POINTS * pd.concat(columns, axis="columns", ignore_index=True)


def fit_costs(
    games: pd.DataFrame,
    methods: Sequence[str],
    unplayed: float = 0.5,
    resampled: Mapping[str, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """A row per method and unit: `costs` (the method), `unit`, and the cost with its 95% interval.

    LS and ELS have the error of their `resampled_costs`, which may be given by method. The elastic nets borrow it. ML
    is scaled so that the average training list costs the budget, and its interval is the model's own.
    """
    matches, resampled, parts = as_matches(games), dict(resampled or {}), []
    papers = [method for method in methods if method in PAPER_ESTIMATORS]
    values = POINTS * estimate_costs(matches, papers, unplayed) if papers else pd.DataFrame()
    for method in dict.fromkeys(methods):
        if method in papers:
            if (like := "ELS" if method in EQUILIBRATED_ESTIMATORS else "LS") not in resampled:
                resampled[like] = resampled_costs(games, like, unplayed)
            value, margin = values[method].to_numpy(), Z * resampled[like].std(axis="columns").to_numpy()
            columns = np.array([value, np.maximum(value - margin, 0), value + margin])
        else:
            columns = _likelihood_costs(matches)
        estimates = dict(zip(("value", "low", "high"), columns, strict=True))
        parts.append(pd.DataFrame({"costs": method, "unit": matches.units, **estimates, "n": len(matches)}))
    return pd.concat(parts, ignore_index=True)


def budget_costs(games: pd.DataFrame) -> pd.DataFrame:
    """`fit_costs` for LS, scaled so that the average list costs the budget. So different players' can be compared."""
    fitted = fit_costs(games, ["LS"])
    average = fitted["value"] @ as_matches(games).average_list()
    return fitted.assign(**{end: fitted[end] * (BUDGET / average if average else 0) for end in Estimate._fields[:3]})


def at_scale_of(prices: pd.Series, other: pd.Series) -> pd.Series:
    """`prices` in their own proportions, with the mean of `other`; to a tenth of a point."""
    return (prices * other.mean() / prices.mean()).round(1)


def price_list(fitted: pd.DataFrame) -> pd.DataFrame:
    """A row per unit and a column per method, in whole points as the paper plays them."""
    table = fitted.pivot_table(index="unit", columns="costs", values="value", sort=False, dropna=False)
    return table.fillna(0).round().astype(int).rename_axis(columns=None)


def budget_prices(games: pd.DataFrame, methods: Sequence[str], unplayed: float = 0.5) -> pd.DataFrame:
    """Each method's costs in whole points, scaled so that the average list in `games` costs the budget.

    The paper's raw weights buy larger armies the noisier the fit is. On one scale, only the prices differ.
    """
    matches, columns = as_matches(games), {}
    for method in dict.fromkeys(methods):
        try:
            raw = estimate_costs(matches, method, unplayed)[method]
        except InputError:  # too few games: a failed fit, which is not played
            raw = pd.Series(0.0, pd.Index(matches.units, name="unit"))
        average = raw @ matches.average_list()
        columns[method] = (raw * (BUDGET / average if average else 0)).round().astype(int)
    return pd.DataFrame(columns)


def spread_by_size(games: pd.DataFrame, sizes: Sequence[int]) -> pd.DataFrame:
    """How much a least squares cost varies between separate blocks of so many games, in points."""
    matches, rows = as_matches(games), []
    for size in sorted(set(sizes)):
        if (blocks := min(len(matches) // size, _BLOCKS)) > 1:
            fits = [estimate_costs(matches[size * block : size * (block + 1)], "LS")["LS"] for block in range(blocks)]
            rows.append((size, blocks, POINTS * np.sqrt(np.var(fits, axis=0, ddof=1).mean())))
    table = pd.DataFrame(rows, columns=["training games", "blocks", "standard deviation of a cost"])
    return table.set_index("training games").round(2)


def _likelihood_costs(matches: Matches) -> np.ndarray:
    try:
        return cost_intervals(matches, BUDGET).to_numpy().T
    except InputError:  # a handful of games, all drawn: the fit has failed, and its costs will not be played
        return np.full((3, len(matches.units)), np.nan)
