"""EQ: a depth-limited search that treats each round as the matrix game that it is.

A round's game is solved by double oracle: solve it among a few moves, add each side's best answer to that solution,
and repeat until neither has one. Positions at the depth limit are played out by script.

The search has no recursion, which numba cannot safely cache. An attempt at a position stops at the first successor
whose value it needs and lacks; that one is solved and remembered, and the attempt starts again.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.evaluation import strength
from combatlab.abstract_combat.matrix_game import MatrixGame, solve_matrix_game
from combatlab.abstract_combat.moves import MAX_TOP_N, give_orders, pack_orders, rank_moves
from combatlab.abstract_combat.rules import (
    DEFEND,
    NEVER,
    Battle,
    Position,
    boolean,
    can_defend,
    int64,
    resolve,
    uint64,
    unit_code,
)
from combatlab.abstract_combat.scripts import GUARD, NOK, PLAYOUT_ROUNDS, assign_script, play_out, script_orders
from combatlab.abstract_combat.search import Search
from combatlab.lab.jit import kernel

MOST_MOVES = 16  # of one side in a restricted game
MEMO_SIZE = 1 << 16
_GAIN = 0.003  # an answer that gains less is not worth another iteration
_PROBES = 8

# A script plays the defensive game badly, so there a playout is short, and is averaged with the plain evaluation.
_DEFENSIVE_ROUNDS = 2
_TRUST = 0.4

ORACLE = np.dtype(
    [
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
def equilibrium_search(battle: Battle, search: Search, oracle: Oracle, game: MatrixGame) -> None:
    """Set `search.mix` from the most thorough search that the budget completes.

    At each depth it first looks for answers one unit at a time, and then, at the root, among all moves.
    """
    oracle.stamp += uint64(1)
    prepare_playouts(battle, search)
    script_orders(battle, search.positions[0], search.side, search.plan)
    search.mix.count, search.mix.chances[0] = 1, 1.0
    search.mix.moves[0] = pack_orders(battle, search.positions[0], search.side)
    for stage in range(2 * search.max_depth):
        depth, level = stage // 2 + 1, 0
        search.reached_horizon = False
        while level >= 0:
            exhaustive = level == 0 and stage % 2 == 1
            value = _attempt(battle, search, oracle, game, level, depth - level, exhaustive)
            if search.nodes > search.budget:
                return
            if np.isnan(value):
                level += 1
            else:
                _remember(oracle, position_hash(battle, search.positions[level], depth - level), value)
                level -= 1
        search.depth = depth
        _adopt(search, oracle, game)
        if stage % 2 == 1 and not search.reached_horizon:
            return


@kernel
def _adopt(search: Search, oracle: Oracle, game: MatrixGame) -> None:
    search.mix.count = oracle.count[search.side]
    strategy = game.column_strategy if search.side else game.row_strategy
    for index in range(search.mix.count):
        search.mix.moves[index], search.mix.chances[index] = oracle.moves[search.side, index], strategy[index]


@kernel
def _attempt(
    battle: Battle, search: Search, oracle: Oracle, game: MatrixGame, level: int, depth: int, exhaustive: bool
) -> float:
    """The position's value for side 0, or NaN if the position at the next level must be solved first."""
    position = search.positions[level]
    for side in range(2):
        script_orders(battle, position, side, search.plan)
        oracle.count[side], oracle.moves[side, 0] = 1, pack_orders(battle, position, side)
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
            _adopt(search, oracle, game)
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
        return outcome(battle, search, after, boolean(True))
    search.reached_horizon = True
    key = position_hash(battle, after, depth - 1)
    slot = _find(oracle, key)
    if oracle.stamps[slot] == oracle.stamp and oracle.keys[slot] == key:
        return oracle.values[slot]
    if depth > 1:
        return np.nan
    value = playout_value(battle, search, after)
    _remember(oracle, key, value)
    return value


@kernel
def prepare_playouts(battle: Battle, search: Search) -> None:
    for side in range(2):
        assign_script(battle, search.plan, side, NOK if battle.defend_rule == NEVER else GUARD)
    search.plan.limit = PLAYOUT_ROUNDS if battle.defend_rule == NEVER else _DEFENSIVE_ROUNDS
    root, worth = search.positions[0], search.scorer.worth
    search.scale = max(strength(battle, root, int64(0), worth), strength(battle, root, int64(1), worth))


@kernel
def playout_value(battle: Battle, search: Search, position: Position) -> float:
    plan = search.plan
    play_out(battle, position, int64(0), plan, search.scorer.worth)
    search.nodes += 2 * plan.rounds
    value = outcome(battle, search, plan.positions[plan.rounds - 1 & 1], plan.ended)
    if battle.defend_rule == NEVER:
        return value
    return _TRUST * value + (1 - _TRUST) * outcome(battle, search, position, boolean(False))


@kernel
def outcome(battle: Battle, search: Search, position: Position, ended: bool) -> float:
    """A value from -1 to 1 for side 0: a part for the win, and the rest for the margin by which it leads."""
    lead = 0
    for side in range(2):
        lead += (1 - 2 * side) * strength(battle, position, side, search.scorer.worth)
    return 0.2 * np.sign(lead) * ended + 0.8 * lead / search.scale


@kernel
def position_hash(battle: Battle, position: Position, salt: int) -> int:
    key = uint64(salt)
    for side in range(2):
        for unit in range(battle.size[side]):
            key = (key ^ uint64(unit_code(battle, position, side, unit))) * uint64(0x9E3779B97F4A7C15)
            key ^= key >> uint64(29)
    return key


@kernel(forceinline=True)
def _find(oracle: Oracle, key: int) -> int:
    """The key's slot, or a free one, or else one to overwrite."""
    for probe in range(_PROBES):
        slot = key + uint64(probe) & uint64(MEMO_SIZE - 1)
        if oracle.stamps[slot] != oracle.stamp or oracle.keys[slot] == key:
            break
    return slot


@kernel
def _remember(oracle: Oracle, key: int, value: float) -> None:
    slot = _find(oracle, key)
    oracle.stamps[slot], oracle.keys[slot], oracle.values[slot] = oracle.stamp, key, value
