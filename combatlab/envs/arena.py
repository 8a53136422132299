"""Robocode's environments. An episode is one round, a step is one tick, and the reward is the points scored in it."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from combatlab.envs.base import NO_GAME, check_actions, checked_render_mode, checked_seed, metadata
from combatlab.lab.errors import InputError
from combatlab.lab.model import Observation
from combatlab.lab.seeds import MAX_SEED
from combatlab.robocode import stepping


def _observation_space() -> spaces.Space[Any]:
    return spaces.Box(stepping.LOW, stepping.HIGH, dtype=np.float32)


def _action_space() -> spaces.Space[Any]:
    return spaces.Box(-1, 1, (len(stepping.ACTION),), np.float32)


def _described(game: stepping.Round) -> str:
    return f"<Robocode, tick {game.tick}: {', '.join(game.names)}>"


class Arena(ParallelEnv[str, Observation, Any]):  # type: ignore[misc]
    """Each None among the `robots` is an agent, which leaves the round when it is destroyed."""

    def __init__(
        self,
        robots: Sequence[Any] = (None, None),
        starts: Any = None,
        render_mode: str | None = None,
        seed: int | None = None,
    ) -> None:
        self.metadata, self.render_mode = metadata("robocode"), checked_render_mode(render_mode)
        self._round, self._seeds = stepping.Round(robots, starts), np.random.default_rng(checked_seed(seed))
        self._rows = {f"robot_{row}": row for row in range(len(self._round.driven))}
        self.possible_agents = list(self._rows)
        self.agents: list[str] = []
        self.observation_spaces = {agent: _observation_space() for agent in self._rows}
        self.action_spaces = {agent: _action_space() for agent in self._rows}
        self._actions = np.zeros((len(self._rows), len(stepping.ACTION)))

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        if seed is not None:
            self._seeds = np.random.default_rng(checked_seed(seed))
        seen = self._round.reset(int(self._seeds.integers(MAX_SEED)))
        self.agents = list(self._rows)
        return dict(zip(self.agents, seen, strict=True)), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        check_actions(actions, self.agents)
        for agent in self.agents:
            _enter(self._actions, self._rows[agent], actions[agent])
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

    def render(self) -> str | None:
        return _described(self._round) if self.render_mode else None


class Gladiator(gymnasium.Env[Observation, Any]):
    """One agent against a robot, or in a melee against a list of them."""

    def __init__(
        self, opponent: Any, starts: Any = None, render_mode: str | None = None, seed: int | None = None
    ) -> None:
        self.metadata, self.render_mode = metadata("robocode"), checked_render_mode(render_mode)
        opponents = opponent if isinstance(opponent, list | tuple) else [opponent]
        if any(robot is None for robot in opponents):
            raise InputError("for several agents, give `robots` in place of `opponent`")
        self._round = stepping.Round([None, *opponents], starts)
        self._first_seed: int | None = checked_seed(seed)
        self.observation_space, self.action_space = _observation_space(), _action_space()
        self._actions, self._under_way = np.zeros((1, len(stepping.ACTION))), False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Any]:
        seed, self._first_seed = self._first_seed if seed is None else checked_seed(seed), None
        super().reset(seed=seed)
        self._under_way = True
        return self._round.reset(int(self.np_random.integers(MAX_SEED)))[0], {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._under_way:
            raise InputError(NO_GAME)
        _enter(self._actions, 0, action)
        seen, points, done = self._round.step(self._actions)
        self._under_way = not (over := done.item(0))
        return seen[0], points.item(0), over, False, {"result": self._round.result(0)} if over else {}

    def render(self) -> Any:
        return _described(self._round) if self.render_mode else None


def _enter(actions: np.ndarray, row: int, action: Any) -> None:
    try:
        if len(action) != len(stepping.ACTION):  # numpy would spread a single number over all five
            raise ValueError
        actions[row] = action
    except (TypeError, ValueError):
        form = f"{len(stepping.ACTION)} numbers from -1 to 1 ({', '.join(stepping.ACTION)})"
        raise InputError(f"an action is {form}, not {action!r:.200}") from None
