"""The paper's five players. Each is a kernel that gives the orders of `search.side` in `search.positions[0]`.

In each round of alpha-beta one side commits to a move, and the other replies knowing it.
AB always commits first. RAB commits first at the root, and tosses a coin for who does in every later position.

A *node* is a position that a search enters by applying one side's move, as one call in the paper's Fig. 3 does. A
round is thus two nodes deep, for every player. The moves that are ranked beforehand are nodes only if `counts_ranked`.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players import ranking
from combatlab.abstract_combat.players.ranking import INFINITY, MAX_TOP_N, evaluate
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import Battle, Position, count_moves, give_orders, layout, mixed, resolve
from combatlab.lab.bits import int64, uint64
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, draw, solve_matrix_game
from combatlab.lab.seeds import below, next_bits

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
_PLY = layout(side="i8", alpha="i8", beta="i8", best="i8", next="i8", nodes="i8", key="u8", ranking=ranking.RANKING)

# The chances with which a player draws its move, for those that know them.
_MIX = layout(count="i8", moves=("i8", MAX_TOP_N), chances=("f8", MAX_TOP_N))

# The memo of one decision saves time, and changes no value and no count of nodes. A search meets the same position
# many times: at each depth, in each of RAB's samples, and by other orders of moves.
# A slot holds the least and the most that a best score can be; or a subtree's value and nodes; or where a ranking
# starts and stops in the ring. Keys are salted with the decision's lot, so nothing needs to be cleared.
_SLOT = layout(key="u8", low="i8", high="i8")
_SLOTS, _ROOM = 1 << 14, 1 << 16

# A searching player's settings and memory. `positions[0]` is the root, and `plies[0].ranking` its candidate moves.
SEARCH = layout(
    side="i8",
    budget="i8",
    nodes="i8",
    top_n="i8",
    samples="i8",
    penalty="i8",
    schedule="i8",
    counts_ranked="i8",
    known_lot="i8",  # if not 0, the lot of every decision
    max_depth="i8",
    depth="i8",  # of the search that decided the last move,
    value="f8",  # and that move's score
    reached_horizon="?",
    deepenings="i8",  # since the start; a subtree from an earlier one would not tell of the horizon
    ticks="i8",  # steps since the start, by which Ctrl-C is heeded
    random=("u8", 1),
    count=("i8", MAX_TOP_N),  # the samples of each candidate's value so far,
    mean=("f8", MAX_TOP_N),
    squares=("f8", MAX_TOP_N),  # and their summed squared deviations
    positions=(combat.POSITION, MAX_DEPTH + 1),
    keys=("u8", MAX_DEPTH),  # of those positions, for the memo
    plies=(_PLY, 2 * MAX_DEPTH),
    scorer=ranking.SCORER,
    mix=_MIX,
    memo=(_SLOT, _SLOTS),
    ring=("i8", _ROOM),  # the moves of the rankings in the memo,
    written="i8",  # and how many it has ever held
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
def draw_orders(battle: Battle, search: Search) -> None:
    """Give the orders of a move drawn from `search.mix`."""
    mix = search.mix
    give_orders(battle, search.positions[0], search.side, mix.moves[draw(mix.chances, mix.count, search.random)])


@kernel
def at_random(battle: Battle, search: Search, _: bool) -> None:
    combat.random_orders(battle, search.positions[0], search.side, search.scorer.stick, search.random)


@kernel
def linear_program(battle: Battle, search: Search, game: MatrixGame) -> None:
    """LP solves the next round as a matrix game. It looks at every pair of distinct moves once, whatever the budget.

    Of several best moves the simplex takes the first, which by the lot is any legal one of them with equal chances.
    """
    position, after, side = search.positions[0], search.positions[1], search.side
    own, theirs = search.plies[0].ranking, search.plies[1].ranking
    draw_lot(search)
    ranking.list_distinct(battle, position, side, search.scorer, own)
    ranking.list_distinct(battle, position, 1 - side, search.scorer, theirs)
    for row in range(own.count):
        give_orders(battle, position, side, own.moves[row])
        for column in range(theirs.count):
            give_orders(battle, position, 1 - side, theirs.moves[column])
            resolve(battle, position, after)
            game.payoffs[row, column] = evaluate(battle, after, side, search.scorer.worth)
    search.nodes = search.budget = own.count * (1 + theirs.count)
    search.depth, search.value = 1, solve_matrix_game(game, own.count, theirs.count)
    search.mix.count = own.count
    for row in range(own.count):
        search.mix.moves[row], search.mix.chances[row] = own.moves[row], game.row_strategy[row]
    draw_orders(battle, search)


@kernel
def monte_carlo(battle: Battle, search: Search, _: bool) -> None:
    """MC's candidates take turns at being played out with random orders, until the budget is spent."""
    count, candidate = _select_candidates(battle, search), int64(0)
    _clear_samples(search)
    while count > 1 and _play_out(battle, search, candidate):
        heed_now_and_then(search)
        candidate = (candidate + 1) % count
    give_orders(battle, search.positions[0], search.side, search.plies[0].ranking.moves[_safest_candidate(search)])


