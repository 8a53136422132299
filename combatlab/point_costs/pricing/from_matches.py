"""From a designer's matches to a price list."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.errors import InputError
from combatlab.point_costs.estimators.extra.intervals import missed_pairs, scaled_costs
from combatlab.point_costs.estimators.extra.model import Forecasts
from combatlab.point_costs.estimators.extra.selection import fit_model
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Floats, Matches
from combatlab.point_costs.pricing.cautions import cautions
from combatlab.point_costs.pricing.options import Options, PriceOptions, positive
from combatlab.point_costs.pricing.price_list import Check, PriceList
from combatlab.point_costs.pricing.reading.cells import clean, fold
from combatlab.point_costs.pricing.reading.columns import listing
from combatlab.point_costs.pricing.reading.files import Source
from combatlab.point_costs.pricing.reading.prices import read_prices
from combatlab.point_costs.pricing.reading.reader import Reading, read_matches

# 5,000 StarCraft II battles; CREDIT.md beside the file names their source and licence.
EXAMPLE = Path(__file__).parents[1] / "example" / "sc2_open_field.csv"

DEFAULT_BUDGET = 100.0
DEFAULT_ANCHOR_COST = 10.0
_NICE = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20])  # and then fives


def price_units(
    source: Source | Matches | Reading,
    *,
    budget: float | None = None,
    anchor: str | None = None,
    round_to: float | str | None = None,
    prices: Source | Mapping[str, float] | PriceList | None = None,
    new: str | Iterable[str] = (),
    test_fraction: float = 0.0,
    **layout: Any,
) -> PriceList:
    """Price each unit from a file, a DataFrame or matches. `layout` goes to `read_matches`.

    Costs are scaled so that the average list costs `budget`, or so that `anchor` ("Marine" or "Marine=50") has its
    price. With neither, the average list costs what it does at the old `prices`, or else 100. `round_to` is a step, or
    "nice". Units named in `new` are priced while all others keep their old prices. The last `test_fraction` of the
    matches is held out: it tests the fit and has no part in the costs.
    """
    asked: dict[str, Any] = {"budget": budget, "anchor": anchor, "round_to": round_to, "prices": prices, "new": new}
    options = PriceOptions(**asked, test_fraction=test_fraction)
    given = _given_prices(prices)
    if not isinstance(source, Matches | Reading):
        source = read_matches(source, **dict(Options(**layout)))
    elif layout:
        raise InputError(f"{listing(list(layout))} can be given only with a file or a DataFrame")
    reading = Reading(source) if isinstance(source, Matches) else source
    everything = replace(reading.matches, units=tuple(map(str, reading.matches.units)))
    held_out = max(1, round(test_fraction * len(everything))) if test_fraction else 0
    matches = everything[: len(everything) - held_out]
    if len(matches) < 2:
        raise InputError(
            f"there {'is 1 match' if len(matches) else 'are no matches'} to learn from: costs need many more"
        )
    units, lists = matches.units, matches.lists_with()
    old = np.array([given.get(fold(unit), ("", np.nan))[1] for unit in units])
    warnings = _unmatched_prices(given, matches, old)
    anchored = None if options.anchor is None else _anchor(options.anchor, matches, old)
    fixed = _fixed_prices(matches, old, options.new) if options.new else None

    model = fit_model(matches, fixed=fixed, seats=reading.seats)
    basket, total, scale = _scale(matches, old, options.budget, anchored, fixed)
    costs = scaled_costs(model, basket, total)
    costs[:, lists == 0] = np.nan
    if fixed is not None:
        kept = ~np.isnan(fixed) & ~np.isnan(old)
        costs[:, kept] = old[kept]
    estimate, low, high = costs
    columns = {
        "cost": rounded(estimate, options.round_to),
        "estimate": estimate,
        "low": np.minimum(low, estimate),
        "high": np.maximum(high, estimate),
    }
    if fixed is not None:
        columns["cost"] = np.where(kept, old, columns["cost"])
    table = pd.DataFrame({**columns, **({"old": old} if given else {}), "lists": lists}, pd.Index(units, name="unit"))

    test = everything[len(matches) :]
    forecasts = Forecasts(test.result, model.chances(test)) if held_out else model.cross_validated
    assert forecasts is not None
    check = _check(forecasts, matches, bool(held_out))
    if check.log_loss.value >= check.guessing_log_loss:
        warnings.append("The lists predict held-out matches no better than guessing does, so do not trust these costs.")
    pairs = missed_pairs(model)
    return PriceList(
        table=table.sort_values("estimate", ascending=False, kind="stable"),
        scale=scale,
        matches=len(everything),
        model=str(model.form),
        first_side_score=model.first_side_score(),
        check=check,
        synergies=pairs[pairs["p_value"] < 0.05],
        warnings=(*reading.warnings, *cautions(model), *warnings),
        understood=reading.understood,
        skipped=reading.skipped,
        seats=reading.seats,
    )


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
        raise InputError(
            f"no old price is for a unit of these matches, which field {listing(matches.units)}: check the names"
        )
    known = {fold(unit) for unit in matches.units}
    strangers = [name for key, (name, _) in given.items() if key not in known]
    return [f"In the old prices but never fielded, so not priced: {listing(strangers, 12)}."] if strangers else []


def _fielded_unit(name: str, matches: Matches, flag: str) -> int:
    keys = [fold(unit) for unit in matches.units]
    if fold(name) not in keys:
        nearest = difflib.get_close_matches(fold(name), keys, n=1)
        cure = (
            f"did you mean {matches.units[keys.index(nearest[0])]!r}?"
            if nearest
            else f"the units are {listing(matches.units)}"
        )
        raise InputError(f"{flag}: there is no unit {name!r}; {cure}")
    if not matches.lists_with()[unit := keys.index(fold(name))]:
        raise InputError(f"{flag}: {name!r} was never fielded, so nothing is known of it")
    return unit


def _anchor(anchor: str, matches: Matches, old: Floats) -> tuple[int, float]:
    name, _, cost = anchor.rpartition("=")
    if name and fold(anchor) not in map(fold, matches.units):
        return _fielded_unit(name, matches, "--anchor"), positive("the anchor's cost", cost.strip())
    unit = _fielded_unit(anchor, matches, "--anchor")
    return unit, old[unit] if old[unit] > 0 else DEFAULT_ANCHOR_COST


def _fixed_prices(matches: Matches, old: Floats, new: Iterable[str]) -> Floats:
    """The price that each unit must keep, and NaN for the new ones and for any that were never fielded."""
    fielded, is_new = matches.lists_with() > 0, np.zeros(len(old), bool)
    is_new[[_fielded_unit(name, matches, "--new") for name in new]] = True
    if missing := [matches.units[unit] for unit in np.flatnonzero(fielded & ~is_new & np.isnan(old))]:
        raise InputError(f"no old price for {listing(missing)}: add it to the prices, or name the unit with --new")
    if not (old[fielded & ~is_new] > 0).any():
        raise InputError("--new needs at least one other unit whose price stays fixed")
    # A free unit keeps a price too small to matter, as the model works in logarithms.
    return np.where(is_new | ~fielded, np.nan, np.maximum(old, 1e-6 * np.nanmax(old)))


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


def _check(forecasts: Forecasts, training: Matches, is_test: bool) -> Check:
    outcome = (2 * forecasts.results).astype(int)
    seen = np.array([np.count_nonzero(training.result == each) for each in (LOSS, DRAW, WIN)])
    # A kind of result that the training matches never had is given the chance of half a match more.
    unseen = np.where((seen == 0) & np.isin(range(3), outcome), 0.5 / len(training), 0)
    chances, guesses = ((each + unseen) / (1 + unseen.sum()) for each in (forecasts.chances, seen / len(training)))
    losses = -np.log(np.maximum(chances[np.arange(len(outcome)), outcome], 1e-15))
    return Check(
        is_test=is_test,
        accuracy=stats.proportion(chances.argmax(axis=1) == outcome),
        log_loss=stats.mean(losses),
        guessing_accuracy=float(np.mean(outcome == guesses.argmax())),
        guessing_log_loss=float(-np.log(guesses[outcome]).mean()),
    )
