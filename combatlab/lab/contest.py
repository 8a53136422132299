"""One game between any players: what a game supplies to the match, the referee, and the loop of a game of turns."""

import ctypes
import math
import pickle
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numba.core import event

from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.kernels import LIMIT, LUCK, SPENT, UNLIMITED, IllegalAction, OutOfSteps
from combatlab.lab.model import GameState, Ledger, OwnPlayer, name_of

Columns = dict[str, Any]  # lists or arrays of one length

SIDES = np.array(["first", "second"], object)


class PlayerError(InputError):
    """A player written in Python raised an exception, which is this error's cause, or chose an illegal action."""

    def _render_traceback_(self) -> list[str]:
        # The fault is in the user's own code, so a notebook shows where.
        cause = traceback.format_exception(self.__cause__) if self.__cause__ else []
        return [*"".join(cause).splitlines(), f"{type(self).__name__}: {self}"]

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds no traceback, so on its way from a worker the cause carries it as a note.
        if (cause := self.__cause__) is not None:
            lines = "".join(traceback.format_exception(cause))
            try:
                cause = pickle.loads(pickle.dumps(cause))
            except Exception:
                cause = RuntimeError(repr(cause))
            cause.add_note(f"In a worker: {lines}")
        return type(self), self.args, {"__cause__": cause}


class Forfeit(InputError):
    """The player in `slot` has lost the game by a fault."""

    def __init__(self, slot: int, fault: str) -> None:
        self.slot, self.fault = slot, fault.encode(errors="replace").decode().replace("\0", "")
        super().__init__(self.fault)


class Watch(ctypes.Structure):
    """What a process is doing, in memory that it can share with one that is to end it if a player takes too long."""

    _fields_ = (
        ("game", ctypes.c_int64),
        ("slot", ctypes.c_int64),  # of the player that is deciding
        ("deadline", ctypes.c_double),  # by `now`; 0 between decisions
        ("compiling", ctypes.c_int64),
        ("compiled", ctypes.c_double),  # seconds
    )

    def now(self) -> float:
        """The seconds of a clock that stops for the compiler, which is no player's thinking."""
        return time.perf_counter() - self.compiled


class Compiles(event.Listener):
    """Keeps this process's watch."""

    watch, _began = Watch(), 0.0

    def on_start(self, event: Any) -> None:
        self._began = self._began if self.watch.compiling else time.perf_counter()
        self.watch.compiling += 1

    def on_end(self, event: Any) -> None:
        if self.watch.compiling == 1:
            self.watch.compiled += time.perf_counter() - self._began
        self.watch.compiling = max(0, self.watch.compiling - 1)


event.register("numba:compiler_lock", Compiles())


class Referee:
    """Asks the players of one game for their decisions, times them, and deals with their faults.

    In a `league` every fault is a `Forfeit`; otherwise only a step past the budget is. `limits` has the seconds that
    each player may take for a decision. `verdict` is a forfeit that is known already, from a process that was ended.
    """

    def __init__(
        self, names: Sequence[str], league: bool = False, limits: Sequence[float] = (), verdict: Forfeit | None = None
    ) -> None:
        self.names, self.league, self.verdict = names, league, verdict
        self.limits, self.seconds = limits or [math.inf] * len(names), [0.0] * len(names)

    def ask(self, slot: int, player: Callable[[Any], Any], state: Any) -> Any:
        if self.verdict:
            raise self.verdict
        watch, limit = Compiles.watch, self.limits[slot]
        began = time.perf_counter() - watch.compiled
        watch.slot, watch.deadline = slot, began + limit
        try:
            action = player(state)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise self.blame(slot, f"raised {error!r} in {state}", error) from error
        finally:
            watch.deadline, took = 0, time.perf_counter() - watch.compiled - began
            self.seconds[slot] += took if took > 0 else 0
        if took > limit:
            raise self.too_slow(slot)
        return action

    def too_slow(self, slot: int) -> Exception:
        return self.blame(slot, f"took more than {self.limits[slot]:g} seconds for a decision")

    def blame(self, slot: int, fault: str, cause: BaseException | None = None) -> Exception:
        """What to raise for a player's fault, such as "gave no orders"."""
        message = f"player {self.names[slot]} {fault}"
        if not (self.league or isinstance(cause, OutOfSteps)):
            return PlayerError(message)
        lines = traceback.format_exception(type(cause), cause, cause.__traceback__.tb_next) if cause else []  # type: ignore[union-attr]
        self.verdict = Forfeit(slot, f"{''.join(lines)[-4000:]}{message:.1000}")
        return self.verdict

    def columns(self, rows: int = 1) -> Columns:
        """`forfeit`, and the `fault` in words, for so many rows of this game."""
        return {"forfeit": [bool(self.verdict)] * rows, "fault": [self.verdict.fault if self.verdict else ""] * rows}


