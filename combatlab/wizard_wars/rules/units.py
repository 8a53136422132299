"""The rules as data: the units of Table I, the two rule sets, and how a game is set up from them."""

import difflib
import operator
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
import pydantic
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path

from combatlab.lab.bits import as_record
from combatlab.lab.checked import checked, one_of, whole
from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.jit import kernel
from combatlab.wizard_wars.rules import state as layout
from combatlab.wizard_wars.rules.state import GRID, HEIGHT, MAX_ARMY, SETUP, SQUARES, STATE, WIDTH, Records, X, Y, pack

Army = Mapping[str, int]  # how many of each unit, king aside
UnitChanges = Mapping[str, Mapping[str, Any] | None]
Placed = NDArray[np.int64]  # a row for each piece: its player, its type's number and its square

FACTIONS = ("dwarf", "elf", "orc")
ROLES = ("melee", "ranged", "support", "elite")
SPELLS = ("reinforce", "war_cry", "disarm", "curse", "heal")  # in the engine's order
ABILITIES = (*SPELLS, "armour_piercing", "none")
MAX_TYPES, MAX_FACTIONS = 8, 8  # types in one faction
ROWS = {"king": 0, "support": 1, "ranged": 2, "elite": 3, "melee": 4}  # counted from the player's own edge
SHUFFLES = (2 * len(ROWS), WIDTH)  # a deployment's luck: the order in which each row's squares are taken, last first
LIMITS = {
    "health": (1, 100),
    "action_points": (1, 10),
    "movement": (0, 16),
    "damage": (0, 100),
    "range": (0, layout.MAX_RANGE),
    "armour": (0, 100),
}
_PIERCING, _SUPPORT, _KING = ABILITIES.index("armour_piercing"), ROWS["support"], ROWS["king"]
_SQUARED = (X[:, None] - X) ** 2 + (Y[:, None] - Y) ** 2  # [square, square]: their distance, squared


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


class UnitState(NamedTuple):
    """A living unit. From `reinforce` to `curse` are the rounds left of each effect on it."""

    id: int
    player: int
    type: str
    x: int
    y: int
    health: int
    action_points: int
    movement: int
    damage: int
    range: int
    armour: int
    reinforce: int
    war_cry: int
    disarm: int
    curse: int
    resting: int  # the rounds until its ability is ready
    attacked: bool  # in this round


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
    types: tuple[tuple[str, Unit], ...]  # the king is the first
    limit_first: bool = False  # the last round ends in a draw even if its upkeep kills a king
    changes: UnitChanges | None = field(default=None, compare=False, repr=False)  # to the units, as JSON can hold them

    @property
    def units(self) -> dict[str, Unit]:
        return dict(self.types)

    @cached_property
    def rosters(self) -> dict[str, list[str]]:
        """The units that each faction can field, king aside. The paper's factions come first."""
        rosters: dict[str, list[str]] = {faction: [] for faction in FACTIONS}
        for name, unit in self.types[1:]:
            rosters.setdefault(unit.faction, []).append(name)
        return {faction: names for faction, names in rosters.items() if names}

    @cached_property
    def names(self) -> list[str]:
        """Every unit that a list can hold."""
        return [name for roster in self.rosters.values() for name in roster]

    @cached_property
    def kinds(self) -> NDArray[np.int64]:
        """For kernels, a row for each type: its statistics, its place in `ABILITIES`, and its row on the board."""
        stats = operator.attrgetter(*LIMITS)
        return np.array([(*stats(unit), ABILITIES.index(unit.ability), ROWS[unit.role]) for _, unit in self.types])


