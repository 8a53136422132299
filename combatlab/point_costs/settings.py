"""The parameters of the point-cost notebooks."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from combatlab.lab.errors import InputError
from combatlab.lab.settings import Settings
from combatlab.point_costs.pricing.options import Options, PriceOptions, in_parameters


def _old_prices(value: object) -> object:
    # The released notebook keeps its result under the name `prices`, where a second run of its cells finds it.
    return None if hasattr(value, "costs") else value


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
