"""Even out the factions' win rates with one factor on each faction's costs."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from combatlab.point_costs.loss import win_rates
from combatlab.point_costs.matches import Matches


def tune_factions(
    costs: pd.Series,
    factions: Mapping[str, Sequence[str]],
    play: Callable[[pd.Series, int], Matches],
    rounds: int = 5,
    slope: float = 2.0,
) -> pd.Series:
    """Multiply each faction's costs by one factor, so that the factions win equally often.

    `play(costs, round)` plays fresh games at those costs. `slope` is a guess at the percentage points of win rate that
    one per cent of price moves; steps shrink with each round (Robbins and Monro, 1951), so it can be rough. This lowers
    Balance Loss and leaves the relative costs within a faction as wrong as they were.
    """
    tuned = costs.astype(float)
    for round_ in range(rounds):
        for pair in win_rates(play(tuned, round_)).itertuples():
            step = (pair.win_rate / 100 - 0.5) / (slope * len(factions) * (round_ + 1))
            tuned[list(factions[pair.faction])] *= np.exp(step)
            tuned[list(factions[pair.opponent])] /= np.exp(step)
    return tuned
