"""The one door to the user's game: it takes turns at the first seat, checks results, and counts every game."""

import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.lab.seeds import RandomState, game_seeds
from combatlab.point_costs.matches import Floats, checked_results
from combatlab.point_costs.pricing.roster import Armies, Roster

Lists = Sequence[dict[str, int]]
Many = Callable[[Lists, Lists, Sequence[tuple[str, str]], int], Any]

_BATCH = 2000
_SEED_BITS = np.uint64(33)  # 31 are left, which every library takes as a seed


class Referee:
    """Plays `play`'s games, and tells `advance` how many."""

    def __init__(self, play: Any, roster: Roster, seed: int, advance: Callable[[int], object]) -> None:
        self.roster, self.seed, self.advance = roster, seed, advance
        self.mirrors = bool(getattr(play, "mirrors", True)) or len(roster.factions) == 1
        self.many: Many = play.many if hasattr(play, "many") else _one_by_one(play)
        self.batch = _BATCH if hasattr(play, "many") else 10  # a slow simulator should still show progress
        self.generator = np.random.default_rng(seed)
        self.games = self._seeds_given = 0

    def seeds(self, count: int) -> RandomState:
        """Seeds that were never given before."""
        self._seeds_given += count
        return game_seeds(self.seed, range(self._seeds_given - count, self._seeds_given), "balance")

    def scores(self, ours: Armies, theirs: Armies) -> Floats:
        """Our result in a fresh game for each row. We have the first seat in even rows."""
        first, second = seated(ours, theirs)
        results = self.results(first, second)
        results[1::2] = 1 - results[1::2]
        return results

    def results(self, first: Armies, second: Armies) -> Floats:
        """The first seat's result in a fresh game for each row."""
        roster, results = self.roster, np.empty(len(first))
        names, seeds = np.array(roster.factions, object), (self.seeds(len(first)) >> _SEED_BITS).tolist()
        for start in range(0, len(first), self.batch):
            sides = first[start : start + self.batch], second[start : start + self.batch]
            factions = list(zip(*(names[roster.faction_of(side)] for side in sides), strict=True))
            played = self.many(roster.named(sides[0]), roster.named(sides[1]), factions, seeds[start])
            results[start : start + self.batch] = checked_results(played, len(factions))
            self.games += len(factions)
            self.advance(len(factions))
        return results


def seated(ours: Armies, theirs: Armies) -> tuple[Armies, Armies]:
    """The lists in the first seat and in the second, when ours lead in even rows."""
    leading = (np.arange(len(ours)) % 2 == 0)[:, None]
    return np.where(leading, ours, theirs), np.where(leading, theirs, ours)


def _one_by_one(play: Any) -> Many:
    game = _seeded(play)

    def many(first: Lists, second: Lists, _: object, seed: int) -> list[Any]:
        seeds = np.random.default_rng(seed).integers(2**31, size=len(first)).tolist()
        # A Counter answers 0 for the units of other factions.
        return [game(Counter(one), Counter(other), each) for one, other, each in zip(first, second, seeds, strict=True)]

    return many


def _seeded(play: Any) -> Callable[[Any, Any, int], Any]:
    """`play` as a function of two lists and a seed, however it takes the seed, if at all."""
    advice = "play must be a function of two lists, as in play(first, second, seed), that returns 1, 0.5 or 0"
    try:
        signature = inspect.signature(play)
    except (TypeError, ValueError):
        raise InputError(advice) from None

    def takes(*arguments: object, **keywords: object) -> bool:
        try:
            signature.bind(*arguments, **keywords)
        except TypeError:
            return False
        return True

    if takes({}, {}, seed=0):
        return lambda first, second, seed: play(first, second, seed=seed)
    if takes({}, {}):
        return lambda first, second, _: play(first, second)
    if takes({}, {}, 0):
        return lambda first, second, seed: play(first, second, seed)
    raise InputError(advice)
