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

from combatlab.abstract_combat.players.extra.equilibrium import MOST_MOVES, ORACLE, Oracle, attempt, start_from_script
from combatlab.abstract_combat.players.extra.network import (
    DISCOUNT,
    FEATURES,
    SHAPES,
    WEIGHTS_FILE,
    Weights,
    network_value,
    set_weights,
)
from combatlab.abstract_combat.players.extra.scripts import PLAYOUT_SEARCH, prepare_playouts
from combatlab.abstract_combat.players.moves import INFINITY, give_orders
from combatlab.abstract_combat.players.search import Search
from combatlab.abstract_combat.rules.combat import (
    BATTLE,
    DEFENCE_LEVELS,
    NEVER,
    POSITION,
    WEAPON,
    Battle,
    Position,
    advance,
    boolean,
    enlist,
    int64,
    random_orders,
    uint64,
)
from combatlab.abstract_combat.rules.scenario import UNIT_TYPES, unit_ranges
from combatlab.lab.files import write_atomically
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, draw
from combatlab.lab.runner import count_workers
from combatlab.lab.seeds import below, game_seeds, uniform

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
    search, oracle, game = np.zeros(1, PLAYOUT_SEARCH)[0], np.zeros(1, ORACLE)[0], MatrixGame.empty(MOST_MOVES)
    search["budget"], search["random"], oracle["learned"] = INFINITY, seed, True
    set_weights(oracle["network"], weights)
    size, count = games * _MOST_ROUNDS, 0
    features, values = np.zeros((size, 2, MOST_UNITS, FEATURES), np.float32), np.zeros(size, np.float32)
    foreseen = np.zeros(_MOST_ROUNDS)
    for _ in range(games):
        battle, search["positions"][0] = _random_start(random)
        count += _play(battle, search, oracle, game, features[count:], values[count:], foreseen)
    return Examples(features[:count].copy(), values[:count].copy())


def _random_start(random: np.random.Generator) -> tuple[Battle, Position]:
    """The paper's teams of two to four, or in a third of the games other units. Most starts are symmetric."""
    battle, position = np.zeros(1, BATTLE)[0], np.zeros(1, POSITION)[0]
    defence = list(DEFENCE_LEVELS)[random.integers(len(DEFENCE_LEVELS))]
    battle["defend_rule"] = NEVER if defence == "none" else WEAPON
    size, kind = (2, 3, 3, 3, 3, 4)[random.integers(6)], random.integers(6)
    if kind == 0:
        ranges = np.array(list(UNIT_TYPES.values()))[random.integers(len(UNIT_TYPES), size=size)]
    elif kind == 1:  # light units that are much alike
        hp, attack = random.integers(10, 40), random.integers(15, 30)
        ranges = np.array(
            [(hp // 2, hp, attack, attack + random.choice([0, 5]), random.choice([0, 0, 1]))] * max(2, size - 1)
        )
    else:
        ranges = unit_ranges(f"{size}v{size}")
    for side in range(2):
        if side == 0 or random.random() < 0.25:
            units = np.column_stack([random.integers(ranges[:, 0:4:2], ranges[:, 1:4:2] + 1), ranges[:, 4]])
        enlist(battle, position, side, units, len(units), *DEFENCE_LEVELS[defence])
    return battle, position


@kernel
def _play(
    battle: Battle,
    search: Search,
    oracle: Oracle,
    game: MatrixGame,
    features: np.ndarray,
    values: np.ndarray,
    foreseen: np.ndarray,
) -> int:
    """Play one game from `search.positions[0]`, write an example for each round, and return their number."""
    position, rounds, quiet = search.positions[0], 0, int64(0)
    strayed = True
    prepare_playouts(battle, search)
    oracle.stamp += uint64(1)
    while quiet < _PATIENCE and rounds < _MOST_ROUNDS:
        # A surprise counts towards earlier values only if it came from the strategies themselves.
        value = network_value(battle, position, oracle.network)
        foreseen[rounds] = np.nan if strayed else value
        for side in range(2):
            for unit in range(battle.size[side]):
                for feature in range(FEATURES if position.hp[side, unit] else 0):
                    features[rounds, side, unit, feature] = oracle.network.features[side, unit, feature]
        start_from_script(battle, search, oracle, position)
        values[rounds] = attempt(battle, search, oracle, game, int64(0), int64(1), boolean(False))
        if battle.size[0] < MOST_UNITS and max(oracle.count[0], oracle.count[1]) < MOST_MOVES:
            values[rounds] = attempt(battle, search, oracle, game, int64(0), int64(1), boolean(True))
        strayed = _choose_orders(battle, search, oracle, game)
        quiet = advance(battle, position, search.positions[1], quiet, int64(_PATIENCE))
        rounds += 1
    for later in range(rounds - 1, 0, -1):
        if not np.isnan(foreseen[later]):
            values[later - 1] += _TRACE * (DISCOUNT * values[later] - foreseen[later])
    return rounds


@kernel
def _choose_orders(battle: Battle, search: Search, oracle: Oracle, game: MatrixGame) -> bool:
    """Draw both sides' moves from the solved game, now and then with random orders. Returns whether one strayed."""
    position, strayed = search.positions[0], False
    for side in range(2):
        strategy = game.column_strategy if side else game.row_strategy
        move = oracle.moves[side, draw(strategy, oracle.count[side], search.random)]
        if uniform(search.random) < _STRAY:
            strayed = True
            random_orders(battle, position, side, search.scorer.stick, search.living, search.random)
            sure = below(search.random, int64(battle.size[side]))
            for unit in range(int64(battle.size[side])):
                if unit == sure or uniform(search.random) < _STRAY:
                    move = move & ~(0xFF << 8 * unit) | int64(position.orders[side, unit]) << 8 * unit
        give_orders(battle, position, side, move)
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
