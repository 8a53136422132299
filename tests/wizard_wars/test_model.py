"""What is Wizard Wars' own in its forward model; tests/agents holds what all the models share."""

import gzip
import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from combatlab.lab.errors import InputError
from combatlab.lab.kernels import IllegalAction
from combatlab.wizard_wars import built_in, evaluate, new_game, play_games, record_game, replay, show_game


def recordings(name, count):
    (file,) = Path(__file__).parent.rglob(f"{name}.jsonl.gz")
    with gzip.open(file) as lines:
        return [json.loads(line) for line in itertools.islice(lines, count)]


@pytest.mark.parametrize("record", [*recordings("games-author", 1), *recordings("games-paper", 1)])
def test_the_model_follows_a_recording(record):
    state = new_game(record=record | {"steps": []})
    for step in record["steps"][:150]:
        assert (state.round, state.player) == (step["round"], step["player"])
        assert len(state.legal_actions()) == step["n_legal"] and step["action"] in state.legal_actions()
        state = state.step(step["action"])
        assert [[unit.id, *unit[3:-2]] for unit in state.units] == step["units"]
    assert state == new_game(record=record | {"steps": record["steps"][:150]})


def test_the_authors_script_and_heuristics_come_back_from_recorded_positions():
    script = built_in("script", rules="author", opponent_model="author")
    for case in recordings("positions-author", 5):
        state = new_game(record=case)
        assert sorted(state.legal_actions()) == sorted(case["legal"])
        for player, values in enumerate(case["values"]):
            assert {name: evaluate(state, player, name) for name in values} == pytest.approx(values)
        for action in case["turn"]:
            assert script(state) == action
            state = state.step(action)


@pytest.mark.parametrize("options", [{}, {"rules": "author"}, {"rules": "author", "opponent_model": "author"}])
def test_a_script_plays_the_same_game_as_a_function(options):
    script = built_in("script", **options)
    record = record_game(lambda state: script(state), "script", game=3, share_seats=False, **options)
    assert record["steps"] == record_game("script", "script", game=3, **options)["steps"]


def test_an_own_players_game_is_recorded_and_shown():
    def last_but_one(state):
        name, *numbers = state.legal_actions()[-2:][0]
        return (name, *np.array(numbers, np.int32))

    record = json.loads(json.dumps(record_game(last_but_one, "greedy", game=1, seed=2)))
    row = play_games(last_but_one, "greedy", games=2, seed=2).iloc[1]
    assert (len(replay(record)), 1 - new_game(record=record).result) == (row["actions"], row["result"])
    assert (record["policy"], row["player_1"]) == ("greedy against last_but_one", "last_but_one")
    assert show_game(record)._repr_html_()


def test_a_learner_sees_the_same_slots_in_play_games_as_in_an_environment():
    seen = []
    play_games(lambda state: seen.append(state) or ["end"], "random", games=1, rules="author")
    start = new_game(rules="author")
    assert seen[0] == start and (seen[0].action_mask(0) == start.action_mask(0)).all()
    indices = np.flatnonzero(start.action_mask(0))
    assert [seen[0].action_at(index, 0) for index in indices] == [start.action_at(index, 0) for index in indices]


def test_an_index_may_come_as_a_trainer_gives_it():
    assert new_game().action_at(np.array(1248), 0) == ["end"]


def test_an_index_that_the_mask_rules_out_is_refused():
    state = new_game()
    for index, player in ((state.action_mask(0).argmin(), 0), (1248, 1)):
        with pytest.raises(IllegalAction, match="the mask has 0"):
            state.action_at(index, player)


def test_two_ways_to_a_position_give_equal_states():
    start = new_game()
    moves = [action for action in start.legal_actions() if action[0] == "move"]
    one, other = moves[0], next(move for move in moves if move[1] != moves[0][1] and move[2:] != moves[0][2:])
    assert len({start.step(one).step(other), start.step(other).step(one), start.step(one)}) == 2


def test_ids_may_be_any_numbers():
    record = record_game("script", "script") | {"steps": []}
    renamed = record | {key: [[900 - row[0], *row[1:]] for row in record[key]] for key in ("roster", "start")}
    move = new_game(record=record).legal_actions()[0]
    after = new_game(record=renamed).step(["move", 900 - move[1], *move[2:]])
    assert [[unit.x, unit.y] for unit in after.units if unit.id == 900 - move[1]] == [move[2:]]


def test_an_illegal_action_gets_its_reason():
    state = new_game()
    with pytest.raises(IllegalAction, match=rf"\['attack', 0, {state.units[-1].id}\] is illegal: .* out of range"):
        state.step(("attack", 0, state.units[-1].id))
    with pytest.raises(TypeError, match="cannot be changed"):
        state.legal_actions()[0][1] = 5


def test_a_recording_takes_no_other_rules():
    record = record_game("script", "script") | {"steps": []}
    assert new_game(record=record) == new_game()
    for options in ({"rules": "author"}, {"factions": ("elf", "orc")}):
        with pytest.raises(InputError, match="brings its own"):
            new_game(record=record, **options)
