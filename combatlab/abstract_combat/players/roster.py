"""From a player as a user names it to the mind that takes its turns."""

from combatlab.abstract_combat.players.own import OwnMind, OwnPlayer
from combatlab.abstract_combat.players.player import MAX_NODES, PAPER_PLAYERS, Player, complete
from combatlab.abstract_combat.players.turns import Mind
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.lab.errors import check_integer

AnyPlayer = Player | str | OwnPlayer


def complete_for(scenario: Scenario, player: Player | str, nodes: int) -> Player:
    return complete(player, check_integer("nodes", nodes, 1, MAX_NODES), scenario.size, scenario.defence != "none")


def mind_for(scenario: Scenario, player: AnyPlayer, nodes: int) -> Mind | OwnMind:
    if callable(player):
        return OwnMind(player)
    player = complete_for(scenario, player, nodes)
    if player.name in PAPER_PLAYERS:
        return Mind(player, scenario.size)
    from combatlab.abstract_combat.players.extra.turns import (
        ExtraMind,  # late, so that the paper's players do without it
    )

    return ExtraMind(player, scenario.size)
