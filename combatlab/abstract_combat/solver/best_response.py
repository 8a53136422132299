"""Exploitability: what a best response takes from a player. The player has side 1, and the responder side 0.

The search is expectimax over the player's chances, with values from -1 to 1. A state is searched only as far as it
takes to show that it is no better than a move already in hand (Ballard's *-minimax). The kernel stops at each state
that it must open, for Python to bring the player's chances there, and then resumes where it was.
"""

import functools
from typing import Any

import numpy as np
import pandas as pd

from combatlab.abstract_combat.batch import OwnMind, any_mind
from combatlab.abstract_combat.players import SCRIPTS, AnyPlayer, Mind, Turn, restored
from combatlab.abstract_combat.players.extra import network
from combatlab.abstract_combat.players.ranking import RANKING
from combatlab.abstract_combat.rules import combat
from combatlab.abstract_combat.rules.combat import PATIENCE, POSITION, Battle, Position
from combatlab.abstract_combat.rules.scenario import Scenario, Team
from combatlab.abstract_combat.solver import TOO_LONG, TooLargeError, all_moves, induction
from combatlab.lab.bits import int64, uint64
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.jit import kernel
from combatlab.lab.jobs import MAX_GAMES, simulation
from combatlab.lab.seeds import MAX_SEED, game_seeds

STATES, MAX_STATES = 2_000_000, 50_000_000  # each takes some 400 bytes
TRIALS = 10
_DETERMINISTIC = ("AB", "PGS", *SCRIPTS)
_KNOWN_MIX = ("LP", "EQ", "NET")
_TIE = 1e-12

# A state's `value` is `exact` and got by `move`, or else a ceiling.
_ENTRY = combat.layout(key=("u8", 4), value="f8", move="i8", exact="?")
_REPLY = combat.layout(move="i8", chance="f8")
_FRAME = combat.layout(
    position=POSITION,
    floor="f8",  # a value at or below this need not be exact
    best="f8",
    best_move="i8",
    moves=RANKING,
    move="i8",  # the place of the move in hand,
    hope="f8",  # and its value if all replies that are left lose
    mix=(_REPLY, induction.MOST_MOVES),
    replies="i8",
    reply="i8",
)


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
    scenario = Scenario(team, None, defence, defend_rule)
    return _exploit(scenario, any_mind(player, scenario, nodes), range(games), seed, samples, patience, states)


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
    if weights not in (None, network.weights_digest()):
        raise InputError("these responses were found with other weights of NET: run their notebook again")
    scenario = Scenario(**rules)
    return _exploit(scenario, Mind(restored(player), scenario), games, seed, samples, patience, states)


def _exploit(
    scenario: Scenario, mind: Mind | OwnMind, games: range, seed: int, samples: int, patience: int, states: int
) -> pd.DataFrame:
    if scenario.size > induction.MAX_UNITS:
        raise TooLargeError(f"a best response takes at most {induction.MAX_UNITS} units a side, not {scenario.size}")
    rows, is_known = [], mind.name in _DETERMINISTIC + _KNOWN_MIX
    for game, own_seed in zip(games, game_seeds(seed, games, "best response").tolist(), strict=True):
        battle, start = scenario.start(seed, game)
        battle["patience"] = patience
        response = _Response(battle, mind, 1 if is_known else samples, own_seed, states)
        best = response.best(start)
        fresh = game_seeds(own_seed, range(TRIALS), "trials")
        lower = best[0] if best and is_known else np.mean([response.play(start, trial) for trial in fresh])
        rows.append((game, round((best[0] if best else 1) / 2, 9), round(lower / 2, 9), min(response.states, states)))
    return pd.DataFrame(rows, columns=["game", "upper", "lower", "states"])


