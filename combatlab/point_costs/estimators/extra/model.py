"""Our model of a match in any one of its forms, fitted by Newton's method. `likelihood` has the equations."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from combatlab.point_costs.estimators.extra import likelihood
from combatlab.point_costs.estimators.extra.likelihood import DRAW_WIDTH, EXTRAS, LEAD, LOG_SHARPNESS
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Counts, Floats, Matches, Rows

_SHARPNESS_SD = 15.0
_LEAD_SD = 0.5
_DRAW_WIDTH_SD = 10.0
_CONDITION_SD = 1.5  # of the effect on the margin of a condition's usual size
_LOOSE_SPREAD = 2.0
_LARGE = 50_000_000  # rows times parameters squared: from here on the Hessian is most of the work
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


class Prior(NamedTuple):
    """What is known of the units beforehand. Each strays from it by the form's `spread`, unless it is `loose`."""

    worth: Floats  # on any scale, or NaN
    loose: NDArray[np.bool_]
    trends: Floats  # a column for each way in which the log worths may move together, at its expected size


class Design:
    """Matches with their counts raised to a power, and the scales that make one prior suit every game.

    A unit's parameter describes its typical stack, so that a unit which comes in thousands starts out cheap.
    Without `seats`, neither side leads. `weights` says what each match counts for.
    """

    def __init__(
        self,
        matches: Matches,
        power: float,
        prior: Prior | None = None,
        like: "Design | None" = None,
        seats: bool = True,
        weights: Floats | None = None,
    ):
        self.matches, self.prior, self.seats = matches, prior, seats
        self.weights = np.ones(len(matches)) if weights is None else weights
        self.first, self.second = _raised(matches.first, power), _raised(matches.second, power)
        self.has_draws, self.lists = bool((matches.result == DRAW).any()), matches.lists_with()
        self.stack: Floats = like.stack if like else self._typical_stacks()
        self.stacks_per_list: float = like.stacks_per_list if like else max(1.0, self.lists.sum() / 2 / len(matches))
        self.empty: float = like.empty if like else self._empty_strength()
        sizes = np.abs(matches.conditions).sum(axis=0) / np.maximum(np.count_nonzero(matches.conditions, axis=0), 1)
        self.condition_sizes: Floats = like.condition_sizes if like else np.where(sizes > 0, sizes, 1)
        self.conditions = np.ascontiguousarray(matches.conditions / self.condition_sizes)

    @cached_property
    def totals(self) -> Floats:
        return self.first.sum(axis=0, dtype=np.float64) + self.second.sum(axis=0, dtype=np.float64)

    def _typical_stacks(self) -> Floats:
        stacks = np.where(self.lists > 0, self.totals / np.maximum(self.lists, 1), 1.0)
        if self.prior is None:
            return stacks
        known = self.prior.worth  # stacks of equal worth: parameters of 0 then stand for what is known
        return np.where(np.isnan(known), stacks, np.nanmean(known * stacks) / known)

    def _empty_strength(self) -> float:
        worth = (1 / (self.stack * self.stacks_per_list)).astype(np.float32)
        strengths = np.concatenate([self.first @ worth, self.second @ worth])
        return 0.25 * float(strengths.min(where=strengths > 0, initial=1))


