"""Robocode's environments. An episode is one round, a step is one tick, and the reward is the points scored in it."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from combatlab.envs.base import NO_GAME, Base, ForSeveral
from combatlab.lab.errors import InputError
from combatlab.lab.model import Observation
from combatlab.robocode.stepping import ACTION, HIGH, LOW, Round


class _Field(Base):
    def __init__(
        self, robots: Sequence[Any], starts: Any = None, render_mode: str | None = None, seed: int | None = None
    ) -> None:
        super().__init__("robocode", render_mode, seed)
        self._round = Round(robots, starts)
        self._actions = np.zeros((len(self._round.driven), len(ACTION)))

    def _start(self, seed: int | None) -> Observation:
        self._lots.next_game(seed)
        return self._round.reset(self._lots.draw())

    def _enter(self, row: int, action: Any) -> None:
        try:
            if len(action) != len(ACTION):  # numpy would spread a single number over all five
                raise ValueError
            self._actions[row] = action
        except (TypeError, ValueError):
            form = f"{len(ACTION)} numbers from -1 to 1 ({', '.join(ACTION)})"
            raise InputError(f"an action is {form}, not {action!r:.200}") from None

    def render(self) -> Any:
        return f"<Robocode, tick {self._round.tick}: {', '.join(self._round.names)}>" if self.render_mode else None


class Arena(_Field, ForSeveral, ParallelEnv[str, Observation, Any]):  # type: ignore[misc]
    """Each None among the `robots` is an agent, which leaves the round when it is destroyed."""

    def __init__(self, robots: Sequence[Any] = (None, None), **options: Any) -> None:
        super().__init__(robots, **options)
        self._rows = {f"robot_{row}": row for row in range(len(self._actions))}
        self.possible_agents, self.agents = list(self._rows), []
        self.observation_spaces = {agent: spaces.Box(LOW, HIGH) for agent in self._rows}
        self.action_spaces = {agent: spaces.Box(-1, 1, (len(ACTION),)) for agent in self._rows}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        seen, self.agents = self._start(seed), list(self._rows)
        return dict(zip(self.agents, seen, strict=True)), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        self._check(actions)
        for agent in self.agents:
            self._enter(self._rows[agent], actions[agent])
        seen, points, done = self._round.step(self._actions)
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        for agent in self.agents:
            row = self._rows[agent]
            observations[agent], rewards[agent], truncations[agent] = seen[row], points.item(row), False
            terminations[agent] = over = done.item(row)
            infos[agent] = {"result": self._round.result(row)} if over else {}
        if True in terminations.values():
            self.agents = [agent for agent in self.agents if not terminations[agent]]
        return observations, rewards, terminations, truncations, infos


class Gladiator(_Field, gymnasium.Env[Observation, Any]):
    """One agent against a robot, or in a melee against a list of them."""

    def __init__(self, opponent: Any, **options: Any) -> None:
        opponents = opponent if isinstance(opponent, list | tuple) else [opponent]
        if any(robot is None for robot in opponents):
            raise InputError("for several agents, give `robots` in place of `opponent`")
        super().__init__([None, *opponents], **options)
        self.observation_space, self.action_space = spaces.Box(LOW, HIGH), spaces.Box(-1, 1, (len(ACTION),))
        self._under_way = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Any]:
        seen, self._under_way = self._start(seed), True
        super().reset(seed=None if seed is None else self._lots.seed)
        return seen[0], {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._under_way:
            raise InputError(NO_GAME)
        self._enter(0, action)
        seen, points, done = self._round.step(self._actions)
        self._under_way = not (over := done.item(0))
        return seen[0], points.item(0), over, False, {"result": self._round.result(0)} if over else {}
