"""Every layout that fits a table, ranked; and the one to use, if there is one and it leaves no question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.options import Options, UnclearError
from combatlab.point_costs.pricing.reading import doubts, sides
from combatlab.point_costs.pricing.reading.cells import WORDS, fold, is_bookkeeping, listing, read_item, says, stem
from combatlab.point_costs.pricing.reading.layout import Layout, is_repeated_by, lists_of, played, side_by_side
from combatlab.point_costs.pricing.reading.results import find_outcome
from combatlab.point_costs.pricing.reading.table import Column, Table, required

# How plainly columns hold armies: struck out; players' names; a name a side; a count or two; fuller; and so headed.
STRUCK, LABELS, LONE, FEW, PLAIN, HEADED = range(6)
_NOT_FIELDED = "bans", "wins", "losses", "amounts", "measures"
NO_SIDES = (
    "cannot tell which columns are whose: name the sides with --first and --second (a prefix, a range of columns, or "
    "a column of lists), or give --signed. A row for each side or player needs --match, a column that gives the rows "
    "of a match one number: add one if there is none"
)


class Proposal(NamedTuple):
    rank: int
    has_result: int  # 2 if its heading also says which way round it is
    is_sure: bool  # otherwise it may be offered, but not used
    layout: Layout
    odd: dict[str, tuple[bool, str]]  # as from `doubts.odd_columns`
    error: InputError | None  # why it has no result


def propose(table: Table, options: Options) -> tuple[Table, list[Proposal]]:
    """The table with a row for each match, and the layouts that fit it, the best first."""
    keys, whole = required(table.columns, options.match, "--match")[:1], list[Proposal]()
    with suppress(InputError):  # the flags may name columns that only the joined table has
        whole = _fitting(table, options)
    is_plain = bool(whole and whole[0].has_result and whole[0].is_sure)
    for key in keys or sides.match_numbers(table.columns):
        with suppress(InputError):
            if is_plain and is_repeated_by(key, played(whole[0].layout)):
                break
        named, joined = required(table.columns, options.side, "--side")[:1], []
        parting = [*named] or sides.side_columns(table.columns, key, must_be_even=is_plain and not keys)
        for side in parting:
            with suppress(InputError):
                joined.append((wide := side_by_side(table, key, side), _fitting(wide, options)))
        if keys and not joined:  # the user named the column, so the fault is told
            return (wide := side_by_side(table, key, [*parting, None][0])), _fitting(wide, options)
        joined.sort(key=lambda each: [(one.has_result, one.rank) for one in each[1][:1]], reverse=True)
        for wide, found in joined[:1]:
            if keys or (found and found[0].rank > STRUCK and (found[0].has_result or not (whole and whole[0].is_sure))):
                return wide, found
    return table, whole or _fitting(table, options)


def _free(columns: list[Column], options: Options, *flags: str) -> list[Column]:
    """The columns that none of these flags names."""
    taken = {each for flag in flags for each in required(columns, getattr(options, flag), f"--{flag}")}
    return [each for each in columns if each not in taken]


def _fitting(table: Table, options: Options) -> list[Proposal]:
    columns = _free(table.columns, options, "ignore", "conditions")
    free = [each for each in _free(table.columns, options, "result", "tallies", "played", "amount") if each in columns]
    units, rows = required(table.columns, options.unit, "--unit") or free, len(table.columns[0].rows)
    if options.first is not None and options.second is not None:
        pairing, is_named = sides.from_flags(table.columns, free, options.first, options.second)
        pairings = [(pairing.only(free), True)]
    else:
        pairings, is_named = [(sides.signed(free), True)] if options.signed else list(sides.unaided(free)), False
    found: dict[object, Proposal] = {}
    for pairing, is_sure in (each for each in pairings if each[0].first):
        try:
            outcome, error = find_outcome(columns, pairing, options), None
        except UnclearError as unclear:
            outcome, error = pairing.outcome, unclear
        results = outcome.columns[: 1 if outcome.kind == "names" else 3]
        pairing = replace(pairing, outcome=outcome).only({*units} - {*results})
        sample = doubts.Sample(np.zeros(rows) if error else outcome.results(rows))
        for layout, rank, is_clear, odd in _ranked(pairing, is_named or not is_sure, sample, options):
            if is_named or options.unit:
                rank, odd = max(rank, LONE), {unit: why for unit, why in odd.items() if why[1] != doubts.HEADING}
            elif not is_sure and (rank < PLAIN or not next(iter(layout.first)).stock & next(iter(layout.second)).stock):
                rank = STRUCK
            has_result = 0 if error else 2 - outcome.is_assumed
            proposal = Proposal(rank, has_result, is_sure and is_clear and rank > STRUCK, layout, odd, error)
            key = frozenset(map(frozenset, (layout.first, layout.second))), layout.holds
            found[key] = max(found.get(key, proposal), proposal, key=lambda each: each[:3])
    return sorted(found.values(), key=lambda each: each[:3], reverse=True)


def _ranked(
    pairing: Layout, is_named: bool, sample: doubts.Sample, options: Options
) -> Iterator[tuple[Layout, int, bool, dict[str, tuple[bool, str]]]]:
    """Each reading of the two sides' columns: its rank, whether its numbers are clear, and its odd columns."""
    are_ids: dict[Column, bool | None] = {}
    for layout in sides.families(pairing, is_named):
        layout = layout.only([each for each in layout.columns if not are_ids.get(each)])
        if not layout.first or not (layout.second or (layout.holds == "counts" and not pairing.second)):
            continue
        column, name = next(iter(layout.first.items()))
        verdict: bool | None = layout.holds == "names"  # whether its cells name units
        said = " ".join(word for word in stem(name).split() if word not in ("id", "name", *pairing.marks))
        is_books = is_bookkeeping(said.rpartition(" ")[2] if column.is_numeric else said) or fold(name) == "name"
        if layout.holds == "ids" and (is_named or not is_books):
            is_duel = column in layout.outcome.columns or (layout.outcome.kind == "winner" and len(pairing.first) == 1)
            is_id = is_duel or (column.is_slot and says(name, "units"))
            verdict = options.numbers == "ids" if options.numbers else is_id or doubts.are_ids(layout, sample)
            is_minor = 2 * len(layout.columns) < sum(each.is_numeric for each in pairing.columns)  # as are T34 and T72
            verdict = bool(verdict) if is_minor and not column.is_slot else verdict
            are_ids |= dict.fromkeys(layout.columns, verdict)
        is_clear = all(are_ids.get(each, False) is not None for each in layout.columns)
        if layout.holds == "counts":
            odd, units = doubts.odd_columns(layout, sample), len({*map(fold, layout.columns.values())})
            is_plain = units > 2 and np.mean([bool({"0", ""} & {*each.labels}) for each in layout.columns]) >= 0.5
            is_struck = units - len(odd) < 2 or len(layout.first) == len(layout.second) == 1
            rank = STRUCK if is_struck else LONE if 3 * len(odd) >= units else FEW + int(is_plain)
            yield layout, rank, is_clear, odd
        if verdict is not False:
            separator = "none" if column.is_numeric else options.separator or doubts.separators(layout)[0]
            layout = replace(layout, holds="ids" if column.is_numeric else "names", separator=separator)
            rows = [[sorted(side) for side in row] for row in lists_of(layout, 300)]
            names = Counter(fold(read_item(item)[0]) for row in rows for side in row for item in side)
            is_several = names.total() > 2.2 * len(rows)
            # The two sides are the same, or never change; or there are more units than matches, each seldom seen.
            is_fixed = sum(row[0] == row[1] or row == rows[0] for row in rows) > 0.9 * len(rows)
            is_struck = len(rows) >= 10 and (is_fixed or len(names) > max(len(rows), names.total() / 2))
            is_books &= not (is_several and said == "player" and len(layout.first) == 1)
            rank = (PLAIN if is_several else FEW if says(name, "units") else LONE) + says(name, "units")
            rank = STRUCK if is_struck else LABELS if is_books else rank if is_clear else min(rank, FEW)
            yield layout, rank, is_clear, {}


