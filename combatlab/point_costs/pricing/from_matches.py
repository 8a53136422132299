"""From a designer's matches to a price list, with warnings of what they cannot tell."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from threadpoolctl import threadpool_limits

from combatlab.lab.errors import InputError
from combatlab.lab.stats import Z, mean, proportion
from combatlab.point_costs import intervals
from combatlab.point_costs.likelihood import Form, Objective, Prior, solve
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Counts, Floats, Matches
from combatlab.point_costs.model import Forecasts, Model, equal_sizes, fit_model
from combatlab.point_costs.pricing.formula import Formula, read_statistics
from combatlab.point_costs.pricing.options import Options, PriceOptions, positive
from combatlab.point_costs.pricing.price_list import PLAYTEST_GAMES, Check, Playtest, PriceList, in_words
from combatlab.point_costs.pricing.reading import Reading, Source, clean, fold, listing, read_matches, read_prices
from combatlab.point_costs.pricing.terms import fit_terms, possible_terms, trends_of

# 5,000 StarCraft II battles; CREDIT.md beside the file names their source and licence.
EXAMPLE = Path(__file__).parents[1] / "example" / "sc2_open_field.csv"

DEFAULT_BUDGET = 100.0
DEFAULT_ANCHOR_COST = 10.0
_NICE = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20])  # and then fives
_PLAYTESTS = 5
_SURELY = 4.0  # in log likelihood: luck makes held-out results so much likelier than a guess once in 55 times at most
_FEW_LISTS = 10
_SAMPLE_CELLS, _BLOCK = 500_000, 5000  # a large table is never copied whole
_HARDLY_VARIED = 0.005  # the variance of a combination of counts, where each count's own is 1
_TIED = 0.02


def price_units(
    source: Source | Matches | Reading,
    *,
    budget: float | None = None,
    anchor: str | None = None,
    round_to: float | str | None = None,
    prices: Source | Mapping[str, float] | PriceList | None = None,
    new: str | Iterable[str] = (),
    stats: Source | Mapping[str, Mapping[str, Any]] | None = None,
    target: str | Iterable[str] = (),
    test_fraction: float = 0.0,
    **layout: Any,
) -> PriceList:
    """Price each unit from a file, a DataFrame or matches. `layout` goes to `read_matches`.

    Costs are scaled so that the average list costs `budget`, or so that `anchor` ("Marine" or "Marine=50") has its
    price. With neither, the average list costs what it does at the old `prices`, or else 100. `round_to` is a step, or
    "nice". Units named in `new` are priced while all others keep their old prices. The last `test_fraction` of the
    matches is held out: it tests the fit and has no part in the costs.

    With each unit's `stats` it also learns a formula, which prices the units that never played. A `target` such as
    "Ogre=12" asks which statistics would make that unit worth so much.
    """
    asked: dict[str, Any] = {"budget": budget, "anchor": anchor, "round_to": round_to, "prices": prices, "new": new}
    asked |= {"stats": stats, "target": target, "test_fraction": test_fraction}
    options = PriceOptions(**asked)
    given = _given_prices(prices)
    statistics, notes = (None, []) if stats is None else read_statistics(stats)
    if not isinstance(source, Matches | Reading):
        source = read_matches(source, **dict(Options(**layout)))
    elif layout:
        raise InputError(f"{listing(list(layout))} can be given only with a file or a DataFrame")
    reading = Reading(source) if isinstance(source, Matches) else source
    everything = reading.matches.replace(units=tuple(map(str, reading.matches.units)))
    names = [f"condition {at + 1}" for at in range(everything.conditions.shape[1])]
    if reading.conditions is not None:
        everything, names = everything.replace(conditions=reading.conditions.to_numpy()), list(reading.conditions)
    if statistics is not None:
        everything, statistics = _with_all_units(everything, statistics)
    held_out = max(1, round(test_fraction * len(everything))) if test_fraction else 0
    matches = everything[: len(everything) - held_out]
    if len(matches) < 2:
        there = "is 1 match" if len(matches) else "are no matches"
        raise InputError(f"there {there} to learn from: costs need many more")
    units, lists = matches.units, matches.lists_with()
    old = np.array([given.get(fold(unit), ("", np.nan))[1] for unit in units])
    warnings = _unmatched_prices(given, matches, old)
    anchored = None if options.anchor is None else _anchor(options.anchor, matches, old)
    fixed = _fixed_prices(matches, old, options.new, statistics is not None) if options.new else None
    basket, total, scale = _scale(matches, old, options.budget, anchored, fixed)

    with threadpool_limits(1):  # more threads only spin, at this size
        if statistics is None:
            prior = None if fixed is None else Prior(fixed, np.isnan(fixed), np.zeros((len(units), 0)))
            model, formula = fit_model(matches, prior=prior, seats=reading.seats), None
            costs = np.where(lists > 0, intervals.scaled_costs(model, basket, total), np.nan)
        else:
            model, formula, costs = _by_formula(matches, statistics, reading.seats, basket, total)
            formula = replace(formula, notes=tuple(notes)).aiming(options.target)
        pairs, playtests = intervals.missed_pairs(model), intervals.best_playtests(model, _PLAYTESTS, PLAYTEST_GAMES)
        points = intervals.condition_points(model, basket, total).T
        warnings = [*reading.warnings, *_cautions(model), *(formula.warnings if formula else ()), *warnings]
        check, doubts = _check(model, everything[len(matches) :] if held_out else None)

    table = pd.DataFrame(costs.T, pd.Index(units, name="unit"), ["estimate", "low", "high"])
    table.insert(0, "cost", rounded(costs[0], options.round_to))
    if fixed is not None:
        kept = pd.Series(old, units)[~np.isnan(fixed)]
        table.loc[kept.index] = kept.to_numpy()[:, None].repeat(4, axis=1)
        for unit, twin in ({} if statistics is None else twins(statistics, kept.index)).items():
            table.loc[unit] = kept[twin]

    def army(counts: Counts) -> dict[str, float]:
        return {units[unit]: float(counts[unit]) for unit in np.flatnonzero(counts)}

    verbs = {WIN: "beat", DRAW: "drew with", LOSS: "lost to"}
    examples = tuple(
        f"Match {row}: {in_words(army(first))} {verbs[result]} {in_words(army(second))}."
        for row, first, second, result in zip((1, 2), matches.first, matches.second, matches.result, strict=False)
    )
    table = table.assign(**({"old": old} if given else {}), lists=lists)
    return PriceList(
        table=table.sort_values("estimate", ascending=False, kind="stable"),
        scale=scale,
        matches=len(everything),
        model=str(model.form),
        first_side_score=model.first_side_score(),
        check=check,
        synergies=pairs[pairs["p_value"] < 0.05],
        warnings=(*warnings, *doubts),
        understood=reading.understood or examples,
        skipped=reading.skipped,
        seats=reading.seats,
        conditions=pd.DataFrame(points, pd.Index(names, name="condition"), ["value", "low", "high"]),
        playtests=tuple(Playtest(army(one), army(other), units[unit], share) for one, other, unit, share in playtests),
        formula=formula,
    )


def twins(statistics: pd.DataFrame, old: Iterable[str]) -> dict[str, str]:
    """For each unit that is not `old`, the first old one with the very same statistics, if there is one."""
    rows = {unit: tuple(row) for unit, *row in statistics.itertuples()}
    known = {rows.pop(unit): unit for unit in reversed(list(old))}
    return {unit: known[row] for unit, row in rows.items() if row in known}


def _with_all_units(matches: Matches, statistics: pd.DataFrame) -> tuple[Matches, pd.DataFrame]:
    """Both with the same units in the same order: those that played, and then the others that have statistics."""
    described, fielded = {fold(unit): unit for unit in statistics.index}, matches.lists_with() > 0
    played = {fold(unit): unit for unit, has in zip(matches.units, fielded, strict=True) if has}
    if missing := [unit for key, unit in played.items() if key not in described]:
        raise InputError(f"--stats has no row for {listing(missing)}: add one for each unit, named as in the matches")
    names = played | {key: unit for key, unit in described.items() if key not in played}
    first, second = (
        np.pad(side[:, fielded], ((0, 0), (0, len(names) - len(played)))) for side in (matches.first, matches.second)
    )
    statistics = statistics.loc[[described[key] for key in names]].set_axis(pd.Index(names.values(), name="unit"))
    return matches.replace(units=tuple(names.values()), first=first, second=second), statistics


def _by_formula(
    matches: Matches, statistics: pd.DataFrame, seats: bool, basket: Floats, total: float
) -> tuple[Model, Formula, Floats]:
    """The model whose units stray from a formula, that formula, and the costs with their intervals."""
    rows, played, terms = np.arange(len(matches)), matches.lists_with() > 0, possible_terms(statistics)
    prior = Prior(np.ones(len(played)), np.zeros(len(played), bool), trends_of(terms, statistics))
    model = fit_model(matches, prior=prior, seats=seats)
    fit, design = fit_terms(model.objective, [rows], statistics, model.parameters), model.objective.design
    formula = Formula(fit, statistics, statistics[played], source=f"the {played.sum():,} units that played")

    needed = np.append(True, fit.coefficients[1:] != 0)
    prior = Prior(prior.worth, statistics.index.isin(fit.missed), prior.trends[:, needed])
    objective = Objective(design, replace(model.form, spread=fit.spread), prior)
    model = Model(objective, *objective.minimise(rows, model.parameters, 1e-4), model.confidence, model.cross_validated)
    wide = Objective(design, replace(model.form, spread=max(fit.spread, formula.reach / Z)), prior)
    costs = intervals.scaled_costs(model, basket, total, wide)

    usual = played & ~prior.loose
    possible = model.costs(intervals.possible_fits(model))
    formula = replace(
        formula,
        base=float(np.exp(np.log(costs[0] / formula.prices(statistics)["value"])[usual].mean())),
        scale_error=float((np.log(possible[:, usual]).mean(axis=1) - np.log(possible @ basket)).std()),
        own=dict(zip(statistics.index[played], costs[0, played], strict=True)),
    )
    return model, formula, np.where(played, costs, formula.prices(statistics)[["value", "low", "high"]].to_numpy().T)


def _given_prices(prices: Source | Mapping[str, float] | PriceList | None) -> dict[str, tuple[str, float]]:
    """Each old price with its unit's name, under the folded name."""
    if prices is None:
        return {}
    prices = prices.costs if isinstance(prices, PriceList) else prices
    by_name = dict(prices.items()) if isinstance(prices, Mapping | pd.Series) else read_prices(prices)
    if not by_name:
        raise InputError("the old prices are empty: give a row for each unit, with its name and its price")
    free = {unit for unit, price in by_name.items() if isinstance(price, Real) and not price}
    return {
        fold(clean(unit)): (clean(unit), 0.0 if unit in free else positive(f"the price of {unit!r}", price))
        for unit, price in by_name.items()
    }


