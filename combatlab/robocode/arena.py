"""From a list of robots to a battle: checking the entrants, placing them, and running their programs between ticks."""

import inspect
import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.contest import Referee
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import MAX_SEED, game_seeds, uniform
from combatlab.robocode.players import samples
from combatlab.robocode.players.extra.surfer import surfer
from combatlab.robocode.players.own import Driver
from combatlab.robocode.players.paper_robot import TestRobot, check_forecasts, paper_robot
from combatlab.robocode.rules import state
from combatlab.robocode.rules.motion import RUNNING, is_over, place_box
from combatlab.robocode.rules.plane import FULL_TURN, boxes_overlap
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, MAX_ROBOTS, WIDTH, Memory, Record, inlined
from combatlab.robocode.rules.tick import advance, list_the_living

# In the order of their programs' numbers.
ROBOTS = ("TestRobot", "Crazy", "Fire", "MyFirstRobot", "VelociRobot", "SpinBot", "Walls", "SittingDuck", "Surfer")
_PLAIN = (state.MY_FIRST_ROBOT, state.FIRE, state.WALLS)  # the others are "advanced": walls hurt them

Entrant = Any  # the name of a built-in robot, a TestRobot, a class or object with a method `act`, or a function
_PAIRS_PER_CALL = 300_000  # ticks times robots squared: about a tenth of a second, so that Ctrl-C is heard


