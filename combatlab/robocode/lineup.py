"""From a user's list of robots and starts to an arena that is ready to play."""

import inspect
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.seeds import MAX_SEED, game_seeds
from combatlab.robocode.players.paper_robot import TestRobot
from combatlab.robocode.rules import state
from combatlab.robocode.rules.state import ARENA, HALF_SIZE, HEIGHT, MAX_ROBOTS, ROBOT_SIZE, WIDTH, Record

PROGRAMS = {
    "TestRobot": state.TEST_ROBOT,
    "Crazy": state.CRAZY,
    "Fire": state.FIRE,
    "MyFirstRobot": state.MY_FIRST_ROBOT,
    "VelociRobot": state.VELOCI_ROBOT,
    "SpinBot": state.SPIN_BOT,
    "Walls": state.WALLS,
    "SittingDuck": state.SITTING_DUCK,
}
ROBOTS = tuple(PROGRAMS)
_PLAIN = (state.MY_FIRST_ROBOT, state.FIRE, state.WALLS)  # the others are "advanced": walls hurt them

Entrant = Any  # the name of a built-in robot, a TestRobot, a class or object with a method `act`, or a function
_BUILT_IN = str | TestRobot


class Lineup:
    """Checked entrants. A name that stands twice is numbered, as in "Walls (1)" and "Walls (2)".

    With `outside`, None stands for a robot whose orders come from outside.
    """

    def __init__(self, robots: Iterable[Entrant], *, outside: bool = False) -> None:
        if isinstance(robots, str | Mapping | Set) or not isinstance(robots, Iterable):
            raise InputError(f"robots must be a list, such as ['TestRobot', 'SpinBot'], not {robots!r:.80}")
        entrants = list(itertools.islice(robots, MAX_ROBOTS + 1))
        if not 2 <= len(entrants) <= MAX_ROBOTS:
            raise InputError(
                f"a battle takes from 2 to {MAX_ROBOTS} robots: {'add' if len(entrants) < 2 else 'remove'} some"
            )
        self.entrants: list[Entrant] = [
            None if outside and entrant is None else _checked(entrant) for entrant in entrants
        ]
        self.programs = [_program(entrant) for entrant in self.entrants]
        self.python_slots = [
            slot for slot, entrant in enumerate(self.entrants) if not isinstance(entrant, _BUILT_IN | None)
        ]
        names = [_name(entrant) for entrant in self.entrants]
        counts = Counter(names)
        self.names = [
            name if counts[name] == 1 else f"{name} ({names[: slot + 1].count(name)})"
            for slot, name in enumerate(names)
        ]

    def arena(self, seed: np.uint64, *, shuffled: bool, starts: Any = None) -> Record:
        arena = np.zeros(1, ARENA)[0]
        arena["size"], arena["shuffled"], arena["random"] = len(self.names), shuffled, seed
        for robot, entrant, program in zip(arena["robots"], self.entrants, self.programs, strict=False):
            robot["program"] = program
            robot["advanced"] = program not in _PLAIN
            robot["independent"] = program in (state.TEST_ROBOT, state.PYTHON)
            if isinstance(entrant, TestRobot):
                robot["style"] = entrant.style()
        if starts is not None:
            arena["has_starts"] = True
            for robot, (x, y, heading) in zip(arena["robots"], self._checked_starts(starts), strict=False):
                robot["start_x"], robot["start_y"], robot["start_heading"] = x, y, math.radians(heading % 360)
        return arena

    def _checked_starts(self, starts: Any) -> list[list[float]]:
        try:
            table = np.array(starts, dtype=float)
        except (TypeError, ValueError, OverflowError):
            table = np.array([])
        if table.shape != (len(self.names), 3):
            raise InputError(
                f"starts must hold one (x, y, heading in degrees) for each of the {len(self.names)} robots"
            )
        places = list(zip(self.names, table.tolist(), strict=True))
        for name, (x, y, heading) in places:
            if not (HALF_SIZE <= x <= WIDTH - HALF_SIZE and HALF_SIZE <= y <= HEIGHT - HALF_SIZE):
                raise InputError(
                    f"{name} starts outside the field at ({x:g}, {y:g}): keep x from {HALF_SIZE:g} to "
                    f"{WIDTH - HALF_SIZE:g} and y from {HALF_SIZE:g} to {HEIGHT - HALF_SIZE:g}"
                )
            if not math.isfinite(heading):
                raise InputError(f"{name} starts with the heading {heading}: give a number of degrees")
        for (one, here), (other, there) in itertools.combinations(places, 2):
            if abs(here[0] - there[0]) < ROBOT_SIZE and abs(here[1] - there[1]) < ROBOT_SIZE:
                raise InputError(
                    f"the starts of {one} and {other} overlap: keep them {ROBOT_SIZE:g} apart in x or in y"
                )
        return table.tolist()


def battle_seeds(seed: int, games: range, stream: str = "robocode") -> NDArray[np.uint64]:
    return game_seeds(check_integer("seed", seed, 0, MAX_SEED), games, stream)


def full_name(entrant: Entrant) -> str:
    """A name that tells one TestRobot from another, such as "TestRobot(aim='linear')"."""
    entrant = _checked(entrant)
    if not isinstance(entrant, TestRobot) or entrant == TestRobot():
        return _name(entrant)
    changed = [f"{name}={value!r}" for name, value in vars(entrant).items() if value != getattr(TestRobot(), name)]
    return f"TestRobot({', '.join(changed)})"


def _checked(entrant: Entrant) -> Entrant:
    if isinstance(entrant, str):
        name = check_choice("robot", entrant.removeprefix("sample."), ROBOTS)
        return TestRobot() if name == "TestRobot" else name
    if entrant is TestRobot:
        return TestRobot()
    if isinstance(entrant, TestRobot) or callable(getattr(entrant, "act", None)) or inspect.isfunction(entrant):
        return entrant
    raise InputError(
        f"{entrant!r:.80} is not a robot: give a name such as 'SpinBot', or a class with a method act(self, me)"
    )


def _program(entrant: Entrant) -> int:
    if isinstance(entrant, str):
        return PROGRAMS[entrant]
    return state.TEST_ROBOT if isinstance(entrant, TestRobot) else state.PYTHON


def _name(entrant: Entrant) -> str:
    if isinstance(entrant, str):
        return entrant
    named = isinstance(entrant, type) or inspect.isfunction(entrant)
    return "Agent" if entrant is None else entrant.__name__ if named else type(entrant).__name__
