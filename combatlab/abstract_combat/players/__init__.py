"""The built-in players' settings, and asking one for its orders. The paper's are in `search`, and ours in `extra`.

Each family of players has a kernel of its own, so that numba compiles only the ones that are used. A kernel decides
for many games in one call, since the call itself holds the GIL.
"""

import functools
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from combatlab.abstract_combat.players import search as paper_players
from combatlab.abstract_combat.players.ranking import EVALUATIONS, MAX_SEARCH_UNITS, MAX_TOP_N, worth_table
from combatlab.abstract_combat.players.search import COUNTS, MAX_DEPTH, PENALTIES, SCHEDULES, Search
from combatlab.abstract_combat.rules.combat import Battle, blank, copy_position
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.lab.checked import Switch, checked, one_of, whole
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.matrix_game import MatrixGame
from combatlab.lab.model import OwnPlayer

PAPER_PLAYERS = ("RAB", "AB", "MC", "LP", "RAND")
SCRIPTS = ("WEAKEST", "VALUE", "NOK", "GUARD")
PLAYERS = (*PAPER_PLAYERS, "NET", "EQ", "MCTS", "PGS", *SCRIPTS)
ANY_SIZE = ("RAND", "PGS", *SCRIPTS)
NO_BUDGET = ("LP", "RAND", *SCRIPTS)

NODES, MAX_NODES = 200_000, 1_000_000_000  # the first is the paper's largest budget
MAX_FREE_AIM_UNITS = 4  # a shot that needs no aim is a distinct order for each enemy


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


AnyPlayer = Player | str | OwnPlayer


def as_player(player: Player | str) -> Player:
    return player if isinstance(player, Player) else Player(player)


def complete(player: Player | str, scenario: Scenario, nodes: int = NODES) -> Player:
    """The player with nothing left to default. It is refused if the teams are too large for it."""
    player, size, nodes = as_player(player), scenario.size, check_integer("nodes", nodes, 1, MAX_NODES)
    most = MAX_FREE_AIM_UNITS if scenario.aim == "free" else MAX_SEARCH_UNITS
    if size > most and player.name not in ANY_SIZE:
        when = " when first shots need no aim" if scenario.aim == "free" else ""
        raise InputError(f"{player.name} lists every move, so it takes at most {most} units a side{when}, not {size}")
    plain, defensive = (10, 20) if size <= 3 else (40, 60)
    top_n = plain if scenario.defence == "none" else defensive
    return replace(player, nodes=player.nodes or nodes, top_n=player.top_n or top_n)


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


class Turn(NamedTuple):
    """One side's turn in a batch of games, of which those that are over are passed by."""

    side: int
    battles: np.ndarray
    positions: np.ndarray  # receives the side's orders
    random: np.ndarray  # the state of the player's generator
    nodes: np.ndarray  # grows by the nodes that the player uses
    depths: np.ndarray  # receives the rounds that it looked ahead

    @classmethod
    def first(cls, side: int, battles: np.ndarray, positions: np.ndarray, seeds: np.ndarray) -> "Turn":
        return cls(side, battles, positions, seeds, *np.zeros((2, len(battles)), np.int64))


class Mind:
    """A built-in player with its working memory. Each thread needs its own."""

    def __init__(self, player: Player | str, scenario: Scenario, nodes: int = NODES) -> None:
        player = complete(player, scenario, nodes)
        decide, search, self._memory = _equipment(player.name, scenario.size)
        search["budget"], search["top_n"], search["samples"] = player.nodes, player.top_n, player.samples
        search["max_depth"], search["penalty"] = player.depth, PENALTIES.index(player.penalty)
        search["counts_ranked"], search["schedule"] = COUNTS.index(player.count), SCHEDULES.index(player.schedule)
        search["scorer"]["stick"], search["scorer"]["worth"] = player.stick, worth_table(player.evaluation)
        self.name, self.search, self._kernel = player.name, search, _in_each_game(decide)

    def take(self, turn: Turn) -> None:
        """Give the orders of `turn.side`, without a look at the enemy's."""
        self._kernel(turn, self.search, self._memory)


def _equipment(name: str, size: int) -> tuple[Any, Search, Any]:
    """A player's kernel, its search record, and what else the kernel takes."""
    if name == "LP":
        most_moves = max(3, size + 1 if size <= MAX_FREE_AIM_UNITS else 0) ** size
        return paper_players.linear_program, blank(paper_players.SEARCH), MatrixGame.empty(most_moves)
    if name in PAPER_PLAYERS:
        decide = {"MC": paper_players.monte_carlo, "RAND": paper_players.at_random}.get(name, paper_players.alpha_beta)
        return decide, blank(paper_players.SEARCH), name == "RAB"
    from combatlab.abstract_combat.players.extra import equilibrium, network, regret_matching, scripts

    if name in SCRIPTS:
        return scripts.follow_script, blank(scripts.PLAYOUT_SEARCH), SCRIPTS.index(name)
    if name == "PGS":
        return scripts.portfolio_greedy_search, blank(scripts.PLAYOUT_SEARCH), None
    if name == "MCTS":
        return regret_matching.regret_matching, blank(scripts.PLAYOUT_SEARCH), blank(regret_matching.TREE)
    return equilibrium.equilibrium_search, *equilibrium.equipment(network.trained_weights() if name == "NET" else None)


@functools.cache
def _in_each_game(decide: Callable[[Battle, Search, Any], None]) -> Callable[[Turn, Search, Any], None]:
    """From a player's kernel, one that takes a whole `Turn`."""

    @kernel
    def take(turn: Turn, search: Search, memory: Any) -> None:
        for game in range(len(turn.battles)):
            battle, position, root = turn.battles[game], turn.positions[game], search.positions[0]
            if position.quiet == battle.patience:
                continue
            heed_interrupt()
            search.side, search.depth, search.nodes, search.random[0] = turn.side, 0, 0, turn.random[game]
            copy_position(battle, position, root)
            decide(battle, search, memory)
            for unit in range(battle.size[turn.side]):
                position.orders[turn.side, unit] = root.orders[turn.side, unit]
            # A search notices that it has run out of nodes only at its next step, and that step is not used.
            turn.nodes[game] += min(search.nodes, search.budget)
            turn.random[game], turn.depths[game] = search.random[0], search.depth

    return take
