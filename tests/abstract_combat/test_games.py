import signal
import subprocess
import sys
import threading

import pandas as pd
import pytest

from combatlab.abstract_combat import Player, Unit, play_games, record, transcript, watch
from combatlab.abstract_combat.games import duel, first_turns, measurement
from combatlab.abstract_combat.players import MAX_NODES, PLAYERS, Mind, restored
from combatlab.abstract_combat.players.extra import network
from combatlab.abstract_combat.rules.combat import PATIENCE
from combatlab.abstract_combat.rules.scenario import SKIRMISH, Scenario
from combatlab.abstract_combat.solver import best_response
from combatlab.lab import InputError
from tests.untimed import untimed


@pytest.mark.parametrize("pairing", [("RAB", "MC"), ("EQ", "MCTS"), ("PGS", "LP"), ("NET", "AB")])
def test_the_same_seed_gives_the_same_games_on_any_number_of_workers(pairing):
    one, three, other = (
        untimed(play_games(*pairing, games=12, nodes=2000, defence="high", seed=seed, workers=workers))
        for seed, workers in [(0, 1), (0, 3), (1, 1)]
    )
    pd.testing.assert_frame_equal(one, three)
    assert not one.equals(other)


@pytest.mark.parametrize("name", [name for name in PLAYERS if name != "RAND"])
def test_every_player_beats_rand_from_either_side(name):
    player = Player(name, nodes=5000)
    assert play_games(player, "RAND", games=60)["result"].mean() > 0.75
    assert play_games("RAND", player, games=60)["result"].mean() < 0.25


@pytest.mark.parametrize("aim", ["none", "random", "opposite", "free"])
def test_starts_are_symmetric_so_a_script_draws_with_itself(aim):
    assert set(play_games("GUARD", "GUARD", games=20, team="4v4", defence="small", aim=aim)["result"]) == {0.5}


@pytest.mark.parametrize("name", ["RAB", "AB", "MC", "EQ", "MCTS"])
def test_the_budget_holds_and_is_used(name):
    scenario = Scenario("4v4", None, "none", "weapon")
    mind, (turn, _) = Mind(name, scenario, 1000), first_turns(scenario.starts(0, range(1)), range(1), 0)
    mind.take(turn)
    # MCTS stops a playout short. Alpha-beta notices one step late, and a last round counts up to 120 nodes.
    assert 950 <= turn.nodes[0] <= 1000
    assert turn.nodes[0] <= mind.search["nodes"] <= 1120


@pytest.mark.parametrize("nodes", [1, 30, 1000])
def test_net_keeps_to_its_budget(nodes):
    scenario = Scenario("4v4", None, "medium", "weapon")
    mind, (turn, _) = Mind("NET", scenario, nodes), first_turns(scenario.starts(0, range(1)), range(1), 0)
    mind.take(turn)
    assert nodes / 4 < turn.nodes[0] <= nodes
    assert mind.search["nodes"] <= nodes + 2  # the round that would pass the budget is counted, but not played


def test_own_teams():
    (game,) = play_games("AB", "AB", games=1, team=[Unit(30, 10)], second_team=[{"hp": 25, "attack": 4}]).itertuples()
    assert (game.result, game.rounds, game.first_hp, game.second_hp) == (1, 4, 18, 0)


def test_two_units_that_only_defend_are_a_stalemate():
    (game,) = play_games("AB", "AB", games=1, nodes=1000, team=[Unit(30, 10)], defence="high").itertuples()
    assert (game.result, game.rounds, game.first_hp) == (0.5, PATIENCE, 30)


def test_the_row_of_a_game_of_one_round_does_not_depend_on_its_batch():
    job = duel("AB", "AB", {"aim": "random"}, SKIRMISH, "none", 20, 100, 0)
    together = job.play(range(20))
    assert together["rounds"].min() == 1 < together["rounds"].max()
    apart = [job.play(range(game, game + 1)) for game in range(20)]
    pd.testing.assert_frame_equal(together, pd.concat(apart, ignore_index=True))


