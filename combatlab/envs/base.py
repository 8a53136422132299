"""What the environments share: seeds, rendering, and a study's forward model behind fixed spaces."""

import importlib
import inspect
import itertools
import secrets
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.model import GameState
from combatlab.lab.seeds import MAX_SEED

NO_GAME = "there is no game under way: call reset() first"


def checked_seed(seed: int | None) -> int:
    """As in Gymnasium, an environment that is never given a seed plays other games in each run."""
    return secrets.randbits(63) if seed is None else check_integer("seed", seed, 0, MAX_SEED)


def checked_render_mode(mode: str | None) -> str | None:
    return None if mode is None else check_choice("render_mode", mode, ["ansi"])


def metadata(name: str) -> dict[str, Any]:
    return {"name": f"{name}_v0", "render_modes": ["ansi"], "render_fps": 30, "is_parallelizable": False}


def check_actions(actions: object, agents: list[str]) -> None:
    if not agents:
        raise InputError(NO_GAME)
    if not isinstance(actions, dict | Mapping) or not all(map(actions.__contains__, agents)):
        raise InputError(f"step takes a dict with an action for each of {', '.join(agents)}, not {actions!r:.200}")


def started(env: Any) -> GameState:
    """The environment's present state."""
    try:
        return env.game_state
    except AttributeError:
        raise InputError(NO_GAME) from None


class Dealer:
    """Deals the starts that `play_games` has for a seed: game 0 when it is given the seed, and then each next one."""

    def __init__(self, name: str, seed: int | None, options: Mapping[str, Any]) -> None:
        self.name, self.options = name, dict(options)
        self._seed, self._dealt = checked_seed(seed), 0
        self._starts: Iterator[GameState] | None = None
        accepted = inspect.getfullargspec(self._model().new_games)
        for option in () if accepted.varkw else options:  # else it checks the names itself
            check_choice("option", option, accepted.kwonlyargs)
        example = next(self._new_games())
        self._shapes = [(example.observe(side).shape, example.action_mask(side).shape) for side in (0, 1)]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_starts": None}  # trainers copy environments, and a generator cannot be copied

    def _new_games(self) -> Iterator[GameState]:
        return self._model().new_games(self._seed, **self.options)

    def _model(self) -> Any:
        return importlib.import_module(f"combatlab.{self.name}.model")

    def deal(self, seed: int | None = None) -> GameState:
        if seed is not None:
            self._seed, self._dealt, self._starts = checked_seed(seed), 0, None
        if self._starts is None:
            self._starts = itertools.islice(self._new_games(), self._dealt, None)
        self._dealt += 1
        return next(self._starts)

    def observation_space(self, side: int) -> spaces.Space[Any]:
        return spaces.Box(-1, 1, self._shapes[side][0], np.float32)

    def action_space(self, side: int) -> spaces.Space[Any]:
        *units, choices = self._shapes[side][1]
        return spaces.MultiDiscrete([choices] * units[0]) if units else spaces.Discrete(choices)

    def mask_space(self, side: int) -> spaces.Space[Any]:
        return spaces.Box(0, 1, self._shapes[side][1], np.int8)


def result_for(side: int, result: float) -> float:
    return 1 - result if side else result


def reward_for(side: int, result: float) -> float:
    """1 for a win, 0 for a draw and -1 for a loss."""
    return 2.0 * result_for(side, result) - 1