_AUTHORS = _TABLE_I | {"elf_melee": replace(_TABLE_I["elf_melee"], action_points=2)}
RULE_SETS = {
    "paper": Rules("paper", 50, 2, edge_rule=False, effects_linger=False, types=(*_TABLE_I.items(),)),
    "author": Rules("author", 49, 3, edge_rule=True, effects_linger=True, types=(*_AUTHORS.items(),), limit_first=True),
}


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
    types, changes = base.units, dict.fromkeys(units)
    for name, change in units.items():
        _checked_name("a unit", name)
        if change is None:
            del types[check_choice("unit to remove", name, base.names)]
            continue
        try:
            types[name], changes[name] = _changed(name, change, types)
        except InputError as error:
            raise InputError(f"unit {name!r}: {error}") from None
    changed = replace(base, types=tuple(types.items()), changes=changes or None)
    if not 1 <= len(changed.rosters) <= MAX_FACTIONS:
        raise InputError(f"a game needs 1 to {MAX_FACTIONS} factions, and this would have {len(changed.rosters)}")
    for faction, roster in changed.rosters.items():
        if len(roster) > MAX_TYPES:
            raise InputError(f"a faction needs 1 to {MAX_TYPES} types of unit, and {faction} would have {len(roster)}")
    return changed


def _changed(name: str, change: Mapping[str, Any], types: dict[str, Unit]) -> tuple[Unit, dict[str, Any]]:
    """The unit after a change, and that change in plain values."""
    if not isinstance(change, Mapping):
        raise InputError(f"give its statistics by name, as in {{'damage': 1}}, not {change!r}")
    known = list(Unit.__annotations__)
    change = {check_choice("statistic", key, known): value for key, value in change.items()}
    values = (asdict(types[name]) if name in types else {"ability": "none"}) | change
    if missing := [key for key in known if key not in values]:
        raise InputError(f"a new unit also needs {', '.join(missing)}; the known ones are {', '.join(types)}")
    unit = Unit(**values)
    if not (unit.role == "king") == (unit.faction == "any") == (name == "king"):
        raise InputError("only the unit named 'king' has the role of king and the faction 'any', and it keeps them")
    if unit.faction not in FACTIONS and (like := difflib.get_close_matches(unit.faction, FACTIONS, 1, cutoff=0.65)):
        raise InputError(f"unknown faction {unit.faction!r}: did you mean {like[0]!r}? A new one needs another name")
    return unit, {key: getattr(unit, key) for key in change}


def unit_table(rules: str = "paper", units: UnitChanges | None = None) -> pd.DataFrame:
    """Table I: a row for each unit. `units` changes or adds some, as in `play_games`."""
    rows = [{"unit": name, **asdict(unit)} for name, unit in get_rules(rules, units).types]
    return pd.DataFrame(rows).set_index("unit")


def deploy(rules: Rules, armies: Sequence[Army], shuffles: NDArray[np.int64], by_square: bool) -> Placed:
    """Each army in its rows; listed `by_square`, or from the front row back, which is the order the script uses.

    Added units can overfill a row. Those left over take the nearest free squares.
    """
    counts = np.array([[army.get(name, 0) for name, _ in rules.types] for army in armies])
    pieces = np.empty((2 * MAX_ARMY, 3), np.int64)
    return pieces[: _place(rules.kinds, counts, shuffles, by_square, np.zeros(SHUFFLES, np.int64), pieces)]


