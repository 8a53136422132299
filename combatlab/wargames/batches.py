"""Playing many games, with no game counted twice.

Two WAR agents play a deterministic game the same way every time. So games begin with an opening: a turn in which both
sides move at random and hold fire. Each opening is played twice, with the players changing sides, and an opening that
would repeat an earlier one's position is skipped.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import MAX_SEED, game_seeds, next_bits
from combatlab.wargames.players.extra.search import Tree, new_tree, search_action
from combatlab.wargames.players.table import METHOD, Table, new_table, open_game, play_on
from combatlab.wargames.roster import most_playouts, rolls_dice
from combatlab.wargames.rules.definition import Game
from combatlab.wargames.rules.engine import ONGOING, PIECES, Record, act, lay_out, muster, outcome, set_up, tabulate

OUTCOME = ("half_points", "score_lead", "hit_point_lead", "plies", "ending")
_PATIENCE = 2000  # repeats in a row, after which a game is taken to have no more openings


def play_pairs(
    game: Game,
    players: NDArray[np.int64],
    pairs: NDArray[np.int64],
    sides: NDArray[np.int64],
    opening: int,
    seeds: NDArray[np.uint64],
) -> NDArray[np.int64]:
    """The outcome of each game for the first of its pair of encoded players, who has the side given."""
    outcomes = np.zeros((len(seeds), len(OUTCOME)), np.int64)
    _play_all(tabulate(game), new_table(), _tree(players), players, pairs, sides, opening, seeds.copy(), outcomes)
    return outcomes


def play_armies(
    games: Sequence[Game], players: NDArray[np.int64], sides: Sequence[int], opening: int, seeds: NDArray[np.uint64]
) -> NDArray[np.int64]:
    """`play_pairs` for two players and games that differ in their armies alone, so that the board is laid out once."""
    outcomes = np.zeros((len(games), len(OUTCOME)), np.int64)
    kinds = list({piece.type: None for game in games for piece in game.pieces})
    rules, table, tree = lay_out(games[0], kinds), new_table(), _tree(players)
    pair, seats, seeds = np.array([[0, 1]]), np.array(sides), seeds.copy()
    for n, game in enumerate(games):
        muster(rules, game, kinds)
        _play_all(rules, table, tree, players, pair, seats[n : n + 1], opening, seeds[n : n + 1], outcomes[n : n + 1])
    return outcomes


def _tree(players: NDArray[np.int64]) -> Tree | None:
    return new_tree(playouts) if (playouts := most_playouts(players)) else None


def seeds_of_pairing(
    game: Game, pair: NDArray[np.int64], opening: int, seed: int, pairing: int, games: int
) -> NDArray[np.uint64]:
    """A seed for every two of a pairing's games, or fewer if the rest would be repeats."""
    repeatable = game.deterministic and not rolls_dice(pair)
    seed = check_integer("seed", seed, 0, MAX_SEED)
    return _seeds(game if repeatable else None, opening, seed, f"pairing {pairing}", (games + 1) // 2)


@functools.lru_cache(maxsize=16)
def _seeds(repeatable: Game | None, opening: int, seed: int, stream: str, count: int) -> NDArray[np.uint64]:
    if repeatable is None or opening == 0:
        return game_seeds(seed, range(count if repeatable is None else 1), stream)
    rules, table, tried = tabulate(repeatable), new_table(), count + count // 2 + 16
    while True:
        candidates = game_seeds(seed, range(tried), stream)
        positions = candidates.copy()
        _open_all(rules, table.states[0], table.moves, opening, positions)
        fresh = np.sort(np.unique(positions, return_index=True)[1])
        droughts = np.flatnonzero(np.diff(fresh, append=tried) > _PATIENCE)
        if len(droughts):
            return candidates[fresh[: min(count, droughts[0] + 1)]]
        if len(fresh) >= count:
            return candidates[fresh[:count]]
        tried *= 2


@kernel
def _open_all(rules: Record, state: Record, moves: Record, opening: int, seeds: NDArray[np.uint64]) -> None:
    """Replace each seed with a hash of the position after its opening. Pieces of a kind are interchangeable."""
    for index in range(len(seeds)):
        random = seeds[index : index + 1]
        if index & 63 == 0:
            heed_interrupt()
        open_game(rules, state, moves, opening, random)
        position = np.uint64(0)
        for piece in range(rules.army[2]):
            random[0] = (state.cell[piece] * PIECES + rules.kind[piece]) * 2 + (piece >= rules.army[1])
            position ^= next_bits(random)
        random[0] = position


@kernel
def _play_all(
    rules: Record,
    table: Table,
    tree: Tree | None,
    players: NDArray[np.int64],
    pairs: NDArray[np.int64],
    sides: NDArray[np.int64],
    opening: int,
    seeds: NDArray[np.uint64],
    outcomes: NDArray[np.int64],
) -> None:
    state: Record = table.states[0]
    for game in range(len(seeds)):
        if game & 15 == 0:
            heed_interrupt()
        side = sides[game]
        first, second = players[pairs[game, side]], players[pairs[game, 1 - side]]
        random = seeds[game : game + 1]
        set_up(rules, state)
        play_on(rules, table, first, second, opening, random)
        if tree is not None:  # numba leaves this out, and the search uncompiled, when there is no tree
            while state.ending == ONGOING:
                guide = second if state.ply & 1 else first
                cell, target, _ = search_action(
                    rules, table.states, guide, guide[METHOD], table.moves, table.outlook, tree, random
                )
                act(rules, state, cell, target, random)
                play_on(rules, table, first, second, opening, random)
        outcomes[game, 0], outcomes[game, 1], outcomes[game, 2] = outcome(rules, state, side)
        outcomes[game, 3], outcomes[game, 4] = state.ply, state.ending
