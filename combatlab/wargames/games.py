"""Games between any two players, with any armies, as a table; and the jobs that the experiments are made of."""

import collections
import itertools
import warnings
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab import ratings
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES, Job, simulation
from combatlab.lab.model import Match
from combatlab.lab.progress import progress_line
from combatlab.lab.runner import count_workers, run_jobs
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wargames.batches import OUTCOME, play_armies, play_pairs, seeds_of_pairing
from combatlab.wargames.players.table import open_game
from combatlab.wargames.roster import BuiltIn, Own, Player, PlayerLike, encode, load_player, most_playouts
from combatlab.wargames.rules.armies import Recruiter
from combatlab.wargames.rules.definition import SIDES, Game
from combatlab.wargames.rules.engine import (
    ENDINGS,
    MOVES,
    STATE,
    new,
    outcome,
    tabulate,
)
from combatlab.wargames.rules.position import Position
from combatlab.wargames.rules.reading import GameLike, load_game, parse_game

VERSION = 1  # of the rules and the players

_NAMES = {"side": SIDES, "ending": ENDINGS}
_OWN = ("steps", "opponent_steps", "course")  # the last is a checksum of all that happened


def play_games(
    player: PlayerLike,
    opponent: PlayerLike,
    game: GameLike = "SIMPLE",
    *,
    games: int = 100,
    opening: int = 1,
    seed: int = 0,
    workers: int | None = None,
    costs: Any = None,
    budget: float | None = None,
) -> pd.DataFrame:
    """A row for each game, from the view of `player`, who moves first in the even games and second in the odd ones.

    `result` is 1, 0.5 or 0. `opening` is the number of random turns; 0 plays from the setup, as the paper does.
    If fewer than `games` different games exist, only those are played, with a warning.

    A player may be a function from a position to an action; `steps` and `opponent_steps` then count what each looked
    ahead. With `costs` (a dict or a PriceList) or a `budget`, each opening gets random armies, and a column such as
    `own_rider` or `enemy_rider` counts each type. Both kinds of game are played on one core.
    """
    rules, pair = load_game(game), (load_player(player), load_player(opponent))
    wanted, opening = check_integer("games", games, 1, MAX_GAMES), check_opening(rules, opening)
    seed, buyer = check_integer("seed", seed, 0, MAX_SEED), recruiter(rules, costs, budget)
    count_workers(workers)
    if buyer or has_own(pair):
        played = _play_singly(rules, pair, wanted, opening, seed, buyer)
    else:
        seeds = seeds_of_pairing(rules, encode(*pair), opening, seed, 0, wanted)
        job = match_job("games", rules, [pair], min(wanted, 2 * len(seeds)), opening, seed)
        played = run_jobs([job], workers=workers).drop(columns="pairing")
    if len(played) < wanted:
        message = f"these players have only {len(played)} different games of {rules.name}: raise `opening` for more"
        warnings.warn(message, stacklevel=2)
    return in_words(played)


def in_words(played: pd.DataFrame) -> pd.DataFrame:
    """Rows of `matches` as `play_games` gives them: a `result`, and the side and the ending by name."""
    named = {column: np.array(names)[played[column]] for column, names in _NAMES.items() if column in played}
    return played.assign(half_points=played["half_points"] / 2, **named).rename(columns={"half_points": "result"})


def round_robin(
    players: Iterable[PlayerLike] | Mapping[str, PlayerLike],
    games: int = 100,
    *,
    game: GameLike = "SIMPLE",
    opening: int = 1,
    seed: int = 0,
    workers: int | None = None,
    costs: Any = None,
    budget: float | None = None,
) -> ratings.Ratings:
    """Elo ratings from `games` games of each pair, rounded up so that each opening is played from both sides."""
    rules = load_game(game)

    def play(player: PlayerLike, opponent: PlayerLike, count: int) -> pd.DataFrame:
        options: dict[str, Any] = {
            "opening": opening,
            "seed": seed,
            "workers": workers,
            "costs": costs,
            "budget": budget,
        }
        played = play_games(player, opponent, rules, games=count + count % 2, **options)
        return played.assign(start=played["opening"])

    return ratings.round_robin(players, games, play, lambda player: load_player(player).name, swap_seats=False)


def recruiter(game: Game, costs: Any, budget: float | None) -> Recruiter | None:
    return None if costs is None and budget is None else Recruiter(game, costs, budget)


