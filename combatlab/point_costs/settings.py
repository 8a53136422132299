"""The parameters of the point-cost notebooks."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from combatlab.lab.errors import InputError
from combatlab.lab.settings import Settings, one_of, whole
from combatlab.point_costs.pricing.options import Options, PriceOptions, in_parameters
from combatlab.point_costs.rules.black_box import BLUE, OUTCOMES, RED

TrainingGames = Annotated[int, whole(1, 1_000_000)]
Runs = Annotated[int, whole(1, 10_000)]
Noise = Annotated[float, Field(ge=0, le=1000)]
Strength = Annotated[float, Field(gt=0, le=1e6)]

# Equilibration solves a game between all the lists that were seen: 3 ** 6 a side is as many as it can take.
_MOST_UNITS = 6


class BlackBoxSettings(Settings):
    paper = "step"

    games: TrainingGames
    test_games: TrainingGames = 10_000
    red: tuple[Strength, ...] = Field(RED, min_length=2, max_length=_MOST_UNITS)
    blue: tuple[Strength, ...] = Field(BLUE, min_length=2, max_length=_MOST_UNITS)
    draw_range: Annotated[float, Field(ge=0, lt=1)] = 0.05


class Method(BlackBoxSettings):
    notebook = "20_step_method"

    games: TrainingGames = 2100
    noise: Noise = 0.1


class Variance(BlackBoxSettings):
    notebook = "21_step_variance"
    scales = {"quick": {"sizes": 2, "runs": 2, "games": 2100, "test_games": 2000, "rule_sets": 3}}

    games: TrainingGames = 10_100
    sizes: Annotated[int, whole(1, 100)] = 11
    runs: Runs = 20
    rule_sets: Runs = 60
    noise: Noise = 0.1
    outcome: Annotated[str, one_of("outcome function", OUTCOMES)] = "linear"


class Stochastic(BlackBoxSettings):
    notebook = "22_step_stochastic"
    scales = {"quick": {"levels": 3, "runs": 2, "test_games": 2000}}

    games: TrainingGames = 1000
    most_noise: Annotated[float, Field(gt=0, le=1000)] = 10.0
    levels: Annotated[int, whole(2, 200)] = 21
    runs: Runs = 10
    outcome: Annotated[str, one_of("outcome function", OUTCOMES)] = "linear"


class BetterCosts(BlackBoxSettings):
    notebook = "23_step_better_costs"
    scales = {"quick": {"runs": 1, "variant_runs": 1, "games": 400, "test_games": 2000}}

    games: TrainingGames = 2100
    runs: Runs = 40
    variant_runs: Runs = 15
    noise: Noise = 0.1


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
