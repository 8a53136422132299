"""The paper's explanatory figures, 1 to 11 and 15 to 17, drawn with the search and the geometry that its robot uses."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Arc, Circle, Rectangle, Wedge

from combatlab.lab.style import BLACK, BLUE, COLOURS, GREEN, GREY, ORANGE, SKY, VERMILION, legend_beside
from combatlab.robocode.experiments.measures import Point, Tangents
from combatlab.robocode.players.geometry import along_arc, radar_offset
from combatlab.robocode.players.tree import FIRST_LEAF, RADII
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, ROBOT_SIZE, WIDTH

_FAINT = "#D0D0D0"


def _bound(value: float) -> str:
    return f"{value:g}" if math.isfinite(value) else "∞" if value > 0 else "-∞"


def game_tree(search: pd.DataFrame, ax: Axes, *, searched: bool = True) -> Axes:
    """A snapshot from `search_tree`: each node's value so far and its window. Without `searched`, the bare tree."""
    x = np.arange(len(search)) + search["parent"].to_numpy(float)  # a wider gap between leaves of different parents
    for node in reversed(range(FIRST_LEAF)):
        x[node] = x[search["parent"] == node].mean()
    for node, row in enumerate(search.itertuples()):
        reached, pruned = not searched or row.status in ("settled", "open"), searched and row.status == "pruned"
        colour = (BLACK if row.layer == 1 else VERMILION if row.layer % 2 else BLUE) if reached else _FAINT
        if row.parent >= 0:
            edge = ([x[node], x[row.parent]], [row.layer, row.layer + 1])
            ax.plot(*edge, color=GREY if reached else _FAINT, linestyle="--" if pruned else "-", linewidth=1)
            if pruned and search["status"][row.parent] != "pruned":
                ax.plot(*np.mean(edge, axis=1), "X", color=BLACK, markersize=9)
        filled = row.layer > 1 and searched and row.status == "settled"
        known = row.layer == 1 or (searched and math.isfinite(row.value))
        box = {"boxstyle": "square", "facecolor": colour if filled else "white", "edgecolor": colour}
        ink = "white" if filled else BLACK if reached else GREY
        ax.text(
            x[node], row.layer, f"{row.value:g}" if known else "    ", ha="center", va="center", color=ink, bbox=box
        )
        if searched and reached and row.layer > 1:
            window = f"\N{GREEK SMALL LETTER ALPHA} {_bound(row.alpha)}\nβ {_bound(row.beta)}"
            ax.annotate(window, (x[node], row.layer), (17, 0), textcoords="offset points", va="center", fontsize=8)
    ax.set(xlim=(x.min() - 0.6, x.max() + 0.8), ylim=(0.6, 5.4), xlabel="leaf", ylabel="layer")
    ax.set_xticks(x[FIRST_LEAF:], [str(leaf) for leaf in range(1, 10)])
    ax.set_yticks(range(1, 6), ["1 radius", "2 min", "3 max", "4 min", "5 max"])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if searched:
        keys = [
            Line2D([], [], marker="s", color=GREY, linestyle="none", label="settled"),
            Line2D([], [], marker="s", color=GREY, linestyle="none", fillstyle="none", label="being searched"),
            Line2D([], [], marker="X", color=BLACK, linestyle="none", label="pruned"),
        ]
        ax.legend(handles=keys, loc="upper left", fontsize=8, borderpad=0)
    return ax


def _field(ax: Axes) -> Axes:
    ax.set(xlabel="x (pixels)", ylabel="y (pixels)", aspect="equal")
    return ax


def _tank(ax: Axes, at: Point, colour: str, label: str) -> None:
    ax.add_patch(Rectangle((at[0] - HALF_SIZE, at[1] - HALF_SIZE), ROBOT_SIZE, ROBOT_SIZE, color=colour, label=label))


def confrontation(field: Axes, close_up: Axes) -> None:
    """Fig. 1: the red tank's nine ways to a small area on the side of the blue one."""
    red, blue, chord = (220.0, 180.0), (560.0, 420.0), 2 * min(RADII)
    direction = math.atan2(blue[0] - red[0], blue[1] - red[1])
    goal = along_arc(*red, direction, chord, 0.0, 1.0)
    _tank(field, red, VERMILION, "attacker")
    _tank(field, blue, BLUE, "defender")
    field.add_patch(Circle(goal, 10, facecolor="white", edgecolor=BLACK, label="area to reach"))
    field.axhline(red[1], color=_FAINT, zorder=0)
    field.axvline(red[0], color=_FAINT, zorder=0)
    _field(field).set(xlim=(0, WIDTH), ylim=(0, HEIGHT), title="The field")
    legend_beside(field)
    for radius, colour in zip(RADII, [*COLOURS, GREY], strict=True):
        half_angle = math.asin(chord / 2 / radius)
        lengths = np.linspace(0, 2 * half_angle * radius, 50)
        path = [along_arc(*red, direction - half_angle, 1.0, 1 / radius, length) for length in lengths]
        close_up.plot(*np.transpose(path), color=colour, linewidth=1, label=f"{radius:g}")
    close_up.plot(*red, "s", color=VERMILION, markersize=9)
    close_up.plot(*goal, "o", color=BLACK, markerfacecolor="white", markersize=9)
    _field(close_up).set(title="The nine paths")
    legend_beside(close_up, title="radius")


