"""What a robot's program can order. Amounts are in pixels and degrees, as in Robocode's own API.

`set_` commands do not block. The others return what the program must now wait for, which it hands to the scheduler.
"""

import math

from combatlab.robocode.rules.plane import clamp
from combatlab.robocode.rules.state import MAX_POWER, MIN_POWER, Record, inlined

# What a routine waits for. Every wait lasts at least one tick.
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
        robot.fire_power = min(robot.energy, clamp(power, MIN_POWER, MAX_POWER))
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
