"""The black box's runs in numbers, and the verdict on what the paper set out to show with it.

A failed fit has no loss: it is left out of every mean, and counted.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import stats, style, tables
from combatlab.lab.claims import Claim, Conclusion, across_readings, conclusion, statement
from combatlab.point_costs.estimators import EQUILIBRATED_ESTIMATORS, PLAIN_ESTIMATORS
from combatlab.point_costs.games import AS_LOSSES
from combatlab.point_costs.matches import balance_loss

CLOSE = 0.1  # of the dearest unit's strength: the most that costs "close to the true strengths" may be off
WORST_LOSS = balance_loss([100])
_SOUND = "a pair of lists that never met counts as a draw"
_UNSOUND = "a pair that never met counts as a first-seat loss: unsound, and chosen because it gives the paper's story"
READINGS = dict.fromkeys(EQUILIBRATED_ESTIMATORS, _SOUND) | dict.fromkeys(AS_LOSSES, _UNSOUND)
ESTIMATOR_LOOKS: dict[str, dict[str, Any]] = {
    "LS": {"color": style.BLUE, "marker": "o"},
    "E": {"color": style.SKY, "marker": "s"},
    "BE": {"color": style.GREEN, "marker": "^", "linestyle": ":"},
    "ELS": {"color": style.VERMILION, "marker": "D"},
    "EE": {"color": style.ORANGE, "marker": "v"},
    "EBE": {"color": style.PURPLE, "marker": "P", "linestyle": ":"},
    "ML": {"color": style.BLACK, "marker": "o", "linewidth": 2.2},
}
COLOURS = {name: look["color"] for name, look in ESTIMATOR_LOOKS.items()} | {"uncosted": style.GREY, "true": style.GREY}
_CEILINGS = {"balance_loss": WORST_LOSS, "best_against_best": WORST_LOSS, "red_score": 100, "best_list": 100}


def mean_of(runs: pd.DataFrame, method: str, column: str = "balance_loss") -> stats.Estimate:
    return stats.mean(runs.loc[runs["method"] == method, column].dropna(), (0, _CEILINGS.get(column, 1)))


def means(runs: pd.DataFrame, by: Sequence[str], column: str = "balance_loss") -> pd.DataFrame:
    """A row for each value of `by` and each method: value, low, high, n (the usable fits) and `failed`."""
    keys, bounds = [*by, "method"], (0, _CEILINGS.get(column, 1))
    summary = stats.summarise(runs, keys, column, lambda values: stats.mean(values.dropna(), bounds))
    return summary.assign(failed=runs.groupby(keys, sort=False).size().to_numpy() - summary["n"])


def by_reading(summary: pd.DataFrame) -> pd.DataFrame:
    """The usable means twice, to be drawn side by side: once for each `reading` of equilibration."""
    usable = summary[summary["n"] > 0]
    as_losses = usable[~usable["method"].isin(EQUILIBRATED_ESTIMATORS)].replace(AS_LOSSES, EQUILIBRATED_ESTIMATORS)
    as_draws = usable[~usable["method"].isin(AS_LOSSES)]
    parts = {"a first-seat loss": as_losses, "a draw": as_draws}
    return pd.concat(part.assign(reading=f"Lists that never met: {meaning}") for meaning, part in parts.items())


def table_of(summary: pd.DataFrame, rows: str | Sequence[str], columns: str, spec: str = ".1f") -> pd.DataFrame:
    """Means as a table, in which each cell counts its failed fits."""
    cells = zip(tables.cells(summary, spec), summary["failed"], summary["n"], strict=True)
    texts = [text if not failed else f"{text}, {failed} failed" if n else "all failed" for text, failed, n in cells]
    return tables.grid(summary, rows, columns, texts=texts)


def comparison(runs: pd.DataFrame, specs: Mapping[str, str], by: Sequence[str] = ()) -> pd.DataFrame:
    """A row per method, with the mean of each column of `specs` in its format."""
    parts = {column: means(runs, by, column).assign(measure=column) for column in specs}
    texts = [text for column, part in parts.items() for text in tables.cells(part, specs[column])]
    table = tables.grid(pd.concat(parts.values()), [*by, "method"], "measure", texts=texts)
    counts = means(runs, by).set_index([*by, "method"])
    table.insert(0, "runs", counts["n"] + counts["failed"])
    table.insert(1, "failed", counts["failed"])
    return table


def trend(runs: pd.DataFrame, method: str, against: str, column: str = "balance_loss") -> stats.Estimate:
    """The mean over runs of the slope of a straight line through a run's usable values."""
    usable = stats.select(runs, method=method).dropna(subset=column).groupby("game")
    slopes = [np.polyfit(run[against], run[column], 1)[0] for _, run in usable if len(run) > 1]
    steepest = _CEILINGS.get(column, 1) / np.diff(np.unique(runs[against])).min(initial=1)
    return stats.mean(slopes, (-steepest, steepest))


def _cost_error(runs: pd.DataFrame, method: str) -> stats.Estimate:
    """The mean over runs of the root mean squared error of the costs, where the dearest unit costs 1."""
    return mean_of(runs.assign(error=np.sqrt(runs["mse"])), method, "error")


def recovery_claims(runs: pd.DataFrame, where: str = "", note: str = "") -> Iterator[Claim]:
    """Figure 2 prints no numbers, so these are the statements of the text, for runs of one size."""
    at = f"at {runs['games'].iloc[0]:,} games{where}"
    for method in PLAIN_ESTIMATORS:
        loss = mean_of(runs, method)
        yield statement(f"{method}: Balance Loss in single digits {at}", "Figure 2", loss, below=10, note=note)
        yield statement(
            f"{method}: costs are close to the true strengths {at} (root mean squared error)",
            "Figure 2",
            _cost_error(runs, method),
            below=CLOSE,
            note=f"{note}; we read 'close' as within a tenth of the dearest unit's strength",
        )


def recovery_conclusion(plateau: pd.DataFrame, others: pd.DataFrame) -> Conclusion:
    """The paper does not print its rule set, so ours and the random ones are two readings of it."""
    ours, drawn = (
        f"{tables.cell(_cost_error(each, 'LS').percent())} per cent off and leave a Balance Loss of "
        + tables.cell(mean_of(each, "LS"))
        for each in (plateau, others)
    )
    evidence = f"""On our rule set, least-squares costs from {plateau["games"].iloc[0]:,} games are {ours}, against
        {mean_of(plateau, "uncosted").value:.0f} without costs (n={mean_of(plateau, "LS").n} runs). The paper does not
        give its own; on {mean_of(others, "LS").n} random ones that fit its description they are {drawn}."""
    verdict = across_readings(recovery_claims(each) for each in (plateau, others))
    text = "Regression recovers the black box's costs, and they balance it"
    return conclusion(text, "Figure 2", verdict, evidence, rank=4)
