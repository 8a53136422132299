"""Players written in plain Python: a function from a `State` to an order for each unit."""

from collections.abc import Callable, Sequence

import numpy as np

from combatlab.abstract_combat.model import Game, Order, State
from combatlab.abstract_combat.players.turns import Turn
from combatlab.abstract_combat.rules.combat import DEFEND
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.lab.model import Ledger, PlayerError, ask, name_of
from combatlab.lab.seeds import next_bits

OwnPlayer = Callable[[State], Sequence[Order]]


class OwnMind:
    """Takes the turns of a plain Python player, and counts the nodes that it spends."""

    def __init__(self, player: OwnPlayer, scenario: Scenario) -> None:
        self.player, self.name, self.scenario = player, name_of(player), scenario

    def take(self, turn: Turn) -> None:
        for index in turn.games.tolist():
            game, position = Game.of(self.scenario, turn.battles, index), turn.positions[index : index + 1]
            ledger = Ledger(next_bits(turn.random[index : index + 1]))
            state = State.of(game, position.view(np.uint8).copy(), turn.side, int(turn.quiet[index]), None, ledger)
            orders = ask(self.player, state)
            if problem := state.problem_with(orders):
                raise PlayerError(f"player {self.name} returned {orders!r:.200}, but its {problem}, in {state}")
            codes = [DEFEND if order == "defend" else order or 0 for order in state.checked(orders)]
            position["orders"][0, turn.side, : len(codes)] = codes
            turn.nodes[index] += ledger.steps
