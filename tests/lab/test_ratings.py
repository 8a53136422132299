import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

from combatlab.lab.errors import InputError
from combatlab.lab.ratings import rate


def duel(results):
    return pd.DataFrame({"game": range(len(results)), "first_player": "a", "second_player": "b", "result": results})


def test_three_wins_in_four_are_191_points():
    table = rate(duel([1, 1, 1, 0] * 1000))
    assert list(table["rating"]) == pytest.approx([95.4, -95.4], abs=0.2)
    assert list(table["win_ratio"]) == [0.75, 0.25]
    assert table["high"]["a"] - table["low"]["a"] == pytest.approx(12.4, rel=0.15)


@pytest.mark.parametrize("result", [0, 0.5, 1])
def test_the_interval_keeps_a_width_when_every_game_ends_alike(result):
    row = rate(duel([result] * 20)).loc["a"]
    assert row["low"] < row["rating"] - 5 and row["high"] > row["rating"] + 5
    assert np.isfinite(row).all()


def test_a_clean_sweep_has_the_lower_end_of_jeffreys():
    chance = 0.8834  # the 2.5% point of Beta(20.5, 0.5)
    assert rate(duel([1] * 20))["low"]["a"] == pytest.approx(200 * np.log10(chance / (1 - chance)), rel=0.1)


def test_known_strengths_are_found():
    truth, generator = {"a": 200, "b": 0, "c": -200}, np.random.default_rng(1)

    def play(first, second):
        chance = 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400))
        return duel(1.0 * (generator.random(2000) < chance)).assign(first_player=first, second_player=second)

    table = rate(pd.concat(play(*pair) for pair in itertools.combinations(truth, 2)))
    assert dict(table["rating"]) == pytest.approx(truth, abs=15)
    assert len(table.pairings) == 6 and set(table["n"]) == {2000}


def test_the_head_to_head_table_and_the_plot_follow_the_ranking():
    table = pickle.loads(pickle.dumps(rate(duel([0, 0, 0, 1] * 25))))
    assert list(table.head_to_head.index) == list(table.head_to_head.columns) == ["b", "a"]
    assert table.head_to_head.loc["b", "a"].startswith("75 (66 to 8")
    assert [label.get_text() for label in table.draw().get_yticklabels()] == ["b", "a"]


def test_games_that_cannot_be_rated_are_refused():
    apart = pd.concat([duel([1]), duel([1]).assign(first_player="c", second_player="d")])
    for games in (duel([]), duel([np.nan]), duel([1]).drop(columns="game"), apart):
        with pytest.raises(InputError):
            rate(games)
