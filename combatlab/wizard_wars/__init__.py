"""Wizard Wars, the game on which STEP tested its point costs, with its MCTS player."""

from typing import TYPE_CHECKING

from combatlab import lazily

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

__getattr__, __dir__, __all__ = lazily(__name__, __file__)
