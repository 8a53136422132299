"""The arena against recordings of the real engine."""

import gzip
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from combatlab import robocode
from combatlab.robocode.rules.state import SCORE_COLUMNS, STATE_COLUMNS
from tests.robocode.notebooks import DATA
from tests.robocode.probe import Probe

SETUPS, SCORES = pd.read_csv(DATA / "traces/index.csv").set_index("trace"), pd.read_csv(DATA / "scores.csv")

# More rounds from real_engine/driver.py, chosen for what the packaged ones lack. Every 25th tick is kept, and the last.
MORE_ROUNDS = json.loads(gzip.decompress((Path(__file__).parent / "more_rounds.json.gz").read_bytes()))


@pytest.mark.parametrize("name", SETUPS.index.unique())
def test_trace_matches_the_recording_and_its_scores(name):
    real = SETUPS.loc[name]
    ours = robocode.trace(real["robot"], real[["start_x", "start_y", "start_heading_deg"]])
    pd.testing.assert_frame_equal(
        ours, pd.read_csv(DATA / f"traces/{name}.csv.gz"), check_dtype=False, rtol=0, atol=1e-6
    )
    columns = [*SCORE_COLUMNS, "wall_hits", "rams", "bullet_hits", "bullet_collisions"]
    np.testing.assert_allclose(pd.DataFrame(ours.attrs["scores"])[columns], real[columns], atol=1e-6)


@pytest.mark.parametrize("real", MORE_ROUNDS, ids=lambda real: real["shows"])
def test_more_rounds_match(real):
    ours = robocode.record([Probe if name == "Probe" else name for name in real["robots"]], real["starts"])
    assert ours.trace["tick"].max() == real["ticks"][-1]
    kept = ours.trace[ours.trace["tick"].isin(real["ticks"])]
    np.testing.assert_allclose(kept[list(STATE_COLUMNS)], real["states"], rtol=0, atol=1e-6)
    np.testing.assert_allclose(ours.scores[list(SCORE_COLUMNS)], real["rounded_scores"], rtol=0, atol=0.500001)


@pytest.fixture(scope="module")
def played():
    lineups = SCORES["lineup"].unique()
    return pd.concat([robocode.play_battles(name.split("+"), 40, workers=1).assign(lineup=name) for name in lineups])


def gaps(played):
    """The gap between the engines in each mean that varies, in standard errors."""
    columns, ours, found = [*SCORE_COLUMNS, "ticks"], played.groupby(["lineup", "robot"]), []
    for key, real in SCORES.groupby(["lineup", "robot"]):
        with warnings.catch_warnings(action="ignore"):  # of the columns that are constant
            found += ttest_ind(ours.get_group(key)[columns], real[columns]).statistic.tolist()
    return pd.Series(found).abs().dropna()


def test_scores_over_random_starts_agree(played):
    sizes = gaps(played)
    assert len(sizes) > 150
    assert sizes.max() < 3.8  # the 5% level for the largest of so many
    assert (sizes < 2).mean() > 0.85


def test_the_score_check_notices_five_per_cent(played):
    assert gaps(played.assign(total=played["total"] * 1.05)).max() > 5
