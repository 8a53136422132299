"""From a player as a user names it to the mind that takes its turns."""

from dataclasses import asdict
from typing import Any

from combatlab.abstract_combat.players.turns import MAX_NODES, PAPER_PLAYERS, Mind, Player, complete
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.model import OwnPlayer

AnyPlayer = Player | str | OwnPlayer


def complete_for(scenario: Scenario, player: Player | str, nodes: int) -> Player:
    return complete(
        player,
        check_integer("nodes", nodes, 1, MAX_NODES),
        scenario.size,
        scenario.defence != "none",
        scenario.aim == "free",
    )


def mind_for(scenario: Scenario, player: Player | str, nodes: int) -> Mind:
    return _built_in_mind(complete_for(scenario, player, nodes), scenario.size)


def _built_in_mind(player: Player, size: int) -> Mind:
    if player.name in PAPER_PLAYERS:
        return Mind(player, size)
    from combatlab.abstract_combat.players.extra.turns import (
        ExtraMind,  # late, so that the paper's players do without it
    )

    return ExtraMind(player, size)


def stored(player: Player) -> dict[str, Any]:
    """All that decides a complete player's games, for their key: its settings, and for NET the weights too."""
    values = asdict(player)
    if (player.name, player.schedule) not in {("RAB", "pass"), ("RAB", "move"), ("AB", "move")}:
        del values["schedule"]  # a description that names none means "depth", and the others play just as they do then
    if player.name != "NET":
        return values
    from combatlab.abstract_combat.players.extra.network import weights_digest

    return {**values, "weights": weights_digest()}


def restored(values: dict[str, Any]) -> Player:
    player = Player(**{name: value for name, value in {"schedule": "depth", **values}.items() if name != "weights"})
    if stored(player) != values:
        raise InputError("these games were played by NET with other weights: run their notebook again")
    return player