class _Response:
    """The best response to a player in one battle."""

    def __init__(self, battle: Battle, mind: Mind | OwnMind, samples: int, seed: int, most_states: int) -> None:
        self.battle, self.mind, self.seed, self.most_states = battle, mind, seed, most_states
        if isinstance(mind, Mind):
            mind.search["known_lot"] = seed >> 1 | 1
        battles = np.array([battle] * samples)
        self._turn = Turn.first(1, battles, np.zeros(samples, POSITION), np.zeros(samples, np.uint64))
        self._work, self._table = induction.new_work(battle), np.zeros(1 << 12, _ENTRY)
        self._frames, self._key = np.zeros(induction.MOST_ROUNDS + 1, _FRAME), np.zeros(4, np.uint64)
        self._mixes: dict[bytes, np.ndarray] = {}

    @property
    def states(self) -> int:
        return int(self._work["entries"])

    def best(self, position: Position) -> tuple[float, int] | None:
        """The state's value and the move that gets it, or None if that takes too many states."""
        positions, known = self._frames["position"], _entry(self.battle, self._work, self._table, position)
        if known["exact"]:
            return known["value"], known["move"]
        positions[0], self._frames[0]["floor"], level = position, -2, 0
        while level >= 0:
            if level == induction.MOST_ROUNDS:
                raise TooLargeError(TOO_LONG)
            if (mix := self._mix(positions[level])) is None:
                return None
            if 4 * (self.states + induction.MOST_ROUNDS) > 3 * len(self._table):  # a call closes a state a level
                self._table = induction.doubled(self._table)
            level = _resume(self.battle, self._work, self._table, self._frames, level, mix)
        return self._frames[0]["best"], self._frames[0]["best_move"]

    def _mix(self, position: Position) -> np.ndarray | None:
        """The player's moves and their chances, likeliest first. Past the limit of states it is asked no more."""
        induction.write_key(self.battle, position, 0, 1, self._key)  # without the quiet rounds, which it is not told
        key = self._key.tobytes()
        if key not in self._mixes and self.states < self.most_states:
            chances: dict[int, float] = {}
            for move, chance in self._ask(position, induction.hash_key(self._key)):
                chances[move] = chances.pop(move, 0) + chance  # of two that tie, the one to get there first stays ahead
            likely = [(move, chance) for move, chance in chances.items() if chance > 1e-9]
            self._mixes[key] = np.array(sorted(likely, key=lambda pair: -pair[1]), _REPLY)
        return self._mixes.get(key)

    def _ask(self, position: Position, salt: int) -> list[tuple[int, float]]:
        """The player's moves, which may repeat, and their chances. Each `salt` gives other samples."""
        turn = self._turn
        _pose(turn, position, np.uint64(self.seed ^ salt))
        self.mind.take(turn)
        if isinstance(self.mind, Mind) and self.mind.name in _KNOWN_MIX:
            count, moves, chances = self.mind.search["mix"].item()
            return list(zip(moves[:count].tolist(), chances[:count].tolist(), strict=True))
        moves = np.empty(len(turn.battles), np.int64)
        _read_moves(turn, moves)
        return [(move, 1 / len(moves)) for move in moves.tolist()]

    def play(self, start: Position, seed: int) -> float:
        """The result of one game against the real player."""
        turn = Turn.first(1, np.array([self.battle]), np.array([start]), np.array([seed], np.uint64))
        position, salts = turn.positions[0], np.random.default_rng(seed)
        while True:
            best = self.best(position)
            move = best[1] if best else self._local_best(position, int(salts.integers(MAX_SEED)))
            combat.give_orders(self.battle, position, 0, move)
            self.mind.take(turn)
            if not combat.advance(self.battle, position):
                return combat.final_value(self.battle, position)

    def _local_best(self, position: Position, salt: int) -> int:
        """The best answer to this round's chances alone: the local best response of Lisý and Bowling (2017)."""
        battle, after, judge = self.battle, combat.blank(POSITION), network.with_weights(network.trained_weights())

        @functools.cache
        def value(move: int, reply: int) -> float:
            combat.give_orders(battle, position, 0, move)
            combat.give_orders(battle, position, 1, reply)
            going = combat.resolve(battle, position, after)
            return network.network_value(battle, after, judge) if going else combat.final_value(battle, after)

        moves, mix = all_moves(battle, position, 0), self._ask(position, salt)
        return moves[np.argmax(sum(chance * np.array([value(move, reply) for move in moves]) for reply, chance in mix))]


@kernel
def _resume(battle: Battle, work: Any, table: np.ndarray, frames: np.ndarray, level: int, mix: np.ndarray) -> int:
    """Open the state at `level` and search on. Returns the level of the next to be opened, or -1 at the end."""
    frame = frames[level]
    for index in range(len(mix)):
        frame.mix[index] = mix[index]
    frame.replies, frame.best = len(mix), -np.inf
    frame.move, frame.reply, frame.hope = 0, 0, 1.0
    combat.give_orders(battle, frame.position, int64(1), mix[0].move)
    induction.rank_by_playout(battle, frame.position, int64(0), work, frame.moves)
    while True:
        frame, following = frames[level], frames[level + 1]
        if frame.move == frame.moves.count or frame.best >= 1:
            entry = _entry(battle, work, table, frame.position)
            induction.claim(work, entry)
            entry.value, entry.move, entry.exact = frame.best, frame.best_move, frame.best > frame.floor + _TIE
            level -= 1
            if level < 0:
                return level
            _count_reply(frames[level], frame.best)
            continue
        move, reply = frame.moves.moves[frame.move], frame.mix[frame.reply]
        if not induction.play_moves(battle, frame.position, int64(0), move, reply.move, following.position):
            _count_reply(frame, float(combat.final_value(battle, following.position)))
            continue
        following.floor = 1 - (frame.hope - max(frame.floor, frame.best)) / reply.chance
        entry = _entry(battle, work, table, following.position)
        if not entry.key[0] or (not entry.exact and entry.value > following.floor + _TIE):
            return level + 1
        _count_reply(frame, entry.value)


@kernel
def _count_reply(frame: Any, value: float) -> None:
    """Take the value after the present reply, and go on to the next reply or the next move."""
    frame.hope -= frame.mix[frame.reply].chance * (1 - value)
    frame.reply += 1
    if frame.hope <= max(frame.floor, frame.best) + _TIE:
        frame.best = max(frame.best, min(frame.hope, frame.floor))
    elif frame.reply == frame.replies:
        frame.best, frame.best_move = frame.hope, frame.moves.moves[frame.move]
    else:
        return
    frame.move, frame.reply, frame.hope = frame.move + 1, 0, 1.0


@kernel
def _entry(battle: Battle, work: Any, table: np.ndarray, position: Position) -> Any:
    induction.write_key(battle, position, int64(0), 1 + position.quiet, work.key)
    return induction.find(table, work.key)


@kernel
def _pose(turn: Turn, position: Position, seed: np.uint64) -> None:
    for index in range(len(turn.battles)):
        combat.copy_position(turn.battles[index], position, turn.positions[index])
        turn.positions[index].quiet, turn.random[index] = 0, seed + uint64(index)


@kernel
def _read_moves(turn: Turn, moves: np.ndarray) -> None:
    for index in range(len(moves)):
        moves[index] = combat.pack_orders(turn.battles[index], turn.positions[index], turn.side)
