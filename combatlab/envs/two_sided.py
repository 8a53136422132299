"""PettingZoo environments on a forward model. `game_state` is the present state, to read, search or show."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from combatlab.envs.base import (
    NO_GAME,
    Dealer,
    check_actions,
    checked_render_mode,
    metadata,
    result_for,
    reward_for,
    started,
)
from combatlab.lab.errors import InputError
from combatlab.lab.model import GameState, Observation, check_index

AGENTS = FIRST, SECOND = ("player_0", "player_1")
_SIDES = {agent: side for side, agent in enumerate(AGENTS)}


class _TwoSided:
    observation_spaces: dict[str, Any]
    game_state: GameState

    def __init__(self, name: str, render_mode: str | None = None, seed: int | None = None, **options: Any) -> None:
        self.metadata, self.render_mode = metadata(name), checked_render_mode(render_mode)
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self._dealer = dealer = Dealer(name, seed, options)
        self.action_spaces = {agent: dealer.action_space(side) for agent, side in _SIDES.items()}
        self.observation_spaces = {agent: self._observation_space(side) for agent, side in _SIDES.items()}
        self.state_space = dealer.observation_space(0)

    def _observation_space(self, side: int) -> spaces.Space[Any]:
        return self._dealer.observation_space(side)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> Observation:
        """Nothing is hidden in these games, so the first player's view is the whole position."""
        return started(self).observe(0)

    def render(self) -> str | None:
        return repr(started(self)) if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release."""


class InTurns(_TwoSided, AECEnv[str, Any, Any]):  # type: ignore[misc]
    """An agent may act many times running. An action that its mask forbids is an error, and changes nothing."""

    agent_selection = FIRST  # so that `last` before `reset` says what is amiss

    def _observation_space(self, side: int) -> spaces.Space[Any]:
        return spaces.Dict(observation=self._dealer.observation_space(side), action_mask=self._dealer.mask_space(side))

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.game_state = self._dealer.deal(seed)
        self.agents = list(AGENTS)
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0), dict.fromkeys(AGENTS, 0.0)
        self.terminations, self.truncations = dict.fromkeys(AGENTS, False), dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self._skip_agent_selection = None
        self._follow()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        state, side = started(self), _SIDES[agent]
        return {"observation": state.observe(side), "action_mask": state.action_mask(side)}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError(NO_GAME)
        state = self.game_state
        if state.result is not None:
            self._was_dead_step(action)
            return
        index = check_index(action, int(self.action_spaces[self.agent_selection].n))  # type: ignore[attr-defined]
        self.game_state = state.step(state.action_at(index, state.player))
        self._follow()

    def _follow(self) -> None:
        self.agent_selection = AGENTS[self.game_state.player]
        if (result := self.game_state.result) is not None:
            for agent, side in _SIDES.items():
                self.rewards[agent] = self._cumulative_rewards[agent] = reward_for(side, result)
                self.terminations[agent], self.infos[agent] = True, {"result": result_for(side, result)}


class AtOnce(_TwoSided, ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """An action holds an order for each unit. One that the mask in `info` forbids gives way to a legal order."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self.game_state = self._dealer.deal(seed)
        self.agents = list(AGENTS)
        return self._views()

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        check_actions(actions, self.agents)
        state = self.game_state
        self.game_state = state.step(state.action_at(actions[FIRST], 0), state.action_at(actions[SECOND], 1))
        (observations, infos), result = self._views(), self.game_state.result
        rewards, over = {FIRST: 0.0, SECOND: 0.0}, result is not None
        if result is not None:
            self.agents = []
            for agent, side in _SIDES.items():
                rewards[agent], infos[agent]["result"] = reward_for(side, result), result_for(side, result)
        return observations, rewards, {FIRST: over, SECOND: over}, {FIRST: False, SECOND: False}, infos

    def _views(self) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        state = self.game_state
        masks = {FIRST: {"action_mask": (*state.action_mask(0),)}, SECOND: {"action_mask": (*state.action_mask(1),)}}
        return {FIRST: state.observe(0), SECOND: state.observe(1)}, masks
