"""One tick of Robocode, up to the point where the robots' programs run: shots, bullets, moves, radar and the score."""

import math

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below
from combatlab.robocode.rules.bullets import fly_bullets, shoot
from combatlab.robocode.rules.energy import kill, lose, set_energy
from combatlab.robocode.rules.events import post
from combatlab.robocode.rules.motion import back_out_of_wall, drive, is_off_field, turn_parts
from combatlab.robocode.rules.plane import QUARTER_TURN, boxes_overlap, relative
from combatlab.robocode.rules.radar import sweep
from combatlab.robocode.rules.state import (
    GUN_COOLING,
    HIT_ROBOT,
    HIT_WALL,
    INACTIVITY_TICKS,
    MAX_SPEED,
    NOBODY,
    RAM_DAMAGE,
    ROBOT_DEATH,
    ROBOT_SIZE,
    WIDTH,
    Record,
    inlined,
)
from combatlab.robocode.rules.trigonometry import heading_of

CLOSE = 80.0  # robots further apart can neither ram each other in the next tick nor lie in one step of a bullet


@inlined
def advance(arena: Record) -> None:
    """Carry out the orders that the robots have given."""
    arena.tick += 1
    for slot in range(arena.size):
        if arena.robots[slot].fire_power > 0:
            shoot(arena, arena.robots[slot])
    if arena.shuffled and arena.crowded:
        _shuffle(arena)
    arena.crowded = False
    fly_bullets(arena)
    arena.stalled = arena.idle_ticks > INACTIVITY_TICKS
    for place in range(arena.alive):
        robot = arena.robots[arena.movers[place]]
        if robot.alive:
            _move(arena, robot)
    alive = 0
    for slot in range(arena.size):
        robot = arena.robots[slot]
        if robot.alive:
            alive += 1
            sweep(arena, robot)
    if alive < arena.alive:
        list_the_living(arena)
        _score_deaths(arena)
    arena.idle_ticks += 1


@inlined
def _shuffle(arena: Record) -> None:
    """Who is first decides some rams and hits, but only among robots that are close together."""
    for place in range(1, arena.size):
        other = below(arena.random, place + 1)
        arena.order[place], arena.order[other] = arena.order[other], arena.order[place]
    _list_movers(arena)


@kernel
def list_the_living(arena: Record) -> None:
    """Renew the lists that spare each loop the dead."""
    _list_movers(arena)
    for slot in range(arena.size):
        robot = arena.robots[slot]
        robot.rival_count = 0
        for other in range(arena.size):
            robot.rivals[robot.rival_count] = other
            robot.rival_count += other != slot and arena.robots[other].alive


@inlined
def _list_movers(arena: Record) -> None:
    alive = 0
    for place in range(arena.size):
        arena.movers[alive] = arena.order[place]
        alive += arena.robots[arena.order[place]].alive
    arena.alive = alive


@inlined
def _move(arena: Record, robot: Record) -> None:
    robot.gun_heat = max(robot.gun_heat - GUN_COOLING, 0.0)
    x, y, heading = robot.x, robot.y, robot.heading
    robot.last_gun_heading, robot.last_radar_heading = robot.gun_heading, robot.radar_heading
    turn_parts(robot)
    drive(robot)
    if is_off_field(robot):
        _hit_wall(arena, robot)
    robot.rammed = False
    if arena.tick > robot.alone_until:
        _meet_others(arena, robot)
    if abs(robot.radar_heading - robot.last_radar_heading) > 0 or abs(robot.x - x) + abs(robot.y - y) > 0:
        robot.sweeping = True
    else:
        robot.sweeping |= robot.heading != heading or robot.gun_heading != robot.last_gun_heading
    if arena.stalled:
        if robot.energy == 0:
            kill(arena, robot)
        else:
            set_energy(robot, robot.energy - 0.1, 0.1)


@inlined
def _meet_others(arena: Record, robot: Record) -> None:
    """Ram whoever is in the way, and note for how long nobody can come close."""
    nearest = WIDTH
    for place in range(robot.rival_count):
        other = arena.robots[robot.rivals[place]]
        if other.alive:
            nearest = min(nearest, max(abs(other.x - robot.x), abs(other.y - robot.y)))
    arena.crowded |= nearest < CLOSE
    robot.alone_until = arena.tick + int((nearest - CLOSE - MAX_SPEED - 1) / (2 * MAX_SPEED))
    if nearest < ROBOT_SIZE + 2 * MAX_SPEED + 1:  # a ram leaves a box one step from its robot
        for place in range(arena.alive):
            other = arena.robots[arena.movers[place]]
            if boxes_overlap(robot, other) and other.slot != robot.slot and other.alive:
                _ram(arena, robot, other)


@inlined
def _hit_wall(arena: Record, robot: Record) -> None:
    post(robot, arena.tick, HIT_WALL, NOBODY, 0.0).bearing = back_out_of_wall(robot)
    if robot.advanced:
        set_energy(robot, robot.energy - max(abs(robot.velocity) / 2 - 1, 0.0), 0.01)
    robot.velocity = robot.distance_remaining = 0.0
    robot.score.wall_hits += 1


@inlined
def _ram(arena: Record, robot: Record, other: Record) -> None:
    """The boxes overlap; that is a ram if `robot` is moving towards `other`."""
    direction = heading_of(other.x - robot.x, other.y - robot.y)
    bearing = relative(direction - robot.heading)
    if robot.velocity * (QUARTER_TURN - abs(bearing)) <= 0:
        return
    robot.x -= robot.velocity * robot.ahead_x
    robot.y -= robot.velocity * robot.ahead_y
    robot.velocity = robot.distance_remaining = 0.0
    robot.rammed = True
    robot.score.rams += 1
    robot.score.ram_damage += 2 * RAM_DAMAGE
    robot.damage_to[other.slot] += RAM_DAMAGE
    lose(arena, robot, RAM_DAMAGE)
    lose(arena, other, RAM_DAMAGE)
    if other.energy == 0:
        kill(arena, other)
        robot.score.ram_bonus += 0.3 * robot.damage_to[other.slot]
    event = post(robot, arena.tick, HIT_ROBOT, other.slot, 0.0)  # a robot's own rams come first
    event.bearing, event.energy, event.my_fault = bearing, other.energy, True
    event = post(other, arena.tick, HIT_ROBOT, robot.slot, 1.0)
    event.bearing, event.energy, event.my_fault = relative(math.pi + direction - other.heading), robot.energy, False


@inlined
def _score_deaths(arena: Record) -> None:
    for slot in range(arena.size):
        dead = arena.robots[slot]
        if dead.alive or dead.buried:
            continue
        dead.buried = True
        dead.score.firsts += arena.alive == 0
        dead.score.seconds += arena.alive == 1
        dead.score.thirds += arena.alive == 2
        for other in range(arena.size):
            if arena.robots[other].alive:
                arena.robots[other].score.survival += 50
                post(arena.robots[other], arena.tick, ROBOT_DEATH, slot, 0.0)
    for slot in range(arena.size):
        winner = arena.robots[slot]
        if winner.alive and arena.alive == 1:
            winner.score.last_survivor_bonus += 10 * (arena.size - 1)
            winner.score.firsts += 1
