"""What a program needs to play a war game itself: its start, and the built-in players as functions."""

import collections
import itertools
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab import ratings
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.model import Ledger, Match
from combatlab.lab.progress import progress_line
from combatlab.lab.runner import count_workers, run_jobs
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wargames.games import (
    OUTCOME,
    Own,
    Player,
    PlayerLike,
    check_opening,
    decide,
    encode,
    load_player,
    match_job,
    play_armies,
    seeds_of_pairing,
)
from combatlab.wargames.players.table import open_game
from combatlab.wargames.position import Position
from combatlab.wargames.rules.armies import Recruiter
from combatlab.wargames.rules.definition import SIDES, Action, Game, GameLike, load_game
from combatlab.wargames.rules.engine import (
    ENDINGS,
    MOVES,
    NOBODY,
    STATE,
    new,
    outcome,
    tabulate,
)


class BuiltIn:
    """A built-in player as a function from a position to an action."""

    def __init__(self, player: Player, seed: int | None = None) -> None:
        if isinstance(player, Own):
            raise InputError(f"{player.name} is a function already: call it as it is")
        self.__name__, self._row = player.name, encode(player)[0]
        self._luck = None if seed is None else Ledger(check_integer("seed", seed, 0, MAX_SEED))

    def __call__(self, position: Position) -> Action:
        if not isinstance(position, Position):
            raise InputError(f"{self.__name__} plays war games: give it a position from new_game, not {position!r:.40}")
        if position.result is not None:
            raise InputError("the game is over in this position: choose an earlier step")
        state, ledger = position.state, position._ledger
        cell, target, steps = decide(position._arena.rules, state, self._row, (self._luck or ledger).bits)
        ledger.steps += steps
        return position.cell(cell), None if target == NOBODY else position.cell(state["cell"][target])

    def __repr__(self) -> str:
        return f"built_in({self.__name__!r})"


_BLOCK = 256


def new_game(
    seed: int = 0, *, game: GameLike = "SIMPLE", opening: int = 1, costs: Any = None, budget: float | None = None
) -> Position:
    """Where the first player takes over in game 0 of `play_games` with these options. `opening=0` is the setup."""
    return next(new_games(seed, game=game, opening=opening, costs=costs, budget=budget))


def new_games(
    seed: int = 0, *, game: GameLike = "SIMPLE", opening: int = 1, costs: Any = None, budget: float | None = None
) -> Iterator[Position]:
    """Starts without end, each with its own opening, dice and armies."""
    if isinstance(seed, GameLike):
        raise InputError(f"the first argument is the seed: write new_game(game={seed!r:.40})")
    rules, seed = load_game(game), check_integer("seed", seed, 0, MAX_SEED)
    opening, buyer = check_opening(rules, opening), recruiter(rules, costs, budget)

    def deal() -> Iterator[Position]:
        numbers = range(1)
        while True:
            games = buyer.games(seed, numbers) if buyer else itertools.repeat(rules)
            for each, dice in zip(games, game_seeds(seed, numbers, "pairing 0"), strict=False):
                yield opened(each, opening, dice, buyer.armoury.largest if buyer else 0)
            numbers = range(numbers.stop, numbers.stop + min(2 * len(numbers), _BLOCK))

    return deal()


def built_in(player: PlayerLike, seed: int | None = None, **options: Any) -> BuiltIn:
    """A built-in player as a function from a position to an action. With a `seed` it has luck of its own.

    It takes the rules from each position, so the `options` of `new_game` are only checked.
    """
    for name in options:
        check_choice("option", name, ("game", "opening", "costs", "budget"))
    if options:
        new_games(**options)
    return BuiltIn(load_player(player), seed)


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
