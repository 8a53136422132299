"""Pricing a game by playing it: `balance` for its own units, and `price_formula` for any that it could have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number, unknown
from combatlab.lab.seeds import MAX_SEED
from combatlab.lab.stats import Z, proportion, win_ratio
from combatlab.point_costs.estimators import estimate_costs
from combatlab.point_costs.likelihood import Design, Form, Objective, Prior
from combatlab.point_costs.matches import DRAW, Floats, per_unit
from combatlab.point_costs.pricing.formula import Formula, read_statistics
from combatlab.point_costs.pricing.from_matches import price_units, twins
from combatlab.point_costs.pricing.metagame import (
    explore,
    faction_table,
    for_best_lists,
    judge_equilibrium,
    measurements,
    metagames,
)
from combatlab.point_costs.pricing.price_list import Balance
from combatlab.point_costs.pricing.reading import fold, listing, read_prices
from combatlab.point_costs.pricing.referee import Armies, Factions, Games, Referee, Roster, parameters_of, seated
from combatlab.point_costs.pricing.search import TRIALS, Forecast, Search, checked_prices, tune_on_random_lists
from combatlab.point_costs.pricing.terms import Mask, fit_terms, is_ability

RANDOM_LISTS, EQUILIBRIUM = "random lists", "equilibrium"
MAX_GAMES = 2_000_000

# Shares of the games: training, tuning, judging random lists, finding the equilibrium, and judging that.
_SHARES = {RANDOM_LISTS: (0.2, 0.3, 0.25, 0.13, 0.12), EQUILIBRIUM: (0.06, 0.62, 0.04, 0.08, 0.2)}
_SHARES_TO_JUDGE = (0.3, 0, 0.35, 0.18, 0.17)
_SECOND_PLAYERS_SHARE = 0.12  # taken before the others
_ROUNDS = {RANDOM_LISTS: 5, EQUILIBRIUM: 14}
_PLAYOFF = 4  # the last rounds try no new prices, but test those that look best, which may have been lucky
# Random lists can be evened out by making some units bargains, which players would find. The equilibrium sees that.
_STIFFNESS = {RANDOM_LISTS: 5.0, EQUILIBRIUM: 0.0}
_MOST_TRAINING = 20_000
_USUAL_SIZE = 6  # units in a list, unless old prices say otherwise
_FEWEST_PER_RATE = 12
_MOST_TWINS_TRIED = 3
_EVENLY = 0.2  # of the statistics, so that the gaps between the game's own values are filled
_GAMES_PER_UNIT, _MOST_ROSTERS = 8, 1000  # many rosters of few games say most about a formula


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
    judge: bool = False,
    stats: Any = None,
    seed: int = 0,
    workers: int | None = 1,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Balance:
    """Find whole-number prices that balance a game, and test them on fresh games. It plays at most `games`.

    `play(first, second, seed)` plays one game between two lists, each a dict of unit names and counts, and returns the
    first list's result: 1, 0.5 or 0. It need not take the seed. `factions` gives each faction's units; a unit that two
    factions share has one price. A list costs at most `budget`, and has at most `cap` of a type and `room` in all.

    Prices are tuned `against` "random lists", as the paper judges them, or against the "equilibrium" of players who
    build lists to win, which needs some ten times the games. Both are reported either way.

    Old `prices` set the scale, and are shown beside the new. With `new`, only the units named there are priced, and
    with `judge` none is: the old prices are tested as they stand. `stats` are as for `price_formula`.
    The games are played in `workers` processes, and stored in the folder `out`, from which a run resumes.
    """
    roster = Roster(factions, budget, cap, getattr(play, "room", None) if room is None else room)
    against, seed = check_choice("aim", against, _SHARES), check_integer("seed", seed, 0, MAX_SEED)
    games = check_integer("games", games, max(100, 10 * (len(roster.units) + 2 * len(roster.pairs))), MAX_GAMES)
    old, free = _old_prices(roster, prices, [new] if isinstance(new, str) else new, judge)
    statistics, players = _statistics(play, stats, roster), _players(play)
    # A new unit of an old faction is priced at its worth. Tuning would load the whole faction's error on to it.
    joins = np.any([np.isin(range(len(old)), own) & ~free[own].all() for own in roster.columns], axis=0) & free
    again = min(int(_SECOND_PLAYERS_SHARE * games), _MOST_TRAINING) * (len(players) > 1 and games >= 1000)
    tunes = against == EQUILIBRIUM or bool(roster.pairs and (free & ~joins).any())
    shared = _share_out(games, again, roster, None if judge else against, tunes, bool(joins.any()))
    training, comparing, tuning, judging, solving, checking = shared

    options = {"stats": _by_name(statistics, stats)} if stats is not None and _takes_stats(play) else {}
    with Referee(play, roster, seed, games, workers, out, progress, **options) as referee:
        played = _training_games(referee, training, old)
        given = {unit: price for unit, price in zip(roster.units, old.tolist(), strict=True) if price > 0}
        scale: dict[str, Any] = {"prices": given} if given else {"budget": roster.budget}
        fitted = price_units(roster.as_matches(*played), **scale)
        table = fitted.table.reindex(roster.units)
        worth = _worth(roster, table, old, free)
        kept = [unit for unit, may_change in zip(roster.units, free, strict=True) if not may_change]
        clones = {} if statistics is None else twins(statistics, kept)
        for unit in np.flatnonzero(joins & ~np.isin(roster.units, list(clones))).tolist():
            clones |= _twin(referee, unit, table, worth, free, comparing // joins.sum())
        if against == RANDOM_LISTS:
            worth, free = np.where(joins, np.clip(worth.round(), 1, roster.budget // 1), worth), free & ~joins
        for clone, twin in clones.items():
            worth[roster.units.index(clone)], free[roster.units.index(clone)] = given[twin], False

        trials = min(TRIALS, max(12 * len(worth), games // 100))
        search = Search(Forecast(roster, worth), worth, free, seed, trials, _STIFFNESS[against])
        search.forecast.learn(*played)
        chosen = _tune(search, referee, tuning, against) if tuning and free.any() else search.rounded(worth)

        scores = referee.scores(*_bought(referee, chosen, judging)) if roster.pairs else np.zeros(0)
        rates = [win_ratio(each).percent() for each in np.split(scores, len(roster.pairs))] if roster.pairs else []
        equilibrium = None
        if checking:
            explore(search.forecast, referee, chosen, solving, (0.15, 0.08, 0.04, 0.02, 0.02))
            equilibrium = judge_equilibrium(metagames(search.forecast, referee.mirrors)(chosen), referee, checking)
        second = _under(players[1], referee, played, again, table["estimate"]) if again else None
    return Balance(
        prices=replace(fitted, table=fitted.table.assign(cost=pd.Series(chosen, roster.units))),
        factions=roster.members,
        budget=roster.budget,
        cap=roster.cap,
        against=None if judge else against,
        games=referee.games,
        win_rates=faction_table(roster, rates),
        draws=proportion(scores == DRAW).percent(),
        equilibrium=equilibrium,
        players=players[: 1 + (second is not None)],
        second_player=second,
        twins=clones,
    )


def price_formula(
    play: Any,
    factions: Factions,
    budget: float = 60,
    *,
    stats: Any = None,
    ranges: Mapping[str, Sequence[Any]] | None = None,
    games: int = 40_000,
    cap: int = 5,
    room: int | Mapping[str, int] | None = None,
    prices: Any = None,
    seed: int = 0,
    workers: int | None = 1,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Formula:
    """Learn a unit's price from its statistics, by playing rosters in which they are drawn at random.

    `stats` has each unit's, by name or as a table; a `Market` has its own. `play(first, second, seed, stats)` must play
    with those that it is given, as in `stats["ogre"]["health"]`. `ranges` has a number's least and greatest value, or a
    category's choices; by default they are what the game's units have. The rest is as for `balance`.
    """
    roster = Roster(factions, budget, cap, getattr(play, "room", None) if room is None else room)
    own, size = _statistics(play, stats, roster), len(roster.units)
    if own is None or not _takes_stats(play):
        raise InputError("a formula needs the units' stats, and a play(first, second, seed, stats) that uses them")
    least, seed = max(40, _GAMES_PER_UNIT * size), check_integer("seed", seed, 0, MAX_SEED)
    games = check_integer("games", games, 5 * least, MAX_GAMES)
    each = max(least, min(100, games // 20), -(-games // _MOST_ROSTERS))
    old, count = _old_prices(roster, prices, (), False)[0], games // each
    usual, units = roster.budget / _usual_size(roster, old), _varied(own, ranges or {}, count, seed)
    base = _by_name(own, stats)
    drawn = [{"stats": _by_name(units[at * size : (at + 1) * size], base)} for at in range(count)]
    parts: list[Games] = []

    def learnt(test: bool) -> Formula:
        matches = roster.as_matches(*_joined(parts))
        seen = units[: len(matches) // each * size]
        objective = Objective(Design(matches, 1.0, Prior(np.ones(size), np.zeros(size, bool), np.eye(size))), Form())
        start = objective.start()
        start[size] = 1  # the logarithm of a modest sharpness
        with threadpool_limits(1):  # more threads only spin, at this size
            fit = fit_terms(objective, list(np.arange(len(matches)).reshape(-1, each)), seen, start, test)
        return Formula(fit, own, seen, source=f"{len(matches):,} games of {count:,} rosters under {_players(play)[0]}")

    with Referee(play, roster, seed, games, workers, out, progress, stats=base) as referee:
        # Even games say most, so after the first rosters lists are bought at the formula so far.
        for stage, spread in zip(np.split(np.arange(count), [count // 5]), (0.4, 0.2), strict=True):
            guess = learnt(False).prices(units)["value"].to_numpy() if parts else np.ones(len(units))
            guess = guess.reshape(count, size)
            lists = [_lopsided(referee, each, row * usual / row.mean(), spread, 8) for row in guess[stage]]
            first, second = (np.vstack(side) for side in zip(*lists, strict=True))
            parts.append((first, second, referee.results(first, second, [drawn[at] for at in stage])))
    known = np.where(np.isnan(old).all(), usual, old).tolist()
    return learnt(True).scaled_to({unit: price for unit, price in zip(roster.units, known, strict=True) if price > 0})


def _share_out(games: int, aside: int, roster: Roster, against: str | None, tunes: bool, new: bool) -> tuple[int, ...]:
    """The games not set `aside`, as in `_SHARES`, and after the training those that compare `new` units with old."""
    shares, fewest = _SHARES[against] if against else _SHARES_TO_JUDGE, _FEWEST_PER_RATE * measurements(roster)
    training, tuning, judging, solving, checking = (int(share * (games - aside)) for share in shares)
    if checking < fewest and against == EQUILIBRIUM:
        least = fewest / shares[-1] / (1 - _SECOND_PLAYERS_SHARE * bool(aside)) + 9
        raise InputError(f"{games:,} games cannot find the equilibrium: give {least:,.0f} at the very least")
    if checking < fewest:
        training, judging, solving, checking = training + solving, judging + checking, 0, 0
    comparing = min(tuning // 2, _MOST_TRAINING) * new
    spare = tuning - comparing + judging * (not roster.pairs)  # one faction cannot be out of balance with another
    tuning = (spare + max(0, training - _MOST_TRAINING)) * tunes
    return min(training + spare * (not tunes), _MOST_TRAINING), comparing, tuning, judging, solving, checking


def _players(play: Any) -> tuple[str, ...]:
    return tuple(getattr(play, "players", [getattr(play, "__name__", type(play).__name__)]))


def _takes_stats(play: Any) -> bool:
    return "stats" in parameters_of(play).parameters


def _statistics(play: Any, stats: Any, roster: Roster) -> pd.DataFrame | None:
    """A row for each of the roster's units, from `stats` or else from the game itself."""
    if (source := getattr(play, "stats", None) if stats is None else stats) is None:
        return None
    table = read_statistics(source)[0].rename(index=fold)
    if missing := [unit for unit in roster.units if fold(unit) not in table.index]:
        raise InputError(f"the statistics have no row for {listing(missing)}: add one for each unit")
    return table.loc[list(map(fold, roster.units))].set_axis(pd.Index(roster.units, name="unit"))


