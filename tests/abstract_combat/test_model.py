import pickle
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy import stats

from combatlab.abstract_combat import Batch, built_in, new_game, play_games, round_robin, transcript, watch
from combatlab.abstract_combat.model import new_games
from combatlab.abstract_combat.rules.combat import DEFEND
from combatlab.abstract_combat.rules.scenario import AIMS
from combatlab.lab import InputError
from tests.abstract_combat import twin
from tests.abstract_combat.positions import rule_sets, seeds
from tests.untimed import untimed


def as_twin(move):
    return tuple(DEFEND if order == "defend" else order or 0 for order in move)


def walk(state, dice):
    while state.result is None:
        moves = dice.choice(state.legal_actions()), dice.choice(state.swapped().legal_actions())
        yield state, moves, (state := state.step(*moves))


@settings(max_examples=40)
@given(rule_sets, seeds)
def test_random_games_match_the_twin(rules, seed):
    dice, rules = random.Random(seed), rules._replace(stick=False)
    teams = [[(dice.randint(1, 60), dice.randint(5, 40), dice.randint(0, 2)) for _ in range(n)] for n in (3, 2)]
    options = {"defence": rules.defence, "defend_rule": rules.defend_rule, "aim": rules.aim}
    plain = twin.start(*teams, rules.aim)
    for state, moves, after in walk(new_game(team=teams[0], second_team=teams[1], **options), dice):
        for side, view in enumerate((state, state.swapped())):
            assert sorted(map(as_twin, view.legal_actions())) == sorted(twin.legal_moves(plain, side, rules))
            assert state.action_mask(side).sum(axis=1).prod() == len(view.legal_actions())
        plain = twin.play_round(plain, [as_twin(move) for move in moves], rules)
        assert [[round(10 * u.hp) for u in team] for team in (after.own, after.enemies)] == [
            [u.tenths for u in team] for team in plain
        ]
        assert state.swapped().step(*moves[::-1]).swapped() == after
    assert after.result == 0.5 + (any(u.tenths for u in plain[0]) - any(u.tenths for u in plain[1])) / 2
    assert after.swapped().result == 1 - after.result == 1 - after.playout()
    assert after.legal_actions() == []


def test_a_state_is_a_value():
    state = new_game(3, defence="small")
    before, after = repr(state), state.step([0, 1, 2], np.array([2, 2, 2]))
    assert repr(state) == before
    assert len({state, state.swapped(), new_game(3, defence="small"), pickle.loads(pickle.dumps(state))}) == 1
    assert len({state, after, after.swapped(), new_game(3, defence="high")}) == 4
    assert "<svg" in after._repr_html_()
    with pytest.raises(AttributeError):
        state.own = ()


@pytest.mark.parametrize(
    ("orders", "reason"),
    [
        ([0, 0], "an order for each of its 3 units"),
        (None, "an order for each of its 3 units"),
        ("abc", "an order for each of its 3 units"),
        ([0, 3, 0], "unit 1 must be given one of"),
        ([0, -1, 0], "unit 1 must be given one of"),
        (["defend", 0, 0], "unit 0 must be given one of"),
        ([0, None, 0], "unit 1 must be given one of"),
        ([0, 0, 1.0], "unit 2 must be given one of"),
        ([0, [0], True], "unit 1 must be given one of"),
    ],
)
def test_an_illegal_move_is_named_with_its_reason(orders, reason):
    with pytest.raises(InputError, match=f"is illegal: .*{reason}"):
        new_game().step(orders, [0, 0, 0])
    with pytest.raises(InputError, match=f"is illegal: the enemy's .*{reason}"):
        new_game().step([0, 0, 0], orders)


