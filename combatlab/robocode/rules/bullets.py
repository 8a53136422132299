"""Bullets: firing, flying, and what they hit."""

import math

from combatlab.lab.seeds import below, next_bits
from combatlab.robocode.rules import state
from combatlab.robocode.rules.plane import absolute, bearing_of, path_meets_box, paths_cross, relative, sine_and_cosine
from combatlab.robocode.rules.state import HEIGHT, NOBODY, WIDTH, Record, inlined, kill, lose, post

_NEVER = 1000.0  # ticks; no bullet flies as long


@inlined
def bullet_speed(power: float) -> float:
    return 20 - 3 * power


@inlined
def bullet_damage(power: float) -> float:
    return 4 * power + 2 * max(power - 1, 0.0)


@inlined
def shoot(arena: Record, robot: Record) -> None:
    power, robot.fire_power = robot.fire_power, 0.0
    lose(arena, robot, power)
    robot.gun_heat += 1 + power / 5
    bullet = arena.bullets[arena.bullet_count]
    bullet.heading = robot.gun_heading
    if robot.assisted and robot.last_gun_heading == robot.last_radar_heading:
        bullet.heading = absolute(robot.heading + bearing_of(robot, robot.assist_x, robot.assist_y))
    sine, cosine = sine_and_cosine(bullet.heading)
    bullet.step_x, bullet.step_y = bullet_speed(power) * sine, bullet_speed(power) * cosine
    bullet.x = bullet.last_x = robot.x
    bullet.y = bullet.last_y = robot.y
    bullet.power, bullet.owner, bullet.flying = power, robot.slot, True
    arena.next_crossing = min(arena.next_crossing, arena.tick + _ticks_to_crossing(arena, arena.bullet_count))
    arena.bullet_count += 1


@inlined
def fly_bullets(arena: Record) -> None:
    """In most ticks no flight ends. Then the order of the bullets cannot matter, and its draws are thrown away."""
    count = arena.bullet_count
    if arena.tick < arena.next_crossing:
        clearance = WIDTH
        for place in range(count):
            _step(arena.bullets[place])
            clearance = min(clearance, _clearance(arena, arena.bullets[place]))
        if clearance > 0:
            for _ in range(count * arena.shuffled):
                next_bits(arena.random)
            return
        for place in range(count):
            bullet = arena.bullets[place]
            bullet.x, bullet.y = bullet.last_x, bullet.last_y
    _fly_in_order(arena)


@inlined
def _step(bullet: Record) -> None:
    bullet.last_x, bullet.last_y = bullet.x, bullet.y
    bullet.x += bullet.step_x
    bullet.y += bullet.step_y


@inlined
def _gap_to_wall(bullet: Record) -> float:
    return min(min(bullet.x, bullet.y), min(WIDTH - bullet.x, HEIGHT - bullet.y)) - state.BULLET_RADIUS


@inlined
def _clearance(arena: Record, bullet: Record) -> float:
    """Above 0 if the bullet's last step surely met no wall and no robot."""
    left, right = min(bullet.x, bullet.last_x), max(bullet.x, bullet.last_x)
    bottom, top = min(bullet.y, bullet.last_y), max(bullet.y, bullet.last_y)
    clearance, owner = _gap_to_wall(bullet), arena.robots[bullet.owner]
    for place in range(owner.rival_count):
        box = arena.robots[owner.rivals[place]]
        gap = max(max(box.left - right, left - box.right), max(box.bottom - top, bottom - box.top))
        clearance = min(clearance, gap)
    return clearance


