"""Figures of results. Boards are drawn in `diagrams.py`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from combatlab.lab import stats, style
from combatlab.wargames import paper
from combatlab.wargames.evolution import CURES
from combatlab.wargames.settings import VARIANTS

_SERIES = {
    **dict(zip(VARIANTS, style.COLOURS, strict=False)),
    **dict(zip(CURES, (style.PURPLE, style.VERMILION), strict=True)),
    "RANDOM": style.GREY,
    "AGENT1": style.BLACK,
    "GUARD": style.SKY,
}


def complexity(sizes: pd.DataFrame, measure: str, ax: Axes) -> Axes:
    """Figure 2.3: `at_outset` or `log10_tree` for our four games, beside the paper's values."""
    theirs = paper.COMPLEXITY["log10_tree" if measure == "log10_tree" else "branching"]
    games = list(dict.fromkeys([*theirs.index.drop(sizes["war_game"], errors="ignore"), *sizes["war_game"]]))
    for shift, (player, rows) in zip((-0.2, 0.2), stats.select(sizes, measure=measure).groupby("player"), strict=True):
        places = [games.index(game) + shift for game in rows["war_game"]]
        colour = style.GREEN if player == "AGENT1" else style.ORANGE
        ax.barh(
            places, rows["value"], 0.4, xerr=style.error_bars(rows), color=colour, label=f"ours, played by {player}"
        )
    ax.plot(theirs, [games.index(game) for game in theirs.index], **style.PAPER_MARK)
    ax.set_yticks(range(len(games)), games)
    ax.set_ylim(len(games) - 0.5, -0.5)
    ax.set_ylabel("game")
    ax.label_outer()
    ax.grid(axis="x")
    if measure == "log10_tree":
        ax.set_xlabel("game tree (powers of ten)")
    else:
        ax.set(xscale="log", xlabel="average options a turn", xlim=(1, None))
    return ax


def lines(summary: pd.DataFrame, x: str, series: str, ax: Axes) -> Axes:
    """Mean results against a budget, such as playouts or generations, with a band for each interval."""
    for (name, rows), marker in zip(summary.groupby(series, sort=False), style.MARKERS, strict=False):
        colour = _SERIES[name]
        ax.plot(rows[x], rows["value"], marker=marker, markersize=4, color=colour, label=name)
        ax.fill_between(rows[x], rows["low"], rows["high"], color=colour, alpha=0.15, linewidth=0)
    style.log_axis(ax, summary[x])
    ax.set_xlabel(x)
    return _result_axis(ax)


def dots(summary: pd.DataFrame, x: str, series: str, ax: Axes) -> Axes:
    """Mean results for each category of `x`, side by side for each series."""
    categories, groups = list(dict.fromkeys(summary[x])), summary.groupby(series, sort=False)
    for number, (name, rows) in enumerate(groups):
        places = rows[x].map(categories.index) + (number - (len(groups) - 1) / 2) * 0.7 / len(groups)
        look = {"color": _SERIES.get(name, style.COLOURS[number % 8]), "marker": style.MARKERS[number % 8]}
        style.plot_estimates(rows.assign(place=places), ax, "place", linestyle="", label=name, **look)
    ax.set_xticks(range(len(categories)), categories)
    ax.set(xlim=(-0.5, len(categories) - 0.5), xlabel="game" if x == "war_game" else x)
    return _result_axis(ax)


def _result_axis(ax: Axes) -> Axes:
    ax.axhline(0.5, color=style.GREY, linewidth=0.8, linestyle="--")
    ax.set(ylim=(-0.02, 1.02), ylabel="mean result")
    ax.label_outer()
    return ax


def wins(table: pd.DataFrame, ax: Axes) -> Axes:
    """Figure 5.2: wins by game and finalist."""
    return _matrix(table, table.map("{:.2g}".format), paper.FINALS_GAMES, ax)


def cross_play(summary: pd.DataFrame, ax: Axes) -> Axes:
    """Each finalist's mean result in each game, with its interval."""
    labels = [f"{row.value:.2f}\n{row.low:.2f} to {row.high:.2f}" for row in summary.itertuples()]
    table = summary.assign(label=labels).pivot(index="war_game", columns="player")
    values, texts = (table[column].reindex_like(paper.FINALS) for column in ("value", "label"))
    return _matrix(values, texts, 1, ax)


def _matrix(values: pd.DataFrame, texts: pd.DataFrame, top: float, ax: Axes) -> Axes:
    ax.imshow(values.to_numpy(float), cmap="Blues", vmin=0, vmax=top, aspect="auto")
    for row, column in np.ndindex(values.shape):
        colour = "white" if values.iloc[row, column] > 0.6 * top else style.BLACK
        ax.text(column, row, texts.iloc[row, column], ha="center", va="center", color=colour, fontsize=8)
    ax.set_xticks(range(values.shape[1]), values.columns, fontsize=8)
    ax.set_yticks(range(values.shape[0]), values.index, fontsize=8)
    ax.set(xlabel="agent", ylabel="game", frame_on=False)
    ax.label_outer()
    return ax


def shared_legend(axes: Sequence[Axes]) -> None:
    """One legend above a figure's panels, from the first of them."""
    handles, labels = axes[0].get_legend_handles_labels()
    axes[0].figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 5))


def sweeps(repeats: pd.DataFrame, ax: Axes) -> Axes:
    """A dot for each whole experiment's wins in the finals, stacked, in a row for each `group`."""
    groups = repeats.groupby("group", sort=False)["wins"]
    for row, (_, wins) in enumerate(groups):
        heights = wins.groupby(wins).cumcount()
        ax.plot(wins, row + 0.3 - heights * min(0.1, 0.7 / max(1, heights.max())), "o", markersize=4)
    ax.axvline(paper.SWEEP, color=style.BLACK, linestyle="--", linewidth=1.2)
    ax.text(paper.SWEEP - 0.3, -0.4, "the paper", ha="right", va="top")
    ax.set_yticks(range(len(groups)), [f"{name}\n({len(wins)} evolutions)" for name, wins in groups])
    ax.set(xlim=(-0.5, paper.SWEEP + 1), ylim=(len(groups) - 0.5, -0.5), xticks=range(0, paper.SWEEP + 1, 4))
    ax.set(xlabel="finals won by the champion of the game being played, of 32", ylabel="the experiment repeated")
    ax.grid(axis="x")
    return ax