class Objective:
    """Minus the log posterior of one form on one design."""

    def __init__(self, design: Design, form: Form, prior: Prior | None = None):
        self.design, self.form, self.prior = design, form, prior or design.prior
        self.units, conditions = len(design.stack), design.conditions.shape[1]
        self.scale = 1 / (design.stack * (design.stacks_per_list if form.positive else 1))
        self.spreads = np.where(self.prior.loose if self.prior else np.zeros(self.units), _LOOSE_SPREAD, form.spread)
        self.free = np.ones(self.units + conditions + EXTRAS, bool)
        self.free[[LOG_SHARPNESS, LEAD, DRAW_WIDTH]] = form.positive, design.seats, design.has_draws
        others = [*[_CONDITION_SD**-2] * conditions, 0, _LEAD_SD**-2, _DRAW_WIDTH_SD**-2]
        self.precision = np.diag(np.append(np.zeros(self.units), others))
        self.precision[: self.units, : self.units] = self._unit_precision()
        self.is_large = len(design.matches) * len(self.free) ** 2 > _LARGE
        self._recent_hessian: Floats | None = None  # of the likelihood, for each row

    def _unit_precision(self) -> Floats:
        """Units vary about the prior's trends, or else about one in the size of their stacks; the data choose them."""
        stack = self.design.stack
        if self.prior:
            trends = self.prior.trends
        elif self.form.positive:
            trends = (np.log(stack) - np.log(stack).mean())[:, None]
        else:
            trends = np.column_stack([np.ones(len(stack)), stack / stack.mean()]) * min(1.0, 3 * self.form.spread)
        return np.linalg.inv(np.diag(self.spreads**2) + trends @ trends.T)

    def start(self) -> Floats:
        parameters = np.zeros(len(self.free))
        parameters[DRAW_WIDTH] = 0.5 * self.design.has_draws
        return parameters

    def worth(self, parameters: Floats) -> Floats:
        """What one of each unit adds to a list's strength."""
        own = parameters[..., : self.units]
        return self.scale * (np.exp(own) if self.form.positive else own)

    def tempered(self, parameters: Floats, confidence: float) -> Floats:
        """The parameters with every margin and the draw width multiplied by `confidence`."""
        cooler = parameters.copy()
        cooler[self.units :] *= confidence
        cooler[LOG_SHARPNESS] = parameters[LOG_SHARPNESS] + np.log(confidence)
        return cooler

    def per_row(self, parameters: Floats, rows: Rows) -> Floats:
        """For each row: the loss of its result, and two derivatives of that by the margin."""
        return self.likelihood(parameters, rows, 0)[1]

    def chances(self, parameters: Floats, rows: Rows) -> Floats:
        """For each row: the first side's chance of a loss, a draw and a win."""
        results = (np.full(len(self.design.matches), each) for each in (LOSS, DRAW, WIN))
        return np.exp(-np.column_stack([self.likelihood(parameters, rows, 0, each)[1][:, 0] for each in results]))

    def likelihood(
        self, parameters: Floats, rows: Rows, order: int = 2, result: Floats | None = None
    ) -> tuple[float, Floats, Floats, Floats]:
        """The loss without the prior, `per_row`, and the derivatives up to `order`, for these results or the real."""
        design, form, worth, size = self.design, self.form, self.worth(parameters), len(parameters) * (order > 0)
        per_row, gradient, hessian = np.empty((len(rows), 3)), np.zeros(size), np.zeros((size * (order > 1),) * 2)
        loss = likelihood.accumulate(
            design.first, design.second, design.conditions, design.matches.result if result is None else result,
            design.weights, rows, worth, worth if form.positive else self.scale, parameters[self.units :],
            float(form.curve), float(form.dice), design.empty, per_row, np.empty(size), gradient, hessian,
        )  # fmt: skip
        return loss, per_row, gradient, hessian

    def evaluate(self, parameters: Floats, rows: Rows, near: bool = False) -> tuple[float, Floats, Floats]:
        """The value, the gradient, and the lower triangle of a positive definite Hessian.

        A large design uses its last Hessian again if the parameters are `near` those that it was made for.
        """
        recent = self._recent_hessian if near and self.is_large else None
        loss, _, gradient, hessian = self.likelihood(parameters, rows, 2 if recent is None else 1)
        if recent is None:
            self._recent_hessian = hessian / len(rows)
        else:
            hessian = recent * len(rows)
        pull = self.precision @ parameters
        if self.form.positive:
            # Gauss-Newton leaves out the exponential's own curvature. Where that is positive it speeds convergence.
            units = np.arange(self.units)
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
        parameters, free, last_gain = start, np.ix_(self.free, self.free), np.inf
        value, gradient, hessian = self.evaluate(parameters, rows, near=True)
        for _ in range(_MAX_STEPS):
            step = np.zeros(len(parameters))
            step[self.free] = -solve(hessian[free], gradient[self.free])
            if (gain := float(-gradient @ step / 2)) < tolerance:
                break
            near, last_gain = gain < min(last_gain / 3, len(rows) / 50), gain
            if self.form.positive:
                step /= max(1.0, np.abs(step[:LEAD]).max() / _MAX_STRIDE)
            if parameters[DRAW_WIDTH] + step[DRAW_WIDTH] < 0.1 * parameters[DRAW_WIDTH]:
                step *= -0.9 * parameters[DRAW_WIDTH] / step[DRAW_WIDTH]
            for _ in range(20):
                trial = self.evaluate(parameters + step, rows, near)
                if trial[0] < value:
                    break
                step /= 3
            else:
                break
            parameters, (value, gradient, hessian) = parameters + step, trial
        return parameters, hessian[free]


