"""Summaries laid out as tables to read. A cell is an estimate in words, such as `37.8 (35.9 to 39.9), n=600`."""

import math
from collections.abc import Sequence

import pandas as pd

from combatlab.lab.stats import Estimate, estimates

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}
)


def cell(estimate: Estimate, spec: str = ".1f", n: bool = False) -> str:
    """An estimate in words. One that is exact, or that too few games cannot bound, is shown without an interval."""
    if math.isnan(estimate.value):
        return "none"
    bounded = math.isfinite(estimate.low) and math.isfinite(estimate.high)
    text = format(estimate if bounded and estimate.low != estimate.high else estimate.value, spec)
    return f"{text}, n={estimate.n}" if n else text


def cells(summary: pd.DataFrame, spec: str = ".1f", n: bool = False) -> list[str]:
    """Each row in words. One that rests on more than half `stalemates` says so."""
    shares = summary.get("stalemates", [0] * len(summary))
    flags = [f", {share:.0%} stalemates" if share > 0.5 else "" for share in shares]
    return [cell(estimate, spec, n) + flag for estimate, flag in zip(estimates(summary), flags, strict=True)]


def grid(
    summary: pd.DataFrame,
    rows: str | Sequence[str],
    columns: str | Sequence[str] | None = None,
    spec: str = ".1f",
    n: bool = False,
    texts: Sequence[str] | None = None,
    missing: str = "",
) -> pd.DataFrame:
    """A summary in its own order, with some labels down the side and some along the top.

    `texts` replace the usual cells, one for each row of the summary. The table remembers the numbers behind it.
    """
    down, across = ([key] if isinstance(key, str) else list(key or ()) for key in (rows, columns))
    shown = summary.assign(estimate=cells(summary, spec, n) if texts is None else list(texts))
    if across:
        table = shown.pivot_table("estimate", down, across, "first", sort=False, fill_value=missing)
        table = table.rename_axis(columns=[None] * len(across))
    else:
        table = shown.set_index(down)[["estimate"]]
    if set(Estimate._fields) <= set(summary):
        table.attrs["numbers"] = summary[[*down, *across, *Estimate._fields]].to_dict("list")
    return table


def numbers_behind(table: pd.DataFrame, summary: pd.DataFrame | None = None) -> pd.DataFrame | None:
    """A table's tidy twin, with labels and then value, low, high and n: from `summary`, or as `grid` remembered it."""
    if summary is None:
        return pd.DataFrame(table.attrs["numbers"]) if "numbers" in table.attrs else None
    return estimates_last(summary.reset_index(drop=not any(summary.index.names)))


def estimates_last(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[[*summary.columns.drop(list(Estimate._fields)), *Estimate._fields]]


def as_latex(table: pd.DataFrame, note: str) -> str:
    """The table as a `tabular` for the package booktabs, below a comment that holds `note`."""
    flat = table.reset_index(drop=not any(table.index.names))
    style = flat.style.hide().format(_latex).format_index(_latex, axis="columns")
    return f"% {' '.join(note.split())}\n{style.to_latex(hrules=True)}"


def _latex(value: object) -> str:
    text = "" if pd.isna(value) else f"{value:.6g}" if isinstance(value, float) else str(value)
    # A bracket or star that begins a row would be read as an option of the line break before it.
    return ("{}" if text.startswith(("[", "*")) else "") + text.translate(_LATEX)
