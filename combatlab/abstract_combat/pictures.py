"""Positions, drawn: as SVG for the viewer and for a state, and round by round in a figure."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import pandas as pd

from combatlab.lab.viewer import Viewer, element

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_COLOURS = "#0072B2", "#D55E00"
_ROW = 52  # a unit's height in a picture
_LINES: dict[str, dict[str, Any]] = {"fire": {"stroke_width": 3}, "aim": {"stroke_dasharray": "4 4"}}
_ARROWS: dict[str, dict[str, Any]] = {"fire": {"ls": "-", "lw": 1.8}, "aim": {"ls": ":", "lw": 1.1}}
_STEP = 2.2  # from one round of a figure to the next; the sides stand 1 apart


def viewer(rounds: pd.DataFrame, result: float) -> Viewer:
    """A frame for each round of a game's record."""
    rows = sorted(rounds.to_dict("records"), key=itemgetter("round"))
    frames = [_drawing(list(units)) for _, units in groupby(rows, itemgetter("round"))]
    captions = [*(f"Round {number}" for number in range(1, len(frames))), "The end"]
    words, size = {1: "Blue wins", 0.5: "A draw", 0: "Red wins"}[result], _canvas(rounds["unit"].max() + 1)
    return Viewer(frames, captions, words, "Abstract combat", size=size, seconds=1.2, still=min(1, len(frames) - 1))


def picture(own: Sequence[Any], enemies: Sequence[Any]) -> str:
    """A state's units as an SVG image, with a line from each to its target."""
    units = [
        {**unit._asdict(), "side": side, "unit": index, "action": "" if unit.target is None else "aim"}
        for side, team in enumerate((own, enemies))
        for index, unit in enumerate(team)
    ]
    return Viewer([_drawing(units)], [""], "", size=_canvas(max(len(own), len(enemies)))).picture(0)


def _canvas(units: int) -> tuple[float, float]:
    return 400, _ROW * units + 10


def _drawing(units: Sequence[Any]) -> list[str]:
    lines, marks = [], []
    for unit in units:
        side, colour = unit["side"], SIDE_COLOURS[unit["side"]]
        x, y, towards = 110 + 180 * side, _ROW * (unit["unit"] + 0.5) + 5, 1 - 2 * side
        if unit["action"] in _LINES:
            ends = {"x2": x + 156 * towards, "y2": _ROW * (unit["target"] + 0.5) + 5 + 5 * towards}
            lines.append(element("line", x1=x, y1=y, stroke=colour, **ends, **_LINES[unit["action"]]))
            lines.append(element("circle", cx=ends["x2"], cy=ends["y2"], r=3, fill=colour))
        if unit["action"] == "defend":
            marks.append(element("rect", x=x - 22, y=y - 22, width=44, height=44, fill="none", stroke="black"))
        marks.append(element("circle", cx=x, cy=y, r=19, fill=colour if unit["hp"] else "#DDDDDD"))
        marks.append(element("text", f"{unit['hp']:g}", x=x, y=y + 4, fill="white", font_weight="bold"))
        notes = f"a={unit['attack']} c={unit['cooldown']}", unit["action"] and f"{unit['action']}s"
        marks += [
            element("text", note, x=x - 65 * towards, y=y + shift) for note, shift in zip(notes, (-3, 12), strict=True)
        ]
    return lines + marks


def battle(rounds: pd.DataFrame, ax: "Axes") -> "Axes":
    """A record's rounds from left to right: the units with their hit points, and orders labelled for a legend."""
    last = rounds["round"].max()
    for row in rounds.to_dict("records"):
        left = _STEP * (row["round"] - 1)
        x, y, colour, action = left + row["side"], -row["unit"], SIDE_COLOURS[row["side"]], row["action"]
        if row["hp"]:
            ax.plot(x, y, "o", markersize=25, color=colour)
            ax.text(x, y, f"{row['hp']:g}", color="white", ha="center", va="center", weight="bold", size=9)
        else:
            ax.plot(x, y, "x", markersize=9, color="grey", label="destroyed")
        if row["round"] == 1:
            ax.text(x, y - 0.36, f"a={row['attack']} c={row['cooldown']}", ha="center", va="top", size=7.5)
        if row["round"] < last and action == "defend":
            ax.plot(x, y, "s", markersize=31, color="black", fillstyle="none")
            ax.plot([], [], "s", markersize=9, color="black", fillstyle="none", label="defends")
        elif row["round"] < last and action in _ARROWS:
            look = {"color": colour, "shrinkA": 14, "shrinkB": 14, "connectionstyle": "arc3,rad=-0.15"}
            arrow = {"arrowstyle": "-|>", **look, **_ARROWS[action]}
            ax.annotate("", (left + 1 - row["side"], -row["target"]), (x, y), arrowprops=arrow)
            ax.plot([], [], color="black", label=f"{action}s", **_ARROWS[action])
    ax.set_xticks([_STEP * index + 0.5 for index in range(last)], [*(f"round {n}" for n in range(1, last)), "after"])
    ax.set(xlim=(-0.5, _STEP * (last - 1) + 1.5), ylim=(-rounds["unit"].max() - 0.7, 0.5), yticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.tick_params(length=0)
    return ax
