"""Tables from the black box's runs. A failed fit has no loss: it is left out of every mean, and counted."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from combatlab.lab import stats, tables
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


def means(runs: pd.DataFrame, by: str | None, column: str = "balance_loss") -> pd.DataFrame:
    """A row for each value of `by` and each method: value, low, high, n (the usable fits) and `failed`."""
    keys = [by, "method"] if by else ["method"]
    summary = stats.summarise(runs, keys, column, lambda values: _mean(values, _CEILINGS[column]))
    return summary.assign(failed=runs.groupby(keys, sort=False).size().to_numpy() - summary["n"])


def _mean(values: pd.Series, ceiling: float = _WORST_LOSS) -> Estimate:
    """Student's interval, kept to the values that there can be."""
    mean = stats.mean(values.dropna())
    return mean._replace(low=max(0.0, mean.low), high=min(ceiling, mean.high)) if mean.n > 1 else mean


def _with_failures(estimate: Estimate, failed: int, spec: str) -> str:
    text = tables.cell(estimate, spec)
    return text if not failed else f"{text}, {failed} failed" if estimate.n else "all failed"


def _beside_floor(table: pd.DataFrame, floor: float | None) -> pd.DataFrame:
    if floor is not None:
        table["noise floor"] = f"{floor:.1f}"
    return table


def grid(
    runs: pd.DataFrame,
    by: str,
    methods: Sequence[str],
    column: str = "balance_loss",
    digits: int = 1,
    floor: float | None = None,
) -> pd.DataFrame:
    """A row for each value of `by` and a column per method. `floor` is the loss that luck alone gives."""
    summary = means(runs, by, column)
    summary = pd.concat([stats.select(summary, method=method) for method in methods])
    pairs = zip(stats.estimates(summary), summary["failed"], strict=True)
    texts = [_with_failures(estimate, failed, f".{digits}f") for estimate, failed in pairs]
    return _beside_floor(tables.grid(summary, by, "method", texts=texts), floor)


def comparison(runs: pd.DataFrame, columns: dict[str, int], floor: float | None = None) -> pd.DataFrame:
    """A row per method, with the mean and interval of each of `columns`, to its number of digits."""
    parts = {column: means(runs, None, column).assign(measure=column) for column in columns}
    texts = [text for column, part in parts.items() for text in tables.cells(part, f".{columns[column]}f")]
    table, counts = tables.grid(pd.concat(parts.values()), "method", "measure", texts=texts), means(runs, None)
    table.insert(0, "runs", (counts["n"] + counts["failed"]).to_numpy())
    table.insert(1, "failed", counts["failed"].to_numpy())
    return _beside_floor(table, floor)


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


def share_of_best(runs: pd.DataFrame, by: str, methods: Sequence[str], floor: float | None = None) -> pd.DataFrame:
    """Each method's mean loss as a share of the best paper estimator's, on the runs in which both gave usable costs."""
    rows, texts, winners = [], [], []
    for label, group in runs.groupby(by, sort=False):
        losses = group.pivot(index="game", columns="method", values="balance_loss")
        rivals = losses[list(PAPER_ESTIMATORS)]
        # An estimator that mostly fails is not the best, whatever it scores when it does not.
        winners.append(best := rivals.mean().where(rivals.notna().mean() >= 0.5).fillna(np.inf).idxmin())
        for method in (best, *methods):
            loss = _mean(losses[method])
            rows.append((label, "its loss" if method == best else method, *loss))
            texts.append(_with_failures(loss, len(losses) - loss.n, ".1f"))
            if method != best:
                pairs = losses[[method, best]].dropna().to_numpy()
                share = stats.bootstrap(_ratio_of_means, pairs) if len(pairs) else stats.mean([])
                rows.append((label, f"{method}: share", *share))
                texts.append(tables.cell(share, ".2f"))
    table = tables.grid(pd.DataFrame(rows, columns=[by, "measure", *Estimate._fields]), by, "measure", texts=texts)
    table.insert(0, "best of the six", winners)
    return _beside_floor(table, floor)


def _ratio_of_means(pairs: Floats) -> float:
    return float(pairs[:, 0].mean() / max(pairs[:, 1].mean(), 1e-9))


def games_needed(runs: pd.DataFrame, methods: Sequence[str], losses: Sequence[float]) -> pd.DataFrame:
    """The training games after which each method's mean loss stays under each of `losses`, with a bootstrap interval.

    The curve is interpolated in logarithms. Here a failed fit counts as the worst loss there is. In the table's
    numbers, 0 stands for fewer games than were tried, and twice the most that were tried for more.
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

    rows, texts = [], []
    for method in methods:
        curves = by_run(runs, method, "games").fillna(_WORST_LOSS).to_numpy()
        for loss in losses:
            needed = stats.bootstrap(partial(crossing, loss=loss), curves)
            value, low, high = map(shown, needed[:3])
            rows.append((method, f"games for a loss of {loss:g}", *needed))
            texts.append(value if low == high or needed.n < 2 else f"{value} ({low} to {high})")
    summary = pd.DataFrame(rows, columns=["method", "measure", *Estimate._fields])
    return tables.grid(summary, "method", "measure", texts=texts)
