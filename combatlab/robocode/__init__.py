"""A Robocode arena that matches the real engine tick for tick, and the robot of Lu's paper on zero-sum games."""

from combatlab.robocode.animation import Animation, watch
from combatlab.robocode.games import Recording, battle, play_battles, record, trace
from combatlab.robocode.lineup import ROBOTS
from combatlab.robocode.own_players import Event, Orders, RobotError, View
from combatlab.robocode.paper_robot import TestRobot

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
    "trace",
    "watch",
]
