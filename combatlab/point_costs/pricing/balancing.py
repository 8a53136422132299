"""The loop itself: `balance` for any game, and `whole_prices` for one whose games are played elsewhere."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.errors import InputError, check_choice, check_integer, check_number, unknown
from combatlab.lab.progress import progress_line
from combatlab.lab.seeds import MAX_SEED
from combatlab.point_costs.estimators.methods import estimate_costs
from combatlab.point_costs.matches import DRAW, Floats, Matches, checked_matches, per_unit
from combatlab.point_costs.pricing.balance_report import Balance
from combatlab.point_costs.pricing.forecast import Forecast
from combatlab.point_costs.pricing.from_matches import price_units
from combatlab.point_costs.pricing.metagame import Metagames, explore, faction_table, judge_equilibrium, measurements
from combatlab.point_costs.pricing.price_list import PriceList
from combatlab.point_costs.pricing.referee import Referee, seated
from combatlab.point_costs.pricing.roster import Armies, Factions, Roster
from combatlab.point_costs.pricing.search import TRIALS, Search

RANDOM_LISTS, EQUILIBRIUM = "random lists", "equilibrium"
MAX_GAMES = 2_000_000

# Shares of the games: training, tuning, judging random lists, finding the equilibrium, and judging that.
_SHARES = {RANDOM_LISTS: (0.2, 0.3, 0.25, 0.13, 0.12), EQUILIBRIUM: (0.06, 0.62, 0.04, 0.08, 0.2)}
_ROUNDS = {RANDOM_LISTS: 5, EQUILIBRIUM: 14}
_PLAYOFF = 4  # the last rounds try no new prices, but test those that look best, which may have been lucky
# Random lists can be evened out by making some units bargains, which players would find. The equilibrium sees that.
_STIFFNESS = {RANDOM_LISTS: 5.0, EQUILIBRIUM: 0.0}
_MOST_TRAINING = 20_000
_USUAL_SIZE = 6  # units in a list, unless old prices say otherwise
_FEWEST_PER_RATE = 12


def balance(
    play: Any,
    factions: Factions,
    budget: float = 60,
    *,
    games: int = 20_000,
    against: str = RANDOM_LISTS,
    cap: int = 5,
    room: int | Mapping[str, int] | None = None,
    prices: Any = None,
    new: str | Iterable[str] = (),
    seed: int = 0,
    progress: bool = True,
) -> Balance:
    """Find whole-number prices that balance a game, and test them on fresh games. It plays at most `games`.

    `play(first, second, seed)` plays one game between two lists, each a dict of unit names and counts, and returns the
    first list's result: 1, 0.5 or 0. It need not take the seed. `factions` gives each faction's units; a unit that two
    factions share has one price. A list costs at most `budget`, and has at most `cap` of a type and `room` in all.

    Prices are tuned `against` "random lists", as the paper judges them, or against the "equilibrium" of players who
    build lists to win, which needs some ten times the games. Both are reported either way.

    Old `prices` set the scale, and are shown beside the new. With `new`, only the units named there are priced.
    """
    roster = Roster(factions, budget, cap, getattr(play, "room", None) if room is None else room)
    against, seed = check_choice("aim", against, _SHARES), check_integer("seed", seed, 0, MAX_SEED)
    games = check_integer("games", games, max(100, 10 * (len(roster.units) + 2 * len(roster.pairs))), MAX_GAMES)
    old, free = _old_prices(roster, prices, [new] if isinstance(new, str) else new)
    training, tuning, judging, solving, checking = (int(share * games) for share in _SHARES[against])
    if too_few := checking < _FEWEST_PER_RATE * measurements(roster):
        if against == EQUILIBRIUM:
            fewest = _FEWEST_PER_RATE * measurements(roster) / _SHARES[against][-1]
            raise InputError(f"{games:,} games cannot find the equilibrium: give {fewest:,.0f} at the very least")
        training, judging = training + solving, judging + checking
    if not roster.pairs:  # one faction cannot be out of balance with another
        training, tuning = (training, tuning + judging) if against == EQUILIBRIUM else (training + tuning + judging, 0)
    training, tuning = min(training, _MOST_TRAINING), tuning + max(0, training - _MOST_TRAINING)

    with progress_line("balancing", games) as line:
        referee = Referee(play, roster, seed, line.update if progress else lambda _: None)
        played = _training_games(referee, training, old)
        fitted = _fit(roster, roster.as_matches(*played), old, free)
        worth = _worth(roster, fitted.table["estimate"], old, free)
        trials = min(TRIALS, max(12 * len(worth), games // 100))
        search = Search(Forecast(roster, worth), worth, free, seed, trials, _STIFFNESS[against])
        search.forecast.learn(*played)
        chosen = _tune(search, referee, tuning, against)

        scores = referee.scores(*_bought(referee, chosen, judging)) if roster.pairs else np.zeros(0)
        rates = (
            [stats.win_ratio(each).percent() for each in np.split(scores, len(roster.pairs))] if roster.pairs else []
        )
        equilibrium = None
        if not too_few:
            explore(search.forecast, referee, chosen, solving, (0.15, 0.08, 0.04, 0.02, 0.02))
            equilibrium = judge_equilibrium(Metagames(search.forecast, referee.mirrors).at(chosen), referee, checking)
    costs = pd.Series(chosen, roster.units)
    return Balance(
        prices=replace(fitted, table=fitted.table.assign(cost=costs)),
        factions={
            name: [roster.units[unit] for unit in own]
            for name, own in zip(roster.factions, roster.columns, strict=True)
        },
        budget=roster.budget,
        cap=roster.cap,
        against=against,
        games=referee.games,
        win_rates=faction_table(roster, rates),
        draws=stats.proportion(scores == DRAW).percent(),
        equilibrium=equilibrium,
    )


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
    worth = _positive(per_unit(costs, roster.units, "cost", others=training.units))
    seed, leeway = check_integer("seed", seed, 0, MAX_SEED), check_number("leeway", leeway, 1, 10)
    free = np.ones(len(worth), bool)
    search = Search(Forecast(roster, worth), worth, free, seed, round(leeway * TRIALS), leeway=leeway)
    search.forecast.learn(*played)

    def series(prices: Floats) -> pd.Series:
        return pd.Series(prices, pd.Index(roster.units, name="unit"), name="cost").astype(int)

    def games_at(prices: Floats, round_: int) -> tuple[Armies, Armies, Floats]:
        return roster.from_matches(checked_matches(play(series(prices), round_)))

    return series(_tune_on_random_lists(search, games_at, rounds))


def _positive(prices: Floats) -> Floats:
    if (prices <= 0).any():
        raise InputError("each price must be above 0; to leave a unit out, take it out of its faction")
    return prices


def _old_prices(roster: Roster, prices: Any, new: Iterable[str]) -> tuple[Floats, Any]:
    """Each unit's old price or NaN, and whether its price may change."""
    if not isinstance(new, Iterable):
        raise InputError(f"new must name a unit, or be a list of names, not {new!r}")
    new = list(new)
    if strangers := [name for name in new if name not in roster.units]:
        raise unknown("unit", strangers[0], roster.units)
    if new and prices is None:
        raise InputError("new needs the other units' prices: give them as prices=")
    old = _positive(per_unit({} if prices is None else prices, roster.units, "price", np.nan, others=None))
    free = np.isin(roster.units, new) if new else np.ones(len(old), bool)
    if missing := [unit for unit, lacks in zip(roster.units, np.isnan(old) & ~free, strict=True) if lacks]:
        raise InputError(f"{missing[0]!r} has no price: add it to prices, or name it in new")
    if prices is not None and (np.isnan(old).all() or (old > roster.budget).any()):
        raise InputError(f"prices must be for units of these factions, and within the budget of {roster.budget:g}")
    return old, free


