"""Remembering rankings within one decision. It saves time, and changes no value and no count of nodes.

A search meets the same position many times: at each depth, in each of RAB's samples, and by other orders of moves.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.moves import INFINITY
from combatlab.abstract_combat.players.ranking import Ranking, Scorer, best_blind, ceiling, rank_blind, rank_moves
from combatlab.abstract_combat.rules.combat import DEFEND, NEVER, Battle, Position, can_defend, fires, uint64
from combatlab.lab.jit import kernel

_SLOTS, _ROOM = 1 << 14, 1 << 16

# A slot holds the least and the most that a best score can be; or a subtree's value and nodes; or where a ranking starts
# and stops in the ring of `moves`. A `position_key` is salted with the decision's lot, so nothing needs to be cleared.
MEMO = np.dtype(
    [
        ("written", "i8"),
        ("slots", [("key", "u8"), ("low", "i8"), ("high", "i8")], (_SLOTS,)),
        ("moves", "i8", (_ROOM,)),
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
    """The moves, without their scores, of `rank_moves` for a side that `replies`, and else `rank_blind`."""
    key = _mixed(position_key, (_threat(battle, position, side ^ 1) + 2 if replies else 1) << 1 | side)
    slot = slot_of(memo, key)
    if slot.key == key and slot.low + _ROOM >= memo.written:
        ranking.count = slot.high - slot.low
        for index in range(uint64(ranking.count)):
            ranking.moves[index] = memo.moves[uint64(slot.low) + index & uint64(_ROOM - 1)]
        return
    if replies:
        rank_moves(battle, position, side, scorer, top_n, ranking)
    else:
        rank_blind(battle, position, side, scorer, top_n, ranking)
    slot.key, slot.low, slot.high = key, memo.written, memo.written + ranking.count
    for index in range(uint64(ranking.count)):
        memo.moves[uint64(slot.low) + index & uint64(_ROOM - 1)] = ranking.moves[index]
    memo.written = slot.high


@kernel(forceinline=True)
def recall_best(
    battle: Battle, position: Position, side: int, scorer: Scorer, alpha: int, beta: int, memo: Memo
) -> int:
    """`best_blind`. Most replies are so poor that a bound refutes them, which is quicker than a look-up."""
    if beta < INFINITY or battle.defend_rule == NEVER:
        least = -ceiling(battle, position, side ^ 1, scorer)
        if least >= beta or (battle.defend_rule == NEVER and least != -INFINITY):
            return least
    key = _mixed(uint64(scorer.lot), side)
    for team in range(2):
        for unit in range(battle.size[team]):  # only what can matter within one round
            target = (position.target[team, unit] & 7) + 1 if position.wait[team, unit] == 0 else 0
            key = _mixed(key, position.hp[team, unit] << 5 | target << 1 | can_defend(battle, position, team, unit))
    slot = slot_of(memo, key)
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
def subtree_key(position_key: int, place: int, alpha: int, beta: int) -> int:
    """AB finds the same value in as many nodes whenever it meets a position at the same `place` with the same window."""
    return _mixed(_mixed(_mixed(position_key, -place), alpha), beta)


@kernel(forceinline=True)
def slot_of(memo: Memo, key: int) -> Any:
    return memo.slots[key & uint64(_SLOTS - 1)]


@kernel(forceinline=True)
def _threat(battle: Battle, position: Position, side: int) -> int:
    """A side's orders as far as they bear on the score of a reply, which leaves out where its idle units aim."""
    side &= 1
    threat = 0
    for unit in range(battle.size[side]):
        order = position.orders[side, unit]
        threat = threat << 8 | (order + 1) * ((order == DEFEND) | fires(position, side, unit))
    return threat


@kernel(forceinline=True)
def _mixed(position_key: int, question: int) -> int:
    key = (position_key ^ uint64(question)) * uint64(0x9E3779B97F4A7C15)
    return key ^ key >> uint64(32)
