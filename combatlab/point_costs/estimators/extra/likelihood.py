"""The likelihood of win, draw and loss, and its derivatives.

    strength = sum over units of worth * count
    margin   = sharpness * (curved(first's strength) - curved(second's strength)) + lead + effects . conditions
    P(win)   = F(margin - draw_width),   P(loss) = F(-margin - draw_width)

`curved` is the logarithm at a curve of 0, and strength ** curve / curve otherwise. F is the distribution of luck:
logistic noise plus uniform noise of half-width `dice`, scaled to the variance of the logistic alone.
"""

import math

from combatlab.lab.jit import kernel
from combatlab.point_costs.matches import DRAW, WIN, Counts, Floats, Rows

# The parameters that follow the units' own and the conditions' effects, counted from the end.
LOG_SHARPNESS, LEAD, DRAW_WIDTH = -3, -2, -1
EXTRAS = 3

# Beyond this the tail of F is exponential to machine precision, so the loss is continued as a straight line.
_FAR_TAIL = 60.0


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
def accumulate(
    first: Counts,
    second: Counts,
    conditions: Floats,
    result: Floats,
    weights: Floats,
    rows: Rows,
    worth: Floats,
    worth_slope: Floats,
    extras: Floats,
    curve: float,
    dice: float,
    empty: float,
    per_row: Floats,
    jacobian: Floats,
    gradient: Floats,
    hessian: Floats,
) -> float:
    """The weighted loss summed over `rows`. Adds its gradient, and the lower triangle of its Gauss-Newton Hessian.

    `worth_slope` is each worth's derivative by its own parameter, and `empty` the strength of a list with no units.
    `extras` are the parameters after the units'. `per_row[i]` receives the loss of `rows[i]` and its first two
    derivatives by the margin. `jacobian` is scratch space, of the size of `gradient`. An empty `gradient` or `hessian`
    is skipped.
    """
    units, last, total = len(worth), len(gradient) - 1, 0.0
    sharpness = math.exp(extras[LOG_SHARPNESS])
    for index in range(len(rows)):
        row = rows[index]
        ours, our_slope = _curved(first[row], worth, curve, empty)
        theirs, their_slope = _curved(second[row], worth, curve, empty)
        edge, lead = sharpness * (ours - theirs), extras[LEAD]
        for condition in range(conditions.shape[1]):
            lead += extras[condition] * conditions[row, condition]
        loss, by_m, by_w, by_mm, by_mw, by_ww = _surprise(result[row], edge + lead, extras[DRAW_WIDTH], dice)
        total += weights[row] * loss
        per_row[index, 0], per_row[index, 1], per_row[index, 2] = loss, by_m, by_mm
        if len(jacobian) == 0:
            continue
        share = weights[row]
        by_m, by_w, by_mm, by_mw, by_ww = share * by_m, share * by_w, share * by_mm, share * by_mw, share * by_ww
        for unit in range(units):
            pull = our_slope * first[row, unit] - their_slope * second[row, unit]
            jacobian[unit] = sharpness * worth_slope[unit] * pull
        for condition in range(conditions.shape[1]):
            jacobian[units + condition] = conditions[row, condition]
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
