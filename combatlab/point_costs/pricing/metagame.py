"""The list-building game, in which both players choose a list at once and then the lists fight: solved, and tested."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.matrix_game import MatrixGame, solve_matrix_game
from combatlab.point_costs.matches import Floats, Rows, totals
from combatlab.point_costs.pricing.forecast import Forecast, Rated
from combatlab.point_costs.pricing.list_search import full_lists
from combatlab.point_costs.pricing.referee import Referee
from combatlab.point_costs.pricing.roster import Roster

_SHORTLIST = 100  # lists of each faction, about
_MOST_COUNTED = 5000


class Metagames:
    """The list-building game at any prices, as the forecast stands now."""

    def __init__(self, forecast: Forecast, mirrors: bool) -> None:
        self.forecast, self.mirrors = forecast, mirrors
        self._lists = cache(self._shortlist)

    def at(self, prices: Floats) -> "Metagame":
        parts = [self._lists(faction, tuple(prices[own])) for faction, own in enumerate(self.forecast.roster.columns)]
        return Metagame(self.forecast, Rated(*map(np.concatenate, zip(*parts, strict=True))), self.mirrors)

    def _shortlist(self, faction: int, prices: tuple[float, ...]) -> Rated:
        """Every list to which nothing can be added; of very many, the best with each number of each unit."""
        roster = self.forecast.roster
        counts = full_lists(prices, roster.budget, roster.cap, room=roster.room[faction], most=_MOST_COUNTED)
        lists = self.forecast.rate(roster.armies(faction, counts))
        if len(counts) <= _SHORTLIST:
            return lists
        order = np.argsort(-lists.rating, kind="stable")
        kinds = [order[column == count] for column in counts[order].T for count in np.unique(column)]
        each = max(1, _SHORTLIST // len(kinds))
        return lists.take(np.unique(np.concatenate([order[: _SHORTLIST // 4], *(kind[:each] for kind in kinds)])))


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

    def duel_scores(self) -> Floats:
        """For each pair of factions, the expected score of the first one's best mix."""
        return np.array([ours @ self.scores @ theirs for ours, theirs in self.duels])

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

        groups = [
            [
                replies(rows[self.lists[rows, unit] > 0], field)
                for rows, field, units in zip(self.members, self.fields, self.roster.columns, strict=True)
                for unit in units
                if self.lists[rows, unit].any()
            ],
            [
                replies(self.members[faction], mix)
                for pair, mixes in zip(self.roster.pairs, self.duels, strict=True)
                for faction, mix in zip(pair, mixes[::-1], strict=True)
            ],
        ]
        chances = np.sum([np.divide(sum(group), len(group)) for group in groups if group], axis=0)
        if len(chances) > 1:
            np.fill_diagonal(chances, 0)
        return chances / chances.sum() if chances.any() else np.full(chances.shape, 1 / chances.size)


def explore(forecast: Forecast, referee: Referee, prices: Floats, games: int, breadths: tuple[float, ...]) -> None:
    """For each breadth: solve the game on what is known, play the mixes against their likeliest replies, and learn."""
    for breadth in breadths:
        game = Metagames(forecast, referee.mirrors).at(prices)
        chances = game.contests(breadth)
        pairs = np.repeat(referee.generator.choice(chances.size, games // len(breadths) // 2, p=chances.ravel()), 2)
        if len(pairs):
            ours, theirs = (game.lists[rows] for rows in np.divmod(pairs, len(chances)))
            forecast.learn(ours, theirs, referee.scores(ours, theirs))


_TINY = 1e-9
_REPLIES = 4  # added at a time, which takes fewer rounds than one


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


_MOST_COMPARED = 6
_RATE = ["win_rate", "low", "high", "games"]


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
        worst = self.counters.groupby("list")["low"].min()
        return next(iter(worst.index[worst > 50]), None)

    @property
    def unfielded(self) -> list[str]:
        """The units that are in none of the equilibrium's lists."""
        return self.units.index[self.units["share"] == 0].tolist()


def faction_table(roster: Roster, rates: list[stats.Estimate]) -> pd.DataFrame:
    """A row for each pair of factions, with the first one's win rate."""
    rows = [(*(roster.factions[each] for each in pair), *rate) for pair, rate in zip(roster.pairs, rates, strict=True)]
    return pd.DataFrame(rows, columns=["faction", "opponent", *_RATE])


def measurements(roster: Roster) -> int:
    """The most win rates that `judge_equilibrium` measures, counting a pair of rival lists as a third of one."""
    return len(roster.units) + len(roster.pairs) + _MOST_COMPARED * (_MOST_COMPARED - 1) // 6


def judge_equilibrium(game: Metagame, referee: Referee, games: int) -> Equilibrium:
    roster, each, only = game.roster, games // measurements(game.roster), np.eye(len(game.lists))

    def score(ours: Floats, theirs: Floats, games: int) -> stats.Estimate:
        sides = [game.lists[referee.generator.choice(len(mix), games // 2 * 2, p=mix)] for mix in (ours, theirs)]
        return stats.win_ratio(referee.scores(sides[0], sides[1])).percent()

    def words(row: int) -> str:
        (counts,) = roster.named(game.lists[[row]])
        return ", ".join(f"{count}x {unit}" for unit, count in counts.items() if count)

    shown = _leading_lists(game)
    letters = {row: _letters(place) for place, row in enumerate(shown)}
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
    return list(dict.fromkeys(np.concatenate([support, champions, ranked]).tolist()))[
        : max(len(support), _MOST_COMPARED)
    ]


def _letters(place: int) -> str:
    return chr(ord("A") + place % 26) * (1 + place // 26)
