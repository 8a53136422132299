"""Bought armies in a war game, as the `play` of `point_costs.balance`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wargames.games import PlayerLike, check_opening, load_player
from combatlab.wargames.model import play_each
from combatlab.wargames.rules.armies import Armoury, Army
from combatlab.wargames.rules.definition import SIDES, GameLike, load_game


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
