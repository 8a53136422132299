"""Rounds and battles: placing the robots, running their programs between ticks, and measuring their forecasts."""

import math

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.jit import kernel
from combatlab.lab.seeds import uniform
from combatlab.robocode.players import samples
from combatlab.robocode.players.paper_robot import paper_robot
from combatlab.robocode.rules.commands import NEXT_TICK, RESCAN, RETURNED, RUNNING, TURN_CONDITION, is_over
from combatlab.robocode.rules.events import drop_first
from combatlab.robocode.rules.motion import place_box
from combatlab.robocode.rules.plane import FULL_TURN, boxes_overlap, length
from combatlab.robocode.rules.state import (
    ARENA,
    CRAZY,
    FIRE,
    HEIGHT,
    MAIN,
    MAX_SPEED,
    MY_FIRST_ROBOT,
    PYTHON,
    ROBOT_SIZE,
    SCANNED_ROBOT,
    SPIN_BOT,
    TEST_ROBOT,
    VELOCI_ROBOT,
    WALLS,
    WIDTH,
    Record,
    inlined,
)
from combatlab.robocode.rules.tick import advance, list_the_living


def start_round(arena: Record) -> None:
    arena["alive"], arena["rounds_left"] = 0, 1
    play(arena, 0)


def play(arena: Record, ticks: int) -> None:
    play_on(memory_of(arena), ticks)


def memory_of(arena: Record) -> NDArray[np.uint8]:
    """The arena's bytes. numba takes these from Python in a fraction of the time that so large a record would take."""
    return arena.base.view(np.uint8)


@kernel
def _set_up(arena: Record) -> None:
    """Put each robot at its start, or anywhere free if the arena has none. Scores carry on from the last round."""
    arena.tick = arena.idle_ticks = arena.bullet_count = arena.next_crossing = arena.next_forecast = 0
    arena.crowded = True
    for slot in range(arena.size):
        robot = arena.robots[slot]
        arena.order[slot] = robot.slot = slot
        if arena.has_starts:
            robot.x, robot.y, robot.heading = robot.start_x, robot.start_y, robot.start_heading
            place_box(robot)
        else:
            _place_at_random(arena, robot)
        _reset(robot)
    list_the_living(arena)


@inlined
def _place_at_random(arena: Record, robot: Record) -> None:
    robot.heading = FULL_TURN * uniform(arena.random)
    taken = True
    while taken:
        robot.x = ROBOT_SIZE + uniform(arena.random) * (WIDTH - 2 * ROBOT_SIZE)
        robot.y = ROBOT_SIZE + uniform(arena.random) * (HEIGHT - 2 * ROBOT_SIZE)
        place_box(robot)
        taken = False
        for slot in range(robot.slot):
            taken |= boxes_overlap(robot, arena.robots[slot])


@inlined
def _reset(robot: Record) -> None:
    robot.gun_heading = robot.radar_heading = robot.last_radar_heading = robot.heading
    robot.beam_x = robot.ahead_x = math.sin(robot.heading)
    robot.beam_y = robot.ahead_y = math.cos(robot.heading)
    robot.energy, robot.gun_heat, robot.speed_limit, robot.direction = 100.0, 3.0, MAX_SPEED, 1.0
    robot.velocity = robot.fire_power = robot.distance_remaining = 0.0
    robot.turn_remaining = robot.gun_turn_remaining = robot.radar_turn_remaining = 0.0
    robot.alive = True
    robot.buried = robot.rammed = robot.overshooting = robot.sweeping = robot.awaits_turn = robot.peeking = False
    robot.depth = robot.queued = robot.frames[0].line = robot.pilot.due = robot.alone_until = 0
    robot.wait, robot.frames[0].wait, robot.frames[0].event.kind = RUNNING, RUNNING, MAIN
    robot.turn_limit_at = math.inf
    robot.pilot.locked = robot.pilot.aimed = False
    robot.pilot.arc_left = 0.0
    for other in range(len(robot.damage_to)):
        robot.damage_to[other] = 0.0


@kernel
def play_on(memory: NDArray[np.uint8], ticks: int) -> None:
    """Play on for at most `ticks` ticks, or until the last round is decided. Orders from Python must be in place."""
    arena = memory.view(ARENA)[0]
    last = arena.ticks + ticks
    while True:
        if arena.alive <= 1:
            if arena.rounds_left == 0:
                return
            arena.rounds_left -= 1
            _set_up(arena)
        if arena.ticks == last:
            return
        for slot in range(arena.size):
            robot = arena.robots[slot]
            if robot.alive and robot.program == TEST_ROBOT:
                paper_robot(arena, robot)
            elif robot.alive and robot.program != PYTHON and (robot.queued or is_over(robot, robot.wait)):
                _resume(arena, robot)
            if robot.awaits_turn and robot.turn_remaining == 0:
                robot.awaits_turn, robot.sweeping = False, True
        advance(arena)
        arena.ticks += 1
        if arena.tick >= arena.next_forecast:
            arena.next_forecast = arena.tick + 1000
            for slot in range(arena.size):
                _check_forecasts(arena, arena.robots[slot])


@inlined
def _resume(arena: Record, robot: Record) -> None:
    """Run a robot's program until it has to wait for the next tick.

    `robot.frames` is a stack of suspended routines, each of a higher priority than the one below it.
    """
    while robot.queued and robot.events[0].tick <= arena.tick - 2:
        drop_first(robot)
    robot.just_scanned = False
    while True:
        frame = robot.frames[robot.depth]
        if frame.wait != RUNNING:
            waiting = robot.events[0].kind if robot.queued else -1
            if waiting > frame.event.kind:
                _start_handler(arena.tick, robot)
                continue
            if waiting == frame.event.kind == SCANNED_ROBOT and frame.wait == RESCAN:
                robot.depth -= 1  # the handler gives way to a fresh start of itself
                continue
            if not is_over(robot, frame.wait):
                break
            if frame.wait == TURN_CONDITION:
                robot.awaits_turn = False
        frame.wait = _run(robot, frame.event, frame.line)
        frame.line += 1
        if frame.wait != RETURNED:
            break
        robot.depth -= 1
    robot.wait = frame.wait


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
    drop_first(robot)


@inlined
def _run(robot: Record, event: Record, line: int) -> int:
    if robot.program == SPIN_BOT:
        return samples.spin_bot(robot, event, line)
    if robot.program == CRAZY:
        return samples.crazy(robot, event, line)
    if robot.program == WALLS:
        return samples.walls(robot, event, line)
    if robot.program == FIRE:
        return samples.fire_robot(robot, event, line)
    if robot.program == MY_FIRST_ROBOT:
        return samples.my_first_robot(robot, event, line)
    if robot.program == VELOCI_ROBOT:
        return samples.veloci_robot(robot, event, line)
    return NEXT_TICK if event.kind == MAIN else RETURNED  # SittingDuck


@inlined
def _check_forecasts(arena: Record, robot: Record) -> None:
    """Measure how far each target is from where a shot expected it now. The robot is not told."""
    pilot = robot.pilot
    for place in range(pilot.due - 1, -1, -1):
        forecast = pilot.forecasts[place]
        if forecast.tick <= arena.tick:
            target = arena.robots[forecast.robot]
            if target.alive:
                robot.score.forecasts += 1
                robot.score.forecast_error += length(target.x - forecast.x, target.y - forecast.y)
            pilot.due -= 1
            pilot.forecasts[place] = pilot.forecasts[pilot.due]
        else:
            arena.next_forecast = min(arena.next_forecast, forecast.tick)
