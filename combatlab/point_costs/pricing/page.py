"""A report in sections: as text, in a notebook, and as a page to print or to open on a phone.

The page holds no picture, so the browser draws every name.
"""

import html
import json
import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

FORMAT_VERSION = 1
WARNINGS = "Warnings"

_MOST_SHOWN = 10
_STYLE = """
body { font: 16px/1.4 system-ui, sans-serif; max-width: 46em; margin: 1em auto; padding: 0 12px; color: #111;
  background: #fff; overflow-wrap: anywhere; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
h1 { font-size: 1.5em; margin: 0.3em 0; } h3 { font-size: 1.05em; margin: 1.1em 0 0.3em; break-after: avoid; }
p { margin: 0.4em 0; } code { display: block; background: #F3F3F3; padding: 0.5em; }
.warnings { border-left: 4px solid #D55E00; background: #FDF1E8; margin: 1em 0; padding: 0.1em 0.7em 0.3em; }
.warnings h3 { margin-top: 0.4em; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; } tr { break-inside: avoid; }
th, td { padding: 0.2em 0.4em; text-align: left; border-bottom: 1px solid #ccc; vertical-align: top; }
th, .number { overflow-wrap: normal; } .number { text-align: right; } .price { font-weight: bold; }
.chart td, .chart th { border: 0; } .chart td:first-child { width: 35%; text-align: right; }
.track { position: relative; height: 1.3em; margin: 0 1.2em; } .track > * { position: absolute; top: 50%; }
.track .span { height: 2px; margin-top: -1px; background: #0072B2; }
.track .mark { transform: translate(-50%, -50%); font-weight: normal; white-space: nowrap; }
.track .dot { width: 8px; height: 8px; border-radius: 50%; background: #0072B2; } .old { color: #D55E00; }
.track .rule { top: -0.2em; bottom: -0.2em; border-left: 1px solid #ddd; }
@media (max-width: 30em) { table { font-size: 13px; } th, td { padding: 0.2em; } }
@media print { body { font-size: 11pt; } }
"""


class Section(NamedTuple):
    """`table` holds text. `chart` has a `value`, `low`, `high` and perhaps `old` by name; only the page shows it."""

    title: str
    lines: Sequence[str] = ()
    table: pd.DataFrame | None = None
    chart: pd.DataFrame | None = None
    code: str = ""


class Report:
    """Print it, show it in a notebook, or take its `page`."""

    title = "Price list"

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def _shown(self) -> list[Section]:
        return [each for each in self.sections() if each.lines or (each.table is not None and len(each.table))]

    def __repr__(self) -> str:
        blocks = []
        for title, lines, table, _, code in self._shown():
            rows = [] if table is None else [""] * bool(lines) + _aligned(table)
            blocks.append("\n".join([title, *(f"  {line}".rstrip() for line in (*[code] * bool(code), *lines, *rows))]))
        return "\n\n".join(blocks)

    def _repr_html_(self, charts: bool = False) -> str:
        parts = []
        for title, lines, table, chart, code in self._shown():
            part = _tagged("h3", [title]) + _tagged("code", [code] * bool(code)) + _tagged("p", lines)
            part += "" if table is None else _html_table(table)
            part += _chart(chart) if charts and chart is not None else ""
            parts.append(f'<div class="warnings">{part}</div>' if title == WARNINGS else part)
        # The classes keep Jupyter from reading dollar signs in names as mathematics.
        return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>"

    def page(self) -> str:
        """A page to print, as HTML."""
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        return (
            f'<!doctype html>\n<html lang="en"><head>{head}<title>{self.title}</title><style>{_STYLE}</style>'
            f"</head><body><h1>{self.title}</h1>\n{self._repr_html_(charts=True)}\n</body></html>\n"
        )


def short(value: float) -> str:
    """Three digits, or all those before the point."""
    if not 1e-6 < abs(value) < 1e12:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def exact(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.7g}"


def spans(table: pd.DataFrame) -> list[str]:
    """Each row's interval in words; none for a price that was given."""
    return [f"{short(low)} to {short(high)}" if high > low else "" for low, high in table[["low", "high"]].to_numpy()]


def first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_SHOWN
    return lines[:_MOST_SHOWN] + [f"And {more:,} more, which the JSON lists."] * (more > 0)