class Contest(ABC):
    """A game with its options, as the match needs it. It travels to workers, so it must pickle."""

    name: ClassVar[str]
    options: Mapping[str, Any]  # as JSON: all that decides the games, but for the players and the seed
    paired = False  # whether games 2n and 2n + 1 are one start from both seats

    @abstractmethod
    def player(self, given: Any) -> Any:
        """A player as the user gives it, checked."""

    def enter(self, given: Sequence[Any], league: bool = False) -> list[Any]:
        """All the players of a match or a round robin, checked. It is called once, before any game."""
        return [self.player(each) for each in given]

    def is_own(self, player: Any) -> bool:
        """Whether a user wrote it."""
        return callable(player)

    def name_of(self, player: Any) -> str:
        return name_of(player)

    def identity(self, player: Any) -> object:
        """All that decides how it plays, for the fingerprint."""
        return player

    def in_bulk(self, players: Sequence[Any]) -> bool:
        """Whether `play` takes many of their games at once. If not, it gets one at a time."""
        return not any(map(self.is_own, players))

    def most_games(self, players: Sequence[Any], games: int, seed: int) -> int:
        """How many of so many games are worth playing."""
        return games

    @abstractmethod
    def play(self, players: Sequence[Any], games: range, seed: int, referee: Referee) -> Columns:
        """One or more rows for each game, in order, with the column `game`. It catches a `Forfeit`, and scores it."""

    def finish(self, players: Sequence[Any], columns: Columns, games: int, seed: int) -> Columns:
        """The rows to hand out, from those of all their games."""
        return columns


class _Desk(threading.local):
    """All decisions on a thread use one ledger, so that steps from a state that a player has kept are charged too."""

    def __init__(self) -> None:
        self.ledger = Ledger(0)


_desk = _Desk()


class Seat:
    """A player in one game, with so many `steps` for each decision, and dice that are not the real ones."""

    def __init__(
        self,
        player: OwnPlayer,
        seed: int | np.uint64,
        steps: int | None = None,
        referee: Referee | None = None,
        slot: int = 0,
    ) -> None:
        self.player, self.referee, self.slot = player, referee or Referee([name_of(player)]), slot
        self.steps = 0  # that it has taken in all its decisions
        self._luck, self._dice, self._limit, self._generator = int(seed), int(seed), steps or UNLIMITED, None

    def choose(self, state: GameState) -> Any:
        ledger, self._dice = _desk.ledger, (self._dice * 6364136223846793005 + 1442695040888963407) % 2**64
        meter, before, generator = ledger.meter, ledger.meter.copy(), ledger.generator
        meter[LUCK], meter[SPENT], meter[LIMIT], ledger.generator = self._luck, 0, self._limit, self._generator
        try:
            return self.referee.ask(self.slot, self.player, state.handed(ledger, self._dice))
        finally:
            self._luck, self._generator = meter.item(LUCK), ledger.generator
            self.steps += meter.item(SPENT)
            meter[:], ledger.generator = before, generator

    def act(self, state: Any) -> tuple[Any, Any]:
        """The player's action in a game of turns, and the state after it."""
        action = self.choose(state)
        return action, self.judged(state, state.step, action)

    def answer(self, state: Any, side: int, other: Any) -> Any:
        """The state after a simultaneous round in which the player has `side`, and the other side's action is legal."""
        view = state.swapped() if side else state
        after = self.judged(view, view.step, self.choose(view), other)
        return after.swapped() if side else after

    def judged(self, state: GameState, take: Callable[..., Any], *actions: Any) -> Any:
        try:
            return take(*actions)
        except IllegalAction as error:
            raise self.referee.blame(self.slot, f"erred: {error}, in {state}") from None


def turns(state: Any, seats: Sequence[Seat]) -> Iterator[tuple[Any, Any]]:
    """Play a game: each action, or each pair of them in a simultaneous game, and the state after it."""
    while state.result is None:
        if state.simultaneous:
            own = seats[0].judged(state, state.checked, seats[0].choose(state))
            other = seats[1].judged(view := state.swapped(), view.checked, seats[1].choose(view))
            action, state = (own, other), state.step(own, other)
        else:
            action, state = seats[state.player].act(state)
        yield action, state


class Played(NamedTuple):
    """A game that has ended, or was forfeited, at `end`. The first player had `side`, and is first in `seats`."""

    end: Any
    side: int
    actions: list[Any]
    seats: Sequence[Seat]


