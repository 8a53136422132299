"""TestRobot, the paper's robot: it drives arcs that the game tree picks, locks its radar, and aims along an arc."""

import math
from typing import Annotated, Any

import pydantic

from combatlab.lab.checked import between, checked, one_of
from combatlab.lab.errors import check_choice, check_number
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below
from combatlab.robocode.players.geometry import intercept, radar_offset, speed_on_circle
from combatlab.robocode.players.outlook import safety
from combatlab.robocode.players.tree import RADII, alpha_beta
from combatlab.robocode.rules.bullets import bullet_speed
from combatlab.robocode.rules.commands import set_ahead, set_fire, set_turn
from combatlab.robocode.rules.motion import next_velocity
from combatlab.robocode.rules.plane import bearing_of, clamp, relative
from combatlab.robocode.rules.state import (
    HIT_ROBOT,
    HIT_WALL,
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
from combatlab.robocode.rules.trigonometry import heading_of

AIMS = ("arc", "linear", "head-on", "tree", "mirrored")
ARC, LINEAR, HEAD_ON, TREE_ARC, MIRRORED = range(len(AIMS))
RADIUS_RULES = {"tree": -1.0, "random": -2.0, "battle": -3.0, "best": -4.0}
BY_TREE, AT_RANDOM, BY_BATTLE, BY_BEST_LEAF = RADIUS_RULES.values()
MAX_LENGTH = 10_000  # of a radius or an arc

FULL_POWER_RANGE = 400.0  # the power of a shot is this over the distance
AIMING_HEAT = 0.45  # the gun follows the forecast in its last four ticks of cooling, enough to swing to any lead
PATIENCE = 2  # ticks without a sight of the target before the radar searches again


def _rule_or_length(radius: object) -> str | float:
    if isinstance(radius, str):
        return check_choice("radius", radius, RADIUS_RULES)
    return check_number("radius", radius, 1, MAX_LENGTH)


@checked
class TestRobot:
    """The paper's robot, with its open choices as settings. `TestRobot()` is the robot named "TestRobot".

    aim: "arc" (the paper's), "linear", "head-on", "tree" (an arc whose radius is the tree's, not the measured one), or
        "mirrored" (an arc that bends the wrong way).
    radius: how it picks each arc that it drives: "tree" (the search, on the radii in a random order), "battle" (the
        search, on how safe each arc is now), "best" (the safest arc), "random", or a fixed radius.
    power: of every shot, or None for 400 over the distance.
    arc: the length of each arc in pixels, or None for half a circle.
    """

    __test__ = False  # its name is the paper's; pytest must not collect it

    aim: Annotated[str, one_of("aim", AIMS)] = "arc"
    radius: Annotated[str | float, pydantic.BeforeValidator(_rule_or_length)] = "tree"
    power: Annotated[float, between(MIN_POWER, MAX_POWER)] | None = None
    arc: Annotated[float, between(1, MAX_LENGTH)] | None = None

    def style(self) -> tuple[float, float, float, int]:
        """The settings as the fields of a STYLE record."""
        radius = RADIUS_RULES[self.radius] if isinstance(self.radius, str) else self.radius
        return radius, self.power or 0.0, self.arc or 0.0, AIMS.index(self.aim)

    def described(self) -> dict[str, Any]:
        """The settings as they key stored games, which were first stored without `arc`."""
        return {name: value for name, value in vars(self).items() if (name, value) != ("arc", None)}


@inlined
def paper_robot(arena: Record, robot: Record) -> None:
    """TestRobot's program for one tick. Of the arena it reads only the clock and the random numbers."""
    pilot = robot.pilot
    for place in range(robot.queued):
        event = robot.events[place]
        if event.kind == SCANNED_ROBOT:
            if not pilot.locked or event.other == pilot.target.robot or event.distance < pilot.distance:
                _lock_on(robot, event)
        elif event.kind == HIT_WALL or (event.kind == HIT_ROBOT and event.my_fault):
            robot.direction = -robot.direction
            pilot.arc_left = 0.0
        elif event.kind == ROBOT_DEATH and event.other == pilot.target.robot:
            pilot.locked = False
    robot.queued = 0
    if pilot.locked and arena.tick - pilot.target.tick > PATIENCE:
        pilot.locked = False
    _drive(arena, robot)
    if pilot.locked:
        _shoot(arena, robot)
    else:
        pilot.aimed = False
        robot.radar_turn_remaining = 2 * MAX_RADAR_TURN


@inlined
def _lock_on(robot: Record, event: Record) -> None:
    pilot, target = robot.pilot, robot.pilot.target
    if pilot.locked and event.other == target.robot:
        target.turn_rate = relative(event.heading - target.heading) / (event.tick - target.tick)
    else:
        target.turn_rate, pilot.aimed = 0.0, False
    bearing = bearing_of(robot, event.x, event.y)
    pilot.locked, pilot.distance, pilot.direction = True, event.distance, robot.heading + bearing
    target.x, target.y = event.x, event.y  # what the bearing and the distance come to, without the trigonometry
    target.heading, target.velocity, target.tick, target.robot = event.heading, event.velocity, event.tick, event.other
    # Twice the offset carries the beam across the target, so that it is seen again wherever it moves.
    robot.radar_turn_remaining = 2 * radar_offset(robot.heading, bearing, robot.radar_heading)


@kernel
def _pick_radius(arena: Record, robot: Record) -> float:
    rule, search = robot.style.radius, robot.pilot.search
    if rule == AT_RANDOM:
        return RADII[below(arena.random, len(RADII))]
    if rule > 0:
        return rule
    for leaf in range(TREE_LEAVES):
        other = below(arena.random, leaf + 1)
        search.radii[leaf] = search.radii[other]
        search.radii[other] = RADII[leaf]
    best = -math.inf
    for leaf in range(TREE_LEAVES):
        radius = search.leaves[leaf] = search.radii[leaf]
        if rule != BY_TREE and robot.pilot.locked:
            search.leaves[leaf] = safety(robot, radius)
        best = max(best, search.leaves[leaf])
    chosen, leaf = best if rule == BY_BEST_LEAF else alpha_beta(search, ROOT), 0
    while search.leaves[leaf] != chosen:
        leaf += 1
    return search.radii[leaf]


@inlined
def _drive(arena: Record, robot: Record) -> None:
    """Arc after arc, each bending to the side on which the target lies."""
    pilot = robot.pilot
    if pilot.arc_left <= 0:
        to_the_right = not pilot.locked or relative(pilot.direction - robot.heading) >= 0
        pilot.side = 1.0 if to_the_right else -1.0
        pilot.radius = _pick_radius(arena, robot)
        pilot.arc_left = robot.style.arc or math.pi * pilot.radius
        robot.speed_limit = speed_on_circle(pilot.radius)
    set_ahead(robot, math.inf * robot.direction)
    pilot.step = next_velocity(robot.velocity, robot.distance_remaining, robot.speed_limit)
    set_turn(robot, pilot.side * pilot.step / pilot.radius)
    pilot.arc_left -= abs(pilot.step)


@inlined
def _shoot(arena: Record, robot: Record) -> None:
    """Fire if the gun has reached the last forecast; then turn it to the next."""
    pilot, target = robot.pilot, robot.pilot.target
    on_aim = pilot.aimed and abs(robot.gun_turn_remaining) < 1e-9
    if on_aim and robot.gun_heat == 0 and robot.energy > pilot.power + MIN_POWER:
        set_fire(robot, pilot.power)
        pilot.forecasts[pilot.due] = pilot.aim
        pilot.due += 1
        arena.next_forecast = min(arena.next_forecast, pilot.aim.tick)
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
    elif robot.style.aim == MIRRORED:
        pilot.turn_rate = -target.turn_rate
    aim = pilot.aim
    speed, delay = bullet_speed(pilot.power), arena.tick + 1 - target.tick
    aim.x, aim.y, ticks = intercept(x, y, speed, target, pilot.velocity, pilot.turn_rate, delay)
    aim.tick, aim.robot = target.tick + ticks, target.robot
    robot.gun_turn_remaining = relative(heading_of(aim.x - x, aim.y - y) - robot.gun_heading)
