"""Designers' own tables. `files` makes a `table` of columns, `layout` finds the sides, and `reader` the matches."""

from combatlab.point_costs.pricing.reading.cells import clean, fold
from combatlab.point_costs.pricing.reading.columns import listing
from combatlab.point_costs.pricing.reading.files import Source
from combatlab.point_costs.pricing.reading.prices import read_frame, read_prices
from combatlab.point_costs.pricing.reading.reader import Reading, read_matches

__all__ = ["Reading", "Source", "clean", "fold", "listing", "read_frame", "read_matches", "read_prices"]
