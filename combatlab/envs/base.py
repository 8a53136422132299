"""What the environments share: their luck, their rendering, and the checks of a step."""

import os
import random
import secrets
from collections.abc import Mapping
from typing import Any

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.seeds import MAX_SEED

NO_GAME = "there is no game under way: call reset() first"


class Lots:
    """All of an environment's luck. Given no seed, each copy draws its own, since trainers vectorise by copying."""

    def __init__(self, seed: int | None) -> None:
        self._begin(seed)

    def _begin(self, seed: int | None) -> None:
        self.seed = secrets.randbits(63) if seed is None else check_integer("seed", seed, 0, MAX_SEED)
        self._random, self._games, self._process = random.Random(self.seed), 0, os.getpid() if seed is None else None

    def __setstate__(self, copied: dict[str, Any]) -> None:
        vars(self).update(copied)
        if self._process:
            self._begin(None)

    def next_game(self, seed: int | None) -> int:
        """The number of the game that a `reset` begins, among those of `self.seed`."""
        if seed is not None or self._process not in (None, os.getpid()):  # a forked process holds a copy too
            self._begin(seed)
        self._games += 1
        return self._games - 1

    def draw(self) -> int:
        return self._random.getrandbits(62)


class Base:
    def __init__(self, name: str, render_mode: str | None, seed: int | None) -> None:
        self.metadata = {"name": f"{name}_v0", "render_modes": ["ansi"], "render_fps": 30, "is_parallelizable": False}
        self.render_mode = None if render_mode is None else check_choice("render_mode", render_mode, ["ansi"])
        self._lots = Lots(seed)

    def close(self) -> None:
        """There is nothing to release."""


class ForSeveral(Base):
    """PettingZoo's side of it."""

    agents: list[str]
    observation_spaces: dict[str, Any]
    action_spaces: dict[str, Any]

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def _check(self, actions: object) -> None:
        if not self.agents:
            raise InputError(NO_GAME)
        if not isinstance(actions, dict | Mapping) or not all(map(actions.__contains__, self.agents)):
            agents = ", ".join(self.agents)
            raise InputError(f"step takes a dict with an action for each of {agents}, not {actions!r:.200}")
