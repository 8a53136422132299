"""Kaiser's Simple War Games, the WAR player that plays them all, and the genetic algorithm that trains it."""

from combatlab.wargames.diagrams import draw_board, draw_explanation, draw_moves, draw_ply, step_through
from combatlab.wargames.experiments.evolution import evolve
from combatlab.wargames.games import play_games, win_rate
from combatlab.wargames.players.extra.search import Search
from combatlab.wargames.players.weights import ADVISORS, Agent, load_agent
from combatlab.wargames.rules.definition import GAMES, Game, definition_path, load_game, parse_game
from combatlab.wargames.walkthrough import Position, Replay, explain, replay

__all__ = [
    "ADVISORS",
    "GAMES",
    "Agent",
    "Game",
    "Position",
    "Replay",
    "Search",
    "definition_path",
    "draw_board",
    "draw_explanation",
    "draw_moves",
    "draw_ply",
    "evolve",
    "explain",
    "load_agent",
    "load_game",
    "parse_game",
    "play_games",
    "replay",
    "step_through",
    "win_rate",
]
