"""Searching for prices that even out the factions, by a forecast of any list against any other.

Prices decide which lists can be bought, and not how they fight. So games at any prices teach this one model, and it can
weigh thousands of price lists without playing. It only proposes: what is reported is measured on fresh games.

    logit of a's score against b = rating(a) - rating(b) + style(a) . counters . style(b)

A rating is linear in a list's features, plus an effect of its own once the list has played.
`counters` is antisymmetric.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import threadpool_limits

from combatlab.lab.errors import InputError, check_integer, check_number, unknown
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.point_costs.estimators import estimate_costs
from combatlab.point_costs.likelihood import solve
from combatlab.point_costs.matches import Floats, Matches, Rows, checked_matches, per_unit, totals, win_rates
from combatlab.point_costs.pricing.referee import Armies, Factions, Games, Roster, checked_factions

Keys = NDArray[np.uint64]

_MOST_UNITS_WITH_PAIRS = 24  # the terms for pairs of units grow as the square
_MOST_CELLS = 30_000
_TRUST = 50  # the forecast of a pair of lists is worth this many games between them
_LIST_EFFECT_SD = 0.2
_COUNTER_SD = 1.5
Flaw = Callable[[Floats], float]  # of a price list, in squared percentage points

_SAMPLE = 2000  # random lists of each faction that stand for all
TRIALS = 250  # price lists weighed in a round
_STRAYING = 100.0  # prices that are all 10% from the units' worth weigh as much as a win rate that is 1 point off


class Rated(NamedTuple):
    """Lists, ready to be forecast."""

    armies: Armies
    keys: Keys
    rating: Floats
    style: Floats


class Forecast:
    """`worth` is a first estimate of each unit's worth, in points. It starts from the games `played`."""

    def __init__(self, roster: Roster, worth: Floats, played: Games) -> None:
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
        self.learn(*played)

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
        keys = armies.astype(np.uint64) @ self._hash
        self._keys, first_seen, rows = np.unique(keys, return_index=True, return_inverse=True)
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