def has_own(players: Iterable[Player]) -> bool:
    return any(isinstance(player, Own) for player in players)


def opened(game: Game, opening: int, seed: np.uint64, largest_army: int = 0) -> Position:
    """The position after a game's opening, with the dice that the kernels would go on to roll."""
    state, random = new(STATE), np.array([seed], np.uint64)
    open_game(tabulate(game), state, new(MOVES), opening, random)
    return Position(game, state, random.item(), largest_army)


def own_match(start: Position, players: Sequence[Player], seed: np.uint64) -> Match[Position]:
    functions = [player.function if isinstance(player, Own) else BuiltIn(player) for player in players]
    return Match(start, functions, np.random.SeedSequence(int(seed)).generate_state(2, np.uint64).tolist())


def starting_seeds(
    game: Game, pair: Sequence[Player], opening: int, seed: int, games: int, bought: bool
) -> NDArray[np.uint64]:
    """`seeds_of_pairing` for any players. Where the openings run out, a function may still vary its play."""
    count = (games + 1) // 2
    if bought:
        return game_seeds(check_integer("seed", seed, 0, MAX_SEED), range(count), "pairing 0")
    different = seeds_of_pairing(game, encode(*pair), opening, seed, 0, games)
    more = range(len(different), count if has_own(pair) else len(different))
    return np.concatenate([different, game_seeds(seed, more, "more")])


def _play_singly(
    game: Game, pair: tuple[Player, Player], games: int, opening: int, seed: int, buyer: Recruiter | None
) -> pd.DataFrame:
    seeds = starting_seeds(game, pair, opening, seed, games, bool(buyer))
    parts: list[NDArray[np.int64]] = []
    with progress_line("playing", games) as progress:
        for first in range(0, games, block := 2 if has_own(pair) else 1000):
            index = np.arange(first, min(first + block, games))
            numbers = range(first // 2, index[-1] // 2 + 1)
            starts = buyer.games(seed, numbers) if buyer else [game] * len(numbers)
            each, sides = [starts[n // 2] for n in range(len(index))], (index % 2).tolist()
            part: list[Any] = [index, index // 2, sides, play_each(each, pair, sides, opening, seeds[index // 2])]
            if buyer:
                part.append([_counts(*at, buyer.armoury.names) for at in zip(each, sides, strict=True)])
            parts.append(np.column_stack(part))
            progress.update(len(index))
    bought = [f"{whose}_{name}" for whose in ("own", "enemy") for name in buyer.armoury.names] if buyer else []
    played = pd.DataFrame(np.concatenate(parts), columns=["game", "opening", "side", *OUTCOME, *_OWN, *bought])
    if not has_own(pair):
        return played.drop(columns=list(_OWN))
    course = played.pop("course")
    if not buyer:
        different = 2 * len(seeds_of_pairing(game, encode(*pair), opening, seed, 0, games))
        if course[different:].isin(course[:different]).all():  # the functions never vary, so these are repeats
            return played[:different].copy()
    return played


def _counts(game: Game, side: int, names: Sequence[str]) -> list[int]:
    counts = collections.Counter((piece.side, piece.type.name) for piece in game.pieces)
    return [counts[army, name] for army in (side, 1 - side) for name in names]


def play_each(
    games: Sequence[Game], pair: tuple[Player, Player], sides: Sequence[int], opening: int, seeds: NDArray[np.uint64]
) -> NDArray[np.int64]:
    """One game of each of `games`, which differ only in their armies: a row of `OUTCOME` and `_OWN` for the first
    player of the pair, who has the side given."""
    rows = np.zeros((len(games), len(OUTCOME) + len(_OWN)), np.int64)
    if has_own(pair):
        for row, game, side, seed in zip(rows, games, sides, seeds, strict=True):
            match = own_match(opened(game, opening, seed), pair[:: -1 if side else 1], seed)
            course = zlib.crc32(repr([side, match.state, *match]).encode())
            end, steps = match.state.state, [match.seats[seat].steps for seat in (side, 1 - side)]
            row[:] = *outcome(tabulate(game), end, side), end["ply"], end["ending"], *steps, course
    elif games:
        rows[:, : len(OUTCOME)] = play_armies(games, encode(*pair), sides, opening, seeds)
    return rows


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


@simulation("wargames.matches", version=VERSION)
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
    return pd.DataFrame(columns | dict(zip(OUTCOME if margins else OUTCOME[:1], outcomes.T, strict=False)))
