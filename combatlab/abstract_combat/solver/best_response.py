"""Exploitability: what a best response takes from a player. The player has side 1, and the responder side 0.

The kernels are expectimax over the player's chances, with values from -1 to 1.
A state is searched only as far as it takes to show that it is no better than a move already in hand (Ballard's
*-minimax). The search stops whenever it needs the player's chances in a new position, and resumes where it was.
"""

from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat.batch import OwnMind, any_mind
from combatlab.abstract_combat.players.extra.network import (
    NETWORK,
    Network,
    network_value,
    set_weights,
    trained_weights,
    weights_digest,
)
from combatlab.abstract_combat.players.extra.scripts import PLAN
from combatlab.abstract_combat.players.moves import MAX_TOP_N, give_orders, pack_orders
from combatlab.abstract_combat.players.ranking import RANKING, SCORER, all_moves
from combatlab.abstract_combat.players.roster import AnyPlayer, mind_for, restored
from combatlab.abstract_combat.players.turns import SCRIPTS, Mind, Turn
from combatlab.abstract_combat.rules.combat import (
    PATIENCE,
    POSITION,
    Battle,
    Position,
    advance,
    final_value,
    int64,
    new_position,
    quiet_after,
    resolve,
)
from combatlab.abstract_combat.rules.scenario import Scenario, Team
from combatlab.abstract_combat.solver import TooLargeError
from combatlab.abstract_combat.solver.states import (
    KEY,
    MAX_SOLVER_UNITS,
    doubled,
    equip,
    find_slot,
    hash_key,
    rank_by_playout,
    write_key,
)
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.interrupts import heed_interrupt
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES, simulation
from combatlab.lab.seeds import MAX_SEED, game_seeds

MOST_ROUNDS = 1000
SOLVED, NEEDS_MIX, TABLE_FULL, OUT_OF_FUEL, TOO_LONG = range(5)
_FUEL = 200_000  # steps in one call; the limit of states is checked between calls
_TIE = 1e-12
_MIX_TAG = 1  # a player does not see the count of quiet rounds, so its chances have an entry without one

# A state's `value` is `exact` and got by `move`, or else a ceiling. A mix is `count` replies from the `first` on.
ENTRY = np.dtype([KEY, ("value", "f8"), ("move", "i8"), ("first", "i4"), ("count", "i2"), ("exact", "?")], align=True)
REPLY = np.dtype([("move", "i8"), ("chance", "f8")])

_FRAME = np.dtype(
    [
        ("quiet", "i8"),
        ("floor", "f8"),  # a value at or below this need not be exact
        ("best", "f8"),
        ("best_move", "i8"),
        ("hope", "f8"),  # the present move's value if all replies that are left lose
        ("move", "i8"),  # -1 until the state is opened
        ("reply", "i8"),
        ("first", "i8"),
        ("stop", "i8"),
        ("position", POSITION),
        ("moves", RANKING),
    ],
    align=True,
)
WORK = np.dtype(
    [
        ("patience", "i8"),
        ("level", "i8"),
        ("entries", "i8"),
        ("states", "i8"),
        ("replies", "i8"),
        ("hash", "u8"),  # of the position whose mix is needed
        KEY,
        ("plan", PLAN),
        ("scorer", SCORER),
        ("frames", _FRAME, (MOST_ROUNDS + 1,)),
    ],
    align=True,
)
Work = Any


@kernel
def resume(battle: Battle, work: Work, table: np.ndarray, replies: np.ndarray) -> int:
    """Search on from the frame at `work.level`. Once SOLVED, the first frame holds its `best` and `best_move`."""
    for _ in range(_FUEL):
        if 4 * work.entries > 3 * len(table):
            return TABLE_FULL
        if work.level == MOST_ROUNDS:
            return TOO_LONG
        frame = work.frames[work.level]
        if frame.move < 0:
            known = table[_state_slot(battle, work, table, frame)]
            if not (known.key[0] and (known.exact or known.value <= frame.floor + _TIE)):
                if not _open(battle, work, table, replies, frame):
                    return NEEDS_MIX
                continue
            frame.best, frame.best_move = known.value, known.move
        elif frame.move < frame.moves.count and frame.best < 1:
            _try_reply(battle, work, replies, frame)
            continue
        else:
            entry = table[_state_slot(battle, work, table, frame)]
            work.states += _claim(work, entry)
            entry.value, entry.move, entry.exact = frame.best, frame.best_move, frame.best > frame.floor + _TIE
        if work.level == 0:
            return SOLVED
        work.level -= 1
        _count_reply(work.frames[work.level], replies, frame.best)
    return OUT_OF_FUEL