class Lineup:
    """Checked entrants. A name that stands twice is numbered, as in "Walls (1)" and "Walls (2)".

    With `outside`, None stands for a robot whose orders come from outside.
    """

    def __init__(self, robots: Iterable[Entrant], *, outside: bool = False) -> None:
        if isinstance(robots, str | Mapping | Set) or not isinstance(robots, Iterable):
            raise InputError(f"robots must be a list, such as ['TestRobot', 'SpinBot'], not {robots!r:.80}")
        entrants = list(itertools.islice(robots, MAX_ROBOTS + 1))
        if not 2 <= len(entrants) <= MAX_ROBOTS:
            cure = "add" if len(entrants) < 2 else "remove"
            raise InputError(f"a battle takes from 2 to {MAX_ROBOTS} robots: {cure} some")
        self.entrants = [None if outside and each is None else checked_entrant(each) for each in entrants]
        names = [_name(entrant) for entrant in self.entrants]
        numbered = (f"{name} ({names[: slot + 1].count(name)})" for slot, name in enumerate(names))
        self.names = [name if names.count(name) == 1 else full for name, full in zip(names, numbered, strict=True)]

    def arena(self, seed: np.uint64, *, shuffled: bool, starts: Any = None) -> Record:
        arena = np.zeros(1, state.ARENA)[0]
        arena["size"], arena["shuffled"], arena["random"] = len(self.names), shuffled, seed
        for robot, entrant in zip(arena["robots"], self.entrants, strict=False):
            robot["program"] = program = state.PYTHON if in_python(entrant) else ROBOTS.index(_name(entrant))
            robot["advanced"] = program not in _PLAIN
            robot["independent"] = program in (state.TEST_ROBOT, state.SURFER, state.PYTHON)
            if isinstance(entrant, TestRobot):
                robot["style"] = entrant.style()
        if starts is not None:
            arena["has_starts"] = True
            for robot, (x, y, heading) in zip(arena["robots"], self._checked_starts(starts), strict=False):
                robot["start_x"], robot["start_y"], robot["start_heading"] = x, y, math.radians(heading % 360)
        return arena

    def drivers(self, arena: Record, seed: np.uint64, referee: Referee | None = None) -> list[Driver]:
        shared = memory_of(arena), self.names, seed, referee or Referee(self.names)
        own = [(robot, slot) for slot, robot in enumerate(self.entrants) if robot is not None and in_python(robot)]
        return [Driver(robot, slot, *shared) for robot, slot in own]

    def play(self, rounds: int, seed: np.uint64, referee: Referee | None = None) -> Record:
        """The arena at the end of a battle."""
        arena = self.arena(seed, shuffled=True)
        if drivers := self.drivers(arena, seed, referee):
            for _ in range(rounds):
                deque(round_by_ticks(arena, drivers), 0)
        else:
            arena["rounds_left"] = rounds
            while play_on(memory_of(arena), _PAIRS_PER_CALL // len(self.names) ** 2):
                heed_interrupt()
        return arena

    def _checked_starts(self, starts: Any) -> list[list[float]]:
        try:
            table = np.array(starts, dtype=float)
        except (TypeError, ValueError, OverflowError):
            table = np.array([])
        if table.shape != (len(self.names), 3):
            raise InputError(f"starts must hold an (x, y, heading in degrees) for each of the {len(self.names)} robots")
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
            if max(abs(here[0] - there[0]), abs(here[1] - there[1])) < (size := state.ROBOT_SIZE):
                raise InputError(f"the starts of {one} and {other} overlap: keep them {size:g} apart in x or y")
        return table.tolist()


def battle_seeds(seed: int, games: range, stream: str = "robocode") -> NDArray[np.uint64]:
    return game_seeds(check_integer("seed", seed, 0, MAX_SEED), games, stream)


def in_python(entrant: Entrant) -> bool:
    return not isinstance(entrant, str | TestRobot)


def full_name(entrant: Entrant) -> str:
    """A name that tells one TestRobot from another, such as "TestRobot(aim='linear')"."""
    if not isinstance(entrant, TestRobot) or entrant == TestRobot():
        return _name(entrant)
    changed = [f"{name}={value!r}" for name, value in vars(entrant).items() if value != getattr(TestRobot(), name)]
    return f"TestRobot({', '.join(changed)})"


def checked_entrant(entrant: Entrant) -> Entrant:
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


def _name(entrant: Entrant) -> str:
    if isinstance(entrant, str):
        return entrant
    named = isinstance(entrant, type) or inspect.isfunction(entrant)
    return "Agent" if entrant is None else entrant.__name__ if named else type(entrant).__name__


def memory_of(arena: Record) -> Memory:
    """The arena's bytes. numba takes these from Python in a fraction of the time that so large a record would take."""
    return arena.base.view(np.uint8)


def start_round(arena: Record, drivers: Iterable[Driver] = ()) -> None:
    arena["alive"], arena["rounds_left"] = 0, 1
    play_on(memory_of(arena), 0)
    for driver in drivers:
        driver.start_round()


def round_by_ticks(arena: Record, drivers: list[Driver]) -> Iterator[None]:
    """Play a round, pausing at its start and after each tick."""
    start_round(arena, drivers)
    memory, undecided = memory_of(arena), True
    while True:
        yield
        for driver in drivers:
            driver.take_turn()
        if not undecided:
            return
        undecided = play_on(memory, 1)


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
        robot.x = state.ROBOT_SIZE + uniform(arena.random) * (WIDTH - 2 * state.ROBOT_SIZE)
        robot.y = state.ROBOT_SIZE + uniform(arena.random) * (HEIGHT - 2 * state.ROBOT_SIZE)
        place_box(robot)
        taken = False
        for slot in range(robot.slot):
            taken |= boxes_overlap(robot, arena.robots[slot])


@inlined
def _reset(robot: Record) -> None:
    robot.gun_heading = robot.radar_heading = robot.last_radar_heading = robot.heading
    robot.beam_x = robot.ahead_x = math.sin(robot.heading)
    robot.beam_y = robot.ahead_y = math.cos(robot.heading)
    robot.energy, robot.gun_heat, robot.speed_limit, robot.direction = 100.0, 3.0, state.MAX_SPEED, 1.0
    robot.velocity = robot.fire_power = robot.distance_remaining = 0.0
    robot.turn_remaining = robot.gun_turn_remaining = robot.radar_turn_remaining = 0.0
    robot.alive = True
    robot.buried = robot.rammed = robot.overshooting = robot.sweeping = robot.awaits_turn = robot.peeking = False
    robot.depth = robot.queued = robot.frames[0].line = robot.pilot.due = robot.alone_until = 0
    robot.wait, robot.frames[0].wait, robot.frames[0].event.kind = RUNNING, RUNNING, state.MAIN
    robot.turn_limit_at = math.inf
    robot.pilot.locked = robot.pilot.aimed = False
    robot.pilot.arc_left = 0.0
    for other in range(len(robot.damage_to)):
        robot.damage_to[other] = 0.0


@kernel
def play_on(memory: Memory, ticks: int) -> bool:
    """Play at most `ticks` ticks, and say whether the last round is still open. Orders from Python must be in place."""
    arena = memory.view(state.ARENA)[0]
    last = arena.ticks + ticks
    while True:
        if arena.alive <= 1:
            if arena.rounds_left == 0:
                return False
            arena.rounds_left -= 1
            _set_up(arena)
        if arena.ticks == last:
            return True
        for slot in range(arena.size):
            robot = arena.robots[slot]
            if robot.alive and robot.program == state.TEST_ROBOT:
                paper_robot(arena, robot)
            elif robot.alive and robot.program == state.SURFER:
                surfer(arena, robot)
            elif robot.alive and robot.program != state.PYTHON and (robot.queued or is_over(robot, robot.wait)):
                samples.resume(arena, robot)
            if robot.awaits_turn and robot.turn_remaining == 0:
                robot.awaits_turn, robot.sweeping = False, True
        advance(arena)
        arena.ticks += 1
        if arena.tick >= arena.next_forecast:
            arena.next_forecast = arena.tick + 1000
            for slot in range(arena.size):
                check_forecasts(arena, arena.robots[slot])
