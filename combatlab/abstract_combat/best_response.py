"""Exploitability: what a best response takes from a player. The player has side 1, and the responder side 0."""

import collections
import zlib

import numpy as np
import pandas as pd

from combatlab.abstract_combat.exact import TooLargeError
from combatlab.abstract_combat.moves import RANKING, SCORER, give_orders, pack_orders
from combatlab.abstract_combat.own_players import OwnMind
from combatlab.abstract_combat.rules import (
    PATIENCE,
    POSITION,
    Battle,
    Position,
    advance,
    int64,
    new_position,
    quiet_after,
    resolve,
    total_hp,
    unit_code,
)
from combatlab.abstract_combat.scenario import AnyPlayer, Scenario
from combatlab.abstract_combat.scripts import PLAN, SCRIPTS, equip, rank_by_playout
from combatlab.abstract_combat.solver import MAX_SOLVER_UNITS
from combatlab.abstract_combat.teams import Team
from combatlab.abstract_combat.turns import Mind, Turn
from combatlab.lab.errors import check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.seeds import MAX_SEED, game_seeds

MOST_STATES = 2_000_000  # about half a gigabyte
TRIALS = 10
_DETERMINISTIC = ("AB", "PGS", *SCRIPTS)
_KNOWN_MIX = ("LP", "EQ")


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
) -> pd.DataFrame:
    """How far a best response to the player gets above 0.5, the value of a symmetric start: from 0 to 0.5.

    Returns a row for each of the first `games` starts, with `upper` and `lower` estimates and the `states` searched.
    They are equal and exact for a deterministic built-in player, and for LP and EQ, whose chances are known. Any other
    player's chances in a position are estimated from `samples` decisions. The response is fitted to those samples, so
    the value that it expects (`upper`) is too high on average, and the result of ten fresh games (`lower`) too low.
    """
    games, seed = check_integer("games", games, 1, MAX_GAMES), check_integer("seed", seed, 0, MAX_SEED)
    samples, patience = check_integer("samples", samples, 1, 10_000), check_integer("patience", patience, 1, 100)
    scenario = Scenario.checked(team, None, defence, defend_rule)
    return exploit(scenario, scenario.mind(player, nodes), range(games), seed, samples, patience)


def exploit(
    scenario: Scenario, mind: Mind | OwnMind, games: range, seed: int, samples: int, patience: int
) -> pd.DataFrame:
    if scenario.size > MAX_SOLVER_UNITS:
        raise TooLargeError(f"a best response takes at most {MAX_SOLVER_UNITS} units a side, not {scenario.size}")
    rows = []
    for game, own_seed in zip(games, game_seeds(seed, games, "best response").tolist(), strict=True):
        battle, start = scenario.start(seed, game)
        response = _Response(battle, mind, samples, patience, own_seed)
        try:
            upper = response.best(start, 0)[0]
            fresh = game_seeds(own_seed, range(TRIALS), "trials")
            lower = upper if response.is_exact else np.mean([response.play(start.copy(), s) for s in fresh])
        except RecursionError:
            raise TooLargeError("this battle can last too many rounds: give fewer hit points") from None
        rows.append((game, round(upper / 2, 9), round(lower / 2, 9), len(response.known)))
    return pd.DataFrame(rows, columns=["game", "upper", "lower", "states"])


