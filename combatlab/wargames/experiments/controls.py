"""Two checks on why self-play gains so little: is the genetic algorithm at fault, or the tournament that judges it?"""

import itertools

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import game_seeds
from combatlab.wargames.evolution import FOUNDERS, agents_in
from combatlab.wargames.experiments.champions import Champions, Contest, summarise
from combatlab.wargames.games import VERSION
from combatlab.wargames.players.extra.optimisers import gauntlet
from combatlab.wargames.players.genetic import genetic_algorithm
from combatlab.wargames.players.war import ADVISORS, load_agent
from combatlab.wargames.rules.definition import GAMES, load_game, parse_game
from combatlab.wargames.settings import GA, Evolution

SELF_PLAY, COACHED = "champions of self-play", "one run against the founders"


def against_ancestors(history: pd.DataFrame, settings: Evolution) -> Contest:
    """Each GA run's last winner against its own winners of earlier generations, and itself, from the setup."""
    contest = Contest(settings.seed)
    for game, rows in stats.select(history, variant=GA).groupby("war_game", sort=False):
        agents = dict(zip(zip(rows["game"], rows["generation"], strict=True), agents_in(rows), strict=True))
        pairings = [
            (agents[run, settings.generations], ancestor, {"repeat": run // settings.runs, "generation": age})
            for (run, age), ancestor in agents.items()
        ]
        contest.add("ancestors", game, pairings, 2, opening=0)
    return contest


def draws(played: pd.DataFrame) -> pd.DataFrame:
    """The share of drawn games against each generation."""
    return summarise(played.assign(drawn=played["result"] == 0.5), ["generation", "war_game"], "drawn")


def coached_jobs(settings: Evolution) -> list[Job]:
    common = {
        "founders": [load_agent(founder).weights for founder in FOUNDERS],
        "generations": settings.generations,
        "weight_range": settings.weight_range,
    }
    return [
        Job(
            f"coached {game}",
            coached,
            {"definition": load_game(game).text(), **common},
            settings.repeats,
            settings.seed,
            batch=1,
            labels={"war_game": game},
        )
        for game in GAMES
    ]


@simulation("wargames.coached", version=VERSION)
def coached(
    games: range, seed: int, definition: str, founders: list[list[int]], generations: int, weight_range: int
) -> pd.DataFrame:
    """Each `game` is a run of the same GA, but ranked by games against the founders. A row is its last winner."""
    game, seeds, rows = parse_game(definition), np.array(founders), []
    for run, run_seed in zip(games, game_seeds(seed, games, f"coaching in {game.name}"), strict=True):
        random = np.random.default_rng(run_seed)
        winners = genetic_algorithm(seeds, weight_range, gauntlet(game, seeds, random), random)
        rows.append([run, generations, *next(itertools.islice(winners, generations - 1, None))])
    return pd.DataFrame(rows, columns=["game", "generation", *ADVISORS])


def against_founders(champions: Champions, coached_runs: pd.DataFrame, settings: Evolution) -> Contest:
    """The champions of self-play and the coached agents against both founders, from new random openings."""
    contest, founders = Contest(settings.seed), [load_agent(name) for name in FOUNDERS]
    for game, rows in coached_runs.groupby("war_game", sort=False):
        for training, agents in ((SELF_PLAY, champions[GA, game]), (COACHED, agents_in(rows))):
            pairings = [
                (agent, founder, {"training": training, "repeat": repeat})
                for (repeat, agent), founder in itertools.product(enumerate(agents), founders)
            ]
            contest.add(f"founders {training}", game, pairings, settings.games)
    return contest
