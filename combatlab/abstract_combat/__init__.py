"""Kovarsky and Buro's abstract combat: small teams that fire at each other in simultaneous rounds."""

from typing import TYPE_CHECKING

from combatlab import lazily

if TYPE_CHECKING:
    from combatlab.abstract_combat.batch import Batch
    from combatlab.abstract_combat.match import built_in, play_games, record, round_robin, transcript, watch
    from combatlab.abstract_combat.model import State, new_game
    from combatlab.abstract_combat.players import Player
    from combatlab.abstract_combat.rules.scenario import Unit
    from combatlab.abstract_combat.solver import solve
    from combatlab.abstract_combat.solver.best_response import exploitability

__getattr__, __dir__, __all__ = lazily(__name__, __file__)
