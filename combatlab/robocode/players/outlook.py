"""Leaves for the game tree that come from the battle: how safe an arc is, by what the robot knows."""

from combatlab.lab.jit import kernel
from combatlab.robocode.players.geometry import along_arc, speed_on_circle
from combatlab.robocode.rules.plane import clamp, length
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, WIDTH, Record, inlined

BULLET_SPEED = 14.0  # at power 2; a robot cannot see bullets


@kernel
def safety(robot: Record, radius: float) -> float:
    """The chance that a shot fired now misses, if the robot takes a circle of `radius` to the pilot's side.

    The enemy is as likely to aim head-on as to lead the robot along its present line.
    """
    enemy, velocity = robot.pilot.target, robot.direction * speed_on_circle(radius)
    flight = length(robot.x - enemy.x, robot.y - enemy.y) / BULLET_SPEED
    x, y = _place(robot, velocity, robot.pilot.side * velocity / radius, flight)
    lead_x, lead_y = _place(robot, robot.velocity, 0.0, flight)
    return 1 - (_hit_chance(enemy, robot.x, robot.y, x, y) + _hit_chance(enemy, lead_x, lead_y, x, y)) / 2


@inlined
def _place(robot: Record, velocity: float, turn_rate: float, ticks: float) -> tuple[float, float]:
    x, y = along_arc(robot.x, robot.y, robot.heading, velocity, turn_rate, ticks)
    return clamp(x, HALF_SIZE, WIDTH - HALF_SIZE), clamp(y, HALF_SIZE, HEIGHT - HALF_SIZE)


@inlined
def _hit_chance(enemy: Record, aim_x: float, aim_y: float, x: float, y: float) -> float:
    """1 for a robot at (x, y) on the line of the enemy's shot, and a half where the shot would graze it."""
    to_x, to_y = aim_x - enemy.x, aim_y - enemy.y
    miss = (to_x * (y - enemy.y) - to_y * (x - enemy.x)) / max(length(to_x, to_y), 1.0) / HALF_SIZE
    return 1 / (1 + miss * miss)
