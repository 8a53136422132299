"""The kernels of the exact solver: backward induction with serialised bounds and double oracle, after Bošanský, Lisý,
Lanctot, Čermák and Winands (2016). Values are 1, 0 and -1 for a win, a draw and a loss.

What a side can *secure* while announcing every move is a lower bound on its value, and a cheap one to prove. Where the
two sides' bounds meet, a state is solved. Elsewhere its matrix game is solved by double oracle, which needs few cells.

All that is learnt goes into the table, so any call can stop for want of room and simply be made again.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players import ranking
from combatlab.abstract_combat.players.extra import scripts
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import Battle, Position, layout
from combatlab.lab.bits import copy_record, int64, uint64
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, solve_matrix_game

MAX_UNITS = 4  # on a side, which is what a key holds
MOST_MOVES = (MAX_UNITS + 1) ** MAX_UNITS
MOST_ROUNDS = 1000
RUNNING, TABLE_FULL, TOO_LONG = range(3)
_UNKNOWN = -1
_GAIN = 1e-9

# A state as one side sees it, with the least and the most that this side may yet be shown to secure. Keys are whole
# states, so none collide. That of a free entry is 0.
ENTRY = layout(key=("u8", 4), value="f8", least="i1", most="i1")

_FRAME = layout(move="i8", reply="i8", position=combat.POSITION, lists=(ranking.RANKING, 2))
_WORK = layout(
    symmetric="?",  # both teams alike, so that a state and its mirror image share their entries
    status="i8",
    entries="i8",
    key=("u8", 4),
    count=("i8", 2),  # the moves of the last restricted game
    moves=("i8", (2, MOST_MOVES)),
    plan=scripts.PLAN,
    scorer=ranking.SCORER,
    frames=(_FRAME, MOST_ROUNDS + 2),
)
Work = Any


def new_work(battle: Battle) -> Work:
    work = combat.blank(_WORK)
    work["symmetric"] = all(np.array_equal(*battle[field]) for field in ("size", "attack", "cooldown"))
    work["plan"]["scripts"] = scripts.NOK if battle["defend_rule"] == combat.NEVER else scripts.GUARD
    work["plan"]["limit"], work["scorer"]["worth"] = scripts.PLAYOUT_ROUNDS, ranking.worth_table("sqrt")
    return work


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
        if hope > value + _GAIN and move not in work.moves[side, : work.count[side]]:
            work.moves[side, work.count[side]] = move
            work.count[side] += 1
            break
    return True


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
    position = work.frames[level].position
    if position.quiet >= battle.patience:
        return int64((1 - 2 * side) * combat.final_value(battle, position) >= goal)
    entry = _entry(battle, work, table, level, side)
    return 1 if entry.least >= goal else 0 if entry.most < goal else _UNKNOWN


@kernel
def _step(battle: Battle, work: Work, level: int, side: int, move: int, reply: int) -> None:
    """Put the state after these moves in the next frame."""
    play_moves(battle, work.frames[level].position, side, move, reply, work.frames[level + 1].position)
    if level >= MOST_ROUNDS:
        work.status = TOO_LONG


@kernel
def _list_moves(battle: Battle, work: Work, level: int) -> None:
    """List all moves of both sides, best first by how they play out against the script's move."""
    frame = work.frames[level]
    heed_interrupt()
    for side in range(2):
        scripts.script_orders(battle, frame.position, 1 - side, work.plan)
        rank_by_playout(battle, frame.position, side, work, frame.lists[side])


@kernel
def play_moves(battle: Battle, position: Position, side: int, move: int, reply: int, after: Position) -> bool:
    combat.give_orders(battle, position, side, move)
    combat.give_orders(battle, position, 1 - side, reply)
    return combat.play_round(battle, position, after)


@kernel
def rank_by_playout(battle: Battle, position: Position, side: int, work: Work, moves: ranking.Ranking) -> None:
    """All moves, best first by how they play out after the enemy's present orders. The order only saves time."""
    after = work.plan.positions[1]
    ranking.rank_moves(battle, position, side, work.scorer, int64(ranking.MAX_TOP_N), moves)
    for index in range(moves.count if moves.count > 1 else 0):
        move, score = moves.moves[index], moves.scores[index]
        combat.give_orders(battle, position, side, move)
        if combat.resolve(battle, position, after):
            score = scripts.play_out(battle, after, side, work.plan, work.scorer.worth)
        ranking.insert(moves, index, move, score)


@kernel
def _entry(battle: Battle, work: Work, table: np.ndarray, level: int, side: int) -> Any:
    """The table's entry for a state as `side` sees it; a new state is entered."""
    position, key = work.frames[level].position, work.key
    write_key(battle, position, side, (1 + 2 * position.quiet) << 1 | (0 if work.symmetric else side), key)
    entry = find(table, key)
    if claim(work, entry):
        entry.least, entry.most, entry.value = -1, 1, np.nan
        if 4 * work.entries > 3 * len(table):
            work.status = TABLE_FULL
    return entry


@kernel
def claim(work: Work, entry: Any) -> bool:
    """Give the entry the key in hand, if it is free. Returns whether it was."""
    if entry.key[0]:
        return False
    for word in range(4):
        entry.key[word] = work.key[word]
    work.entries += 1
    return True


@kernel(forceinline=True)
def write_key(battle: Battle, position: Position, side: int, tag: int, key: np.ndarray) -> None:
    """The position as `side` sees it, and a `tag` above 0 for whatever else sets states apart."""
    for word in range(4):
        key[word] = 0
    for half in range(2):
        for unit in range(int64(battle.size[side ^ half])):
            code = combat.unit_code(battle, position, side ^ half, unit)
            key[2 * half + (unit >> 1)] |= uint64(code << 24 * (unit & 1))
    key[0] |= uint64(tag << 48)


@kernel(forceinline=True)
def hash_key(key: np.ndarray) -> int:
    mixed = uint64(0)
    for word in range(4):
        mixed = combat.mixed(mixed, key[word])
    return mixed


@kernel
def find(table: np.ndarray, key: np.ndarray) -> Any:
    """The entry with the key, or else a free one. The table's length is a power of 2."""
    slot = hash_key(key)
    while True:
        entry = table[slot & uint64(len(table) - 1)]
        held = entry.key
        if held[0] == 0 or (held[0] == key[0] and held[1] == key[1] and held[2] == key[2] and held[3] == key[3]):
            return entry
        slot += uint64(1)


def doubled(table: np.ndarray) -> np.ndarray:
    larger = np.zeros(2 * len(table), table.dtype)
    _move_entries(table, larger)
    return larger


@kernel
def _move_entries(table: np.ndarray, larger: np.ndarray) -> None:
    for slot in range(len(table)):
        if slot & 0xFFFF == 0:
            heed_interrupt()
        if table[slot].key[0]:
            copy_record(find(larger, table[slot].key), table[slot])
