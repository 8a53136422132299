"""Headings, vectors, boxes and line segments.

The C library's arctangent differs from Java's in the last bit, which can decide whether a robot that retraces its path
touches the wall that it left. Java specifies the method and the coefficients of fdlibm, which carries this notice:

    Copyright (C) 1993 by Sun Microsystems, Inc. All rights reserved. Developed at SunSoft, a Sun Microsystems, Inc.
    business. Permission to use, copy, modify, and distribute this software is freely granted, provided that this
    notice is preserved.
"""

import math

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel
from combatlab.robocode.rules.state import Record, inlined

FULL_TURN = 2 * math.pi
QUARTER_TURN = math.pi / 2
NEAR = 1e-5

_PI_LOW = 1.2246467991473531772e-16  # what pi loses as a double
_EVEN = (
    3.33333333333329318027e-01,
    1.42857142725034663711e-01,
    9.09088713343650656196e-02,
    6.66107313738753120669e-02,
    4.97687799461593236017e-02,
    1.62858201153657823623e-02,
)
_ODD = (
    -1.99999999998764832476e-01,
    -1.11111104054623557880e-01,
    -7.69187620504482999495e-02,
    -5.83357013379057348645e-02,
    -3.65315727442169155270e-02,
)
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(8))
_STEPS = 128  # rows of the table in each radian
_ROUNDER = 2.0**52 / _STEPS  # doubles of this size are one row apart
_DOUBT = 1.5e-18  # more than our error and glibc's together, before each rounds its result


