"""From a list of robots to a battle: checking the entrants, placing them, and running their programs between ticks."""

import inspect
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.contest import Referee
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import MAX_SEED, game_seeds, uniform
from combatlab.robocode.players import samples
from combatlab.robocode.players.extra import surfer
from combatlab.robocode.players.own import Driver
from combatlab.robocode.players.paper_robot import TestRobot, check_forecasts, paper_robot
from combatlab.robocode.rules import plane, state
from combatlab.robocode.rules.state import HALF_SIZE, HEIGHT, MAX_ROBOTS, WIDTH, Memory, Record, inlined
from combatlab.robocode.rules.tick import advance, list_rivals, place_box

# In the order of their programs' numbers.
ROBOTS = ("TestRobot", "Crazy", "Fire", "MyFirstRobot", "VelociRobot", "SpinBot", "Walls", "SittingDuck", "Surfer")
_PLAIN = (state.MY_FIRST_ROBOT, state.FIRE, state.WALLS)  # the others are "advanced": walls hurt them
_PAIRS_PER_CALL = 300_000  # ticks times robots squared: about a tenth of a second, so that Ctrl-C is heard

Entrant = Any  # the name of a built-in robot, a TestRobot, a class or object with a method `act`, or a function
Robots = Iterable[Entrant]


