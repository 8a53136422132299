"""A designer's present price list."""

import re

import numpy as np

from combatlab.lab.errors import InputError
from combatlab.point_costs.pricing.reading.files import read_table
from combatlab.point_costs.pricing.reading.reader import Source
from combatlab.point_costs.pricing.reading.table import fold
from combatlab.point_costs.pricing.reading.words import PRICES, words


def read_prices(source: Source) -> dict[str, float]:
    """Prices from a table with a column of names and a column of prices, or from one JSON object of them."""
    table = read_table(source)
    texts = [column for column in table.columns if not column.is_numeric]
    numbers = [column for column in table.columns if column.is_numeric]
    if len(table.rows) == 1 and (
        saved := [each for each in numbers if each.name.startswith("costs.")] or (not texts and numbers)
    ):
        return {each.name.removeprefix("costs."): float(each.cell(0) or "nan") for each in saved}
    naming = [column for column in table.columns if {"unit", "name"} & set(words(column.name))]
    pricing = [column for column in numbers if fold(column.name) in PRICES]
    pricing = pricing or [column for column in numbers if PRICES & set(words(column.name))]
    if not texts and not naming and len(numbers) == 2:  # numbered units
        texts = numbers[:1]
    names = ([column for column in naming if not column.is_numeric] or texts or naming)[:1]
    pricing = pricing or [column for column in numbers if column not in names]
    if not names or len(pricing) != 1:
        raise InputError(f"{table.source} needs a column of units and one of prices: head them 'unit' and 'cost'")
    prices: dict[str, float] = {}
    for index, row in enumerate(table.rows):
        # An apostrophe is how a name such as =SUM(A1) was kept as text when the list was saved.
        unit, cell = re.sub(r"^'(?=[=+\-@])", "", names[0].cell(index)), pricing[0].cell(index)
        if cell and not 0 <= pricing[0].numbers[index] < np.inf:
            raise InputError(f"{table.source}, row {row}, column {pricing[0]}: {cell[:60]!r} is not a price from 0 up")
        if cell and prices.setdefault(unit, float(cell)) != float(cell):
            raise InputError(f"{table.source}, row {row}: {unit!r} has two different prices; keep one")
    return prices
