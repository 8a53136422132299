"""The state that a player is handed in any game of turns, and the built-in players as functions of it.

A state is a thin layer over its game's kernels. It keeps the position in their memory, which nothing writes to once
the state exists, and works out the readable view only when someone asks for it.
"""

import functools
import html
import math
import os
import uuid
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.kernels import (
    COUNT,
    DICE,
    ENDING,
    LIMIT,
    PLAYER,
    SPENT,
    UNLIMITED,
    Engine,
    IllegalAction,
    Position,
    Words,
    charge,
)
from combatlab.lab.seeds import MAX_SEED, RandomState, next_bits

Observation = NDArray[np.float32]
Mask = NDArray[np.int8]
OwnPlayer = Callable[[Any], Any]  # from a state to an action

RESULTS = (None, 0.0, 0.5, 1.0)  # by the word ENDING


class Luck(np.random.Generator):
    """numpy's generator, which also takes a list of actions as it is, without making an array of it."""

    def choice(self, a: Any, size: Any = None, *more: Any, **options: Any) -> Any:
        if not _holds_actions(a):
            return super().choice(a, size, *more, **options)
        if size is None and not more and not options:
            return a[int(self.random() * len(a))]
        chosen = super().choice(np.fromiter(a, object), size, *more, **options)
        return chosen if size is None else chosen.tolist()

    def permutation(self, x: Any, axis: int = 0) -> Any:
        return [x[n] for n in super().permutation(len(x))] if _holds_actions(x) else super().permutation(x, axis)


def _holds_actions(items: Any) -> bool:
    return isinstance(items, list | tuple) and len(items) > 0 and isinstance(items[0], list | tuple | str)


class Ledger:
    """What a state shares with its copies and all that follows from them: the budget, and the player's luck."""

    __slots__ = ("__weakref__", "generator", "meter", "token")

    def __init__(self, seed: int | np.uint64, limit: int = UNLIMITED) -> None:
        self.meter: Words = np.array([seed, 0, limit], np.uint64)
        self.generator: Luck | None = None  # made when asked for, since that costs as much as several steps
        self.token = ""

    def __reduce__(self) -> tuple[Any, ...]:
        self.token = self.token or uuid.uuid4().hex
        _pickled[os.getpid(), self.token] = self
        return _unpickled, (self.token, int(next_bits(self.meter)), self.meter.item(LIMIT) - self.meter.item(SPENT))


_pickled: weakref.WeakValueDictionary[tuple[int, str], Ledger] = weakref.WeakValueDictionary()


