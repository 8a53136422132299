"""Robots written in Python: what they see, what they may order, and how their mistakes are reported."""

import math
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, NamedTuple

from combatlab.lab.contest import PlayerError
from combatlab.robocode.rules import state
from combatlab.robocode.rules.commands import set_ahead, set_fire, set_turn
from combatlab.robocode.rules.plane import bearing_of
from combatlab.robocode.rules.state import MAX_SPEED, Record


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


class View(NamedTuple):
    """All that a robot knows. Angles are degrees, clockwise from north; `events` come by priority, highest first."""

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


_ORDER_NAMES = tuple(field.name for field in fields(Orders))
_ANGLE_ENDINGS = ("heading", "bearing", "turn_remaining")
_ANGLES = [name.endswith(_ANGLE_ENDINGS) for name in View._fields[2:-1]]


class Driver:
    """Runs one Python robot for one round."""

    def __init__(self, entrant: Any, arena: Record, slot: int, names: Sequence[str]) -> None:
        self.slot, self.names, self.name = slot, names, names[slot]
        self.attach(arena)
        program = self._guarded(entrant) if isinstance(entrant, type) else entrant
        self.act = getattr(program, "act", program)

    def attach(self, arena: Record) -> None:
        self.arena, self.robot = arena, arena["robots"][self.slot]
        self.own = self.robot[list(View._fields[2:-1])]

    def take_turn(self) -> None:
        if self.robot["alive"]:
            orders = self._guarded(self.act, self._view())
            if orders is not None:
                self._obey(self._checked(orders))

    def _guarded(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            calls = traceback.extract_tb(error.__traceback__)[1:]
            place = f" (line {calls[0].lineno}, in {calls[0].name})" if calls else ""
            raise self._error(f"raised {type(error).__name__}", f"{error}{place}") from error

    def _error(self, what: str, detail: str) -> RobotError:
        return RobotError(f"robot {self.name} {what} at tick {self.arena['tick']}: {detail}")

    def _view(self) -> View:
        robot = self.robot
        events = tuple(self._event(event) for event in robot["events"][: robot["queued"]])
        robot["queued"] = 0
        own = (math.degrees(value) if angle else value for value, angle in zip(self.own.item(), _ANGLES, strict=True))
        return View._make((int(self.arena["tick"]), int(self.arena["alive"]) - 1, *own, events))

    def _event(self, event: Record) -> Event:
        kind, details = _EVENT_KINDS[event["kind"]]
        other = self.names[event["other"]] if event["other"] >= 0 else None
        if event["kind"] == state.SCANNED_ROBOT:
            event["bearing"] = bearing_of(self.robot, event["x"], event["y"])
        return Event(kind, other, **{name: _in_user_units(event, name) for name in details})

    def _checked(self, orders: object) -> dict[str, float]:
        if not isinstance(orders, Orders):
            raise self._error(f"returned {orders!r:.60}", "act must return robocode.Orders(...) or None")
        given = {name: value for name in _ORDER_NAMES if (value := getattr(orders, name)) is not None}
        for name, value in given.items():
            if not isinstance(value, Real) or value != value:
                shown = "NaN" if isinstance(value, Real) else f"{value!r:.60}"
                raise self._error(f"returned {shown} for {name}", "an order must be a number or None")
            if name in ("fire", "speed_limit") and value < 0:
                raise self._error(f"returned {value} for {name}", "it must be 0 or more")
        # No round lasts long enough to tell such an amount from an endless one.
        return {name: float(max(-1e15, min(value, 1e15))) for name, value in given.items()}

    def _obey(self, orders: dict[str, float]) -> None:
        robot = self.robot
        if "ahead" in orders:
            set_ahead(robot, orders["ahead"])
        if "turn" in orders:
            set_turn(robot, math.radians(orders["turn"]))
        if "turn_gun" in orders:
            robot["gun_turn_remaining"] = math.radians(orders["turn_gun"])
        if "turn_radar" in orders:
            robot["radar_turn_remaining"] = math.radians(orders["turn_radar"])
        if "speed_limit" in orders:
            robot["speed_limit"] = min(orders["speed_limit"], MAX_SPEED)
        if orders.get("fire"):
            set_fire(robot, orders["fire"])


def _in_user_units(record: Record, name: str) -> Any:
    value = record[name].item()
    return math.degrees(value) if name.endswith(_ANGLE_ENDINGS) else value
