"""Playing many games, with no game counted twice.

Two WAR agents play a deterministic game the same way every time. So games begin with an opening: a turn in which both
sides move at random and hold fire. Each opening is played twice, with the players changing sides, and an opening that
would repeat an earlier one's position is skipped.
"""

import functools
import itertools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES, Job, simulation
from combatlab.lab.runner import run_jobs
from combatlab.lab.seeds import MAX_SEED, game_seeds, next_bits
from combatlab.lab.stats import Estimate, win_ratio
from combatlab.wargames.players.extra.search import Tree, new_tree, search_action
from combatlab.wargames.players.table import METHOD, Table, new_table, play_on, random_action
from combatlab.wargames.roster import Player, PlayerLike, encode, load_player, most_playouts, rolls_dice
from combatlab.wargames.rules.definition import SIDES, Game, GameLike, load_game, parse_game
from combatlab.wargames.rules.engine import ENDINGS, ONGOING, PIECES, Record, act, outcome, set_up, tabulate

VERSION = 1  # of the rules and the players

_OUTCOME = ("half_points", "score_lead", "hit_point_lead", "plies", "ending")
_PATIENCE = 2000  # repeats in a row, after which a game is taken to have no more openings


def play_games(
    player: PlayerLike,
    opponent: PlayerLike,
    game: GameLike = "SIMPLE",
    *,
    games: int = 100,
    opening: int = 1,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """A row for each game, from the view of `player`, who moves first in the even games and second in the odd ones.

    `result` is 1, 0.5 or 0. `opening` is the number of random turns; 0 plays from the setup, as the thesis does.
    If fewer than `games` different games exist, only those are played, with a warning.
    """
    rules, pair = load_game(game), (load_player(player), load_player(opponent))
    wanted = check_integer("games", games, 1, MAX_GAMES)
    seeds = seeds_of_pairing(rules, encode(*pair), check_opening(rules, opening), seed, 0, wanted)
    if 2 * len(seeds) < wanted:
        message = f"these players have only {2 * len(seeds)} different games of {rules.name}: raise `opening` for more"
        warnings.warn(message, stacklevel=2)
    job = match_job("games", rules, [pair], min(wanted, 2 * len(seeds)), opening, seed)
    played = run_jobs([job], workers=workers)
    played.insert(4, "result", played.pop("half_points") / 2)
    played["side"] = np.array(SIDES)[played["side"]]
    played["ending"] = np.array(ENDINGS)[played["ending"]]
    return played.drop(columns="pairing")


def win_rate(played: pd.DataFrame) -> Estimate:
    """The mean result of `play_games`, with its interval. The two games of an opening are one sample."""
    return win_ratio(played.groupby("opening")["result"].mean())


def check_opening(game: Game, opening: object) -> int:
    turns = check_integer("opening", opening, 0, MAX_GAMES)
    if turns >= game.turns:
        raise InputError(f"an opening of {turns} would use up all {game.turns} turns of {game.name}: make it shorter")
    return turns


def match_job(
    name: str,
    game: Game,
    pairs: Sequence[tuple[Player, Player]],
    games: int,
    opening: int,
    seed: int,
    labels: Mapping[str, Any] | None = None,
    margins: bool = True,
) -> Job:
    """The job in which each pair plays `games` games. Without `margins`, only the results are kept."""
    numbers = {player: number for number, player in enumerate(dict.fromkeys(itertools.chain(*pairs)))}
    players = encode(*numbers)
    parameters = {
        "definition": game.text(),
        "players": players,
        "pairings": [[numbers[player] for player in pair] for pair in pairs],
        "per_pairing": games,
        "opening": check_opening(game, opening),
        "margins": margins,
    }
    batch = 2_000_000 // (len(game.pieces) * game.turns * (1 + most_playouts(players) * len(game.pieces) // 4))
    return Job(name, matches, parameters, len(pairs) * games, seed, max(1, batch), labels or {})


@simulation(version=VERSION)
def matches(
    games: range,
    seed: int,
    definition: str,
    players: list[list[int]],
    pairings: list[list[int]],
    per_pairing: int,
    opening: int,
    margins: bool,
) -> pd.DataFrame:
    """`per_pairing` games of each pairing in turn, seen by its first player. Repeats are left out."""
    game, rows = parse_game(definition), np.array(players, dtype=np.int64)
    index = np.array(games)
    pairing, within = np.divmod(index, per_pairing)
    seeds, fresh = np.zeros(len(index), np.uint64), np.zeros(len(index), bool)
    for number in np.unique(pairing).tolist():
        starts = seeds_of_pairing(game, rows[pairings[number]], opening, seed, number, per_pairing)
        mine = (pairing == number) & (within // 2 < len(starts))
        seeds[mine] = starts[within[mine] // 2]
        fresh |= mine
    index, pairing, within = index[fresh], pairing[fresh], within[fresh]
    pairs = np.array(pairings, dtype=np.int64)[pairing]
    outcomes = play_pairs(game, rows, pairs, within % 2, opening, seeds[fresh])
    columns = {"game": index, "pairing": pairing, "opening": within // 2, "side": within % 2}
    return pd.DataFrame(columns | dict(zip(_OUTCOME if margins else _OUTCOME[:1], outcomes.T, strict=False)))


def play_pairs(
    game: Game,
    players: NDArray[np.int64],
    pairs: NDArray[np.int64],
    sides: NDArray[np.int64],
    opening: int,
    seeds: NDArray[np.uint64],
) -> NDArray[np.int64]:
    """The outcome of each game for the first of its pair of encoded players, who has the side given."""
    outcomes = np.zeros((len(seeds), len(_OUTCOME)), np.int64)
    tree = new_tree(playouts) if (playouts := most_playouts(players)) else None
    _play_all(tabulate(game), new_table(), tree, players, pairs, sides, opening, seeds.copy(), outcomes)
    return outcomes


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
        set_up(rules, state)
        while state.ply < 2 * opening:
            cell, target = random_action(rules, state, moves, np.bool_(False), random)  # type: ignore[arg-type]
            act(rules, state, cell, target, random)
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
        side = sides[game]
        first, second = players[pairs[game, side]], players[pairs[game, 1 - side]]
        random = seeds[game : game + 1]
        set_up(rules, state)
        play_on(rules, table, first, second, opening, random)
        if tree is not None:  # numba leaves this out, and the search uncompiled, when there is no tree
            while state.ending == ONGOING:
                guide = second if state.ply & 1 else first
                cell, target = search_action(
                    rules, table.states, guide, guide[METHOD], table.moves, table.outlook, tree, random
                )
                act(rules, state, cell, target, random)
                play_on(rules, table, first, second, opening, random)
        outcomes[game, 0], outcomes[game, 1], outcomes[game, 2] = outcome(rules, state, side)
        outcomes[game, 3], outcomes[game, 4] = state.ply, state.ending
