"""With one layout and no question, the matches. Otherwise a refusal, with options for each answer, each tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Matches
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError, as_command, as_keywords
from combatlab.point_costs.pricing.reading import doubts, proposer, results, sides
from combatlab.point_costs.pricing.reading.cells import listing
from combatlab.point_costs.pricing.reading.files import Source, read_tables, unpacked
from combatlab.point_costs.pricing.reading.layout import Layout, Played, check_size, is_repeated_by, items_of, played
from combatlab.point_costs.pricing.reading.table import Column, Table, required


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
        working = dict(_working(tables, given, error.choices, {}))
        refusal = UnclearError(error.cause, list(working.values()), list(working))
    finally:
        items_of.cache_clear()
    is_frame = isinstance(source, pd.DataFrame)
    raise refusal.offering(as_keywords if is_frame else lambda choice: as_command(source, {**dict(given), **choice}))


def _working(
    tables: dict[str, Table], given: Options, choices: Sequence[Choice], so_far: Choice
) -> Iterator[tuple[tuple[str, ...], Choice]]:
    """Each choice is tried, and made complete, so that no advice is given that would fail."""
    for choice in ({**so_far, **each} for each in choices[:12] if each.items() - so_far.items()):
        try:
            yield _read(tables, given.replace(**choice)).understood, choice
        except InputError as error:
            yield from islice(
                _working(tables, given, getattr(error, "choices", ()), choice), max(2, 18 // len(choices))
            )


def _read(tables: dict[str, Table], options: Options) -> Reading:
    titles = [title for title in tables if options.sheet in (title, None)] or [*tables]
    if titles[1:] and (titles := [each for each in titles if _holds_matches(tables[each], options)] or titles)[1:]:
        cause = f"the sheets {listing(map(repr, titles))} may each hold the matches: choose one with --sheet"
        raise UnclearError(cause, [{"sheet": each} for each in titles])
    table, found = proposer.propose(tables[titles[0]], options)
    layout, notes = proposer.choose(table, found, options)
    others = listing(repr(title) for title in tables if title != titles[0])
    notes += [f"The sheet {titles[0]!r} is read, and not {others}."] * bool(others)
    return _matches(table._replace(notes=notes + table.notes), layout, options, table is not tables[titles[0]])


def _holds_matches(table: Table, options: Options) -> bool:
    try:
        return bool(_read({"": table}, options))
    except InputError as error:
        return isinstance(error, UnclearError) and error.cause not in (proposer.NO_SIDES, results.NO_RESULT)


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
        strays = {*outcome.columns[0].labels} - {*outcome.codes, ""} if outcome.kind == "codes" else set()
        drawn: list[Choice] = [{"draw": each} for each in strays if len(strays) == 1 and not options.draw]
        skipping: list[Choice] = [{"skip_bad_rows": True}] * (2 * len(bad) < len(kept))
        raise UnclearError(f"{table.source}, {where}{others}: {cure}", skipping + drawn)
    own_kind = dict.fromkeys(table.columns[0].rows[mirrors].tolist(), "a unit against its own kind")
    return kept, table.skipped | bad | own_kind


def _repeats(table: Table, layout: Layout, found: Played, options: Options) -> np.ndarray:
    """The rows that repeat a match: by its id, or else as the user says."""
    hashes, headed = pd.Series(found.hashes()), [each for each in table.columns if each.says("matches")]
    if options.repeats or hashes.is_unique:
        return hashes.groupby(hashes).cumcount().to_numpy() % (options.repeats or 1) > 0
    for key in required(table.columns, options.match, "--match") or headed + sides.match_numbers(table.columns):
        if key not in layout.used and is_repeated_by(key, found):
            return hashes.to_frame().assign(key=key.codes).duplicated().to_numpy() & key.where(map(bool, key.texts))
    times = hashes[(found.counts[0] != found.counts[1]).any(axis=1)].value_counts()
    for usual in (each for each in range(20, 1, -1) if len(times) >= 10 and np.mean(times % each == 0) > 0.9):
        cause = f"each match seems to stand in {usual} rows: say so with --repeats {usual}, or deny it with --repeats 1"
        raise UnclearError(cause, [{"repeats": usual}, {"repeats": 1}])
    return np.zeros(len(hashes), bool)


def _matches(table: Table, layout: Layout, options: Options, is_joined: bool) -> Reading:
    found, outcome, rows = played(layout), layout.outcome, table.columns[0].rows
    kept, skipped = _sound_rows(table, layout, found, options)
    again = kept & (not is_joined and _repeats(table, layout, found, options))
    doubts.about_result(layout, found, table.columns, options)
    notes = table.notes + found.notes + [f"Rows left out: {listing(sorted(skipped))}."] * bool(skipped)
    notes += [f"{again.sum():,} rows repeat a match, and are left out: {listing(rows[again])}."] * bool(again.any())
    scores = found.results[places := np.flatnonzero(kept & ~again)]
    shown = places[sorted({0, int(np.argmax(scores != scores[0])) or len(places) - 1})]
    understood = [*(_in_words(found, at, rows[at]) for at in shown), str(layout), outcome.how]
    if found.tallies is not None:
        check_size((tallies := found.tallies[places]).sum(), len(found.units))
        order = np.random.default_rng(0).permutation(int(tallies.sum()))  # so that the last rows are a fair sample
        scores = np.repeat(np.tile([WIN, LOSS, DRAW], len(places)), tallies.astype(int).ravel())[order]
        places = np.repeat(places, tallies.sum(axis=1).astype(int))[order]
    first, second = found.counts if np.array_equal(places, np.arange(len(rows))) else found.counts[:, places]
    conditions = pd.DataFrame({name: term[places] for name, term in found.conditions.items()}, dtype=float)
    if not (seats := outcome.kind != "winner" and (not is_joined or {WIN, LOSS} <= {*scores.tolist()})):
        if shared := [each for each, (_, seat) in layout.conditions.items() if seat is None]:
            raise InputError(
                f"--conditions: {listing(shared)} is neither side's, and who began is not known: leave it out"
            )
        first[1::2], second[1::2], scores[1::2] = second[1::2].copy(), first[1::2].copy(), 1 - scores[1::2]
        conditions.iloc[1::2] *= -1
    understood += [f"Conditions: {listing(conditions, 20)}."] * bool(found.conditions)
    understood += [f"{len(scores):,} matches of {len(found.units):,} units: {listing(found.units, 12)}."]
    matches, terms = Matches(found.units, first, second, scores), conditions if found.conditions else None
    return Reading(matches, tuple(understood), tuple(sorted(skipped.items())), seats, tuple(notes), terms)


def _in_words(found: Played, at: int, row: int) -> str:
    def army(counts: np.ndarray) -> str:
        items = [
            f"{counts[at]:,.7g} {'x ' * unit[0].isdigit()}{unit}" for at, unit in enumerate(found.units) if counts[at]
        ]
        return f"{', '.join(items[:-1])} and {items[-1]}" if 1 < len(items) < 12 else listing(items, 10) or "nothing"

    first, second = map(army, found.counts[:, at])
    if found.tallies is not None:
        wins, losses, draws = found.tallies[at]
        return f"Row {row}: {first} beat {second} {wins:,.0f} times, lost {losses:,.0f} and drew {draws:,.0f}."
    told = {WIN: f"{first} beat {second}", LOSS: f"{second} beat {first}", DRAW: f"{first} drew with {second}"}
    return f"Row {row}: {told[found.results[at]]}."
