"""The paper's geometry (its section III): the radar lock, the radius of an arc, and the point to aim at."""

import math

from combatlab.robocode.rules.plane import clamp, length, relative
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, MAX_SPEED, MAX_TURN, WIDTH, Record, inlined
from combatlab.robocode.rules.trigonometry import unit_vector

STRAIGHT = 1e-7  # radians a tick; a slower turn strays less than 0.01 from a line in the longest flight


@inlined
def radar_offset(heading: float, bearing: float, radar_heading: float) -> float:
    """The turn, to the right if positive, that brings the radar back onto a robot seen at `bearing` (Fig. 10)."""
    return relative(heading + bearing - radar_heading)


@inlined
def arc_radius(arc: float, angle: float) -> float:
    """R = arc / angle, where `angle` is the change of heading along the arc (Fig. 11). Negative to the left."""
    return arc / angle


@inlined
def arc_centre(x: float, y: float, tangent: float, radius: float) -> tuple[float, float]:
    """The centre of the circle that passes through (x, y) along the heading `tangent`."""
    ahead_x, ahead_y = unit_vector(tangent)
    return x + radius * ahead_y, y - radius * ahead_x


@inlined
def along_arc(
    x: float, y: float, tangent: float, velocity: float, turn_rate: float, ticks: float
) -> tuple[float, float]:
    """Where a robot will be after `ticks` at a steady velocity and rate of turn: the paper's equations 1 and 2."""
    if abs(turn_rate) < STRAIGHT:
        ahead_x, ahead_y = unit_vector(tangent)
        return x + velocity * ticks * ahead_x, y + velocity * ticks * ahead_y
    radius = arc_radius(velocity, turn_rate)
    centre_x, centre_y = arc_centre(x, y, tangent, radius)
    sine, cosine = unit_vector(math.pi - (tangent + turn_rate * ticks))  # of the angle CAX, from the x axis
    return centre_x + radius * cosine, centre_y + radius * sine


@inlined
def predict(target: Record, velocity: float, turn_rate: float, ticks: float) -> tuple[float, float]:
    """Where a sighted robot will be, held inside the walls.

    A robot turns and then steps straight, so its heading is that of its last chord, half a turn behind the tangent.
    """
    x, y = along_arc(target.x, target.y, target.heading + turn_rate / 2, velocity, turn_rate, ticks)
    return clamp(x, HALF_SIZE, WIDTH - HALF_SIZE), clamp(y, HALF_SIZE, HEIGHT - HALF_SIZE)


@inlined
def intercept(
    x: float, y: float, speed: float, target: Record, velocity: float, turn_rate: float, delay: int
) -> tuple[float, float, int]:
    """Where a bullet from (x, y) meets the target, and how many ticks after the sighting.

    `delay` is how many ticks the target moves before the bullet has made its first step. Each pass aims at where the
    target will be when the last pass's bullet lands; bullets are faster than robots, so the passes close in.
    """
    aim_x, aim_y, ticks = target.x, target.y, -1
    for _ in range(8):
        arrival = delay + int(length(aim_x - x, aim_y - y) / speed)
        if arrival == ticks:
            break
        ticks = arrival
        aim_x, aim_y = predict(target, velocity, turn_rate, float(ticks))
    return aim_x, aim_y, ticks


@inlined
def speed_on_circle(radius: float) -> float:
    """The highest speed at which a robot can still turn tightly enough to hold a circle."""
    return min(MAX_SPEED, MAX_TURN * radius / (1 + 0.075 * MAX_TURN * radius))
