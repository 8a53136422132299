"""The paper's searches: AB, RAB, and MC, which judges its moves by playing games out with random orders.

In each round of alpha-beta one side commits to a move, and the other replies knowing it.
AB always commits first. RAB commits first at the root, and tosses a coin for who does in every later position.

A *node* is a position that a search enters by applying one side's move, as one call in the paper's Fig. 3 does. A
round is thus two nodes deep, for every player. The moves that are ranked beforehand are nodes only if `counts_ranked`.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.moves import INFINITY, MAX_TOP_N, count_moves, give_orders
from combatlab.abstract_combat.players.ranking import (
    RANKING,
    SCORER,
    Ranking,
    Scorer,
    best_blind,
    ceiling,
    evaluate,
    rank_blind,
    rank_moves,
)
from combatlab.abstract_combat.rules.combat import (
    DEFEND,
    MAX_UNITS,
    NEVER,
    POSITION,
    Battle,
    Position,
    can_defend,
    fires,
    int64,
    position_hash,
    random_orders,
    resolve,
    uint64,
)
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below, next_bits

_SLOTS, _ROOM = 1 << 14, 1 << 16

# A slot holds the least and the most that a best score can be; or a subtree's value and nodes; or where a ranking
# starts and stops in the ring of `moves`. Keys are salted with the decision's lot, so nothing needs to be cleared.
# The memo of one decision saves time, and changes no value and no count of nodes. A search meets the same position
# many times: at each depth, in each of RAB's samples, and by other orders of moves.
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
    """AB finds the same value in as many nodes whenever it meets a position at one `place` with one window."""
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


MAX_DEPTH = 32  # rounds

# Readings of what counts as a node, and of what is taken off the mean of a move's samples.
COUNTS = ("entered", "ranked")
PENALTIES = ("deviation", "error", "none")
DEVIATION, ERROR, NO_PENALTY = range(3)

# Readings of what a search must have finished for its result to count. A pass is one sample of every candidate.
SCHEDULES = ("pass", "depth", "move")
PASS, DEPTH, MOVE = range(3)

# One side's turn in the line being searched. Values are in that side's view. `nodes` is the count on entering,
# and `key`, if not 0, that under which the memo is to keep the result.
_PLY = np.dtype(
    [
        *((name, "i8") for name in ("side", "alpha", "beta", "best", "next", "nodes")),
        ("key", "u8"),
        ("ranking", RANKING),
    ],
    align=True,
)

# The chances with which a player draws its move, for those that know them.
_MIX = np.dtype([("count", "i8"), ("moves", "i8", (MAX_TOP_N,)), ("chances", "f8", (MAX_TOP_N,))], align=True)

# A searching player's settings and memory. `positions[0]` is the root, and `plies[0].ranking` its candidate moves.
SEARCH = np.dtype(
    [
        ("side", "i8"),
        ("budget", "i8"),
        ("nodes", "i8"),
        ("top_n", "i8"),
        ("samples", "i8"),
        ("penalty", "i8"),
        ("schedule", "i8"),
        ("counts_ranked", "i8"),
        ("known_lot", "i8"),  # if not 0, the lot of every decision
        ("max_depth", "i8"),
        ("depth", "i8"),  # of the search that decided the last move,
        ("value", "f8"),  # and that move's score
        ("reached_horizon", "?"),
        ("deepenings", "i8"),  # since the start; a subtree from an earlier one would not tell of the horizon
        ("ticks", "i8"),  # steps since the start, by which Ctrl-C is heeded
        ("random", "u8", (1,)),
        ("living", "i1", (MAX_UNITS + 1,)),
        ("count", "i8", (MAX_TOP_N,)),  # the samples of each candidate's value so far,
        ("mean", "f8", (MAX_TOP_N,)),
        ("squares", "f8", (MAX_TOP_N,)),  # and their summed squared deviations
        ("positions", POSITION, (MAX_DEPTH + 1,)),
        ("keys", "u8", (MAX_DEPTH,)),  # of those positions, for the memo
        ("plies", _PLY, (2 * MAX_DEPTH,)),
        ("scorer", SCORER),
        ("mix", _MIX),
        ("memo", MEMO),
    ],
    align=True,
)

Search = Any


@kernel(forceinline=True)
def heed_now_and_then(search: Search) -> None:
    search.ticks += 1
    if search.ticks & 63 == 0:
        heed_interrupt()


@kernel
def draw_lot(search: Search) -> None:
    search.scorer.lot = (search.known_lot or int64(next_bits(search.random))) | 1


@kernel
def select_candidates(battle: Battle, search: Search) -> int:
    """Rank the root's moves, and return how many are kept."""
    position, root = search.positions[0], search.plies[0].ranking
    draw_lot(search)
    search.keys[0] = position_hash(battle, position, search.scorer.lot)
    rank_blind(battle, position, search.side, search.scorer, search.top_n, root)
    search.nodes += search.counts_ranked * count_moves(battle, position, search.side, search.scorer.stick)
    search.depth, search.value = 0, root.scores[0]
    return root.count


