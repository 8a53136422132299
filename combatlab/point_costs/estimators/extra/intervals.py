"""What a fitted model leaves in doubt: 95% intervals for its costs, and pairs of units that it misses.

The prior that predicts best pulls the cheapest and the dearest unit inwards, and its intervals would miss them. So
intervals come from a second fit with a wide prior, and from a normal approximation around that. The constants were
set by simulation; `benchmarks/point_costs.py coverage` tests them on other tables.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from combatlab.lab.stats import Z
from combatlab.point_costs.estimators.extra.likelihood import EXTRAS, LOG_SHARPNESS
from combatlab.point_costs.estimators.extra.model import Model, Objective, equal_sizes, solve
from combatlab.point_costs.estimators.extra.selection import fit_model
from combatlab.point_costs.matches import Counts, Floats, Matches

_DRAWS = 4000
_SPREAD_OF_SIX = 3.0  # of log costs, among six units; more units say more of their own spread
_FEW_MATCHES = 2.5  # the variance grows by this times units over matches, and by a quarter at most
_NUDGE = 1e-4
_NEXT_TO_NOTHING = 0.01  # of a cost: the least that its interval reaches


def scaled_costs(model: Model, basket: Floats, total: float) -> Floats:
    """Three rows: the costs at which `basket` comes to `total`, and the two ends of their 95% intervals."""

    def scaled(parameters: Floats) -> Floats:
        costs = model.costs(parameters)
        return costs * (total / (costs @ basket))[..., None]

    units = int(np.count_nonzero(model.matches.lists_with()))
    reach = Z * np.sqrt(1 + min(0.25, _FEW_MATCHES * units / len(model.matches)))
    objective = Objective(model.objective.design, replace(model.form, spread=_wide_spread(model, units)))
    centre, errors = _approximation(objective, model.parameters)
    if not model.form.positive:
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
    if model.objective.design.fixed is not None:  # a new unit's prior is wide already
        return spread
    return max(spread, min(_SPREAD_OF_SIX, max(2 * spread, _SPREAD_OF_SIX * np.sqrt(6 / units))))


def _approximation(objective: Objective, start: Floats) -> tuple[Floats, Floats]:
    """The best parameters, and draws of their errors from Laplace's approximation."""
    design = objective.design
    centre, hessian = objective.minimise(np.arange(len(design.matches)), start, 1e-3)
    variances, axes = np.linalg.eigh(solve(hessian, np.eye(len(hessian))))
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    noise = np.random.default_rng(0).standard_normal((_DRAWS // 2, len(root))) @ root
    errors = np.zeros((_DRAWS, len(centre)))
    errors[:, objective.free] = np.vstack([noise, -noise])
    if objective.form.positive and design.fixed is None:  # a change of all the worths alike is no change of the costs
        spent = objective.worth(centre) * design.totals
        errors[:, :-EXTRAS] -= (errors[:, :-EXTRAS] @ spent / spent.sum())[:, None]
    return centre, errors


def _skewed(errors: Floats, objective: Objective) -> Floats:
    """Normal errors of log worths, reshaped by Box and Cox's transform.

    Matches measure a worth itself to within some margin, and the prior its logarithm. So the power is the share of what
    is known of a unit that comes from the matches: a cheap unit's interval can then reach nearly to 0.
    """
    spread = objective.form.spread
    power = np.clip(1 - errors.var(axis=0) / spread**2, 0.01, 1)
    return np.log(np.maximum(1 + power * errors, np.exp(-3 * spread * power))) / power


MIN_LISTS = 20  # fewer lists with both units cannot support a normal approximation
_MAX_CELLS = 5_000_000
_MAX_PAIRS = 200


def synergies(matches: Matches) -> pd.DataFrame:
    """A row per pair of units that were fielded together, the most certain synergy or clash first.

    `bonus` is the extra strength, in per cent, of a list split evenly between the two, with a 95% interval `low` to
    `high`. It is a one-step estimate: good for small effects and rough for large. `p_value` is a robust score test's,
    multiplied by the number of pairs (Bonferroni), and `lists` counts the lists with both. Of many pairs, the 200 most
    promising are listed.
    """
    return missed_pairs(fit_model(matches))


def missed_pairs(model: Model) -> pd.DataFrame:
    """`synergies`, for a model that is already fitted."""
    matches = model.matches.sample(_MAX_CELLS // max(len(model.matches.units), 50))
    objective, costs = model.on(matches), model.costs()
    _, slope, bend = objective.per_row(model.parameters, np.arange(len(matches))).T
    ours, our_leverage, our_jacobian = _side(model, objective.design.first, matches.first * costs)
    theirs, their_leverage, their_jacobian = _side(model, objective.design.second, matches.second * costs)

    # Screen all pairs with two matrix products, before the exact test of the best.
    sides = (ours, our_leverage), (theirs, -their_leverage)
    score = sum((share.T * (slope * leverage)) @ share for share, leverage in sides)
    variance = sum((share.T**2 * (slope * leverage) ** 2) @ share**2 for share, leverage in sides)
    together = sum(np.sign(share.T) @ np.sign(share) for share, _ in sides)
    one, other = np.nonzero(np.triu(together, 1) >= MIN_LISTS)
    pairs = len(one)
    promising = np.argsort(-np.divide(score**2, variance + 1e-300)[one, other], kind="stable")[:_MAX_PAIRS]
    one, other = one[promising], other[promising]

    # What a bonus would do to each margin, less the part that a change of the costs could do as well.
    effect = sum(4 * leverage[:, None] * share[:, one] * share[:, other] for share, leverage in sides)
    jacobian = np.column_stack([our_jacobian - their_jacobian, model.edges(matches), np.ones(len(matches))])
    information = (jacobian.T * bend) @ jacobian
    information += np.diag(1e-6 * np.diag(information) + 1e-9)
    effect = effect - jacobian @ solve(information, (jacobian.T * bend) @ effect)
    curvature = bend @ effect**2 + 1e-9
    bonus = -slope @ effect / curvature
    error = np.sqrt(np.maximum(slope**2 @ effect**2, curvature)) / curvature

    units, margin = np.array(matches.units, object), Z * error
    table = pd.DataFrame(
        {
            "unit": units[one],
            "partner": units[other],
            "bonus": 100 * bonus,
            "low": 100 * (bonus - margin),
            "high": 100 * (bonus + margin),
            "lists": np.asarray(together, np.int64)[one, other],
            "p_value": np.minimum(1, 2 * pairs * ndtr(-np.abs(bonus / error))),
        }
    )
    return table.iloc[np.argsort(-np.abs(bonus / error), kind="stable")].reset_index(drop=True)


def _side(model: Model, raised: Counts, spent: Floats) -> tuple[Floats, Floats, Floats]:
    """Each unit's share of its list's cost, and the margin's derivatives by the log strength and by each worth."""
    form, worth = model.form, model.objective.worth(model.parameters)
    total = spent.sum(axis=1)
    shares = spent / np.where(total > 0, total, 1)[:, None]
    if not form.positive:
        return shares, total, raised * model.objective.scale
    strength = np.where(total > 0, raised @ worth, model.objective.design.empty)
    leverage = np.exp(model.parameters[LOG_SHARPNESS]) * strength**form.curve
    return shares, leverage, raised * worth * (leverage / strength)[:, None]
