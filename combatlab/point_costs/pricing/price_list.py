"""From a designer's matches to a price list, and its forms: text, a page to print, CSV, JSON and a plot."""

import difflib
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from combatlab.lab.errors import InputError, check_number
from combatlab.lab.files import write_atomically, write_table
from combatlab.lab.stats import Z
from combatlab.point_costs import intervals
from combatlab.point_costs.likelihood import Objective, Prior
from combatlab.point_costs.matches import Floats, Matches
from combatlab.point_costs.model import Model, fit_model
from combatlab.point_costs.pricing import findings
from combatlab.point_costs.pricing.formula import Formula, positive, read_statistics, spelt_as, twins
from combatlab.point_costs.pricing.page import WARNINGS, Report, Section, exact, needs_log_scale, short, spans
from combatlab.point_costs.pricing.reading import Reading, Source, fold, listing, read_matches, read_prices
from combatlab.point_costs.pricing.terms import fit_terms, possible_terms, trends_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# 5,000 StarCraft II battles; CREDIT.md beside the file names their source and licence.
EXAMPLE = Path(__file__).parents[1] / "example" / "sc2_open_field.csv"

_BUDGET, _ANCHOR_COST = 100.0, 10.0  # by default
_NICE = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20])  # and then fives
_MOST_PLOTTED = 120


@dataclass(frozen=True, repr=False, eq=False)
class PriceList(Report):
    """What `price_units` returns. Print it, show it in a notebook, or `save` it.

    `table` has a row per unit: `cost` (rounded as asked), `estimate`, its 95% interval `low` to `high`, `old` if old
    prices were given, and the number of `lists` that fielded it. A unit that was never fielded has NaN, unless there is
    a `formula`. The sections `above` and `below` the prices are in `to_dict` too.
    """

    table: pd.DataFrame
    scale: str
    matches: int  # that the costs come from
    warnings: tuple[str, ...]
    formula: Formula | None
    above: list[Section]
    below: list[Section]

    files = "costs.html", "costs.json", "costs.csv", "costs.png"

    @property
    def costs(self) -> dict[str, float]:
        """The cost of each unit that could be priced."""
        return self.table["cost"].dropna().to_dict()

    @property
    def drawn(self) -> pd.DataFrame:
        """The estimates as the charts take them."""
        return self.table[self.table["estimate"] > 0].rename(columns={"estimate": "value"})

    def facts(self) -> dict[str, Any]:
        priced = self.table.dropna(subset="cost")
        return {
            "costs": self.costs,
            "intervals": {unit: [row.low, row.high] for unit, row in priced.iterrows()},
            **({"old_costs": self.table["old"].dropna().to_dict()} if "old" in self.table else {}),
            "unpriced": self.table.index.difference(priced.index).tolist(),
            "lists": self.table["lists"].to_dict(),
            "scale": self.scale,
            "warnings": list(self.warnings),
            **({"formula": self.formula.to_dict()} if self.formula else {}),
            **{key: fact for section in self.above + self.below for key, fact in section.facts.items()},
        }

    def sections(self) -> list[Section]:
        table = self.table.assign(span=spans(self.table))
        caption = f"Costs from {self.matches:,} matches, scaled so that {self.scale}."
        if self.formula and (table["lists"] == 0).any():
            caption += " A unit in no list is priced by the formula."
        costs = [(short if row.cost == row.estimate and row.span else exact)(row.cost) for row in table.itertuples()]
        shown = pd.DataFrame({"unit": table.index, "cost": costs, "95% interval": table["span"]})
        if "old" in table:
            caption += " A star marks an old price outside the interval."
            stars = np.where(table["old"].between(table["low"], table["high"]), "  ", " *")
            changes = (table["cost"] / table["old"] - 1).map("{:+.0%}".format) + stars
            shown["old"] = table["old"].map(exact)
            shown["change"] = changes.where((table["old"] > 0) & (table["span"] != ""), "")
        prices = Section("Prices", [caption], shown.assign(lists=table["lists"].map("{:,}".format)), self.drawn)
        return [*self.above, Section(WARNINGS, self.warnings), prices, *self.below]

    def plot(self, ax: "Axes") -> "Axes":
        """Each cost with its interval, dearest first, beside the old price if there is one.

        A name that the font cannot draw is given as its place in the table.
        """
        from matplotlib.font_manager import FontProperties, findfont, get_font

        from combatlab.lab.chart import chart

        letters = set(map(chr, get_font(findfont(FontProperties())).get_charmap()))
        shown = self.drawn.head(_MOST_PLOTTED).reset_index().assign(legend="cost, with its 95% interval")
        left_out = f"the dearest {len(shown)} of {len(self.drawn):,}" if len(shown) < len(self.drawn) else ""
        chart(shown, "unit", hue="legend", kind="dots", xlabel=left_out, ax=ax)
        if "old" in shown:
            ax.plot(shown["old"].where(shown["old"] > 0), shown.index, "kx", label="old price", zorder=3)
        names = [unit[:40] if letters >= set(unit) else f"no. {at}" for at, unit in enumerate(shown["unit"], 1)]
        ax.set_yticks(shown.index, names, parse_math=False, fontsize=8)
        if needs_log_scale(shown):
            ax.set_xscale("log")
            ax.xaxis.set(major_formatter=lambda x, _: exact(x), minor_formatter="")
        ax.set_xlabel(f"cost, where {self.scale[:80]}" if letters >= set(self.scale) else "cost", parse_math=False)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
        return ax

    def save(self, folder: str | Path) -> list[Path]:
        """Write costs.csv, costs.json, costs.png, and costs.html to print."""
        from matplotlib.figure import Figure

        page, data = super().save(folder)
        table, plot = map(page.with_name, self.files[2:])
        figure = Figure((7, 1.5 + 0.18 * min(len(self.costs), _MOST_PLOTTED)), layout="constrained")
        self.plot(figure.subplots())
        figure.savefig(image := io.BytesIO(), format="png", dpi=120, metadata={"Software": None})
        write_table(table, self.table, index=True)
        write_atomically(plot, image.getvalue())
        return [table, data, plot, page]


