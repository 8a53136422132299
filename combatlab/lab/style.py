"""One look for every figure, with the colour-blind-safe palette of Okabe and Ito."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:  # the colours must load without matplotlib
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, YELLOW = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#000000",
    "#F0E442",
)
GREY = "#777777"
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")

STALEMATE_MARK: dict[str, Any] = {
    "marker": "o",
    "markersize": 12,
    "markerfacecolor": "none",
    "color": "red",
    "linestyle": "none",
    "label": "over half are stalemates",
}
# How a paper's own value is marked wherever it is drawn beside ours.
PAPER_MARK: dict[str, Any] = {"marker": "x", "color": BLACK, "linestyle": "none", "label": "paper", "zorder": 5}


def use_style() -> None:
    from cycler import cycler
    from matplotlib import rcParams

    rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 11,
            "axes.axisbelow": True,
            "figure.constrained_layout.use": True,
            "figure.figsize": (7, 4),
            "figure.dpi": 100,
            "font.size": 10,
            "grid.color": "#E4E4E4",
            "image.cmap": "cividis",
            "legend.frameon": False,
            "lines.markersize": 5,
            "pdf.fonttype": 42,  # journals refuse Type 3 fonts
            "svg.hashsalt": "combatlab",
        }
    )


def error_bars(summary: pd.DataFrame) -> np.ndarray:
    """A summary's intervals in the form that `Axes.errorbar` takes."""
    lengths = np.array([summary["value"] - summary["low"], summary["high"] - summary["value"]], dtype=float)
    return np.where(np.isfinite(lengths), lengths.clip(min=0), np.nan)


def log_axis(ax: Axes, values: Iterable[float]) -> None:
    """A logarithmic x axis with a tick at each of the values that were tried, and no others."""
    from matplotlib.ticker import EngFormatter, NullLocator

    ticks = sorted(set(values))
    ax.set_xscale("log")
    ax.set_xticks(ticks, [EngFormatter(sep="")(tick) if tick >= 1000 else f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def legend_beside(ax: Axes, *, top: bool = False, **options: Any) -> Axes:
    """A legend to the right of the axes, where it covers nothing; none if there is nothing to name."""
    if options.get("handles") or ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left" if top else "center left", bbox_to_anchor=(1, 1 if top else 0.5), **options)
    return ax


def legend_below(figure: Figure, handles: Sequence[Artist] | None = None, columns: int | None = None) -> None:
    """One legend under all panels, where it covers nothing; by default it names each labelled line once."""
    if handles is None:
        labelled = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
        entries = {label: handle for panel in labelled for handle, label in panel}
    else:
        entries = {str(handle.get_label()): handle for handle in handles}
    if entries:
        fitting = int(figure.get_figwidth() / (0.6 + 0.08 * max(map(len, entries))))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns or max(1, fitting))
