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
    from scipy.stats import ttest_ind_from_stats  # slow to import

    keys = ["lineup", "robot", "column"]
    real, ours = (
        scores.melt(keys[:2], list(COMPARED), "column").groupby(keys)["value"].agg(["mean", "std", "count"]).fillna(0)
        for scores in (real_scores(), played)
    )
    named = real_scores()[keys[:2]].drop_duplicates().merge(pd.DataFrame({"column": COMPARED}), how="cross")
    real, ours = (summary.reindex(pd.MultiIndex.from_frame(named)).to_numpy().T for summary in (real, ours))
    t, per_unit = (ttest_ind_from_stats(mean, *ours[1:], *real).statistic for mean in (ours[0], real[0] + 1))
    return named.assign(real=real[0], ours=ours[0], standard_error=1 / per_unit, t=t)


def agreement(compared: pd.DataFrame) -> pd.DataFrame:
    """For each line-up, how many of its means differ by under 2 standard errors, and the largest difference."""
    sizes = compared.assign(size=compared["t"].abs()).dropna().groupby("lineup", sort=False)["size"]
    return sizes.agg(means="count", within_2_errors=lambda size: int((size < 2).sum()), largest="max")
