"""The layouts: the readings that the two sides' columns allow, and the armies that each reading gives."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import MAX_COUNT, NOTHING, Item, checked, fold, read_list
from combatlab.point_costs.pricing.reading.columns import LISTS, NAMES, NUMBERS, Column, listing, spec_of
from combatlab.point_costs.pricing.reading.evidence import MAX_UNITS, Evidence, meaning_of_numbers, not_units
from combatlab.point_costs.pricing.reading.results import Outcome
from combatlab.point_costs.pricing.reading.sides import Sides, may_count
from combatlab.point_costs.pricing.reading.words import WORDS, is_bookkeeping, says, words

MAX_MATCHES_TIMES_UNITS = 200_000_000
# How plainly columns hold armies: players' names; one name a side; a count or two; anything fuller.
LABELS, LONE, FEW, PLAIN = range(4)


@dataclass(eq=False)
class Layout:
    sides: Sides
    outcome: Outcome
    rank: int
    are_counts: bool = False
    amounts: dict[Column, Column] = field(default_factory=dict)  # for a slot, the column that says how many
    left_out: dict[Column, str] = field(default_factory=dict)  # and why
    may_leak: list[Column] = field(default_factory=list)
    may_be_ids: bool = False

    def used(self) -> list[Column]:
        return [*self.sides.columns, *self.amounts.values(), *self.left_out, *self.outcome.columns]

    def choice(self, columns: list[Column]) -> dict[str, Any]:
        """The options that give this layout and no other."""
        first, second = ([*side, *filter(None, map(self.amounts.get, side))] for side in self.sides.both)
        numbers = {"numbers": "counts" if self.are_counts else "ids"} if first[0].kind == NUMBERS else {}
        specs = {"first": spec_of(columns, first), "second": spec_of(columns, second), **numbers} if second else {}
        return specs or {"signed": True}

    def leaves_units_out(self, columns: list[Column]) -> bool:
        used, marks = self.used(), set(self.sides.marks)
        rest = [each for each in columns if each not in used and not is_bookkeeping(each.name)]
        if self.are_counts or self.rank == LABELS:
            return len(self.sides.columns) < 1.5 * sum(not marks & set(words(each.name)) for each in may_count(rest))
        return self.rank == LONE and any(each.is_like(used[0]) and not says(each.name, "losing") for each in rest)

    def sentences(self) -> list[str]:
        first, second = (_extent(list(side)) for side in self.sides.both)
        held = {LISTS: "A list in each cell", NAMES: "A unit's name in each cell", NUMBERS: "Units by their ids"}
        what = "A count for each side and unit" if self.are_counts else held[next(iter(self.sides.first)).kind]
        amounts = f"; how many is in {listing(list(self.amounts.values()))}" * bool(self.amounts)
        where = f"{what}: the first side in {first}, the second in {second}{amounts}."
        reasons = {why: [each for each, its in self.left_out.items() if its == why] for why in self.left_out.values()}
        return [
            where if second else f"One signed count for each unit, positive for the first side, in {first}.",
            self.outcome.how,
            *(f"Left out, as {why}: {listing(each, 20)}; --keep overrules that." for why, each in reasons.items()),
        ]


def _extent(side: list[Column]) -> str:
    return f"{side[0]} to {side[-1]} ({len(side)} columns)" if len(set(map(str, side))) > 3 else listing(side)


def layouts(sides: Sides, outcome: Outcome, numbers: str | None, kept: list[Column]) -> Iterator[Layout]:
    """Columns of text name units. Columns of numbers name them or count them, and give a reading for each if open."""
    evidence, meaning, amounts = Evidence(outcome.results), dict[Sides, str](), []
    for family in _families(sides, outcome.named):
        is_duel = set(outcome.named) == set(family.columns) or (len(sides.columns) == 2 and not outcome.columns)
        if any(column.kind != NUMBERS for column in family.columns):
            meaning[family] = "names"
        elif all(says(name, "amounts") for name in family.columns.values()):
            amounts.append(family)
        else:
            meaning[family] = numbers or ("ids" if is_duel else meaning_of_numbers(family, evidence))
            amounts += [family] * sides.is_named
    found = [_slots(each, outcome, amounts, its == "either") for each, its in meaning.items() if "counts" not in its]
    lone = [column for each in found if each.rank == LONE for column in each.sides.columns]
    found += [Layout(sides.only(lone), outcome, LONE)] * (len(lone) > 2)
    held = {column: its for family, its in meaning.items() for column in family.columns}
    if not sides.is_named or 2 * list(held.values()).count("names") < len(sides.columns):
        taken = {column for column, name in sides.columns.items() if says(name, "not_fielded") and not sides.is_named}
        taken |= {column for column, its in held.items() if its == "ids"}
        taken |= {column for each in found for column in each.amounts.values()}
        is_open = sides.is_guess or any(its == "either" and _rank(each) > LABELS for each, its in meaning.items())
        for each in _counts(replace(sides.only(sides.columns.keys() - taken), is_guess=is_open), outcome, kept):
            found.append(replace(each, may_be_ids="likely counts" in map(held.get, each.sides.columns)))
    for each in found:
        yield replace(each, rank=_beside_a_duel(each, lone[0], evidence)) if lone and each.rank > LONE else each


def _beside_a_duel(layout: Layout, names: Column, evidence: Evidence) -> int:
    """Numbers rank lower if they may be the two units' statistics: they explain nothing, or each name has its own."""
    if layout.amounts or any(each.kind != NUMBERS for each in layout.sides.columns):
        return layout.rank
    first, second = map(evidence.sample, layout.sides.both)
    if layout.outcome.named and evidence.is_idle(np.hstack([first, second])):
        return LABELS
    kinds = len(set(zip(names.codes[evidence.rows], map(bytes, first), strict=True)))
    return LONE if first.all() and kinds <= len(names.texts) < len(first) / 3 else layout.rank


