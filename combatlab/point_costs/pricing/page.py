"""A report in sections: as text, in a notebook, and as a page to print or to open on a phone.

The page holds no picture, so the browser draws every name.
"""

import json
import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from combatlab.lab.files import as_path, prepare_output, write_atomically

FORMAT_VERSION = 1
WARNINGS = "Warnings"


class Section(NamedTuple):
    """`table` holds text. Only the page shows `chart`, which has a `value`, `low`, `high` and perhaps `old` by name."""

    title: str
    lines: Sequence[str] = ()
    table: pd.DataFrame = pd.DataFrame()
    chart: pd.DataFrame = pd.DataFrame()
    code: str = ""
    facts: Mapping[str, Any] = {}  # the same, for the JSON


class Report:
    """Print it, show it in a notebook, or take its `page`."""

    title = "Price list"
    files: ClassVar[tuple[str, ...]]  # that `save` writes, beginning with the page and the JSON

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: all that the page shows."""
        return {"format": FORMAT_VERSION, **self.facts()}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def _shown(self) -> list[Section]:
        return [each for each in self.sections() if each.lines or len(each.table)]

    def __repr__(self) -> str:
        blocks = []
        for section in self._shown():
            lines = [section.code, *section.lines] if section.code else list(section.lines)
            if len(section.table):
                lines += [""] * bool(lines) + _aligned(section.table)
            blocks.append("\n".join([section.title, *(f"  {line}".rstrip() for line in lines)]))
        return "\n\n".join(blocks)

    def _repr_html_(self) -> str:
        return str(_markup().report(self._shown()))

    def page(self) -> str:
        """A page to print, as HTML."""
        return str(_markup().page(self.title, self._shown()))

    def save(self, folder: str | Path) -> list[Path]:
        """Write the page to print, and the same as JSON."""
        printed, data = map(prepare_output(as_path(folder)).joinpath, self.files[:2])
        write_atomically(printed, self.page())
        write_atomically(data, self.to_json() + "\n")
        return [printed, data]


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


def needs_log_scale(table: pd.DataFrame) -> bool:
    """Whether the values, or the ends of their intervals, lie too far apart for an even scale."""
    return bool(table["low"].min() > 0 and table["high"].max() > 20 * table["value"].min())


def _placed(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, float], bool]:
    """A chart's rows and its ticks in per cent of an axis that holds them all, and whether that is logarithmic."""
    rows = table.reindex(columns=["value", "low", "high", "old"]).replace({"old": 0}, np.nan)
    bottom, top = rows.min().min(), max(1e-9, rows.max().max())
    if is_log := needs_log_scale(table):
        ticks = 10.0 ** np.arange(np.ceil(np.log10(bottom)), np.floor(np.log10(top)) + 1)
        ticks = ticks[:: 1 + len(ticks) // 5]
    else:
        bottom = min(0, bottom)
        unit = 10.0 ** math.floor(math.log10((top - bottom) / 4))
        step = next(each * unit for each in (1, 2, 5, 10) if (top - bottom) / (each * unit) <= 4)
        ticks = np.arange(int(bottom / step), int(top / step) + 1, dtype=np.float64) * float(step)

    def place(values: Any) -> Any:
        return 100 * (np.log(values / bottom) / np.log(top / bottom) if is_log else (values - bottom) / (top - bottom))

    return place(rows), dict(zip(map(exact, ticks), place(ticks), strict=True)), is_log


@cache
def _markup() -> Any:
    """The macros of page.html."""
    import jinja2

    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return pages.get_template("page.html", globals={"is_numeric": _is_numeric, "placed": _placed}).module
