"""The compiled interface that the three games of turns share. Each game's `kernels` module offers it to users.

An action is its place in the state's `legal_actions()`, from 0. Where both sides act at once, they choose one after the
other here, and the round is played when the second has chosen.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import int64, uint64
from combatlab.lab.errors import InputError
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below, next_bits

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]

# A position's memory begins with these words. ENDING is 0, and at the end 1 more than side 0's half points.
DICE, COUNT, PLAYER, ENDING, HEAD = range(5)
# A meter's words. Like the dice, the luck comes first, so that the whole array serves as a generator's state.
LUCK, SPENT, LIMIT = range(3)
UNLIMITED = 2**62
MANY = 2**31  # the count of a position with this many actions or more, which are not numbered

_inlined = kernel(forceinline=True)


class IllegalAction(InputError):
    """An action that the rules do not allow in this state."""

    @classmethod
    def because(cls, action: object, reason: str) -> Self:
        return cls(f"{action!r:.200} is illegal: {reason}")


class OutOfSteps(Exception):
    """A player tried a step past its budget for the decision."""


class Position(NamedTuple):
    """A position for compiled code, from `state.compiled()`. Only the kernels should read or change its parts."""

    rules: Bytes
    memory: Words
    meter: Words


@_inlined
def charge(meter: Words, steps: int) -> None:
    spent = meter[SPENT] + uint64(steps)
    if spent > meter[LIMIT]:
        raise OutOfSteps("the steps for this decision are spent: stop when none are left")
    meter[SPENT] = spent
    if spent & uint64(0x3FFE) == 0:
        heed_interrupt()


@_inlined
def left(position: Position) -> int:
    """The steps that remain for this decision; some 2**62 if there is no limit."""
    return int64(position.meter[LIMIT] - position.meter[SPENT])


@_inlined
def player(position: Position) -> int:
    """The side to act, 0 or 1."""
    return int64(position.memory[PLAYER])


@_inlined
def result(position: Position) -> float:
    """-1 until the game ends; then 1, 0.5 or 0 for side 0."""
    return (int64(position.memory[ENDING]) - 1) / 2 if position.memory[ENDING] else -1.0


@_inlined
def count_actions(position: Position) -> int:
    """How many actions the side to act has; none once the game is over."""
    if position.memory[COUNT] >= MANY:
        raise InputError("this position has too many moves to number: use smaller teams, or the state in Python")
    return int64(position.memory[COUNT])


@kernel(_nrt=True)
def legal_actions(position: Position) -> NDArray[np.int64]:
    """A new array of the actions. A loop over `range(count_actions(position))` is quicker."""
    return np.arange(count_actions(position))


@_inlined
def random_below(position: Position, count: int) -> int:
    """A whole number from 0 to `count` - 1, from the player's own luck, which the seed repeats."""
    return below(position.meter, count)


@_inlined
def copy_into(target: Position, source: Position) -> None:
    """Make `target`, a position of the same game, a copy of `source` with fresh dice."""
    if target.rules.ctypes.data != source.rules.ctypes.data or len(target.memory) != len(source.memory):
        raise InputError("copy_into takes two positions of one game")
    for word in range(uint64(len(source.memory))):
        target.memory[word] = source.memory[word]
    target.memory[DICE] = next_bits(source.meter)


@kernel(_nrt=True)
def copy(position: Position) -> Position:
    """A new copy with fresh dice, whose steps are charged to the same budget."""
    twin = Position(position.rules, np.empty_like(position.memory), position.meter)
    copy_into(twin, position)
    return twin


class Engine(NamedTuple):
    """A game's kernels. Those that are not public take a position in parts, as the Python state does."""

    public: dict[str, Any]  # by name, for the game's `kernels` module to offer
    list_codes: Callable[[Bytes, Words, NDArray[np.int64]], None]
    step_code: Callable[[Bytes, Words, Words, int], bool]
    play_on: Callable[[Bytes, Words, Words, int], None]
    worth: Callable[[Bytes, Words, int], float]


def engine(size: int, play: Any, code_at: Any, value: Any, own_playout: Any = None) -> Engine:
    """All of a game's kernels, from three that take its rules (`size` bytes), a position's memory and one number.

    play: plays the legal action at that place, and brings the memory's head up to date.
    code_at: a number for that action, which stands for the same action in every position of the game.
    value: what an unfinished position is worth to that side, from 0 to 1.
    own_playout: stands in for `play_on`, in a game that can draw an action without counting them.
    """

    @kernel
    def list_codes(rules: Bytes, memory: Words, codes: NDArray[np.int64]) -> None:
        for place in range(len(codes)):
            codes[place] = code_at(rules, memory, place)

    @kernel
    def step_code(rules: Bytes, memory: Words, meter: Words, code: int) -> bool:
        for place in range(int64(memory[COUNT])):
            if code_at(rules, memory, place) == code:
                charge(meter, int64(1))
                play(rules, memory, place)
                return True
        return False

    @kernel
    def any_playout(rules: Bytes, memory: Words, meter: Words, steps: int) -> None:
        while steps and memory[COUNT]:
            charge(meter, int64(1))
            play(rules, memory, below(meter, int64(memory[COUNT])))
            steps -= 1

    play_on = own_playout or any_playout

    @kernel
    def worth(rules: Bytes, memory: Words, side: int) -> float:
        if memory[ENDING]:
            return abs(side - (int64(memory[ENDING]) - 1) / 2)
        return value(rules, memory, side)

    @_inlined
    def check(position: Position, number: int, count: int) -> bool:
        if len(position.rules) != size:
            raise InputError("this position is of another game: use that game's kernels")
        return 0 <= number < count and number == int64(number)

    @_inlined
    def checked(position: Position, action: int) -> int:
        if not check(position, action, count_actions(position)):
            raise IllegalAction("this action is illegal: give a whole number from 0 to count_actions(position) - 1")
        return int64(action)

    @_inlined
    def step(position: Position, action: int) -> None:
        """Play an action in place, for one step of the budget."""
        place = checked(position, action)
        charge(position.meter, int64(1))
        play(position.rules, position.memory, place)

    @kernel
    def playout(position: Position, steps: int) -> None:
        """Play uniformly random actions in place, until the game ends or so many steps are taken."""
        if not check(position, steps, UNLIMITED + 1):
            raise InputError("a playout's steps must be a whole number from 0 to 2**62")
        play_on(position.rules, position.memory, position.meter, int64(steps))

    @kernel
    def evaluate(position: Position, side: int) -> float:
        """What the position is worth to a side, from 0 to 1: its result, or until then a guess. It costs no step."""
        if not check(position, side, int64(2)):
            raise InputError("a side is 0 or 1")
        return worth(position.rules, position.memory, int64(side))

    @kernel
    def action_code(position: Position, action: int) -> int:
        """A number that stands for the same action in every position of the game, as its place does not."""
        return code_at(position.rules, position.memory, checked(position, action))

    public = [step, playout, evaluate, action_code, copy, copy_into, count_actions, legal_actions, player, result]
    by_name = {each.__name__: each for each in (*public, left, random_below)}
    return Engine(by_name, list_codes, step_code, play_on, worth)