def records(table: pd.DataFrame) -> Any:
    """A table's rows as values that JSON can hold."""
    return table.reset_index(drop=not table.index.name).replace(np.nan, None).to_dict("records")


def _is_numeric(cells: Iterable[str]) -> bool:
    return not any(letter.isalpha() for cell in cells for letter in cell.replace(" to ", "").replace("new", ""))


def _aligned(table: pd.DataFrame) -> list[str]:
    def width(text: str) -> int:  # in a terminal, where a Chinese or Japanese character takes two cells
        return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)

    columns = []
    for heading, cells in table.items():
        texts, right = [str(heading), *cells], _is_numeric(cells)
        widest = max(map(width, texts))
        gaps = [" " * (widest - width(text)) for text in texts]
        columns.append([gap + text if right else text + gap for text, gap in zip(texts, gaps, strict=True)])
    return ["  ".join(row) for row in zip(*columns, strict=True)]


def _tagged(tag: str, texts: Iterable[str], attributes: str = "") -> str:
    return "".join(f"<{tag}{attributes}>{html.escape(text)}</{tag}>" for text in texts)


def _html_table(table: pd.DataFrame) -> str:
    looks = [
        f' class="number{" price" * (heading in ("cost", "price"))}"' if _is_numeric(cells) else ""
        for heading, cells in table.items()
    ]
    head, *body = (
        "<tr>" + "".join(_tagged(tag, [cell], look) for cell, look in zip(row, looks, strict=True)) + "</tr>\n"
        for tag, row in (("th", table.columns), *(("td", row) for row in table.to_numpy()))
    )
    return f'<div style="overflow-x: auto"><table><thead>{head}</thead><tbody>{"".join(body)}</tbody></table></div>'


def needs_log_scale(table: pd.DataFrame) -> bool:
    """Whether the values, or the ends of their intervals, lie too far apart for an even scale."""
    return bool(table["low"].min() > 0 and table["high"].max() > 20 * table["value"].min())


def _chart(table: pd.DataFrame) -> str:
    """Each value with the whole of its interval, and its old price if there is one."""
    olds = table.get("old", table["value"] * math.nan).where(lambda old: old > 0)
    ends = pd.concat([table["low"], table["high"], olds])
    if is_log := needs_log_scale(table):
        bottom, top = ends.min(), ends.max()
        ticks = [10.0**power for power in range(math.ceil(math.log10(bottom)), math.floor(math.log10(top)) + 1)]
        ticks = ticks[:: 1 + len(ticks) // 5]
    else:
        bottom, top = min(0, ends.min()), max(1e-9, ends.max())
        unit = 10.0 ** math.floor(math.log10((top - bottom) / 4))
        step = next(each * unit for each in (1, 2, 5, 10) if (top - bottom) / (each * unit) <= 4)
        ticks = [step * at for at in range(int(bottom / step), int(top / step) + 1)]

    def place(value: float) -> float:
        return 100 * (math.log(value / bottom, top / bottom) if is_log else (value - bottom) / (top - bottom))

    def at(kind: str, value: float, text: str = "") -> str:
        return f'<span class="{kind}" style="left:{place(value):.1f}%">{text}</span>'

    rules, rows = "".join(at("rule", tick) for tick in ticks), []
    for row, old in zip(table.itertuples(), olds, strict=True):
        low, width = place(row.low), place(row.high) - place(row.low)
        marks = f'<span class="span" style="left:{low:.1f}%;width:{width:.1f}%"></span>{at("mark dot", row.value)}'
        marks += at("mark old", old, "&times;") if old > 0 else ""
        rows.append(f'<tr><td>{html.escape(row.Index)}</td><td><div class="track">{rules}{marks}</div></td></tr>')
    axis = "".join(at("mark", tick, exact(tick)) for tick in ticks)
    key = "Each with its 95% interval" + ", on a logarithmic scale" * is_log
    key += '; <span class="old">&times;</span> is the old price' * bool(olds.notna().any())
    head = f'<thead><tr><th></th><th><div class="track">{axis}</div></th></tr></thead>'
    return "\n".join([f'<p>{key}.</p><table class="chart">{head}', *rows, "</table>"])