@functools.lru_cache(1024)  # so that the same bytes, loaded again, go on with their luck
def _stand_in(token: str, seed: int, left: int) -> Ledger:
    return Ledger(seed, left if left < UNLIMITED // 2 else UNLIMITED)


def _unpickled(token: str, seed: int, left: int) -> Ledger:
    return _pickled.get((os.getpid(), token)) or _stand_in(token, seed, left)


def luck_from(seed: int) -> RandomState:
    return np.array([check_integer("seed", seed, 0, MAX_SEED)], np.uint64)


class Vocabulary:
    """Actions by their codes in the kernels, and codes by their actions. Each is spelt when it is first met."""

    def __init__(self, size: int, spell: Callable[[int], Any]) -> None:
        self.words, self._spell = np.full(size, None), spell
        self.codes: dict[tuple[Any, ...], int] = {}

    def __getitem__(self, code: int) -> Any:
        if self.words[code] is None:
            self.codes[tuple(action := self._spell(code))] = code
            self.words[code] = action
        return self.words[code]


class GameState(ABC):
    """A position in a game. It never changes, so it can be kept, compared and used as a key.

    States are equal if their rules and positions are; the dice that are still to be rolled do not count.
    """

    __slots__ = ("_ledger", "_memory", "_setting")
    _ledger: Ledger
    _memory: Words
    _setting: Any  # what stays the same through a game: the kernels' `rules`, a `vocabulary`, and whatever else

    _engine: ClassVar[Engine]
    simultaneous: ClassVar[bool] = False  # if so, `step` takes both sides' actions, and there is `swapped()`

    @property
    def player(self) -> int:
        """The side to act, 0 or 1. In a simultaneous game it is 0: the state is as its holder sees it."""
        return self._memory.item(PLAYER)

    @property
    def result(self) -> float | None:
        """None until the game ends; then 1, 0.5 or 0 for player 0."""
        return RESULTS[self._memory.item(ENDING)]

    def legal_actions(self) -> list[Any]:
        """The actions of the side to act, as plain hashable values; none once the game is over."""
        setting, codes = self._setting, np.empty(self._memory.item(COUNT), np.int64)
        self._engine.list_codes(setting.rules, self._memory, codes)
        actions = setting.vocabulary.words[codes].tolist()
        return actions if all(actions) else [setting.vocabulary[code] for code in codes.tolist()]

    def step(self, action: Any) -> Self:
        """The state after an action."""
        setting, memory = self._setting, self._memory.copy()
        try:
            code = setting.vocabulary.codes[tuple(action)]
        except (KeyError, TypeError):
            code = setting.vocabulary.codes[tuple(self.checked(action))]
        if not self._engine.step_code(setting.rules, memory, self._ledger.meter, code):
            self.checked(action)
        after = object.__new__(type(self))
        after._setting, after._memory, after._ledger = setting, memory, self._ledger
        return after

    def checked(self, action: Any) -> Any:
        """The action as `legal_actions` lists it, or an IllegalAction that says what is wrong with it."""
        plain, legal = self._plain(action), self.legal_actions()
        if plain not in legal:
            raise IllegalAction.because(plain, self._objection(plain) if legal else "the game is over")
        return legal[legal.index(plain)]

    @property
    def random(self) -> Luck:
        """A numpy generator for the player. Draw from it, and the seed repeats your games."""
        if (generator := self._ledger.generator) is None:
            generator = self._ledger.generator = Luck(np.random.PCG64(next_bits(self._ledger.meter)))
        return generator

    @property
    def spent(self) -> int:
        """The steps taken from this state and its relatives, in any way. In a match it is 0 at each decision."""
        return self._ledger.meter.item(SPENT)

    @property
    def left(self) -> float:
        """The steps that remain for this decision; infinite without `steps=`."""
        limit = self._ledger.meter.item(LIMIT)
        return math.inf if limit == UNLIMITED else limit - self._ledger.meter.item(SPENT)

    def compiled(self) -> Position:
        """A copy for the game's `kernels`, whose steps count as this state's."""
        return Position(self._setting.rules, self._own_view().copy(), self._ledger.meter)

    def evaluate(self, player: int) -> float:
        """What the position is worth to a player, from 0 to 1: its result, or until then a guess."""
        return self._engine.worth(self._setting.rules, self._own_view(), check_side(player))

    def playout(self, seed: int | None = None) -> float:
        """The result, for player 0, of a game played on from here at random: a new one at each call, or `seed`'s."""
        memory, meter = self._own_view().copy(), self._ledger.meter
        luck = meter.item(0)
        try:
            meter[0] = luck if seed is None else luck_from(seed)[0]
            memory[DICE] = next_bits(meter)
            self._engine.play_on(self._setting.rules, memory, meter, UNLIMITED)
        finally:
            if seed is not None:
                meter[0] = luck
        return (memory.item(ENDING) - 1) / 2

    def reseeded(self, seed: int | None = None) -> Self:
        """The same position with other dice to come. Without it, the same step always rolls the same."""
        return self.handed(self._ledger, next_bits(self._ledger.meter if seed is None else luck_from(seed)))

    def handed(self, ledger: Ledger, dice: int | np.uint64) -> Self:
        """The same position with this ledger and these dice."""
        twin = object.__new__(type(self))
        twin._setting, twin._memory, twin._ledger = self._setting, self._memory.copy(), ledger
        twin._memory[DICE] = dice
        return twin

    def __copy__(self) -> Self:
        return self.reseeded()

    def __deepcopy__(self, memo: Any) -> Self:
        return self.reseeded()

    def __setstate__(self, pickled: tuple[None, dict[str, Any]]) -> None:
        for name, value in pickled[1].items():
            setattr(self, name, value)
        self._memory = self._memory.copy()
        self._memory[DICE] = next_bits(self._ledger.meter)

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

    # What a game supplies for the rest.

    def _own_view(self) -> Words:
        """The memory, with this state's player 0 as side 0."""
        return self._memory

    def _plain(self, action: Any) -> Any:
        """An action in any form, such as JSON's, in the form of `legal_actions`. It need not be legal."""
        return action

    @abstractmethod
    def _objection(self, action: Any) -> str:
        """Why a plain action is not legal in this unfinished game."""

    @abstractmethod
    def _key(self) -> Hashable:
        """Equal for the same rules and position, however it was reached."""

    @abstractmethod
    def _picture(self) -> tuple[str, str, int]:
        """An SVG element, its caption, and its greatest width."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _repr_html_(self) -> str:
        picture, caption, width = self._picture()
        return f'<div style="max-width:{width}px">{picture}{html.escape(caption)}</div>'


class BuiltIn:
    """A built-in player as a function from a state to an action. Its steps are charged to that state.

    `decide(state, luck)` keeps within `state.left`, and returns the action and the steps that it took.
    """

    def __init__(
        self, name: str, kind: type[GameState], decide: Callable[[Any, RandomState], tuple[Any, int]], seed: int | None
    ) -> None:
        self.__name__, self._kind, self.decide = name, kind, decide
        self._luck = None if seed is None else luck_from(seed)

    def __call__(self, state: GameState) -> Any:
        if not isinstance(state, self._kind):
            room = self._kind.__module__.split(".")[1]
            raise InputError(f"{self.__name__} plays {room}: give it a position from its new_game, not {state!r:.40}")
        if state.result is not None:
            raise InputError(f"{self.__name__} has no action to choose: the game is over")
        action, steps = self.decide(state, state._ledger.meter if self._luck is None else self._luck)
        charge(state._ledger.meter, steps)
        return action

    def __repr__(self) -> str:
        return f"built_in({self.__name__!r})"


def budget_for(state: GameState, own: int | None, usual: int) -> int:
    """A built-in search's steps for one decision: its `own`, or else all that are left, or else the `usual`."""
    left = state.left
    return max(1, int(min(own or (usual if left == math.inf else left), left)))


def check_side(player: object) -> int:
    """`player` as 0 or 1, at next to no cost when it is."""
    return player if type(player) is int and 0 <= player <= 1 else check_integer("player", player, 0, 1)


def check_index(index: Any, size: int) -> int:
    """An action's index as an int. Trainers give it as a numpy integer, or as an array of one."""
    if isinstance(index, np.generic | np.ndarray) and index.size == 1:
        index = index.item()
    return index if type(index) is int and 0 <= index < size else check_integer("an action's index", index, 0, size - 1)


def name_of(player: Any) -> str:
    """What tables and messages call a player."""
    if not callable(player):
        return player.name
    return str(getattr(player, "__name__", None) or name_of(getattr(player, "func", type(player))))
