"""Wizard Wars for compiled code: the kernels of `lab.kernels`, and those that the state adds.

`evaluate` is twice the balanced heuristic of Table II, so the two sides' values need not add up to 1.
Actions and observations know a unit by its rank: its place when the units are listed by side and then by id. The
engine's own order can be another, because the built-in players break ties by it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import as_record, count_bits, lowest_bit
from combatlab.lab.jit import kernel
from combatlab.lab.kernels import COUNT, ENDING, HEAD, PLAYER, Bytes, Words, engine
from combatlab.wizard_wars.players import seat
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.engine import advance, count_legal, nth_action
from combatlab.wizard_wars.rules.state import END, HEIGHT, MAX_ARMY, MAX_UNITS, MOVE, RESTING, SQUARES, WIDTH, State

GAME = np.dtype([("setup", layout.SETUP), ("rank", "i8", (MAX_UNITS,))], align=True)
MEMORY = np.dtype([("head", "u8", HEAD), ("state", layout.STATE)], align=True)

# An action's number is its place in an array of this shape: by kind, by rank, and by a move's square or the target.
NUMBERS = END + 1, MAX_UNITS, SQUARES

# A learner sees each army as MAX_ARMY slots, its own first, and the board from its own edge.
FIRST_ATTACK = 4  # after the steps: forwards, backwards and to either side
FIRST_SPELL = FIRST_ATTACK + MAX_ARMY
CHOICES = FIRST_SPELL + MAX_ARMY  # of one slot: its steps, then an attack and a spell on each slot
END_INDEX = MAX_ARMY * CHOICES
UNIT_FEATURES = 23
FEATURES = 2 * MAX_ARMY * UNIT_FEATURES + 3
_BALANCED = np.array(seat.HEURISTICS["balanced"], float)


@kernel(forceinline=True)
def _sum_up(memory: Words) -> None:
    state = as_record(memory, MEMORY).state
    memory[PLAYER], memory[COUNT] = state.player, state.n_legal
    if state.outcome != layout.UNDECIDED:
        memory[COUNT] = 0
        memory[ENDING] = 2 if state.outcome == layout.DRAW else 3 - 2 * np.int64(state.outcome)


@kernel
def begin(rules: Bytes, memory: Words) -> None:
    """Fill in the head of a new memory."""
    count_legal(as_record(memory, MEMORY).state, as_record(rules, GAME).setup)
    _sum_up(memory)


@kernel
def _play(rules: Bytes, memory: Words, place: int) -> None:
    advance(as_record(memory, MEMORY).state, as_record(rules, GAME).setup, place)
    _sum_up(memory)


@kernel(forceinline=True)
def code_of(rules: Bytes, memory: Words, kind: int, unit: int, square: int) -> int:
    """The number of an action that is given as the engine does."""
    state, game = as_record(memory, MEMORY).state, as_record(rules, GAME)
    if kind == END:
        return END * MAX_UNITS * SQUARES
    goal = square if kind == MOVE else game.rank[state.occupant[square]]
    return (kind * MAX_UNITS + game.rank[unit]) * SQUARES + goal


@kernel
def _code_at(rules: Bytes, memory: Words, place: int) -> int:
    kind, unit, square = nth_action(as_record(memory, MEMORY).state, as_record(rules, GAME).setup, place)
    return code_of(rules, memory, kind, unit, square)


@kernel
def heuristic(rules: Bytes, memory: Words, side: int, weights: NDArray[np.float64]) -> float:
    return seat.evaluate(as_record(memory, MEMORY).state, as_record(rules, GAME).setup, side, weights)


@kernel
def _value(rules: Bytes, memory: Words, side: int) -> float:
    return min(max(2 * heuristic(rules, memory, side, _BALANCED), 0.0), 1.0)


ENGINE = engine(GAME.itemsize, _play, _code_at, _value)
globals().update(ENGINE.public)
__all__ = list(ENGINE.public)


@kernel
def list_units(rules: Bytes, memory: Words, rows: NDArray[np.int64]) -> None:
    """A row for each rank, as in `UnitState` from `x` on. A dead unit's is left as it was."""
    state, game = as_record(memory, MEMORY).state, as_record(rules, GAME)
    for unit in range(len(rows)):
        if state.alive >> unit & 1:
            row = rows[game.rank[unit]]
            row[1], row[0] = divmod(np.int64(state.square[unit]), WIDTH)
            row[2], row[3], row[4] = state.health[unit], state.action_points[unit], state.movement[unit]
            row[5], row[6], row[7] = state.damage[unit], state.range[unit], state.armour[unit]
            for timer in range(RESTING + 1):
                row[8 + timer] = _rounds_left(state, unit, timer)
            row[13] = state.attacked >> unit & 1


