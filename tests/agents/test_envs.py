import copy
import os
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

from combatlab import envs, wargames, wizard_wars
from combatlab.lab.errors import InputError
from combatlab.lab.kernels import IllegalAction
from combatlab.robocode.stepping import OBSERVATION

# PettingZoo advises against the dict with a mask that its own board games use, unless it knows the game by name.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation (is not a NumPy array|space for each agent)", "ignore:.*not having a spec"
)

OPPONENTS = {"abstract_combat": "NOK", "wizard_wars": "script", "wargames": "AGENT1", "robocode": "SpinBot"}
each_game = pytest.mark.parametrize("name", OPPONENTS)


@pytest.mark.parametrize(
    ("name", "options"),
    [("wizard_wars", {}), ("wizard_wars", {"rules": "author"}), ("wargames", {}), ("wargames", {"game": "TANK"})],
)
def test_games_of_turns_pass_pettingzoos_tests(name, options):
    api_test(envs.make(name, seed=0, **options), num_cycles=1000)
    seed_test(lambda: envs.make(name, **options), num_cycles=100)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("abstract_combat", {}),
        ("abstract_combat", {"team": "4v4", "second_team": ["tank", "marine"], "defence": "high"}),
        ("robocode", {}),
        ("robocode", {"robots": [None, "Walls", None, None]}),
    ],
)
def test_simultaneous_games_pass_pettingzoos_tests(name, options):
    parallel_api_test(envs.make(name, **options), num_cycles=1000)
    parallel_seed_test(lambda: envs.make(name, **options), num_cycles=100)


@each_game
def test_an_environment_with_an_opponent_passes_gymnasiums_check(name):
    check_env(envs.make(name, opponent=OPPONENTS[name], render_mode="ansi"))


def episode(env, seed=None):
    """Every step of a game of random legal actions."""
    _, info = env.reset(seed=seed)
    env.action_space.seed(0)
    steps = []
    while not (steps and steps[-1][2]):
        steps.append(env.step(env.action_space.sample(info.get("action_mask"))))
        info = steps[-1][4]
        assert steps[-1][0] in env.observation_space
    return steps


@each_game
def test_random_play_loses_to_a_built_in_opponent(name):
    options = {"opponent": "greedy", "armies": [{"elf_elite": 2}] * 2} if name == "wizard_wars" else {}
    env = envs.make(name, seed=1, **{"opponent": OPPONENTS[name], **options})
    endings = [episode(env)[-1] for _ in range(8)]
    assert np.mean([info["result"] for *_, info in endings]) < 0.3
    assert not any("illegal_action" in info for *_, info in endings)
    if name != "robocode":
        assert all(reward == 2 * info["result"] - 1 for _, reward, _, _, info in endings)
    with pytest.raises(InputError, match="reset"):
        env.step(env.action_space.sample())


@each_game
def test_a_copy_of_a_seeded_environment_plays_the_same_games(name):
    env = envs.make(name, opponent=OPPONENTS[name], seed=1)
    env.reset()
    twin = copy.deepcopy(env)
    assert data_equivalence(episode(twin), episode(env))


def starts(env):
    """What the next three games begin with."""
    return repr([(env.reset(), getattr(env, "game_state", None)) for _ in range(3)])


@each_game
@pytest.mark.parametrize("alone", [False, True])
def test_copies_of_an_unseeded_environment_play_their_own_games(name, alone):
    env = envs.make(name, opponent=OPPONENTS[name] if alone else None)
    for _ in ("before its first game", "and after"):
        pickled = pickle.dumps(env)
        assert len(set(map(starts, [pickle.loads(pickled), pickle.loads(pickled), copy.deepcopy(env), env]))) == 4


def test_a_forked_copy_of_an_unseeded_environment_plays_its_own_games(monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda bits: os.getpid())
    parent, child = envs.make("wargames"), envs.make("wargames")
    played = starts(parent)
    monkeypatch.setattr(os, "getpid", lambda: 1)
    assert starts(child) != played