class _Response:
    """The best response in one battle, by expectimax over the player's chances. Values run from -1 to 1."""

    def __init__(self, battle: Battle, mind: Mind | OwnMind, samples: int, patience: int, seed: int) -> None:
        self.battle, self.mind, self.patience, self.seed = battle, mind, patience, seed
        self.is_exact = mind.name in _DETERMINISTIC + _KNOWN_MIX and isinstance(mind, Mind)
        self.battles = np.array([battle] * (1 if self.is_exact else samples))
        self.mixes: dict[bytes, tuple[np.ndarray, list[float]]] = {}
        self.known: dict[bytes, tuple[float, int]] = {}
        self.plan, self.scorer, self.ranking = (np.zeros(1, record)[0] for record in (PLAN, SCORER, RANKING))
        equip(battle, self.plan, self.scorer)

    def best(self, position: Position, quiet: int) -> tuple[float, int]:
        """The state's value for the responder, and the move that gets it."""
        words = np.zeros(_KEY_WORDS, np.int32)
        _write_key(self.battle, position, quiet, words)
        if (key := words.tobytes()) in self.known:
            return self.known[key]
        if len(self.known) >= MOST_STATES:
            raise TooLargeError(f"a best response needs over {MOST_STATES:,} states: take fewer units or less patience")
        replies, chances = self._mix(position, key[:-4])  # a player does not see the count of quiet rounds
        give_orders(self.battle, position, 1, replies[0])
        rank_by_playout(self.battle, position, 0, self.plan, self.scorer, self.ranking)
        moves = self.ranking["moves"][: self.ranking["count"]].copy()
        shape = len(moves), len(replies)
        afters, keys = np.zeros(shape, POSITION), np.zeros((*shape, _KEY_WORDS), np.int32)
        results = np.zeros(shape, np.int64)
        _play_all_pairs(self.battle, position, quiet, self.patience, moves, replies, afters, keys, results)

        best = -2.0, 0
        for row, cells in enumerate(zip(results.astype(float).tolist(), keys.view(_KEY)[..., 0].tolist(), strict=True)):
            hope = 1.0
            for column, (value, next_key) in enumerate(zip(*cells, strict=True)):
                if value == _GOING:
                    value, _ = self.known.get(next_key) or self.best(afters[row, column], int(keys[row, column, -1]))
                hope -= chances[column] * (1 - value)
                if hope <= best[0] + 1e-12:
                    break
            else:
                best = hope, int(moves[row])
                if hope == 1:
                    break
        self.known[key] = best
        return best

    def play(self, position: Position, seed: int) -> int:
        """The result of one game against the real player."""
        turn = Turn.first(1, self.battles[:1], np.array([position]), np.array([seed], np.uint64))
        position, quiet = turn.positions[0], 0
        while quiet < self.patience:
            give_orders(self.battle, position, 0, self.best(position, quiet)[1])
            self.mind.take(turn)
            quiet = advance(self.battle, position, new_position(), quiet, self.patience)
        return int(position["hp"][0].any()) - int(position["hp"][1].any())

    def _mix(self, position: Position, key: bytes) -> tuple[np.ndarray, list[float]]:
        """The player's moves and their chances, likeliest first."""
        if key not in self.mixes:
            count = len(self.battles)
            positions = np.zeros(count, POSITION)
            positions[:] = position
            seeds = np.arange(count, dtype=np.uint64) + np.uint64(self.seed ^ zlib.crc32(key) << 24)
            self.mind.take(Turn.first(1, self.battles, positions, seeds))
            chances: dict[int, float] = collections.defaultdict(float)
            if isinstance(self.mind, Mind) and self.mind.name in _KNOWN_MIX:
                mix = self.mind.search["mix"]
                for index in np.flatnonzero(mix["chances"][: mix["count"]] > 1e-9):
                    chances[int(mix["moves"][index])] += float(mix["chances"][index])
            else:
                for decided in positions:
                    chances[pack_orders(self.battle, decided, 1)] += 1 / count
            moves = sorted(chances, key=lambda move: -chances[move])
            self.mixes[key] = np.array(moves), [chances[move] for move in moves]
        return self.mixes[key]


_KEY_WORDS = 2 * MAX_SOLVER_UNITS + 1
_KEY = f"V{4 * _KEY_WORDS}"
_GOING = 2


@kernel
def _play_all_pairs(
    battle: Battle,
    position: Position,
    quiet: int,
    patience: int,
    moves: np.ndarray,
    replies: np.ndarray,
    afters: np.ndarray,
    keys: np.ndarray,
    results: np.ndarray,
) -> None:
    """For each move and reply: the next position, its key, and the responder's result or _GOING."""
    for row in range(len(moves)):
        give_orders(battle, position, 0, moves[row])
        for column in range(len(replies)):
            give_orders(battle, position, 1, replies[column])
            after, key = afters[row, column], keys[row, column]
            if resolve(battle, position, after):
                _write_key(battle, after, quiet_after(battle, position, after, quiet), key)
                results[row, column] = _GOING if key[-1] < patience else 0
            else:
                results[row, column] = np.sign(total_hp(battle, after, int64(0)) - total_hp(battle, after, int64(1)))


@kernel
def _write_key(battle: Battle, position: Position, quiet: int, key: np.ndarray) -> None:
    for side in range(2):
        for unit in range(int64(battle.size[side])):
            key[MAX_SOLVER_UNITS * side + unit] = unit_code(battle, position, side, unit)
    key[-1] = quiet