@kernel
def _rounds_left(state: State, unit: int, timer: int) -> int:
    rounds = 0
    for more_than in range(layout.ROUNDS_OF_CURSE):
        rounds += state.timers[more_than, timer] >> unit & 1
    return rounds


@kernel
def _index_at(rules: Bytes, memory: Words, place: int) -> int:
    """Where the legal action at this place stands in a learner's mask."""
    state, game = as_record(memory, MEMORY).state, as_record(rules, GAME)
    kind, unit, square = nth_action(state, game.setup, place)
    if kind == END:
        return END_INDEX
    second = lowest_bit(game.setup.army[1])  # the first rank of the second army
    if kind == MOVE:
        stride = square - np.int64(state.square[unit])
        choice = 2 + (stride < 0) if abs(stride) == 1 else (stride < 0) ^ (unit >= second)
    else:
        goal = game.rank[state.occupant[square]]
        choice = (FIRST_ATTACK if kind == layout.ATTACK else FIRST_SPELL) + goal - second * (goal >= second)
    return (game.rank[unit] - second * (unit >= second)) * CHOICES + choice


@kernel
def fill_mask(rules: Bytes, memory: Words, mask: NDArray[np.int8]) -> None:
    for place in range(np.int64(memory[COUNT])):
        mask[_index_at(rules, memory, place)] = 1


@kernel
def code_of_index(rules: Bytes, memory: Words, index: int) -> int:
    """The number of the legal action at this index of the mask, or -1."""
    for place in range(np.int64(memory[COUNT])):
        if _index_at(rules, memory, place) == index:
            return _code_at(rules, memory, place)
    return -1


@kernel
def _squashed(value: int) -> float:
    """Any statistic as a number from -1 to 1, with those of Table I well spread."""
    return value / (abs(value) + 4)


@kernel
def fill_observation(rules: Bytes, memory: Words, viewer: int, seen: Any) -> None:
    """Fill an array of zeros. An empty slot and a dead unit stay zeros."""
    state, game = as_record(memory, MEMORY).state, as_record(rules, GAME)
    setup = game.setup
    for side in range(2):
        first = lowest_bit(setup.army[viewer ^ side])
        for unit in range(first, first + count_bits(setup.army[viewer ^ side])):
            if not state.alive >> unit & 1:
                continue
            at = (side * MAX_ARMY + game.rank[unit] - first) * UNIT_FEATURES
            y, x = divmod(np.int64(state.square[unit]), WIDTH)
            seen[at] = 1
            seen[at + 1] = x / (WIDTH - 1)
            seen[at + 2] = (HEIGHT - 1 - y if viewer else y) / (HEIGHT - 1)
            seen[at + 3] = _squashed(state.health[unit])
            seen[at + 4] = _squashed(state.action_points[unit])
            seen[at + 5] = _squashed(state.movement[unit])
            seen[at + 6] = _squashed(state.damage[unit])
            seen[at + 7] = _squashed(state.range[unit])
            seen[at + 8] = _squashed(state.armour[unit])
            seen[at + 9] = unit == setup.king[viewer ^ side]
            seen[at + 10] = state.attacked >> unit & 1
            seen[at + 11] = setup.pierces[unit]
            if setup.ability[unit] <= layout.HEAL:
                seen[at + 12 + setup.ability[unit]] = 1
            for timer in range(RESTING + 1):
                seen[at + 17 + timer] = _rounds_left(state, unit, timer) / layout.ROUNDS_OF_CURSE
            seen[at + 22] = state.cried_first >> unit & 1
    seen[FEATURES - 3] = state.round / setup.last_round
    seen[FEATURES - 2] = state.player == viewer
    seen[FEATURES - 1] = viewer
