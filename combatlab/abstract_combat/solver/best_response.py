"""Exploitability: what a best response takes from a player. The player has side 1, and the responder side 0."""

import numpy as np
import pandas as pd

from combatlab.abstract_combat.players.extra.network import (
    NETWORK,
    Network,
    network_value,
    set_weights,
    trained_weights,
)
from combatlab.abstract_combat.players.moves import MAX_TOP_N, give_orders, pack_orders
from combatlab.abstract_combat.players.player import SCRIPTS
from combatlab.abstract_combat.players.ranking import all_moves
from combatlab.abstract_combat.players.roster import AnyPlayer, OwnMind, mind_for
from combatlab.abstract_combat.players.turns import Mind, Turn
from combatlab.abstract_combat.rules.combat import (
    PATIENCE,
    POSITION,
    Battle,
    Position,
    advance,
    final_value,
    int64,
    new_position,
    resolve,
)
from combatlab.abstract_combat.rules.scenario import Scenario
from combatlab.abstract_combat.rules.teams import Team
from combatlab.abstract_combat.solver import expectimax
from combatlab.abstract_combat.solver.exact import TooLargeError
from combatlab.abstract_combat.solver.ordering import equip
from combatlab.abstract_combat.solver.state_table import MAX_SOLVER_UNITS, doubled
from combatlab.lab.errors import check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, game_seeds

STATES, MAX_STATES = 2_000_000, 50_000_000  # each takes up to 400 bytes
TRIALS = 10
_DETERMINISTIC = ("AB", "PGS", *SCRIPTS)
_KNOWN_MIX = ("LP", "EQ", "NET")


def exploitability(
    player: AnyPlayer,
    games: int = 20,
    nodes: int = 1000,
    team: Team = "2v2",
    defence: str = "none",
    seed: int = 0,
    *,
    samples: int = 8,
    patience: int = PATIENCE,
    defend_rule: str = "weapon",
    states: int = STATES,
) -> pd.DataFrame:
    """How far a best response to the player gets above 0.5, the value of a symmetric start: from 0 to 0.5.

    Returns a row for each of the first `games` starts, with `upper` and `lower` estimates and the `states` searched.
    They are equal and exact for a deterministic built-in player, and for LP, EQ and NET, whose chances are known. Any
    other player's chances in a position are estimated from `samples` decisions. The response is fitted to those
    samples, so the value that it expects (`upper`) is too high on average, and its result in ten fresh games (`lower`)
    too low. The response knows the lot by which a built-in player settles ties, which is fixed for each start.

    A start that needs more than `states` states gets only bounds: `upper` is 0.5, and `lower` comes from ten games of a
    response that looks one round ahead with NET's network. Its row shows `states` at the limit.
    """
    games, seed = check_integer("games", games, 1, MAX_GAMES), check_integer("seed", seed, 0, MAX_SEED)
    samples, patience = check_integer("samples", samples, 1, 10_000), check_integer("patience", patience, 1, 100)
    states = check_integer("states", states, 1, MAX_STATES)
    scenario = Scenario.checked(team, None, defence, defend_rule)
    return exploit(scenario, mind_for(scenario, player, nodes), range(games), seed, samples, patience, states)


def exploit(
    scenario: Scenario, mind: Mind | OwnMind, games: range, seed: int, samples: int, patience: int, states: int
) -> pd.DataFrame:
    if scenario.size > MAX_SOLVER_UNITS:
        raise TooLargeError(f"a best response takes at most {MAX_SOLVER_UNITS} units a side, not {scenario.size}")
    rows = []
    for game, own_seed in zip(games, game_seeds(seed, games, "best response").tolist(), strict=True):
        battle, start = scenario.start(seed, game)
        player = _Opponent(battle, mind, samples, own_seed)
        response = _Response(battle, player, patience, states)
        best = response.best(start, 0)
        fresh = game_seeds(own_seed, range(TRIALS), "trials")
        lower = best[0] if best and player.is_known else np.mean([response.play(start, trial) for trial in fresh])
        rows.append((game, round((best[0] if best else 1) / 2, 9), round(lower / 2, 9), response.states))
    return pd.DataFrame(rows, columns=["game", "upper", "lower", "states"])