def choose(table: Table, found: list[Proposal], options: Options) -> tuple[Layout, list[str]]:
    """The layout, and a note of whatever it leaves out."""
    if not found:
        raise UnclearError(NO_SIDES)
    best, layout = found[0], found[0].layout
    if best.error and best.is_sure:
        raise best.error
    spare = [each for each in _free(table.columns, options, "ignore", "conditions") if each not in layout.used]
    _ask_for_sides(table, found, spare, options)
    kept, marked = required(table.columns, options.keep, "--keep"), sides.beside(table.columns, layout)
    if layout.holds == "counts":
        sound = {fold(name) for each, name in layout.columns.items() if each in kept}
        layout, notes = doubts.about_counts(layout, {unit: best.odd[unit] for unit in best.odd.keys() - sound}, options)
    elif layout.holds == "names" and not options.separator and len(marks := doubts.separators(layout)) > 1:
        cause = "cannot tell what parts the units of a list: give --separator"
        raise UnclearError(cause, [{"separator": each} for each in marks])
    else:
        amounts = _amounts(layout, table.columns, spare, options)
        layout, notes = doubts.about_names(replace(layout, amounts=amounts), options)
    conditions = required(table.columns, options.conditions, "--conditions")
    layout = replace(layout, conditions={each: marked.get(each, (each.name, None)) for each in conditions})
    layout = replace(layout, games=tuple(required(table.columns, options.played, "--played")))
    for each in (each for each in spare if each.is_numeric and fold(each.name) in WORDS["times"]):
        if layout.outcome.kind != "tallies" and each not in layout.used and np.nanmax(each.values, initial=0) > 1:
            cause = f"{each} may say how many matches a row stands for: give it to --played or --ignore"
            raise UnclearError(cause, [options.more(flag, [each.name]) for flag in ("played", "ignore")])
    unused = [each for each in table.columns if each not in layout.used and each not in best.layout.columns]
    return layout, notes + [f"Not units, and left out: {listing(unused, 20)}."] * bool(unused)


