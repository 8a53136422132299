"""What a radar sees."""

import math

from combatlab.lab.jit import kernel
from combatlab.robocode.rules.events import post
from combatlab.robocode.rules.plane import QUARTER_TURN, absolute, length, relative, segment_meets_box
from combatlab.robocode.rules.state import HALF_SIZE, RADAR_RANGE, SCANNED_ROBOT, Record, inlined
from combatlab.robocode.rules.trigonometry import heading_of, nearly_sine_and_cosine

GRAZE = 1e-9
_REACH = 35.0  # no part of a box is as far from its robot, even after a ram


@inlined
def sweep(arena: Record, robot: Record) -> None:
    """Tell the robot of each other one in the sector that its radar crossed. `bearing_of` gives a scan's bearing."""
    if not robot.sweeping:
        return
    robot.sweeping = False
    from_x, from_y = robot.beam_x, robot.beam_y
    if robot.radar_heading == robot.heading:
        robot.beam_x, robot.beam_y = robot.ahead_x, robot.ahead_y
    elif abs(robot.radar_heading - robot.last_radar_heading) > 0:
        robot.beam_x, robot.beam_y = nearly_sine_and_cosine(robot.radar_heading)
    near = 0  # a bit for each slot
    for place in range(robot.rival_count):
        slot = robot.rivals[place]
        near |= (_gap_to_sweep(robot, from_x, from_y, arena.robots[slot]) < _REACH) << slot
    for place in range(arena.alive if near else 0):
        other = arena.robots[arena.movers[place]]
        if near >> other.slot & 1 and other.alive and _sweep_meets_box(robot, from_x, from_y, other):
            distance = length(other.x - robot.x, other.y - robot.y)
            event = post(robot, arena.tick, SCANNED_ROBOT, other.slot, distance)
            event.x, event.y, event.distance = other.x, other.y, distance
            event.heading, event.velocity, event.energy = other.heading, other.velocity, other.energy


@inlined
def _gap_to_sweep(robot: Record, from_x: float, from_y: float, other: Record) -> float:
    """How far a robot stands to one side of both edges of the sector, or behind both. Most stand well clear."""
    x, y = other.x - robot.x, other.y - robot.y
    from_side, to_side = from_x * y - from_y * x, robot.beam_x * y - robot.beam_y * x
    aside = max(min(from_side, to_side), -max(from_side, to_side))
    return max(aside, -max(from_x * x + from_y * y, robot.beam_x * x + robot.beam_y * y))


@inlined
def _sweep_meets_box(robot: Record, from_x: float, from_y: float, box: Record) -> bool:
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

    This slow test rounds as Robocode does, and for that the end points of the sector's edges follow the expression in
    Java's `Arc2D`. The sector is cut from a circle in a square, by angles in degrees from the x axis, and it meets
    the box if one of its edges does or if it holds one of the box's corners.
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
