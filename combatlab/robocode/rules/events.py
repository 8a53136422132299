"""A robot's queue of events: the oldest first, and within a tick by priority."""

from combatlab.robocode.rules.state import Record, inlined


@inlined
def post(robot: Record, tick: int, kind: int, other: int, rank: float) -> Record:
    """Put a new event in its place in the queue, and return it for the caller to fill in.

    Among a tick's events of one kind, the lower `rank` goes first. Robocode compares whole numbers, so ranks less than
    1 apart keep the order in which they came.
    """
    place = robot.queued
    while place > 0:
        ahead = robot.events[place - 1]
        if ahead.tick < tick or ahead.kind > kind or (ahead.kind == kind and ahead.rank - rank < 1):
            break
        robot.events[place] = ahead
        place -= 1
    robot.queued += 1
    event = robot.events[place]
    event.tick, event.kind, event.other, event.rank = tick, kind, other, rank
    return event


@inlined
def drop_first(robot: Record) -> None:
    robot.queued -= 1
    for place in range(robot.queued):
        robot.events[place] = robot.events[place + 1]
