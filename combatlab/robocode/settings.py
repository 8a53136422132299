"""The parameters of the Robocode notebooks."""

from typing import Annotated, Any, Self

import pydantic

from combatlab.lab.errors import InputError
from combatlab.lab.settings import Games, Settings, one_of, whole
from combatlab.robocode import paper as published
from combatlab.robocode.games import MAX_ROUNDS
from combatlab.robocode.lineup import ROBOTS
from combatlab.robocode.players.paper_robot import TestRobot
from combatlab.robocode.players.tree import checked_leaves

Rounds = Annotated[int, whole(1, MAX_ROUNDS)]


def _sizes(quick: int, standard: int) -> dict[str, dict[str, int]]:
    """The paper has one battle of each kind, so `standard` is already far beyond its size."""
    return {"quick": {"games": quick}, "standard": {"games": standard}, "paper": {"games": standard}}


class _Robocode(Settings):
    paper = "robocode"


class Arena(_Robocode):
    notebook = "30_robocode_arena"
    scales = _sizes(10, 400)
    games: Games


class GameTree(_Robocode):
    notebook = "31_robocode_game_tree"
    leaves: tuple[float, ...] = published.LEAVES

    @pydantic.model_validator(mode="after")
    def _nine_leaves(self) -> Self:
        checked_leaves(self.leaves)
        return self


class Geometry(_Robocode):
    notebook = "32_robocode_geometry"
    opponent: Annotated[str, one_of("robot", ROBOTS[1:])] = "SpinBot"


class Battles(_Robocode):
    notebook = "33_robocode_battles"
    scales = _sizes(10, 1000)
    games: Games
    aim: Any = "arc"
    radius: Any = "tree"
    power: Any = None
    arc: Any = None

    @property
    def robot(self) -> TestRobot:
        return TestRobot(self.aim, self.radius, self.power, self.arc)

    @pydantic.model_validator(mode="after")
    def _valid_robot(self) -> Self:
        _ = self.robot
        return self


class Ablations(_Robocode):
    notebook = "34_robocode_ablations"
    scales = _sizes(2, 200)
    games: Games
    rounds: Rounds = published.ROUNDS
    radii: tuple[float, ...] = (20, 30, 70, 100, 120, 160)
    powers: tuple[float, ...] = (1, 2, 3)

    @pydantic.model_validator(mode="after")
    def _valid_robots(self) -> Self:
        for name, values in (("radius", self.radii), ("power", self.powers)):
            for value in values:
                TestRobot(**{name: value})  # type: ignore[arg-type]
                if values.count(value) > 1:
                    raise InputError(f"the {name} {value:g} is given twice: give each once")
        return self


class Readings(_Robocode):
    notebook = "35_robocode_readings"
    scales = {
        "quick": {"games": 2, "screening_games": 2, "sample": 16, "best": 1},
        **{scale: {"games": 100, "screening_games": 10, "sample": 192, "best": 2} for scale in ("standard", "paper")},
    }
    games: Annotated[int, whole(1, 10_000)]
    screening_games: Annotated[int, whole(1, 10_000)]
    sample: Annotated[int, whole(1, 192)]
    best: Annotated[int, whole(1, 6)]
