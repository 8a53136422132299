"""TestRobot, the paper's robot: it drives arcs that the game tree picks, locks its radar, and aims along an arc."""

import math
from dataclasses import dataclass
from numbers import Real

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.seeds import below
from combatlab.robocode.players.geometry import intercept, radar_offset, speed_on_circle
from combatlab.robocode.players.tree import RADII, alpha_beta
from combatlab.robocode.rules.commands import NEXT_TICK, RETURNED, set_ahead, set_fire, set_turn
from combatlab.robocode.rules.motion import next_velocity
from combatlab.robocode.rules.plane import clamp, relative
from combatlab.robocode.rules.state import (
    HIT_ROBOT,
    HIT_WALL,
    MAIN,
    MAX_POWER,
    MAX_RADAR_TURN,
    MIN_POWER,
    ROBOT_DEATH,
    ROOT,
    SCANNED_ROBOT,
    TREE_LEAVES,
    Record,
    inlined,
)
from combatlab.robocode.rules.tick import bullet_speed
from combatlab.robocode.rules.trigonometry import heading_of

AIMS = ("arc", "linear", "head-on", "tree")
ARC, LINEAR, HEAD_ON, TREE_ARC = range(len(AIMS))
RADIUS_RULES = {"tree": -1.0, "random": -2.0}
BY_TREE, AT_RANDOM = RADIUS_RULES.values()

FULL_POWER_RANGE = 400.0  # the power of a shot is this over the distance
AIMING_HEAT = 0.45  # the gun follows the forecast in its last four ticks of cooling, enough to swing to any lead
PATIENCE = 2  # ticks without a sight of the target before the radar searches again


@dataclass(frozen=True)
class TestRobot:
    """The paper's robot, with its open choices as settings. `TestRobot()` is the robot named "TestRobot".

    aim: "arc" (the paper's), "linear", "head-on", or "tree" (an arc whose radius is the tree's, not the measured one).
    radius: how it picks each half circle that it drives: "tree" (the paper's), "random", or a fixed radius.
    power: of every shot, or None for 400 over the distance.
    """

    __test__ = False  # its name is the paper's; pytest must not collect it

    aim: str = "arc"
    radius: str | float = "tree"
    power: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "aim", check_choice("aim", self.aim, AIMS))
        if isinstance(self.radius, str):
            object.__setattr__(self, "radius", check_choice("radius", self.radius, RADIUS_RULES))
        elif not _within(self.radius, 1, 10_000):
            raise InputError(f"radius must be 'tree', 'random' or a number from 1 to 10,000, not {self.radius!r}")
        if self.power is not None and not _within(self.power, MIN_POWER, MAX_POWER):
            raise InputError(f"power must be None or a number from {MIN_POWER} to {MAX_POWER:g}, not {self.power!r}")
        for name in ("radius", "power"):  # 30 and 30.0 are one robot, and must find the same stored games
            if isinstance(value := getattr(self, name), Real):
                object.__setattr__(self, name, float(value))

    def style(self) -> tuple[float, float, int]:
        """The settings as the fields of a STYLE record."""
        radius = RADIUS_RULES[self.radius] if isinstance(self.radius, str) else self.radius
        return radius, self.power or 0.0, AIMS.index(self.aim)


