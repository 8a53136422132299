"""A decision that changes the prices needs two witnesses, the heading and the cells. With one, it is a question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, groupby, permutations, takewhile
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import NOTHING, fold, listing, read_item, stem, words
from combatlab.point_costs.pricing.reading.layout import MAX_COUNT, MAX_UNITS, Layout, Played, items_of, played
from combatlab.point_costs.pricing.reading.options import Choice, Options, UnclearError
from combatlab.point_costs.pricing.reading.table import SIDES, WORDS, Column, Table, is_bookkeeping, says

FEWEST, CLEAR = 20, 1e-3  # the matches that can show anything, and the chance below which they do
_NO_NAME = re.compile(r"[-\d.\s]*[x*]?|\?+|#.*[!?]|#n/a|.*\b\d+x .*|\{.*|\[[\d\"'{].*", re.IGNORECASE)


class Witnesses(NamedTuple):
    """Which of the two speak for a decision, and what they say."""

    heading: bool
    cells: bool
    why: str

    def decide(self, answers: list[Choice]) -> bool:
        """Both take the decision, and neither leaves things as they are. One alone raises the question."""
        if self.heading != self.cells:
            flags = dict.fromkeys(f"--{flag}" for answer in answers for flag in answer)
            raise UnclearError(f"{self.why}: give {' or '.join(flags)}", answers)
        return self.heading


Odd = dict[str, Witnesses]  # by the folded name of a supposed unit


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
        cells = [np.where(np.isnan(each.values), 0, each.values)[each.codes[self.rows]] for each in columns]
        return np.column_stack(cells or [np.zeros(len(self.rows))]).clip(-MAX_COUNT, 1e15)

    def gain(self, gaps: np.ndarray, *given: np.ndarray) -> Gain:
        def fit(*blocks: np.ndarray) -> tuple[np.ndarray, float, int]:
            design = np.column_stack([block / np.maximum(block.std(axis=0), 1e-3) for block in blocks] + [self.seat])
            effects, _, rank, _ = np.linalg.lstsq(design.T @ design, design.T @ self.wins, rcond=1e-10)
            return effects, ((self.wins - design @ effects) ** 2).sum() + 1e-9, len(self.wins) - int(rank)

        if len(self.wins) >= FEWEST and gaps.size:
            (_, before, free_before), (effects, after, free) = fit(*given), fit(gaps, *given)
            if 0 < free < free_before:
                chance = fdtrc(free_before - free, free, max(before / after - 1, 0) * free / (free_before - free))
                return Gain(1 - after / free / (before / free_before), chance, effects[: gaps[0].size].sum())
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


def odd_columns(layout: Layout, sample: Sample) -> Odd:
    """The supposed units, by folded name, that a witness would leave out."""
    names, pairs = {fold(name): name for name in layout.columns.values()}, defaultdict[str, list[Column]](list)
    for column, name in layout.columns.items():
        pairs[fold(name)].append(column)
    cells = {unit: sample.of(pair) for unit, pair in pairs.items()}
    gaps = {unit: cells[unit] @ [1 - 2 * (each in layout.second) for each in pairs[unit]] for unit in names}
    headed = {unit for unit, name in names.items() if is_bookkeeping(name) or says(name, "conditions")}
    plain, is_enough = names.keys() - headed or names.keys(), len(sample.rows) >= FEWEST
    sizes = {unit: np.median(np.abs(each[each != 0])) if each.any() else 0 for unit, each in cells.items()}
    usual = sorted(sizes[unit] for unit in plain)[(len(plain) - 1) // 2]
    ceiling, capped = Counter(cells[unit].max(initial=0) for unit in plain).most_common(1)[0]
    # Many a game has a unit that every list must hold, but its column does not come after all the others.
    last = {*takewhile(lambda unit: is_enough and cells[unit].all(), reversed(names))}
    last |= headed if 2 * sum(cells[unit].all() for unit in plain) < len(plain) else set()

    def is_idle_above(unit: str, its: np.ndarray) -> bool:
        if len(its) < 10 * FEWEST or capped < max(4, len(plain) - 2) or np.mean(its > ceiling) < 0.15:
            return False
        return sample.gain(gaps[unit], *(gaps[other] for other in names if other != unit)).chance > 0.05

    signs = {
        "goes higher, and to no effect": is_idle_above,
        "is never 0": lambda unit, its: unit in last and its.all() and len({*its.flat}) > 1,
        "is far larger": lambda unit, its: sizes[unit] > 25 * usual > 0 and np.mean(its != 0) > 0.9,
        "holds fractions": lambda unit, its: 2 * np.count_nonzero(its * 4 != np.rint(its * 4)) > np.count_nonzero(its),
        "holds true and false": lambda unit, its: "true" in map(str.lower, pairs[unit][0].texts),
        "falls below 0": lambda unit, its: layout.second and len({*its[its < 0]}) > 1,
        "is always positive": lambda unit, its: not layout.second and np.mean(its > 0) > 0.9,
    }
    odd: Odd = {}
    for why, shows in signs.items():
        found = {unit for unit in names if shows(unit, cells[unit])}
        if 2 * len(found & plain) < len(plain):  # a sign counts only where it sets a column apart
            odd |= {unit: Witnesses(unit in headed, True, f"{why}, unlike the others") for unit in found}
    # "Marine lost" beside "Marine": in any language, a word under which a unit never exceeds its own count.
    parts = {frozenset(words(unit)): unit for unit in names if cells[unit].any() and len(pairs[unit]) == 2}
    beyond = [(parts[own], parts[own - {word}], word) for own in parts for word in own if own - {word} in parts]
    within = {part: word for part, whole, word in beyond if (cells[part] <= cells[whole]).all()}
    for part, word in within.items():
        is_headed = is_bookkeeping(word) or says(word, "losses") or [*within.values()].count(word) > 1
        if is_headed or is_enough:
            odd[part] = Witnesses(is_headed, True, "counts a part of another column")
    summed = plain - odd.keys()
    total = sum(cells[unit].sum(axis=1) for unit in summed)
    for unit in names if len(plain) > 2 and len(sample.rows) > 3 and np.any(total) else ():
        if (cells[unit].sum(axis=1) * (1 + (unit in summed)) == total).all():
            odd[unit] = Witnesses(True, True, "is the sum of the others")  # the other columns are the second witness
    for unit in _leaks({unit: gap for unit, gap in gaps.items() if unit not in odd}, cells, headed, sample):
        odd[unit] = Witnesses(unit in headed, True, "seems to give the result away, or to do harm")
    if 2 * sum(names[unit][0].isupper() for unit in plain) > len(plain):  # as `morale` is among Marine and Tank
        headed |= {unit for unit, name in names.items() if name.islower()}
    for unit in headed - odd.keys():
        odd[unit] = Witnesses(True, False, "is headed unlike a unit")
    for unit in _apart(layout) - odd.keys():
        if is_enough and np.mean(cells[unit] != 0) > 0.4:
            odd[unit] = Witnesses(False, True, "stands apart from both sides")
    # The heading of a condition does not speak for leaving it out, whatever its cells say.
    return odd | {unit: odd[unit]._replace(heading=not odd[unit].cells) for unit in odd if says(unit, "conditions")}


def _follows(pair: np.ndarray, wins: np.ndarray) -> bool:
    """Whether one side's number falls as the other's rises, and the result is why. Armies are chosen before it."""
    if pair.shape[1] != 2 or not (pair.std(axis=0).all() and wins.std()):
        return False
    (_, tie, one), (_, _, other), _ = np.corrcoef([*pair.T, wins])
    return bool(tie * len(wins) ** 0.5 < -3.3 and one * other < tie / 2)


def _apart(layout: Layout) -> set[str]:
    """The supposed units, such as `Grit`, outside the blocks in `a_Orc ... a_Elf, b_Orc ... b_Elf, a_Grit, b_Grit`."""
    in_order = sorted(layout.columns.items(), key=lambda each: each[0].position)
    runs = [{fold(name) for _, name in run} for _, run in groupby(in_order, lambda each: each[0] in layout.first)]
    *others, one, other = sorted([set(), *runs], key=len)
    return set[str]().union(*others) - one if one == other and len(one) > max(2, len(others)) else set()


def _feels_enemy(pair: np.ndarray, others: list[np.ndarray]) -> bool:
    """Whether a pair of columns is lower against a larger enemy, as no count of a unit is. True if unknown."""
    if any(each.shape[1] != 2 for each in (pair, *others)):
        return True
    own, army = pair.ravel(), sum(each / (each.std() + 1e-9) for each in others)
    ties = np.linalg.pinv(np.cov([own, np.fliplr(army).ravel(), np.ravel(army)]))
    return bool(ties[0, 1] * len(own) ** 0.5 > 2 * abs(ties[0, 0] * ties[1, 1]) ** 0.5)  # by 2 standard errors


def _leaks(
    gaps: dict[str, np.ndarray], cells: dict[str, np.ndarray], headed: set[str], sample: Sample
) -> Iterator[str]:
    """Columns that follow from the result, where a unit leads to it. The most telling go first, as they hide others."""
    ties = {unit: sample.wins @ gap / (np.linalg.norm(gap) + 1e-9) for unit, gap in gaps.items()}
    do_all_help = 4 * sum(tie < 0 for tie in ties.values()) <= len(ties) + 2  # in some games many a unit does harm
    is_varied = len(gaps) > 2 and len({*map(bytes, np.column_stack([*gaps.values()]))}) >= FEWEST
    for unit in sorted(gaps, key=lambda unit: (unit not in headed, -abs(ties[unit])))[: len(headed) + 4]:
        gap, signs = gaps[unit], (np.sign(gaps[unit]) * sample.wins)[(sample.wins != 0) & (gaps[unit] != 0)]
        lean = signs.mean() if 3 * len(signs) > len(gap) else 0
        is_leak = unit in headed and abs(lean) > 0.8
        if not is_leak and is_varied and len(signs) >= FEWEST and len(gaps) > 1:
            others = np.column_stack([each for other, each in gaps.items() if other != unit])
            alone, after, own = sample.gain(others), sample.gain(others, gap), sample.gain(gap, others)
            army = (others / (others.std(axis=0) + 1e-9)).sum(axis=1)
            is_free = abs(army @ gap) < 0.5 * np.linalg.norm(army) * np.linalg.norm(gap)
            # Knowing a unit makes the others tell more. Knowing what the result left makes them tell less, or harm.
            hides = is_free and lean > 0.4 and alone.chance < 3 * CLEAR and after.share < 0.75 * alone.share
            hides = hides and _feels_enemy(cells[unit], [cells[other] for other in gaps if other != unit])
            harms = do_all_help and own.effect < 0 and own.share > (0.03 if is_free and lean < -0.15 else 0.15)
            turns = own.share > 0.15 and after.chance < CLEAR and after.effect < 0
            is_leak = alone.effect > 0 and own.chance < CLEAR / 10 and (hides or harms or turns)
            is_leak |= (abs(lean) == 1 and after.chance > CLEAR) or _follows(cells[unit], sample.wins)
        if is_leak:
            del gaps[unit]
            yield unit


def settled(table: Table, layout: Layout, odd: Odd, options: Options) -> tuple[Layout, list[str]]:
    """The layout once no question is left, and a note of whatever it leaves out."""
    proposed, ignored = layout.columns, table.given(options, "ignore")
    spare = [each for each in table.columns if each not in {*layout.used, *ignored}]
    if layout.holds == "counts":
        layout, notes = _about_counts(layout, odd, table.given(options, "keep"), options)
    else:
        layout = replace(layout, amounts=_amounts(layout, spare, table.given(options, "amount"), options))
        layout, notes = _about_names(layout, options)
    used = layout.used
    for each in (each for each in spare if fold(each.name) in WORDS["times"] and each not in used):
        if layout.outcome.kind != "tallies" and each.is_numeric and (each.values > 1).any():
            why = f"{each} may count the matches of a row"
            Witnesses(True, False, why).decide(options.adding([each.name], "played", "ignore"))
    unused = [each for each in table.columns if each not in used and each not in proposed]
    return layout, notes + [f"Not units, and left out: {listing(unused, 20)}."] * bool(unused)


def _about_counts(layout: Layout, odd: Odd, kept: list[Column], options: Options) -> tuple[Layout, list[str]]:
    units = {column: fold(name) for column, name in layout.columns.items()}
    doubted, notes, has_two_sides = defaultdict[Witnesses, list[Column]](list), [], bool(layout.second)
    for column, unit in units.items():
        if unit in odd and unit not in map(units.get, kept):
            doubted[odd[unit]].append(column)
    for witnesses, columns in doubted.items():
        names = [each.heading if layout.marks[0] or not has_two_sides else str(each.position) for each in columns]
        why = f"{listing(columns)} may count units, but each {witnesses.why}"
        if witnesses._replace(why=why).decide(options.adding(names, "keep", "conditions", "ignore")):
            notes.append(f"Left out, as each {witnesses.why}: {listing(columns, 20)}. --keep takes one.")
            layout = layout.only(layout.columns.keys() - columns)
    if not layout.first or (has_two_sides and not layout.second):
        raise InputError(f"no column of a side counts a unit. {' '.join(notes)}")
    for column in [each for each in layout.columns if "" in each.texts][:1]:
        row = column.rows[~column.where(column.texts)][0]
        notes.append(f"Blank counts are read as 0, as in row {row}, column {column}.")
    sides = Counter(map(units.get, layout.columns))
    if layout.second and (lone := [name for name in layout.columns.values() if sides[fold(name)] == 1]):
        notes.append(f"Only one side has a column for {listing(lone)}.")
    return layout, notes


def _amounts(layout: Layout, spare: list[Column], named: list[Column], options: Options) -> dict[Column, Column]:
    """For each slot, the column that says how many there are: it has the same side's mark, and the same number."""
    places = {each: (seat, *re.findall(r"\d+", name)) for each, (name, seat) in layout.marked.items()}
    slots = {places.get(each, (int(each in layout.second),)): each for each in layout.columns}
    groups: dict[str, dict[Column, Column]] = defaultdict(dict)
    if all(len(side) <= max(len(layout.first), len(layout.second)) for row in layout.lists(50) for side in row):
        for each in (each for each in named or spare if each.is_numeric and places.get(each) in slots):
            groups[stem(layout.marked[each][0])][slots[places[each]]] = each
    for name in sorted(groups, key=lambda name: not says(name, "amounts")):
        first, *_ = found = list(groups[name].values())
        is_headed = bool(named) or says(name, "amounts")
        is_small = len(first.stock) > 1 and 1 <= np.nanmin(first.values) <= (5 if len(groups) > 1 else 999)
        may_count = is_headed or (is_small and not is_bookkeeping(name.rpartition(" ")[2]))
        witnesses = Witnesses(is_headed, may_count, f"{listing(found)} may say how many there are")
        if witnesses.decide(options.adding([each.heading for each in found], "amount", "ignore")):
            return groups[name]
    if named:
        raise InputError(f"--amount needs a column of numbers for each of {listing(layout.columns)}")
    return {}


