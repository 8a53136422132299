"""The parameters of this study's notebooks."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from combatlab.abstract_combat.players.search import COUNTS, PENALTIES
from combatlab.abstract_combat.players.turns import MAX_NODES, PAPER_PLAYERS, PLAYERS
from combatlab.abstract_combat.rules.combat import AIMS, DEFENCE_LEVELS, DEFEND_RULES, MAX_UNITS, STALEMATES
from combatlab.lab.errors import InputError
from combatlab.lab.settings import Games, Settings, one_of, whole

# Some experiments give a player four times `nodes`.
Nodes = Annotated[int, whole(100, MAX_NODES // 4)]
DEFENSIVE = tuple(level for level in DEFENCE_LEVELS if level != "none")
FITTED = {"aim": "random", "defend_rule": "free", "defence": "small", "stalemate": "draw"}


class _Study(Settings):
    paper = "abstract-combat"
    games: Games
    nodes: Nodes = 200_000


class Game(_Study):
    notebook = "10_abstract_combat_game"
    scales = {"quick": {"games": 10}, "standard": {"games": 400}, "paper": {"games": 1000}}


class _WithDefence(_Study):
    """The default rules are those that fit best in notebook 15. The main duels of RAB and AB get `more_games`."""

    scales = {
        "quick": {"games": 4, "more_games": 6},
        "standard": {"games": 200, "more_games": 1000},
        "paper": {"games": 1000, "more_games": 3000},
    }
    more_games: Games
    defence: Annotated[str, one_of("defence", DEFENSIVE)] = FITTED["defence"]
    defend_rule: Annotated[str, one_of("defend_rule", DEFEND_RULES)] = FITTED["defend_rule"]
    aim: Annotated[str, one_of("aim", AIMS)] = FITTED["aim"]
    stalemate: Annotated[str, one_of("stalemate", STALEMATES)] = FITTED["stalemate"]
    count: Annotated[str, one_of("count", COUNTS)] = COUNTS[0]
    samples: Annotated[int, whole(1, 1000)] = 2
    penalty: Annotated[str, one_of("penalty", PENALTIES)] = PENALTIES[0]

    @property
    def is_fitted(self) -> bool:
        return all(getattr(self, name) == choice for name, choice in FITTED.items())

    @classmethod
    def from_notebook(cls, variables: Mapping[str, Any]) -> Self:
        return super().from_notebook({"aim": AIMS[0], **variables})  # a notebook that names no aim starts unaimed

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        if values.get("more_games") is None:
            values = {**values, "more_games": values.get("games")}
        return super().parse(values)


class Tournament(_WithDefence):
    notebook = "11_abstract_combat_tournament"
    players: tuple[Annotated[str, one_of("player", PLAYERS)], ...] = PAPER_PLAYERS

    def model_post_init(self, _: Any) -> None:
        if len(self.players) < 2 or len(set(self.players)) < len(self.players):
            raise InputError("players must name two or more different players, such as RAB,AB")


class Budgets(_WithDefence):
    notebook = "12_abstract_combat_budgets"
    strict_nodes: tuple[Nodes, ...] = (1000, 3000, 10_000, 30_000, 100_000)

    def model_post_init(self, _: Any) -> None:
        if len(set(self.strict_nodes)) < 2:
            raise InputError("strict_nodes must hold two or more different budgets, such as 1000,10000")


class Solved(Settings):
    paper = "abstract-combat"
    notebook = "13_abstract_combat_extra_solved"
    scales = {
        "quick": {"games": 10, "starts": 2, "memory": 10, "budgets": (100, 300)},
        "standard": {"games": 200, "starts": 40},
        "paper": {"games": 1000, "starts": 200},
    }
    games: Games
    starts: Games
    budgets: tuple[Nodes, ...] = (100, 1000, 10_000)
    memory: Annotated[int, whole(1, 1_000_000)] = 200


class Stronger(_Study):
    notebook = "14_abstract_combat_extra_players"
    scales = {"quick": {"games": 20}, "standard": {"games": 500}, "paper": {"games": 5000}}
    nodes: Nodes = 10_000
    sizes: tuple[Annotated[int, whole(1, MAX_UNITS)], ...] = (8, 16, 32, 50)


class Readings(_Study):
    notebook = "15_abstract_combat_readings"
    scales = {
        "quick": {"games": 4, "fit_games": 3, "rule_sets": 4, "curve_readings": 8, "positions": 3, "nodes": 20_000},
        "standard": {"games": 1000, "fit_games": 150, "rule_sets": 36, "curve_readings": 48, "positions": 100},
        "paper": {"games": 3000, "fit_games": 600, "rule_sets": 36, "curve_readings": 400, "positions": 1000},
    }
    fit_games: Games
    rule_sets: Annotated[int, whole(2, 36)]
    curve_readings: Annotated[int, whole(1, 1296)]
    positions: Games

    @property
    def fit_nodes(self) -> int:
        return self.nodes // 20