@dataclass(eq=False)
class Search:
    """Prices near `worth`, of which only the `free` ones may change.

    `stiffness` is the weight of a price that is a fifth out of line with its own faction's. It grows as the fourth
    power. With twice the `leeway`, prices stray twice as far for the same gain.
    """

    roster: Roster
    training: Games
    worth: Floats
    free: NDArray[np.bool_]
    seed: int
    trials: int
    stiffness: float = 0.0
    leeway: float = 1.0

    def __post_init__(self) -> None:
        self.forecast = Forecast(self.roster, self.worth, self.training)
        self.generator = np.random.default_rng([self.seed, 1])
        self.seeds = [game_seeds(self.seed, range(_SAMPLE), f"sample of {name}") for name in self.roster.factions]
        self.rounds: list[tuple[Floats, Armies, Armies, Floats]] = []  # of random lists: prices, lists and scores

    def rounded(self, prices: Floats) -> Floats:
        return np.where(self.free, np.clip(np.round(prices), 1, self.roster.budget // 1), self.worth)

    def for_random_lists(self) -> Flaw:
        """How uneven the factions would be with lists bought at random."""
        roster, forecast, errors = self.roster, self.forecast, self._errors()

        @cache
        def sample(faction: int, own: tuple[float, ...]) -> Rated:
            prices = totals(roster.columns[faction], own, len(roster.units))
            return forecast.rate(roster.buy(faction, prices, self.seeds[faction]))

        def flaw(prices: Floats) -> float:
            if not roster.pairs:
                return 0.0
            lists = [sample(faction, tuple(prices[own])) for faction, own in enumerate(roster.columns)]
            rates = np.array([forecast.paired(lists[one], lists[other]).mean() for one, other in roster.pairs])
            if self.rounds:  # where the forecast erred at prices like these, it will err again
                distances = np.array([np.abs(np.log(prices / played)).sum() for played, *_ in self.rounds])
                surplus, games = np.tensordot(np.exp(-distances / 0.4), errors, 1)
                rates += surplus / (games + 1)
            return float(np.mean((100 * rates - 50) ** 2))

        return flaw

    def _errors(self) -> Floats:
        """For each round: the points won beyond the forecast in each pair of factions, and then the games."""
        errors = np.zeros((len(self.rounds), 2, len(self.roster.pairs)))
        for round_, (_, ours, theirs, scores) in enumerate(self.rounds):
            surplus = scores - self.forecast.paired(self.forecast.rate(ours), self.forecast.rate(theirs))
            us, them = self.roster.faction_of(ours), self.roster.faction_of(theirs)
            for pair, (one, other) in enumerate(self.roster.pairs):
                sign = ((us == one) & (them == other)).astype(float) - ((us == other) & (them == one))
                errors[round_, :, pair] = sign @ surplus, sign @ sign
        return errors

    def best_of(self, candidates: list[Floats], flaw: Flaw) -> Floats:
        return min(candidates, key=lambda prices: flaw(prices) + self._straying(prices))

    def improve(self, starts: list[Floats], flaw: Flaw) -> Floats:
        """Iterated local search: take any step that helps, and where none does, jump from the best prices so far."""
        known: dict[bytes, tuple[float, Floats]] = {}

        def value(prices: Floats) -> float:
            if prices.tobytes() not in known:
                known[prices.tobytes()] = flaw(prices) + self._straying(prices), prices
            return known[prices.tobytes()][0]

        best = here = min(starts, key=value)
        for _ in range(self.trials):
            height = value(here)
            helpful = (step for step in self._steps(here) if len(known) < self.trials and value(step) < height)
            better = next(helpful, None)
            best = min(best, here if better is None else better, key=value)
            if len(known) >= self.trials:
                break
            here = next(self._steps(next(self._steps(best)))) if better is None else better
        return best

    def _straying(self, prices: Floats) -> float:
        gaps = np.log(prices / self.worth) / self.leeway
        bent = sum((((gaps[own] - gaps[own].mean()) / 0.2) ** 4).sum() for own in self.roster.columns)
        return _STRAYING * float(np.mean(gaps**2)) + self.stiffness * float(bent)

    def _steps(self, prices: Floats) -> Iterator[Floats]:
        """Nearby prices in a random order: one unit or a whole faction up or down, then trades within a faction."""
        alone = np.eye(len(prices))[self.free]
        factions = [np.isin(np.arange(len(prices)), own) for own in self.roster.columns]
        simple = [sign * change for change in (*alone, *factions) for sign in (1, -1)]
        trades = [one - other for own in factions for one, other in permutations(alone[alone @ own > 0], 2)]
        for changes in (simple, trades):
            for index in self.generator.permutation(len(changes)):
                # One point, or more where a point is a small part of the price.
                stride = np.maximum(1, np.round(prices * self.generator.uniform(0, 0.1)))
                yield self.rounded(prices + stride * changes[index])


def tune_on_random_lists(search: Search, games_at: Callable[[Floats, int], Games], rounds: int) -> Floats:
    """Each round plays the most promising prices. The answer is one that was played, so no forecast goes untested."""
    tried: list[Floats] = []
    for round_ in range(rounds):
        tried.append(search.improve([search.rounded(search.worth), *tried], search.for_random_lists()))
        played = games_at(tried[-1], round_)
        search.rounds.append((tried[-1], *played))
        search.forecast.learn(*played)
    return search.best_of(tried, search.for_random_lists())


def whole_prices(
    training: Matches,
    factions: Factions,
    play: Callable[[pd.Series, int], Matches],
    budget: float = 60,
    rounds: int = 5,
    *,
    costs: Any = None,
    cap: int = 5,
    room: int | Mapping[str, int] | None = None,
    seed: int = 0,
    leeway: float = 1,
) -> pd.Series:
    """Whole-number prices at which the factions' random lists win equally often: `balance`'s search, on its own.

    `play(prices, round)` plays fresh games between lists bought at those prices, as for `tune_factions`. They stay
    near `costs`: by default ML's, scaled so that the average training list costs `budget`. Test them on fresh games.

    More `leeway`, up to 10, lets prices stray that many times as far for the same gain, and searches as much longer.
    Factions that beat each other in a circle need it, since only a change in what their lists hold can break one.
    """
    roster, rounds = Roster(factions, budget, cap, room), check_integer("rounds", rounds, 1, 100)
    if not callable(play):
        raise InputError("play must be a function, as in play(prices, round), that returns Matches")
    played = roster.from_matches(checked_matches(training))
    if costs is None:
        costs = roster.budget * estimate_costs(training, "ML")["ML"]
    worth = checked_prices(per_unit(costs, roster.units, "cost", others=training.units))
    seed, leeway = check_integer("seed", seed, 0, MAX_SEED), check_number("leeway", leeway, 1, 10)
    search = Search(roster, played, worth, np.ones(len(worth), bool), seed, round(leeway * TRIALS), leeway=leeway)

    def series(prices: Floats) -> pd.Series:
        return pd.Series(prices, pd.Index(roster.units, name="unit"), name="cost").astype(int)

    def games_at(prices: Floats, round_: int) -> Games:
        return roster.from_matches(checked_matches(play(series(prices), round_)))

    return series(tune_on_random_lists(search, games_at, rounds))


def checked_prices(prices: Any) -> Any:
    if (prices <= 0).any():
        raise InputError("each price must be above 0; to leave a unit out, take it out of its faction")
    return prices


def tune_factions(
    costs: pd.Series,
    factions: Mapping[str, Sequence[str]],
    play: Callable[[pd.Series, int], Matches],
    rounds: int = 5,
    slope: float = 2.0,
) -> pd.Series:
    """Multiply each faction's costs by one factor, so that the factions win equally often.

    `play(costs, round)` plays fresh games at those costs. `slope` is a guess at the percentage points of win rate that
    one per cent of price moves; steps shrink with each round (Robbins and Monro, 1951), so it can be rough. This lowers
    Balance Loss and leaves the relative costs within a faction as wrong as they were.
    """
    members = checked_factions(factions)
    given = costs if isinstance(costs, Mapping | pd.Series) else getattr(costs, "costs", costs)
    per_unit(given, [unit for units in members.values() for unit in units], "cost", others=None)
    if not callable(play):
        raise InputError("play must be a function, as in play(costs, round), that returns Matches")
    tuned, slope = pd.Series(given).astype(float), check_number("slope", slope, 1e-3)
    for round_ in range(check_integer("rounds", rounds, 0, 10_000)):
        for pair in win_rates(play(tuned, round_)).itertuples():
            if strangers := {pair.faction, pair.opponent} - members.keys():
                raise unknown("faction", min(strangers), members)
            step = (pair.win_rate / 100 - 0.5) / (slope * len(factions) * (round_ + 1))
            tuned[members[pair.faction]] *= np.exp(step)
            tuned[members[pair.opponent]] /= np.exp(step)
    return tuned
