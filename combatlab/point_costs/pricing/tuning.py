"""Even out the factions' win rates with one factor on each faction's costs."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_integer, check_number, unknown
from combatlab.point_costs.loss import win_rates
from combatlab.point_costs.matches import Matches, per_unit
from combatlab.point_costs.pricing.loop.roster import checked_factions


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
    members = checked_factions(factions)
    given = costs if isinstance(costs, Mapping | pd.Series) else getattr(costs, "costs", costs)
    per_unit(given, [unit for units in members.values() for unit in units], "cost", others=None)
    if not callable(play):
        raise InputError("play must be a function, as in play(costs, round), that returns Matches")
    tuned, slope = pd.Series(given).astype(float), check_number("slope", slope, 1e-3)
    for round_ in range(check_integer("rounds", rounds, 0, 10_000)):
        for pair in win_rates(play(tuned, round_)).itertuples():
            if strangers := {pair.faction, pair.opponent} - members.keys():
                raise unknown("faction", min(strangers), members)
            step = (pair.win_rate / 100 - 0.5) / (slope * len(factions) * (round_ + 1))
            tuned[members[pair.faction]] *= np.exp(step)
            tuned[members[pair.opponent]] /= np.exp(step)
    return tuned
