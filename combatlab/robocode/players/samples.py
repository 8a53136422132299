"""The paper's six opponents and SittingDuck, written from their behaviour.

A kernel cannot be suspended, so a program is a function that is called again after each wait. It is told which
routine is running (`event.kind`: MAIN, or the event being handled) and how many waits of that routine are behind it
(`line`), and returns its next blocking order with an amount, or RETURNED.
"""

import math

from combatlab.robocode.rules import state
from combatlab.robocode.rules.plane import relative
from combatlab.robocode.rules.state import HIT_BY_BULLET, HIT_ROBOT, HIT_WALL, MAIN, SCANNED_ROBOT, Record, inlined

# What a routine can wait for, which takes at least one tick. Amounts are pixels, degrees and powers.
RUNNING, NOTHING, NEXT_TICK, AHEAD, TURN, TURN_GUN, FIRE, SCAN = range(8)
RETURNED = NOTHING, 0.0

Order = tuple[int, float]


@inlined
def _degrees(radians: float) -> float:
    """Robocode's API rounds this way, and not as `math.degrees` does."""
    return radians * 180 / math.pi


@inlined
def my_first_robot(robot: Record, event: Record, line: int) -> Order:
    """Seesaws 100 ahead and back, with a full turn of the gun at each end."""
    if event.kind == MAIN:
        return ((AHEAD, 100.0), (TURN_GUN, 360.0), (AHEAD, -100.0), (TURN_GUN, 360.0))[line % 4]
    if event.kind == SCANNED_ROBOT and line == 0:
        return FIRE, 1.0
    if event.kind == HIT_BY_BULLET and line == 0:
        return TURN, _degrees(event.bearing) - 90
    return RETURNED


@inlined
def fire_robot(robot: Record, event: Record, line: int) -> Order:
    """Stands and turns its gun, stays on what it sees, and sidesteps when hit."""
    if event.kind == MAIN:
        return TURN_GUN, 5.0
    if event.kind == SCANNED_ROBOT:
        if line == 0:
            return FIRE, 3.0 if event.distance < 50 and robot.energy > 50 else 1.0
        if line == 1:
            return SCAN, 0.0
    elif event.kind == HIT_BY_BULLET:
        if line == 0:
            return TURN, relative(90 - (_degrees(robot.heading) - math.degrees(event.heading)), 180.0)
        if line == 1:
            return AHEAD, 50 * robot.direction
        if line == 2:
            robot.direction = -robot.direction
            return SCAN, 0.0
    elif event.kind == HIT_ROBOT:
        if line == 0:
            off_target = _degrees(event.bearing) + _degrees(robot.heading) - _degrees(robot.gun_heading)
            return TURN_GUN, relative(off_target, 180.0)
        if line == 1:
            return FIRE, 3.0
    return RETURNED


@inlined
def walls(robot: Record, event: Record, line: int) -> Order:
    """Drives round the edge of the field with its gun pointing inwards."""
    if event.kind == MAIN:
        if line == 0:
            return TURN, -(_degrees(robot.heading) % 90)
        if line == 1:
            return AHEAD, state.WIDTH
        robot.peeking = line <= 3 or line % 2 == 0
        if line == 2:
            return TURN_GUN, 90.0
        return (TURN, 90.0) if line % 2 else (AHEAD, state.WIDTH)
    if event.kind == SCANNED_ROBOT:
        if line == 0:
            return FIRE, 2.0
        if line == 1 and robot.peeking:
            return SCAN, 0.0
    elif event.kind == HIT_ROBOT and line == 0:
        return AHEAD, -100.0 if abs(_degrees(event.bearing)) < 90 else 100.0
    return RETURNED


@inlined
def spin_bot(robot: Record, event: Record, line: int) -> Order:
    """Drives in a circle and fires hard."""
    if event.kind == MAIN:
        robot.speed_limit = 5.0
        state.set_turn(robot, math.radians(10_000.0))
        return AHEAD, 10_000.0
    if event.kind == SCANNED_ROBOT and line == 0:
        return FIRE, 3.0
    if event.kind == HIT_ROBOT:
        shoots = abs(_degrees(event.bearing)) < 10
        if line == 0 and shoots:
            return FIRE, 3.0
        if line == (1 if shoots else 0) and event.my_fault:
            return TURN, 10.0
    return RETURNED


@inlined
def crazy(robot: Record, event: Record, line: int) -> Order:
    """Weaves at full speed, and reverses when it runs into something."""
    if event.kind == MAIN:
        leg = line % 3
        if leg == 0:
            robot.direction = 1.0
            state.set_ahead(robot, 40_000.0)
        robot.awaits_turn = True
        return TURN, (90.0, -180.0, 180.0)[leg]
    if event.kind == SCANNED_ROBOT and line == 0:
        return FIRE, 1.0
    if event.kind == HIT_WALL or (event.kind == HIT_ROBOT and event.my_fault):
        robot.direction = -robot.direction
        state.set_ahead(robot, 40_000 * robot.direction)
    return RETURNED


