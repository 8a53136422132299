"""The kernels behind `Position`. They take bytes, which numba accepts from Python four times as fast as a record.

An action's code is `cell * TARGETS + target`, where `target` is 0, or 1 more than the cell that is attacked.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.bits import lowest_bit
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wargames.rules.engine import (
    CELLS,
    MOVES,
    NOBODY,
    ONGOING,
    RULES,
    STATE,
    Record,
    act,
    can_attack,
    find_moves,
    half_points,
    signed,
)

Bytes = NDArray[np.uint8]
Scratch = NDArray[np.int64]  # the dice, a `MOVES` record, and then room for the codes of a piece's actions

TARGETS = CELLS + 1
CODES = 1 + MOVES.itemsize // 8  # where they begin in the scratch
ILLEGAL, OVER = -1, 2  # a status is the side to act, or OVER plus the first side's half points
PLANES, EXTRAS = 7, 3  # of an observation: numbers for each cell, and for the whole game


@kernel
def _status(state: Record) -> int:
    return state.ply & 1 if state.ending == ONGOING else OVER + half_points(state)


@kernel
def _moves(scratch: Scratch) -> Record:
    moves: Record = scratch[1:CODES].view(MOVES)[0]
    for cell in range(CELLS):  # quicker here than a zeroed array is in Python
        moves.seen[cell] = 0
    return moves


@kernel
def list_actions(rule_bytes: Bytes, memory: Bytes, scratch: Scratch) -> int:
    """Count the acting piece's actions, and list their codes in the scratch, staying put first."""
    rules: Record = rule_bytes.view(RULES)[0]
    state: Record = memory.view(STATE)[0]
    moves = _moves(scratch)
    side, piece, count, near = state.ply & 1, state.piece, 0, 0
    first = signed(rules.army[1 - side])
    for enemy in range(first, rules.army[2 - side]):  # a bit for each that it could reach on an empty board
        near |= signed(rules.threat[state.cell[enemy], state.cell[piece]] >> rules.kind[piece] & 1) << (enemy - first)
    for index in range(find_moves(rules, state, state.piece, moves)):
        cell = signed(moves.cell[index])
        scratch[CODES + count] = cell * TARGETS
        count += 1
        untried = near
        while untried:
            enemy = first + lowest_bit(untried)
            untried &= untried - 1
            if can_attack(rules, state, state.piece, cell, enemy):
                scratch[CODES + count] = cell * TARGETS + state.cell[enemy] + 1
                count += 1
    return count


@kernel
def _enemy_at(rules: Record, state: Record, cell: int) -> int:
    side = state.ply & 1
    for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
        if state.hit_points[enemy] > 0 and state.cell[enemy] == cell:
            return enemy
    return NOBODY


@kernel
def step(rule_bytes: Bytes, memory: Bytes, scratch: Scratch, code: int) -> int:
    """Play the action in `memory`, if it is legal, and return the status."""
    rules: Record = rule_bytes.view(RULES)[0]
    state: Record = memory.view(STATE)[0]
    moves, cell, aim = _moves(scratch), code // TARGETS, code % TARGETS - 1
    target = _enemy_at(rules, state, aim)
    if state.ending != ONGOING or (
        aim >= 0 and (target == NOBODY or not can_attack(rules, state, state.piece, cell, target))
    ):
        return ILLEGAL
    for index in range(find_moves(rules, state, state.piece, moves)):
        if moves.cell[index] == cell:
            act(rules, state, cell, target, scratch.view(np.uint64))
            return _status(state)
    return ILLEGAL


@kernel
def play_out(rule_bytes: Bytes, memory: Bytes, scratch: Scratch, random: RandomState) -> tuple[int, int]:
    """Finish the game in `memory`, with each legal action as likely as another. Returns the status and the steps."""
    rules: Record = rule_bytes.view(RULES)[0]
    state: Record = memory.view(STATE)[0]
    steps = 0
    while state.ending == ONGOING:
        code = scratch[CODES + below(random, list_actions(rule_bytes, memory, scratch))]
        act(rules, state, code // TARGETS, _enemy_at(rules, state, code % TARGETS - 1), random)
        steps += 1
        if steps & 255 == 0:
            heed_interrupt()
    return _status(state), steps


@kernel
def observe(rule_bytes: Bytes, memory: Bytes, player: int, seen: NDArray[np.float32]) -> None:
    """Fill a zeroed observation. The second player sees the board turned round."""
    rules: Record = rule_bytes.view(RULES)[0]
    state: Record = memory.view(STATE)[0]
    cells, worth = (len(seen) - EXTRAS) // PLANES, 1
    for cell in range(cells):
        at = PLANES * (cells - 1 - cell if player else cell)
        seen[at] = 1 / rules.cost[cell] if rules.cost[cell] else 0
        seen[at + 1] = rules.defence[cell] / (1 + rules.defence[cell])
    for piece in range(rules.army[2]):
        worth += rules.score[piece]
        if state.hit_points[piece] > 0:
            at = PLANES * (cells - 1 - state.cell[piece] if player else signed(state.cell[piece]))
            sign = 1 if (piece >= rules.army[1]) == player else -1
            seen[at + 2] = sign * state.hit_points[piece] / rules.hit_points[piece]
            seen[at + 3] = rules.score[piece] / rules.top_score
            seen[at + 4] = rules.move[piece] / (1 + rules.move[piece])
            seen[at + 5] = rules.range[piece] / (1 + rules.range[piece])
            seen[at + 6] = piece == state.piece and state.ending == ONGOING
    seen[-3] = player
    seen[-2] = state.ply / rules.plies
    seen[-1] = (state.score[player] - state.score[1 - player]) / worth


@kernel
def mark_actions(rule_bytes: Bytes, memory: Bytes, scratch: Scratch, slots: int, mask: NDArray[Any]) -> None:
    """Set each action's place in a zeroed mask: `slots` for each cell as its side sees it, with no attack first and
    then each enemy in the order of acting."""
    rules: Record = rule_bytes.view(RULES)[0]
    state: Record = memory.view(STATE)[0]
    side = state.ply & 1
    for index in range(list_actions(rule_bytes, memory, scratch)):
        cell, target = divmod(scratch[CODES + index], TARGETS)
        slot = _enemy_at(rules, state, target - 1) - rules.army[1 - side] + 1 if target else 0
        mask[(len(mask) // slots - 1 - cell if side else cell) * slots + slot] = 1


@kernel
def code_at(rule_bytes: Bytes, memory: Bytes, side: int, cell: int, slot: int) -> int:
    """The code of the action that a slot of the mask stands for, or ILLEGAL if there is no such enemy."""
    rules: Record = rule_bytes.view(RULES)[0]
    state: Record = memory.view(STATE)[0]
    enemy = rules.army[1 - side] + slot - 1
    if slot and (enemy >= rules.army[2 - side] or state.hit_points[enemy] == 0):
        return ILLEGAL
    return cell * TARGETS + (state.cell[enemy] + 1 if slot else 0)