def _by_name(table: Any, others: Any) -> dict[str, dict[str, Any]]:
    """Statistics as `play` takes them: whole numbers as ints, beside any `others` that the formula leaves out."""
    others = others if isinstance(others, Mapping) else {}
    return {
        unit: dict(others.get(unit, {}))
        | {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in zip(table, row, strict=True)}
        for unit, row in zip(table.index, table.to_numpy(object).tolist(), strict=True)
    }


def _varied(own: pd.DataFrame, ranges: Any, rosters: int, seed: int) -> pd.DataFrame:
    """The units of each roster in turn. Each statistic is drawn on its own, evenly from a range that was asked for.

    Any other is mostly that of one of the game's units, since those are what a new unit will resemble, and meet.
    """
    if not isinstance(ranges, Mapping):
        raise InputError("give ranges by statistic, as in {'health': (1, 12), 'kind': ['beast', 'archer']}")
    asked = {check_choice("statistic", name, own.columns): span for name, span in ranges.items()}
    generator, size, columns = np.random.default_rng([seed, 2]), rosters * len(own), {}
    for name, values in own.items():
        span = asked.get(str(name), (values.min(), values.max()) if values.dtype == float else sorted(set(values)))
        span = [span] if isinstance(span, str | Real) else list(span) if isinstance(span, Iterable) else []
        if values.dtype == float and not all(isinstance(each, bool) for each in span):
            if len(span) not in (1, 2):
                raise InputError(f"the range of {name} must be its least and its greatest value, such as (1, 12)")
            low = check_number(f"the least {name}", span[0], -1e9, 1e9)
            high = check_number(f"the greatest {name}", span[-1], low, 1e9)
            whole = low % 1 == high % 1 == 0 and (values % 1 == 0).all()
            columns[name] = generator.uniform(low, high + whole, size)
            columns[name] -= columns[name] % 1 * whole
        elif span and all(isinstance(each, bool if is_ability(values) else str) for each in span):
            columns[name] = generator.choice(span, size)
        else:
            raise InputError(f"the range of {name} must be a list of choices, such as {sorted(set(values))}")
        if name not in asked:
            columns[name] = np.where(generator.random(size) < _EVENLY, columns[name], generator.choice(values, size))
    units = pd.DataFrame(columns, pd.Index(np.tile(own.index, rosters), name="unit"))
    if (units.nunique() == 1).all():
        raise InputError("no statistic varies: give ranges, such as {'health': (1, 12)}")
    return units


