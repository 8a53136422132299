"""Our own Surfer, which dodges by wave surfing and aims by guess factors: two ideas from Robocode's community.

A *wave* is the circle on which a bullet lies, wherever it was aimed. A *guess factor* is a place on that circle: 0 is
straight at the target, and 1 and -1 are the furthest that it can get by driving on or turning back. Surfer counts the
factors at which it was hit, and drives to the rarest; it counts those at which it found its enemy, and shoots at the
commonest. The counts last for a battle. Of the arena it reads only the clock.
"""

import math

from combatlab.lab.jit import kernel
from combatlab.robocode.players.paper_robot import intercept
from combatlab.robocode.rules import state
from combatlab.robocode.rules.plane import QUARTER_TURN, clamp, heading_of, length, relative, unit_vector
from combatlab.robocode.rules.state import HEIGHT, MAX_SPEED, SIGHTING, WIDTH, Record, inlined, record_of

SURFER_VERSION = 1  # raise it whenever a change here changes a battle

BINS = 31  # of guess factors, from -1 to 1
RANGE = 500.0  # the distance that it tries to keep
_LINES, _ARCS = 5, 9  # situations are told apart by where a linear gun and an arc gun would aim
_ANY = _LINES * _ARCS  # the row that counts all situations together
_MAX_WAVES = 32
_STICK, _MARGIN = 120.0, 24.0  # it steers so that a point this far ahead stays that far from the walls

# A wave leaves (x, y) after `tick`. Guess factor 0 lies along `direction`, and 1 lies `spread` to the right of that.
WAVE = record_of("x y speed direction spread", "tick situation")
_WAVES = record_of(integers="count", waves=(WAVE, _MAX_WAVES), counts=("f4", (_ANY + 1, BINS)))

# The plan is to drive `left` pixels round the wave `surfed`, clockwise if `way` is 1. `past` is itself, two ticks ago
# and one, which is what an enemy that has just fired was aiming by.
MIND = record_of(
    "way left power", "surfed", "aimed", enemy=SIGHTING, past=(SIGHTING, 2), shot=WAVE, theirs=_WAVES, mine=_WAVES
)
_MIND_BYTES = MIND.itemsize


@kernel
def surfer(arena: Record, robot: Record) -> None:
    """Surfer's program for one tick."""
    mind, tick = robot.memory[:_MIND_BYTES].view(MIND)[0], arena.tick
    enemy = mind.enemy
    if tick == 0:
        mind.theirs.count = mind.mine.count = 0
        mind.way, mind.surfed, mind.aimed = 1.0, -1, False
        enemy.tick, enemy.x, enemy.y = -10, WIDTH / 2, HEIGHT / 2
    for place in range(robot.queued):
        _notice(mind, robot, robot.events[place])
    robot.queued = 0
    _surf(mind, robot, tick)
    if enemy.tick == tick:
        direction = heading_of(enemy.x - robot.x, enemy.y - robot.y)
        robot.radar_turn_remaining = 2 * relative(direction - robot.radar_heading)
        _shoot(mind, robot, tick, direction)
    else:
        robot.radar_turn_remaining = math.copysign(math.pi, robot.radar_turn_remaining)
    mind.past[0] = mind.past[1]
    _see(mind.past[1], robot, tick)


@inlined
def _see(seen: Record, now: Record, tick: int) -> None:
    seen.turn_rate = relative(now.heading - seen.heading) if tick == seen.tick + 1 else 0.0
    seen.x, seen.y, seen.heading, seen.velocity, seen.energy = now.x, now.y, now.heading, now.velocity, now.energy
    seen.tick = tick


