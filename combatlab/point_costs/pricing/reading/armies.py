"""How many of each unit the two sides fielded: from columns of counts, or from cells that name units."""

import re
from collections.abc import Reversible
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import MAX_COUNT, NOTHING, Item, fold, read_list, read_name
from combatlab.point_costs.pricing.reading.columns import listing
from combatlab.point_costs.pricing.reading.sides import Sides
from combatlab.point_costs.pricing.reading.table import NAMES, NUMBERS, Column

MAX_UNITS, MAX_MATCHES_TIMES_UNITS = 1_000, 200_000_000

Fault = tuple[Column, np.ndarray, str]  # the rows in which a column does not hold what it should


class Armies(NamedTuple):
    units: list[str]
    counts: np.ndarray  # by side, match and unit
    faults: list[Fault]
    notes: list[str]


def _empty(units: list[str], sides: Sides) -> Armies:
    matches = len(next(iter(sides.first)).codes)
    if len(units) > MAX_UNITS or len(units) * matches > MAX_MATCHES_TIMES_UNITS:
        raise InputError(
            f"there are {matches:,} matches of {len(units):,} units; the limits are {MAX_UNITS:,} units and "
            f"{MAX_MATCHES_TIMES_UNITS:,} for matches times units, so use a part of the table"
        )
    return Armies(units, np.zeros((2, matches, len(units)), np.float32), [], [])


def _count(column: Column, armies: Armies, signed: bool = False) -> np.ndarray:
    sound = (np.abs(column.values) <= MAX_COUNT) & (signed | (column.values >= 0))
    if (wrong := ~sound & [text not in NOTHING for text in column.texts]).any():
        armies.faults.append((column, column.where(wrong), "a count" if signed else "a count from 0 up"))
    return np.where(sound, column.values, 0).astype(np.float32)[column.codes]


def counted(sides: Sides) -> Armies:
    """A column for each unit and side, or a signed one for each unit."""
    columns, seen = sides.columns, dict[tuple[bool, str], Column]()
    keys, names = [*dict.fromkeys(map(fold, columns.values()))], _first_spellings(columns.values())
    armies = _empty([names[key] for key in keys], sides)
    for column, unit in columns.items():
        if (twin := seen.setdefault((seat := column in sides.second, fold(unit)), column)) is not column:
            both = f"columns {twin.position} and {column.position} are both {column}"
            raise InputError(f"{both}: rename one, or give --ignore {column.position}")
        values = _count(column, armies, signed=not sides.second)
        armies.counts[int(seat), :, keys.index(fold(unit))] = np.maximum(values, 0)
        if not sides.second:
            armies.counts[1, :, keys.index(fold(unit))] = np.maximum(-values, 0)
    if blanks := {each: each.rows[each.where(not text for text in each.texts)] for each in columns if "" in each.texts}:
        (column, rows), total = next(iter(blanks.items())), sum(map(len, blanks.values()))
        armies.notes.append(f"Blank counts are read as 0 ({total:,} in all), as in row {rows[0]}, column {column}.")
    if broken := [each for each in columns if (each.values[np.isfinite(each.values)] % 1).any()]:
        armies.notes.append(f"Counts that are not whole are kept as they are, in {listing(broken)}.")
    if sides.second and (lone := [names[key] for key in keys if (False, key) not in seen or (True, key) not in seen]):
        armies.notes.append(f"Only one side has a column for {listing(lone)}.")
    return armies


def listed(sides: Sides, amounts: dict[Column, Column]) -> Armies:
    """Cells that each hold a list, a name or an id. `amounts` has the column, if any, that says how many of it."""
    cells = {column: _items(column, sides) for column in sides.columns}
    spellings = dict.fromkeys(unit for column in cells.values() for cell in column for unit, _ in cell or ())
    names = _first_spellings(spellings)  # case does not matter, and a plural joins its singular
    stems = {key: one for key in names for one in map(key.removesuffix, ("s", "es", ".")) if key != one in names}
    places = {key: at for at, key in enumerate(sorted(names.keys() - stems.keys()))}
    armies = _empty([names[key] for key in places], sides)
    for key in sorted(stems, key=len):
        places[key] = places[stems[key]]
    unit = {spelling: places[fold(spelling)] for spelling in spellings}
    for column, found in cells.items():
        entries = ((at, unit[name], count) for at, cell in enumerate(found) for name, count in cell or ())
        each = np.fromiter(entries, [("cell", "i4"), ("unit", "i4"), ("count", "f4")])
        by_cell = csr_array((each["count"], (each["cell"], each["unit"])), (len(found), len(armies.units)))
        times = _count(amounts[column], armies)[:, None] if column in amounts else np.float32(1)
        armies.counts[int(column in sides.second)] += (by_cell[column.codes] * times).toarray()
        expected = "a unit's id" if column.kind == NUMBERS else "a unit, or a list such as '3x Marine, 2 Tank'"
        armies.faults.append((column, column.where(cell is None for cell in found), expected))
    if stems:
        armies.notes.append(f"Read as one unit: {listing([f'{names[key]} and {names[stems[key]]}' for key in stems])}.")
    for name in [name for name in armies.units if re.search(r"\D \d+$", name)][:1]:
        armies.notes.append(f"A number at the end is part of the name, as in {name!r}; a count needs an x before it.")
    return armies


def _items(column: Column, sides: Sides) -> list[list[Item] | None]:
    if column.kind == NUMBERS:  # an empty slot may be written as -1, or as 0 unless the first slot has that too
        empty = (*NOTHING, "none", "-1", "" if "0" in next(iter(sides.first)).pool else "0")
        return [[] if each in empty else [(each, 1.0)] if each.isdigit() else None for each in column.labels]
    is_slot = column.kind == NAMES and len(sides.first) > 1
    return [read_name(text) if is_slot or text == "0" else read_list(text) for text in column.texts]


def _first_spellings(names: Reversible[str]) -> dict[str, str]:
    return {fold(name): name for name in reversed(names)}
