"""The teams of a match, the paper's random ones or a user's own, with its rules, and dealing its games."""

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import PlainValidator

from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, DEFEND_RULES, MAX_UNITS, TENTHS, Battle, Position
from combatlab.lab.checked import checked, one_of
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, RandomState, below, game_seeds

MAX_COOLDOWN = 7

# Readings of how units start aimed, and of what a stalemate counts as.
AIMS = ("none", "random", "opposite", "free")
UNAIMED, RANDOM_AIM, OPPOSITE_AIM, FREE_AIM = range(4)
STALEMATES = ("draw", "points")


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

# Hitting back chips away hit points in many small steps, which multiplies the states. Two light units with equal
# attack keep them few enough to solve at every level of defence.
SKIRMISH = [[11, 20, 20, 20, 0]] * 2


def _check_team(team: Team) -> Team:
    """A team in the form that is stored: a name such as "3v3", or a list of type names and [hp, attack, cooldown]."""
    if isinstance(team, str):
        match = re.fullmatch(r"0*(\d{1,9}) ?vs?\.? ?\1", team.strip().lower())
        if not match:
            raise InputError(f"unknown team {team!r}: give '3v3', '4v4' or the like, or a list of units")
        size = check_integer("a team's size", int(match[1]), 1, MAX_UNITS)
        return f"{size}v{size}"
    if not isinstance(team, Sequence | np.ndarray):
        raise InputError(f"team must be a name such as '3v3', or a list of units, not {team!r}")
    check_integer("a team's size", len(team), 1, MAX_UNITS)
    return [_check_unit(unit) for unit in team]


def _check_unit(unit: Any) -> str | list[int]:
    if isinstance(unit, str):
        return check_choice("unit type", unit, UNIT_TYPES)
    if isinstance(unit, list) and unit in SKIRMISH:
        return unit
    try:
        hp, attack, cooldown = Unit(**unit) if isinstance(unit, Mapping) else Unit(*unit)
    except TypeError:
        raise InputError(f"a unit is (hp, attack, cooldown) or one of {', '.join(UNIT_TYPES)}, not {unit!r}") from None
    return [
        check_integer("hp", hp, 1, combat.MAX_POINTS),
        check_integer("attack", attack, 1, combat.MAX_POINTS),
        check_integer("cooldown", cooldown, 0, MAX_COOLDOWN),
    ]


def _unit_ranges(team: Any) -> np.ndarray:
    """A row for each unit of a checked team, like those of UNIT_TYPES."""
    if isinstance(team, str):
        team = [_SERIES[index % len(_SERIES)] for index in range(int(team.partition("v")[0]))]
    rows = [UNIT_TYPES[unit] if isinstance(unit, str) else unit for unit in team]
    return np.array([row if len(row) == 5 else (row[0], row[0], row[1], row[1], row[2]) for row in rows], np.int64)


# A scenario as `deal` needs it, with room for the units that it draws.
DECK = combat.layout(
    size=("i8", 2),
    shuffle=("i8", 2),
    defend_rule="i8",
    by_points="i8",
    aim="i8",
    factors=("i8", 2),
    ranges=("i8", (2, MAX_UNITS, 5)),
    units=("i8", (MAX_UNITS, 3)),
)
Deck = Any


