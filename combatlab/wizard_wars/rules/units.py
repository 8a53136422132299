"""The rules as data: the units of Table I, the two rule sets, and where an army starts."""

import difflib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
import pydantic

from combatlab.lab.checked import checked, one_of, whole
from combatlab.lab.errors import InputError, check_choice
from combatlab.wizard_wars.rules.state import HEIGHT, MAX_ARMY, MAX_RANGE, WIDTH

FACTIONS = ("dwarf", "elf", "orc")
ROLES = ("melee", "ranged", "support", "elite")
SPELLS = ("reinforce", "war_cry", "disarm", "curse", "heal")  # in the engine's order
ABILITIES = (*SPELLS, "armour_piercing", "none")
MAX_TYPES, MAX_FACTIONS = 8, 8  # types in one faction

BUDGET = 60
MOST_AT_RANDOM, MOST_BOUGHT = 3, 5  # of one type


def all_matchups(factions: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Both seatings of each two factions, and then, as in the paper, each mirror match twice."""
    return (*itertools.permutations(factions, 2), *2 * [(faction, faction) for faction in factions])


ALL_MATCHUPS = all_matchups(FACTIONS)
RIVALS, MIRRORS = ALL_MATCHUPS[:6], ALL_MATCHUPS[6:9]

LIMITS = {
    "health": (1, 100),
    "action_points": (1, 10),
    "movement": (0, 16),
    "damage": (0, 100),
    "range": (0, MAX_RANGE),
    "armour": (0, 100),
}


@checked
class Unit:
    """A type of unit. Its role decides the row in which it is deployed."""

    faction: Annotated[str, pydantic.BeforeValidator(lambda name: _checked_name("a faction", name, any_case=True))]
    role: Annotated[str, one_of("role", (*ROLES, "king"))]
    health: Annotated[int, whole(*LIMITS["health"])]
    action_points: Annotated[int, whole(*LIMITS["action_points"])]
    movement: Annotated[int, whole(*LIMITS["movement"])]
    damage: Annotated[int, whole(*LIMITS["damage"])]
    range: Annotated[int, whole(*LIMITS["range"])]
    armour: Annotated[int, whole(*LIMITS["armour"])]
    ability: Annotated[str, one_of("ability", ABILITIES)] = "none"


def _checked_name(kind: str, name: Any, any_case: bool = False) -> str:
    name = name.strip().lower() if any_case and isinstance(name, str) else name
    if not isinstance(name, str) or not name.isidentifier() or name != name.lower():
        raise InputError(f"{kind}'s name must be lower-case letters, digits and underscores, not {name!r}")
    return name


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

    @cached_property
    def factions(self) -> tuple[str, ...]:
        """Those that have a unit: the paper's first."""
        fielded = dict.fromkeys(unit.faction for name, unit in self.types if name != "king")
        return tuple(faction for faction in dict.fromkeys([*FACTIONS, *fielded]) if faction in fielded)

    def roster(self, faction: str) -> list[str]:
        """The names of the units that a faction can field, king aside."""
        return [name for name, unit in self.types if unit.faction == faction]


_AUTHORS_UNITS = _TABLE_I | {"elf_melee": replace(_TABLE_I["elf_melee"], action_points=2)}
RULE_SETS = {
    "paper": Rules("paper", 50, 2, edge_rule=False, effects_linger=False, types=tuple(_TABLE_I.items())),
    "author": Rules(
        "author", 49, 3, edge_rule=True, effects_linger=True, types=tuple(_AUTHORS_UNITS.items()), limit_first=True
    ),
}

UnitChanges = Mapping[str, Mapping[str, Any] | None]


def get_rules(rules: str = "paper", units: UnitChanges | None = None) -> Rules:
    """The rule set `paper` or `author`, with some units changed, added or removed.

    `units` maps a name to the statistics that change, as in `{"elf_ranged": {"damage": 1}}`, or to None to remove the
    unit. A new name adds a unit, and needs `faction`, `role`, `health`, `action_points`, `movement`, `damage`, `range`
    and `armour`; `ability` is optional. A new `faction` adds a faction, and one that loses all its units is gone.
    """
    base = RULE_SETS[check_choice("rule set", rules, RULE_SETS)]
    if units is None:
        return base
    if not isinstance(units, Mapping):
        raise InputError(f"units must map names to statistics, as in {{'elf_ranged': {{'damage': 1}}}}, not {units!r}")
    types = base.units
    for name, change in units.items():
        _checked_name("a unit", name)
        if change is None:
            del types[check_choice("unit to remove", name, unit_names(base))]
            continue
        try:
            types[name] = _changed(name, change, types)
        except InputError as error:
            raise InputError(f"unit {name!r}: {error}") from None
    changed = replace(base, types=tuple(types.items()))
    if not 1 <= len(changed.factions) <= MAX_FACTIONS:
        raise InputError(f"a game needs 1 to {MAX_FACTIONS} factions, and this would have {len(changed.factions)}")
    for faction in changed.factions:
        if (count := len(changed.roster(faction))) > MAX_TYPES:
            raise InputError(f"a faction needs 1 to {MAX_TYPES} types of unit, and {faction} would have {count}")
    return changed


def plain_changes(units: UnitChanges | None) -> dict[str, dict[str, Any] | None] | None:
    """Changes that `get_rules` has accepted, in values that JSON can hold."""
    types = get_rules(units=units).units
    if units is None:
        return None
    return {
        name: None if change is None else {key: getattr(types[name], key.strip().lower()) for key in change}
        for name, change in units.items()
    }


def _changed(name: str, change: Mapping[str, Any], types: dict[str, Unit]) -> Unit:
    if not isinstance(change, Mapping):
        raise InputError(f"give its statistics by name, as in {{'damage': 1}}, not {change!r}")
    known = [field.name for field in fields(Unit)]
    values = asdict(types[name]) if name in types else {"ability": "none"}
    values |= {check_choice("statistic", key, known): value for key, value in change.items()}
    if missing := [key for key in known if key not in values]:
        raise InputError(f"a new unit also needs {', '.join(missing)}; the known ones are {', '.join(types)}")
    unit = Unit(**values)
    if not (unit.role == "king") == (unit.faction == "any") == (name == "king"):
        raise InputError("only the unit named 'king' has the role of king and the faction 'any', and it keeps them")
    if unit.faction not in FACTIONS and (like := difflib.get_close_matches(unit.faction, FACTIONS, 1, cutoff=0.65)):
        raise InputError(f"unknown faction {unit.faction!r}: did you mean {like[0]!r}? A new one needs another name")
    return unit


def unit_names(rules: Rules) -> list[str]:
    """Every unit that a list can hold."""
    return [name for faction in rules.factions for name in rules.roster(faction)]


def unit_table(rules: str = "paper", units: UnitChanges | None = None) -> pd.DataFrame:
    """Table I: a row for each unit. `units` changes or adds some, as in `play_games`."""
    return pd.DataFrame([{"unit": name, **asdict(unit)} for name, unit in get_rules(rules, units).types]).set_index(
        "unit"
    )


Army = Mapping[str, int]  # how many of each unit, king aside
_ROWS = {"king": 0, "support": 1, "ranged": 2, "elite": 3, "melee": 4}  # counted from the player's own edge


class Piece(NamedTuple):
    player: int
    type: str
    square: int


def deploy(rules: Rules, armies: Sequence[Army], rng: np.random.Generator) -> list[Piece]:
    """Each army in its rows, on random squares; listed from the front row back, which is the order the script uses.

    Added units can overfill a row. Those left over take the nearest free squares.
    """
    pieces = []
    for player, army in enumerate(armies):
        if (size := sum(army.values())) >= MAX_ARMY:
            raise InputError(f"an army holds at most {MAX_ARMY - 1} units beside its king, not {size}")
        free = [rng.permutation(WIDTH).tolist() for _ in _ROWS]
        free[0].remove(WIDTH // 2)
        placed, left_over = [(0, WIDTH // 2, "king")], []
        for name, unit in rules.types:
            row = _ROWS[unit.role]
            for _ in range(army.get(name, 0)):
                if free[row]:
                    placed.append((row, free[row].pop(), name))
                else:
                    left_over.append((row, name))
        for wanted, name in left_over:
            _, row = min((abs(row - wanted), row) for row in _ROWS.values() if free[row])
            placed.append((row, free[row].pop(), name))
        for row, x, name in sorted(placed, key=lambda place: (-place[0], place[1])):
            pieces.append(Piece(player, name, (HEIGHT - 1 - row if player else row) * WIDTH + x))
    return pieces
