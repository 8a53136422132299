"""Remembering rankings within one decision. It saves time, and changes no value and no count of nodes.

A search meets the same position many times: at each depth, in each of RAB's samples, and by other orders of moves.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.moves import INFINITY, pack_orders
from combatlab.abstract_combat.players.ranking import Ranking, Scorer, best_blind, ceiling, rank_blind, rank_moves
from combatlab.abstract_combat.rules.combat import NEVER, Battle, Position, position_hash, uint64
from combatlab.lab.jit import kernel

_SLOTS, _ROOM = 1 << 14, 1 << 16

# A slot holds the least and the most that a best score can be, or else where a ranking starts and stops in the ring of
# `moves` and `scores`. A `position_key` is salted with the decision's lot, so nothing needs to be cleared.
MEMO = np.dtype(
    [
        ("written", "i8"),
        ("slots", [("key", "u8"), ("low", "i8"), ("high", "i8")], (_SLOTS,)),
        ("moves", "i8", (_ROOM,)),
        ("scores", "i8", (_ROOM,)),
    ],
    align=True,
)
Memo = Any


@kernel(forceinline=True)
def recall_ranking(
    battle: Battle,
    position: Position,
    position_key: int,
    side: int,
    replies: bool,
    scorer: Scorer,
    top_n: int,
    memo: Memo,
    ranking: Ranking,
) -> None:
    """`rank_moves` for a side that `replies`, and else `rank_blind`."""
    key = _mixed(position_key, (pack_orders(battle, position, side ^ 1) + 2 if replies else 1) << 1 | side)
    slot = memo.slots[key & uint64(_SLOTS - 1)]
    if slot.key == key and slot.low + _ROOM >= memo.written:
        ranking.count = slot.high - slot.low
        for index in range(uint64(ranking.count)):
            place = uint64(slot.low) + index & uint64(_ROOM - 1)
            ranking.moves[index], ranking.scores[index] = memo.moves[place], memo.scores[place]
        return
    if replies:
        rank_moves(battle, position, side, scorer, top_n, ranking)
    else:
        rank_blind(battle, position, side, scorer, top_n, ranking)
    slot.key, slot.low, slot.high = key, memo.written, memo.written + ranking.count
    for index in range(uint64(ranking.count)):
        place = uint64(slot.low) + index & uint64(_ROOM - 1)
        memo.moves[place], memo.scores[place] = ranking.moves[index], ranking.scores[index]
    memo.written = slot.high


@kernel(forceinline=True)
def recall_best(
    battle: Battle, position: Position, side: int, scorer: Scorer, alpha: int, beta: int, memo: Memo
) -> int:
    """`best_blind`. Most positions lie so far outside the window that a bound settles them, sooner than a look-up."""
    most = ceiling(battle, position, side, scorer)
    if most <= alpha or (battle.defend_rule == NEVER and most != INFINITY):
        return most
    least = -ceiling(battle, position, side ^ 1, scorer)
    if least >= beta or least == most:
        return least
    key = _mixed(position_hash(battle, position, scorer.lot), side)
    slot = memo.slots[key & uint64(_SLOTS - 1)]
    if slot.key != key:
        slot.key, slot.low, slot.high = key, -INFINITY, INFINITY
    elif slot.low >= beta or slot.low == slot.high:
        return slot.low
    elif slot.high <= alpha:
        return slot.high
    best = best_blind(battle, position, side, scorer, alpha, beta)
    if best > alpha:
        slot.low = best
    if best < beta:
        slot.high = best
    return best


@kernel(forceinline=True)
def _mixed(position_key: int, question: int) -> int:
    key = (position_key ^ uint64(question)) * uint64(0x9E3779B97F4A7C15)
    return key ^ key >> uint64(32)
