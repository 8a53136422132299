"""The paper's geometry, measured: on an exact circle, and on the paths that robots really drove."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from combatlab.robocode.players.geometry import along_arc, arc_centre, arc_radius, radar_offset

Point = tuple[float, float]


class Tangents(NamedTuple):
    """Fig. 11: a tank drives from B to C round the centre A. The tangents BD and EF meet at E."""

    radius: float
    points: dict[str, Point]
    arc: list[Point]

    def angle(self, name: str) -> float:
        """An angle such as "BAC", in radians, measured from the points."""
        one, corner, other = (complex(*self.points[letter]) for letter in name)
        return abs(float(np.angle((one - corner) / (other - corner))))


def tangents(arc: float, turn: float, heading: float = 0.3) -> Tangents:
    """The figure for an arc of that length, along which the heading turns right by `turn`, less than pi."""
    radius = arc_radius(arc, turn)
    centre = arc_centre(0.0, 0.0, heading, radius)
    b = (-centre[0], -centre[1])
    path = [along_arc(*b, heading, arc, turn, share) for share in np.linspace(0, 1, 40)]
    directions = np.array([[math.sin(h), math.cos(h)] for h in (heading, heading + turn)])
    to_e = float(np.linalg.solve(directions.T, np.subtract(path[-1], b))[0])
    e, d = (along_arc(*b, heading, length, 0.0, 1.0) for length in (to_e, to_e + radius / 2))
    f = along_arc(*path[-1], heading + turn, radius / 2, 0.0, 1.0)
    return Tangents(radius, {"A": (0.0, 0.0), "B": b, "C": path[-1], "D": d, "E": e, "F": f}, path)


def steady_arcs(trace: pd.DataFrame, robot: str, least_ticks: int = 12) -> pd.DataFrame:
    """The stretches that a robot drove on one circle, with R = arc / angle and the centre that follows from it.

    `fitted_radius` is that of the circle through the stretch's first, middle and last points.
    """
    path = trace[trace["robot"] == robot]
    turns = np.diff(np.unwrap(path["heading"]), prepend=np.nan)
    path = path.assign(turn=turns)[(np.abs(turns) > 1e-6) & (path["velocity"] != 0)]
    radii = np.array([arc_radius(arc, turn) for arc, turn in zip(path["velocity"], path["turn"], strict=True)])
    breaks = (np.abs(np.diff(radii, prepend=np.inf)) > 1e-6) | (path["tick"].diff() != 1)
    rows = []
    for _, stretch in path.assign(radius=radii).groupby(breaks.cumsum()):
        if len(stretch) >= least_ticks:
            last = stretch.iloc[-1]
            centre = arc_centre(last["x"], last["y"], last["heading"] + last["turn"] / 2, last["radius"])
            a, b, c = (complex(*stretch[["x", "y"]].iloc[row]) for row in (0, len(stretch) // 2, -1))
            fitted = abs(a - c) / (2 * abs(math.sin(np.angle((a - b) / (c - b)))))
            rows.append((stretch["tick"].iloc[0], last["tick"], *centre, abs(last["radius"]), fitted))
    return pd.DataFrame(rows, columns=["first_tick", "last_tick", "x", "y", "radius", "fitted_radius"])


def radar_track(trace: pd.DataFrame) -> pd.DataFrame:
    """For each tick of a duel, the first robot's radar heading and the direction of the second, in degrees."""
    own, other = (trace.iloc[slot::2].reset_index(drop=True) for slot in (0, 1))
    target = np.unwrap(np.arctan2(other["x"] - own["x"], other["y"] - own["y"]))
    offsets = [
        radar_offset(direction, 0.0, radar) for direction, radar in zip(target, own["radar_heading"], strict=True)
    ]
    return pd.DataFrame({"tick": own["tick"], "radar": np.degrees(target - offsets), "target": np.degrees(target)})
