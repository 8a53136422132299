"""Figures of results: the arena against the real engine, Figs. 12 to 14, and the variants of TestRobot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.projections.polar import PolarAxes

from combatlab.lab.stats import select
from combatlab.lab.style import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    PAPER_MARK,
    SKY,
    VERMILION,
    error_bars,
    legend_beside,
)
from combatlab.robocode.games import Recording
from combatlab.robocode.rules.state import HEIGHT, WIDTH
from combatlab.robocode.walkthrough import colours_of, draw_frame

TITLES = {
    "total": "Total score",
    "survival": "Survival",
    "bullet_damage": "Bullet damage",
    "bullet_bonus": "Bullet bonus",
    "firsts": "Rounds won",
    "seconds": "Seconds",
    "thirds": "Thirds",
}


def paths(real: pd.DataFrame, ours: pd.DataFrame, ax: Axes) -> Axes:
    """Each robot's path in the real engine, with the arena's drawn over it."""
    for name, colour in colours_of(real["robot"].unique()).items():
        path = select(real, robot=name)
        ax.plot(path["x"], path["y"], color=colour, linewidth=4, alpha=0.5, label=f"{name}, real")
    for slot, (_, path) in enumerate(ours.groupby("robot")):
        ax.plot(path["x"], path["y"], color=BLACK, linewidth=0.7, label="" if slot else "the arena")
    ax.set(xlim=(0, WIDTH), ylim=(0, HEIGHT), xlabel="x (pixels)", ylabel="y (pixels)", aspect="equal")
    return legend_beside(ax)


def score_gaps(compared: pd.DataFrame, ax: Axes) -> Axes:
    """Every mean score of the arena less the real engine's, in standard errors."""
    lineups = compared["lineup"].unique().tolist()
    ax.axvspan(-2, 2, color=SKY, alpha=0.2, linewidth=0)
    ax.plot(compared["t"], compared["lineup"].map(lineups.index), "o", color=BLUE, alpha=0.5)
    ax.set_yticks(range(len(lineups)), [name if name.count("+") == 1 else "melee of six" for name in lineups])
    ax.set(xlabel="arena less real engine (standard errors)", ylabel="line-up")
    ax.invert_yaxis()
    return ax


def duel_bars(compared: pd.DataFrame, column: str, ax: Axes) -> Axes:
    """One panel of Fig. 12: mean scores, the middle 95% of battles, and the paper's one battle."""
    rows = select(compared, column=column)
    own = rows["robot"] == "TestRobot"
    for side, shift, colour, label in ((rows[own], -0.2, SKY, "TestRobot"), (rows[~own], 0.2, VERMILION, "opponent")):
        x = np.arange(len(side)) + shift
        ax.bar(x, side["value"], 0.4, color=colour, label=label)
        ax.vlines(x, side["battle_low"], side["battle_high"], color=GREY, label="95% of battles" if shift > 0 else "")
        ax.plot(x, side["paper"], **{**PAPER_MARK, "label": "paper" if shift > 0 else ""}, clip_on=False)
    ax.set_xticks(range(own.sum()), rows.loc[own, "opponent"], rotation=35, ha="right")
    ax.set(ylabel=TITLES[column].lower())
    return ax


def score_spread(played: pd.DataFrame, reported: pd.DataFrame, ax: Axes) -> Axes:
    """TestRobot's share of the score in each of our battles, and in the paper's."""
    totals = reported.groupby("opponent", sort=False)["total"]
    shares = 100 * totals.first() / totals.sum()
    for place, opponent in enumerate(shares.index):
        ours = select(played, opponent=opponent, robot="TestRobot")["share"]
        counts, edges = np.histogram(ours, np.arange(0, 100.5, 0.5))
        heights = 0.8 * counts / counts.max()
        ax.stairs(place - heights, edges, baseline=place, fill=True, color=SKY, label="" if place else "our battles")
    ax.plot(shares, np.arange(len(shares)) - 0.1, **PAPER_MARK)
    ax.set_yticks(range(len(shares)), shares.index)
    ax.set(xlabel="TestRobot's share of the score (%)", ylabel="opponent", xlim=(0, 100), ylim=(len(shares) - 0.8, -1))
    ax.grid(axis="y")
    return legend_beside(ax)


def snapshot(recording: Recording, tick: int, ax: Axes) -> Axes:
    """Fig. 13: the field at one tick."""
    ax.imshow(np.asarray(draw_frame(recording, tick, 1.5).convert("RGB")), extent=(0, WIDTH, 0, HEIGHT))
    ax.set(xlabel="x (pixels)", ylabel="y (pixels)")
    return ax


def melee_radar(compared: pd.DataFrame, source: str, columns: Sequence[str], ax: PolarAxes) -> Axes:
    """Fig. 14, from the column `source`. Each spoke runs to the largest number on it, the paper's or ours."""
    values = compared.pivot_table(source, "robot", "column", sort=False)[list(columns)]
    largest = compared.groupby("column")[["paper", "value"]].max().max(axis="columns")[list(columns)]
    angles = np.linspace(0, 2 * np.pi, len(columns) + 1)
    for (name, colour), marker in zip(colours_of(values.index).items(), MARKERS, strict=False):
        shares = (values.loc[name] / largest).tolist()
        ax.plot(angles, [*shares, shares[0]], color=colour, marker=marker, markersize=4, label=name)
    ax.set_theta_zero_location("N")
    ax.set_theta_direction(-1)
    ax.set_xticks(angles[:-1], [f"{TITLES[column]}\n{largest[column]:,.0f}" for column in columns], fontsize=9)
    ax.set_yticks([0.25, 0.5, 0.75, 1], [""] * 4)
    ax.tick_params(pad=24)
    return ax


def variants(summary: pd.DataFrame, label: str, title: str, ax: Axes) -> Axes:
    """A group of points for each opponent, one for each variant of TestRobot, with 95% intervals."""
    groups = summary.groupby("variant", sort=False)
    for place, (name, rows) in enumerate(groups):
        x = np.arange(len(rows)) + 0.7 * ((place + 0.5) / len(groups) - 0.5)
        style: dict[str, Any] = {
            "color": COLOURS[place % len(COLOURS)],
            "marker": MARKERS[place % len(MARKERS)],
            "linestyle": "none",
        }
        ax.errorbar(x, rows["value"], error_bars(rows), label=name, **style)
    opponents = summary["opponent"].unique()
    ax.set_xticks(range(len(opponents)), opponents, fontsize=9)
    ax.set_xticks(np.arange(len(opponents) - 1) + 0.5, minor=True)
    ax.tick_params(axis="x", which="both", length=0)
    ax.grid(axis="x", which="minor")
    ax.grid(axis="y")
    ax.set(xlabel="opponent", ylabel=label)
    return legend_beside(ax, title=title)


def gains(summary: pd.DataFrame, ax: Axes) -> Axes:
    """A group of points for each reading, one for each `rule`, with 95% intervals."""
    rules = summary.groupby("rule", sort=False)
    for place, (rule, rows) in enumerate(rules):
        x = np.arange(len(rows)) + 0.6 * ((place + 0.5) / len(rules) - 0.5)
        ax.errorbar(x, rows["value"], error_bars(rows), fmt=MARKERS[place], color=COLOURS[place], label=rule)
    readings = summary["reading"].unique()
    ax.set_xticks(range(len(readings)), [name.replace(" the ", "\nthe ") for name in readings], fontsize=9)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.grid(axis="y")
    return ax
