"""Wizard Wars, the game on which STEP tested its point costs, with its MCTS player."""

from combatlab.wizard_wars.drawing import draw_board, show_game
from combatlab.wizard_wars.play import play_games, record_game
from combatlab.wizard_wars.players import PLAYERS
from combatlab.wizard_wars.records import replay
from combatlab.wizard_wars.results import as_matches
from combatlab.wizard_wars.rules import unit_table

__all__ = ["PLAYERS", "as_matches", "draw_board", "play_games", "record_game", "replay", "show_game", "unit_table"]
