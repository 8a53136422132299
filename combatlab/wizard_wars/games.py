"""Seeded games in bulk: who meets whom with which lists, and a row for each result."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.jobs import Job, simulation
from combatlab.lab.model import OwnPlayer
from combatlab.lab.runner import count_workers, run_jobs
from combatlab.lab.seeds import game_seeds
from combatlab.point_costs import budget_lists, random_lists
from combatlab.wizard_wars.options import checked_options
from combatlab.wizard_wars.players.seat import HEURISTICS
from combatlab.wizard_wars.players.table import PAPER_CALLS, Outcome, Player, Table
from combatlab.wizard_wars.rules.state import MAX_ARMY
from combatlab.wizard_wars.rules.units import (
    ALL_MATCHUPS,
    BUDGET,
    MOST_AT_RANDOM,
    MOST_BOUGHT,
    Army,
    Piece,
    Rules,
    UnitChanges,
    deploy,
    get_rules,
    unit_names,
)

ALL_PAIRINGS = tuple(itertools.product(HEURISTICS, repeat=2))
PAIRS_OF_LISTS = 1200  # in each of the paper's twelve matchups

_SIDES = ("first", "second")
_CALLS_IN_A_BATCH = 100_000  # of a decision's budget, summed over games: about half a second


@dataclass(frozen=True)
class Series:
    """Everything but the seed that decides a series of games, as plain values.

    Game g takes the matchups in turn, and moves to the next pairing of players once it has been through them all, so
    the first games of a series are a fair sample of it. After `pairs_of_lists` games of each matchup the same lists
    come round again, each with another pairing. Lists are random, or bought at `costs`; `armies` holds an army for
    either side, or None, for each game in turn. Series with different `stream` names are independent.
    """

    stream: str
    rules: str = "paper"
    units: UnitChanges | None = None
    matchups: Sequence[Sequence[str]] = ALL_MATCHUPS
    pairings: Sequence[Sequence[str]] = ALL_PAIRINGS
    calls: Sequence[int] = (PAPER_CALLS, PAPER_CALLS)
    opponent_model: str = "weakest"
    costs: Mapping[str, float] | None = None
    budget: float = BUDGET
    pairs_of_lists: int | None = None
    armies: Sequence[Sequence[Army | None]] = ((None, None),)
    search: str = "paper"
    mended: Sequence[str] = ()

    @classmethod
    def chosen(cls, first: str, second: str, options: Mapping[str, Any]) -> "Series":
        """The series that a user asks `play_games` for."""
        return cls("games", **checked_options(first, second, options))

    def job(self, games: int, seed: int, **labels: Any) -> Job:
        batch = min(200, max(1, 2 * _CALLS_IN_A_BATCH // sum(self.calls)))
        return Job(f"wizard wars {self.stream}", play_series, asdict(self), games, seed, batch, labels)

    def draw_up(self, rules: Rules, game: int, seed: int) -> "Fixture":
        lap, pair = divmod(game, self.pairs_of_lists * len(self.matchups)) if self.pairs_of_lists else (0, game)
        factions = self.matchups[game % len(self.matchups)]
        pairing = self.pairings[(pair // len(self.matchups) + lap) % len(self.pairings)]
        armies = [
            self._army(rules.roster(faction), self._seed(seed, pair, f"{side} list")) if army is None else army
            for side, faction, army in zip(_SIDES, factions, self.armies[game % len(self.armies)], strict=True)
        ]
        pieces = self.deploy(rules, armies, np.random.default_rng(self._seed(seed, game, "deployment")))
        squares = sorted(piece.square for piece in pieces)
        ids = [squares.index(piece.square) for piece in pieces] if rules.name == "author" else range(len(pieces))
        return Fixture(factions, armies, pieces, self.players(pairing), self._seed(seed, game, "play"), ids)

    def deploy(self, rules: Rules, armies: Sequence[Army], rng: np.random.Generator) -> list[Piece]:
        pieces = deploy(rules, armies, rng)
        if "author" in (self.search, self.opponent_model):  # they break ties by the author's ids
            pieces.sort(key=lambda piece: piece.square)
        return pieces

    def players(self, pairing: Sequence[str]) -> list[Player]:
        return [
            Player(name, calls, self.opponent_model, self.search, tuple(self.mended))
            for name, calls in zip(pairing, self.calls, strict=True)
        ]

    def _army(self, roster: list[str], seed: int) -> Army:
        seeds = np.array([seed], np.uint64)
        if self.costs is None:
            (counts,) = random_lists(seeds, len(roster), 0, MOST_AT_RANDOM)
        else:
            (counts,) = budget_lists(seeds, [self.costs[name] for name in roster], self.budget, MOST_BOUGHT)
        if counts.sum() >= MAX_ARMY:  # only added types of unit can make a list too long for the board
            counts = np.random.default_rng(seed).multivariate_hypergeometric(counts, MAX_ARMY - 1)
        return dict(zip(roster, counts.tolist(), strict=True))

    def _seed(self, seed: int, index: int, purpose: str) -> int:
        return int(game_seeds(seed, range(index, index + 1), f"{self.stream}: {purpose}")[0])


@dataclass(frozen=True)
class Fixture:
    """One game, ready to be played."""

    factions: Sequence[str]
    armies: Sequence[Army]
    pieces: Sequence[Piece]
    players: Sequence[Player]
    seed: int
    ids: Sequence[int]  # of the pieces; the author's run over the board row by row


@simulation("wizard_wars.series", version=2)
def play_series(games: range, seed: int, **parameters: Any) -> pd.DataFrame:
    """A row for each of these games of `Series(**parameters)`."""
    table = Table()
    return tabulate(Series(**parameters), games, seed, lambda rules, f: table.play(rules, f.pieces, f.players, f.seed))


@simulation("wizard_wars.lap", version=1)
def play_lap(games: range, seed: int, skip: int, **parameters: Any) -> pd.DataFrame:
    """The games of `play_series` after the first `skip`, numbered from 0. Its version rises with that one's."""
    rows = play_series(range(games.start + skip, games.stop + skip), seed, **parameters)
    return rows.assign(game=rows["game"] - skip)


