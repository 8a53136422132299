"""Drawings of battles and of search trees."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from combatlab.abstract_combat.walkthrough import Node
from combatlab.lab.style import BLACK, BLUE, GREY, VERMILION

SIDE_COLOURS = (BLUE, VERMILION)
_ARROWS = {"fire": {"linestyle": "-", "linewidth": 1.8}, "aim": {"linestyle": ":", "linewidth": 1.1}}
_STEP = 2.2  # from one round to the next; the sides stand 1 apart


def battle(transcript: pd.DataFrame, ax: Axes) -> Axes:
    """Each round from left to right: the units with their hit points, and the orders that they are given."""
    for row in transcript.itertuples():
        left = _STEP * (row.round - 1)
        x, y, colour = left + row.side, -row.unit, SIDE_COLOURS[row.side]
        if row.hp:
            ax.plot(x, y, "o", markersize=25, color=colour)
            ax.text(x, y, f"{row.hp:g}", color="white", ha="center", va="center", weight="bold", size=9)
        else:
            ax.plot(x, y, "x", markersize=9, color=GREY)
        if row.round == 1:
            ax.text(x, y - 0.36, f"a={row.attack} c={row.cooldown}", ha="center", va="top", size=7.5)
        if row.action == "defend":
            ax.plot(x, y, "s", markersize=31, markerfacecolor="none", markeredgecolor=BLACK)
        elif row.action in _ARROWS:
            look = {"color": colour, "shrinkA": 14, "shrinkB": 14, "connectionstyle": "arc3,rad=-0.15"}
            arrow = {"arrowstyle": "-|>", **look, **_ARROWS[row.action]}
            ax.annotate("", (left + 1 - row.side, -row.target), (x, y), arrowprops=arrow)
    rounds = transcript["round"].max()
    ax.set_xticks(
        [_STEP * index + 0.5 for index in range(rounds)], [*(f"round {n}" for n in range(1, rounds)), "after"]
    )
    ax.set(xlim=(-0.5, _STEP * (rounds - 1) + 1.5), ylim=(-transcript["unit"].max() - 0.7, 0.5), yticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.tick_params(length=0)
    return ax


def battle_key() -> list[Line2D | Patch]:
    arrows = [Line2D([], [], color=BLACK, label=f"{action}s", **look) for action, look in _ARROWS.items()]  # type: ignore[arg-type]
    destroyed = Line2D([], [], color=GREY, marker="x", linestyle="none", label="destroyed")
    return [*arrows, Rectangle((0, 0), 1, 1, fill=False, label="defends"), destroyed]


def tree(root: Node, ax: Axes) -> Axes:
    """A search tree with the value of every position."""

    def draw(node: Node, level: int, left: float, width: float) -> float:
        x, share = left + width / 2, width / max(1, len(node.children))
        for index, child in enumerate(node.children):
            ax.plot([x, draw(child, level + 1, left + index * share, share)], [level, level + 1], color=GREY, lw=0.8)
        colour = "white" if node.side is None else SIDE_COLOURS[node.side]
        box = {"boxstyle": "round", "facecolor": colour, "edgecolor": GREY}
        ink = BLACK if node.side is None else "white"
        ax.text(x, level, str(round(node.value)), color=ink, ha="center", va="center", size=8, bbox=box)
        return x

    draw(root, 0, 0, 1)
    levels = round(ax.dataLim.y1)
    names = [f"round {level // 2 + 1}: {'replies' if level % 2 else 'commits'}" for level in range(levels)]
    ax.set_yticks(range(levels + 1), [*names, "evaluation"])
    ax.set(xlim=(0, 1), ylim=(levels + 0.4, -0.4), xticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.tick_params(length=0)
    return ax


def tree_key() -> list[Patch]:
    names = ("the searcher moves, and maximises", "the enemy moves, and minimises")
    return [Patch(color=colour, label=name) for colour, name in zip(SIDE_COLOURS, names, strict=True)]
