import pandas as pd
import pytest

from combatlab.abstract_combat import Player, Unit, play_games, transcript
from combatlab.abstract_combat.games import first_turns
from combatlab.abstract_combat.players.player import PLAYERS
from combatlab.abstract_combat.players.roster import mind_for
from combatlab.abstract_combat.rules.combat import PATIENCE
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.abstract_combat.settings import Budgets, Tournament
from combatlab.lab import InputError


@pytest.mark.parametrize("pairing", [("RAB", "MC"), ("EQ", "MCTS"), ("PGS", "LP"), ("NET", "AB")])
def test_the_same_seed_gives_the_same_games_on_any_number_of_workers(pairing):
    one, three, other = (
        play_games(*pairing, games=12, nodes=2000, defence="high", seed=seed, workers=workers)
        for seed, workers in [(0, 1), (0, 3), (1, 1)]
    )
    pd.testing.assert_frame_equal(one, three)
    assert not one.equals(other)


@pytest.mark.parametrize("name", [name for name in PLAYERS if name != "RAND"])
def test_every_player_beats_rand_from_either_side(name):
    assert play_games(name, "RAND", games=60, nodes=5000)["result"].mean() > 0.75
    assert play_games("RAND", name, games=60, nodes=5000)["result"].mean() < 0.25


@pytest.mark.parametrize("defence", ["none", "high"])
def test_a_deterministic_player_draws_with_itself(defence):
    assert set(play_games("AB", "AB", games=20, nodes=3000, team="4v4", defence=defence)["result"]) == {0.5}


@pytest.mark.parametrize("name", ["RAB", "AB", "MC", "EQ", "MCTS"])
def test_the_budget_holds_and_is_used(name):
    scenario = Scenario.checked("4v4", None, "none", "weapon")
    mind, (turn, _) = mind_for(scenario, name, 1000), first_turns(scenario, range(1), 0)
    mind.take(turn)
    # MCTS stops a playout short. Alpha-beta notices one step late, and a step at the horizon counts up to 41 nodes.
    assert 950 <= turn.nodes[0] <= 1000
    assert turn.nodes[0] <= mind.search["nodes"] <= 1050


@pytest.mark.parametrize("nodes", [1, 30, 1000])
def test_net_keeps_to_its_budget(nodes):
    scenario = Scenario.checked("4v4", None, "medium", "weapon")
    mind, (turn, _) = mind_for(scenario, "NET", nodes), first_turns(scenario, range(1), 0)
    mind.take(turn)
    assert nodes / 4 < turn.nodes[0] <= nodes
    assert mind.search["nodes"] <= nodes + 2  # the round that would pass the budget is counted, but not played


def test_own_teams():
    (game,) = play_games("AB", "AB", games=1, team=[Unit(30, 10)], second_team=[{"hp": 25, "attack": 4}]).itertuples()
    assert (game.result, game.rounds, game.first_hp, game.second_hp) == (1, 4, 18, 0)


def test_two_units_that_only_defend_are_a_stalemate():
    (game,) = play_games("AB", "AB", games=1, nodes=1000, team=[Unit(30, 10)], defence="high").itertuples()
    assert (game.result, game.rounds, game.first_hp) == (0.5, PATIENCE, 30)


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


def test_bad_players_and_settings():
    with pytest.raises(InputError, match="top_n must be"):
        Player("AB", top_n=0)
    with pytest.raises(InputError, match="two or more different players"):
        Tournament.parse({"players": "AB,ab"})
    with pytest.raises(InputError, match="two or more different budgets"):
        Budgets.parse({"strict_nodes": 1000})


def test_games_sets_every_match_unless_more_games_is_given():
    assert Tournament.parse({"games": 50}).more_games == 50
    assert Tournament.parse({"games": 50, "more_games": 70}).more_games == 70
    assert Tournament.parse({}).more_games > Tournament.parse({}).games
