"""Wizard Wars, the game on which STEP tested its point costs, with its MCTS player."""

from typing import TYPE_CHECKING

from combatlab.lab.lazy import lazily

if TYPE_CHECKING:
    from combatlab.wizard_wars import kernels
    from combatlab.wizard_wars.games import as_matches
    from combatlab.wizard_wars.market import Market
    from combatlab.wizard_wars.match import built_in, play_games, record, record_game, round_robin, watch
    from combatlab.wizard_wars.model import evaluate, new_game
    from combatlab.wizard_wars.pictures import draw_board, show_game
    from combatlab.wizard_wars.players.table import PLAYERS
    from combatlab.wizard_wars.recordings import replay
    from combatlab.wizard_wars.rules.units import unit_table

__all__ = [
    "PLAYERS",
    "Market",
    "as_matches",
    "built_in",
    "draw_board",
    "evaluate",
    "kernels",
    "new_game",
    "play_games",
    "record",
    "record_game",
    "replay",
    "round_robin",
    "show_game",
    "unit_table",
    "watch",
]
__getattr__, __dir__ = lazily(__name__, __file__)
