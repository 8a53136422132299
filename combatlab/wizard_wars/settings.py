"""The parameters of the Wizard Wars notebooks."""

from typing import Annotated, Any

import pydantic
import yaml

from combatlab.lab.checked import between
from combatlab.lab.errors import InputError
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.settings import Games, Settings, one_of, whole
from combatlab.point_costs import ESTIMATORS, PAPER_ESTIMATORS
from combatlab.wizard_wars.paper import UNITS
from combatlab.wizard_wars.players.table import MAX_CALLS, OPPONENT_MODELS, PAPER_CALLS, SEARCHES
from combatlab.wizard_wars.rules.units import FACTIONS, RULE_SETS, get_rules, plain_changes

TRAINING_GAMES = 172_800
STRONGER = 10  # times the calls

Calls = Annotated[int, whole(1, MAX_CALLS)]
Resamples = Annotated[int, whole(2, 10_000)]
RuleSet = Annotated[str, one_of("rule set", RULE_SETS)]
OpponentModel = Annotated[str, one_of("opponent model", OPPONENT_MODELS)]
Estimator = Annotated[str, one_of("estimator", ESTIMATORS)]


def _unit_changes(value: Any) -> Any:
    """A command line gives them as text, such as `{elf_ranged: {damage: 1}}`."""
    try:
        changes = yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        raise InputError(f"give units as in {{elf_ranged: {{damage: 1}}}}, not {value!r}") from None
    rules = get_rules(units=changes)
    if rules.factions != FACTIONS or not all(name in rules.roster(name.partition("_")[0]) for name in UNITS):
        raise InputError("the notebooks need the paper's factions and units: to add or remove one, call play_games")
    return plain_changes(changes) or None


Units = Annotated[dict[str, dict[str, Any]] | None, pydantic.BeforeValidator(_unit_changes)]


class WizardWars(Settings):
    paper = "step"

    rules: RuleSet = "author"
    units: Units = None
    calls: Annotated[int, whole(1, MAX_CALLS // STRONGER)] = PAPER_CALLS
    opponent_model: OpponentModel = "author"
    search: Annotated[str, one_of("search", SEARCHES)] | None = None
    games: Games

    def options(self) -> dict[str, Any]:
        """Those of `play_games`. Unless it is chosen, the search is the author's if the opponent model is."""
        search = self.search or ("author" if self.opponent_model == "author" else "paper")
        return {name: getattr(self, name) for name in ("rules", "units", "calls", "opponent_model")} | {
            "search": search
        }

    def workload(self) -> float:
        """About how many games the notebook plays, counting a game at twice `calls` as two."""
        return self.games


class Game(WizardWars):
    notebook = "25_wizard_wars_game"
    scales = {"quick": {"games": 24, "calls": 300}, "standard": {"games": 240}, "paper": {"games": 240}}

    rules: RuleSet = "paper"
    opponent_model: OpponentModel = "weakest"


class Strength(WizardWars):
    notebook = "26_wizard_wars_player"
    scales = {
        "quick": {"games": 12, "calls": 300, "budgets": (100, 300, 3000)},
        "standard": {"games": 480},
        "paper": {"games": 2400},
    }

    budgets: tuple[Calls, ...] = (250, 1000, 4000, 16_000)

    def workload(self) -> float:
        return self.games * (2 * sum(self.budgets) / self.calls + len(self.budgets) / 2 + 4)


class Costing(WizardWars):
    """Costs are fitted to `games` games. The main tests have `test_games` games each, and the rest `other_games`."""

    test_games: Games
    other_games: Games
    unplayed: Annotated[float, between(0, 1)] = 0.5


_QUICK = {"games": 324, "test_games": 36, "other_games": 18, "calls": 300}
_STANDARD = {"games": 129_600, "test_games": 7200, "other_games": 2400}
_PAPER = {"games": TRAINING_GAMES, "test_games": 14_400, "other_games": 14_400}


class Costs(Costing):
    notebook = "27_wizard_wars_costs"
    scales = {
        "quick": _QUICK | {"own_games": 36, "mirror_games": 18, "expert_games": 36, "survey_games": 12, "resamples": 4},
        "standard": _STANDARD | {"own_games": 7200, "mirror_games": 2400, "expert_games": 2400, "resamples": 20},
        "paper": _PAPER | {"own_games": 14_400, "mirror_games": 14_400, "expert_games": 100_000, "resamples": 100},
    }

    own_games: Games
    mirror_games: Games
    expert_games: Games
    survey_games: Games = 600
    resamples: Resamples

    def games_for(self, main: int) -> dict[str, int]:
        """The games at each method's costs, if LS and ELS get `main`."""
        return {method: main if method in ("LS", "ELS") else self.other_games for method in PAPER_ESTIMATORS}

    def workload(self) -> float:
        main = 4 * (self.test_games + self.mirror_games) + 6 * self.own_games
        surveys = (self.resamples + 24) * self.survey_games  # about half of the readings can be played
        return self.games + main + surveys + 6 * self.other_games + 3 * self.expert_games


class Variations(Costing):
    notebook = "28_wizard_wars_variations"
    scales = {
        "quick": _QUICK | {"biased_games": 216, "biased_test_games": 18, "resamples": 4},
        "standard": _STANDARD | {"test_games": 4800, "biased_games": 7200, "biased_test_games": 2400, "resamples": 20},
        "paper": _PAPER | {"biased_games": 7200, "biased_test_games": 3600, "resamples": 100},
    }

    resamples: Resamples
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
        return self.games + self.test_games + 2 * self.other_games + self.biased_games + 6 * self.biased_test_games


class Beyond(Costing):
    notebook = "29_wizard_wars_beyond"
    scales = {
        "quick": _QUICK
        | {
            "sizes": (54,),
            "search_games": 16,
            "tuning_games": 18,
            "tuning_rounds": 2,
            "stronger_games": 108,
            "strong_games": 108,
            "duel_games": 24,
        },
        "standard": _STANDARD
        | {
            "sizes": (108, 540, 2700),
            "search_games": 2000,
            "tuning_games": 1200,
            "stronger_games": 7200,
            "strong_games": 14_400,
            "duel_games": 2000,
        },
        "paper": _PAPER
        | {
            "sizes": (108, 540, 2700),
            "search_games": 8000,
            "tuning_games": 3600,
            "stronger_games": 14_400,
            "strong_games": 43_200,
            "duel_games": 20_000,
        },
    }

    curve_methods: tuple[Estimator, ...] = ("LS",)
    search_methods: tuple[Estimator, ...] = ("LS",)
    sizes: tuple[Games, ...]
    search_games: Annotated[int, whole(8, MAX_GAMES // 100)]
    tuning_games: Games
    tuning_rounds: Annotated[int, whole(1, 50)] = 10
    markup: Annotated[float, between(0.25, 4)] = 1.5
    stronger_games: Games
    strong_games: Games
    duel_games: Games

    def workload(self) -> float:
        """The strong player's games take a tenth of the time, and are left out."""
        return (
            self.games
            + self.stronger_games
            + self.tuning_rounds * self.tuning_games
            + self.test_games
            + 6 * self.other_games
        )