def _families(sides: Sides, duel: tuple[Column, ...]) -> list[Sides]:
    """Columns that belong together: `pick 1` with `pick 2`, names with the same names, and all other numbers."""
    found: dict[str, list[Column]] = defaultdict(list)
    stems = Counter(re.sub(r"\d+", "", fold(name)) for name in sides.columns.values())
    for column, name in sides.columns.items():
        roles = WORDS["roles"] if column.kind == NAMES else ()
        stem = " ".join("#" if word.isdigit() or word in roles else word for word in words(name))
        if column.kind == NUMBERS and len(sides.columns) > 2 and column not in duel:
            is_series = "#" in stem and stems[re.sub(r"\d+", "", fold(name))] > 2
            stem = f"#{stem}" if is_series or is_bookkeeping(stem) or says(stem, "amounts") else "#numbers"
        elif sides.is_named or len(sides.columns) == 2:
            stem = ""
        elif "#" not in stem and not is_bookkeeping(stem):
            like = (key for key, (one, *_) in found.items() if one.kind == column.kind == NAMES and one.is_like(column))
            stem = next((key for key in like if "#" not in key), stem)
        if sides.is_named or not says(name, "not_fielded"):
            found[stem].append(column)
    return [family for family in map(sides.only, found.values()) if family.first and family.second]


def _rank(family: Sides) -> int:
    column, name = next(iter(family.first.items()))
    said = [word for word in words(name) if not word.isdigit() and word not in family.marks]
    stem = [word for word in said if word not in ("id", "name") and (word, column.kind) != ("player", LISTS)]
    if is_bookkeeping(" ".join(stem)) or said == ["name"] or {"notes", "note", "comment", "comments"} & {*family.marks}:
        return LABELS
    return PLAIN if len(family.first) > 1 or column.kind == LISTS else LONE


def _slots(family: Sides, outcome: Outcome, amounts: list[Sides], is_open: bool) -> Layout:
    """A list, a unit's name or its id in each cell, perhaps with a column beside each that says how many."""
    layout = Layout(replace(family, is_guess=family.is_guess or is_open), outcome, _rank(family))
    for each in amounts if next(iter(family.first)).kind != LISTS and layout.rank > LABELS else ():
        if each is not family and (len(each.first), len(each.second)) == (len(family.first), len(family.second)):
            layout.amounts, layout.rank = dict(zip(family.columns, each.columns, strict=True)), PLAIN
    return replace(layout, rank=min(layout.rank, FEW)) if is_open else layout


