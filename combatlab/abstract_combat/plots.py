"""Charts of the experiments' summaries."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS
from combatlab.lab import style

DEFENCE_COLOURS = dict(zip(DEFENCE_LEVELS, (style.BLUE, style.GREEN, style.VERMILION, style.PURPLE), strict=True))
_NAMES = ("RAB", "AB", "MC", "LP", "RAND", "EQ", "NET", "WEAKEST", "VALUE", "NOK", "PGS")
_LOOKS = dict(zip(_NAMES, zip(itertools.cycle(style.COLOURS[:7]), itertools.cycle(style.MARKERS)), strict=False))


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
    if (cell := ax.get_subplotspec()) is None or cell.is_first_col():
        ax.set_ylabel(rows)
    ax.grid(visible=True)
    return ax


def against_budget(summary: pd.DataFrame, ax: Axes, xlabel: str, ylabel: str) -> Axes:
    """A win ratio against the node budget, with a line for each level of defence."""
    _line_for_each_defence(summary, ax, "budget")
    _log_axis(summary["budget"], ax, xlabel)
    return _percent_axis(ax, ylabel)


def against_depth(summary: pd.DataFrame, ax: Axes) -> Axes:
    _line_for_each_defence(summary, ax, "depth")
    ax.set(xticks=summary["depth"].unique(), xlabel="limit on depth (rounds)")
    return _percent_axis(ax, "win ratio of the limited AB (%)")


def _line_for_each_defence(summary: pd.DataFrame, ax: Axes, x: str) -> None:
    for (defence, rows), marker in zip(summary.groupby("defence", sort=False), style.MARKERS, strict=False):
        style.plot_estimates(rows, ax, x, color=DEFENCE_COLOURS[defence], marker=marker, label=f"defence: {defence}")


def _log_axis(ticks: pd.Series, ax: Axes, label: str) -> None:
    style.log_axis(ax, ticks)
    ax.xaxis.set(major_formatter=EngFormatter(sep=""), label_text=label)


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


def solver_effort(solved: pd.DataFrame, ax: Axes) -> Axes:
    """Time against states, a point for each start; hollow where the solver reached its memory limit."""
    looks = zip(itertools.cycle(style.COLOURS[:7]), itertools.cycle(style.MARKERS))
    for (battle, rows), (colour, marker) in zip(solved.groupby("battle", sort=False), looks, strict=False):
        faces = np.where(rows["value"].isna(), "none", colour).tolist()
        seconds = rows["cpu_seconds"].clip(lower=1e-4)
        ax.scatter(rows["states"], seconds, facecolors=faces, edgecolors=colour, marker=marker, label=battle)
    ax.set(xscale="log", yscale="log", xlabel="states in the table", ylabel="seconds")
    ax.grid(visible=True)
    return ax


def by_player(summary: pd.DataFrame, ax: Axes, x: str, player: str, xlabel: str, ylabel: str) -> Axes:
    """A line for each player against a logarithmic `x`, nudged apart so that equal values all show."""
    groups = summary.groupby(player, sort=False)
    for index, (name, rows) in enumerate(groups):
        colour, marker = _LOOKS[name]
        nudged = rows.assign(
            place=rows[x] * (summary[x].max() / summary[x].min()) ** (0.012 * (index - len(groups) / 2))
        )
        style.plot_estimates(nudged, ax, "place", color=colour, marker=marker, label=name)
    _log_axis(summary[x], ax, xlabel)
    ax.set_ylabel(ylabel)
    return ax


def against_true_value(positions: pd.DataFrame, ax: Axes, function: str, label: str) -> Axes:
    ax.scatter(positions[function], 100 * positions["value"], s=12, alpha=0.35)
    ax.set(xlabel=label, ylabel="true value (win ratio, %)")
    ax.locator_params("x", nbins=5)
    return ax
