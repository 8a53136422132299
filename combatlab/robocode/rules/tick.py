"""One tick of Robocode, up to the point where the robots' programs run: bullets, moves, radar and the score.

Sums are written in the order that gives Robocode's own rounding, which decides the tick on which a turn ends.
"""

import math

import numpy as np

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below, next_bits
from combatlab.robocode.rules import plane, state
from combatlab.robocode.rules.plane import QUARTER_TURN, absolute, clamp, heading_of, relative
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, MAX_SPEED, WIDTH, Record, inlined, kill, lose, post

_CLOSE = 80.0  # robots further apart can neither ram each other in the next tick nor lie in one step of a bullet
_NEVER = 1000.0  # ticks; no bullet flies as long
_REACH = 26.0  # no part of a box is as far from its centre
_GRAZE = 1e-9  # nearer than this to a box, rounding decides whether a beam meets it


@inlined
def advance(arena: Record) -> None:
    """Carry out the orders that the robots have given."""
    arena.tick += 1
    for slot in range(arena.size):
        if arena.robots[slot].fire_power > 0:
            _shoot(arena, arena.robots[slot])
    if arena.shuffled and arena.crowded:  # who is first decides some rams and hits, but only among close robots
        for place in range(1, arena.size):
            other = below(arena.random, place + 1)
            arena.order[place], arena.order[other] = arena.order[other], arena.order[place]
        list_rivals(arena)
    arena.crowded = False
    _fly_bullets(arena)
    arena.stalled = arena.idle_ticks > state.INACTIVITY_TICKS
    for place in range(arena.size):
        robot = arena.robots[arena.order[place]]
        if robot.alive:
            _move(arena, robot)
    alive = 0
    for slot in range(arena.size):
        robot = arena.robots[slot]
        alive += robot.alive
        if robot.alive and robot.sweeping:
            _sweep(arena, robot)
    if alive < arena.alive:
        arena.alive = alive
        list_rivals(arena)
        _score_deaths(arena)
    arena.idle_ticks += 1


@kernel
def list_rivals(arena: Record) -> None:
    for slot in range(arena.size):
        robot, count = arena.robots[slot], 0
        for place in range(arena.size):
            other = robot.rivals[count] = arena.order[place]
            count += (other != slot) & arena.robots[other].alive
        robot.rival_count = count


@inlined
def _shoot(arena: Record, robot: Record) -> None:
    power, robot.fire_power = robot.fire_power, 0.0
    lose(arena, robot, power)
    robot.gun_heat += 1 + power / 5
    bullet = arena.bullets[arena.bullet_count]
    bullet.heading = robot.gun_heading
    if robot.assisted and robot.last_gun_heading == robot.last_radar_heading:
        bullet.heading = absolute(robot.heading + plane.bearing_of(robot, robot.assist_x, robot.assist_y))
    sine, cosine = plane.sine_and_cosine(bullet.heading)
    bullet.step_x, bullet.step_y = state.bullet_speed(power) * sine, state.bullet_speed(power) * cosine
    bullet.x = bullet.last_x = robot.x
    bullet.y = bullet.last_y = robot.y
    bullet.power, bullet.owner, bullet.flying = power, robot.slot, True
    arena.next_crossing = min(arena.next_crossing, arena.tick + _ticks_to_crossing(arena, arena.bullet_count))
    arena.bullet_count += 1


@inlined
def _fly_bullets(arena: Record) -> None:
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
        _spend(arena, bullet, state.BULLET_MISSED, state.NOBODY)
        return
    owner = arena.robots[bullet.owner]
    for place in range(owner.rival_count if _clearance(arena, bullet) <= 0 else 0):
        victim = arena.robots[owner.rivals[place]]
        if victim.alive and plane.segment_meets_box(bullet.last_x, bullet.last_y, bullet.x, bullet.y, victim):
            _strike(arena, bullet, victim)
            return
    for place in range(arena.bullet_count if may_cross else 0):
        other = arena.bullets[place]
        if other.owner != bullet.owner and other.flying and plane.paths_cross(bullet, other):
            _spend(arena, bullet, state.BULLET_HIT_BULLET, arena.robots[other.owner].slot)
            _spend(arena, other, state.BULLET_HIT_BULLET, owner.slot)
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
    damage = state.bullet_damage(bullet.power)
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


