"""The environments of the three games of turns, written once on their state."""

import importlib
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv

from combatlab.envs.base import NO_GAME, Base, ForSeveral
from combatlab.lab.contest import Seat, no_class
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.kernels import IllegalAction
from combatlab.lab.model import GameState, Observation, check_index

AGENTS = FIRST, SECOND = ("player_0", "player_1")
_MOST_DEALS = 100


class _Table(Base):
    """Deals the starts that `play_games` has for the seed. `game_state` is the present state, to read or search.

    Its dice are not the real ones, which are drawn only when a step is taken.
    """

    game_state: GameState

    def __init__(self, name: str, render_mode: str | None = None, seed: int | None = None, **options: Any) -> None:
        super().__init__(name, render_mode, seed)
        self._name, self._options = name, options
        self._starts: Iterator[GameState] | None = None
        example = next(self._new_games())
        self._views = [spaces.Box(-1, 1, example.observe(side).shape, np.float32) for side in (0, 1)]
        self._masks = masks = [example.action_mask(side).shape for side in (0, 1)]
        self._actions = [spaces.MultiDiscrete([n] * rows[0]) if rows else spaces.Discrete(n) for *rows, n in masks]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_starts": None}  # a generator cannot be copied

    def _new_games(self) -> Iterator[GameState]:
        return importlib.import_module(f"combatlab.{self._name}.model").new_games(self._lots.seed, **self._options)

    def _deal(self, seed: int | None) -> None:
        number = self._lots.next_game(seed)
        if self._starts is None or number == 0:
            self._starts = itertools.islice(self._new_games(), number, None)
        self.game_state = next(self._starts)

    def _present(self) -> GameState:
        if not hasattr(self, "game_state"):
            raise InputError(NO_GAME)
        return self.game_state

    def _with_real_dice(self) -> Any:
        return self.game_state.reseeded(self._lots.draw())

    def _orders(self, indices: Any, side: int) -> Any:
        """A simultaneous game's action. A masked order gives way, but one that does not exist is refused."""
        action, choices = self.game_state.action_at(indices, side), self._masks[side][-1]
        if min(indices) < 0 or max(indices) >= choices:
            raise IllegalAction.because(indices, f"each unit's order is a number from 0 to {choices - 1}")
        return action

    def _ending(self, side: int) -> tuple[float, dict[str, Any]]:
        """The reward, which is 1 for a win and -1 for a loss, and what `info` says of the result."""
        if (result := self.game_state.result) is None:
            return 0.0, {}
        return 2.0 * abs(side - result) - 1, {"result": abs(side - result)}

    def render(self) -> Any:
        return repr(self._present()) if self.render_mode else None


class _TwoAgents(_Table, ForSeveral):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.possible_agents, self.agents, self.state_space = list(AGENTS), [], self._views[0]
        self.action_spaces = dict(zip(AGENTS, self._actions, strict=True))
        self.observation_spaces = dict(zip(AGENTS, self._views, strict=True))

    def state(self) -> Observation:
        """Nothing is hidden in these games, so the first player's view is the whole position."""
        return self._present().observe(0)


class InTurns(_TwoAgents, AECEnv[str, Any, Any]):  # type: ignore[misc]
    """An agent may act many times running. An action that its mask forbids is an error, and changes nothing."""

    agent_selection = FIRST  # so that `last` before `reset` says what is amiss

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        for agent, view, mask in zip(AGENTS, self._views, self._masks, strict=True):
            self.observation_spaces[agent] = spaces.Dict(observation=view, action_mask=spaces.Box(0, 1, mask, np.int8))

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._deal(seed)
        self.agents, self._skip_agent_selection = list(AGENTS), None
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0), dict.fromkeys(AGENTS, 0.0)
        self.terminations, self.truncations = dict.fromkeys(AGENTS, False), dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self._follow()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        state, side = self._present(), AGENTS.index(agent)
        return {"observation": state.observe(side), "action_mask": state.action_mask(side)}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise InputError(NO_GAME)
        if (state := self.game_state).result is not None:
            self._was_dead_step(action)
            return
        self.game_state = self._with_real_dice().step(state.action_at(action, state.player))
        self._follow()

    def _follow(self) -> None:
        self.agent_selection = AGENTS[self.game_state.player]
        for side, agent in enumerate(() if self.game_state.result is None else AGENTS):
            self.rewards[agent], self.infos[agent] = self._ending(side)
            self._cumulative_rewards[agent], self.terminations[agent] = self.rewards[agent], True


