"""Angles, boxes and line segments."""

import math

import numpy as np

from combatlab.lab.jit import kernel
from combatlab.robocode.state import HALF_SIZE, RADAR_RANGE, Record, inlined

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
def _clearance(robot: Record, along_x: float, along_y: float, box: Record) -> float:
    """The box's signed distance from the endless line through the robot, or 0 if the line meets or grazes it."""
    offset = along_x * (box.bottom + HALF_SIZE - robot.y) - along_y * (box.left + HALF_SIZE - robot.x)
    return offset if abs(offset) > HALF_SIZE * (abs(along_x) + abs(along_y)) + GRAZE else 0.0


@inlined
def sweep_meets_box(robot: Record, from_x: float, from_y: float, box: Record) -> bool:
    """Whether the radar's sweep, from the unit vector given to the robot's `beam`, meets the box.

    The radar reaches further than the field's diagonal, so only the two edges of the sector matter.
    """
    first, last = _clearance(robot, from_x, from_y, box), _clearance(robot, robot.beam_x, robot.beam_y, box)
    if first * last > 0:
        return False
    if first == 0 and _edge_meets_box(robot, from_x, from_y, 0.0, box):
        return True
    if last == 0 and _edge_meets_box(robot, robot.beam_x, robot.beam_y, 1.0, box):
        return True
    # Neither edge touches the box, so it is wholly inside the sector or wholly outside.
    to_x, to_y = box.left + HALF_SIZE - robot.x, box.bottom + HALF_SIZE - robot.y
    between = (from_x * to_y - from_y * to_x) * (robot.beam_x * to_y - robot.beam_y * to_x) < 0
    return between and (from_x + robot.beam_x) * to_x + (from_y + robot.beam_y) * to_y > 0


@inlined
def _edge_meets_box(robot: Record, along_x: float, along_y: float, share: float, box: Record) -> bool:
    """Whether an edge of the sweep, whose line is known to meet the box or to graze it, does so in front."""
    to_x, to_y = box.left + HALF_SIZE - robot.x, box.bottom + HALF_SIZE - robot.y
    cuts = abs(along_x * to_y - along_y * to_x) < HALF_SIZE * (abs(along_x) + abs(along_y)) - GRAZE
    if cuts and max(abs(to_x), abs(to_y)) > HALF_SIZE + GRAZE:
        return along_x * to_x + along_y * to_y > 0
    return _grazing_edge_meets_box(robot, share, box)


@kernel
def _grazing_edge_meets_box(robot: Record, share: float, box: Record) -> bool:
    """From whole-numbered starts a beam can run exactly along the side of a box, and then rounding decides.

    This rounds as Robocode does: the edge is a radius of a circle inscribed in a square, at an angle kept in degrees.
    """
    start = 180 * absolute(robot.last_radar_heading - QUARTER_TURN) / math.pi
    extent = 180 * relative(robot.radar_heading - robot.last_radar_heading) / math.pi
    angle = math.radians(-start - share * extent)
    left, bottom = robot.x - RADAR_RANGE, robot.y - RADAR_RANGE
    end_x = left + (math.cos(angle) * 0.5 + 0.5) * (2 * RADAR_RANGE)
    end_y = bottom + (math.sin(angle) * 0.5 + 0.5) * (2 * RADAR_RANGE)
    return segment_meets_box(left + RADAR_RANGE, bottom + RADAR_RANGE, end_x, end_y, box)
