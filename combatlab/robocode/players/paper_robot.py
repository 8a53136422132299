"""TestRobot, the paper's robot: it drives arcs that the game tree picks, locks its radar, and aims along an arc.

The tree (the paper's section II) comes first, then the geometry (section III), and then the robot that uses both.
"""

import math
from typing import Annotated, Any

import numpy as np
import pydantic
from numpy.typing import NDArray

from combatlab.lab.checked import between, checked, one_of
from combatlab.lab.errors import check_choice, check_number
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below
from combatlab.robocode.rules import state
from combatlab.robocode.rules.plane import bearing_of, clamp, heading_of, length, relative, unit_vector
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, TREE_LEAVES, WIDTH, Record, inlined

AIMS = ("arc", "linear", "head-on", "tree", "mirrored")
ARC, LINEAR, HEAD_ON, TREE_ARC, MIRRORED = range(len(AIMS))
RADIUS_RULES = {"tree": -1.0, "random": -2.0, "battle": -3.0, "best": -4.0}
BY_TREE, AT_RANDOM, BY_BATTLE, BY_BEST_LEAF = RADIUS_RULES.values()
MAX_LENGTH = 10_000  # of a radius or an arc

FULL_POWER_RANGE = 400.0  # the power of a shot is this over the distance
AIMING_HEAT = 0.45  # the gun follows the forecast in its last four ticks of cooling, enough to swing to any lead
PATIENCE = 2  # ticks without a sight of the target before the radar searches again
BULLET_SPEED = 14.0  # at power 2; a robot cannot see bullets
STRAIGHT = 1e-7  # radians a tick; a slower turn strays less than 0.01 from a line in the longest flight

RADII = (20.0, 30.0, 40.0, 70.0, 80.0, 100.0, 120.0, 140.0, 160.0)


@inlined
def tree_value(leaves: NDArray[np.float64]) -> float:
    """The root of the tree of Fig. 2. The paper's alpha-beta finds the same value, and on so few leaves is slower."""
    a, b, c, d, e, f, g, h, i = leaves
    left = min(max(min(a, b), c), min(d, e))
    right = min(f, max(g, min(h, i)))
    return max(left, right)


@inlined
def along_arc(
    x: float, y: float, tangent: float, velocity: float, turn_rate: float, ticks: float
) -> tuple[float, float]:
    """Where a robot will be after `ticks` at a steady velocity and rate of turn: the paper's equations 1 and 2."""
    ahead_x, ahead_y = unit_vector(tangent)
    if abs(turn_rate) < STRAIGHT:
        return x + velocity * ticks * ahead_x, y + velocity * ticks * ahead_y
    radius = velocity / turn_rate  # R = arc / angle (Fig. 11); negative to the left
    centre_x, centre_y = x + radius * ahead_y, y - radius * ahead_x
    sine, cosine = unit_vector(math.pi - (tangent + turn_rate * ticks))  # of the angle CAX, from the x axis
    return centre_x + radius * cosine, centre_y + radius * sine


@inlined
def predict(robot: Record, tangent: float, velocity: float, turn_rate: float, ticks: float) -> tuple[float, float]:
    """Where a robot's arc will take it, held inside the walls."""
    x, y = along_arc(robot.x, robot.y, tangent, velocity, turn_rate, ticks)
    return clamp(x, HALF_SIZE, WIDTH - HALF_SIZE), clamp(y, HALF_SIZE, HEIGHT - HALF_SIZE)


@inlined
def intercept(
    x: float, y: float, speed: float, target: Record, velocity: float, turn_rate: float, delay: int
) -> tuple[float, float, int]:
    """Where a bullet from (x, y) meets the target, and how many ticks after the sighting.

    `delay` is how many ticks the target moves before the bullet has made its first step. Each pass aims at where the
    target will be when the last pass's bullet lands; bullets are faster than robots, so the passes close in.
    """
    tangent = target.heading + turn_rate / 2  # a robot turns and then steps straight, so its heading is a chord's
    aim_x, aim_y, ticks = target.x, target.y, -1
    for _ in range(8):
        arrival = delay + int(length(aim_x - x, aim_y - y) / speed)
        if arrival == ticks:
            break
        ticks = arrival
        aim_x, aim_y = predict(target, tangent, velocity, turn_rate, float(ticks))
    return aim_x, aim_y, ticks