@inlined
def _move(arena: Record, robot: Record) -> None:
    robot.gun_heat = max(robot.gun_heat - state.GUN_COOLING, 0.0)
    x, y, heading = robot.x, robot.y, robot.heading
    robot.last_gun_heading, robot.last_radar_heading = robot.gun_heading, robot.radar_heading
    _turn(robot)
    _drive(robot)
    if not (HALF_SIZE <= robot.x <= WIDTH - HALF_SIZE and HALF_SIZE <= robot.y <= HEIGHT - HALF_SIZE):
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
            state.set_energy(robot, robot.energy - 0.1, 0.1)


@inlined
def _turn(robot: Record) -> None:
    """Turn the body, the gun and the radar. Each carries those above it, which may be set to turn back."""
    if abs(robot.turn_remaining) > 0 and not robot.rammed:
        if abs(robot.velocity - robot.turn_limit_at) > 0:  # the whole move waits for the limit, so it is kept ready
            robot.turn_limit, robot.turn_limit_at = state.turn_limit(robot.velocity), robot.velocity
        turn = clamp(robot.turn_remaining, -robot.turn_limit, robot.turn_limit)
        robot.turn_remaining -= turn
        robot.heading = absolute(robot.heading + turn)
        if robot.turn_remaining == 0:
            robot.heading = plane.snapped(robot.heading)
        robot.ahead_x, robot.ahead_y = plane.sine_and_cosine(robot.heading)
        robot.gun_heading += turn
        robot.radar_heading += turn
        if robot.independent:
            robot.gun_turn_remaining -= turn
            robot.radar_turn_remaining -= turn

    if abs(robot.gun_turn_remaining) > 0:
        turn = clamp(robot.gun_turn_remaining, -state.MAX_GUN_TURN, state.MAX_GUN_TURN)
        robot.gun_turn_remaining -= turn
        robot.gun_heading += turn
        robot.radar_heading += turn
        if robot.independent:
            robot.radar_turn_remaining -= turn
    if abs(robot.radar_turn_remaining) > 0:
        turn = clamp(robot.radar_turn_remaining, -state.MAX_RADAR_TURN, state.MAX_RADAR_TURN)
        robot.radar_turn_remaining -= turn
        robot.radar_heading += turn
    robot.gun_heading, robot.radar_heading = absolute(robot.gun_heading), absolute(robot.radar_heading)


@inlined
def _drive(robot: Record) -> None:
    distance = robot.distance_remaining
    if distance == 0 and robot.velocity == 0:
        robot.overshooting = False
        return
    velocity = robot.velocity
    cruising = abs(velocity) == robot.speed_limit and velocity * distance > 20 * MAX_SPEED
    if robot.overshooting or not cruising:
        velocity = robot.velocity = state.next_velocity(velocity, distance, robot.speed_limit)
        if robot.overshooting and abs(velocity) < plane.NEAR:
            distance, robot.overshooting = 0.0, False
        if not distance * velocity < 0:
            robot.overshooting = abs(distance) < 12 and _braking_distance(velocity) > abs(distance)
    robot.distance_remaining = distance - velocity
    if abs(velocity) > 0:
        robot.x += velocity * robot.ahead_x
        robot.y += velocity * robot.ahead_y
        place_box(robot)


@inlined
def _braking_distance(velocity: float) -> float:
    speed, distance = abs(velocity), 0.0
    while speed > 2:
        speed -= 2
        distance += speed
    return distance


