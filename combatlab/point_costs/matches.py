"""Played matches, in the one form that every estimator takes, and the Balance Loss that they show."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from combatlab.lab import stats
from combatlab.lab.errors import InputError, check_number, unknown

Floats = NDArray[np.float64]
Counts = NDArray[np.float32]  # exact to 16 million, and half the memory of a million-row table
Rows = NDArray[np.int64]

LOSS, DRAW, WIN = 0.0, 0.5, 1.0
_COLUMNS = "first", "second", "result", "first_faction", "second_faction", "conditions"


class Matches:
    """A row per match: how many of each unit the two sides fielded, and the first side's result (1, 0.5 or 0).

    `first` and `second` have a column for every unit of every faction. Factions are optional: the paper's estimators
    fit each ordered pair of them apart, and Balance Loss compares them. `conditions` has a column for each number
    that is no unit but may favour the first side, such as its lead in morale; only our model reads it.
    """

    def __init__(
        self,
        units: Iterable[str],
        first: ArrayLike,
        second: ArrayLike,
        result: ArrayLike,
        first_faction: ArrayLike = "",
        second_faction: ArrayLike = "",
        conditions: ArrayLike | None = None,
    ) -> None:
        self.units = tuple(units) if isinstance(units, Iterable) else ()
        if not self.units or len(set(map(str, self.units))) != len(self.units):
            raise InputError("each unit needs a name of its own; put the faction in the name if two share one")
        advice = "each result must be 1, 0.5 or 0, for the first side"
        self.result = as_floats(result, advice, lambda each: each.ndim < 2 and np.isin(each, (LOSS, DRAW, WIN))).ravel()
        self.first, self.second = self._counts(first), self._counts(second)
        self.first_faction, self.second_faction = self._factions(first_faction), self._factions(second_faction)
        advice = "conditions need a row of numbers for each match"
        rows = np.zeros((len(self), 0)) if conditions is None else conditions
        self.conditions = as_floats(rows, advice, lambda each: each.shape[:-1] == (len(self),) and np.isfinite(each))

    def _counts(self, values: ArrayLike) -> Counts:
        advice, shape = "each count must be a number from 0 up", (len(self), len(self.units))
        try:
            counts = np.ascontiguousarray(values, np.float32)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{advice}, in rows of equal length") from None
        if counts.shape != shape:
            raise InputError(f"counts need a row per result and a column per unit, {shape}, not {counts.shape}")
        if counts.size and not 0 <= counts.min() <= counts.max() < np.inf:
            raise InputError(advice)
        return counts

    def _factions(self, names: ArrayLike) -> NDArray[np.str_]:
        factions = np.asarray(names, np.str_)
        if factions.shape not in ((), (len(self),)):
            raise InputError(f"give one faction for all {len(self):,} matches or one for each, not {factions.size:,}")
        return np.broadcast_to(factions, len(self))

    def __len__(self) -> int:
        return len(self.result)

    def __repr__(self) -> str:
        return f"<{len(self):,} matches of {len(self.units):,} units>"

    def __getitem__(self, rows: slice | Rows | NDArray[np.bool_]) -> "Matches":
        return Matches(self.units, *(getattr(self, column)[rows] for column in _COLUMNS))

    def replace(self, **changes: Any) -> "Matches":
        return Matches(**vars(self) | changes)

    @staticmethod
    def join(parts: Sequence["Matches"]) -> "Matches":
        """All the matches of `parts`, which must list the same units."""
        if not isinstance(parts, Collection) or len({checked_matches(part).units for part in parts}) != 1:
            raise InputError("matches can be joined only if they list the same units in the same order")
        columns = (np.concatenate([getattr(part, column) for part in parts]) for column in _COLUMNS)
        return Matches(parts[0].units, *columns)

    def matchups(self) -> Iterator["Matches"]:
        """The matches of each ordered pair of factions."""
        for first in np.unique(self.first_faction):
            leading = self.first_faction == first
            for second in np.unique(self.second_faction[leading]):
                yield self[leading & (self.second_faction == second)]

    def lists_with(self) -> Rows:
        """How many lists fielded each unit."""
        return np.count_nonzero(self.first, axis=0) + np.count_nonzero(self.second, axis=0)

    def average_list(self) -> Floats:
        """The mean count of each unit in a list."""
        return (self.first.sum(axis=0, dtype=np.float64) + self.second.sum(axis=0, dtype=np.float64)) / (2 * len(self))

    def sample(self, most: int) -> "Matches":
        """A fixed random choice of at most `most` matches, in their own order."""
        if len(self) <= most:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))]


def totals(places: Rows, values: ArrayLike, size: int = 0) -> Floats:
    """The sum of the values at each place from 0 to `size` - 1."""
    return np.bincount(places, np.asarray(values), size).astype(np.float64, copy=False)


def as_floats(values: object, advice: str, valid: Callable[[Floats], ArrayLike] = lambda _: True) -> Floats:
    """A copy of `values` as an array of numbers that are all `valid`, or an error that gives `advice`."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        numbers = np.array(values, np.float64)
        if np.all(valid(numbers)):
            return numbers
    raise InputError(advice)


def checked_matches(matches: object) -> Matches:
    if not isinstance(matches, Matches):
        cure = "read_matches(table).matches reads a table"
        raise InputError(f"matches must be a Matches, not a {type(matches).__name__}: {cure}")
    return matches


