"""What `price_units` and `balance` found, and its forms: text, a page to print, CSV, JSON and a plot."""

import io
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.files import write_atomically, write_table
from combatlab.lab.stats import Estimate, Z, estimates
from combatlab.lab.tables import cell
from combatlab.point_costs.matches import loss_interval, noise_floor
from combatlab.point_costs.pricing.formula import Formula
from combatlab.point_costs.pricing.page import (
    FORMAT_VERSION,
    WARNINGS,
    Report,
    Section,
    exact,
    needs_log_scale,
    records,
    short,
    spans,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from combatlab.point_costs.pricing.metagame import Equilibrium

FILES = "costs.csv", "costs.json", "costs.png", "costs.html"

PLAYTEST_GAMES = 10
_MOST_PLOTTED = 120
_MOST_NAMED, _MOST_LISTED = 12, 10
BALANCE_FILES = "balance.html", "balance.json", "prices.csv"
VIABLE, EVEN, MANY_DRAWS = 45, 5, 30  # in per cent: a list worth fielding, a fair matchup's gap from 50, a drawn game
_ENOUGH_GAMES = 100  # behind a score, for an interval of ten points either way
# Advice on which matches to play, which is of no use where `balance` chooses them.
_ON_CHOOSING_LISTS = ("Rematches", "The lists seem to have been bought")
_CLEAR_GAP = 1.1  # between two prices, beside their intervals


class Check(NamedTuple):
    """How well the fit predicts matches that it did not see, beside guessing from the overall rate of each result."""

    is_test: bool  # the last rows were held out; otherwise this is cross-validation
    accuracy: Estimate
    log_loss: Estimate
    guessing_accuracy: float
    guessing_log_loss: float


class Playtest(NamedTuple):
    """Two lists worth playing, the unit that they say most about, and the share by which its interval would narrow."""

    first: dict[str, float]
    second: dict[str, float]
    unit: str
    narrowing: float


@dataclass(frozen=True, repr=False, eq=False)
class PriceList(Report):
    """What `price_units` returns. Print it, show it in a notebook, or `save` it.

    `table` has a row per unit: `cost` (rounded as asked), `estimate`, its 95% interval `low` to `high`, `old` if old
    prices were given, and the number of `lists` that fielded it. A unit that was never fielded has NaN, unless there is
    a `formula`. `conditions` has the points that one more of each is worth, as `value`, `low` and `high`.
    """

    table: pd.DataFrame
    scale: str
    matches: int
    model: str
    first_side_score: float
    check: Check
    synergies: pd.DataFrame
    warnings: tuple[str, ...]
    understood: tuple[str, ...]
    skipped: tuple[tuple[int, str], ...]
    seats: bool  # False if the matches do not say who began
    conditions: pd.DataFrame
    playtests: tuple[Playtest, ...]
    formula: Formula | None

    @property
    def costs(self) -> dict[str, float]:
        """The cost of each unit that could be priced."""
        return self.table["cost"].dropna().to_dict()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        priced, check = self.table.dropna(subset="cost"), self.check
        kind = "test" if check.is_test else "cv"
        return {
            "format": FORMAT_VERSION,
            "costs": self.costs,
            "intervals": {unit: [row.low, row.high] for unit, row in priced.iterrows()},
            **({"old_costs": self.table["old"].dropna().to_dict()} if "old" in self.table else {}),
            "unpriced": self.table.index.difference(priced.index).tolist(),
            "lists": self.table["lists"].to_dict(),
            "scale": self.scale,
            "matches": self.matches,
            f"{kind}_matches": check.accuracy.n,
            f"{kind}_accuracy": check.accuracy.value,
            f"{kind}_log_loss": check.log_loss.value,
            "model": self.model,
            "first_side_score": self.first_side_score,
            "synergies": self.synergies.to_dict("records"),
            "conditions": {row.pop("condition"): row for row in records(self.conditions)},
            **({"formula": self.formula.to_dict()} if self.formula else {}),
            "playtests": [playtest._asdict() for playtest in self.playtests],
            "warnings": list(self.warnings),
            "understood": list(self.understood),
            "skipped": [{"row": row, "reason": reason} for row, reason in self.skipped],
        }

    def _prices(self) -> Section:
        table, intervals = self.table, spans(self.table)
        rows = list(zip(table.itertuples(), intervals, strict=True))
        costs = [short(row.cost) if row.cost == row.estimate and span else exact(row.cost) for row, span in rows]
        shown = {"unit": table.index, "cost": costs, "95% interval": intervals}
        learnt_from = self.matches - self.check.accuracy.n * self.check.is_test
        caption = f"Costs from {learnt_from:,} matches, scaled so that {self.scale}."
        caption += " A unit in no list is priced by the formula." * bool(self.formula and (table["lists"] == 0).any())
        if "old" in table:
            caption += " A star marks an old price outside the interval."
            shown["old"] = list(map(exact, table["old"]))
            shown["change"] = [
                f"{row.cost / row.old - 1:+.0%}{'  ' if row.low <= row.old <= row.high else ' *'}"
                if row.old > 0 and span
                else ""
                for row, span in rows
            ]
        return Section(
            "Prices", [caption], pd.DataFrame(shown | {"lists": map("{:,}".format, table["lists"])}), self.drawn
        )

    @property
    def drawn(self) -> pd.DataFrame:
        """The estimates as the charts take them."""
        return self.table[self.table["estimate"] > 0].rename(columns={"estimate": "value"})

    def sections(self) -> list[Section]:
        check = self.check
        held_out = (
            f"the last {check.accuracy.n:,} matches, held out"
            if check.is_test
            else f"{check.accuracy.n:,} matches, each held out in turn by cross-validation"
        )
        log_loss = f"{check.log_loss:.3f}" if check.log_loss.n > 1 else f"{check.log_loss.value:.3f}"
        pairs = [
            f"{pair.unit} with {pair.partner}: {pair.bonus:+.0f}% ({pair.low:+.0f} to {pair.high:+.0f}) "
            f"for an even mix, from {pair.lists:,} lists."
            for pair in self.synergies.itertuples()
        ]
        skipped = [f"Row {row}, {reason}." for row, reason in self.skipped]
        conditions = [
            f"{row.Index}: {short(row.value)} points ({span})."
            for row, span in zip(self.conditions.itertuples(), spans(self.conditions), strict=True)
        ]
        how = "One more of a condition does as much for the first side as this many points added to an average list."
        prediction = [
            f"On {held_out}: accuracy {check.accuracy:.3f}, log loss {log_loss}.",
            f"Guessing without the lists: accuracy {check.guessing_accuracy:.3f}, "
            f"log loss {check.guessing_log_loss:.3f}.",
            *[f"Between equal lists the first side scores {self.first_side_score:.0%}."] * self.seats,
            f"Model: {self.model}.",
        ]
        playtests = [
            f"{in_words(first)} against {in_words(second)}: {unit}'s interval would narrow by {100 * share:.2g}%."
            for first, second, unit, share in self.playtests
        ]
        return [
            Section("How the table was read", self.understood),
            Section(f"Rows left out ({len(self.skipped):,})", _first_few(skipped)),
            Section(WARNINGS, self.warnings),
            self._prices(),
            Section("What the conditions are worth", [how, *conditions] * bool(conditions)),
            *(self.formula.sections(alone=False) if self.formula else ()),
            Section("Prediction", prediction),
            Section("Pairs that are stronger or weaker than their costs", _first_few(pairs)),
            Section(f"The playtests that would say most, at {PLAYTEST_GAMES} games each", playtests),
        ]

    def plot(self, ax: "Axes") -> "Axes":
        """Each cost with its interval, dearest first, beside the old price if there is one.

        A name that the font cannot draw is given as its place in the table.
        """
        from matplotlib.font_manager import FontProperties, findfont, get_font

        from combatlab.lab.style import BLUE, VERMILION

        letters = set(map(chr, get_font(findfont(FontProperties())).get_charmap()))
        priced = self.drawn
        shown = priced.head(_MOST_PLOTTED)
        places = np.arange(len(shown))
        ax.hlines(places, shown["low"], shown["high"], color=BLUE)
        ax.plot(shown["value"], places, "o", color=BLUE, markersize=4, label="cost, with its 95% interval")
        if "old" in shown:
            ax.plot(shown["old"].where(shown["old"] > 0), places, "x", color=VERMILION, label="old price")
        names = [unit[:40] if letters >= set(unit) else f"no. {at}" for at, unit in enumerate(shown.index, 1)]
        ax.set_yticks(places, names, parse_math=False, fontsize=8)
        ax.set_ylim(len(shown) - 0.5, -0.5)
        if needs_log_scale(shown):
            ax.set_xscale("log")
            ax.xaxis.set(major_formatter=lambda x, _: exact(x), minor_formatter="")
        ax.set_xlabel(f"cost, where {self.scale[:80]}" if letters >= set(self.scale) else "cost", parse_math=False)
        ax.set_ylabel("unit" if len(shown) == len(priced) else f"unit (the dearest {len(shown)} of {len(priced):,})")
        ax.grid(color="#E4E4E4")
        ax.set_axisbelow(True)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
        return ax

    def save(self, folder: str | Path) -> list[Path]:
        """Write costs.csv, costs.json, costs.png, and costs.html to print."""
        from matplotlib.figure import Figure

        page = super().save(folder)[0]
        table, _, plot, _ = paths = [page.with_name(name) for name in FILES]
        figure = Figure((7, 1.5 + 0.18 * min(len(self.costs), _MOST_PLOTTED)), layout="constrained")
        self.plot(figure.subplots())
        figure.savefig(image := io.BytesIO(), format="png", dpi=120, metadata={"Software": None})
        write_table(table, self.table, index=True)
        write_atomically(plot, image.getvalue())
        return paths


def in_words(army: dict[str, float]) -> str:
    """Such as `3 Marine, 1 Tank`."""
    stacks = [f"{count:,g} {unit}" for unit, count in army.items()]
    more = len(stacks) - _MOST_NAMED
    return ", ".join(stacks[:_MOST_NAMED]) + f" and {more} more kinds" * (more > 0) or "nothing"


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return lines[:_MOST_LISTED] + [f"And {more:,} more, which the JSON lists."] * (more > 0)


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
    draws: Estimate
    equilibrium: "Equilibrium | None"
    players: tuple[str, ...]
    second_player: pd.DataFrame | None
    twins: dict[str, str]

    stem = "balance"

    @property
    def costs(self) -> dict[str, float]:
        """Each unit's price, in the factions' order."""
        costs = self.prices.costs
        ordered = {unit: costs[unit] for units in self.factions.values() for unit in units}
        return {unit: int(cost) if cost == int(cost) else cost for unit, cost in ordered.items()}

    @property
    def balance_loss(self) -> Estimate | None:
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
        luck = np.hypot(one["high"] - one["low"], other["high"] - other["low"]) / 2
        clear = gaps > np.maximum(luck, np.log(_CLEAR_GAP))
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
            # Luck gets a chance with every unit, so the intervals are widened to hold for all at once (Bonferroni).
            worth, wider = table["estimate"], NormalDist().inv_cdf(1 - 0.025 / len(table)) / Z
            cheap = table["cost"] < np.minimum(worth * (table["low"] / worth) ** wider, worth / _CLEAR_GAP)
            dear = table["cost"] > np.maximum(worth * (table["high"] / worth) ** wider, worth * _CLEAR_GAP)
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
            for unit in units.index[units["low"] > 50 + EVEN][:1]:
                found.append(f"The equilibrium is not settled, and needs more games: a list with {unit} beats it.")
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
            moved, tables, other = self.moved, (self.prices.table, self.second_player), self.players[1]
            worths = {player: _worths(table.loc[moved]) for player, table in zip(self.players, tables, strict=True)}
            line = f"The worth of {len(moved)} of the {len(self.costs)} units clearly moves when {other} plays."
            table = pd.DataFrame({"unit": moved, **worths}) if moved else None
            sections.append(Section("Under a second player", [line], table))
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
        shows_old = "old" in table and self.against
        old = {"old": [f"{price:g}" if price > 0 else "new" for price in table["old"]]} if shows_old else {}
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
        paths = super().save(folder)
        if self.against:
            paths.append(paths[0].with_name(BALANCE_FILES[-1]))
            write_table(paths[-1], pd.DataFrame(self.costs.items(), columns=["unit", "cost"]))
        return paths


def _rates(table: pd.DataFrame) -> list[Estimate]:
    return estimates(table.rename(columns={"win_rate": "value", "games": "n"}))


def _worths(table: pd.DataFrame) -> list[str]:
    return [cell(Estimate(row.estimate, row.low, row.high, 0)) for row in table.itertuples()]


def _scored(table: pd.DataFrame, *labels: str) -> pd.DataFrame:
    scores = {"score, %": list(map(cell, _rates(table))), "games": table["games"].map("{:,}".format)}
    return table[list(labels)].assign(**scores)


def _uneven(table: pd.DataFrame, opening: str) -> list[str]:
    clear = table[(table["low"] > 50 + EVEN) | (table["high"] < 50 - EVEN)].itertuples()
    return [f"{opening}, {row.faction} scores {row.win_rate:.0f}% against {row.opponent}." for row in clear]


def _circle(table: pd.DataFrame) -> list[str]:
    beats = {(row.faction, row.opponent) for row in table.itertuples() if row.low > 50}
    beats |= {(row.opponent, row.faction) for row in table.itertuples() if row.high < 50}
    return [
        f"{one} beats {two}, which beats {three}, which beats {one}. Prices can hardly mend a circle: change the units."
        for one, two, three in permutations(sorted({name for pair in beats for name in pair}), 3)
        if {(one, two), (two, three), (three, one)} <= beats
    ][:1]


def _equilibrium_sections(game: "Equilibrium") -> list[Section]:
    def with_shares(table: pd.DataFrame) -> pd.DataFrame:
        shares = [f"{share:.0f}%" if share >= 1 else "under 1%" if share else "none" for share in table["share"]]
        return table.reset_index().assign(share=shares)

    wins, best = game.counters.query("low > 50 and games >= 10"), game.dominant
    verdict = f"List {best} is dominant: it beat each rival." if best else "No list is clearly dominant."
    beaten = pd.Series([f"{row.against} ({row.win_rate:.0f}%)" for row in wins.itertuples()], wins["list"], object)
    beats = beaten.groupby("list").agg(", ".join).reindex(game.lists.index, fill_value="")
    lists = with_shares(game.lists).assign(**{"clearly beats": beats.to_numpy()})
    lines = ["Players who build lists to win would choose them in these shares.", verdict]
    if len(game.counters):
        lines.append(f"Each pair of the first six played {game.counters['games'].iloc[0]:,} games.")
    unfielded = f"Nobody fields {', '.join(game.unfielded)}." if game.unfielded else "Every unit is fielded."
    units = _scored(with_shares(game.units), "unit", "share").assign(**{"best list": game.units["best_list"].array})
    fair = f"{unfielded} A score near 50% is still a fair choice."
    return [
        Section("The best lists", lines, lists[["list", "share", "faction", "units", "clearly beats"]]),
        Section("Each unit's best list against those", [fair], units),
        Section("The factions' best mixes of lists", [], _scored(game.factions, "faction", "opponent")),
    ]
