"""Our model of a match in any one of its forms, fitted by Newton's method. `likelihood` has the equations."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from combatlab.point_costs.estimators.extra import likelihood
from combatlab.point_costs.estimators.extra.likelihood import DRAW_WIDTH, EXTRAS, LEAD, LOG_SHARPNESS
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Counts, Floats, Matches, Rows

_SHARPNESS_SD = 15.0
_LEAD_SD = 0.5
_DRAW_WIDTH_SD = 10.0
_MAX_STEPS = 100
_MAX_STRIDE = 2.0  # in a logarithm; the quadratic approximation means nothing further out


@dataclass(frozen=True)
class Form:
    """The choices that cross-validation makes."""

    spread: float = 0.5  # how far units are expected to differ: the prior's standard deviation
    curve: float = 0.0  # 0 compares strengths by their ratio, 1 by their difference
    power: float = 1.0  # n copies of a unit are worth n ** power times one
    dice: float = 0.0  # 0 is logistic luck, where any upset can happen; more is nearer to bounded luck
    positive: bool = True  # if not, a unit may harm its side: this is ordinal ridge regression

    def __str__(self) -> str:
        words = [
            {0.0: "ratio of strengths", 1.0: "difference of strengths"}.get(self.curve, "difference of root strengths")
        ]
        words += [f"counts to the power {self.power:g}"] * (self.power != 1)
        words += ["bounded luck"] * (self.dice > 0) + ["units may harm their side"] * (not self.positive)
        return ", ".join([*words, f"prior spread {self.spread:.2g}"])


class Design:
    """Matches with their counts raised to a power, and the scales that make one prior suit every game.

    A unit's parameter describes its typical stack, so that a unit which comes in thousands starts out cheap.
    `fixed` holds a price for each unit that must keep it, and NaN for the others. Without `seats`, neither side leads.
    `weights` says what each match counts for.
    """

    def __init__(
        self,
        matches: Matches,
        power: float,
        fixed: Floats | None = None,
        like: "Design | None" = None,
        seats: bool = True,
        weights: Floats | None = None,
    ):
        self.matches, self.fixed, self.seats = matches, fixed, seats
        self.weights = np.ones(len(matches)) if weights is None else weights
        self.first, self.second = _raised(matches.first, power), _raised(matches.second, power)
        self.has_draws = bool((matches.result == DRAW).any())
        self.stack: Floats = like.stack if like else self._typical_stacks()
        self.stacks_per_list: float = (
            like.stacks_per_list if like else max(1.0, matches.lists_with().sum() / 2 / len(matches))
        )
        self.empty: float = like.empty if like else self._empty_strength()

    @cached_property
    def totals(self) -> Floats:
        return self.first.sum(axis=0, dtype=np.float64) + self.second.sum(axis=0, dtype=np.float64)

    def _typical_stacks(self) -> Floats:
        lists = self.matches.lists_with()
        stacks = np.where(lists > 0, self.totals / np.maximum(lists, 1), 1.0)
        if self.fixed is None:
            return stacks
        # Stacks of equal price: parameters of 0 then stand for the fixed prices.
        return np.where(np.isnan(self.fixed), stacks, np.nanmean(self.fixed * stacks) / self.fixed)

    def _empty_strength(self) -> float:
        worth = (1 / (self.stack * self.stacks_per_list)).astype(np.float32)
        strengths = np.concatenate([self.first @ worth, self.second @ worth])
        return 0.25 * float(strengths.min(where=strengths > 0, initial=1))


class Objective:
    """Minus the log posterior of one form on one design."""

    def __init__(self, design: Design, form: Form):
        self.design, self.form = design, form
        units = len(design.stack)
        self.scale = 1 / (design.stack * (design.stacks_per_list if form.positive else 1))
        self.free = np.ones(units + EXTRAS, bool)
        self.free[[LOG_SHARPNESS, LEAD, DRAW_WIDTH]] = form.positive, design.seats, design.has_draws
        self.precision = np.diag(np.append(np.zeros(units + 1), [_LEAD_SD**-2, _DRAW_WIDTH_SD**-2]))
        self.precision[:units, :units] = self._unit_precision()
        if design.fixed is not None:
            self.free[:units] = np.isnan(design.fixed)

    def _unit_precision(self) -> Floats:
        """Units vary by `spread` about a trend in the size of their stacks, and the data choose the trend."""
        stack = self.design.stack
        if self.design.fixed is not None:
            return np.eye(len(stack)) / self.form.spread**2
        if self.form.positive:
            trends = (np.log(stack) - np.log(stack).mean())[:, None]
        else:
            trends = np.column_stack([np.ones(len(stack)), stack / stack.mean()]) * min(1.0, 3 * self.form.spread)
        return np.linalg.inv(self.form.spread**2 * np.eye(len(stack)) + trends @ trends.T)

    def start(self) -> Floats:
        parameters = np.zeros(len(self.free))
        parameters[DRAW_WIDTH] = 0.5 * self.design.has_draws
        return parameters

    def worth(self, parameters: Floats) -> Floats:
        """What one of each unit adds to a list's strength."""
        own = parameters[..., :-EXTRAS]
        return self.scale * (np.exp(own) if self.form.positive else own)

    def per_row(self, parameters: Floats, rows: Rows) -> Floats:
        """For each row: the loss of its result, and two derivatives of that by the margin."""
        return self._accumulate(parameters, rows, self.design.matches.result, 0)[1]

    def chances(self, parameters: Floats, rows: Rows) -> Floats:
        """For each row: the first side's chance of a loss, a draw and a win."""
        results = (np.full(len(self.design.matches), each) for each in (LOSS, DRAW, WIN))
        return np.exp(-np.column_stack([self._accumulate(parameters, rows, each, 0)[1][:, 0] for each in results]))

    def _accumulate(
        self, parameters: Floats, rows: Rows, result: Floats, size: int
    ) -> tuple[float, Floats, Floats, Floats]:
        design, form, worth = self.design, self.form, self.worth(parameters)
        per_row, gradient, hessian = np.empty((len(rows), 3)), np.zeros(size), np.zeros((size, size))
        loss = likelihood.accumulate(
            design.first, design.second, result, design.weights, rows, worth, worth if form.positive else self.scale,
            parameters[-EXTRAS:], float(form.curve), float(form.dice), design.empty,
            per_row, np.empty(size), gradient, hessian,
        )  # fmt: skip
        return loss, per_row, gradient, hessian

    def evaluate(self, parameters: Floats, rows: Rows) -> tuple[float, Floats, Floats]:
        """The value, the gradient, and the lower triangle of a positive definite Hessian."""
        loss, _, gradient, hessian = self._accumulate(parameters, rows, self.design.matches.result, len(parameters))
        pull = self.precision @ parameters
        if self.form.positive:
            # Gauss-Newton leaves out the exponential's own curvature. Where that is positive it speeds convergence.
            units = np.arange(len(parameters) - EXTRAS)
            hessian[units, units] += np.maximum(gradient[units], 0)
            # A half-normal prior on the sharpness; without it, shrunken worths could be stretched again for free.
            stretch = np.exp(2 * parameters[LOG_SHARPNESS]) / _SHARPNESS_SD**2
            loss += stretch / 2 - parameters[LOG_SHARPNESS]
            gradient[LOG_SHARPNESS] += stretch - 1
            hessian[LOG_SHARPNESS, LOG_SHARPNESS] += 2 * stretch + 1
        if self.design.has_draws and DRAW not in self.design.matches.result[rows]:
            # The table's few draws are in other rows. Count one, or the width would run to 0 and stall the whole fit.
            width = parameters[DRAW_WIDTH]
            loss -= np.log(width)
            gradient[DRAW_WIDTH] -= 1 / width
            hessian[DRAW_WIDTH, DRAW_WIDTH] += 1 / width**2
        return loss + float(parameters @ pull) / 2, gradient + pull, hessian + self.precision

    def minimise(self, rows: Rows, start: Floats, tolerance: float) -> tuple[Floats, Floats]:
        """The best parameters, and the Hessian of the free ones. It stops when a step would gain under `tolerance`."""
        parameters, free = start, np.ix_(self.free, self.free)
        value, gradient, hessian = self.evaluate(parameters, rows)
        for _ in range(_MAX_STEPS):
            step = np.zeros(len(parameters))
            step[self.free] = -solve(hessian[free], gradient[self.free])
            if -gradient @ step / 2 < tolerance:
                break
            if self.form.positive:
                step /= max(1.0, np.abs(step[:LEAD]).max() / _MAX_STRIDE)
            if parameters[DRAW_WIDTH] + step[DRAW_WIDTH] < 0.1 * parameters[DRAW_WIDTH]:
                step *= -0.9 * parameters[DRAW_WIDTH] / step[DRAW_WIDTH]
            for _ in range(20):
                trial = self.evaluate(parameters + step, rows)
                if trial[0] < value:
                    break
                step /= 3
            else:
                break
            parameters, (value, gradient, hessian) = parameters + step, trial
        return parameters, hessian[free]


