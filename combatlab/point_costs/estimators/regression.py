"""The paper's two regressions of the result on unit counts (its equations 1 to 3).

The second side's counts enter with a minus sign, so a useful unit has a positive weight on either side. There is no
intercept: the baseline of 0.5 inflates the first seat's weights and deflates the second's, which cancels in the
average over both seat orders.
"""

import threading
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from combatlab.point_costs.matches import Floats, Matches

Solver = Callable[[Floats, Floats], Floats]

_FOLDS = 5
_L1_RATIOS = (0.1, 0.5, 0.9, 1.0)
_ALPHAS = 30
_RIDGE = 1e-4
_DIGITS = 12  # beyond these lie rounding errors, and a cost of 1e-17 would buy other lists than a cost of 0
_warning_filters = threading.Lock()  # they belong to the whole process, and fits run in threads


def least_squares(design: Floats, result: Floats) -> Floats:
    """Least squares with no negative weight. Where few matches allow many equal fits, the one of smallest norm.

    Left to itself, `nnls` would choose among those by rounding errors, which differ between processors. A faint ridge
    decides which weights are positive, and a plain fit of these takes its bias out again.
    """
    from scipy.optimize import nnls  # slow to load, and only the paper's estimators need it

    weights = np.zeros(units := design.shape[1])
    ridged = np.vstack([design, _RIDGE * np.eye(units)]), np.append(result, weights)
    positive = nnls(*ridged, maxiter=30 * units)[0] > 0
    weights[positive] = np.linalg.lstsq(design[:, positive], result, rcond=1e-10)[0]
    return np.maximum(weights, 0)


def elastic_net(design: Floats, result: Floats) -> Floats:
    """Elastic net, with both penalties chosen by cross-validation. Weights may be negative."""
    # scikit-learn takes a second to import, which `combatlab costs` should not wait for.
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import ElasticNet, ElasticNetCV

    if len(result) < 2 or not result.any():
        return np.zeros(design.shape[1])
    model = ElasticNetCV(l1_ratio=_L1_RATIOS, alphas=_ALPHAS, cv=min(_FOLDS, len(result)), fit_intercept=False)
    with (
        _warning_filters,
        warnings.catch_warnings(),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        # The weakest penalties converge slowly on the handful of matches that equilibration can leave.
        warnings.simplefilter("ignore", ConvergenceWarning)
        errors = model.fit(design, result).mse_path_.mean(axis=2)
        # On few matches several penalties tie. Take the first, and not the one that rounding errors favour.
        ratio, alpha = np.argwhere(np.isclose(errors, errors.min(), rtol=1e-9, atol=1e-15))[0]
        chosen = ElasticNet(model.alphas_[ratio, alpha], l1_ratio=_L1_RATIOS[ratio], fit_intercept=False)
        return chosen.fit(design, result).coef_


def seat_weights(matchups: Sequence[Matches], solver: Solver) -> Floats:
    """A row for each seat of each matchup and a column per unit; NaN where that seat never fielded the unit."""
    rows = []
    for matchup in matchups:
        design = np.hstack([matchup.first, -matchup.second], dtype=np.float64)
        fielded = design.any(axis=0)
        weights = np.full(design.shape[1], np.nan)
        if fielded.any():
            weights[fielded] = solver(design[:, fielded], matchup.result)
        rows += np.split(weights, 2)
    return np.round(rows, _DIGITS)


def average_weights(weights: Floats, clip_first: bool) -> Floats:
    """Each unit's mean weight, raised to 0 before averaging or only after. A unit with no weight costs 0."""
    known = np.count_nonzero(~np.isnan(weights), axis=0)
    total = np.nansum(np.maximum(weights, 0) if clip_first else weights, axis=0)
    return np.maximum(total / np.maximum(known, 1), 0)
