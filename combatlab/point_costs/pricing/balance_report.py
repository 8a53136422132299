"""What `balance` returns: the prices, their test on fresh games, and what that shows to be wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab.files import write_table
from combatlab.lab.stats import Estimate, Z
from combatlab.lab.tables import cell
from combatlab.point_costs.matches import loss_interval, noise_floor
from combatlab.point_costs.pricing import metagame
from combatlab.point_costs.pricing.page import WARNINGS, Report, Section, records
from combatlab.point_costs.pricing.price_list import PriceList
from combatlab.point_costs.pricing.referee import Roster

RANDOM_LISTS, EQUILIBRIUM = "random lists", "equilibrium"

_MANY_DRAWS = 30  # per cent
_CLEAR_GAP = 1.1  # between two prices, beside their intervals
# Advice on which matches to play, which is of no use where `balance` chooses them.
_ON_CHOOSING_LISTS = ("Rematches", "The lists seem to have been bought")


@dataclass(frozen=True, repr=False, eq=False)
class Balance(Report):
    """Whole-number prices and their test on fresh games. Print it, show it in a notebook, or `save` it.

    In the table of `prices`, `cost` is the price, and `estimate`, `low` and `high` are the unit's worth in the training
    games. `win_rates` and `draws` are in per cent, between lists bought at random. `equilibrium` is None if the games
    were too few to look for it. `against` is None for prices that were only judged. `second_player` has the worth
    under the second of `players`, and `twins` the old unit whose price each clone took.
    """

    prices: PriceList
    roster: Roster
    against: str | None
    games: int
    win_rates: pd.DataFrame
    draws: Estimate
    equilibrium: metagame.Equilibrium | None
    players: Sequence[str]
    second_player: pd.DataFrame | None
    twins: dict[str, str]

    files = "balance.html", "balance.json", "prices.csv"

    @property
    def costs(self) -> dict[str, float]:
        """Each unit's price, in the factions' order."""
        costs = self.prices.table["cost"][self.roster.units]
        return {str(unit): int(cost) if cost.is_integer() else cost for unit, cost in costs.items()}

    @property
    def balance_loss(self) -> Estimate | None:
        """With its 95% interval; None for a single faction."""
        return loss_interval(metagame.rates_in(self.win_rates)) if len(self.win_rates) else None

    @property
    def noise_floor(self) -> float | None:
        """The Balance Loss that perfect prices would show on as many games."""
        return noise_floor(self.win_rates["games"], self.draws.value / 100) if len(self.win_rates) else None

    @property
    def moved(self) -> list[str]:
        """The units whose worth is clearly another under the second player."""
        if self.second_player is None:
            return []
        one, other = (np.log(table[["estimate", "low", "high"]]) for table in (self.prices.table, self.second_player))
        gaps = (one["estimate"] - other["estimate"]).abs()
        luck = np.hypot(one["high"] - one["low"], other["high"] - other["low"]) / 2
        clear = gaps > np.maximum(luck, np.log(_CLEAR_GAP))
        return [unit for unit in self.costs if clear[unit]]

    @property
    def warnings(self) -> list[str]:
        """What the fresh games clearly show to be wrong, and what the training games could not tell."""
        found = metagame.uneven(self.win_rates, "With random lists")
        if not found and (loss := self.balance_loss) and loss.low > metagame.EVEN:
            found.append(f"With random lists the factions are still uneven: Balance Loss is {loss.value:.1f}.")
        found += _circle(self.win_rates)
        if self.against is None:
            found += _mispriced(self.prices.table)
        if self.draws.value > _MANY_DRAWS:
            found.append(f"{self.draws.value:.0f}% of the games were drawn, and draws make any prices look balanced.")
        too_few = "The games were too few to look for the best lists, which may upset these prices."
        found += self.equilibrium.warnings() if self.equilibrium else [too_few]
        return [*found, *(warning for warning in self.prices.warnings if not warning.startswith(_ON_CHOOSING_LISTS))]

    def sections(self) -> list[Section]:
        roster, aim = self.roster, "the equilibrium" if self.against == EQUILIBRIUM else self.against
        made = f"were tuned against {aim}" if aim else "are judged as they were given"
        lines = [
            f"A list costs at most {roster.budget:g} points, with at most {roster.cap} of a unit. The prices {made}.",
            f"{self.games:,} games were played in all. The prices suit the player: {self.players[0]}.",
            "Worth is from the training games alone, and every score from fresh games, with a draw as half a win.",
            "Brackets hold 95% intervals.",
            *(f"{clone} cannot be told from {twin}, so it has the same price." for clone, twin in self.twins.items()),
        ]
        shown = pd.Series(roster.members, name="unit").explode().rename_axis("faction").reset_index()
        table = self.prices.table.loc[shown["unit"]]
        shown["price"] = [f"{price:g}" for price in table["cost"]]
        if aim and "old" in table:
            shown["old"] = [f"{price:g}" if price > 0 else "new" for price in table["old"]]
        prices = Section("Prices", lines, shown.assign(worth=_worths(table)), self.prices.drawn)
        sections = [Section(WARNINGS, self.warnings), prices]
        if self.second_player is not None:
            moved, (player, other) = self.moved, self.players
            line = f"The worth of {len(moved)} of the {len(self.costs)} units clearly moves when {other} plays."
            worths = {player: _worths(self.prices.table.loc[moved]), other: _worths(self.second_player.loc[moved])}
            sections.append(Section("Under a second player", [line], pd.DataFrame({"unit": moved, **worths})))
        if loss := self.balance_loss:
            lines = [
                f"Balance Loss {loss:.1f} on {loss.n:,} games, where luck alone gives {self.noise_floor:.1f}.",
                f"{self.draws.value:.1f}% of them were drawn ({self.draws.low:.1f} to {self.draws.high:.1f}).",
            ]
            table = metagame.scored(self.win_rates, "faction", "opponent")
            sections.append(Section("Lists bought at random", lines, table))
        return sections + (self.equilibrium.sections() if self.equilibrium else [])

    def facts(self) -> dict[str, Any]:
        loss, game = self.balance_loss, self.equilibrium
        plain = "costs", "against", "games", "warnings", "players", "moved", "twins", "noise_floor"
        return {name: getattr(self, name) for name in plain} | {
            "factions": self.roster.members,
            "budget": self.roster.budget,
            "cap": self.roster.cap,
            "second_player": None if self.second_player is None else records(self.second_player),
            "worth": records(self.prices.table.drop(columns="cost")),
            "win_rates": records(self.win_rates),
            "balance_loss": loss and loss._asdict(),
            "draws": loss and self.draws._asdict(),
            "equilibrium": game and {name: records(table) for name, table in vars(game).items()},
        }

    def save(self, folder: str | Path) -> list[Path]:
        """Write balance.html to print and balance.json; and new prices as prices.csv, which `--prices` reads."""
        paths = super().save(folder)
        if self.against:
            paths.append(paths[0].with_name(self.files[-1]))
            write_table(paths[-1], pd.DataFrame(self.costs.items(), columns=["unit", "cost"]))
        return paths


def _worths(table: pd.DataFrame) -> list[str]:
    return [cell(Estimate(row.estimate, row.low, row.high, 0)) for row in table.itertuples()]


def _circle(table: pd.DataFrame) -> list[str]:
    beats = {(row.faction, row.opponent) for row in table.itertuples() if row.low > 50}
    beats |= {(row.opponent, row.faction) for row in table.itertuples() if row.high < 50}
    return [
        f"{one} beats {two}, which beats {three}, which beats {one}. Prices can hardly mend a circle: change the units."
        for one, two, three in permutations(sorted({name for pair in beats for name in pair}), 3)
        if {(one, two), (two, three), (three, one)} <= beats
    ][:1]


def _mispriced(table: pd.DataFrame) -> Iterator[str]:
    # Luck gets a chance with every unit, so the intervals are widened to hold for all at once (Bonferroni).
    worth, wider = table["estimate"], NormalDist().inv_cdf(1 - 0.025 / len(table)) / Z
    cheap = table["cost"] < np.minimum(worth * (table["low"] / worth) ** wider, worth / _CLEAR_GAP)
    dear = table["cost"] > np.maximum(worth * (table["high"] / worth) ** wider, worth * _CLEAR_GAP)
    for word, units in (("cheap", cheap), ("dear", dear)):
        if units.any():
            yield f"Too {word} for its worth: {', '.join(table.index[units])}."