def test_a_learner_cannot_read_the_coming_dice():
    env, foreseen = envs.make("wargames", game="TANK", seed=0), []
    env.reset()
    agent1 = wargames.built_in("AGENT1")
    while (state := env.game_state).result is None:
        action = agent1(state)
        env.step(
            next(
                i for i in np.flatnonzero(state.action_mask(state.player)) if state.action_at(i, state.player) == action
            )
        )
        foreseen += [state.step(action) == env.game_state] * (action[1] is not None)
    assert len(foreseen) > 30 and np.mean(foreseen) < 0.7


@pytest.mark.parametrize("order", [-1, 4, 99])
def test_an_order_outside_the_space_is_refused(order):
    alone, together = envs.make("abstract_combat", opponent="NOK"), envs.make("abstract_combat")
    alone.reset(), together.reset()
    assert [0, 0, 3] in alone.action_space and [0, 0, order] not in alone.action_space
    with pytest.raises(IllegalAction):
        alone.step(np.array([0, 0, order]))
    with pytest.raises(IllegalAction):
        together.step({"player_0": [0, 0, 3], "player_1": [order, 0, 0]})
    alone.step([0, 0, 3])


@each_game
def test_gymnasium_makes_the_environments(name):
    made = gymnasium.make(f"combatlab.envs:combatlab/{name}-v0", render_mode="ansi")
    assert data_equivalence(episode(made, seed=3), episode(envs.make(name, opponent=OPPONENTS[name]), seed=3))
    with pytest.raises(InputError, match="nobody"):
        gymnasium.make(f"combatlab/{name}-v0", opponent="nobody")


def test_a_robot_sees_the_tick_that_decides_its_round():
    env, over = envs.make("robocode", opponent="Fire"), False
    env.reset(seed=0)
    while not over:
        seen, _, over, _, info = env.step(np.zeros(5))
    last = dict(zip(OBSERVATION, seen, strict=True))
    assert (info["result"], last["energy"], last["hit_by_bullet"]) == (0, 0, 1)


def test_the_winner_of_a_game_of_turns_is_rewarded():
    env, rewards = envs.make("wizard_wars"), {}
    env.reset(seed=0)
    assert env.game_state == wizard_wars.new_game(seed=0)
    greedy = wizard_wars.built_in("greedy")
    for agent in env.agent_iter():
        seen, rewards[agent], over, _, _ = env.last()
        legal = {env.game_state.action_at(i, env.game_state.player): i for i in np.flatnonzero(seen["action_mask"])}
        env.step(None if over else legal[greedy(env.game_state)] if agent == "player_0" else max(legal.values()))
    assert rewards == {"player_0": 1, "player_1": -1}


@pytest.mark.parametrize("name", ["wizard_wars", "wargames"])
def test_a_masked_action_is_an_error_among_agents_and_a_loss_against_an_opponent(name):
    env = envs.make(name)
    env.reset(seed=0)
    before = env.game_state
    for index in np.flatnonzero(env.last()[0]["action_mask"] == 0)[::7]:
        with pytest.raises(IllegalAction):
            env.step(index)
    assert env.game_state == before

    env = envs.make(name, opponent=OPPONENTS[name])
    env.reset(seed=0)
    _, reward, over, _, info = env.step(env.action_masks().argmin())
    assert (reward, over) == (-1, True) and "is illegal" in info["illegal_action"]


@each_game
@pytest.mark.parametrize("action", [None, "left", [1] * 99, -1.5])
def test_a_malformed_action_is_refused(name, action):
    env = envs.make(name, opponent=OPPONENTS[name])
    env.reset(seed=0)
    with pytest.raises(InputError):
        env.step(action)


@each_game
def test_a_misspelt_option_is_refused(name):
    for opponent in (None, OPPONENTS[name]):
        with pytest.raises(InputError, match="colour"):
            envs.make(name, opponent=opponent, colour="red")


def test_an_environment_asks_to_be_reset_first():
    for call in (envs.make("wizard_wars").last, envs.make("wizard_wars", opponent="script").action_masks):
        with pytest.raises(InputError, match="reset"):
            call()


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(InputError, match=r"pip install '\.\[envs\]'"):
        envs.make("wizard_wars")
