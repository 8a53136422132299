"""Robots written in Python: what they see, what they may order, and how their mistakes are reported."""

import math
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from operator import attrgetter, call, itemgetter
from typing import Any, NamedTuple

import numpy as np

from combatlab.lab.contest import PlayerError, Referee
from combatlab.lab.jit import kernel
from combatlab.robocode.rules import state
from combatlab.robocode.rules.plane import bearing_of
from combatlab.robocode.rules.state import ARENA, MAX_SPEED, Memory

_ENDLESS = 1e15  # no round lasts long enough to tell such an amount from an endless one
_NUMBERS: Any = (float, int, Real)  # Real alone would do, but is slow to check


class RobotError(PlayerError):
    """A robot written in Python raised an exception or gave an order that makes no sense."""


class Event(NamedTuple):
    """Something that happened in the last tick. Angles are degrees; what does not apply to the kind is None."""

    kind: str
    robot: str | None = None
    bearing: float | None = None
    distance: float | None = None
    heading: float | None = None
    velocity: float | None = None
    energy: float | None = None
    power: float | None = None
    my_fault: bool | None = None


_EVENT_KINDS = {
    state.ROBOT_DEATH: ("robot_death", ()),
    state.BULLET_MISSED: ("bullet_missed", ("heading", "power")),
    state.BULLET_HIT_BULLET: ("bullet_hit_bullet", ("heading", "power")),
    state.BULLET_HIT: ("bullet_hit", ("heading", "power")),
    state.HIT_ROBOT: ("hit_robot", ("bearing", "energy", "my_fault")),
    state.HIT_WALL: ("hit_wall", ("bearing",)),
    state.HIT_BY_BULLET: ("hit_by_bullet", ("bearing", "heading", "power")),
    state.SCANNED_ROBOT: ("scanned_robot", ("bearing", "distance", "heading", "velocity", "energy")),
}

# For each kind, what picks its fields from `_event`'s numbers. The last of those is None.
_PICKERS = {
    code: (kind, itemgetter(*(place if name in kept else -1 for place, name in enumerate(Event._fields) if place > 1)))
    for code, (kind, kept) in _EVENT_KINDS.items()
}


class View(NamedTuple):
    """All that a robot knows. Angles are degrees, clockwise from north; `events` come by priority, highest first.

    `result` is None until the tick that decides its round: 1 for the last alive, 0.5 if it died with the last, else 0.
    `memory` and `random` are the robot's own, and last for a battle.
    """

    tick: int
    others: int
    x: float
    y: float
    heading: float
    gun_heading: float
    radar_heading: float
    velocity: float
    energy: float
    gun_heat: float
    distance_remaining: float
    turn_remaining: float
    gun_turn_remaining: float
    radar_turn_remaining: float
    events: tuple[Event, ...]
    result: float | None
    memory: dict[Any, Any]
    random: np.random.Generator


@dataclass(slots=True)
class Orders:
    """A tick's orders. An order runs on over later ticks until it is done or replaced; None leaves it running.

    Turns are degrees to the right, and gun and radar hold their headings when what carries them turns. `fire` is a
    power from 0.1 to 3, or 0 for no shot; the bullet leaves before the gun turns, and only if the gun is cool.
    """

    ahead: float | None = None
    turn: float | None = None
    turn_gun: float | None = None
    turn_radar: float | None = None
    fire: float | None = None
    speed_limit: float | None = None


_ORDERS = tuple(Orders.__annotations__)
_amounts = attrgetter(*_ORDERS)


