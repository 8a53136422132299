"""Costs from training games, in points, with intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.lab.stats import Z
from combatlab.point_costs import (
    EQUILIBRATED_ESTIMATORS,
    PAPER_ESTIMATORS,
    Matches,
    cost_intervals,
    equilibrate,
    estimate_costs,
)
from combatlab.wizard_wars.experiments.summaries import as_matches
from combatlab.wizard_wars.rules.units import BUDGET

_POINTS = 100  # the paper's tables give its regressions' weights times this
_RESAMPLES = 60


def fit_costs(games: pd.DataFrame, methods: Sequence[str], unplayed: float = 0.5) -> pd.DataFrame:
    """A row per method and unit: `costs` (the method), `unit`, and the cost with its 95% interval.

    ML is scaled so that the average training list costs the budget, and its interval is the model's own. The paper's
    methods take the bootstrap error of least squares on the games that they used, which for the equilibrated ones
    leaves out the luck in the choice of those games.
    """
    matches = as_matches(games)
    papers = [method for method in methods if method in PAPER_ESTIMATORS]
    values = _POINTS * estimate_costs(matches, papers, unplayed) if papers else None
    used = {False: matches}
    if set(papers) & set(EQUILIBRATED_ESTIMATORS):
        used[True] = Matches.join([equilibrate(matchup, unplayed) for matchup in matches.matchups()])
    margins = {equilibrated: Z * _bootstrap_error(each) for equilibrated, each in used.items() if papers}

    parts = []
    for method in dict.fromkeys(methods):
        if values is not None and method in papers:
            equilibrated = method in EQUILIBRATED_ESTIMATORS
            value, margin = values[method].to_numpy(), margins[equilibrated]
            columns, n = np.array([value, np.maximum(value - margin, 0), value + margin]), len(used[equilibrated])
        else:
            columns, n = _likelihood_costs(matches), len(matches)
        estimates = dict(zip(("value", "low", "high"), columns, strict=True))
        parts.append(pd.DataFrame({"costs": method, "unit": matches.units, **estimates, "n": n}))
    return pd.concat(parts, ignore_index=True)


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
        if (blocks := min(len(matches) // size, _RESAMPLES)) > 1:
            fits = [estimate_costs(matches[size * block : size * (block + 1)], "LS")["LS"] for block in range(blocks)]
            rows.append((size, blocks, _POINTS * np.sqrt(np.var(fits, axis=0, ddof=1).mean())))
    table = pd.DataFrame(rows, columns=["training games", "blocks", "standard deviation of a cost"])
    return table.set_index("training games").round(2)


def _bootstrap_error(matches: Matches) -> np.ndarray:
    rows = np.random.default_rng(0).integers(len(matches), size=(_RESAMPLES, len(matches)))
    return _POINTS * np.std([estimate_costs(matches[each], "LS")["LS"] for each in rows], axis=0, ddof=1)


def _likelihood_costs(matches: Matches) -> np.ndarray:
    try:
        return cost_intervals(matches, BUDGET).to_numpy().T
    except InputError:  # a handful of games, all drawn: the fit has failed, and its costs will not be played
        return np.full((3, len(matches.units)), np.nan)