@inlined
def place_box(robot: Record) -> None:
    """Robocode keeps a box in single precision, which decides whether robots that just touch collide."""
    robot.left, robot.bottom = np.float32(robot.x - HALF_SIZE), np.float32(robot.y - HALF_SIZE)
    robot.right, robot.top = robot.left + state.ROBOT_SIZE, robot.bottom + state.ROBOT_SIZE


@inlined
def _hit_wall(arena: Record, robot: Record) -> None:
    """Stop the robot, and move it back along its heading until it only touches the wall."""
    back_x = clamp(robot.x, HALF_SIZE, WIDTH - HALF_SIZE) - robot.x
    back_y = 0.0
    slanting = np.fmod(robot.heading, QUARTER_TURN) != 0
    if back_x != 0:
        wall = 3 * QUARTER_TURN if back_x > 0 else QUARTER_TURN
        if slanting:
            back_y = back_x / math.tan(robot.heading)
    else:
        back_y = clamp(robot.y, HALF_SIZE, HEIGHT - HALF_SIZE) - robot.y
        wall = math.pi if back_y > 0 else 0.0
        if slanting:
            back_x = back_y * math.tan(robot.heading)
    robot.x = clamp(robot.x + back_x, HALF_SIZE, WIDTH - HALF_SIZE)
    robot.y = clamp(robot.y + back_y, HALF_SIZE, HEIGHT - HALF_SIZE)
    place_box(robot)
    post(robot, arena.tick, state.HIT_WALL, state.NOBODY, 0.0).bearing = relative(wall - robot.heading)
    if robot.advanced:
        state.set_energy(robot, robot.energy - max(abs(robot.velocity) / 2 - 1, 0.0), 0.01)
    robot.velocity = robot.distance_remaining = 0.0
    robot.score.wall_hits += 1


@inlined
def _meet_others(arena: Record, robot: Record) -> None:
    """Ram whoever is in the way, and note for how long nobody can come close."""
    nearest = WIDTH
    for place in range(robot.rival_count):
        other = arena.robots[robot.rivals[place]]
        gap = max(abs(other.x - robot.x), abs(other.y - robot.y)) if other.alive else WIDTH
        nearest = min(nearest, gap)
        if gap < _CLOSE and plane.boxes_overlap(robot, other):
            _ram(arena, robot, other)
    arena.crowded |= nearest < _CLOSE
    robot.alone_until = arena.tick + int((nearest - _CLOSE - MAX_SPEED - 1) / (2 * MAX_SPEED))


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
    robot.score.ram_damage += 2 * state.RAM_DAMAGE
    robot.damage_to[other.slot] += state.RAM_DAMAGE
    lose(arena, robot, state.RAM_DAMAGE)
    lose(arena, other, state.RAM_DAMAGE)
    if other.energy == 0:
        kill(arena, other)
        robot.score.ram_bonus += 0.3 * robot.damage_to[other.slot]
    event = post(robot, arena.tick, state.HIT_ROBOT, other.slot, 0.0)  # a robot's own rams come first
    event.bearing, event.energy, event.my_fault = bearing, other.energy, True
    event = post(other, arena.tick, state.HIT_ROBOT, robot.slot, 1.0)
    event.bearing, event.energy, event.my_fault = relative(math.pi + direction - other.heading), robot.energy, False


@inlined
def _sweep(arena: Record, robot: Record) -> None:
    """Tell the robot of each other one in the sector that its radar crossed. Who needs the bearing works it out."""
    robot.sweeping = False
    from_x, from_y = robot.beam_x, robot.beam_y
    if robot.radar_heading == robot.heading:
        robot.beam_x, robot.beam_y = robot.ahead_x, robot.ahead_y
    elif abs(robot.radar_heading - robot.last_radar_heading) > 0:
        robot.beam_x, robot.beam_y = plane.sine_and_cosine(robot.radar_heading, exact=False)
    for place in range(robot.rival_count):
        other = arena.robots[robot.rivals[place]]
        if other.alive and _sweep_meets_box(robot, from_x, from_y, other):
            distance = plane.length(other.x - robot.x, other.y - robot.y)
            event = post(robot, arena.tick, state.SCANNED_ROBOT, other.slot, distance)
            event.x, event.y, event.distance = other.x, other.y, distance
            event.heading, event.velocity, event.energy = other.heading, other.velocity, other.energy


