"""Every kind of player, the paper's and ours: by name, and as the kernels take them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from combatlab.wargames.players.extra.search import Search
from combatlab.wargames.players.table import METHOD, RANDOM, WAR, Random
from combatlab.wargames.players.weights import AGENTS, Agent, load_agent
from combatlab.wargames.rules import documents

Player = Agent | Random | Search
PlayerLike = Player | str | Path

_BY_NAME: dict[str, type[Random] | type[Search]] = {"RANDOM": Random, "MCTS": Search}


def load_player(player: PlayerLike) -> Player:
    """RANDOM, MCTS or a shipped agent by name, or the agent in a weights file."""
    if isinstance(player, Agent | Random | Search):
        return player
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
        else:
            row[METHOD] = RANDOM
    return rows


def most_playouts(players: NDArray[np.int64]) -> int:
    return int(players[:, METHOD].max(initial=0))


def rolls_dice(players: NDArray[np.int64]) -> bool:
    """Whether any of them plays at random. Search does not: its only chance is that of the game's own dice."""
    return RANDOM in players[:, METHOD]
