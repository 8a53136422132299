"""What a fitted model leaves in doubt: 95% intervals for its costs, pairs that it misses, and what to play.

The prior that predicts best pulls the cheapest and the dearest unit inwards, and its intervals would miss them. So
intervals come from a second fit with a wide prior, and from a normal approximation around that. The constants were
set by simulation; `benchmarks/point_costs.py coverage` tests them on other tables.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from combatlab.lab.stats import Z
from combatlab.point_costs.likelihood import EXTRAS, LOG_SHARPNESS, Objective, one_thread, solve
from combatlab.point_costs.matches import Counts, Floats, Matches
from combatlab.point_costs.model import Model, equal_sizes, fit_model

_DRAWS = 4000
_SPREAD_OF_SIX = 3.0  # of log costs, among six units; more units say more of their own spread
_FEW_MATCHES = 2.5  # the variance grows by this times units over matches, and by a quarter at most
_NUDGE = 1e-4
_NEXT_TO_NOTHING = 0.01  # of a cost: the least that its interval reaches
_MIN_LISTS = 20  # fewer lists with both units of a pair cannot support a normal approximation
_MAX_CELLS = 5_000_000  # counts, in the sample in which pairs are sought
_MAX_PAIRS = 200
_PART = 1000
_LISTS_TO_PAIR = 60  # of each side, at random; and for each of as many units, the list that spends most on it
_EVEN_PAIRS = 2500  # of those lists, among which playtests are chosen
_PAIRING_SD = 0.3  # of the margin


def scaled_costs(model: Model, basket: Floats, total: float, wide: Objective | None = None) -> Floats:
    """Three rows: the costs at which `basket` comes to `total`, and the two ends of their 95% intervals.

    `wide` replaces the usual second fit.
    """

    def scaled(parameters: Floats) -> Floats:
        costs = model.costs(parameters)
        return costs * (total / (costs @ basket))[..., None]

    units = int(np.count_nonzero(model.objective.design.lists))
    reach = Z * np.sqrt(1 + min(0.25, _FEW_MATCHES * units / len(model.matches)))
    objective = wide or Objective(model.objective.design, replace(model.form, spread=_wide_spread(model, units)))
    centre, hessian = objective.minimise(np.arange(len(model.matches)), model.parameters, 1e-3)
    errors = _errors(objective, centre, hessian)
    if wide or not model.form.positive:
        low, high = np.quantile(scaled(centre + errors), ndtr([-reach, reach]), axis=0)
    else:
        low, high = np.quantile(scaled(centre + _skewed(errors, objective)), ndtr([-reach, reach]), axis=0)
        # Cheap units can err further up than down, which on a fixed total would push the dear ones' intervals down.
        high = np.maximum(high, scaled(centre) + reach * scaled(centre + _NUDGE * errors).std(axis=0) / _NUDGE)
    best = scaled(model.parameters)
    return np.vstack([best, np.clip(low, _NEXT_TO_NOTHING * best, best), np.maximum(high, best)])


def _wide_spread(model: Model, units: int) -> float:
    spread = model.form.spread
    if not model.form.positive:
        return spread if equal_sizes(model.matches) else 4 * spread  # in a draft the prior sets the level of the costs
    if model.objective.prior:  # a new unit's prior is wide already
        return spread
    return max(spread, min(_SPREAD_OF_SIX, max(2 * spread, _SPREAD_OF_SIX * np.sqrt(6 / units))))


def possible_fits(model: Model) -> Floats:
    """A row for each of many sets of parameters, as likely as the matches make them."""
    return model.parameters + _errors(model.objective, model.parameters, model.hessian)


def condition_points(model: Model, basket: Floats, total: float) -> Floats:
    """As `scaled_costs`, for one more of each condition: the points that would do as much for an average list."""
    fits, objective = np.vstack([model.parameters, possible_fits(model)]), model.objective
    costs = model.costs(fits)
    slope = np.exp(fits[:, LOG_SHARPNESS]) * (costs @ model.matches.average_list()) ** (model.form.curve - 1)
    points = fits[:, objective.units : -EXTRAS] * (total / (costs @ basket) / slope)[:, None]
    return np.vstack([points[0], np.quantile(points, [0.025, 0.975], axis=0)]) / objective.design.condition_sizes


def _errors(objective: Objective, centre: Floats, hessian: Floats) -> Floats:
    """Draws of the parameters' errors, from Laplace's approximation."""
    variances, axes = np.linalg.eigh(solve(hessian, np.eye(len(hessian))))
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    noise = np.random.default_rng(0).standard_normal((_DRAWS // 2, len(root))) @ root
    errors = np.zeros((_DRAWS, len(centre)))
    errors[:, objective.free] = np.vstack([noise, -noise])
    if objective.form.positive:  # a change of all the worths alike is no change of the costs
        spent, own = objective.worth(centre) * objective.design.totals, errors[:, : objective.units]
        level = own @ spent / spent.sum()
        own -= level[:, None]
        errors[:, LOG_SHARPNESS] += objective.form.curve * level
    return errors


def _skewed(errors: Floats, objective: Objective) -> Floats:
    """Normal errors of log worths, reshaped by Box and Cox's transform.

    Matches measure a worth itself to within some margin, and the prior its logarithm. So the power is the share of what
    is known of a unit that comes from the matches: a cheap unit's interval can then reach nearly to 0.
    """
    spread = np.append(objective.spreads, np.ones(errors.shape[1] - objective.units))
    power = np.clip(1 - errors.var(axis=0) / spread**2, 0.01, 1)
    return np.log(np.maximum(1 + power * errors, np.exp(-3 * spread * power))) / power


def synergies(matches: Matches) -> pd.DataFrame:
    """A row per pair of units that were fielded together, the most certain synergy or clash first.

    `bonus` is the extra strength, in per cent, of a list split evenly between the two, with a 95% interval `low` to
    `high`. It is a one-step estimate: good for small effects and rough for large. `p_value` is a robust score test's,
    multiplied by the number of pairs (Bonferroni), and `lists` counts the lists with both. Of many pairs, the 200 most
    promising are listed.
    """
    with one_thread():
        return missed_pairs(fit_model(matches))


def missed_pairs(model: Model) -> pd.DataFrame:
    """`synergies`, for a model that is already fitted."""
    matches = model.matches.sample(_MAX_CELLS // max(len(model.matches.units), 50))
    parts = [matches[start : start + _PART] for start in range(0, len(matches), _PART)]  # to keep the memory small
    costs = model.costs()

    # Screen all pairs with a few matrix products, before the exact test of the best.
    score, variance, together = np.zeros((3, len(matches.units), len(matches.units)))
    for part in parts:
        slope = _linearised(model, part)[0]
        for share, leverage in _sides(model, costs, part):
            pull, present = share.T * (slope * leverage), np.sign(share)
            score += pull @ share
            variance += pull**2 @ share**2
            together += present.T @ present
    one, other = np.nonzero(np.triu(together, 1) >= _MIN_LISTS)
    pairs = len(one)
    promising = np.argsort(-np.divide(score**2, variance + 1e-300)[one, other], kind="stable")[:_MAX_PAIRS]
    one, other = one[promising], other[promising]

    # What a bonus would do to each margin, less the part that a change of the costs could do as well.
    own = len(model.parameters) - 1
    pulls = np.zeros(own + len(one))
    information, scatter = np.zeros((2, len(pulls), len(pulls)))
    for part in parts:
        slope, bend, _, jacobian = _linearised(model, part)
        effect = sum(4 * leverage * share.T[one] * share.T[other] for share, leverage in _sides(model, costs, part))
        both = np.vstack([jacobian.T, effect])
        pulls += both @ slope
        for total, scaled in ((information, both * np.sqrt(bend)), (scatter, both * slope)):
            total += scaled @ scaled.T
    known = information[:own, :own] + np.diag(1e-6 * np.diag(information)[:own] + 1e-9)
    beyond = np.vstack([-solve(known, information[:own, own:]), np.eye(len(one))])
    curvature, robust = ((total @ beyond * beyond).sum(axis=0).clip(0) + 1e-9 for total in (information, scatter))
    bonus, error = -pulls @ beyond / curvature, np.sqrt(np.maximum(robust, curvature)) / curvature

    units, margin = np.array(matches.units, object), Z * error
    table = pd.DataFrame({"unit": units[one], "partner": units[other]})
    table[["bonus", "low", "high"]] = 100 * np.column_stack([bonus, bonus - margin, bonus + margin])
    table["lists"] = np.asarray(together, np.int64)[one, other]
    table["p_value"] = np.minimum(1, 2 * pairs * ndtr(-np.abs(bonus / error)))
    return table.iloc[np.argsort(-np.abs(bonus / error), kind="stable")].reset_index(drop=True)


def _linearised(model: Model, matches: Matches) -> tuple[Floats, ...]:
    """For each match: two derivatives of the loss by the margin, the margin, and its derivatives by the parameters."""
    table, jacobian = model.objective.design.read(matches), np.empty((len(matches), len(model.parameters) - 1))
    per_row = model.objective.likelihood(model.parameters, np.arange(len(matches)), 1, table, jacobian)[1]
    return *per_row.T[1:], jacobian


def _sides(model: Model, costs: Floats, matches: Matches) -> Iterator[tuple[Floats, Floats]]:
    """For each side: the units' shares of its cost, and the margin's derivative by its log strength."""
    for sign, counts in ((1, matches.first), (-1, matches.second)):
        spent = counts * costs
        leverage = cost = spent.sum(axis=1)
        if model.form.positive:
            strength = model.objective.design.raised(counts) @ model.objective.worth(model.parameters)
            leverage = np.exp(model.parameters[LOG_SHARPNESS]) * strength**model.form.curve
        yield spent / np.maximum(cost[:, None], 1e-300), sign * leverage


def best_playtests(model: Model, count: int, games: int) -> list[tuple[Counts, Counts, int, float]]:
    """Pairs of lists whose `games` would most narrow the costs' intervals, each after those before it.

    Each comes with the unit that gains most, and the share by which its interval would narrow. The lists are ones that
    their sides have fielded, so they are legal whatever the game's rules.
    """
    objective, free = model.objective, model.objective.free
    covariance = np.zeros((len(free), len(free)))
    covariance[np.ix_(free, free)] = solve(model.hessian, np.eye(len(model.hessian)))
    covariance = covariance[:-1, :-1]  # no margin depends on the draw width
    fielded, costs = objective.design.lists > 0, model.costs()
    # How the parameters move each fielded unit's cost, in proportion, while the average list's cost stays the same.
    spent = costs * objective.design.totals
    slopes = 1 if model.form.positive else objective.scale / costs
    moves = (np.eye(len(costs)) - spent / spent.sum())[fielded] * slopes

    def cost_variances() -> Floats:
        return (moves @ covariance[: len(costs), : len(costs)] * moves).sum(axis=1)

    doubtful = np.flatnonzero(fielded)[np.argsort(-cost_variances())]

    def lists(counts: Counts) -> Counts:
        chosen = np.random.default_rng(0).choice(len(counts), _LISTS_TO_PAIR).tolist()
        totals = counts @ costs.astype(np.float32) + 1e-30
        chosen += [(counts[:, unit] / totals).argmax() for unit in doubtful[:_LISTS_TO_PAIR]]
        return counts[np.unique(chosen)]

    first, second = lists(model.matches.first), lists(model.matches.second)
    ours, theirs = np.nonzero(np.outer(first.any(axis=1), second.any(axis=1)))
    conditions = np.zeros((len(ours), model.matches.conditions.shape[1]))
    tests = Matches(model.matches.units, first[ours], second[theirs], np.ones(len(ours)), conditions=conditions)
    *_, margin, jacobian = _linearised(model, tests)
    even = np.argsort(np.abs(margin), kind="stable")[:_EVEN_PAIRS]
    tests, margin, jacobian = tests[even], margin[even], jacobian[even]
    # The margin is itself in doubt, and rematches share what the costs miss: both limit what the games can tell.
    chance = expit(margin / np.sqrt(1 + np.pi / 8 * (jacobian @ covariance * jacobian).sum(axis=1)))
    noise = 1 / (games * chance * (1 - chance) + 1e-12) + _PAIRING_SD**2
    found = []
    for _ in range(min(count, len(even))):
        shifts = jacobian @ covariance
        doubt = (shifts * jacobian).sum(axis=1) + noise
        gains = (shifts[:, : len(costs)] @ moves.T) ** 2 / doubt[:, None]
        variances = cost_variances() + 1e-300
        best = (gains / np.sqrt(variances)).sum(axis=1).argmax()
        unit = (gains[best] / variances).argmax()
        narrowing = 1 - np.sqrt(1 - gains[best, unit] / variances[unit])
        found.append((tests.first[best], tests.second[best], int(np.flatnonzero(fielded)[unit]), float(narrowing)))
        covariance -= np.outer(shifts[best], shifts[best]) / doubt[best]
        noise[best] = np.inf  # so that it is not chosen again
    return found
