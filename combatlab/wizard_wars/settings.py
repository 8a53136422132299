"""The parameters of the Wizard Wars notebooks."""

from typing import Annotated, Any

import pydantic
import yaml

from combatlab.lab.errors import InputError
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.settings import Games, Settings, one_of, whole
from combatlab.point_costs import ESTIMATORS
from combatlab.wizard_wars.paper import TRAINING_GAMES
from combatlab.wizard_wars.players.table import MAX_CALLS, OPPONENT_MODELS, PAPER_CALLS
from combatlab.wizard_wars.rules.units import RULE_SETS, get_rules

STRONGER = 10  # times the calls

Calls = Annotated[int, whole(1, MAX_CALLS)]
Estimator = Annotated[str, one_of("estimator", ESTIMATORS)]


def _unit_changes(value: Any) -> Any:
    """A command line gives them as text, such as `{elf_ranged: {damage: 1}}`."""
    try:
        changes = yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        raise InputError(f"give units as in {{elf_ranged: {{damage: 1}}}}, not {value!r}") from None
    get_rules(units=changes)
    return changes or None


Units = Annotated[dict[str, dict[str, Any]] | None, pydantic.BeforeValidator(_unit_changes)]


class WizardWars(Settings):
    paper = "step"

    rules: Annotated[str, one_of("rule set", RULE_SETS)] = "paper"
    units: Units = None
    calls: Annotated[int, whole(1, MAX_CALLS // STRONGER)] = PAPER_CALLS
    opponent_model: Annotated[str, one_of("opponent model", OPPONENT_MODELS)] = "weakest"
    games: Games

    def workload(self) -> float:
        """About how many games the notebook plays, counting a game at twice `calls` as two."""
        return self.games


class Game(WizardWars):
    notebook = "25_wizard_wars_game"
    scales = {"quick": {"games": 24, "calls": 300}, "standard": {"games": 240}, "paper": {"games": 240}}


class Strength(WizardWars):
    notebook = "26_wizard_wars_player"
    scales = {
        "quick": {"games": 12, "calls": 300, "budgets": (100, 300, 3000)},
        "standard": {"games": 120},
        "paper": {"games": 2400},
    }

    budgets: tuple[Calls, ...] = (250, 1000, 4000, 12_000, 40_000)

    def workload(self) -> float:
        return self.games * (2 * sum(self.budgets) / self.calls + len(self.budgets) / 2)


class Costing(WizardWars):
    """Costs are fitted to `games` games, and each set is tried in `test_games` games between different factions."""

    test_games: Games
    unplayed: Annotated[float, pydantic.Field(ge=0, le=1)] = 0.5


_QUICK = {"games": 324, "test_games": 36, "calls": 300}
_STANDARD = {"games": 14_400, "test_games": 1728}
_PAPER = {"games": TRAINING_GAMES, "test_games": 14_400}


class Costs(Costing):
    notebook = "27_wizard_wars_costs"
    scales = {
        "quick": _QUICK | {"mirror_games": 18, "expert_games": 36},
        "standard": _STANDARD | {"mirror_games": 540, "expert_games": 1728},
        "paper": _PAPER | {"mirror_games": 14_400, "expert_games": 100_000},
    }

    mirror_games: Games
    expert_games: Games

    def workload(self) -> float:
        return self.games + 7 * (self.test_games + self.mirror_games) + 3 * self.expert_games


class Variations(Costing):
    notebook = "28_wizard_wars_variations"
    scales = {
        "quick": _QUICK | {"biased_games": 216, "biased_test_games": 18},
        "standard": _STANDARD | {"biased_games": 3600, "biased_test_games": 900},
        "paper": _PAPER | {"biased_games": 7200, "biased_test_games": 3600},
    }

    biased_games: Games
    biased_test_games: Games
    # The paper does not print its changes. It describes one unit as the strongest in the game, and the other as
    # weaker than a support unit but playable.
    biased_units: Units = {
        "dwarf_melee": {"health": 10, "movement": 3, "damage": 6, "armour": 4},
        "elf_ranged": {"health": 2, "movement": 2, "damage": 1},
    }

    @pydantic.model_validator(mode="after")
    def _changes_fit_together(self) -> "Variations":
        get_rules(units=self.all_biased_units())
        return self

    def all_biased_units(self) -> dict[str, dict[str, Any]]:
        own, biased = self.units or {}, self.biased_units or {}
        return {name: own.get(name, {}) | biased.get(name, {}) for name in own | biased}

    def workload(self) -> float:
        return 4 * self.games + 14 * self.test_games + self.biased_games + 6 * self.biased_test_games


class Beyond(Costing):
    notebook = "29_wizard_wars_beyond"
    scales = {
        "quick": _QUICK | {"sizes": (108,), "search_games": 16, "tuning_games": 18, "stronger_games": 48},
        "standard": _STANDARD
        | {"sizes": (108, 540, 2700), "search_games": 480, "tuning_games": 324, "stronger_games": 1080},
        "paper": _PAPER
        | {
            "sizes": (108, 540, 2700, 14_400, 43_200),
            "search_games": 8000,
            "tuning_games": 2160,
            "stronger_games": 14_400,
        },
    }

    curve_methods: tuple[Estimator, ...] = ("LS", "ML")
    search_methods: tuple[Estimator, ...] = ("LS", "ELS", "ML")
    sizes: tuple[Games, ...]
    search_games: Annotated[int, whole(8, MAX_GAMES // 100)]
    tuning_games: Games
    stronger_games: Games

    def workload(self) -> float:
        tests = (len(self.curve_methods) * len(self.sizes) + 8) * self.test_games
        searches = 3 * len(self.search_methods) * 1.25 * self.search_games
        return self.games + tests + searches + 5 * self.tuning_games + STRONGER * self.stronger_games
