import math

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from combatlab.lab import claims, stats
from combatlab.lab.stats import Estimate


def test_a_proportion_has_agresti_and_coulls_interval():
    assert stats.proportion(np.arange(20) < 3)[1:3] == pytest.approx((0.0439, 0.3688), abs=1e-4)


@pytest.mark.parametrize("games", [20, 21, 25, 33, 50, 100])
def test_a_win_ratios_interval_covers_any_mix_of_wins_draws_and_losses(games):
    counts = np.array([(games - d - w, d, w) for d in range(games + 1) for w in range(games + 1 - d)])
    _, low, high, _ = np.array([stats.win_ratio(np.repeat([0, 0.5, 1], row)) for row in counts]).T
    assert ((low >= 0) & (low < high) & (high <= 1)).all()
    shares = [0, 0.002, 0.01, 0.03, *np.linspace(0.05, 0.95, 19), 0.99, 1]
    for draws in shares:
        for wins in np.multiply(shares, 1 - draws):
            chances = scipy.stats.multinomial.pmf(counts, games, [max(0, 1 - draws - wins), draws, wins])
            assert chances[(low <= wins + draws / 2) & (wins + draws / 2 <= high)].sum() >= 0.92, (draws, wins)


@pytest.mark.parametrize("values", [[30], [30, 30, 30, 30], [0, 0], [2, 29]])
def test_an_interval_has_a_width_and_keeps_to_its_range(values):
    for _, low, high, _ in stats.mean(values, (0, 30)), stats.bootstrap(np.mean, values, bounds=(0, 30)):
        assert 0 <= low < high <= 30
    assert "inf" not in f"{stats.mean(values)}"


def test_a_mean_has_students_interval():
    values = [1, 2, 4, 9]
    assert stats.mean(values)[1:3] == pytest.approx(tuple(scipy.stats.ttest_1samp(values, 0).confidence_interval()))
    assert stats.mean([3]) == (3, -math.inf, math.inf, 1)


def test_difference_matches_newcombes_example():
    first, second = Estimate(0.8, 0.6918, 0.8770, 70), Estimate(0.6, 0.4905, 0.7004, 80)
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
    assert margin[:2] == pytest.approx((7.65, 7.35), abs=0.01)
    assert claims.number("wins", "Table 1", 60, Estimate(*ours, 99), margin=margin, neutral=50).verdict == verdict


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [((53, 51, 55), "replicated"), ((51, 49, 53), "inconclusive"), ((47, 45, 49), "not replicated")],
)
def test_verdicts_on_a_statement(ours, verdict):
    claim = claims.statement("wins", "text", Estimate(*ours, 99), above=50)
    assert (claim.paper, claim.verdict) == ("above 50", verdict)
