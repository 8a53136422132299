"""EQ and NET: depth-limited searches that treat each round as the matrix game that it is.

Both set `search.mix` from the most thorough search that the budget completes. EQ values the positions at the depth
limit by a scripted playout, and NET by its network.

A round is solved by double oracle: among a few moves, to which each side's best answer is added until neither has one.
There is no recursion, which numba cannot safely cache. An attempt at a position stops at the first successor whose
value it needs and lacks; the caller solves and remembers that one, and starts the attempt again.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.extra.network import DISCOUNT, NETWORK, network_value
from combatlab.abstract_combat.players.extra.scripts import outcome, playout_value, prepare_playouts, script_orders
from combatlab.abstract_combat.players.moves import MAX_TOP_N, count_moves, give_orders, pack_orders
from combatlab.abstract_combat.players.ranking import rank_moves
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.rules.combat import (
    DEFEND,
    Battle,
    Position,
    boolean,
    can_defend,
    final_value,
    int64,
    position_hash,
    resolve,
    uint64,
)
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, solve_matrix_game

MOST_MOVES = 16  # of one side in a restricted game
MEMO_SIZE = 1 << 16
_GAIN = 0.003  # an answer that gains less is not worth another iteration
_PROBES = 8

ORACLE = np.dtype(
    [
        ("network", NETWORK),
        ("learned", "?"),  # whether the network values the leaves, and not a playout
        ("stamp", "u8"),  # of the present decision; entries with another are free
        ("count", "i8", (2,)),
        ("moves", "i8", (2, MOST_MOVES)),
        ("stamps", "u8", (MEMO_SIZE,)),
        ("keys", "u8", (MEMO_SIZE,)),
        ("values", "f8", (MEMO_SIZE,)),
    ],
    align=True,
)
Oracle = Any


@kernel
def start_from_script(battle: Battle, search: Search, oracle: Oracle, position: Position) -> None:
    for side in range(2):
        script_orders(battle, position, side, search.plan)
        oracle.count[side], oracle.moves[side, 0] = 1, pack_orders(battle, position, side)


@kernel
def attempt(
    battle: Battle, search: Search, oracle: Oracle, game: MatrixGame, level: int, depth: int, exhaustive: bool
) -> float:
    """The position's value for side 0, or NaN if the position at the next level must be solved first.

    It starts from the moves that `oracle` lists, and finds answers among all moves if `exhaustive`, else unit by unit.
    """
    position = search.positions[level]
    rows = columns = 0
    while True:
        for row in range(oracle.count[0]):
            for column in range(columns if row < rows else 0, oracle.count[1]):
                give_orders(battle, position, int64(0), oracle.moves[0, row])
                give_orders(battle, position, int64(1), oracle.moves[1, column])
                game.payoffs[row, column] = _successor_value(battle, search, oracle, level, depth)
                if np.isnan(game.payoffs[row, column]):
                    return np.nan
        rows, columns = oracle.count[0], oracle.count[1]
        value = solve_matrix_game(game, rows, columns)
        if level == 0 and search.depth == 0:  # until a search is complete, any solution beats the script
            adopt(search, oracle, game)
        if max(rows, columns) == MOST_MOVES:
            return value
        for side in range(2):
            bar = (-value if side else value) + _GAIN
            if np.isnan(
                _add_answer(
                    battle, search, oracle, game, level, depth, side, rows if side else columns, bar, exhaustive
                )
            ):
                return np.nan
        if oracle.count[0] == rows and oracle.count[1] == columns:
            return value


@kernel
def _add_answer(
    battle: Battle,
    search: Search,
    oracle: Oracle,
    game: MatrixGame,
    level: int,
    depth: int,
    side: int,
    enemy_moves: int,
    bar: float,
    exhaustive: bool,
) -> float:
    """Add the best move found against the enemy's mix, if it clears `bar`. Returns its value, or NaN."""
    position, candidates = search.positions[level], search.plies[0].ranking
    own, theirs = (game.column_strategy, game.row_strategy) if side else (game.row_strategy, game.column_strategy)
    favourite = 0
    for index in range(oracle.count[side]):
        if own[index] > own[favourite]:
            favourite = index
    best = start = oracle.moves[side, favourite]
    for unit in range(1 if exhaustive else int64(battle.size[side])):
        if exhaustive:
            rank_moves(battle, position, side, search.scorer, int64(MAX_TOP_N), candidates)
        else:
            _vary_unit(battle, position, side, unit, best, candidates)
        for candidate in range(candidates.count):
            give_orders(battle, position, side, candidates.moves[candidate])
            hope = 1.0
            for index in range(enemy_moves):
                if theirs[index] > 0 and hope > bar:
                    give_orders(battle, position, 1 - side, oracle.moves[1 - side, index])
                    value = _successor_value(battle, search, oracle, level, depth)
                    if np.isnan(value):
                        return value
                    hope -= theirs[index] * (1 - (-value if side else value))
            if hope > bar:
                best, bar = candidates.moves[candidate], hope + _GAIN
    if best != start:
        oracle.moves[side, oracle.count[side]] = best
        oracle.count[side] += 1
    return bar


