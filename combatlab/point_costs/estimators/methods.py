"""The paper's six estimators and ours, behind one function."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from combatlab.lab.errors import InputError, check_choice, check_number
from combatlab.point_costs.estimators.equilibration import equilibrate
from combatlab.point_costs.estimators.extra.intervals import scaled_costs
from combatlab.point_costs.estimators.extra.selection import fit_model
from combatlab.point_costs.estimators.regression import (
    Solver,
    average_weights,
    elastic_net,
    least_squares,
    seat_weights,
)
from combatlab.point_costs.matches import Floats, Matches, checked_matches
from combatlab.point_costs.rules.lists import checked_budget

# Whether matches are equilibrated, the regression, and whether weights are raised to 0 before they are averaged.
_RECIPES: dict[str, tuple[bool, Solver, bool]] = {
    "LS": (False, least_squares, False),
    "E": (False, elastic_net, False),
    "BE": (False, elastic_net, True),
    "ELS": (True, least_squares, False),
    "EE": (True, elastic_net, False),
    "EBE": (True, elastic_net, True),
}
PAPER_ESTIMATORS = tuple(_RECIPES)
PLAIN_ESTIMATORS, EQUILIBRATED_ESTIMATORS = PAPER_ESTIMATORS[:3], PAPER_ESTIMATORS[3:]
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
        equilibrated, solver, clip_first = _RECIPES[name]
        return average_weights(weights(equilibrated, solver), clip_first)

    return pd.DataFrame({name: costs(name) for name in names}, index=pd.Index(matches.units, name="unit"))


def cost_intervals(matches: Matches, budget: float = 1.0) -> pd.DataFrame:
    """A row per unit: ML's cost as `value`, and its 95% interval `low` to `high`. The average list costs `budget`."""
    budget = checked_budget(budget)
    value, low, high = scaled_costs(fit_model(matches), matches.average_list(), budget)
    return pd.DataFrame({"value": value, "low": low, "high": high}, pd.Index(matches.units, name="unit"))
