"""Learning a unit's worth from its statistics: which terms a formula needs, and how far it can be trusted.

    log worth = sum of coefficient * term + the unit's own allowance

Around given worths the matches' likelihood is nearly normal. Then the allowances can be integrated out, and any set of
terms is weighed by its marginal likelihood, with no further fit. Matches may come in rosters, each with other units.
"""

import re
from collections.abc import Collection, Sequence
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from combatlab.point_costs.likelihood import DRAW_WIDTH, LOG_SHARPNESS, Objective
from combatlab.point_costs.matches import Floats, Rows

Mask = NDArray[np.bool_]

SPREADS = np.geomspace(0.01, 1.5, 241)  # that the allowances may have, as standard deviations of the log worth
_TRIED = SPREADS[::20]  # the likelihood is smooth between these
_USUAL_SPREAD = 0.25  # the mean of its exponential prior
_MOST_PAIRED = 16  # statistics; their pairs grow as the square
_UNITS_PER_PAIR = 20  # of a number with a kind
# However many games vouch for a term, it must move the prices by this share, and by this share of the allowances.
_NEGLIGIBLE, _SLIGHT = 0.012, 0.14
_PENALTY, _PAIR_PENALTY, _NAME_PENALTY = 0.3, 1.5, 2.5  # in log likelihood: more where there are many to choose from
_POWER_SD, _FACTOR_SD, _PAIR_SD, _NAME_SD, _LEVEL_SD = 0.7, 0.35, 0.12, 0.5, 2.0
_FOLDS = 10


class Factor(NamedTuple):
    """A statistic, set against its `usual` value: as a `ratio` (after adding `shift`), a `gap`, or whether it `is`."""

    statistic: str
    shape: str
    usual: Any
    shift: float = 0

    def of(self, units: pd.DataFrame) -> Floats:
        values = units[self.statistic].to_numpy()
        if self.shape == "ratio":
            return np.log((values + self.shift) / (self.usual + self.shift))
        return (values - self.usual if self.shape == "gap" else values == self.usual).astype(float)

    def __str__(self) -> str:
        name = re.sub(r"\W+", "_", self.statistic).strip("_")
        if self.shape == "is":
            return name if self.usual is True else '{}="{}"'.format(name, self.usual.replace('"', '""'))
        if self.shape == "gap":
            return f"({name}{-self.usual:+g})" if self.usual else name
        above, below = f"({name}+{self.shift:g})" if self.shift else name, self.usual + self.shift
        return above if below == 1 else f"({above}/{below:g})"


Term = tuple[Factor, ...]


def written(term: Term, coefficient: float) -> str:
    """A term's factor of the price, as a spreadsheet takes it."""
    first, last = term[0], term[-1]
    if len(term) == 2:
        enclosed = last if str(last).startswith("(") else f"({last})"
        power = f"LN{enclosed}" if last.shape == "ratio" else enclosed if isinstance(last.usual, str) else last
        return f"{first}^({coefficient:.3g}*{power})"
    if first.shape == "is":
        return f"IF({first},{np.exp(coefficient):.3g},1)"
    if first.shape == "ratio":
        return f"{first}^{coefficient:.3g}"
    return f"{np.exp(coefficient):.4g}^{first}" if 0.02 < abs(coefficient) < 3 else f"EXP({coefficient:.3g}*{first})"


def is_ability(values: pd.Series) -> bool:
    """Whether a statistic is yes or no, perhaps written as 1 or 0."""
    return values.dtype == bool or set(values) == {0, 1}


def usual_unit(units: pd.DataFrame) -> dict[str, Any]:
    """A unit with the middle value of each number, the commonest of each category, and no ability."""
    usual: dict[str, Any] = {}
    for name, values in units.items():
        middle = values.quantile(0.5, "lower") if values.dtype == float else values.mode()[0]
        usual[str(name)] = values.min() if is_ability(values) else middle
    return usual


