"""Seeded games of the built-in players in bulk: who meets whom with which lists, and a row for each result."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number
from combatlab.lab.jobs import Job, simulation
from combatlab.lab.runner import count_workers, threads
from combatlab.lab.seeds import MAX_SEED, below, game_seed, game_seeds, permute_rows
from combatlab.lab.stats import summarise, win_ratio
from combatlab.point_costs import Matches, budget_lists, can_field
from combatlab.wizard_wars.players import table
from combatlab.wizard_wars.players.seat import HEURISTICS
from combatlab.wizard_wars.players.table import FAULTS, PAPER_CALLS, PLAYERS, Player, Table
from combatlab.wizard_wars.rules.state import MAX_ARMY
from combatlab.wizard_wars.rules.units import SHUFFLES, Army, Placed, Rules, UnitChanges, deploy, get_rules

BUDGET = 60
MOST_AT_RANDOM, MOST_BOUGHT = 3, 5  # of one type
ROOM = MAX_ARMY - 1  # the most units in a list


def _all_matchups(factions: Collection[str]) -> list[Sequence[str]]:
    """Both seatings of each two factions, and then, as in the paper, each mirror match twice."""
    return [*itertools.permutations(factions, 2), *2 * [(faction, faction) for faction in factions]]


ALL_MATCHUPS = tuple(_all_matchups(get_rules().rosters))
RIVALS, MIRRORS = ALL_MATCHUPS[:6], ALL_MATCHUPS[6:9]
ALL_PAIRINGS = tuple(itertools.product(HEURISTICS, repeat=2))

_HOW_OPTIONS = ("calls", "search", "opponent_model", "mended", "rules", "units")  # how a game is played
_LIST_OPTIONS = ("factions", "armies", "costs", "budget")  # and with which lists
_SIDES = ("first", "second")
_CALLS_IN_A_BATCH = 100_000  # of a decision's budget, summed over games: about half a second
_BLOCK = 50  # games of a market that share a generator for their deployments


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

    @cached_property
    def rule_set(self) -> Rules:
        return get_rules(self.rules, self.units)

    @property
    def by_square(self) -> bool:
        """Whether the pieces are in the order of the author's ids, by which his players break ties."""
        return "author" in (self.search, self.opponent_model)

    def players(self, pairing: Sequence[str]) -> list[Player]:
        options = self.opponent_model, self.search, tuple(self.mended)
        return [Player(name, calls, *options) for name, calls in zip(pairing, self.calls, strict=True)]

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

    def draw_up(self, game: int, seed: int) -> "Fixture":
        lap, pair = divmod(game, self.pairs_of_lists * len(self.matchups)) if self.pairs_of_lists else (0, game)
        factions = self.matchups[game % len(self.matchups)]
        pairing = self.pairings[(pair // len(self.matchups) + lap) % len(self.pairings)]
        armies = [
            self._list(faction, game_seed(seed, pair, f"{self.stream}: {side} list")) if army is None else army
            for side, faction, army in zip(_SIDES, factions, self.armies[game % len(self.armies)], strict=True)
        ]
        shuffles = np.empty(SHUFFLES, np.int64)
        permute_rows(np.array([game_seed(seed, game, f"{self.stream}: deployment")], np.uint64), shuffles)
        pieces = deploy(self.rule_set, armies, shuffles, self.by_square)
        return Fixture(self.rule_set, factions, armies, pieces, pairing, game_seed(seed, game, f"{self.stream}: play"))

    def _list(self, faction: str, seed: int) -> Army:
        roster, luck = self.rule_set.rosters[faction], np.array([seed], np.uint64)
        if self.costs is None:
            counts = [below(luck, MOST_AT_RANDOM + 1) for _ in roster]
        else:
            (counts,) = budget_lists(luck, [self.costs[name] for name in roster], self.budget, MOST_BOUGHT).tolist()
        if sum(counts) > ROOM:  # only added types of unit can make a list too long for the board
            counts = np.random.default_rng(seed).multivariate_hypergeometric(counts, ROOM).tolist()
        return dict(zip(roster, counts, strict=True))

    def columns(self, *measures: str) -> list[str]:
        """The headings of a `Fixture.row` with these measures."""
        lists = [f"{side}_{name}" for side in _SIDES for name in self.rule_set.names]
        return ["faction_1", "faction_2", "player_1", "player_2", *measures, *lists]


class Fixture(NamedTuple):
    """One game, ready to be played. Its pairs are in the order of the seats."""

    rules: Rules
    factions: Sequence[str]
    armies: Sequence[Army]
    pieces: Placed
    pairing: Sequence[str]
    seed: int

    def row(self, side: int, players: Sequence[str], *measures: float) -> list[Any]:
        """The game as the first of `players` sees it, who had this `side`."""
        lists = [self.armies[seat].get(name, 0) for seat in (side, 1 - side) for name in self.rules.names]
        return [self.factions[side], self.factions[1 - side], *players, *measures, *lists]


@simulation("wizard_wars.series", version=2)
def play_series(games: range, seed: int, **parameters: Any) -> pd.DataFrame:
    """A row for each of these games of `Series(**parameters)`."""
    series, board, rows = Series(**parameters), Table(), []
    for game in games:
        fixture = series.draw_up(game, seed)
        outcome = board.play(fixture.rules, fixture.pieces, series.players(fixture.pairing), fixture.seed)
        rows.append([game, *fixture.row(0, fixture.pairing, *outcome)])
    return pd.DataFrame(rows, columns=["game", *series.columns(*table.Outcome._fields)])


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


class Market:
    """Plays lists against each other, with `player` on both sides: `point_costs.balance(market, market.factions)`.

    `options` are those of `play_games` that concern the rules and the player. A list maps units to counts.
    `balance` shows which prices move under the second of `players`, and `price_formula` varies `stats`.
    """

    room = ROOM

    def __init__(
        self, player: str = "greedy", *, second_player: str | None = "", workers: int | None = None, **options: Any
    ) -> None:
        for name in options:
            check_choice("option", name, _HOW_OPTIONS)
        self._series, self._workers = Series("market", **checked_options(options)), count_workers(workers)
        player = check_choice("player", player, PLAYERS)
        second = check_choice("player", second_player or ("script" if player == "greedy" else "greedy"), PLAYERS)
        self.players = (player,) if second_player is None or second == player else (player, second)
        rules = self._series.rule_set
        self.factions = {faction: list(roster) for faction, roster in rules.rosters.items()}
        self.stats = {name: asdict(rules.units[name]) for name in rules.names}
        for statistics in self.stats.values():
            del statistics["faction"]

    def __call__(self, first: Army, second: Army, seed: int = 0) -> float:
        """One game: 1, 0.5 or 0 for the first list, which moves first."""
        return float(self.many([first], [second], seed=seed)[0])

    def many(
        self,
        first: Sequence[Army],
        second: Sequence[Army],
        factions: object = None,
        seed: int = 0,
        stats: Mapping[str, Mapping[str, Any]] | None = None,
        player: str | None = None,
    ) -> np.ndarray:
        """The first list's result in a game of each pair. Lists name their own units, so `factions` is not read.

        `stats` and `player` replace the market's own for these games.
        """
        if len(first) != len(second):
            raise InputError(f"give as many second lists as first ones, not {len(second)} and {len(first)}")
        series, units = self._series, dict(self._series.units or {})
        units |= {name: {**(units.get(name) or {}), **changes} for name, changes in (stats or {}).items()}
        rules = get_rules(series.rules, units)
        players = series.players([check_choice("player", player or self.players[0], PLAYERS)] * 2)
        seeds = game_seeds(check_integer("seed", seed, 0, MAX_SEED), range(len(first)), "market").tolist()
        different = {repr(army): army for army in (*first, *second)}  # most lists come many times
        known = {text: _checked_army(army, rules) for text, army in different.items()}
        in_order = np.indices(SHUFFLES)[1]

        def play_block(start: int) -> list[float]:
            board, rng, results = Table(), np.random.default_rng(seeds[start]), []
            for game in range(start, min(start + _BLOCK, len(seeds))):
                armies = known[repr(first[game])], known[repr(second[game])]
                pieces = deploy(rules, armies, rng.permuted(in_order, axis=1), series.by_square)
                results.append(board.play(rules, pieces, players, seeds[game]).result)
            return results

        with threads(self._workers) as pool:
            return np.array([*itertools.chain(*pool.map(play_block, range(0, len(seeds), _BLOCK)))])


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `play_games` as the fields of a `Series`."""
    chosen: dict[str, Any] = vars(Series("")) | {"factions": None, "armies": None}  # the defaults
    chosen |= {check_choice("option", name, _HOW_OPTIONS + _LIST_OPTIONS): options[name] for name in options}
    rules = get_rules(chosen["rules"], chosen["units"])
    calls = chosen["calls"] if isinstance(chosen["calls"], list | tuple) else [chosen["calls"]] * 2
    given = (None, None) if chosen["armies"] is None else _checked_pair("armies", chosen["armies"])
    armies = [None if army is None else _checked_army(army, rules) for army in given]
    matchups = _matchups(chosen["factions"], armies, rules)
    buyers = {faction for pair in matchups for faction, army in zip(pair, armies, strict=True) if army is None}
    if (budget := check_number("budget", chosen["budget"])) <= 0:
        raise InputError(f"budget must be a number above 0, not {chosen['budget']!r}")
    search = check_choice("search", chosen["search"], table.SEARCHES)
    model = check_choice("opponent model", chosen["opponent_model"], table.OPPONENT_MODELS)
    return {
        "rules": rules.name,
        "units": rules.changes,
        "matchups": matchups,
        "calls": [check_integer("calls", each, 1, table.MAX_CALLS) for each in _checked_pair("calls", calls)],
        "opponent_model": model,
        "search": search,
        "mended": _checked_faults(chosen["mended"], search, model),
        "costs": None if chosen["costs"] is None else _checked_costs(chosen["costs"], budget, sorted(buyers), rules),
        "budget": budget,
        "armies": [armies],
    }


def _checked_pair(name: str, value: Any) -> Sequence[Any]:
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
    return {check_choice("unit", unit, rules.names): value for unit, value in values.items()}


def _checked_army(army: Any, rules: Rules) -> Army:
    counts = {unit: check_integer(unit, n, 0, ROOM) for unit, n in _by_unit("an army", army, rules).items()}
    counts = {unit: count for unit, count in counts.items() if count}
    if len({rules.units[unit].faction for unit in counts}) > 1:
        raise InputError(f"an army's units must all be of one faction, and these are not: {', '.join(counts)}")
    if sum(counts.values()) > ROOM:
        raise InputError(f"an army holds at most {ROOM} units beside its king, not {sum(counts.values())}")
    return counts


def _matchups(factions: Any, armies: Sequence[Army | None], rules: Rules) -> list[Sequence[str]]:
    """The matchups asked for that the fixed armies allow."""
    matchups = _all_matchups(rules.rosters)
    if factions is not None:
        matchups = [[check_choice("faction", name, rules.rosters) for name in _checked_pair("factions", factions)]]
    for side, army in enumerate(armies):
        matchups = [pair for pair in matchups if set(army or ()) <= set(rules.rosters[pair[side]])]
    if not matchups:
        raise InputError("an army's units must all be of one faction, and of the one that factions names for its side")
    return matchups


def _checked_costs(costs: Any, budget: float, factions: Sequence[str], rules: Rules) -> dict[str, float]:
    costs = costs if isinstance(costs, pd.Series) else getattr(costs, "costs", costs)  # a price list holds them
    prices = {unit: check_number(f"the cost of {unit}", cost) for unit, cost in _by_unit("costs", costs, rules).items()}
    for faction in factions:
        if missing := [unit for unit in rules.rosters[faction] if unit not in prices]:
            raise InputError(f"costs lacks {', '.join(missing)}: give a cost, or 0 to leave a unit out")
        if not can_field([prices[unit] for unit in rules.rosters[faction]], budget):
            raise InputError(f"a budget of {budget:g} buys no {faction} unit: raise it, or lower the costs")
    return prices
