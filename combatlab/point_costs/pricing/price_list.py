"""A price list, and its forms: text, HTML to print, CSV, JSON and a plot."""

import html
import io
import json
import math
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from combatlab.lab.files import as_path, prepare_output, write_atomically, write_table
from combatlab.lab.stats import Estimate
from combatlab.point_costs.pricing.page import chart, page

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT_VERSION = 1
FILES = "costs.csv", "costs.json", "costs.png", "costs.html"

_MOST_SHOWN = 10
_MOST_PLOTTED = 120
_PRICES, _WARNINGS = "Prices", "Warnings"


@dataclass(frozen=True)
class Check:
    """How well the fit predicts matches that it did not see, beside guessing from the overall rate of each result."""

    is_test: bool  # the last rows were held out; otherwise this is cross-validation
    accuracy: Estimate
    log_loss: Estimate
    guessing_accuracy: float
    guessing_log_loss: float


@dataclass(frozen=True, repr=False, eq=False)
class PriceList:
    """What `price_units` returns. Print it, show it in a notebook, or `save` it.

    `table` has a row per unit: `cost` (rounded as asked), `estimate`, its 95% interval `low` to `high`, `old` if old
    prices were given, and the number of `lists` that fielded it. A unit that was never fielded has NaN.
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
    seats: bool = True  # False if the matches do not say who began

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
            "warnings": list(self.warnings),
            "understood": list(self.understood),
            "skipped": [{"row": row, "reason": reason} for row, reason in self.skipped],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def _rows(self) -> list[list[str]]:
        """The table as it is shown, headings first."""
        has_old = "old" in self.table
        rows = [["unit", "cost", "95% interval", *["old", "change"] * has_old, "lists"]]
        for unit, row in self.table.iterrows():
            interval = f"{_short(row.low)} to {_short(row.high)}" if row.high > row.low * (1 + 1e-9) else ""
            cost = _short(row.cost) if row.cost == row.estimate and interval else _exact(row.cost)
            old = []
            if has_old:
                # A star marks a change that the matches support: the old price lies outside the interval.
                star = " *" if interval and not row.low <= row.old <= row.high else "  "
                old = [_exact(row.old), f"{row.cost / row.old - 1:+.0%}{star}" if row.old > 0 and interval else ""]
            rows.append([unit, cost, interval, *old, f"{int(row.lists):,}"])
        return rows

    def _caption(self) -> str:
        learnt_from = self.matches - self.check.accuracy.n * self.check.is_test
        star = " A star marks an old price outside the interval." if "old" in self.table else ""
        return f"Costs from {learnt_from:,} matches, scaled so that {self.scale}.{star}"

    def _sections(self) -> dict[str, list[str]]:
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
        sections = {
            "How the table was read": list(self.understood),
            f"Rows left out ({len(self.skipped):,})": _first_few(skipped),
            _WARNINGS: list(self.warnings),
            _PRICES: [self._caption()],
            "Prediction": [
                f"On {held_out}: accuracy {check.accuracy:.3f}, log loss {log_loss}.",
                f"Guessing without the lists: accuracy {check.guessing_accuracy:.3f}, "
                f"log loss {check.guessing_log_loss:.3f}.",
                *[f"Between equal lists the first side scores {self.first_side_score:.0%}."] * self.seats,
                f"Model: {self.model}.",
            ],
            "Pairs that are stronger or weaker than their costs": _first_few(pairs),
        }
        return {title: lines for title, lines in sections.items() if lines}

    def __repr__(self) -> str:
        rows, sections = self._rows(), self._sections()
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        sections[_PRICES].append("")
        for unit, *cells in rows:
            aligned = [cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True)]
            sections[_PRICES].append("  ".join([unit + " " * (widths[0] - _width(unit)), *aligned]))
        blocks = [[title, *(f"  {line}".rstrip() for line in lines)] for title, lines in sections.items()]
        return "\n\n".join(map("\n".join, blocks))

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: list[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        headings, *rows = self._rows()
        body = "\n".join(f"<tr>{tagged('td', row)}</tr>" for row in rows)
        table = f'<table class="prices"><thead><tr>{tagged("th", headings)}</tr></thead><tbody>\n{body}</tbody></table>'
        parts = []
        for title, lines in self._sections().items():
            prices = f'{tagged("p", lines)}<div style="overflow-x: auto">{table}</div>'
            part = tagged("h3", [title]) + (prices if title == _PRICES else f"<ul>{tagged('li', lines)}</ul>")
            parts.append(f'<div class="warnings">{part}</div>' if title == _WARNINGS else part)
        # The classes keep Jupyter from reading dollar signs in names as mathematics.
        return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"

    def page(self) -> str:
        """A page to print, as HTML."""
        return page("Price list", self._repr_html_() + chart(self.table.dropna(subset="estimate")))

    def plot(self, ax: "Axes") -> "Axes":
        """Each cost with its interval, dearest first, beside the old price if there is one.

        A name that the font cannot draw is given as its place in the table.
        """
        from matplotlib.font_manager import FontProperties, findfont, get_font
        from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

        from combatlab.lab.style import BLUE, VERMILION

        letters = set(map(chr, get_font(findfont(FontProperties())).get_charmap()))
        priced = self.table.dropna(subset="estimate")
        shown = priced.head(_MOST_PLOTTED)
        places = np.arange(len(shown))
        ax.hlines(places, shown["low"], shown["high"], color=BLUE)
        ax.plot(shown["estimate"], places, "o", color=BLUE, markersize=4, label="cost, with its 95% interval")
        if "old" in shown:
            ax.plot(shown["old"].where(shown["old"] > 0), places, "x", color=VERMILION, label="old price")
        names = [unit[:40] if letters >= set(unit) else f"no. {at}" for at, unit in enumerate(shown.index, 1)]
        ax.set_yticks(places, names, parse_math=False, fontsize=8)
        ax.set_ylim(len(shown) - 0.5, -0.5)
        if shown["estimate"].max() > 20 * shown["estimate"].min():
            ax.set_xscale("log")
            ax.set_xlim(left=max(shown["low"].min(), shown["estimate"].min() / 3) / 1.2)
            ax.xaxis.set(
                major_locator=LogLocator(),
                major_formatter=FuncFormatter(lambda x, _: _exact(x)),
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


def _width(text: str) -> int:
    """In a terminal, where a Chinese or Japanese character takes two cells."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _short(value: float) -> str:
    """Three digits, or all those before the point."""
    if not 1e-6 < value < 1e12:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def _exact(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.7g}"


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_SHOWN
    return lines[:_MOST_SHOWN] + [f"And {more:,} more, which the JSON lists."] * (more > 0)
