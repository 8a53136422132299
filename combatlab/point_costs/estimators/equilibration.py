"""Equilibration: keep the matches whose lists a clever player might have chosen."""

import numpy as np

from combatlab.lab.errors import InputError, check_number
from combatlab.point_costs.matches import Floats, Matches, checked_matches

MAX_PAIRS_OF_LISTS = 1_000_000
_IN_THE_MIX = 1e-9


def equilibrate(matchup: Matches, unplayed: float = 0.5) -> Matches:
    """The matches of one matchup in which either side's list is part of its optimal mixed strategy.

    Choosing a list is a zero-sum game, whose payoff is the mean result between two observed lists. The paper does not
    say what a pair that never met is worth: `unplayed` is the first side's result for it.
    """
    unplayed = check_number("unplayed", unplayed, 0, 1)
    if not len(checked_matches(matchup)):
        raise InputError("there are no matches to equilibrate")
    row = np.unique(matchup.first, axis=0, return_inverse=True)[1].ravel()
    column = np.unique(matchup.second, axis=0, return_inverse=True)[1].ravel()
    shape = int(row.max()) + 1, int(column.max()) + 1
    if shape[0] * shape[1] > MAX_PAIRS_OF_LISTS:
        raise InputError(
            f"equilibration takes at most {MAX_PAIRS_OF_LISTS:,} pairs of lists, and these matches have "
            f"{shape[0]:,} by {shape[1]:,}: use LS, E, BE or ML"
        )
    games, points = np.zeros(shape), np.zeros(shape)
    np.add.at(games, (row, column), 1)
    np.add.at(points, (row, column), matchup.result)
    first_mix, second_mix = solve_zero_sum(np.divide(points, games, out=np.full(shape, unplayed), where=games > 0))
    return matchup[(first_mix[row] > _IN_THE_MIX) | (second_mix[column] > _IN_THE_MIX)]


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
