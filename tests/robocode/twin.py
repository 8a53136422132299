"""Robocode's rules and the sample robots in plain Python: the arena's twin, written to be read.

It shares no code with the kernels and takes other routes: programs are generators, handlers nest by recursion, and the
radar works in angles. Robots move in the order given and bullets in the order fired.
"""

import math
from dataclasses import dataclass
from math import atan2, cos, degrees, pi, radians, sin

import numpy as np

PRIORITY = {
    "death": 70,
    "missed": 60,
    "bullet_hit_bullet": 55,
    "bullet_hit": 50,
    "hit_robot": 40,
    "hit_wall": 30,
    "hit_by_bullet": 20,
    "scan": 10,
}
POINTS = ["survival", "last_survivor_bonus", "bullet_damage", "bullet_bonus", "ram_damage", "ram_bonus"]


def absolute(angle):
    angle = math.fmod(angle, 2 * pi)
    return angle if angle >= 0 else angle + 2 * pi


def relative(angle, half=pi):
    angle = math.fmod(angle, 2 * half)
    return angle - 2 * half if angle >= half else angle + 2 * half if angle < -half else angle


def clamp(value, low, high):
    return max(low, min(value, high))


def new_velocity(v, distance, limit):
    if distance < 0:
        return -new_velocity(-v, -distance, limit)
    goal = limit
    if distance < math.inf:
        t = max(1, math.ceil((math.sqrt(4 * distance + 1) - 1) / 2))
        goal = min(limit, 2 * (t - 1) + (distance - t * (t - 1)) / t)
    if v >= 0:
        return max(v - 2, min(goal, v + 1))
    return max(v - 1, min(goal, v + (2 * min(1, -v / 2) + max(0, 1 + v / 2))))


def segment_hits_box(start, end, corner):
    """By the slab method."""
    enter, leave = 0, 1
    for a, b, low in zip(start, end, corner, strict=True):
        if a == b:
            if not low <= a <= low + 36:
                return False
        else:
            near, far = sorted([(low - a) / (b - a), (low + 36 - a) / (b - a)])
            enter, leave = max(enter, near), min(leave, far)
    return enter <= leave


def segments_cross(a, b, c, d):
    def side(p, q, r):
        return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

    return side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0


@dataclass
class Event:
    kind: str
    tick: int
    rank: float = 0
    bearing: float = 0
    heading: float = 0
    my_fault: bool = False


@dataclass(eq=False)
class Bullet:
    owner: "Robot"
    power: float
    heading: float
    at: tuple
    was: tuple
    flying: bool = True


class Restart(Exception):
    """A scan handler that asked for a scan has seen a robot."""


class Robot:
    """A subclass's `run` and `on_<event>` are generators, which yield once for each tick that they wait."""

    advanced = False

    def __init__(self, x, y, heading):
        self.x, self.y = x, y
        self.heading = self.gun = self.radar = radians(heading)
        self.velocity, self.energy, self.heat, self.limit = 0.0, 100.0, 3.0, 8.0
        self.to_go = self.to_turn = self.gun_to_turn = 0.0
        self.alive, self.died_at, self.tick = True, math.inf, 0
        self.rammed = self.overshooting = self.wants_scan = self.aligned = self.restartable = False
        self.shot = self.latest = self.condition = None
        self.events, self.priority, self.dealt = [], 0, {}
        self.score = dict.fromkeys([*POINTS, "firsts", "seconds", "thirds"], 0)
        self.place_box()
        self.program = self.run()

    def place_box(self):
        self.corner = (float(np.float32(self.x - 18)), float(np.float32(self.y - 18)))

    def execute(self):
        if self.condition and self.condition():
            self.condition, self.wants_scan = None, True
        yield
        self.events = [event for event in self.events if event.tick > self.tick - 2]
        self.events.sort(key=lambda event: (event.tick, -PRIORITY[event.kind], event.rank))
        while self.events and PRIORITY[self.events[0].kind] >= self.priority:
            if PRIORITY[self.events[0].kind] == self.priority:
                if self.restartable and self.events[0].kind == "scan":
                    self.restartable = False
                    raise Restart
                break
            self.latest = event = self.events.pop(0)
            outer, self.priority = self.priority, PRIORITY[event.kind]
            try:
                yield from getattr(self, f"on_{event.kind}", lambda event: ())(event) or ()
            except Restart:
                self.latest = None
            self.priority = outer

    def until(self, done):
        yield from self.execute()
        while not done():
            yield from self.execute()

    def set_ahead(self, distance):
        if self.energy:
            self.to_go = distance

    def set_turn(self, angle):
        if self.energy:
            self.to_turn = radians(angle)

    def ahead(self, distance):
        self.set_ahead(distance)
        yield from self.until(lambda: self.to_go == 0)

    def turn(self, angle):
        self.set_turn(angle)
        yield from self.until(lambda: self.to_turn == 0)

    def turn_gun(self, angle):
        self.gun_to_turn = radians(angle)
        yield from self.until(lambda: self.gun_to_turn == 0)

    def fire(self, power):
        if self.heat == 0 and self.energy:
            seen = self.latest
            helped = not self.advanced and seen and seen.kind == "scan" and seen.tick == self.tick and self.aligned
            self.shot = min(power, self.energy), absolute(self.heading + seen.bearing) if helped else self.gun
        yield from self.execute()

    def scan(self):
        self.wants_scan = True
        if self.priority == PRIORITY["scan"]:
            self.restartable = True
        yield from self.execute()
        if self.priority == PRIORITY["scan"]:
            self.restartable = False


