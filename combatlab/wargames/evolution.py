"""Making a champion: runs of the genetic algorithm or of one of our optimisers, and the play-off among them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.checked import checked, one_of, whole
from combatlab.lab.errors import check_integer
from combatlab.lab.jobs import MAX_GAMES, Job, Play, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import game_seeds
from combatlab.wargames.games import VERSION, check_opening, match_job
from combatlab.wargames.players.extra.optimisers import cma_es, hall_of_fame, league
from combatlab.wargames.players.genetic import POPULATION, genetic_algorithm, knockout
from combatlab.wargames.players.war import ADVISORS, MAX_WEIGHT, Agent, load_agent
from combatlab.wargames.rules.definition import Game, GameLike, load_game, parse_game

LEAGUE = "league"
METHODS = ("GA", "CMA-ES", LEAGUE)
CURES = {"GA with a hall of fame": hall_of_fame, LEAGUE: league}
FOUNDERS = ("AGENT1", "GUARD")

RUNS = 4
MAX_GENERATIONS = 100_000
MAX_RUNS = 100


@checked
class Training:
    """How a run goes. The paper fixes `generations`, and is silent on the last three."""

    method: Annotated[str, one_of("method", METHODS)] = "GA"
    generations: Annotated[int, whole(1, MAX_GENERATIONS)] = 100
    games_per_match: Annotated[int, whole(1, 2)] = 2  # one on each side; a single game gets its sides by lot
    # A random individual's weights lie within this of 0; CMA-ES starts with half as its spread.
    weight_range: Annotated[int, whole(1, MAX_WEIGHT)] = 100
    opening: Annotated[int, whole(0, MAX_GAMES)] = 0

    @property
    def games(self) -> int:
        """In one run."""
        return self.generations * (POPULATION - 1) * self.games_per_match

    @property
    def checkpoints(self) -> list[int]:
        """The generations whose best agent is kept: 1, 2, 5, 10, 20, 50 and so on, and the last."""
        steps = [digit * 10**power for power in range(6) for digit in (1, 2, 5)]
        return [step for step in steps if step < self.generations] + [self.generations]


def evolve(
    game: GameLike,
    *,
    method: str = "GA",
    generations: int = 100,
    runs: int = RUNS,
    opening: int = 0,
    seed: int = 0,
    workers: int | None = None,
) -> Agent:
    """A champion for the game, made as the paper makes one: several runs, and a play-off among their winners.

    The `league` spends the same number of games on one run against a hall of fame, always from random openings.
    """

    def play_now(jobs: Sequence[Job], title: str) -> pd.DataFrame:
        return run_jobs(jobs, workers=workers, title=title)

    rules, runs = load_game(game), check_integer("runs", runs, 1, MAX_RUNS)
    champion = train(rules, Training(method, generations, opening=opening), runs, seed, play_now)
    return Agent(f"{rules.name} champion", champion.weights)


def train(game: Game, training: Training, runs: int, seed: int, play_jobs: Play) -> Agent:
    if training.method == LEAGUE:
        job = cure_job(f"league {game.name}", game, LEAGUE, runs * training.games, 1, seed)
        return agents_in(play_jobs([job], "evolving"))[0]
    history = play_jobs([evolution_job(f"evolution {game.name}", game, training, runs, seed)], "evolving")
    play_off = play_off_jobs(f"play-off {game.name}", game, history, runs, seed)
    return play_off_winners(history, runs, play_jobs(play_off, "play-off"))[0]


def cure_job(
    name: str, game: Game, cure: str, budget: int, runs: int, seed: int, labels: Mapping[str, Any] | None = None
) -> Job:
    founders = [load_agent(founder).weights for founder in FOUNDERS]
    parameters = {"definition": game.text(), "founders": founders, "cure": cure, "budget": budget}
    return Job(name, cured, parameters, runs, seed, batch=1, labels=labels or {})


@simulation("wargames.cured", version=VERSION)
def cured(games: range, seed: int, definition: str, founders: list[list[int]], cure: str, budget: int) -> pd.DataFrame:
    """Each `game` here is a whole run of `budget` games, with a row for the weights that it ends with."""
    game, seeds = parse_game(definition), game_seeds(seed, games, f"{cure} of {parse_game(definition).name}")
    ends = [CURES[cure](game, np.array(founders), budget, np.random.default_rng(run_seed)) for run_seed in seeds]
    return pd.DataFrame(ends, columns=list(ADVISORS)).assign(game=games, generation=1)[
        ["game", "generation", *ADVISORS]
    ]


def evolution_job(
    name: str, game: Game, training: Training, runs: int, seed: int, labels: Mapping[str, Any] | None = None
) -> Job:
    parameters = asdict(training) | {
        "opening": check_opening(game, training.opening),
        "definition": game.text(),
        "founders": [load_agent(founder).weights for founder in FOUNDERS],
    }
    return Job(name, evolutions, parameters, runs, seed, batch=1, labels=labels or {})


@simulation("wargames.evolutions", version=VERSION)
def evolutions(games: range, seed: int, definition: str, founders: list[list[int]], **training: Any) -> pd.DataFrame:
    """Each `game` here is a whole run, with a row of weights for each of its checkpoints."""
    game, plan = parse_game(definition), Training(**training)
    optimise, checkpoints = genetic_algorithm if plan.method == "GA" else cma_es, plan.checkpoints
    rows = []
    for run, run_seed in zip(games, game_seeds(seed, games, f"evolution of {game.name}"), strict=True):
        random = np.random.default_rng(run_seed)
        bests = optimise(
            np.array(founders), plan.weight_range, knockout(game, random, plan.games_per_match, plan.opening), random
        )
        for generation, best in enumerate(itertools.islice(bests, plan.generations), start=1):
            if generation in checkpoints:
                rows.append([run, generation, *best])
    return pd.DataFrame(rows, columns=["game", "generation", *ADVISORS])


def agents_in(rows: pd.DataFrame) -> list[Agent]:
    """The agent in each row of `evolutions`."""
    names = [f"run {run}, generation {age}" for run, age in zip(rows["game"], rows["generation"], strict=True)]
    return [Agent(name, tuple(row)) for name, row in zip(names, rows[list(ADVISORS)].to_numpy().tolist(), strict=True)]


def _play_off_pairs(history: pd.DataFrame, runs: int) -> tuple[list[Agent], NDArray[np.int64]]:
    finalists = agents_in(history[history["generation"] == history["generation"].max()])
    groups = np.arange(len(finalists)).reshape(-1, runs)
    return finalists, np.array(
        [pair for group in groups for pair in list(itertools.combinations(group, 2)) or [(*group, *group)]]
    )


def play_off_jobs(
    name: str, game: Game, history: pd.DataFrame, runs: int, seed: int, labels: Mapping[str, Any] | None = None
) -> list[Job]:
    """The winners of every `runs` runs in `history` meet twice each. A lone winner meets itself."""
    finalists, pairs = _play_off_pairs(history, runs)
    return [match_job(name, game, [(finalists[a], finalists[b]) for a, b in pairs], 2, 0, seed, labels)]


def play_off_winners(history: pd.DataFrame, runs: int, played: pd.DataFrame) -> list[Agent]:
    """The champion of every `runs` runs."""
    finalists, pairs = _play_off_pairs(history, runs)
    met, outcomes = pairs[played["pairing"]], played[["half_points", "score_lead", "hit_point_lead"]].to_numpy()
    return [finalists[best_of(range(first, first + runs), met, outcomes)] for first in range(0, len(finalists), runs)]


def best_of(players: range, pairs: NDArray[np.int64], outcomes: NDArray[np.int64]) -> int:
    """Who won the most games, then the most score, then the most hit points. Each game has its pair and outcome."""
    leads = outcomes[:, :3] - [1, 0, 0]
    return max(
        players, key=lambda n: (leads[pairs[:, 0] == n].sum(axis=0) - leads[pairs[:, 1] == n].sum(axis=0)).tolist()
    )