def _old_prices(roster: Roster, prices: Any, new: Iterable[str], judge: bool) -> tuple[Floats, Mask]:
    """Each unit's old price or NaN, and whether its price may change."""
    if not isinstance(new, Iterable):
        raise InputError(f"new must name a unit, or be a list of names, not {new!r}")
    spelt = {fold(unit): unit for unit in roster.units}
    new = [name if name in roster.units else spelt.get(fold(str(name)), name) for name in new]
    if strangers := [name for name in new if name not in roster.units]:
        raise unknown("unit", strangers[0], roster.units)
    if new and judge:
        raise InputError("judge changes no price, so it cannot go with new: give only one")
    if (new or judge) and prices is None:
        raise InputError(f"{'judge needs the' if judge else 'new needs the other'} units' prices: give them as prices")
    if isinstance(prices, str | PathLike | pd.DataFrame):
        by_key = {fold(unit): price for unit, price in read_prices(prices).items()}
        prices = {unit: by_key[fold(unit)] for unit in roster.units if fold(unit) in by_key}
    old = checked_prices(per_unit({} if prices is None else prices, roster.units, "price", np.nan, others=None))
    free = np.isin(roster.units, new) if new or judge else np.ones(len(old), bool)
    if missing := [unit for unit, lacks in zip(roster.units, np.isnan(old) & ~free, strict=True) if lacks]:
        raise InputError(f"{missing[0]!r} has no price: add it to prices{'' if judge else ', or name it in new'}")
    if prices is not None and (np.isnan(old).all() or (old > roster.budget).any()):
        raise InputError(f"prices must be for units of these factions, and within the budget of {roster.budget:g}")
    return old, free


