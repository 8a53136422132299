"""A forecast of any list against any other, learnt from every game so far.

Prices decide which lists can be bought, and not how they fight. So games at any prices teach this one model, and it can
weigh thousands of price lists without playing. It only proposes: what is reported is measured on fresh games.

    logit of a's score against b = rating(a) - rating(b) + style(a) . counters . style(b)

A rating is linear in a list's features, plus an effect of its own once the list has played.
`counters` is antisymmetric.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import threadpool_limits

from combatlab.point_costs.estimators.extra.model import solve
from combatlab.point_costs.matches import Floats, Rows, totals
from combatlab.point_costs.pricing.roster import Armies, Roster

Keys = NDArray[np.uint64]

_MOST_UNITS_WITH_PAIRS = 24  # the terms for pairs of units grow as the square
_MOST_CELLS = 30_000
_TRUST = 50  # the forecast of a pair of lists is worth this many games between them
_LIST_EFFECT_SD = 0.2
_COUNTER_SD = 1.5


class Rated(NamedTuple):
    """Lists, ready to be forecast."""

    armies: Armies
    keys: Keys
    rating: Floats
    style: Floats

    def take(self, rows: Rows) -> "Rated":
        return Rated(self.armies[rows], self.keys[rows], self.rating[rows], self.style[rows])


class Forecast:
    """`worth` is a first estimate of each unit's worth, in points. Call `learn` with games before anything else."""

    def __init__(self, roster: Roster, worth: Floats) -> None:
        self.roster, self.worth = roster, worth
        units, width = len(worth), len(worth) + len(roster.factions)
        self._hash = np.random.default_rng(0).integers(2**63, size=width).astype(np.uint64)
        self._detailed = units <= _MOST_UNITS_WITH_PAIRS
        together = np.zeros((units, units), bool)
        for columns in roster.columns:
            together[np.ix_(columns, columns)] = self._detailed
        self._partners = np.nonzero(np.triu(together))
        self._rivals = np.triu_indices(units if self._detailed else len(roster.factions), 1)
        # The prior's standard deviations, in the order of `_features`, and then the counters'.
        sizes = 1, 2, len(roster.factions), units, units, len(self._partners[0]), len(self._rivals[0])
        self._precision = np.repeat(np.array([20, 2, 1, 2, 0.3, 1.5, _COUNTER_SD]) ** -2.0, sizes)
        self._weights = np.zeros(sum(sizes))
        # Every list seen, in order of key; and for each pair that met, their rows, games and the first one's points.
        self._keys, self._armies = np.zeros(0, np.uint64), np.zeros((0, width), np.int64)
        self._effects, self._cells = np.zeros(0), np.zeros((0, 2), np.int64)
        self._games, self._points = np.zeros(0), np.zeros(0)

    def rate(self, armies: Armies) -> Rated:
        features, style = self._features(armies)
        keys = armies.astype(np.uint64) @ self._hash
        rows = self._rows(keys)
        rating = features @ self._weights[: features.shape[1]] + np.where(rows >= 0, self._effects[rows], 0)
        return Rated(armies, keys, rating, style)

    def paired(self, ours: Rated, theirs: Rated) -> Floats:
        """The expected score of each of our lists against the one in the same row."""
        return expit(ours.rating - theirs.rating + ((ours.style @ self._counters) * theirs.style).sum(axis=1))

    def table(self, lists: Rated) -> Floats:
        """The expected score of each list against each. Where two have met, their own games count too."""
        scores = expit(lists.rating[:, None] - lists.rating + lists.style @ self._counters @ lists.style.T)
        places = np.full(len(self._keys) + 1, -1)  # the last is for lists never seen
        places[self._rows(lists.keys)] = np.arange(len(scores))
        met = np.flatnonzero((places[self._cells[:, 0]] >= 0) & (places[self._cells[:, 1]] >= 0))
        one, other = places[self._cells[met]].T
        scores[one, other] = (_TRUST * scores[one, other] + self._points[met]) / (_TRUST + self._games[met])
        scores[other, one] = 1 - scores[one, other]
        return scores

    def learn(self, ours: Armies, theirs: Armies, scores: Floats) -> None:
        self._tally(ours, theirs, scores)
        cells = np.argsort(self._games, kind="stable")[-_MOST_CELLS:]
        one, other = self._cells[cells].T
        features, style = self._features(self._armies)
        left, right = self._rivals
        rivalry = style[one][:, left] * style[other][:, right] - style[one][:, right] * style[other][:, left]
        design = np.hstack([features[one] - features[other], rivalry])
        games, seen = self._games[cells], self._points[cells] / self._games[cells]
        games = games / (1 + games / _TRUST)  # one pair of lists says only so much about the others
        with threadpool_limits(1):  # more threads only spin, at this size
            self._weights = _logistic_fit(design, seen, games, self._precision, self._weights)
            self._effects = _list_effects(design @ self._weights, one, other, seen, games, len(self._keys))
        counters = np.zeros((style.shape[1],) * 2)
        counters[self._rivals] = self._weights[features.shape[1] :]
        self._counters = counters - counters.T

    def _rows(self, keys: Keys) -> Rows:
        """Where each list stands among those seen, or -1."""
        rows = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[rows] == keys, rows, -1)

    def _features(self, armies: Armies) -> tuple[Floats, Floats]:
        counts, faction = np.hsplit(armies, [len(self.worth)])
        spent = counts * self.worth
        total = np.maximum(spent.sum(axis=1), self.worth.min() / 4)
        shares, strength = spent / total[:, None], np.log(total / self.roster.budget)
        size = np.log(np.maximum(counts.sum(axis=1), 0.5))
        together = shares[:, self._partners[0]] * shares[:, self._partners[1]]
        features = np.column_stack([strength, strength**2, size, faction, shares, counts > 0, together])
        return features, shares if self._detailed else faction.astype(float)

    def _tally(self, ours: Armies, theirs: Armies, scores: Floats) -> None:
        armies, known = np.vstack([self._armies, ours, theirs]), len(self._keys)
        self._keys, first_seen, rows = np.unique(
            armies.astype(np.uint64) @ self._hash, return_index=True, return_inverse=True
        )
        self._armies = armies[first_seen]
        new = rows[known:].reshape(2, -1).T
        points = np.append(self._points, np.where(new[:, 0] < new[:, 1], scores, 1 - scores))
        games = np.append(self._games, np.ones(len(new)))
        cells = np.vstack([rows[self._cells], np.sort(new, axis=1)])
        differ = cells[:, 0] != cells[:, 1]
        codes, cell = np.unique(cells[differ] @ [len(self._keys), 1], return_inverse=True)
        self._cells = np.column_stack(np.divmod(codes, len(self._keys)))
        self._games, self._points = totals(cell, games[differ]), totals(cell, points[differ])


