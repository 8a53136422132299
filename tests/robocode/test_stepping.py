"""A round stepped from outside."""

import copy
import math
import pickle

import numpy as np
import pytest

from combatlab import robocode
from combatlab.lab.errors import InputError
from combatlab.robocode.stepping import ACTION, HIGH, LOW, OBSERVATION, Round

ACTIONS = np.random.default_rng(0).uniform(-1, 1, (400, 2, len(ACTION))).repeat(20, axis=0)


def as_orders(seat):
    def act(me):
        speed, turn, gun, radar, fire = ACTIONS[me.tick, seat]
        turns = (10 * turn, 20 * gun, 45 * radar)
        return robocode.Orders(math.copysign(math.inf, speed), *turns, max(0, 3 * fire), 8 * abs(speed))

    return act


@pytest.mark.parametrize("seed", range(3))
def test_it_is_the_round_that_robots_in_python_would_play(seed):
    game, points = Round([None, "SpinBot", None, "TestRobot"]), 0
    game.reset(seed)
    while not game.over:
        seen, gains, done = game.step(ACTIONS[game.tick])
        points += gains
        assert ((seen >= LOW) & (seen <= HIGH)).all()
        assert done.tolist() == [game.result(seat) is not None for seat in (0, 1)]
    scores = robocode.battle([as_orders(0), "SpinBot", as_orders(1), "TestRobot"], rounds=1, seed=seed).iloc[::2]
    assert game.driven == ["Agent (1)", "Agent (2)"]
    assert game.tick == scores["ticks"][0]
    assert points == pytest.approx(scores["total"].tolist(), abs=1e-5)
    assert [game.result(0), game.result(1)] == scores["firsts"].tolist()


def test_a_robot_knows_of_an_enemy_only_what_it_scanned():
    game = Round([None, "SittingDuck"], [(100, 300, 0), (400, 300, 0)])

    def after(radar):
        return dict(zip(OBSERVATION, game.step([[0, 0, 0, radar, 0]])[0][0], strict=True))

    assert after(1)["enemy_distance"] == 0
    seen = after(7)  # held to 45 degrees
    assert [seen[name] for name in OBSERVATION[-8:]] == pytest.approx([1, 0.3, 0.5, 0.5, 0, 0, 0, 0.5], abs=1e-6)
    assert after(0)["scan_freshness"] == 0.5


def test_both_kinds_of_robot_are_shown_the_last_tick():
    results = []
    game = Round([None, lambda me: results.append(me.result)], [(100, 100, 0), (100, 300, 0)])
    while not game.over:
        seen = game.step([[0, 0, 0, 0, 1]])[0][0]
    assert seen[OBSERVATION.index("bullet_hit")] == 1
    assert results == [None] * game.tick + [0]


def test_robots_that_die_together_draw_and_the_round_then_refuses_a_step():
    game = Round([None, lambda me: None])
    while not game.over:
        game.step(np.zeros((1, 5)))
    assert game.result(0) == 0.5
    with pytest.raises(InputError, match="call reset"):
        game.step(np.zeros((1, 5)))


@pytest.mark.parametrize("actions", [[0] * 5, [[0] * 4], [[math.nan] * 5], "ahead", None, [[0], [1, 2]]])
def test_bad_actions_are_refused_and_change_nothing(actions):
    game = Round([None, "Walls"])
    with pytest.raises(InputError, match="action"):
        game.step(actions)
    assert game.tick == 0


class Restless:
    ticks = 0

    def act(self, me):
        self.ticks += 1
        return robocode.Orders(ahead=50, turn=self.ticks % 7 + me.x % 1, turn_radar=45, fire=1)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_plays_on_by_itself(copied):
    def play(game, ticks):
        return (
            [game.step(ACTIONS[game.tick, :1])[0].tolist() for _ in range(ticks)],
            game.tick,
            bytes(game._battle.memory),
        )

    game = Round([None, Restless, "Crazy"])
    play(game, 40)
    other = copied(game)
    assert play(other, 60) == play(game, 60)
