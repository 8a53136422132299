"""One tick of Robocode, up to the point where the robots' programs run: shots, bullets, moves, radar and the score."""

import math

from combatlab.lab.seeds import below
from combatlab.robocode.rules.events import post
from combatlab.robocode.rules.motion import back_out_of_wall, drive, is_off_field, turn_parts
from combatlab.robocode.rules.plane import (
    QUARTER_TURN,
    boxes_overlap,
    path_meets_box,
    paths_cross,
    relative,
    sweep_meets_box,
)
from combatlab.robocode.rules.state import (
    BULLET_HIT,
    BULLET_HIT_BULLET,
    BULLET_MISSED,
    BULLET_RADIUS,
    GUN_COOLING,
    HEIGHT,
    HIT_BY_BULLET,
    HIT_ROBOT,
    HIT_WALL,
    INACTIVITY_TICKS,
    NOBODY,
    RAM_DAMAGE,
    ROBOT_DEATH,
    SCANNED_ROBOT,
    WIDTH,
    Record,
    inlined,
)
from combatlab.robocode.rules.trigonometry import heading_of, unit_vector

CLOSE = 80.0  # robots further apart can neither ram each other in the next tick nor lie in one step of a bullet


@inlined
def bullet_speed(power: float) -> float:
    return 20 - 3 * power


@inlined
def bullet_damage(power: float) -> float:
    return 4 * power + 2 * max(power - 1, 0.0)


@inlined
def advance(arena: Record) -> None:
    """Carry out the orders that the robots have given."""
    arena.tick += 1
    for slot in range(arena.size):
        if arena.robots[slot].fire_power > 0:
            _shoot(arena, arena.robots[slot])
    if arena.shuffled and arena.crowded:
        _shuffle(arena)
    arena.crowded = False
    _fly_bullets(arena)
    arena.stalled = arena.idle_ticks > INACTIVITY_TICKS
    for place in range(arena.size):
        robot = arena.robots[arena.order[place]]
        if robot.alive:
            _move(arena, robot)
    alive = 0
    for slot in range(arena.size):
        robot = arena.robots[slot]
        if robot.alive:
            alive += 1
            _sweep(arena, robot)
    if alive < arena.alive:
        arena.alive = alive
        _score_deaths(arena)
    arena.idle_ticks += 1


@inlined
def _shuffle(arena: Record) -> None:
    """Who is first decides some rams and hits, but only among robots that are close together."""
    for place in range(1, arena.size):
        other = below(arena.random, place + 1)
        arena.order[place], arena.order[other] = arena.order[other], arena.order[place]


@inlined
def _count_loss(arena: Record, loss: float) -> None:
    """Each 10 of energy lost restarts the inactivity count."""
    arena.energy_lost += loss
    while arena.energy_lost >= 10:
        arena.energy_lost -= 10
        arena.idle_ticks = 0


@inlined
def _set_energy(robot: Record, energy: float, least: float) -> None:
    robot.energy = energy
    if energy < least:
        robot.energy = robot.distance_remaining = robot.turn_remaining = 0.0


@inlined
def _lose(arena: Record, robot: Record, loss: float) -> None:
    left = robot.energy - loss
    _count_loss(arena, robot.energy - left)
    _set_energy(robot, left, 0.01)


@inlined
def _kill(arena: Record, robot: Record) -> None:
    _count_loss(arena, 10.0)
    robot.alive = False


@inlined
def _shoot(arena: Record, robot: Record) -> None:
    power, robot.fire_power = robot.fire_power, 0.0
    _lose(arena, robot, power)
    robot.gun_heat += 1 + power / 5
    bullet = arena.bullets[arena.bullet_count]
    arena.bullet_count += 1
    bullet.heading = robot.assist_heading if robot.assisted and robot.radar_on_gun else robot.gun_heading
    bullet.step_x = bullet_speed(power) * math.sin(bullet.heading)
    bullet.step_y = bullet_speed(power) * math.cos(bullet.heading)
    bullet.x = bullet.last_x = robot.x
    bullet.y = bullet.last_y = robot.y
    bullet.power, bullet.owner, bullet.flying = power, robot.slot, True


@inlined
def _fly_bullets(arena: Record) -> None:
    count = arena.bullet_count
    for place in range(count):
        other = below(arena.random, place + 1) if arena.shuffled else place
        arena.bullet_order[place] = arena.bullet_order[other]
        arena.bullet_order[other] = place
    spent = False
    for place in range(count):
        bullet = arena.bullets[arena.bullet_order[place]]
        if bullet.flying:
            _fly(arena, bullet)
            spent |= not bullet.flying
    if spent:
        arena.bullet_count = 0
        for place in range(count):
            bullet = arena.bullets[place]
            if bullet.flying:
                arena.bullets[arena.bullet_count] = bullet
                arena.bullet_count += 1


