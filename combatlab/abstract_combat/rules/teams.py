"""Units and teams: the paper's random ones, and a user's own."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from combatlab.abstract_combat.rules.combat import MAX_COOLDOWN, MAX_POINTS, MAX_UNITS
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below


class Unit(NamedTuple):
    """A unit of your own. It can fire again `cooldown` + 1 rounds after a shot."""

    hp: int
    attack: int
    cooldown: int = 0


# The paper's Table 1: least and most hit points, least and most attack, cooldown.
UNIT_TYPES = {"tank": (60, 90, 30, 45, 1), "marine": (30, 40, 15, 25, 0), "artillery": (20, 30, 40, 60, 2)}

# A team of n takes the first n of this series, over and over, which gives the paper's teams of 3 and 4.
_SERIES = ("marine", "tank", "marine", "artillery")

Team = str | Sequence[Unit | str | Sequence[int] | Mapping[str, int]]
PlainTeam = str | list[Any]

# Hitting back chips away hit points in many small steps, which multiplies the states. Two light units with equal
# attack keep them few enough to solve at every level of defence.
SKIRMISH: PlainTeam = [[11, 20, 20, 20, 0]] * 2


def check_team(team: Team) -> PlainTeam:
    """A team in the form that is stored: a name such as "3v3", or a list of type names and [hp, attack, cooldown]."""
    if isinstance(team, str):
        match = re.fullmatch(r"0*(\d{1,9}) ?vs?\.? ?\1", team.strip().lower())
        if not match:
            raise InputError(f"unknown team {team!r}: give '3v3', '4v4' or the like, or a list of units")
        size = check_integer("a team's size", int(match[1]), 1, MAX_UNITS)
        return f"{size}v{size}"
    if team is SKIRMISH:  # its units are ranges
        return SKIRMISH
    if not isinstance(team, Sequence | np.ndarray):
        raise InputError(f"team must be a name such as '3v3', or a list of units, not {team!r}")
    check_integer("a team's size", len(team), 1, MAX_UNITS)
    return [_check_unit(unit) for unit in team]


def _check_unit(unit: Any) -> str | list[int]:
    if isinstance(unit, str):
        return check_choice("unit type", unit, UNIT_TYPES)
    try:
        hp, attack, cooldown = Unit(**unit) if isinstance(unit, Mapping) else Unit(*unit)
    except TypeError:
        raise InputError(f"a unit is (hp, attack, cooldown) or one of {', '.join(UNIT_TYPES)}, not {unit!r}") from None
    return [
        check_integer("hp", hp, 1, MAX_POINTS),
        check_integer("attack", attack, 1, MAX_POINTS),
        check_integer("cooldown", cooldown, 0, MAX_COOLDOWN),
    ]


def unit_ranges(team: PlainTeam) -> np.ndarray:
    """A row for each unit, like those of UNIT_TYPES; the experiments also give such rows themselves."""
    if isinstance(team, str):
        team = [_SERIES[index % len(_SERIES)] for index in range(int(team.partition("v")[0]))]
    rows = [UNIT_TYPES[unit] if isinstance(unit, str) else unit for unit in team]
    return np.array([row if len(row) == 5 else (row[0], row[0], row[1], row[1], row[2]) for row in rows], np.int64)


@kernel
def draw_units(ranges: np.ndarray, size: int, shuffle: int, random: RandomState, units: np.ndarray) -> None:
    """Fill `units` with hit points, attack and cooldown.

    Scripts break ties by the order of units. Shuffling it keeps one arbitrary order from deciding a whole experiment.
    """
    for unit in range(size):
        place = below(random, unit + 1) if shuffle else unit
        for column in range(3):
            units[unit, column] = units[place, column]
        units[place, 0] = ranges[unit, 0] + below(random, ranges[unit, 1] - ranges[unit, 0] + 1)
        units[place, 1] = ranges[unit, 2] + below(random, ranges[unit, 3] - ranges[unit, 2] + 1)
        units[place, 2] = ranges[unit, 4]
