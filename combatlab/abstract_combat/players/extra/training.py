"""`python -m combatlab.abstract_combat.players.extra.training`: train NET's network by self-play, and save it.

Each generation plays with the present weights, and then fits them to the latest generations' examples with Adam.
"""

import collections
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import trange

from combatlab.abstract_combat.players.extra.network import SHAPES, WEIGHTS_FILE, Weights
from combatlab.abstract_combat.players.extra.self_play import Examples, self_play
from combatlab.lab.files import write_atomically
from combatlab.lab.runner import count_workers
from combatlab.lab.seeds import game_seeds

GENERATIONS, GAMES = 250, 4000
_PARTS = 16  # into which a generation's games are split, whatever the number of workers
_MEMORY = 12  # generations
_BATCH, _STEPS = 512, 600
_FIRST_RATE, _LAST_RATE = 3e-3, 1e-4


def train(generations: int = GENERATIONS, games: int = GAMES, seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    weights = {name: (random.normal(size=shape) / 10).astype(np.float32) for name, shape in SHAPES.items()}
    recent: collections.deque[Examples] = collections.deque(maxlen=_MEMORY * _PARTS)
    adam = _Adam(weights)
    rates = np.linspace(_FIRST_RATE, _LAST_RATE, generations)
    with ThreadPoolExecutor(count_workers(None)) as pool, threadpool_limits(1):
        for generation in (progress := trange(generations, disable=None)):
            seeds = game_seeds(seed, range(generation * _PARTS, (generation + 1) * _PARTS), "self-play").tolist()
            recent.extend(pool.map(partial(self_play, weights, -(-games // _PARTS)), seeds))
            features, values = map(np.concatenate, zip(*recent, strict=True))
            losses = []
            for batch in random.integers(len(values), size=(_STEPS, _BATCH)):
                loss, gradient = loss_and_gradient(weights, features[batch], values[batch])
                adam.step(gradient, float(rates[generation]))
                losses.append(loss)
            progress.set_postfix(loss=np.mean(losses))
    return weights


def loss_and_gradient(weights: Weights, features: np.ndarray, values: np.ndarray) -> tuple[float, Weights]:
    """The mean squared error of `network.network_value` before its discount, and its gradient."""
    count, _, size, width = features.shape
    inputs = features.reshape(-1, width)
    units = np.maximum(inputs @ weights["units"], 0).reshape(count, 2, size, -1)
    first, second = np.einsum("psuh->sph", units)
    shared, lead = (first + second) @ weights["sum"], (first - second) @ weights["difference"]
    own, enemy = np.maximum(shared + lead, 0), np.maximum(shared - lead, 0)
    total = (own - enemy) @ weights["output"]
    squash = 1 / np.sqrt(1 + total**2)
    error = total * squash - values

    d_total = 2 * error * squash**3 / count
    d_terms = np.outer(d_total, weights["output"])
    d_own, d_enemy = d_terms * (own > 0), -d_terms * (enemy > 0)
    d_shared, d_lead = d_own + d_enemy, d_own - d_enemy
    d_sum, d_difference = d_shared @ weights["sum"].T, d_lead @ weights["difference"].T
    d_units = np.stack([d_sum + d_difference, d_sum - d_difference], axis=1)[:, :, None] * (units > 0)
    return float(np.mean(error**2)), {
        "units": inputs.T @ d_units.reshape(len(inputs), -1),
        "sum": (first + second).T @ d_shared,
        "difference": (first - second).T @ d_lead,
        "output": d_total @ (own - enemy),
    }


class _Adam:
    """Kingma and Ba's optimiser; it changes the weights in place."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.steps = weights, 0
        self.means, self.squares = ({name: np.zeros_like(w) for name, w in weights.items()} for _ in range(2))

    def step(self, gradient: Weights, rate: float) -> None:
        self.steps += 1
        rate *= (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for name, slope in gradient.items():
            self.means[name] += 0.1 * (slope - self.means[name])
            self.squares[name] += 0.001 * (slope**2 - self.squares[name])
            self.weights[name] -= rate * self.means[name] / (np.sqrt(self.squares[name]) + 1e-8)


def save(weights: Weights) -> None:
    rounded = {name: np.round(array.astype(float), 5).tolist() for name, array in weights.items()}
    write_atomically(WEIGHTS_FILE, json.dumps({"format": 1, "weights": rounded}) + "\n")


if __name__ == "__main__":
    save(train())