class Driver:
    """Runs one Python robot through one battle."""

    def __init__(self, entrant: Any, slot: int, memory: Memory, names: list[str], seed: Any, referee: Referee) -> None:
        self.entrant, self.slot, self.memory, self.referee = entrant, slot, memory, referee
        self.names = [*names, None]  # the last is NOBODY's
        self.own: tuple[Any, ...] = ({}, np.random.default_rng([int(seed), slot]))

    def start_round(self) -> None:
        self.tick, self.playing = 0, True
        program = self._guarded(call, self.entrant) if isinstance(self.entrant, type) else self.entrant
        self.act = getattr(program, "act", program)

    def take_turn(self) -> None:
        """Show the robot the last tick, and take its orders unless that tick decided its round."""
        if not self.playing:
            return
        memory, slot, events = self.memory, self.slot, []
        numbers, queued, result = _look(memory, slot)
        for place in range(queued):
            event = _event(memory, slot, place)
            kind, pick = _PICKERS[event[0]]
            events.append(tuple.__new__(Event, (kind, self.names[event[1]], *pick(event))))  # quicker than Event(...)
        self.tick, self.playing = numbers[0], result is None
        orders = self._guarded(self.act, tuple.__new__(View, (*numbers, tuple(events), result, *self.own)))
        if orders is None or result is not None:
            return
        if not isinstance(orders, Orders):
            raise self._error(f"returned {orders!r:.60}", "act must return robocode.Orders(...) or None")
        _obey(memory, slot, *map(self._checked, _ORDERS, _amounts(orders)))

    def _guarded(self, function: Callable[..., Any], argument: Any) -> Any:
        try:
            return self.referee.ask(self.slot, function, argument)
        except PlayerError as fault:
            error: Any = fault.__cause__
        calls = traceback.extract_tb(error.__traceback__)[1:]
        place = f" (line {calls[0].lineno}, in {calls[0].name})" if calls else ""
        raise self._error(f"raised {type(error).__name__}", f"{error}{place}") from error

    def _error(self, what: str, detail: str) -> Exception:
        fault = f"{what} at tick {self.tick}: {detail}"
        if self.referee.league:
            return self.referee.blame(self.slot, fault)
        return RobotError(f"robot {self.names[self.slot]} {fault}")

    def _checked(self, name: str, amount: Any) -> float:
        if amount is None:
            return math.nan
        if not isinstance(amount, _NUMBERS) or amount != amount:
            shown = "NaN" if isinstance(amount, Real) else f"{amount!r:.60}"
            raise self._error(f"returned {shown} for {name}", "an order must be a number or None")
        if amount < 0 and name in ("fire", "speed_limit"):
            raise self._error(f"returned {amount} for {name}", "it must be 0 or more")
        if abs(amount) < _ENDLESS:
            return float(amount)
        return _ENDLESS if amount > 0 else -_ENDLESS


@kernel
def _look(memory: Memory, slot: int) -> tuple[Any, int, float | None]:
    """A View's numbers, how many events it has, and its result. The events can be read until the next tick."""
    arena = memory.view(ARENA)[0]
    me = arena.robots[slot]
    queued, me.queued = me.queued, 0
    headings = math.degrees(me.heading), math.degrees(me.gun_heading), math.degrees(me.radar_heading)
    turns = math.degrees(me.turn_remaining), math.degrees(me.gun_turn_remaining), math.degrees(me.radar_turn_remaining)
    place, motion = (me.x, me.y), (me.velocity, me.energy, me.gun_heat, me.distance_remaining)
    numbers = (arena.tick, arena.alive - me.alive, *place, *headings, *motion, *turns)
    if me.alive:
        return numbers, queued, 1.0 if arena.alive == 1 else None
    return numbers, queued, 0.5 if arena.alive == 0 else 0.0


@kernel
def _event(memory: Memory, slot: int, place: int) -> tuple[Any, ...]:
    robot = memory.view(ARENA)[0].robots[slot]
    event = robot.events[place]
    bearing = bearing_of(robot, event.x, event.y) if event.kind == state.SCANNED_ROBOT else event.bearing
    seen = math.degrees(bearing), event.distance, math.degrees(event.heading), event.velocity, event.energy
    return event.kind, event.other, *seen, event.power, event.my_fault, None


@kernel
def _obey(
    memory: Memory, slot: int, ahead: float, turn: float, gun: float, radar: float, fire: float, limit: float
) -> None:
    """Give the orders that are not NaN."""
    robot = memory.view(ARENA)[0].robots[slot]
    if not math.isnan(ahead):
        state.set_ahead(robot, ahead)
    if not math.isnan(turn):
        state.set_turn(robot, math.radians(turn))
    if not math.isnan(gun):
        robot.gun_turn_remaining = math.radians(gun)
    if not math.isnan(radar):
        robot.radar_turn_remaining = math.radians(radar)
    if limit >= 0:
        robot.speed_limit = min(limit, MAX_SPEED)
    if fire > 0:
        state.set_fire(robot, fire)
