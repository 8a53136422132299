"""A price list, and its forms: text, HTML to print, CSV, JSON and a plot."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.files import as_path, prepare_output, write_atomically, write_table
from combatlab.lab.stats import Estimate
from combatlab.point_costs.pricing.formula import Formula
from combatlab.point_costs.pricing.page import (
    FORMAT_VERSION,
    WARNINGS,
    Report,
    Section,
    exact,
    first_few,
    needs_log_scale,
    records,
    short,
    spans,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FILES = "costs.csv", "costs.json", "costs.png", "costs.html"

PLAYTEST_GAMES = 10
_MOST_PLOTTED = 120
_MOST_NAMED = 12


@dataclass(frozen=True)
class Check:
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
            Section(f"Rows left out ({len(self.skipped):,})", first_few(skipped)),
            Section(WARNINGS, self.warnings),
            self._prices(),
            Section("What the conditions are worth", [how, *conditions] * bool(conditions)),
            *(self.formula.sections(alone=False) if self.formula else ()),
            Section("Prediction", prediction),
            Section("Pairs that are stronger or weaker than their costs", first_few(pairs)),
            Section(f"The playtests that would say most, at {PLAYTEST_GAMES} games each", playtests),
        ]

    def plot(self, ax: "Axes") -> "Axes":
        """Each cost with its interval, dearest first, beside the old price if there is one.

        A name that the font cannot draw is given as its place in the table.
        """
        from matplotlib.font_manager import FontProperties, findfont, get_font
        from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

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
            ax.xaxis.set(
                major_locator=LogLocator(),
                major_formatter=FuncFormatter(lambda x, _: exact(x)),
                minor_formatter=NullFormatter(),
            )
        ax.set_xlabel(f"cost, where {self.scale[:80]}" if letters >= set(self.scale) else "cost", parse_math=False)
        ax.set_ylabel("unit" if len(shown) == len(priced) else f"unit (the dearest {len(shown)} of {len(priced):,})")
        ax.grid(color="#E4E4E4")
        ax.set_axisbelow(True)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
        return ax

    def save(self, folder: str | Path) -> list[Path]:
        """Write costs.csv, costs.json, costs.png, and costs.html to print."""
        from matplotlib.figure import Figure

        table, data, plot, printed = paths = [prepare_output(as_path(folder)) / name for name in FILES]
        figure = Figure((7, 1.5 + 0.18 * min(len(self.costs), _MOST_PLOTTED)), layout="constrained")
        self.plot(figure.subplots())
        figure.savefig(image := io.BytesIO(), format="png", dpi=120, metadata={"Software": None})
        write_table(table, self.table, index=True)
        write_atomically(data, self.to_json() + "\n")
        write_atomically(plot, image.getvalue())
        write_atomically(printed, self.page())
        return paths


def in_words(army: dict[str, float]) -> str:
    """Such as `3 Marine, 1 Tank`."""
    stacks = [f"{count:,g} {unit}" for unit, count in army.items()]
    more = len(stacks) - _MOST_NAMED
    return ", ".join(stacks[:_MOST_NAMED]) + f" and {more} more kinds" * (more > 0) or "nothing"