@kernel
def _place(kinds: Any, left: Any, shuffles: Any, by_square: bool, boards: Any, pieces: Placed) -> int:
    size, depth = 0, SHUFFLES[0] // 2
    for player in range(2):
        board, order = boards[depth * player :], shuffles[depth * player :]
        board[0, WIDTH // 2] = 1  # a square holds its type's number plus 1, and the king is the first type
        for rows_to_try in (1, 2 * depth):  # every type has its own row before any spills
            for kind in range(1, len(kinds)):
                for step in range(rows_to_try if left[player, kind] else 0):
                    row = kinds[kind, -1] + (step + 1) // 2 * (1 - 2 * (step & 1))  # 0, -1, 1, -2...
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


def set_up(rules: Rules, pieces: Placed) -> tuple[Records, Records]:
    """The engine's states (the position, and scratch space) and setup. The first player's pieces must come first."""
    setup, states = _tables(rules.name).copy(), np.zeros(2 * STATE.itemsize, np.uint8)
    _muster(states, setup, rules.kinds, pieces)
    return states.view(STATE), setup.view(SETUP)


@kernel
def _muster(memory: Any, tables: Any, kinds: Any, pieces: Placed) -> None:
    state, setup = as_record(memory, STATE), as_record(tables, SETUP)
    state.round, state.outcome, state.alive = 1, layout.UNDECIDED, (1 << len(pieces)) - 1
    for square in range(SQUARES):
        state.occupant[square] = layout.NOBODY
    for unit in range(len(pieces)):
        player, kind, square = pieces[unit, 0], kinds[pieces[unit, 1]], pieces[unit, 2]
        state.health[unit] = setup.health[unit] = kind[0]
        state.action_points[unit] = setup.action_points[unit] = kind[1]
        state.movement[unit] = setup.movement[unit] = kind[2]
        state.damage[unit] = setup.damage[unit] = kind[3]
        state.range[unit] = setup.range[unit] = kind[4]
        state.armour[unit] = setup.armour[unit] = kind[5]
        ability, row = kind[6], kind[7]
        helps = ability in (layout.REINFORCE, layout.HEAL)
        setup.ability[unit], setup.pierces[unit] = min(ability, layout.NO_ABILITY), ability == _PIERCING
        setup.piercers |= (ability == _PIERCING) << unit
        setup.casters |= (ability < layout.NO_ABILITY) << unit
        setup.helpers |= helps << unit
        setup.supports |= (helps and row == _SUPPORT) << unit
        setup.army[player] |= 1 << unit
        if row == _KING:
            setup.king[player] = unit
        else:
            setup.full_health[player] += kind[0]
        state.square[unit], state.occupant[square] = square, unit
        state.occupied[player, square >> 6] |= 1 << (square & 63)
    for player in range(2):
        setup.full_health[player] = max(1.0, setup.full_health[player])


@cache
def _tables(name: str) -> NDArray[np.uint8]:
    """A rule set's setup, which lacks only the armies, as bytes, which are quicker to copy."""
    rules, neighbours = RULE_SETS[name], GRID == 1
    if rules.edge_rule:
        for edge in (X == 0, X == WIDTH - 1, Y == 0, Y == HEIGHT - 1):
            neighbours &= ~(edge[:, None] & edge)
    steps = shortest_path(neighbours.astype(float), unweighted=True)

    setups = np.zeros(1, SETUP)
    setup = setups[0]
    setup["last_round"], setup["reinforcement"] = rules.last_round, rules.reinforcement
    setup["effects_linger"], setup["edge_rule"] = rules.effects_linger, rules.edge_rule
    setup["limit_first"] = rules.limit_first
    setup["vertical"], setup["horizontal"] = pack(neighbours.diagonal(WIDTH))[0], pack(neighbours.diagonal(1))[0]
    setup["grid_distance"], setup["support_reach"] = GRID, pack(GRID <= 3)
    attacks, spells = np.split(setup["reach"].swapaxes(0, 1), [layout.SPELL])
    for reach in range(1, layout.MAX_RANGE + 1):
        attacks[reach] = pack((reach**2 >= _SQUARED) & ((steps <= 3) | (not rules.edge_rule)))
    for ability, reach in ((layout.REINFORCE, 3), (layout.HEAL, 3), (layout.DISARM, 2), (layout.CURSE, 3)):
        spells[ability] = pack(steps <= 2 if rules.edge_rule else reach**2 >= _SQUARED)
    spells[layout.WAR_CRY] = pack(GRID == 0)

    for square in range(SQUARES):
        around = np.flatnonzero(neighbours[square]).tolist()
        setup["neighbours"][square] = [square + s * (square + s in around) for s in (-1, WIDTH, -WIDTH, 1)]
        for goal in range(SQUARES):
            closer = [step for step in around if steps[goal, step] < steps[goal, square]]
            # The straighter step first, and of two as straight the one along the board.
            closer.sort(key=lambda step: (_SQUARED[goal, step], X[step] != X[square]))
            # With no way closer, the script finds its own square occupied, and stays.
            setup["towards"][goal, square] = [*closer, *closer, square, square][:2]
    return setups.view(np.uint8)
