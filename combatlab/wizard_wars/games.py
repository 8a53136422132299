"""Seeded games in bulk: who meets whom with which lists, and a row for each result."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.seeds import RandomState, game_seed, permute_rows
from combatlab.lab.stats import summarise, win_ratio
from combatlab.point_costs import Matches, budget_lists, can_field, random_lists
from combatlab.wizard_wars.players.seat import HEURISTICS
from combatlab.wizard_wars.players.table import (
    FAULTS,
    MAX_CALLS,
    OPPONENT_MODELS,
    PAPER_CALLS,
    PLAYERS,
    SEARCHES,
    Outcome,
    Player,
    Table,
)
from combatlab.wizard_wars.rules.state import MAX_ARMY
from combatlab.wizard_wars.rules.units import (
    ALL_MATCHUPS,
    BUDGET,
    MAX_TYPES,
    MOST_AT_RANDOM,
    MOST_BOUGHT,
    SHUFFLES,
    Army,
    Piece,
    Placed,
    Rules,
    UnitChanges,
    all_matchups,
    as_pieces,
    get_rules,
    place,
    plain_changes,
    unit_names,
)

ALL_PAIRINGS = tuple(itertools.product(HEURISTICS, repeat=2))

_OPTIONS = {
    "calls": PAPER_CALLS,
    "opponent_model": "weakest",
    "factions": None,
    "costs": None,
    "budget": BUDGET,
    "armies": (None, None),
    "rules": "paper",
    "units": None,
    "search": "paper",
    "mended": (),
}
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

    def in_both_seats(self, games: int, seed: int, **labels: Any) -> list[Job]:
        """Half of the games as they are, and half with the sides swapped; `seat` is where the first side sits."""
        sides: Any = {name: [pair[::-1] for pair in getattr(self, name)] for name in ("matchups", "pairings", "armies")}
        halves = (self, (games + 1) // 2), (replace(self, calls=self.calls[::-1], **sides), games // 2)
        return [
            replace(half, stream=f"{self.stream} {seat}", pairs_of_lists=None).job(count, seed, seat=seat, **labels)
            for seat, (half, count) in enumerate(halves)
            if count
        ]

    def draw_up(self, rules: Rules, game: int, seed: int) -> "Fixture":
        lap, pair = divmod(game, self.pairs_of_lists * len(self.matchups)) if self.pairs_of_lists else (0, game)
        factions = self.matchups[game % len(self.matchups)]
        pairing = self.pairings[(pair // len(self.matchups) + lap) % len(self.pairings)]
        counts, shuffles = np.zeros((2, len(rules.types)), np.int64), np.empty(SHUFFLES, np.int64)
        seeds = np.array([game_seed(seed, pair, f"{self.stream}: {side} list") for side in _SIDES], np.uint64)
        for side, army in enumerate(self._drawn(rules, factions, self.armies[game % len(self.armies)], seeds)):
            for name, count in army.items():
                counts[side, rules.numbers[name]] = count
        permute_rows(np.array([game_seed(seed, game, f"{self.stream}: deployment")], np.uint64), shuffles)
        placed, play = place(rules, counts, shuffles, self.by_square), game_seed(seed, game, f"{self.stream}: play")
        return Fixture(game, rules, factions, counts, placed, self.players(pairing), play)

    def fixtures(self, games: Iterable[int], seed: int) -> Iterator["Fixture"]:
        rules = get_rules(self.rules, self.units)
        return (self.draw_up(rules, game, seed) for game in games)

    @property
    def by_square(self) -> bool:
        """Whether the pieces are in the order of the author's ids, by which his players break ties."""
        return "author" in (self.search, self.opponent_model)

    def players(self, pairing: Sequence[str]) -> list[Player]:
        return [
            Player(name, calls, self.opponent_model, self.search, tuple(self.mended))
            for name, calls in zip(pairing, self.calls, strict=True)
        ]

    def _drawn(
        self, rules: Rules, factions: Sequence[str], given: Sequence[Army | None], seeds: RandomState
    ) -> Iterator[Army]:
        at_random = random_lists(seeds, MAX_TYPES, 0, MOST_AT_RANDOM).tolist()  # a shorter roster takes the first
        for side, army in enumerate(given):
            if army is None:
                roster = rules.rosters[factions[side]]
                counts = at_random[side][: len(roster)]
                if self.costs is not None:
                    costs = [self.costs[name] for name in roster]
                    (counts,) = budget_lists(seeds[side : side + 1], costs, self.budget, MOST_BOUGHT).tolist()
                if sum(counts) >= MAX_ARMY:  # only added types of unit can make a list too long for the board
                    counts = np.random.default_rng(seeds.item(side)).multivariate_hypergeometric(counts, MAX_ARMY - 1)
                army = dict(zip(roster, counts, strict=True))
            yield army


