"""A price formula, the statistics that it takes, and its report."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from combatlab.lab.errors import InputError, check_choice, check_number
from combatlab.lab.stats import Estimate, Z
from combatlab.point_costs.matches import Floats
from combatlab.point_costs.pricing.page import WARNINGS, Report, Section, records, short, spans
from combatlab.point_costs.pricing.reading import clean, fold, listing, read_frame
from combatlab.point_costs.pricing.terms import SPREADS, Fit, is_ability, usual_unit, values_of, written

MAX_STATISTICS, MAX_LEVELS, MAX_UNITS = 50, 30, 1000

_YES, _NO = {"yes", "y", "true", "x", "✓", "1", "1.0"}, {"no", "n", "false", "-", "0", "0.0", ""}
_NOT_STATISTICS = {"id", "cost", "price", "points", "pts"}
_UNKNOWN_SD = 0.35  # of the log worth, for a kind or an ability that no unit had


def positive(name: str, value: Any) -> float:
    """A number above 0, perhaps in text, where a comma before three digits marks thousands, and any other decimals."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(re.sub(r"(?<=\d)(?<!\b0),(?=\d{3}\b)", "", value).replace(",", "."))
    return check_number(name, value, 1e-12, 1e12)


def spelt_as(units: Collection[str], names: Iterable[object]) -> list[str]:
    """Each name as one of the `units` spells it, or else as it stands."""
    spellings = {fold(unit): unit for unit in units} | {unit: unit for unit in units}
    return [spellings.get(str(name)) or spellings.get(fold(clean(name)), clean(name)) for name in names]


