"""A designer's table as matches: `layout` reads it one way, `proposer` lists the ways, and `doubts` asks."""

from combatlab.point_costs.pricing.reading.files import Source, read_frame, read_prices
from combatlab.point_costs.pricing.reading.reader import Reading, read_matches
from combatlab.point_costs.pricing.reading.table import clean, fold, listing

__all__ = ["Reading", "Source", "clean", "fold", "listing", "read_frame", "read_matches", "read_prices"]