def possible_terms(units: pd.DataFrame) -> dict[Term, float]:
    """Each with the standard deviation of its coefficient's prior."""
    terms: dict[Term, float] = {}
    for name, usual in usual_unit(units).items():
        values = units[name]
        if values.dtype != float:
            levels = [True] if values.dtype == bool else sorted(set(values))
            terms |= {(Factor(name, "is", level),): _FACTOR_SD for level in levels}
        elif is_ability(values):
            terms[Factor(name, "gap", 0),] = _FACTOR_SD
        elif values.nunique() > 1:
            if values.min() >= 0:
                shift = 0 if values.min() > 0 else min(1, values[values > 0].min())
                terms[Factor(name, "ratio", usual, shift),] = _POWER_SD
            terms[Factor(name, "gap", usual),] = _FACTOR_SD / 2 / values.std()
    ratios = [factor for (factor,) in terms if factor.shape == "ratio"]
    abilities = [factor for (factor,) in terms if is_ability(units[factor.statistic])]
    if len(ratios + abilities) <= _MOST_PAIRED:
        pairs = combinations_with_replacement(ratios + abilities, 2)
        terms |= {pair: _PAIR_SD for pair in pairs if pair[0].shape == "ratio"}
    # A kind of unit can make more or less of a number, as piercing armour does of damage. Only many units show that.
    kinds = [term[0] for term in terms if isinstance(term[0].usual, str)]
    if len(ratios) * len(kinds) <= min(_MOST_PAIRED**2 / 2, len(units) / _UNITS_PER_PAIR):
        terms |= dict.fromkeys(product(ratios, kinds), _PAIR_SD)
    return terms


def values_of(terms: Collection[Term], units: pd.DataFrame) -> Floats:
    """A row per unit: 1, and then each term."""
    factors = {factor: factor.of(units) for factor in {factor for term in terms for factor in term}}
    return np.column_stack([np.ones(len(units)), *(np.prod([factors[f] for f in term], axis=0) for term in terms)])


def trends_of(terms: dict[Term, float], units: pd.DataFrame) -> Floats:
    """The terms as the trends of a `Prior`."""
    return values_of(terms, units) * [_LEVEL_SD, *terms.values()]


class Fit(NamedTuple):
    """Coefficients begin with the level, as `values_of` does."""

    terms: dict[Term, float]  # all that were possible
    coefficients: Floats  # 0 for a term that is not needed
    all_coefficients: Floats  # with every term kept, which shows what the choice of terms leaves in doubt
    covariance: Floats  # of those
    missed: dict[str, tuple[float, float]]  # units that stray: by how much in the logarithm, and its standard error
    spread: float
    left_out: Floats  # the chance of each of `SPREADS` for units that had no part in the fit


def fit_terms(
    objective: Objective, rosters: Sequence[Rows], units: pd.DataFrame, start: Floats, test: bool = True
) -> Fit:
    """`rosters` has the rows of each, and `units` the statistics of each one's units in turn, by name."""
    terms = possible_terms(units)
    evidence, size = _Evidence(objective, rosters, units, terms), 1 + len(terms)
    chosen, spread = evidence.always.copy(), 0.2
    chosen[1:size] = [len(term) == 1 and term[0].shape != "gap" for term in terms]
    parameters = np.tile(start, (len(rosters), 1))
    for round_ in range(10):
        evidence.linearise(parameters)
        if round_ >= 5:  # the first rounds only find the neighbourhood
            spread = float(evidence.spreads(chosen) @ SPREADS)
            chosen = evidence.choose(chosen, spread)[0]
        step = evidence.best_parameters(chosen, spread) - parameters
        step[:, DRAW_WIDTH] = np.maximum(step[:, DRAW_WIDTH], -parameters[:, DRAW_WIDTH] / 2)
        height = evidence.loss(parameters, chosen, spread)
        trials = (parameters + step.clip(-1, 1) / 2**halvings for halvings in range(8))
        parameters = next((trial for trial in trials if evidence.loss(trial, chosen, spread) < height), parameters)
    spread = float(evidence.spreads(chosen) @ SPREADS)
    sparse, doubt = evidence.posterior(chosen, spread)
    full, covariance = evidence.posterior(chosen | (np.arange(len(chosen)) < size), spread)
    named = enumerate(evidence.names, size)
    missed = {name: (sparse[at], np.sqrt(doubt[at, at])) for at, name in named if chosen[at]}
    left_out = evidence.left_out(chosen, spread, parameters, size) if test else evidence.spreads(chosen)
    return Fit(terms, sparse[:size], full[:size], covariance[:size, :size], missed, spread, left_out)