@kernel
def _play_out(battle: Battle, search: Search, candidate: int) -> bool:
    """Add a sample to a candidate; False if the budget runs out first."""
    position, after, rounds = search.positions[0], search.positions[1], 0
    while search.nodes + 2 <= search.budget:
        for side in range(2):
            combat.random_orders(battle, position, side, search.scorer.stick, search.random)
        if rounds == 0:
            give_orders(battle, position, search.side, search.plies[0].ranking.moves[candidate])
        search.nodes += 2
        if not resolve(battle, position, after):
            _add_sample(search, candidate, evaluate(battle, after, search.side, search.scorer.worth))
            return True
        rounds += 1
        position, after = after, search.positions[1 + (rounds & 1)]
    return False


@kernel
def alpha_beta(battle: Battle, search: Search, randomised: bool) -> None:
    """AB, or if `randomised` RAB."""
    choice = deepen(battle, search, randomised) if _select_candidates(battle, search) > 1 else 0
    give_orders(battle, search.positions[0], search.side, search.plies[0].ranking.moves[choice])


@kernel
def _select_candidates(battle: Battle, search: Search) -> int:
    """Rank the root's moves, and return how many are kept."""
    position, root = search.positions[0], search.plies[0].ranking
    draw_lot(search)
    search.keys[0] = combat.position_hash(battle, position, search.scorer.lot)
    ranking.rank_blind(battle, position, search.side, search.scorer, search.top_n, root)
    search.nodes += search.counts_ranked * count_moves(battle, position, search.side, search.scorer.stick)
    search.value = root.scores[0]
    return root.count


@kernel
def deepen(battle: Battle, search: Search, randomised: bool) -> int:
    """The choice among the candidates, by iterative deepening.

    RAB searches every candidate with a full window, in `samples` passes for each round of depth; depth 1 tosses no
    coin, so one does there. AB makes one pass. The deepest level that got as far as the `schedule` asks decides.
    """
    root, choice = search.plies[0].ranking, 0
    for depth in range(1, search.max_depth + 1):
        search.reached_horizon = False
        search.deepenings += 1
        _clear_samples(search)
        passes = search.samples * depth if randomised and depth > 1 else 1
        for done in range(1, passes + 1):
            alpha = int64(-INFINITY)
            for candidate in range(root.count):
                value = candidate_value(battle, search, candidate, depth, alpha, randomised)
                if search.nodes > search.budget:
                    if search.schedule == MOVE and search.count[0]:
                        choice, search.depth = _safest_candidate(search), depth
                    return choice
                _add_sample(search, candidate, value)
                if not randomised:  # a later candidate that is no better gets only a bound, which cannot win a tie
                    alpha = max(alpha, value)
            if done == passes or search.schedule != DEPTH:
                choice, search.depth = _safest_candidate(search), depth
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
                    slot = search.memo[ply.key % uint64(_SLOTS)]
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
        ply.best, ply.ranking.count = _recall_best(battle, search, position, side, alpha, beta), 0
        others = 0 if ply.best >= beta else min(search.top_n, count_moves(battle, position, side, scorer.stick)) - 1
        _count_replies(battle, search, position, side, ply.best > alpha, others)
        return
    heed_now_and_then(search)
    if level & 1 == 0:
        search.keys[level >> 1 & 31] = combat.position_hash(battle, position, scorer.lot)
    key = search.keys[level >> 1 & 31]
    if level & 1 == 0 and not randomised:  # with one window, AB finds the same value here in as many nodes each time
        place = search.deepenings << 16 | last << 8 | level
        ply.key = mixed(mixed(mixed(key, -place), alpha), beta)
        slot = search.memo[ply.key % uint64(_SLOTS)]
        if slot.key == ply.key and ply.nodes + slot.high <= search.budget:
            ply.best, ply.ranking.count, search.nodes = slot.low, 0, ply.nodes + slot.high
            return
    _recall_ranking(battle, search, position, key, side, level & 1 == 1, ply.ranking)


