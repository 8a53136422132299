"""A Gymnasium environment on a forward model: one learner, and an opponent who is part of the world."""

import importlib
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from combatlab.envs.base import (
    NO_GAME,
    Dealer,
    checked_render_mode,
    checked_seed,
    metadata,
    result_for,
    reward_for,
    started,
)
from combatlab.lab.contest import Seat
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.kernels import IllegalAction
from combatlab.lab.model import GameState, Observation, check_index
from combatlab.lab.seeds import MAX_SEED

_MOST_DEALS = 100


class AgainstOpponent(gymnasium.Env[Observation, Any]):
    """`game_state` is the present state, and `seat` the learner's side in it.

    Gymnasium has no notion of an illegal action, so in a game of turns one that the mask forbids loses the game at
    once, with the reason in `info["illegal_action"]`.
    """

    game_state: GameState

    def __init__(
        self,
        name: str,
        opponent: Any,
        seat: int | None = None,
        render_mode: str | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self.metadata, self.render_mode = metadata(name), checked_render_mode(render_mode)
        self._first_seed: int | None = checked_seed(seed)
        self._dealer = dealer = Dealer(name, self._first_seed, options)
        study = importlib.import_module(f"combatlab.{name}")
        self._player = opponent if callable(opponent) else study.built_in(opponent, **options)
        self.seat = 0 if seat is None else check_integer("seat", seat, 0, 1)
        self.observation_space, self.action_space = dealer.observation_space(self.seat), dealer.action_space(self.seat)
        # With armies of different sizes, the two seats may not fit the same spaces.
        alike = (self.observation_space, self.action_space) == (dealer.observation_space(1), dealer.action_space(1))
        self._draws_seats, self._under_way = seat is None and alike, False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Any]:
        seed, self._first_seed = self._first_seed if seed is None else checked_seed(seed), None
        super().reset(seed=seed)
        for _ in range(_MOST_DEALS):
            self.game_state, seed = self._dealer.deal(seed), None
            if self._draws_seats:
                self.seat = int(self.np_random.integers(2))
            self._opponent = Seat(self._player, int(self.np_random.integers(MAX_SEED)))
            self._await_turn()
            if self.game_state.result is None:
                self._under_way = True
                return self.game_state.observe(self.seat), self._info()
        raise InputError(f"{_MOST_DEALS} games running ended before the learner could act: give it the other seat")

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._under_way:
            raise InputError(NO_GAME)
        state: Any = self.game_state
        if state.simultaneous:
            own = state.action_at(action, self.seat)
            self.game_state = self._opponent.answer(state, 1 - self.seat, own)
        else:
            index = check_index(action, int(self.action_space.n))  # type: ignore[attr-defined]
            try:
                self.game_state = state.step(state.action_at(index, self.seat))
            except IllegalAction as error:
                self._under_way = False
                info = self._info() | {"result": 0.0, "illegal_action": str(error)}
                return state.observe(self.seat), -1.0, True, False, info
            self._await_turn()
        seen, result = self.game_state.observe(self.seat), self.game_state.result
        if result is None:
            return seen, 0.0, False, False, self._info()
        self._under_way = False
        return (
            seen,
            reward_for(self.seat, result),
            True,
            False,
            self._info() | {"result": result_for(self.seat, result)},
        )

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask as one flat array, under the name that sb3-contrib looks for."""
        return started(self).action_mask(self.seat).ravel().astype(bool)

    def render(self) -> Any:
        return repr(started(self)) if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        mask = self.game_state.action_mask(self.seat)
        return {"action_mask": (*mask,) if self.game_state.simultaneous else mask}

    def _await_turn(self) -> None:
        state = self.game_state
        while not state.simultaneous and state.result is None and state.player != self.seat:
            _, state = self._opponent.act(state)
        self.game_state = state