def _usual_size(roster: Roster, old: Floats) -> float:
    """The number of units that the budget should buy."""
    return min(_USUAL_SIZE, 0.7 * min(roster.room)) if np.isnan(old).all() else roster.budget / float(np.nanmean(old))


def _training_games(referee: Referee, games: int, old: Floats) -> tuple[Armies, Armies, Floats]:
    """Lopsided lists of uneven value, which say most about each unit: first at a guess, then at the prices so found."""
    roster, generator = referee.roster, referee.generator
    pairs = np.array(roster.pairs or [(0, 0)])
    guess = np.where(np.isnan(old), roster.budget / _usual_size(roster, old), old)

    def lists(factions: Any, prices: Floats, spread: float) -> Armies:
        armies = np.zeros((len(factions), len(roster.units) + len(roster.factions)), np.int64)
        for faction, own in enumerate(roster.columns):
            rows = generator.permutation(np.flatnonzero(factions == faction))
            for buyers in np.array_split(rows, max(1, min(len(rows), 200))):  # each with a purse and tastes of its own
                dearer = np.minimum(prices * generator.lognormal(0, spread), roster.budget)
                tastes = generator.lognormal(0, 1, len(own))
                armies[buyers] = roster.buy(faction, dearer, referee.seeds(len(buyers)), tastes)
        return armies

    def stage(games: int, prices: Floats, spread: float) -> tuple[Armies, Armies, Floats]:
        us, them = pairs[np.arange(games) // 2 % len(pairs)].T
        first, second = seated(lists(us, prices, spread), lists(them, prices, spread))
        return first, second, referee.results(first, second)

    early = stage(games // 3, guess, 0.4)
    if (early[2] != DRAW).any():
        guess = estimate_costs(roster.as_matches(*early), "ML")["ML"].to_numpy() * roster.budget
    late = stage(games - games // 3, guess, 0.2)
    first, second, results = (np.concatenate(parts) for parts in zip(early, late, strict=True))
    if (results == DRAW).all():
        raise InputError(f"all {games:,} training games were drawn, so nothing tells the units apart: check play")
    return first, second, results


def _fit(roster: Roster, matches: Matches, old: Floats, free: Any) -> PriceList:
    given = {unit: price for unit, price in zip(roster.units, old.tolist(), strict=True) if price > 0}
    if not free.all():
        new = [unit for unit, is_new in zip(roster.units, free, strict=True) if is_new]
        return price_units(matches, prices=given, new=new)
    return price_units(matches, prices=given) if given else price_units(matches, budget=roster.budget)


def _worth(roster: Roster, estimates: pd.Series, old: Floats, free: Any) -> Floats:
    """A unit that no training list could field starts at the mean."""
    return np.where(free, estimates.reindex(roster.units).fillna(estimates.mean()), old)


def _bought(referee: Referee, prices: Floats, games: int) -> tuple[Armies, Armies]:
    """Random lists for each pair of factions in turn, an even number for each."""
    roster = referee.roster
    each = max(1, games // len(roster.pairs) // 2) * 2
    ours, theirs = (
        np.vstack([roster.buy(pair[side], prices, referee.seeds(each)) for pair in roster.pairs]) for side in (0, 1)
    )
    return ours, theirs


def _tune(search: Search, referee: Referee, games: int, against: str) -> Floats:
    roster, rounds = referee.roster, _ROUNDS[against]
    if against == RANDOM_LISTS and not roster.pairs:
        return search.rounded(search.worth)
    if against == RANDOM_LISTS:
        rounds = min(rounds, games // (2 * len(roster.pairs)))

        def games_at(prices: Floats, _: int) -> tuple[Armies, Armies, Floats]:
            ours, theirs = _bought(referee, prices, games // rounds)
            return ours, theirs, referee.scores(ours, theirs)

        return _tune_on_random_lists(search, games_at, rounds)
    tried = [search.rounded(search.worth)]
    for round_ in range(rounds):
        flaw = search.for_best_lists(referee.mirrors)
        if round_ >= rounds - _PLAYOFF:
            explore(search.forecast, referee, search.best_of(tried, flaw), games // rounds, (0.04, 0.02))
        else:
            tried += [search.improve(tried, flaw)] if round_ else []
            explore(search.forecast, referee, tried[-1], games // rounds, (0.1, 0.04))
    return search.best_of(tried, search.for_best_lists(referee.mirrors))


def _tune_on_random_lists(
    search: Search, games_at: Callable[[Floats, int], tuple[Armies, Armies, Floats]], rounds: int
) -> Floats:
    """Each round plays the most promising prices. The answer is one that was played, so no forecast goes untested."""
    tried: list[Floats] = []
    for round_ in range(rounds):
        tried.append(search.improve([search.rounded(search.worth), *tried], search.for_random_lists()))
        search.learn(tried[-1], *games_at(tried[-1], round_))
    return search.best_of(tried, search.for_random_lists())
