"""Charts of the experiments' summaries."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, NullLocator

from combatlab.abstract_combat.rules import DEFENCE_LEVELS
from combatlab.lab import style

DEFENCE_COLOURS = dict(zip(DEFENCE_LEVELS, (style.BLUE, style.GREEN, style.VERMILION, style.PURPLE), strict=True))


def estimates(summary: pd.DataFrame, ax: Axes, rows: str, label: str = "win ratio (%)") -> Axes:
    """A point and its interval for each of `rows`, and the paper's value if the summary has one."""
    places = np.arange(len(summary))
    ax.errorbar(
        summary["value"], places, xerr=style.error_bars(summary), fmt="o", capsize=2, label="ours, 95% interval"
    )
    if "paper" in summary:
        ax.plot(summary["paper"].astype(float), places, **style.PAPER_MARK)
    ax.axvline(50, color=style.GREY, linewidth=0.8)
    ax.set_yticks(places, summary[rows])
    ax.set(xlim=(-3, 103), ylim=(len(summary) - 0.5, -0.5), xlabel=label)
    ax.grid(visible=True)
    return ax


def against_budget(summary: pd.DataFrame, ax: Axes, xlabel: str, ylabel: str) -> Axes:
    """A win ratio against the node budget, with a line for each level of defence."""
    for (defence, rows), marker in zip(summary.groupby("defence", sort=False), style.MARKERS, strict=False):
        style.plot_estimates(
            rows, ax, "budget", color=DEFENCE_COLOURS[defence], marker=marker, label=f"defence: {defence}"
        )
    budget_axis(summary, ax, xlabel)
    return _percent_axis(ax, ylabel)


def budget_axis(summary: pd.DataFrame, ax: Axes, label: str) -> None:
    ax.set(xscale="log", xlabel=label, xticks=sorted(set(summary["budget"])))
    ax.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())


def against_defence(summaries: dict[str, pd.DataFrame], ax: Axes, ylabel: str) -> Axes:
    """A line for each summary across the levels of defence."""
    for (label, summary), marker in zip(summaries.items(), style.MARKERS, strict=False):
        style.plot_estimates(summary, ax, "defence", marker=marker, label=label)
    ax.set_xlabel("level of defence")
    return _percent_axis(ax, ylabel)


def game_lengths(games: pd.DataFrame, ax: Axes) -> Axes:
    """How many games are over by each round."""
    for (defence, rows), dashes in zip(games.groupby("defence", sort=False), ("-", "--", "-.", ":"), strict=False):
        ax.ecdf(rows["rounds"], color=DEFENCE_COLOURS[defence], linestyle=dashes, label=f"defence: {defence}")
    ax.set(xlabel="rounds", ylabel="share of games that are over", xlim=(0, None))
    ax.grid(visible=True)
    return ax


def _percent_axis(ax: Axes, label: str) -> Axes:
    ax.axhline(50, color=style.GREY, linewidth=0.8)
    ax.set(ylabel=label, ylim=(-2, 102))
    return ax
