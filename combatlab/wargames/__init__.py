"""Kaiser's Simple War Games, the WAR player that plays them all, and the genetic algorithm that trains it."""

from typing import TYPE_CHECKING

from combatlab import lazily

if TYPE_CHECKING:
    from combatlab.lab.stats import win_rate
    from combatlab.wargames import kernels
    from combatlab.wargames.evolution import evolve
    from combatlab.wargames.match import Market, built_in, play_games, round_robin
    from combatlab.wargames.model import Position, new_game
    from combatlab.wargames.pictures import draw_board, draw_moves
    from combatlab.wargames.players.extra import Search
    from combatlab.wargames.players.war import ADVISORS, Agent, load_agent
    from combatlab.wargames.replays import (
        Replay,
        draw_explanation,
        draw_ply,
        explain,
        record,
        replay,
        step_through,
        watch,
    )
    from combatlab.wargames.rules.definition import GAMES, Game, definition_path, load_game, parse_game

__getattr__, __dir__, __all__ = lazily(__name__, __file__)
