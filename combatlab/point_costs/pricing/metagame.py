"""The best lists, which test prices as random ones cannot: one faction's, and the equilibrium of all.

That is of the list-building game, in which both players choose a list at once and then the lists fight.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from combatlab.lab import stats, tables
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.matrix_game import MatrixGame, solve_matrix_game
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.point_costs.lists import MAX_COUNT, ROUNDING, Lists, budget_lists, checked_costs
from combatlab.point_costs.matches import Floats, Rows, checked_results, totals
from combatlab.point_costs.pricing.page import Section
from combatlab.point_costs.pricing.referee import Referee, Roster
from combatlab.point_costs.pricing.search import Flaw, Forecast, Rated, Search

_RATE = ["win_rate", "low", "high", "games"]
EVEN, _WORTH_FIELDING = 5, 45  # in per cent: a fair matchup's gap from 50, and the least score of a viable list
_ENOUGH_GAMES = 100  # behind a score, for an interval of ten points either way
_MOST_COMPARED = 6
_TASTES, _LISTS_PER_TASTE = 500, 4
_SHORTLIST = 100  # lists of each faction, about
_MOST_COUNTED = 5000
_TINY = 1e-9
_REPLIES = 4  # added at a time, which takes fewer rounds than one
_ROUNDS = 14
_PLAYOFF = 4  # the last rounds try no new prices, but test those that look best, which may have been lucky
_VIABLE = 48.0  # the aim for each unit's best list; it leaves room for the forecast's error
_RANDOM_LISTS_TOO = 0.02  # beside the equilibrium, 7 points between random lists weigh as much as 1 between the best


@dataclass(frozen=True)
class BestList:
    """The list that the search chose, and its score in per cent over games that the search never saw."""

    counts: tuple[int, ...]
    cost: float
    win_rate: float
    low: float  # a 95% interval
    high: float
    games: int
    candidates: int


def full_lists(
    costs: ArrayLike, budget: float, cap: int = 5, seed: int = 0, room: int | None = None, most: int = 200_000
) -> Lists:
    """Every list within the budget and `room` to which nothing can be added, or a varied sample if over `most`."""
    prices, cap = checked_costs(costs, budget), check_integer("cap", cap, 1, MAX_COUNT)
    lists, left = np.zeros((1, 0), np.int64), np.array([budget * (1 + ROUNDING)])
    room = room or cap * len(prices)
    for price in prices:
        affordable = np.minimum(left // price, cap).astype(np.int64) if price > 0 else 0
        choices = np.minimum(affordable, room - lists.sum(axis=1)) + 1
        if choices.sum() > most:
            return _varied_lists(prices, budget, cap, room, seed)
        parent = np.repeat(np.arange(len(lists)), choices)
        count = np.arange(len(parent)) - (np.cumsum(choices) - choices)[parent]
        lists, left = np.column_stack([lists[parent], count]), left[parent] - count * price
    could_grow = ((lists < cap) & (prices > 0) & (prices <= left[:, None])).any(axis=1) & (lists.sum(axis=1) < room)
    return lists[~could_grow]


def _varied_lists(prices: Floats, budget: float, cap: int, room: int, seed: int) -> Lists:
    """Lists bought by players with strong tastes, since a list that exploits a price is a lopsided one."""
    seeds = game_seeds(seed, range(_TASTES * _LISTS_PER_TASTE), "varied lists").reshape(_TASTES, -1)
    tastes = np.random.default_rng(seed).lognormal(0, 3, (_TASTES, len(prices)))
    bought = [budget_lists(each, prices, budget, cap, taste, room) for each, taste in zip(seeds, tastes, strict=True)]
    return np.unique(np.vstack(bought), axis=0)


def best_list(
    costs: ArrayLike,
    budget: float,
    play: Callable[[Lists, int], ArrayLike],
    search_games: int = 2000,
    test_games: int = 500,
    cap: int = 5,
    seed: int = 0,
) -> BestList:
    """The best of one faction's full lists, by successive halving (Karnin, Koren and Somekh, 2013).

    `play(lists, stage)` plays one game for each row of `lists`, against any opponents, and returns that list's results
    (1, 0.5 or 0). It must play fresh games for each `stage`, which counts from 0. A list's rows are consecutive and
    even in number, so that even rows can take the first seat. The last stage is the test of the winner, whose score is
    thus free of the luck that made it win. If `search_games` is too few to try every list, a random share is tried.
    """
    search_games = check_integer("search_games", search_games, 4, MAX_GAMES)
    test_games = check_integer("test_games", test_games, 2, MAX_GAMES)
    seed = check_integer("seed", seed, 0, 2 * MAX_SEED + 1)
    if not callable(play):
        raise InputError("play must be a function, as in play(lists, stage), that returns a result for each list")
    lists = np.random.default_rng(seed).permutation(full_lists(costs, budget, cap, seed))
    while 2 * len(lists) * _stages(len(lists)) > search_games:
        lists = lists[:-1]
    candidates, stages = len(lists), _stages(len(lists))

    def results(lists: Lists, games_each: int, stage: int) -> Floats:
        played = play(np.repeat(lists, games_each, axis=0), stage)
        return checked_results(played, len(lists) * games_each, steps=False).reshape(len(lists), games_each)

    points = np.zeros(candidates)
    for stage in range(stages):
        points += results(lists, search_games // (2 * stages * len(lists)) * 2, stage).sum(axis=1)
        kept = np.argsort(-points, kind="stable")[: math.ceil(len(lists) / 2)]
        lists, points = lists[kept], points[kept]
    scores = results(lists, test_games + test_games % 2, stages)[0]
    rate, low, high, _ = stats.win_ratio(scores).percent()
    cost = float(lists[0] @ np.asarray(costs, np.float64))
    return BestList(tuple(lists[0].tolist()), cost, rate, low, high, len(scores), candidates)


def _stages(candidates: int) -> int:
    return math.ceil(math.log2(candidates))


def _metagames(forecast: Forecast, mirrors: bool) -> Callable[[Floats], "Metagame"]:
    """The list-building game at any prices, as the forecast stands now."""
    roster = forecast.roster

    @cache
    def shortlist(faction: int, prices: tuple[float, ...]) -> Rated:
        """Every list to which nothing can be added; of very many, the best with each number of each unit."""
        counts = full_lists(prices, roster.budget, roster.cap, room=roster.room[faction], most=_MOST_COUNTED)
        lists = forecast.rate(roster.armies(faction, counts))
        if len(counts) <= _SHORTLIST:
            return lists
        order = np.argsort(-lists.rating, kind="stable")
        kinds = [order[column == count] for column in counts[order].T for count in np.unique(column)]
        each = max(1, _SHORTLIST // len(kinds))
        kept = np.unique(np.concatenate([order[: _SHORTLIST // 4], *(kind[:each] for kind in kinds)]))
        return Rated(*(column[kept] for column in lists))

    def at(prices: Floats) -> Metagame:
        parts = [shortlist(faction, tuple(prices[own])) for faction, own in enumerate(roster.columns)]
        return Metagame(forecast, Rated(*map(np.concatenate, zip(*parts, strict=True))), mirrors)

    return at


class Metagame:
    """One such game, solved. A mix has a chance for each of `lists`.

    `duels` has, for each pair of factions, the best mix of each against the other. `mix` is the equilibrium when
    players also choose their faction. Where a faction cannot meet itself there is no such choice, and `mix` pools the
    duels. `fields` has the mix that each faction must face.
    """

    def __init__(self, forecast: Forecast, lists: Rated, mirrors: bool) -> None:
        self.roster, self.lists, self.scores = forecast.roster, lists.armies, forecast.table(lists)
        self.faction = self.roster.faction_of(self.lists)
        self.members = [np.flatnonzero(self.faction == each) for each in range(len(self.roster.factions))]
        self.duels = [self._duel(self.members[one], self.members[other]) for one, other in self.roster.pairs]
        if mirrors:
            self.mix = double_oracle(self.scores)[0]
            self.fields = np.tile(self.mix, (len(self.members), 1))
        else:
            self.fields = np.zeros((len(self.members), len(self.lists)))
            for (one, other), (ours, theirs) in zip(self.roster.pairs, self.duels, strict=True):
                self.fields[[one, other]] += np.array([theirs, ours]) / (len(self.members) - 1)
            self.mix = self.fields.mean(axis=0)
        # The equilibrium's own lists all tie. The commonest comes first, not the one that rounding errors favour.
        expected = (self.scores @ self.fields.T)[np.arange(len(self.lists)), self.faction]
        self.against_field = expected.round(7) + 1e-8 * self.mix

    def _duel(self, rows: Rows, columns: Rows) -> tuple[Floats, Floats]:
        ours, theirs = double_oracle(self.scores[np.ix_(rows, columns)])
        return totals(rows, ours, len(self.lists)), totals(columns, theirs, len(self.lists))

    def best_with_each_unit(self) -> Rows:
        """For each unit, the list with it that does best against the equilibrium, or -1 if none can be bought."""
        fielded = self.lists[:, : len(self.roster.units)] > 0
        return np.where(fielded.any(axis=0), np.where(fielded, self.against_field[:, None], -1).argmax(axis=0), -1)

    def contests(self, breadth: float) -> Floats:
        """The chance of each pair of lists in games that would test this solution.

        Lists meet the mixes that they must answer, the more often the nearer they come to being the best reply, or the
        best with some unit. A list that is `breadth` behind plays 1/e as often.
        """

        def replies(rows: Rows, mix: Floats) -> Floats:
            scores = self.scores[rows] @ mix
            keenness = np.exp((scores - scores.max()) / breadth)
            return np.outer(totals(rows, keenness / keenness.sum(), len(mix)), mix)

        for_units, for_duels = [], []
        for rows, field, units in zip(self.members, self.fields, self.roster.columns, strict=True):
            holders = (rows[self.lists[rows, unit] > 0] for unit in units)
            for_units += [replies(some, field) for some in holders if len(some)]
        for (one, other), (ours, theirs) in zip(self.roster.pairs, self.duels, strict=True):
            for_duels += [replies(self.members[one], theirs), replies(self.members[other], ours)]
        chances = np.sum([np.divide(sum(group), len(group)) for group in (for_units, for_duels) if group], axis=0)
        if len(chances) > 1:
            np.fill_diagonal(chances, 0)
        return chances / chances.sum() if chances.any() else np.full(chances.shape, 1 / chances.size)


def _for_best_lists(search: Search, mirrors: bool) -> Flaw:
    """How uneven the factions' best mixes would be, and how far each unit would be from a viable list."""
    game_at, at_random = _metagames(search.forecast, mirrors), search.for_random_lists()

    def flaw(prices: Floats) -> float:
        game = game_at(prices)
        best = game.best_with_each_unit()
        shortfalls = np.maximum(_VIABLE - 100 * np.where(best >= 0, game.against_field[best], 0), 0)
        leads = 100 * np.array([ours @ game.scores @ theirs for ours, theirs in game.duels]) - 50
        return float(shortfalls @ shortfalls + leads @ leads + _RANDOM_LISTS_TOO * at_random(prices))

    return flaw


