"""Balance Loss: how far the factions are from winning half of their games against each other."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from combatlab.lab import stats
from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import Matches, as_floats, checked_matches


def balance_loss(win_rates: Iterable[float]) -> float:
    """The sample standard deviation of the matchups' win rates, in per cent, and of their complements.

    Give one rate for each pair of different factions. The paper's text leaves out the complements, but its tables
    need them, and without them 60, 60, 60 would score as perfect.
    """
    try:
        rates = np.array(list(win_rates), np.float64)
    except (TypeError, ValueError):
        rates = np.array([])
    if rates.ndim != 1 or not len(rates) or not ((rates >= 0) & (rates <= 100)).all():
        raise InputError("Balance Loss needs a list of win rates in per cent, each from 0 to 100, such as [53, 39, 59]")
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
    advice = "give the number of games of each matchup, such as [500, 500, 500], and a share of draws from 0 to 1"
    counts, drawn = np.atleast_1d(as_floats(games, advice)), as_floats(draws, advice)
    if counts.ndim != 1 or not len(counts) or drawn.shape not in ((), counts.shape):
        raise InputError(advice)
    if not ((counts >= 1) & (drawn >= 0) & (drawn <= 1)).all():
        raise InputError(advice)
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
    loss, factor = balance_loss(rate.value for rate in rates), _per_distance(len(rates))
    error = factor * float(np.sqrt(np.mean([((rate.high - rate.low) / (2 * stats.Z)) ** 2 for rate in rates])))
    seen = (loss / error) ** 2
    low = error * np.sqrt(special.chndtrinc(seen, len(rates), 0.975)) if special.chdtr(len(rates), seen) > 0.975 else 0
    high = min(loss + stats.Z * error, balance_loss([100] * len(rates)))
    return stats.Estimate(loss, min(float(low), loss), high, sum(rate.n for rate in rates))


def _per_distance(matchups: int) -> float:
    """Balance Loss is this factor times the distance of the win rates from 50, 50, ..."""
    return float(np.sqrt(2 / (2 * matchups - 1)))
