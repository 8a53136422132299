"""Leaves for the game tree that come from the battle: what an arc is worth, by what the robot knows.

The game is zero-sum, so an arc is worth our chance of a hit less the enemy's.
"""

from combatlab.lab.jit import kernel
from combatlab.robocode.players.geometry import along_arc, speed_on_circle
from combatlab.robocode.rules.plane import clamp, length
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, MAX_SPEED, WIDTH, Record, inlined

BULLET_SPEED = 14.0  # at power 2; a robot cannot see bullets
WALL_COST = 0.3  # a wall at full speed takes 3 energy, and a hit at power 2 takes 10


@kernel
def arc_value(robot: Record, radius: float, arc: float) -> float:
    """The worth of driving `arc` pixels on a circle of `radius`, to the side that the pilot has picked."""
    enemy, velocity = robot.pilot.target, robot.direction * speed_on_circle(radius)
    turn_rate = robot.pilot.side * velocity / radius
    # The enemy fires now, with whichever gun is worst for us: head-on, or leading us along our present line.
    flight = _distance(enemy, robot.x, robot.y) / BULLET_SPEED
    x, y, _ = _place(robot, velocity, turn_rate, flight)
    lead_x, lead_y, _ = _place(robot, robot.velocity, 0.0, flight)
    miss = min(_off_line(enemy, robot.x, robot.y, x, y), _off_line(enemy, lead_x, lead_y, x, y))
    danger = 1 / (1 + miss * miss / (HALF_SIZE * HALF_SIZE))
    # We fire from the arc's end, at an enemy that may be anywhere within its reach.
    x, y, blocked = _place(robot, velocity, turn_rate, arc / abs(velocity))
    chance = HALF_SIZE / (HALF_SIZE + MAX_SPEED * _distance(enemy, x, y) / BULLET_SPEED)
    return chance - danger - WALL_COST * blocked


@inlined
def _place(robot: Record, velocity: float, turn_rate: float, ticks: float) -> tuple[float, float, bool]:
    """Where the robot will be, and whether a wall holds it there."""
    x, y = along_arc(robot.x, robot.y, robot.heading, velocity, turn_rate, ticks)
    held_x, held_y = clamp(x, HALF_SIZE, WIDTH - HALF_SIZE), clamp(y, HALF_SIZE, HEIGHT - HALF_SIZE)
    return held_x, held_y, held_x != x or held_y != y


@inlined
def _distance(enemy: Record, x: float, y: float) -> float:
    return length(x - enemy.x, y - enemy.y)


@inlined
def _off_line(enemy: Record, aim_x: float, aim_y: float, x: float, y: float) -> float:
    """How far (x, y) lies from the line of a shot that the enemy aims at a point."""
    area = (aim_x - enemy.x) * (y - enemy.y) - (aim_y - enemy.y) * (x - enemy.x)
    return abs(area) / max(_distance(enemy, aim_x, aim_y), 1.0)
