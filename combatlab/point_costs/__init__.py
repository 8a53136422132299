"""Point costs from match results: STEP's estimators and ours, its black box, and designers' own tables."""

from typing import TYPE_CHECKING

from combatlab import lazily

if TYPE_CHECKING:
    from combatlab.point_costs.black_box import BlackBox, play_games, play_match
    from combatlab.point_costs.conclusions import ESTIMATOR_LOOKS
    from combatlab.point_costs.estimators import (
        EQUILIBRATED_ESTIMATORS,
        ESTIMATORS,
        PAPER_ESTIMATORS,
        PLAIN_ESTIMATORS,
        cost_intervals,
        equilibrate,
        estimate_costs,
    )
    from combatlab.point_costs.intervals import synergies
    from combatlab.point_costs.lists import budget_lists, can_field, random_lists
    from combatlab.point_costs.matches import Matches, balance_loss, noise_floor, win_rates
    from combatlab.point_costs.pricing.balancing import balance, price_formula
    from combatlab.point_costs.pricing.formula import Formula
    from combatlab.point_costs.pricing.metagame import BestList, best_list
    from combatlab.point_costs.pricing.price_list import EXAMPLE, PriceList, price_units
    from combatlab.point_costs.pricing.reading import Reading, read_matches
    from combatlab.point_costs.pricing.search import tune_factions, whole_prices

__getattr__, __dir__, __all__ = lazily(__name__, __file__)
