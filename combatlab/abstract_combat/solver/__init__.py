"""Beyond the paper: solving a battle exactly."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from combatlab.abstract_combat.model import Move, readable_move
from combatlab.abstract_combat.players.linear_program import MatrixGame
from combatlab.abstract_combat.players.moves import give_orders
from combatlab.abstract_combat.players.ranking import all_moves
from combatlab.abstract_combat.rules.combat import PATIENCE, Battle, Position, advance, new_position
from combatlab.abstract_combat.rules.scenario import Scenario, Team
from combatlab.abstract_combat.solver import induction
from combatlab.abstract_combat.solver.states import MAX_SOLVER_UNITS, doubled, equip
from combatlab.lab.errors import InputError, check_integer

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
