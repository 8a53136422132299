"""CMA-ES in the genetic algorithm's place, on the very same tournaments."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from combatlab.wargames.players.genetic import POPULATION, Genes, Tournament, as_weights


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
