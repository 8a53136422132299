"""Wizard Wars, the game on which STEP tested its point costs, with its MCTS player."""

from combatlab.wizard_wars.diagrams import draw_board, show_game
from combatlab.wizard_wars.experiments.summaries import as_matches
from combatlab.wizard_wars.games import play_games
from combatlab.wizard_wars.market import Market
from combatlab.wizard_wars.model import new_game
from combatlab.wizard_wars.own_players import built_in, evaluate, round_robin
from combatlab.wizard_wars.players.table import PLAYERS
from combatlab.wizard_wars.rules.units import unit_table
from combatlab.wizard_wars.walkthrough import record_game, replay

__all__ = [
    "PLAYERS",
    "Market",
    "as_matches",
    "built_in",
    "draw_board",
    "evaluate",
    "new_game",
    "play_games",
    "record_game",
    "replay",
    "round_robin",
    "show_game",
    "unit_table",
]
