"""A Robocode arena that matches the real engine tick for tick, and the robot of Lu's paper on zero-sum games."""

from combatlab.robocode.games import Recording, battle, play_battles, record, round_robin, trace
from combatlab.robocode.lineup import ROBOTS
from combatlab.robocode.players.own import Event, Orders, RobotError, View
from combatlab.robocode.players.paper_robot import TestRobot
from combatlab.robocode.walkthrough import Animation, watch

__all__ = [
    "ROBOTS",
    "Animation",
    "Event",
    "Orders",
    "Recording",
    "RobotError",
    "TestRobot",
    "View",
    "battle",
    "play_battles",
    "record",
    "round_robin",
    "trace",
    "watch",
]
