import pandas as pd
import pytest

from combatlab.abstract_combat import Player, Unit, play_games, round_robin, transcript
from combatlab.lab import InputError
from combatlab.lab.ratings import rate
from tests.untimed import untimed


@pytest.mark.parametrize(("script", "targets"), [("WEAKEST", [0, 0, 0]), ("VALUE", [1, 1, 1]), ("NOK", [1, 1, 0])])
def test_whom_each_script_aims_at(script, targets):
    enemies = [Unit(10, 5), Unit(30, 30), Unit(80, 20)]
    rounds = transcript(script, "RAND", team=[Unit(99, 20)] * 3, second_team=enemies)
    assert list(rounds["target"][:3]) == targets


def test_guard_defends_against_a_shot_that_would_destroy_it():
    rounds = transcript("GUARD", "NOK", team=[Unit(10, 20)], second_team=[Unit(99, 15)], defence="small")
    assert list(rounds.query("side == 0")["action"][:3]) == ["aim", "defend", "fire"]


@pytest.mark.parametrize(("name", "team"), [("PGS", "8v8"), ("EQ", "4v4"), ("MCTS", "3v3")])
def test_a_search_beats_the_script_that_it_plays_out_with(name, team):
    assert play_games(name, "NOK", games=100, nodes=5000, team=team)["result"].mean() > 0.55


def weakest(state):
    first = min((enemy.hp, index) for index, enemy in enumerate(state.enemies) if enemy.hp)[1]
    return [unit.target if unit.target is not None and unit.wait == 0 else first for unit in state.own]


def test_a_python_player_plays_the_games_of_its_built_in_twin():
    own, built_in = (untimed(play_games("RAND", player, games=25)) for player in (weakest, "WEAKEST"))
    pd.testing.assert_frame_equal(own, built_in)


def test_a_python_players_dice_follow_the_seed():
    def gambler(state):
        return [
            state.random.choice([index for index, enemy in enumerate(state.enemies) if enemy.hp]) for _ in state.own
        ]

    first, again, other = (
        untimed(play_games(gambler, "LP", games=8, team=[Unit(40, 9)] * 3, seed=seed)) for seed in (0, 0, 1)
    )
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("orders", "problem"),
    [
        (lambda: [0, 0], "an order for each of its 3 units"),
        (lambda: None, "an order for each of its 3 units"),
        (lambda: [0, 3, 0], r"unit 1 must be given one of \[0, 1, 2\]"),
        (lambda: ["defend", 0, 0], "unit 0 must be given one of"),
        (lambda: [0, 0, 1.0], "unit 2 must be given one of"),
        (lambda: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_an_illegal_action_names_the_player_and_the_state(orders, problem):
    def clumsy(state):
        return orders()

    with pytest.raises(InputError, match=rf"player clumsy .*{problem}.* in State\(own=\(UnitState\(hp="):
        play_games(clumsy, "RAND", games=1)


def test_a_win_ratio_of_three_in_four_is_191_elo():
    games = pd.DataFrame(
        {"game": range(4000), "first_player": "a", "second_player": "b", "result": [1, 1, 1, 0] * 1000}
    )
    table = rate(games)
    assert list(table["rating"]) == pytest.approx([95.4, -95.4], abs=0.2)
    assert list(table["win_ratio"]) == [0.75, 0.25]
    assert table["high"]["a"] - table["low"]["a"] == pytest.approx(12.4, rel=0.2)


def test_a_round_robin_ranks_own_and_built_in_players():
    table = round_robin(["RAND", weakest, Player("AB", nodes=3000)], games=30)
    assert list(table.index) == ["AB", "weakest", "RAND"]
    with pytest.raises(InputError, match="different names"):
        round_robin(["AB", Player("AB", nodes=5)])
