"""The one match behind every game's `play_games` and `round_robin`: on any workers, stored, and with nothing lost."""

import collections
import contextlib
import functools
import hashlib
import itertools
import json
import math
import multiprocessing
import os
import pickle
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from combatlab import __version__
from combatlab.lab import ratings
from combatlab.lab.cluster import connect
from combatlab.lab.contest import Columns, Compiles, Contest, Forfeit, Referee, Watch
from combatlab.lab.errors import InputError, check_integer, check_number
from combatlab.lab.files import as_path, prepare_output
from combatlab.lab.fingerprint import fingerprint
from combatlab.lab.jobs import MAX_GAMES
from combatlab.lab.progress import progress_line
from combatlab.lab.runner import count_workers, threads
from combatlab.lab.seeds import MAX_SEED
from combatlab.lab.store import SUFFIX, read_games, write_games

Workers = int | str | None  # so many threads or processes, or the address of a Dask scheduler
Out = str | Path | None

MAX_PLAYERS = 64
_SLICE = 0.25  # seconds that a worker plays before it hands in its games
_SAVING = 3.0  # seconds between two writings of unfinished games
_UNFORKABLE = {"jax", "tensorflow", "torch"}  # their threads do not survive a fork


def play_games(
    contest: Contest, players: Sequence[Any], games: int, seed: int, workers: Workers = None, out: Out = None
) -> pd.DataFrame:
    """Games 0 to `games` - 1. An error or Ctrl-C has the games so far as its `games`, and `out` has them too."""
    lineup = _Lineup(contest, contest.enter(players), seed)
    tally = _Tally(lineup, check_integer("games", games, 1, MAX_GAMES), _folder(out), {})
    try:
        _play([tally], workers)
    except BaseException as error:
        error.games = pd.DataFrame(tally.columns())  # type: ignore[attr-defined]
        raise
    return pd.DataFrame(tally.finished(), copy=False)


def round_robin(
    contest: Contest,
    players: Iterable[Any] | Mapping[str, Any],
    games: int,
    seed: int,
    workers: Workers = None,
    out: Out = None,
    time_limit: float | None = None,
) -> ratings.Ratings:
    """Let each player meet each other in `games` games, and rate them. A player's fault forfeits that game."""
    named, games, folder = _entrants(contest, players), check_integer("games", games, 1, MAX_GAMES), _folder(out)
    limit = math.inf if time_limit is None else check_number("time_limit", time_limit, 0.001)
    if time_limit is not None and not any(map(contest.is_own, named.values())):
        raise InputError("time_limit would do nothing, since built-in players are not held to it: leave it out")
    pairs = list(itertools.combinations(named, 2))
    lineups = (_Lineup(contest, [named[name] for name in pair], seed, pair, limit) for pair in pairs)
    prints: dict[int, str] = {}
    tallies = [_Tally(lineup, games + games % 2 * contest.paired, folder, prints) for lineup in lineups]
    _play(tallies, workers)
    parts = [tally.finished() for tally in tallies]
    names = np.repeat(np.array(pairs, object), [len(part["game"]) for part in parts], axis=0)
    played = pd.DataFrame(_joined(parts) | {"first_player": names[:, 0], "second_player": names[:, 1]})
    table = ratings.rate(played.drop_duplicates(["first_player", "second_player", "game"], ignore_index=True))
    for name in table.faults:
        warnings.warn(f"{name} forfeited {table['forfeits'][name]} games: .faults[{name!r}] says why", stacklevel=3)
    return table


def round_robin_of(kind: Callable[..., Contest], usual_games: int) -> Callable[..., ratings.Ratings]:
    """A game's public `round_robin`."""

    def rate(
        players: Iterable[Any] | Mapping[str, Any],
        games: int = usual_games,
        *,
        seed: int = 0,
        workers: Workers = None,
        out: Out = None,
        time_limit: float | None = None,
        **options: Any,
    ) -> ratings.Ratings:
        """Let each player meet each other in `games` games, and rate them. The options are those of `play_games`."""
        return round_robin(kind(**options), players, games, seed, workers, out, time_limit)

    rate.__name__ = rate.__qualname__ = "round_robin"
    return rate