def checked_results(played: object, games: int, steps: bool = True) -> Floats:
    """What a user's `play` returned for that many games. Without `steps`, any score from 0 to 1 will do."""
    advice = "play must return 1, 0.5 or 0 for each game, as the first list wins, draws or loses"
    results = as_floats(played, f"{advice}, not {played!r:.60}" if np.isscalar(played) else advice)
    if results.shape != (games,):
        raise InputError(f"{advice}: one result for each of the {games:,}, not an array of shape {results.shape}")
    legal = np.isin(results, (LOSS, DRAW, WIN)) if steps else (results >= LOSS) & (results <= WIN)
    if not legal.all():
        raise InputError(f"{advice}, not {results[~legal][0]:g}")
    return results


def per_unit(
    values: Any, units: Sequence[str], kind: str, default: float | None = None, others: Collection[str] | None = ()
) -> Floats:
    """A number for each of `units`, from a mapping, a Series or a price list. It may name `others`; None is any."""
    values = values if isinstance(values, Mapping | pd.Series) else getattr(values, "costs", values)
    if not isinstance(values, Mapping | pd.Series):
        raise InputError(
            f"give each {kind} by its unit's name, as in {{{units[0]!r}: 2}}, not as a {type(values).__name__}"
        )
    given, names = {str(unit): value for unit, value in values.items()}, list(map(str, units))
    if others is not None and (strangers := given.keys() - names - set(map(str, others))):
        raise unknown("unit", min(strangers), names)
    if default is None and (missing := [name for name in names if name not in given]):
        raise InputError(f"{missing[0]!r} has no {kind}: give one for every unit")
    numbers = {name: check_number(f"the {kind} of {name!r}", given[name]) for name in names if name in given}
    return np.array([numbers.get(name, default) for name in names], np.float64)


def balance_loss(win_rates: Iterable[float]) -> float:
    """The sample standard deviation of the matchups' win rates, in per cent, and of their complements.

    Give one rate for each pair of different factions. The paper's text leaves out the complements, but its tables
    need them, and without them 60, 60, 60 would score as perfect.
    """
    advice = "Balance Loss needs a list of win rates in per cent, each from 0 to 100, such as [53, 39, 59]"
    given = list(win_rates) if np.iterable(win_rates) else []
    rates = as_floats(given, advice, lambda each: each.ndim == 1 and len(each) and (each >= 0) & (each <= 100))
    return float(np.std([*rates, *(100 - rates)], ddof=1))


def win_rates(matches: Matches) -> pd.DataFrame:
    """A row per pair of different factions: `faction`, `opponent`, `games`, `win_rate` and `standard_error`.

    Rates are in per cent. Both seat orders are pooled, and a draw is half a win.
    """
    rows = []
    first, second = checked_matches(matches).first_faction, matches.second_faction
    for faction, opponent in combinations(np.union1d(first, second).tolist(), 2):
        leading = matches.result[(first == faction) & (second == opponent)]
        following = 1 - matches.result[(first == opponent) & (second == faction)]
        scores = 100 * np.concatenate([leading, following])
        if len(scores):
            rows.append((faction, opponent, len(scores), scores.mean(), scores.std() / np.sqrt(len(scores))))
    return pd.DataFrame(rows, columns=["faction", "opponent", "games", "win_rate", "standard_error"])


def noise_floor(games: ArrayLike, draws: ArrayLike = 0.0) -> float:
    """The mean Balance Loss that a perfectly balanced game shows, through luck alone.

    `games` has the number of games of each pair of different factions, and `draws` the share of them that are drawn:
    one share for all pairs, or one for each. A measured loss near this floor cannot be told from 0.
    """
    from scipy import special

    advice = "give the number of games of each matchup, such as [500, 500, 500], and a share of draws from 0 to 1"
    counts = np.atleast_1d(as_floats(games, advice, lambda each: each.ndim < 2 and each.size and each >= 1))
    drawn = as_floats(draws, advice, lambda each: each.shape in ((), counts.shape) and (each >= 0) & (each <= 1))
    variances = 50**2 * (1 - drawn) / counts
    if not variances.any():
        return 0.0
    # Satterthwaite's chi-square for the sum of squared errors, which is exact when their variances are equal.
    scale, freedom = (variances**2).sum() / variances.sum(), variances.sum() ** 2 / (variances**2).sum()
    return float(_per_distance(len(counts)) * np.sqrt(2 * scale) * special.poch(freedom / 2, 0.5))


def loss_interval(rates: Sequence[stats.Estimate]) -> stats.Estimate:
    """The Balance Loss of win rates in per cent, with a 95% interval for the true loss.

    Luck only ever adds to a loss, so a bootstrap's interval could never reach 0. This one inverts the noncentral
    chi-square at its lower end, and does reach 0 when luck alone explains what was seen.
    """
    from scipy import special

    loss, factor = balance_loss(rate.value for rate in rates), _per_distance(len(rates))
    error = factor * float(np.sqrt(np.mean([((rate.high - rate.low) / (2 * stats.Z)) ** 2 for rate in rates])))
    seen = (loss / error) ** 2
    low = error * np.sqrt(special.chndtrinc(seen, len(rates), 0.975)) if special.chdtr(len(rates), seen) > 0.975 else 0
    high = min(loss + stats.Z * error, balance_loss([100] * len(rates)))
    return stats.Estimate(loss, min(float(low), loss), high, sum(rate.n for rate in rates))


def _per_distance(matchups: int) -> float:
    """Balance Loss is this factor times the distance of the win rates from 50, 50, ..."""
    return float(np.sqrt(2 / (2 * matchups - 1)))
