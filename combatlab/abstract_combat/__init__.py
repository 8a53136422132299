"""Kovarsky and Buro's abstract combat: small teams that fire at each other in simultaneous rounds."""

from combatlab.abstract_combat.games import play_games
from combatlab.abstract_combat.players import Player
from combatlab.abstract_combat.teams import Unit
from combatlab.abstract_combat.walkthrough import transcript

__all__ = ["Player", "Unit", "play_games", "transcript"]