@checked
class Scenario:
    """The options of `play_games` that make the rules. They are kept as plain values, to be stored with the games."""

    team: Annotated[Team, PlainValidator(_check_team)] = "3v3"
    second_team: Annotated[Team, PlainValidator(_check_team)] | None = None
    defence: Annotated[str, one_of("defence", DEFENCE_LEVELS)] = "none"
    defend_rule: Annotated[str, one_of("defend_rule", DEFEND_RULES)] = "weapon"
    aim: Annotated[str, one_of("aim", AIMS)] = "none"
    stalemate: Annotated[str, one_of("stalemate", STALEMATES)] = "draw"

    def __post_init__(self) -> None:
        if self.defence == "none":  # the rule then changes nothing, so those games are stored once
            object.__setattr__(self, "defend_rule", "weapon")

    @functools.cached_property
    def size(self) -> int:
        return max(len(_unit_ranges(team)) for team in (self.team, self.second_team) if team)

    def stored(self) -> dict[str, Any]:
        """The fields that key its games. The last two are named only where they differ from the plain reading."""
        values = [(name, getattr(self, name)) for name in RULE_OPTIONS]
        return dict(pair for pair in values if pair not in (("aim", "none"), ("stalemate", "draw")))

    def deck(self) -> Deck:
        deck = combat.blank(DECK)
        deck["defend_rule"] = combat.NEVER if self.defence == "none" else DEFEND_RULES.index(self.defend_rule)
        deck["by_points"], deck["aim"] = STALEMATES.index(self.stalemate), AIMS.index(self.aim)
        deck["factors"] = DEFENCE_LEVELS[self.defence]
        for side, team in enumerate((self.team, self.second_team or self.team)):
            ranges = _unit_ranges(team)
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
        battles, positions = np.zeros(len(games), combat.BATTLE), np.zeros(len(games), combat.POSITION)
        _deal_all(battles, positions, self.deck(), self.seeds(seed, games))
        return battles, positions


RULE_OPTIONS = [field.name for field in dataclasses.fields(Scenario)]


@kernel
def deal(battle: Battle, position: Position, deck: Deck, seeds: np.ndarray) -> None:
    """Set up a game. `seeds` is its row of `Scenario.seeds`, which is used up."""
    battle.defend_rule, battle.by_points, battle.patience = deck.defend_rule, deck.by_points, combat.PATIENCE
    position.quiet = 0
    for side in range(2):
        battle.size[side], random = deck.size[side], seeds[side : side + 1]
        _draw_units(deck, side, random)
        for unit in range(deck.size[side]):
            hp, attack, cooldown = deck.units[unit, 0], deck.units[unit, 1], deck.units[unit, 2]
            battle.attack[side, unit] = attack * TENTHS
            battle.shield[side, unit] = attack * deck.factors[0]
            battle.counter[side, unit] = attack * deck.factors[1]
            battle.cooldown[side, unit] = cooldown
            battle.weight[side, unit] = attack * combat.WEIGHT_SCALE // (cooldown + 1)
            position.hp[side, unit] = hp * TENTHS
            position.wait[side, unit] = position.defended[side, unit] = 0
            if deck.aim == RANDOM_AIM:
                position.target[side, unit] = below(random, deck.size[1 - side])
            elif deck.aim == OPPOSITE_AIM:
                position.target[side, unit] = unit % deck.size[1 - side]
            else:
                position.target[side, unit] = combat.ANY_TARGET if deck.aim == FREE_AIM else combat.NO_TARGET


@kernel
def _draw_units(deck: Deck, side: int, random: RandomState) -> None:
    """Fill `deck.units` with hit points, attack and cooldown.

    Scripts break ties by the order of units. Shuffling it keeps one arbitrary order from deciding a whole experiment.
    """
    ranges, units = deck.ranges[side], deck.units
    for unit in range(deck.size[side]):
        place = below(random, unit + 1) if deck.shuffle[side] else unit
        for column in range(3):
            units[unit, column] = units[place, column]
        units[place, 0] = ranges[unit, 0] + below(random, ranges[unit, 1] - ranges[unit, 0] + 1)
        units[place, 1] = ranges[unit, 2] + below(random, ranges[unit, 3] - ranges[unit, 2] + 1)
        units[place, 2] = ranges[unit, 4]


@kernel
def _deal_all(battles: np.ndarray, positions: np.ndarray, deck: Deck, seeds: np.ndarray) -> None:
    for game in range(len(battles)):
        deal(battles[game], positions[game], deck, seeds[game])
