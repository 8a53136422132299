"""What a robot is ordered to do, and how it turns, accelerates, brakes and meets a wall.

Sums are written in the order that gives Robocode's own rounding, which decides the tick on which a turn ends.
"""

import math

import numpy as np

from combatlab.robocode.rules import state
from combatlab.robocode.rules.plane import NEAR, QUARTER_TURN, absolute, clamp, relative, sine_and_cosine, snapped
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, MAX_SPEED, WIDTH, Record, inlined

# Orders are in pixels and degrees, as in Robocode's own API, but for `set_turn`. Those named `set_` do not block; the
# others return what the program must now wait for. Every wait lasts at least one tick.
RUNNING, RETURNED, NEXT_TICK, MOVE_DONE, TURN_DONE, GUN_TURN_DONE, TURN_CONDITION, RESCAN = range(8)


@inlined
def set_ahead(robot: Record, distance: float) -> None:
    if robot.energy != robot.fire_power:  # energy promised to a shot is as good as spent
        robot.distance_remaining = distance


@inlined
def set_turn(robot: Record, radians: float) -> None:
    if robot.energy > robot.fire_power:
        robot.turn_remaining = radians


@inlined
def set_fire(robot: Record, power: float) -> None:
    if robot.gun_heat == 0 and robot.fire_power == 0:
        robot.fire_power = min(robot.energy, clamp(power, state.MIN_POWER, state.MAX_POWER))
        robot.assisted = robot.just_scanned and not robot.advanced and robot.gun_heading == robot.radar_heading


@inlined
def ahead(robot: Record, distance: float) -> int:
    set_ahead(robot, distance)
    return MOVE_DONE


@inlined
def turn(robot: Record, degrees: float) -> int:
    set_turn(robot, math.radians(degrees))
    return TURN_DONE


@inlined
def turn_gun(robot: Record, degrees: float) -> int:
    robot.gun_turn_remaining = math.radians(degrees)
    return GUN_TURN_DONE


@inlined
def fire(robot: Record, power: float) -> int:
    set_fire(robot, power)
    return NEXT_TICK


@inlined
def scan(robot: Record) -> int:
    robot.sweeping = True
    return RESCAN


@inlined
def wait_for_turn(robot: Record) -> int:
    """Wait on the condition that the body has finished turning; once it holds, the next wait forces a scan."""
    robot.awaits_turn = True
    return TURN_CONDITION


@inlined
def is_over(robot: Record, wait: int) -> bool:
    if wait == MOVE_DONE:
        return robot.distance_remaining == 0
    if wait == GUN_TURN_DONE:
        return robot.gun_turn_remaining == 0
    if wait == TURN_DONE or wait == TURN_CONDITION:  # noqa: SIM109
        return robot.turn_remaining == 0
    return True


@inlined
def turn_limit(velocity: float) -> float:
    """10 degrees less 0.75 for each unit of speed. The expression follows Robocode's, to round as it does."""
    return (0.4 + 0.6 * (1 - abs(velocity) / MAX_SPEED)) * state.MAX_TURN


@inlined
def turn_parts(robot: Record) -> None:
    """Turn the body, the gun and the radar. Each carries those above it, which may be set to turn back."""
    if abs(robot.turn_remaining) > 0 and not robot.rammed:
        if abs(robot.velocity - robot.turn_limit_at) > 0:  # the whole move waits for the limit, so it is kept ready
            robot.turn_limit, robot.turn_limit_at = turn_limit(robot.velocity), robot.velocity
        turn = clamp(robot.turn_remaining, -robot.turn_limit, robot.turn_limit)
        robot.turn_remaining -= turn
        robot.heading = absolute(robot.heading + turn)
        if robot.turn_remaining == 0:
            robot.heading = snapped(robot.heading)
        robot.ahead_x, robot.ahead_y = sine_and_cosine(robot.heading)
        robot.gun_heading += turn
        robot.radar_heading += turn
        if robot.independent:
            robot.gun_turn_remaining -= turn
            robot.radar_turn_remaining -= turn

    if abs(robot.gun_turn_remaining) > 0:
        turn = clamp(robot.gun_turn_remaining, -state.MAX_GUN_TURN, state.MAX_GUN_TURN)
        robot.gun_turn_remaining -= turn
        robot.gun_heading += turn
        robot.radar_heading += turn
        if robot.independent:
            robot.radar_turn_remaining -= turn
    if abs(robot.radar_turn_remaining) > 0:
        turn = clamp(robot.radar_turn_remaining, -state.MAX_RADAR_TURN, state.MAX_RADAR_TURN)
        robot.radar_turn_remaining -= turn
        robot.radar_heading += turn
    robot.gun_heading, robot.radar_heading = absolute(robot.gun_heading), absolute(robot.radar_heading)


