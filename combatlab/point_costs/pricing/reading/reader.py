"""A designer's table as matches: the one reading that fits it, or a refusal with the options for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import LOSS, WIN, Matches
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError, as_command, as_keywords
from combatlab.point_costs.pricing.reading import sides as pairing
from combatlab.point_costs.pricing.reading.armies import counted, listed
from combatlab.point_costs.pricing.reading.columns import listing, required, spec_of
from combatlab.point_costs.pricing.reading.evidence import Evidence
from combatlab.point_costs.pricing.reading.files import Source, read_table
from combatlab.point_costs.pricing.reading.layout import DOUBTFUL, LONE, Layout, layouts
from combatlab.point_costs.pricing.reading.results import find_outcome, named_results
from combatlab.point_costs.pricing.reading.sides import Sides
from combatlab.point_costs.pricing.reading.table import Column, Table, unpacked
from combatlab.point_costs.pricing.reading.words import says

_NO_SIDES = (
    "cannot tell which columns are whose: name the sides with --first and --second (a prefix, a range of columns, or "
    "a column of lists), or give --signed, or --match if there is a row for each side of a match"
)


@dataclass(frozen=True)
class Reading:
    """The matches in a table. `understood` says how it was read, and `skipped` why each row was left out."""

    matches: Matches
    understood: tuple[str, ...] = ()
    skipped: tuple[tuple[int, str], ...] = ()
    seats: bool = True  # False if the table does not say who began; the winner then comes first in every other match


def read_matches(
    source: Source,
    *,
    result: str | None = None,
    first: str | None = None,
    second: str | None = None,
    signed: bool = False,
    ignore: str | None = None,
    first_wins: str | None = None,
    draw: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    **more: Any,
) -> Reading:
    """Read a file or a DataFrame. The keywords are the flags of `combatlab costs`; `Options` lists them all."""
    given = Options(**{name: value for name, value in locals().items() if name in Options.model_fields}, **more)
    table = read_table(source, given.sheet, given.encoding)
    if len(table.columns) < 2:
        raise InputError(f"{table.source} has only one column: part its cells with commas, semicolons or tabs")
    table.drop_other_rows()
    table.columns = [part for column in table.columns for part in unpacked(column)]
    try:
        return _read(table, given)[0]
    except UnclearError as error:
        working = dict(_working(table, given, error.choices, {}))
        refusal = UnclearError(error.cause, list(working.values()), list(working))
    is_frame = isinstance(source, pd.DataFrame)
    raise refusal.offering(as_keywords if is_frame else lambda choice: as_command(source, {**dict(given), **choice}))


def _working(table: Table, given: Options, choices: Sequence[Choice], so_far: Choice) -> Iterator[tuple[str, Choice]]:
    """Each choice is tried, and made complete, so that no advice is given that would fail."""
    for choice in ({**so_far, **each} for each in choices[:8] if each.keys() - so_far.keys()):
        try:
            yield " ".join(_read(table, given.replace(**choice))[1].sentences()), choice
        except InputError as error:
            yield from _working(table, given, getattr(error, "choices", ())[:3], choice)


def _read(table: Table, options: Options) -> tuple[Reading, Layout]:
    keys = required(table.columns, options.match, "--match")
    found, error = ([], None) if keys else _fitting(table, options)
    if not keys and not options.first and all(each.rank <= LONE or each.sides.is_guess for each in found):
        keys = [column for column in table.columns if pairing.numbers_the_matches(column, table.columns)]
    if keys:
        joined, sides = pairing.side_by_side(table, keys[0])
        if (fitting := _fitting(joined, options, sides))[0] or not found:
            _refuse_faults(joined, joined.skipped[len(table.skipped) :], options)
            table, (found, error) = joined, fitting
        else:
            keys = []
    if not found:
        raise error or InputError(_NO_SIDES)
    best, *others = found = sorted(found, key=lambda each: (each.merit, not each.sides.is_guess), reverse=True)
    if not best.sides.is_guess:
        found = [best, *(each for each in others if each.merit == best.merit and not each.sides.is_guess)]
    if len(found) > 1 or best.sides.is_guess:
        cause = "the table can be read in more than one way: choose one" if len(found) > 1 else _NO_SIDES
        match = {"match": keys[0].name} if keys else {}
        raise UnclearError(cause, [match | each.choice(table.columns) for each in found])
    return _matches(table, best, options, by_rows=bool(keys)), best


def _fitting(table: Table, options: Options, rows: Sides | None = None) -> tuple[list[Layout], InputError | None]:
    """Every layout that fits, and what stopped the likeliest of the others."""
    ignored, kept = required(table.columns, options.ignore, "--ignore"), required(table.columns, options.keep, "--keep")
    chosen = required(table.columns, options.result, "--result")
    columns = [column for column in table.columns if column not in ignored]
    has_losers = any(says(column.name, "losing") for column in columns)  # then `winner` may be a side
    results = chosen or [each for each in named_results(columns) if not has_losers or len(each.pool) < 4]
    free = [column for column in columns if column not in results]
    if options.first is not None and options.second is not None:
        pairings = [pairing.from_flags(table.columns, free, options.first, options.second)]
    else:
        pairings = [pairing.signed(free)] if options.signed else [rows.only(free)] if rows else pairing.unaided(free)
    found: dict[object, Layout] = {}
    errors: dict[tuple[bool, int], InputError] = {}
    for sides in pairings:
        try:
            outcome = find_outcome(columns, chosen, sides, options)
        except InputError as error:
            errors.setdefault((not sides.is_guess, len(sides.columns)), error)
            continue
        for each in layouts(sides.only(sides.columns.keys() - set(outcome.columns)), outcome, options.numbers, kept):
            if options.first is None and each.leaves_units_out(free):
                each.sides = replace(each.sides, is_guess=True)
            found.setdefault((frozenset(each.sides.first), frozenset(each.used()), each.are_counts), each)
    # Columns that look like armies and lack only a result outweigh a lesser reading that has one.
    outweighed = max(errors, default=(False, 0)) > (True, 3) and all(each.rank <= LONE for each in found.values())
    return [] if outweighed else list(found.values()), errors[max(errors)] if errors else None


def _refuse_faults(table: Table, bad: list[tuple[int, str]], options: Options) -> None:
    if bad and (not options.skip_bad_rows or len(bad) == len(table.rows)):
        others = f" (faults in {len(bad):,} rows: {listing(sorted(row for row, _ in bad))})" * (len(bad) > 1)
        cure = "check the layout" if len(bad) == len(table.rows) > 1 else "mend it, or give --skip-bad-rows"
        choices = [{"skip_bad_rows": True}] * (2 * len(bad) < len(table.rows))
        raise UnclearError(f"{table.source}, row {min(bad)[0]}, {min(bad)[1]}{others}: {cure}", choices)


def _matches(table: Table, layout: Layout, options: Options, by_rows: bool) -> Reading:
    outcome, evidence = layout.outcome, Evidence(layout.outcome.results)
    if doubts := [column for column, why in layout.left_out.items() if why == DOUBTFUL]:
        cause = f"{listing(doubts)} may count a unit that decides most matches, or give the result away"
        specs = {name: [getattr(options, name), spec_of(table.columns, doubts)] for name in ("ignore", "keep")}
        raise UnclearError(cause, [{name: ",".join(filter(None, spec))} for name, spec in specs.items()])
    armies = counted(layout.sides) if layout.are_counts else listed(layout.sides, layout.amounts)
    larger = evidence.larger_army(*armies.counts[:, evidence.rows]) if outcome.either_way and armies.units else 1
    if larger < 0 or (outcome.is_strange and not larger and not layout.are_counts):
        cause = "the larger army would mostly lose" if larger else "its heading fits neither side"
        raise UnclearError(f"cannot tell whose result {outcome.columns[0]} is, as {cause}", outcome.either_way)
    unread, bad = np.isnan(outcome.results), dict[int, tuple[int, str]]()
    scores = [(each, unread & each.where(np.isnan(each.values)), "a score") for each in outcome.columns[1:]]
    unsaid = [(each, unread, "a result that tells who won") for each in outcome.columns[:1]]
    for column, rows, expected in armies.faults + scores + unsaid:
        for at in np.flatnonzero(rows).tolist():
            cell = repr(text[:60]) if (text := column.texts[column.codes[at]]) else "a blank"
            bad.setdefault(at, (int(column.rows[at]), f"column {column}: {cell} is not {expected}"))
    is_duel = set(outcome.named) == set(layout.sides.columns)
    mirrors = set(np.flatnonzero(unread & Column.equals(*outcome.named)).tolist() if is_duel else ())
    _refuse_faults(table, [fault for at, fault in bad.items() if at not in mirrors], options)
    bad |= {at: (bad[at][0], "a unit against its own kind") for at in mirrors}
    first, second = np.delete(armies.counts, list(bad), axis=1) if bad else armies.counts
    results, skipped = np.delete(outcome.results, list(bad)), tuple(sorted([*table.skipped, *bad.values()]))
    if not (seats := bool(outcome.columns) and (not by_rows or {WIN, LOSS} <= set(results.tolist()))):
        first[1::2], second[1::2], results[1::2] = second[1::2].copy(), first[1::2].copy(), 1 - results[1::2]
    unused = listing([each for each in table.columns if each not in layout.used()], 20)
    notes = (*layout.sentences(), *[f"Not units: {unused}."] * bool(unused), *armies.notes, *table.notes)
    return Reading(Matches(armies.units, first, second, results), notes, skipped, seats)
