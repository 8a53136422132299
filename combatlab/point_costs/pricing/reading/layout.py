"""The layouts. Each is a function from the two sides' columns to the readings that they allow, often none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from combatlab.point_costs.pricing.reading.armies import MAX_UNITS
from combatlab.point_costs.pricing.reading.cells import MAX_COUNT, fold
from combatlab.point_costs.pricing.reading.columns import listing, spec_of
from combatlab.point_costs.pricing.reading.evidence import CLEAR, FEWEST_MATCHES, Evidence
from combatlab.point_costs.pricing.reading.results import Outcome
from combatlab.point_costs.pricing.reading.sides import Sides, may_count
from combatlab.point_costs.pricing.reading.table import LISTS, NAMES, NUMBERS, Column
from combatlab.point_costs.pricing.reading.words import WORDS, is_bookkeeping, says, words

# How plainly columns hold armies: players' names; one name a side; a count or two; anything fuller.
LABELS, LONE, FEW, PLAIN = range(4)
GIVES_AWAY, NO_COUNT, DOUBTFUL = "they give the result away", "they hold no counts", "they may give the result away"


@dataclass(eq=False)
class Layout:
    sides: Sides
    outcome: Outcome
    rank: int
    are_counts: bool = False
    amounts: dict[Column, Column] = field(default_factory=dict)  # for a slot, the column that says how many
    left_out: dict[Column, str] = field(default_factory=dict)  # and why

    def used(self) -> list[Column]:
        return [*self.sides.columns, *self.amounts.values(), *self.left_out, *self.outcome.columns]

    @property
    def merit(self) -> tuple[int, bool]:
        return self.rank, bool(self.outcome.columns)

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
    evidence, families = Evidence(outcome.results), _families(sides, outcome.named)
    texts = [each for each in families if any(column.kind != NUMBERS for column in each.columns)]
    amounts = [each for each in families if each not in texts and (_all_say(each, "amounts") or sides.is_named)]
    numeric = [each for each in families if each not in texts and not _all_say(each, "amounts")]
    are_ids = {each: numbers == "ids" if numbers else _are_ids(each, outcome, evidence) for each in numeric}
    units = [*texts, *(each for each in numeric if are_ids[each] is not False)]
    found = [slots(each, outcome, amounts, is_open=are_ids.get(each, True) is None) for each in units]
    lone = [column for each in found if each.rank == LONE for column in each.sides.columns]
    found += [Layout(sides.only(lone), outcome, LONE)] * (len(lone) > 2)
    if not (sides.is_named and sum(len(each.columns) for each in texts) >= len(sides.columns) / 2):
        taken = {column for column, name in sides.columns.items() if says(name, "not_fielded") and not sides.is_named}
        taken |= {column for each in numeric if are_ids[each] for column in each.columns}
        taken |= {column for each in found for column in each.amounts.values()}
        is_open = sides.is_guess or any(are_ids[each] is None and _rank(each) > LABELS for each in numeric)
        found += counts(replace(sides.only(sides.columns.keys() - taken), is_guess=is_open), outcome, kept)
    for each in found:
        yield replace(each, rank=_beside_a_duel(each, lone[0], evidence)) if lone and each.rank > LONE else each


def _beside_a_duel(layout: Layout, names: Column, evidence: Evidence) -> int:
    """Numbers rank lower if they may be the two units' statistics: they explain nothing, or each name has its own."""
    if layout.amounts or any(each.kind != NUMBERS for each in layout.sides.columns):
        return layout.rank
    first, second = (_sample(list(side), evidence) for side in layout.sides.both)
    if layout.outcome.named and len(first) >= 100 and evidence.gain(np.hstack([first, second])).chance > CLEAR:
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


def _all_say(family: Sides, kind: str) -> bool:
    return all(says(name, kind) for name in family.columns.values())


def _rank(family: Sides) -> int:
    column, name = next(iter(family.first.items()))
    said = [word for word in words(name) if not word.isdigit() and word not in family.marks]
    stem = [word for word in said if word not in ("id", "name") and (word, column.kind) != ("player", LISTS)]
    if is_bookkeeping(" ".join(stem)) or said == ["name"] or {"notes", "note", "comment", "comments"} & {*family.marks}:
        return LABELS
    return PLAIN if len(family.first) > 1 or column.kind == LISTS else LONE


