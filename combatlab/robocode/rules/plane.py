"""Angles, boxes and line segments."""

import math

import numpy as np

from combatlab.lab.jit import kernel
from combatlab.robocode.rules.state import HALF_SIZE, RADAR_RANGE, Record, inlined
from combatlab.robocode.rules.trigonometry import heading_of

FULL_TURN = 2 * math.pi
QUARTER_TURN = math.pi / 2
NEAR = 1e-5
GRAZE = 1e-9


@inlined
def _within_a_turn(angle: float, turn: float) -> float:
    """`fmod`, which is slow and seldom needed."""
    if abs(angle) < turn:
        return angle
    return angle - turn if turn <= angle < 2 * turn else np.fmod(angle, turn)


@inlined
def absolute(angle: float) -> float:
    """The same direction, from 0 to 2 pi."""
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
def snapped(heading: float) -> float:
    """The nearest multiple of 90 degrees if `heading` is all but that, or else `heading`."""
    quarters = math.floor(heading / QUARTER_TURN + 0.5)
    return (quarters % 4) * QUARTER_TURN if abs(heading - quarters * QUARTER_TURN) < NEAR else heading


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


@inlined
def sweep_meets_box(robot: Record, from_x: float, from_y: float, box: Record) -> bool:
    """Whether the radar's sweep, from the unit vector given to the robot's `beam`, meets the box.

    The radar reaches further than the field's diagonal, so only the two edges of the sector matter.
    """
    x, y = box.left + HALF_SIZE - robot.x, box.bottom + HALF_SIZE - robot.y
    to_x, to_y = robot.beam_x, robot.beam_y
    # How far the box's centre lies to one side of each edge's line, and how far the box stays clear of that line.
    from_side, to_side = from_x * y - from_y * x, to_x * y - to_y * x
    from_gap = abs(from_side) - HALF_SIZE * (abs(from_x) + abs(from_y))
    to_gap = abs(to_side) - HALF_SIZE * (abs(to_x) + abs(to_y))
    overlapping = max(abs(x), abs(y)) < 1.5 * HALF_SIZE  # so near that the centre cannot tell ahead from behind
    if overlapping or min(abs(from_gap), abs(to_gap)) < GRAZE:
        return _grazing_sweep_meets_box(robot, box)
    if (from_gap < 0 and from_x * x + from_y * y > 0) or (to_gap < 0 and to_x * x + to_y * y > 0):
        return True
    return from_side * to_side < 0 and (from_x + to_x) * x + (from_y + to_y) * y > 0


@kernel
def _grazing_sweep_meets_box(robot: Record, box: Record) -> bool:
    """From whole-numbered starts a beam can run exactly along the side of a box, and then rounding decides.

    This slow test rounds as Robocode does. The sector is cut from a circle in a square, by angles in degrees from the
    x axis, and it meets the box if one of its edges does or if it holds one of the box's corners.
    """
    start = 180 * absolute(robot.last_radar_heading - QUARTER_TURN) / math.pi
    extent = 180 * relative(robot.radar_heading - robot.last_radar_heading) / math.pi
    left, bottom, width = robot.x - RADAR_RANGE, robot.y - RADAR_RANGE, 2 * RADAR_RANGE
    for edge in (math.radians(-start), math.radians(-start - extent)):
        end_x, end_y = left + (math.cos(edge) * 0.5 + 0.5) * width, bottom + (math.sin(edge) * 0.5 + 0.5) * width
        if segment_meets_box(left + RADAR_RANGE, bottom + RADAR_RANGE, end_x, end_y, box):
            return True
    for x in (box.left, box.right):
        for y in (box.bottom, box.top):
            corner = -math.degrees(heading_of((y - bottom) / width - 0.5, (x - left) / width - 0.5))
            past_start = (180.0 if corner == -180 else corner) - (start - 360 if start > 180 else start)
            if extent < 0:
                past_start = -past_start
            if (past_start + 360 if past_start < 0 else past_start) < abs(extent):
                return True
    return False
