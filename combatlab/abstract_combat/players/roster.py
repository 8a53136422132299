"""From a player as a user names it to the mind that takes its turns."""

import functools
import threading
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from typing import Any

from combatlab.abstract_combat.model import Move, State
from combatlab.abstract_combat.players.own import OwnMind, OwnPlayer
from combatlab.abstract_combat.players.player import MAX_NODES, PAPER_PLAYERS, Player, complete
from combatlab.abstract_combat.players.turns import Mind, Turn
from combatlab.abstract_combat.rules.combat import BATTLE, DEFEND, POSITION
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.lab.errors import InputError, check_integer, unknown
from combatlab.lab.model import Ledger, name_of
from combatlab.lab.seeds import MAX_SEED, RandomState

AnyPlayer = Player | str | OwnPlayer


def complete_for(scenario: Scenario, player: Player | str, nodes: int) -> Player:
    return complete(
        player,
        check_integer("nodes", nodes, 1, MAX_NODES),
        scenario.size,
        scenario.defence != "none",
        scenario.aim == "free",
    )


def mind_for(scenario: Scenario, player: AnyPlayer, nodes: int) -> Mind | OwnMind:
    if callable(player):
        return OwnMind(player, scenario)
    return _built_in_mind(complete_for(scenario, player, nodes), scenario.size)


def _built_in_mind(player: Player, size: int) -> Mind:
    if player.name in PAPER_PLAYERS:
        return Mind(player, size)
    from combatlab.abstract_combat.players.extra.turns import (
        ExtraMind,  # late, so that the paper's players do without it
    )

    return ExtraMind(player, size)


def player_name(player: AnyPlayer) -> str:
    return name_of(player) if callable(player) else player.name if isinstance(player, Player) else Player(player).name


def built_in(player: Player | str, seed: int | None = None, **options: Any) -> Callable[[State], Move]:
    """A built-in player as a function from a state to a move. It adds its nodes to the state's `spent`.

    Its luck comes from the state, or from `seed`. The options are those of `Player`, with 200,000 `nodes` by default.
    Those of `new_game` are allowed too, but the rules are always the state's.
    """
    settings = {field.name: options.pop(field.name) for field in fields(Player)[1:] if field.name in options}
    for name in options.keys() - Scenario._fields:
        raise unknown("option", name, [*(field.name for field in fields(Player)[1:]), *Scenario._fields])
    Scenario.checked(**options)
    player = replace(player if isinstance(player, Player) else Player(player), **settings)
    return BuiltIn(player, None if seed is None else Ledger(check_integer("seed", seed, 0, MAX_SEED)).bits)


class BuiltIn:
    def __init__(self, player: Player, bits: RandomState | None) -> None:
        self.player, self.bits, self.__name__ = player, bits, player.name

    def __repr__(self) -> str:
        return f"built_in({self.player})"

    def __call__(self, state: State) -> Move:
        if not isinstance(state, State):
            raise InputError(f"{self.__name__} takes a state of abstract combat, not {state!r:.80}")
        if state.result is not None:
            raise InputError(f"{self.__name__} has no move: the game is over")
        return self.think(state)[0]

    def think(self, state: State) -> tuple[Move, Mind]:
        """The move, and the mind that chose it."""
        game, side, positions = state._game, state._side, state._position.copy().view(POSITION)
        mind = _kept_mind(
            threading.get_ident(), self.player, max(game.sizes), state.defence != "none", game.scenario.aim
        )
        turn = Turn.first(
            side, game.battle.view(BATTLE), positions, state._ledger.bits if self.bits is None else self.bits
        )
        mind.take(turn)
        state._ledger.steps += int(turn.nodes[0])
        pairs = zip(positions["orders"][0, side].tolist(), state.legal_orders(), strict=False)
        return tuple(
            None if legal == (None,) else "defend" if order == DEFEND else order for order, legal in pairs
        ), mind


@functools.lru_cache(16)
def _kept_mind(thread: int, player: Player, size: int, defensive: bool, aim: str) -> Mind:
    """A mind's memory takes longer to set up than a quick decision does, so each thread keeps its last few."""
    return _built_in_mind(complete(player, 200_000, size, defensive, aim == "free"), size)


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
