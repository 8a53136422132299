"""Games between any players, a user's own among them, and the built-in players as functions."""

import collections
import functools
import warnings
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import match
from combatlab.lab.contest import Columns, Duel, Played, Seat, turns
from combatlab.lab.errors import InputError
from combatlab.lab.kernels import UNLIMITED
from combatlab.lab.model import BuiltIn, OwnPlayer, budget_for, name_of
from combatlab.lab.seeds import RandomState, game_seeds
from combatlab.wargames import games as batches
from combatlab.wargames.games import Player, PlayerLike, Seeds, decide, encode, load_player
from combatlab.wargames.model import Dealer, Position, opened
from combatlab.wargames.players.extra.search import MAX_PLAYOUTS, Search
from combatlab.wargames.players.war import METHOD
from combatlab.wargames.rules.definition import Action, Game, GameLike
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
        prices = self.buyer and [self.buyer.budget, self.buyer.prices, self.game.factions, self.buyer.armoury.types]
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
        if self.buyer or any(map(self.is_own, players)):  # where the openings run out, a function may still vary
            return games
        return min(games, 2 * len(self._different(players, games, seed)))

    def starts(self, players: Sequence[Player], games: range, seed: int) -> tuple[list[Game], Seeds]:
        """Each game's definition, with its armies, and its seed."""
        starts = range(games.start // 2, (games.stop + 1) // 2)
        which = np.arange(games.start, games.stop) // 2 - starts.start
        if self.buyer:
            bought = self.buyer.games(seed, starts)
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
        (each, seeds), numbers = self.starts(players, games, seed), np.arange(games.start, games.stop)
        rows, sides, pairs = encode(*players), numbers % 2, np.tile([0, 1], (len(games), 1))
        if self.buyer:
            margins = batches.play_armies(each, rows, sides.tolist(), self.opening, seeds)
        else:
            margins = batches.play_pairs(self.game, rows, pairs, sides, self.opening, seeds)
        shared = {"result": margins[:, 0] / 2, "steps": margins[:, 5], "opponent_steps": margins[:, 6]}
        return shared | self._columns(each, numbers, margins)

    def _columns(self, each: Sequence[Game], games: Integers, margins: Integers) -> Columns:
        columns: Columns = {"opening": games // 2, "score_lead": margins[:, 1], "hit_point_lead": margins[:, 2]}
        columns |= {"plies": margins[:, 3], "ending": _ENDINGS[margins[:, 4]]}
        if self.buyer:
            armies = [collections.Counter((piece.side, piece.type.name) for piece in game.pieces) for game in each]
            for enemy, whose in enumerate(("own", "enemy")):
                for name in self.buyer.armoury.names:
                    pairs = zip(armies, games, strict=True)
                    columns[f"{whose}_{name}"] = [army[(game + enemy) % 2, name] for army, game in pairs]
        return columns

    def finish(self, players: Sequence[Player], columns: Columns, games: int, seed: int) -> Columns:
        course, kept = columns.pop("course", None), len(columns["game"])
        if course is not None and not self.buyer:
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


def play_each(games: Sequence[Game], player: Player, opening: int, seeds: Seeds) -> Any:
    """The first side's result in each of some games that differ only in their armies, with one player on both sides."""
    if games and not callable(player):
        return batches.play_armies(games, encode(player, player), [0] * len(games), opening, seeds)[:, 0] / 2
    results = []
    for game, dice in zip(games, seeds, strict=True):
        *_, (_, end) = turns(opened(game, opening, dice), [Seat(player, seed) for seed in _luck(dice)])  # type: ignore[arg-type]
        results.append(end.result)
    return results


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