def _unmatched_prices(given: Mapping[str, tuple[str, float]], matches: Matches, old: Floats) -> list[str]:
    if given and not (old[matches.lists_with() > 0] > 0).any():
        units = listing(matches.units)
        raise InputError(f"no old price is for a unit of these matches, which field {units}: check the names")
    known = {fold(unit) for unit in matches.units}
    strangers = [name for key, (name, _) in given.items() if key not in known]
    return [f"In the old prices but never fielded, so not priced: {listing(strangers, 12)}."] if strangers else []


def _fielded_unit(name: str, matches: Matches, flag: str, described: bool = False) -> int:
    keys = [fold(unit) for unit in matches.units]
    if fold(name) not in keys:
        near = [matches.units[keys.index(key)] for key in difflib.get_close_matches(fold(name), keys, n=1)]
        cure = f"did you mean {near[0]!r}?" if near else f"the units are {listing(matches.units)}"
        raise InputError(f"{flag}: there is no unit {name!r}; {cure}")
    if not matches.lists_with()[unit := keys.index(fold(name))] and not described:
        raise InputError(f"{flag}: {name!r} was never fielded, so nothing is known of it")
    return unit


def _anchor(anchor: str, matches: Matches, old: Floats) -> tuple[int, float]:
    name, _, cost = anchor.rpartition("=")
    if name and fold(anchor) not in map(fold, matches.units):
        return _fielded_unit(name, matches, "--anchor"), positive("the anchor's cost", cost.strip())
    unit = _fielded_unit(anchor, matches, "--anchor")
    return unit, old[unit] if old[unit] > 0 else DEFAULT_ANCHOR_COST