def _ask_for_sides(table: Table, found: list[Proposal], spare: list[Column], options: Options) -> None:
    best, layout, slot = found[0], found[0].layout, next(iter(found[0].layout.first))
    counted = [each for each in found if each.layout.holds == "counts" and each[:3] == (PLAIN, *best[1:3])]
    rivals = [each for each in found if each[:3] == best[:3] or each in counted or not best.is_sure]
    # A column left over holds the units' names; or any is, and the sides hold only what players' names could be.
    like = [each for each in spare if layout.holds != "counts" and not each.says(*_NOT_FIELDED)]
    like = [each for each in like if len(each.stock & slot.stock) > max(2, 0.7 * len(each.stock | slot.stock))]
    like += [each for each in spare if best.rank == LABELS and not is_bookkeeping(each.name)]
    # With a row for each side and no match numbers, the sides come equally often, and so do wins and losses.
    even = [each for each in table.columns if len(each.texts) == 2 and 2 * each.codes.sum() == len(each.rows) >= 20]
    is_stacked = len(even) > 1 and layout.marks in (("1", "2"), ("0", "1")) and len(layout.first) == 1
    if best.is_sure and not rivals[1:] and (options.first or options.unit or not (like or is_stacked)):
        return
    offers = [each.layout for each in found if each in rivals or each.layout.columns.keys() & like]
    if both := [each for each in offers[1:] if each.holds == layout.holds == "names" and each.marks == layout.marks]:
        offers.append(replace(layout, first=layout.first | both[0].first, second=layout.second | both[0].second))
    cause = "the table can be read in more than one way" if rivals[1:] else f"{listing(like)} may hold units too"
    cause = f"{cause}: choose the sides" if best.rank > STRUCK and (rivals[1:] or like) and not is_stacked else NO_SIDES
    raise UnclearError(cause, [sides.as_choice(each, table.columns) for each in offers])


def _amounts(layout: Layout, columns: list[Column], spare: list[Column], options: Options) -> dict[Column, Column]:
    """For each slot, the column that says how many there are: it has the same side's mark, and the same number."""
    marked, named = sides.beside(columns, layout), required(spare, options.amount, "--amount")
    places = {each: (seat, *re.findall(r"\d+", name)) for each, (name, seat) in marked.items()}
    slots = {places.get(each, (int(each in layout.second),)): each for each in layout.columns}
    groups: dict[str, dict[Column, Column]] = defaultdict(dict)
    if all(len(side) <= max(len(layout.first), len(layout.second)) for row in lists_of(layout, 50) for side in row):
        for each in (each for each in named or spare if each.is_numeric and places.get(each) in slots):
            groups[stem(marked[each][0])][slots[places[each]]] = each
    for name in sorted(groups, key=lambda name: not says(name, "amounts")):
        if named or says(name, "amounts"):
            return groups[name]
        first, *_ = found = list(groups[name].values())
        is_small = len(first.stock) > 1 and 1 <= np.nanmin(first.values) <= (5 if len(groups) > 1 else 999)
        if is_small and not is_bookkeeping(name.rpartition(" ")[2]):
            choices = [options.more(flag, [each.heading for each in found]) for flag in ("amount", "ignore")]
            raise UnclearError(f"{listing(found)} may say how many there are: give --amount or --ignore", choices)
    if named:
        raise InputError(f"--amount needs a column of numbers for each of {listing(layout.columns)}")
    return {}
