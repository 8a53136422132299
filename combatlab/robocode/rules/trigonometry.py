"""From vectors to headings and back, where the C library will not do or is too slow.

Its arctangent differs from Java's in the last bit, which is enough to decide whether a robot that retraces its path
touches the wall that it left. Java specifies the method and the coefficients of fdlibm, which carries this notice:

    Copyright (C) 1993 by Sun Microsystems, Inc. All rights reserved. Developed at SunSoft, a Sun Microsystems, Inc.
    business. Permission to use, copy, modify, and distribute this software is freely granted, provided that this
    notice is preserved.
"""

import math

import numpy as np
from numpy.typing import NDArray

from combatlab.robocode.rules.state import inlined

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
    step_sine, step_cosine = sum(terms[1::2]), sum(terms[::2])
    rows, sine, cosine = [], 0, one
    for _ in range(math.ceil(math.tau * _STEPS) + 1):
        high = [sine / one, cosine / one]
        rows.append(high + [(exact - int(part * one)) / one for exact, part in zip((sine, cosine), high, strict=True)])
        sine, cosine = (
            (sine * step_cosine + cosine * step_sine) >> 200,
            (cosine * step_cosine - sine * step_sine) >> 200,
        )
    return np.array(rows)


_TABLE = _table()


@inlined
def _from_table(heading: float) -> tuple[float, float, float, float]:
    """The sine and cosine of the nearest row, and what must be added to each."""
    nearest = (heading + _ROUNDER) - _ROUNDER
    row, rest = np.uint32(nearest * _STEPS), heading - nearest
    sine, cosine, z = _TABLE[row, 0], _TABLE[row, 1], rest * rest
    odd, even = (rest * z) * (z * (1 / 120) - 1 / 6), (z * z) * (1 / 24 - z * (1 / 720)) - 0.5 * z
    more_sine = cosine * rest + ((_TABLE[row, 2] + cosine * odd) + sine * even)
    return sine, cosine, more_sine, ((_TABLE[row, 3] - sine * odd) + cosine * even) - sine * rest


@inlined
def sine_and_cosine(heading: float) -> tuple[float, float]:
    """The C library's values for a heading from 0 to 2 pi, sooner: it is asked only if the last bit is in doubt."""
    sine, cosine, more_sine, more_cosine = _from_table(heading)
    x, y = sine + (more_sine + _DOUBT), cosine + (more_cosine + _DOUBT)
    if x > sine + (more_sine - _DOUBT) or y > cosine + (more_cosine - _DOUBT):
        return math.sin(heading), math.cos(heading)
    return x, y


@inlined
def nearly_sine_and_cosine(heading: float) -> tuple[float, float]:
    """The same but for the last bit, which no radar can tell."""
    sine, cosine, more_sine, more_cosine = _from_table(heading)
    return sine + more_sine, cosine + more_cosine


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