def _fixed_prices(matches: Matches, old: Floats, new: Iterable[str], described: bool) -> Floats:
    """The price that each unit must keep, and NaN for the new ones and for any other that has none."""
    fielded, is_new = matches.lists_with() > 0, np.zeros(len(old), bool)
    is_new[[_fielded_unit(name, matches, "--new", described) for name in new]] = True
    if missing := [matches.units[unit] for unit in np.flatnonzero(fielded & ~is_new & np.isnan(old))]:
        raise InputError(f"no old price for {listing(missing)}: add it to the prices, or name the unit with --new")
    if not (old[fielded & ~is_new] > 0).any():
        raise InputError("--new needs at least one other unit whose price stays fixed")
    # A free unit keeps a price too small to matter, as the model works in logarithms.
    return np.where(is_new, np.nan, np.maximum(old, 1e-6 * np.nanmax(old)))


def _scale(
    matches: Matches, old: Floats, budget: float | None, anchor: tuple[int, float] | None, fixed: Floats | None
) -> tuple[Floats, float, str]:
    """A basket of units, what it must cost, and that in words."""
    average = matches.average_list()
    if fixed is not None:
        basket = np.where(np.isnan(fixed), 0, average)
        return basket, float(basket @ np.nan_to_num(fixed)), "the other units keep their old prices"
    if anchor is not None:
        return np.eye(len(old))[anchor[0]], anchor[1], f"{matches.units[anchor[0]]} costs {anchor[1]:g}"
    if budget is None and not np.isnan(old).all():
        basket = np.where(np.isnan(old), 0, average)
        return basket, float(basket @ np.nan_to_num(old)), "the average list costs what it did at the old prices"
    total = DEFAULT_BUDGET if budget is None else budget
    return average, total, f"the average list costs {total:g}"


