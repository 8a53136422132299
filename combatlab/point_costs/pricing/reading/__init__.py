"""A designer's table as matches, with no guess.

`proposer` lists the layouts that fit a table, `doubts` and `counting` ask what the best leaves open about its columns
and its rows, and `layout.played` reads by it. With one layout and no question, the matches come back. Otherwise a
refusal does, with options for each answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Matches
from combatlab.point_costs.pricing.reading import counting, doubts, outcomes, proposer
from combatlab.point_costs.pricing.reading.cells import clean, fold, listing
from combatlab.point_costs.pricing.reading.files import Source, read_frame, read_prices, read_tables, unpacked
from combatlab.point_costs.pricing.reading.layout import Layout, Played, check_size, items_of, played
from combatlab.point_costs.pricing.reading.options import Choice, Options, UnclearError, as_command, as_keywords
from combatlab.point_costs.pricing.reading.table import Column, Table

__all__ = ["Reading", "Source", "clean", "fold", "listing", "read_frame", "read_matches", "read_prices"]


@dataclass(frozen=True)
class Reading:
    """The matches in a table. `understood` says how it was read, and `skipped` why each row was left out."""

    matches: Matches
    understood: tuple[str, ...] = ()
    skipped: tuple[tuple[int, str], ...] = ()
    seats: bool = True  # False if the table does not say who began; the winner then comes first in every other match
    warnings: tuple[str, ...] = ()  # whatever was left out
    conditions: pd.DataFrame | None = None  # a row for each match: the first side's number less the second's


def read_matches(source: Source, **options: Any) -> Reading:
    """Read a file or a DataFrame. The keywords are the flags of `combatlab costs`; `Options` lists them all."""
    given = Options(**options)
    tables = read_tables(source, given.sheet, given.encoding)
    for table in tables.values():
        table.columns[:] = [part for column in table.columns for part in unpacked(column)]
    try:
        return _read(tables, given)
    except UnclearError as error:
        working = dict(_working(tables, given, error, {}))
        refusal = UnclearError(error.cause, list(working.values()), list(working))
    finally:
        items_of.cache_clear()
    is_frame = isinstance(source, pd.DataFrame)
    raise refusal.offering(as_keywords if is_frame else lambda choice: as_command(source, {**dict(given), **choice}))


def _working(
    tables: dict[str, Table], given: Options, question: UnclearError, so_far: Choice
) -> Iterator[tuple[tuple[str, ...], Choice]]:
    """Each answer is tried, and made complete, so that no advice is given that would fail."""
    for choice in ({**so_far, **each} for each in question.choices[:12] if each.items() - so_far.items()):
        try:
            yield _read(tables, given.replace(**choice)).understood, choice
        except InputError as error:
            if isinstance(error, UnclearError) and error.cause != question.cause:  # the same one would never end
                yield from islice(_working(tables, given, error, choice), max(2, 18 // len(question.choices)))


def _read(tables: dict[str, Table], options: Options) -> Reading:
    titles = [title for title in tables if options.sheet in (title, None)] or [*tables]
    if titles[1:]:
        titles = [title for title in titles if _holds_matches(tables[title], options)] or titles
    if titles[1:]:
        cause = f"the sheets {listing(map(repr, titles))} may each hold the matches: choose one with --sheet"
        raise UnclearError(cause, [{"sheet": each} for each in titles])
    table, layout, odd = proposer.propose(tables[titles[0]], options)
    layout, notes = doubts.settled(table, layout, odd, options)
    if others := listing(repr(title) for title in tables if title != titles[0]):
        notes.append(f"The sheet {titles[0]!r} is read, and not {others}.")
    return _matches(replace(table, notes=notes + table.notes), layout, options)


def _holds_matches(table: Table, options: Options) -> bool:
    try:
        return bool(_read({"": table}, options))
    except InputError as error:
        return isinstance(error, UnclearError) and error.cause not in (proposer.NO_SIDES, outcomes.NO_RESULT)


def _sound_rows(table: Table, layout: Layout, found: Played, options: Options) -> tuple[np.ndarray, dict[int, str]]:
    """Which rows can be read, and why each of the others cannot."""
    outcome, bad, kept = layout.outcome, dict(table.faults), ~np.isnan(found.results)
    are_duels = outcome.kind == "names" and {*outcome.columns[1:]} == {*layout.columns}
    mirrors = ~kept & (are_duels and Column.equals(*outcome.columns[1:]))
    for column, wrong, expected in found.faults:
        for at in np.flatnonzero(wrong & ~mirrors).tolist():
            cell = repr(text[:60]) if (text := column.texts[column.codes[at]]) else "a blank"
            bad.setdefault(int(column.rows[at]), f"column {column}: {cell} is not {expected}")
        kept &= ~wrong
    if not kept.any() or (bad and not options.skip_bad_rows):
        where = f"row {min(bad)}, {bad[min(bad)]}" if bad else "each unit meets only its own kind"
        others = f" (faults in {len(bad):,} rows: {listing(sorted(bad))})" * (len(bad) > 1)
        cure = "mend it, or give --skip-bad-rows" if kept.any() or len(bad) == 1 else "check the layout"
        strays = {*outcome.columns[0].labels} - {*outcome.codes} if outcome.kind == "codes" else set()
        drawn: list[Choice] = [{"draw": each} for each in strays - {""} or strays if options.draw is None]
        skipping: list[Choice] = [{"skip_bad_rows": True}] * (2 * len(bad) < len(kept))
        raise UnclearError(f"{table.source}, {where}{others}: {cure}", skipping + drawn * (len(drawn) == 1))
    return kept, table.skipped | bad | dict.fromkeys(table.rows[mirrors].tolist(), "a unit against its own kind")


def _matches(table: Table, layout: Layout, options: Options) -> Reading:
    found, rows = played(layout), table.rows
    kept, skipped = _sound_rows(table, layout, found, options)
    counting.about_tallies(table, layout, found, options)
    again = kept & counting.repeats(table, layout, found, options)
    doubts.about_result(table, layout, found, options)
    notes = table.notes + [f"Rows left out: {listing(sorted(skipped))}."] * bool(skipped)
    notes += [f"{again.sum():,} rows repeat a match, and are left out: {listing(rows[again])}."] * bool(again.any())
    places = np.flatnonzero(kept & ~again)
    scores = found.results[places]
    shown = places[sorted({0, int(np.argmax(scores != scores[0])) or len(places) - 1})]
    understood = [*(_in_words(found, at, rows[at]) for at in shown), str(layout), layout.outcome.how]
    if found.tallies is not None:
        tallies = found.tallies[places].astype(int)
        check_size(tallies.sum(), len(found.units))
        order = np.random.default_rng(0).permutation(tallies.sum())  # so that the last rows are a fair sample
        scores = np.repeat(np.tile([WIN, LOSS, DRAW], len(places)), tallies.ravel())[order]
        places = np.repeat(places, tallies.sum(axis=1))[order]
    first, second = found.counts if np.array_equal(places, np.arange(len(rows))) else found.counts[:, places]
    conditions = pd.DataFrame({name: term[places] for name, term in found.conditions.items()}, dtype=float)
    seats = layout.outcome.kind != "winner" and (not table.is_joined or {WIN, LOSS} <= {*scores.tolist()})
    if not seats:
        if shared := [each for each in layout.conditions if each not in layout.marked]:
            raise InputError(f"--conditions: {listing(shared)} is neither side's, and who began is unknown: drop it")
        first[1::2], second[1::2] = second[1::2].copy(), first[1::2].copy()
        scores[1::2] = 1 - scores[1::2]
        conditions.iloc[1::2] *= -1
    understood += [f"Conditions: {listing(conditions, 20)}."] * bool(found.conditions)
    understood += [f"{len(scores):,} matches of {len(found.units):,} units: {listing(found.units, 12)}."]
    matches, terms = Matches(found.units, first, second, scores), conditions if found.conditions else None
    return Reading(matches, tuple(understood), tuple(sorted(skipped.items())), seats, tuple(notes), terms)


def _in_words(found: Played, at: int, row: int) -> str:
    def army(counts: np.ndarray) -> str:
        fielded = [(unit, count) for unit, count in zip(found.units, counts, strict=True) if count]
        items = [f"{count:,.7g} {'x ' * unit[0].isdigit()}{unit}" for unit, count in fielded]
        return f"{', '.join(items[:-1])} and {items[-1]}" if 1 < len(items) < 12 else listing(items, 10) or "nothing"

    first, second = map(army, found.counts[:, at])
    if found.tallies is not None:
        wins, losses, draws = found.tallies[at]
        return f"Row {row}: {first} beat {second} {wins:,.0f} times, lost {losses:,.0f} and drew {draws:,.0f}."
    told = {WIN: f"{first} beat {second}", LOSS: f"{second} beat {first}", DRAW: f"{first} drew with {second}"}
    return f"Row {row}: {told[found.results[at]]}."
