import json
import pickle

import numpy as np
import pandas as pd
import pytest

from combatlab import wargames
from combatlab.lab import InputError
from combatlab.lab.contest import PlayerError
from combatlab.lab.kernels import IllegalAction
from combatlab.wargames import Position, Search, built_in, load_game, new_game, play_games, replay, round_robin
from tests.untimed import untimed
from tests.wargames.sketch import sketch
from tests.wargames.twin import Battle, Board


def wanderer(state):
    actions = state.legal_actions()
    return actions[state.random.integers(len(actions))]


@pytest.mark.parametrize("name", ["KING", "BRIDGE"])
def test_positions_have_the_twins_actions_and_dice(name):
    game = load_game(name)
    now = [Position(game, Position.start(game).state, dice=7)]

    def both(battle, unit):
        state, cells = now[-1], battle.destinations(unit)
        options = {
            (cell, enemy and enemy.cell): enemy for cell in cells for enemy in [None, *battle.targets(unit, cell)]
        }
        assert sorted(state.legal_actions(), key=repr) == sorted(options, key=repr)
        assert (state.acting.cell, state.acting.hit_points, state.player) == (unit.cell, unit.hit_points, unit.side)
        indices = np.flatnonzero(state.action_mask(unit.side))
        assert sorted((state.action_at(np.array(n), unit.side) for n in indices), key=repr) == sorted(options, key=repr)
        assert not state.action_mask(1 - unit.side).any()
        assert abs(state.observe(unit.side)).max() == 1
        action = wanderer(state) if len(now) % 3 else built_in("AGENT1")(state)
        now.append(state.step(json.loads(json.dumps(action))))
        return action[0], options[action]

    result, _ = Battle(Board(game), 7).play(both, both)
    assert (now[-1].result, now[-1].legal_actions(), now[-1].spent) == (result, [], len(now) - 1)
    assert now[0] == Position.start(game) != now[-1]


def test_a_position_is_a_value():
    state = new_game(3, game="TANK")
    assert state == replay("AGENT1", "GUARD", "TANK", seed=3).position(28) != new_game(4, game="TANK")
    assert len({state, state.reseeded(1), pickle.loads(pickle.dumps(state))}) == 1
    state.state["hit_points"][0] = 0
    assert len(state.units) == 28
    with pytest.raises(AttributeError):
        state.result = 1
    assert state._repr_html_().count("<circle") == 29
    assert state.playout(5) == state.playout(5)
    assert len({state.playout() for _ in range(20)}) > 1


def test_both_sides_of_a_fair_game_see_the_same():
    start = new_game(game="KING", opening=0)
    first, second = (start.observe(side)[:-3].reshape(64, 7)[:, :6] for side in (0, 1))
    assert (first == second).all()
    assert first[3].tolist() == [1, 0, 1, 1, 0.5, 0]  # its own king


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (((0, 3), None), r"horse at \(0, 0\), whose go it is, cannot reach \(0, 3\)"),
        (((0, 1), (0, 2)), r"no enemy stands at \(0, 2\)"),
        (((0, 1), (0, 3)), "2 cells away, and the horse's range is 1"),
        (((0, 9), None), "the board is 1 x 4"),
        (((0, 0), (-1, 3)), "the board is 1 x 4"),
        *((action, "an action is") for action in (None, "ab", (0, 1), {}, ((0, 0.5), None))),
    ],
)
def test_an_illegal_action_is_named_with_its_reason(action, reason):
    with pytest.raises(IllegalAction, match=reason):
        Position.start(sketch("H..k")).step(action)


def test_a_function_plays_the_games_of_the_player_that_it_copies():
    own = play_games(lambda state: built_in("GUARD")(state), "AGENT1", "BRIDGE", games=5, seed=2)
    by_name = play_games("GUARD", "AGENT1", "BRIDGE", games=5, seed=2)
    pd.testing.assert_frame_equal(*(untimed(games) for games in (own, by_name)))
    copied, original = (replay(player, "AGENT1", "BRIDGE", index=3) for player in (built_in("GUARD"), "GUARD"))
    assert copied.steps == original.steps


def test_a_function_is_counted_replayed_and_shown():
    def peeker(state):
        state.step(state.legal_actions()[0])
        return wanderer(state)

    played = play_games(peeker, Search(3), games=4)
    again = replay(peeker, Search(3), index=3)
    assert (1 - again.result, again.steps[-1].ply) == tuple(played.loc[3, ["result", "plies"]])
    assert played.loc[3, "steps"] == sum(step.side == "second" and step.ply > 2 for step in again.steps)
    assert (played["opponent_steps"] > played["steps"]).all()
    assert "second side (peeker)" in wargames.step_through(again).html


def test_only_a_function_that_never_varies_runs_out_of_games():
    assert len(play_games(wanderer, "AGENT1", games=6, opening=0)) == 6
    with pytest.warns(UserWarning, match="only 2 different games"):
        assert len(play_games(built_in("GUARD"), "AGENT1", games=6, opening=0)) == 2


def test_a_players_faults_are_its_own():
    with pytest.raises(PlayerError) as raised:
        play_games(lambda state: 1 / 0, "AGENT1")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    with pytest.raises(PlayerError, match="'north' is illegal"):
        replay("AGENT1", lambda state: "north")


def test_a_round_robin_rates_functions_beside_agents():
    table = round_robin([wanderer, "AGENT1", "RANDOM"], games=19)
    assert (table.index[0], set(table["n"]), set(table.pairings["n"])) == ("AGENT1", {20}, {10})
    assert table.loc["AGENT1", "low"] > table.loc["wanderer", "high"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: new_game("TANK"), r"new_game\(game='TANK'\)"),
        (lambda: new_game(opening=99), "use up all"),
        (lambda: built_in("AGENT1", gmae="TANK"), "did you mean 'game'"),
        (lambda: built_in("AGENT1")("SIMPLE"), "give it a position"),
        (lambda: built_in("AGENT1")(replay("AGENT1", "GUARD").position(-1)), "the game is over"),
        (lambda: replay("AGENT1", "GUARD").position(-1).step(((0, 0), None)), "the game is over"),
        (lambda: play_games(Search, "AGENT1"), "is a class"),
        (lambda: wargames.win_rate(play_games("AGENT1", "GUARD", games=2)[:0]), "no games"),
        (lambda: wargames.explain("SIMPLE", "AGENT1"), "give a position"),
        (lambda: wargames.step_through("SIMPLE"), "from wargames.record"),
    ],
)
def test_bad_arguments_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
