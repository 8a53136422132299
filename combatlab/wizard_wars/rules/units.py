"""The rules as data: the units of Table I, and the two rule sets."""

import itertools
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import pandas as pd

from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.wizard_wars.rules.state import MAX_RANGE

FACTIONS = ("dwarf", "elf", "orc")
ROLES = ("melee", "ranged", "support", "elite")
SPELLS = ("reinforce", "war_cry", "disarm", "curse", "heal")  # in the engine's order
ABILITIES = (*SPELLS, "armour_piercing", "none")
MAX_TYPES = 8  # in one faction

BUDGET = 60
MOST_AT_RANDOM, MOST_BOUGHT = 3, 5  # of one type

RIVALS = tuple(itertools.permutations(FACTIONS, 2))
MIRRORS = tuple(zip(FACTIONS, FACTIONS, strict=True))
ALL_MATCHUPS = (*RIVALS, *MIRRORS, *MIRRORS)  # the paper plays each mirror twice as often as each seat order

LIMITS = {
    "health": (1, 100),
    "action_points": (1, 10),
    "movement": (0, 16),
    "damage": (0, 100),
    "range": (0, MAX_RANGE),
    "armour": (0, 100),
}


@dataclass(frozen=True)
class Unit:
    """A type of unit. Its role decides the row in which it is deployed."""

    faction: str
    role: str
    health: int
    action_points: int
    movement: int
    damage: int
    range: int
    armour: int
    ability: str = "none"

    def __post_init__(self) -> None:
        is_king = (self.faction, self.role) == ("any", "king")
        checked: dict[str, Any] = {
            "faction": "any" if is_king else check_choice("faction", self.faction, FACTIONS),
            "role": "king" if is_king else check_choice("role", self.role, ROLES),
            "ability": check_choice("ability", self.ability, ABILITIES),
        }
        checked |= {name: check_integer(name, getattr(self, name), *limits) for name, limits in LIMITS.items()}
        for name, value in checked.items():
            object.__setattr__(self, name, value)


_TABLE_I = {
    "king": Unit("any", "king", 10, 2, 1, 1, 1, 0),
    "dwarf_melee": Unit("dwarf", "melee", 4, 2, 2, 3, 1, 2),
    "dwarf_ranged": Unit("dwarf", "ranged", 1, 1, 1, 5, 4, 0),
    "dwarf_support": Unit("dwarf", "support", 4, 2, 2, 2, 1, 2, "reinforce"),
    "dwarf_elite": Unit("dwarf", "elite", 10, 3, 2, 4, 1, 4, "reinforce"),
    "elf_melee": Unit("elf", "melee", 4, 3, 3, 3, 2, 1, "armour_piercing"),
    "elf_ranged": Unit("elf", "ranged", 4, 2, 5, 3, 2, 0),
    "elf_support": Unit("elf", "support", 3, 2, 2, 2, 2, 0, "heal"),
    "elf_elite": Unit("elf", "elite", 7, 3, 4, 6, 1, 2, "armour_piercing"),
    "orc_melee": Unit("orc", "melee", 6, 2, 3, 4, 1, 0, "war_cry"),
    "orc_ranged": Unit("orc", "ranged", 4, 2, 2, 3, 2, 0, "disarm"),
    "orc_support": Unit("orc", "support", 3, 2, 2, 2, 2, 0, "curse"),
    "orc_elite": Unit("orc", "elite", 8, 3, 3, 5, 1, 2, "war_cry"),
}


@dataclass(frozen=True)
class Rules:
    """A rule set and its units. Get one from `get_rules`."""

    name: str
    last_round: int
    reinforcement: int  # the armour that Reinforce adds
    edge_rule: bool  # no step runs along an edge, and reach is counted in such steps
    effects_linger: bool  # statistics are clamped, not restored, when an effect comes or goes
    types: tuple[tuple[str, Unit], ...]
    limit_first: bool = False  # the last round ends in a draw even if its upkeep kills a king

    @property
    def units(self) -> dict[str, Unit]:
        return dict(self.types)

    def roster(self, faction: str) -> list[str]:
        """The names of the units that a faction can field, king aside."""
        return [name for name, unit in self.types if unit.faction == faction]


_AUTHORS_UNITS = _TABLE_I | {"elf_melee": replace(_TABLE_I["elf_melee"], action_points=2)}
RULE_SETS = {
    "paper": Rules("paper", 50, 2, edge_rule=False, effects_linger=False, types=tuple(_TABLE_I.items())),
    "author": Rules("author", 49, 3, edge_rule=True, effects_linger=True, types=tuple(_AUTHORS_UNITS.items()), limit_first=True),
}

UnitChanges = Mapping[str, Mapping[str, Any]]


def get_rules(rules: str = "paper", units: UnitChanges | None = None) -> Rules:
    """The rule set `paper` or `author`, with some units changed or added.

    `units` maps a name to the statistics that change, as in `{"elf_ranged": {"damage": 1}}`. A new name adds a unit,
    and needs `faction`, `role`, `health`, `action_points`, `movement`, `damage`, `range` and `armour`; `ability` is
    optional.
    """
    base = RULE_SETS[check_choice("rule set", rules, RULE_SETS)]
    if units is None:
        return base
    if not isinstance(units, Mapping):
        raise InputError(f"units must map names to statistics, as in {{'elf_ranged': {{'damage': 1}}}}, not {units!r}")
    types = base.units
    for name, change in units.items():
        if not isinstance(name, str) or not name.isidentifier() or name != name.lower():
            raise InputError(f"a unit's name must be lower-case letters, digits and underscores, not {name!r}")
        try:
            types[name] = _changed(name, change, types)
        except InputError as error:
            raise InputError(f"unit {name!r}: {error}") from None
    changed = replace(base, types=tuple(types.items()))
    for faction in FACTIONS:
        if not 1 <= (count := len(changed.roster(faction))) <= MAX_TYPES:
            raise InputError(f"a faction needs 1 to {MAX_TYPES} types of unit, and {faction} would have {count}")
    return changed


def _changed(name: str, change: Mapping[str, Any], types: dict[str, Unit]) -> Unit:
    if not isinstance(change, Mapping):
        raise InputError(f"give its statistics by name, as in {{'damage': 1}}, not {change!r}")
    known = [field.name for field in fields(Unit)]
    values = asdict(types[name]) if name in types else {"ability": "none"}
    values |= {check_choice("statistic", key, known): value for key, value in change.items()}
    if missing := [key for key in known if key not in values]:
        raise InputError(f"a new unit also needs {', '.join(missing)}; the known ones are {', '.join(types)}")
    unit = Unit(**values)
    if (unit.role == "king") != (name == "king"):
        raise InputError("only the unit named 'king' has the role of king, and it keeps it")
    return unit


def unit_names(rules: Rules) -> list[str]:
    """Every unit that a list can hold."""
    return [name for faction in FACTIONS for name in rules.roster(faction)]


def unit_table(rules: str = "paper", units: UnitChanges | None = None) -> pd.DataFrame:
    """Table I: a row for each unit. `units` changes or adds some, as in `play_games`."""
    return pd.DataFrame([{"unit": name, **asdict(unit)} for name, unit in get_rules(rules, units).types]).set_index(
        "unit"
    )