def _logistic_fit(design: Floats, seen: Floats, games: Floats, precision: Floats, weights: Floats) -> Floats:
    """Ridge logistic regression by Newton's method, from `weights`."""

    def loss(weights: Floats) -> float:
        margin = design @ weights
        return float(games @ (np.logaddexp(0, margin) - seen * margin) + precision @ weights**2 / 2)

    value = loss(weights)
    for _ in range(30):
        expected = expit(design @ weights)
        gradient = design.T @ (games * (expected - seen)) + precision * weights
        scaled = design * np.sqrt(games * expected * (1 - expected))[:, None]
        step = solve(scaled.T @ scaled + np.diag(precision), gradient)
        gain = gradient @ step / 2
        while (trial := loss(weights - step)) > value + 1e-9:
            step /= 2
        weights, value = weights - step, trial
        if gain < 1:  # the step just taken leaves next to nothing
            break
    return weights


def _list_effects(margin: Floats, one: Rows, other: Rows, seen: Floats, games: Floats, lists: int) -> Floats:
    """What each list does better than its features say, by half steps of Newton's method for all lists at once."""
    effects, precision = np.zeros(lists), _LIST_EFFECT_SD**-2
    for _ in range(8):
        expected = expit(margin + effects[one] - effects[other])
        surprise, information = games * (seen - expected), games * expected * (1 - expected)
        pull = totals(one, surprise, lists) - totals(other, surprise, lists) - precision * effects
        effects += pull / (totals(one, information, lists) + totals(other, information, lists) + precision) / 2
    return effects