class _Opponent:
    """The player under study."""

    def __init__(self, battle: Battle, mind: Mind | OwnMind, samples: int, seed: int) -> None:
        self.mind, self.seed = mind, np.uint64(seed)
        self.is_known = isinstance(mind, Mind) and mind.name in _DETERMINISTIC + _KNOWN_MIX
        if isinstance(mind, Mind):
            mind.search["known_lot"] = seed >> 1 | 1
        count = 1 if self.is_known else samples
        self._turn = Turn.first(1, np.array([battle] * count), np.zeros(count, POSITION), np.zeros(count, np.uint64))
        self._moves, self._shares = np.zeros(count, np.int64), np.full(count, 1 / count)
        self.most_moves = max(count, MAX_TOP_N)

    def mix(self, position: Position, salt: int) -> tuple[np.ndarray, np.ndarray]:
        """Its moves, which may repeat, and their chances. Each `salt` gives other samples."""
        turn = self._turn
        _pose(turn.positions, turn.random, position, self.seed ^ np.uint64(salt))
        self.mind.take(turn)
        if isinstance(self.mind, Mind) and self.mind.name in _KNOWN_MIX:
            mix = self.mind.search["mix"]
            return mix["moves"][: mix["count"]], mix["chances"][: mix["count"]]
        _read_moves(turn.battles, turn.positions, self._moves)
        return self._moves, self._shares


class _Response:
    """The best response in one battle. Values run from -1 to 1."""

    def __init__(self, battle: Battle, player: _Opponent, patience: int, most_states: int) -> None:
        self.battle, self.player, self.patience, self.most_states = battle, player, patience, most_states
        self._table, self._replies = np.zeros(1 << 10, expectimax.ENTRY), np.zeros(0, expectimax.REPLY)
        self._work = work = np.zeros(1, expectimax.WORK)[0]
        work["patience"] = patience
        equip(battle, work["plan"], work["scorer"])
        self._network = np.zeros(1, NETWORK)[0]
        set_weights(self._network, trained_weights())

    @property
    def states(self) -> int:
        return min(int(self._work["states"]), self.most_states)

    def best(self, position: Position, quiet: int) -> tuple[float, int] | None:
        """The state's value and the move that gets it, or None if that takes too many states."""
        work, frames = self._work, self._work["frames"]
        root, positions, work["level"] = frames[0], frames["position"], 0
        root["position"], root["quiet"], root["floor"], root["move"] = position, quiet, -2, -1
        while True:
            status = expectimax.resume(self.battle, work, self._table, self._replies)
            if status == expectimax.SOLVED:
                return float(root["best"]), int(root["best_move"])
            if work["states"] >= self.most_states:
                return None
            if status == expectimax.NEEDS_MIX:
                if len(self._replies) < work["replies"] + self.player.most_moves:
                    self._replies = np.resize(self._replies, 2 * (work["replies"] + self.player.most_moves))
                mix = self.player.mix(positions[work["level"]], work["hash"])
                expectimax.enter_mix(work, self._table, self._replies, *mix)
            elif status == expectimax.TABLE_FULL:
                self._table = doubled(self._table)
            elif status == expectimax.TOO_LONG:
                raise TooLargeError(f"this battle can last over {expectimax.MOST_ROUNDS} rounds: give fewer hit points")

    def play(self, start: Position, seed: int) -> float:
        """The result of one game against the real player."""
        turn = Turn.first(1, np.array([self.battle]), np.array([start]), np.array([seed], np.uint64))
        position, quiet, salts = turn.positions[0], 0, np.random.default_rng(seed)
        while quiet < self.patience:
            best = self.best(position, quiet)
            move = best[1] if best else self._local_best(position, int(salts.integers(MAX_SEED)))
            give_orders(self.battle, position, 0, move)
            self.player.mind.take(turn)
            quiet = advance(self.battle, position, new_position(), quiet, self.patience)
        return final_value(self.battle, position)

    def _local_best(self, position: Position, salt: int) -> int:
        """The best answer to this round's chances alone: the local best response of Lisý and Bowling (2017)."""
        moves, mix = np.array(all_moves(self.battle, position, 0)), self.player.mix(position, salt)
        return _best_answer(self.battle, position, new_position(), self._network, moves, *mix)


@kernel
def _pose(positions: np.ndarray, seeds: np.ndarray, position: Position, seed: np.uint64) -> None:
    for index in range(len(positions)):
        positions[index], seeds[index] = position, seed + np.uint64(index)


@kernel
def _read_moves(battles: np.ndarray, positions: np.ndarray, moves: np.ndarray) -> None:
    for index in range(len(positions)):
        moves[index] = pack_orders(battles[index], positions[index], int64(1))


@kernel
def _best_answer(
    battle: Battle,
    position: Position,
    after: Position,
    network: Network,
    moves: np.ndarray,
    replies: np.ndarray,
    chances: np.ndarray,
) -> int:
    best, best_value = moves[0], -np.inf
    for move in moves:
        give_orders(battle, position, int64(0), move)
        value = 0.0
        for index in range(len(replies)):
            give_orders(battle, position, int64(1), replies[index])
            going = resolve(battle, position, after)
            value += chances[index] * (network_value(battle, after, network) if going else final_value(battle, after))
        if value > best_value:
            best, best_value = move, value
    return best
