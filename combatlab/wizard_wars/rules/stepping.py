"""The engine as the forward model calls it: one call for each step, list of actions, playout, observation or mask.

A state and a setup arrive as plain bytes, which numba takes from Python several times as fast as records.
Actions and observations know a unit by its rank: its place when the units are listed by side and then by id. The
engine's own order can be another, because the built-in players break ties by it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import count_bits, lowest_bit
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wizard_wars.rules.engine import advance, nth_action
from combatlab.wizard_wars.rules.state import (
    ATTACK,
    END,
    HEAL,
    HEIGHT,
    MAX_ARMY,
    MAX_UNITS,
    MOVE,
    RESTING,
    ROUNDS_OF_CURSE,
    SETUP,
    SQUARES,
    STATE,
    UNDECIDED,
    WIDTH,
    Setup,
    State,
)

Bytes = NDArray[np.uint8]

GAME = np.dtype([("setup", SETUP), ("rank", "i8", (MAX_UNITS,))], align=True)

# An action's number is its place in an array of this shape: by kind, by rank, and by a move's square or the target.
NUMBERS = END + 1, MAX_UNITS, SQUARES

# A learner sees each army as MAX_ARMY slots, its own first, and the board from its own edge.
STEPS = ((0, 1), (0, -1), (1, 0), (-1, 0))  # forwards, backwards and to either side, as (x, y)
FIRST_ATTACK = len(STEPS)
FIRST_SPELL = FIRST_ATTACK + MAX_ARMY
CHOICES = FIRST_SPELL + MAX_ARMY  # of one slot: its steps, then an attack and a spell on each slot
END_INDEX = MAX_ARMY * CHOICES
UNIT_FEATURES = 23
FEATURES = 2 * MAX_ARMY * UNIT_FEATURES + 3


@kernel
def _nth_number(state: State, game: Any, n: int) -> int:
    kind, unit, square = nth_action(state, game.setup, n)
    if kind == END:
        return END * MAX_UNITS * SQUARES
    goal = square if kind == MOVE else game.rank[state.occupant[square]]
    return (kind * MAX_UNITS + game.rank[unit]) * SQUARES + goal


@kernel
def list_numbers(memory: Bytes, rules: Bytes, numbers: NDArray[np.int64]) -> None:
    state, game = memory.view(STATE)[0], rules.view(GAME)[0]
    for n in range(len(numbers)):
        numbers[n] = _nth_number(state, game, n)


@kernel
def play_number(memory: Bytes, rules: Bytes, number: int) -> tuple[int, int, int]:
    """Play an action in place; return the side to act, the outcome and the count of legal actions, or -1 for that."""
    state: State = memory.view(STATE)[0]
    game: Any = rules.view(GAME)[0]
    for n in range(state.n_legal):
        if _nth_number(state, game, n) == number:
            advance(state, game.setup, n)
            return state.player + 0, state.outcome + 0, state.n_legal
    return state.player + 0, state.outcome + 0, -1


@kernel
def play_out(memory: Bytes, rules: Bytes, random: RandomState) -> tuple[int, int]:
    """Play at random to the end, in place; return the outcome and the number of actions."""
    state: State = memory.view(STATE)[0]
    game: Any = rules.view(GAME)[0]
    steps = 0
    while state.outcome == UNDECIDED:
        advance(state, game.setup, below(random, state.n_legal))
        steps += 1
    return state.outcome, steps


@kernel
def fill_mask(memory: Bytes, rules: Bytes, mask: NDArray[np.int8]) -> None:
    state: State = memory.view(STATE)[0]
    game: Any = rules.view(GAME)[0]
    second = lowest_bit(game.setup.army[1])  # the first rank of the second army
    for n in range(state.n_legal - 1):
        kind, unit, square = nth_action(state, game.setup, n)
        if kind == MOVE:
            stride = square - np.int64(state.square[unit])
            choice = 2 + (stride < 0) if abs(stride) == 1 else (stride < 0) ^ (unit >= second)
        else:
            goal = game.rank[state.occupant[square]]
            choice = (FIRST_ATTACK if kind == ATTACK else FIRST_SPELL) + goal - second * (goal >= second)
        mask[(game.rank[unit] - second * (unit >= second)) * CHOICES + choice] = 1
    mask[END_INDEX] = 1


@kernel
def _squashed(value: int) -> float:
    """Any statistic as a number from -1 to 1, with those of Table I well spread."""
    return value / (abs(value) + 4)


@kernel
def fill_observation(memory: Bytes, rules: Bytes, player: int, seen: Any) -> None:
    """Fill an array of zeros. An empty slot and a dead unit stay zeros."""
    state: State = memory.view(STATE)[0]
    game: Any = rules.view(GAME)[0]
    setup: Setup = game.setup
    for side in range(2):
        first = lowest_bit(setup.army[player ^ side])
        for unit in range(first, first + count_bits(setup.army[player ^ side])):
            if not state.alive >> unit & 1:
                continue
            at = (side * MAX_ARMY + game.rank[unit] - first) * UNIT_FEATURES
            y, x = divmod(np.int64(state.square[unit]), WIDTH)
            seen[at] = 1
            seen[at + 1] = x / (WIDTH - 1)
            seen[at + 2] = (HEIGHT - 1 - y if player else y) / (HEIGHT - 1)
            seen[at + 3] = _squashed(state.health[unit])
            seen[at + 4] = _squashed(state.action_points[unit])
            seen[at + 5] = _squashed(state.movement[unit])
            seen[at + 6] = _squashed(state.damage[unit])
            seen[at + 7] = _squashed(state.range[unit])
            seen[at + 8] = _squashed(state.armour[unit])
            seen[at + 9] = unit == setup.king[player ^ side]
            seen[at + 10] = state.attacked >> unit & 1
            seen[at + 11] = setup.pierces[unit]
            if setup.ability[unit] <= HEAL:
                seen[at + 12 + setup.ability[unit]] = 1
            for timer in range(RESTING + 1):
                left = 0
                for more_than in range(ROUNDS_OF_CURSE):
                    left += state.timers[more_than, timer] >> unit & 1
                seen[at + 17 + timer] = left / ROUNDS_OF_CURSE
            seen[at + 22] = state.cried_first >> unit & 1
    seen[FEATURES - 3] = state.round / setup.last_round
    seen[FEATURES - 2] = state.player == player
    seen[FEATURES - 1] = player