def price_units(
    source: Source | Matches | Reading,
    *,
    budget: float | None = None,
    anchor: str | None = None,
    round_to: float | str | None = None,
    prices: Source | Mapping[str, float] | PriceList | None = None,
    new: str | Iterable[str] = (),
    stats: Source | Mapping[str, Mapping[str, Any]] | None = None,
    target: str | Iterable[str] = (),
    test_fraction: float = 0.0,
    **layout: Any,
) -> PriceList:
    """Price each unit from a file, a DataFrame or matches. `layout` goes to `read_matches`.

    Costs are scaled so that the average list costs `budget`, or so that `anchor` ("Marine" or "Marine=50") has its
    price. With neither, the average list costs what it does at the old `prices`, or else 100. `round_to` is a step, or
    "nice". Units named in `new` are priced while all others keep their old prices. The last `test_fraction` of the
    matches is held out: it tests the fit and has no part in the costs.

    With each unit's `stats` it also learns a formula, which prices the units that never played. A `target` such as
    "Ogre=12" asks which statistics would make that unit worth so much.
    """
    new, target = as_names(new), as_names(target)
    if (budget is not None) + (anchor is not None) + bool(new) > 1:
        raise InputError("--budget, --anchor and --new each set the scale of the costs: give only one")
    if new and prices is None:
        raise InputError("--new needs the other units' prices: give them with --prices")
    if target and stats is None:
        raise InputError("--target needs the units' statistics: give them with --stats")
    if layout and isinstance(source, Matches | Reading):
        raise InputError(f"{listing(layout)} can be given only with a file or a DataFrame")
    test_fraction = check_number("--test-fraction", test_fraction, 0, 0.9999)

    reading = Reading(source) if isinstance(source, Matches) else source
    reading = reading if isinstance(reading, Reading) else read_matches(reading, **layout)
    everything = reading.matches.replace(units=tuple(map(str, reading.matches.units)))
    conditions = [f"condition {at + 1}" for at in range(everything.conditions.shape[1])]
    if reading.conditions is not None:
        everything, conditions = everything.replace(conditions=reading.conditions.to_numpy()), list(reading.conditions)
    everything, statistics, notes = (everything, None, []) if stats is None else _described(everything, stats)
    learnt = len(everything) - (max(1, round(test_fraction * len(everything))) if test_fraction else 0)
    if learnt < 2:
        there = "is 1 match" if learnt == 1 else "are no matches"
        raise InputError(f"there {there} to learn from: costs need many more")
    matches, test = everything[:learnt], everything[learnt:]

    given = old_prices(prices, matches.units)
    table = pd.DataFrame({"old": given.reindex(matches.units), "lists": matches.lists_with()}).rename_axis("unit")
    if len(given) and table.query("old > 0 and lists > 0").empty:
        fielded = listing(matches.units)
        raise InputError(f"no old price is for a unit of these matches, which field {fielded}: check the names")
    if strangers := listing(given.index.difference(table.index, sort=False), 12):
        notes.append(f"In the old prices but never fielded, so not priced: {strangers}.")
    fixed = _fixed_prices(table, new, statistics is not None) if new else None
    basket, total, scale = _scale(table, matches.average_list(), budget, anchor, fixed)

    with threadpool_limits(1):  # more threads only spin, at this size
        if statistics is None:
            prior = None if fixed is None else Prior(fixed, np.isnan(fixed), np.zeros((len(table), 0)))
            model, formula = fit_model(matches, prior=prior, seats=reading.seats), None
            costs = np.where(table["lists"] > 0, intervals.scaled_costs(model, basket, total), np.nan)
        else:
            model, formula, costs = _by_formula(matches, statistics, reading.seats, basket, total)
            formula = formula.aiming(target)
            notes += formula.warnings
        points = pd.DataFrame(intervals.condition_points(model, basket, total).T, conditions, ["value", "low", "high"])
        below = [findings.conditions(points), *(formula.findings() if formula else ())]
        below += [findings.prediction(model, test), findings.synergies(model), findings.playtests(model)]
        warnings = *reading.warnings, *notes, *findings.cautions(model, test)

    priced = pd.DataFrame(costs.T, table.index, ["estimate", "low", "high"])
    priced.insert(0, "cost", rounded(costs[0], round_to))
    if fixed is not None:
        kept = table["old"][~np.isnan(fixed)].to_dict()
        clones = {} if statistics is None else twins(statistics, kept)
        for unit in [*kept, *clones]:
            priced.loc[unit] = kept[clones.get(unit, unit)]
    table = priced.join(table if len(given) else table["lists"]).sort_values("estimate", ascending=False, kind="stable")
    return PriceList(table, scale, learnt, warnings, formula, findings.how_it_was_read(reading, everything), below)