@inlined
def _sweep_meets_box(robot: Record, from_x: float, from_y: float, box: Record) -> bool:
    """Whether the radar's sweep, from the unit vector given to the robot's `beam`, meets the box.

    The radar reaches further than the field's diagonal, so only the two edges of the sector matter.
    """
    x, y = box.left + HALF_SIZE - robot.x, box.bottom + HALF_SIZE - robot.y
    to_x, to_y = robot.beam_x, robot.beam_y
    # How far the box's centre lies to one side of each edge's line, and how far along it.
    from_side, to_side = from_x * y - from_y * x, to_x * y - to_y * x
    from_along, to_along = from_x * x + from_y * y, to_x * x + to_y * y
    if max(min(from_side, to_side), -max(from_side, to_side), -max(from_along, to_along)) > _REACH:
        return False  # most stand well to one side of both edges, or behind both
    # How far the box stays clear of each line.
    from_gap = abs(from_side) - HALF_SIZE * (abs(from_x) + abs(from_y))
    to_gap = abs(to_side) - HALF_SIZE * (abs(to_x) + abs(to_y))
    overlapping = max(abs(x), abs(y)) < 1.5 * HALF_SIZE  # so near that the centre cannot tell ahead from behind
    if overlapping or min(abs(from_gap), abs(to_gap)) < _GRAZE:
        return _grazing_sweep_meets_box(robot, box)
    between = from_side * to_side < 0 and from_along + to_along > 0
    return between or (from_gap < 0 and from_along > 0) or (to_gap < 0 and to_along > 0)


@kernel
def _grazing_sweep_meets_box(robot: Record, box: Record) -> bool:
    """From whole-numbered starts a beam can run exactly along the side of a box, and then rounding decides.

    This slow test rounds as Robocode does, and for that the end points of the sector's edges follow the expression in
    Java's `Arc2D`. The sector is cut from a circle in a square, by angles in degrees from the x axis, and it meets
    the box if one of its edges does or if it holds one of the box's corners.
    """
    start = 180 * absolute(robot.last_radar_heading - QUARTER_TURN) / math.pi
    extent = 180 * relative(robot.radar_heading - robot.last_radar_heading) / math.pi
    left, bottom, width = robot.x - state.RADAR_RANGE, robot.y - state.RADAR_RANGE, 2 * state.RADAR_RANGE
    for edge in (math.radians(-start), math.radians(-start - extent)):
        end_x, end_y = left + (math.cos(edge) * 0.5 + 0.5) * width, bottom + (math.sin(edge) * 0.5 + 0.5) * width
        if plane.segment_meets_box(left + state.RADAR_RANGE, bottom + state.RADAR_RANGE, end_x, end_y, box):
            return True
    for x in (box.left, box.right):
        for y in (box.bottom, box.top):
            corner = -math.degrees(heading_of((y - bottom) / width - 0.5, (x - left) / width - 0.5))
            past_start = (180.0 if corner == -180 else corner) - (start - 360 if start > 180 else start)
            if extent < 0:
                past_start = -past_start
            if (past_start + 360 if past_start < 0 else past_start) < abs(extent):
                return True
    return False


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
                post(arena.robots[other], arena.tick, state.ROBOT_DEATH, slot, 0.0)
    for slot in range(arena.size):
        winner = arena.robots[slot]
        if winner.alive and arena.alive == 1:
            winner.score.last_survivor_bonus += 10 * (arena.size - 1)
            winner.score.firsts += 1