def game_circles(trace: pd.DataFrame, circles: pd.DataFrame, ax: Axes) -> Axes:
    """Fig. 9: both robots' paths, and the circles that TestRobot drove along."""
    shown = trace[trace["tick"] <= circles["last_tick"].max()]
    for (name, path), colour in zip(shown.groupby("robot", sort=False), (BLUE, VERMILION), strict=True):
        ax.plot(path["x"], path["y"], color=colour, linewidth=2, label=name)
        ax.plot(path["x"].iloc[0], path["y"].iloc[0], "s", color=colour)
    for number, (circle, colour) in enumerate(zip(circles.itertuples(), (GREEN, ORANGE, SKY), strict=False), 1):
        label = f"game circle {number}: radius {circle.radius:.0f}"
        ax.add_patch(Circle((circle.x, circle.y), circle.radius, fill=False, color=colour, linestyle="--", label=label))
    _field(ax).set(xlim=(0, WIDTH), ylim=(0, HEIGHT))
    return legend_beside(ax)


def _angle_mark(ax: Axes, at: Point, start: float, turn: float, radius: float, colour: str, label: str = "") -> None:
    """An arc from the heading `start` through `turn`, clockwise if that is positive."""
    low, high = sorted((90 - math.degrees(start), 90 - math.degrees(start + turn)))
    ax.add_patch(Arc(at, 2 * radius, 2 * radius, theta1=low, theta2=high, color=colour, linewidth=2, label=label))


def radar_angles(heading: float, bearing: float, radar_heading: float, ax: Axes) -> Axes:
    """Fig. 10: the angles, given in degrees, from which the radar's turn back follows."""
    body, seen, radar = np.radians([heading, bearing, radar_heading])
    offset, origin = radar_offset(body, seen, radar), (0.0, 0.0)
    for direction, name in ((0.0, "north"), (body, "body"), (radar, "radar"), (body + seen, "")):
        ax.annotate("", along_arc(*origin, direction, 190.0, 0.0, 1.0), origin, arrowprops={"arrowstyle": "->"})
        ax.text(*along_arc(*origin, direction, 215.0, 0.0, 1.0), name, ha="center", va="center")
    _tank(ax, origin, BLUE, "")
    _tank(ax, along_arc(*origin, body + seen, 215.0, 0.0, 1.0), VERMILION, "")
    _angle_mark(ax, origin, 0, body, 50, GREY, f"heading {heading:g}°")
    _angle_mark(ax, origin, 0, radar, 80, ORANGE, f"radar heading {radar_heading:g}°")
    _angle_mark(ax, origin, body, seen, 110, VERMILION, f"bearing {bearing:g}°")
    _angle_mark(ax, origin, radar, offset, 140, GREEN, f"turn back {math.degrees(offset):.0f}°")
    edges = sorted(90 - np.degrees([radar, radar + 2 * offset]))
    ax.add_patch(Wedge(origin, 190, *edges, color=GREEN, alpha=0.15, linewidth=0, label="next sweep, twice that"))
    _field(ax).set(xlim=(-250, 250), ylim=(-250, 250))
    return legend_beside(ax)


def radar_lock(lock: pd.DataFrame, ax: Axes) -> Axes:
    """The radar's heading and the target's direction, tick by tick."""
    ax.plot(lock["tick"], lock["radar"], color=BLUE, linewidth=1, marker=".", label="radar")
    ax.plot(lock["tick"], lock["target"], color=VERMILION, label="target")
    ax.set(xlabel="tick", ylabel="direction (degrees)")
    return legend_beside(ax)


def tangent_proof(figure: Tangents, ax: Axes) -> Axes:
    """Fig. 11: the angle at the centre equals the angle between the tangents."""
    points = figure.points
    ax.add_patch(Circle(points["A"], figure.radius, fill=False, color=_FAINT))
    for line, colour in (("BAC", GREY), ("BD", BLUE), ("EF", BLUE)):
        ax.plot(*np.transpose([points[name] for name in line]), color=colour, linewidth=1)
    ax.plot(*np.transpose(figure.arc), color=VERMILION, linewidth=3, label="arc BC")
    for corner, start, name, colour in (("A", "B", "BAC", GREEN), ("E", "D", "CED", ORANGE)):
        direction = math.atan2(*np.subtract(points[start], points[corner]))
        label = f"∠{name} = {math.degrees(figure.angle(name)):.1f}°"
        _angle_mark(ax, points[corner], direction, figure.angle(name), figure.radius / 5, colour, label)
    for name, point in points.items():
        ax.plot(*point, "o", color=BLACK, markersize=3)
        ax.annotate(name, point, (-11, -11) if name in "AB" else (-9, 5), textcoords="offset points")
    ax.margins(0.1)  # room for the letters
    return legend_beside(_field(ax))
