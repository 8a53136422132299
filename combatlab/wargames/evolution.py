"""Learning WAR's weights: the paper's genetic algorithm (section 5.1), our two other ways, and whole runs of them."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.checked import checked, one_of, whole
from combatlab.lab.errors import check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES, Job, Play, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import RandomState, below, game_seeds, next_bits
from combatlab.wargames.games import VERSION, Pairing, check_opening, duels, encode, play_pairs
from combatlab.wargames.paper import FINALISTS
from combatlab.wargames.players import war
from combatlab.wargames.players.war import ADVISORS, MAX_WEIGHT, Agent, Random, Table, encode_weights, load_agent
from combatlab.wargames.rules.definition import Game, GameLike, load_game, parse_game
from combatlab.wargames.rules.engine import Integers, Record, outcome, set_up, tabulate

POPULATION = 16
MUTATION_CHANCE = 0.2
MUTATION_STEP = 20
# What decides a match in which each player has won as often as the other.
TIES = ("score, then hit points", "lot", "the elder stays")
_BY_MARGINS, _BY_LOT, _BY_AGE = range(len(TIES))

METHODS = ("GA", "CMA-ES", "league")
FOUNDERS = ("AGENT1", "GUARD")
RUNS, MAX_RUNS = 4, 100
MAX_GENERATIONS = 100_000
RANDOM_GAMES = 20  # of each champion of a whole experiment against the random player

# The league's settings were chosen in trials against the winners of other GA runs than those that test it.
TRIALS = 8  # a step tries this many sets of weights, half of them the mirror images of the others
SPREAD = 25
PACE = 1.6
HIT_POINTS = 0.5  # what a lead of a whole army's hit points is worth, beside 1 for a win
FOUNDERS_SHARE = 0.25  # of the opponents, however large the hall grows; the founders attack, and the others may not

# Raw answers count whole cells, pieces and points of defence as 1, where normalised ones count 0.1 or 0.2.
_RAW = {"range": 10, "centre": 10, "effort": 10, "room": 10, "attackers": 5, "terrain": 5}

Genes = Integers
Tournament = Callable[[Genes], NDArray[np.intp]]  # ranks a population, the best first


def genetic_algorithm(
    founders: Genes, weight_range: int, tournament: Tournament, random: np.random.Generator, negative: bool = True
) -> Iterator[Genes]:
    """The winner of each generation (section 5.1). Random individuals have weights below 0 only if `negative`."""
    others = (POPULATION - len(founders)) // 2
    strangers = random.integers(-weight_range * negative, weight_range, (others, founders.shape[1]), endpoint=True)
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
    return as_weights(children + steps * (random.random(children.shape) < MUTATION_CHANCE))


def as_weights(genes: NDArray[Any]) -> Genes:
    return np.rint(genes).clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.int64)


def knockout(
    game: Game, random: np.random.Generator, games: int = 2, opening: int = 0, ties: str = TIES[0]
) -> Tournament:
    """Four rounds of single elimination from a random draw. It ranks by the rounds won, and equals by lot."""
    rules, table = tabulate(game), war.new_table()
    dice = random.integers(2**64, size=2, dtype=np.uint64)

    def tournament(population: Genes) -> NDArray[np.intp]:
        bracket = random.permutation(POPULATION)
        _knockout(rules, table, encode_weights(population), bracket, games, opening, TIES.index(ties), dice)
        return bracket

    return tournament


@kernel
def _knockout(
    rules: Record, table: Table, players: Genes, bracket: Genes, games: int, opening: int, ties: int, dice: RandomState
) -> None:
    """Reorder `bracket` so that each round's winners come before its losers.

    A match goes to the more games won, then as `ties` says, and then by lot. Survivors precede children in `players`.
    """
    heed_interrupt()
    lots, game_dice = dice[:1], dice[1:]
    half = len(bracket) // 2
    while half:
        for slot in range(half):
            pair = bracket[slot], bracket[slot + half]
            seed, side = next_bits(lots), below(lots, 2)
            games_lead = score_lead = hit_point_lead = 0
            for _ in range(games):
                game_dice[0] = seed
                set_up(rules, table.states[0])
                war.play_on(rules, table, players[pair[side]], players[pair[1 - side]], opening, game_dice)
                points, score, hit_points = outcome(rules, table.states[0], side)
                games_lead += points - 1
                score_lead += score
                hit_point_lead += hit_points
                side = 1 - side
            if games_lead == 0 and ties != _BY_LOT:
                games_lead = pair[1] - pair[0] if ties == _BY_AGE else score_lead or hit_point_lead
            if (games_lead or 2 * below(lots, 2) - 1) < 0:
                bracket[slot], bracket[slot + half] = pair[1], pair[0]
        half //= 2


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
        places = np.argsort(tournament(as_weights(np.array(candidates))))
        strategy.tell(candidates, places.tolist())
        yield as_weights(strategy.mean)


def league(game: Game, founders: Genes, games: int, random: np.random.Generator) -> Genes:
    """An evolution strategy against a hall of fame. It keeps one set of weights, moves it towards the trials that did
    best in the same two games, and ends with the mean of the second half of its path, which averages out the luck."""
    # A group's weight only multiplies its advisors', so it is folded into them and held at 100.
    primaries = [name.partition(".")[0] + ".weight" for name in ADVISORS]
    held = np.array(primaries) == ADVISORS
    factors = [[dict(zip(ADVISORS, own, strict=True)).get(name, 100) for name in primaries] for own in founders]
    weights = np.where(held, 100, founders * np.divide(factors, 100)).mean(axis=0)
    spread = SPREAD * np.where(held, 0, [0.5 if name.startswith("movement") else 1 for name in ADVISORS])
    army = sum(piece.type.hit_points for piece in game.pieces) / 2
    trials, sides = np.divmod(np.arange(2 * TRIALS), 2)
    pairs = np.stack([trials, TRIALS + sides], axis=1)
    path: list[NDArray[np.float64]] = []
    for _ in range(max(1, games // (2 * TRIALS))):
        nudges = spread * random.standard_normal((TRIALS // 2, len(ADVISORS)))
        nudges = np.concatenate([nudges, -nudges])
        opponents = []
        for _ in range(2):  # one for each side
            pool = path if path and random.random() >= FOUNDERS_SHARE else founders
            opponents.append(pool[random.integers(len(pool))])
        players = encode_weights(as_weights(np.concatenate([weights + nudges, opponents])))
        seeds = random.integers(2**64, size=2, dtype=np.uint64)[sides]
        points, _, hit_points, *_ = play_pairs(game, players, pairs, sides, min(1, game.turns - 1), seeds).T
        fitness = (points / 2 + HIT_POINTS * hit_points / army).reshape(TRIALS, 2).mean(axis=1)
        weights = weights + PACE * ((fitness - fitness.mean())[:, None] * nudges).mean(axis=0)
        path.append(weights)
    return as_weights(np.mean(path[len(path) // 2 :], axis=0))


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
    meetings: list[Pairing] = [(group[a], group[b], {}) for group in groups for a, b in pairs]
    played = play([duels(f"play-off {name}", game, meetings, 2, seed, opening=0, margins=True)], "play-offs")
    outcomes = np.split(played[["half_points", "score_lead", "hit_point_lead"]].to_numpy(), repeats)
    return [group[best_of(runs, pairs, own)] for group, own in zip(groups, outcomes, strict=True)], history


def best_of(players: int, pairs: Sequence[tuple[int, int]], outcomes: Integers) -> int:
    """Who won the most games, then the most score, then the most hit points, when each pair has played twice."""
    leads = np.zeros((players, 3), np.int64)
    for game, lead in enumerate(outcomes[:, :3] - [1, 0, 0]):
        leads[pairs[game // 2][0]] += lead
        leads[pairs[game // 2][1]] -= lead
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
    for run, run_seed in zip(games, game_seeds(seed, games, f"{cure} of {game.name}"), strict=True):
        rows.append([run, 1, *league(game, np.array(founders), budget, np.random.default_rng(run_seed))])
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
