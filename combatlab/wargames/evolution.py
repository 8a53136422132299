"""Making champions: runs of the genetic algorithm or of one of our optimisers, and the play-off among them."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
import pandas as pd

from combatlab.lab.checked import checked, one_of, whole
from combatlab.lab.errors import check_integer
from combatlab.lab.jobs import MAX_GAMES, Job, Play, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import game_seeds
from combatlab.wargames.games import VERSION, check_opening, encode, match_job, play_pairs
from combatlab.wargames.paper import FINALISTS
from combatlab.wargames.players.extra.optimisers import cma_es, league
from combatlab.wargames.players.genetic import POPULATION, Genes, genetic_algorithm, knockout
from combatlab.wargames.players.war import ADVISORS, MAX_WEIGHT, Agent, Random, encode_weights, load_agent
from combatlab.wargames.rules.definition import Game, GameLike, load_game, parse_game
from combatlab.wargames.rules.engine import Integers

METHODS = ("GA", "CMA-ES", "league")
FOUNDERS = ("AGENT1", "GUARD")
RUNS, MAX_RUNS = 4, 100
MAX_GENERATIONS = 100_000
RANDOM_GAMES = 20  # of each champion of a whole experiment against the random player

# Raw answers count whole cells, pieces and points of defence as 1, where normalised ones count 0.1 or 0.2.
_RAW = {"range": 10, "centre": 10, "effort": 10, "room": 10, "attackers": 5, "terrain": 5}


@checked
class Training:
    """How a run goes. The paper fixes `generations`, and is silent on the last three."""

    method: Annotated[str, one_of("method", METHODS)] = "GA"
    generations: Annotated[int, whole(1, MAX_GENERATIONS)] = 100
    games_per_match: Annotated[int, whole(1, 2)] = 2  # one on each side; a single game gets its sides by lot
    # A random individual's weights lie within this of 0; CMA-ES starts with half as its spread.
    weight_range: Annotated[int, whole(1, MAX_WEIGHT)] = 100
    opening: Annotated[int, whole(0, MAX_GAMES)] = 0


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

    def play(jobs: Sequence[Job], title: str) -> pd.DataFrame:
        return run_jobs(jobs, workers=workers, title=title)

    rules, runs = load_game(game), check_integer("runs", runs, 1, MAX_RUNS)
    (champion,), _ = train(rules.name, rules, Training(method, generations, opening=opening), runs, 1, seed, play)
    return Agent(f"{rules.name} champion", champion.weights)


def train(
    name: str, game: Game, plan: Training, runs: int, repeats: int, seed: int, play: Play
) -> tuple[list[Agent], pd.DataFrame]:
    """A champion for each repeat, and the rows of their runs. `name` labels the games that `play` stores."""
    given: dict[str, Any] = {"definition": game.text(), "founders": [load_agent(one).weights for one in FOUNDERS]}
    if plan.method == "league":
        given |= {"cure": plan.method, "budget": runs * plan.generations * (POPULATION - 1) * plan.games_per_match}
        history = play([Job(f"cure {name}", leagues, given, repeats, seed, batch=1)], f"evolving {name}")
        return agents_in(history), history
    given = asdict(plan) | {"opening": check_opening(game, plan.opening)} | given
    history = play([Job(f"evolution {name}", evolutions, given, repeats * runs, seed, batch=1)], f"evolving {name}")
    winners = agents_in(history[history["generation"] == plan.generations])
    pairs = list(itertools.combinations(range(runs), 2)) or [(0, 0)]  # a lone winner meets itself
    groups = [winners[first : first + runs] for first in range(0, len(winners), runs)]
    meetings = [(group[a], group[b]) for group in groups for a, b in pairs]
    played = play([match_job(f"play-off {name}", game, meetings, 2, 0, seed)], "play-offs")
    outcomes = np.split(played[["half_points", "score_lead", "hit_point_lead"]].to_numpy(), repeats)
    return [group[best_of(runs, pairs, own)] for group, own in zip(groups, outcomes, strict=True)], history


def best_of(players: int, pairs: Sequence[tuple[int, int]], outcomes: Integers) -> int:
    """Who won the most games, then the most score, then the most hit points, when each pair has played twice."""
    leads = np.zeros((players, 3), np.int64)
    for game, outcome in enumerate(outcomes[:, :3] - [1, 0, 0]):
        leads[pairs[game // 2][0]] += outcome
        leads[pairs[game // 2][1]] -= outcome
    return max(range(players), key=leads.tolist().__getitem__)


def agents_in(rows: pd.DataFrame) -> list[Agent]:
    """The agent in each row of `evolutions`."""
    table = rows[["game", "generation", *ADVISORS]].to_numpy().tolist()
    return [Agent(f"run {run}, generation {age}", tuple(weights)) for run, age, *weights in table]


@simulation("wargames.evolutions", version=VERSION)
def evolutions(games: range, seed: int, definition: str, founders: list[list[int]], **training: Any) -> pd.DataFrame:
    """Each `game` here is a whole run, with a row of weights for generations 1, 2, 5, 10, 20..., and the last."""
    game, plan, rows = parse_game(definition), Training(**training), []
    kept = {plan.generations, *(digit * 10**power for power in range(6) for digit in (1, 2, 5))}
    for run, run_seed in zip(games, game_seeds(seed, games, f"evolution of {game.name}"), strict=True):
        random = np.random.default_rng(run_seed)
        tournament = knockout(game, random, plan.games_per_match, plan.opening)
        optimise = genetic_algorithm if plan.method == "GA" else cma_es
        bests = itertools.islice(optimise(np.array(founders), plan.weight_range, tournament, random), plan.generations)
        rows += [[run, age, *best] for age, best in enumerate(bests, start=1) if age in kept]
    return pd.DataFrame(rows, columns=["game", "generation", *ADVISORS])


@simulation("wargames.cured", version=VERSION)
def leagues(
    games: range, seed: int, definition: str, founders: list[list[int]], cure: str, budget: int
) -> pd.DataFrame:
    """Each `game` here is a whole run of `budget` games, with a row for the weights that it ends with."""
    game, rows = parse_game(definition), []
    play = functools.partial(play_pairs, game)
    for run, run_seed in zip(games, game_seeds(seed, games, f"{cure} of {game.name}"), strict=True):
        rows.append([run, 1, *league(game, np.array(founders), budget, play, np.random.default_rng(run_seed))])
    return pd.DataFrame(rows, columns=["game", "generation", *ADVISORS])


def expression(genes: int, answers: str, game: Game) -> Genes:
    """The matrix that turns so many genes into WAR's weights, if the advisors' `answers` are `raw` or `normalised`.

    Scaling an answer is scaling its weight. The third primary advisor comes last, so fewer genes leave it out.
    """
    matrix = np.eye(genes, len(ADVISORS), dtype=np.int64)
    if answers == "raw":
        matrix *= [1 if "attack." in name else _RAW.get(name.replace("_", ".").split(".")[-1], 1) for name in ADVISORS]
        matrix[:, ADVISORS.index("priority.value")] *= max(1, game.piece_types[0].score // 100)  # 100 points are 1
    return matrix


@simulation("wargames.whole_experiments", version=VERSION)
def whole_experiments(
    games: range, seed: int, stream: str, definitions: list[str], founders: list[list[int]], **reading: Any
) -> pd.DataFrame:
    """Each `game` here is the whole experiment: a champion is evolved for each definition, and then meets AGENT1, the
    other champions and itself from the setup, twice each, and the random player. A row counts one of these meetings.

    A `reading` has `answers`, the rule for `ties`, `weight_range`, `negative`, `runs` and `generations`.
    """
    seeds, rows = np.array(founders), []
    settings = [(game, expression(seeds.shape[1], reading["answers"], game)) for game in map(parse_game, definitions)]
    for repeat, repeat_seed in zip(games, game_seeds(seed, games, stream), strict=True):
        random = np.random.default_rng(repeat_seed)
        champions = [_champion(game, seeds, matrix, random, **reading) for game, matrix in settings]
        for home, (game, matrix) in enumerate(settings, start=1):
            players = np.concatenate([encode_weights(np.array([seeds[0], *champions]) @ matrix), encode(Random())])
            for rival, name in enumerate([*FINALISTS, "RANDOM"]):
                pairs = [(home, rival)] * (RANDOM_GAMES // 2 if name == "RANDOM" else 1)
                losses, draws, wins = np.bincount(_both_sides(game, players, pairs, random)[:, 0], minlength=3)
                rows.append((repeat, game.name, "itself" if rival == home else name, wins, draws, losses))
    return pd.DataFrame(rows, columns=["game", "war_game", "opponent", "wins", "draws", "losses"])


def _champion(game: Game, founders: Genes, matrix: Genes, random: np.random.Generator, **reading: Any) -> Genes:
    ranking, runs = knockout(game, random, ties=reading["ties"]), reading["runs"]

    def run() -> Genes:
        winners = genetic_algorithm(
            founders, reading["weight_range"], lambda genes: ranking(genes @ matrix), random, reading["negative"]
        )
        return next(itertools.islice(winners, reading["generations"] - 1, None))

    winners, pairs = np.array([run() for _ in range(runs)]), list(itertools.combinations(range(runs), 2))
    return winners[best_of(runs, pairs, _both_sides(game, encode_weights(winners @ matrix), pairs, random))]


def _both_sides(game: Game, players: Genes, pairs: Sequence[tuple[int, int]], random: np.random.Generator) -> Genes:
    seeds = random.integers(2**64, size=len(pairs), dtype=np.uint64).repeat(2)
    twice = np.array(pairs, np.int64).reshape(-1, 2).repeat(2, axis=0)
    return play_pairs(game, players, twice, np.arange(len(seeds)) % 2, 0, seeds)
