"""A round that is stepped from outside, a tick at a time, with arrays for what its robots see and do."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab.lab.errors import InputError
from combatlab.lab.jit import kernel
from combatlab.robocode.arena import Battle, Robots, battle_seeds, checked_robots, names_of
from combatlab.robocode.rules import state
from combatlab.robocode.rules.plane import clamp, relative
from combatlab.robocode.rules.state import ARENA, HEIGHT, MAX_SPEED, WIDTH, Memory, Record

# Shares of the most that one tick allows, from -1 to 1. `fire` is a share of full power, and 0 or less holds fire.
ACTION = ("speed", "turn", "turn_gun", "turn_radar", "fire")

# What a robot knows, each from -1 to 1: itself, the last tick's events, and the last enemy that it scanned.
OBSERVATION = (
    *("x", "y", "heading_sin", "heading_cos", "gun_bearing", "radar_bearing"),
    *("velocity", "energy", "gun_heat", "others"),
    *("hit_by_bullet", "bullet_hit", "hit_wall", "hit_robot"),
    *("scan_freshness", "enemy_distance", "enemy_bearing", "enemy_from_gun", "enemy_from_radar"),
    *("enemy_velocity_across", "enemy_velocity_away", "enemy_energy"),
)
LOW, HIGH = (np.full(len(OBSERVATION), bound, np.float32) for bound in (-1, 1))

_EVENTS = (state.HIT_BY_BULLET, state.BULLET_HIT, state.HIT_WALL, state.HIT_ROBOT)
_FIRST_EVENT, _FIRST_OF_ENEMY = OBSERVATION.index("hit_by_bullet"), OBSERVATION.index("scan_freshness")
_TOP_ENERGY = 200.0  # hits pay back, so energy can pass the 100 of the start; more than this reads as 1

Numbers = NDArray[np.float64]
Seen = NDArray[np.float32]
Flags = NDArray[np.bool_]
Slots = NDArray[np.int64]


class Round:
    """`robots` are as for `battle`, and each None among them is driven through `step`. `driven` names those."""

    def __init__(self, robots: Robots, starts: Any = None) -> None:
        self._robots, self._starts = checked_robots(robots, outside=True), starts
        self._slots = np.flatnonzero([robot is None for robot in self._robots])
        if not len(self._slots):
            raise InputError("no robot is driven from outside: put None in its place, as in [None, 'SpinBot']")
        self.names = names_of(self._robots)
        self.driven = [self.names[slot] for slot in self._slots]
        self.reset(0)

    def reset(self, seed: int) -> Seen:
        """Start the first round of this seed's battle, and return a row of observations for each driven robot."""
        self._battle = Battle(self._robots, battle_seeds(seed, range(1))[0], self._starts)
        self._battle.start_round()
        self._points = np.zeros(len(self._slots))
        self.over = False
        return self._look()[0]

    def step(self, actions: ArrayLike) -> tuple[Seen, Numbers, Flags]:
        """Play a tick with a row of `ACTION` for each driven robot.

        Returns the observations, the points that each robot gained, and whether its round is over.
        """
        if self.over:
            raise InputError("the round is over: call reset")
        try:
            given = np.ascontiguousarray(actions, np.float64)
        except (TypeError, ValueError, OverflowError):
            given = np.array([])
        if given.shape != (len(self._slots), len(ACTION)):
            raise InputError(f"actions must be {len(self._slots)} by {len(ACTION)} numbers, not {actions!r:.80}")
        if not _obey(self._battle.memory, self._slots, given):
            raise InputError("an action is NaN: give numbers from -1 to 1")
        self.over = not self._battle.play_tick()
        return self._look()

    def _look(self) -> tuple[Seen, Numbers, Flags]:
        count = len(self._slots)
        seen, gains, done = np.zeros((count, len(OBSERVATION)), np.float32), np.empty(count), np.empty(count, np.bool_)
        _observe(self._battle.memory, self._slots, self._points, seen, gains, done)
        return seen, gains, done

    @property
    def tick(self) -> int:
        return int(self._battle.arena["tick"])

    def result(self, index: int) -> float | None:
        """For `driven[index]`: 1 if it is the last alive, 0.5 if it died with the last, 0 if before, and else None."""
        robot = self._battle.arena["robots"][self._slots[index]]
        if robot["alive"]:
            return 1.0 if self.over else None
        return 0.5 if robot["score"]["firsts"] else 0.0


