"""The kernels of the exact solver: backward induction with serialised bounds and double oracle, after Bošanský, Lisý,
Lanctot, Čermák and Winands (2016). Values are 1, 0 and -1 for a win, a draw and a loss.

What a side can *secure* while announcing every move is a lower bound on its value, and a cheap one to prove. Where the
two sides' bounds meet, a state is solved. Elsewhere its matrix game is solved by double oracle, which needs few cells.

All that is learnt goes into the table, so any call can stop for want of room and simply be made again.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.extra.scripts import PLAN, script_orders
from combatlab.abstract_combat.players.moves import give_orders
from combatlab.abstract_combat.players.ranking import RANKING, SCORER
from combatlab.abstract_combat.rules.combat import POSITION, Battle, final_value, int64, quiet_after, resolve
from combatlab.abstract_combat.solver.states import KEY, MAX_SOLVER_UNITS, find_slot, rank_by_playout, write_key
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, solve_matrix_game

MOST_MOVES = (MAX_SOLVER_UNITS + 1) ** MAX_SOLVER_UNITS
MOST_ROUNDS = 1000
RUNNING, TABLE_FULL, TOO_LONG = range(3)
_UNKNOWN = -1
_GAIN = 1e-9

# A state as one side sees it, with the least and the most that this side may yet be shown to secure.
ENTRY = np.dtype([KEY, ("value", "f8"), ("least", "i1"), ("most", "i1")], align=True)

_FRAME = np.dtype(
    [("quiet", "i8"), ("move", "i8"), ("reply", "i8"), ("position", POSITION), ("lists", RANKING, (2,))], align=True
)
WORK = np.dtype(
    [
        ("patience", "i8"),
        ("symmetric", "?"),  # both teams alike, so that a state and its mirror image share their entries
        ("status", "i8"),
        ("entries", "i8"),
        ("matrix_games", "i8"),
        KEY,
        ("count", "i8", (2,)),  # the moves of the last restricted game
        ("moves", "i8", (2, MOST_MOVES)),
        ("plan", PLAN),
        ("scorer", SCORER),
        ("frames", _FRAME, (MOST_ROUNDS + 2,)),
    ],
    align=True,
)
Work = Any


@kernel
def solve_state(battle: Battle, work: Work, table: np.ndarray, game: MatrixGame, strategies: bool) -> float:
    """The value for side 0 of the state in the first frame. With `strategies`, `game` is left holding its solution."""
    level = int64(0)
    value = np.nan if strategies else _known_value(battle, work, table, level)
    while np.isnan(value) and work.status == RUNNING:
        found = _double_oracle(battle, work, table, game, level)
        if np.isnan(found):
            level += 1
            continue
        for side in range(2):
            _entry(battle, work, table, level, side).value = -found if side else found
        work.matrix_games += 1
        value = found if level == 0 else np.nan
        level -= 1
    return value


@kernel
def _double_oracle(battle: Battle, work: Work, table: np.ndarray, game: MatrixGame, level: int) -> float:
    """The state's value, or NaN if the state in the next frame must be solved first."""
    frame = work.frames[level]
    _list_moves(battle, work, level)
    for side in range(2):
        work.count[side], work.moves[side, 0] = 1, frame.lists[side].moves[0]
    rows = columns = 0
    while True:
        for row in range(work.count[0]):
            for column in range(columns if row < rows else 0, work.count[1]):
                _step(battle, work, level, int64(0), work.moves[0, row], work.moves[1, column])
                game.payoffs[row, column] = _known_value(battle, work, table, level + 1)
                if np.isnan(game.payoffs[row, column]):
                    return np.nan
        rows, columns = work.count[0], work.count[1]
        value = solve_matrix_game(game, rows, columns)
        for side in range(2):
            theirs = game.row_strategy[:rows] if side else game.column_strategy[:columns]
            if not _add_better_move(battle, work, table, level, side, theirs, -value if side else value):
                return np.nan
        if work.count[0] == rows and work.count[1] == columns:
            return value


@kernel
def _add_better_move(
    battle: Battle, work: Work, table: np.ndarray, level: int, side: int, theirs: np.ndarray, value: float
) -> bool:
    """Add the first move that gets more than `value` against the enemy's mix. False if a value is still lacking."""
    moves = work.frames[level].lists[side]
    # Nothing can beat the upper bound. But that does not make the enemy's mix safe, and the root's mixes are wanted.
    if level and value + _GAIN >= -guarantee(battle, work, table, level, 1 - side):
        return work.status == RUNNING
    for candidate in range(moves.count):
        move, hope = moves.moves[candidate], 1.0
        # Lower the hope by the cheap bounds first, and by exact values only while the move may still be better.
        for exact in range(2):
            for index in range(len(theirs)):
                if theirs[index] > 0 and hope > value + _GAIN:
                    _step(battle, work, level, side, move, work.moves[1 - side, index])
                    ceiling = -guarantee(battle, work, table, level + 1, 1 - side)
                    if exact:
                        known = _known_value(battle, work, table, level + 1)
                        if np.isnan(known):
                            return False
                        hope -= theirs[index] * (ceiling - (-known if side else known))
                    else:
                        hope -= theirs[index] * (1 - ceiling)
        if work.status != RUNNING:
            return False
        if hope > value + _GAIN and not _is_listed(work, side, move):
            work.moves[side, work.count[side]] = move
            work.count[side] += 1
            break
    return True


