"""Alpha-beta on a simultaneous game: in each round one side commits to a move, and the other replies knowing it.

AB always commits first. RAB commits first at the root, and tosses a coin for who does in every later position.

A *node* is a position that a search enters by applying one side's move, as one call in the paper's Fig. 3 does. A
round is thus two nodes deep, for every player. The moves that are ranked beforehand are nodes only if `counts_ranked`.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.evaluation import evaluate
from combatlab.abstract_combat.players.memo import MEMO, recall_best, recall_ranking, slot_of, subtree_key
from combatlab.abstract_combat.players.moves import INFINITY, MAX_TOP_N, count_moves, give_orders
from combatlab.abstract_combat.players.ranking import RANKING, SCORER, rank_blind
from combatlab.abstract_combat.rules.combat import (
    MAX_UNITS,
    POSITION,
    Battle,
    Position,
    int64,
    position_hash,
    resolve,
    uint64,
)
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below, next_bits

MAX_DEPTH = 32  # rounds

# Readings of what counts as a node, and of what is taken off the mean of a move's samples.
COUNTS = ("entered", "ranked")
PENALTIES = ("deviation", "error", "none")
DEVIATION, ERROR, NO_PENALTY = range(3)

# Readings of what a search must have finished for its result to count. A pass is one sample of every candidate.
SCHEDULES = ("pass", "depth", "move")
PASS, DEPTH, MOVE = range(3)

# One side's turn in the line being searched. Values are in that side's view. `nodes` is the count on entering, and `key`,
# if not 0, that under which the memo is to keep the result.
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
