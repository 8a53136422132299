"""Summaries laid out as the paper's tables, with the paper's value beside ours."""

from collections.abc import Iterable, Sequence

import pandas as pd

from combatlab.lab import tables
from combatlab.lab.stats import Estimate, difference
from combatlab.wizard_wars.experiments.summaries import found
from combatlab.wizard_wars.players.seat import FACTORS, HEURISTICS

BALANCE = ("EvD", "EvO", "OvD", "BL", "floor", "draws", "BL, no draws")
MIRRORS = ("DvD", "EvE", "OvO", "mirrors")


def heuristics() -> pd.DataFrame:
    """Table II."""
    return pd.DataFrame(HEURISTICS, pd.Index(FACTORS, name="factor"))


def costs(fitted: pd.DataFrame, papers: pd.DataFrame) -> pd.DataFrame:
    """Tables III and VI: a row per unit, and for each method our cost and the paper's."""
    table = tables.grid(fitted, "unit", "costs", missing="none")
    for method in papers.columns.intersection(table.columns):
        printed = papers[method].astype(str).reindex(table.index, fill_value="")
        table.insert(list(table.columns).index(method) + 1, f"{method}, paper", printed)
    return table


def scores(
    summary: pd.DataFrame, names: Iterable[str], measures: Sequence[str], papers: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Tables IV, V, VII and IX: a row for each set of costs. Those of a failed fit were not played, and read "none"."""
    rows = [(name, measure, *found(summary, costs=name, measure=measure)) for name in names for measure in measures]
    tidy = pd.DataFrame(rows, columns=["costs", "measure", *Estimate._fields])
    table = tables.grid(tidy, "costs", "measure")
    table.insert(0, "games", tidy[tidy["measure"].isin(measures[:3])].groupby("costs")["n"].sum())  # three matchups
    for measure, printed in [] if papers is None else papers.groupby("measure"):
        if measure in table:
            texts = printed.set_index("costs")["value"].map("{:g}".format).reindex(table.index, fill_value="")
            table.insert(list(table.columns).index(measure) + 1, f"{measure}, paper", texts)
    return table


def best_lists(best: pd.DataFrame) -> pd.DataFrame:
    table = tables.grid(best, ["costs", "faction", "best list", "lists tried"], n=True)
    return table.rename(columns={"estimate": "win rate, %"})


def changes(before: pd.DataFrame, after: pd.DataFrame, by: Sequence[str], names: Sequence[str]) -> pd.DataFrame:
    """The estimates that two summaries share, their difference, and whether its interval leaves out 0."""
    rows, clear = [], []
    for labels in after[after["n"] > 0][list(by)].to_dict("records"):
        old, new = found(before, **labels), found(after, **labels)
        if old.n:
            change = difference(new, old)
            clear.append("yes" if change.low > 0 or change.high < 0 else "no")
            shown = zip([*names, "change"], (old, new, change), strict=True)
            rows += [(*labels.values(), name, *estimate) for name, estimate in shown]
    return tables.grid(pd.DataFrame(rows, columns=[*by, "column", *Estimate._fields]), by, "column").assign(clear=clear)