def _about_names(layout: Layout, options: Options) -> tuple[Layout, list[str]]:
    """Whether `None` is a unit, whether `88 Flak` is one unit or 88, and whether `Tanks` are `Tank`."""
    kept, ignored = (_names_in(spec) if spec else set() for spec in (options.keep, options.ignore))
    items = Counter[str]()
    for column in layout.columns:
        found, held = items_of(column, layout.separator)
        items += dict(zip(found, np.bincount(column.codes) @ held, strict=True))
    read = {item: read_item(item) for item in items if item and fold(item) not in kept | ignored}
    blanks = {fold(item): item for item in read if fold(item) in WORDS["blanks"]}
    lists = [[*map(fold, side)] for row in layout.lists(5000 if blanks else 0) for side in row]
    for blank, item in blanks.items():
        # An empty place comes after the full ones, and of the words for it only a few can stand for an empty army.
        tails = [row[row.index(blank) :] for row in lists if blank in row]
        is_last = any(row[1:] for row in lists) and all({*tail} <= blanks.keys() for tail in tails)
        is_last &= blank in ("none", "empty") or all(row[:1] != [blank] for row in lists)
        why = f"{item!r} may be a unit, or stand for none"
        Witnesses(True, is_last or not tails, why).decide(options.adding([blank], "keep", "ignore"))
    bare = defaultdict[str, list[str]](list)
    for item, (name, count, is_bare) in read.items():
        bare[fold(name)] += [item] * (is_bare and (count != 1 or bool(bare[fold(name)])))
    is_rare = 2 * sum(map(bool, bare.values())) < len(bare)
    for name, forms in ((name, forms) for name, forms in bare.items() if forms and options.numbers != "counts"):
        # Counts vary, and most names have them. Two small ones, or a plural, are counts too.
        is_fixed = len(forms) == 1 and (is_rare or items[forms[0]] >= 5) and f"1 {name}" not in map(fold, items)
        is_large = is_rare and 1 < len(forms) < 4 and min(read[each][1] for each in forms) > 9
        is_count = not (is_fixed or is_large) or (name.endswith("s") and name[:-1] in bare)
        why = f"the number in {listing(map(repr, forms))} may be part of the name, or a count"
        Witnesses(True, is_count, why).decide([*options.adding(forms, "keep"), {"numbers": "counts"}])
    ends = Counter(end[1] for name in bare if (end := re.fullmatch(r"(.*\D) \d+", name)))
    are_ends = len(ends) > 1 and ends.total() > max(2 * len(ends), len(bare) / 2) and options.numbers != "ids"
    ways: list[Choice] = [{"numbers": "counts"}, {"numbers": "ids"}]
    Witnesses(are_ends and bool(options.numbers), are_ends, "each name's last number may be a count").decide(ways)
    zero = {"0"} - layout.slot.stock if layout.holds == "ids" else {"0"}  # an id, if the first slot has it
    nothing = {*NOTHING, "-1", *zero, *blanks, *ignored}

    def meaning(item: str) -> tuple[str, float]:
        name, count, _ = read_item(re.sub(r" (?=\d+$)", " x", item) if are_ends else item)
        if fold(item) in kept or fold(item) in nothing or fold(name) in nothing - kept:
            return (item, 1) if fold(item) in kept else ("", 0)
        is_sound = item.isdigit() if layout.holds == "ids" else 0 <= count <= MAX_COUNT and not _NO_NAME.fullmatch(name)
        return (name, count) if is_sound else ("", np.nan)

    notes = [f"Read as no unit: {listing(map(repr, blanks.values()))}. --keep takes one."] * bool(blanks)
    notes += [f"Left out: {item}." for item in items if fold(item) in ignored]
    layout = replace(layout, meanings={item: meaning(item) for item in items})
    pairs = list(_plurals(layout, kept))
    notes += [f"{plural} and {single} are read as one unit; --keep parts them." for plural, single in pairs]
    singles = {fold(plural): single for plural, single in pairs}
    meanings = {item: (singles.get(fold(name), name), count) for item, (name, count) in layout.meanings.items()}
    return replace(layout, meanings=meanings), notes


