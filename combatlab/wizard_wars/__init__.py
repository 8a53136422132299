"""Wizard Wars, the game on which STEP tested its point costs, with its MCTS player."""

from typing import TYPE_CHECKING

from combatlab import lazily

if TYPE_CHECKING:
    from combatlab.wizard_wars import kernels
    from combatlab.wizard_wars.games import Market, as_matches
    from combatlab.wizard_wars.match import (
        built_in,
        draw_board,
        play_games,
        record,
        record_game,
        round_robin,
        show_game,
        watch,
    )
    from combatlab.wizard_wars.model import evaluate, new_game, replay
    from combatlab.wizard_wars.players.table import PLAYERS
    from combatlab.wizard_wars.rules.units import unit_table

__getattr__, __dir__, __all__ = lazily(__name__, __file__)
