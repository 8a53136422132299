"""The kernels of the best response: expectimax over the chances of a player on side 1, with values from -1 to 1.

A state is searched only as far as it takes to show that it is no better than a move already in hand (Ballard's
*-minimax). The search stops whenever it needs the player's chances in a new position, and resumes where it was.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.extra.scripts import PLAN
from combatlab.abstract_combat.players.moves import give_orders
from combatlab.abstract_combat.players.ranking import RANKING, SCORER
from combatlab.abstract_combat.rules.combat import POSITION, Battle, final_value, int64, quiet_after, resolve
from combatlab.abstract_combat.solver.ordering import rank_by_playout
from combatlab.abstract_combat.solver.state_table import KEY, find_slot, hash_key, write_key
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel

MOST_ROUNDS = 1000
SOLVED, NEEDS_MIX, TABLE_FULL, OUT_OF_FUEL, TOO_LONG = range(5)
_FUEL = 200_000  # steps in one call; the limit of states is checked between calls
_TIE = 1e-12
_MIX_TAG = 1  # a player does not see the count of quiet rounds, so its chances have an entry without one

# A state's `value` is `exact` and got by `move`, or else a ceiling. A mix is `count` replies from the `first` on.
ENTRY = np.dtype([KEY, ("value", "f8"), ("move", "i8"), ("first", "i4"), ("count", "i2"), ("exact", "?")], align=True)
REPLY = np.dtype([("move", "i8"), ("chance", "f8")])

_FRAME = np.dtype(
    [
        ("quiet", "i8"),
        ("floor", "f8"),  # a value at or below this need not be exact
        ("best", "f8"),
        ("best_move", "i8"),
        ("hope", "f8"),  # the present move's value if all replies that are left lose
        ("move", "i8"),  # -1 until the state is opened
        ("reply", "i8"),
        ("first", "i8"),
        ("stop", "i8"),
        ("position", POSITION),
        ("moves", RANKING),
    ],
    align=True,
)
WORK = np.dtype(
    [
        ("patience", "i8"),
        ("level", "i8"),
        ("entries", "i8"),
        ("states", "i8"),
        ("replies", "i8"),
        ("hash", "u8"),  # of the position whose mix is needed
        KEY,
        ("plan", PLAN),
        ("scorer", SCORER),
        ("frames", _FRAME, (MOST_ROUNDS + 1,)),
    ],
    align=True,
)
Work = Any


@kernel
def resume(battle: Battle, work: Work, table: np.ndarray, replies: np.ndarray) -> int:
    """Search on from the frame at `work.level`. Once SOLVED, the first frame holds its `best` and `best_move`."""
    for _ in range(_FUEL):
        if 4 * work.entries > 3 * len(table):
            return TABLE_FULL
        if work.level == MOST_ROUNDS:
            return TOO_LONG
        frame = work.frames[work.level]
        if frame.move < 0:
            known = table[_state_slot(battle, work, table, frame)]
            if not (known.key[0] and (known.exact or known.value <= frame.floor + _TIE)):
                if not _open(battle, work, table, replies, frame):
                    return NEEDS_MIX
                continue
            frame.best, frame.best_move = known.value, known.move
        elif frame.move < frame.moves.count and frame.best < 1:
            _try_reply(battle, work, replies, frame)
            continue
        else:
            entry = table[_state_slot(battle, work, table, frame)]
            work.states += _claim(work, entry)
            entry.value, entry.move, entry.exact = frame.best, frame.best_move, frame.best > frame.floor + _TIE
        if work.level == 0:
            return SOLVED
        work.level -= 1
        _count_reply(work.frames[work.level], replies, frame.best)
    return OUT_OF_FUEL


@kernel
def _open(battle: Battle, work: Work, table: np.ndarray, replies: np.ndarray, frame: Any) -> bool:
    """List the moves of both sides, if the player's are known."""
    write_key(battle, frame.position, int64(0), int64(_MIX_TAG), work.key)
    mix = table[find_slot(table, work.key)]
    if not mix.key[0]:
        work.hash = hash_key(work.key)
        return False
    heed_interrupt()
    frame.first, frame.stop = mix.first, mix.first + mix.count
    frame.move, frame.reply, frame.hope, frame.best = 0, mix.first, 1.0, -np.inf
    give_orders(battle, frame.position, int64(1), replies[mix.first].move)
    rank_by_playout(battle, frame.position, int64(0), work.plan, work.scorer, frame.moves)
    return True


@kernel
def _try_reply(battle: Battle, work: Work, replies: np.ndarray, frame: Any) -> None:
    following, reply = work.frames[work.level + 1], replies[frame.reply]
    give_orders(battle, frame.position, int64(0), frame.moves.moves[frame.move])
    give_orders(battle, frame.position, int64(1), reply.move)
    going = resolve(battle, frame.position, following.position)
    following.quiet = quiet_after(battle, frame.position, following.position, frame.quiet)
    if going and following.quiet < work.patience:
        following.move, following.floor = -1, 1 - (frame.hope - max(frame.floor, frame.best)) / reply.chance
        work.level += 1
    else:
        _count_reply(frame, replies, final_value(battle, following.position))


@kernel
def _count_reply(frame: Any, replies: np.ndarray, value: float) -> None:
    """Take the value after the present reply, and go on to the next reply or the next move."""
    frame.hope -= replies[frame.reply].chance * (1 - value)
    frame.reply += 1
    beaten = frame.hope <= max(frame.floor, frame.best) + _TIE
    if beaten or frame.reply == frame.stop:
        if not beaten:
            frame.best, frame.best_move = frame.hope, frame.moves.moves[frame.move]
        elif frame.best <= frame.floor:
            frame.best = max(frame.best, min(frame.hope, frame.floor))
        frame.move, frame.reply, frame.hope = frame.move + 1, frame.first, 1.0


@kernel
def enter_mix(work: Work, table: np.ndarray, replies: np.ndarray, moves: np.ndarray, chances: np.ndarray) -> None:
    """Answer NEEDS_MIX. `replies` must have room for the moves; they are kept likeliest first, and each once."""
    first = stop = work.replies
    for index in range(len(moves)):
        place = first
        while place < stop and replies[place].move != moves[index]:
            place += 1
        chance = chances[index] + (replies[place].chance if place < stop else 0.0)
        if chance > 1e-9:
            stop += place == stop
            while place > first and replies[place - 1].chance < chance:
                replies[place] = replies[place - 1]
                place -= 1
            replies[place].move, replies[place].chance = moves[index], chance
    mix = table[find_slot(table, work.key)]
    _claim(work, mix)
    mix.first, mix.count, work.replies = first, stop - first, stop


@kernel
def _state_slot(battle: Battle, work: Work, table: np.ndarray, frame: Any) -> int:
    write_key(battle, frame.position, int64(0), _MIX_TAG + 1 + frame.quiet, work.key)
    return find_slot(table, work.key)


@kernel
def _claim(work: Work, entry: Any) -> bool:
    """Give the entry the key in hand. Returns whether it was free."""
    free = entry.key[0] == 0
    for word in range(4):
        entry.key[word] = work.key[word]
    work.entries += free
    return free
