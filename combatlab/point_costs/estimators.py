"""The paper's six estimators (two regressions, with and without equilibration) and ours, behind one function.

In its equations 1 to 3 the second side's counts enter with a minus sign, so a useful unit has a positive weight on
either side. There is no intercept: the baseline of 0.5 inflates the first seat's weights and deflates the second's,
which cancels in the average over both seat orders.
"""

import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice, check_number
from combatlab.point_costs.intervals import scaled_costs
from combatlab.point_costs.likelihood import one_thread
from combatlab.point_costs.lists import checked_budget
from combatlab.point_costs.matches import Counts, Floats, Matches, Rows, checked_matches
from combatlab.point_costs.model import fit_model

Solver = Callable[[Floats, Floats], Floats]

_FOLDS = 5
_L1_RATIOS = (0.1, 0.5, 0.9, 1.0)
_ALPHAS = 30
_RIDGE = 1e-4
_MAX_PAIRS_OF_LISTS = 1_000_000
_IN_THE_MIX = 1e-9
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


def equilibrate(matchup: Matches, unplayed: float = 0.5) -> Matches:
    """The matches of one matchup in which either side's list is part of its optimal mixed strategy.

    Choosing a list is a zero-sum game, whose payoff is the mean result between two observed lists. The paper does not
    say what a pair that never met is worth: `unplayed` is the first side's result for it.
    """
    unplayed = check_number("unplayed", unplayed, 0, 1)
    if not len(checked_matches(matchup)):
        raise InputError("there are no matches to equilibrate")
    row, column = _numbered(matchup.first), _numbered(matchup.second)
    shape = int(row.max()) + 1, int(column.max()) + 1
    if shape[0] * shape[1] > _MAX_PAIRS_OF_LISTS:
        raise InputError(
            f"equilibration takes at most {_MAX_PAIRS_OF_LISTS:,} pairs of lists, and these matches have "
            f"{shape[0]:,} by {shape[1]:,}: use LS, E, BE or ML"
        )
    games, points = np.zeros(shape), np.zeros(shape)
    np.add.at(games, (row, column), 1)
    np.add.at(points, (row, column), matchup.result)
    first_mix, second_mix = solve_zero_sum(np.divide(points, games, out=np.full(shape, unplayed), where=games > 0))
    return matchup[(first_mix[row] > _IN_THE_MIX) | (second_mix[column] > _IN_THE_MIX)]


def _numbered(lists: Counts) -> Rows:
    """Each list's place among the distinct ones, in sorted order. `np.unique` is slow on many rows."""
    order = np.lexsort(lists.T[::-1])
    is_new = np.diff(lists[order], axis=0).any(axis=1)
    return np.append(0, is_new.cumsum())[np.argsort(order)]


def solve_zero_sum(payoff: Floats) -> tuple[Floats, Floats]:
    """Optimal mixed strategies of the row player, who wants a high payoff, and of the column player."""
    from scipy.optimize import linprog  # slow to load, and only the paper's estimators need it

    rows, columns = payoff.shape
    # Maximise the value v that the row mix earns against every column; the duals are the column mix.
    solution = linprog(
        c=np.append(np.zeros(rows), -1),
        A_ub=np.column_stack([-payoff.T, np.ones(columns)]),
        b_ub=np.zeros(columns),
        A_eq=[np.append(np.ones(rows), 0)],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
        method="highs-ds",
    )
    return solution.x[:rows], -solution.ineqlin.marginals


# The regression, and whether weights are raised to 0 before they are averaged.
_RECIPES = {"LS": (least_squares, False), "E": (elastic_net, False), "BE": (elastic_net, True)}
PLAIN_ESTIMATORS = tuple(_RECIPES)
EQUILIBRATED_ESTIMATORS = ("ELS", "EE", "EBE")
PAPER_ESTIMATORS = PLAIN_ESTIMATORS + EQUILIBRATED_ESTIMATORS
ESTIMATORS = (*PAPER_ESTIMATORS, "ML")


def estimate_costs(matches: Matches, methods: str | Iterable[str] = "ML", unplayed: float = 0.5) -> pd.DataFrame:
    """A row per unit and a column of costs for each of `methods`; ask for several at once, since they share fits.

    LS is bounded least squares, E elastic net and BE bounded elastic net; ELS, EE and EBE equilibrate the matches
    first, counting a pair of lists that never met as `unplayed` for the first side. These six return the paper's raw
    weights, which its tables multiply by 100. They need both seat orders of each matchup, and can leave a faction with
    no positive cost: see `can_field`.

    ML is our likelihood model. Its costs are positive, and the average list in `matches` costs 1.
    """
    asked = methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    names = [check_choice("estimator", name, ESTIMATORS) for name in asked]
    if not len(checked_matches(matches)):
        raise InputError("there are no matches to estimate costs from")
    unplayed = check_number("unplayed", unplayed, 0, 1)

    @cache
    def matchups(equilibrated: bool) -> list[Matches]:
        return [equilibrate(each, unplayed) for each in matchups(False)] if equilibrated else list(matches.matchups())

    @cache
    def weights(equilibrated: bool, solver: Solver) -> Floats:
        return seat_weights(matchups(equilibrated), solver)

    def costs(name: str) -> Floats:
        if name == "ML":
            fitted = fit_model(matches).costs()
            return fitted / (fitted @ matches.average_list())
        equilibrated = name in EQUILIBRATED_ESTIMATORS
        solver, clip_first = _RECIPES[name[1:] if equilibrated else name]
        return average_weights(weights(equilibrated, solver), clip_first)

    with one_thread():
        return pd.DataFrame({name: costs(name) for name in names}, index=pd.Index(matches.units, name="unit"))


def cost_intervals(matches: Matches, budget: float = 1.0) -> pd.DataFrame:
    """A row per unit: ML's cost as `value`, and its 95% interval `low` to `high`. The average list costs `budget`."""
    with one_thread():
        value, low, high = scaled_costs(fit_model(matches), matches.average_list(), checked_budget(budget))
    return pd.DataFrame({"value": value, "low": low, "high": high}, pd.Index(matches.units, name="unit"))
