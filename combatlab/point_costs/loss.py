"""Balance Loss: how far the factions are from winning half of their games against each other."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.matches import Matches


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
    first, second = matches.first_faction, matches.second_faction
    for faction, opponent in combinations(np.union1d(first, second).tolist(), 2):
        leading = matches.result[(first == faction) & (second == opponent)]
        following = 1 - matches.result[(first == opponent) & (second == faction)]
        scores = 100 * np.concatenate([leading, following])
        if len(scores):
            rows.append((faction, opponent, len(scores), scores.mean(), scores.std() / np.sqrt(len(scores))))
    return pd.DataFrame(rows, columns=["faction", "opponent", "games", "win_rate", "standard_error"])
