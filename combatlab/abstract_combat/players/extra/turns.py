"""Asking one of our own players for its orders."""

from typing import Any

import numpy as np

from combatlab.abstract_combat.players.extra.equilibrium import (
    MOST_MOVES,
    ORACLE,
    Oracle,
    equilibrium_search,
    network_search,
)
from combatlab.abstract_combat.players.extra.network import set_weights, trained_weights
from combatlab.abstract_combat.players.extra.regret_matching import TREE, Tree, regret_matching
from combatlab.abstract_combat.players.extra.scripts import (
    PLAYOUT_ROUNDS,
    PLAYOUT_SEARCH,
    assign_script,
    portfolio_greedy_search,
    script_orders,
)
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.players.turns import SCRIPTS, Mind, draw_orders, in_each_game
from combatlab.abstract_combat.rules.combat import Battle, Position
from combatlab.lab.matrix_game import MatrixGame


class ExtraMind(Mind):
    record = PLAYOUT_SEARCH

    def _equip(self, name: str, size: int) -> tuple[Any, Any]:
        self.search["plan"]["limit"] = PLAYOUT_ROUNDS
        if name in SCRIPTS:
            return _script_turn, SCRIPTS.index(name)
        if name == "PGS":
            return _portfolio_turn, False
        if name == "MCTS":
            return _regret_matching_turn, np.zeros(1, TREE)[0]
        oracle = np.zeros(1, ORACLE)[0]
        if name == "NET":
            oracle["learned"] = True
            set_weights(oracle["network"], trained_weights())
        return _equilibrium_turn, (oracle, MatrixGame.empty(MOST_MOVES))


@in_each_game
def _equilibrium_turn(battle: Battle, position: Position, search: Search, memory: tuple[Oracle, MatrixGame]) -> None:
    oracle, matrix = memory
    if oracle.learned:
        network_search(battle, search, oracle, matrix)
    else:
        equilibrium_search(battle, search, oracle, matrix)
    draw_orders(battle, position, search)


@in_each_game
def _regret_matching_turn(battle: Battle, position: Position, search: Search, tree: Tree) -> None:
    regret_matching(battle, search, tree)
    draw_orders(battle, position, search)


@in_each_game
def _portfolio_turn(battle: Battle, position: Position, search: Search, _: bool) -> None:
    portfolio_greedy_search(battle, search)
    script_orders(battle, position, search.side, search.plan)


@in_each_game
def _script_turn(battle: Battle, position: Position, search: Search, script: int) -> None:
    assign_script(battle, search.plan, search.side, script)
    script_orders(battle, position, search.side, search.plan)
