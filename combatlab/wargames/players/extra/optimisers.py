"""Other ways to learn WAR's weights: CMA-ES on the paper's tournaments, and a league against a hall of fame."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.interrupts import heed_interrupt
from combatlab.wargames.games import play_pairs
from combatlab.wargames.players.genetic import POPULATION, Genes, Tournament, as_weights, genetic_algorithm
from combatlab.wargames.players.table import encode_weights
from combatlab.wargames.players.war import ADVISORS
from combatlab.wargames.rules.definition import Game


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


FOUNDERS_SHARE = 0.25  # of the opponents, however large the hall grows; the founders attack, and the others may not

# The league's settings were chosen in trials against the winners of other GA runs than those that test it.
TRIALS = 8  # a step tries this many sets of weights, half of them the mirror images of the others
SPREAD = 25
PACE = 1.6
HIT_POINTS = 0.5  # what a lead of a whole army's hit points is worth, beside 1 for a win


def gauntlet(game: Game, opponents: Genes, random: np.random.Generator) -> Tournament:
    """All 16 play one of the opponents from both sides of one new opening: 32 games, where a knockout has 30."""
    entrants, sides = np.divmod(np.arange(2 * POPULATION), 2)

    def tournament(population: Genes) -> NDArray[np.intp]:
        players = encode_weights(np.concatenate([population, opponents]))
        pairs = np.stack([entrants, np.full_like(entrants, POPULATION + random.integers(len(opponents)))], axis=1)
        seeds = random.integers(2**64, size=1, dtype=np.uint64).repeat(len(pairs))
        outcomes = play_pairs(game, players, pairs, sides, min(1, game.turns - 1), seeds)
        points, score, hit_points = outcomes.reshape(POPULATION, 2, -1).sum(axis=1).T[:3]
        return np.lexsort((random.random(POPULATION), -hit_points, -score, -points))

    return tournament


def hall_of_fame(game: Game, founders: Genes, games: int, random: np.random.Generator) -> Genes:
    """The last winner of the paper's GA, when each generation is ranked by games against an earlier winner."""
    hall: list[Genes] = []

    def tournament(population: Genes) -> NDArray[np.intp]:
        return gauntlet(game, _opponent(founders, hall, random)[None], random)(population)

    for winner in itertools.islice(genetic_algorithm(founders, 100, tournament, random), _rounds(games, POPULATION)):
        hall.append(winner)
    return hall[-1]


def league(game: Game, founders: Genes, games: int, random: np.random.Generator) -> Genes:
    """An evolution strategy against a hall of fame. It keeps one set of weights, moves it towards the trials that did
    best in the same two games, and ends with the mean of the second half of its path, which averages out the luck.
    """
    steps = _rounds(games, TRIALS)
    path = list(itertools.islice(_league_steps(game, founders, random), steps))
    return as_weights(np.mean(path[steps // 2 :], axis=0))


def _league_steps(game: Game, founders: Genes, random: np.random.Generator) -> Iterator[NDArray[np.float64]]:
    # A group's weight only multiplies its advisors', so it is folded into them and held at 100.
    group = [ADVISORS.index(own) if (own := name.split(".")[0] + ".weight") in ADVISORS else -1 for name in ADVISORS]
    held = np.arange(len(ADVISORS)) == group
    weights = np.where(held, 100, founders * np.where(np.array(group) < 0, 1, founders[:, group] / 100)).mean(axis=0)
    spread = SPREAD * np.where(held, 0, [0.5 if name.startswith("movement") else 1 for name in ADVISORS])
    army = sum(piece.type.hit_points for piece in game.pieces) / 2
    trials, sides = np.divmod(np.arange(2 * TRIALS), 2)
    pairs, hall = np.stack([trials, TRIALS + sides], axis=1), list[Genes]()
    while True:
        heed_interrupt()
        nudges = spread * random.standard_normal((TRIALS // 2, len(ADVISORS)))
        nudges = np.concatenate([nudges, -nudges])
        opponents = [_opponent(founders, hall, random) for _ in range(2)]  # one for each side
        players = encode_weights(np.concatenate([as_weights(weights + nudges), opponents]))
        seeds = random.integers(2**64, size=2, dtype=np.uint64)[sides]
        points, _, hit_points, *_ = play_pairs(game, players, pairs, sides, min(1, game.turns - 1), seeds).T
        fitness = (points / 2 + HIT_POINTS * hit_points / army).reshape(TRIALS, 2).mean(axis=1)
        weights = weights + PACE * ((fitness - fitness.mean())[:, None] * nudges).mean(axis=0)
        hall.append(as_weights(weights))
        yield weights


def _opponent(founders: Genes, hall: list[Genes], random: np.random.Generator) -> Genes:
    pool = hall if hall and random.random() >= FOUNDERS_SHARE else founders
    return pool[random.integers(len(pool))]


def _rounds(games: int, players: int) -> int:
    """How often so many players can have two games each."""
    return max(1, games // (2 * players))