def _entrants(contest: Contest, players: Any) -> dict[str, Any]:
    """The checked players of a round robin by name. A dict names them itself."""
    given = players.values() if isinstance(players, Mapping) else players
    given = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(given) > MAX_PLAYERS:
        raise InputError(f"a round robin takes at most {MAX_PLAYERS} players, not {len(given)}")
    checked = contest.enter(given, league=True)
    keys = players if isinstance(players, Mapping) else map(contest.name_of, checked)
    names: list[Any] = [key if np.isscalar(key) else str(key) for key in keys]  # a table would take a tuple apart
    named = dict(zip(names, checked, strict=True))
    if len(named) < max(2, len(given)):
        raise InputError("a round robin needs two or more players with different names: a dict can name them")
    return named


def _folder(out: Out) -> Path | None:
    return None if out is None else prepare_output(as_path(out)) / "games"


def _joined(parts: Sequence[Columns]) -> Columns:
    kinds = {name: object if isinstance(values[0], str) else None for name, values in parts[0].items()} if parts else {}
    return {name: np.concatenate([np.asarray(part[name], kind) for part in parts]) for name, kind in kinds.items()}


class _Slice(NamedTuple):
    """The games that a worker hands in, and the error that stopped it."""

    games: range
    columns: Columns
    error: BaseException | None = None


class _Lineup:
    """All that a worker needs to play some players' games. With `names` it is a league's."""

    def __init__(
        self, contest: Contest, players: Sequence[Any], seed: int, names: Sequence[str] = (), limit: float = math.inf
    ) -> None:
        self.contest, self.players, self.seed = contest, players, check_integer("seed", seed, 0, MAX_SEED)
        self.names, self.league = names or list(map(contest.name_of, players)), bool(names)
        self.limits = [limit if contest.is_own(player) else math.inf for player in players]
        self.referee = functools.partial(Referee, self.names, self.league, self.limits)

    def play(self, games: range, verdict: Forfeit | None = None) -> _Slice:
        """The first of these games, and as many more as fit in a moment."""
        parts, done, size, began, error = [], 0, 1, time.perf_counter(), None
        growth = 32 if self.contest.in_bulk(self.players) else 0
        try:
            while some := games[done : done + size]:
                Compiles.watch.game = some.start
                parts.append(self.contest.play(self.players, some, self.seed, self.referee(verdict)))
                done += len(some)
                fit = int(done * (_SLICE / max(time.perf_counter() - began, 1e-9) - 1))
                size = max(0, min(fit, growth * size or 1))
        except BaseException as stop:
            error = stop
        return _Slice(games[:done], _joined(parts), error)


