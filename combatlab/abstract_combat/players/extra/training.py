"""`python -m combatlab.abstract_combat.players.extra.training`: train NET's network by self-play, and save it.

Each generation plays itself with the present weights, labels each position by looking a round ahead, and then fits
the weights to the latest generations' examples with Adam.
"""

import collections
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import trange

from combatlab.abstract_combat.players.extra import equilibrium, network
from combatlab.abstract_combat.players.extra.network import DISCOUNT, FEATURES, SHAPES, WEIGHTS_FILE, Weights
from combatlab.abstract_combat.players.extra.scripts import prepare_playouts
from combatlab.abstract_combat.players.ranking import INFINITY
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import Battle, boolean
from combatlab.abstract_combat.rules.scenario import UNIT_TYPES, Scenario, Team
from combatlab.lab.bits import int64, uint64
from combatlab.lab.files import write_atomically
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, draw
from combatlab.lab.runner import count_workers
from combatlab.lab.seeds import MAX_SEED, below, game_seeds, uniform

MOST_UNITS = 4
_PATIENCE = 4  # a stalemate only repeats its positions
_MOST_ROUNDS = 40
_STRAY = 0.2  # the chance that a side leaves its strategy in a round; a search also has to judge bad moves
_TRACE = 0.6  # the lambda of TD(lambda)


class Examples(NamedTuple):
    features: np.ndarray  # by position, side and unit; all 0 for a unit that is absent or destroyed
    values: np.ndarray


def self_play(weights: Weights, games: int, seed: int) -> Examples:
    random = np.random.default_rng(seed)
    search, game = equilibrium.equipment(weights)
    search["budget"], search["horizon"], search["random"] = INFINITY, 1, seed
    size, count = games * _MOST_ROUNDS, 0
    features, values = np.zeros((size, 2, MOST_UNITS, FEATURES), np.float32), np.zeros(size, np.float32)
    foreseen = np.zeros(_MOST_ROUNDS)
    for number in range(games):
        battle, search["positions"][0] = _random_scenario(random).start(seed % MAX_SEED, number)
        battle["patience"] = _PATIENCE
        count += _play(battle, search, game, features[count:], values[count:], foreseen)
    return Examples(features[:count].copy(), values[:count].copy())