@kernel
def alpha_beta(battle: Battle, search: Search, randomised: bool) -> int:
    """The choice among the candidates of AB, or if `randomised` of RAB, by iterative deepening.

    RAB searches every candidate with a full window, in `samples` passes for each round of depth; depth 1 tosses no
    coin, so one does there. AB makes one pass. The deepest level that got as far as the `schedule` asks decides.
    """
    root, choice = search.plies[0].ranking, 0
    for depth in range(1, search.max_depth + 1):
        search.reached_horizon = False
        search.deepenings += 1
        clear_samples(search)
        passes = search.samples * depth if randomised and depth > 1 else 1
        for done in range(1, passes + 1):
            alpha = int64(-INFINITY)
            for candidate in range(root.count):
                value = candidate_value(battle, search, candidate, depth, alpha, randomised)
                if search.nodes > search.budget:
                    if search.schedule == MOVE and search.count[0]:
                        choice, search.depth = safest_candidate(search), depth
                    return choice
                add_sample(search, candidate, value)
                if not randomised:  # a later candidate that is no better gets only a bound, which cannot win a tie
                    alpha = max(alpha, value)
            if done == passes or search.schedule != DEPTH:
                choice, search.depth = safest_candidate(search), depth
        if not search.reached_horizon:
            break
    return choice


@kernel
def candidate_value(battle: Battle, search: Search, candidate: int, depth: int, alpha: int, randomised: bool) -> int:
    """The value of committing to a candidate, `depth` rounds deep; at most `alpha` means no better than that.

    This is negamax with a stack of its own, as numba cannot safely cache recursion. A side can move twice running,
    replying in one round and committing first in the next; window and value are negated only when the side changes.
    """
    root = search.plies[0].ranking
    if depth == 1:  # the ranking has searched this far
        _count_replies(battle, search, search.positions[0], search.side, root.scores[candidate] > alpha, int64(0))
        return root.scores[candidate]
    give_orders(battle, search.positions[0], search.side, root.moves[candidate])
    last, level = 2 * depth - 2, int64(1)
    side, alpha, beta = 1 - search.side, int64(-INFINITY), -alpha
    while True:
        _open(battle, search, level, last, side, alpha, beta, randomised)
        if search.nodes > search.budget:
            return 0
        while True:  # until a move leads down to a new ply
            ply, position = search.plies[level & 63], search.positions[level >> 1 & 31]
            if ply.next >= ply.ranking.count or ply.best >= ply.beta:
                if level == 1:
                    return -ply.best
                if ply.key:
                    slot = slot_of(search.memo, ply.key)
                    slot.key, slot.low, slot.high = ply.key, ply.best, search.nodes - ply.nodes
                level -= 1
                parent = search.plies[level & 63]
                parent.best = max(parent.best, ply.best if parent.side == ply.side else -ply.best)
                continue
            index = uint64(ply.next)
            ply.next += 1
            give_orders(battle, position, ply.side & 1, ply.ranking.moves[index])
            if level & 1 == 0:
                side = 1 - ply.side
                break
            after = search.positions[(level >> 1 & 31) + 1]
            if resolve(battle, position, after):
                side = below(search.random, int64(2)) if randomised else search.side
                break
            search.nodes += 1  # the game ends here
            ply.best = max(ply.best, evaluate(battle, after, ply.side & 1, search.scorer.worth))
        alpha, beta = max(ply.alpha, ply.best), ply.beta
        if side != ply.side:
            alpha, beta = -beta, -alpha
        level += 1


