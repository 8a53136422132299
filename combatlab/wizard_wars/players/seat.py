"""What the players' kernels share: a seat's record, and the log of a game.

Each kind of player has a kernel `play(states, setups, seats, ..., log, count, most, rng)`. It plays `states[0]`, with
`states[1]` as scratch space, for as long as a seat of its kind is to move and fewer than `most` actions have been
played. `count` is how many were played before, and it returns the new count.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, next_bits
from combatlab.wizard_wars.rules.bits import inlined, wide
from combatlab.wizard_wars.rules.engine import advance, nth_action
from combatlab.wizard_wars.rules.state import Setup, State

AUTHOR_SEARCH, MCTS, STRONG, GREEDY, SCRIPT, RANDOM = range(6)
WEAKEST, OPPORTUNIST, AUTHOR_SCRIPT = range(3)
# The faults of the author's player, as bits of `mended`.
FIRST_CHILD, FEW_ATTACK, OWN_GOAL, RETREAT = 1, 2, 4, 8

ROLLOUT = 20  # own actions, those in the tree included

Seat = Any  # a record of SEAT
Records = NDArray[np.void]
Log = NDArray[np.int64]

SEAT = np.dtype(
    [("kind", "i8"), ("budget", "i8"), ("model", "i8"), ("mended", "i8"), ("weights", "f8", (8,)), ("calls", "i8")]
)
# A row of the log. Only the author's search fills in the last three.
LOGGED = ("kind", "unit", "square", "n_legal", "iterations", "child")


@inlined
def note(log: Any, count: int, kind: int, unit: int, square: int) -> None:
    if log is not None and count < len(log):
        log[count, 0], log[count, 1], log[count, 2] = kind, unit, square


@kernel
def commit(state: State, setup: Setup, action: int, log: Log, count: int) -> bool:
    """Log the legal action with this number, and play it. True if it was `end`."""
    kind, unit, square = nth_action(state, setup, action)
    note(log, count, kind, unit, square)
    return advance(state, setup, action)


@inlined
def draw(rng: RandomState) -> int:
    """32 random bits."""
    return wide(next_bits(rng) >> np.uint64(32))
