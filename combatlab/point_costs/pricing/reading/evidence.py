"""Where headings leave doubt, the numbers decide: whether they are ids or counts, and which columns count no unit."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc

from combatlab.point_costs.pricing.reading.cells import MAX_COUNT
from combatlab.point_costs.pricing.reading.columns import Column
from combatlab.point_costs.pricing.reading.sides import Sides
from combatlab.point_costs.pricing.reading.words import WORDS, says, words

MAX_UNITS, FEWEST_MATCHES, MANY_MATCHES = 1_000, 20, 100
CLEAR = 1e-3
GIVES_AWAY, NO_COUNT = "they give the result away", "they hold no counts"


class Gain(NamedTuple):
    share: float  # of the variance that was still unexplained, less what chance would give
    chance: float  # of so large a gain from columns that say nothing
    effect: float  # of a standard deviation more of each column


class Evidence:
    """Least squares on a sample of `rows`. A gap is the first side's number less the second's, by row and unit."""

    def __init__(self, results: np.ndarray) -> None:
        known = np.flatnonzero(~np.isnan(results))
        self.rows = known[:: len(known) // 3000 + 1]
        self.wins = 2 * results[self.rows] - 1
        # Where the winner always comes first, a term for the first side would explain everything.
        self.seat = np.full((len(self.rows), 1), float(len(set(self.wins.tolist())) > 1))

    def sample(self, columns: Iterable[Column]) -> np.ndarray:
        cells = [np.nan_to_num(each.values[each.codes[self.rows]]).clip(-MAX_COUNT, 1e15) for each in columns]
        return np.column_stack(cells or [np.zeros(len(self.rows))])

    def gain(self, gaps: np.ndarray, *given: np.ndarray) -> Gain:
        def fit(*blocks: np.ndarray) -> tuple[np.ndarray, float, int]:
            design = np.hstack([block / np.maximum(block.std(axis=0), 1e-3) for block in blocks] + [self.seat])
            effects, _, rank, _ = np.linalg.lstsq(design.T @ design, design.T @ self.wins, rcond=1e-10)
            return effects, ((self.wins - design @ effects) ** 2).sum() + 1e-9, len(self.wins) - int(rank)

        if len(self.wins) >= FEWEST_MATCHES:
            (_, before, free_before), (effects, after, free) = fit(*given), fit(gaps, *given)
            if 0 < free < free_before:
                chance = fdtrc(free_before - free, free, max(before / after - 1, 0) * free / (free_before - free))
                return Gain(1 - after / free / (before / free_before), chance, effects[: gaps.shape[1]].sum())
        return Gain(0, 1, 0)

    def is_idle(self, gaps: np.ndarray) -> bool:
        """Whether the columns say nothing of the result, in matches enough to have shown it."""
        return len(gaps) >= MANY_MATCHES and self.gain(gaps).chance > CLEAR

    def larger_army(self, first: np.ndarray, second: np.ndarray) -> int:
        """1 if more of everything clearly helps, -1 if it clearly harms, and 0 if the matches do not show."""
        army, gaps = (first + second).sum(axis=0, dtype=float) + 1e-9, (first - second).astype(float)
        gain = self.gain(most := gaps[:, [army.argmax()]], gaps - most * (army / army.max()))
        return int(np.sign(gain.effect)) * (gain.chance < CLEAR / 10)

    def own_shares(self, gaps: np.ndarray) -> np.ndarray:
        """What each column explains that the others do not. It is negative for one that does harm."""
        design = np.hstack([gaps / np.maximum(gaps.std(axis=0), 1e-3), self.seat])
        inverse = np.linalg.inv(design.T @ design + 1e-4 * np.eye(design.shape[1]))
        effects = inverse @ (design.T @ self.wins)
        gains, rest = effects**2 / np.diag(inverse), ((self.wins - design @ effects) ** 2).sum() + 1e-3
        return (np.sign(effects) * gains / (gains + rest))[:-1] * (len(gaps) > 5 * gaps.shape[1])

    def gives_away(self, counts: np.ndarray, gaps: np.ndarray, unit: int, own_share: float) -> bool | None:
        """Whether a column follows from the result, where a unit would lead to it. None if it could do either.

        Knowing one unit makes the others tell more of the result. Knowing what the result left makes them tell less.
        """
        gap, signs = gaps[:, [unit]], (np.sign(gaps[:, unit]) * self.wins)[self.wins != 0]
        differing, lean = np.count_nonzero(signs), signs.sum() / max(np.count_nonzero(signs), 1)
        if differing < max(FEWEST_MATCHES, len(signs) / 2):
            return False
        if abs(own_share) > max(0.15, 15 / len(gaps)) and self.gain(others := np.delete(gaps, unit, 1)).effect > 0:
            # No unit does great harm, as losses do, or makes all the others seem to, as survivors do.
            after = self.gain(others, gap)
            if own_share < 0 or (after.effect < 0 and after.chance < CLEAR):
                return True
        strengths = np.abs(self.wins @ gaps) / (np.linalg.norm(gaps, axis=0) + 1e-9)
        if abs(lean) < 0.4 or not (weaker := strengths < 0.85 * strengths[unit]).any():
            return False
        alone, after, own = self.gain(gaps[:, weaker]), self.gain(gaps[:, weaker], gap), self.gain(gap, gaps[:, weaker])
        if abs(signs.mean()) > 0.98 or (after.chance < 0.02 and after.share > 0.8 * alone.share):
            return bool(abs(signs.mean()) > 0.98)
        # Equal points tie a unit to the others too, but then one seems to do harm. So do armies of all sizes.
        follows = alone.chance < 0.02 and alone.effect > 0 and own.chance < CLEAR and own.effect * lean > 0
        mine, army = counts[..., unit], counts[..., weaker].sum(axis=2)
        is_tied = abs(np.cov(mine.sum(axis=0), army.sum(axis=0))[0, 1]) > 0.2 * mine.sum(0).std() * army.sum(0).std()
        if lean < 0 or (follows and lean > 0.9 and (not is_tied or (mine <= army).all())):
            return bool(follows or signs.mean() < -0.9)
        is_strong = signs.mean() > 0.93 or (follows and alone.chance < CLEAR and self.gain(gap).share > alone.share)
        return None if is_strong and not is_tied else False


def meaning_of_numbers(family: Sides, evidence: Evidence) -> Literal["ids", "either", "likely counts", "counts"]:
    """Whether the numbers in a family of columns name units or count them."""

    def repeats(lists: np.ndarray) -> int:
        return int((np.diff(np.sort(np.where(lists > 0, lists, np.nan))) == 0).any(axis=1).sum())

    first, second = map(evidence.sample, family.both)
    cells, slots = np.hstack([first, second]), first.shape[1]
    ids, is_slot = np.unique(cells[cells > 0]), all(says(name, "slots") for name in family.columns.values())
    if not 2 < len(ids) <= MAX_UNITS or (ids % 1).any() or np.mean(cells > 0) < 0.55 or cells.min() < -1:
        return "counts"
    # No list of a draft repeats a number. Two counts at equal points seldom do, but one falls as the other rises.
    by_chance = repeats(np.random.default_rng(0).permuted(first, axis=0))
    is_draft = len(ids) > slots and by_chance >= 10 and repeats(first) <= 0.05 * by_chance
    if is_draft and (slots > 2 or np.cov(first.T)[0, 1] > -0.7 * first.std(axis=0).prod()):
        return "ids"
    # Slots are filled alike and each on its own. Counts of several units differ in size, or rise and fall together.
    are_alike = slots < len(ids) and np.ptp(cells.mean(axis=0)) < (0.2 + 5 / len(cells) ** 0.5) * cells.std()
    are_alike &= 0.4 < first.sum(axis=1).var() / (first.var(axis=0).sum() + 1e-9) < 1.4
    is_scattered = len(ids) < min(np.ptp(ids) / 2, cells.size / 10)
    is_numbered = slots == 1 or all(re.search(r"\d", name) for name in family.columns.values())
    are_roles = is_scattered and cells.all() and slots > 2  # each slot has its own few ids
    if first.shape != second.shape or not (are_roles or (are_alike and (is_numbered or is_slot))):
        return "counts"
    first, second = first.clip(0), second.clip(0)
    fielded = np.column_stack([(first == id).sum(axis=1) - (second == id).sum(axis=1) for id in np.unique(first)])
    gains = evidence.gain(fielded), evidence.gain(np.hstack([first - second, np.log1p(first) - np.log1p(second)]))
    as_ids, as_counts = (gain.share if gain.chance < CLEAR else 0 for gain in gains)
    if as_ids > max(0, 1.3 * as_counts) or (are_alike and is_slot and as_ids >= 0.8 * as_counts):
        return "ids"
    is_open, are_round = as_ids >= 0.9 * as_counts, np.gcd.reduce(ids.astype(int)) > 1
    if are_round or not are_alike or not (is_open or len(cells) < MANY_MATCHES):
        return "counts"
    are_many = len(ids) > 6 and (as_ids or (cells.all() and 2 * slots <= len(ids) < cells.size / 5))
    return "either" if is_open and (is_scattered or are_many) else "likely counts"


def not_units(units: dict[str, list[Column]], sides: Sides, evidence: Evidence) -> dict[str, str | None]:
    """The supposed units that are none, each with the reason, or with None if it may be a unit after all."""
    columns = {unit: [[each for each in pair if each in side] for side in sides.both] for unit, pair in units.items()}
    both = {unit: np.array([evidence.sample(side)[:, 0] for side in pair]) for unit, pair in columns.items()}
    # Halves and quarters may be squads that lost some men. Other fractions are rates, unless most columns have them.
    rates = [unit for unit, each in both.items() if 2 * np.count_nonzero(each % 0.25) > np.count_nonzero(each)]
    changes = [unit for unit, each in both.items() if sides.second and len(np.unique(each[each < 0])) > 2]
    odd: dict[str, str | None] = dict.fromkeys(changes + rates * (len(rates) <= len(units) / 2), NO_COUNT)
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
            is_idle = len(gaps) >= MANY_MATCHES and shares[at] < 4 / len(gaps)
            is_odd = (is_apart and (cells.min() > size / 4 or is_idle)) or (2 * cells == totals).all()
            if verdict := is_odd or evidence.gives_away(counts, gaps, at, shares[at]):
                odd[rest[at]] = NO_COUNT if is_odd else GIVES_AWAY
                break
            doubts += [rest[at]] * (verdict is None)
        else:
            return odd | dict.fromkeys(doubts)
    return odd
