"""Our model of a match, beyond the paper: the likelihood of win, draw and loss, and Newton's method for it.

    strength = sum over units of worth * count
    margin   = sharpness * (curved(first's strength) - curved(second's strength)) + lead + effects . conditions
    P(win)   = F(margin - draw_width),   P(loss) = F(-margin - draw_width)

`curved` is the logarithm at a curve of 0, and strength ** curve / curve otherwise. F is the distribution of luck:
logistic noise plus uniform noise of half-width `dice`, scaled to the variance of the logistic alone.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

from combatlab.lab.jit import kernel
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Counts, Floats, Matches, Rows

# The parameters that follow the units' own and the conditions' effects, counted from the end.
LOG_SHARPNESS, LEAD, DRAW_WIDTH = -3, -2, -1
EXTRAS = 3

_SHARPNESS_SD, _LEAD_SD, _DRAW_WIDTH_SD = 15.0, 0.5, 10.0  # of their priors
_CONDITION_SD = 1.5  # of the effect on the margin of a condition's usual size
_LOOSE_SPREAD = 2.0
_FAR_TAIL = 60.0  # beyond this F is exponential to machine precision, so the loss is continued as a straight line
_LARGE = 50_000_000  # rows times parameters squared: from here on the Hessian is most of the work
_MAX_STEPS = 100
_MAX_STRIDE = 2.0  # in a logarithm; the quadratic approximation means nothing further out

# On matrices of a fit's size, more BLAS threads only spin, and can take ten times the processor's time.
one_thread = partial(ThreadpoolController().limit, limits=1)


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


class Table(NamedTuple):
    """Matches as the kernel reads them."""

    first: Counts  # raised to the form's power
    second: Counts
    conditions: Floats  # in their usual sizes
    result: Floats
    weights: Floats  # what each match counts for


class Design:
    """Matches with their counts raised to a power, and the scales that make one prior suit every game.

    A unit's parameter describes its typical stack, so that a unit which comes in thousands starts out cheap.
    Without `seats`, neither side leads.
    """

    def __init__(
        self, matches: Matches, power: float, prior: Prior | None = None, seats: bool = True, weights: ArrayLike = 1
    ) -> None:
        self.matches, self.power, self.prior, self.seats = matches, power, prior, seats
        self.has_draws = DRAW in matches.result
        self.lists = matches.lists_with()
        sizes = np.abs(matches.conditions).sum(axis=0) / np.maximum(np.count_nonzero(matches.conditions, axis=0), 1)
        self.condition_sizes = np.where(sizes > 0, sizes, 1)
        self.table = table = self.read(matches, weights)
        self.totals = table.first.sum(axis=0, dtype=np.float64) + table.second.sum(axis=0, dtype=np.float64)
        self.stack = np.where(self.lists > 0, self.totals / np.maximum(self.lists, 1), 1.0)
        if prior:  # stacks of equal worth: parameters of 0 then stand for what is known
            self.stack = np.where(np.isnan(prior.worth), self.stack, np.nanmean(prior.worth * self.stack) / prior.worth)
        self.stacks_per_list = max(1.0, self.lists.sum() / 2 / len(matches))
        worth = (1 / (self.stack * self.stacks_per_list)).astype(np.float32)
        strengths = np.concatenate([table.first @ worth, table.second @ worth])
        self.empty = 0.25 * float(strengths.min(where=strengths > 0, initial=1))  # the strength of a list of nothing

    def raised(self, counts: Counts) -> Counts:
        return counts if self.power == 1 else counts ** np.float32(self.power)

    def read(self, matches: Matches, weights: ArrayLike = 1) -> Table:
        """Any matches of the same units, in these scales."""
        conditions = np.ascontiguousarray(matches.conditions / self.condition_sizes)
        weights = np.full(len(matches), weights, np.float64)
        return Table(self.raised(matches.first), self.raised(matches.second), conditions, matches.result, weights)


@kernel
def _logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


@kernel
def _luck(x: float, dice: float) -> tuple[float, float, float]:
    """F and its first two derivatives."""
    if dice == 0:
        below = _logistic(x)
        density = below * (1 - below)
        return below, density, density * (1 - 2 * below)
    upper, lower = _logistic(dice - abs(x)), _logistic(-dice - abs(x))
    tail = math.log1p(math.expm1(2 * dice) * lower) / (2 * dice)
    bend = (upper * (1 - upper) - lower * (1 - lower)) / (2 * dice)
    return (tail if x < 0 else 1 - tail), (upper - lower) / (2 * dice), (bend if x < 0 else -bend)


@kernel
def _surprise(result: float, margin: float, width: float, dice: float) -> tuple[float, ...]:
    """Minus the log chance of the result, then its derivatives by m, w, mm, mw and ww (margin and width)."""
    scale = math.sqrt(1 + (dice / math.pi) ** 2)
    if result == DRAW:
        sign = -1.0 if margin > 0 else 1.0
        top = scale * (sign * margin + width)
    else:
        sign = 1.0 if result == WIN else -1.0
        top = scale * (sign * margin - width)
    excess = max(0.0, -_FAR_TAIL - top)
    chance, slope, bend = _luck(top + excess, dice)
    width_slope, width_bend = -slope, -bend
    if result == DRAW:
        under, under_slope, under_bend = _luck(top + excess - 2 * scale * width, dice)
        width_slope, width_bend = slope + under_slope, bend + under_bend
        chance, slope, bend = chance - under, slope - under_slope, bend - under_bend
    chance = max(chance, 1e-300)
    by_margin, by_width = -sign * scale * slope / chance, -scale * width_slope / chance
    bend, width_bend = scale**2 * bend / chance, scale**2 * width_bend / chance
    return (
        excess - math.log(chance),
        by_margin,
        by_width,
        max(by_margin**2 - bend, 0.0),
        by_margin * by_width - sign * width_bend,
        max(by_width**2 - bend, 0.0),
    )


@kernel(fastmath={"reassoc", "contract"})
def _curved(counts: Counts, worth: Floats, curve: float, empty: float) -> tuple[float, float]:
    """A list's curved strength, and the derivative of that by its strength."""
    strength = 0.0
    for unit in range(len(worth)):
        strength += worth[unit] * counts[unit]
    if curve == 1:
        return strength, 1.0
    if strength <= 0:
        strength = empty
    if curve == 0:
        return math.log(strength), 1 / strength
    curved = strength**curve
    return curved / curve, curved / strength


