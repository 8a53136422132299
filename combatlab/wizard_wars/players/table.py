"""The players by name, and a table at which they play one game after another.

Each kind of player has a kernel of its own, which is compiled when a game first needs it.
"""

import mmap
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from combatlab.lab.interrupts import heed_interrupt
from combatlab.wizard_wars.players import author_search, mcts, seat
from combatlab.wizard_wars.players.seat import HEURISTICS, Log, seated
from combatlab.wizard_wars.rules.state import DRAW, MAX_ARMY, UNDECIDED, Records
from combatlab.wizard_wars.rules.units import LIMITS, Placed, Rules, set_up

PAPER_CALLS = 4000  # about what 300 ms bought in the paper's framework
MAX_CALLS = 1_000_000

_OURS = {"greedy": seat.GREEDY, "script": seat.SCRIPT, "random": seat.RANDOM, "strong": seat.STRONG}
PLAYERS = (*HEURISTICS, *_OURS)
# A heuristic's name stands for one of these searches: as the paper's text describes it, or as the author's code has it.
SEARCHES = {"paper": seat.MCTS, "author": seat.AUTHOR_SEARCH}
# What a search expects of its opponent, and what `script` does. The first two are readings of the paper's text.
OPPONENT_MODELS = ("weakest", "opportunist", "author")
FAULTS = {
    "first_child": seat.FIRST_CHILD,
    "few_attack": seat.FEW_ATTACK,
    "own_goal": seat.OWN_GOAL,
    "retreat": seat.RETREAT,
}
LONGEST_TURN = MAX_ARMY * (LIMITS["movement"][1] + 8) + 1  # each unit takes its steps, attacks and casts
_NO_LIMIT = 2**62


class Player(NamedTuple):
    name: str
    calls: int = PAPER_CALLS  # forward-model calls for each decision of a search
    opponent_model: str = "weakest"
    search: str = "paper"
    mended: tuple[str, ...] = ()  # faults of the author's search and script
    strict: bool = False  # never to pass its calls

    def record(self) -> tuple[Any, ...]:
        kind = _OURS[self.name] if self.name in _OURS else SEARCHES[self.search]
        mended = sum(FAULTS[fault] for fault in set(self.mended))
        weights = HEURISTICS.get(self.name, HEURISTICS["balanced"])
        return kind, self.calls, self.strict, OPPONENT_MODELS.index(self.opponent_model), mended, weights, 0, 0


@lru_cache(256)
def _seats(*players: Player) -> Any:
    """Their records as bytes, which are quicker to copy."""
    return np.array([player.record() for player in players], seat.SEAT).view(np.uint8)


class Outcome(NamedTuple):
    result: float  # for the first player
    rounds: int
    actions: int
    calls: int  # spent by both players on their decisions


class Table:
    """The memory that games need. Each thread takes its own."""

    def __init__(self, logged_actions: int = 0) -> None:
        self.log: Log = np.zeros((logged_actions, len(seat.LOGGED)), np.int64)  # of the last game
        self.calls = [0, 0]  # of each seat in the last game
        self._seated: dict[int, Callable[..., int]] = {}
        self._planned: list[list[int]] = []  # what is left of the turn that `decide` last planned

    def play(self, rules: Rules, pieces: Placed, players: Sequence[Player], seed: int) -> Outcome:
        states, setups = set_up(rules, pieces)
        seats = _seats(*players).copy().view(seat.SEAT)
        rng, kinds, actions = np.array([seed], np.uint64), seats["kind"].tolist(), 0
        outcomes, to_move = states["outcome"], states["player"]
        heed_interrupt()
        while outcomes[0] == UNDECIDED:
            actions = self._act(kinds[to_move[0]], states, setups, seats, self.log, actions, _NO_LIMIT, rng)
        result = 0.5 if outcomes[0] == DRAW else 1.0 - int(outcomes[0])
        self.calls = seats["calls"].tolist()
        return Outcome(result, int(states["round"][0]), actions, sum(self.calls))

    def decide(
        self, states: Records, setups: Records, player: Player, seed: int, again: bool = False
    ) -> tuple[tuple[int, int, int], int]:
        """The action that `player` takes in `states[0]`, as (kind, unit, square), and the calls spent on it.

        `again` says that this table's last decision, in this turn, led to this position, so that a search can go on.
        """
        seats = _seats(player, player).copy().view(seat.SEAT)
        if not (again and self._planned):
            log, rng = np.empty((LONGEST_TURN, len(seat.LOGGED)), np.int64), np.array([seed], np.uint64)
            seats["resumes"] = again
            count = self._act(seats["kind"].item(0), states[[0, 0]], setups, seats, log, 0, 1, rng)
            self._planned = log[:count, :3].tolist()
        kind, unit, square = self._planned.pop(0)
        return (kind, unit, square), int(seats["calls"].sum())

    def _act(self, kind: int, *game: Any) -> int:
        if kind not in self._seated:
            play, memory = _kernel_for(kind)
            # Fresh pages are taken only as they are touched, and records that start on a cache line are quick to copy.
            pages = mmap.mmap(-1, memory.itemsize, access=mmap.ACCESS_COPY)
            self._seated[kind] = partial(play, np.frombuffer(pages, memory))
        return self._seated[kind](*game)


def _kernel_for(kind: int) -> tuple[Callable[..., int], np.dtype[np.void]]:
    """The `seated` kernel for this kind of player, and the memory that it needs."""
    if kind == seat.AUTHOR_SEARCH:
        return seated(author_search.play, kind), author_search.MEMORY
    if kind == seat.MCTS:
        return seated(mcts.play, kind), mcts.MEMORY
    from combatlab.wizard_wars.players import extra

    if kind in (seat.GREEDY, seat.RANDOM):
        return seated(extra.play_simply, seat.GREEDY, seat.RANDOM), extra.MEMORY
    return seated(extra.play_strong if kind == seat.STRONG else extra.play_script, kind), extra.MEMORY
