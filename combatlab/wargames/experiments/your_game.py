"""A user's own game: a champion for it, and every player against every other."""

import itertools

from combatlab.lab.jobs import Job, Play
from combatlab.wargames.evolution import RUNS, Training, train
from combatlab.wargames.experiments.fixed_weights import duel_jobs
from combatlab.wargames.games import Player, load_player
from combatlab.wargames.players.extra.search import Search
from combatlab.wargames.players.war import Agent, load_agent
from combatlab.wargames.rules.definition import Game
from combatlab.wargames.settings import YourGame


def champion_for(game: Game, settings: YourGame, play: Play) -> Agent:
    training = Training(settings.method, settings.generations, opening=settings.opening)
    return Agent("CHAMPION", train(game, training, RUNS, settings.seed, play).weights)


def _field(champion: Agent, settings: YourGame) -> list[Player]:
    yours = [Agent("YOURS", load_agent(settings.weights).weights)] if settings.weights else []
    return [*yours, champion, Search(settings.playouts), *map(load_player, ("GUARD", "AGENT1", "RANDOM"))]


def field_jobs(game: Game, champion: Agent, settings: YourGame) -> list[Job]:
    pairs = itertools.combinations(_field(champion, settings), 2)
    return duel_jobs("field", game, pairs, settings.games, settings.seed, settings.opening)


def mirror_jobs(game: Game, champion: Agent, settings: YourGame) -> list[Job]:
    pairs = [(player, player) for player in _field(champion, settings)]
    return duel_jobs("mirror", game, pairs, settings.games, settings.seed, settings.opening)
