"""The compiled interface, as a user's numba code meets it."""

import json
from pathlib import Path

import numba
import numpy as np
import pytest

from combatlab import abstract_combat, wargames, wizard_wars
from combatlab.lab import IllegalAction, InputError

GAMES = [(abstract_combat, {"defence": "high"}), (wizard_wars, {"rules": "author"}), (wargames, {"game": "KING"})]
each_game = pytest.mark.parametrize(("study", "options"), GAMES, ids=["combat", "wizards", "war"])


@each_game
def test_the_kernels_play_the_game_of_the_state(study, options):
    kernels, start, codes = study.kernels, study.new_game(3, **options), {}
    state = start.swapped() if start.simultaneous else start
    position = state.compiled()
    while state.result is None:
        assert kernels.result(position) == -1
        assert [kernels.evaluate(position, side) for side in (0, 1)] == [state.evaluate(side) for side in (0, 1)]
        assert 0 < state.evaluate(0) <= 1
        actions = []
        for side, view in enumerate([state, state.swapped()] if state.simultaneous else [state]):
            legal = view.legal_actions()
            assert kernels.legal_actions(position).tolist() == list(range(len(legal)))
            assert kernels.player(position) == state.player + side
            actions.append(legal[place := kernels.random_below(position, len(legal))])
            assert codes.setdefault(actions[-1], code := kernels.action_code(position, place)) == code
            before = state.spent
            kernels.step(position, place)
            assert state.spent == before + 1
        state = state.step(*actions)
    assert kernels.result(position) == state.result == kernels.evaluate(position, 0) == 1 - state.evaluate(1)
    assert kernels.count_actions(position) == 0


@each_game
def test_a_copy_goes_its_own_way_on_the_same_budget(study, options):
    kernels, state = study.kernels, study.new_game(**options)
    position = state.compiled()
    twin = kernels.copy(position)
    kernels.playout(twin, 3)
    assert state.spent == 3
    kernels.playout(twin, kernels.left(twin))
    assert kernels.result(twin) >= 0 and kernels.result(position) == -1
    kernels.copy_into(twin, position)
    assert kernels.count_actions(twin) == len(state.legal_actions())


@each_game
def test_a_wrong_call_gets_an_error(study, options):
    kernels, state = study.kernels, study.new_game(**options)
    position, foreign = state.compiled(), (wargames if study is wizard_wars else wizard_wars).new_game().compiled()
    for action in (-1, len(state.legal_actions()), 2**62, *[0.5, np.nan] * (study is wargames)):
        with pytest.raises(IllegalAction):
            kernels.step(position, action)
    for call, *arguments in [
        (kernels.step, foreign, 0),
        (kernels.copy_into, position, foreign),
        (kernels.evaluate, position, 2),
        (kernels.playout, position, -1),
    ]:
        with pytest.raises(InputError):
            call(*arguments)
    kernels.playout(position, 10**6)
    with pytest.raises(IllegalAction):
        kernels.step(position, 0)


def test_teams_with_too_many_moves_to_number_can_still_be_played_out():
    state = abstract_combat.new_game(team="64v64")
    assert {state.playout() for _ in range(20)} >= {0, 1}
    with pytest.raises(InputError, match="too many moves"):
        abstract_combat.kernels.step(state.compiled(), 0)


def test_the_notebooks_search_beats_random_play_within_its_budget():
    cells = json.loads((Path(__file__).parents[2] / "notebooks/50_your_own_agent.ipynb").read_bytes())["cells"]
    source = "\n".join("".join(cell["source"]) for cell in cells if "uct" in cell["metadata"].get("tags", ()))
    exec(source, names := {"numba": numba, "np": np})
    played = abstract_combat.play_games(names["uct"](abstract_combat.kernels), "RAND", 30, steps=999)
    assert len(source.splitlines()) <= 60 and played["result"].mean() > 0.8
    assert (played["steps"] == 999 * played["rounds"]).all()
