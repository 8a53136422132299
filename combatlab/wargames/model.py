"""What a program needs to play a war game itself: its start, and the built-in players as functions."""

import itertools
from collections.abc import Iterator
from typing import Any

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wargames.games import check_opening, opened, recruiter
from combatlab.wargames.roster import BuiltIn, PlayerLike, load_player
from combatlab.wargames.rules.position import Position
from combatlab.wargames.rules.reading import GameLike, load_game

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