def tempered(parameters: Floats, confidence: float) -> Floats:
    """The parameters with every margin and the draw width multiplied by `confidence`."""
    cooler = parameters.copy()
    cooler[LOG_SHARPNESS] += np.log(confidence)
    cooler[[LEAD, DRAW_WIDTH]] *= confidence
    return cooler


def solve(lower: Floats, right: Floats) -> Floats:
    """Solve a positive definite system that is given by its lower triangle."""
    try:
        return cho_solve(cho_factor(lower, lower=True, check_finite=False), right, check_finite=False)
    except np.linalg.LinAlgError:  # rounding, when counts span many orders of magnitude
        return np.linalg.pinv(np.tril(lower) + np.tril(lower, -1).T, hermitian=True) @ right


class Forecasts(NamedTuple):
    """The results of held-out matches, and the chances that were given to a loss, a draw and a win in each."""

    results: Floats
    chances: Floats


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model."""

    objective: Objective
    parameters: Floats
    hessian: Floats
    confidence: float  # margins are multiplied by this to predict
    cross_validated: Forecasts | None  # if cross-validation chose the form

    @property
    def form(self) -> Form:
        return self.objective.form

    @property
    def matches(self) -> Matches:
        """The matches that it was fitted to."""
        return self.objective.design.matches

    def on(self, matches: Matches) -> Objective:
        """The objective for other matches of the same units, in this model's own scales."""
        return Objective(Design(matches, self.form.power, like=self.objective.design), self.form)

    def chances(self, matches: Matches) -> Floats:
        """A row per match: the first side's chance of a loss, a draw and a win."""
        return self.on(matches).chances(tempered(self.parameters, self.confidence), np.arange(len(matches)))

    def edges(self, matches: Matches) -> Floats:
        """How much stronger each first list is than the second, on the scale of the margin."""
        design, curve, worth = self.on(matches).design, self.form.curve, self.objective.worth(self.parameters)
        strengths = np.array([design.first @ worth, design.second @ worth])
        if curve != 1:
            strengths[strengths <= 0] = design.empty
        ours, theirs = strengths**curve / curve if curve else np.log(strengths)
        return np.exp(self.parameters[LOG_SHARPNESS]) * (ours - theirs)

    def first_side_score(self) -> float:
        """The first side's expected result between lists of equal strength."""
        nothing = np.zeros((1, len(self.matches.units)))
        return float(self.chances(Matches(self.matches.units, nothing, nothing, [WIN]))[0] @ [LOSS, DRAW, WIN])

    def costs(self, parameters: Floats | None = None) -> Floats:
        """Positive costs, on no particular scale: the fitted ones, or those of each row of `parameters`."""
        parameters = self.parameters if parameters is None else parameters
        design, worth = self.objective.design, self.objective.worth(parameters)
        if not self.form.positive:
            worth = self._made_positive(worth)
        if self.form.power == 1:
            return worth
        # When copies do not simply add up, a copy is priced at its average worth in the stacks that were fielded.
        copies = 2 * len(self.matches) * self.matches.average_list()
        return worth * np.divide(design.totals, copies, out=np.ones(len(copies)), where=copies > 0)

    def _made_positive(self, worth: Floats) -> Floats:
        best, stack = self.objective.worth(self.parameters), self.objective.design.stack
        if equal_sizes(self.matches):
            # Only differences show, so the level is a convention: the weakest unit costs half of the strongest.
            fielded = best[self.matches.lists_with() > 0]
            shift = max(np.ptp(fielded), 1e-6) - fielded.min()
            best, worth = best + shift, worth + shift
        # A smooth floor keeps the order of units that seem worthless or worse.
        floor = max(0.02 * np.sqrt(np.mean((best * stack) ** 2)), 1e-9) / stack
        return (worth + np.hypot(worth, 2 * floor)) / 2


def equal_sizes(matches: Matches) -> bool:
    """Whether the two sides nearly always fielded the same number of units, as in a draft."""
    return bool(np.mean(matches.first.sum(axis=1) == matches.second.sum(axis=1)) > 0.99)


def _raised(counts: Counts, power: float) -> Counts:
    return counts if power == 1 else counts ** np.float32(power)
