"""Kaiser's Simple War Games, the WAR player that plays them all, and the genetic algorithm that trains it."""

from combatlab.lab.stats import win_rate
from combatlab.wargames.diagrams import draw_board, draw_explanation, draw_moves, draw_ply, step_through
from combatlab.wargames.experiments.evolution import evolve
from combatlab.wargames.games import play_games, round_robin
from combatlab.wargames.market import Market
from combatlab.wargames.model import built_in, new_game
from combatlab.wargames.players.extra.search import Search
from combatlab.wargames.players.weights import ADVISORS, Agent, load_agent
from combatlab.wargames.rules.definition import GAMES, Game
from combatlab.wargames.rules.position import Position
from combatlab.wargames.rules.reading import definition_path, load_game, parse_game
from combatlab.wargames.walkthrough import Replay, explain, replay

__all__ = [
    "ADVISORS",
    "GAMES",
    "Agent",
    "Game",
    "Market",
    "Position",
    "Replay",
    "Search",
    "built_in",
    "definition_path",
    "draw_board",
    "draw_explanation",
    "draw_moves",
    "draw_ply",
    "evolve",
    "explain",
    "load_agent",
    "load_game",
    "new_game",
    "parse_game",
    "play_games",
    "replay",
    "round_robin",
    "step_through",
    "win_rate",
]
