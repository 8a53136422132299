"""The games from which the network learns: it plays itself, and each position is labelled by looking a round ahead."""

from typing import NamedTuple

import numpy as np

from combatlab.abstract_combat.players.extra.double_oracle import MOST_MOVES, ORACLE, Oracle, attempt, start_from_script
from combatlab.abstract_combat.players.extra.leaves import PLAYOUT_SEARCH, prepare_playouts
from combatlab.abstract_combat.players.extra.network import DISCOUNT, FEATURES, Weights, network_value, set_weights
from combatlab.abstract_combat.players.matrix_game import MatrixGame, draw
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
from combatlab.abstract_combat.rules.teams import UNIT_TYPES, unit_ranges
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below, uniform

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
