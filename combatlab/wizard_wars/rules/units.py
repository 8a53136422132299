"""The rules as data: the units of Table I, the two rule sets, and where an army starts."""

import difflib
import itertools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
import pydantic
from numpy.typing import NDArray

from combatlab.lab.checked import checked, one_of, whole
from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.jit import kernel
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

    @cached_property
    def kinds(self) -> NDArray[np.int64]:
        """For kernels, a row for each type: its statistics, its place in `ABILITIES`, and its row on the board."""
        stats = operator.attrgetter(*LIMITS)
        return np.array([(*stats(unit), ABILITIES.index(unit.ability), ROWS[unit.role]) for _, unit in self.types])

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each type's row in `kinds`."""
        return {name: number for number, (name, _) in enumerate(self.types)}

    @cached_property
    def rosters(self) -> dict[str, list[str]]:
        return {faction: self.roster(faction) for faction in self.factions}

    @cached_property
    def without_units(self) -> "Rules":
        return replace(self, types=())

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
    rows = [{"unit": name, **asdict(unit)} for name, unit in get_rules(rules, units).types]
    return pd.DataFrame(rows).set_index("unit")


Army = Mapping[str, int]  # how many of each unit, king aside
ROWS = {"king": 0, "support": 1, "ranged": 2, "elite": 3, "melee": 4}  # counted from the player's own edge


class Piece(NamedTuple):
    player: int
    type: str
    square: int


Placed = NDArray[np.int64]  # pieces for kernels: a row for each, with its type as a number
SHUFFLES = (2 * len(ROWS), WIDTH)  # a deployment's luck: the order in which each row's squares are taken, last first


def deploy(rules: Rules, armies: Sequence[Army], rng: np.random.Generator, by_square: bool = False) -> Placed:
    """`place` for these armies, with luck from `rng`."""
    counts = np.array([[army.get(name, 0) for name in rules.numbers] for army in armies])
    return place(rules, counts, rng.permuted(np.tile(np.arange(WIDTH), (SHUFFLES[0], 1)), axis=1), by_square)


def place(rules: Rules, counts: NDArray[np.int64], shuffles: NDArray[np.int64], by_square: bool) -> Placed:
    """Each army in its rows; listed `by_square`, or from the front row back, which is the order the script uses.

    Added units can overfill a row. Those left over take the nearest free squares.
    """
    if (size := max(map(sum, counts.tolist()))) >= MAX_ARMY:
        raise InputError(f"an army holds at most {MAX_ARMY - 1} units beside its king, not {size}")
    pieces = np.empty((2 * MAX_ARMY, 3), np.int64)
    return pieces[: _place(rules.kinds, counts.copy(), shuffles, by_square, np.zeros(SHUFFLES, np.int64), pieces)]


@kernel
def _place(kinds: Any, left: Any, shuffles: Any, by_square: bool, boards: Any, pieces: Placed) -> int:
    size, depth = 0, SHUFFLES[0] // 2
    for player in range(2):
        board, order = boards[depth * player :], shuffles[depth * player :]
        board[0, WIDTH // 2] = 1  # a square holds its type's number plus 1, and the king is the first type
        for rows_to_try in (1, 2 * depth):  # every type has its own row before any spills
            for kind in range(1, len(kinds)):
                for step in range(rows_to_try if left[player, kind] else 0):
                    row = kinds[kind, -1] + (step + 1) // 2 * (1 - 2 * (step & 1))
                    for at in range(WIDTH - 1, -1, -1):
                        if left[player, kind] > 0 and 0 <= row < depth and not board[row, order[row, at]]:
                            board[row, order[row, at]] = kind + 1
                            left[player, kind] -= 1
        for step in range(depth):
            row = step if by_square and player == 0 else depth - 1 - step  # the second's front row is its lowest
            for x in range(WIDTH):
                if board[row, x]:
                    square = (HEIGHT - 1 - row if player else row) * WIDTH + x
                    pieces[size, 0], pieces[size, 1], pieces[size, 2] = player, board[row, x] - 1, square
                    size += 1
    return size


def as_pieces(rules: Rules, pieces: Sequence[Piece] | Placed) -> Sequence[Piece]:
    if not isinstance(pieces, np.ndarray):
        return pieces
    return [Piece(player, rules.types[kind][0], square) for player, kind, square in pieces.tolist()]
