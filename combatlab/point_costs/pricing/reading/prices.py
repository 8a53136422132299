"""A designer's present price list."""

import re

import numpy as np
import pandas as pd

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.cells import fold
from combatlab.point_costs.pricing.reading.columns import NUMBERS
from combatlab.point_costs.pricing.reading.files import Source, read_table
from combatlab.point_costs.pricing.reading.words import WORDS, says, words


def read_frame(source: Source) -> pd.DataFrame:
    """A table by its rows' numbers. A column of numbers is of floats, with NaN for a blank; any other is of text."""
    table, cells = read_table(source), {}
    for column in table.columns:
        cells[column.name] = (column.values if column.kind == NUMBERS else np.array(column.texts))[column.codes]
    return pd.DataFrame(cells, table.columns[0].rows)


def read_prices(source: Source) -> dict[str, float]:
    """Prices from a table with a column of names and a column of prices, or from one JSON object of them."""
    table = read_table(source)
    texts = [column for column in table.columns if column.kind != NUMBERS]
    numbers = [column for column in table.columns if column.kind == NUMBERS]
    if len(table.columns[0].rows) == 1 and not texts:
        return {each.name: float(each.values[0]) for each in numbers}
    naming = [column for column in table.columns if {"unit", "name"} & set(words(column.name))]
    pricing = [column for column in numbers if fold(column.name) in WORDS["prices"]]
    pricing = pricing or [column for column in numbers if says(column.name, "prices")]
    names = [each for each in naming if each in texts] or texts or naming or numbers[:1] * (len(numbers) == 2)
    pricing = pricing or [column for column in numbers if column not in names[:1]]
    if not names or len(pricing) != 1:
        raise InputError(f"{table.source} needs a column of units and one of prices: head them 'unit' and 'cost'")
    prices: dict[str, float] = {}
    units = names[0].labels if names[0].kind == NUMBERS else names[0].texts
    for row, name, code in zip(names[0].rows, names[0].codes, pricing[0].codes, strict=True):
        # An apostrophe is how a name such as =SUM(A1) was kept as text when the list was saved.
        unit, cell, price = re.sub(r"^'(?=[=+\-@])", "", units[name]), pricing[0].texts[code], pricing[0].values[code]
        if cell and not 0 <= price < np.inf:
            raise InputError(f"{table.source}, row {row}, column {pricing[0]}: {cell[:60]!r} is not a price from 0 up")
        if cell and prices.setdefault(unit, float(price)) != price:
            raise InputError(f"{table.source}, row {row}: {unit!r} has two different prices; keep one")
    return prices
