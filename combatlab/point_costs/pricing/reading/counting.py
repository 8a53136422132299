"""Counting each match once: which rows share one, which repeat one, and which stand for several."""

from dataclasses import replace

import numpy as np
import pandas as pd

from combatlab.point_costs.pricing.reading.cells import listing
from combatlab.point_costs.pricing.reading.doubts import Witnesses
from combatlab.point_costs.pricing.reading.layout import Layout, Played
from combatlab.point_costs.pricing.reading.options import Options, UnclearError
from combatlab.point_costs.pricing.reading.table import Column, Table


def match_numbers(table: Table) -> list[Column]:
    """The columns that could number the matches, if a match has several rows: by heading, or in even runs."""
    found = []
    for each in (each for each in table.columns if 1.8 <= len(each.rows) / len(each.texts) < 200):
        sizes = np.bincount(each.codes)
        is_even = np.bincount(sizes).max() > 0.9 * len(sizes) or np.count_nonzero(np.diff(each.codes)) < len(sizes)
        # In a round robin each unit comes evenly often too, but the other side's column holds the same ones.
        others = (other for other in table.columns if other is not each and abs(len(other.texts) - len(sizes)) <= 2)
        twins = (len({*each.texts} ^ {*other.texts}) <= 2 for other in others)
        if np.mean(sizes > 1) >= 0.9 and (each.says("matches") or (is_even and len(sizes) > 4 and not any(twins))):
            found.append(each)
    return sorted(found, key=lambda each: (not each.says("matches"), -len(each.texts)))[:2]


def without_copies(table: Table, match: Column, options: Options) -> Table:
    """The table less the later rows of matches whose every row stands several times, if the user says they repeat."""
    cells, keys = pd.DataFrame(dict(enumerate(each.codes for each in table.columns))), match.keys
    same = cells[0].groupby(pd.util.hash_pandas_object(cells, index=False))
    place, size = same.cumcount().to_numpy(), same.transform("size").to_numpy()
    matches, sizes = keys[place == 0], size[place == 0]
    times, shuffled = _copies(matches, sizes), _copies(matches, np.random.default_rng(0).permutation(sizes))
    repeated, by_chance = int(np.sum(times > 1)), int(np.sum(shuffled > 1))
    if options.repeats is None and repeated > 5 and (repeated > 5 + 2 * by_chance or repeated == len(times)):
        why = f"in {repeated:,} matches every row stands several times, as copies of the match or of its units"
        Witnesses(False, True, why).decide([{"repeats": int(times.max())}, {"repeats": 1}])
    if (options.repeats or 1) == 1 or not (again := place >= size // times[keys]).any():
        return table
    kept, note = np.flatnonzero(~again), f"{again.sum():,} rows repeat a match, and are left out."
    return replace(
        table, columns=[each.take(kept, each.rows[kept]) for each in table.columns], notes=[*table.notes, note]
    )


def _copies(matches: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How often each match stands, given each different row's match and how often that row stands."""
    np.gcd.at(found := np.zeros(matches.max() + 1, int), matches, sizes)
    return np.where(np.bincount(matches) > 2, found, 1)  # with one row for each side, it counts once anyway


def about_groups(
    table: Table, match: Column, side: Column, layout: Layout, ignored: list[Column], options: Options
) -> None:
    """Ask if a column left over parts a match's rows into groups that each hold both sides, as picks and bans are."""
    places = np.flatnonzero((keys := match.keys) < 300)
    rows = pd.DataFrame({"match": keys[places], "side": side.keys[places]})
    matches, breaks = rows["match"].nunique(), (np.diff(places) > 1) | (np.diff(rows["match"]) != 0)
    units = {each.position for each in layout.columns}
    taken = {each.position for each in (*layout.used, *ignored) if each}
    for column in (each for each in table.columns if each.position not in taken):
        groups = rows.assign(value=(values := column.codes[places])).value_counts().groupby(["match", "value"])
        if len(groups) < 1.2 * matches or np.mean(groups.size() == 2) < 0.95:
            continue
        are_runs = np.count_nonzero(breaks | (np.diff(values) != 0)) < len(groups)
        # A role has one row for each side, within the match's run of rows, or else it goes with the unit.
        is_role = len(rows) < 3 * len(groups) and not (are_runs and breaks.sum() > 1.2 * matches)
        for unit in (each.codes[places] for each in table.columns if each.position in units):
            is_role |= len({*zip(unit, values, strict=True)}) == len({*unit}) < len(rows) / 4
        if not is_role and (are_runs or np.mean(groups.nunique() == 1) > 0.9):
            cure = "give --match or --ignore, or if it marks units that did not play, such as bans, delete their rows"
            ways = [{"match": f"{match.heading},{column.heading}"}, *options.adding([column.heading], "ignore")]
            raise UnclearError(f"{column} parts the rows that share a value of {match}: {cure}", ways)


def repeats(table: Table, layout: Layout, found: Played, options: Options) -> np.ndarray:
    """The rows that repeat a match: by its id, or else as the user says."""
    hashes, none = found.hashes(), np.zeros(len(table.rows), bool)
    if hashes.is_unique:
        return none
    if options.repeats and not table.is_joined:
        return hashes.groupby(hashes).cumcount().to_numpy() % options.repeats > 0
    keys = [each for each in table.columns if each.says("matches")] + match_numbers(table)
    # A time, or a replay's name, tells the matches apart as an id does.
    keys += [each for each in table.columns if len(hashes) / 2 < len(each.texts) < len(hashes) - 5][:3]
    for key in table.given(options, "match") or keys * (not table.is_joined):
        if key not in layout.used and found.is_repeated_by(key):
            return hashes.to_frame().assign(key=key.codes).duplicated().to_numpy() & key.filled
    times = hashes[(found.counts[0] != found.counts[1]).any(axis=1)].value_counts().to_numpy()
    may_repeat = len(times) >= 10 and not table.is_joined
    for usual in (each for each in range(20, 1, -1) if may_repeat and np.mean(times % each == 0) > 0.9):
        why = f"each match seems to stand in {usual} rows, though no id says so"
        Witnesses(False, True, why).decide([{"repeats": usual}, {"repeats": 1}])
    return none


def about_tallies(table: Table, layout: Layout, found: Played, options: Options) -> None:
    """Ask if pairings come again, but never with the same result: then a number left over may count their matches."""
    taken = {*layout.used, *layout.marked, *table.given(options, "ignore")}
    spare = [each for each in table.columns if each not in taken and not (each.values % 1).any()]
    if found.tallies is not None or not (spare := [each for each in spare if len(each.texts) > 1]):
        return
    sides = found.sides()
    pairings = np.sort(sides, axis=0) if layout.outcome.kind == "winner" else sides
    rematches = pd.DataFrame(pairings.T).duplicated().sum()
    if rematches >= 8 and not pd.DataFrame(sides.T).assign(result=found.results).duplicated().any():
        ways = [{"played": each.heading} for each in spare] + options.adding([each.heading for each in spare], "ignore")
        Witnesses(False, True, f"{listing(spare)} may count the matches of a row").decide(ways)