def slots(family: Sides, outcome: Outcome, amounts: list[Sides], is_open: bool) -> Layout:
    """A list, a unit's name or its id in each cell, perhaps with a column beside each that says how many."""
    layout = Layout(replace(family, is_guess=family.is_guess or is_open), outcome, _rank(family))
    for each in amounts if next(iter(family.first)).kind != LISTS and layout.rank > LABELS else ():
        if each is not family and (len(each.first), len(each.second)) == (len(family.first), len(family.second)):
            layout.amounts, layout.rank = dict(zip(family.columns, each.columns, strict=True)), PLAIN
    return replace(layout, rank=min(layout.rank, FEW)) if is_open else layout


def _sample(columns: list[Column], evidence: Evidence) -> np.ndarray:
    cells = [np.nan_to_num(each.values[each.codes[evidence.rows]]).clip(-MAX_COUNT, 1e15) for each in columns]
    return np.column_stack(cells or [np.zeros(len(evidence.rows))])


def _are_ids(family: Sides, outcome: Outcome, evidence: Evidence) -> bool | None:
    """Whether numbers name units, and do not count them. None if they could do either."""

    def repeats(lists: np.ndarray) -> int:
        return int((np.diff(np.sort(np.where(lists > 0, lists, np.nan))) == 0).any(axis=1).sum())

    first, second = _sample(list(family.first), evidence), _sample(list(family.second), evidence)
    cells, slots = np.hstack([first, second]), first.shape[1]
    ids, is_slot = np.unique(cells[cells > 0]), _all_say(family, "slots")
    if not 2 < len(ids) <= MAX_UNITS or (ids % 1).any() or np.mean(cells > 0) < 0.55 or cells.min() < -1:
        return False
    by_chance = repeats(np.random.default_rng(0).permuted(first, axis=0))
    linkage = first.sum(axis=1).var() / (first.var(axis=0).sum() + 1e-9)  # 1 if each slot is filled on its own
    is_varied = slots > 2 or len(np.unique(first, axis=0)) > 1.6 * len(ids)  # unlike two counts at equal points
    is_draft = len(ids) > slots and by_chance >= 10 and repeats(first) <= 0.05 * by_chance and is_varied
    if is_draft or set(outcome.named) == set(family.columns):
        return True
    # Slots are filled alike and each on its own. Counts of several units differ in size, or rise and fall together.
    are_alike = slots < len(ids) and np.ptp(cells.mean(axis=0)) < (0.2 + 5 / len(cells) ** 0.5) * cells.std()
    are_alike &= 0.4 < linkage < 1.4
    is_scattered, are_round = len(ids) < min(np.ptp(ids) / 2, cells.size / 10), np.gcd.reduce(ids.astype(int)) > 1
    is_numbered = slots == 1 or all(re.search(r"\d", name) for name in family.columns.values())
    are_roles = is_scattered and cells.all() and slots > 2  # each slot has its own few ids
    if first.shape != second.shape or not (are_roles or (are_alike and (is_numbered or is_slot))):
        return False
    as_ids, as_counts = evidence.as_ids_and_as_counts(first.clip(0), second.clip(0))
    if as_ids > max(0, 1.3 * as_counts) or (are_alike and is_slot and as_ids >= 0.8 * as_counts):
        return True
    could_be_ids = as_ids or is_scattered or (cells.all() and 2 * slots <= len(ids) < cells.size / 5)
    return None if are_alike and could_be_ids and not are_round and as_ids >= 0.9 * as_counts else False


