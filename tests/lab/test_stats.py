import math

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from combatlab.lab import claims, stats
from combatlab.lab.stats import Estimate


@pytest.mark.parametrize("wins", [0, 3, 10, 20])
def test_a_proportion_has_wilsons_interval(wins):
    expected = scipy.stats.binomtest(wins, 20).proportion_ci(method="wilson")
    assert stats.proportion(np.arange(20) < wins)[1:3] == pytest.approx(tuple(expected))


@pytest.mark.parametrize("shares", [(0.5, 0, 0.5), (0.1, 0.75, 0.15), (0.02, 0.03, 0.95)])
def test_a_win_ratios_interval_covers_the_truth(shares):
    samples = np.random.default_rng(0).choice([0, 0.5, 1], p=shares, size=(2000, 200))
    truth = shares[1] / 2 + shares[2]
    assert 0.935 < np.mean([e.low <= truth <= e.high for e in map(stats.win_ratio, samples)]) < 0.99


def test_a_mean_has_students_interval():
    values = [1, 2, 4, 9]
    assert stats.mean(values)[1:3] == pytest.approx(tuple(scipy.stats.ttest_1samp(values, 0).confidence_interval()))
    assert stats.mean([3]) == (3, -math.inf, math.inf, 1)


def test_difference_matches_newcombes_example():
    first, second = stats.proportion(np.arange(70) < 56), stats.proportion(np.arange(80) < 48)
    assert stats.difference(first, second)[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_bootstrap_is_near_students_interval():
    values = np.random.default_rng(0).normal(size=400)
    assert stats.bootstrap(np.mean, values) == pytest.approx(stats.mean(values), abs=0.015)


def test_a_summary_has_a_row_for_each_group():
    summary = stats.summarise(pd.DataFrame({"side": list("bbaa"), "size": 1, "x": [1, 3, 5, 7]}), ["side", "size"], "x")
    assert list(summary["side"]) == ["b", "a"]
    assert stats.estimate_at(summary, side="a", size=1) == stats.mean([5, 7])


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        ((64, 62, 66), "replicated"),
        ((64, 44, 84), "inconclusive"),
        ((75, 73, 77), "same direction"),
        ((51, 49, 53), "not replicated"),
        ((40, 38, 42), "not replicated"),
    ],
)
def test_verdicts_on_a_number(ours, verdict):
    margin = claims.percent_margin(60, 200)
    assert margin == pytest.approx((7.65, 7.35), abs=0.01)
    assert claims.number("wins", "Table 1", 60, Estimate(*ours, 1), margin=margin, neutral=50).verdict == verdict


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [((53, 51, 55), "replicated"), ((51, 49, 53), "inconclusive"), ((47, 45, 49), "not replicated")],
)
def test_verdicts_on_a_statement(ours, verdict):
    claim = claims.statement("wins", "text", Estimate(*ours, 1), above=50)
    assert (claim.paper, claim.verdict) == ("above 50", verdict)