@inlined
def speed_on_circle(radius: float) -> float:
    """The highest speed at which a robot can still turn tightly enough to hold a circle."""
    return min(state.MAX_SPEED, state.MAX_TURN * radius / (1 + 0.075 * state.MAX_TURN * radius))


@kernel
def safety(robot: Record, radii: NDArray[np.float64], chances: NDArray[np.float64]) -> None:
    """Fill in the chance that a shot fired now misses, if the robot takes each of the circles to the pilot's side.

    The enemy is as likely to aim head-on as to lead the robot along its present line.
    """
    enemy, heading = robot.pilot.target, robot.heading
    flight = length(robot.x - enemy.x, robot.y - enemy.y) / BULLET_SPEED
    lead_x, lead_y = predict(robot, heading, robot.velocity, 0.0, flight)
    for place, radius in enumerate(radii):
        velocity = robot.direction * speed_on_circle(radius)
        x, y = predict(robot, heading, velocity, robot.pilot.side * velocity / radius, flight)
        chances[place] = 1 - (_hit_chance(enemy, robot.x, robot.y, x, y) + _hit_chance(enemy, lead_x, lead_y, x, y)) / 2


@inlined
def _hit_chance(enemy: Record, aim_x: float, aim_y: float, x: float, y: float) -> float:
    """1 for a robot at (x, y) on the line of the enemy's shot, and a half where the shot would graze it."""
    to_x, to_y = aim_x - enemy.x, aim_y - enemy.y
    miss = (to_x * (y - enemy.y) - to_y * (x - enemy.x)) / max(length(to_x, to_y), 1.0) / HALF_SIZE
    return 1 / (1 + miss * miss)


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
    power: Annotated[float, between(state.MIN_POWER, state.MAX_POWER)] | None = None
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
    pilot, target = robot.pilot, robot.pilot.target
    for place in range(robot.queued):
        event = robot.events[place]
        if event.kind == state.SCANNED_ROBOT:
            if not pilot.locked or event.other == target.robot or event.distance < pilot.distance:
                _lock_on(robot, event)
        elif event.kind == state.HIT_WALL or (event.kind == state.HIT_ROBOT and event.my_fault):
            robot.direction = -robot.direction
            pilot.arc_left = 0.0
        elif event.kind == state.ROBOT_DEATH and event.other == target.robot:
            pilot.locked = False
    robot.queued = 0
    if pilot.locked and target.tick == arena.tick:
        pilot.direction = robot.heading + bearing_of(robot, target.x, target.y)
        # Twice the turn back (Fig. 10) carries the beam across the target, so that it is seen again wherever it moves.
        robot.radar_turn_remaining = 2 * relative(pilot.direction - robot.radar_heading)
    elif arena.tick - target.tick > PATIENCE:
        pilot.locked = False
    _drive(arena, robot)
    if pilot.locked:
        _shoot(arena, robot)
    else:
        pilot.aimed = False
        robot.radar_turn_remaining = 2 * state.MAX_RADAR_TURN


@inlined
def _lock_on(robot: Record, event: Record) -> None:
    pilot, target = robot.pilot, robot.pilot.target
    if pilot.locked and event.other == target.robot:
        target.turn_rate = relative(event.heading - target.heading) / (event.tick - target.tick)
    else:
        target.turn_rate, pilot.aimed = 0.0, False
    pilot.locked, pilot.distance = True, event.distance
    target.x, target.y = event.x, event.y  # what the bearing and the distance come to, without the trigonometry
    target.heading, target.velocity, target.tick, target.robot = event.heading, event.velocity, event.tick, event.other


