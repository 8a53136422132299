"""Tables with a row for each unit: a designer's old prices, and the units' statistics."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import NOTHING, WORDS, fold, listing, read_number, says, words
from combatlab.point_costs.pricing.reading.files import Source, read_tables

_MONEY = r"[$€£¥₹₽]|(?:US|CA|AU|R)\$|pts?\.?|points|gold|[gs]?p|g|eur|usd|gbp|chf|kr"
_CURRENCY = re.compile(rf"(?<![^-(+])(?:{_MONEY}) ?(?=[\d.-])|(?<=\d) ?(?:{_MONEY})$", re.IGNORECASE)


def read_frame(source: Source) -> pd.DataFrame:
    """A table by its rows' numbers. A column of numbers is of floats, with NaN for a blank; any other is of text."""
    tables, cells = read_tables(source), {}
    priced = [each for each in tables.values() if any(column.says("prices") for column in each.columns)]
    table, *others = priced or tables.values()
    if others:
        raise InputError(f"{table.source} has several tables, {listing(map(repr, tables))}: save the right one alone")
    for each in table.columns:
        amounts = [read_number(_CURRENCY.sub("", text)) for text in each.texts]
        each = replace(each, values=np.where(np.isnan(each.values), amounts, each.values))
        wrong = ~np.isfinite(each.numbers) & each.where(text not in NOTHING for text in each.texts)
        if (each.is_numeric or fold(each.name) in WORDS["prices"]) and wrong.any():
            cell = f"row {each.rows[wrong][0]}, column {each}: {each.texts[each.codes[wrong][0]][:60]!r}"
            raise InputError(f"{table.source}, {cell} is not a number: mend it, or leave it blank")
        # An apostrophe is how a name such as =SUM(A1) was kept as text when a price list was saved.
        texts = np.array([re.sub(r"^'(?=[=+\-@])", "", text) for text in each.texts], object)
        name = f"{each.name} {each.position}" if each.name in cells else each.name
        cells[name] = (each.values if each.is_numeric else texts)[each.codes]
    return pd.DataFrame(cells, table.columns[0].rows)


def read_prices(source: Source) -> dict[str, float]:
    """Prices from a table with a column of names and a column of prices, or from one JSON object of them."""
    numbers = (frame := read_frame(source)).select_dtypes("number")
    if frame.shape == numbers.shape and len(frame) == 1:
        return frame.iloc[0].dropna().to_dict()
    names = min(frame, key=lambda name: (name in numbers, not {"unit", "name"} & {*words(name)}))
    costs = [name for name in numbers if name != names]
    headed = [name for name in costs if fold(name) in WORDS["prices"]] or [
        name for name in costs if says(name, "prices")
    ]
    if len(headed or costs) != 1:
        raise InputError("the old prices need a column of units and one of prices: head them 'unit' and 'cost'")
    prices: dict[str, float] = {}
    for row, unit, price in frame[[names, *(headed or costs)]].dropna().itertuples():
        if re.fullmatch(r"#N/A|#[A-Z/0]+[!?]|", name := unit if isinstance(unit, str) else f"{unit:.15g}"):
            raise InputError(f"the old prices, row {row}: {name!r} is no unit's name: mend it")
        if prices.setdefault(name, price) != price:
            raise InputError(f"the old prices, row {row}: {name!r} has two different prices; keep one")
    return prices
