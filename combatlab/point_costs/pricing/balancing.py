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
from combatlab.lab.stats import Z, proportion, win_ratio
from combatlab.point_costs.estimators import estimate_costs
from combatlab.point_costs.likelihood import Design, Form, Objective, Prior
from combatlab.point_costs.matches import DRAW, Floats
from combatlab.point_costs.pricing import metagame
from combatlab.point_costs.pricing.balance_report import EQUILIBRIUM, RANDOM_LISTS, Balance
from combatlab.point_costs.pricing.formula import Formula, read_statistics, spelt_as, twins
from combatlab.point_costs.pricing.price_list import as_names, old_prices, price_units
from combatlab.point_costs.pricing.referee import Factions, Games, Referee, Roster, parameters_of
from combatlab.point_costs.pricing.search import TRIALS, Search, checked_prices, tune_on_random_lists
from combatlab.point_costs.pricing.terms import fit_terms, is_ability

MAX_GAMES = 2_000_000

# Shares of the games: training, tuning, judging random lists, finding the equilibrium, and judging that.
_SHARES = {RANDOM_LISTS: (0.2, 0.3, 0.25, 0.13, 0.12), EQUILIBRIUM: (0.06, 0.62, 0.04, 0.08, 0.2)}
_SHARES_TO_JUDGE = (0.3, 0, 0.35, 0.18, 0.17)
_SECOND_PLAYERS_SHARE = 0.12  # taken before the others
_ROUNDS = 5  # of tuning against random lists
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
    against, players = check_choice("aim", against, _SHARES), _players(play)
    games = check_integer("games", games, max(100, 10 * (len(roster.units) + 2 * len(roster.pairs))), MAX_GAMES)
    old, statistics = _old_prices(roster, prices), _statistics(play, stats, roster)
    kept = _kept_units(old, as_names(new), judge)
    # A new unit of an old faction is priced at its worth. Tuning would load the whole faction's error on to it.
    joining = {unit: fellows for unit in roster.units if (fellows := _kept_fellows(roster, unit, kept))}
    tunes = against == EQUILIBRIUM or bool(roster.pairs and len(kept) + len(joining) < len(old))
    again = min(int(_SECOND_PLAYERS_SHARE * games), _MOST_TRAINING) if players[1:] and games >= 1000 else 0
    shared = _share_out(games, again, roster, None if judge else against, tunes, bool(joining))
    training, comparing, tuning, judging, solving, checking = shared

    options = {"stats": _by_name(statistics, stats)} if stats is not None and _takes_stats(play) else {}
    with Referee(play, roster, seed, games, workers, out, progress, **options) as referee:
        played = _training_games(referee, training, old.fillna(_usual_price(roster, old)))
        scale: dict[str, Any] = {"prices": old.dropna()} if old.any() else {"budget": roster.budget}
        fitted = price_units(roster.as_matches(*played), **scale)
        table = fitted.table.reindex(roster.units)
        estimates, lists = table["estimate"].fillna(table["estimate"].mean()), table["lists"] + 1
        worth = old.where(old.index.isin(kept), estimates)
        for unit, fellows in joining.items():  # on to the scale of their prices
            worth[unit] *= lists[fellows] @ old[fellows] / (lists[fellows] @ estimates[fellows])
        clones = {} if statistics is None else twins(statistics, kept)
        for unit, fellows in joining.items():
            if unit not in clones:
                clones |= _twin(referee, unit, fellows, table, worth, comparing // len(joining))
        settled = list(joining) if against == RANDOM_LISTS else []
        worth[settled] = worth[settled].round().clip(1, roster.budget // 1)
        worth[list(clones)] = old[list(clones.values())].to_numpy()

        free = ~old.index.isin([*kept, *settled, *clones])
        trials = min(TRIALS, max(12 * len(worth), games // 100))
        search = Search(roster, played, worth.to_numpy(), free, referee.seed, trials, _STIFFNESS[against])
        chosen = _tune(search, referee, tuning, against) if tuning and free.any() else search.rounded(search.worth)

        scores = referee.at_random(chosen, judging)[2] if roster.pairs else np.zeros(0)
        rates = [win_ratio(each).percent() for each in np.split(scores, len(roster.pairs))] if roster.pairs else []
        equilibrium = metagame.equilibrium(search.forecast, referee, chosen, solving, checking) if checking else None
        second = _under(players[1], referee, played, again, table["estimate"]) if again else None
    return Balance(
        prices=replace(fitted, table=fitted.table.assign(cost=pd.Series(chosen, roster.units))),
        roster=roster,
        against=None if judge else against,
        games=referee.games,
        win_rates=metagame.faction_table(roster, rates),
        draws=proportion(scores == DRAW).percent(),
        equilibrium=equilibrium,
        players=players[: 1 if second is None else 2],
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
    least = max(40, _GAMES_PER_UNIT * size)
    games = check_integer("games", games, 5 * least, MAX_GAMES)
    each = max(least, min(100, games // 20), -(-games // _MOST_ROSTERS))  # games for a roster
    count, old = games // each, _old_prices(roster, prices)
    usual, base = _usual_price(roster, old), _by_name(own, stats)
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
        units = _varied(own, ranges or {}, count, referee.seed)
        # Even games say most, so after the first rosters lists are bought at the formula so far.
        for stage, spread in zip(np.split(np.arange(count), [count // 5]), (0.4, 0.2), strict=True):
            guess = learnt(False).prices(units)["value"].to_numpy() if parts else np.ones(len(units))
            guess = guess.reshape(count, size)
            lists = [referee.lopsided_lists(each, row * usual / row.mean(), spread, 8) for row in guess[stage]]
            first, second = map(np.vstack, zip(*lists, strict=True))
            drawn = [{"stats": _by_name(units[at * size : (at + 1) * size], base)} for at in stage]
            parts.append((first, second, referee.results(first, second, drawn)))
    return learnt(True).scaled_to(old.dropna().to_dict() or dict.fromkeys(roster.units, usual))


def _share_out(games: int, aside: int, roster: Roster, against: str | None, tunes: bool, new: bool) -> tuple[int, ...]:
    """The games not set `aside`, as in `_SHARES`, and after the training those that compare `new` units with old."""
    shares, fewest = _SHARES[against] if against else _SHARES_TO_JUDGE, _FEWEST_PER_RATE * metagame.measurements(roster)
    training, tuning, judging, solving, checking = (int(share * (games - aside)) for share in shares)
    if checking < fewest and against == EQUILIBRIUM:
        least = fewest / shares[-1] / (1 - _SECOND_PLAYERS_SHARE * bool(aside)) + 9
        raise InputError(f"{games:,} games cannot find the equilibrium: give {least:,.0f} at the very least")
    if checking < fewest:
        training, judging, solving, checking = training + solving, judging + checking, 0, 0
    comparing = min(tuning // 2, _MOST_TRAINING) if new else 0
    spare = tuning - comparing + (0 if roster.pairs else judging)  # one faction cannot be out of balance with another
    if tunes:
        tuning = spare + max(0, training - _MOST_TRAINING)
    else:
        training, tuning = training + spare, 0
    return min(training, _MOST_TRAINING), comparing, tuning, judging, solving, checking


def _players(play: Any) -> tuple[str, ...]:
    return tuple(getattr(play, "players", [getattr(play, "__name__", type(play).__name__)]))


def _takes_stats(play: Any) -> bool:
    return "stats" in parameters_of(play).parameters


def _statistics(play: Any, stats: Any, roster: Roster) -> pd.DataFrame | None:
    """A row for each of the roster's units, from `stats` or else from the game itself."""
    source = getattr(play, "stats", None) if stats is None else stats
    return None if source is None else read_statistics(source, roster.units)[0].loc[roster.units]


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


def _old_prices(roster: Roster, prices: Any) -> pd.Series:
    """Each unit's, or NaN."""
    old = old_prices(prices, roster.units).reindex(roster.units)
    if prices is not None and not checked_prices(old).max() <= roster.budget:
        raise InputError(f"prices must be for units of these factions, and within the budget of {roster.budget:g}")
    return old


def _kept_units(old: pd.Series, new: list[str], judge: bool) -> list[str]:
    """Those whose price may not change."""
    new = spelt_as(old.index, new)
    if strangers := [name for name in new if name not in old]:
        raise unknown("unit", strangers[0], old.index)
    if new and judge:
        raise InputError("judge changes no price, so it cannot go with new: give only one")
    if (new or judge) and not old.any():
        raise InputError(f"{'judge needs the' if judge else 'new needs the other'} units' prices: give them as prices")
    kept = old.drop(new) if new or judge else old[:0]
    if kept.hasnans:
        cure = "add it to prices" if judge else "add it to prices, or name it in new"
        raise InputError(f"{kept.isna().idxmax()!r} has no price: {cure}")
    return kept.index.tolist()


def _kept_fellows(roster: Roster, unit: str, kept: list[str]) -> list[str]:
    """For a unit that is not `kept`, those that are, in its own factions."""
    fellows = {other for own in roster.members.values() if unit in own for other in own}
    return [] if unit in kept else [other for other in kept if other in fellows]


def _usual_price(roster: Roster, old: pd.Series) -> float:
    return float(old.mean()) if old.any() else roster.budget / min(_USUAL_SIZE, 0.7 * min(roster.room))


def _joined(parts: Sequence[Games]) -> Games:
    first, second, results = map(np.concatenate, zip(*parts, strict=True))
    if (results == DRAW).all():
        raise InputError(f"all {len(results):,} games were drawn, so nothing tells the units apart: check play")
    return first, second, results


def _training_games(referee: Referee, games: int, guess: pd.Series) -> Games:
    """Lopsided lists of uneven value: first at a guess, then at the prices so found."""
    lists = referee.lopsided_lists(games // 3, guess.to_numpy(), 0.4)
    early = (*lists, referee.results(*lists))
    if (early[2] != DRAW).any():
        guess = estimate_costs(referee.roster.as_matches(*early), "ML")["ML"] * referee.roster.budget
    lists = referee.lopsided_lists(games - games // 3, guess.to_numpy(), 0.2)
    return _joined([early, (*lists, referee.results(*lists))])


def _twin(
    referee: Referee, unit: str, fellows: list[str], table: pd.DataFrame, worth: pd.Series, games: int
) -> dict[str, str]:
    """The fellow, if any, that can take a new unit's place in its lists and leave the same games' results alike."""
    roster, prices, found = referee.roster, worth.clip(upper=referee.roster.budget), []
    gaps = np.log(table["estimate"][fellows] / table["estimate"][unit]).abs()
    errors = np.log(table["high"] / table["low"]) / (2 * Z)
    near = gaps[gaps < 3 * np.hypot(errors[fellows], errors[unit]) + 0.05].nsmallest(_MOST_TWINS_TRIED).index
    for other in near if games >= 40 * len(near) else ():
        faction, own = next((at, own) for at, own in enumerate(roster.members.values()) if {unit, other} <= {*own})
        count, tastes = games // (2 * len(near)), [10 if each == unit else 1 for each in own]
        ours = roster.buy(faction, np.where(prices.index == other, 0, prices), referee.seeds(count), tastes)
        theirs = roster.buy((faction + 1) % len(roster.factions), prices.to_numpy(), referee.seeds(count))
        seeds, swapped, pair = referee.seeds(count), ours.copy(), prices.index.get_indexer([unit, other])
        swapped[:, pair] = ours[:, pair[::-1]]
        changes = referee.scores(ours, theirs, seeds) - referee.scores(swapped, theirs, seeds)
        error = changes.std() / np.sqrt(count)
        if abs(changes.mean()) <= 3 * error < 0.15:  # no difference, in games that would have shown one
            found.append((np.abs(changes).mean(), other))
    return {unit: min(found)[1]} if found else {}


def _under(player: str, referee: Referee, played: Games, games: int, worth: pd.Series) -> pd.DataFrame | None:
    """Each unit's worth when another player plays the last training lists, on the same scale."""
    first, second = played[0][-games:], played[1][-games:]
    results = referee.results(first, second, [{"player": player}])
    if (results == DRAW).all():
        return None
    table = price_units(referee.roster.as_matches(first, second, results), prices=worth.dropna()).table
    return table.reindex(worth.index)[["estimate", "low", "high"]]


def _tune(search: Search, referee: Referee, games: int, against: str) -> Floats:
    if against == EQUILIBRIUM:
        return metagame.tune_on_best_lists(search, referee, games)
    rounds = max(1, min(_ROUNDS, games // (2 * len(referee.roster.pairs))))
    return tune_on_random_lists(search, lambda prices, _: referee.at_random(prices, games // rounds), rounds)