@inlined
def _notice(mind: Record, robot: Record, event: Record) -> None:
    """No robot sees bullets, but a shot costs energy: what else the enemy lost or gained is taken off first."""
    enemy = mind.enemy
    if event.other != enemy.robot and event.tick <= enemy.tick + 2:
        return
    if event.kind == state.BULLET_HIT:
        enemy.energy -= state.bullet_damage(event.power)
    elif event.kind == state.HIT_ROBOT:
        enemy.energy -= state.RAM_DAMAGE
        mind.way, mind.surfed = (-mind.way if event.my_fault else mind.way), -1
    elif event.kind == state.HIT_BY_BULLET:
        enemy.energy += 3 * event.power
        for wave in mind.theirs.waves[: mind.theirs.count]:
            if abs(_lead(wave, robot, event.tick)) < 50 and abs(wave.speed - state.bullet_speed(event.power)) < 0.01:
                _count(mind.theirs, wave, event.heading, 0.8)
    elif event.kind == state.SCANNED_ROBOT:
        spent, crashed = enemy.energy - event.energy, event.velocity == 0 and abs(enemy.velocity) > 2
        if event.tick == enemy.tick + 1 and 0.11 < spent < 3.01 and not crashed and mind.theirs.count < _MAX_WAVES:
            _start(mind.theirs.waves[mind.theirs.count], enemy, mind.past[0], spent, enemy.tick)
            mind.theirs.count += 1
        _see(enemy, event, event.tick)
        enemy.robot = event.other


@kernel
def _start(wave: Record, gun: Record, target: Record, power: float, tick: int) -> None:
    wave.x, wave.y, wave.tick, wave.speed = gun.x, gun.y, tick, state.bullet_speed(power)
    wave.direction = heading_of(target.x - gun.x, target.y - gun.y)
    across = target.velocity * relative(target.heading - wave.direction)
    wave.spread = math.copysign(math.asin(MAX_SPEED / wave.speed), across)
    line, arc = _forecast(wave, target, 0.0), _forecast(wave, target, target.turn_rate)
    wave.situation = int(clamp(line, 0.0, 0.99) * _LINES) * _ARCS + int((arc + 1) * 0.499 * _ARCS)


@kernel
def _forecast(wave: Record, target: Record, turn_rate: float) -> float:
    x, y, _ = intercept(wave.x, wave.y, wave.speed, target, target.velocity, turn_rate, 1)
    return _factor(wave, heading_of(x - wave.x, y - wave.y))


@inlined
def _factor(wave: Record, direction: float) -> float:
    """The guess factor of a direction from the wave's centre."""
    return clamp(relative(direction - wave.direction) / wave.spread, -1.0, 1.0)


@inlined
def _lead(wave: Record, robot: Record, tick: int) -> float:
    """How far a robot is ahead of the wave."""
    return length(robot.x - wave.x, robot.y - wave.y) - wave.speed * (tick - wave.tick)


@kernel
def _count(side: Record, wave: Record, direction: float, kept: float) -> None:
    """Count a guess factor, and those near it less. What was counted before fades to the share `kept`."""
    middle = (_factor(wave, direction) + 1) * (BINS - 1) / 2
    for row in (wave.situation, _ANY):
        for bin_ in range(BINS):
            side.counts[row, bin_] = kept * side.counts[row, bin_] + (1 - kept) / (1 + (bin_ - middle) ** 2)