@kernel(fastmath={"reassoc", "contract"})
def _accumulate(
    table: Table, rows: Rows, point: tuple[Floats, ...], shape: tuple[float, ...], out: tuple[Floats, ...]
) -> float:
    """The work of `Objective.likelihood`. An empty `gradient` or `hessian` is skipped."""
    worth, worth_slope, extras = point  # each worth's derivative by its own parameter; the parameters after those
    curve, dice, empty = shape
    per_row, jacobians, gradient, hessian = out
    units, last, total = len(worth), len(gradient) - 1, 0.0
    sharpness = math.exp(extras[LOG_SHARPNESS])
    for index, row in enumerate(rows):
        first, second, conditions = table.first[row], table.second[row], table.conditions[row]
        ours, our_slope = _curved(first, worth, curve, empty)
        theirs, their_slope = _curved(second, worth, curve, empty)
        edge, lead = sharpness * (ours - theirs), extras[LEAD]
        for condition in range(len(conditions)):
            lead += extras[condition] * conditions[condition]
        loss, by_m, by_w, by_mm, by_mw, by_ww = _surprise(table.result[row], edge + lead, extras[DRAW_WIDTH], dice)
        share = table.weights[row]
        total += share * loss
        per_row[index, 0], per_row[index, 1], per_row[index, 2], per_row[index, 3] = loss, by_m, by_mm, edge + lead
        if len(gradient) == 0:
            continue
        by_m, by_w, by_mm, by_mw, by_ww = share * by_m, share * by_w, share * by_mm, share * by_mw, share * by_ww
        jacobian = jacobians[min(index, len(jacobians) - 1)]  # a single row is scratch space
        for unit in range(units):
            jacobian[unit] = sharpness * worth_slope[unit] * (our_slope * first[unit] - their_slope * second[unit])
        for condition in range(len(conditions)):
            jacobian[units + condition] = conditions[condition]
        jacobian[last - 2], jacobian[last - 1] = edge, 1.0
        for one in range(last):
            gradient[one] += by_m * jacobian[one]
        gradient[last] += by_w
        if len(hessian) == 0:
            continue
        for one in range(last):
            if jacobian[one] != 0:  # most lists field few of the units
                hessian[last, one] += by_mw * jacobian[one]
                weight, line = by_mm * jacobian[one], hessian[one]
                for other in range(one + 1):
                    line[other] += weight * jacobian[other]
        hessian[last, last] += by_ww
    return total


class Objective:
    """Minus the log posterior of one form on one design."""

    def __init__(self, design: Design, form: Form, prior: Prior | None = None):
        self.design, self.form, self.prior = design, form, prior or design.prior
        self.units, conditions = len(design.stack), len(design.condition_sizes)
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

    def likelihood(
        self, parameters: Floats, rows: Rows, order: int = 2, table: Table | None = None, jacobian: Floats | None = None
    ) -> tuple[float, Floats, Floats, Floats]:
        """The weighted loss of these rows of the design, or of another `table`, without the prior.

        With it come: for each row, its loss, two derivatives of that by the margin, and the margin; from `order` 1, the
        gradient; and at 2, the lower triangle of the Gauss-Newton Hessian. A `jacobian` receives each margin's
        derivatives by all the parameters but the draw width.
        """
        size, worth = len(parameters), self.worth(parameters)
        point = worth, worth if self.form.positive else self.scale, parameters[self.units :]
        shape = float(self.form.curve), float(self.form.dice), self.design.empty
        per_row = np.empty((len(rows), 4))
        gradient = np.zeros(size if order > 0 else 0)
        hessian = np.zeros((size, size) if order > 1 else (0, 0))
        out = per_row, np.empty((1, size)) if jacobian is None else jacobian, gradient, hessian
        return _accumulate(table or self.design.table, rows, point, shape, out), per_row, gradient, hessian

    def chances(self, parameters: Floats, rows: Rows, table: Table) -> Floats:
        """For each row: the first side's chance of a loss, a draw and a win."""
        tables = (table._replace(result=np.full(len(table.result), result)) for result in (LOSS, DRAW, WIN))
        return np.exp(-np.column_stack([self.likelihood(parameters, rows, 0, each)[1][:, 0] for each in tables]))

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
            near = gain < min(last_gain / 3, len(rows) / 50)
            last_gain = gain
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
            parameters = parameters + step
            value, gradient, hessian = trial
        return parameters, hessian[free]


def solve(lower: Floats, right: Floats) -> Floats:
    """Solve a positive definite system that is given by its lower triangle."""
    _, solution, failed = lapack.dposv(lower, right, lower=True)
    if failed:  # by rounding, when counts span many orders of magnitude
        return np.linalg.pinv(np.tril(lower) + np.tril(lower, -1).T, hermitian=True) @ right
    return solution
