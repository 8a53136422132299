"""95% intervals for a model's costs.

The prior that predicts best pulls the cheapest and the dearest unit inwards, and its intervals would miss them. So
these come from a second fit with a wide prior, and from a normal approximation around that. The constants were set by
simulation; `benchmarks/point_costs.py coverage` tests them on other tables.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from combatlab.lab.stats import Z
from combatlab.point_costs.estimators.extra.likelihood import EXTRAS
from combatlab.point_costs.estimators.extra.model import Model, Objective, equal_sizes, solve
from combatlab.point_costs.matches import Floats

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