def test_limits_and_bad_options():
    state = new_game(team="64v64")
    assert state.step([63] * 64, [0] * 64).own[5].target == 63
    assert state.legal_orders() == (tuple(range(64)),) * 64
    for call, message in [
        (state.legal_actions, "choose from legal_orders"),
        (lambda: new_game(defense="small"), "did you mean 'defence'"),
        (lambda: built_in("AB", node=5), "did you mean 'nodes'"),
        (lambda: built_in("AB")(state), "at most 6 units"),
        (lambda: Batch(4).step(np.zeros((4, 3), int)), "of shape"),
        (lambda: Batch(10**9), "games must be"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize(("stalemate", "result"), [("draw", 0.5), ("points", 1)])
def test_ten_quiet_rounds_end_a_game(stalemate, result):
    options = {"team": [(30, 5)], "second_team": [(20, 5)], "defence": "high", "stalemate": stalemate}
    state = new_game(**options)
    for _ in range(10):
        state = state.step(["defend"], ["defend"])
    assert state.result == result == play_games(lambda _: ["defend"], lambda _: ["defend"], 1, **options)["result"][0]
    with pytest.raises(InputError, match="the game is over"):
        state.step([0], [0])


def test_playouts_are_random_games():
    options = {"team": [(30, 10), (20, 10)], "second_team": [(25, 10), (25, 8)], "defence": "small"}
    state, games = new_game(**options), play_games("RAND", "RAND", 2000, **options)
    assert stats.ttest_ind([state.playout() for _ in range(2000)], games["result"]).pvalue > 0.001
    assert state.spent / 2000 == pytest.approx(2 * games["rounds"].mean(), rel=0.05)


def test_a_built_in_function_plays_the_built_in_games():
    by_name, by_function = (play_games("RAND", player, 10, defence="small") for player in ("GUARD", built_in("GUARD")))
    pd.testing.assert_frame_equal(*(untimed(games) for games in (by_name, by_function)))
    state = new_game()
    assert built_in("MC", nodes=500)(state) in state.legal_actions()
    assert state.spent == 500


def test_a_players_steps_count_as_nodes():
    def thinker(state):
        move = state.legal_actions()[0]
        for _ in range(7):
            state.step(move, state.swapped().legal_actions()[0])
        return move

    games = play_games(thinker, "RAND", 3)
    assert list(games["first_nodes"]) == list(14 * games["rounds"])


def test_a_clean_sweep_has_an_interval():
    table = round_robin(["NOK", "RAND"], games=20)
    assert table["low"]["NOK"] < table["rating"]["NOK"] < table["high"]["NOK"]


def test_the_viewer_has_a_frame_for_each_round_and_the_winner():
    rounds = transcript("RAND", "NOK")
    viewer = watch(rounds)
    assert (len(viewer.frames), viewer.result) == (rounds["round"].max(), "Red wins")


@pytest.mark.parametrize("aim", AIMS)
def test_a_batch_plays_the_forward_models_games(aim):
    options = {"defence": "medium", "aim": aim}
    batch, starts, dice, ended = Batch(5, 2, **options), new_games(2, **options), np.random.default_rng(0), 0
    states = [next(starts) for _ in range(5)]
    for _ in range(40):
        assert np.array_equal(batch.observations, [[state.observe(side) for side in (0, 1)] for state in states])
        assert np.array_equal(batch.masks, [[state.action_mask(side) for side in (0, 1)] for state in states])
        actions = dice.integers(-1, 5, (5, 2, 3))  # some are illegal
        for game, result in enumerate(batch.step(actions)):
            state = states[game].step(*(states[game].action_at(actions[game, side], side) for side in (0, 1)))
            assert state.result == (None if np.isnan(result) else result)
            states[game], ended = (state, ended) if state.result is None else (next(starts), ended + 1)
    assert ended > 5
    assert 0 <= batch.observations.min() < batch.observations.max() <= 1


def test_a_batchs_opponent_beats_random_orders():
    batch, dice = Batch(64, opponent="NOK", second_team="2v2", team="2v2"), np.random.default_rng(0)
    assert np.nanmean([batch.step(dice.integers(2, size=(64, 2))) for _ in range(30)]) < 0.25
