"""What the rules and the robots share: the arena's constants, its memory, the orders, and the formulas of speed.

The memory is one nested numpy record, which kernels pass around as a single pointer. Heading 0 is north and grows
clockwise. Inside the kernels every angle is in radians.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from combatlab.lab.jit import kernel

# A tick is some dozens of tiny steps, and calling them would cost a third of its time.
inlined = kernel(forceinline=True)

RULES_VERSION = 1  # raise it whenever a change to the rules or the robots changes a battle

WIDTH, HEIGHT = 800.0, 600.0
ROBOT_SIZE = 36.0
HALF_SIZE = ROBOT_SIZE / 2
BULLET_RADIUS = 3.0
MAX_SPEED = 8.0
MAX_TURN = math.radians(10)
MAX_GUN_TURN = math.radians(20)
MAX_RADAR_TURN = math.radians(45)
RADAR_RANGE = 1200.0
MIN_POWER, MAX_POWER = 0.1, 3.0
GUN_COOLING = 0.1
RAM_DAMAGE = 0.6
INACTIVITY_TICKS = 450

TREE_LEAVES = 9
MAX_ROBOTS = 16
MAX_FLYING = 8  # per robot: no gun cools fast enough to have more bullets in the air
MAX_EVENTS = 2 * (3 * MAX_ROBOTS + MAX_FLYING * MAX_ROBOTS)  # all that two ticks could bring

# numba compiles a kernel anew for each plain integer constant that it is called with, but only once for these.
_number: Callable[[int], Any] = np.int64
NOBODY = _number(-1)

# An event's kind is also its priority, and a suspended routine is known by the kind of event that started it.
MAIN = 0
SCANNED_ROBOT = _number(10)
HIT_BY_BULLET = _number(20)
HIT_WALL = _number(30)
HIT_ROBOT = _number(40)
BULLET_HIT = _number(50)
BULLET_HIT_BULLET = _number(55)
BULLET_MISSED = _number(60)
ROBOT_DEATH = _number(70)
MAX_DEPTH = 9  # the main routine, and one handler for each priority

# The programs. A robot written in Python gives its orders from outside the kernels.
TEST_ROBOT, CRAZY, FIRE, MY_FIRST_ROBOT, VELOCI_ROBOT, SPIN_BOT, WALLS, SITTING_DUCK, SURFER, PYTHON = range(10)

STATE_COLUMNS = ("x", "y", "heading", "gun_heading", "radar_heading", "velocity", "energy", "gun_heat")

_INDEX = "u4"  # numba tests every signed index for counting from the end

Record = Any  # an element of one of the dtypes below
Memory = np.ndarray[Any, np.dtype[np.uint8]]  # an arena's bytes


def record_of(floats: str = "", integers: str = "", flags: str = "", **others: Any) -> np.dtype[np.void]:
    kinds = ((floats, "f8"), (integers, "i8"), (flags, "?"))
    fields = [(name, kind) for names, kind in kinds for name in names.split()]
    return np.dtype([*fields, *others.items()], align=True)


EVENT = record_of("rank x y bearing distance heading velocity energy power", "tick kind other", "my_fault")

# A routine that has been started and is waiting: `line` is where it goes on, and `wait` is what it waits for.
FRAME = record_of(integers="line wait", event=EVENT)

SCORE = record_of(
    "bullet_damage bullet_bonus ram_damage ram_bonus forecast_error",
    "survival last_survivor_bonus firsts seconds thirds wall_hits rams shots bullet_hits bullet_collisions forecasts",
)
POINT_COLUMNS = ("survival", "last_survivor_bonus", "bullet_damage", "bullet_bonus", "ram_damage", "ram_bonus")
SCORE_COLUMNS = ("total", *POINT_COLUMNS, "firsts", "seconds", "thirds")

# Where a target stood at `tick`, and how it was moving; `turn_rate` is in radians a tick.
SIGHTING = record_of("x y heading velocity turn_rate energy", "tick robot")

# Where a shot was aimed, and the tick at which `robot` should be there.
FORECAST = record_of("x y", "tick robot")

# TestRobot's settings, which last for a battle.
STYLE = record_of("radius power arc", "aim")

# What TestRobot remembers within a round.
PILOT = record_of(
    "radius side arc_left step distance direction power velocity turn_rate",
    "due",
    "locked aimed",
    target=SIGHTING,
    aim=FORECAST,
    forecasts=(FORECAST, MAX_FLYING),
    radii=("f8", TREE_LEAVES),
    leaves=("f8", TREE_LEAVES),
)

ROBOT = record_of(
    "x y heading gun_heading radar_heading velocity energy gun_heat "
    # The box is kept apart from x and y because a ram leaves it where it overlapped, until the robot next moves.
    "left right bottom top "
    # Unit vectors along the body and the radar, kept because sines are the dearest part of a move.
    "ahead_x ahead_y beam_x beam_y last_gun_heading last_radar_heading "
    # Orders, and what remains of them.
    "distance_remaining turn_remaining gun_turn_remaining radar_turn_remaining speed_limit fire_power "
    # The scan that a plain robot's shot will follow, and the fastest turn at the velocity `turn_limit_at`.
    "assist_x assist_y turn_limit turn_limit_at "
    # The memory of the sample robots.
    "direction speed_rate turn_rate",
    # `wait` is that of the top frame. Nobody can come close before the tick `alone_until` is over.
    "slot program wait queued alone_until rival_count",
    "alive buried advanced independent rammed overshooting sweeping just_scanned assisted awaits_turn peeking",
    depth=_INDEX,
    rivals=(_INDEX, MAX_ROBOTS),  # the other robots that stood when the tick began, in the order of moving
    score=SCORE,
    style=STYLE,
    damage_to=("f8", MAX_ROBOTS),
    frames=(FRAME, MAX_DEPTH),
    pilot=PILOT,
    memory=("u1", 16_000),  # lasts for a battle, and is laid out by the program that uses it
    events=(EVENT, MAX_EVENTS),
)

BULLET = record_of("x y last_x last_y step_x step_y heading power", flags="flying", owner=_INDEX)

ARENA = record_of(
    "energy_lost",
    # No bullets cross before the tick `next_crossing`, and no forecast falls due before `next_forecast`.
    "tick ticks rounds_left size alive idle_ticks bullet_count next_crossing next_forecast",
    "has_starts shuffled crowded stalled",
    random=("u8", (1,)),
    order=(_INDEX, MAX_ROBOTS),
    bullet_order=(_INDEX, MAX_ROBOTS * MAX_FLYING),
    bullets=(BULLET, MAX_ROBOTS * MAX_FLYING),
    robots=(ROBOT, MAX_ROBOTS),
)


@inlined
def post(robot: Record, tick: int, kind: int, other: int, rank: float) -> Record:
    """Put a new event in its place in the robot's queue, and return it for the caller to fill in.

    The oldest go first, then the highest priority, then the lowest `rank`. Robocode compares whole numbers, so ranks
    less than 1 apart keep the order in which they came.
    """
    place = robot.queued
    while place > 0:
        ahead = robot.events[place - 1]
        if ahead.tick < tick or ahead.kind > kind or (ahead.kind == kind and ahead.rank - rank < 1):
            break
        robot.events[place] = ahead
        place -= 1
    robot.queued += 1
    event = robot.events[place]
    event.tick, event.kind, event.other, event.rank = tick, kind, other, rank
    return event


@inlined
def _count_loss(arena: Record, loss: float) -> None:
    """Each 10 of energy lost restarts the inactivity count."""
    arena.energy_lost += loss
    while arena.energy_lost >= 10:
        arena.energy_lost -= 10
        arena.idle_ticks = 0


@inlined
def set_energy(robot: Record, energy: float, least: float) -> None:
    robot.energy = energy
    if energy < least:
        robot.energy = robot.distance_remaining = robot.turn_remaining = 0.0


@inlined
def lose(arena: Record, robot: Record, loss: float) -> None:
    left = robot.energy - loss
    _count_loss(arena, robot.energy - left)
    set_energy(robot, left, 0.01)


@inlined
def kill(arena: Record, robot: Record) -> None:
    _count_loss(arena, 10.0)
    robot.alive = False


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
        robot.fire_power = min(max(power, MIN_POWER), MAX_POWER, robot.energy)
        robot.assisted = robot.just_scanned and not robot.advanced and robot.gun_heading == robot.radar_heading


@inlined
def turn_limit(velocity: float) -> float:
    """10 degrees less 0.75 for each unit of speed. The expression follows Robocode's, to round as it does."""
    return (0.4 + 0.6 * (1 - abs(velocity) / MAX_SPEED)) * MAX_TURN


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
def bullet_speed(power: float) -> float:
    return 20 - 3 * power


@inlined
def bullet_damage(power: float) -> float:
    return 4 * power + 2 * max(power - 1, 0.0)
