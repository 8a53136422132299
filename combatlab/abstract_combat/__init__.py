"""Kovarsky and Buro's abstract combat: small teams that fire at each other in simultaneous rounds."""

from combatlab.abstract_combat.best_response import exploitability
from combatlab.abstract_combat.exact import solve
from combatlab.abstract_combat.games import play_games
from combatlab.abstract_combat.own_players import State
from combatlab.abstract_combat.players import Player
from combatlab.abstract_combat.ratings import round_robin
from combatlab.abstract_combat.teams import Unit
from combatlab.abstract_combat.walkthrough import transcript

__all__ = ["Player", "State", "Unit", "exploitability", "play_games", "round_robin", "solve", "transcript"]
