"""Every kind of player, the paper's and ours: by name, and as the kernels take them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.model import Ledger, OwnPlayer, name_of
from combatlab.lab.seeds import MAX_SEED, RandomState
from combatlab.wargames.players.advisors import OUTLOOK, war_action
from combatlab.wargames.players.extra.search import Search, new_tree, search_action
from combatlab.wargames.players.table import METHOD, RANDOM, WAR, Random, new_table, random_action
from combatlab.wargames.players.weights import AGENTS, Agent, load_agent
from combatlab.wargames.rules import documents
from combatlab.wargames.rules.engine import MOVES, NOBODY, Record, new
from combatlab.wargames.rules.position import Action, Position


@dataclass(frozen=True)
class Own:
    """A user's function from a position to an action."""

    function: OwnPlayer

    @property
    def name(self) -> str:
        return name_of(self.function)


Player = Agent | Random | Search | Own
PlayerLike = Player | OwnPlayer | str | Path

_BY_NAME: dict[str, type[Random] | type[Search]] = {"RANDOM": Random, "MCTS": Search}


def load_player(player: PlayerLike) -> Player:
    """RANDOM, MCTS or a shipped agent by name, the agent in a weights file, or a function."""
    if isinstance(player, Player):
        return player
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class: make a player of it, as in {player.__name__}()")
    if callable(player):
        return Own(player)
    if isinstance(player, str) and player.strip().upper() in _BY_NAME:
        return _BY_NAME[player.strip().upper()]()
    return load_agent(documents.locate("player", player, AGENTS, also=_BY_NAME))


def encode(*players: Player) -> NDArray[np.int64]:
    rows = np.zeros((len(players), METHOD + 1), dtype=np.int64)
    for row, player in zip(rows, players, strict=True):
        if isinstance(player, Search):
            row[:] = *load_agent(player.guide).weights, player.playouts
        elif isinstance(player, Agent):
            row[:] = *player.weights, WAR
        elif isinstance(player, Random):
            row[METHOD] = RANDOM
    return rows


def most_playouts(players: NDArray[np.int64]) -> int:
    return int(players[:, METHOD].max(initial=0))


def rolls_dice(players: NDArray[np.int64]) -> bool:
    """Whether any of them plays at random. Search does not: its only chance is that of the game's own dice."""
    return RANDOM in players[:, METHOD]


def decide(rules: Record, state: Record, player: NDArray[np.int64], random: RandomState) -> tuple[int, int, int]:
    """An encoded player's cell and target for the acting piece, and the steps that it took to look ahead."""
    if player[METHOD] == WAR:
        return *war_action(rules, state, player, new(MOVES), new(OUTLOOK)), 0
    if player[METHOD] == RANDOM:
        return *random_action(rules, state, new(MOVES), True, random), 0
    (states, moves, outlook), playouts = new_table(), int(player[METHOD])
    states[0] = state
    return search_action(rules, states, player, playouts, moves, outlook, new_tree(playouts), random)


class BuiltIn:
    """A built-in player as a function from a position to an action."""

    def __init__(self, player: Player, seed: int | None = None) -> None:
        if isinstance(player, Own):
            raise InputError(f"{player.name} is a function already: call it as it is")
        self.__name__, self._row = player.name, encode(player)[0]
        self._luck = None if seed is None else Ledger(check_integer("seed", seed, 0, MAX_SEED))

    def __call__(self, position: Position) -> Action:
        if not isinstance(position, Position):
            raise InputError(f"{self.__name__} plays war games: give it a position from new_game, not {position!r:.40}")
        if position.result is not None:
            raise InputError("the game is over in this position: choose an earlier step")
        state, ledger = position.state, position._ledger
        cell, target, steps = decide(position._arena.rules, state, self._row, (self._luck or ledger).bits)
        ledger.steps += steps
        return position.cell(cell), None if target == NOBODY else position.cell(state["cell"][target])

    def __repr__(self) -> str:
        return f"built_in({self.__name__!r})"
