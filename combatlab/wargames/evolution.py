"""Learning WAR's weights by self-play: the thesis's genetic algorithm, and CMA-ES on the very same tournaments."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.errors import check_choice, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import Job, Play, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import RandomState, below, game_seeds, next_bits
from combatlab.wargames.definition import Game, GameLike, load_game, parse_game
from combatlab.wargames.games import VERSION, check_opening, match_job, outcome
from combatlab.wargames.players import Table, encode_weights, new_table, play
from combatlab.wargames.rules import Record, tabulate
from combatlab.wargames.weights import ADVISORS, MAX_WEIGHT, Agent, load_agent

METHODS = ("GA", "CMA-ES")
FOUNDERS = ("AGENT1", "GUARD")

POPULATION = 16
ROUNDS = 4
RUNS = 4
MUTATION_CHANCE = 0.2
MUTATION_STEP = 20
MAX_GENERATIONS = 100_000
MAX_RUNS = 100

Genes = NDArray[np.int64]
Tournament = Callable[[Genes], NDArray[np.intp]]  # ranks a population, the best first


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


@simulation(version=VERSION)
def evolutions(games: range, seed: int, definition: str, founders: list[list[int]], **training: Any) -> pd.DataFrame:
    """Each `game` here is a whole run, with a row of weights for each of its checkpoints."""
    game, plan = parse_game(definition), Training(**training)
    optimise, checkpoints = genetic_algorithm if plan.method == "GA" else cma_es, plan.checkpoints
    rows = []
    for run, run_seed in zip(games, game_seeds(seed, games, f"evolution of {game.name}"), strict=True):
        random = np.random.default_rng(run_seed)
        bests = optimise(np.array(founders), plan.weight_range, knockout(game, plan, random), random)
        for generation, best in enumerate(itertools.islice(bests, plan.generations), start=1):
            if generation in checkpoints:
                rows.append([run, generation, *best])
    return pd.DataFrame(rows, columns=["game", "generation", *ADVISORS])


def genetic_algorithm(
    founders: Genes, weight_range: int, tournament: Tournament, random: np.random.Generator
) -> Iterator[Genes]:
    """The winner of each generation (section 5.1)."""
    others = (POPULATION - len(founders)) // 2
    strangers = random.integers(-weight_range, weight_range, (others, founders.shape[1]), endpoint=True)
    offspring = breed(np.array([founders] * POPULATION), others, random)
    population = np.concatenate([founders, strangers, offspring])
    while True:
        survivors = population[tournament(population)[: POPULATION // 2]]
        yield survivors[0]
        mothers = random.integers(len(survivors), size=len(survivors) // 2)
        mothers[0] = 0  # the winner is sure to breed
        fathers = (mothers + random.integers(1, len(survivors), size=len(mothers))) % len(survivors)
        children = breed(survivors[np.stack([mothers, fathers], axis=1)], len(survivors), random)
        population = np.concatenate([survivors, children])


def breed(couples: Genes, count: int, random: np.random.Generator) -> Genes:
    """`count` children, two from each couple in turn, by one-point crossover and then mutation."""
    couples, genes = couples[: (count + 1) // 2], couples.shape[2]
    before_cut = np.arange(genes) < random.integers(1, genes, size=(len(couples), 1, 1))
    children = np.where(before_cut, couples, couples[:, ::-1]).reshape(-1, genes)[:count]
    steps = random.integers(-MUTATION_STEP, MUTATION_STEP, children.shape, endpoint=True)
    return _as_weights(children + steps * (random.random(children.shape) < MUTATION_CHANCE))


def cma_es(founders: Genes, weight_range: int, tournament: Tournament, random: np.random.Generator) -> Iterator[Genes]:
    """The mean of the search distribution after each generation. It starts midway between the founders."""
    import cma  # takes a second, and nothing else needs it

    class Sampler(cma.sampler.GaussFullSampler):  # type: ignore[misc]
        """Draws through the covariance's symmetric root: the signs of eigenvectors differ from machine to machine."""

        def sample(self, number: int, *_: object, **__: object) -> NDArray[np.float64]:
            self.update_now()
            return random.standard_normal((number, self.dimension)) @ (self.B * self.D) @ self.B.T

    options = {
        "popsize": POPULATION,
        "CMA_sampler": Sampler,
        "randn": lambda *shape: random.standard_normal(shape),
        "seed": np.nan,  # leaves numpy's global generator alone
        "verbose": -9,
        "signals_filename": "",
    }
    strategy = cma.CMAEvolutionStrategy(founders.mean(axis=0), weight_range / 2, options)
    while True:
        candidates = strategy.ask()
        places = np.argsort(tournament(_as_weights(np.array(candidates))))
        strategy.tell(candidates, places.tolist())
        yield _as_weights(strategy.mean)


def _as_weights(genes: NDArray[Any]) -> Genes:
    return np.rint(genes).clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.int64)


def knockout(game: Game, training: Training, random: np.random.Generator) -> Tournament:
    """Four rounds of single elimination from a random draw. It ranks by the rounds won, and equals by lot."""
    rules, table = tabulate(game), new_table()
    dice = random.integers(2**64, size=2, dtype=np.uint64)

    def tournament(population: Genes) -> NDArray[np.intp]:
        bracket = random.permutation(POPULATION)
        _knockout(rules, table, encode_weights(population), bracket, training.games_per_match, training.opening, dice)
        return bracket

    return tournament


@kernel
def _knockout(
    rules: Record, table: Table, players: Genes, bracket: Genes, games: int, opening: int, dice: RandomState
) -> None:
    """Reorder `bracket` so that each round's winners come before its losers.

    A match goes to the more games won, then to the higher score, then to the more hit points left, and then by lot.
    """
    lots, game_dice = dice[:1], dice[1:]
    half = len(bracket) // 2
    while half:
        for slot in range(half):
            pair = bracket[slot], bracket[slot + half]
            seed, side = next_bits(lots), below(lots, 2)
            games_lead = score_lead = hit_point_lead = 0
            for _ in range(games):
                game_dice[0] = seed
                play(rules, table, players[pair[side]], players[pair[1 - side]], opening, game_dice)
                points, score, hit_points = outcome(rules, table.states[0], side)
                games_lead += points - 1
                score_lead += score
                hit_point_lead += hit_points
                side = 1 - side
            if (games_lead or score_lead or hit_point_lead or 2 * below(lots, 2) - 1) < 0:
                bracket[slot], bracket[slot + half] = pair[1], pair[0]
        half //= 2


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
