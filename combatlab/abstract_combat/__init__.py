"""Kovarsky and Buro's abstract combat: small teams that fire at each other in simultaneous rounds."""

import importlib
from typing import TYPE_CHECKING, Any

from combatlab.abstract_combat.batch import Batch
from combatlab.abstract_combat.match import built_in, play_games, round_robin
from combatlab.abstract_combat.model import State, new_game
from combatlab.abstract_combat.players.turns import Player
from combatlab.abstract_combat.rules.scenario import Unit
from combatlab.abstract_combat.walkthrough import transcript, watch

if TYPE_CHECKING:
    from combatlab.abstract_combat.solver import solve
    from combatlab.abstract_combat.solver.best_response import exploitability

__all__ = [
    "Batch",
    "Player",
    "State",
    "Unit",
    "built_in",
    "exploitability",
    "new_game",
    "play_games",
    "round_robin",
    "solve",
    "transcript",
    "watch",
]

_IN_SOLVER = {"exploitability": "solver.best_response", "solve": "solver"}


def __getattr__(name: str) -> Any:
    """The solver goes beyond the paper, and is loaded only when it is asked for."""
    if name not in _IN_SOLVER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_IN_SOLVER[name]}"), name)
