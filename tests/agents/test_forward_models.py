"""What the manual promises of a forward model, held against all three."""

import copy
import json
import pickle
import traceback
from xml.etree import ElementTree

import numpy as np
import pytest

from combatlab import abstract_combat, wargames, wizard_wars
from combatlab.abstract_combat.players import PLAYERS
from combatlab.lab import stats
from combatlab.lab.contest import PlayerError
from combatlab.lab.errors import InputError
from combatlab.lab.kernels import IllegalAction

# A study, the options of a short game, and a cheap built-in player that beats a random one.
GAMES = {
    "abstract combat": (abstract_combat, {"defence": "high"}, "NOK"),
    "wizard wars": (wizard_wars, {"armies": ({"orc_melee": 2, "orc_support": 1}, {"elf_support": 1})}, "greedy"),
    "a war game with dice": (wargames, {"game": "TANK"}, "AGENT1"),
}
AUTHOR = {"search": "author", "opponent_model": "author"}
each_game = pytest.mark.parametrize(("study", "options", "script"), GAMES.values(), ids=GAMES)


def at_random(state):
    return state.random.choice(state.legal_actions())


def actions_for(state, player=at_random):
    return (player(state), player(state.swapped())) if state.simultaneous else (player(state),)


def walk(state, player=at_random):
    """Every state of a game, and the actions between them."""
    states, actions = [state], []
    while states[-1].result is None:
        actions.append(actions_for(states[-1], player))
        states.append(states[-1].step(*actions[-1]))
    return states, actions


@each_game
def test_a_seed_repeats_a_game_and_a_step_changes_no_state(study, options, script):
    states, actions = walk(study.new_game(seed=3, **options))
    again, same_actions = walk(study.new_game(seed=3, **options))
    assert (again, same_actions) == (states, actions)
    assert [hash(state) for state in again] == [hash(state) for state in states]
    assert [state.step(*action) for state, action in zip(states, actions, strict=False)] == states[1:]
    assert len(set(states)) > len(states) / 2
    assert walk(study.new_game(seed=4, **options))[1] != actions
    assert states[-1].result in (0, 0.5, 1) and not states[-1].legal_actions()
    with pytest.raises(AttributeError):
        states[0].result = 1


@each_game
def test_actions_are_plain_keys_that_survive_json(study, options, script):
    states, actions = walk(study.new_game(seed=1, **options))
    for state, action, after in zip(states[:40], actions, states[1:], strict=False):
        assert len(set(state.legal_actions())) == len(state.legal_actions())
        assert state.step(*json.loads(json.dumps(action))) == after


@each_game
def test_a_state_can_be_copied_and_shown(study, options, script):
    states, actions = walk(study.new_game(seed=1, **options))
    for twin in (pickle.loads(pickle.dumps(states[2])), copy.deepcopy(states[2])):
        assert twin == states[2] and twin.step(*actions[2]) == states[3]
    for state in (states[0], states[-1]):
        assert " at 0x" not in repr(state)
        assert ElementTree.fromstring(state._repr_html_()).find(".//{*}svg") is not None


@each_game
@pytest.mark.parametrize("action", [None, "nonsense", (), [99, 99, 99], {"a": 1}, [[]], 1.5, ["move", 0, 99, 99]])
def test_an_illegal_action_is_named(study, options, script, action):
    state = study.new_game(**options)
    with pytest.raises(IllegalAction, match=r"is illegal: \S") as error:
        state.step(action, *actions_for(state)[1:])
    assert repr(action).strip("[]()") in str(error.value)


@each_game
def test_a_finished_game_takes_no_step_and_asks_no_player(study, options, script):
    states, actions = walk(study.new_game(**options))
    with pytest.raises(IllegalAction, match="over"):
        states[-1].step(*actions[-1])
    with pytest.raises(InputError, match="over"):
        study.built_in(script, **options)(states[-1])
    assert states[-1].playout() == states[-1].result


@each_game
def test_a_playout_is_a_uniformly_random_game(study, options, script):
    start = study.new_game(seed=2, **options)
    lengths = []
    for _ in range(300):
        before = start.spent
        assert start.playout() in (0, 0.5, 1)
        lengths.append(start.spent - before)
    nodes_a_step = 2 if start.simultaneous else 1
    by_hand = [nodes_a_step * len(walk(start.reseeded())[1]) for _ in range(30)]
    gap = stats.difference(stats.mean(lengths), stats.mean(by_hand))
    assert len(set(lengths)) > 1 and abs(gap.value) < gap.high - gap.low
    assert [start.playout(seed) for seed in range(20)] == [start.playout(seed) for seed in range(20)]