class Battle:
    """An arena with checked robots in it. `starts` are for a battle of one round."""

    def __init__(
        self, robots: Sequence[Entrant], seed: np.uint64, starts: Any = None, referee: Referee | None = None
    ) -> None:
        # numba takes the arena's bytes from Python in a fraction of the time that so large a record would take.
        self.memory = np.zeros(state.ARENA.itemsize, np.uint8)
        self.names = names_of(robots)
        self.drivers: list[Driver] = []
        arena, referee = self.arena, referee or Referee(self.names)
        arena["size"], arena["shuffled"], arena["random"] = len(robots), True, seed
        for slot, entrant in enumerate(robots):
            robot = arena["robots"][slot]
            robot["program"] = program = state.PYTHON if in_python(entrant) else ROBOTS.index(_name(entrant))
            robot["advanced"] = program not in _PLAIN
            robot["independent"] = program in (state.TEST_ROBOT, state.SURFER, state.PYTHON)
            if program == state.TEST_ROBOT:
                robot["style"] = entrant.style()
            elif program == state.PYTHON and entrant is not None:
                self.drivers.append(Driver(entrant, slot, self.memory, self.names, seed, referee))
        if starts is not None:
            arena["has_starts"] = True
            for robot, (x, y, heading) in zip(arena["robots"], _checked_starts(self.names, starts), strict=False):
                robot["x"], robot["y"], robot["heading"] = x, y, math.radians(heading % 360)

    @property
    def arena(self) -> Record:
        return self.memory.view(state.ARENA)[0]

    def start_round(self) -> None:
        self.arena["rounds_left"] = 1
        play_on(self.memory, 0)
        for driver in self.drivers:
            driver.start_round()

    def play_tick(self) -> bool:
        """Say whether the round is still open. If not, the robots in Python have been shown how it ended."""
        for driver in self.drivers:
            driver.take_turn()
        if play_on(self.memory, 1):
            return True
        for driver in self.drivers:
            driver.take_turn()
        return False

    def play(self, rounds: int) -> Record:
        """The arena after so many rounds."""
        if self.drivers:
            for _ in range(rounds):
                self.start_round()
                while self.play_tick():
                    pass
        else:
            self.arena["rounds_left"] = rounds
            while play_on(self.memory, _PAIRS_PER_CALL // len(self.names) ** 2):
                heed_interrupt()
        return self.arena


def battle_seeds(seed: int, games: range, stream: str = "robocode") -> NDArray[np.uint64]:
    return game_seeds(check_integer("seed", seed, 0, MAX_SEED), games, stream)


def checked_robots(robots: Robots, *, outside: bool = False) -> list[Entrant]:
    """With `outside`, None stands for a robot whose orders come from outside."""
    if isinstance(robots, str | Mapping | Set) or not isinstance(robots, Iterable):
        raise InputError(f"robots must be a list, such as ['TestRobot', 'SpinBot'], not {robots!r:.80}")
    entrants = list(itertools.islice(robots, MAX_ROBOTS + 1))
    if not 2 <= len(entrants) <= MAX_ROBOTS:
        cure = "add" if len(entrants) < 2 else "remove"
        raise InputError(f"a battle takes from 2 to {MAX_ROBOTS} robots: {cure} some")
    return [None if outside and each is None else checked_entrant(each) for each in entrants]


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


def _checked_starts(names: list[str], starts: Any) -> list[list[float]]:
    try:
        table = np.array(starts, dtype=float)
    except (TypeError, ValueError, OverflowError):
        table = np.array([])
    if table.shape != (len(names), 3):
        raise InputError(f"starts must hold an (x, y, heading in degrees) for each of the {len(names)} robots")
    places = list(zip(names, table.tolist(), strict=True))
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


def in_python(entrant: Entrant) -> bool:
    return not isinstance(entrant, str | TestRobot)


def names_of(robots: Robots) -> list[str]:
    """A name that stands twice is numbered, as in "Walls (1)" and "Walls (2)"."""
    names = ["Agent" if robot is None else _name(robot) for robot in robots]
    numbered = (f"{name} ({names[: slot + 1].count(name)})" for slot, name in enumerate(names))
    return [name if names.count(name) == 1 else full for name, full in zip(names, numbered, strict=True)]


def full_name(entrant: Entrant) -> str:
    """A name that tells one TestRobot from another, such as "TestRobot(aim='linear')"."""
    if not isinstance(entrant, TestRobot) or entrant == TestRobot():
        return _name(entrant)
    changed = [f"{name}={value!r}" for name, value in vars(entrant).items() if value != getattr(TestRobot(), name)]
    return f"TestRobot({', '.join(changed)})"


def _name(entrant: Entrant) -> str:
    if isinstance(entrant, str):
        return entrant
    return entrant.__name__ if isinstance(entrant, type) or inspect.isfunction(entrant) else type(entrant).__name__


@kernel
def _set_up(arena: Record) -> None:
    """Begin a round. Scores carry on from the last one."""
    arena.tick = arena.idle_ticks = arena.bullet_count = arena.next_crossing = arena.next_forecast = 0
    arena.alive, arena.crowded = arena.size, True
    for slot in range(arena.size):
        robot = arena.robots[slot]
        arena.order[slot] = robot.slot = slot
        if not arena.has_starts:
            _place_at_random(arena, robot)
        _reset(robot)
    list_rivals(arena)


@inlined
def _place_at_random(arena: Record, robot: Record) -> None:
    robot.heading = math.tau * uniform(arena.random)
    taken = True
    while taken:
        robot.x = state.ROBOT_SIZE + uniform(arena.random) * (WIDTH - 2 * state.ROBOT_SIZE)
        robot.y = state.ROBOT_SIZE + uniform(arena.random) * (HEIGHT - 2 * state.ROBOT_SIZE)
        place_box(robot)
        taken = False
        for slot in range(robot.slot):
            taken |= plane.boxes_overlap(robot, arena.robots[slot])


@inlined
def _reset(robot: Record) -> None:
    place_box(robot)
    robot.gun_heading = robot.radar_heading = robot.last_radar_heading = robot.heading
    robot.beam_x = robot.ahead_x = math.sin(robot.heading)
    robot.beam_y = robot.ahead_y = math.cos(robot.heading)
    robot.energy, robot.gun_heat, robot.speed_limit, robot.direction = 100.0, 3.0, state.MAX_SPEED, 1.0
    robot.velocity = robot.fire_power = robot.distance_remaining = 0.0
    robot.turn_remaining = robot.gun_turn_remaining = robot.radar_turn_remaining = 0.0
    robot.alive = True
    robot.buried = robot.rammed = robot.overshooting = robot.sweeping = robot.awaits_turn = robot.peeking = False
    robot.depth = robot.queued = robot.frames[0].line = robot.pilot.due = robot.alone_until = 0
    robot.wait = robot.frames[0].wait = samples.RUNNING
    robot.turn_limit_at = math.inf
    robot.pilot.locked = robot.pilot.aimed = False
    robot.pilot.arc_left = 0.0
    robot.damage_to[:] = 0.0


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
            elif robot.alive and robot.program != state.PYTHON:
                samples.resume(arena, robot)
        advance(arena)
        arena.ticks += 1
        if arena.tick >= arena.next_forecast:
            arena.next_forecast = arena.tick + 1000
            for slot in range(arena.size):
                check_forecasts(arena, arena.robots[slot])
