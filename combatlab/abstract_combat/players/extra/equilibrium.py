"""EQ and NET: depth-limited searches that treat each round as the matrix game that it is.

Both set `search.mix` from the most thorough search that the budget completes. EQ values the positions at the depth
limit by a scripted playout, and NET by its network.
"""

import numpy as np

from combatlab.abstract_combat.players.extra.double_oracle import (
    Oracle,
    adopt,
    attempt,
    remember,
    start_from_script,
)
from combatlab.abstract_combat.players.extra.leaves import prepare_playouts
from combatlab.abstract_combat.players.extra.network import DISCOUNT
from combatlab.abstract_combat.players.extra.scripts import script_orders
from combatlab.abstract_combat.players.matrix_game import MatrixGame
from combatlab.abstract_combat.players.moves import count_moves, pack_orders
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.rules.combat import Battle, Position, boolean, int64, position_hash, uint64
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel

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
