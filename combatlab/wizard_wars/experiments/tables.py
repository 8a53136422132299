"""Summaries laid out as the paper's tables, with the paper's value beside ours."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from combatlab.lab import stats
from combatlab.lab.stats import Estimate, difference
from combatlab.wizard_wars.experiments.summaries import found
from combatlab.wizard_wars.players.heuristic import FACTORS, HEURISTICS

BALANCE = ("EvD", "EvO", "OvD", "BL", "draws", "BL, no draws")
MIRRORS = ("DvD", "EvE", "OvO", "mirrors")


def in_words(estimate: Estimate) -> str:
    return "none" if math.isnan(estimate.value) or not estimate.n else f"{estimate:.1f}"


def _all_in_words(summary: pd.DataFrame) -> list[str]:
    return [in_words(estimate) for estimate in stats.estimates(summary)]


def heuristics() -> pd.DataFrame:
    """Table II."""
    return pd.DataFrame(HEURISTICS, pd.Index(FACTORS, name="factor"))


def grid(summary: pd.DataFrame, rows: str, columns: str) -> pd.DataFrame:
    """Any summary, with one label down the side and another along the top."""
    return stats.grid(summary, _all_in_words(summary), rows, columns, missing="none")


def costs(fitted: pd.DataFrame, papers: pd.DataFrame) -> pd.DataFrame:
    """Tables III and VI: a row per unit, and for each method our cost and the paper's."""
    columns = {}
    for method, ours in grid(fitted, "unit", "costs").items():
        columns[method] = ours
        if method in papers:
            columns[f"{method}, paper"] = papers[method].astype(str).reindex(ours.index, fill_value="")
    return pd.DataFrame(columns)


def scores(
    summary: pd.DataFrame, names: Iterable[str], measures: Sequence[str], papers: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Tables IV, V, VII and IX: a row for each set of costs."""
    printed = {} if papers is None else papers.set_index(["costs", "measure"])["value"].to_dict()
    rows = []
    for name in names:
        games = sum(found(summary, costs=name, measure=measure).n for measure in measures[:3])  # the three matchups
        row: dict[str, str | int] = {"costs": name, "games": games}
        for measure in measures:
            row[measure] = in_words(found(summary, costs=name, measure=measure))
            if any(measure == each for _, each in printed):
                row[f"{measure}, paper"] = f"{printed[name, measure]:g}" if (name, measure) in printed else ""
        rows.append(row)
    return pd.DataFrame(rows).set_index("costs")


def best_lists(best: pd.DataFrame) -> pd.DataFrame:
    table = best.drop(columns=list(Estimate._fields)).assign(
        **{"test games": best["n"], "win rate, %": _all_in_words(best)}
    )
    return table.set_index(["costs", "faction"])


def changes(before: pd.DataFrame, after: pd.DataFrame, by: Sequence[str], names: Sequence[str]) -> pd.DataFrame:
    """The estimates that two summaries share, their difference, and whether its interval leaves out 0."""
    rows = []
    for labels in after[after["n"] > 0][list(by)].to_dict("records"):
        old, new = found(before, **labels), found(after, **labels)
        if old.n:
            change = difference(new, old)
            clear = "yes" if change.low > 0 or change.high < 0 else "no"
            rows.append((*labels.values(), in_words(old), in_words(new), in_words(change), clear))
    return pd.DataFrame(rows, columns=[*by, *names, "change", "clear"]).set_index(list(by))
