"""Asking one of our own players for its orders."""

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
from combatlab.abstract_combat.players.linear_program import MatrixGame
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.players.turns import SCRIPTS, Mind, Turn, begin_turn, draw_orders, end_turn
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel


class ExtraMind(Mind):
    record = PLAYOUT_SEARCH

    def _equip(self, name: str, size: int) -> tuple:  # type: ignore[type-arg]
        self.search["plan"]["limit"] = PLAYOUT_ROUNDS
        match name:
            case "EQ":
                return _equilibrium_turn, np.zeros(1, ORACLE)[0], MatrixGame.empty(MOST_MOVES)
            case "NET":
                oracle = np.zeros(1, ORACLE)[0]
                oracle["learned"] = True
                set_weights(oracle["network"], trained_weights())
                return _equilibrium_turn, oracle, MatrixGame.empty(MOST_MOVES)
            case "MCTS":
                return _regret_matching_turn, np.zeros(1, TREE)[0]
            case "PGS":
                return (_portfolio_turn,)
        return _script_turn, SCRIPTS.index(name)


@kernel
def _equilibrium_turn(turn: Turn, search: Search, oracle: Oracle, matrix: MatrixGame) -> None:
    for game in turn.games:
        battle, position = turn.battles[game], turn.positions[game]
        begin_turn(turn, game, search)
        if oracle.learned:
            network_search(battle, search, oracle, matrix)
        else:
            equilibrium_search(battle, search, oracle, matrix)
        draw_orders(battle, position, search)
        end_turn(turn, game, search, search.budget)


@kernel
def _regret_matching_turn(turn: Turn, search: Search, tree: Tree) -> None:
    for game in turn.games:
        battle, position = turn.battles[game], turn.positions[game]
        begin_turn(turn, game, search)
        regret_matching(battle, search, tree)
        draw_orders(battle, position, search)
        end_turn(turn, game, search, search.budget)


@kernel
def _portfolio_turn(turn: Turn, search: Search) -> None:
    for game in turn.games:
        battle, position = turn.battles[game], turn.positions[game]
        begin_turn(turn, game, search)
        portfolio_greedy_search(battle, search)
        script_orders(battle, position, turn.side, search.plan)
        end_turn(turn, game, search, search.budget)


@kernel
def _script_turn(turn: Turn, search: Search, script: int) -> None:
    heed_interrupt()
    for game in turn.games:
        assign_script(turn.battles[game], search.plan, turn.side, script)
        script_orders(turn.battles[game], turn.positions[game], turn.side, search.plan)
