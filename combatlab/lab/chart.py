"""The one chart of estimates with their intervals."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from combatlab.lab import style


def chart(
    summary: pd.DataFrame,
    x: str,
    *,
    hue: str | None = None,
    panels: str | None = None,
    kind: Literal["lines", "dots", "bars"] = "lines",
    paper: str | float | None = None,
    neutral: float | None = None,
    log: bool = False,
    xlabel: str | None = None,
    ylabel: str = "",
    limits: tuple[float, float] | None = None,
    colours: Mapping[Any, str] | None = None,
    columns: int = 3,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw a summary's `value`, from `low` to `high`, against its column `x`.

    `hue` and `panels` name the columns that part it into colours and into panels, `columns` to a row. `dots` lie on
    their side, a row for each `x`; `ylabel` and `limits` belong to the values whichever way they lie. `paper` is the
    column of the paper's own values, or its one value; `neutral` gets a grey line; `log` is for a numeric `x`.
    A row whose `stalemates` are over a half is ringed. Given `ax`, or one for each panel, the legend is left to the
    caller: see `style.legend_below`.
    """
    parts = list(summary.groupby(panels, sort=False)) if panels else [("", summary)]
    hues = list(summary[hue].unique()) if hue else [None]
    if ax is None:
        across, down = min(len(parts), columns), -(-len(parts) // columns)
        height = max(2.4, 1.6 + 0.17 * summary[x].nunique() * (0.8 + len(hues) / 2)) if kind == "dots" else 3.5
        size = (max(6.5, 1 + 3.2 * across), height * down)
        axes = list(plt.subplots(down, across, figsize=size, sharey=True, squeeze=False)[1].flat)
        for spare in axes[len(parts) :]:
            spare.remove()
    else:
        axes = [ax] if isinstance(ax, Axes) else list(ax)
    numeric = kind == "lines" and pd.api.types.is_numeric_dtype(summary[x])
    places = {label: label if numeric else place for place, label in enumerate(summary[x].unique())}
    looks = list(zip(hues, itertools.cycle(style.COLOURS[:7]), itertools.cycle(style.MARKERS)))
    step = {"lines": 0, "dots": 0.6, "bars": 0.8}[kind] / len(hues)

    for (title, part), panel in zip(parts, axes, strict=False):
        for index, (name, colour, marker) in enumerate(looks):
            rows = part[part[hue] == name] if hue else part
            rows = rows.sort_values(x) if numeric else rows
            at = np.array([places[label] for label in rows[x]], float) + step * (index - (len(hues) - 1) / 2)
            label = str(name) if hue else "ours, 95% interval" if paper is not None else None
            look = {"color": (colours or {}).get(name, colour), "label": label}
            if len(rows):
                _series(panel, kind, at, rows, step, marker, look, paper if isinstance(paper, str) else None)
        rule = panel.axvline if kind == "dots" else panel.axhline
        if neutral is not None:
            rule(neutral, color=style.GREY, linewidth=0.8, zorder=1)
        if paper is not None and not isinstance(paper, str):
            rule(paper, color=style.BLACK, linestyle=":", label="paper")
        labels, values = (panel.yaxis, panel.xaxis) if kind == "dots" else (panel.xaxis, panel.yaxis)
        if log:
            style.log_axis(panel, places)
        elif not numeric or (len(places) <= 12 and pd.api.types.is_integer_dtype(summary[x])):
            labels.set_ticks(list(places.values()), [str(label) for label in places])
        labels.set_label_text(xlabel if xlabel is not None else "" if kind == "dots" else x.replace("_", " "))
        values.set_label_text(ylabel)
        values.grid(visible=True)
        if limits:
            (panel.set_xlim if kind == "dots" else panel.set_ylim)(*limits)
        if kind == "dots":
            panel.set_ylim(len(places) - 0.5, -0.5)
        if panels:
            panel.set_title(title if isinstance(title, str) else f"{panels.replace('_', ' ')}: {title}")
        if ax is None and axes.index(panel) % columns:
            panel.set_ylabel("")
    figure = cast(Figure, axes[0].figure)
    if ax is None:
        style.legend_below(figure)
    return figure


def _series(
    ax: Axes, kind: str, at: Any, rows: pd.DataFrame, width: float, marker: str, look: dict[str, Any], paper: str | None
) -> None:
    def pair(values: Any) -> tuple[Any, Any]:
        return (values, at) if kind == "dots" else (at, values)

    errors: dict[str, Any] = {"xerr" if kind == "dots" else "yerr": style.error_bars(rows), "capsize": 2}
    if kind == "bars":
        ax.bar(at, rows["value"], width, **errors, **look)
    else:
        x, y = pair(rows["value"])
        ax.errorbar(x, y, marker=marker, linestyle="" if kind == "dots" else "-", **errors, **look)
    if paper and rows[paper].notna().any():
        own = {"color": look["color"]} if kind == "lines" else {}  # on a shared x, only colour tells whose it is
        ax.plot(*pair(rows[paper].astype(float)), **style.PAPER_MARK | own)
    if "stalemates" in rows and (hollow := rows["stalemates"] > 0.5).any():
        ax.plot(*pair(rows["value"].where(hollow)), **style.STALEMATE_MARK)