def test_a_transcript_is_that_game_of_the_match():
    game = play_games("MC", "RAB", games=4, nodes=500, defence="small", seed=2).iloc[3]
    rounds = transcript("MC", "RAB", game=3, nodes=500, defence="small", seed=2)
    assert rounds["round"].max() == game["rounds"] + 1
    assert list(rounds.tail(6).groupby("side")["hp"].sum()) == pytest.approx([game["first_hp"], game["second_hp"]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"first": "RBA"}, "unknown player 'RBA': did you mean 'RAB'"),
        ({"games": 0}, "games must be a whole number from 1"),
        ({"nodes": "lots"}, "nodes must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"workers": 0}, "workers must be a whole number"),
        ({"defence": "meduim"}, "did you mean 'medium'"),
        ({"team": "3v4"}, "unknown team '3v4'"),
        ({"team": 3}, "team must be a name"),
        ({"team": []}, "size must be a whole number from 1 to 64"),
        ({"team": "7v7"}, "at most 6 units a side"),
        ({"team": ["tnak"]}, "did you mean 'tank'"),
        ({"team": [(10,)]}, r"a unit is \(hp, attack, cooldown\)"),
        ({"team": [(0, 5)]}, "hp must be a whole number from 1"),
        ({"team": [(5, 5, 8)]}, "cooldown must be a whole number from 0 to 7"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        play_games(**{"first": "AB", "second": "AB", **arguments})


def test_bad_players():
    with pytest.raises(InputError, match="top_n must be"):
        Player("AB", top_n=0)
    with pytest.raises(InputError, match="unknown schedule 'passes'"):
        Player("RAB", schedule="passes")


def test_a_description_that_names_no_schedule_means_the_whole_depth():
    described = {
        (name, schedule): duel(Player(name, schedule=schedule), "RAND", {}, "3v3", "none", 1, 100, 0).parameters[
            "first"
        ]
        for name in ("RAB", "AB")
        for schedule in ("pass", "depth", "move")
    }
    assert [key for key, player in described.items() if "schedule" not in player] == [
        ("RAB", "depth"),
        ("AB", "pass"),
        ("AB", "depth"),
    ]
    assert [restored(described["RAB", schedule]).schedule for schedule in ("pass", "depth")] == ["pass", "depth"]


def test_rab_is_not_starved_by_default():
    """Under the plain rules all moves tie one round deep, so a RAB that gets no further opens at random."""
    default, starved = (
        play_games(player, "AB", 60, team="4v4", workers=1) for player in ("RAB", Player("RAB", schedule="depth"))
    )
    assert starved["result"].mean() < 0.25 < 0.35 < default["result"].mean()


def test_record_and_watch_take_a_list_of_players():
    rounds = record(["AB", "RAND"], game=2, seed=1, nodes=500)
    pd.testing.assert_frame_equal(rounds, transcript("AB", "RAND", 2, 500, seed=1))
    assert watch(["AB", "RAND"], game=2, seed=1, nodes=500).html == watch(rounds).html
    for wrong in ("AB", ["AB"], None):
        with pytest.raises(InputError, match="list of two players"):
            watch(wrong)
    with pytest.raises(InputError, match="only the table"):
        watch(rounds, seed=2)


def test_a_best_response_is_not_replayed_with_other_weights():
    parameters = {"player": {}, "samples": 1, "patience": 3, "states": 9, "weights": "retrained"}
    with pytest.raises(InputError, match="other weights"):
        measurement(best_response.exploit_starts, "2v2", "none", 1, 0, **parameters).play(range(1))


def test_the_papers_players_import_no_extras():
    code = """if True:
        import sys
        from combatlab.abstract_combat import built_in, play_games
        from combatlab.abstract_combat.players import PAPER_PLAYERS, Mind, Scenario
        [Mind(name, Scenario()) for name in PAPER_PLAYERS]
        print([name for name in sys.modules if ".players.extra" in name or "abstract_combat.solver" in name])"""
    assert subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout == "[]\n"


def test_nets_weights_are_in_the_key_of_its_games(monkeypatch):
    before = duel("NET", "RAND", {}, "3v3", "none", 1, 100, 0)
    monkeypatch.setattr(network, "weights_digest", lambda: "retrained")
    assert duel("NET", "RAND", {}, "3v3", "none", 1, 100, 0).key != before.key
    with pytest.raises(InputError, match="other weights"):
        before.play(range(1))


@pytest.mark.parametrize("name", ["RAB", "MC", "EQ"])
def test_ctrl_c_stops_a_decision_of_any_length(name):
    transcript(name, "RAND", nodes=100)  # compiles
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        transcript(name, "RAND", nodes=MAX_NODES, team="6v6", defence="medium")  # would take minutes
    timer.join()


def test_free_aim_has_a_limit_of_its_own():
    assert play_games("AB", "LP", 1, 500, "4v4", "small", aim="free")["rounds"][0] > 1
    with pytest.raises(InputError, match="at most 4 units a side when first shots need no aim"):
        play_games("AB", "LP", team="5v5", aim="free")