@inlined
def _ticks_to_crossing(arena: Record, place: int) -> int:
    """How many more steps a bullet surely takes without crossing one that was fired before it.

    Two bullets can cross only if they reach the point where their lines meet within two steps of each other.
    """
    one, soonest = arena.bullets[place], _NEVER
    for earlier in range(place):
        other = arena.bullets[earlier]
        gap_x, gap_y = other.x - one.x, other.y - one.y
        area = one.step_x * other.step_y - one.step_y * other.step_x
        mine = (gap_x * other.step_y - gap_y * other.step_x) / area
        theirs = (gap_x * one.step_y - gap_y * one.step_x) / area
        steps = max(mine, theirs) if abs(mine - theirs) < 2.01 and max(mine, theirs) > -0.01 else _NEVER
        if other.owner != one.owner:
            soonest = min(soonest, steps if abs(area) > 1e-3 else 0.0)  # on parallel lines, rounding decides
    return int(soonest - 0.01)


@inlined
def _fly_in_order(arena: Record) -> None:
    count, may_cross = arena.bullet_count, arena.tick >= arena.next_crossing
    for place in range(count):
        other = below(arena.random, place + 1) if arena.shuffled else place
        arena.bullet_order[place] = arena.bullet_order[other]
        arena.bullet_order[other] = place
    for place in range(count):
        bullet = arena.bullets[arena.bullet_order[place]]
        if bullet.flying:
            _fly(arena, bullet, may_cross)
    arena.bullet_count = 0
    for place in range(count):
        if arena.bullets[place].flying:
            arena.bullets[arena.bullet_count] = arena.bullets[place]
            arena.bullet_count += 1
    if may_cross:
        soonest = int(_NEVER)
        for place in range(arena.bullet_count):
            soonest = min(soonest, _ticks_to_crossing(arena, place))
        arena.next_crossing = arena.tick + 1 + soonest


@inlined
def _fly(arena: Record, bullet: Record, may_cross: bool) -> None:
    _step(bullet)
    if _gap_to_wall(bullet) <= 0:
        _spend(arena, bullet, state.BULLET_MISSED, NOBODY)
        return
    for place in range(arena.alive if _clearance(arena, bullet) <= 0 else 0):
        victim = arena.robots[arena.movers[place]]
        if victim.slot != bullet.owner and victim.alive and path_meets_box(bullet, victim):
            _strike(arena, bullet, victim)
            return
    for place in range(arena.bullet_count if may_cross else 0):
        other = arena.bullets[place]
        if other.owner != bullet.owner and other.flying and paths_cross(bullet, other):
            _spend(arena, bullet, state.BULLET_HIT_BULLET, arena.robots[other.owner].slot)
            _spend(arena, other, state.BULLET_HIT_BULLET, arena.robots[bullet.owner].slot)
            return


@inlined
def _spend(arena: Record, bullet: Record, outcome: int, other: int) -> None:
    """End a bullet's flight, and tell its owner how it ended."""
    bullet.flying = False
    owner = arena.robots[bullet.owner]
    owner.score.shots += 1
    owner.score.bullet_hits += outcome == state.BULLET_HIT
    owner.score.bullet_collisions += outcome == state.BULLET_HIT_BULLET
    if not owner.buried:  # one that dies in this very tick is still told
        event = post(owner, arena.tick, outcome, other, 0.0)
        event.power, event.heading = bullet.power, bullet.heading


@inlined
def _strike(arena: Record, bullet: Record, victim: Record) -> None:
    owner = arena.robots[bullet.owner]
    damage = bullet_damage(bullet.power)
    points = min(damage, victim.energy)
    owner.score.bullet_damage += points
    owner.damage_to[victim.slot] += points
    lose(arena, victim, damage)
    if victim.energy == 0:
        kill(arena, victim)
        owner.score.bullet_bonus += 0.2 * owner.damage_to[victim.slot]
    if not owner.buried:
        owner.energy += 3 * bullet.power
    event = post(victim, arena.tick, state.HIT_BY_BULLET, owner.slot, 0.0)
    event.bearing = relative(bullet.heading + math.pi - victim.heading)
    event.power, event.heading = bullet.power, bullet.heading
    _spend(arena, bullet, state.BULLET_HIT, victim.slot)
