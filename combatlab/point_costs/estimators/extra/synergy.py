"""Pairs of units that are worth more, or less, together than their costs add up to."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from combatlab.lab.stats import Z
from combatlab.point_costs.estimators.extra.likelihood import LOG_SHARPNESS
from combatlab.point_costs.estimators.extra.model import Model, solve
from combatlab.point_costs.estimators.extra.selection import fit_model
from combatlab.point_costs.matches import Counts, Floats, Matches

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
