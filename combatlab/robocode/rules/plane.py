"""Angles, boxes and line segments."""

import math

import numpy as np

from combatlab.lab.jit import kernel
from combatlab.robocode.rules.state import Record, inlined
from combatlab.robocode.rules.trigonometry import heading_of

FULL_TURN = 2 * math.pi
QUARTER_TURN = math.pi / 2
NEAR = 1e-5


@inlined
def _within_a_turn(angle: float, turn: float) -> float:
    """`fmod`, which is slow and seldom needed."""
    if abs(angle) < turn:
        return angle
    return angle - math.copysign(turn, angle) if abs(angle) < 2 * turn else np.fmod(angle, turn)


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
    quarters = math.floor(heading / QUARTER_TURN + 0.5)
    return (quarters % 4) * QUARTER_TURN if abs(heading - quarters * QUARTER_TURN) < NEAR else heading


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
def path_meets_box(bullet: Record, box: Record) -> bool:
    near = max(abs(bullet.x - box.x), abs(bullet.y - box.y)) < 50  # half a box, a bullet's step and a rammer's step
    return near and segment_meets_box(bullet.last_x, bullet.last_y, bullet.x, bullet.y, box)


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