@inlined
def _fly(arena: Record, bullet: Record) -> None:
    bullet.last_x, bullet.last_y = bullet.x, bullet.y
    bullet.x += bullet.step_x
    bullet.y += bullet.step_y
    if min(bullet.x, bullet.y) <= BULLET_RADIUS or max(bullet.x - WIDTH, bullet.y - HEIGHT) >= -BULLET_RADIUS:
        _spend(arena, bullet, BULLET_MISSED, NOBODY)
        return
    for place in range(arena.size):
        victim = arena.robots[arena.order[place]]
        if path_meets_box(bullet, victim) and victim.alive and victim.slot != bullet.owner:
            _strike(arena, bullet, victim)
            return
    for place in range(arena.bullet_count):
        other = arena.bullets[place]
        if other.owner != bullet.owner and other.flying and paths_cross(bullet, other):
            _spend(arena, bullet, BULLET_HIT_BULLET, other.owner)
            _spend(arena, other, BULLET_HIT_BULLET, bullet.owner)
            return


@inlined
def _spend(arena: Record, bullet: Record, outcome: int, other: int) -> None:
    """End a bullet's flight, and tell its owner how it ended."""
    bullet.flying = False
    owner = arena.robots[bullet.owner]
    owner.score.shots += 1
    owner.score.bullet_hits += outcome == BULLET_HIT
    owner.score.bullet_collisions += outcome == BULLET_HIT_BULLET
    if owner.alive:
        event = post(owner, arena.tick, outcome, other, 0.0)
        event.power, event.heading = bullet.power, bullet.heading


@inlined
def _strike(arena: Record, bullet: Record, victim: Record) -> None:
    owner = arena.robots[bullet.owner]
    damage = bullet_damage(bullet.power)
    points = min(damage, victim.energy)
    owner.score.bullet_damage += points
    owner.damage_to[victim.slot] += points
    _lose(arena, victim, damage)
    if victim.energy == 0:
        _kill(arena, victim)
        owner.score.bullet_bonus += 0.2 * owner.damage_to[victim.slot]
    if not owner.buried:
        owner.energy += 3 * bullet.power
    event = post(victim, arena.tick, HIT_BY_BULLET, owner.slot, 0.0)
    event.bearing = relative(bullet.heading + math.pi - victim.heading)
    event.power, event.heading = bullet.power, bullet.heading
    _spend(arena, bullet, BULLET_HIT, victim.slot)


@inlined
def _move(arena: Record, robot: Record) -> None:
    robot.gun_heat = max(robot.gun_heat - GUN_COOLING, 0.0)
    before = (robot.x, robot.y, robot.heading, robot.gun_heading, robot.radar_heading)
    robot.last_radar_heading = robot.radar_heading
    robot.radar_on_gun = robot.gun_heading == robot.radar_heading
    turn_parts(robot)
    drive(robot)
    if is_off_field(robot):
        _hit_wall(arena, robot)
    robot.rammed = False
    for place in range(arena.size):
        other = arena.robots[arena.order[place]]
        if max(abs(other.x - robot.x), abs(other.y - robot.y)) < CLOSE and other.slot != robot.slot and other.alive:
            arena.crowded = True
            if boxes_overlap(robot, other):
                _ram(arena, robot, other)
    robot.sweeping |= before != (robot.x, robot.y, robot.heading, robot.gun_heading, robot.radar_heading)
    if arena.stalled:
        if robot.energy == 0:
            _kill(arena, robot)
        else:
            _set_energy(robot, robot.energy - 0.1, 0.1)


@inlined
def _hit_wall(arena: Record, robot: Record) -> None:
    post(robot, arena.tick, HIT_WALL, NOBODY, 0.0).bearing = back_out_of_wall(robot)
    if robot.advanced:
        _set_energy(robot, robot.energy - max(abs(robot.velocity) / 2 - 1, 0.0), 0.01)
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
    _lose(arena, robot, RAM_DAMAGE)
    _lose(arena, other, RAM_DAMAGE)
    if other.energy == 0:
        _kill(arena, other)
        robot.score.ram_bonus += 0.3 * robot.damage_to[other.slot]
    event = post(robot, arena.tick, HIT_ROBOT, other.slot, 0.0)  # a robot's own rams come first
    event.bearing, event.energy, event.my_fault = bearing, other.energy, True
    event = post(other, arena.tick, HIT_ROBOT, robot.slot, 1.0)
    event.bearing, event.energy, event.my_fault = relative(math.pi + direction - other.heading), robot.energy, False


@inlined
def _sweep(arena: Record, robot: Record) -> None:
    robot.radar_on_gun &= robot.sweeping and robot.gun_heading == robot.radar_heading
    if not robot.sweeping:
        return
    robot.sweeping = False
    from_x, from_y = robot.beam_x, robot.beam_y
    if robot.radar_heading == robot.heading:
        robot.beam_x, robot.beam_y = robot.ahead_x, robot.ahead_y
    elif robot.radar_heading != robot.last_radar_heading:
        robot.beam_x, robot.beam_y = unit_vector(robot.radar_heading)
    for place in range(arena.size):
        other = arena.robots[arena.order[place]]
        if other.slot == robot.slot or not other.alive:
            continue
        if sweep_meets_box(robot, from_x, from_y, other):
            to_x, to_y = other.x - robot.x, other.y - robot.y
            distance = math.sqrt(to_x * to_x + to_y * to_y)
            event = post(robot, arena.tick, SCANNED_ROBOT, other.slot, distance)
            event.x, event.y, event.distance = other.x, other.y, distance
            event.bearing = relative(heading_of(to_x, to_y) - robot.heading)
            event.heading, event.velocity, event.energy = other.heading, other.velocity, other.energy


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