@inlined
def veloci_robot(robot: Record, event: Record, line: int) -> Order:
    """Shuttles slowly ahead and faster back, by rates that only its main routine renews."""
    if event.kind == MAIN:
        if line % 64 == 0:
            robot.turn_rate, robot.speed_rate = 0.0, 4.0
        elif line % 64 == 32:
            robot.speed_rate = -6.0
        robot.speed_limit = abs(robot.speed_rate)
        state.set_ahead(robot, math.inf * robot.speed_rate)
        state.set_turn(robot, math.radians(robot.turn_rate))
        robot.gun_turn_remaining = math.radians(15.0)
        return NEXT_TICK, 0.0
    if event.kind == SCANNED_ROBOT and line == 0:
        return FIRE, 1.0
    if event.kind == HIT_BY_BULLET:
        robot.turn_rate = 5.0
    elif event.kind == HIT_WALL:
        robot.speed_rate = -robot.speed_rate
    return RETURNED


@inlined
def resume(arena: Record, robot: Record) -> None:
    """Run a robot's program until it has to wait for the next tick.

    `robot.frames` is a stack of suspended routines, each of a higher priority than the one below it.
    """
    if not robot.queued and not _is_over(robot, robot.wait):
        return
    while robot.queued and robot.events[0].tick <= arena.tick - 2:
        _drop_first(robot)
    robot.just_scanned = False
    while True:
        frame = robot.frames[robot.depth]
        if frame.wait != RUNNING:
            waiting = robot.events[0].kind if robot.queued else -1
            if waiting > frame.event.kind:
                _start_handler(arena.tick, robot)
                continue
            if waiting == frame.event.kind == SCANNED_ROBOT and frame.wait == SCAN:
                robot.depth -= 1  # the handler gives way to a fresh start of itself
                continue
            if not _is_over(robot, frame.wait):
                break
        frame.wait, amount = _run(robot, frame.event, frame.line)
        frame.line += 1
        if frame.wait != NOTHING:
            _give(robot, frame.wait, amount)
            break
        robot.depth -= 1
    robot.wait = frame.wait
    if robot.awaits_turn and robot.turn_remaining == 0:  # Crazy waits on a condition; once it holds, it forces a scan
        robot.awaits_turn, robot.sweeping = False, True


@inlined
def _give(robot: Record, order: int, amount: float) -> None:
    if order == AHEAD:
        state.set_ahead(robot, amount)
    elif order == TURN:
        state.set_turn(robot, math.radians(amount))
    elif order == TURN_GUN:
        robot.gun_turn_remaining = math.radians(amount)
    elif order == FIRE:
        state.set_fire(robot, amount)
    elif order == SCAN:
        robot.sweeping = True


@inlined
def _is_over(robot: Record, wait: int) -> bool:
    if wait == AHEAD:
        return robot.distance_remaining == 0
    if wait == TURN_GUN:
        return robot.gun_turn_remaining == 0
    if wait == TURN:
        return robot.turn_remaining == 0
    return True


@inlined
def _drop_first(robot: Record) -> None:
    robot.queued -= 1
    for place in range(robot.queued):
        robot.events[place] = robot.events[place + 1]


@inlined
def _start_handler(tick: int, robot: Record) -> None:
    event = robot.events[0]
    # A plain robot that fires now is helped: its bullet follows the bearing of this scan.
    robot.just_scanned = event.kind == SCANNED_ROBOT and event.tick == tick
    if robot.just_scanned:
        robot.assist_x, robot.assist_y = event.x, event.y
    robot.depth += 1
    frame = robot.frames[robot.depth]
    kept = frame.event  # only what the programs read: a copy of the whole would wait for the event to be written
    kept.kind, kept.bearing, kept.distance = event.kind, event.bearing, event.distance
    kept.heading, kept.my_fault = event.heading, event.my_fault
    frame.line, frame.wait = 0, RUNNING
    _drop_first(robot)


@inlined
def _run(robot: Record, event: Record, line: int) -> Order:
    if robot.program == state.SPIN_BOT:
        return spin_bot(robot, event, line)
    if robot.program == state.CRAZY:
        return crazy(robot, event, line)
    if robot.program == state.WALLS:
        return walls(robot, event, line)
    if robot.program == state.FIRE:
        return fire_robot(robot, event, line)
    if robot.program == state.MY_FIRST_ROBOT:
        return my_first_robot(robot, event, line)
    if robot.program == state.VELOCI_ROBOT:
        return veloci_robot(robot, event, line)
    return (NEXT_TICK, 0.0) if event.kind == MAIN else RETURNED  # SittingDuck