def rounded(costs: Floats, step: float | str | None) -> Floats:
    """Costs to the nearest step, and never 0: a free unit would be fielded without end."""
    if step is None:
        return costs
    if isinstance(step, str):
        nearest = _NICE[np.abs(np.nan_to_num(costs)[:, None] - _NICE).argmin(axis=1)]
        return np.where(costs < _NICE[-1], nearest, 5 * np.round(costs / 5))
    return np.array([float(f"{cost:.12g}") for cost in np.maximum(np.round(costs / step), 1) * step])


def _check(model: Model, test: Matches | None) -> tuple[Check, list[str]]:
    """How well it predicts `test`, or else the matches that cross-validation held out; and a warning if poorly."""
    assert model.cross_validated is not None
    check, gains = _scored(model.cross_validated, model.matches, False)
    seen, _, weights = model.cross_validated
    if seen.conditions.size:  # the lists must add to what the conditions explain
        blind = seen.replace(second=seen.first)
        unaided = Forecasts(seen, fit_model(blind, Form(), independent=True).chances(blind))
        gains -= _scored(unaided, model.matches, False)[1]
    useful = (weights * gains).sum() > _SURELY
    if test is not None:
        check, gains = _scored(Forecasts(test, model.chances(test)), model.matches, True)
        useful = useful and gains.mean() > 0
    doubt = "The lists predict held-out matches no better than guessing might by luck, so do not trust these costs."
    return check, [] if useful else [doubt]


def _scored(forecasts: Forecasts, training: Matches, is_test: bool) -> tuple[Check, Floats]:
    """The check, and each match's gain in log likelihood over guessing."""
    outcome = (2 * forecasts.matches.result).astype(int)
    seen = np.array([np.count_nonzero(training.result == each) for each in (LOSS, DRAW, WIN)])
    # A kind of result that the training matches never had is given the chance of half a match more.
    unseen = np.where((seen == 0) & np.isin(range(3), outcome), 0.5 / len(training), 0)
    chances, guesses = ((each + unseen) / (1 + unseen.sum()) for each in (forecasts.chances, seen / len(training)))
    losses = -np.log(np.maximum(chances[np.arange(len(outcome)), outcome], 1e-15))
    check = Check(
        is_test=is_test,
        accuracy=proportion(chances.argmax(axis=1) == outcome),
        log_loss=mean(losses, (0, np.inf)),
        guessing_accuracy=float(np.mean(outcome == guesses.argmax())),
        guessing_log_loss=float(-np.log(guesses[outcome]).mean()),
    )
    return check, -np.log(guesses[outcome]) - losses


