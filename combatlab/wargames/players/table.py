"""The random player, and the loop in which it and WAR play a game."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wargames.players.war import ADVISORS, OUTLOOK, war_action
from combatlab.wargames.rules.engine import (
    MOVES,
    NOBODY,
    ONGOING,
    STATE,
    TURN_LIMIT,
    Record,
    act,
    can_attack,
    find_moves,
    new,
    set_up,
    signed,
)


@dataclass(frozen=True)
class Random:
    """Each piece goes to any cell that it can reach, and attacks any enemy in range there."""

    name: str = "RANDOM"


# To the kernels a player is a row of numbers: its weights, and then its playouts or one of these.
METHOD = len(ADVISORS)
WAR, RANDOM = 0, -1

_HEED = 15  # Ctrl-C is heard every 16 plies
_ODD = np.uint64(0xBF58476D1CE4E5B9)


def encode_weights(weights: NDArray[np.int64]) -> NDArray[np.int64]:
    """`encode` for WAR agents that are only rows of weights."""
    rows = np.full((len(weights), METHOD + 1), WAR, dtype=np.int64)
    rows[:, :METHOD] = weights
    return rows


class Table(NamedTuple):
    """The memory that a game is played in. `states[0]` is the position, and all the rest is scratch."""

    states: NDArray[np.void]
    moves: Record
    outlook: Record


def new_table() -> Table:
    return Table(np.zeros(2, STATE), new(MOVES), new(OUTLOOK))


@kernel
def random_action(rules: Record, state: Record, moves: Record, attacks: bool, random: RandomState) -> tuple[int, int]:
    piece, side = state.piece, state.ply & 1
    count = find_moves(rules, state, piece, moves)
    # Counting in the order of the cells' numbers keeps the game independent of the order in which they were found.
    rank, cell = below(random, count), 0
    for index in range(count):
        cell, lower = moves.cell[index], 0
        for other in range(count):
            lower += moves.cell[other] < cell
        if lower == rank:
            break
    target, targets = NOBODY, 0
    if attacks:
        for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
            if can_attack(rules, state, piece, cell, enemy):
                targets += 1
                if below(random, targets) == 0:
                    target = enemy
    return signed(cell), target


@kernel
def choose(
    rules: Record, table: Table, player: NDArray[np.int64], opening: int, random: RandomState
) -> tuple[int, int]:
    """The cell and target for the acting piece. For the first `opening` turns, pieces move at random and hold fire."""
    state: Record = table.states[0]
    opened = state.ply >= 2 * opening
    if not opened or player[METHOD] == RANDOM:
        return random_action(rules, state, table.moves, opened, random)
    return war_action(rules, state, player, table.moves, table.outlook)


@kernel
def open_game(rules: Record, state: Record, moves: Record, opening: int, random: RandomState) -> None:
    """Set the game up, and play its opening: so many turns in which pieces move at random and hold fire."""
    set_up(rules, state)
    while state.ply < 2 * opening:
        if state.ply & _HEED == _HEED:
            heed_interrupt()
        cell, target = random_action(rules, state, moves, np.bool_(False), random)  # type: ignore[arg-type]
        act(rules, state, cell, target, random)


@kernel
def play_on(
    rules: Record, table: Table, first: NDArray[np.int64], second: NDArray[np.int64], opening: int, random: RandomState
) -> None:
    """Play from `table.states[0]` until the game ends, or a player who is neither WAR nor random has to choose."""
    state: Record = table.states[0]
    memoryless = first[METHOD] == WAR and second[METHOD] == WAR
    ply, recent = -1, (np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(0))
    while state.ending == ONGOING:
        if state.ply != ply:
            ply = state.ply
            if ply & _HEED == _HEED:
                heed_interrupt()
            if memoryless and ply & 1 == 0 and ply >= 2 * opening:
                now = _signature(rules, state, random)
                if now == recent[0] or now == recent[1] or now == recent[2] or now == recent[3]:
                    # A stand-off: they would go round in this circle, and do no more damage, until the turn limit.
                    state.ply, state.ending = rules.plies, TURN_LIMIT
                    return
                recent = now, recent[0], recent[1], recent[2]
        player = second if ply & 1 else first
        if player[METHOD] > WAR and ply >= 2 * opening:
            return
        cell, target = choose(rules, table, player, opening, random)
        act(rules, state, cell, target, random)


@kernel
def _signature(rules: Record, state: Record, random: RandomState) -> np.uint64:
    """A hash of all that decides how two WAR agents play on."""
    signature = random[0]
    for piece in range(rules.army[2]):
        signature = (signature ^ np.uint64(state.cell[piece] << 8 | state.hit_points[piece])) * _ODD
        signature ^= signature >> np.uint64(32)
    return signature
