"""One tick of Robocode, up to the point where the robots' programs run: shots, bullets, moves, radar and the score."""

import math

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import below
from combatlab.robocode.rules import plane, state
from combatlab.robocode.rules.bullets import fly_bullets, shoot
from combatlab.robocode.rules.motion import back_out_of_wall, drive, is_off_field, turn_parts
from combatlab.robocode.rules.plane import QUARTER_TURN, boxes_overlap, heading_of, relative, segment_meets_box
from combatlab.robocode.rules.state import HALF_SIZE, MAX_SPEED, RAM_DAMAGE, Record, inlined, kill, lose, post

CLOSE = 80.0  # robots further apart can neither ram each other in the next tick nor lie in one step of a bullet
GRAZE = 1e-9
_REACH = 35.0  # no part of a box is as far from its robot, even after a ram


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
    arena.stalled = arena.idle_ticks > state.INACTIVITY_TICKS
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
    robot.gun_heat = max(robot.gun_heat - state.GUN_COOLING, 0.0)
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
            state.set_energy(robot, robot.energy - 0.1, 0.1)


@inlined
def _meet_others(arena: Record, robot: Record) -> None:
    """Ram whoever is in the way, and note for how long nobody can come close."""
    nearest = state.WIDTH
    for place in range(robot.rival_count):
        other = arena.robots[robot.rivals[place]]
        if other.alive:
            nearest = min(nearest, max(abs(other.x - robot.x), abs(other.y - robot.y)))
    arena.crowded |= nearest < CLOSE
    robot.alone_until = arena.tick + int((nearest - CLOSE - MAX_SPEED - 1) / (2 * MAX_SPEED))
    if nearest < state.ROBOT_SIZE + 2 * MAX_SPEED + 1:  # a ram leaves a box one step from its robot
        for place in range(arena.alive):
            other = arena.robots[arena.movers[place]]
            if boxes_overlap(robot, other) and other.slot != robot.slot and other.alive:
                _ram(arena, robot, other)


@inlined
def _hit_wall(arena: Record, robot: Record) -> None:
    post(robot, arena.tick, state.HIT_WALL, state.NOBODY, 0.0).bearing = back_out_of_wall(robot)
    if robot.advanced:
        state.set_energy(robot, robot.energy - max(abs(robot.velocity) / 2 - 1, 0.0), 0.01)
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
    event = post(robot, arena.tick, state.HIT_ROBOT, other.slot, 0.0)  # a robot's own rams come first
    event.bearing, event.energy, event.my_fault = bearing, other.energy, True
    event = post(other, arena.tick, state.HIT_ROBOT, robot.slot, 1.0)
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
                post(arena.robots[other], arena.tick, state.ROBOT_DEATH, slot, 0.0)
    for slot in range(arena.size):
        winner = arena.robots[slot]
        if winner.alive and arena.alive == 1:
            winner.score.last_survivor_bonus += 10 * (arena.size - 1)
            winner.score.firsts += 1


@inlined
def sweep(arena: Record, robot: Record) -> None:
    """Tell the robot of each other one in the sector that its radar crossed."""
    if not robot.sweeping:
        return
    robot.sweeping = False
    from_x, from_y = robot.beam_x, robot.beam_y
    if robot.radar_heading == robot.heading:
        robot.beam_x, robot.beam_y = robot.ahead_x, robot.ahead_y
    elif abs(robot.radar_heading - robot.last_radar_heading) > 0:
        robot.beam_x, robot.beam_y = plane.nearly_sine_and_cosine(robot.radar_heading)
    near = 0  # a bit for each slot
    for place in range(robot.rival_count):
        slot = robot.rivals[place]
        near |= (_gap_to_sweep(robot, from_x, from_y, arena.robots[slot]) < _REACH) << slot
    for place in range(arena.alive if near else 0):
        other = arena.robots[arena.movers[place]]
        if near >> other.slot & 1 and other.alive and _sweep_meets_box(robot, from_x, from_y, other):
            distance = plane.length(other.x - robot.x, other.y - robot.y)
            event = post(robot, arena.tick, state.SCANNED_ROBOT, other.slot, distance)
            event.x, event.y, event.distance = other.x, other.y, distance
            event.heading, event.velocity, event.energy = other.heading, other.velocity, other.energy
            if robot.independent:  # the sample robots never read a scan's bearing, which is dear
                event.bearing = plane.bearing_of(robot, other.x, other.y)


@inlined
def _gap_to_sweep(robot: Record, from_x: float, from_y: float, other: Record) -> float:
    """How far a robot stands to one side of both edges of the sector, or behind both. Most stand well clear."""
    x, y = other.x - robot.x, other.y - robot.y
    from_side, to_side = from_x * y - from_y * x, robot.beam_x * y - robot.beam_y * x
    aside = max(min(from_side, to_side), -max(from_side, to_side))
    return max(aside, -max(from_x * x + from_y * y, robot.beam_x * x + robot.beam_y * y))


@inlined
def _sweep_meets_box(robot: Record, from_x: float, from_y: float, box: Record) -> bool:
    """Whether the radar's sweep, from the unit vector given to the robot's `beam`, meets the box.

    The radar reaches further than the field's diagonal, so only the two edges of the sector matter.
    """
    x, y = box.left + HALF_SIZE - robot.x, box.bottom + HALF_SIZE - robot.y
    to_x, to_y = robot.beam_x, robot.beam_y
    # How far the box's centre lies to one side of each edge's line, and how far the box stays clear of that line.
    from_side, to_side = from_x * y - from_y * x, to_x * y - to_y * x
    from_gap = abs(from_side) - HALF_SIZE * (abs(from_x) + abs(from_y))
    to_gap = abs(to_side) - HALF_SIZE * (abs(to_x) + abs(to_y))
    overlapping = max(abs(x), abs(y)) < 1.5 * HALF_SIZE  # so near that the centre cannot tell ahead from behind
    if overlapping or min(abs(from_gap), abs(to_gap)) < GRAZE:
        return _grazing_sweep_meets_box(robot, box)
    if (from_gap < 0 and from_x * x + from_y * y > 0) or (to_gap < 0 and to_x * x + to_y * y > 0):
        return True
    return from_side * to_side < 0 and (from_x + to_x) * x + (from_y + to_y) * y > 0


@kernel
def _grazing_sweep_meets_box(robot: Record, box: Record) -> bool:
    """From whole-numbered starts a beam can run exactly along the side of a box, and then rounding decides.

    This slow test rounds as Robocode does, and for that the end points of the sector's edges follow the expression in
    Java's `Arc2D`. The sector is cut from a circle in a square, by angles in degrees from the x axis, and it meets
    the box if one of its edges does or if it holds one of the box's corners.
    """
    start = 180 * plane.absolute(robot.last_radar_heading - QUARTER_TURN) / math.pi
    extent = 180 * relative(robot.radar_heading - robot.last_radar_heading) / math.pi
    left, bottom, width = robot.x - state.RADAR_RANGE, robot.y - state.RADAR_RANGE, 2 * state.RADAR_RANGE
    for edge in (math.radians(-start), math.radians(-start - extent)):
        end_x, end_y = left + (math.cos(edge) * 0.5 + 0.5) * width, bottom + (math.sin(edge) * 0.5 + 0.5) * width
        if segment_meets_box(left + state.RADAR_RANGE, bottom + state.RADAR_RANGE, end_x, end_y, box):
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