def _counts(sides: Sides, outcome: Outcome, kept: list[Column]) -> Iterator[Layout]:
    """A column for each unit and side, or a signed one for each unit, less those that are not what they seem."""
    units: dict[str, list[Column]] = defaultdict(list)
    for column, name in sides.columns.items():
        if sides.is_named or column in kept or not is_bookkeeping(name):
            units[fold(name)].append(column)
    # A faulty column is kept if its twin is sound, to have its faults named.
    units = {unit: pair for unit, pair in units.items() if any(each.kind == NUMBERS for each in pair)}
    reasons = not_units(units, sides, Evidence(outcome.results))
    suspects = {each: why for unit, why in reasons.items() for each in units[unit] if set(kept).isdisjoint(units[unit])}
    left_out = {each: why for each, why in suspects.items() if why}
    used = sides.only([each for pair in units.values() for each in pair if each not in left_out])
    if used.first and bool(used.second) == bool(sides.second):
        number = len(set(map(fold, used.columns.values())))
        have_zeros = np.mean([bool({"0", ""} & set(each.labels)) for each in used.columns]) >= 0.5
        rank = LABELS if number == 1 else PLAIN if number > max(2, len(left_out)) and have_zeros else FEW
        is_unmarked = len(used.columns) == 2 and not used.is_named and all(a.name == b for a, b in used.columns.items())
        is_guess = used.is_guess or (is_unmarked and bool(used.second)) or (number == 1 and bool(left_out))
        used, doubts = replace(used, is_guess=is_guess), [each for each in suspects if each not in left_out]
        yield Layout(used, outcome, rank, are_counts=True, left_out=left_out, may_leak=doubts)


class Armies(NamedTuple):
    units: list[str]
    counts: np.ndarray  # by side, match and unit
    faults: list[tuple[Column, np.ndarray, str]]  # the rows in which a column does not hold what it should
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
    columns, seen, names = sides.columns, dict[tuple[bool, str], Column](), dict[str, str]()
    units = {column: names.setdefault(fold(name), name) for column, name in columns.items()}
    armies = _empty(list(names.values()), sides)
    for column, unit in units.items():
        if (twin := seen.setdefault((seat := column in sides.second, unit), column)) is not column:
            both = f"columns {twin.position} and {column.position} are both {column}"
            raise InputError(f"{both}: rename one, or give --ignore {column.position}")
        values, at = _count(column, armies, signed=not sides.second), armies.units.index(unit)
        armies.counts[int(seat), :, at] = np.maximum(values, 0)
        if not sides.second:
            armies.counts[1, :, at] = np.maximum(-values, 0)
    if blanks := {each: each.rows[each.where(not text for text in each.texts)] for each in columns if "" in each.texts}:
        (column, rows), total = next(iter(blanks.items())), sum(map(len, blanks.values()))
        armies.notes.append(f"Blank counts are read as 0 ({total:,} in all), as in row {rows[0]}, column {column}.")
    if broken := [each for each in columns if (each.values[np.isfinite(each.values)] % 1).any()]:
        armies.notes.append(f"Counts that are not whole are kept as they are, in {listing(broken)}.")
    if sides.second and (lone := [unit for seat, unit in seen if (not seat, unit) not in seen]):
        armies.notes.append(f"Only one side has a column for {listing(lone)}.")
    return armies


def listed(sides: Sides, amounts: dict[Column, Column]) -> Armies:
    """Cells that each hold a list, a name or an id. `amounts` has the column, if any, that says how many of it."""
    cells = {column: _items(column, sides) for column in sides.columns}
    spellings = dict.fromkeys(unit for column in cells.values() for cell in column for unit, _ in cell or ())
    names = {fold(name): name for name in reversed(spellings)}  # case does not matter, and a plural joins its singular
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
    is_slot = column.kind == NAMES and len(sides.first) > 1  # then a cell holds one name, whatever is in that name
    return [[] if text == "0" else checked([(text, 1.0)]) if is_slot else read_list(text) for text in column.texts]
