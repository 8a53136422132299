"""Searching for prices that even out the factions: whole numbers by the forecast, or one factor for each faction."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer, check_number, unknown
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.point_costs.estimators.methods import estimate_costs
from combatlab.point_costs.matches import Floats, Matches, checked_matches, per_unit, totals, win_rates
from combatlab.point_costs.pricing.forecast import Forecast, Rated
from combatlab.point_costs.pricing.metagame import Metagames
from combatlab.point_costs.pricing.roster import Armies, Factions, Roster, checked_factions

Flaw = Callable[[Floats], float]  # of a price list, in squared percentage points

_SAMPLE = 2000  # random lists of each faction that stand for all
TRIALS = 250  # price lists weighed in a round
_STRAYING = 100.0  # prices that are all 10% from the units' worth weigh as much as a win rate that is 1 point off
_VIABLE = 48.0  # the aim for each unit's best list; it leaves room for the forecast's error
_RANDOM_LISTS_TOO = 0.02  # beside the equilibrium, 7 points between random lists weigh as much as 1 between the best


class Search:
    """Prices near `worth`, of which only the `free` ones may change.

    `stiffness` is the weight of a price that is a fifth out of line with its own faction's. It grows as the fourth
    power. With twice the `leeway`, prices stray twice as far for the same gain.
    """

    def __init__(
        self,
        forecast: Forecast,
        worth: Floats,
        free: NDArray[np.bool_],
        seed: int,
        trials: int = TRIALS,
        stiffness: float = 0.0,
        leeway: float = 1.0,
    ) -> None:
        self.trials, self.stiffness, self.leeway = trials, stiffness, leeway
        self.forecast, self.roster, self.worth, self.free = forecast, forecast.roster, worth, free
        self.generator = np.random.default_rng([seed, 1])
        self.seeds = [game_seeds(seed, range(_SAMPLE), f"sample of {name}") for name in self.roster.factions]
        self.rounds: list[tuple[Floats, Armies, Armies, Floats]] = []  # of random lists: prices, lists and scores

    def rounded(self, prices: Floats) -> Floats:
        return np.where(self.free, np.clip(np.round(prices), 1, self.roster.budget // 1), self.worth)

    def learn(self, prices: Floats, ours: Armies, theirs: Armies, scores: Floats) -> None:
        """Take in games between random lists bought at `prices`."""
        self.rounds.append((prices, ours, theirs, scores))
        self.forecast.learn(ours, theirs, scores)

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

    def for_best_lists(self, mirrors: bool) -> Flaw:
        """How uneven the factions' best mixes would be, and how far each unit would be from a viable list."""
        games, at_random = Metagames(self.forecast, mirrors), self.for_random_lists()

        def flaw(prices: Floats) -> float:
            game = games.at(prices)
            best = game.best_with_each_unit()
            shortfalls = np.maximum(_VIABLE - 100 * np.where(best >= 0, game.against_field[best], 0), 0)
            uneven = 100 * game.duel_scores() - 50
            return float(shortfalls @ shortfalls + uneven @ uneven + _RANDOM_LISTS_TOO * at_random(prices))

        return flaw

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
            better = next(
                (step for step in self._steps(here) if len(known) < self.trials and value(step) < height), None
            )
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


def tune_on_random_lists(
    search: Search, games_at: Callable[[Floats, int], tuple[Armies, Armies, Floats]], rounds: int
) -> Floats:
    """Each round plays the most promising prices. The answer is one that was played, so no forecast goes untested."""
    tried: list[Floats] = []
    for round_ in range(rounds):
        tried.append(search.improve([search.rounded(search.worth), *tried], search.for_random_lists()))
        search.learn(tried[-1], *games_at(tried[-1], round_))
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
    free = np.ones(len(worth), bool)
    search = Search(Forecast(roster, worth), worth, free, seed, round(leeway * TRIALS), leeway=leeway)
    search.forecast.learn(*played)

    def series(prices: Floats) -> pd.Series:
        return pd.Series(prices, pd.Index(roster.units, name="unit"), name="cost").astype(int)

    def games_at(prices: Floats, round_: int) -> tuple[Armies, Armies, Floats]:
        return roster.from_matches(checked_matches(play(series(prices), round_)))

    return series(tune_on_random_lists(search, games_at, rounds))


def checked_prices(prices: Floats) -> Floats:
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
