from itertools import product

import numpy as np
import pytest

from combatlab.lab import InputError
from combatlab.point_costs import best_list
from combatlab.point_costs.pricing.metagame import full_lists

COSTS = np.array([7, 12, 0, 13, 5])


def test_full_lists_are_those_that_brute_force_finds():
    legal = {counts for counts in product(range(4), repeat=5) if counts @ COSTS <= 40 and not counts[2]}
    full = {counts for counts in legal if not any(tuple(counts + more) in legal for more in np.eye(5, dtype=int))}
    assert set(map(tuple, full_lists(COSTS, 40, cap=3))) == full


def test_too_many_lists_are_sampled():
    costs = np.arange(3, 43)
    lists = full_lists(costs, 300)
    assert 1000 < len(lists) <= 2000
    assert (lists @ costs).max() <= 300


@pytest.mark.parametrize("search_games", [4, 50, 20_000])
def test_the_search_keeps_to_its_games_and_tests_the_winner_afresh(search_games):
    values, played = np.array([7, 20, 9, 13, 5]), {}

    def play(lists, stage):
        played[stage] = len(lists)
        return np.random.default_rng(stage).random(len(lists)) < lists @ values / 100

    best = best_list(COSTS, 60, play, search_games, test_games=2000)
    assert sum(played.values()) <= search_games + 2000
    assert played[max(played)] == best.games == 2000
    assert best.low < best.win_rate <= best.high
    assert best.win_rate == pytest.approx(best.counts @ values, abs=3.5)
    if search_games == 20_000:
        assert (best.counts, best.cost) == ((0, 5, 0, 0, 0), 60)


def test_luck_in_the_search_does_not_reach_the_reported_score():
    best = best_list(COSTS, 60, lambda lists, stage: np.random.default_rng(stage).integers(2, size=len(lists)))
    assert best.low < 50 < best.high


def test_a_wrong_number_of_results_is_refused():
    with pytest.raises(InputError, match="one result for each"):
        best_list(COSTS, 60, lambda lists, stage: [1])