def tune_on_best_lists(search: Search, referee: Referee, games: int) -> Floats:
    """Each round explores the game at the most promising prices. The answer is one that was played."""
    tried = [search.rounded(search.worth)]
    for round_ in range(_ROUNDS - _PLAYOFF):
        if round_:
            tried.append(search.improve(tried, _for_best_lists(search, referee.mirrors)))
        _explore(search.forecast, referee, tried[-1], games // _ROUNDS, (0.1, 0.04))
    for _ in range(_PLAYOFF):
        best = search.best_of(tried, _for_best_lists(search, referee.mirrors))
        _explore(search.forecast, referee, best, games // _ROUNDS, (0.04, 0.02))
    return search.best_of(tried, _for_best_lists(search, referee.mirrors))


def _explore(forecast: Forecast, referee: Referee, prices: Floats, games: int, breadths: tuple[float, ...]) -> None:
    """For each breadth: solve the game on what is known, play the mixes against their likeliest replies, and learn."""
    for breadth in breadths:
        game = _metagames(forecast, referee.mirrors)(prices)
        chances = game.contests(breadth)
        pairs = np.repeat(referee.generator.choice(chances.size, games // len(breadths) // 2, p=chances.ravel()), 2)
        if len(pairs):
            ours, theirs = (game.lists[rows] for rows in np.divmod(pairs, len(chances)))
            forecast.learn(ours, theirs, referee.scores(ours, theirs))


def double_oracle(scores: Floats) -> tuple[Floats, Floats]:
    """Optimal mixes of the row player and of the column player, where `scores`, from 0 to 1, are the row player's.

    It solves the game between a few strategies, adds each side's best replies to the other's mix, and ends when neither
    side has a reply that gains.
    """
    rows, columns = np.argsort(-scores.mean(axis=1))[:_REPLIES], np.argsort(scores.mean(axis=0))[:_REPLIES]
    while True:
        ours, theirs = _mixes(scores[np.ix_(rows, columns)])
        gains, losses = scores[:, columns] @ theirs, ours @ scores[rows]
        more_rows = np.union1d(rows, np.argsort(-gains)[:_REPLIES])
        more_columns = np.union1d(columns, np.argsort(losses)[:_REPLIES])
        if gains.max() - losses.min() < _TINY or len(more_rows) + len(more_columns) == len(rows) + len(columns):
            return totals(rows, ours, scores.shape[0]), totals(columns, theirs, scores.shape[1])
        rows, columns = more_rows, more_columns


def _mixes(scores: Floats) -> tuple[Floats, Floats]:
    """Both mixes of a small game. A search solves 100,000 of them, for which `linprog` takes too long to start."""
    rows, columns = scores.shape
    game = MatrixGame.empty(max(rows, columns))
    game.payoffs[:rows, :columns] = scores
    solve_matrix_game(game, rows, columns)
    ours, theirs = game.row_strategy[:rows], game.column_strategy[:columns]
    ours, theirs = np.where(ours > _TINY, ours, 0), np.where(theirs > _TINY, theirs, 0)
    return ours / ours.sum(), theirs / theirs.sum()


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """What players would field who build lists to win. Each `win_rate` is in per cent, with a 95% interval.

    - `lists`: the equilibrium's lists with the `share` of players who choose each, and its nearest rivals, at 0.
    - `counters`: each of the first six of those against each other one.
    - `units`: the `share` of players who field each unit, and its best list's score against the equilibrium.
    - `factions`: each faction's best mix against each other faction's.
    """

    lists: pd.DataFrame
    counters: pd.DataFrame
    units: pd.DataFrame
    factions: pd.DataFrame

    @property
    def dominant(self) -> str | None:
        """The letter of a list that clearly beat each of its rivals, if there is one."""
        worst = self.counters.query("games >= 10").groupby("list")["low"].min()
        return next(iter(worst.index[worst > 50]), None)

    @property
    def unfielded(self) -> list[str]:
        """The units that are in none of the equilibrium's lists."""
        return self.units.index[self.units["share"] == 0].tolist()

    def warnings(self) -> Iterator[str]:
        units = self.units
        yield from uneven(self.factions, "With the best lists")
        if (fewest := units["games"][units["games"] > 0].min()) < _ENOUGH_GAMES:
            yield f"The best lists are a rough guess, with as few as {fewest} games behind a score."
        if weak := ", ".join(units.index[units["high"] < _WORTH_FIELDING]):
            yield f"In no list that scores {_WORTH_FIELDING}% against the best lists: {weak}."
        for unit in units.index[units["low"] > 50 + EVEN][:1]:
            yield f"The equilibrium is not settled, and needs more games: a list with {unit} beats it."

    def sections(self) -> list[Section]:
        def with_shares(table: pd.DataFrame) -> pd.DataFrame:
            shares = [f"{share:.0f}%" if share >= 1 else "under 1%" if share else "none" for share in table["share"]]
            return table.reset_index().assign(share=shares)

        wins = list(self.counters.query("low > 50 and games >= 10").itertuples())
        lists = with_shares(self.lists)[["list", "share", "faction", "units"]]
        lists["clearly beats"] = [
            ", ".join(f"{win.against} ({win.win_rate:.0f}%)" for win in wins if win.list == letter)
            for letter in lists["list"]
        ]
        lines = [
            "Players who build lists to win would choose them in these shares.",
            f"List {self.dominant} is dominant: it beat each rival."
            if self.dominant
            else "No list is clearly dominant.",
            *(f"Each pair of the first six played {games:,} games." for games in self.counters["games"][:1]),
        ]
        unfielded = f"Nobody fields {', '.join(self.unfielded)}." if self.unfielded else "Every unit is fielded."
        units = scored(with_shares(self.units), "unit", "share").assign(**{"best list": self.units["best_list"].array})
        fair = f"{unfielded} A score near 50% is still a fair choice."
        return [
            Section("The best lists", lines, lists),
            Section("Each unit's best list against those", [fair], units),
            Section("The factions' best mixes of lists", [], scored(self.factions, "faction", "opponent")),
        ]


def faction_table(roster: Roster, rates: list[stats.Estimate]) -> pd.DataFrame:
    """A row for each pair of factions, with the first one's win rate."""
    rows = [(*pair, *rate) for pair, rate in zip(combinations(roster.factions, 2), rates, strict=True)]
    return pd.DataFrame(rows, columns=["faction", "opponent", *_RATE])


def rates_in(table: pd.DataFrame) -> list[stats.Estimate]:
    return [stats.Estimate(*row) for row in table[_RATE].itertuples(index=False)]


def scored(table: pd.DataFrame, *labels: str) -> pd.DataFrame:
    """Win rates as text."""
    scores = {"score, %": list(map(tables.cell, rates_in(table))), "games": table["games"].map("{:,}".format)}
    return table[list(labels)].assign(**scores)


def uneven(table: pd.DataFrame, opening: str) -> list[str]:
    clear = table[(table["low"] > 50 + EVEN) | (table["high"] < 50 - EVEN)].itertuples()
    return [f"{opening}, {row.faction} scores {row.win_rate:.0f}% against {row.opponent}." for row in clear]


def measurements(roster: Roster) -> int:
    """The most win rates that `equilibrium` measures, counting a pair of rival lists as a third of one."""
    return len(roster.units) + len(roster.pairs) + _MOST_COMPARED * (_MOST_COMPARED - 1) // 6


def equilibrium(forecast: Forecast, referee: Referee, prices: Floats, solving: int, checking: int) -> Equilibrium:
    """Find it in `solving` games, and measure it in `checking` fresh ones."""
    _explore(forecast, referee, prices, solving, (0.15, 0.08, 0.04, 0.02, 0.02))
    game = _metagames(forecast, referee.mirrors)(prices)
    roster, each, only = game.roster, checking // measurements(game.roster), np.eye(len(game.lists))

    def score(ours: Floats, theirs: Floats, games: int) -> stats.Estimate:
        sides = [game.lists[referee.generator.choice(len(mix), games // 2 * 2, p=mix)] for mix in (ours, theirs)]
        return stats.win_ratio(referee.scores(sides[0], sides[1])).percent()

    def words(row: int) -> str:
        (counts,) = roster.named(game.lists[[row]])
        return ", ".join(f"{count}x {unit}" for unit, count in counts.items() if count)

    shown = _leading_lists(game)
    letters = {row: chr(ord("A") + place % 26) * (1 + place // 26) for place, row in enumerate(shown)}
    lists = pd.DataFrame(
        [(roster.factions[game.faction[row]], words(row), 100 * game.mix[row]) for row in shown],
        pd.Index(letters.values(), name="list"),
        ["faction", "units", "share"],
    )
    counters = []
    for one, other in combinations(shown[:_MOST_COMPARED], 2):
        if referee.mirrors or game.faction[one] != game.faction[other]:
            rate, low, high, n = score(only[one], only[other], each // 3)
            counters += [(letters[one], letters[other], rate, low, high, n)]
            counters += [(letters[other], letters[one], 100 - rate, 100 - high, 100 - low, n)]

    # Units that share their best list share its games, and so have more of them.
    best = game.best_with_each_unit()
    rows, sharing = np.unique(best[best >= 0], return_counts=True)
    rates = {
        row: score(only[row], game.fields[game.faction[row]], each * n) for row, n in zip(rows, sharing, strict=True)
    }
    shares = 100 * game.mix @ (game.lists[:, : len(best)] > 0)
    units = [
        (share, *((words(row), *rates[row]) if row >= 0 else ("", *stats.win_ratio([]).percent())))
        for share, row in zip(shares, best, strict=True)
    ]
    return Equilibrium(
        lists,
        pd.DataFrame(counters, columns=["list", "against", *_RATE]).sort_values(["list", "against"], ignore_index=True),
        pd.DataFrame(units, pd.Index(roster.units, name="unit"), ["share", "best_list", *_RATE]),
        faction_table(roster, [score(ours, theirs, each) for ours, theirs in game.duels]),
    )


def _leading_lists(game: Metagame) -> list[int]:
    """The equilibrium's lists, commonest first; then each faction's best, and the best others, to make six."""
    support = np.argsort(-game.mix.round(9), kind="stable")[: np.count_nonzero(game.mix)]
    ranked = np.argsort(-game.against_field, kind="stable")
    champions = ranked[np.sort(np.unique(game.faction[ranked], return_index=True)[1])]
    return pd.unique(np.concatenate([support, champions, ranked]))[: max(len(support), _MOST_COMPARED)].tolist()
