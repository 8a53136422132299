"""EQ and NET: depth-limited searches that treat each round as the matrix game that it is.

Both draw their move from the most thorough search that the budget completes. EQ values the positions at the depth
limit by a scripted playout, and NET by its network.

A round is solved by double oracle: among a few moves, to which each side's best answer is added until neither has one.
There is no recursion, which numba cannot safely cache. An attempt at a position stops at the first successor whose
value it needs and lacks; the caller solves and remembers that one, and starts the attempt again.
"""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.extra import network, scripts
from combatlab.abstract_combat.players.ranking import MAX_TOP_N, Ranking, rank_moves
from combatlab.abstract_combat.players.search import Search, draw_orders
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import Battle, Position, boolean, count_moves, give_orders
from combatlab.lab.bits import int64, uint64
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, solve_matrix_game

MOST_MOVES = 16  # of one side in a restricted game
_GAIN = 0.003  # an answer that gains less is not worth another iteration
_FEW_MOVES = 9  # so few that trying them all costs little more than going unit by unit
_GROWTH = 4  # another round of depth multiplies the nodes by at least about this much
_ENTRIES, _PROBES = 1 << 16, 8

_SEARCH = scripts.with_fields(
    scripts.PLAYOUT_SEARCH,
    network=network.NETWORK,
    learned="?",  # whether the network values the leaves, and not a playout
    horizon="i8",  # the depth of the search in hand
    listed=("i8", 2),  # how many moves each side has in the restricted game,
    moves=("i8", (2, MOST_MOVES)),  # and which
    stamp="u8",  # of the present decision; entries with another are free
    entries=(combat.layout(stamp="u8", key="u8", value="f8"), _ENTRIES),
)


def equipment(weights: network.Weights | None) -> tuple[Search, MatrixGame]:
    """The memory of NET with these weights, or without any, of EQ."""
    search = combat.blank(_SEARCH)
    if weights:
        search["learned"], search["network"] = True, network.with_weights(weights)
    return search, MatrixGame.empty(MOST_MOVES)


@kernel
def equilibrium_search(battle: Battle, search: Search, game: MatrixGame) -> None:
    """At each depth EQ first looks for answers one unit at a time, and then, at the root, among all moves.

    Past depth 1 NET goes straight to all moves, since an answer that it overlooks can be exploited.
    """
    search.stamp += uint64(1)
    scripts.prepare_playouts(battle, search)
    search.mix.count, search.mix.chances[0] = 1, 1.0
    search.mix.moves[0] = scripts.scripted_move(battle, search, search.positions[0], search.side)
    for depth in range(1, search.max_depth + 1):
        search.horizon = depth
        if (depth == 1 or not search.learned) and not _search(battle, search, game, boolean(False)):
            break
        if not _search(battle, search, game, boolean(True)):
            break
        if not search.reached_horizon or (search.learned and _GROWTH * search.nodes > search.budget):
            break
    draw_orders(battle, search)


@kernel
def _search(battle: Battle, search: Search, game: MatrixGame, exhaustive: bool) -> bool:
    """Search to the horizon and adopt the result; False if the budget runs out first.

    All moves are tried as answers at the root if `exhaustive`, and below it by NET where both sides have few.
    """
    level, search.reached_horizon = int64(0), False
    while level >= 0:
        heed_interrupt()
        position, few = search.positions[level], search.learned
        for side in range(2):
            few &= count_moves(battle, position, side, search.scorer.stick) <= _FEW_MOVES
        start_from_script(battle, search, position)
        value = attempt(battle, search, game, level, few if level else exhaustive)
        if search.nodes > search.budget:
            return False
        if np.isnan(value):
            level += 1
        else:
            key = combat.position_hash(battle, position, search.horizon - level)
            entry = _entry(search, key)
            entry.stamp, entry.key, entry.value = search.stamp, key, value * (network.DISCOUNT if search.learned else 1)
            level -= 1
    search.depth = search.horizon
    _adopt(search, game)
    return True


@kernel
def start_from_script(battle: Battle, search: Search, position: Position) -> None:
    for side in range(2):
        search.listed[side], search.moves[side, 0] = 1, scripts.scripted_move(battle, search, position, side)


