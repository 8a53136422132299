"""The players: their settings, and the kernel that asks any of them for its orders."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from combatlab.abstract_combat.evaluation import EVALUATIONS, worth_table
from combatlab.abstract_combat.linear_program import linear_program
from combatlab.abstract_combat.matrix_game import MatrixGame
from combatlab.abstract_combat.monte_carlo import monte_carlo, random_orders
from combatlab.abstract_combat.moves import MAX_SEARCH_UNITS, MAX_TOP_N, give_orders
from combatlab.abstract_combat.rules import Battle, Position, copy_position
from combatlab.abstract_combat.search import (
    MAX_DEPTH,
    SEARCH,
    Search,
    alpha_beta,
    randomised_alpha_beta,
    select_candidates,
)
from combatlab.lab.errors import InputError, check_choice, check_integer
from combatlab.lab.jit import kernel

PAPER_PLAYERS = ("RAB", "AB", "MC", "LP", "RAND")
PLAYERS = PAPER_PLAYERS
RAB, AB, MC, LP, RAND = range(len(PLAYERS))

MAX_NODES = 1_000_000_000


@dataclass(frozen=True)
class Player:
    """A built-in player with settings of its own. A name alone, such as "RAB", stands for the defaults.

    nodes: its budget for one move; None takes that of the match. LP and RAND have no use for it.
    top_n: how many moves it searches in a position; None takes the paper's number for the teams and the defence.
    evaluation: "sqrt" (the paper's function 2) or "linear" (function 1).
    stick: never to re-aim while the target lives, and to search as if the enemy did the same.
    samples: RAB searches each move this many times for each round of depth.
    depth: the most rounds that AB and RAB look ahead, however large the budget.
    """

    name: str
    nodes: int | None = None
    top_n: int | None = None
    evaluation: str = "sqrt"
    stick: bool = False
    samples: int = 2
    depth: int = MAX_DEPTH

    def __post_init__(self) -> None:
        if not isinstance(self.stick, bool | np.bool_):
            raise InputError(f"stick must be True or False, not {self.stick!r}")
        checked = {
            "name": check_choice("player", self.name, PLAYERS),
            "nodes": None if self.nodes is None else check_integer("nodes", self.nodes, 1, MAX_NODES),
            "top_n": None if self.top_n is None else check_integer("top_n", self.top_n, 1, MAX_TOP_N),
            "evaluation": check_choice("evaluation", self.evaluation, EVALUATIONS),
            "samples": check_integer("samples", self.samples, 1, 1000),
            "depth": check_integer("depth", self.depth, 1, MAX_DEPTH),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def complete(player: Player | str, nodes: int, size: int, defensive: bool) -> Player:
    """The player with nothing left to default, for teams of at most `size` units."""
    player = player if isinstance(player, Player) else Player(player)
    if size > MAX_SEARCH_UNITS and player.name != "RAND":
        raise InputError(
            f"{player.name} lists every move, so it takes at most {MAX_SEARCH_UNITS} units a side, not {size}"
        )
    top_n = (20 if defensive else 10) if size <= 3 else (60 if defensive else 40)
    return replace(player, nodes=player.nodes or nodes, top_n=player.top_n or top_n)


class Mind(NamedTuple):
    """A player as the kernels see it. Each thread needs its own."""

    kind: int
    search: Search
    matrix: MatrixGame

    @classmethod
    def of(cls, player: Player, size: int) -> "Mind":
        search = np.zeros(1, SEARCH)[0]
        search["budget"], search["top_n"], search["samples"] = player.nodes, player.top_n, player.samples
        search["max_depth"] = player.depth
        search["scorer"]["stick"] = player.stick
        search["scorer"]["worth"] = worth_table(player.evaluation)
        return cls(PLAYERS.index(player.name), search, MatrixGame.empty(3**size if player.name == "LP" else 1))


@kernel
def decide(mind: Mind, battle: Battle, position: Position, side: int) -> int:
    """Set the orders of `side` in `position`, without a look at the enemy's. Returns the nodes that it took."""
    search = mind.search
    search.side, search.depth, search.nodes = side, 0, 0
    if mind.kind == RAND:
        random_orders(battle, position, side, search)
        return 0
    copy_position(battle, position, search.positions[0])
    if mind.kind == LP:
        give_orders(battle, position, side, linear_program(battle, search, mind.matrix))
        return search.nodes

    select_candidates(battle, search)
    candidates = search.plies[0].ranking
    if candidates.count == 1:
        choice = 0
    elif mind.kind == AB:
        choice = alpha_beta(battle, search)
    elif mind.kind == RAB:
        choice = randomised_alpha_beta(battle, search)
    else:
        choice = monte_carlo(battle, search)
    give_orders(battle, position, side, candidates.moves[choice])
    return min(search.nodes, search.budget)  # a search notices at its next step that it has run out