@kernel(forceinline=True)
def _count_replies(battle: Battle, search: Search, position: Position, side: int, stands: bool, others: int) -> None:
    """Count the nodes of the last round, whose values the ranking has already found.

    Taken best first, a move either `stands` against every reply or falls to the first, as the `others` all do.
    """
    replies = count_moves(battle, position, side ^ 1, search.scorer.stick) if stands or search.counts_ranked else 0
    search.nodes += (1 + others) * (1 + replies * search.counts_ranked) + others
    search.nodes += min(search.top_n, replies) if stands else 1
    search.reached_horizon = True


@kernel(forceinline=True)
def _recall_ranking(
    battle: Battle, search: Search, position: Position, key: int, side: int, replies: bool, ranked: ranking.Ranking
) -> None:
    """The moves, without their scores, of `rank_moves` for a side that `replies`, and else of `rank_blind`."""
    threat = 0  # the enemy's orders as far as they bear on a reply's score, which leaves out where its idle units aim
    for enemy in range(battle.size[side ^ 1] if replies else uint64(0)):
        order = position.orders[side ^ 1, enemy]
        threat = threat << 8 | (order + 1) * ((order == combat.DEFEND) | combat.fires(position, side ^ 1, enemy))
    key = mixed(key, (threat + 1 + replies) << 1 | side)
    slot = search.memo[key % uint64(_SLOTS)]
    if slot.key == key and slot.low + _ROOM >= search.written:
        ranked.count = slot.high - slot.low
        for index in range(uint64(ranked.count)):
            ranked.moves[index] = search.ring[(uint64(slot.low) + index) % uint64(_ROOM)]
        return
    if replies:
        ranking.rank_moves(battle, position, side, search.scorer, search.top_n, ranked)
    else:
        ranking.rank_blind(battle, position, side, search.scorer, search.top_n, ranked)
    slot.key, slot.low, slot.high = key, search.written, search.written + ranked.count
    for index in range(uint64(ranked.count)):
        search.ring[(uint64(slot.low) + index) % uint64(_ROOM)] = ranked.moves[index]
    search.written = slot.high


@kernel(forceinline=True)
def _recall_best(battle: Battle, search: Search, position: Position, side: int, alpha: int, beta: int) -> int:
    """`best_blind`. Most replies are so poor that a bound refutes them, which is quicker than a look-up."""
    if beta < INFINITY or battle.defend_rule == combat.NEVER:
        least = -ranking.ceiling(battle, position, side ^ 1, search.scorer)
        if least >= beta or (battle.defend_rule == combat.NEVER and least != -INFINITY):
            return least
    key = mixed(uint64(search.scorer.lot), side)
    for team in range(2):
        for unit in range(battle.size[team]):  # only what can matter within one round
            target = (position.target[team, unit] & 7) + 1 if position.wait[team, unit] == 0 else 0
            defends = combat.can_defend(battle, position, team, unit)
            key = mixed(key, position.hp[team, unit] << 5 | target << 1 | defends)
    slot = search.memo[key % uint64(_SLOTS)]
    if slot.key != key:
        slot.key, slot.low, slot.high = key, -INFINITY, INFINITY
    elif slot.low >= beta or slot.low == slot.high:
        return slot.low
    elif slot.high <= alpha:
        return slot.high
    best = ranking.best_blind(battle, position, side, search.scorer, alpha, beta)
    if best > alpha:
        slot.low = best
    if best < beta:
        slot.high = best
    return best


@kernel
def _clear_samples(search: Search) -> None:
    count = search.plies[0].ranking.count
    search.count[:count] = search.mean[:count] = search.squares[:count] = 0


@kernel(forceinline=True)
def _add_sample(search: Search, candidate: int, value: int) -> None:
    """Welford's update, which leaves equal samples a deviation of exactly 0."""
    search.count[candidate] += 1
    step = value - search.mean[candidate]
    search.mean[candidate] += step / search.count[candidate]
    search.squares[candidate] += step * (value - search.mean[candidate])


@kernel
def _safest_candidate(search: Search) -> int:
    """The sampled candidate with the highest mean less its penalty, by default one standard deviation."""
    best, best_score = 0, -np.inf
    for candidate in range(search.plies[0].ranking.count):
        if search.count[candidate]:
            variance = search.squares[candidate] / search.count[candidate] * (search.penalty != NO_PENALTY)
            variance /= search.count[candidate] if search.penalty == ERROR else 1
            score = search.mean[candidate] - np.sqrt(variance)
            if score > best_score:
                best, best_score = candidate, score
                search.value = score
    return best