class AtOnce(_TwoAgents, ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """An action holds an order for each unit. One that the mask in `info` forbids gives way to a legal order."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._deal(seed)
        self.agents = list(AGENTS)
        observations, _, infos = self._news()
        return observations, infos

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        self._check(actions)
        self.game_state = self._with_real_dice().step(self._orders(actions[FIRST], 0), self._orders(actions[SECOND], 1))
        if over := self.game_state.result is not None:
            self.agents = []
        observations, rewards, infos = self._news()
        return observations, rewards, {FIRST: over, SECOND: over}, {FIRST: False, SECOND: False}, infos

    def _news(self) -> tuple[dict[str, Observation], dict[str, float], dict[str, dict[str, Any]]]:
        observations, rewards, infos = {}, {}, {}
        for side, agent in enumerate(AGENTS):
            observations[agent], (rewards[agent], infos[agent]) = self.game_state.observe(side), self._ending(side)
            infos[agent]["action_mask"] = (*self.game_state.action_mask(side),)
        return observations, rewards, infos


class AgainstOpponent(_Table, gymnasium.Env[Observation, Any]):
    """One learner, whose side is `seat`, and an opponent who is part of the world.

    Gymnasium has no notion of an illegal action, so in a game of turns one that the mask forbids loses the game at
    once, with the reason in `info["illegal_action"]`.
    """

    def __init__(self, name: str, opponent: Any, seat: int | None = None, **options: Any) -> None:
        super().__init__(name, **options)
        game = importlib.import_module(f"combatlab.{name}")
        self._player = no_class(opponent) if callable(opponent) else game.built_in(opponent, **self._options)
        self.seat = 0 if seat is None else check_integer("seat", seat, 0, 1)
        self.observation_space, self.action_space = self._views[self.seat], self._actions[self.seat]
        # With armies of different sizes, the two seats may not fit the same spaces.
        alike = self._views[0] == self._views[1] and self._masks[0] == self._masks[1]
        self._draws_seats, self._under_way = seat is None and alike, False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Any]:
        for deal in range(_MOST_DEALS):
            self._deal(None if deal else seed)
            self.seat = self._lots.draw() & 1 if self._draws_seats else self.seat
            self._opponent = Seat(self._player, self._lots.draw())
            seen, _, over, _, info = self._await_turn(self._with_real_dice())
            if not over:
                super().reset(seed=None if seed is None else self._lots.seed)
                return seen, info
        raise InputError(f"{_MOST_DEALS} games running ended before the learner could act: give it the other seat")

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._under_way:
            raise InputError(NO_GAME)
        if (state := self._with_real_dice()).simultaneous:
            return self._await_turn(self._opponent.answer(state, 1 - self.seat, self._orders(action, self.seat)))
        index = check_index(action, self._masks[self.seat][0])
        try:
            state = state.step(state.action_at(index, self.seat))
        except IllegalAction as error:
            seen, *_, info = self._await_turn(state)
            self._under_way = False
            return seen, -1.0, True, False, info | {"result": 0.0, "illegal_action": str(error)}
        return self._await_turn(state)

    def _await_turn(self, state: GameState) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        while not state.simultaneous and state.result is None and state.player != self.seat:
            _, state = self._opponent.act(state)
        self.game_state, self._under_way = state, state.result is None
        (reward, info), mask = self._ending(self.seat), state.action_mask(self.seat)
        info["action_mask"] = (*mask,) if state.simultaneous else mask
        return state.observe(self.seat), reward, not self._under_way, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask as one flat array, under the name that sb3-contrib looks for."""
        return self._present().action_mask(self.seat).ravel().astype(bool)