class Fixture(NamedTuple):
    """One game, ready to be played."""

    game: int
    rules: Rules
    factions: Sequence[str]
    counts: NDArray[np.int64]  # for each side and type of unit
    placed: Placed
    players: Sequence[Player]
    seed: int

    @property
    def armies(self) -> list[Army]:
        return [
            {name: own[number] for name, number in self.rules.numbers.items() if own[number]}
            for own in self.counts.tolist()
        ]

    @property
    def pieces(self) -> Sequence[Piece]:
        return as_pieces(self.rules, self.placed)

    @property
    def ids(self) -> Sequence[int]:
        """Of the pieces; the author's run over the board row by row."""
        by_square = self.rules.name == "author"
        return self.placed[:, 2].argsort().argsort().tolist() if by_square else range(len(self.placed))


@simulation("wizard_wars.series", version=2)
def play_series(games: range, seed: int, **parameters: Any) -> pd.DataFrame:
    """A row for each of these games of `Series(**parameters)`."""
    series, table, rows = Series(**parameters), Table(), []
    units = unit_names(get_rules(series.rules, series.units))
    for each in series.fixtures(games, seed):
        outcome = table.play(each.rules, each.placed, each.players, each.seed)
        counts = [army.get(name, 0) for army in each.armies for name in units]
        rows.append([each.game, *each.factions, *(player.name for player in each.players), *outcome, *counts])
    columns = ["game", "faction_1", "faction_2", "player_1", "player_2", *Outcome._fields]
    return pd.DataFrame(rows, columns=columns + [f"{side}_{name}" for side in _SIDES for name in units])


@simulation("wizard_wars.lap", version=1)
def play_lap(games: range, seed: int, skip: int, **parameters: Any) -> pd.DataFrame:
    """The games of `play_series` after the first `skip`, numbered from 0. Its version rises with that one's."""
    rows = play_series(range(games.start + skip, games.stop + skip), seed, **parameters)
    return rows.assign(game=rows["game"] - skip)


def as_matches(games: pd.DataFrame) -> Matches:
    """The rows of `play_games` in the form that `point_costs.estimate_costs` takes."""
    if not isinstance(games, pd.DataFrame) or not {"result", "faction_1", "faction_2"} <= set(games.columns):
        raise InputError("as_matches takes the table that wizard_wars.play_games returns, with all its columns")
    units = [column.removeprefix("first_") for column in games.columns if column.startswith("first_")]
    units = [unit for unit in units if f"second_{unit}" in games]
    swapped = (games["side"] == "second").to_numpy() if "side" in games else np.zeros(len(games), bool)
    lists = np.array([games[[f"{side}_{unit}" for unit in units]] for side in _SIDES])
    factions = games[["faction_1", "faction_2"]].to_numpy(str).T
    for both in (lists, factions):  # a row is seen from the first player, and a match from the first seat
        both[:, swapped] = both[::-1, swapped]
    return Matches(units, lists[0], lists[1], games["result"].mask(swapped, lambda won: 1 - won), *factions)


