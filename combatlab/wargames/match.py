"""Games between any players, a user's own among them: the match, the market, and built-in players as functions."""

import collections
import copy
import functools
import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab import match
from combatlab.lab.contest import Columns, Duel, Played, Seat, turns
from combatlab.lab.errors import InputError, check_choice, check_integer, check_number
from combatlab.lab.kernels import UNLIMITED
from combatlab.lab.model import BuiltIn, OwnPlayer, budget_for, name_of
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seeds
from combatlab.wargames import games as batches
from combatlab.wargames.games import Player, PlayerLike, Seeds, decide, encode, load_player, play_pairs
from combatlab.wargames.model import Armoury, Army, Dealer, Position, opened
from combatlab.wargames.players.extra import MAX_PLAYOUTS, Search
from combatlab.wargames.players.war import METHOD
from combatlab.wargames.rules import definition
from combatlab.wargames.rules.definition import LIMITS, SIDES, Action, Game, GameLike, Piece, PieceType, load_game
from combatlab.wargames.rules.engine import ENDINGS, NOBODY, Integers, outcome, tabulate

_ENDINGS = np.array(["forfeit", *ENDINGS[1:]], object)


def play_games(
    player: PlayerLike,
    opponent: PlayerLike,
    game: GameLike = "SIMPLE",
    *,
    games: int = 100,
    opening: int = 1,
    seed: int = 0,
    workers: match.Workers = None,
    out: match.Out = None,
    steps: int | None = None,
    costs: Any = None,
    budget: float | None = None,
) -> pd.DataFrame:
    """A row for each game, seen from `player`. docs/agents.md has `steps`, `workers`, `out` and the shared columns.

    A player may be a function from a position to an action. `opening` is the number of random turns; 0 plays from the
    setup, as the paper does. If fewer than `games` different games exist, only those are given, with a warning.
    With `costs` (a dict or a PriceList) or a `budget`, each opening gets random armies, and a column such as
    `own_rider` or `enemy_rider` counts each type.
    """
    war = War(steps, game=game, opening=opening, costs=costs, budget=budget)
    return match.play_games(war, [player, opponent], games, seed, workers, out)