def as_names(names: Any) -> list[str]:
    """None, one name or several."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [] if names is None else list(map(str, names if several else [names]))


def old_prices(prices: Any, units: Sequence[str]) -> pd.Series:
    """From a table, by name, or from an earlier result; with names spelt as in `units`. A free unit has 0."""
    if prices is None:
        return pd.Series(dtype=float)
    if isinstance(prices, str | PathLike | pd.DataFrame):
        prices = read_prices(prices)
    given = prices if isinstance(prices, Mapping | pd.Series) else getattr(prices, "costs", {})
    if not len(given):
        raise InputError("give each old price by its unit's name, as in {'Marine': 50}, or as a table of unit and cost")
    values = [
        0.0 if isinstance(price, Real) and not price else positive(f"the price of {unit!r}", price)
        for unit, price in given.items()
    ]
    return pd.Series(dict(zip(spelt_as(units, given.keys()), values, strict=True)))


def _described(matches: Matches, stats: Any) -> tuple[Matches, pd.DataFrame, list[str]]:
    """The matches with a column for each unit that has statistics, and then what `read_statistics` returns."""
    played = np.flatnonzero(matches.lists_with())
    statistics, notes = read_statistics(stats, [matches.units[unit] for unit in played])
    padding = (0, 0), (0, len(statistics) - len(played))
    first, second = (np.pad(side[:, played], padding) for side in (matches.first, matches.second))
    return matches.replace(units=tuple(statistics.index), first=first, second=second), statistics, notes


def _by_formula(
    matches: Matches, statistics: pd.DataFrame, seats: bool, basket: Floats, total: float
) -> tuple[Model, Formula, Floats]:
    """The model whose units stray from a formula, that formula, and the costs with their intervals."""
    rows, played, terms = np.arange(len(matches)), matches.lists_with() > 0, possible_terms(statistics)
    prior = Prior(np.ones(len(played)), np.zeros(len(played), bool), trends_of(terms, statistics))
    model = fit_model(matches, prior=prior, seats=seats)
    fit, design = fit_terms(model.objective, [rows], statistics, model.parameters), model.objective.design
    formula = Formula(fit, statistics, statistics[played], source=f"the {played.sum():,} units that played")

    needed = np.append(True, fit.coefficients[1:] != 0)
    prior = Prior(prior.worth, statistics.index.isin(fit.missed), prior.trends[:, needed])
    objective = Objective(design, replace(model.form, spread=fit.spread), prior)
    model = Model(objective, *objective.minimise(rows, model.parameters, 1e-4), model.confidence, model.cross_validated)
    wide = Objective(design, replace(model.form, spread=max(fit.spread, formula.reach / Z)), prior)
    costs = intervals.scaled_costs(model, basket, total, wide)

    usual = played & ~prior.loose
    possible = model.costs(intervals.possible_fits(model))
    formula = replace(
        formula,
        base=float(np.exp(np.log(costs[0] / formula.prices(statistics)["value"])[usual].mean())),
        scale_error=float((np.log(possible[:, usual]).mean(axis=1) - np.log(possible @ basket)).std()),
        own=dict(zip(statistics.index[played], costs[0, played], strict=True)),
    )
    return model, formula, np.where(played, costs, formula.prices(statistics)[["value", "low", "high"]].to_numpy().T)


def _unit(table: pd.DataFrame, name: str, flag: str, described: bool = False) -> str:
    """The unit that a flag names. It must have played, or be `described` by statistics."""
    (unit,) = spelt_as(table.index, [name])
    if unit not in table.index:
        near = spelt_as(table.index, difflib.get_close_matches(fold(name), map(fold, table.index), n=1))
        cure = f"did you mean {near[0]!r}?" if near else f"the units are {listing(table.index)}"
        raise InputError(f"{flag}: there is no unit {name!r}; {cure}")
    if not table["lists"][unit] and not described:
        raise InputError(f"{flag}: {name!r} was never fielded, so nothing is known of it")
    return unit


def _fixed_prices(table: pd.DataFrame, new: list[str], described: bool) -> Floats:
    """The price that each unit must keep, and NaN for the new ones and for any other that has none."""
    is_new = table.index.isin([_unit(table, name, "--new", described) for name in new])
    others = table["old"][(table["lists"] > 0) & ~is_new]
    if missing := listing(others.index[others.isna()]):
        raise InputError(f"no old price for {missing}: add it to the prices, or name the unit with --new")
    if not others.any():
        raise InputError("--new needs at least one other unit whose price stays fixed")
    # A free unit keeps a price too small to matter, as the model works in logarithms.
    return np.where(is_new, np.nan, np.maximum(table["old"], 1e-6 * table["old"].max()))


def _scale(
    table: pd.DataFrame, average: Floats, budget: float | None, anchor: str | None, fixed: Floats | None
) -> tuple[Floats, float, str]:
    """A basket of units, what it must cost, and that in words. `average` is the average list."""
    if anchor is not None:
        name, _, cost = str(anchor).rpartition("=")
        if name and fold(anchor) not in map(fold, table.index):
            unit, total = _unit(table, name, "--anchor"), positive("the anchor's cost", cost)
        else:
            unit = _unit(table, str(anchor), "--anchor")
            total = table["old"][unit] if table["old"][unit] > 0 else _ANCHOR_COST
        return (table.index == unit).astype(float), total, f"{unit} costs {total:g}"
    if budget is not None or table["old"].isna().all():
        total = _BUDGET if budget is None else positive("--budget", budget)
        return average, total, f"the average list costs {total:g}"
    if fixed is None:
        known, words = table["old"].to_numpy(), "the average list costs what it did at the old prices"
    else:
        known, words = fixed, "the other units keep their old prices"
    basket = np.where(np.isnan(known), 0, average)
    return basket, float(basket @ np.nan_to_num(known)), words


def rounded(costs: Floats, step: float | str | None) -> Floats:
    """Costs to the nearest step, and never 0: a free unit would be fielded without end."""
    if step is None:
        return costs
    if str(step).lower() == "nice":
        nearest = _NICE[np.abs(np.nan_to_num(costs)[:, None] - _NICE).argmin(axis=1)]
        return np.where(costs < _NICE[-1], nearest, 5 * np.round(costs / 5))
    step = positive("--round, unless it is 'nice',", step)
    return np.array([float(f"{cost:.12g}") for cost in np.maximum(np.round(costs / step), 1) * step])
