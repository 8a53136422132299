"""Bought armies in a war game, as the `play` of `point_costs.balance`."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number
from combatlab.lab.model import name_of
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.wargames.games import Armoury, Army, PlayerLike, check_opening, load_player
from combatlab.wargames.match import play_each
from combatlab.wargames.rules import definition
from combatlab.wargames.rules.definition import LIMITS, SIDES, Game, GameLike, Piece, PieceType, load_game


class Market:
    """Plays bought armies, with `player` on both sides, as in `point_costs.balance(market, market.factions)`.

    `factions` are the definition's. Without any they are the `first` side and the `second`, or `either` if both may
    buy the same. `room` is the most pieces that each can deploy. `balance` shows which prices move under the second of
    `players`, and `price_formula` varies `stats`, in which `damage` is the mean of the die.
    """

    def __init__(
        self, game: GameLike, player: PlayerLike = "AGENT1", *, second_player: PlayerLike | None = "", opening: int = 1
    ) -> None:
        self.game, self.player = load_game(game), load_player(player)
        self.opening, self._armoury = check_opening(self.game, opening), Armoury(self.game)
        second = second_player or ("CHAMP1" if name_of(self.player) == "AGENT1" else "AGENT1")
        both = [self.player] if second_player is None else [self.player, load_player(second)]
        self._players = {name_of(each): each for each in both[::-1]}
        self.players = tuple(self._players)[::-1]
        offers, rooms = [list(types) for types in self._armoury.types], list(map(len, self._armoury.cells))
        self.mirrors = offers[0] == offers[1]  # else a faction is a side of the board, and cannot meet itself
        if self.mirrors:
            self.factions = dict(self.game.factions) or {"either": offers[0]}
            self.room = dict.fromkeys(self.factions, min(rooms))
        else:
            self.factions, self.room = dict(zip(SIDES, offers, strict=True)), dict(zip(SIDES, rooms, strict=True))
        self.stats = {
            name: {key: getattr(kind, key) for key in LIMITS} | {"damage": sum(kind.damage) / len(kind.damage)}
            for name, kind in (self._armoury.types[0] | self._armoury.types[1]).items()
        }

    def __call__(self, first: Army, second: Army, seed: int = 0) -> float:
        """1, 0.5 or 0 for the first army, which moves first."""
        return float(self.many([first], [second], seed=seed)[0])

    def many(
        self,
        first: Sequence[Army],
        second: Sequence[Army],
        factions: Sequence[tuple[str, str]] | None = None,
        seed: int = 0,
        stats: Mapping[str, Mapping[str, Any]] | None = None,
        player: str | None = None,
    ) -> NDArray[np.float64]:
        """The result of each `first` army, which moves first, in one game against its `second`.

        `factions` says whose they are. `stats`, and one of `players`, replace the market's own for these games.
        """
        seed, armoury = check_integer("seed", seed, 0, MAX_SEED), copy.copy(self._armoury)
        if len(first) != len(second) or (factions is not None and len(factions) != len(first)):
            raise InputError("give as many second armies, and pairs of factions, as first armies")
        if stats:
            armoury.types = [
                {name: _changed(kind, stats.get(name, {})) for name, kind in own.items()} for own in armoury.types
            ]
        pairs: Sequence[tuple[str, str] | None] = factions or [None] * len(first)
        turned = np.array([self._is_turned(*each) for each in zip(first, second, pairs, strict=True)], bool)
        lots = np.random.default_rng(seed)
        games = [
            _turned(armoury.deployed(armies[::-1], lots)) if turn else armoury.deployed(armies, lots)
            for *armies, turn in zip(first, second, turned, strict=True)
        ]
        # A side that has bought nothing, and has nothing else, has lost before the game begins.
        present = np.array([[any(p.side == side for p in game.pieces) for side in (0, 1)] for game in games], bool)
        present = present.reshape(-1, 2)
        results, fought = 0.5 + present @ np.array([0.5, -0.5]), present.all(axis=1)
        seeds, chosen = game_seeds(seed, range(len(games)), "market"), self._players[player or self.players[0]]
        for rows in (np.flatnonzero(fought & turned), np.flatnonzero(fought & ~turned)):  # each has its own board
            results[rows] = play_each([games[row] for row in rows], chosen, self.opening, seeds[rows])
        return results

    def _is_turned(self, first: Army, second: Army, pair: tuple[str, str] | None) -> bool:
        """Whether the army that moves first is the second side's."""
        if pair is None:
            fits = [
                all(
                    isinstance(army, Mapping) and army.keys() <= own.keys()
                    for army, own in zip(armies, self._armoury.types, strict=True)
                )
                for armies in ((first, second), (second, first))
            ]
            return fits == [False, True]
        own, other = (check_choice("faction", name, self.factions) for name in pair)
        if own == other and not self.mirrors:
            raise InputError(f"the {own} side of {self.game.name} cannot play itself: pair first with second")
        return own == SIDES[1] and not self.mirrors

    def __repr__(self) -> str:
        return f"<Market of {self.game.name}, played by {name_of(self.player)}: {self.factions}>"


def _turned(game: Game) -> Game:
    """The same position with the second side to move first: the board is turned round, and the sides change names."""
    board = game.board
    if game.geometry == "offset" and len(board) % 2:  # only an even number of rows keeps its shape when turned
        board += ((definition.Terrain("edge", "|", None, 0),) * game.columns,)
    last = len(board) - 1, game.columns - 1
    pieces = (Piece(1 - side, kind, last[0] - row, last[1] - column) for side, kind, row, column in game.pieces[::-1])
    return replace(game, board=tuple(row[::-1] for row in board[::-1]), pieces=tuple(pieces))


def _changed(kind: PieceType, stats: Mapping[str, Any]) -> PieceType:
    """The type with other statistics. Its die keeps its shape, and is stretched to the mean that `damage` gives."""
    numbers: dict[str, Any] = {key: check_integer(key, stats[key], *LIMITS[key]) for key in LIMITS if key in stats}
    mean = check_number("damage", stats.get("damage", np.mean(kind.damage)), 0, definition.MAX_POINTS)
    faces = np.array(kind.damage) if any(kind.damage) else np.ones(1)
    if not np.isclose(mean * len(faces), round(mean * len(faces))):
        faces = np.tile(faces, definition.MAX_FACES // len(faces))
    running = np.round(np.cumsum(faces) * mean / faces.mean() + 1e-9)
    stretched = np.diff(running, prepend=0).clip(0, definition.MAX_POINTS).astype(int)
    return kind._replace(**numbers, damage=tuple(stretched.tolist()))