class War(Dealer, Duel):
    name, most_steps, example = "wargames", MAX_PLAYOUTS, ("AGENT1", "GUARD")

    def __init__(self, /, steps: int | None = None, **options: Any) -> None:
        Dealer.__init__(self, **options)
        prices = self.armoury and [self.budget, self.prices, self.game.factions, self.armoury.types]
        Duel.__init__(self, {"game": _text(self.game), "opening": self.opening, "prices": prices}, steps, True)

    def differ(self, one: Player, other: Player) -> bool:
        return True  # even two equal players share the seats, since an opening favours one of them

    def player(self, given: PlayerLike) -> Player:
        return _loaded(given, bool(self.steps))

    def name_of(self, player: Player) -> str:
        return "MCTS" if self.steps and player == _loaded("MCTS", True) else name_of(player)

    def function(self, player: Player) -> OwnPlayer:
        return player if callable(player) else built_in(player)

    def _different(self, players: Sequence[Player], games: int, seed: int) -> Seeds:
        """The seeds of the different starts of at least so many games. A round number of them is worth keeping."""
        rounded = 1 << (games - 1).bit_length()
        return batches.seeds_of_pairing(self.game, encode(*players), self.opening, seed, 0, rounded)

    def most_games(self, players: Sequence[Player], games: int, seed: int) -> int:
        if self.armoury or any(map(self.is_own, players)):  # where the openings run out, a function may still vary
            return games
        return min(games, 2 * len(self._different(players, games, seed)))

    def starts(self, players: Sequence[Player], games: range, seed: int) -> tuple[list[Game], Seeds]:
        """Each game's definition, with its armies, and its seed."""
        starts = range(games.start // 2, (games.stop + 1) // 2)
        which = np.arange(games.start, games.stop) // 2 - starts.start
        if self.armoury:
            bought = self.armoury.at_random(self.prices, self.budget, seed, starts)
            return [bought[n] for n in which], game_seeds(seed, starts, "pairing 0")[which]
        seeds = self._different(players, games.stop, seed)[starts.start : starts.stop]
        if len(seeds) < len(starts):
            seeds = np.concatenate([seeds, game_seeds(seed, starts[len(seeds) :], "more")])
        return [self.game] * len(games), seeds[which]

    def deal(self, players: Sequence[Player], game: int, seed: int) -> tuple[Position, int, Sequence[int]]:
        (rules,), (dice,) = self.starts(players, range(game, game + 1), seed)
        return opened(rules, self.opening, dice, self.largest_army), game % 2, _luck(dice)[:: -1 if game % 2 else 1]

    def describe(self, players: Sequence[Player], game: int, seed: int, played: Played) -> Columns:
        end, rules = played.end.state, played.end.game
        margins = np.array([[*outcome(tabulate(rules), end, played.side), end["ply"], end["ending"]]])
        columns = self._columns([rules], np.array([game]), margins)
        course = zlib.crc32(repr([played.side, played.end, *played.actions]).encode())  # tells repeated games
        return columns | {"course": [course]}

    def play_in_kernels(self, players: Sequence[Player], games: range, seed: int) -> Columns:
        each, seeds = self.starts(players, games, seed)
        numbers, pairs = np.arange(games.start, games.stop), np.tile([0, 1], (len(games), 1))
        rules = each if self.armoury else self.game
        margins = play_pairs(rules, encode(*players), pairs, numbers % 2, self.opening, seeds)
        shared = {"result": margins[:, 0] / 2, "steps": margins[:, 5], "opponent_steps": margins[:, 6]}
        return shared | self._columns(each, numbers, margins)

    def _columns(self, each: Sequence[Game], games: Integers, margins: Integers) -> Columns:
        columns: Columns = {"opening": games // 2, "score_lead": margins[:, 1], "hit_point_lead": margins[:, 2]}
        columns |= {"plies": margins[:, 3], "ending": _ENDINGS[margins[:, 4]]}
        if self.armoury:
            armies = [collections.Counter((piece.side, piece.type.name) for piece in game.pieces) for game in each]
            for enemy, whose in enumerate(("own", "enemy")):
                for name in self.armoury.names:
                    pairs = zip(armies, games, strict=True)
                    columns[f"{whose}_{name}"] = [army[(game + enemy) % 2, name] for army, game in pairs]
        return columns

    def finish(self, players: Sequence[Player], columns: Columns, games: int, seed: int) -> Columns:
        course, kept = columns.pop("course", None), len(columns["game"])
        if course is not None and not self.armoury:
            different = 2 * len(self._different(players, games, seed))
            kept = min(kept, different) if np.isin(course[different:], course[:different]).all() else kept
        if kept < games:
            message = f"these players have only {kept} different games of {self.game.name}: raise `opening` for more"
            warnings.warn(message, stacklevel=5)
        return {name: values[:kept] for name, values in columns.items()}


round_robin = match.round_robin_of(War, 100)
_text = functools.lru_cache(8)(Game.text)


def _luck(dice: np.uint64) -> list[int]:
    """A seed for each seat, from the game's."""
    return np.random.SeedSequence(int(dice)).generate_state(2, np.uint64).tolist()


def _loaded(player: PlayerLike, by_steps: bool) -> Player:
    """Under a budget of steps, the name MCTS stands for a search that spends it."""
    named = isinstance(player, str) and player.strip().upper() == "MCTS"
    return Search(MAX_PLAYOUTS) if named and by_steps else load_player(player)


def built_in(player: PlayerLike, seed: int | None = None, **options: Any) -> BuiltIn:
    """A built-in player as a function from a position to an action. With a `seed` it has luck of its own.

    It takes the rules from each position, so the `options` of `new_game` are only checked.
    """
    if options:
        Dealer(**options)
    if callable(loaded := load_player(player)):
        raise InputError(f"{name_of(loaded)} is a function already: call it as it is")
    return BuiltIn(loaded.name, Position, functools.partial(_decide, *encode(loaded, _loaded(player, True))), seed)


def _decide(usual: Any, by_steps: Any, position: Position, luck: RandomState) -> tuple[Action, int]:
    most, state = budget_for(position, None, UNLIMITED), position.state
    row = (usual if most == UNLIMITED else by_steps).copy()
    row[METHOD] = min(row[METHOD], most)  # a playout takes a step or more
    cell, target, steps = decide(tabulate(position.game), state, row, luck, most)
    return (position.cell(cell), None if target == NOBODY else position.cell(state["cell"][target])), steps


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
        self.opening, self._armoury = batches.check_opening(self.game, opening), Armoury(self.game)
        second = second_player or ("CHAMP1" if name_of(self.player) == "AGENT1" else "AGENT1")
        both = [self.player] if second_player is None else [self.player, load_player(second)]
        self._players = {name_of(each): each for each in both} | {name_of(self.player): self.player}
        self.players = tuple(self._players)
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
        chosen = self._players[check_choice("player", player or self.players[0], self.players)]
        if stats:
            stats = {check_choice("piece", name, self.stats): changes for name, changes in stats.items()}
            armoury.types = [
                {name: _changed(kind, stats.get(name, {})) for name, kind in own.items()} for own in armoury.types
            ]
        lots, results = np.random.default_rng(seed), np.full(len(first), 0.5)
        boards: tuple[dict[int, Game], ...] = {}, {}  # the games by their rows: on the board as it is, and turned
        for row, armies in enumerate(zip(first, second, strict=True)):
            turned = self._is_turned(*armies, factions[row] if factions else None)
            game = _turned(armoury.deployed(armies[::-1], lots)) if turned else armoury.deployed(armies, lots)
            sides = {piece.side for piece in game.pieces}
            if len(sides) == 2:
                boards[turned][row] = game
            elif sides:  # a side that has bought nothing, and has nothing else, has lost before the game begins
                results[row] = 0 in sides
        seeds = game_seeds(seed, range(len(first)), "market")
        for games in filter(None, boards):
            results[list(games)] = self._play(list(games.values()), chosen, seeds[list(games)])
        return results

    def _play(self, games: list[Game], player: Player, seeds: Seeds) -> Any:
        """The first side's result in each game."""
        if not callable(player):
            pairs, sides = np.zeros((len(games), 2), np.int64), np.zeros(len(games), np.int64)
            return play_pairs(games, encode(player), pairs, sides, self.opening, seeds)[:, 0] / 2
        results = []
        for game, dice in zip(games, seeds, strict=True):
            *_, (_, end) = turns(opened(game, self.opening, dice), [Seat(player, seed) for seed in _luck(dice)])
            results.append(end.result)
        return results

    def _is_turned(self, first: Army, second: Army, pair: tuple[str, str] | None) -> bool:
        """Whether the army that moves first is the second side's."""
        if pair is None:
            return not self._is_for_sale(first, second) and self._is_for_sale(second, first)
        own, other = (check_choice("faction", name, self.factions) for name in pair)
        if own == other and not self.mirrors:
            raise InputError(f"the {own} side of {self.game.name} cannot play itself: pair first with second")
        return own == SIDES[1] and not self.mirrors

    def _is_for_sale(self, *armies: Army) -> bool:
        sides = zip(armies, self._armoury.types, strict=True)
        return all(isinstance(army, Mapping) and army.keys() <= types.keys() for army, types in sides)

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
    stats = {check_choice("statistic", key, [*LIMITS, "damage"]): value for key, value in stats.items()}
    numbers: dict[str, Any] = {key: check_integer(key, stats[key], *LIMITS[key]) for key in LIMITS if key in stats}
    mean = check_number("damage", stats.get("damage", np.mean(kind.damage)), 0, definition.MAX_POINTS)
    faces = np.array(kind.damage) if any(kind.damage) else np.ones(1)
    if not np.isclose(mean * len(faces), round(mean * len(faces))):
        faces = np.tile(faces, definition.MAX_FACES // len(faces))
    running = np.round(np.cumsum(faces) * mean / faces.mean() + 1e-9)
    stretched = np.diff(running, prepend=0).clip(0, definition.MAX_POINTS).astype(int)
    return kind._replace(**numbers, damage=tuple(stretched.tolist()))
