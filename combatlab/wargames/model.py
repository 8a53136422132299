"""What a program needs to play a war game itself: its start, the built-in players as functions, and bought armies."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wargames.games import check_opening, opened, play_each, recruiter
from combatlab.wargames.roster import BuiltIn, PlayerLike, load_player
from combatlab.wargames.rules.armies import Armoury, Army
from combatlab.wargames.rules.definition import SIDES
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


class Market:
    """Plays bought armies, with `player` on both sides, as in `point_costs.balance(market, market.factions)`.

    `factions` has what the `first` side and the `second` may buy, or one faction, `either`, if that is the same.
    `room` is the most pieces that each can deploy.
    """

    mirrors = False  # a faction is a side of the board, so it cannot meet itself

    def __init__(self, game: GameLike, player: PlayerLike = "AGENT1", *, opening: int = 1) -> None:
        self.game, self.player = load_game(game), load_player(player)
        self.opening, self._armoury = check_opening(self.game, opening), Armoury(self.game)
        offers, rooms = [list(types) for types in self._armoury.types], map(len, self._armoury.cells)
        if offers[0] == offers[1]:
            self.factions, self.room, self.mirrors = {"either": offers[0]}, {"either": min(rooms)}, True
        else:
            self.factions, self.room = dict(zip(SIDES, offers, strict=True)), dict(zip(SIDES, rooms, strict=True))

    def __call__(self, first: Army, second: Army, seed: int = 0) -> float:
        """1, 0.5 or 0 for the first side's army."""
        return float(self.many([first], [second], seed=seed)[0])

    def many(
        self,
        first: Sequence[Army],
        second: Sequence[Army],
        factions: Sequence[tuple[str, str]] | None = None,
        seed: int = 0,
    ) -> NDArray[np.float64]:
        """The result of each `first` army in one game against its `second`. `factions` says whose they are."""
        seed = check_integer("seed", seed, 0, MAX_SEED)
        if len(first) != len(second) or (factions is not None and len(factions) != len(first)):
            raise InputError("give as many second armies, and pairs of factions, as first armies")
        turned = np.zeros(len(first), bool)
        for row, pair in enumerate(() if factions is None else factions):
            own, other = (check_choice("faction", name, self.factions) for name in pair)
            if own == other and not self.mirrors:
                raise InputError(f"the {own} side of {self.game.name} cannot play itself: pair first with second")
            turned[row] = own == SIDES[1]
        lots = np.random.default_rng(seed)
        games = [
            self._armoury.deployed(armies[::-1] if turn else armies, lots)
            for *armies, turn in zip(first, second, turned, strict=True)
        ]
        # A side that has bought nothing, and has nothing else, has lost before the game begins.
        present = np.array([[any(p.side == side for p in game.pieces) for side in (0, 1)] for game in games], bool)
        present = present.reshape(-1, 2)
        results, fought = 0.5 + present @ np.array([0.5, -0.5]), present.all(axis=1)
        seeds = game_seeds(seed, range(int(fought.sum())), "market")
        games = [games[row] for row in np.flatnonzero(fought)]
        results[fought] = play_each(games, (self.player, self.player), [0] * len(games), self.opening, seeds)[:, 0] / 2
        return np.where(turned, 1 - results, results)

    def __repr__(self) -> str:
        return f"<Market of {self.game.name}, played by {self.player.name}: {self.factions}>"