class _Evidence:
    """What the matches say of the coefficients: of the level, the terms, the units' names and the model's extras."""

    def __init__(self, objective: Objective, rosters: Sequence[Rows], units: pd.DataFrame, terms: dict[Term, float]):
        self.objective, self.rosters, self.own = objective, rosters, slice(objective.units)
        self.names, extras = list(units.index[self.own]), len(objective.free) - objective.units
        own = np.hstack([values_of(terms, units), units.index.to_numpy()[:, None] == self.names])
        self.design = np.zeros((len(rosters), len(objective.free), own.shape[1] + extras))
        self.design[:, self.own, :-extras] = own.reshape(len(rosters), objective.units, -1)
        self.design[:, -extras:, -extras:] = np.eye(extras)
        others = np.where(objective.free, np.diag(objective.precision), 1e12)[-extras:]
        others[LOG_SHARPNESS] = _LEVEL_SD**-2
        self.precision = np.append(np.power([_LEVEL_SD, *terms.values(), *[_NAME_SD] * len(self.names)], -2), others)
        pairs = [_PAIR_PENALTY if len(term) > 1 else _PENALTY for term in terms]
        self.penalty = np.array([-np.inf, *pairs, *[_NAME_PENALTY] * len(self.names), *[-np.inf] * extras])
        self.always = np.isinf(self.penalty)

    def linearise(self, parameters: Floats) -> None:
        """Take each roster's log likelihood to be `pull . x - x . hessian . x / 2` near these parameters."""
        fits = [self.objective.likelihood(*each)[1:] for each in zip(parameters, self.rosters, strict=True)]
        per_row, gradient, lower = (np.array(part) for part in zip(*fits, strict=True))
        self.luck = luck = self._luck(parameters, per_row) if len(self.rosters) > 1 else 1
        self.hessian = (lower + np.tril(lower, -1).mT) / luck
        self.pull = np.matvec(self.hessian, parameters) - gradient / luck

    def _luck(self, parameters: Floats, per_row: Floats) -> float:
        """How much the games that say most about units vary, against what the model expects.

        A roster's few games leave far more luck than allowance, so a small error in the one would hide the other.
        """
        design, worth = self.objective.design, self.objective.worth(parameters)[:, None]
        spent = np.array([side[np.array(self.rosters)] * worth for side in (design.table.first, design.table.second)])
        ours, theirs = spent / np.maximum(spent.sum(axis=-1, keepdims=True), 1e-300)
        telling = np.square(ours - theirs).sum(axis=-1)
        return float((1 + (telling * per_row[..., 1] ** 2).sum()) / (1 + (telling * per_row[..., 2]).sum()))

    def loss(self, parameters: Floats, chosen: Mask, spread: float) -> float:
        """Minus the log posterior itself, with the coefficients that best fit these parameters."""
        fits = (self.objective.likelihood(*each, 0)[0] for each in zip(parameters, self.rosters, strict=True))
        own, extras = parameters[:, self.own].ravel() / spread, parameters[0, self.objective.units :]
        design = self.design[:, self.own][..., chosen].reshape(len(own), -1) / spread
        explained = own @ design @ np.linalg.solve(design.T @ design + np.diag(self.precision[chosen]), own @ design)
        return float(sum(fits) / self.luck + (own @ own - explained + self.precision[-len(extras) :] @ extras**2) / 2)

    def _integrated(self, design: Floats, spread: float | Floats) -> tuple[Floats, Floats, float, Floats]:
        """With the allowances integrated out: the information on the coefficients and the pull on them; the log
        likelihood when they are 0; and the allowances, as a matrix that takes minus the coefficients and then 1."""
        variance = np.zeros(self.pull.shape)
        variance[:, self.own] = np.square(spread)
        damping = np.eye(variance.shape[1]) + self.hessian * variance[:, None]
        solved = np.linalg.solve(damping, np.dstack([self.hessian @ design, self.pull]))
        gram = np.tensordot(design, solved, ([0, 1], [0, 1]))
        base = ((self.pull * variance * solved[..., -1]).sum() - np.linalg.slogdet(damping)[1].sum()) / 2
        return gram[:, :-1], gram[:, -1], base, variance[..., None] * solved

    def posterior(self, chosen: Mask, spread: float) -> tuple[Floats, Floats]:
        """The coefficients and their covariance."""
        information, pull, *_ = self._integrated(self.design[..., chosen], spread)
        coefficients, covariance = np.zeros(len(chosen)), np.zeros((len(chosen),) * 2)
        covariance[np.ix_(chosen, chosen)] = inverse = np.linalg.inv(information + np.diag(self.precision[chosen]))
        coefficients[chosen] = inverse @ pull
        return coefficients, covariance

    def best_parameters(self, chosen: Mask, spread: float) -> Floats:
        design, coefficients = self.design[..., chosen], self.posterior(chosen, spread)[0][chosen]
        return design @ coefficients + self._integrated(design, spread)[3] @ np.append(-coefficients, 1)

    def spreads(self, chosen: Mask, given: Floats | None = None) -> Floats:
        """The chance of each of `SPREADS`, about the chosen terms and any `given` log worths."""
        from scipy.interpolate import CubicSpline

        design, precision = self.design[..., chosen], self.precision[chosen]
        weights = np.log(_TRIED) - _TRIED / _USUAL_SPREAD
        for at, spread in enumerate(_TRIED):
            gram, pull, base, _ = self._integrated(design if given is None else np.dstack([design, given]), spread)
            if given is not None:  # its coefficient is 1
                gram, pull, base = gram[:-1, :-1], pull[:-1] - gram[:-1, -1], base + pull[-1] - gram[-1, -1] / 2
            gram += np.diag(precision)
            weights[at] += base + (pull @ np.linalg.solve(gram, pull) - np.linalg.slogdet(gram)[1]) / 2
        weights = CubicSpline(np.log(_TRIED), weights)(np.log(SPREADS))
        chances = np.exp(weights - weights.max())
        return chances / chances.sum()

    def choose(self, start: Mask, spread: float | Floats) -> tuple[Mask, Floats]:
        """Add or drop a term at a time while the marginal likelihood gains. Returns the terms and the coefficients."""
        gram, pull, *_ = self._integrated(self.design, spread)
        # The columns of the names hold what is known of each unit, and so what a small error in all of them costs.
        at = len(pull) - len(self.objective.free) + np.arange(len(self.names))
        penalty = self.penalty + max(_NEGLIGIBLE, _SLIGHT * float(np.min(spread))) ** 2 / 2 * gram[at, at].sum()
        gram, chosen = gram + np.diag(self.precision), start.copy()
        for _ in range(4 * len(chosen)):
            inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
            coefficients, across = inverse @ pull[chosen], gram[chosen]
            left = np.maximum(np.diag(gram) - (inverse @ across * across).sum(axis=0), self.precision)
            left[chosen] = 1 / np.diag(inverse)
            wanted = (pull - coefficients @ across) / left
            wanted[chosen] = coefficients
            worth = (wanted**2 * left - np.log(left / self.precision)) / 2 - penalty
            if (gains := np.where(chosen, -worth, worth)).max() < 1e-6:
                break
            chosen[gains.argmax()] ^= True
        return chosen, np.where(chosen, wanted, 0)

    def left_out(self, chosen: Mask, spread: float, parameters: Floats, size: int) -> Floats:
        """`spreads` about prices that were each made without their unit, from the choice of terms on."""
        seen = np.diagonal(self.hessian, 0, 1, 2)[:, self.own] > 0
        fold, given = np.full(seen.shape, -1), np.zeros(parameters.shape)
        fold[seen] = np.random.default_rng(0).permutation(seen.sum()) % _FOLDS
        for each in np.unique(fold[seen]):
            coefficients = self.choose(chosen, np.where(fold == each, 10, spread))[1]
            # The level is free, so each fold's is set by the units that it kept.
            strays = (parameters - self.design @ coefficients)[:, self.own][seen & (fold != each)]
            predicted = self.design[:, self.own, :size] @ coefficients[:size] + strays.sum() / max(1, len(strays))
            given[:, self.own][fold == each] = predicted[fold == each]
        return self.spreads(self.always, given)