def _cautions(model: Model) -> list[str]:
    """What the matches cannot tell, in words for their owner."""
    matches = model.matches
    sample = matches.sample(max(_BLOCK, _SAMPLE_CELLS // len(matches.units)))
    bought = not equal_sizes(sample) and equal_point_prices(sample) is not None
    about_the_lists = *_about_pairs(sample), *_about_groups(sample, bought), *_about_lists(sample, bought)
    return [*_about_units(model), *about_the_lists, *_about_the_fit(model)]


def _names(matches: Matches, chosen: Sequence[bool] | np.ndarray) -> str:
    return listing([matches.units[unit] for unit in np.flatnonzero(chosen)], 12)


def _about_units(model: Model) -> Iterator[str]:
    matches, lists, prior = model.matches, model.objective.design.lists, model.objective.prior
    alone = not (prior and prior.trends.size)  # no formula helps with a unit that played little
    # A record counts the matches in which a side had more of the unit than its opponent.
    wins, losses, differs = record = np.zeros((3, len(lists)))
    for rows in (slice(start, start + _BLOCK) for start in range(0, len(matches), _BLOCK)):
        ahead = np.sign(matches.first[rows] - matches.second[rows])
        agreed = ahead * np.float32(2 * matches.result[rows, None] - 1)
        record += [(agreed > 0).sum(axis=0), (agreed < 0).sum(axis=0), ahead.any(axis=0)]
    decides = (wins >= 0.9 * np.count_nonzero(matches.result != DRAW)) & (losses <= 0.02 * wins) & (wins >= 30)
    guess = "is largely a guess" if alone else "leans on the formula"
    findings = {
        "Never fielded, so not priced: {}.": (lists == 0) & alone,
        "Always fielded in equal numbers by both sides, so the results say little of the cost: {}.": (lists > 0)
        & (differs == 0),
        "Never lost when its side had more of it, so the cost could be far higher: {}.": (wins > 0) & (losses == 0),
        "Never won when its side had more of it, so the cost could be far lower: {}.": (losses > 0) & (wins == 0),
        f"In fewer than {_FEW_LISTS} lists, so the cost {guess}: {{}}.": (lists > 0) & (lists < _FEW_LISTS),
        "The side with more of this nearly always won; if it is a score and not a unit, give --ignore: {}.": decides,
    }
    yield from (text.format(_names(matches, units)) for text, units in findings.items() if units.any())
    common = [unit for unit, count in zip(matches.units, lists, strict=True) if count >= _FEW_LISTS]
    for rare in np.flatnonzero((lists > 0) & (lists < 3))[:20]:
        name = matches.units[rare]
        if not any(map(str.isdigit, name)) and (near := difflib.get_close_matches(name, common, 1, 0.8)):
            yield f"{name} may be a misspelling of {near[0]}."


def _about_pairs(matches: Matches) -> Iterator[str]:
    counts = np.vstack([matches.first, matches.second], dtype=np.float64)
    present = np.sign(counts)
    both, products = present.T @ present, counts.T @ counts
    lists, squares = np.diag(both), np.diag(products)
    always = np.triu((both == lists) & (both == lists[:, None]) & (both >= 3), 1)
    in_step = products**2 >= 0.9999 * np.outer(squares, squares)
    for chosen, text in (
        (always & in_step, "Always fielded together in the same proportion, so only their joint cost is known"),
        (always & ~in_step & (both < 0.9 * len(counts)), "Always fielded together, so neither was seen on its own"),
    ):
        if pairs := [f"{matches.units[one]} and {matches.units[other]}" for one, other in np.argwhere(chosen)]:
            yield f"{text}: {listing(pairs)}."


def _about_groups(matches: Matches, bought: bool) -> Iterator[str]:
    """Three or more units whose counts follow from each other, as when there are always as many A as B and C."""
    first, second = matches.first.astype(np.float64), matches.second.astype(np.float64)
    # Lists of equal size or cost tie all the units' differences together, which has its own warning.
    counts = np.vstack([first, second]) if bought or equal_sizes(matches) else first - second
    varied = np.flatnonzero((first != second).any(axis=0))
    if len(varied) < 3 or len(matches) < 3 * len(varied):
        return
    counts = counts[:, varied] / np.linalg.norm(counts[:, varied], axis=0)
    spreads, axes = np.linalg.eigh(counts.T @ counts)
    unseen = axes[:, spreads < _HARDLY_VARIED]
    _, group = connected_components(np.abs(unseen @ unseen.T) > _TIED, directed=False)
    for each in np.flatnonzero(np.bincount(group) >= 3):
        names = listing([matches.units[unit] for unit in varied[group == each]], 12)
        yield (
            f"Cannot be told apart, since the count of one follows from the others' in nearly every match: {names}. "
            "Only combinations of their costs are known. Field them in other proportions."
        )


def _about_lists(matches: Matches, bought: bool) -> Iterator[str]:
    if equal_sizes(matches):
        yield (
            "Both sides always fielded the same number of units, so the order of the costs and the gaps between them "
            "are known better than their ratios. Matches between lists of different sizes would settle those."
        )
    elif bought:
        yield (
            "The lists seem to have been bought at equal points. Such matches show which units are bargains, but "
            "hardly by how much, so costs and intervals lean on the model. Add matches at budgets 20% apart."
        )
    if empty := np.count_nonzero(~matches.first.any(axis=1) | ~matches.second.any(axis=1)):
        yield f"A side fielded nothing in {empty:,} of {len(matches):,} matches checked; they are kept."


def equal_point_prices(matches: Matches) -> Floats | None:
    """Prices at which both lists cost about the same in every match, if there are any."""
    varied = (matches.first != matches.second).any(axis=0)
    if varied.sum() < 2 or len(matches) < 3 * varied.sum():
        return None
    scale = matches.average_list()[varied]
    first, second = matches.first[:, varied] / scale, matches.second[:, varied] / scale
    size = np.maximum((first + second).sum(axis=1, keepdims=True), 1e-12)
    gaps, shares = (first - second) / size, ((first + second) / size).mean(axis=0)
    moments = gaps.T @ gaps
    prices = solve(moments + 1e-9 * np.trace(moments) * np.eye(len(shares)), shares)
    # Had counts been chosen with no regard to price, each unit would add its own variance to the gap in points.
    spread = np.sqrt(prices @ moments @ prices / (prices**2 @ np.diag(moments)))
    if spread > 0.35 or np.mean(prices > 0.01 * np.mean(np.abs(prices))) < 0.8:
        return None
    found = np.full(len(varied), np.nan)
    found[varied] = prices / scale
    return found


def _about_the_fit(model: Model) -> Iterator[str]:
    matches, form = model.matches, model.form
    fielded = model.objective.design.lists > 0
    if len(matches) < 5 * fielded.sum() and not model.objective.prior:
        yield f"{len(matches):,} matches are few for {fielded.sum():,} units, so costs are pulled towards each other."
    if (worth := model.objective.design.table.weights.sum()) < len(matches):
        yield (
            f"Rematches of the same two lists share whatever the costs miss, so these {len(matches):,} matches "
            f"say as much as about {worth:,.0f} would between new lists. The intervals allow for that."
        )
    if len(np.unique(matches.result[matches.result != DRAW])) == 1:
        yield "The same side won every match. If the winner is always listed first, swap the sides in half of the rows."
    if not form.positive and not equal_sizes(matches):
        harmful = (model.objective.worth(model.parameters) <= 0) & fielded
        if harmful.sum() > 0.75 * fielded.sum():
            yield "Most units seem to harm their side. If the results are read the wrong way round, give --first-wins."
        elif harmful.any():
            yield f"No sign of helping their side, so priced near zero: {_names(matches, harmful)}."
    elif not form.positive:
        yield "The level of the costs is a convention: the weakest unit costs half as much as the strongest."
    if form.power != 1:
        yield (
            f"Twice as many of a unit are worth {2**form.power:.1f} times as much, not twice, so a cost holds best at "
            "the numbers in which the unit was fielded."
        )
