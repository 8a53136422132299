"""The teams of a match, the paper's random ones or a user's own, with its rules, and dealing its games."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from combatlab.abstract_combat.rules.combat import (
    AIMS,
    ANY_TARGET,
    BATTLE,
    DEFENCE_LEVELS,
    DEFEND_RULES,
    FREE_AIM,
    MAX_COOLDOWN,
    MAX_POINTS,
    MAX_UNITS,
    NEVER,
    OPPOSITE_AIM,
    POSITION,
    RANDOM_AIM,
    STALEMATES,
    Battle,
    Position,
    enlist,
)
from combatlab.lab.errors import InputError, check_choice, check_integer, unknown
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, RandomState, below, game_seeds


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


# A scenario as `deal` needs it, with room for the units that it draws.
DECK = np.dtype(
    [
        ("size", "i8", (2,)),
        ("shuffle", "i8", (2,)),
        ("defend_rule", "i8"),
        ("by_points", "i8"),
        ("aim", "i8"),
        ("factors", "i8", (2,)),
        ("ranges", "i8", (2, MAX_UNITS, 5)),
        ("units", "i8", (MAX_UNITS, 3)),
    ]
)
Deck = Any


class Scenario(NamedTuple):
    """Its fields are plain values, so that it can be stored with its games."""

    team: PlainTeam
    second_team: PlainTeam | None
    defence: str
    defend_rule: str
    aim: str = AIMS[0]
    stalemate: str = STALEMATES[0]

    @classmethod
    def checked(
        cls,
        team: Team = "3v3",
        second_team: Team | None = None,
        defence: str = "none",
        defend_rule: str = DEFEND_RULES[0],
        aim: str = AIMS[0],
        stalemate: str = STALEMATES[0],
        **others: object,
    ) -> "Scenario":
        for name in others:
            raise unknown("option", name, cls._fields)
        defence = check_choice("defence", defence, DEFENCE_LEVELS)
        defend_rule = check_choice("defend_rule", defend_rule, DEFEND_RULES)
        second = None if second_team is None else check_team(second_team)
        # Without defence the rule changes nothing, so those games are stored once.
        defend_rule = DEFEND_RULES[0] if defence == "none" else defend_rule
        aim, stalemate = check_choice("aim", aim, AIMS), check_choice("stalemate", stalemate, STALEMATES)
        return cls(check_team(team), second, defence, defend_rule, aim, stalemate)

    @property
    def size(self) -> int:
        return max(len(unit_ranges(team)) for team in (self.team, self.second_team) if team)

    def stored(self) -> dict[str, Any]:
        """The fields that key its games. One that has its default is left out, so that adding a rule keeps old keys."""
        return {name: value for name, value in self._asdict().items() if self._field_defaults.get(name, ()) != value}

    def deck(self) -> Deck:
        deck = np.zeros(1, DECK)[0]
        deck["defend_rule"] = NEVER if self.defence == "none" else DEFEND_RULES.index(self.defend_rule)
        deck["by_points"], deck["aim"] = STALEMATES.index(self.stalemate), AIMS.index(self.aim)
        deck["factors"] = DEFENCE_LEVELS[self.defence]
        for side, team in enumerate((self.team, self.second_team or self.team)):
            ranges = unit_ranges(team)
            deck["size"][side], deck["shuffle"][side] = len(ranges), isinstance(team, str)
            deck["ranges"][side, : len(ranges)] = ranges
        return deck

    def seeds(self, seed: int, games: range) -> np.ndarray:
        """A row for each game, with a seed for each side. Equal seeds make the sides alike."""
        first = game_seeds(seed, games, "team")
        return np.column_stack([first, game_seeds(seed, games, "second team") if self.second_team else first])

    def start(self, seed: int, game: int) -> tuple[Battle, Position]:
        game = check_integer("game", game, 0, MAX_GAMES)
        (battle,), (position,) = self.starts(check_integer("seed", seed, 0, MAX_SEED), range(game, game + 1))
        return battle, position

    def starts(self, seed: int, games: range) -> tuple[np.ndarray, np.ndarray]:
        """The battle and the first position of each game. They depend on the teams and the seed, not the players."""
        battles, positions = np.zeros(len(games), BATTLE), np.zeros(len(games), POSITION)
        _deal_all(battles, positions, self.deck(), self.seeds(seed, games))
        return battles, positions


@kernel
def deal(battle: Battle, position: Position, deck: Deck, seeds: np.ndarray) -> None:
    """Set up a game. `seeds` is its row of `Scenario.seeds`, which is used up."""
    battle.defend_rule, battle.by_points = deck.defend_rule, deck.by_points
    for side in range(2):
        size, enemies, random = deck.size[side], deck.size[1 - side], seeds[side : side + 1]
        draw_units(deck.ranges[side], size, deck.shuffle[side], random, deck.units)
        enlist(battle, position, side, deck.units, size, deck.factors[0], deck.factors[1])
        for unit in range(size):
            if deck.aim == RANDOM_AIM:
                position.target[side, unit] = below(random, enemies)
            elif deck.aim == OPPOSITE_AIM:
                position.target[side, unit] = unit % enemies
            elif deck.aim == FREE_AIM:
                position.target[side, unit] = ANY_TARGET


@kernel
def _deal_all(battles: np.ndarray, positions: np.ndarray, deck: Deck, seeds: np.ndarray) -> None:
    for game in range(len(battles)):
        deal(battles[game], positions[game], deck, seeds[game])