def tabulate(series: Series, games: range, seed: int, play: Callable[[Rules, Fixture], Outcome]) -> pd.DataFrame:
    rules = get_rules(series.rules, series.units)
    units = unit_names(rules)
    rows = []
    for game in games:
        fixture = series.draw_up(rules, game, seed)
        outcome = play(rules, fixture)
        counts = [army.get(name, 0) for army in fixture.armies for name in units]
        rows.append([game, *fixture.factions, *(player.name for player in fixture.players), *outcome, *counts])
    lists = [f"{side}_{name}" for side in _SIDES for name in units]
    return pd.DataFrame(
        rows, columns=["game", "faction_1", "faction_2", "player_1", "player_2", *Outcome._fields, *lists]
    )


def play_games(
    first: str | OwnPlayer = "balanced",
    second: str | OwnPlayer = "balanced",
    *,
    games: int = 120,
    seed: int = 0,
    workers: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A row per game; `result` is 1, 0.5 or 0 for the first player.

    A player is a search with the heuristic `defensive`, `balanced` or `aggressive`, or else `strong`, `greedy`,
    `script` or `random`, or a function from a state to an action. Games with a function are played on one thread, and
    add the column `first_calls`: the first player's part of `calls`. The options are:

    - `search`: `paper`, the default, is MCTS as the paper's text has it, and `author` as the author's code does.
    - `opponent_model`: what the search expects, and what `script` does. `weakest`, the default, and `opportunist` are
      two readings of the text; `author` is the author's code.
    - `mended`: faults of that code to mend, from `first_child`, `few_attack`, `own_goal` and `retreat`.
    - `calls`: a search's forward-model calls for a decision, 4,000 by default; or a pair, one for each player.
    - `factions`: a pair, such as `("elf", "orc")`. By default the games go through all matchups in turn.
    - `costs` and `budget`: buy each list for 60 points, at these costs or those of a `PriceList`.
      By default lists have 0 to 3 of each type.
    - `armies`: a pair of fixed lists, such as `({"elf_elite": 2}, None)`; None leaves that side's list to be drawn.
    - `rules`: `paper`, the default, or `author`.
    - `units`: units to change, add or remove, such as `{"elf_ranged": {"damage": 1}, "elf_support": None}`.
      A unit of a new faction adds that faction.
    """
    if callable(first) or callable(second):
        from combatlab.wizard_wars.own_players import Referee  # which builds on this module

        count_workers(workers)
        return Referee(first, second, options).play_games(games, seed)
    return run_jobs([Series.chosen(first, second, options).job(games, seed)], workers=workers)
