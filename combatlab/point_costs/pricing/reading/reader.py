"""A designer's table as matches: the one reading that fits it, or a refusal with the options for each."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import LOSS, WIN, Matches
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError, as_command, as_keywords
from combatlab.point_costs.pricing.reading import sides as pairing
from combatlab.point_costs.pricing.reading.columns import Column, listing, required, spec_of
from combatlab.point_costs.pricing.reading.evidence import Evidence
from combatlab.point_costs.pricing.reading.files import Source, Table, read_table, unpacked
from combatlab.point_costs.pricing.reading.layout import LONE, Layout, counted, layouts, listed
from combatlab.point_costs.pricing.reading.results import find_outcome, named_results
from combatlab.point_costs.pricing.reading.words import says

_NO_SIDES = (
    "cannot tell which columns are whose: name the sides with --first and --second (a prefix, a range of columns, or "
    f"a column of lists), or give --signed. {pairing.STACKED}"
)


@dataclass(frozen=True)
class Reading:
    """The matches in a table. `understood` says how it was read, and `skipped` why each row was left out."""

    matches: Matches
    understood: tuple[str, ...] = ()
    skipped: tuple[tuple[int, str], ...] = ()
    seats: bool = True  # False if the table does not say who began; the winner then comes first in every other match
    warnings: tuple[str, ...] = ()  # other readings that the table allows, each with its option
    conditions: pd.DataFrame | None = None  # a row for each match: the first side's number less the second's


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
    table = table._replace(columns=[part for column in table.columns for part in unpacked(column)])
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
    found, error = ([], None) if keys else _fitting(table, options, None)
    if not keys and not options.first and all(each.rank <= LONE or each.sides.is_guess for each in found):
        keys = [column for column in table.columns if pairing.numbers_the_matches(column, table.columns)]
    by_rows = {}
    for key in keys[:1]:
        joined, sides = pairing.side_by_side(table, key)
        if (fitting := _fitting(joined, options, sides))[0] or not found:
            table, (found, error), by_rows = joined, fitting, {"match": key.name}
    if not found:
        raise error or InputError(_NO_SIDES)
    merit = {each: (each.rank, bool(each.outcome.columns), not each.sides.is_guess) for each in found}
    best, *_ = found = sorted(found, key=merit.__getitem__, reverse=True)
    found = [each for each in found if best.sides.is_guess or merit[each] == merit[best]]
    # With a row for each side or player, the sides come equally often, and so do wins and losses.
    even = [each for each in table.columns if len(each.texts) < 4 and sum(each.frequency == max(each.frequency)) == 2]
    is_stacked = len(even) > 1 and len(even[0].rows) >= 20 and not (by_rows or options.first)
    if len(found) > 1 or best.sides.is_guess or (is_stacked and best.rank == LONE):
        cause = _NO_SIDES if is_stacked or len(found) == 1 else "the table can be read in more than one way: choose one"
        raise UnclearError(cause, [by_rows | each.choice(table.columns) for each in found])
    return _matches(table, best, options, bool(by_rows)), best


def _fitting(table: Table, options: Options, rows: pairing.Sides | None) -> tuple[list[Layout], InputError | None]:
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


def _matches(table: Table, layout: Layout, options: Options, by_rows: bool) -> Reading:
    outcome, unread = layout.outcome, np.isnan(layout.outcome.results)
    armies = counted(layout.sides) if layout.are_counts else listed(layout.sides, layout.amounts)
    warnings = tuple(_other_readings(table, layout, armies.counts, options))
    mirrors = unread & (set(outcome.named) == set(layout.sides.columns) and Column.equals(*outcome.named))
    scores = [(each, unread & each.where(np.isnan(each.values)), "a score") for each in outcome.columns[1:]]
    unsaid = [(each, unread & ~mirrors, "a result that tells who won") for each in outcome.columns[:1]]
    bad, kept = dict(table.faults), ~unread
    for column, wrong, expected in armies.faults + scores + unsaid:
        for at in np.flatnonzero(wrong).tolist():
            cell = repr(text[:60]) if (text := column.texts[column.codes[at]]) else "a blank"
            bad.setdefault(int(column.rows[at]), f"column {column}: {cell} is not {expected}")
        kept &= ~wrong
    if bad and not (options.skip_bad_rows and kept.any()):
        others = f" (faults in {len(bad):,} rows: {listing(sorted(bad))})" * (len(bad) > 1)
        cure = "mend it, or give --skip-bad-rows" if kept.any() or len(bad) == 1 else "check the layout"
        choices = [{"skip_bad_rows": True}] * (2 * len(bad) < len(kept))
        raise UnclearError(f"{table.source}, row {min(bad)}, {bad[min(bad)]}{others}: {cure}", choices)
    bad |= dict.fromkeys(table.columns[0].rows[mirrors].tolist(), "a unit against its own kind")
    (first, second), results = armies.counts if kept.all() else armies.counts[:, kept], outcome.results[kept]
    if not (seats := bool(outcome.columns) and (not by_rows or {WIN, LOSS} <= set(results.tolist()))):
        first[1::2], second[1::2], results[1::2] = second[1::2].copy(), first[1::2].copy(), 1 - results[1::2]
    unused = listing([each for each in table.columns if each not in layout.used()], 20)
    notes = (*layout.sentences(), *[f"Not units: {unused}."] * bool(unused), *armies.notes, *table.notes)
    skipped = tuple(sorted((table.skipped | bad).items()))
    return Reading(Matches(armies.units, first, second, results), notes, skipped, seats, warnings)


def _other_readings(table: Table, layout: Layout, counts: np.ndarray, options: Options) -> Iterator[str]:
    """A warning for each less likely reading. A result is refused if the armies speak against it."""
    if layout.may_be_ids:
        yield "The numbers are read as counts, but may be the ids of units: if so, give --numbers ids."
    if doubts := layout.may_leak:
        cause = f"{listing(doubts)} may count a unit that decides most matches, or give the result away"
        spec = spec_of(table.columns, doubts)
        ignore, keep = (",".join(filter(None, [given, spec])) for given in (options.ignore, options.keep))
        # It is likelier to be a unit only if it holds the very numbers that most of the other columns do.
        if any(np.mean([each.pool == other.pool for other in layout.sides.columns]) < 0.75 for each in doubts):
            raise UnclearError(cause, [{"ignore": ignore}, {"keep": keep}])
        yield f"{cause}: if it is no unit, give --ignore {shlex.quote(ignore)}."
    if not (outcome := layout.outcome).either_way or not counts.size:
        return
    evidence, column = Evidence(outcome.results), outcome.columns[0]
    first, second = counts[:, evidence.rows]
    larger, gaps = evidence.larger_army(first, second), first - second
    if larger < 0 or (outcome.is_strange and not larger and not layout.are_counts):
        cause = "the larger army would mostly lose" if larger else "its heading fits neither side"
        raise UnclearError(f"cannot tell whose result {column} is, as {cause}", outcome.either_way)
    if larger or not (outcome.is_assumed or outcome.is_strange):
        return
    if not options.result and evidence.is_idle(gaps) and not Evidence(np.ones(len(gaps))).is_idle(gaps):
        cause = f"{column} may be no result: the armies do not explain it, and one side may always be the winner"
        raise UnclearError(cause, [{"winner": "first"}, {"winner": "second"}, {"result": column.name}])
    other = shlex.quote(outcome.either_way[1]["first_wins"])
    cure = f"if it is the second's, give --first-wins {other}; if one side always won, give --winner first or second"
    yield f"{column} is taken for the first side's result, which nothing confirms: {cure}."
