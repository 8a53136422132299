"""The parameters of the point-cost notebooks."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from combatlab.lab.errors import InputError
from combatlab.lab.settings import Settings, whole
from combatlab.point_costs.pricing.options import Options, PriceOptions, in_parameters


def _old_prices(value: object) -> object:
    # The released notebook keeps its result under the name `prices`, where a second run of its cells finds it.
    return None if hasattr(value, "costs") else value


class Balancing(Settings):
    paper = "step"
    notebook = "51_balance_your_game"
    scales = {"quick": {"games": 2000, "equilibrium_games": 4000}}

    games: Annotated[int, whole(500, 1_000_000)] = 6000
    equilibrium_games: Annotated[int, whole(2000, 2_000_000)] = 40_000
    budget: Annotated[int, whole(30, 1000)] = 60


class Pricing(Options, PriceOptions, Settings):
    paper = "step"
    notebook = "24_price_your_units"

    file: str | None = None
    signed: bool = False  # unlike a keyword, a command line's parameter may be the text "true"
    skip_bad_rows: bool = False
    prices: Annotated[str | dict[str, float] | None, BeforeValidator(_old_prices)] = None
    test_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.2

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return super().parse(values)
        except InputError as error:
            raise in_parameters(error) from None
