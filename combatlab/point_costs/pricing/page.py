"""The page that a designer prints, or opens on a phone. It holds no picture, so the browser draws every name."""

import html
import math

import pandas as pd

_STYLE = """
body { font: 16px/1.4 system-ui, sans-serif; max-width: 46em; margin: 1em auto; padding: 0 12px; color: #111;
  background: #fff; overflow-wrap: break-word; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
h1 { font-size: 1.5em; margin: 0.3em 0; } h3 { font-size: 1.05em; margin: 1.1em 0 0.3em; break-after: avoid; }
p, ul { margin: 0.3em 0; } ul { padding-left: 1.2em; }
.warnings { border-left: 4px solid #D55E00; background: #FDF1E8; margin: 1em 0; padding: 0.1em 0.7em 0.3em; }
.warnings h3 { margin-top: 0.4em; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; } tr { break-inside: avoid; }
th, td { padding: 0.2em 0.4em; text-align: right; border-bottom: 1px solid #ccc; } td { white-space: nowrap; }
th:first-child, td:first-child { text-align: left; white-space: normal; min-width: 5.5em; overflow-wrap: anywhere; }
.prices td:nth-child(2) { font-weight: bold; } .prices td:nth-child(3) { white-space: normal; }
.chart td, .chart th { border: 0; } .chart td:first-child { width: 35%; text-align: right; }
.track { position: relative; height: 1.3em; margin: 0 0.9em; } .track > * { position: absolute; top: 50%; }
.track .span { height: 2px; margin-top: -1px; background: #0072B2; }
.track .mark { transform: translate(-50%, -50%); font-weight: normal; }
.track .dot { width: 8px; height: 8px; border-radius: 50%; background: #0072B2; } .old { color: #D55E00; }
.track .rule { top: -0.2em; bottom: -0.2em; border-left: 1px solid #ddd; }
@media (max-width: 30em) { table { font-size: 14px; } th, td { padding: 0.2em 0.25em; } }
@media print { body { font-size: 11pt; } }
"""


def page(title: str, body: str) -> str:
    """A whole page around `body`, which is HTML already."""
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    return (
        f'<!doctype html>\n<html lang="en"><head>{head}<title>{html.escape(title)}</title><style>{_STYLE}</style>'
        f"</head><body><h1>{html.escape(title)}</h1>\n{body}\n</body></html>\n"
    )


def chart(priced: pd.DataFrame) -> str:
    """Each unit's estimate with its interval, and its old price if there is one. Costs far apart get a log scale."""
    least, most = priced["estimate"].min(), priced["estimate"].max()
    olds = priced.get("old", priced["estimate"] * math.nan)
    top = max(min(priced["high"].max(), 2 * most), olds.fillna(0).max())
    if is_log := most > 20 * least:
        bottom = max(least, most / 1e6) / 2
        ticks = [10.0**power for power in range(math.ceil(math.log10(bottom)), math.floor(math.log10(top)) + 1)]
        ticks = ticks[:: 1 + len(ticks) // 5]
    else:
        unit = 10.0 ** math.floor(math.log10(top / 4))
        step = next(each * unit for each in (1, 2, 5, 10) if top / (each * unit) <= 4)
        ticks = [step * at for at in range(int(top / step) + 1)]

    def place(cost: float) -> float:
        share = math.log(max(cost, bottom) / bottom) / math.log(top / bottom) if is_log else cost / top
        return 100 * min(share, 1)

    def at(kind: str, cost: float, text: str = "") -> str:
        return f'<span class="{kind}" style="left:{place(cost):.1f}%">{text}</span>'

    rules, rows = "".join(at("rule", tick) for tick in ticks), []
    for row, old in zip(priced.itertuples(), olds, strict=True):
        low, width = place(row.low), place(row.high) - place(row.low)
        marks = f'<span class="span" style="left:{low:.1f}%;width:{width:.1f}%"></span>{at("mark dot", row.estimate)}'
        marks += at("mark old", old, "&times;") if old > 0 else ""
        rows.append(f'<tr><td>{html.escape(row.Index)}</td><td><div class="track">{rules}{marks}</div></td></tr>')
    axis = "".join(at("mark", tick, f"{tick:,.7g}") for tick in ticks)
    key = "Each cost with its 95% interval" + ", on a logarithmic scale" * bool(is_log)
    key += '; <span class="old">&times;</span> is the old price' * ("old" in priced)
    head = f'<thead><tr><th></th><th><div class="track">{axis}</div></th></tr></thead>'
    return "\n".join([f'<h3>Chart</h3><p>{key}.</p><table class="chart">{head}', *rows, "</table>"])
