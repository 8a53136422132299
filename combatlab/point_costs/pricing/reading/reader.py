"""With one layout and no question, the matches. Otherwise a refusal, with options for each answer, each tried."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Matches
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError, as_command, as_keywords
from combatlab.point_costs.pricing.reading import doubts, proposer
from combatlab.point_costs.pricing.reading.files import Source, read_tables, unpacked
from combatlab.point_costs.pricing.reading.layout import (
    Layout,
    Played,
    check_size,
    is_repeated_by,
    items_of,
    lists_of,
    played,
    side_by_side,
)
from combatlab.point_costs.pricing.reading.table import (
    WORDS,
    Column,
    Table,
    fold,
    is_bookkeeping,
    listing,
    read_item,
    required,
    says,
    stem,
)

# How plainly columns hold armies: struck out; players' names; a name a side; a count or two; fuller; and so headed.
STRUCK, LABELS, LONE, FEW, PLAIN, HEADED = range(6)
_NOT_FIELDED = "bans", "wins", "losses", "amounts", "measures"
NO_SIDES = (
    "cannot tell which columns are whose: name the sides with --first and --second (a prefix, a range of columns, or "
    "a column of lists), or give --signed. A row for each side or player needs --match, a column that gives the rows "
    "of a match one number: add one if there is none"
)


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
            further = _working(tables, given, getattr(error, "choices", ()), choice)
            yield from islice(further, max(2, 18 // len(choices)))


def _read(tables: dict[str, Table], options: Options) -> Reading:
    titles = [title for title in tables if options.sheet in (title, None)] or [*tables]
    if titles[1:] and (titles := [each for each in titles if _holds_matches(tables[each], options)] or titles)[1:]:
        cause = f"the sheets {listing(map(repr, titles))} may each hold the matches: choose one with --sheet"
        raise UnclearError(cause, [{"sheet": each} for each in titles])
    table, found = _propose(tables[titles[0]], options)
    layout, notes = _choose(table, found, options)
    others = listing(repr(title) for title in tables if title != titles[0])
    notes += [f"The sheet {titles[0]!r} is read, and not {others}."] * bool(others)
    return _matches(table._replace(notes=notes + table.notes), layout, options, table is not tables[titles[0]])


def _holds_matches(table: Table, options: Options) -> bool:
    try:
        return bool(_read({"": table}, options))
    except InputError as error:
        return isinstance(error, UnclearError) and error.cause not in (NO_SIDES, proposer.NO_RESULT)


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
    for key in required(table.columns, options.match, "--match") or headed + proposer.match_numbers(table.columns):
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
            raise InputError(f"--conditions: {listing(shared)} is neither side's, and who began is unknown: drop it")
        first[1::2], second[1::2], scores[1::2] = second[1::2].copy(), first[1::2].copy(), 1 - scores[1::2]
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


class Proposal(NamedTuple):
    rank: int
    has_result: int  # 2 if its heading also says which way round it is
    is_sure: bool  # otherwise it may be offered, but not used
    layout: Layout
    odd: dict[str, tuple[bool, str]]  # as from `doubts.odd_columns`
    error: InputError | None  # why it has no result


def _propose(table: Table, options: Options) -> tuple[Table, list[Proposal]]:
    """The table with a row for each match, and the layouts that fit it, the best first."""
    keys, whole = required(table.columns, options.match, "--match")[:1], list[Proposal]()
    with suppress(InputError):  # the flags may name columns that only the joined table has
        whole = _fitting(table, options)
    is_plain = bool(whole and whole[0].has_result and whole[0].is_sure)
    for key in keys or proposer.match_numbers(table.columns):
        with suppress(InputError):
            if is_plain and is_repeated_by(key, played(whole[0].layout)):
                break
        named, joined = required(table.columns, options.side, "--side")[:1], []
        parting = [*named] or proposer.side_columns(table.columns, key, must_be_even=is_plain and not keys)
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
        pairing, is_named = proposer.from_flags(table.columns, free, options.first, options.second)
        pairings = [(pairing.only(free), True)]
    else:
        pairings, is_named = [(proposer.signed(free), True)] if options.signed else list(proposer.unaided(free)), False
    found: dict[object, Proposal] = {}
    for pairing, is_sure in (each for each in pairings if each[0].first):
        try:
            outcome, error = proposer.find_outcome(columns, pairing, options), None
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
            rivals = found.get(key, proposal), proposal  # the same sides, perhaps the other way round
            found[key] = max(rivals, key=lambda each: (each.rank, not each.error, each.is_sure, each.has_result))
    return sorted(found.values(), key=lambda each: each[:3], reverse=True)


def _ranked(
    pairing: Layout, is_named: bool, sample: doubts.Sample, options: Options
) -> Iterator[tuple[Layout, int, bool, dict[str, tuple[bool, str]]]]:
    """Each reading of the two sides' columns: its rank, whether its numbers are clear, and its odd columns."""
    are_ids: dict[Column, bool | None] = {}
    for layout in proposer.families(pairing, is_named):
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


def _choose(table: Table, found: list[Proposal], options: Options) -> tuple[Layout, list[str]]:
    """The layout, and a note of whatever it leaves out."""
    if not found:
        raise UnclearError(NO_SIDES)
    best, layout = found[0], found[0].layout
    if best.error and best.is_sure:
        raise best.error
    spare = [each for each in _free(table.columns, options, "ignore", "conditions") if each not in layout.used]
    _ask_for_sides(table, found, spare, options)
    kept, marked = required(table.columns, options.keep, "--keep"), proposer.beside(table.columns, layout)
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
            raise options.question(f"{each} may count the matches of a row", [each.name], "played", "ignore")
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
    raise UnclearError(cause, [proposer.as_choice(each, table.columns) for each in offers])


def _amounts(layout: Layout, columns: list[Column], spare: list[Column], options: Options) -> dict[Column, Column]:
    """For each slot, the column that says how many there are: it has the same side's mark, and the same number."""
    marked, named = proposer.beside(columns, layout), required(spare, options.amount, "--amount")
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
            headings = [each.heading for each in found]
            raise options.question(f"{listing(found)} may say how many there are", headings, "amount", "ignore")
    if named:
        raise InputError(f"--amount needs a column of numbers for each of {listing(layout.columns)}")
    return {}
