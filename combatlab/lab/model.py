"""What the forward models share: the state that a player is handed, and games between players written in Python.

A study's state is a thin layer over its kernels. It keeps the position in the kernels' own memory, which nothing
writes to once the state exists, and works out the readable view only when someone asks for it.
"""

import html
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.seeds import MAX_SEED, RandomState, next_bits

Observation = NDArray[np.float32]
Mask = NDArray[np.int8]


class IllegalAction(InputError):
    """An action that the rules do not allow in this state."""

    @classmethod
    def because(cls, action: object, reason: str) -> Self:
        return cls(f"{action!r:.200} is illegal: {reason}")


class PlayerError(InputError):
    """A player written in Python raised an exception, which is this error's cause, or chose an illegal action."""

    def _render_traceback_(self) -> list[str]:
        # The fault is in the user's own code, so a notebook shows where.
        cause = traceback.format_exception(self.__cause__) if self.__cause__ else []
        return [*"".join(cause).splitlines(), f"{type(self).__name__}: {self}"]


class Ledger:
    """What a state shares with all that follow from it: a count of the steps taken, and the players' random numbers."""

    __slots__ = ("_generator", "_seed", "bits", "steps")

    def __init__(self, seed: int | np.uint64) -> None:
        self.steps = 0
        self.bits: RandomState = np.array([seed], np.uint64)  # for kernels
        self._seed = seed
        self._generator: np.random.Generator | None = None

    @property
    def generator(self) -> np.random.Generator:
        if self._generator is None:  # making one costs as much as several steps
            self._generator = np.random.default_rng(self._seed)
        return self._generator


class GameState(ABC):
    """A position in a game. It never changes, so it can be kept, compared and used as a key.

    States are equal if their rules and positions are; the dice that are still to be rolled do not count.
    """

    __slots__ = ("_dice", "_ledger")
    _dice: int  # the state of the generator behind the rules' dice; 0 will do in a game that has none
    _ledger: Ledger

    simultaneous: ClassVar[bool] = False  # if so, `step` takes both sides' actions, and there is `swapped()`

    @property
    @abstractmethod
    def player(self) -> int:
        """The side to act, 0 or 1. In a simultaneous game it is 0: the state is as its holder sees it."""

    @property
    @abstractmethod
    def result(self) -> float | None:
        """None until the game ends; then 1, 0.5 or 0 for player 0."""

    @abstractmethod
    def legal_actions(self) -> Sequence[Any]:
        """The actions of the side to act, as plain hashable values; none once the game is over."""

    # (action) or (orders, enemy_orders) -> the next state, with the same ledger, to whose steps it adds one.
    step: Callable[..., Self]

    @property
    def random(self) -> np.random.Generator:
        """Random numbers for a player. Draw from these, and the seed repeats your games."""
        return self._ledger.generator

    @property
    def spent(self) -> int:
        """The steps taken from this state and its relatives, in playouts and by built-in players too.

        In `play_games` it starts from 0 at each decision.
        """
        return self._ledger.steps

    def playout(self, seed: int | None = None) -> float:
        """The result, for player 0, of a game played on from here at random: a new one at each call, or `seed`'s."""
        result, steps = self._playout(self._bits(seed))
        self._ledger.steps += steps
        return result

    def reseeded(self, seed: int | None = None) -> Self:
        """The same position with other dice to come. Without it, the same step always rolls the same."""
        return self._with(self._ledger, int(next_bits(self._bits(seed))))

    def _bits(self, seed: int | None) -> RandomState:
        return self._ledger.bits if seed is None else Ledger(check_integer("seed", seed, 0, MAX_SEED)).bits

    # For learners. The shapes depend on the game's options, and not on the seed or the position.

    @abstractmethod
    def observe(self, player: int) -> Observation:
        """The position as `player` sees it: a new flat array of numbers from -1 to 1."""

    @abstractmethod
    def action_mask(self, player: int) -> Mask:
        """A new array, with 1 at the index of each action that `player` may take now.

        In a simultaneous game it has a row for each unit, and a column for each order.
        """

    @abstractmethod
    def action_at(self, index: Any, player: int) -> Any:
        """The action at an index of the mask; in a simultaneous game, at an index for each unit."""

    # What a study supplies for the rest.

    @abstractmethod
    def _playout(self, bits: RandomState) -> tuple[float, int]:
        """The result and the number of steps of a uniformly random game, all of whose luck comes from `bits`."""

    @abstractmethod
    def _with(self, ledger: Ledger, dice: int) -> Self:
        """The same position with this ledger and these dice."""

    @abstractmethod
    def _key(self) -> Hashable:
        """Equal for the same rules and position, however it was reached."""

    @abstractmethod
    def _picture(self) -> str:
        """An SVG element, as in a frame of the viewer."""

    @abstractmethod
    def __repr__(self) -> str:
        """A summary in words, with no address in it."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _repr_html_(self) -> str:
        caption = f'<div style="white-space:pre-wrap">{html.escape(repr(self))}</div>'
        return f'<div style="max-width:640px">{self._picture()}{caption}</div>'


def check_side(player: object) -> int:
    """`player` as 0 or 1, at next to no cost when it is."""
    return player if type(player) is int and 0 <= player <= 1 else check_integer("player", player, 0, 1)


def check_index(index: Any, size: int) -> int:
    """An action's index as an int. Trainers give it as a numpy integer, or as an array of one."""
    if isinstance(index, np.generic | np.ndarray) and index.size == 1:
        index = index.item()
    return index if type(index) is int and 0 <= index < size else check_integer("an action's index", index, 0, size - 1)