@kernel(forceinline=True)
def _open(
    battle: Battle, search: Search, level: int, last: int, side: int, alpha: int, beta: int, randomised: bool
) -> None:
    """Enter a node and rank its moves."""
    ply, position, scorer = search.plies[level & 63], search.positions[level >> 1 & 31], search.scorer
    side &= 1
    ply.side, ply.alpha, ply.beta, ply.best, ply.next = side, alpha, beta, -INFINITY, 0
    ply.key, ply.nodes = 0, search.nodes
    search.nodes += 1
    if search.counts_ranked:
        search.nodes += count_moves(battle, position, side, scorer.stick)
    if level == last:
        ply.best, ply.ranking.count = recall_best(battle, position, side, scorer, alpha, beta, search.memo), 0
        others = 0 if ply.best >= beta else min(search.top_n, count_moves(battle, position, side, scorer.stick)) - 1
        _count_replies(battle, search, position, side, ply.best > alpha, others)
        return
    heed_now_and_then(search)
    if level & 1 == 0:
        search.keys[level >> 1 & 31] = position_hash(battle, position, scorer.lot)
    key = search.keys[level >> 1 & 31]
    if level & 1 == 0 and not randomised:
        ply.key = subtree_key(key, search.deepenings << 16 | last << 8 | level, alpha, beta)
        slot = slot_of(search.memo, ply.key)
        if slot.key == ply.key and ply.nodes + slot.high <= search.budget:
            ply.best, ply.ranking.count, search.nodes = slot.low, 0, ply.nodes + slot.high
            return
    recall_ranking(battle, position, key, side, level & 1 == 1, scorer, search.top_n, search.memo, ply.ranking)


@kernel(forceinline=True)
def _count_replies(battle: Battle, search: Search, position: Position, side: int, stands: bool, others: int) -> None:
    """Count the nodes of the last round, whose values the ranking has already found.

    Taken best first, a move either `stands` against every reply or falls to the first, as the `others` all do.
    """
    replies = count_moves(battle, position, side ^ 1, search.scorer.stick) if stands or search.counts_ranked else 0
    search.nodes += (1 + others) * (1 + replies * search.counts_ranked) + others
    search.nodes += min(search.top_n, replies) if stands else 1
    search.reached_horizon = True


@kernel
def clear_samples(search: Search) -> None:
    for candidate in range(search.plies[0].ranking.count):
        search.count[candidate], search.mean[candidate], search.squares[candidate] = 0, 0.0, 0.0


@kernel(forceinline=True)
def add_sample(search: Search, candidate: int, value: int) -> None:
    """Welford's update, which leaves equal samples a deviation of exactly 0."""
    search.count[candidate] += 1
    step = value - search.mean[candidate]
    search.mean[candidate] += step / search.count[candidate]
    search.squares[candidate] += step * (value - search.mean[candidate])


@kernel
def safest_candidate(search: Search) -> int:
    """The sampled candidate with the highest mean less its penalty, by default one standard deviation."""
    best, best_score = 0, -np.inf
    for candidate in range(search.plies[0].ranking.count):
        if search.count[candidate]:
            variance = search.squares[candidate] / search.count[candidate] * (search.penalty != NO_PENALTY)
            score = search.mean[candidate] - np.sqrt(
                variance / (search.count[candidate] if search.penalty == ERROR else 1)
            )
            if score > best_score:
                best, best_score = candidate, score
                search.value = score
    return best


@kernel
def monte_carlo(battle: Battle, search: Search) -> int:
    """MC's choice: the candidates take turns at being played out to the end, until the budget is spent."""
    root, scorer = search.plies[0].ranking, search.scorer
    clear_samples(search)
    while True:
        for candidate in range(root.count):
            position, after, rounds = search.positions[0], search.positions[1], 0
            going = True
            heed_now_and_then(search)
            while going:
                if search.nodes + 2 > search.budget:
                    return safest_candidate(search)
                for side in range(2):
                    random_orders(battle, position, side, scorer.stick, search.living, search.random)
                if rounds == 0:
                    give_orders(battle, position, search.side, root.moves[candidate])
                going = resolve(battle, position, after)
                search.nodes += 2
                rounds += 1
                position, after = after, search.positions[1 + (rounds & 1)]
            add_sample(search, candidate, evaluate(battle, position, search.side, scorer.worth))