def _table() -> NDArray[np.float64]:
    """The sine and cosine of each step, and what they lose as doubles; by turning a vector of 200-bit whole numbers."""
    one = 1 << 200
    terms = [(-1) ** (n // 2) * (one // (_STEPS**n * math.factorial(n))) for n in range(24)]
    step_x, step_y = sum(terms[1::2]), sum(terms[::2])
    rows, sine, cosine = [], 0, one
    for _ in range(math.ceil(math.tau * _STEPS) + 1):
        high = [sine / one, cosine / one]
        rows.append(high + [(exact - int(part * one)) / one for exact, part in zip((sine, cosine), high, strict=True)])
        sine, cosine = (sine * step_y + cosine * step_x) // one, (cosine * step_y - sine * step_x) // one
    return np.array(rows)


_TABLE = _table()


@inlined
def sine_and_cosine(heading: float, exact: bool = True) -> tuple[float, float]:
    """The C library's values for a heading from 0 to 2 pi, sooner: the table's nearest row, and a series for the rest.

    The library is asked only if the last bit is in doubt, and must be `exact`.
    """
    nearest = (heading + _ROUNDER) - _ROUNDER
    row, rest = np.uint32(nearest * _STEPS), heading - nearest
    sine, cosine, z = _TABLE[row, 0], _TABLE[row, 1], rest * rest
    odd, even = (rest * z) * (z * (1 / 120) - 1 / 6), (z * z) * (1 / 24 - z * (1 / 720)) - 0.5 * z
    more_sine = cosine * rest + ((_TABLE[row, 2] + cosine * odd) + sine * even)
    more_cosine = ((_TABLE[row, 3] - sine * odd) + cosine * even) - sine * rest
    x, y = sine + (more_sine + _DOUBT), cosine + (more_cosine + _DOUBT)
    if exact and (x > sine + (more_sine - _DOUBT) or y > cosine + (more_cosine - _DOUBT)):
        return math.sin(heading), math.cos(heading)
    return x, y


@inlined
def unit_vector(heading: float) -> tuple[float, float]:
    """The sine and cosine of any angle to 1e-14: for forecasts, where no error builds up."""
    nearest = np.floor(heading * (2 / math.pi) + 0.5)
    quarters, rest = int(nearest), heading - nearest * (math.pi / 2)
    sine, cosine = rest * _series(_SINE, rest * rest), _series(_COSINE, rest * rest)
    x, y = (cosine, -sine) if quarters & 1 else (sine, cosine)
    return (-x, -y) if quarters & 2 else (x, y)


@inlined
def _series(c: tuple[float, ...], z: float) -> float:
    """A polynomial of degree 7 by Estrin's scheme, whose products do not wait for each other."""
    w = z * z
    return (c[0] + c[1] * z + (c[2] + c[3] * z) * w) + (c[4] + c[5] * z + (c[6] + c[7] * z) * w) * (w * w)


@inlined
def _arctangent(t: float) -> float:
    """For t >= 0: the arctangent of the nearest of 0, 0.5, 1, 1.5 and infinity, and a series for the rest."""
    if t < 0.4375:
        high, low = 0.0, 0.0
    elif t < 0.6875:
        high, low, t = 4.63647609000806093515e-01, 2.26987774529616870924e-17, (2 * t - 1) / (2 + t)
    elif t < 1.1875:
        high, low, t = 7.85398163397448278999e-01, 3.06161699786838301793e-17, (t - 1) / (t + 1)
    elif t < 2.4375:
        high, low, t = 9.82793723247329054082e-01, 1.39033110312309984516e-17, (t - 1.5) / (1 + 1.5 * t)
    else:
        high, low, t = 1.57079632679489655800e00, 6.12323399573676603587e-17, -1 / t
    z = t * t
    w = z * z
    even = z * (_EVEN[0] + w * (_EVEN[1] + w * (_EVEN[2] + w * (_EVEN[3] + w * (_EVEN[4] + w * _EVEN[5])))))
    odd = w * (_ODD[0] + w * (_ODD[1] + w * (_ODD[2] + w * (_ODD[3] + w * _ODD[4]))))
    return high - ((t * (even + odd) - low) - t)


@inlined
def heading_of(x: float, y: float) -> float:
    """The direction of the vector (x, y), clockwise from north, from -pi to pi."""
    angle = 0.0 if x == 0 else _arctangent(abs(x / y))
    return math.copysign(math.pi - (angle - _PI_LOW) if y < 0 else angle, x)


@inlined
def _within_a_turn(angle: float, turn: float) -> float:
    """`fmod` is slow, and for a few turns this is as exact."""
    while abs(angle) >= turn:
        angle -= math.copysign(turn, angle)
    return angle


@inlined
def absolute(angle: float) -> float:
    """The same direction, from 0 to 2 pi."""
    if 0 <= angle < FULL_TURN:
        return angle
    angle = _within_a_turn(angle, FULL_TURN)
    return angle if angle >= 0 else angle + FULL_TURN


@inlined
def relative(angle: float, half_turn: float = math.pi) -> float:
    """The same direction, from -pi to pi; or in degrees, if `half_turn` is 180."""
    angle = _within_a_turn(angle, 2 * half_turn)
    if angle >= half_turn:
        return angle - 2 * half_turn
    return angle + 2 * half_turn if angle < -half_turn else angle


@inlined
def bearing_of(robot: Record, x: float, y: float) -> float:
    """The direction of a point from the robot's own heading, to the right if positive."""
    return relative(heading_of(x - robot.x, y - robot.y) - robot.heading)


@inlined
def snapped(heading: float) -> float:
    """The nearest multiple of 90 degrees if `heading` is all but that, or else `heading`."""
    nearest = np.floor(heading * (1 / QUARTER_TURN) + 0.5) * QUARTER_TURN
    return absolute(nearest) if abs(heading - nearest) < NEAR else heading


@inlined
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def boxes_overlap(one: Record, other: Record) -> bool:
    return one.left < other.right and other.left < one.right and one.bottom < other.top and other.bottom < one.top


@inlined
def _outside(x: float, y: float, box: Record) -> int:
    """A bit for each side of the box that the point lies beyond."""
    return (x < box.left) | (x > box.right) << 1 | (y < box.bottom) << 2 | (y > box.top) << 3


@kernel
def segment_meets_box(x: float, y: float, end_x: float, end_y: float, box: Record) -> bool:
    """Cohen and Sutherland's clipping: slide the start along the segment until it is in the box or cannot get there."""
    end = _outside(end_x, end_y, box)
    for _ in range(4):
        start = _outside(x, y, box)
        if start == 0 or end == 0:
            break
        if start & end:
            return False
        if start & 3:
            edge = box.left if start & 1 else box.right
            x, y = edge, y + (edge - x) * (end_y - y) / (end_x - x)
        else:
            edge = box.bottom if start & 4 else box.top
            x, y = x + (edge - y) * (end_x - x) / (end_y - y), edge
    return True


@inlined
def paths_cross(one: Record, other: Record) -> bool:
    """Whether the latest steps of two bullets cross. Parallel steps never do."""
    gap_x, gap_y = other.last_x - one.last_x, other.last_y - one.last_y
    if abs(gap_x) > 40 or abs(gap_y) > 40:  # no step is as long as 20
        return False
    one_x, one_y = one.x - one.last_x, one.y - one.last_y
    other_x, other_y = other.x - other.last_x, other.y - other.last_y
    area = one_y * other_x - one_x * other_y
    along_other = (one_x * gap_y - one_y * gap_x) / area
    along_one = (other_x * gap_y - other_y * gap_x) / area
    return 0 <= along_one <= 1 and 0 <= along_other <= 1