@kernel
def _obey(memory: Memory, slots: Slots, actions: Numbers) -> bool:
    """Give the orders, unless one of them is NaN."""
    for action in actions.flat:
        if math.isnan(action):
            return False
    for row in range(len(slots)):
        robot = memory.view(ARENA)[0].robots[slots[row]]
        if robot.alive:
            speed = clamp(actions[row, 0], -1.0, 1.0)
            robot.speed_limit = abs(speed) * MAX_SPEED
            state.set_ahead(robot, math.copysign(math.inf, speed))
            state.set_turn(robot, clamp(actions[row, 1], -1.0, 1.0) * state.MAX_TURN)
            robot.gun_turn_remaining = clamp(actions[row, 2], -1.0, 1.0) * state.MAX_GUN_TURN
            robot.radar_turn_remaining = clamp(actions[row, 3], -1.0, 1.0) * state.MAX_RADAR_TURN
            if actions[row, 4] > 0:
                state.set_fire(robot, actions[row, 4] * state.MAX_POWER)
    return True


@kernel
def _observe(memory: Memory, slots: Slots, points: Numbers, seen: Seen, gains: Numbers, done: Flags) -> None:
    """Fill the last three arrays, and bring `points` up to date."""
    arena = memory.view(ARENA)[0]
    for row in range(len(slots)):
        robot, own = arena.robots[slots[row]], seen[row]
        score = robot.score
        total = score.survival + score.last_survivor_bonus + score.bullet_damage + score.bullet_bonus
        total += score.ram_damage + score.ram_bonus
        gains[row], points[row] = total - points[row], total
        done[row] = arena.alive <= 1 or not robot.alive
        own[0], own[1], own[2], own[3] = 2 * robot.x / WIDTH - 1, 2 * robot.y / HEIGHT - 1, robot.ahead_x, robot.ahead_y
        own[4] = relative(robot.gun_heading - robot.heading) / math.pi
        own[5] = relative(robot.radar_heading - robot.heading) / math.pi
        own[6], own[7] = robot.velocity / MAX_SPEED, min(robot.energy / _TOP_ENERGY, 1.0)
        own[8], own[9] = robot.gun_heat / 3, (arena.alive - robot.alive) / (arena.size - 1)
        _take_events(robot, own[_FIRST_EVENT:])
        if robot.pilot.locked:
            _describe_enemy(arena.tick, robot, own[_FIRST_OF_ENEMY:])


@kernel
def _take_events(robot: Record, flags: Seen) -> None:
    pilot, target = robot.pilot, robot.pilot.target
    for place in range(robot.queued):
        event = robot.events[place]
        for flag, kind in enumerate(_EVENTS):
            flags[flag] = flags[flag] or event.kind == kind
        if event.kind == state.ROBOT_DEATH and event.other == target.robot:
            pilot.locked = False
        elif event.kind == state.SCANNED_ROBOT and not (pilot.locked and target.tick == event.tick):  # the nearest
            pilot.locked, target.tick, target.robot, target.energy = True, event.tick, event.other, event.energy
            target.x, target.y, target.heading, target.velocity = event.x, event.y, event.heading, event.velocity
    robot.queued = 0


@kernel
def _describe_enemy(tick: int, robot: Record, own: Seen) -> None:
    target = robot.pilot.target
    direction = math.atan2(target.x - robot.x, target.y - robot.y)
    own[0] = 1 / (1 + tick - target.tick)
    own[1] = math.hypot(target.x - robot.x, target.y - robot.y) / math.hypot(WIDTH, HEIGHT)
    for place, heading in enumerate((robot.heading, robot.gun_heading, robot.radar_heading)):
        own[2 + place] = relative(direction - heading) / math.pi
    own[5] = target.velocity * math.sin(target.heading - direction) / MAX_SPEED
    own[6] = target.velocity * math.cos(target.heading - direction) / MAX_SPEED
    own[7] = min(target.energy / _TOP_ENERGY, 1.0)
