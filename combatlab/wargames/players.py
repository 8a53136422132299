"""The players (WAR agents, the random player and tree search), and the loop in which two of them play a game."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from combatlab.lab.errors import check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.seeds import RandomState, below
from combatlab.wargames import documents
from combatlab.wargames.advisors import OUTLOOK, war_action
from combatlab.wargames.rules import (
    MOVES,
    NOBODY,
    ONGOING,
    STATE,
    Record,
    act,
    can_attack,
    find_moves,
    new,
    set_up,
    signed,
)
from combatlab.wargames.search import Tree, new_tree, search_action
from combatlab.wargames.weights import ADVISORS, AGENTS, Agent, load_agent

MAX_PLAYOUTS = 1_000_000


@dataclass(frozen=True)
class Random:
    """Each piece goes to any cell that it can reach, and attacks any enemy in range there."""

    name: str = "RANDOM"


@dataclass(frozen=True)
class Search:
    """Monte Carlo tree search, with `playouts` for each piece's action, which follow the agent `guide`."""

    playouts: int = 100
    guide: Agent | str | Path = "AGENT1"

    def __post_init__(self) -> None:
        object.__setattr__(self, "playouts", check_integer("playouts", self.playouts, 1, MAX_PLAYOUTS))
        object.__setattr__(self, "guide", load_agent(self.guide))

    @property
    def name(self) -> str:
        return f"MCTS({self.playouts}, {load_agent(self.guide).name})"


Player = Agent | Random | Search
PlayerLike = Player | str | Path

_BY_NAME: dict[str, type[Random] | type[Search]] = {"RANDOM": Random, "MCTS": Search}

# To the kernels a player is a row of numbers: its weights, and then its playouts or one of these.
_METHOD = len(ADVISORS)
_WAR, _RANDOM = 0, -1


def load_player(player: PlayerLike) -> Player:
    """RANDOM, MCTS or a shipped agent by name, or the agent in a weights file."""
    if isinstance(player, Agent | Random | Search):
        return player
    if isinstance(player, str) and player.strip().upper() in _BY_NAME:
        return _BY_NAME[player.strip().upper()]()
    return load_agent(documents.locate("player", player, AGENTS, also=_BY_NAME))


def encode(*players: Player) -> NDArray[np.int64]:
    rows = np.zeros((len(players), _METHOD + 1), dtype=np.int64)
    for row, player in zip(rows, players, strict=True):
        if isinstance(player, Search):
            row[:] = *load_agent(player.guide).weights, player.playouts
        elif isinstance(player, Agent):
            row[:] = *player.weights, _WAR
        else:
            row[_METHOD] = _RANDOM
    return rows


def encode_weights(weights: NDArray[np.int64]) -> NDArray[np.int64]:
    """`encode` for WAR agents that are only rows of weights."""
    rows = np.full((len(weights), _METHOD + 1), _WAR, dtype=np.int64)
    rows[:, :_METHOD] = weights
    return rows


def most_playouts(players: NDArray[np.int64]) -> int:
    return int(players[:, _METHOD].max(initial=0))


def rolls_dice(players: NDArray[np.int64]) -> bool:
    """Whether any of them plays at random. Search does not: its only chance is that of the game's own dice."""
    return _RANDOM in players[:, _METHOD]


class Table(NamedTuple):
    """The memory that a game is played in. `states[0]` is the position, and all the rest is scratch."""

    states: NDArray[np.void]
    moves: Record
    outlook: Record
    tree: Tree


def new_table(players: NDArray[np.int64] | None = None) -> Table:
    """A table with room for the searches of these encoded players."""
    playouts = 0 if players is None else most_playouts(players)
    return Table(np.zeros(2, STATE), new(MOVES), new(OUTLOOK), new_tree(playouts))


@kernel
def random_action(rules: Record, state: Record, moves: Record, attacks: bool, random: RandomState) -> tuple[int, int]:
    piece, side = state.piece, state.ply & 1
    count = find_moves(rules, state, piece, moves)
    # Counting in the order of the cells' numbers keeps the game independent of the order in which they were found.
    rank, cell = below(random, count), 0
    for index in range(count):
        cell, lower = moves.cell[index], 0
        for other in range(count):
            lower += moves.cell[other] < cell
        if lower == rank:
            break
    target, targets = NOBODY, 0
    if attacks:
        for enemy in range(signed(rules.army[1 - side]), rules.army[2 - side]):
            if can_attack(rules, state, piece, cell, enemy):
                targets += 1
                if below(random, targets) == 0:
                    target = enemy
    return cell, target


@kernel
def choose(
    rules: Record, table: Table, player: NDArray[np.int64], opening: int, random: RandomState
) -> tuple[int, int]:
    """The cell and target for the acting piece. For the first `opening` turns, pieces move at random and hold fire."""
    state: Record = table.states[0]
    opened = state.ply >= 2 * opening
    if not opened or player[_METHOD] == _RANDOM:
        return random_action(rules, state, table.moves, opened, random)
    if player[_METHOD] == _WAR:
        return war_action(rules, state, player, table.moves, table.outlook)
    return search_action(rules, table.states, player, player[_METHOD], table.moves, table.outlook, table.tree, random)


@kernel
def play(
    rules: Record, table: Table, first: NDArray[np.int64], second: NDArray[np.int64], opening: int, random: RandomState
) -> None:
    """Play a game from its setup to its end, which is left in `table.states[0]`."""
    state: Record = table.states[0]
    set_up(rules, state)
    while state.ending == ONGOING:
        cell, target = choose(rules, table, second if state.ply & 1 else first, opening, random)
        act(rules, state, cell, target, random)