@each_game
def test_the_mask_and_the_observation_follow_the_game(study, options, script):
    states, _ = walk(study.new_game(seed=5, **options))
    start = study.new_game(seed=6, **options)
    for state in [*states[:-1][:: len(states) // 25 + 1], states[-1]]:
        for side in (0, 1):
            seen, mask = state.observe(side), state.action_mask(side)
            assert (seen.dtype, seen.shape, mask.dtype) == (np.float32, start.observe(side).shape, np.int8)
            assert mask.shape == start.action_mask(side).shape and abs(seen).max() <= 1
            if state.result is not None:
                assert not mask.any()
            elif state.simultaneous:
                legal = (state.swapped() if side else state).legal_actions()
                assert np.prod(np.maximum(mask.sum(axis=1), 1)) == len(legal)
                assert state.action_at(mask.argmax(axis=1), side) in legal
            else:
                masked = [state.action_at(index, side) for index in np.flatnonzero(mask)]
                assert len(masked) == len(set(masked))
                assert set(masked) == set(state.legal_actions() if side == state.player else ())


@each_game
@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, "pickle"])
def test_a_copy_has_fresh_luck_and_its_steps_are_counted(study, options, script, copied):
    state, lengths = study.new_game(seed=2, **options), set()
    pickled = pickle.dumps(state)
    for _ in range(30):
        before, twin = state.spent, pickle.loads(pickled) if copied == "pickle" else copied(state)
        twin.playout()
        lengths.add(state.spent - before)
    assert len(lengths) > 3 and min(lengths) > 0


def test_a_copy_rolls_other_dice_and_so_does_one_in_another_process(monkeypatch):
    states, actions = walk(wargames.new_game(game="TANK"), wargames.built_in("AGENT1"))
    shots = [(state, action) for state, (action,) in zip(states, actions, strict=False) if action[1]][:10]
    assert all(state.step(action) == state.step(action) for state, action in shots)
    assert any(len({copy.deepcopy(state).step(action) for _ in range(20)}) > 1 for state, action in shots)
    pickles = [(pickle.dumps(state), action) for state, action in shots]
    monkeypatch.setattr("os.getpid", lambda: -1)
    assert any(len({pickle.loads(state).step(action) for _ in range(20)}) > 1 for state, action in pickles)


@each_game
def test_the_generator_takes_actions_and_numbers(study, options, script):
    state = study.new_game(**options)
    legal, random = state.legal_actions(), state.random
    assert {random.choice(legal) for _ in range(50 * len(legal))} == set(legal) == set(random.permutation(legal))
    assert len(set(random.choice(legal, 2, replace=False)) & set(legal)) == 2
    assert random.choice(legal, p=np.eye(len(legal))[1]) == legal[1]
    assert random.choice([3, 3], 4).tolist() == [3] * 4


POLICIES = [
    *((abstract_combat, name, {"nodes": 50}, {"defence": "small"}) for name in PLAYERS),
    *((wizard_wars, name, {"calls": 20}, {}) for name in wizard_wars.PLAYERS),
    *((wizard_wars, name, {"calls": 20} | AUTHOR, {"rules": "author"}) for name in ("script", "balanced")),
    (wizard_wars, "script", {"opponent_model": "opportunist"}, {}),
    *((wargames, name, {}, {"game": "BRIDGE"}) for name in ("RANDOM", "AGENT1", wargames.Search(2))),
]


@pytest.mark.parametrize(("study", "name", "settings", "options"), POLICIES)
def test_every_built_in_player_can_take_over_anywhere_as_a_rollout_policy(study, name, settings, options):
    policy = study.built_in(name, **settings)

    def now_and_then(state):
        return (policy if state.random.random() < 0.6 else at_random)(state)

    for seed in range(3):
        assert walk(study.new_game(seed, **options), now_and_then)[0][-1].result in (0, 0.5, 1)


@each_game
def test_the_first_game_of_a_series_starts_at_new_game(study, options, script):
    seen = []
    study.play_games(lambda state: seen.append(state) or at_random(state), script, games=1, seed=9, **options)
    assert seen[0] == study.new_game(seed=9, **options)


@each_game
def test_a_players_steps_are_counted(study, options, script):
    spent = []

    def searcher(state):
        assert state.spent == 0
        state.step(*actions_for(state)).playout()
        spent.append(state.spent)
        return at_random(state)

    games = study.play_games(searcher, at_random, games=2, **options)
    assert games["steps"].sum() == sum(spent) > len(spent)


@each_game
def test_a_players_exception_keeps_its_traceback(study, options, script):
    def faulty(state):
        return 1 / 0

    with pytest.raises(PlayerError, match="faulty") as error:
        study.play_games(faulty, script, games=2, **options)
    assert "return 1 / 0" in "".join(traceback.format_exception(error.value))
    assert "return 1 / 0" in "".join(error.value._render_traceback_())
    with pytest.raises(PlayerError, match="nonsense"):
        study.play_games(script, lambda state: "nonsense", games=2, **options)


@each_game
def test_a_round_robin_takes_own_and_built_in_players(study, options, script):
    options = {} if study is wizard_wars else options  # those armies are too unequal for skill to show
    table = study.round_robin([at_random, script], games=12, **options)
    assert list(table.index) == [script, "at_random"] == list(table.head_to_head.index)
    assert (table["low"] < table["high"]).all() and set(table["n"]) == {12}


def test_a_player_cannot_foresee_the_dice():
    foreseen, happened = [], []

    def seer(state):
        happened.append(state)
        action = wargames.built_in("AGENT1")(state)
        foreseen.append(state.step(action))
        return action

    wargames.play_games(seer, seer, "TANK", games=1)
    assert 0 < sum(guess != truth for guess, truth in zip(foreseen, happened[1:], strict=False)) < len(foreseen) - 1
