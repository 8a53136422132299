"""Playing every reading of what a paper leaves open, as a specification curve (Simonsohn, Simmons and Nelson, 2020).

1. List the open points and their choices.
2. Split the paper's numbers into *fingerprints*, on which no conclusion rests, and the rest.
3. Play every combination, or a seeded sample, and rank them by their fit to the fingerprints.
4. On fresh seeds, test the conclusions under the plain reading and the few that fit best.
5. Draw the headline quantity under each reading. A number that was used for fitting is no evidence for the paper.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from combatlab.lab import style
from combatlab.lab.stats import Z

PLAIN = 0  # the number of the reading that takes each point's first choice


class Point(NamedTuple):
    """Something that a paper leaves open. The plain choice comes first; the text speaks against the `contradicted`."""

    name: str
    choices: Sequence[Any]
    contradicted: Collection[Any] = ()


def combinations(points: Sequence[Point], sample: int | None = None, seed: int = 0) -> dict[int, dict[str, Any]]:
    """Each reading's choices, by its number: all of them, or the plain one and others at random, `sample` in all."""
    shape = [len(point.choices) for point in points]
    numbers = list(range(math.prod(shape)))
    if sample is not None:  # a larger sample of the same seed holds the smaller one, and so its games
        numbers = [PLAIN, *sorted(np.random.default_rng(seed).permutation(numbers[1:])[: sample - 1].tolist())]
    return {
        number: {p.name: p.choices[int(i)] for p, i in zip(points, np.unravel_index(number, shape), strict=True)}
        for number in numbers
    }


def rank(fingerprints: pd.DataFrame, points: Sequence[Point]) -> pd.DataFrame:
    """A row for each reading, best first: `reading`, its choices, `contradicted` and `misfit`.

    `fingerprints` has a row for each reading and fingerprint, with the columns `reading`, `value` (ours), `paper`, and
    `margin`, half the paper's own 95% interval. The misfit is the root mean square of the gaps, in the paper's standard
    errors: near 1 is as close as its own games allow.
    """
    gaps = (fingerprints["value"] - fingerprints["paper"]) / (fingerprints["margin"] / Z)
    misfits = (gaps**2).fillna(math.inf).groupby(fingerprints["reading"]).mean() ** 0.5
    every = combinations(points)
    rows = [
        {
            "reading": number,
            **every[number],
            "contradicted": any(every[number][point.name] in point.contradicted for point in points),
            "misfit": misfit,
        }
        for number, misfit in misfits.items()
    ]
    return pd.DataFrame(rows).sort_values(["misfit", "reading"], ignore_index=True)


def to_test(ranked: pd.DataFrame, best: int = 3) -> list[int]:
    """The readings under which to test the conclusions: the plain one, and the `best` that fit."""
    return list(dict.fromkeys([PLAIN, *ranked["reading"].head(best).tolist()]))


def in_words(choices: Mapping[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')}: {choice}" for name, choice in choices.items())


def figure(
    headline: pd.DataFrame,
    ranked: pd.DataFrame,
    points: Sequence[Point],
    label: str,
    *,
    paper: float | None = None,
    neutral: float | None = None,
    best: int = 3,
) -> Figure:
    """The headline quantity under each reading, sorted, above its misfit and a grid of its choices.

    `headline` is a summary with a row for each `reading`, `ranked` comes from `rank`, and `label` names the quantity.
    """
    curve = headline.reindex(columns=["reading", "value", "low", "high", "stalemates"]).merge(
        ranked, on="reading", suffixes=("", " of the fit")
    )
    curve = curve.sort_values(["value", "reading"], ignore_index=True)
    kinds = np.select([curve["reading"] == PLAIN, curve["reading"].isin(ranked["reading"].head(best))], [1, 2], 0)
    lines = sum(len(point.choices) + 0.6 for point in points)
    heights = [2.6, 1.1, 0.17 * lines]
    drawn, (top, middle, bottom) = plt.subplots(3, sharex=True, figsize=(9, sum(heights) + 0.8), height_ratios=heights)
    size = float(np.clip(400 / len(curve), 2, 5))
    looks = [
        {"label": "other readings", "color": style.GREY, "marker": "o", "markersize": size},
        {"label": "the plain reading", "color": style.BLUE, "marker": "s", "markersize": 6},
        {"label": "best fits", "color": style.VERMILION, "marker": "D", "markersize": 5},
    ]
    for kind, look in enumerate(looks):
        if len(rows := curve[kinds == kind]):
            top.errorbar(rows.index, rows["value"], style.error_bars(rows), linestyle="none", elinewidth=0.8, **look)
            middle.plot(rows.index, rows["misfit"], linestyle="none", **look | {"label": None})
            _draw_choices(rows, points, bottom, look | {"label": None})
    if (hollow := curve["stalemates"] > 0.5).any():
        top.plot(curve["value"][hollow], **style.STALEMATE_MARK)
    if paper is not None:
        top.axhline(paper, color=style.BLACK, linestyle="--", linewidth=1, label="paper")
    if neutral is not None:
        top.axhline(neutral, color=style.GREY, linewidth=0.8)
    top.set_ylabel(label)
    middle.set_ylabel("misfit to the\nfingerprints\n(standard errors)")
    middle.set_ylim(bottom=0)
    note = " (* the text contradicts this choice)" if any(point.contradicted for point in points) else ""
    bottom.set(xticks=[], xlabel=f"{len(curve)} readings, sorted{note}", ylim=(lines - 0.8, -0.8))
    style.legend_below(drawn)
    return drawn


def _draw_choices(rows: pd.DataFrame, points: Sequence[Point], ax: Axes, look: dict[str, Any]) -> None:
    ticks: dict[float, str] = {}
    for gap, point in enumerate(points):
        for choice in point.choices:
            line, chosen = len(ticks) + 0.6 * gap, rows.index[[value == choice for value in rows[point.name]]]
            ticks[line] = in_words({point.name: choice}) + "*" * (choice in point.contradicted)
            ax.plot(chosen, [line] * len(chosen), linestyle="none", **look)
    ax.set_yticks(list(ticks), list(ticks.values()), fontsize=8)
    ax.grid(axis="y", visible=True)
