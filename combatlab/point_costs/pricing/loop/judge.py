"""What a price list is worth, measured on games that no fit and no search has seen."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.point_costs.matches import Floats
from combatlab.point_costs.pricing.loop.metagame import Metagame
from combatlab.point_costs.pricing.loop.referee import Referee
from combatlab.point_costs.pricing.loop.roster import Roster

_MOST_COMPARED = 6
_RATE = ["win_rate", "low", "high", "games"]


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """What players would field who build lists to win. Each `win_rate` is in per cent, with a 95% interval.

    - `lists`: the equilibrium's lists with the `share` of players who choose each, and its nearest rivals, at 0.
    - `counters`: each of the first six of those against each other one.
    - `units`: the `share` of players who field each unit, and its best list's score against the equilibrium.
    - `factions`: each faction's best mix against each other faction's.
    """

    lists: pd.DataFrame
    counters: pd.DataFrame
    units: pd.DataFrame
    factions: pd.DataFrame

    @property
    def dominant(self) -> str | None:
        """The letter of a list that clearly beat each of its rivals, if there is one."""
        worst = self.counters.groupby("list")["low"].min()
        return next(iter(worst.index[worst > 50]), None)

    @property
    def unfielded(self) -> list[str]:
        """The units that are in none of the equilibrium's lists."""
        return self.units.index[self.units["share"] == 0].tolist()


def faction_table(roster: Roster, rates: list[stats.Estimate]) -> pd.DataFrame:
    """A row for each pair of factions, with the first one's win rate."""
    rows = [(*(roster.factions[each] for each in pair), *rate) for pair, rate in zip(roster.pairs, rates, strict=True)]
    return pd.DataFrame(rows, columns=["faction", "opponent", *_RATE])


def measurements(roster: Roster) -> int:
    """The most win rates that `judge_equilibrium` measures, counting a pair of rival lists as a third of one."""
    return len(roster.units) + len(roster.pairs) + _MOST_COMPARED * (_MOST_COMPARED - 1) // 6


def judge_equilibrium(game: Metagame, referee: Referee, games: int) -> Equilibrium:
    roster, each, only = game.roster, games // measurements(game.roster), np.eye(len(game.lists))

    def score(ours: Floats, theirs: Floats, games: int) -> stats.Estimate:
        sides = [game.lists[referee.generator.choice(len(mix), games // 2 * 2, p=mix)] for mix in (ours, theirs)]
        return stats.win_ratio(referee.scores(sides[0], sides[1])).percent()

    def words(row: int) -> str:
        (counts,) = roster.named(game.lists[[row]])
        return ", ".join(f"{count}x {unit}" for unit, count in counts.items() if count)

    shown = _leading_lists(game)
    letters = {row: _letters(place) for place, row in enumerate(shown)}
    lists = pd.DataFrame(
        [(roster.factions[game.faction[row]], words(row), 100 * game.mix[row]) for row in shown],
        pd.Index(letters.values(), name="list"),
        ["faction", "units", "share"],
    )
    counters = []
    for one, other in combinations(shown[:_MOST_COMPARED], 2):
        if referee.mirrors or game.faction[one] != game.faction[other]:
            rate, low, high, n = score(only[one], only[other], each // 3)
            counters += [(letters[one], letters[other], rate, low, high, n)]
            counters += [(letters[other], letters[one], 100 - rate, 100 - high, 100 - low, n)]

    # Units that share their best list share its games, and so have more of them.
    best = game.best_with_each_unit()
    rows, sharing = np.unique(best[best >= 0], return_counts=True)
    rates = {
        row: score(only[row], game.fields[game.faction[row]], each * n) for row, n in zip(rows, sharing, strict=True)
    }
    shares = 100 * game.mix @ (game.lists[:, : len(best)] > 0)
    units = [
        (share, *((words(row), *rates[row]) if row >= 0 else ("", *stats.win_ratio([]).percent())))
        for share, row in zip(shares, best, strict=True)
    ]
    return Equilibrium(
        lists,
        pd.DataFrame(counters, columns=["list", "against", *_RATE]).sort_values(["list", "against"], ignore_index=True),
        pd.DataFrame(units, pd.Index(roster.units, name="unit"), ["share", "best_list", *_RATE]),
        faction_table(roster, [score(ours, theirs, each) for ours, theirs in game.duels]),
    )


def _leading_lists(game: Metagame) -> list[int]:
    """The equilibrium's lists, commonest first; then each faction's best, and the best others, to make six."""
    support = np.argsort(-game.mix.round(9), kind="stable")[: np.count_nonzero(game.mix)]
    ranked = np.argsort(-game.against_field, kind="stable")
    champions = ranked[np.sort(np.unique(game.faction[ranked], return_index=True)[1])]
    return list(dict.fromkeys(np.concatenate([support, champions, ranked]).tolist()))[
        : max(len(support), _MOST_COMPARED)
    ]


def _letters(place: int) -> str:
    return chr(ord("A") + place % 26) * (1 + place // 26)
