"""Beyond the paper: solving a battle exactly."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.abstract_combat.games import first_turns
from combatlab.abstract_combat.model import Move, readable_move
from combatlab.abstract_combat.players.moves import give_orders
from combatlab.abstract_combat.players.ranking import EVALUATIONS, VALUE_SCALE, all_moves, evaluate, worth_table
from combatlab.abstract_combat.players.roster import mind_for
from combatlab.abstract_combat.players.turns import TakesTurns, Turn
from combatlab.abstract_combat.rules.combat import PATIENCE, Battle, Position, advance, new_position
from combatlab.abstract_combat.rules.scenario import Scenario, Team
from combatlab.abstract_combat.solver import induction
from combatlab.abstract_combat.solver.states import MAX_SOLVER_UNITS, doubled, equip
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import simulation
from combatlab.lab.matrix_game import MatrixGame
from combatlab.lab.seeds import game_seeds

_TOLERANCE = 1e-7


class TooLargeError(InputError):
    """A battle that cannot be solved within the limits given."""


class Solution(NamedTuple):
    """`value` is the first player's win ratio under perfect play, from 0 to 1. A strategy gives the chance of each
    first move, which has an order for each unit. `states` were entered in the table on the way.
    """

    value: float
    first_strategy: dict[Move, float]
    second_strategy: dict[Move, float]
    states: int


def solve(
    team: Team = "3v3",
    defence: str = "none",
    game: int = 0,
    seed: int = 0,
    *,
    second_team: Team | None = None,
    defend_rule: str = "weapon",
    patience: int = PATIENCE,
    memory: int = 1000,
) -> Solution:
    """Solve the start of game number `game` of `play_games`, for at most four units a side.

    Play could go on for ever, so `patience` rounds in a row without damage are a draw, as in `play_games`.
    The table of states may take `memory` megabytes; a battle that needs more raises an InputError.
    """
    battle, position = Scenario.checked(team, second_team, defence, defend_rule).start(seed, game)
    return Solver(battle, patience, memory).solution(position)


class Solver:
    """Exact values of the positions of one battle; what it learns from one helps with the next."""

    def __init__(self, battle: Battle, patience: int = PATIENCE, memory: int = 1000) -> None:
        if (size := int(battle["size"].max())) > MAX_SOLVER_UNITS:
            raise TooLargeError(f"the solver takes at most {MAX_SOLVER_UNITS} units a side, not {size}")
        self.battle, self.memory = battle, check_integer("memory (in MB)", memory, 1, 1_000_000)
        self._table = np.zeros(1 << 12, induction.ENTRY)
        self._game = MatrixGame.empty((size + 1) ** size)
        self._work = work = np.zeros(1, induction.WORK)[0]
        work["patience"] = self.patience = check_integer("patience", patience, 1, 100)
        work["symmetric"] = all(np.array_equal(*battle[field]) for field in ("size", "attack", "cooldown"))
        equip(battle, work["plan"], work["scorer"])

    @property
    def states(self) -> int:
        return int(self._work["entries"])

    def value(self, position: Position, quiet: int = 0) -> float:
        """The value for side 0, from -1 to 1, after `quiet` rounds without damage."""
        return self._run(position, quiet, induction.solve_state, self._game, False)

    def bounds(self, position: Position, quiet: int = 0) -> tuple[float, float]:
        """The two serialised values for side 0: when it must announce its moves, and when its enemy must."""
        return self._run(position, quiet, induction.guarantee, 0, 0), -self._run(
            position, quiet, induction.guarantee, 0, 1
        )

    def solution(self, position: Position, quiet: int = 0) -> Solution:
        value = self._run(position, quiet, induction.solve_state, self._game, True)
        first, second = (
            {
                readable_move(self.battle, position, side, move): float(chance)
                for move, chance in zip(self._work["moves"][side, : self._work["count"][side]], chances, strict=False)
                if chance > _TOLERANCE
            }
            for side, chances in enumerate((self._game.row_strategy, self._game.column_strategy))
        )
        return Solution((1 + value) / 2, first, second, self.states)

    def value_after(self, position: Position, quiet: int, first_move: int, second_move: int) -> float:
        """A cell of the position's matrix game."""
        after = position.copy()
        give_orders(self.battle, after, 0, first_move)
        give_orders(self.battle, after, 1, second_move)
        return self.value(after, advance(self.battle, after, new_position(), quiet, self.patience))

    def needs_mixing(self, position: Position, quiet: int = 0) -> bool:
        """Whether the position's matrix game has no saddle point."""
        least, most = self.bounds(position, quiet)
        if least == most:
            return False
        value = self.value(position, quiet)
        rows, columns = (all_moves(self.battle, position, side) for side in range(2))
        safe_row = value <= least or any(
            all(self.value_after(position, quiet, row, column) >= value - _TOLERANCE for column in columns)
            for row in rows
        )
        safe_column = value >= most or any(
            all(self.value_after(position, quiet, row, column) <= value + _TOLERANCE for row in rows)
            for column in columns
        )
        return not (safe_row and safe_column)

    def _run(self, position: Position, quiet: int, kernel: Callable[..., float], *arguments: object) -> float:
        work = self._work
        work["frames"][0]["position"], work["frames"][0]["quiet"] = position, quiet
        while True:
            work["status"] = induction.RUNNING
            result = kernel(self.battle, work, self._table, *arguments)
            if work["status"] == induction.RUNNING:
                return float(result)
            if work["status"] == induction.TOO_LONG:
                raise TooLargeError(f"this battle can last over {induction.MOST_ROUNDS} rounds: give fewer hit points")
            if work["status"] == induction.TABLE_FULL:
                self._grow()

    def _grow(self) -> None:
        if 3 * self._table.nbytes > self.memory * 1e6:  # the old table and the new one, side by side
            raise TooLargeError(
                f"the solver reached its memory limit of {self.memory:,} MB after {self.states:,} states: "
                "raise memory, or solve a smaller battle"
            )
        self._table = doubled(self._table)


