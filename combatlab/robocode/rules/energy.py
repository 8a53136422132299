"""Losing energy, dying, and the count that ends a round in which nothing happens."""

from combatlab.robocode.rules.state import Record, inlined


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