@kernel
def _pick_radius(arena: Record, robot: Record) -> float:
    rule, radii, leaves = robot.style.radius, robot.pilot.radii, robot.pilot.leaves
    if rule == AT_RANDOM:
        return RADII[below(arena.random, len(RADII))]
    if rule > 0:
        return rule
    for leaf in range(TREE_LEAVES):
        other = below(arena.random, leaf + 1)
        radii[leaf] = radii[other]
        radii[other] = RADII[leaf]
    if rule == BY_TREE or not robot.pilot.locked:
        return max(RADII) if rule == BY_BEST_LEAF else tree_value(radii)
    safety(robot, radii, leaves)
    chosen, leaf = max(leaves) if rule == BY_BEST_LEAF else tree_value(leaves), 0
    while leaves[leaf] != chosen:
        leaf += 1
    return radii[leaf]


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
    state.set_ahead(robot, math.inf * robot.direction)
    pilot.step = state.next_velocity(robot.velocity, robot.distance_remaining, robot.speed_limit)
    state.set_turn(robot, pilot.side * pilot.step / pilot.radius)
    pilot.arc_left -= abs(pilot.step)


@inlined
def _shoot(arena: Record, robot: Record) -> None:
    """Fire if the gun has reached the last forecast; then turn it to the next."""
    pilot, target = robot.pilot, robot.pilot.target
    on_aim = pilot.aimed and abs(robot.gun_turn_remaining) < 1e-9
    if on_aim and robot.gun_heat == 0 and robot.energy > pilot.power + state.MIN_POWER:
        state.set_fire(robot, pilot.power)
        pilot.forecasts[pilot.due] = pilot.aim
        pilot.due += 1
        arena.next_forecast = min(arena.next_forecast, pilot.aim.tick)
    pilot.aimed = robot.gun_heat < AIMING_HEAT and robot.fire_power == 0
    if not pilot.aimed:
        robot.gun_turn_remaining = relative(pilot.direction - robot.gun_heading)
        return

    wanted = robot.style.power or FULL_POWER_RANGE / pilot.distance
    pilot.power = clamp(min(wanted, robot.energy / 2), state.MIN_POWER, state.MAX_POWER)
    # The shot will leave from where this tick's move ends.
    x, y = robot.x + pilot.step * robot.ahead_x, robot.y + pilot.step * robot.ahead_y
    pilot.velocity = 0.0 if robot.style.aim == HEAD_ON else target.velocity
    pilot.turn_rate = target.turn_rate if robot.style.aim == ARC else 0.0
    if robot.style.aim == TREE_ARC:
        pilot.turn_rate = math.copysign(target.velocity / pilot.radius, target.turn_rate)
    elif robot.style.aim == MIRRORED:
        pilot.turn_rate = -target.turn_rate
    aim = pilot.aim
    speed, delay = state.bullet_speed(pilot.power), arena.tick + 1 - target.tick
    aim.x, aim.y, ticks = intercept(x, y, speed, target, pilot.velocity, pilot.turn_rate, delay)
    aim.tick, aim.robot = target.tick + ticks, target.robot
    robot.gun_turn_remaining = relative(heading_of(aim.x - x, aim.y - y) - robot.gun_heading)


@inlined
def check_forecasts(arena: Record, robot: Record) -> None:
    """Measure how far each target is from where a shot expected it now. The robot is not told."""
    pilot = robot.pilot
    for place in range(pilot.due - 1, -1, -1):
        forecast = pilot.forecasts[place]
        if forecast.tick <= arena.tick:
            target = arena.robots[forecast.robot]
            if target.alive:
                robot.score.forecasts += 1
                robot.score.forecast_error += length(target.x - forecast.x, target.y - forecast.y)
            pilot.due -= 1
            pilot.forecasts[place] = pilot.forecasts[pilot.due]
        else:
            arena.next_forecast = min(arena.next_forecast, forecast.tick)
