"""Small versions of `benchmarks/point_costs.py coverage`, on tables where narrow intervals used to miss."""

import numpy as np
import pytest
from scipy.special import expit

from combatlab.point_costs import Matches, cost_intervals, price_units
from combatlab.point_costs.model import fit_model, rematch_weights
from tests.point_costs import invented

USUAL = np.array([5, 8, 12, 18, 25, 35])


@pytest.mark.parametrize(("values", "rematches"), [(np.geomspace(1, 50, 6), 1), (USUAL, 10)])
def test_intervals_hold_the_true_costs(values, rematches):
    hits = []
    for seed in range(25):
        matches, _ = invented.priced(300, seed, values, rematches=rematches)
        found = cost_intervals(matches, values @ matches.average_list())
        hits.append((found["low"] <= values) & (values <= found["high"]))
    assert 0.9 <= np.mean(hits) < 1
    assert np.mean(hits, axis=0).min() >= 0.8


def test_copies_of_a_match_count_as_one_in_either_seat_order():
    matches, _ = invented.priced(300, 0, USUAL)
    swapped = Matches(matches.units, matches.second, matches.first, 1 - matches.result)
    copied = Matches.join([matches, swapped] * 3)
    assert rematch_weights(copied).sum() == pytest.approx(300, rel=0.03)
    once, often = (cost_intervals(each).eval("high - low") for each in (matches, copied))
    assert often.to_numpy() == pytest.approx(once.to_numpy(), rel=0.15)
    assert any("Rematches" in warning for warning in price_units(copied).warnings)


def test_rematches_with_luck_of_their_own_count_in_full():
    matches = Matches.join([invented.priced(300, 0, USUAL)[0]] * 4)
    chance = expit(6 * np.log((matches.first @ USUAL + 1e-3) / (matches.second @ USUAL + 1e-3)))
    replayed = Matches(matches.units, matches.first, matches.second, np.random.default_rng(1).random(1200) < chance)
    assert rematch_weights(replayed).min() == 1


@pytest.mark.parametrize("exceptions", [0, 1])
def test_three_units_whose_counts_follow_from_each_other_are_named(exceptions):
    matches, _ = invented.priced(400, 0, USUAL)
    assert not any("told apart" in warning for warning in price_units(matches).warnings)
    for side in (matches.first, matches.second):
        side[exceptions:, 4] = side[exceptions:, 1] + side[exceptions:, 2]
    (warning,) = (warning for warning in price_units(matches).warnings if "told apart" in warning)
    assert [unit for unit in matches.units if unit in warning] == ["unit1", "unit2", "unit4"]


def test_without_seats_neither_side_leads():
    matches, _ = invented.hordes(1000, 0)
    assert fit_model(matches, seats=False).first_side_score() == pytest.approx(0.5)
    assert fit_model(matches).first_side_score() < 0.48