@kernel
def _vary_unit(battle: Battle, position: Position, side: int, unit: int, move: int, variants: Any) -> None:
    """List the moves that differ from `move` in one unit's order."""
    variants.count = 0
    enemies = int64(battle.size[1 - side])
    for option in range(enemies + 1 if position.hp[side, unit] else 0):
        order = option if option < enemies else DEFEND
        legal = position.hp[1 - side, option] > 0 if option < enemies else can_defend(battle, position, side, unit)
        if legal and order != move >> 8 * unit & 0xFF:
            variants.moves[variants.count] = move & ~(0xFF << 8 * unit) | order << 8 * unit
            variants.count += 1


@kernel
def _successor_value(battle: Battle, search: Search, oracle: Oracle, level: int, depth: int) -> float:
    """The value for side 0 after the orders at `level`; NaN if it is yet to be searched, or the budget is spent."""
    search.nodes += 2
    if search.nodes > search.budget:
        return np.nan
    after = search.positions[level + 1]
    if not resolve(battle, search.positions[level], after):
        return final_value(battle, after) if oracle.learned else outcome(battle, search, after, boolean(True))
    search.reached_horizon = True
    key = position_hash(battle, after, depth - 1)
    slot = _find(oracle, key)
    if oracle.stamps[slot] == oracle.stamp and oracle.keys[slot] == key:
        return oracle.values[slot]
    if depth > 1:
        return np.nan
    value = network_value(battle, after, oracle.network) if oracle.learned else playout_value(battle, search, after)
    remember(oracle, key, value)
    return value


@kernel
def adopt(search: Search, oracle: Oracle, game: MatrixGame) -> None:
    search.mix.count = oracle.count[search.side]
    strategy = game.column_strategy if search.side else game.row_strategy
    for index in range(search.mix.count):
        search.mix.moves[index], search.mix.chances[index] = oracle.moves[search.side, index], strategy[index]


@kernel(forceinline=True)
def _find(oracle: Oracle, key: int) -> int:
    """The key's slot, or a free one, or else one to overwrite."""
    for probe in range(_PROBES):
        slot = key + uint64(probe) & uint64(MEMO_SIZE - 1)
        if oracle.stamps[slot] != oracle.stamp or oracle.keys[slot] == key:
            break
    return slot


@kernel
def remember(oracle: Oracle, key: int, value: float) -> None:
    slot = _find(oracle, key)
    oracle.stamps[slot], oracle.keys[slot], oracle.values[slot] = oracle.stamp, key, value


_FEW_MOVES = 9  # so few that trying them all costs little more than going unit by unit
_GROWTH = 4  # another round of depth multiplies the nodes by at least about this much


@kernel
def equilibrium_search(battle: Battle, search: Search, oracle: Oracle, game: MatrixGame) -> None:
    """EQ: at each depth it first looks for answers one unit at a time, and then, at the root, among all moves."""
    _begin(battle, search, oracle)
    for depth in range(1, search.max_depth + 1):
        for exhaustive in range(2):
            if not _search_to(battle, search, oracle, game, depth, boolean(exhaustive), int64(0)):
                return
        if not search.reached_horizon:
            return


@kernel
def network_search(battle: Battle, search: Search, oracle: Oracle, game: MatrixGame) -> None:
    """NET: past its first look it tries all moves at the root, since an answer that it overlooks can be exploited."""
    _begin(battle, search, oracle)
    if not _search_to(battle, search, oracle, game, int64(1), boolean(False), int64(0)):
        return
    for depth in range(1, search.max_depth + 1):
        if not _search_to(battle, search, oracle, game, depth, boolean(True), int64(_FEW_MOVES)):
            return
        if not search.reached_horizon or _GROWTH * search.nodes > search.budget:
            return


@kernel
def _begin(battle: Battle, search: Search, oracle: Oracle) -> None:
    oracle.stamp += uint64(1)
    prepare_playouts(battle, search)
    script_orders(battle, search.positions[0], search.side, search.plan)
    search.mix.count, search.mix.chances[0] = 1, 1.0
    search.mix.moves[0] = pack_orders(battle, search.positions[0], search.side)


@kernel
def _search_to(
    battle: Battle, search: Search, oracle: Oracle, game: MatrixGame, depth: int, exhaustive: bool, few_moves: int
) -> bool:
    """Search `depth` rounds and adopt the result; False if the budget runs out first.

    All moves are tried as answers at the root if `exhaustive`, and below it where neither side has over `few_moves`.
    """
    level, search.reached_horizon = int64(0), False
    while level >= 0:
        heed_interrupt()
        position = search.positions[level]
        start_from_script(battle, search, oracle, position)
        thorough = _most_moves(battle, search, position) <= few_moves if level else exhaustive
        value = attempt(battle, search, oracle, game, level, depth - level, thorough)
        if search.nodes > search.budget:
            return False
        if np.isnan(value):
            level += 1
        else:
            value *= DISCOUNT if oracle.learned else 1.0
            remember(oracle, position_hash(battle, position, depth - level), value)
            level -= 1
    search.depth = depth
    adopt(search, oracle, game)
    return True


@kernel
def _most_moves(battle: Battle, search: Search, position: Position) -> int:
    most = 0
    for side in range(2):
        most = max(most, count_moves(battle, position, side, search.scorer.stick))
    return most
