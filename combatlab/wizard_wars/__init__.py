"""Wizard Wars, the game on which STEP tested its point costs, with its MCTS player."""

from combatlab.wizard_wars.diagrams import draw_board, show_game
from combatlab.wizard_wars.experiments.summaries import as_matches
from combatlab.wizard_wars.games import play_games
from combatlab.wizard_wars.market import Market
from combatlab.wizard_wars.players.table import PLAYERS
from combatlab.wizard_wars.rules.units import unit_table
from combatlab.wizard_wars.walkthrough import record_game, replay

__all__ = [
    "PLAYERS",
    "Market",
    "as_matches",
    "draw_board",
    "play_games",
    "record_game",
    "replay",
    "show_game",
    "unit_table",
]
