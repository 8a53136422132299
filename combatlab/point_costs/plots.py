"""Figures of the black-box experiments. Each estimator keeps its colour throughout."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, StrMethodFormatter

from combatlab.lab import style
from combatlab.point_costs.experiments.runs import AS_LOSSES, EQUILIBRATED, NEARLY_TRUE, PLAIN, TRUE, TUNED, UNCOSTED
from combatlab.point_costs.experiments.summaries import means

ESTIMATOR_LOOKS: dict[str, dict[str, Any]] = {
    "LS": {"color": style.BLUE, "marker": "o"},
    "E": {"color": style.SKY, "marker": "s"},
    "BE": {"color": style.GREEN, "marker": "^", "linestyle": ":"},
    "ELS": {"color": style.VERMILION, "marker": "D"},
    "EE": {"color": style.ORANGE, "marker": "v"},
    "EBE": {"color": style.PURPLE, "marker": "P", "linestyle": ":"},
    "ML": {"color": style.BLACK, "marker": "o", "linewidth": 2.2},
    TUNED: {"color": style.BLACK, "marker": "o", "markerfacecolor": "white", "linestyle": "--"},
    UNCOSTED: {"color": style.GREY, "linestyle": "--"},
    TRUE: {"color": style.GREY, "linestyle": "--"},
    NEARLY_TRUE: {"color": style.GREY, "linestyle": ":"},
}
_LABELS = {
    "games": "training games",
    "noise": "noise (the paper's stochastic strength)",
    "balance_loss": "Balance Loss on fresh games",
    "mse": "mean squared error of the costs",
    "best_list": "score of the best list against random lists (%)",
}

legend_beside = partial(style.legend_beside, top=True)


def curves(runs: pd.DataFrame, ax: Axes, x: str, y: str, methods: Sequence[str]) -> Axes:
    """Each method's mean of `y` against `x`, with a 95% band wherever three fits or more were usable."""
    summary = means(runs, x, y)
    for method in methods:
        line, look = summary[summary["method"] == method], ESTIMATOR_LOOKS[method.removesuffix("0")]
        if line["n"].any():
            ax.plot(line[x], line["value"], label=method.removesuffix("0"), markersize=4, **look)
            low, high = (line[end].where(line["n"] > 2) for end in ("low", "high"))
            ax.fill_between(line[x], low, high, color=look["color"], alpha=0.12, linewidth=0)
    ax.set(xlabel=_LABELS[x], ylabel=_LABELS[y])
    ax.grid(axis="y", visible=True)
    return ax


def _shade_floor(ax: Axes, floor: float | None) -> None:
    """Shade the losses that luck alone gives."""
    if floor is not None:
        ax.axhspan(0, floor, color="#BBBBBB", linewidth=0, alpha=0.6, label="noise floor", zorder=0)


def both_readings(runs: pd.DataFrame, axes: Sequence[Axes], x: str, y: str, floor: float | None = None) -> None:
    """The paper's figure twice, side by side: once for each reading of equilibration."""
    readings = {"a first-seat loss": AS_LOSSES, "a draw": EQUILIBRATED}
    for ax, (meaning, methods) in zip(axes, readings.items(), strict=True):
        curves(runs, ax, x, y, (UNCOSTED, *PLAIN, *methods))
        _shade_floor(ax, floor)
        ax.set_title(f"A pair of lists that never met is {meaning}")
        ax.set(**({"yscale": "log", "ylim": (1e-4, 1)} if y == "mse" else {"ylim": (0, 75)}))
        ax.label_outer()
    legend_beside(axes[-1])


def learning_curves(runs: pd.DataFrame, ax: Axes, floor: float | None = None) -> Axes:
    curves(runs, ax, "games", "balance_loss", runs["method"].unique().tolist())
    _shade_floor(ax, floor)
    style.log_axis(ax, runs["games"])
    ax.set(yscale="log", ylim=(0.2, 80), yticks=[0.2, 0.5, 1, 2, 5, 10, 20, 50])
    ax.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
    return legend_beside(ax)


def exploitability(runs: pd.DataFrame, ax: Axes, floor: float | None = None) -> Axes:
    """A dot per run and set of costs: its Balance Loss, and what the best list makes of it."""
    colours = style.GREY, style.BLACK, style.BLUE, style.ORANGE, style.VERMILION
    for (method, group), colour, marker in zip(
        runs.groupby("method", sort=False), colours, style.MARKERS, strict=False
    ):
        ax.plot(group["balance_loss"], group["best_list"], marker, color=colour, alpha=0.75, label=method)
    if floor is not None:
        ax.axvspan(0, floor, color="#BBBBBB", linewidth=0, alpha=0.6, label="noise floor", zorder=0)
    ax.set_xscale("symlog", linthresh=1, linscale=0.4)
    ax.set(xlabel=_LABELS["balance_loss"], ylabel=_LABELS["best_list"], xlim=(-0.2, 80), ylim=(48, 102))
    ax.set_xticks([0, 1, 3, 10, 30, 70], ["0", "1", "3", "10", "30", "70"])
    ax.grid(visible=True)
    return ax


def costs_against_strengths(costs: pd.DataFrame, strengths: pd.Series, ax: Axes) -> Axes:
    """Each estimator's costs, scaled to the same total as the true strengths, beside a bar for each of those."""
    places = np.arange(len(strengths))
    ax.bar(places, strengths, color="#DDDDDD", label="true strength")
    for offset, (method, column) in zip(np.linspace(-0.3, 0.3, costs.shape[1]), costs.items(), strict=True):
        scaled = column * strengths.sum() / (column.sum() or 1)
        ax.plot(places + offset, scaled, label=method, **{**ESTIMATOR_LOOKS[method], "linestyle": "none"})
    ax.set(xticks=places, xticklabels=strengths.index, xlabel="unit", ylabel="cost, on the scale of the strengths")
    return legend_beside(ax)