def _random_scenario(random: np.random.Generator) -> Scenario:
    """The paper's teams of two to four, or in a third of the games other units. Most starts are symmetric."""
    size, kind = (2, 3, 3, 3, 3, 4)[random.integers(6)], random.integers(6)
    teams: list[Team] = [f"{size}v{size}"] * 2
    if kind == 0:
        teams = [random.choice(list(UNIT_TYPES), size).tolist()] * 2
    elif kind == 1:  # light units that are much alike
        hp, attack, cooldown = random.integers(10, 40), random.integers(15, 30), random.choice([0, 0, 1])
        least, most = (hp // 2, attack, cooldown), (hp, attack + random.choice([0, 5]), cooldown)
        teams = random.integers(least, most, (2, max(2, size - 1), 3), endpoint=True).tolist()
    defence = list(combat.DEFENCE_LEVELS)[random.integers(len(combat.DEFENCE_LEVELS))]
    return Scenario(teams[0], teams[1] if random.random() < 0.25 else None, defence)


@kernel
def _play(
    battle: Battle, search: Search, game: MatrixGame, features: np.ndarray, values: np.ndarray, foreseen: np.ndarray
) -> int:
    """Play one game from `search.positions[0]`, write an example for each round, and return their number."""
    position, rounds = search.positions[0], 0
    strayed = True
    prepare_playouts(battle, search)
    search.stamp += uint64(1)
    while position.quiet < battle.patience and rounds < _MOST_ROUNDS:
        # A surprise counts towards earlier values only if it came from the strategies themselves.
        value = network.network_value(battle, position, search.network)
        foreseen[rounds] = np.nan if strayed else value
        for side in range(2):
            for unit in range(battle.size[side]):
                for feature in range(FEATURES if position.hp[side, unit] else 0):
                    features[rounds, side, unit, feature] = search.network.features[side, unit, feature]
        equilibrium.start_from_script(battle, search, position)
        values[rounds] = equilibrium.attempt(battle, search, game, int64(0), boolean(False))
        if battle.size[0] < MOST_UNITS and max(search.listed[0], search.listed[1]) < equilibrium.MOST_MOVES:
            values[rounds] = equilibrium.attempt(battle, search, game, int64(0), boolean(True))
        strayed = _choose_orders(battle, search, game)
        combat.advance(battle, position)
        rounds += 1
    for later in range(rounds - 1, 0, -1):
        if not np.isnan(foreseen[later]):
            values[later - 1] += _TRACE * (DISCOUNT * values[later] - foreseen[later])
    return rounds


@kernel
def _choose_orders(battle: Battle, search: Search, game: MatrixGame) -> bool:
    """Draw both sides' moves from the solved game, now and then with random orders. Returns whether one strayed."""
    position, strayed = search.positions[0], False
    for side in range(2):
        strategy = game.column_strategy if side else game.row_strategy
        move = search.moves[side, draw(strategy, search.listed[side], search.random)]
        if uniform(search.random) < _STRAY:
            strayed = True
            combat.random_orders(battle, position, side, search.scorer.stick, search.random)
            sure = below(search.random, int64(battle.size[side]))
            for unit in range(int64(battle.size[side])):
                if unit == sure or uniform(search.random) < _STRAY:
                    move = move & ~(0xFF << 8 * unit) | int64(position.orders[side, unit]) << 8 * unit
        combat.give_orders(battle, position, side, move)
    return strayed


GENERATIONS, GAMES = 250, 4000
_PARTS = 16  # into which a generation's games are split, whatever the number of workers
_MEMORY = 12  # generations
_BATCH, _STEPS = 512, 600
_FIRST_RATE, _LAST_RATE = 3e-3, 1e-4


def train(generations: int = GENERATIONS, games: int = GAMES, seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    weights = {name: (random.normal(size=shape) / 10).astype(np.float32) for name, shape in SHAPES.items()}
    recent: collections.deque[Examples] = collections.deque(maxlen=_MEMORY * _PARTS)
    moments = {name: np.zeros((2, *shape), np.float32) for name, shape in SHAPES.items()}
    rates = np.linspace(_FIRST_RATE, _LAST_RATE, generations)
    with ThreadPoolExecutor(count_workers(None)) as pool, threadpool_limits(1):
        for generation in (progress := trange(generations, disable=None)):
            seeds = game_seeds(seed, range(generation * _PARTS, (generation + 1) * _PARTS), "self-play").tolist()
            recent.extend(pool.map(partial(self_play, weights, -(-games // _PARTS)), seeds))
            features, values = map(np.concatenate, zip(*recent, strict=True))
            losses = []
            for step, batch in enumerate(random.integers(len(values), size=(_STEPS, _BATCH)), 1 + generation * _STEPS):
                loss, gradient = loss_and_gradient(weights, features[batch], values[batch])
                for name, slope in gradient.items():
                    weights[name] -= rates[generation] * _adam(slope, moments[name], step)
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


def _adam(slope: np.ndarray, moments: np.ndarray, step: int) -> np.ndarray:
    """Kingma and Ba's direction for a step. It updates the slope's running mean and mean square in place."""
    mean, square = moments
    mean += 0.1 * (slope - mean)
    square += 0.001 * (slope**2 - square)
    return (1 - 0.999**step) ** 0.5 / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-8)


def save(weights: Weights) -> None:
    rounded = {name: np.round(array.astype(float), 5).tolist() for name, array in weights.items()}
    write_atomically(WEIGHTS_FILE, json.dumps({"format": 1, "weights": rounded}) + "\n")


if __name__ == "__main__":
    save(train())