@inlined
def _weight(side: Record, wave: Record, bin_: int) -> float:
    """The count in this wave's situation. Until there is one, that of all situations decides; and before it, 0."""
    return side.counts[wave.situation, bin_] + 0.1 * side.counts[_ANY, bin_] + 0.01 / (1 + (bin_ - BINS // 2) ** 2)


@inlined
def _surf(mind: Record, robot: Record, tick: int) -> None:
    """Plan once for the wave that comes next, and follow the plan. With no wave in the air, circle the enemy."""
    theirs, soonest, centre_x, centre_y, coming = mind.theirs, math.inf, mind.enemy.x, mind.enemy.y, -1
    for place in range(theirs.count - 1, -1, -1):
        if _lead(theirs.waves[place], robot, tick) < -50:
            theirs.count -= 1
            theirs.waves[place] = theirs.waves[theirs.count]
    for place in range(theirs.count):
        wave = theirs.waves[place]
        ticks = _lead(wave, robot, tick) / wave.speed
        if 0 < ticks < soonest:
            soonest, centre_x, centre_y, coming = ticks, wave.x, wave.y, place
    if coming < 0:
        mind.left = math.inf
    elif theirs.waves[coming].tick != mind.surfed:
        _plan(mind, robot, theirs.waves[coming], tick)
    turn, gear = _steer(robot.x, robot.y, robot.heading, centre_x, centre_y, mind.way)
    state.set_turn(robot, turn)
    state.set_ahead(robot, gear * mind.left)
    mind.left -= gear * state.next_velocity(robot.velocity, gear * mind.left, MAX_SPEED)


@kernel
def _plan(mind: Record, robot: Record, wave: Record, tick: int) -> None:
    """Drive round the wave each way in thought until it arrives, and choose the safest place to stop."""
    least, mind.surfed = math.inf, wave.tick
    for way in (mind.way, -mind.way):
        x, y, heading, velocity, driven, ticks = robot.x, robot.y, robot.heading, robot.velocity, 0.0, tick - wave.tick
        arrived = False
        while not arrived:
            turn, gear = _steer(x, y, heading, wave.x, wave.y, way)
            heading += clamp(turn, -state.turn_limit(velocity), state.turn_limit(velocity))
            velocity = state.next_velocity(velocity, gear * math.inf, MAX_SPEED)
            ahead_x, ahead_y = unit_vector(heading)
            x, y, driven, ticks = x + velocity * ahead_x, y + velocity * ahead_y, driven + gear * velocity, ticks + 1
            distance = length(x - wave.x, y - wave.y)
            arrived = wave.speed * (ticks + 1) > distance - state.HALF_SIZE
            can_stop = gear * velocity > 0 and driven >= gear * robot.velocity * abs(robot.velocity) / 4
            if arrived or can_stop:
                bin_ = int((_factor(wave, heading_of(x - wave.x, y - wave.y)) + 1) * (BINS - 1) / 2 + 0.5)
                danger = _weight(mind.theirs, wave, bin_) / distance**2
                if danger < least:
                    least, mind.way, mind.left = danger, way, math.inf if arrived else driven


@kernel
def _steer(x: float, y: float, heading: float, centre_x: float, centre_y: float, way: float) -> tuple[float, float]:
    """The turn that takes a robot round a centre, towards `RANGE` and clear of walls; and its gear, 1 or -1."""
    outwards = clamp((RANGE - length(x - centre_x, y - centre_y)) / RANGE, -0.3, 0.6)
    course = heading_of(x - centre_x, y - centre_y) + way * (QUARTER_TURN - outwards)
    for _ in range(30):
        ahead_x, ahead_y = unit_vector(course)
        beyond_x, beyond_y = abs(x + _STICK * ahead_x - WIDTH / 2), abs(y + _STICK * ahead_y - HEIGHT / 2)
        if max(beyond_x - WIDTH / 2, beyond_y - HEIGHT / 2) < -_MARGIN:
            break
        course += way * 0.15
    turn = relative(course - heading)
    return (turn, 1.0) if abs(turn) < QUARTER_TURN else (relative(turn + math.pi), -1.0)


@inlined
def _shoot(mind: Record, robot: Record, tick: int, direction: float) -> None:
    """Learn from the waves that reach the enemy. Most carry no bullet: one leaves in every fourth tick."""
    mine, enemy, shot = mind.mine, mind.enemy, mind.shot
    for place in range(mine.count - 1, -1, -1):
        wave = mine.waves[place]
        if _lead(wave, enemy, tick) < wave.speed:
            _count(mine, wave, heading_of(enemy.x - wave.x, enemy.y - wave.y), 0.98)
            mine.count -= 1
            mine.waves[place] = mine.waves[mine.count]
    if mind.aimed and abs(robot.gun_turn_remaining) < 0.02 and robot.energy > mind.power + state.MIN_POWER:
        state.set_fire(robot, mind.power)
    mind.power = clamp(min(robot.energy / 8, enemy.energy / 4), state.MIN_POWER, state.MAX_POWER)
    mind.aimed = robot.gun_heat < 0.35 and robot.fire_power == 0
    if mind.aimed or tick % 4 == 0:
        _start(shot, robot, enemy, mind.power, tick + 1)
    if tick % 4 == 0 and mine.count < _MAX_WAVES:
        mine.waves[mine.count] = shot
        mine.count += 1
    if mind.aimed:
        best = 0
        for bin_ in range(BINS):
            best = bin_ if _weight(mine, shot, bin_) > _weight(mine, shot, best) else best
        direction = shot.direction + shot.spread * (2 * best / (BINS - 1) - 1)
    robot.gun_turn_remaining = relative(direction - robot.gun_heading)
