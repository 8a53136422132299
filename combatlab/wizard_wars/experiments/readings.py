"""What the paper leaves open about its regressions, as readings. They all use the same training games."""

import functools

import numpy as np
import pandas as pd

from combatlab.lab.readings import Point, combinations, rank
from combatlab.lab.stats import Z
from combatlab.point_costs import Matches, can_field
from combatlab.point_costs.estimators.methods import average_weights, least_squares, solve_zero_sum
from combatlab.wizard_wars.experiments.costs import POINTS
from combatlab.wizard_wars.games import as_matches
from combatlab.wizard_wars.paper import TABLE_III
from combatlab.wizard_wars.rules.units import BUDGET, FACTIONS

_DRAWS = {"half a win": 0.5, "left out": np.nan, "a first-seat loss": 0.0}
_IN_THE_MIX = 1e-9


def points(unplayed: float = 0.5) -> list[Point]:
    """The open points. Their first choices are those of `point_costs.estimate_costs`."""
    return [
        Point("seats", ("both", "first")),
        Point("a draw is", tuple(_DRAWS), contradicted=("left out", "a first-seat loss")),
        Point("unplayed", (unplayed, 0.0 if unplayed else 0.5)),
        Point("games", ("either list in the mix", "both in the mix", "generated from the mix", "undominated lists")),
    ]


def costs_by_reading(games: pd.DataFrame, unplayed: float = 0.5) -> pd.DataFrame:
    """LS's and ELS's costs in points: a row per unit, and a column for each reading and method."""
    matchups = list(as_matches(games).matchups())

    @functools.cache
    def plain(draw: str) -> np.ndarray:
        return np.array([_weights(*_coded(matchup, _DRAWS[draw])) for matchup in matchups])

    @functools.cache
    def equilibrated(draw: str, unplayed: float) -> np.ndarray:
        return np.array([_equilibrated(*_coded(matchup, _DRAWS[draw]), unplayed) for matchup in matchups])

    columns, ways = {}, points(unplayed)[-1].choices
    for number, choices in combinations(points(unplayed)).items():
        draw, seats = choices["a draw is"], 2 if choices["seats"] == "both" else 1
        fits = {"LS": plain(draw), "ELS": equilibrated(draw, choices["unplayed"])[:, ways.index(choices["games"])]}
        for method, weights in fits.items():
            columns[number, method] = POINTS * average_weights(weights[:, :seats].reshape(-1, weights.shape[-1]), False)
    return pd.DataFrame(columns, pd.Index(matchups[0].units, name="unit")).rename_axis(columns=["reading", "costs"])


def _coded(matchup: Matches, draw: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    result = np.where(matchup.result == 0.5, draw, matchup.result)
    kept = ~np.isnan(result)
    return matchup.first[kept], matchup.second[kept], result[kept]


def _weights(first: np.ndarray, second: np.ndarray, result: np.ndarray) -> np.ndarray:
    """A row of least squares weights for each seat; NaN where it never fielded the unit."""
    design = np.hstack([first, -second], dtype=np.float64)
    fielded, weights = design.any(axis=0), np.full(design.shape[1], np.nan)
    if fielded.any():
        weights[fielded] = least_squares(design[:, fielded], result)
    return weights.round(12).reshape(2, -1)


def _equilibrated(first: np.ndarray, second: np.ndarray, result: np.ndarray, unplayed: float) -> list[np.ndarray]:
    """The `_weights` under each reading of which games equilibration leaves."""
    if not len(result):
        return [_weights(first, second, result)] * 4
    (firsts, row), (seconds, column) = (np.unique(side, axis=0, return_inverse=True) for side in (first, second))
    row, column, shape = row.ravel(), column.ravel(), (len(firsts), len(seconds))
    games, scored = np.zeros(shape), np.zeros(shape)
    np.add.at(games, (row, column), 1)
    np.add.at(scored, (row, column), result)
    payoff = np.divide(scored, games, out=np.full(shape, unplayed), where=games > 0)
    rows, columns = (mix > _IN_THE_MIX for mix in solve_zero_sum(payoff))
    undominated = _undominated(payoff)[row] & _undominated(-payoff.T)[column]
    either, both, left = (
        _weights(first[kept], second[kept], result[kept])
        for kept in (rows[row] | columns[column], rows[row] & columns[column], undominated)
    )
    one, other = np.nonzero(np.outer(rows, columns))
    return [either, both, _weights(firsts[one], seconds[other], payoff[one, other]), left]


def _undominated(payoff: np.ndarray) -> np.ndarray:
    """The rows that no other row equals or beats everywhere, and beats somewhere."""
    at_least = np.array([(payoff >= row).all(axis=1) for row in payoff])  # [i, j]: row j is as good as row i
    return ~(at_least & ~at_least.T).any(axis=1)


def ranked(costs: pd.DataFrame, fitted: pd.DataFrame, unplayed: float = 0.5) -> pd.DataFrame:
    """The readings by the fit of their `costs` to Table III's LS and ELS.

    The paper's errors are its rounding, and the sampling error that the same method has in `fitted`. It played its
    costs, so a reading under which a faction can field nothing does not fit at all.
    """
    margins = (fitted.set_index(["costs", "unit"]).eval("high - value") ** 2 + Z**2 / 12) ** 0.5
    fingerprints = []
    for number in costs.columns.unique("reading"):
        for method, ours in costs[number].reindex(TABLE_III.index).items():
            fielded = all(can_field(ours.filter(like=faction).round(), BUDGET) for faction in FACTIONS)
            columns = {"value": ours if fielded else np.nan, "paper": TABLE_III[method], "margin": margins[method]}
            fingerprints.append(pd.DataFrame({"reading": number, **columns}, TABLE_III.index))
    return rank(pd.concat(fingerprints, ignore_index=True), points(unplayed))
