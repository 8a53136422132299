"""What the players' kernels share: a seat's record, the heuristic of Table II, and the log of a game.

Each kind of player has a kernel `play(memory, states, setup, seat, log, count, rng)`. It makes one decision in
`states[0]`, with `states[1]` as scratch space, and plays it: an action or a whole turn. `memory` is a record of its
module's `MEMORY`. `count` is how many actions were played before, and it returns the new count.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import count_bits, int64
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, next_bits
from combatlab.wizard_wars.rules.engine import advance, count_legal, nth_action
from combatlab.wizard_wars.rules.state import UNDECIDED, Setup, State, inlined, members

AUTHOR_SEARCH, MCTS, STRONG, GREEDY, SCRIPT, RANDOM = range(6)
WEAKEST, OPPORTUNIST, AUTHOR_SCRIPT = range(3)
# The faults of the author's player, as bits of `mended`.
FIRST_CHILD, FEW_ATTACK, OWN_GOAL, RETREAT = 1, 2, 4, 8

ROLLOUT = 20  # own actions, those in the tree included

Seat = Any  # a record of SEAT
Log = NDArray[np.int64]

# A `strict` search throws away the iteration in which it passes its budget; another finishes that iteration.
# One that `resumes` made the last decision, within this turn, and so still has the tree of this position.
SEAT = np.dtype(
    [(name, "i8") for name in ("kind", "budget", "strict", "model", "mended")]
    + [("weights", "f8", 8), ("calls", "i8"), ("resumes", "i8")]
)
# A row of the log. Only the author's search fills in the last three.
LOGGED = ("kind", "unit", "square", "n_legal", "iterations", "child")


@cache
def seated(play: Any, *kinds: int) -> Any:
    """A kernel that calls `play` while a seat of these kinds is to move, and fewer than `most` actions are played."""

    @kernel
    def go_on(memory: Any, states: Any, setups: Any, seats: Any, log: Log, count: int, most: int, rng: Any) -> int:
        state: State = states[0]
        count_legal(state, setups[0])
        while state.outcome == UNDECIDED and count < most and seats[state.player].kind in kinds:
            count = play(memory[0], states, setups[0], seats[state.player], log, count, rng)
        return count

    return go_on


@inlined
def note(log: Any, count: int, kind: int, unit: int, square: int) -> None:
    if log is not None and count < len(log):
        log[count, 0], log[count, 1], log[count, 2] = kind, unit, square


@kernel
def commit(state: State, setup: Setup, seat: Seat, action: int, log: Log, count: int) -> int:
    """Log the legal action with this number, and play it; return the new count."""
    kind, unit, square = nth_action(state, setup, action)
    note(log, count, kind, unit, square)
    seat.resumes = not advance(state, setup, action)
    return count + 1


@inlined
def draw(rng: RandomState) -> int:
    """32 random bits."""
    return int64(next_bits(rng) >> np.uint64(32))


WIN = 1000.0  # any other ending, a draw too, is worth as much less than 0

FACTORS = (
    "own army's size",
    "own army's health",
    "own king's health",
    "enemy army's size",
    "enemy army's health",
    "enemy king's health",
    "units near a support",
    "distance to the enemy king",
)
# Table II. Each name stands for MCTS with that heuristic.
HEURISTICS = {
    "defensive": (1, 1, 1, 0.25, 0.25, 0.25, 0.5, 0.25),
    "balanced": (0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5),
    "aggressive": (0.25, 0.25, 0.25, 1, 1, 1, 0.5, 1),
}


@kernel
def evaluate(state: State, setup: Setup, player: int, weights: NDArray[np.float64]) -> float:
    """Table II's heuristic, from `player`'s side."""
    if state.outcome != UNDECIDED:
        return WIN if state.outcome == player else -WIN
    enemy = player ^ 1
    own, enemies = setup.army[player] & state.alive, setup.army[enemy] & state.alive
    king, enemy_king = setup.king[player], setup.king[enemy]

    covered = last_covered = health = enemy_health = distance = 0
    for unit in members(own & setup.supports):
        reach = setup.support_reach[state.square[unit]]
        covered, last_covered = covered | reach[0], last_covered | reach[1]
    supported = count_bits(covered & state.occupied[player, 0]) + (last_covered & state.occupied[player, 1])
    # As in the author's engine, the supports count among the supported, but not in the number that divides them.

    to_enemy_king = setup.grid_distance[state.square[enemy_king]]
    for unit in members(own):
        health += state.health[unit]
        distance += to_enemy_king[state.square[unit]] - state.range[unit]
    for unit in members(enemies):
        enemy_health += state.health[unit]

    total = weights[0] * (count_bits(own) / count_bits(setup.army[player]))
    total += weights[1] * ((health - state.health[king]) / setup.full_health[player])
    total += weights[2] * (state.health[king] / setup.health[king])
    total += weights[3] * (1 - count_bits(enemies) / count_bits(setup.army[enemy]))
    total += weights[4] * (1 - (enemy_health - state.health[enemy_king]) / setup.full_health[enemy])
    total += weights[5] * (1 - state.health[enemy_king] / setup.health[enemy_king])
    total += weights[6] * (supported / count_bits(setup.army[player] & ~setup.supports))
    total += weights[7] * (1 - distance / count_bits(own) / 16)
    return total / 8
