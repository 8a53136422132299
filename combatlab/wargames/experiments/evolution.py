"""Learning WAR's weights by self-play: the thesis's genetic algorithm, and CMA-ES on the very same tournaments."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.errors import check_choice, check_integer
from combatlab.lab.jobs import Job, Play, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import game_seeds
from combatlab.wargames.games import VERSION, check_opening, match_job
from combatlab.wargames.players.extra.cma_es import cma_es
from combatlab.wargames.players.genetic import POPULATION, genetic_algorithm, knockout
from combatlab.wargames.players.weights import ADVISORS, MAX_WEIGHT, Agent, load_agent
from combatlab.wargames.rules.definition import Game, GameLike, load_game, parse_game

METHODS = ("GA", "CMA-ES")
FOUNDERS = ("AGENT1", "GUARD")

RUNS = 4
MAX_GENERATIONS = 100_000
MAX_RUNS = 100


@dataclass(frozen=True)
class Training:
    """How a run goes. The thesis fixes `generations`, and is silent on the last three."""

    method: str = "GA"
    generations: int = 100
    games_per_match: int = 2  # one on each side; a single game gets its sides by lot
    weight_range: int = 100  # a random individual's weights lie within this of 0; CMA-ES starts with half as its spread
    opening: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", check_choice("method", self.method, METHODS))
        limits = {"generations": MAX_GENERATIONS, "games_per_match": 2, "weight_range": MAX_WEIGHT}
        for name, high in limits.items():
            object.__setattr__(self, name, check_integer(name, getattr(self, name), 1, high))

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
    """A champion for the game, made as the thesis makes one: several runs, and a play-off among their winners."""

    def play_now(jobs: Sequence[Job], title: str) -> pd.DataFrame:
        return run_jobs(jobs, workers=workers, title=title)

    rules, runs = load_game(game), check_integer("runs", runs, 1, MAX_RUNS)
    champion = train(rules, Training(method, generations, opening=opening), runs, seed, play_now)
    return Agent(f"{rules.name} champion", champion.weights)


def train(game: Game, training: Training, runs: int, seed: int, play_jobs: Play) -> Agent:
    history = play_jobs([evolution_job(f"evolution {game.name}", game, training, runs, seed)], "evolving")
    (champion,) = play_off(f"play-off {game.name}", game, history, runs, seed, play_jobs)
    return champion


def evolution_job(
    name: str, game: Game, training: Training, runs: int, seed: int, labels: Mapping[str, Any] | None = None
) -> Job:
    parameters = asdict(training) | {
        "opening": check_opening(game, training.opening),
        "definition": game.text(),
        "founders": [load_agent(founder).weights for founder in FOUNDERS],
    }
    return Job(name, evolutions, parameters, runs, seed, batch=1, labels=labels or {})


@simulation(version=VERSION, moved_from="combatlab.wargames.evolution")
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


def play_off(name: str, game: Game, history: pd.DataFrame, runs: int, seed: int, play_jobs: Play) -> list[Agent]:
    """The champion of every `runs` runs in `history`: their winners meet twice each, and ties go as in a match."""
    finalists = agents_in(history[history["generation"] == history["generation"].max()])
    if runs == 1:
        return finalists
    groups = np.arange(len(finalists)).reshape(-1, runs)
    pairs = np.array([pair for group in groups for pair in itertools.combinations(group, 2)])
    job = match_job(name, game, [(finalists[a], finalists[b]) for a, b in pairs], 2, 0, seed)
    played = play_jobs([job], "play-off")
    leads = played[["half_points", "score_lead", "hit_point_lead"]].to_numpy() - [1, 0, 0]
    totals = np.zeros((len(finalists), 3), np.int64)
    np.add.at(totals, pairs[played["pairing"], 0], leads)
    np.add.at(totals, pairs[played["pairing"], 1], -leads)
    return [finalists[max(group, key=lambda finalist: totals[finalist].tolist())] for group in groups]