class SittingDuck(Robot):
    advanced = True

    def run(self):
        yield from self.until(lambda: False)


class MyFirstRobot(Robot):
    def run(self):
        while True:
            for distance in (100, -100):
                yield from self.ahead(distance)
                yield from self.turn_gun(360)

    def on_scan(self, event):
        yield from self.fire(1)

    def on_hit_by_bullet(self, event):
        yield from self.turn(event.bearing * 180 / pi - 90)


class Fire(Robot):
    sidestep = 50

    def run(self):
        while True:
            yield from self.turn_gun(5)

    def on_scan(self, event):
        yield from self.fire(3 if event.rank < 50 and self.energy > 50 else 1)
        yield from self.scan()

    def on_hit_by_bullet(self, event):
        yield from self.turn(relative(90 - (self.heading * 180 / pi - degrees(event.heading)), 180))
        yield from self.ahead(self.sidestep)
        self.sidestep *= -1
        yield from self.scan()

    def on_hit_robot(self, event):
        yield from self.turn_gun(
            relative(event.bearing * 180 / pi + self.heading * 180 / pi - self.gun * 180 / pi, 180)
        )
        yield from self.fire(3)


class Walls(Robot):
    peeking = False

    def run(self):
        yield from self.turn(-(self.heading * 180 / pi % 90))
        yield from self.ahead(800)
        self.peeking = True
        yield from self.turn_gun(90)
        while True:
            yield from self.turn(90)
            self.peeking = True
            yield from self.ahead(800)
            self.peeking = False

    def on_scan(self, event):
        yield from self.fire(2)
        if self.peeking:
            yield from self.scan()

    def on_hit_robot(self, event):
        yield from self.ahead(-100 if abs(degrees(event.bearing)) < 90 else 100)


class SpinBot(Robot):
    advanced = True

    def run(self):
        self.limit = 5
        while True:
            self.set_turn(10_000)
            yield from self.ahead(10_000)

    def on_scan(self, event):
        yield from self.fire(3)

    def on_hit_robot(self, event):
        if abs(degrees(event.bearing)) < 10:
            yield from self.fire(3)
        if event.my_fault:
            yield from self.turn(10)


class Crazy(Robot):
    advanced = True

    def run(self):
        while True:
            self.way = 1
            self.set_ahead(40_000)
            for angle in (90, -180, 180):
                self.set_turn(angle)
                self.condition = lambda: self.to_turn == 0
                yield from self.until(self.condition)
                self.condition = None

    def on_scan(self, event):
        yield from self.fire(1)

    def on_hit_wall(self, event):
        self.way *= -1
        self.set_ahead(40_000 * self.way)

    def on_hit_robot(self, event):
        if event.my_fault:
            self.on_hit_wall(event)


class VelociRobot(Robot):
    advanced = True

    def run(self):
        while True:
            self.swerve = 0
            for self.rate in (4, -6):
                for _ in range(32):
                    self.limit, self.gun_to_turn = abs(self.rate), radians(15)
                    self.set_ahead(math.copysign(math.inf, self.rate))
                    self.set_turn(self.swerve)
                    yield from self.execute()

    def on_scan(self, event):
        yield from self.fire(1)

    def on_hit_by_bullet(self, event):
        self.swerve = 5

    def on_hit_wall(self, event):
        self.rate *= -1


