"""The built-in players' settings, and asking one for its orders.

Each family of players has a kernel of its own, so that numba compiles only the ones that are used. A kernel decides
for many games in one call, since the call itself holds the GIL.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from combatlab.abstract_combat.players.linear_program import linear_program
from combatlab.abstract_combat.players.moves import MAX_FREE_AIM_UNITS, MAX_SEARCH_UNITS, MAX_TOP_N, give_orders
from combatlab.abstract_combat.players.ranking import EVALUATIONS, worth_table
from combatlab.abstract_combat.players.search import (
    COUNTS,
    MAX_DEPTH,
    PENALTIES,
    SCHEDULES,
    SEARCH,
    Search,
    alpha_beta,
    monte_carlo,
    select_candidates,
)
from combatlab.abstract_combat.rules.combat import Battle, Position, copy_position, random_orders
from combatlab.lab.checked import Switch, checked, one_of, whole
from combatlab.lab.errors import InputError
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame, draw

PAPER_PLAYERS = ("RAB", "AB", "MC", "LP", "RAND")
SCRIPTS = ("WEAKEST", "VALUE", "NOK", "GUARD")
PLAYERS = (*PAPER_PLAYERS, "NET", "EQ", "MCTS", "PGS", *SCRIPTS)
ANY_SIZE = ("RAND", "PGS", *SCRIPTS)
NO_BUDGET = ("LP", "RAND", *SCRIPTS)

MAX_NODES = 1_000_000_000


@checked
class Player:
    """A built-in player with settings of its own. A name alone, such as "RAB", stands for the defaults.

    nodes: its budget for one move; None takes that of the match. LP, RAND and the scripts have no use for it.
    top_n: how many moves it searches in a position; None takes the paper's number for the teams and the defence.
    evaluation: "sqrt" (the paper's function 2) or "linear" (function 1).
    stick: never to re-aim while the target lives, and to search as if the enemy did the same.
    samples: RAB searches each move this many times for each round of depth.
    depth: the most rounds that AB, RAB, EQ and NET look ahead, however large the budget.
    penalty: what RAB and MC take off the mean of a move's samples: their standard "deviation", as in the paper, the
        mean's standard "error", or "none".
    count: the nodes of AB, RAB and MC: the positions "entered", or also each move that is "ranked" beforehand.
    schedule: what RAB must have finished at a depth before that depth decides: one "pass", which samples every move
        once; the whole "depth", with all its samples; or one "move". For AB the first two are the same.
    """

    name: Annotated[str, one_of("player", PLAYERS)]
    nodes: Annotated[int, whole(1, MAX_NODES)] | None = None
    top_n: Annotated[int, whole(1, MAX_TOP_N)] | None = None
    evaluation: Annotated[str, one_of("evaluation", EVALUATIONS)] = "sqrt"
    stick: Switch = False
    samples: Annotated[int, whole(1, 1000)] = 2
    depth: Annotated[int, whole(1, MAX_DEPTH)] = MAX_DEPTH
    penalty: Annotated[str, one_of("penalty", PENALTIES)] = PENALTIES[0]
    count: Annotated[str, one_of("count", COUNTS)] = COUNTS[0]
    schedule: Annotated[str, one_of("schedule", SCHEDULES)] = SCHEDULES[0]

    def __post_init__(self) -> None:
        if self.stick and self.name not in PAPER_PLAYERS:
            raise InputError(f"stick is for the paper's players, {', '.join(PAPER_PLAYERS)}, not for {self.name}")


def complete(player: Player | str, nodes: int, size: int, defensive: bool, free_aim: bool = False) -> Player:
    """The player with nothing left to default, for teams of at most `size` units."""
    player = player if isinstance(player, Player) else Player(player)
    most, when = (MAX_FREE_AIM_UNITS, " when first shots need no aim") if free_aim else (MAX_SEARCH_UNITS, "")
    if size > most and player.name not in ANY_SIZE:
        raise InputError(f"{player.name} lists every move, so it takes at most {most} units a side{when}, not {size}")
    top_n = (20 if defensive else 10) if size <= 3 else (60 if defensive else 40)
    return replace(player, nodes=player.nodes or nodes, top_n=player.top_n or top_n)


class Turn(NamedTuple):
    """One side's turn in those of a batch of games that are listed in `games`. The other arrays cover the batch."""

    side: int
    games: np.ndarray
    battles: np.ndarray
    positions: np.ndarray  # receives the side's orders
    random: np.ndarray  # the state of the player's generator
    nodes: np.ndarray  # grows by the nodes that the player uses
    depths: np.ndarray  # receives the rounds that it looked ahead
    quiet: np.ndarray  # the rounds in a row without damage, which only a user's player is told

    @classmethod
    def first(cls, side: int, battles: np.ndarray, positions: np.ndarray, seeds: np.ndarray) -> "Turn":
        count = len(battles)
        return cls(side, np.arange(count), battles, positions, seeds, *np.zeros((3, count), np.int64))


class TakesTurns(Protocol):
    def take(self, turn: Turn) -> None: ...


class Mind:
    """A built-in player with its working memory. Each thread needs its own."""

    record = SEARCH

    def __init__(self, player: Player, size: int) -> None:
        self.name = player.name
        self.search = search = np.zeros(1, self.record)[0]
        search["budget"], search["top_n"], search["samples"] = player.nodes, player.top_n, player.samples
        search["max_depth"], search["penalty"] = player.depth, PENALTIES.index(player.penalty)
        search["counts_ranked"], search["schedule"] = COUNTS.index(player.count), SCHEDULES.index(player.schedule)
        search["scorer"]["stick"] = player.stick
        search["scorer"]["worth"] = worth_table(player.evaluation)
        self._kernel, self._memory = self._equip(player.name, size)

    def _equip(self, name: str, size: int) -> tuple[Any, Any]:
        """The player's kernel, and what it needs besides `search`."""
        if name == "LP":
            most_moves = max(3, size + 1 if size <= MAX_FREE_AIM_UNITS else 0) ** size
            return _linear_program_turn, MatrixGame.empty(most_moves)
        return {"MC": _monte_carlo_turn, "RAND": _random_turn}.get(name, _alpha_beta_turn), name == "RAB"

    def take(self, turn: Turn) -> None:
        """Give the orders of `turn.side`, without a look at the enemy's."""
        self._kernel(turn, self.search, self._memory)


def in_each_game(function: Callable[[Battle, Position, Search, Any], None]) -> Callable[[Turn, Search, Any], None]:
    """Compile a function that gives the orders of `search.side` in one position into a kernel that takes a `Turn`."""
    decide = kernel(function)  # not `forceinline`: all that it calls would inherit that, and take minutes to compile

    @kernel
    def take(turn: Turn, search: Search, memory: Any) -> None:
        for game in turn.games:
            heed_interrupt()
            search.side, search.depth, search.nodes, search.random[0] = turn.side, 0, 0, turn.random[game]
            copy_position(turn.battles[game], turn.positions[game], search.positions[0])
            decide(turn.battles[game], turn.positions[game], search, memory)
            # A search notices that it has run out of nodes only at its next step, and that step is not used.
            turn.nodes[game] += min(search.nodes, search.budget)
            turn.random[game], turn.depths[game] = search.random[0], search.depth

    return take


@in_each_game
def _alpha_beta_turn(battle: Battle, position: Position, search: Search, randomised: bool) -> None:
    choice = alpha_beta(battle, search, randomised) if select_candidates(battle, search) > 1 else 0
    give_orders(battle, position, search.side, search.plies[0].ranking.moves[choice])


@in_each_game
def _monte_carlo_turn(battle: Battle, position: Position, search: Search, _: bool) -> None:
    choice = monte_carlo(battle, search) if select_candidates(battle, search) > 1 else 0
    give_orders(battle, position, search.side, search.plies[0].ranking.moves[choice])


@in_each_game
def _linear_program_turn(battle: Battle, position: Position, search: Search, matrix: MatrixGame) -> None:
    linear_program(battle, search, matrix)
    draw_orders(battle, position, search)
    search.budget = search.nodes  # it keeps to none, so all its nodes count


@in_each_game
def _random_turn(battle: Battle, position: Position, search: Search, _: bool) -> None:
    random_orders(battle, position, search.side, search.scorer.stick, search.living, search.random)


@kernel
def draw_orders(battle: Battle, position: Position, search: Search) -> None:
    mix = search.mix
    give_orders(battle, position, search.side, mix.moves[draw(mix.chances, mix.count, search.random)])