class _Tally:
    """One lineup's games in hand. In a folder, each unbroken run of them is a file. `prints` keeps fingerprints."""

    def __init__(self, lineup: _Lineup, games: int, folder: Path | None, prints: dict[int, str]) -> None:
        self.lineup, self.wanted, self.folder = lineup, games, folder and self._own_folder(lineup, folder, prints)
        self.games = lineup.contest.most_games(lineup.players, games, lineup.seed)
        self.parts: list[Columns] = []
        self._files = set(self.folder.glob(f"*{SUFFIX}") if self.folder else ())
        for file in sorted(self._files):
            with contextlib.suppress(FileNotFoundError):  # another run has merged it into a longer one
                rows = read_games(file)[1]
                rows = rows[~rows["game"].isin(self._sorted().get("game", ()))]  # the files of two runs can overlap
                self.parts += [{name: rows[name].to_numpy() for name in rows}] if len(rows) else []

    def _own_folder(self, lineup: _Lineup, folder: Path, prints: dict[int, str]) -> Path:
        contest, names = lineup.contest, [str(name) for name in lineup.names]
        for player in lineup.players:
            prints[id(player)] = prints.get(id(player)) or fingerprint(contest.identity(player))
        self._description = {
            "game": contest.name,
            "version": __version__,
            "options": contest.options,
            "players": [[contest.name_of(player), prints[id(player)]] for player in lineup.players],
            "seed": lineup.seed,
            "league": lineup.league and [names, str(min(lineup.limits))],
        }
        digest = hashlib.sha256(json.dumps(self._description).encode()).hexdigest()
        words = re.sub(r"[^a-z0-9]+", "_", " ".join([contest.name, *names]).lower()).strip("_")
        return folder / f"{words[:80]}-{digest[:16]}"

    def _sorted(self) -> Columns:
        columns = _joined(self.parts)
        order = np.argsort(columns.get("game", ()), kind="stable")
        return {name: values[order] for name, values in columns.items()}

    def missing(self) -> list[range]:
        runs = _runs(self._sorted()["game"]) if self.parts else []
        edges = [0, *(min(edge, self.games) for games in runs for edge in (games.start, games.stop)), self.games]
        return [range(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]

    def save(self) -> None:
        if self.folder:
            rows = pd.DataFrame(columns := self._sorted())
            files = {self.folder / f"{games.start}-{games.stop}{SUFFIX}": games for games in _runs(columns["game"])}
            for file in files.keys() - self._files:
                write_games(file, self._description, files[file], rows[rows["game"].isin(files[file])])
            for file in self._files - files.keys():
                file.unlink(missing_ok=True)
            self.parts, self._files = [columns], set(files)

    def columns(self) -> Columns:
        kept = np.searchsorted((columns := self._sorted()).get("game", ()), self.games)
        return {name: values[:kept] for name, values in columns.items()}

    def finished(self) -> Columns:
        return self.lineup.contest.finish(self.lineup.players, self.columns(), self.wanted, self.lineup.seed)


def _runs(games: Any) -> list[range]:
    return [range(run[0], run[-1] + 1) for run in np.split(games, np.flatnonzero(np.diff(games) > 1) + 1)]


Start = Callable[[int, range], futures.Future[_Slice]]  # begins games of the lineup with that number


def _play(tallies: Sequence[_Tally], workers: Workers) -> None:
    waiting = collections.deque((number, games) for number, tally in enumerate(tallies) for games in tally.missing())
    total, save_at = sum(len(games) for _, games in waiting), time.monotonic() + _SAVING
    running: dict[futures.Future[_Slice], tuple[int, range]] = {}
    unsaved: set[_Tally] = set()

    def save() -> None:
        for tally in list(unsaved):
            tally.save()
            unsaved.remove(tally)

    with contextlib.ExitStack() as stack:
        stack.callback(save)
        start, size = _hire([tally.lineup for tally in tallies], workers, total, stack)
        progress = stack.enter_context(progress_line("playing", total)) if total > 1 else None
        while waiting or running:
            while waiting and len(running) < size:
                number, games = waiting.popleft()
                share = -(-len(games) // max(1, size - len(running) - len(waiting)))  # leaves some for idle workers
                waiting.extendleft([(number, games[share:])] if games[share:] else [])
                running[start(number, games[:share])] = number, games[:share]
            errors = []
            for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                (number, asked), (games, columns, error) = running.pop(future), future.result()
                if isinstance(error, Forfeit):  # its process is gone, so the game is scored here
                    games, columns, error = tallies[number].lineup.play(games, error)
                rest = range(games.stop, asked.stop), range(asked.start, games.start)
                waiting.extendleft((number, each) for each in rest if each)
                errors += [error] if error else []
                if games:
                    tallies[number].parts.append(columns)
                    unsaved.add(tallies[number])
                    if progress is not None:
                        progress.update(len(games))
            if errors:
                raise errors[0]
            if (now := time.monotonic()) > save_at:
                save()
                save_at = time.monotonic() + max(_SAVING, 20 * (time.monotonic() - now))


def _hire(lineups: Sequence[_Lineup], workers: Workers, games: int, stack: contextlib.ExitStack) -> tuple[Start, int]:
    """Threads for built-in players. A user's own stay in this process, where they may learn or log, unless asked."""

    def here(number: int, games: range) -> futures.Future[_Slice]:
        (future := futures.Future[_Slice]()).set_result(lineups[number].play(games))
        return future

    if isinstance(workers, str) and games:
        pool, size = stack.enter_context(connect(workers))
    else:
        size = 0 if isinstance(workers, str) else min(count_workers(workers), games)
        timed = any(min(lineup.limits) < math.inf for lineup in lineups)
        in_python = not all(lineup.contest.in_bulk(lineup.players) for lineup in lineups)
        if size and (timed or (in_python and workers and size > 1)):
            return stack.enter_context(_processes(lineups, size := size if workers else 1)), size
        if size < 2 or any(lineup.contest.is_own(player) for lineup in lineups for player in lineup.players):
            return here, 1
        pool = stack.enter_context(threads(size))
    return lambda number, games: pool.submit(_Lineup.play, lineups[number], games), size


@contextlib.contextmanager
def _processes(lineups: Sequence[_Lineup], size: int) -> Iterator[Start]:
    """A thread waits for each process. One that hangs or ends during a decision is that player's fault."""
    crew, idle = set[Process](), list[Process]()

    def start(number: int, games: range) -> futures.Future[_Slice]:
        crew.add(process := idle.pop() if idle else Process(lambda number, games: lineups[number].play(games)))
        return pool.submit(attend, process, number, games)

    def attend(process: Process, number: int, games: range) -> _Slice:
        try:
            played = process.call(number, games)
        except (EOFError, OSError) as error:
            late, watch, referee = isinstance(error, TimeoutError), process.watch, lineups[number].referee()
            code = process.close(0 if late else 1)
            crew.remove(process)
            if not watch.deadline:  # a late player may have decided after all, and then the games are played again
                lost = InputError(f"a worker ended with the code {code}: run again, or with workers=1")
                return _Slice(games[:0], {}, None if late else lost)
            ending = f"ended its process, with the code {code}"
            fault = referee.too_slow(watch.slot) if late else referee.blame(watch.slot, ending)
            return _Slice(range(watch.game, watch.game + isinstance(fault, Forfeit)), {}, fault)
        idle.append(process)
        return played

    with threads(size) as pool:
        try:
            yield start
        finally:
            for process in list(crew):
                process.close()


class Process:
    """Does `work` in a process that can be ended, as a player that hangs must be.

    A fork starts at once, with the players as they are and all that has been compiled, so it is used where safe.
    """

    def __init__(self, work: Callable[..., Any]) -> None:
        forks = sys.platform == "linux" and not _UNFORKABLE & sys.modules.keys()
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        (self._pipe, far_end), self.watch = context.Pipe(), context.RawValue(Watch)
        self._process = context.Process(target=_serve, args=(far_end, self.watch, work if forks else _packed(work)))
        with far_end, warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of other threads
            self._process.start()

    def call(self, *arguments: Any, patience: float = math.inf) -> Any:
        """What `work` returns. It raises TimeoutError past `patience` or a player's limit, and EOFError if it dies."""
        watch, until = self.watch, time.monotonic() + patience
        self._pipe.send(arguments)
        while not self._pipe.poll(0.05):
            if time.monotonic() > until or (not watch.compiling and 0 < watch.deadline < watch.now() - 0.05):
                raise TimeoutError
        return self._pipe.recv()

    def close(self, patience: float = 0) -> int:
        """End it, unless it does so itself within so many seconds, and return its exit code."""
        self._process.join(patience)
        self._process.kill()
        self._process.join()
        return self._process.exitcode


def _packed(work: Callable[..., Any]) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(work)
    except Exception as error:
        raise InputError(f"a player cannot be sent to other processes ({error}): play with workers=1") from None


def _serve(pipe: Any, watch: Watch, work: Any) -> None:
    """A worker's life."""
    from threadpoolctl import threadpool_limits

    def leave_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    work, Compiles.watch = pickle.loads(work) if isinstance(work, bytes) else work, watch
    np.random.seed()  # noqa: NPY002  # else every fork would draw the same numbers
    with threadpool_limits(1), contextlib.suppress(EOFError):
        while True:
            answer = work(*pipe.recv())
            sys.stdout.flush()
            pipe.send(answer)