def solve(lower: Floats, right: Floats) -> Floats:
    """Solve a positive definite system that is given by its lower triangle."""
    try:
        return cho_solve(cho_factor(lower, lower=True, check_finite=False), right, check_finite=False)
    except np.linalg.LinAlgError:  # rounding, when counts span many orders of magnitude
        return np.linalg.pinv(np.tril(lower) + np.tril(lower, -1).T, hermitian=True) @ right


class Forecasts(NamedTuple):
    """Held-out matches, and the chances that were given to a loss, a draw and a win in each."""

    matches: Matches
    chances: Floats
    weights: Floats | float = 1.0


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
        tempered = self.objective.tempered(self.parameters, self.confidence)
        return self.on(matches).chances(tempered, np.arange(len(matches)))

    def slopes(self, counts: Counts) -> tuple[Floats, Floats, Floats]:
        """What each list adds to the margin, and the derivatives of that by its log strength and by the units' own."""
        form, objective, worth = self.form, self.objective, self.objective.worth(self.parameters)
        raised = _raised(counts, form.power)
        if not form.positive:
            return raised @ worth, counts @ self.costs(), raised * objective.scale
        strength = np.where(counts.any(axis=1), raised @ worth, objective.design.empty)
        sharpness = np.exp(self.parameters[LOG_SHARPNESS])
        leverage = sharpness * strength**form.curve
        added = leverage / form.curve if form.curve else sharpness * np.log(strength)
        return added, leverage, raised * worth * (leverage / strength)[:, None]

    def first_side_score(self) -> float:
        """The first side's expected result between lists of equal strength, in average conditions."""
        nothing, usual = np.zeros((1, len(self.matches.units))), self.matches.conditions.mean(axis=0, keepdims=True)
        even = Matches(self.matches.units, nothing, nothing, [WIN], conditions=usual)
        return float(self.chances(even)[0] @ [LOSS, DRAW, WIN])

    def costs(self, parameters: Floats | None = None) -> Floats:
        """Positive costs, on no particular scale: the fitted ones, or those of each row of `parameters`."""
        parameters = self.parameters if parameters is None else parameters
        worth = self.objective.worth(parameters)
        if not self.form.positive:
            worth = self._made_positive(worth)
        if self.form.power == 1:
            return worth
        # When copies do not simply add up, a copy is priced at its average worth in the stacks that were fielded.
        return worth * self._worth_of_a_copy

    @cached_property
    def _worth_of_a_copy(self) -> Floats:
        copies = 2 * len(self.matches) * self.matches.average_list()
        return np.divide(self.objective.design.totals, copies, out=np.ones(len(copies)), where=copies > 0)

    def _made_positive(self, worth: Floats) -> Floats:
        best, stack = self.objective.worth(self.parameters), self.objective.design.stack
        if equal_sizes(self.matches):
            # Only differences show, so the level is a convention: the weakest unit costs half of the strongest.
            fielded = best[self.objective.design.lists > 0]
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
