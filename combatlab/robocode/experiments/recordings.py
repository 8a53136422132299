"""Recordings of the real engine, and how far the arena is from them."""

from pathlib import Path

import numpy as np
import pandas as pd

from combatlab.robocode.games import record
from combatlab.robocode.rules.state import SCORE_COLUMNS, STATE_COLUMNS

DATA = Path(__file__).parents[1] / "data"
ROUNDS = 30  # in each recorded battle
COMPARED = (*SCORE_COLUMNS, "ticks")
_COUNTS = ("wall_hits", "rams", "bullet_hits", "bullet_collisions")


def trace_index() -> pd.DataFrame:
    return pd.read_csv(DATA / "traces" / "index.csv")


def real_trace(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "traces" / f"{name}.csv.gz")


def real_scores() -> pd.DataFrame:
    return pd.read_csv(DATA / "scores.csv")


def setup_of(name: str) -> tuple[list[str], list[list[float]]]:
    """The robots of a recorded round, and their starts."""
    entries = trace_index().set_index("trace").loc[name]
    return entries["robot"].tolist(), entries[["start_x", "start_y", "start_heading_deg"]].to_numpy().tolist()


def compare_traces() -> pd.DataFrame:
    """A row per recorded round: its length in both engines, and the largest gaps in any state and in any score."""
    rows = []
    for name, entries in trace_index().groupby("trace"):
        real, ours = real_trace(name), record(*setup_of(name))
        scored = [*SCORE_COLUMNS, *_COUNTS]
        state_gap = (ours.trace[list(STATE_COLUMNS)] - real[list(STATE_COLUMNS)]).abs().max(axis=None)
        score_gap = np.abs(ours.scores[scored].to_numpy() - entries[scored].to_numpy()).max()
        rows.append((name, real["tick"].max(), ours.trace["tick"].max(), state_gap, score_gap))
    return pd.DataFrame(rows, columns=["trace", "real_ticks", "our_ticks", "state_gap", "score_gap"])


def compare_scores(played: pd.DataFrame) -> pd.DataFrame:
    """A row per line-up, robot and column: the means of both engines, and their difference in standard errors.

    The variance is pooled, since the question is whether both samples come from one distribution. `t` is NaN where a
    column is constant.
    """
    rows = []
    for (lineup, robot), real in real_scores().groupby(["lineup", "robot"], sort=False):
        ours = played[(played["lineup"] == lineup) & (played["robot"] == robot)]
        for column in COMPARED:
            a, b = ours[column].to_numpy(float), real[column].to_numpy(float)
            variance = (len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b) - 2)
            error, gap = np.sqrt(variance * (1 / len(a) + 1 / len(b))), a.mean() - b.mean()
            t = gap / error if error else gap * np.inf if gap else np.nan
            rows.append((lineup, robot, column, b.mean(), a.mean(), error, t))
    return pd.DataFrame(rows, columns=["lineup", "robot", "column", "real", "ours", "standard_error", "t"])


def agreement(compared: pd.DataFrame) -> pd.DataFrame:
    """For each line-up, how many of its means differ by under 2 standard errors, and the largest difference."""
    sizes = compared.assign(size=compared["t"].abs()).dropna().groupby("lineup", sort=False)["size"]
    return sizes.agg(means="count", within_2_errors=lambda size: int((size < 2).sum()), largest="max")