ROBOTS = {kind.__name__: kind for kind in Robot.__subclasses__()}


class Round:
    def __init__(self, names, starts):
        self.robots = [ROBOTS[name](*start) for name, start in zip(names, starts, strict=True)]
        self.bullets, self.tick, self.idle, self.lost = [], 0, 0, 0.0

    def play(self):
        """Every robot's state on every tick."""
        rows = self.states()
        while len(self.alive()) > 1:
            self.step()
            rows += self.states()
        return rows

    def states(self):
        return [(r.x, r.y, r.heading, r.gun, r.radar, r.velocity, r.energy, r.heat) for r in self.robots]

    def alive(self, but=None):
        return [robot for robot in self.robots if robot.alive and robot is not but]

    def tell(self, robot, kind, **details):
        robot.events.append(Event(kind, self.tick, **details))

    def step(self):
        for robot in self.alive():
            robot.tick = self.tick
            next(robot.program)
        self.tick += 1
        for robot in self.alive():
            self.shoot(robot)
        for bullet in self.bullets:
            if bullet.flying:
                self.fly(bullet)
        self.bullets = [bullet for bullet in self.bullets if bullet.flying]
        stalled = self.idle > 450
        for robot in self.robots:
            if robot.alive:
                self.move(robot, stalled)
        for robot in self.alive():
            self.sweep(robot)
        self.score_deaths()
        self.idle += 1

    def count(self, loss):
        self.lost += loss
        while self.lost >= 10:
            self.lost, self.idle = self.lost - 10, 0

    def drain(self, robot, loss, counts=True, least=0.01):
        before, robot.energy = robot.energy, robot.energy - loss
        if counts:
            self.count(before - robot.energy)
        if robot.energy < least:
            robot.energy = robot.to_go = robot.to_turn = 0

    def kill(self, robot):
        self.count(10)
        robot.alive, robot.died_at = False, self.tick

    def hurt(self, robot, victim, damage, credit, bonus, share):
        robot.dealt[victim] = robot.dealt.get(victim, 0) + credit
        self.drain(victim, damage)
        if victim.energy == 0:
            self.kill(victim)
            robot.score[bonus] += share * robot.dealt[victim]

    def shoot(self, robot):
        if robot.shot:
            (power, heading), robot.shot = robot.shot, None
            self.drain(robot, power)
            robot.heat += 1 + power / 5
            self.bullets.append(Bullet(robot, power, heading, (robot.x, robot.y), (robot.x, robot.y)))

    def fly(self, bullet):
        owner, power, speed = bullet.owner, bullet.power, 20 - 3 * bullet.power
        bullet.was = bullet.at
        x, y = bullet.at = bullet.at[0] + speed * sin(bullet.heading), bullet.at[1] + speed * cos(bullet.heading)
        bullet.flying = False
        if not (3 < x < 797 and 3 < y < 597):
            return self.tell(owner, "missed")
        for victim in self.alive(but=owner):
            if segment_hits_box(bullet.was, bullet.at, victim.corner):
                damage = 4 * power + 2 * max(0, power - 1)
                owner.score["bullet_damage"] += min(damage, victim.energy)
                self.hurt(owner, victim, damage, min(damage, victim.energy), "bullet_bonus", 0.2)
                if owner.died_at >= self.tick:
                    owner.energy += 3 * power
                bearing = relative(bullet.heading + pi - victim.heading)
                self.tell(victim, "hit_by_bullet", bearing=bearing, heading=bullet.heading)
                return self.tell(owner, "bullet_hit")
        for other in self.bullets:
            if other.flying and other.owner is not owner and segments_cross(bullet.was, bullet.at, other.was, other.at):
                other.flying = False
                self.tell(other.owner, "bullet_hit_bullet")
                return self.tell(owner, "bullet_hit_bullet")
        bullet.flying = True

    def move(self, robot, stalled):
        robot.heat = max(0, robot.heat - 0.1)
        robot.before = robot.x, robot.y, robot.heading, robot.gun, robot.radar
        self.turn(robot)
        self.drive(robot)
        self.hit_wall(robot)
        robot.rammed = False
        for other in self.alive(but=robot):
            if all(abs(a - b) < 36 for a, b in zip(robot.corner, other.corner, strict=True)):
                self.ram(robot, other)
        if stalled and robot.energy == 0:
            self.kill(robot)
        elif stalled:
            self.drain(robot, 0.1, counts=False, least=0.1)

    def turn(self, robot):
        if robot.to_turn and not robot.rammed:
            most = (0.4 + 0.6 * (1 - abs(robot.velocity) / 8)) * radians(10)
            turn = clamp(robot.to_turn, -most, most)
            robot.to_turn -= turn
            robot.heading, robot.gun, robot.radar = absolute(robot.heading + turn), robot.gun + turn, robot.radar + turn
            for quarter in range(5):
                if robot.to_turn == 0 and abs(robot.heading - quarter * pi / 2) < 1e-5:
                    robot.heading = quarter % 4 * pi / 2
        turn = clamp(robot.gun_to_turn, -radians(20), radians(20))
        robot.gun_to_turn -= turn
        robot.gun, robot.radar = absolute(robot.gun + turn), absolute(robot.radar + turn)

    def drive(self, robot):
        v = robot.velocity = new_velocity(robot.velocity, robot.to_go, robot.limit)
        if robot.overshooting and abs(v) < 1e-5:
            robot.to_go, robot.overshooting = 0, False
        if not robot.to_go * v < 0:
            robot.overshooting = sum(max(0, abs(v) - braked) for braked in (2, 4, 6)) > abs(robot.to_go)
        robot.to_go -= v
        if v:
            robot.x, robot.y = robot.x + v * sin(robot.heading), robot.y + v * cos(robot.heading)
            robot.place_box()

    def hit_wall(self, robot):
        dx, dy = clamp(robot.x, 18, 782) - robot.x, clamp(robot.y, 18, 582) - robot.y
        if dx or dy:
            if robot.heading % (pi / 2):
                dx, dy = (dx, dx / math.tan(robot.heading)) if dx else (dy * math.tan(robot.heading), dy)
            robot.x, robot.y = clamp(robot.x + dx, 18, 782), clamp(robot.y + dy, 18, 582)
            robot.place_box()
            if robot.advanced:
                self.drain(robot, max(0, abs(robot.velocity) / 2 - 1), counts=False)
            robot.velocity = robot.to_go = 0
            self.tell(robot, "hit_wall")

    def ram(self, robot, other):
        angle = atan2(other.x - robot.x, other.y - robot.y)
        bearing, v = relative(angle - robot.heading), robot.velocity
        if (v > 0 and abs(bearing) < pi / 2) or (v < 0 and abs(bearing) > pi / 2):
            robot.x, robot.y = robot.x - v * sin(robot.heading), robot.y - v * cos(robot.heading)
            robot.velocity, robot.to_go, robot.rammed = 0, 0, True
            robot.score["ram_damage"] += 1.2
            self.drain(robot, 0.6)
            self.hurt(robot, other, 0.6, 0.6, "ram_bonus", 0.3)
            self.tell(robot, "hit_robot", bearing=bearing, my_fault=True)
            self.tell(other, "hit_robot", bearing=relative(pi + angle - other.heading), rank=1)

    def sweep(self, robot):
        swept = robot.wants_scan or robot.before != (robot.x, robot.y, robot.heading, robot.gun, robot.radar)
        gun, start = robot.before[3:]
        robot.wants_scan, robot.aligned = False, swept and gun == start and robot.gun == robot.radar
        extent = relative(robot.radar - start)
        for other in self.alive(but=robot) if swept else ():
            angle = atan2(other.x - robot.x, other.y - robot.y)
            ends = [(robot.x + 1200 * sin(edge), robot.y + 1200 * cos(edge)) for edge in (start, robot.radar)]
            inside = min(0, extent) < relative(angle - start) < max(0, extent)
            if inside or any(segment_hits_box((robot.x, robot.y), end, other.corner) for end in ends):
                distance = math.dist((robot.x, robot.y), (other.x, other.y))
                self.tell(robot, "scan", bearing=relative(angle - robot.heading), rank=distance)

    def score_deaths(self):
        alive = self.alive()
        for dead in (robot for robot in self.robots if robot.died_at == self.tick):
            if len(alive) < 3:
                dead.score[("firsts", "seconds", "thirds")[len(alive)]] += 1
            for robot in alive:
                robot.score["survival"] += 50
                self.tell(robot, "death")
        if len(alive) == 1:
            alive[0].score["last_survivor_bonus"] += 10 * (len(self.robots) - 1)
            alive[0].score["firsts"] += 1