State = TypeVar("State", bound=GameState)
OwnPlayer = Callable[[Any], Any]  # from a state to an action


def name_of(player: object) -> str:
    """What tables and messages call a player that is written in Python."""
    return str(getattr(player, "__name__", None) or name_of(getattr(player, "func", type(player))))


def ask(player: OwnPlayer, state: GameState, name: str | None = None) -> Any:
    """The player's action. If it raises an exception, that is the cause of a `PlayerError`, traceback and all."""
    try:
        return player(state)
    except (Exception, SystemExit) as error:
        raise PlayerError(f"player {name or name_of(player)} raised {error!r} in {state}") from error


class Seat:
    """A player in one game. At each decision it gets dice of its own, so that it cannot foresee the real ones."""

    def __init__(self, player: OwnPlayer, seed: int | np.uint64) -> None:
        self.player, self.name = player, name_of(player)
        self.steps = 0  # that it has taken in all its decisions
        self._bits = np.array([seed], np.uint64)

    def choose(self, state: GameState) -> Any:
        ledger = Ledger(next_bits(self._bits))
        action = ask(self.player, state._with(ledger, int(next_bits(ledger.bits))), self.name)
        self.steps += ledger.steps
        return action

    def act(self, state: State) -> tuple[Any, State]:
        """The player's action in a game of turns, and the state after it."""
        action = self.choose(state)
        return action, self._stepped(state, action)

    def answer(self, state: Any, side: int, other: Any) -> Any:
        """The state after a simultaneous round in which the player has `side`, and the other side's action is legal."""
        if side:
            return self._stepped(state, other, self.choose(state.swapped()))
        return self._stepped(state, self.choose(state), other)

    def _stepped(self, state: State, *actions: Any) -> State:
        try:
            return state.step(*actions)
        except IllegalAction as error:
            raise PlayerError(f"player {self.name}'s action {error}, in {state}") from None


class Match(Generic[State]):
    """A game of turns between two players, with a seed for each. Iterating plays it, and yields each action.

    `state` is then the position after that action, and `seats[side].steps` what each player has spent.
    """

    def __init__(self, start: State, players: Sequence[OwnPlayer], seeds: Sequence[int] | RandomState) -> None:
        self.state = start
        self.seats = [Seat(player, seed) for player, seed in zip(players, seeds, strict=True)]

    def __iter__(self) -> Iterator[Any]:
        while self.state.result is None:
            action, self.state = self.seats[self.state.player].act(self.state)
            yield action