@kernel
def attempt(battle: Battle, search: Search, game: MatrixGame, level: int, exhaustive: bool) -> float:
    """The position's value for side 0, or NaN if the position at the next level must be solved first.

    It starts from the moves that are listed, and finds answers among all moves if `exhaustive`, else unit by unit.
    """
    position = search.positions[level]
    rows = columns = 0
    while True:
        for row in range(search.listed[0]):
            for column in range(columns if row < rows else 0, search.listed[1]):
                give_orders(battle, position, int64(0), search.moves[0, row])
                give_orders(battle, position, int64(1), search.moves[1, column])
                game.payoffs[row, column] = _successor_value(battle, search, level)
                if np.isnan(game.payoffs[row, column]):
                    return np.nan
        rows, columns = search.listed[0], search.listed[1]
        value = solve_matrix_game(game, rows, columns)
        if level == 0 and search.depth == 0:  # until a search is complete, any solution beats the script
            _adopt(search, game)
        if max(rows, columns) == MOST_MOVES:
            return value
        for side in range(2):
            if not _add_answer(battle, search, game, level, side, (-value if side else value) + _GAIN, exhaustive):
                return np.nan
        if search.listed[0] == rows and search.listed[1] == columns:
            return value


@kernel
def _add_answer(
    battle: Battle, search: Search, game: MatrixGame, level: int, side: int, bar: float, exhaustive: bool
) -> bool:
    """List the best move found against the enemy's mix, if it clears `bar`. False if a value is still lacking."""
    position, candidates = search.positions[level], search.plies[0].ranking
    own, theirs = (game.column_strategy, game.row_strategy) if side else (game.row_strategy, game.column_strategy)
    count = search.listed[side]
    best = favourite = search.moves[side, np.argmax(own[:count])]
    for unit in range(1 if exhaustive else int64(battle.size[side])):
        if exhaustive:
            rank_moves(battle, position, side, search.scorer, int64(MAX_TOP_N), candidates)
        else:
            _vary_unit(battle, position, side, unit, best, candidates)
        for candidate in range(candidates.count):
            give_orders(battle, position, side, candidates.moves[candidate])
            hope = 1.0
            for index in range(search.listed[1 - side]):
                if theirs[index] > 0 and hope > bar:
                    give_orders(battle, position, 1 - side, search.moves[1 - side, index])
                    value = _successor_value(battle, search, level)
                    if np.isnan(value):
                        return False
                    hope -= theirs[index] * (1 - (-value if side else value))
            if hope > bar:
                best, bar = candidates.moves[candidate], hope + _GAIN
    if best != favourite:
        search.moves[side, count], own[count] = best, 0
        search.listed[side] += 1
    return True


@kernel
def _vary_unit(battle: Battle, position: Position, side: int, unit: int, move: int, variants: Ranking) -> None:
    """List the moves that differ from `move` in one unit's order."""
    variants.count = 0
    enemies = int64(battle.size[1 - side])
    for option in range(enemies + 1 if position.hp[side, unit] else 0):
        order = option if option < enemies else combat.DEFEND
        if combat.is_legal(battle, position, side, unit, order) and order != move >> 8 * unit & 0xFF:
            variants.moves[variants.count] = move & ~(0xFF << 8 * unit) | order << 8 * unit
            variants.count += 1


@kernel
def _successor_value(battle: Battle, search: Search, level: int) -> float:
    """The value for side 0 after the orders at `level`; NaN if it is yet to be searched, or the budget is spent."""
    search.nodes += 2
    if search.nodes > search.budget:
        return np.nan
    after, depth = search.positions[level + 1], search.horizon - level - 1
    if not combat.resolve(battle, search.positions[level], after):
        if search.learned:
            return combat.final_value(battle, after)
        return scripts.outcome(battle, search, after, boolean(True))
    search.reached_horizon = True
    key = combat.position_hash(battle, after, depth)
    entry = _entry(search, key)
    if entry.stamp != search.stamp or entry.key != key:
        if depth:
            return np.nan
        entry.stamp, entry.key = search.stamp, key
        if search.learned:
            entry.value = network.network_value(battle, after, search.network)
        else:
            entry.value = scripts.playout_value(battle, search, after)
    return entry.value


@kernel
def _adopt(search: Search, game: MatrixGame) -> None:
    search.mix.count = search.listed[search.side]
    strategy = game.column_strategy if search.side else game.row_strategy
    for index in range(search.mix.count):
        search.mix.moves[index], search.mix.chances[index] = search.moves[search.side, index], strategy[index]


@kernel(forceinline=True)
def _entry(search: Search, key: int) -> Any:
    """The key's entry, or a free one, or else one to overwrite."""
    for probe in range(_PROBES):
        entry = search.entries[(key + uint64(probe)) % uint64(_ENTRIES)]
        if entry.stamp != search.stamp or entry.key == key:
            break
    return entry