@kernel
def _is_listed(work: Work, side: int, move: int) -> bool:
    found = False
    for index in range(work.count[side]):
        found |= work.moves[side, index] == move
    return found


@kernel
def _known_value(battle: Battle, work: Work, table: np.ndarray, level: int) -> float:
    """The value for side 0 if the bounds meet or the table has it; else NaN."""
    least = guarantee(battle, work, table, level, int64(0))
    meet = least == 1 or least == -guarantee(battle, work, table, level, int64(1))
    if work.status != RUNNING:
        return np.nan
    return least if meet else _entry(battle, work, table, level, int64(0)).value


@kernel
def guarantee(battle: Battle, work: Work, table: np.ndarray, level: int, side: int) -> int:
    """The result that `side` can secure if the enemy always sees its move: its serialised value."""
    result = int64(-1)
    while result < 1 and _secures(battle, work, table, level, side, result + 1):
        result += 1
    return result


@kernel
def _secures(battle: Battle, work: Work, table: np.ndarray, root: int, side: int, goal: int) -> bool:
    """Alpha-beta with a null window: is there a move after which every reply leaves `goal` secure?"""
    level = root
    while work.status == RUNNING:
        verdict = _look_up(battle, work, table, level, side, goal)
        if verdict == _UNKNOWN:
            _list_moves(battle, work, level)
            work.frames[level].move = work.frames[level].reply = 0
        while verdict != _UNKNOWN:
            if level == root:
                return verdict == 1
            level -= 1
            frame = work.frames[level]
            replies = frame.lists[1 - side]
            if verdict:
                frame.reply += 1
            else:  # what refutes one move will often refute the next
                replies.moves[0], replies.moves[frame.reply] = replies.moves[frame.reply], replies.moves[0]
                frame.move, frame.reply = frame.move + 1, 0
            if frame.reply == replies.count:
                _entry(battle, work, table, level, side).least = goal
            elif frame.move == frame.lists[side].count:
                _entry(battle, work, table, level, side).most = goal - 1
            else:
                verdict = _UNKNOWN
        frame = work.frames[level]
        _step(battle, work, level, side, frame.lists[side].moves[frame.move], frame.lists[1 - side].moves[frame.reply])
        level += 1
    return False


@kernel
def _look_up(battle: Battle, work: Work, table: np.ndarray, level: int, side: int, goal: int) -> int:
    frame = work.frames[level]
    if frame.quiet >= work.patience:
        result = (1 - 2 * side) * final_value(battle, frame.position)
        return int64(result >= goal)
    entry = _entry(battle, work, table, level, side)
    return 1 if entry.least >= goal else 0 if entry.most < goal else _UNKNOWN


@kernel
def _step(battle: Battle, work: Work, level: int, side: int, move: int, reply: int) -> None:
    """Put the state after these moves in the next frame. A finished game has run out of patience."""
    frame, following = work.frames[level], work.frames[level + 1]
    give_orders(battle, frame.position, side, move)
    give_orders(battle, frame.position, 1 - side, reply)
    going = resolve(battle, frame.position, following.position)
    following.quiet = quiet_after(battle, frame.position, following.position, frame.quiet) if going else work.patience
    if level >= MOST_ROUNDS:
        work.status = TOO_LONG


@kernel
def _list_moves(battle: Battle, work: Work, level: int) -> None:
    """List all moves of both sides, best first by how they play out against the script's move."""
    frame = work.frames[level]
    heed_interrupt()
    for side in range(2):
        script_orders(battle, frame.position, 1 - side, work.plan)
        rank_by_playout(battle, frame.position, side, work.plan, work.scorer, frame.lists[side])


@kernel(forceinline=True)
def _entry(battle: Battle, work: Work, table: np.ndarray, level: int, side: int) -> Any:
    return table[_slot(battle, work, table, level, side)]


@kernel
def _slot(battle: Battle, work: Work, table: np.ndarray, level: int, side: int) -> int:
    """Where the table keeps a state as `side` sees it; a new state is entered."""
    frame, key = work.frames[level], work.key
    write_key(battle, frame.position, side, (1 + 2 * frame.quiet) << 1 | (0 if work.symmetric else side), key)
    slot = find_slot(table, key)
    entry = table[slot]
    if entry.key[0] == 0:
        for word in range(4):
            entry.key[word] = key[word]
        entry.least, entry.most, entry.value = -1, 1, np.nan
        work.entries += 1
        if 4 * work.entries > 3 * len(table):
            work.status = TABLE_FULL
    return slot
