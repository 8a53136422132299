"""Many games stepped together in one call, for learners."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combatlab.abstract_combat.kernels import mask, mirror, observation_size, observe, order_at
from combatlab.abstract_combat.model import State
from combatlab.abstract_combat.players import AnyPlayer, Mind, Turn
from combatlab.abstract_combat.rules.combat import DEFEND, advance, final_value
from combatlab.abstract_combat.rules.scenario import Deck, Scenario, deal
from combatlab.lab.bits import int64
from combatlab.lab.contest import Seat
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.model import OwnPlayer
from combatlab.lab.seeds import MAX_SEED, game_seeds, next_bits

MAX_BYTES = 1 << 30
_DEALS = 16  # the seeds of so many games for each place in the batch are made at once


class OwnMind:
    """Takes a function's turns in a batch, for the solver and for learners."""

    name = "own"

    def __init__(self, player: OwnPlayer, scenario: Scenario) -> None:
        self.player, self.scenario = player, scenario

    def take(self, turn: Turn) -> None:
        for index in range(len(turn.battles)):
            state = State(self.scenario, turn.battles[index:], turn.positions[index:])
            seat, view = Seat(self.player, next_bits(turn.random[index:])), state.swapped() if turn.side else state
            orders = seat.judged(view, view.checked, seat.choose(view))
            codes = [DEFEND if order == "defend" else order or 0 for order in orders]
            turn.positions["orders"][index, turn.side, : len(codes)] = codes


def any_mind(player: AnyPlayer, scenario: Scenario, nodes: int) -> Mind | OwnMind:
    return OwnMind(player, scenario) if callable(player) else Mind(player, scenario, nodes)


class Batch:
    """Games that start as games 0, 1, 2 and so on of `play_games`. A finished one is replaced at once by the next.

    opponent: a player that takes the second side of every game, on a budget of `nodes`. The options are `new_game`'s.

    With n the size of the larger team, and the game and the side as the first two axes:
    observations: float32, each as `State.observe` gives it.
    masks: int8, with a row for each of n units, and a column for each of n enemies and a last one to defend.
    `step` overwrites both, so copy what you keep.
    """

    def __init__(
        self, games: int = 1024, seed: int = 0, opponent: AnyPlayer | None = None, nodes: int = 1000, **options: Any
    ) -> None:
        self._scenario = scenario = Scenario(**options)
        units, features = scenario.size, observation_size(scenario.size)
        games = check_integer("games", games, 1, MAX_BYTES // (5000 + 10 * features))
        self._seed, self._deck = check_integer("seed", seed, 0, MAX_SEED), scenario.deck()
        self._opponent = None if opponent is None else any_mind(opponent, scenario, nodes)
        starts = scenario.starts(self._seed, range(games))
        self._turn = Turn.first(1, *starts, game_seeds(self._seed, range(games), "second player"))
        self._dealt, self._seeds = games, np.zeros((0, 2), np.uint64)
        self.observations = np.zeros((games, 2, features), np.float32)
        self.masks = np.zeros((games, 2, units, units + 1), np.int8)
        self._play(np.zeros((games, 0, units), np.int64))

    def step(self, actions: ArrayLike) -> NDArray[np.float64]:
        """Play a round of every game, and return the first side's result in each: NaN unless it has just ended.

        `actions` has a column of the mask for each game, side and unit; with an opponent, for each game and unit.
        A unit whose column is illegal keeps to its target, or else takes the first living enemy.
        """
        games, _, units, _ = self.masks.shape
        shape = (games, 2, units) if self._opponent is None else (games, units)
        try:
            columns = np.asarray(actions)
        except ValueError:  # rows of uneven length
            columns = np.zeros(0)
        if columns.shape != shape or columns.dtype.kind not in "iu":
            raise InputError(f"actions must be whole numbers of shape {shape}, not {columns.dtype} of {columns.shape}")
        if self._opponent is not None:
            self._opponent.take(self._turn)
        if len(self._seeds) < games:
            self._seeds = self._scenario.seeds(self._seed, range(self._dealt, self._dealt + _DEALS * games))
        return self._play(np.require(columns, np.int64, ["C", "W"]).reshape(games, -1, units))

    def _play(self, columns: np.ndarray) -> NDArray[np.float64]:
        results = np.full(len(self.masks), np.nan)
        self.observations.fill(0)
        dealt = _step_all(self._turn, self._deck, self._seeds, columns, results, self.observations, self.masks)
        self._dealt, self._seeds = self._dealt + dealt, self._seeds[dealt:]
        return results


@kernel
def _step_all(
    turn: Turn, deck: Deck, seeds: np.ndarray, columns: np.ndarray, results: np.ndarray, seen: np.ndarray, masks: Any
) -> int:
    """Returns the number of games that ended, and so of the rows of `seeds` that were used.

    With columns for no side it only shows the games. Each is shown as soon as it is played, while it is in the cache.
    """
    dealt, units = 0, masks.shape[2]
    for game in range(len(columns)):
        battle, position = turn.battles[game], turn.positions[game]
        for side in range(columns.shape[1]):
            for unit in range(int64(battle.size[side])):
                position.orders[side, unit] = order_at(battle, position, side, unit, columns[game, side, unit], units)
        if columns.shape[1] and not advance(battle, position):
            results[game] = (1 + final_value(battle, position)) / 2
            deal(battle, position, deck, seeds[dealt])
            dealt += 1
        observe(battle, position, int64(0), units, seen[game, 0])
        mirror(seen[game, 0], seen[game, 1])
        for side in range(2):
            mask(battle, position, side, masks[game, side])
    return dealt
