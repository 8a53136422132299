"""Tables from the black box's runs. A failed fit has no loss: it is left out of every mean, and counted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.stats import Estimate
from combatlab.point_costs import paper
from combatlab.point_costs.estimators.methods import PAPER_ESTIMATORS
from combatlab.point_costs.loss import balance_loss
from combatlab.point_costs.matches import Floats

_WORST_LOSS = balance_loss([100])
_CEILINGS = {
    "balance_loss": _WORST_LOSS,
    "best_against_best": _WORST_LOSS,
    "red_score": 100,
    "best_list": 100,
    "mse": 1,
}


def printed_losses() -> pd.DataFrame:
    """The paper's win rates and Balance Losses, beside what our formula and the text's own make of those rates."""
    rates = paper.WIN_RATES.drop(columns="printed")
    return paper.WIN_RATES.assign(ours=rates.apply(balance_loss, axis=1), without_complements=rates.std(axis=1))


def means(runs: pd.DataFrame, by: str, column: str = "balance_loss") -> pd.DataFrame:
    """A row for each value of `by` and each method: value, low, high, and n, the number of usable fits."""
    summary = stats.summarise(runs, [by, "method"], column, lambda values: stats.mean(values.dropna()))
    return summary.assign(low=summary["low"].clip(lower=0))


def _text(estimate: Estimate, runs: int, digits: int, ceiling: float = np.inf) -> str:
    if estimate.n == 0:
        return "all failed"
    bounded = estimate._replace(low=max(0.0, estimate.low), high=min(ceiling, estimate.high))
    text = f"{bounded:.{digits}f}" if estimate.n > 1 else f"{estimate.value:.{digits}f}"
    return text if estimate.n == runs else f"{text}, {runs - estimate.n} failed"


def grid(
    runs: pd.DataFrame, by: str, methods: Sequence[str], column: str = "balance_loss", digits: int = 1
) -> pd.DataFrame:
    """A row for each value of `by` and a column per method, with the mean and its interval as text."""
    groups = runs.groupby([by, "method"], sort=False)[column]
    cells = groups.agg(lambda values: _text(stats.mean(values.dropna()), len(values), digits, _CEILINGS[column]))
    return cells.unstack().loc[runs[by].unique(), list(methods)]


def comparison(runs: pd.DataFrame, columns: dict[str, int]) -> pd.DataFrame:
    """A row per method, with the mean and interval of each of `columns`, to its number of digits."""
    methods = runs.groupby("method", sort=False)
    table = pd.DataFrame({"runs": methods.size(), "failed": methods.size() - methods["balance_loss"].count()})
    for column, digits in columns.items():
        estimates = [stats.mean(values.dropna()) for _, values in methods[column]]
        table[column] = [_text(each, each.n, digits, _CEILINGS[column]) if each.n else "-" for each in estimates]
    return table


def nearest(runs: pd.DataFrame, games: int) -> pd.DataFrame:
    """The runs whose number of training games is nearest to `games`."""
    gap = (runs["games"] - games).abs()
    return runs[runs["games"] == runs["games"][gap.idxmin()]]


def by_run(runs: pd.DataFrame, method: str, by: str, column: str = "balance_loss") -> pd.DataFrame:
    """One method's values, with a row per run and a column for each value of `by`."""
    return runs[runs["method"] == method].pivot(index="game", columns=by, values=column)


def trend(values: pd.DataFrame, steps: Floats) -> Estimate:
    """The mean over runs of the slope of a run's usable values against `steps`."""
    usable = [(steps[~np.isnan(run)], run[~np.isnan(run)]) for run in values.to_numpy(float)]
    return stats.mean([np.polyfit(x, y, 1)[0] for x, y in usable if len(x) > 1])


def share_of_best(runs: pd.DataFrame, by: str, methods: Sequence[str]) -> pd.DataFrame:
    """Each method's mean loss as a share of the best paper estimator's, on the runs in which both gave usable costs."""
    rows = {}
    for label, group in runs.groupby(by, sort=False):
        losses = group.pivot(index="game", columns="method", values="balance_loss")
        rivals = losses[list(PAPER_ESTIMATORS)]
        # An estimator that mostly fails is not the best, whatever it scores when it does not.
        best = rivals.mean().where(rivals.notna().mean() >= 0.5).fillna(np.inf).idxmin()
        rows[label] = {"best of the six": best, "its loss": _text(stats.mean(losses[best].dropna()), len(losses), 1)}
        for method in methods:
            pairs = losses[[method, best]].dropna().to_numpy()
            share = stats.bootstrap(_ratio_of_means, pairs) if len(pairs) else stats.mean([])
            rows[label] |= {
                method: _text(stats.mean(losses[method].dropna()), len(losses), 1),
                f"{method}: share": _text(share, share.n, 2),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(by)


def _ratio_of_means(pairs: Floats) -> float:
    return float(pairs[:, 0].mean() / max(pairs[:, 1].mean(), 1e-9))


def games_needed(runs: pd.DataFrame, methods: Sequence[str], losses: Sequence[float]) -> pd.DataFrame:
    """The training games after which each method's mean loss stays under each of `losses`, with a bootstrap interval.

    The curve is interpolated in logarithms. Here a failed fit counts as the worst loss there is.
    """
    sizes = np.sort(runs["games"].unique())

    def crossing(curves: Floats, loss: float) -> float:
        curve = np.log(np.maximum(curves.mean(axis=0), 1e-9))
        above = np.flatnonzero(curve > np.log(loss))
        if not len(above) or above[-1] == len(sizes) - 1:
            return 2.0 * sizes[-1] if len(above) else 0.0
        ends = [above[-1] + 1, above[-1]]
        return float(np.exp(np.interp(np.log(loss), curve[ends], np.log(sizes[ends]))))

    def shown(games: float) -> str:
        if sizes[0] <= games <= sizes[-1]:
            return f"{float(f'{games:.2g}'):,.0f}"
        return f"under {sizes[0]:,}" if games < sizes[0] else f"over {sizes[-1]:,}"

    def cell(method: str, loss: float) -> str:
        curves = by_run(runs, method, "games").fillna(_WORST_LOSS).to_numpy()
        value, low, high = map(shown, stats.bootstrap(lambda sample: crossing(sample, loss), curves)[:3])
        return value if low == high else f"{value} ({low} to {high})"

    columns = {f"games for a loss of {loss:g}": [cell(method, loss) for method in methods] for loss in losses}
    return pd.DataFrame(columns, pd.Index(methods, name="method"))
