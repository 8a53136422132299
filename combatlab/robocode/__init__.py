"""A Robocode arena that matches the real engine tick for tick, and the robot of Lu's paper on zero-sum games."""

from typing import TYPE_CHECKING

from combatlab import lazily

if TYPE_CHECKING:
    from combatlab.robocode.arena import ROBOTS
    from combatlab.robocode.games import battle, play_battles, play_games, round_robin
    from combatlab.robocode.players.own import Event, Orders, RobotError, View
    from combatlab.robocode.players.paper_robot import TestRobot
    from combatlab.robocode.watching import Animation, Recording, record, trace, watch

__getattr__, __dir__, __all__ = lazily(__name__, __file__)