def _within(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high


@inlined
def paper_robot(arena: Record, robot: Record, event: Record) -> int:
    """TestRobot's program. No handler blocks. Of the arena it reads only the clock and the random numbers."""
    pilot = robot.pilot
    if event.kind == MAIN:
        if pilot.locked and arena.tick - pilot.target.tick > PATIENCE:
            pilot.locked = False
        _drive(arena, robot)
        if pilot.locked:
            _shoot(arena.tick, robot)
        else:
            pilot.aimed = False
            robot.radar_turn_remaining = 2 * MAX_RADAR_TURN
        return NEXT_TICK
    if event.kind == SCANNED_ROBOT:
        if not pilot.locked or event.other == pilot.target.robot or event.distance < pilot.distance:
            _lock_on(robot, event)
    elif event.kind == HIT_WALL or (event.kind == HIT_ROBOT and event.my_fault):
        robot.direction = -robot.direction
        pilot.arc_left = 0.0
    elif event.kind == ROBOT_DEATH and event.other == pilot.target.robot:
        pilot.locked = False
    return RETURNED


@inlined
def _lock_on(robot: Record, event: Record) -> None:
    pilot, target = robot.pilot, robot.pilot.target
    if pilot.locked and event.other == target.robot:
        target.turn_rate = relative(event.heading - target.heading) / (event.tick - target.tick)
    else:
        target.turn_rate, pilot.aimed = 0.0, False
    pilot.locked, pilot.distance, pilot.direction = True, event.distance, robot.heading + event.bearing
    target.x, target.y = event.x, event.y  # what the bearing and the distance come to, without the trigonometry
    target.heading, target.velocity, target.tick, target.robot = event.heading, event.velocity, event.tick, event.other
    # Twice the offset carries the beam across the target, so that it is seen again wherever it moves.
    robot.radar_turn_remaining = 2 * radar_offset(robot.heading, event.bearing, robot.radar_heading)


@inlined
def _pick_radius(arena: Record, robot: Record) -> float:
    if robot.style.radius == AT_RANDOM:
        return RADII[below(arena.random, len(RADII))]
    if robot.style.radius != BY_TREE:
        return robot.style.radius
    search = robot.pilot.search
    for leaf in range(TREE_LEAVES):
        other = below(arena.random, leaf + 1)
        search.leaves[leaf] = search.leaves[other]
        search.leaves[other] = RADII[leaf]
    return alpha_beta(search, ROOT)


@inlined
def _drive(arena: Record, robot: Record) -> None:
    """Half circle after half circle, each bending to the side on which the target lies."""
    pilot = robot.pilot
    if pilot.arc_left <= 0:
        pilot.radius = _pick_radius(arena, robot)
        pilot.arc_left = math.pi * pilot.radius
        to_the_right = not pilot.locked or relative(pilot.direction - robot.heading) >= 0
        pilot.side = 1.0 if to_the_right else -1.0
        robot.speed_limit = speed_on_circle(pilot.radius)
    set_ahead(robot, math.inf * robot.direction)
    pilot.step = next_velocity(robot.velocity, robot.distance_remaining, robot.speed_limit)
    set_turn(robot, pilot.side * pilot.step / pilot.radius)
    pilot.arc_left -= abs(pilot.step)


@inlined
def _shoot(tick: int, robot: Record) -> None:
    """Fire if the gun has reached the last forecast; then turn it to the next."""
    pilot, target = robot.pilot, robot.pilot.target
    on_aim = pilot.aimed and abs(robot.gun_turn_remaining) < 1e-9
    if on_aim and robot.gun_heat == 0 and robot.energy > pilot.power + MIN_POWER:
        set_fire(robot, pilot.power)
        pilot.forecasts[pilot.due] = pilot.aim
        pilot.due += 1
    pilot.aimed = robot.gun_heat < AIMING_HEAT and robot.fire_power == 0
    if not pilot.aimed:
        robot.gun_turn_remaining = relative(pilot.direction - robot.gun_heading)
        return

    wanted = robot.style.power or FULL_POWER_RANGE / pilot.distance
    pilot.power = clamp(min(wanted, robot.energy / 2), MIN_POWER, MAX_POWER)
    # The shot will leave from where this tick's move ends.
    x, y = robot.x + pilot.step * robot.ahead_x, robot.y + pilot.step * robot.ahead_y
    pilot.velocity = 0.0 if robot.style.aim == HEAD_ON else target.velocity
    pilot.turn_rate = target.turn_rate if robot.style.aim == ARC else 0.0
    if robot.style.aim == TREE_ARC:
        pilot.turn_rate = math.copysign(target.velocity / pilot.radius, target.turn_rate)
    aim = pilot.aim
    speed, delay = bullet_speed(pilot.power), tick + 1 - target.tick
    aim.x, aim.y, ticks = intercept(x, y, speed, target, pilot.velocity, pilot.turn_rate, delay)
    aim.tick, aim.robot = target.tick + ticks, target.robot
    robot.gun_turn_remaining = relative(heading_of(aim.x - x, aim.y - y) - robot.gun_heading)