def _names_in(spec: str) -> set[str]:
    """A name may itself hold commas, so every run of parts is one."""
    parts = spec.split(",")
    return {fold(",".join(parts[start:stop])) for start, stop in combinations(range(len(parts) + 1), 2)} - {""}


def _plurals(layout: Layout, kept: set[str]) -> Iterator[tuple[str, str]]:
    """`Tanks` joins `Tank` only if it always has a count above 1, and no list holds both."""
    units, found = sorted({fold(name) for name, _ in layout.meanings.values()} - {""}), None
    for unit in (unit for unit in units if unit not in kept):
        for single in {*map(unit.removesuffix, ("s", "es", ".")), re.sub("ies$", "y", unit)} - {unit} & {*units}:
            found = found or played(layout)
            many, one = found.counts[..., units.index(unit)], found.counts[..., units.index(single)]
            if not (many * one).any() and (unit[-1] == "." or (many[many > 0] > 1).all()):
                yield found.units[units.index(unit)], found.units[units.index(single)]


def every_order(values: list[str]) -> list[Choice]:
    orders = permutations(values, len(values) - 1) if len(values) in (2, 3) else ()
    return [dict(zip(("first_wins", "draw"), order, strict=False)) for order in orders]


def about_result(table: Table, layout: Layout, found: Played, options: Options) -> None:
    """Ask if the matches speak against the way in which the result is read, or if nothing speaks for it."""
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
            raise UnclearError(cause, [layout.as_choice(table)])
    most = gaps[:, [army.argmax()]]
    leads = {"the larger army": sample.gain(most, gaps - most * (army / army.max()))}
    for name in WORDS["merits"] if fold(column.name) in WORDS["results"] else ():  # such a heading names no side
        twins = {seat: each for each, (its, seat) in layout.marked.items() if fold(its) == name}
        if len(twins) == 2:
            leads[f"the side with the higher {name}"] = sample.gain(sample.of([twins[0], twins[1]]) @ [1, -1])
    verdicts = {who: lead.effect > 0 for who, lead in leads.items() if lead.chance < CLEAR / 10}
    reasons = [f"{who} would mostly lose" for who, does_win in verdicts.items() if not does_win]
    may_be_index = column.says("wins") and column.stock == {"0", "1"} and fold(column.name) not in WORDS["results"]
    if reasons or (outcome.is_assumed and (not verdicts or may_be_index)):
        why = min(reasons) if reasons else "its heading does not say"
        always: list[Choice] = [{"winner": each} for each in ("first", "second") if not column.says("wins", "results")]
        raise UnclearError(f"cannot tell whose result {column} is, as {why}", outcome.either_way(table) + always)
