"""STEP's black box: a game that is nothing but a comparison of two lists' strengths, and some luck."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, permutations
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError, check_choice, check_integer, check_number
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, RandomState, game_seeds
from combatlab.point_costs.lists import budget_lists, checked_budget, random_lists, uniforms
from combatlab.point_costs.matches import DRAW, LOSS, WIN, Floats, Matches, as_floats, per_unit

# (first's counts, second's counts, strengths) -> how far the first side is ahead. Counts have a row per game.
Outcome = Callable[[Floats, Floats, Floats], Floats]
PerUnit: TypeAlias = Mapping[str, float] | pd.Series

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


OUTCOMES = {each.__name__.replace("_", " "): each for each in (linear, first_player, head_count, diminishing, synergy)}


def red_and_blue(red: Sequence[float] = RED, blue: Sequence[float] = BLUE) -> dict[str, dict[str, float]]:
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
        factions = list(self.factions.values()) if isinstance(self.factions, Mapping) else []
        if len(factions) < 2 or not all(isinstance(units, Mapping) and units for units in factions):
            example = "{'Red': {'Pike': 3}, 'Blue': {'Bow': 4}}"
            raise InputError(f"a black box needs two factions or more, each with its units' strengths, as in {example}")
        for unit, strength in (pair for units in factions for pair in units.items()):
            check_number(f"the strength of {unit!r}", strength, 0)
        if not self.strengths.index.is_unique:
            raise InputError("two factions have a unit of the same name: put the faction in the name")
        check_number("draw_range", self.draw_range, 0)
        check_number("noise", self.noise, 0)
        if not callable(self.outcome):
            check_choice("outcome function", self.outcome, OUTCOMES)

    @property
    def strengths(self) -> pd.Series:
        """The true strength of every unit."""
        units = [unit for faction in self.factions.values() for unit in faction.items()]
        names = pd.Index([name for name, _ in units], name="unit")
        return pd.Series([strength for _, strength in units], names, dtype=float, name="strength")

    @property
    def columns(self) -> list[slice]:
        """Where each faction's units stand among all units."""
        return [slice(*ends) for ends in pairwise(accumulate(map(len, self.factions.values()), initial=0))]

    def outcomes(self, first: Floats, second: Floats) -> Floats:
        """The outcome of each game before luck."""
        strengths = self.strengths.to_numpy(copy=True)
        if not callable(self.outcome):
            outcomes = OUTCOMES[check_choice("outcome function", self.outcome, OUTCOMES)](first, second, strengths)
        else:  # a user's function may change its arguments, which are the record of the games
            outcomes = self.outcome(first.copy(), second.copy(), strengths)
        advice = "the outcome function must return one finite number for each game"
        return as_floats(outcomes, advice, lambda each: each.shape == (len(first),) and np.isfinite(each))

    def results(self, first: Floats, second: Floats, seeds: RandomState) -> Floats:
        """The first side's result in each game."""
        lead = self.outcomes(first, second) + self.noise * (2 * uniforms(seeds, 1)[:, 0] - 1)
        return np.select([lead > self.draw_range, lead < -self.draw_range], [WIN, LOSS], DRAW)

    def counts(self, army: PerUnit) -> Floats:
        """A list of unit names and counts, as one row."""
        counts = per_unit(army, list(self.strengths.index), "count", 0.0)
        return as_floats([counts], "each count must be a number from 0 up", lambda each: each >= 0)

    def __call__(self, first: PerUnit, second: PerUnit, seed: int = 0) -> float:
        """The first list's result in one game. With `many`, this makes a black box a `play` for `balance`."""
        seeds = game_seeds(check_integer("seed", seed, 0, MAX_SEED), range(1))
        return float(self.results(self.counts(first), self.counts(second), seeds)[0])

    def many(
        self, first: Sequence[Mapping[str, int]], second: Sequence[Mapping[str, int]], factions: object, seed: int
    ) -> Floats:
        """The first list's result for each pair of lists."""
        units = list(self.strengths.index)
        self.counts(dict.fromkeys(set().union(*first, *second), 0))  # refuses a unit that the box does not have
        sides = [np.array([[army.get(unit, 0) for unit in units] for army in side], float) for side in (first, second)]
        return self.results(sides[0], sides[1], game_seeds(seed, range(len(first))))


class Priced(Protocol):
    """A `PriceList`, or what `balance` returns."""

    @property
    def costs(self) -> Mapping[str, float]: ...


def play_match(box: BlackBox, first: PerUnit, second: PerUnit, seed: int = 0) -> tuple[float, float]:
    """BB(U1, U2, S, f, d, x) for two lists of unit names and counts: the result, and the outcome before luck."""
    return _checked_box(box)(first, second, seed), float(box.outcomes(box.counts(first), box.counts(second))[0])


def play_games(
    box: BlackBox,
    games: int,
    costs: PerUnit | Priced | None = None,
    *,
    budget: float = 1.0,
    low: int = 1,
    high: int = 3,
    bias: PerUnit | None = None,
    seed: int = 0,
    stream: str = "",
) -> Matches:
    """Games between different factions, taking each ordered pair of them in turn.

    Without `costs` a list has `low` to `high` of each type, as in the paper's training games. With them, by name or
    as a price list, it is bought from `budget`, with at most five of a type. `bias` favours some units; see
    `random_lists` and `budget_lists`. Each `stream` name gives other games from the same seed.
    """
    played = range(check_integer("games", games, 1, MAX_GAMES))
    seed = check_integer("seed", seed, 0, MAX_SEED)
    units, budget = list(_checked_box(box).strengths.index), checked_budget(budget)
    prices = None if costs is None else per_unit(costs, units, "cost")
    tastes = per_unit({} if bias is None else bias, units, "bias", 1.0)
    seating = np.array(list(permutations(range(len(box.factions)), 2)))
    seated = seating[np.arange(len(played)) % len(seating)].T
    lists = np.zeros((2, len(played), len(tastes)))
    for seat in (0, 1):
        seeds = game_seeds(seed, played, f"{stream} seat {seat}")
        for faction, columns in enumerate(box.columns):
            rows = seated[seat] == faction
            if prices is None:
                lists[seat, rows, columns] = random_lists(seeds[rows], len(tastes[columns]), low, high, tastes[columns])
            else:
                lists[seat, rows, columns] = budget_lists(seeds[rows], prices[columns], budget, bias=tastes[columns])
    results = box.results(lists[0], lists[1], game_seeds(seed, played, f"{stream} luck"))
    return Matches(units, lists[0], lists[1], results, *np.array(list(box.factions))[seated])


def _checked_box(box: object) -> BlackBox:
    if not isinstance(box, BlackBox):
        raise InputError(f"the first argument must be a BlackBox, such as BlackBox(), not a {type(box).__name__}")
    return box
