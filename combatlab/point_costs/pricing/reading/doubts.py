"""A decision that changes the prices needs two witnesses, the heading and the cells. With one, it is a question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.options import Choice, Options, UnclearError
from combatlab.point_costs.pricing.reading.layout import MAX_COUNT, MAX_UNITS, Layout, Played, items_of, lists_of
from combatlab.point_costs.pricing.reading.proposer import as_choice, either_way, every_order
from combatlab.point_costs.pricing.reading.table import (
    SIDES,
    WORDS,
    Column,
    fold,
    is_bookkeeping,
    listing,
    read_item,
    says,
    words,
)

FEWEST, CLEAR = 20, 1e-3  # the matches that can show anything, and the chance below which they do
HEADING = "no unit is usually so headed"


class Gain(NamedTuple):
    share: float  # of the variance that was still unexplained, less what chance would give
    chance: float  # of so large a gain from columns that say nothing
    effect: float  # of a standard deviation more of each column


class Sample:
    """Least squares on some of the rows. A gap is the first side's number less the second's, by row and unit."""

    def __init__(self, results: np.ndarray) -> None:
        known = np.flatnonzero(~np.isnan(results))
        self.rows = known[:: len(known) // 3000 + 1]
        self.wins = 2 * results[self.rows] - 1
        # Where the winner always comes first, a term for the first side would explain everything.
        self.seat = np.full((len(self.rows), 1), float(len({*self.wins.tolist()}) > 1))

    def of(self, columns: Iterable[Column]) -> np.ndarray:
        cells = [np.nan_to_num(each.values[each.codes[self.rows]]).clip(-MAX_COUNT, 1e15) for each in columns]
        return np.column_stack(cells or [np.zeros(len(self.rows))])

    def gain(self, gaps: np.ndarray, *given: np.ndarray) -> Gain:
        def fit(*blocks: np.ndarray) -> tuple[np.ndarray, float, int]:
            design = np.hstack([block / np.maximum(block.std(axis=0), 1e-3) for block in blocks] + [self.seat])
            effects, _, rank, _ = np.linalg.lstsq(design.T @ design, design.T @ self.wins, rcond=1e-10)
            return effects, ((self.wins - design @ effects) ** 2).sum() + 1e-9, len(self.wins) - int(rank)

        if len(self.wins) >= FEWEST and gaps.size:
            (_, before, free_before), (effects, after, free) = fit(*given), fit(gaps, *given)
            if 0 < free < free_before:
                chance = fdtrc(free_before - free, free, max(before / after - 1, 0) * free / (free_before - free))
                return Gain(1 - after / free / (before / free_before), chance, effects[: gaps.shape[1]].sum())
        return Gain(0, 1, 0)


def are_ids(family: Layout, sample: Sample) -> bool | None:
    """Whether the numbers in a family of columns name units or count them. None if they could do either."""

    def repeats(lists: np.ndarray) -> int:
        return int((np.diff(np.sort(np.where(lists > 0, lists, np.nan))) == 0).any(axis=1).sum())

    first, second = sample.of(family.first), sample.of(family.second)
    cells, slots, names = np.hstack([first, second]), first.shape[1], family.columns.values()
    ids, is_headed = np.unique(cells[cells > 0]), all(says(name, "picks", *["roles"] * (slots > 2)) for name in names)
    # Empty slots come last, while a 0 may stand anywhere among small counts.
    has_gaps = ((first[:, :-1] == 0) & (first[:, 1:] > 0)).any() and np.mean(cells > 0) < 0.8 and 1 in ids and 2 in ids
    has_gaps &= not is_headed or len(ids) < 8
    has_gaps |= slots == 1 and (len(ids) < 6 or (np.mean(cells == 0) > 0.02 and not is_headed))
    if has_gaps or not 2 < len(ids) <= MAX_UNITS or (ids % 1).any() or cells.min() < -1:
        return False
    # No list of a draft repeats a number. Two counts at equal points seldom do, but one falls as the other rises.
    by_chance = repeats(np.random.default_rng(0).permuted(first, axis=0))
    if len(ids) > slots and by_chance >= 10 and repeats(first) <= 0.05 * by_chance:
        return bool(slots > 2 or np.cov(first.T)[0, 1] > -0.7 * first.std(axis=0).prod())
    are_round = np.gcd.reduce(ids.astype(int)) > 1
    is_scattered = len(ids) < min(np.ptp(ids) / 3, cells.size / 5) and not are_round and np.mean(cells > 0) > 0.7
    is_numbered = all(re.search(r"\d", name) for name in names)
    if not (is_headed or is_scattered or is_numbered or slots == 1):
        return False
    fielded = np.column_stack([(first == each).sum(axis=1) - (second == each).sum(axis=1) for each in ids])
    counted = first - second if first.shape == second.shape else cells
    as_ids, as_counts = sample.gain(fielded, counted), sample.gain(counted, fielded)
    is_list = any(each.name != each.heading and ("" in each.texts or each.says("units")) for each in family.first)
    do_tell = as_ids.chance < CLEAR and as_ids.share > 3 * as_counts.share
    if is_headed or is_list or (is_scattered and is_numbered) or do_tell:
        return True if as_counts.chance > CLEAR or as_ids.share > as_counts.share else None
    are_unlike = np.ptp(cells.mean(axis=0)) > (0.5 + 5 / len(cells) ** 0.5) * cells.std()
    return False if not is_scattered and (as_counts.chance < 0.01 or are_unlike or are_round) else None


def odd_columns(layout: Layout, sample: Sample) -> dict[str, tuple[bool, str]]:
    """The supposed units, by folded name, that a witness speaks against: whether both do, and why."""
    names, pairs = {fold(name): name for name in layout.columns.values()}, defaultdict[str, list[Column]](list)
    for column, name in layout.columns.items():
        pairs[fold(name)].append(column)
    cells = {unit: sample.of(pair) for unit, pair in pairs.items()}
    sizes = {unit: np.median(np.abs(each[each != 0])) if each.any() else 0 for unit, each in cells.items()}
    headed = {unit for unit, name in names.items() if is_bookkeeping(name) or says(name, "conditions")}
    plain, is_enough = names.keys() - headed or names.keys(), len(sample.rows) >= FEWEST
    odd: dict[str, tuple[bool, str]] = {}
    usual = np.quantile([sizes[unit] for unit in plain], 0.5, method="lower")
    # Many a game has a unit that every list must hold, but its column does not come after all the others.
    last = {*takewhile(lambda unit: is_enough and cells[unit].all(), reversed(names))}
    last |= headed if 2 * sum(cells[unit].all() for unit in plain) < len(plain) else set()
    signs = {
        "is never 0": lambda unit, its: unit in last and its.all() and len({*its.flat}) > 1,
        "is far larger": lambda unit, its: sizes[unit] > 25 * usual > 0 and np.mean(its != 0) > 0.9,
        "holds fractions": lambda unit, its: 2 * np.count_nonzero(its % 0.25) > np.count_nonzero(its),
        "holds true and false": lambda unit, its: "true" in map(str.lower, pairs[unit][0].texts),
        "falls below 0": lambda unit, its: layout.second and len({*its[its < 0]}) > 1,
        "is always positive": lambda unit, its: not layout.second and np.mean(its > 0) > 0.9,
    }
    for why, shows in signs.items():  # each counts only where it sets a column apart
        if 2 * len((found := {unit for unit in names if shows(unit, cells[unit])}) & plain) < len(plain):
            odd |= {unit: (unit in headed, f"{why}, unlike the others") for unit in found}
    # "Marine lost" beside "Marine": in any language, a word under which a unit never exceeds its own count.
    parts = {frozenset(words(unit)): unit for unit in names if cells[unit].any() and len(pairs[unit]) == 2}
    beyond = [(parts[own], parts[own - {word}], word) for own in parts for word in own if own - {word} in parts]
    within = {part: word for part, whole, word in beyond if (cells[part] <= cells[whole]).all()}
    for part, word in within.items():
        is_sure = is_bookkeeping(word) or says(word, "losses") or [*within.values()].count(word) > 1
        odd |= {part: (is_sure, "counts a part of another column")} if is_sure or is_enough else {}
    total = sum(cells[unit].sum(axis=1) for unit in plain - odd.keys())
    for unit in names if len(plain) > 2 and len(sample.rows) > 3 else ():
        if np.any(total) and (cells[unit].sum(axis=1) * (1 + (unit in plain - odd.keys())) == total).all():
            odd[unit] = True, "is the sum of the others"
    gaps = {unit: cells[unit] @ [1 - 2 * (each in layout.second) for each in pairs[unit]] for unit in names}
    for unit in _leaks({unit: gap for unit, gap in gaps.items() if unit not in odd}, headed, sample):
        odd[unit] = unit in headed, "seems to give the result away, or to do harm"
    if 2 * sum(names[unit][0].isupper() for unit in plain) > len(plain):  # as `morale` is among Marine and Tank
        headed |= {unit for unit, name in names.items() if name.islower()}
    apart = {unit for unit in _apart(layout) if is_enough and np.mean(cells[unit] != 0) > 0.4}
    odd = dict.fromkeys(apart, (False, "stands apart from both sides")) | dict.fromkeys(headed, (False, HEADING)) | odd
    return {unit: (is_sure and not says(unit, "conditions"), why) for unit, (is_sure, why) in odd.items()}


def _apart(layout: Layout) -> set[str]:
    """The supposed units, such as `Grit`, outside the blocks in `a_Orc ... a_Elf, b_Orc ... b_Elf, a_Grit, b_Grit`."""
    in_order = sorted(layout.columns.items(), key=lambda each: each[0].position)
    runs = [{fold(name) for _, name in run} for _, run in groupby(in_order, lambda each: each[0] in layout.first)]
    *others, one, other = sorted([set(), *runs], key=len)
    return set[str]().union(*others) - one if one == other and len(one) > max(2, len(others)) else set()


def _leaks(gaps: dict[str, np.ndarray], headed: set[str], sample: Sample) -> Iterator[str]:
    """Columns that follow from the result, where a unit leads to it. The most telling go first, as they hide others."""
    ties = {unit: sample.wins @ gap / (np.linalg.norm(gap) + 1e-9) for unit, gap in gaps.items()}
    do_all_help = 4 * sum(tie < 0 for tie in ties.values()) <= len(ties) + 2  # in some games many a unit does harm
    is_varied = len(gaps) > 2 and len({*map(bytes, np.column_stack([*gaps.values()]))}) >= FEWEST
    for unit in sorted(gaps, key=lambda unit: (unit not in headed, -abs(ties[unit])))[: len(headed) + 4]:
        gap, signs = gaps[unit][:, None], (np.sign(gaps[unit]) * sample.wins)[(sample.wins != 0) & (gaps[unit] != 0)]
        lean = signs.mean() if 3 * len(signs) > len(gap) else 0
        is_leak = unit in headed and abs(lean) > 0.8
        if not is_leak and is_varied and len(signs) >= FEWEST and len(gaps) > 1:
            others = np.column_stack([each for other, each in gaps.items() if other != unit])
            alone, after, own = sample.gain(others), sample.gain(others, gap), sample.gain(gap, others)
            army = (others / (others.std(axis=0) + 1e-9)).sum(axis=1)
            is_free = abs(army @ gap[:, 0]) < 0.5 * np.linalg.norm(army) * np.linalg.norm(gap)
            # Knowing a unit makes the others tell more. Knowing what the result left makes them tell less, or harm.
            hides = is_free and lean > 0.4 and alone.chance < 3 * CLEAR and after.share < 0.75 * alone.share
            harms = do_all_help and own.effect < 0 and own.share > (0.03 if is_free and lean < -0.15 else 0.15)
            turns = own.share > 0.15 and after.chance < CLEAR and after.effect < 0
            is_leak = alone.effect > 0 and own.chance < CLEAR / 10 and (hides or harms or turns)
            is_leak |= abs(lean) == 1 and after.chance > CLEAR
        if is_leak:
            del gaps[unit]
            yield unit


def about_counts(layout: Layout, odd: dict[str, tuple[bool, str]], options: Options) -> tuple[Layout, list[str]]:
    """Leave out the columns that both witnesses speak against, and ask about those that one does."""
    found: dict[tuple[bool, str], list[Column]] = defaultdict(list)
    for column in (column for column, name in layout.columns.items() if fold(name) in odd):
        found[odd[fold(layout.columns[column])]].append(column)
    for why, columns in ((why, columns) for (is_sure, why), columns in found.items() if not is_sure):
        names = [each.heading if layout.marks[0] or not layout.second else str(each.position) for each in columns]
        doubt = f"{listing(columns)} may count units, but {'each ' * (why != HEADING)}{why}"
        raise options.question(doubt, names, "keep", "conditions", "ignore")
    notes = [f"Left out, as each {why}: {listing(them, 20)}. --keep takes one." for (_, why), them in found.items()]
    rest = layout.only([column for column, name in layout.columns.items() if fold(name) not in odd])
    if not rest.first or (layout.second and not rest.second):
        raise InputError(f"no column of a side counts a unit. {' '.join(notes)}")
    return rest, notes


def separators(layout: Layout) -> list[str]:
    """What may part the items of a list. `none` reads a cell as one name."""
    cells = [column.texts[code] for column in layout.columns for code in column.codes[:500]]
    texts = set(cells) - {""}

    def is_usual(pattern: str) -> bool:
        return 3 * sum(bool(re.search(pattern, text)) for text in texts) > len(texts)

    marks = Counter(mark for text in texts for mark in re.findall(r"[^\w\s:=*\N{MULTIPLICATION SIGN}().']+", text))
    for mark in (*dict(marks.most_common(2)), " and ", "_", " ") if not is_usual("[,;|\n\u3001\uff0c]") else ():
        lists = [[part.strip() for part in text.split(mark)] for text in texts]
        first, last = ({parts[end] for parts in lists} for end in (0, -1))
        fits = is_usual(re.escape(mark)) and (mark in "/+&" or len(set().union(*lists)) < 0.8 * len(texts))
        is_sure = len(first) < 2 * len(first & last)  # a list's items come in any order, and a name's words do not
        if fits and (is_sure or mark not in "_ "):
            return [mark] if is_sure else [mark, "none"]
    if len(layout.first) > 1 and not is_usual("[,;|\n]"):
        return ["none"]
    # A comma may be part of a name if what stands before it never comes without what follows.
    wholes = Counter(part.strip() for cell in cells for part in re.split("[;|]", cell))
    pieces = Counter(piece.strip() for whole in wholes for piece in whole.split(","))
    common = [whole.split(",") for whole in wholes if ", " in whole and wholes[whole] > 2]
    if any(all(pieces[piece.strip()] == 1 for piece in whole) for whole in common):
        return [next((mark for mark in ";|" if is_usual(re.escape(mark))), "none"), "usual"]
    return ["usual"]


def about_names(layout: Layout, options: Options) -> tuple[Layout, list[str]]:
    """Whether `None` is a unit, and whether `88 Flak` is one unit or 88."""
    kept, ignored = ({*map(fold, spec.split(","))} if spec else set() for spec in (options.keep, options.ignore))
    items, bare = Counter[str](), defaultdict[str, list[str]](list)
    for column in layout.columns:
        found, held = items_of(column, layout.separator)
        items += dict(zip(found, np.bincount(column.codes) @ held, strict=True))
    read = {item: read_item(item) for item in items if item and fold(item) not in kept | ignored}
    blanks = {fold(item): item for item in read if fold(item) in WORDS["blanks"]}
    lists = [[*map(fold, side)] for row in lists_of(layout, 5000 if blanks else 0) for side in row]
    are_several = any(row[1:] for row in lists)
    for row, at, item in ((one, *each) for one in lists for each in enumerate(one) if each[1] in blanks):
        # An empty place comes after the full ones, and of the words for it only a few can stand for an empty army.
        if not are_several or {*row[at:]} - blanks.keys() or (not at and item not in ("none", "empty")):
            raise options.question(f"{blanks[item]!r} may be a unit, or stand for none", [item], "keep", "ignore")
    for item, (name, count, is_bare) in read.items():
        bare[fold(name)] += [item] * (is_bare and (count != 1 or bool(bare[fold(name)])))
    is_rare = 2 * sum(map(bool, bare.values())) < len(bare)
    for name, forms in bare.items() if options.numbers != "counts" else ():
        # Counts vary, and most names have them. Two small ones, or a plural, are counts too.
        is_fixed = len(forms) == 1 and (is_rare or items[forms[0]] >= 5) and f"1 {name}" not in map(fold, items)
        is_large = is_rare and 1 < len(forms) < 4 and min(read[each][1] for each in forms) > 9
        if (is_fixed or is_large) and not (name.endswith("s") and name[:-1] in bare):
            cause = f"the number in {listing(map(repr, forms))} may be part of the name, or a count"
            raise UnclearError(cause, [*options.question(cause, forms, "keep").choices, {"numbers": "counts"}])
    zero = {"0"} - next(iter(layout.first)).stock if layout.holds == "ids" else {"0"}  # an id, if the first slot has it
    notes = [f"Read as no unit: {listing(map(repr, blanks.values()))}. --keep takes one."] * bool(blanks)
    notes += [f"Left out: {item}." for item in items if fold(item) in ignored]
    ends = Counter(end[1] for name in bare if (end := re.fullmatch(r"(.*\D) \d+", name)))
    if (are_ends := len(ends) > 1 and ends.total() > max(2 * len(ends), len(bare) / 2)) and not options.numbers:
        cause = "the number at the end of each name may be a count, or part of the name: give --numbers"
        raise UnclearError(cause, [{"numbers": "counts"}, {"numbers": "ids"}])
    layout = replace(layout, literal=frozenset(kept), blanks=frozenset({"-1", *zero, *blanks, *ignored}))
    return replace(layout, ends_in_count=are_ends and options.numbers == "counts"), notes


def about_result(layout: Layout, found: Played, columns: list[Column], options: Options) -> None:
    """Ask if the armies speak against the way in which the result is read, or if nothing speaks for it."""
    outcome, sample = layout.outcome, Sample(found.results)
    if options.first_wins or outcome.kind in ("winner", "tallies") or not found.units:
        return
    first, second = found.counts[:, sample.rows].astype(float)
    gaps, army, column, wins = first - second, (first + second).sum(axis=0) + 1e-9, outcome.columns[0], sample.wins
    if outcome.codes.get("0") == 0.5 and column.stock == {"-1", "0", "1"} and not options.draw:
        # A draw lies in the middle, so the armies tell a win from a loss better than they tell either from a draw.
        parts = [Sample(np.where(wins == out, np.nan, wins > (-0.5 if out == 1 else 0))) for out in (0, 1, -1)]
        ends, *others = (each.gain(gaps[each.rows]) for each in parts)
        is_confirmed = ends.chance < CLEAR and all(ends.share > 1.5 * each.share for each in others)
        is_common = np.sum(wins == 0) > min(np.sum(wins > 0), np.sum(wins < 0))
        if not is_confirmed and (is_common or any(each.chance < CLEAR and each.share > ends.share for each in others)):
            orders = every_order(["1", "-1", "0"])
            raise UnclearError(f"0 in {column} may be no draw: give --first-wins and --draw", orders)
    if layout.marks not in SIDES and layout.second and not options.first:
        idle, telling = sorted((sample.gain(first, second), sample.gain(second, first)), key=lambda each: each.share)
        if idle.chance > 0.01 and telling.chance < CLEAR**2 and 10 * idle.share < telling.share:
            cause = "only one side's units bear on the result, so these may not be two sides: give --first and --second"
            raise UnclearError(cause, [as_choice(layout, columns)])
    larger = sample.gain(most := gaps[:, [army.argmax()]], gaps - most * (army / army.max()))
    verdict = np.sign(larger.effect) * (larger.chance < CLEAR / 10)
    may_be_index = column.says("wins") and column.stock == {"0", "1"} and fold(column.name) not in WORDS["results"]
    if verdict < 0 or (outcome.is_assumed and (not verdict or may_be_index)):
        why = "the larger army would mostly lose" if verdict < 0 else "its heading does not say"
        always: list[Choice] = [{"winner": each} for each in ("first", "second") if not column.says("wins", "results")]
        raise UnclearError(f"cannot tell whose result {column} is, as {why}", either_way(outcome, columns) + always)
