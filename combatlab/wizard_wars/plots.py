"""Figures of the Wizard Wars experiments. Each takes a summary and an Axes."""

from collections.abc import Mapping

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
_BESIDE = ["floor", "draws"]


def strength(summary: pd.DataFrame, ax: Axes) -> Axes:
    for (opponent, rows), marker in zip(summary.groupby("opponent", sort=False), MARKERS, strict=False):
        plot_estimates(
            rows.sort_values("budget"), ax, "budget", marker=marker, label=_OPPONENTS.get(opponent, opponent)
        )
    ax.axhline(50, color=GREY, linewidth=0.8)
    log_axis(ax, summary["budget"])
    ax.set(xlabel="forward-model calls for a decision", ylabel="the search's win rate, %", ylim=(-2, 102))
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


def _lines(summaries: Mapping[str, pd.DataFrame], by: str) -> tuple[list[str], list[list[float]]]:
    """The values of the label `by`, and the height of each row of each summary; those that share a value lie apart."""
    sharing: dict[str, list[str]] = {}
    for label, summary in summaries.items():
        for name in summary[by]:
            sharing.setdefault(name, []).append(label)
    names = list(sharing)
    return names, [
        [names.index(name) + 0.27 * (sharing[name].index(label) - (len(sharing[name]) - 1) / 2) for name in summary[by]]
        for label, summary in summaries.items()
    ]


def compare(summaries: Mapping[str, pd.DataFrame], by: str, ax: Axes, papers: pd.Series | None = None) -> Axes:
    """A line for each value of the label `by`, with each summary's estimate on it, and the paper's if there is one."""
    names, heights = _lines(summaries, by)
    for (label, summary), lines, marker in zip(summaries.items(), heights, MARKERS, strict=False):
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
    """Each Balance Loss with its interval, its noise floor and, in the margin, its share of draws."""
    printed = select(pd.concat(papers), measure="BL").set_index("costs")["value"] if papers else None
    chosen = {label: select(summary, measure="BL").dropna(subset="value") for label, summary in summaries.items()}
    compare(chosen, "costs", ax, printed)
    for (label, rows), lines in zip(chosen.items(), _lines(chosen, "costs")[1], strict=True):
        beside = summaries[label].pivot_table("value", "costs", "measure").reindex(index=rows["costs"], columns=_BESIDE)
        ax.plot(beside["floor"], lines, "|", color=GREY, label="noise floor")
        for line, draws in zip(lines, beside["draws"], strict=True):
            ax.text(1.01, line, f"{draws:.0f}% draws", transform=ax.get_yaxis_transform(), va="center", fontsize=7)
    ax.set(xlabel="Balance Loss (0 is perfect)", ylabel="costs", xlim=(0, None))
    handles = dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    ax.legend(handles.values(), handles.keys(), loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def best_lists(found: pd.DataFrame, ax: Axes) -> Axes:
    compare(dict(list(found.groupby("faction", sort=False))), "costs", ax)
    ax.axvline(50, color=GREY, linewidth=0.8)
    ax.set(xlabel="the best list's win rate against its faction's random lists, %", ylabel="costs", xlim=(None, 100))
    return ax