@inlined
def next_velocity(velocity: float, distance: float, limit: float) -> float:
    """The fastest velocity within reach from which the robot can still stop in `distance`."""
    sign = -1.0 if distance < 0 else 1.0
    velocity, distance = sign * velocity, sign * distance
    wanted = limit
    if distance < 20:  # from further away, even full speed leaves room to brake
        ticks = max(1.0, np.ceil((math.sqrt(4 * distance + 1) - 1) / 2))
        wanted = min(limit, 2 * (ticks - 1) + (distance - ticks * (ticks - 1)) / ticks)
    if velocity >= 0:
        return sign * max(velocity - 2, min(wanted, velocity + 1))
    braking = -velocity / 2  # the part of the tick that it takes to stop; the rest accelerates the other way
    return sign * max(velocity - 1, min(wanted, velocity + (2 * min(1.0, braking) + max(0.0, 1 - braking))))


@inlined
def _braking_distance(velocity: float) -> float:
    speed, distance = abs(velocity), 0.0
    while speed > 2:
        speed -= 2
        distance += speed
    return distance


@inlined
def drive(robot: Record) -> None:
    distance = robot.distance_remaining
    if distance == 0 and robot.velocity == 0:
        robot.overshooting = False
        return
    velocity = robot.velocity
    cruising = abs(velocity) == robot.speed_limit and velocity * distance > 20 * MAX_SPEED
    if robot.overshooting or not cruising:
        velocity = robot.velocity = next_velocity(velocity, distance, robot.speed_limit)
        if robot.overshooting and abs(velocity) < NEAR:
            distance, robot.overshooting = 0.0, False
        if not distance * velocity < 0:
            robot.overshooting = abs(distance) < 12 and _braking_distance(velocity) > abs(distance)
    robot.distance_remaining = distance - velocity
    if abs(velocity) > 0:
        robot.x += velocity * robot.ahead_x
        robot.y += velocity * robot.ahead_y
        place_box(robot)


@inlined
def place_box(robot: Record) -> None:
    """Robocode keeps a box in single precision, which decides whether robots that just touch collide."""
    robot.left, robot.bottom = np.float32(robot.x - HALF_SIZE), np.float32(robot.y - HALF_SIZE)
    robot.right, robot.top = robot.left + state.ROBOT_SIZE, robot.bottom + state.ROBOT_SIZE


@inlined
def is_off_field(robot: Record) -> bool:
    return not (HALF_SIZE <= robot.x <= WIDTH - HALF_SIZE and HALF_SIZE <= robot.y <= HEIGHT - HALF_SIZE)


@inlined
def back_out_of_wall(robot: Record) -> float:
    """Move the robot back along its heading until it touches the wall, and return the wall's bearing."""
    back_x = clamp(robot.x, HALF_SIZE, WIDTH - HALF_SIZE) - robot.x
    back_y = 0.0
    slanting = np.fmod(robot.heading, QUARTER_TURN) != 0
    if back_x != 0:
        wall = 3 * QUARTER_TURN if back_x > 0 else QUARTER_TURN
        if slanting:
            back_y = back_x / math.tan(robot.heading)
    else:
        back_y = clamp(robot.y, HALF_SIZE, HEIGHT - HALF_SIZE) - robot.y
        wall = math.pi if back_y > 0 else 0.0
        if slanting:
            back_x = back_y * math.tan(robot.heading)
    robot.x = clamp(robot.x + back_x, HALF_SIZE, WIDTH - HALF_SIZE)
    robot.y = clamp(robot.y + back_y, HALF_SIZE, HEIGHT - HALF_SIZE)
    place_box(robot)
    return relative(wall - robot.heading)
