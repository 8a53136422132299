"""Other ways to learn WAR's weights: CMA-ES on the paper's tournaments, and a league against a hall of fame."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from combatlab.wargames.players.genetic import POPULATION, Genes, Tournament, as_weights
from combatlab.wargames.players.war import ADVISORS, encode_weights
from combatlab.wargames.rules.definition import Game

FOUNDERS_SHARE = 0.25  # of the opponents, however large the hall grows; the founders attack, and the others may not

# The league's settings were chosen in trials against the winners of other GA runs than those that test it.
TRIALS = 8  # a step tries this many sets of weights, half of them the mirror images of the others
SPREAD = 25
PACE = 1.6
HIT_POINTS = 0.5  # what a lead of a whole army's hit points is worth, beside 1 for a win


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


def league(game: Game, founders: Genes, games: int, play: Callable[..., Genes], random: np.random.Generator) -> Genes:
    """An evolution strategy against a hall of fame. It keeps one set of weights, moves it towards the trials that did
    best in the same two games, and ends with the mean of the second half of its path, which averages out the luck.

    `play` is `play_pairs` for this game.
    """
    # A group's weight only multiplies its advisors', so it is folded into them and held at 100.
    group = [ADVISORS.index(own) if (own := name.split(".")[0] + ".weight") in ADVISORS else -1 for name in ADVISORS]
    held = np.arange(len(ADVISORS)) == group
    weights = np.where(held, 100, founders * np.where(np.array(group) < 0, 1, founders[:, group] / 100)).mean(axis=0)
    spread = SPREAD * np.where(held, 0, [0.5 if name.startswith("movement") else 1 for name in ADVISORS])
    army = sum(piece.type.hit_points for piece in game.pieces) / 2
    trials, sides = np.divmod(np.arange(2 * TRIALS), 2)
    pairs, path = np.stack([trials, TRIALS + sides], axis=1), list[NDArray[np.float64]]()
    for _ in range(max(1, games // (2 * TRIALS))):
        nudges = spread * random.standard_normal((TRIALS // 2, len(ADVISORS)))
        nudges = np.concatenate([nudges, -nudges])
        opponents = [_opponent(founders, path, random) for _ in range(2)]  # one for each side
        players = encode_weights(np.concatenate([as_weights(weights + nudges), opponents]))
        seeds = random.integers(2**64, size=2, dtype=np.uint64)[sides]
        points, _, hit_points, *_ = play(players, pairs, sides, min(1, game.turns - 1), seeds).T
        fitness = (points / 2 + HIT_POINTS * hit_points / army).reshape(TRIALS, 2).mean(axis=1)
        weights = weights + PACE * ((fitness - fitness.mean())[:, None] * nudges).mean(axis=0)
        path.append(weights)
    return as_weights(np.mean(path[len(path) // 2 :], axis=0))


def _opponent(founders: Genes, hall: list[NDArray[np.float64]], random: np.random.Generator) -> Genes:
    pool = hall if hall and random.random() >= FOUNDERS_SHARE else founders
    return as_weights(pool[random.integers(len(pool))])
