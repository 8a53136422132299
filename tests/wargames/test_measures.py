import pandas as pd
import pytest

from combatlab.lab import stats
from combatlab.lab.runner import run_jobs
from combatlab.wargames import conclusions, games, load_agent, load_game
from tests.wargames.sketch import notebook, sketch


def test_the_two_games_of_an_opening_are_one_sample():
    played = pd.DataFrame({"player": list("BBAAAA"), "opening": [0, 0, 0, 0, 1, 1], "result": [0.5, 0.5, 1, 0, 1, 0.5]})
    found = conclusions.summarise(played, ["player"])[["player", "value", "n", "stalemates"]]
    assert found.to_numpy().tolist() == [["B", 0.5, 1, 1], ["A", 0.625, 2, 0.25]]


def test_a_random_player_that_draws_has_not_lost():
    played = pd.DataFrame({"opening": [0, 0, 1, 1], "result": [1, 0, 1, 0.5], "war_game": "A"})
    assert notebook(41).always_loses("A", played).ours == 25


def test_a_repeat_is_one_sample_however_many_games_it_has():
    played = pd.DataFrame({"player": "A", "repeat": [0] * 99 + [1], "result": [1] * 99 + [0]})
    assert stats.estimate_at(conclusions.summarise(played, ["player"], "repeat"), player="A") == (0.5, 0, 1, 2)


def test_options_are_averaged_over_plies_not_games():
    counted = pd.DataFrame({"war_game": "A", "player": "B", "plies": [1, 3], "at_outset": [10, 390]})
    found = notebook(40).sizes(counted.assign(in_turn=1, with_attacks=1))["value"]
    assert (found["at_outset"], found["log10_tree"]) == (100, pytest.approx(4))


def test_a_charge_is_read_from_the_side_that_makes_it():
    # Each lone horse reaches the other's army long before its own infantry, which is shut in by the lake.
    game = sketch("I.H....h.i", board=".~......~.", geometry="square")
    weights = [load_agent("AGENT1").weights] * 2
    charged = games.charges(range(6), 0, game.text(), weights)
    assert set(charged["first_to_strike"]) == {"horse"}
    assert set(charged["first_lost"]) == {"horse", "none"}
    assert charged["horse_lost_early"].equals(charged["first_lost"] == "horse")


def test_agent1_has_the_larger_army_whichever_side_it_takes():
    jobs = notebook(41, agents=["AGENT1", "GUARD"], games=200, seed=0).army_jobs(load_game("SIMPLE"))
    played = stats.select(run_jobs(list(jobs)), army="overwhelming forces")
    larger = played[played["side"] == played["sides"].str[0]]
    assert set(larger["side"]) == {0, 1}
    assert stats.win_rate(larger).low > 0.8
