"""Beyond the paper: solving a battle exactly."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab.abstract_combat.games import first_turns
from combatlab.abstract_combat.model import Move, readable_move
from combatlab.abstract_combat.players import Mind, ranking
from combatlab.abstract_combat.rules.combat import PATIENCE, POSITION, Battle, Position, advance, blank, give_orders
from combatlab.abstract_combat.rules.scenario import Scenario, Team
from combatlab.abstract_combat.solver import induction
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jobs import simulation
from combatlab.lab.matrix_game import MatrixGame
from combatlab.lab.seeds import game_seed

_TOLERANCE = 1e-7
TOO_LONG = f"this battle can last over {induction.MOST_ROUNDS} rounds: give fewer hit points"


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
    battle, position = Scenario(team, second_team, defence, defend_rule).start(seed, game)
    return Solver(battle, patience, memory).solution(position)


def all_moves(battle: Battle, position: Position, side: int) -> list[int]:
    moves = blank(ranking.RANKING)
    ranking.rank_moves(battle, position, side, blank(ranking.SCORER), ranking.MAX_TOP_N, moves)
    return moves["moves"][: moves["count"]].tolist()


class Solver:
    """Exact values of the positions of one battle; what it learns from one helps with the next."""

    def __init__(self, battle: Battle, patience: int = PATIENCE, memory: int = 1000) -> None:
        if (size := int(battle["size"].max())) > induction.MAX_UNITS:
            raise TooLargeError(f"the solver takes at most {induction.MAX_UNITS} units a side, not {size}")
        self.battle, self.memory = battle.copy(), check_integer("memory (in MB)", memory, 1, 1_000_000)
        self.battle["patience"] = check_integer("patience", patience, 1, 100)
        self._work, self._table = induction.new_work(battle), np.zeros(1 << 12, induction.ENTRY)
        self._game = MatrixGame.empty((size + 1) ** size)

    @property
    def states(self) -> int:
        return int(self._work["entries"])

    def value(self, position: Position) -> float:
        """The value for side 0, from -1 to 1."""
        return self._run(position, induction.solve_state, self._game, False)

    def bounds(self, position: Position) -> tuple[float, float]:
        """The two serialised values for side 0: when it must announce its moves, and when its enemy must."""
        return self._run(position, induction.guarantee, 0, 0), -self._run(position, induction.guarantee, 0, 1)

    def solution(self, position: Position) -> Solution:
        value = self._run(position, induction.solve_state, self._game, True)
        strategies: list[dict[Move, float]] = [{}, {}]
        for side, chances in enumerate((self._game.row_strategy, self._game.column_strategy)):
            for index in np.flatnonzero(chances[: self._work["count"][side]] > _TOLERANCE):
                give_orders(self.battle, position, side, self._work["moves"][side, index])
                strategies[side][readable_move(self.battle, position, side)] = float(chances[index])
        return Solution((1 + value) / 2, strategies[0], strategies[1], self.states)

    def needs_mixing(self, position: Position) -> bool:
        """Whether the position's matrix game has no saddle point."""
        least, most = self.bounds(position)
        if least == most:
            return False
        value, after = self.value(position), blank(POSITION)
        rows, columns = (all_moves(self.battle, position, side) for side in range(2))

        def gain(row: int, column: int) -> float:
            induction.play_moves(self.battle, position, 0, row, column, after)
            return self.value(after) - value

        safe_row = value <= least or any(all(gain(row, col) >= -_TOLERANCE for col in columns) for row in rows)
        safe_column = value >= most or any(all(gain(row, col) <= _TOLERANCE for row in rows) for col in columns)
        return not (safe_row and safe_column)

    def _run(self, position: Position, kernel: Callable[..., float], *arguments: object) -> float:
        """Call one of the induction's kernels, and again with a larger table for as long as it fills one."""
        self._work["frames"][0]["position"] = position
        while True:
            self._work["status"] = induction.RUNNING
            result = kernel(self.battle, self._work, self._table, *arguments)
            if self._work["status"] == induction.RUNNING:
                return float(result)
            if self._work["status"] == induction.TOO_LONG:
                raise TooLargeError(TOO_LONG)
            if 3 * self._table.nbytes > self.memory * 1e6:  # the old table and the new one, side by side
                raise TooLargeError(
                    f"the solver reached its memory limit of {self.memory:,} MB after {self.states:,} states: "
                    "raise memory, or solve a smaller battle"
                )
            self._table = induction.doubled(self._table)


@simulation("abstract_combat.solve_starts", version=1)
def solve_starts(games: range, seed: int, patience: int, memory: int, **rules: Any) -> pd.DataFrame:
    solve("1v1")  # compiles, untimed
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
    scenario, rows = Scenario(**rules), []
    minds = [Mind(name, scenario) for name in ("RAND", "GUARD")]
    tables = [ranking.worth_table(name) for name in ranking.EVALUATIONS]
    for game in games:
        battle, position = _sample(scenario, minds, game, seed, patience)
        solver = Solver(battle, patience)
        values = (1 + np.array([*solver.bounds(position), solver.value(position)])) / 2
        scores = [ranking.evaluate(battle, position, 0, worth) / ranking.VALUE_SCALE for worth in tables]
        rows.append((game, solver.needs_mixing(position), *np.round([*values, *scores], 6)))
    return pd.DataFrame(rows, columns=["game", "mixed", "least", "most", "value", *ranking.EVALUATIONS])


def _sample(scenario: Scenario, minds: list[Mind], game: int, seed: int, patience: int) -> tuple[Battle, Position]:
    """A position at random from a game in which a coin gives each move to one of two players."""
    random, games = np.random.default_rng(game_seed(seed, game, "positions")), range(game, game + 1)
    turns, visited = first_turns(scenario.starts(seed, games), games, seed), []
    battle, position = turns[0].battles[0], turns[0].positions[0]
    battle["patience"] = patience
    while position["quiet"] < patience:
        visited.append(position.copy())
        for turn in turns:
            minds[random.integers(2)].take(turn)
        advance(battle, position)
    return battle, visited[random.integers(len(visited))]
