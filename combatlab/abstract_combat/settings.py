"""The parameters of this study's notebooks."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from combatlab.abstract_combat.players.player import MAX_NODES, PAPER_PLAYERS, PLAYERS
from combatlab.abstract_combat.rules.combat import DEFENCE_LEVELS, DEFEND_RULES, MAX_UNITS
from combatlab.lab.errors import InputError
from combatlab.lab.settings import Games, Settings, one_of, whole

# Some experiments give a player four times `nodes`.
Nodes = Annotated[int, whole(100, MAX_NODES // 4)]
DEFENSIVE = tuple(level for level in DEFENCE_LEVELS if level != "none")


class _Study(Settings):
    paper = "abstract-combat"
    games: Games
    nodes: Nodes = 200_000


class Game(_Study):
    notebook = "10_abstract_combat_game"
    scales = {"quick": {"games": 30}, "standard": {"games": 1000}, "paper": {"games": 1000}}


class _WithDefence(_Study):
    """Matches that are quick to play, or on which a close claim rests, get `more_games`."""

    scales = {
        "quick": {"games": 8, "more_games": 12},
        "standard": {"games": 200, "more_games": 600},
        "paper": {"games": 1000, "more_games": 3000},
    }
    more_games: Games
    defence: Annotated[str, one_of("defence", DEFENSIVE)] = "medium"
    defend_rule: Annotated[str, one_of("defend_rule", DEFEND_RULES)] = "weapon"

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
    scales = {"quick": {"games": 40}, "standard": {"games": 2000}, "paper": {"games": 10_000}}
    nodes: Nodes = 10_000
    sizes: tuple[Annotated[int, whole(1, MAX_UNITS)], ...] = (8, 16, 32, 50)