@simulation("abstract_combat.solve_starts", version=1)
def solve_starts(games: range, seed: int, patience: int, memory: int, **rules: Any) -> pd.DataFrame:
    Solver((start := Scenario("1v1", None, "none", "weapon").start(0, 0))[0]).solution(start[1])  # compile, untimed
    rows = []
    for game, battle, position in zip(games, *Scenario(**rules).starts(seed, games), strict=True):
        solver, started = Solver(battle, patience, memory), time.thread_time()
        try:
            value = round(solver.solution(position).value, 9)
        except TooLargeError:
            value = np.nan
        rows.append((game, value, solver.states, round(time.thread_time() - started, 4)))
    return pd.DataFrame(rows, columns=["game", "value", "states", "cpu_seconds"])


@simulation("abstract_combat.solve_positions", version=1)
def solve_positions(games: range, seed: int, patience: int, **rules: Any) -> pd.DataFrame:
    """One position from each game, solved and evaluated. Values are win ratios."""
    rows = []
    for game, battle, position, quiet in _sampled(Scenario(**rules), games, seed, patience):
        solver = Solver(battle, patience)
        values = (1 + np.array([*solver.bounds(position, quiet), solver.value(position, quiet)])) / 2
        scores = [evaluate(battle, position, 0, worth_table(name)) / VALUE_SCALE for name in EVALUATIONS]
        rows.append((game, solver.needs_mixing(position, quiet), *np.round([*values, *scores], 6)))
    return pd.DataFrame(rows, columns=["game", "mixed", "least", "most", "value", *EVALUATIONS])


def _sampled(scenario: Scenario, games: range, seed: int, patience: int) -> Iterator[tuple[int, Battle, Position, int]]:
    """Each game's number, and one of its states at random."""
    minds = [mind_for(scenario, name, 1) for name in ("RAND", "GUARD")]
    for game, own_seed in zip(games, game_seeds(seed, games, "positions"), strict=True):
        random = np.random.default_rng(own_seed)
        visited = list(_wander(minds, first_turns(scenario, range(game, game + 1), seed), random, patience))
        yield game, *visited[random.integers(len(visited))]


def _wander(
    minds: Sequence[TakesTurns], turns: list[Turn], random: np.random.Generator, patience: int
) -> Iterator[tuple[Battle, Position, int]]:
    """The states of a game in which a coin gives each move to one of two players."""
    (battle,), (position,), quiet = turns[0].battles, turns[0].positions, 0
    while quiet < patience:
        yield battle, position.copy(), quiet
        for turn in turns:
            minds[int(random.integers(2))].take(turn)
        quiet = advance(battle, position, new_position(), quiet, patience)
