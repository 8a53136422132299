"""The players by name, and a table at which they play one game after another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from combatlab.wizard_wars.players import search
from combatlab.wizard_wars.rules.board import Piece, set_up
from combatlab.wizard_wars.rules.state import DRAW
from combatlab.wizard_wars.rules.units import Rules

PAPER_CALLS = 4000  # about what 300 ms bought in the paper's framework
MAX_CALLS = 1_000_000

FACTORS = (
    "own army's size",
    "own army's health",
    "own king's health",
    "enemy army's size",
    "enemy army's health",
    "enemy king's health",
    "units near a support",
    "distance to the enemy king",
)
# Table II. Each name stands for MCTS with that heuristic.
HEURISTICS = {
    "defensive": (1, 1, 1, 0.25, 0.25, 0.25, 0.5, 0.25),
    "balanced": (0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5),
    "aggressive": (0.25, 0.25, 0.25, 1, 1, 1, 0.5, 1),
}
_BASELINES = {"greedy": search.GREEDY, "script": search.SCRIPT, "random": search.RANDOM}
PLAYERS = (*HEURISTICS, *_BASELINES)
# What MCTS expects of its opponent, and what `script` does: attack only the weakest enemy, or failing that another.
OPPONENT_MODELS = ("weakest", "opportunist")


class Player(NamedTuple):
    name: str
    calls: int = PAPER_CALLS  # forward-model calls for each decision of MCTS
    opponent_model: str = "weakest"


class Outcome(NamedTuple):
    result: float  # for the first player
    rounds: int
    actions: int
    calls: int  # spent by both players on their decisions


class Table:
    """The memory that games need. Each thread takes its own."""

    def __init__(self, logged_actions: int = 0) -> None:
        self.log: NDArray[np.int64] = np.empty((logged_actions, 3), np.int64)  # the last game's (kind, unit, square)
        self._tree = np.empty(search.TREE_SIZE, search.NODE)
        self._path = np.empty(search.ROLLOUT + 1, np.int64)

    def play(self, rules: Rules, pieces: Sequence[Piece], players: Sequence[Player], seed: int) -> Outcome:
        states, setups = set_up(rules, pieces)
        seats = np.zeros(2, search.PLAYER)
        seats["kind"] = [_BASELINES.get(player.name, search.MCTS) for player in players]
        seats["weights"] = [HEURISTICS.get(player.name, HEURISTICS["balanced"]) for player in players]
        seats["budget"] = [player.calls for player in players]
        seats["opportunist"] = [player.opponent_model == "opportunist" for player in players]
        actions = search.play_game(states, setups, seats, self._tree, self._path, self.log, np.array([seed], np.uint64))
        outcome = int(states[0]["outcome"])
        result = 0.5 if outcome == DRAW else 1.0 - outcome
        return Outcome(result, int(states[0]["round"]), actions, int(seats["calls"].sum()))