class Duel(Contest):
    """A contest of two players on a forward model. Every column is seen from the first player.

    `steps` is each player's budget for a decision. If the players share the seats, the first has seat 1 in odd games.
    """

    most_steps: ClassVar[int]  # that the built-in searches can use
    example: ClassVar[tuple[str, str]]  # two players, for messages
    seats_differ = True  # if not, each game has a start of its own

    def __init__(self, options: Mapping[str, Any], steps: int | None, share_seats: bool) -> None:
        if share_seats not in (True, False):
            raise InputError(f"share_seats must be True or False, not {share_seats!r}")
        self.steps = None if steps is None else check_integer("steps", steps, 1, self.most_steps)
        self.options, self.shared = options, bool(share_seats)

    @classmethod
    def between(cls, given: object, /, **options: Any) -> tuple[Self, list[Any]]:
        """The contest with these options, and its two players, for a game that is to be recorded."""
        if not isinstance(given, list | tuple) or len(given) != 2:
            raise InputError(f"give a list of two players, such as {[*cls.example]}, not {given!r:.80}")
        return (duel := cls(**options)), duel.enter(given)

    def enter(self, given: Sequence[Any], league: bool = False) -> list[Any]:
        if league and not self.shared:
            raise InputError("a round robin always shares the seats: leave out share_seats")
        players = self.equip(super().enter([*map(no_class, given)]), league)
        self.shared = self.shared and (league or self.differ(*players))
        self.paired = self.shared and self.seats_differ
        self.options = {**self.options, "steps": self.steps, "shared": self.shared}
        return players

    def equip(self, players: list[Any], league: bool) -> list[Any]:
        """The players with the options that are meant for them. One that none of them would use is refused."""
        return players

    def differ(self, one: Any, other: Any) -> bool:
        """Whether two players have a reason to share the seats."""
        return one is not other if callable(one) or callable(other) else one != other

    @abstractmethod
    def function(self, player: Any) -> OwnPlayer:
        """A checked player as a function."""

    @abstractmethod
    def deal(self, players: Sequence[Any], game: int, seed: int) -> tuple[Any, int, Sequence[int]]:
        """A game's first state, which of its sides the first player has, and a seed for each player's luck."""

    @abstractmethod
    def describe(self, players: Sequence[Any], game: int, seed: int, played: Played) -> Columns:
        """The game's own columns."""

    @abstractmethod
    def play_in_kernels(self, players: Sequence[Any], games: range, seed: int) -> Columns:
        """Whole games of built-in players: `result`, `steps`, `opponent_steps`, and the columns of `describe`."""

    def seating(self, games: Any) -> tuple[Any, Any]:
        """The start and the first player's seat, of one game's number or of an array of them."""
        return games // (1 + self.paired), games % (1 + self.shared)

    def in_bulk(self, players: Sequence[Any]) -> bool:
        return self.steps is None and super().in_bulk(players)

    def seated(
        self, players: Sequence[Any], game: int, seed: int, referee: Referee | None = None
    ) -> tuple[Any, int, list[Seat]]:
        """`deal`'s state and side, and the seats by side, for `turns`."""
        start, side, seeds = self.deal(players, game, seed)
        referee = referee or Referee([self.name_of(player) for player in players])
        seats = [Seat(self.function(players[n]), seeds[n], self.steps, referee, n) for n in (side, 1 - side)]
        return start, side, seats

    def play(self, players: Sequence[Any], games: range, seed: int, referee: Referee) -> Columns:
        if self.in_bulk(players):
            began = Compiles.watch.now()
            own = self.play_in_kernels(players, games, seed)
            # A kernel reads no clock, so the time is shared by steps.
            weights = np.array([own["steps"], own["opponent_steps"]]) + 1
            seconds = weights * (max(0.0, Compiles.watch.now() - began) / weights.sum())
        else:
            own = self._play_by_turns(players, games[0], seed, referee)
            seconds = np.array(referee.seconds)[:, None]
        starts, seats = self.seating(numbers := np.arange(games.start, games.stop))
        first = {name: own.pop(name) for name in ("result", "steps", "opponent_steps")}
        times = {"seconds": seconds[0], "opponent_seconds": seconds[1]}
        where = {"game": numbers, "start": starts, "side": SIDES[seats]}
        return where | first | times | referee.columns(len(games)) | own

    def _play_by_turns(self, players: Sequence[Any], game: int, seed: int, referee: Referee) -> Columns:
        state, side, seats = self.seated(players, game, seed, referee)
        actions = []
        try:
            for action, after in turns(state, seats):
                actions.append(action)
                state = after
            result = abs(side - state.result)
        except Forfeit as forfeit:
            result = float(forfeit.slot)
        own = self.describe(players, game, seed, Played(state, side, actions, (seats[side], seats[1 - side])))
        return {"result": [result], "steps": [seats[side].steps], "opponent_steps": [seats[1 - side].steps], **own}


def no_class(player: Any) -> Any:
    """A class can be called too, but would answer with an object of its own, and not with an action."""
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class: make a player of it, as in {player.__name__}()")
    return player


def refuse_idle(option: str, unless: str) -> InputError:
    return InputError(f"{option} would do nothing {unless}: leave it out")