def read_statistics(source: Any, units: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """A row per unit, with floats for numbers, bools for abilities and text for categories; and what was left out.

    `source` is a file, a DataFrame, or each unit's statistics by its name. The `units` must be there, and come first.
    """
    if isinstance(source, Mapping):
        if not all(isinstance(each, Mapping) for each in source.values()):
            raise InputError("give each unit's statistics by name, as in {'ogre': {'health': 9, 'flies': False}}")
        source = pd.DataFrame([{**each, "unit": str(name)} for name, each in source.items()])
    elif isinstance(source, pd.DataFrame) and (source.index.name or source.index.dtype.kind not in "iu"):
        source = source.rename_axis("unit").reset_index(allow_duplicates=True)
    table = read_frame(source)
    headed = [column for column in table if fold(column) in ("unit", "name", "unit name", "unit_name")]
    naming = (headed or [column for column in table if table[column].dtype != float] or [None])[0]
    if naming is None or not 0 < len(table) <= MAX_UNITS or table.shape[1] > MAX_STATISTICS + 1:
        limits = f"up to {MAX_UNITS:,} units and {MAX_STATISTICS} statistics"
        raise InputError(f"the statistics need a column headed 'unit', and a row for each unit: {limits}")
    texts = (f"{name:.15g}" if isinstance(name, float) else name for name in table.pop(naming))
    names = pd.Series(spelt_as(units, texts), table.index, name="unit")
    if (bad := names.duplicated() | (names == "")).any():
        raise InputError(f"the statistics, row {bad.idxmax()}, column {naming!r}: each unit needs one row and a name")
    if missing := listing(pd.Index(units).difference(names, sort=False)):
        raise InputError(f"the statistics have no row for {missing}: add one for each unit, under the same name")
    columns, left_out = {}, []
    for heading, values in table.items():
        words = values.astype(str).fillna("").str.strip().str.lower()
        if fold(heading) in _NOT_STATISTICS:
            left_out.append(f"{heading!r} (no statistic)")
        elif words.isin(_YES | _NO).all() and not (values.dtype == float and values.notna().all()):
            columns[heading] = words.isin(_YES)
        elif (numbers := pd.to_numeric(values, errors="coerce")).notna().sum() >= (words != "").sum() / 2:
            if (bad := ~np.isfinite(numbers)).any():
                row = bad.idxmax()
                raise InputError(f"the statistics, row {row}, column {heading!r}: write a number for {names[row]}")
            columns[heading] = numbers.astype(float)
        elif words.nunique() > MAX_LEVELS or (words.is_unique and len(words) > 5):
            left_out.append(f"{heading!r} (text that the units do not share)")
        else:
            columns[heading] = values.groupby(words).transform("first").str.strip().replace("", "none")
    if not columns:
        raise InputError("the statistics have no column of numbers, abilities or categories: add one, such as health")
    notes = [f"Left out of the statistics: {listing(left_out, 12)}."] * bool(left_out)
    return pd.DataFrame(columns).set_index(names).loc[[*units, *names[~names.isin(units)]]], notes


def twins(statistics: pd.DataFrame, old: Iterable[str]) -> dict[str, str]:
    """For each unit that is not `old`, the first old one with the very same statistics, if there is one."""
    rows = {unit: tuple(row) for unit, *row in statistics.itertuples()}
    known = {rows.pop(unit): unit for unit in reversed(list(old))}
    return {unit: known[row] for unit, row in rows.items() if row in known}


def read_targets(targets: Iterable[str], units: Collection[str]) -> tuple[tuple[str, float], ...]:
    """Each `UNIT=POINTS` as a pair."""
    pairs = [target.rpartition("=")[::2] for target in targets]
    if not all(unit for unit, _ in pairs):
        raise InputError("--target takes a unit and the points that it should be worth, such as Ogre=12")
    return tuple((check_choice("unit", unit, units), positive("--target's points", points)) for unit, points in pairs)


@dataclass(frozen=True, repr=False, eq=False)
class Formula(Report):
    """A unit's price from its statistics. Print it, show it in a notebook, or `save` it.

    `units` has the statistics of the game's own units, and `seen` those of all that it was learnt from.
    """

    fit: Fit
    units: pd.DataFrame
    seen: pd.DataFrame
    base: float = 1.0  # the price of the usual unit
    scale_error: float = 0.0  # in the logarithm
    own: Mapping[str, float] | None = None  # the worth of each unit that has played
    source: str = ""
    targets: tuple[tuple[str, float], ...] = ()

    title = "Price formula"
    files = "formula.html", "formula.json"

    @property
    def text(self) -> str:
        """The formula, as a spreadsheet takes it."""
        pairs = zip(self.fit.terms, self.fit.coefficients[1:], strict=True)
        return " * ".join([f"{self.base:.4g}", *(written(term, value) for term, value in pairs if value)])

    @property
    def costs(self) -> dict[str, float]:
        """What it makes of the game's own units."""
        return self.prices(self.units)["value"].to_dict()

    @property
    def error(self) -> Estimate:
        """The mean error, in per cent, on units that were left out of the fit, less the luck of their own games."""
        value, low, high = np.interp([0.5, 0.025, 0.975], self.fit.left_out.cumsum(), SPREADS).tolist()
        return Estimate(value, low, high, len(self.seen)).scaled(100 * np.sqrt(2 / np.pi))

    def price(self, unit: Mapping[str, Any] | str = "", **statistics: Any) -> pd.Series:
        """`prices` for one unit: a name in `units`, or statistics, with any changes as keywords."""
        return self.prices(self._one(unit, statistics)).iloc[0]

    def prices(self, units: pd.DataFrame) -> pd.DataFrame:
        """For each row of statistics: the price as `value`, its 95% interval, and what lies `outside` the seen."""
        values, outside = values_of(self.fit.terms, units), self._outside(units)
        price = self._worth(values)
        # The error on units left out holds for those like them. A unit that is further out adds its own doubt.
        doubt = np.maximum(self._doubt(values) - self._doubt(self._seen_values).mean(), 0) + self.scale_error**2
        doubt += _UNKNOWN_SD**2 * outside[self.seen.select_dtypes(exclude=float).columns].sum(axis=1).to_numpy()
        reach = np.exp(np.sqrt(self.reach**2 + Z**2 * doubt))
        names = list(outside)
        words = [", ".join(compress(names, row)) for row in outside.to_numpy().tolist()]
        return units[[]].assign(value=price, low=price / reach, high=price * reach, outside=words)

    def solve(self, unit: Mapping[str, Any] | str, statistic: str, points: float) -> float:
        """The value of `statistic` at which the unit is worth `points`, or NaN if none within reason would do.

        A unit that has played keeps its own allowance. Of two answers, this is the nearer to its present value.
        """
        statistic = check_choice("number among the statistics", statistic, self._numbers)
        seen, points = self.seen[statistic], check_number("points", points, 1e-12)
        one = self._one(unit, {} if isinstance(unit, str) else {statistic: unit.get(statistic, seen.median())})
        least = seen.min() - np.ptp(seen) if seen.min() < 0 else seen.min() / 4
        tried = np.linspace(least, seen.max() + 3 * np.ptp(seen), 4000)
        worth = self._worth(values_of(self.fit.terms, one.iloc[[0] * len(tried)].assign(**{statistic: tried})))
        if (own := (self.own or {}).get(one.index[0])) is not None:
            worth = worth * own / self._worth(values_of(self.fit.terms, one))
        crossings = tried[np.flatnonzero(np.diff(worth >= points))] + (tried[1] - tried[0]) / 2
        return float(min(crossings, key=lambda value: abs(value - one[statistic].iloc[0]), default=np.nan))

    def scaled_to(self, prices: Mapping[str, float]) -> Self:
        """The same on another scale, at which these units cost as much in all as they do at `prices`."""
        costs = self.costs
        return replace(self, base=self.base * sum(prices.values()) / sum(costs[unit] for unit in prices))

    def aiming(self, targets: Iterable[str]) -> Self:
        """The same, with a report that says what would make each `UNIT=POINTS` true."""
        return replace(self, targets=read_targets(targets, self.units.index))

    @cached_property
    def worth_of_one_more(self) -> pd.DataFrame:
        """By change to the usual unit: the points that it adds as `value`, with a 95% interval."""
        usual, changes = self._usual, {}
        for name, values in self.seen.items():
            if name in self._numbers:
                step = 1 if (values % 1 == 0).all() else min(1, 10 ** np.floor(np.log10(np.ptp(values) / 2)))
                changes[f"{name} +{step:g}"] = {name: usual[name] + step}
            else:
                for level in sorted(set(values) - {usual[name]}):
                    changes[name if is_ability(values) and level else f"{name}: {level}"] = {name: level}
        values = values_of(self.fit.terms, pd.DataFrame([usual | change for change in ({}, *changes.values())]))
        price, steps = self.price(usual)["value"], values[1:] - values[0]
        value, centre = steps @ self.fit.coefficients, steps @ self.fit.all_coefficients
        reach = Z * np.sqrt((steps @ self.fit.covariance * steps).sum(axis=1))
        ends = {"value": value, "low": np.minimum(centre, value) - reach, "high": np.maximum(centre, value) + reach}
        return price * np.expm1(pd.DataFrame(ends, pd.Index(changes, name="change")))

    @property
    def missed(self) -> pd.DataFrame:
        """The units that are clearly worth more or less than their statistics say: by how many per cent."""
        ends = {unit: [gap, gap - Z * error, gap + Z * error] for unit, (gap, error) in self.fit.missed.items()}
        table = pd.DataFrame(list(ends.values()), pd.Index(ends, name="unit"), ["value", "low", "high"], float)
        return 100 * np.expm1(table)

    @property
    def warnings(self) -> list[str]:
        outside = self.prices(self.units)["outside"]
        strange = [f"{unit} ({words})" for unit, words in outside.items() if words]
        found = [f"Outside what was seen, so the price is a guess: {listing(strange, 12)}."] * bool(strange)
        if len(self.seen) < 3 * self.seen.shape[1]:
            found.append(f"{len(self.seen)} units are few for so many statistics, so the formula is rough.")
        if not self.fit.coefficients[1:].any():
            found.append("No statistic clearly bears on a unit's worth, so the formula gives all one price.")
        return found

    @cached_property
    def reach(self) -> float:
        """How far 95% of the units that were left out lie from the formula, in the logarithm."""
        tried = np.geomspace(SPREADS[0], 4 * SPREADS[-1], 300)
        return float(np.interp(0.975, ndtr(tried[:, None] / SPREADS) @ self.fit.left_out, tried))

    @cached_property
    def _numbers(self) -> list[str]:
        numbers = self.seen.select_dtypes(float).items()
        return [str(name) for name, values in numbers if values.nunique() > 1 and not is_ability(values)]

    @cached_property
    def _usual(self) -> dict[str, Any]:
        return usual_unit(self.units if self.own else self.seen)

    @cached_property
    def _seen_values(self) -> Floats:
        return values_of(self.fit.terms, self.seen)

    def _worth(self, values: Floats) -> Floats:
        return self.base * np.exp(values[:, 1:] @ self.fit.coefficients[1:])

    def _doubt(self, values: Floats) -> Floats:
        gaps = values - self._seen_values.mean(axis=0)
        dropped = gaps @ (self.fit.all_coefficients - self.fit.coefficients)
        return (gaps @ self.fit.covariance * gaps).sum(axis=1) + dropped**2

    def _outside(self, units: pd.DataFrame) -> pd.DataFrame:
        def inside(seen: pd.Series) -> pd.Series:
            values = units[seen.name]
            return values.between(seen.min(), seen.max()) if seen.dtype == float else values.isin(seen)

        return ~pd.DataFrame({name: inside(seen) for name, seen in self.seen.items()})

    def _one(self, unit: Mapping[str, Any] | str, changes: Mapping[str, Any]) -> pd.DataFrame:
        """One row of checked statistics. An ability that is not named is absent."""
        name = check_choice("unit", unit, self.units.index) if unit and not isinstance(unit, Mapping) else ""
        given: Any = self.units.loc[name] if name else unit or {}
        row = {check_choice("statistic", key, self.units.columns): value for key, value in {**given, **changes}.items()}
        for key, seen in self.units.items():
            word = str(row.get(key, "")).strip().lower()
            if seen.dtype == bool or (word in _YES | _NO and is_ability(self.seen[key])):
                if word not in _YES | _NO:
                    raise InputError(f"{key} must be True or False, not {row[key]!r}")
                row[key] = seen.dtype.type(word in _YES)
            elif key not in row:
                raise InputError(f"the formula also needs {key}: it takes {listing(list(self.units), 12)}")
            elif seen.dtype == float:
                least = min(seen.min(), self.seen[key].min())
                row[key] = check_number(str(key), row[key], -np.inf if least < 0 else 1e-9 * (least > 0))
            else:
                levels = [*seen, *self.seen[key].unique(), word or "none"]
                row[key] = next(level for level in levels if level.lower() == (word or "none"))
        return pd.DataFrame([row], [name])

    @cached_property
    def _answers(self) -> pd.DataFrame:
        rows = [
            (unit, points, name, self.units.loc[unit, name], self.solve(unit, name, points))
            for unit, points in self.targets
            for name in self._numbers
        ]
        return pd.DataFrame(rows, columns=["unit", "points", "statistic", "now", "needed"])

    def findings(self) -> list[Section]:
        """The sections that also stand in a price list."""
        usual, more, seen = self._usual, self.worth_of_one_more, self.seen
        ranges = ", ".join(f"{name} {seen[name].min():g} to {seen[name].max():g}" for name in self._numbers)
        lines = [
            f"Learnt from {self.source}, with {ranges}." if ranges else f"Learnt from {self.source}.",
            f"On units that were left out of the fit, its mean error in per cent is {self.error:.1f}.",
        ]
        described = [f"{name} {usual[name]:g}" for name in self._numbers]
        described += [f"{name} {value}" for name, value in usual.items() if isinstance(value, str)]
        like = f"For a unit with {', '.join(described) or 'no ability'}, at {short(self.price(usual).value)} points."
        missed = [
            f"{row.Index} is worth {row.value:+.0f}% ({row.low:+.0f} to {row.high:+.0f}) beyond its statistics."
            for row in self.missed.itertuples()
        ]
        missed.append("Such a unit hides a rule: give the rule a column." if missed else "None clearly.")
        aims = []
        for (unit, points), answers in self._answers.groupby(["unit", "points"], sort=False):
            for *_, name, now, needed in answers.dropna().itertuples():
                remark = "" if seen[name].min() <= needed <= seen[name].max() else ", outside what was seen"
                aims.append(f"{unit} is worth {points:g} with {name} {short(needed)} in place of {now:g}{remark}.")
            if answers.dropna().empty:
                aims.append(f"No one statistic makes {unit} worth {points:g}.")
        return [
            Section("The formula", lines, code=f"price = {self.text}"),
            Section("What one more is worth", [like], _in_words(more, "points"), more),
            Section("Units that the formula misses", missed),
            Section("To reach a price", aims),
        ]

    def sections(self) -> list[Section]:
        prices = Section("The units by the formula", table=_in_words(self.prices(self.units), "price"))
        return [Section(WARNINGS, self.warnings), *self.findings(), prices]

    def facts(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "prices": records(self.prices(self.units)),
            "worth_of_one_more": records(self.worth_of_one_more),
            "missed": records(self.missed),
            "error": self.error._asdict(),
            "targets": records(self._answers),
            "warnings": self.warnings,
        }


def _in_words(table: pd.DataFrame, heading: str) -> pd.DataFrame:
    return table[[]].assign(**{heading: table["value"].map(short), "95% interval": spans(table)}).reset_index()