def _usual_size(roster: Roster, old: Floats) -> float:
    """The number of units that the budget should buy."""
    return min(_USUAL_SIZE, 0.7 * min(roster.room)) if np.isnan(old).all() else roster.budget / float(np.nanmean(old))


def _lopsided(referee: Referee, games: int, prices: Floats, spread: float, buyers: int = 200) -> tuple[Armies, Armies]:
    """Lists for both seats that say most about each unit: their buyers each have a purse and tastes of their own."""
    roster, generator = referee.roster, referee.generator
    pairs = generator.permutation(roster.pairs or [(0, 0)])
    factions = pairs[np.arange(games) // 2 % len(pairs)].T.ravel()
    armies = np.zeros((2 * games, len(roster.units) + len(roster.factions)), np.int64)
    seeds = referee.seeds(2 * games)
    for faction, own in enumerate(roster.columns):
        rows = generator.permutation(np.flatnonzero(factions == faction))
        for some in np.array_split(rows, max(1, min(len(rows), 2 * buyers))):
            dearer = np.minimum(prices * generator.lognormal(0, spread), roster.budget)
            armies[some] = roster.buy(faction, dearer, seeds[some], generator.lognormal(0, 1, len(own)))
    return seated(armies[:games], armies[games:])


def _joined(parts: Sequence[Games]) -> Games:
    first, second, results = map(np.concatenate, zip(*parts, strict=True))
    if (results == DRAW).all():
        raise InputError(f"all {len(results):,} games were drawn, so nothing tells the units apart: check play")
    return first, second, results


def _training_games(referee: Referee, games: int, old: Floats) -> Games:
    """Lopsided lists of uneven value: first at a guess, then at the prices so found."""
    roster = referee.roster
    guess = np.where(np.isnan(old), roster.budget / _usual_size(roster, old), old)
    lists = _lopsided(referee, games // 3, guess, 0.4)
    early = (*lists, referee.results(*lists))
    if (early[2] != DRAW).any():
        guess = estimate_costs(roster.as_matches(*early), "ML")["ML"].to_numpy() * roster.budget
    lists = _lopsided(referee, games - games // 3, guess, 0.2)
    return _joined([early, (*lists, referee.results(*lists))])


def _worth(roster: Roster, table: pd.DataFrame, old: Floats, free: Mask) -> Floats:
    """Kept prices, and the others' worth on the scale of their own factions' kept ones.

    A unit that no training list could field starts at the mean.
    """
    estimates, lists = table["estimate"].fillna(table["estimate"].mean()).to_numpy(), table["lists"].to_numpy() + 1
    worth = np.where(free, estimates, old)
    for unit in np.flatnonzero(free).tolist():
        if fellows := _kept_fellows(roster, unit, free):
            worth[unit] *= lists[fellows] @ old[fellows] / (lists[fellows] @ estimates[fellows])
    return worth


def _kept_fellows(roster: Roster, unit: int, free: Mask) -> list[int]:
    return sorted({other for own in roster.columns if unit in own for other in own.tolist() if not free[other]})


def _twin(referee: Referee, unit: int, table: pd.DataFrame, worth: Floats, free: Mask, games: int) -> dict[str, str]:
    """The old unit, if any, that can take a new one's place in its lists and leave the same games' results alike."""
    roster, logs = referee.roster, np.log(table[["estimate", "low", "high"]].to_numpy().T)
    gaps, errors = np.abs(logs[0] - logs[0, unit]), (logs[2] - logs[1]) / (2 * Z)
    alike = gaps < 3 * np.hypot(errors, errors[unit]) + 0.05
    near = sorted(filter(alike.item, _kept_fellows(roster, unit, free)), key=gaps.item)[:_MOST_TWINS_TRIED]
    prices, found = np.minimum(worth, roster.budget), []
    for other in near if games >= 40 * len(near) else ():
        faction = next(at for at, own in enumerate(roster.columns) if unit in own and other in own)
        own, count = roster.columns[faction], games // (2 * len(near))
        without_it = prices * (np.arange(len(free)) != other)
        ours = roster.buy(faction, without_it, referee.seeds(count), 1 + 9 * (own == unit))
        theirs = roster.buy((faction + 1) % len(roster.factions), prices, referee.seeds(count))
        seeds = referee.seeds(count)
        swapped = ours.copy()
        swapped[:, [unit, other]] = ours[:, [other, unit]]
        changes = referee.scores(ours, theirs, seeds) - referee.scores(swapped, theirs, seeds)
        error = changes.std() / np.sqrt(count)
        if abs(changes.mean()) <= 3 * error < 0.15:  # no difference, in games that would have shown one
            found.append((np.abs(changes).mean(), roster.units[other]))
    return {roster.units[unit]: min(found)[1]} if found else {}


def _under(player: str, referee: Referee, played: Games, games: int, worth: pd.Series) -> pd.DataFrame | None:
    """Each unit's worth when another player plays the last training lists, on the same scale."""
    first, second = played[0][-games:], played[1][-games:]
    results = referee.results(first, second, [{"player": player}])
    if (results == DRAW).all():
        return None
    table = price_units(referee.roster.as_matches(first, second, results), prices=worth.dropna()).table
    return table.reindex(worth.index)[["estimate", "low", "high"]]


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
    if against == RANDOM_LISTS:
        rounds = max(1, min(rounds, games // (2 * len(roster.pairs))))

        def games_at(prices: Floats, _: int) -> Games:
            ours, theirs = _bought(referee, prices, games // rounds)
            return ours, theirs, referee.scores(ours, theirs)

        return tune_on_random_lists(search, games_at, rounds)
    tried = [search.rounded(search.worth)]
    for round_ in range(rounds):
        flaw = for_best_lists(search, referee.mirrors)
        if round_ >= rounds - _PLAYOFF:
            explore(search.forecast, referee, search.best_of(tried, flaw), games // rounds, (0.04, 0.02))
        else:
            tried += [search.improve(tried, flaw)] if round_ else []
            explore(search.forecast, referee, tried[-1], games // rounds, (0.1, 0.04))
    return search.best_of(tried, for_best_lists(search, referee.mirrors))