def duel_summary(games: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each group of games `in_both_seats`: the first side's win rate in per cent, and the share of draws."""
    scored = games.assign(score=games["result"].where(games["seat"] == 0, 1 - games["result"]))
    drawn = games.assign(drawn=games["result"] == 0.5).groupby(by, sort=False)["drawn"].mean()
    summary = summarise(scored, by, "score", lambda scores: win_ratio(scores).percent())
    return summary.assign(stalemates=drawn.to_numpy())


def checked_options(first: str, second: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Series`."""
    chosen: dict[str, Any] = _OPTIONS | {check_choice("option", name, _OPTIONS): options[name] for name in options}
    rules = get_rules(chosen["rules"], chosen["units"])
    calls = chosen["calls"] if isinstance(chosen["calls"], list | tuple) else [chosen["calls"]] * 2
    armies = [
        None if army is None else checked_army(army, rules)
        for army in checked_pair("armies", (None, None) if chosen["armies"] is None else chosen["armies"])
    ]
    matchups = _matchups(chosen["factions"], armies, rules)
    buyers = {faction for pair in matchups for faction, army in zip(pair, armies, strict=True) if army is None}
    if (budget := check_number("budget", chosen["budget"])) <= 0:
        raise InputError(f"budget must be a number above 0, not {chosen['budget']!r}")
    search = check_choice("search", chosen["search"], SEARCHES)
    model = check_choice("opponent model", chosen["opponent_model"], OPPONENT_MODELS)
    return {
        "rules": rules.name,
        "units": plain_changes(chosen["units"]),
        "matchups": matchups,
        "pairings": [[check_choice("player", name, PLAYERS) for name in (first, second)]],
        "calls": [check_integer("calls", each, 1, MAX_CALLS) for each in checked_pair("calls", calls)],
        "opponent_model": model,
        "search": search,
        "mended": _checked_faults(chosen["mended"], search, model),
        "costs": None if chosen["costs"] is None else _checked_costs(chosen["costs"], budget, sorted(buyers), rules),
        "budget": budget,
        "armies": [armies],
    }


def checked_pair(name: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f"{name} must be a pair, one for each player, not {value!r}")
    return value


def _checked_faults(faults: Any, search: str, model: str) -> list[str]:
    faults = [faults] if isinstance(faults, str) else faults
    if not isinstance(faults, list | tuple | set | frozenset):
        raise InputError(f"mended must be a list of faults from {', '.join(FAULTS)}, not {faults!r}")
    named = {check_choice("fault", fault, FAULTS) for fault in faults}
    for fault in sorted(named):
        option, value = ("search", search) if fault == "first_child" else ("opponent_model", model)
        if value != "author":
            raise InputError(f"{fault} is a fault of the author's code: to mend it, also give {option}='author'")
    return [fault for fault in FAULTS if fault in named]


def _by_unit(name: str, values: Any, rules: Rules) -> dict[str, Any]:
    if not isinstance(values, Mapping | pd.Series):
        raise InputError(f"{name} must map units to numbers, as in {{'elf_elite': 2}}, not {type(values).__name__}")
    return {check_choice("unit", unit, unit_names(rules)): value for unit, value in values.items()}


def checked_army(army: Any, rules: Rules) -> Army:
    counts = {unit: check_integer(unit, n, 0, MAX_ARMY - 1) for unit, n in _by_unit("an army", army, rules).items()}
    counts = {unit: count for unit, count in counts.items() if count}
    if len({rules.units[unit].faction for unit in counts}) > 1:
        raise InputError(f"an army's units must all be of one faction, and these are not: {', '.join(counts)}")
    return counts


def _matchups(factions: Any, armies: Sequence[Army | None], rules: Rules) -> list[Sequence[str]]:
    """The matchups asked for that the fixed armies allow."""
    asked: Sequence[Sequence[str]] = all_matchups(rules.factions)
    if factions is not None:
        asked = [[check_choice("faction", name, rules.factions) for name in checked_pair("factions", factions)]]
    fitting = [
        pair
        for pair in asked
        if all(set(army or ()) <= set(rules.roster(faction)) for faction, army in zip(pair, armies, strict=True))
    ]
    if not fitting:
        raise InputError("an army's units must all be of one faction, and of the one that factions names for its side")
    return fitting


def _checked_costs(costs: Any, budget: float, factions: Sequence[str], rules: Rules) -> dict[str, float]:
    costs = costs if isinstance(costs, pd.Series) else getattr(costs, "costs", costs)  # a price list holds them
    prices = {unit: check_number(f"the cost of {unit}", cost) for unit, cost in _by_unit("costs", costs, rules).items()}
    for faction in factions:
        if missing := [unit for unit in rules.roster(faction) if unit not in prices]:
            raise InputError(f"costs lacks {', '.join(missing)}: give a cost, or 0 to leave a unit out")
        if not can_field([prices[unit] for unit in rules.roster(faction)], budget):
            raise InputError(f"a budget of {budget:g} buys no {faction} unit: raise it, or lower the costs")
    return prices