@kernel
def _open(battle: Battle, work: Work, table: np.ndarray, replies: np.ndarray, frame: Any) -> bool:
    """List the moves of both sides, if the player's are known."""
    write_key(battle, frame.position, int64(0), int64(_MIX_TAG), work.key)
    mix = table[find_slot(table, work.key)]
    if not mix.key[0]:
        work.hash = hash_key(work.key)
        return False
    heed_interrupt()
    frame.first, frame.stop = mix.first, mix.first + mix.count
    frame.move, frame.reply, frame.hope, frame.best = 0, mix.first, 1.0, -np.inf
    give_orders(battle, frame.position, int64(1), replies[mix.first].move)
    rank_by_playout(battle, frame.position, int64(0), work.plan, work.scorer, frame.moves)
    return True


@kernel
def _try_reply(battle: Battle, work: Work, replies: np.ndarray, frame: Any) -> None:
    following, reply = work.frames[work.level + 1], replies[frame.reply]
    give_orders(battle, frame.position, int64(0), frame.moves.moves[frame.move])
    give_orders(battle, frame.position, int64(1), reply.move)
    going = resolve(battle, frame.position, following.position)
    following.quiet = quiet_after(battle, frame.position, following.position, frame.quiet)
    if going and following.quiet < work.patience:
        following.move, following.floor = -1, 1 - (frame.hope - max(frame.floor, frame.best)) / reply.chance
        work.level += 1
    else:
        _count_reply(frame, replies, final_value(battle, following.position))


@kernel
def _count_reply(frame: Any, replies: np.ndarray, value: float) -> None:
    """Take the value after the present reply, and go on to the next reply or the next move."""
    frame.hope -= replies[frame.reply].chance * (1 - value)
    frame.reply += 1
    beaten = frame.hope <= max(frame.floor, frame.best) + _TIE
    if beaten or frame.reply == frame.stop:
        if not beaten:
            frame.best, frame.best_move = frame.hope, frame.moves.moves[frame.move]
        elif frame.best <= frame.floor:
            frame.best = max(frame.best, min(frame.hope, frame.floor))
        frame.move, frame.reply, frame.hope = frame.move + 1, frame.first, 1.0


@kernel
def enter_mix(work: Work, table: np.ndarray, replies: np.ndarray, moves: np.ndarray, chances: np.ndarray) -> None:
    """Answer NEEDS_MIX. `replies` must have room for the moves; they are kept likeliest first, and each once."""
    first = stop = work.replies
    for index in range(len(moves)):
        place = first
        while place < stop and replies[place].move != moves[index]:
            place += 1
        chance = chances[index] + (replies[place].chance if place < stop else 0.0)
        if chance > 1e-9:
            stop += place == stop
            while place > first and replies[place - 1].chance < chance:
                replies[place] = replies[place - 1]
                place -= 1
            replies[place].move, replies[place].chance = moves[index], chance
    mix = table[find_slot(table, work.key)]
    _claim(work, mix)
    mix.first, mix.count, work.replies = first, stop - first, stop


@kernel
def _state_slot(battle: Battle, work: Work, table: np.ndarray, frame: Any) -> int:
    write_key(battle, frame.position, int64(0), _MIX_TAG + 1 + frame.quiet, work.key)
    return find_slot(table, work.key)


@kernel
def _claim(work: Work, entry: Any) -> bool:
    """Give the entry the key in hand. Returns whether it was free."""
    free = entry.key[0] == 0
    for word in range(4):
        entry.key[word] = work.key[word]
    work.entries += free
    return free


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
    return exploit(scenario, any_mind(scenario, player, nodes), range(games), seed, samples, patience, states)


@simulation("abstract_combat.exploit_starts", version=3)
def exploit_starts(
    games: range,
    seed: int,
    player: dict[str, Any],
    samples: int,
    patience: int,
    states: int,
    weights: str | None = None,
    **rules: Any,
) -> pd.DataFrame:
    """`weights` is the digest of NET's, on which a start that is cut short depends, whoever the player is."""
    if weights not in (None, weights_digest()):
        raise InputError("these responses were found with other weights of NET: run their notebook again")
    scenario = Scenario(**rules)
    return exploit(scenario, mind_for(scenario, restored(player), 1), games, seed, samples, patience, states)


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
        self._table, self._replies = np.zeros(1 << 10, ENTRY), np.zeros(0, REPLY)
        self._work = work = np.zeros(1, WORK)[0]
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
            status = resume(self.battle, work, self._table, self._replies)
            if status == SOLVED:
                return float(root["best"]), int(root["best_move"])
            if work["states"] >= self.most_states:
                return None
            if status == NEEDS_MIX:
                if len(self._replies) < work["replies"] + self.player.most_moves:
                    self._replies = np.resize(self._replies, 2 * (work["replies"] + self.player.most_moves))
                mix = self.player.mix(positions[work["level"]], work["hash"])
                enter_mix(work, self._table, self._replies, *mix)
            elif status == TABLE_FULL:
                self._table = doubled(self._table)
            elif status == TOO_LONG:
                raise TooLargeError(f"this battle can last over {MOST_ROUNDS} rounds: give fewer hit points")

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