def counts(sides: Sides, outcome: Outcome, kept: list[Column]) -> Iterator[Layout]:
    """A column for each unit and side, or a signed one for each unit, less those that are not what they seem."""
    units: dict[str, list[Column]] = defaultdict(list)
    for column, name in sides.columns.items():
        if sides.is_named or column in kept or not is_bookkeeping(name):
            units[fold(name)].append(column)
    # A faulty column is kept if its twin is sound, to have its faults named.
    units = {unit: pair for unit, pair in units.items() if any(each.kind == NUMBERS for each in pair)}
    reasons = _not_units(units, sides, Evidence(outcome.results))
    left_out = {each: why for unit, why in reasons.items() for each in units[unit] if set(kept).isdisjoint(units[unit])}
    used = sides.only([each for pair in units.values() for each in pair if left_out.get(each, DOUBTFUL) == DOUBTFUL])
    if used.first and bool(used.second) == bool(sides.second):
        number = len(set(map(fold, used.columns.values())))
        have_zeros = np.mean([bool({"0", ""} & set(each.labels)) for each in used.columns]) >= 0.5
        rank = LABELS if number == 1 else PLAIN if number > max(2, len(left_out)) and have_zeros else FEW
        is_unmarked = len(used.columns) == 2 and not used.is_named and all(a.name == b for a, b in used.columns.items())
        is_guess = used.is_guess or (is_unmarked and bool(used.second)) or (number == 1 and bool(left_out))
        yield Layout(replace(used, is_guess=is_guess), outcome, rank, are_counts=True, left_out=left_out)


def _not_units(units: dict[str, list[Column]], sides: Sides, evidence: Evidence) -> dict[str, str]:
    """The supposed units that are none, each with the reason."""

    def side(unit: str, columns: dict[Column, str]) -> np.ndarray:
        return _sample([each for each in units[unit] if each in columns], evidence)[:, 0]

    both = {unit: np.array([side(unit, sides.first), side(unit, sides.second)]) for unit in units}
    # Halves and quarters may be squads that lost some men. Other fractions are rates, unless most columns have them.
    rates = [unit for unit, each in both.items() if 2 * np.count_nonzero(each % 0.25) > np.count_nonzero(each)]
    changes = [unit for unit, each in both.items() if sides.second and len(np.unique(each[each < 0])) > 2]
    odd = dict.fromkeys(changes + rates * (len(rates) <= len(units) / 2), NO_COUNT)
    # "Marine lost" beside "Marine"; in another language, a word under which several units never exceed their own count.
    parts = {frozenset(words(unit)): unit for unit in units}
    beyond = [(parts[own], parts[own - {word}], word) for own in parts for word in own if own - {word} in parts]
    bounded = [word for part, whole, word in beyond if both[part].any() and (both[part] <= both[whole]).all()]
    odd |= {part: GIVES_AWAY for part, _, word in beyond if word in WORDS["aftermath"] or bounded.count(word) > 1}
    sizes = {unit: np.abs(each).sum() / max(np.count_nonzero(each), 1) for unit, each in both.items()}
    while len(rest := [unit for unit in units if unit not in odd]) > 2:
        counts = np.stack([both[unit] for unit in rest], axis=2)
        if len(set(map(bytes, gaps := counts[0] - counts[1]))) < FEWEST_MATCHES:
            break
        gaps -= gaps.mean(axis=0) * [len(units[unit]) == 1 and bool(sides.second) for unit in rest]
        shares, totals, doubts = evidence.own_shares(gaps), counts.sum(axis=2), []
        # One at a time, the most telling first, since a leak makes true units look false.
        for at in np.argsort(-np.abs(shares)).tolist():
            # A rating, or hit points, is far above the other columns, and either never small or of no help.
            cells, size = both[rest[at]], sizes[rest[at]]
            smaller = [sizes[each] for each in rest if 0 < sizes[each] < size / 4]
            is_apart = len(smaller) >= max(2, len(rest) / 4) and size > 30 * max(smaller) and np.mean(cells != 0) > 0.9
            is_idle = len(gaps) >= 100 and shares[at] < 4 / len(gaps)
            is_odd = (is_apart and (cells.min() > size / 4 or is_idle)) or (2 * cells == totals).all()
            if verdict := is_odd or evidence.gives_away(counts, gaps, at, shares[at]):
                odd[rest[at]] = NO_COUNT if is_odd else GIVES_AWAY
                break
            doubts += [rest[at]] * (verdict is None)
        else:
            return odd | dict.fromkeys(doubts, DOUBTFUL)
    return odd
