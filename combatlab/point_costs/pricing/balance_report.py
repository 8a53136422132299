"""What `balance` found, and its forms: text, a page to print, and files."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from combatlab.lab import stats
from combatlab.lab.files import as_path, prepare_output, write_atomically, write_table
from combatlab.lab.tables import cell
from combatlab.point_costs.matches import loss_interval, noise_floor
from combatlab.point_costs.pricing.metagame import Equilibrium
from combatlab.point_costs.pricing.page import FORMAT_VERSION, WARNINGS, Report, Section, records
from combatlab.point_costs.pricing.price_list import PriceList

FILES = "balance.html", "balance.json", "prices.csv"
VIABLE, EVEN, MANY_DRAWS = 45, 5, 30  # in per cent: a list worth fielding, a fair matchup's gap from 50, a drawn game
_ENOUGH_GAMES = 100  # behind a score, for an interval of ten points either way
# Advice on which matches to play, which is of no use where `balance` chooses them.
_ON_CHOOSING_LISTS = ("Rematches", "The lists seem to have been bought")
_CLEAR_GAP = 1.1  # between two prices, beside their intervals


@dataclass(frozen=True, repr=False, eq=False)
class Balance(Report):
    """Whole-number prices and their test on fresh games. Print it, show it in a notebook, or `save` it.

    In the table of `prices`, `cost` is the price, and `estimate`, `low` and `high` are the unit's worth in the training
    games. `win_rates` and `draws` are in per cent, between lists bought at random. `equilibrium` is None if the games
    were too few to look for it. `against` is None for prices that were only judged. `second_player` has the worth
    under the second of `players`, and `twins` the old unit whose price each clone took.
    """

    prices: PriceList
    factions: dict[str, list[str]]
    budget: float
    cap: int
    against: str | None
    games: int
    win_rates: pd.DataFrame
    draws: stats.Estimate
    equilibrium: Equilibrium | None
    players: tuple[str, ...]
    second_player: pd.DataFrame | None
    twins: dict[str, str]

    @property
    def costs(self) -> dict[str, float]:
        """Each unit's price, in the factions' order."""
        costs = self.prices.costs
        ordered = {unit: costs[unit] for units in self.factions.values() for unit in units}
        return {unit: int(cost) if cost == int(cost) else cost for unit, cost in ordered.items()}

    @property
    def balance_loss(self) -> stats.Estimate | None:
        """With its 95% interval; None for a single faction."""
        return loss_interval(_rates(self.win_rates)) if len(self.win_rates) else None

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
        clear = (gaps > np.hypot(one["high"] - one["low"], other["high"] - other["low"]) / 2) & (
            gaps > np.log(_CLEAR_GAP)
        )
        return [unit for unit in self.costs if clear[unit]]

    @property
    def warnings(self) -> list[str]:
        """What the fresh games clearly show to be wrong, and what the training games could not tell."""
        found = _uneven(self.win_rates, "With random lists")
        if not found and (loss := self.balance_loss) and loss.low > EVEN:
            found.append(f"With random lists the factions are still uneven: Balance Loss is {loss.value:.1f}.")
        found += _circle(self.win_rates)
        if self.against is None:
            table = self.prices.table
            cheap = table["cost"] < np.minimum(table["low"], table["estimate"] / _CLEAR_GAP)
            dear = table["cost"] > np.maximum(table["high"], table["estimate"] * _CLEAR_GAP)
            for word, units in (("cheap", table.index[cheap]), ("dear", table.index[dear])):
                found += [f"Too {word} for its worth: {', '.join(units)}."] * bool(len(units))
        if self.draws.value > MANY_DRAWS:
            found.append(f"{self.draws.value:.0f}% of the games were drawn, and draws make any prices look balanced.")
        if self.equilibrium is None:
            found.append("The games were too few to look for the best lists, which may upset these prices.")
        else:
            found += _uneven(self.equilibrium.factions, "With the best lists")
            units = self.equilibrium.units
            if (fewest := units["games"][units["games"] > 0].min()) < _ENOUGH_GAMES:
                found.append(f"The best lists are a rough guess, with as few as {fewest} games behind a score.")
            if weak := units.index[units["high"] < VIABLE].tolist():
                found.append(f"In no list that scores {VIABLE}% against the best lists: {', '.join(weak)}.")
            if answers := units.index[units["low"] > 50 + EVEN].tolist():
                found.append(
                    f"The equilibrium is not settled, and needs more games: a list with {answers[0]} beats it."
                )
        return [*found, *(warning for warning in self.prices.warnings if not warning.startswith(_ON_CHOOSING_LISTS))]

    def sections(self) -> list[Section]:
        aim = "the equilibrium" if self.against == "equilibrium" else self.against
        made = f"were tuned against {aim}" if aim else "are judged as they were given"
        lines = [
            f"A list costs at most {self.budget:g} points, with at most {self.cap} of a unit. The prices {made}.",
            f"{self.games:,} games were played in all. The prices suit the player: {self.players[0]}.",
            "Worth is from the training games alone, and every score from fresh games, with a draw as half a win.",
            "Brackets hold 95% intervals.",
            *(f"{clone} cannot be told from {twin}, so it has the same price." for clone, twin in self.twins.items()),
        ]
        sections = [Section(WARNINGS, self.warnings), Section("Prices", lines, self._price_table(), self.prices.drawn)]
        if self.second_player is not None:
            moved, tables = self.moved, (self.prices.table, self.second_player)
            worths = {player: _worths(table.loc[moved]) for player, table in zip(self.players, tables, strict=True)}
            line = (
                f"The worth of {len(moved)} of the {len(self.costs)} units clearly moves when {self.players[1]} plays."
            )
            sections.append(
                Section("Under a second player", [line], pd.DataFrame({"unit": moved, **worths}) if moved else None)
            )
        if (loss := self.balance_loss) is not None:
            lines = [
                f"Balance Loss {loss:.1f} on {loss.n:,} games, where luck alone gives {self.noise_floor:.1f}.",
                f"{self.draws.value:.1f}% of them were drawn ({self.draws.low:.1f} to {self.draws.high:.1f}).",
            ]
            sections.append(Section("Lists bought at random", lines, _scored(self.win_rates, "faction", "opponent")))
        return sections + ([] if self.equilibrium is None else _equilibrium_sections(self.equilibrium))

    def _price_table(self) -> pd.DataFrame:
        factions, units = zip(*((name, unit) for name, units in self.factions.items() for unit in units), strict=True)
        table = self.prices.table.loc[list(units)]
        old = (
            {"old": [f"{price:g}" if price > 0 else "new" for price in table["old"]]}
            if "old" in table and self.against
            else {}
        )
        prices = [f"{price:g}" for price in table["cost"]]
        return pd.DataFrame({"faction": factions, "unit": units, "price": prices, **old, "worth": _worths(table)})

    def to_dict(self) -> dict[str, Any]:
        """All that the page shows, as values that JSON can hold."""
        loss, game = self.balance_loss, self.equilibrium
        return {
            "format": FORMAT_VERSION,
            "costs": self.costs,
            **{name: getattr(self, name) for name in ("factions", "budget", "cap", "against", "games", "warnings")},
            **{name: getattr(self, name) for name in ("players", "moved", "twins")},
            "second_player": None if self.second_player is None else records(self.second_player),
            "worth": records(self.prices.table.drop(columns="cost")),
            "win_rates": records(self.win_rates),
            "balance_loss": loss and loss._asdict(),
            "noise_floor": self.noise_floor,
            "draws": loss and self.draws._asdict(),
            "equilibrium": game and {name: records(table) for name, table in vars(game).items()},
        }

    def save(self, folder: str | Path) -> list[Path]:
        """Write balance.html to print and balance.json; and new prices as prices.csv, which `--prices` reads."""
        printed, data, table = (prepare_output(as_path(folder)) / name for name in FILES)
        write_atomically(printed, self.page())
        write_atomically(data, self.to_json() + "\n")
        if self.against is None:
            return [printed, data]
        write_table(table, pd.DataFrame(self.costs.items(), columns=["unit", "cost"]))
        return [printed, data, table]


def _rates(table: pd.DataFrame) -> list[stats.Estimate]:
    return stats.estimates(table.rename(columns={"win_rate": "value", "games": "n"}))


def _worths(table: pd.DataFrame) -> list[str]:
    return [cell(stats.Estimate(row.estimate, row.low, row.high, 0)) for row in table.itertuples()]


def _scored(table: pd.DataFrame, *labels: str) -> pd.DataFrame:
    return table[list(labels)].assign(
        **{"score, %": [cell(rate) for rate in _rates(table)], "games": table["games"].map("{:,}".format)}
    )


def _share(percent: float) -> str:
    return "none" if percent == 0 else "under 1%" if percent < 1 else f"{percent:.0f}%"


def _uneven(table: pd.DataFrame, opening: str) -> list[str]:
    clear = table[(table["low"] > 50 + EVEN) | (table["high"] < 50 - EVEN)]
    return [
        f"{opening}, {row.faction} scores {row.win_rate:.0f}% against {row.opponent}." for row in clear.itertuples()
    ]


def _circle(table: pd.DataFrame) -> list[str]:
    beats = {(row.faction, row.opponent) for row in table.itertuples() if row.low > 50}
    beats |= {(row.opponent, row.faction) for row in table.itertuples() if row.high < 50}
    return [
        f"{one} beats {two}, which beats {three}, which beats {one}. Prices can hardly mend a circle: change the units."
        for one, two, three in permutations(sorted({name for pair in beats for name in pair}), 3)
        if {(one, two), (two, three), (three, one)} <= beats
    ][:1]


def _equilibrium_sections(game: Equilibrium) -> list[Section]:
    def with_shares(table: pd.DataFrame) -> pd.DataFrame:
        return table.reset_index().assign(share=[_share(share) for share in table["share"]])

    verdict = (
        f"List {game.dominant} is dominant: it beat each rival." if game.dominant else "No list is clearly dominant."
    )
    wins = game.counters[game.counters["low"] > 50]
    beats = {
        letter: ", ".join(f"{row.against} ({row.win_rate:.0f}%)" for row in rows.itertuples())
        for letter, rows in wins.groupby("list")
    }
    lists = with_shares(game.lists).assign(**{"clearly beats": [beats.get(letter, "") for letter in game.lists.index]})
    lines = ["Players who build lists to win would choose them in these shares.", verdict]
    if len(game.counters):
        lines.append(f"Each pair of the first six played {game.counters['games'].iloc[0]:,} games.")
    unfielded = f"Nobody fields {', '.join(game.unfielded)}." if game.unfielded else "Every unit is fielded."
    units = _scored(with_shares(game.units), "unit", "share")
    units["best list"] = game.units["best_list"].to_numpy()
    return [
        Section("The best lists", lines, lists[["list", "share", "faction", "units", "clearly beats"]]),
        Section(
            "Each unit's best list against those", [f"{unfielded} A score near 50% is still a fair choice."], units
        ),
        Section("The factions' best mixes of lists", [], _scored(game.factions, "faction", "opponent")),
    ]
