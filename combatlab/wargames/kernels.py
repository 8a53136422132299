"""The war games for compiled code: the kernels of `lab.kernels`, and those that the state adds.

`evaluate` is the search's count of material. An action's code is `cell * TARGETS + target`, where `target` is 0, or
1 more than the cell that is attacked.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab import kernels
from combatlab.lab.bits import as_record, count_bits, lowest_bit, nth_bit, on_stack
from combatlab.lab.jit import kernel
from combatlab.lab.kernels import COUNT, ENDING, HEAD, PLAYER, Bytes, Words
from combatlab.wargames.players.extra import value
from combatlab.wargames.rules import engine
from combatlab.wargames.rules.definition import MAX_ARMY
from combatlab.wargames.rules.engine import CELLS, MOVES, NOBODY, ONGOING, RULES, STATE, Record, signed

# After this come the acting piece's cells, staying put first. Each is a word: the cell, above a bit for each enemy
# that it could attack from there. A cell's actions are no attack, and then each of those.
MEMORY = np.dtype([("head", "u8", HEAD), ("state", STATE)], align=True)
REACH = MEMORY.itemsize // 8
_ENEMIES = (1 << MAX_ARMY) - 1

TARGETS = CELLS + 1
PLANES, EXTRAS = 7, 3  # of an observation: numbers for each cell, and for the whole game


@kernel
def survey(rule_bytes: Bytes, memory: Words) -> None:
    """Bring the memory's head and cells up to date."""
    rules, state, moves = as_record(rule_bytes, RULES), as_record(memory, MEMORY).state, on_stack(MOVES)
    side, piece, count, near = state.ply & 1, state.piece, 0, 0
    memory[PLAYER] = side
    if state.ending != ONGOING:
        memory[COUNT], memory[ENDING] = 0, 1 + engine.half_points(state)
        return
    for cell in range(CELLS):
        moves.seen[cell] = 0
    first = signed(rules.army[1 - side])
    for enemy in range(first, rules.army[2 - side]):  # a bit for each that it could reach on an empty board
        near |= signed(rules.threat[state.cell[enemy], state.cell[piece]] >> rules.kind[piece] & 1) << (enemy - first)
    for index in range(engine.find_moves(rules, state, piece, moves)):
        cell, targets, untried = signed(moves.cell[index]), 0, near
        while untried:
            enemy = lowest_bit(untried)
            untried &= untried - 1
            targets |= signed(engine.can_attack(rules, state, piece, cell, first + enemy)) << enemy
        memory[REACH + index] = cell << MAX_ARMY | targets
        count += 1 + count_bits(targets)
    memory[COUNT] = count


@kernel(forceinline=True)
def _action_at(rules: Record, memory: Words, place: int) -> tuple[int, int]:
    """The cell, and the enemy or NOBODY."""
    index = REACH
    while place > count_bits(signed(memory[index]) & _ENEMIES):
        place -= 1 + count_bits(signed(memory[index]) & _ENEMIES)
        index += 1
    word, first = signed(memory[index]), signed(rules.army[1 - signed(memory[PLAYER])])
    return word >> MAX_ARMY, first + nth_bit(word, place - 1) if place else NOBODY


@kernel
def _play(rule_bytes: Bytes, memory: Words, place: int) -> None:
    rules = as_record(rule_bytes, RULES)
    cell, target = _action_at(rules, memory, place)
    engine.act(rules, as_record(memory, MEMORY).state, cell, target, memory)
    survey(rule_bytes, memory)


@kernel
def _code_at(rule_bytes: Bytes, memory: Words, place: int) -> int:
    cell, target = _action_at(as_record(rule_bytes, RULES), memory, place)
    return cell * TARGETS + (0 if target == NOBODY else as_record(memory, MEMORY).state.cell[target] + 1)


@kernel
def _value(rule_bytes: Bytes, memory: Words, side: int) -> float:
    return 0.5 + (1 - 2 * side) * value(as_record(rule_bytes, RULES), as_record(memory, MEMORY).state)


ENGINE = kernels.engine(RULES.itemsize, _play, _code_at, _value)
globals().update(ENGINE.public)
__all__ = list(ENGINE.public)


@kernel
def observe(rule_bytes: Bytes, memory: Words, viewer: int, seen: NDArray[np.float32]) -> None:
    """Fill a zeroed observation. The second player sees the board turned round."""
    rules, state = as_record(rule_bytes, RULES), as_record(memory, MEMORY).state
    cells, worth = (len(seen) - EXTRAS) // PLANES, 1
    for cell in range(cells):
        at = PLANES * (cells - 1 - cell if viewer else cell)
        seen[at] = 1 / rules.cost[cell] if rules.cost[cell] else 0
        seen[at + 1] = rules.defence[cell] / (1 + rules.defence[cell])
    for piece in range(rules.army[2]):
        worth += rules.score[piece]
        if state.hit_points[piece] > 0:
            at = PLANES * (cells - 1 - state.cell[piece] if viewer else signed(state.cell[piece]))
            sign = 1 if (piece >= rules.army[1]) == viewer else -1
            seen[at + 2] = sign * state.hit_points[piece] / rules.hit_points[piece]
            seen[at + 3] = rules.score[piece] / rules.top_score
            seen[at + 4] = rules.move[piece] / (1 + rules.move[piece])
            seen[at + 5] = rules.range[piece] / (1 + rules.range[piece])
            seen[at + 6] = piece == state.piece and state.ending == ONGOING
    seen[-3] = viewer
    seen[-2] = state.ply / rules.plies
    seen[-1] = (state.score[viewer] - state.score[1 - viewer]) / worth


@kernel
def mark_actions(rule_bytes: Bytes, memory: Words, slots: int, mask: NDArray[Any]) -> None:
    """Set each action's place in a zeroed mask: `slots` for each cell as its side sees it, with no attack first and
    then each enemy in the order of acting."""
    rules, state = as_record(rule_bytes, RULES), as_record(memory, MEMORY).state
    side = state.ply & 1
    for place in range(signed(memory[COUNT])):
        cell, target = _action_at(rules, memory, place)
        slot = 0 if target == NOBODY else target - rules.army[1 - side] + 1
        mask[(len(mask) // slots - 1 - cell if side else cell) * slots + slot] = 1
