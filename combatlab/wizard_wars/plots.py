"""Figures of the Wizard Wars experiments. Each takes a summary and an Axes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from combatlab.lab.stats import Estimate, select
from combatlab.lab.style import (
    GREY,
    MARKERS,
    PAPER_MARK,
    error_bars,
    legend_beside,
    log_axis,
    plot_estimates,
)
from combatlab.point_costs import ESTIMATOR_LOOKS

_OPPONENTS = {"balanced": "itself, at the usual budget"}


def strength(summary: pd.DataFrame, ax: Axes) -> Axes:
    for (opponent, rows), marker in zip(summary.groupby("opponent", sort=False), MARKERS, strict=False):
        plot_estimates(
            rows.sort_values("budget"), ax, "budget", marker=marker, label=_OPPONENTS.get(opponent, opponent)
        )
    ax.axhline(50, color=GREY, linewidth=0.8)
    log_axis(ax, summary["budget"])
    ax.set(xlabel="forward-model calls for a decision", ylabel="MCTS's win rate, %", ylim=(-2, 102))
    return legend_beside(ax, title="opponent")


def learning_curve(losses: pd.DataFrame, uncosted: Estimate, ax: Axes) -> Axes:
    for place, (method, rows) in enumerate(losses.groupby("costs", sort=False)):
        apart = rows.assign(training_games=rows["training_games"] * 1.05 ** (place - 1))
        plot_estimates(apart, ax, "training_games", label=method, **ESTIMATOR_LOOKS[method])
    ax.axhline(uncosted.value, color=GREY, linestyle="--", label="uncosted")
    if len(losses):
        log_axis(ax, losses["training_games"])
    ax.set(xlabel="training games", ylabel="Balance Loss on fresh games", ylim=(0, None))
    return legend_beside(ax, title="costs")


def compare(summaries: Mapping[str, pd.DataFrame], by: str, ax: Axes, papers: pd.Series | None = None) -> Axes:
    """A line for each value of the label `by`, with each summary's estimate on it, and the paper's if there is one."""
    names = list(dict.fromkeys(name for summary in summaries.values() for name in summary[by]))
    offsets = 0.22 * (np.arange(len(summaries)) - (len(summaries) - 1) / 2)
    for (label, summary), offset, marker in zip(summaries.items(), offsets, MARKERS, strict=False):
        lines = [names.index(name) + offset for name in summary[by]]
        ax.errorbar(summary["value"], lines, xerr=error_bars(summary), fmt=marker, capsize=2, label=label)
    if papers is not None:
        ax.plot(papers.reindex(names).to_numpy(), range(len(names)), **PAPER_MARK)
    ax.set_yticks(range(len(names)), [str(name).replace("_", " ") for name in names])
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.grid(axis="x", visible=True)
    return legend_beside(ax)


def costs(fits: Mapping[str, pd.DataFrame], method: str, ax: Axes, papers: pd.DataFrame | None = None) -> Axes:
    chosen = {label: select(fitted, costs=method) for label, fitted in fits.items()}
    compare(chosen, "unit", ax, None if papers is None else papers[method])
    ax.set(xlabel=f"cost by {method}, points", ylabel="unit", xlim=(0, None))
    return ax


def losses(summaries: Mapping[str, pd.DataFrame], ax: Axes, *papers: pd.DataFrame) -> Axes:
    printed = select(pd.concat(papers), measure="BL").set_index("costs")["value"] if papers else None
    compare({label: select(summary, measure="BL") for label, summary in summaries.items()}, "costs", ax, printed)
    ax.set(xlabel="Balance Loss (0 is perfect)", ylabel="costs", xlim=(0, None))
    return ax


def best_lists(found: pd.DataFrame, ax: Axes) -> Axes:
    compare(dict(list(found.groupby("faction", sort=False))), "costs", ax)
    ax.axvline(50, color=GREY, linewidth=0.8)
    ax.set(xlabel="the best list's win rate against its faction's random lists, %", ylabel="costs", xlim=(None, 100))
    return ax
