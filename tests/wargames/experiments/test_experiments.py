import pandas as pd
import pytest

from combatlab.lab import stats
from combatlab.lab.runner import run_jobs
from combatlab.wargames import load_agent
from combatlab.wargames.experiments import champions, fixed_weights, game_size
from combatlab.wargames.settings import Players
from tests.wargames.sketch import sketch


def test_the_two_games_of_an_opening_are_one_sample():
    played = pd.DataFrame({"player": "A", "opening": [0, 0, 1, 1], "half_points": [2, 0, 2, 1]})
    assert fixed_weights.win_rates(played, ["player"]).loc[0, ["value", "n"]].tolist() == [0.625, 2]
    assert fixed_weights.win_rates(played, ["player"], half_points=0).loc[0, "value"] == 0.25


def test_a_repeat_is_one_sample_however_many_games_it_has():
    played = pd.DataFrame({"player": "A", "repeat": [0] * 99 + [1], "result": [1] * 99 + [0]})
    assert stats.estimate_at(champions.summarise(played, ["player"]), player="A") == (0.5, 0, 1, 2)


def test_options_are_averaged_over_plies_not_games():
    counted = pd.DataFrame({"war_game": "A", "player": "B", "plies": [1, 3], "at_outset": [10, 390]})
    found = game_size.sizes(counted.assign(in_turn=1, with_attacks=1)).set_index("measure")["value"]
    assert (found["at_outset"], found["log10_tree"]) == (100, pytest.approx(4))


def test_a_charge_is_read_from_the_side_that_makes_it():
    # Each lone horse reaches the other's army long before its own infantry, which is shut in by the lake.
    game = sketch("I.H....h.i", board=".~......~.", geometry="square")
    weights = [load_agent("AGENT1").weights] * 2
    charged = fixed_weights.charges(range(6), 0, game.text(), weights)
    assert set(charged["first_to_strike"]) == {"horse"}
    assert set(charged["first_lost"]) == {"horse", "none"}
    assert charged["horse_lost_early"].equals(charged["first_lost"] == "horse")


def test_agent1_has_the_larger_army_whichever_side_it_takes():
    jobs = [job for job in fixed_weights.army_jobs(Players.parse({"games": 200})) if job.labels["war_game"] == "SIMPLE"]
    results = fixed_weights.army_results(run_jobs(jobs))
    assert stats.estimate_at(results, army=fixed_weights.OVERWHELMING).low > 0.8
