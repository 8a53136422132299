"""What the results say of columns where headings and cells leave doubt. All by least squares, on a sample."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

FEWEST_MATCHES = 20
CLEAR = 1e-3


class Gain(NamedTuple):
    share: float  # of the variance that was still unexplained, less what chance would give
    chance: float  # of so large a gain from columns that say nothing
    effect: float  # of a standard deviation more of each column


class Evidence:
    """A gap is the first side's number less the second's, with a row for each of `rows` and a column for each unit."""

    def __init__(self, results: np.ndarray) -> None:
        known = np.flatnonzero(~np.isnan(results))
        self.rows = known[:: len(known) // 3000 + 1]
        self.wins = 2 * results[self.rows] - 1
        # Where the winner always comes first, a term for the first side would explain everything.
        self.seat = np.full((len(self.rows), 1), float(len(set(self.wins.tolist())) > 1))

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

    def as_ids_and_as_counts(self, first: np.ndarray, second: np.ndarray) -> list[float]:
        """How much of the results the numbers in slots explain if they name units, and if they count them."""
        fielded = np.column_stack([(first == id).sum(axis=1) - (second == id).sum(axis=1) for id in np.unique(first)])
        gains = self.gain(fielded), self.gain(np.hstack([first - second, np.log1p(first) - np.log1p(second)]))
        return [gain.share if gain.chance < CLEAR else 0 for gain in gains]
