"""The list-building game: both players choose a list at the same time, and then the lists fight."""

from functools import cache

import numpy as np

from combatlab.point_costs.matches import Floats, Rows, totals
from combatlab.point_costs.pricing.list_search import full_lists
from combatlab.point_costs.pricing.loop.double_oracle import double_oracle
from combatlab.point_costs.pricing.loop.forecast import Forecast, Rated
from combatlab.point_costs.pricing.loop.referee import Referee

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
