"""STEP's black box: a game that is nothing but a comparison of two lists' strengths, and some luck."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, uniform
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Floats

# (first's counts, second's counts, strengths) -> how far the first side is ahead. Counts have a row per game.
Outcome = Callable[[Floats, Floats, Floats], Floats]

# The paper does not print its rule set. This one has what it describes: four units a side, blue well ahead.
RED, BLUE = (3.0, 4.0, 5.0, 7.0), (3.0, 5.0, 7.0, 8.0)


def _lead(first: Floats, second: Floats) -> Floats:
    total = first + second
    return (first - second) / np.where(total > 0, total, 1)


def linear(first: Floats, second: Floats, strengths: Floats) -> Floats:
    """The paper's outcome function: the difference of the two sides' shares of all the strength on the table."""
    return _lead(first @ strengths, second @ strengths)


def first_player(first: Floats, second: Floats, strengths: Floats) -> Floats:
    """Moving first is worth 0.05."""
    return linear(first, second, strengths) + 0.05


def head_count(first: Floats, second: Floats, strengths: Floats) -> Floats:
    """Strength times the number of units, as in Lanchester's square law."""
    return _lead(first @ strengths * first.sum(axis=1), second @ strengths * second.sum(axis=1))


def diminishing(first: Floats, second: Floats, strengths: Floats) -> Floats:
    """Each further copy of a unit adds less: counts to the power 0.6."""
    return linear(first**0.6, second**0.6, strengths)


def synergy(first: Floats, second: Floats, strengths: Floats) -> Floats:
    """The rule set's first two units are twice as strong where one of each can pair up."""
    ours, theirs = (side @ strengths + side[:, :2].min(axis=1) * strengths[:2].sum() for side in (first, second))
    return _lead(ours, theirs)


OUTCOMES: dict[str, Outcome] = {
    function.__name__.replace("_", " "): function
    for function in (linear, first_player, head_count, diminishing, synergy)
}


def red_and_blue(red: tuple[float, ...] = RED, blue: tuple[float, ...] = BLUE) -> dict[str, dict[str, float]]:
    """A rule set with units named Red 1, Red 2 and so on."""
    return {
        faction: {f"{faction} {number}": strength for number, strength in enumerate(strengths, 1)}
        for faction, strengths in (("Red", red), ("Blue", blue))
    }


@dataclass(frozen=True)
class BlackBox:
    """S, f, d and x of the paper's BB(U1, U2, S, f, d, x).

    `factions` gives each faction's units and their true strengths. `outcome` is a name in `OUTCOMES` or a function
    like them. Uniform luck of up to `noise` either way is added to it, and within `draw_range` of 0 the game is drawn.
    """

    factions: Mapping[str, Mapping[str, float]] = field(default_factory=red_and_blue)
    outcome: str | Outcome = "linear"
    draw_range: float = 0.05
    noise: float = 0.1

    def __post_init__(self) -> None:
        if len(self.factions) < 2 or not all(self.factions.values()):
            raise InputError("a black box needs two factions or more, each with at least one unit")
        if not self.strengths.index.is_unique:
            raise InputError("two factions have a unit of the same name: put the faction in the name")
        if not all(0 <= value < np.inf for value in (*self.strengths, self.draw_range, self.noise)):
            raise InputError("strengths, draw_range and noise must be numbers from 0 up")
        if not callable(self.outcome):
            check_choice("outcome function", self.outcome, OUTCOMES)

    @property
    def strengths(self) -> pd.Series:
        """The true strength of every unit."""
        units = [unit for faction in self.factions.values() for unit in faction.items()]
        names = pd.Index([name for name, _ in units], name="unit")
        return pd.Series([strength for _, strength in units], names, dtype=float, name="strength")

    def outcomes(self, first: Floats, second: Floats) -> Floats:
        """The outcome of each game before luck."""
        outcome = self.outcome
        function = outcome if callable(outcome) else OUTCOMES[check_choice("outcome function", outcome, OUTCOMES)]
        return function(first, second, self.strengths.to_numpy())

    def results(self, first: Floats, second: Floats, seeds: RandomState) -> Floats:
        """The first side's result in each game."""
        results = np.array(self.outcomes(first, second), np.float64)
        if results.shape != seeds.shape or not np.isfinite(results).all():
            raise InputError("the outcome function must return one finite number for each game")
        _decide(results, seeds.copy(), float(self.draw_range), float(self.noise))
        return results


@kernel
def _decide(outcomes: Floats, states: RandomState, draw_range: float, noise: float) -> None:
    """Turn outcomes into results, in place."""
    for game in range(len(outcomes)):
        outcome = outcomes[game] + noise * (2 * uniform(states[game : game + 1]) - 1)
        outcomes[game] = WIN if outcome > draw_range else LOSS if outcome < -draw_range else DRAW
