"""The built-in players and their settings."""

from dataclasses import replace
from typing import Annotated

from combatlab.abstract_combat.players.evaluation import EVALUATIONS
from combatlab.abstract_combat.players.moves import MAX_FREE_AIM_UNITS, MAX_SEARCH_UNITS, MAX_TOP_N
from combatlab.abstract_combat.players.search import COUNTS, MAX_DEPTH, PENALTIES, SCHEDULES
from combatlab.lab.checked import Switch, checked, one_of, whole
from combatlab.lab.errors import InputError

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
