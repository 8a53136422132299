"""The one match behind every game's `play_games` and `round_robin`: on any workers, stored, and with nothing lost."""

import collections
import contextlib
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
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from multiprocessing import connection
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
    lineup = _Lineup.of(contest, [contest.player(player) for player in players], seed)
    tally = _Tally(lineup, check_integer("games", games, 1, MAX_GAMES), _folder(out))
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
    named, games, folder = entrants(contest, players), check_integer("games", games, 1, MAX_GAMES), _folder(out)
    limit = math.inf if time_limit is None else check_number("time_limit", time_limit, 0.001)
    if time_limit is not None and not any(map(contest.is_own, named.values())):
        raise InputError("time_limit would do nothing, since built-in players are not held to it: leave it out")
    pairs = list(itertools.combinations(named, 2))
    lineups = (_Lineup.of(contest, [named[name] for name in pair], seed, pair, limit) for pair in pairs)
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


def listed(players: Any) -> Any:
    """A round robin's players as a list or a dict, which can be gone through more than once."""
    if isinstance(players, Mapping):
        return players
    return [players] if isinstance(players, str) or not isinstance(players, Iterable) else list(players)


def each_of(players: Any) -> list[Any]:
    return list(players.values() if isinstance(players, Mapping) else players)


def entrants(contest: Contest, players: Any) -> dict[str, Any]:
    """The checked players of a round robin by name. A dict names them itself."""
    given = each_of(players := listed(players))
    if len(given) > MAX_PLAYERS:
        raise InputError(f"a round robin takes at most {MAX_PLAYERS} players, not {len(given)}")
    checked = [contest.player(player) for player in given]
    named = dict(zip(players if isinstance(players, Mapping) else map(contest.name_of, checked), checked, strict=True))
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


class _Lineup(NamedTuple):
    """All that a worker needs to play some players' games."""

    contest: Contest
    players: Sequence[Any]
    names: Sequence[str]
    seed: int
    league: bool
    limits: Sequence[float]

    @classmethod
    def of(
        cls, contest: Contest, players: Sequence[Any], seed: int, names: Sequence[str] = (), limit: float = math.inf
    ) -> "_Lineup":
        """With `names` it is a league's."""
        limits = [limit if contest.is_own(player) else math.inf for player in players]
        seed = check_integer("seed", seed, 0, MAX_SEED)
        return cls(contest, players, names or list(map(contest.name_of, players)), seed, bool(names), limits)

    def referee(self, verdict: Forfeit | None = None) -> Referee:
        return Referee(self.names, self.league, self.limits, verdict)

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
    """One lineup's games in hand. In a folder, each unbroken run of them is a file."""

    def __init__(self, lineup: _Lineup, games: int, folder: Path | None, prints: dict[int, str] | None = None) -> None:
        self.lineup, self.wanted, self.folder = lineup, games, folder
        self.games = lineup.contest.most_games(lineup.players, games, lineup.seed)
        self.parts: dict[range, Columns] = {}
        self._files: set[Path] = set()
        if folder:
            self._open(folder, {} if prints is None else prints)

    def _open(self, folder: Path, prints: dict[int, str]) -> None:
        contest, players, names, seed, league, limits = self.lineup
        for player in players:
            prints[id(player)] = prints.get(id(player)) or fingerprint(contest.identity(player))
        self._description = {
            "game": contest.name,
            "version": __version__,
            "options": contest.options,
            "players": [[contest.name_of(player), prints[id(player)]] for player in players],
            "seed": seed,
            "league": league and [[str(name) for name in names], str(min(limits))],
        }
        digest = hashlib.sha256(json.dumps(self._description).encode()).hexdigest()
        words = re.sub(r"[^a-z0-9]+", "_", " ".join(map(str, [contest.name, *names])).lower()).strip("_")
        self.folder = folder / f"{words[:80]}-{digest[:16]}"
        for file in self.folder.glob(f"*{SUFFIX}"):
            with contextlib.suppress(FileNotFoundError):  # another run has merged it into a longer one
                header, rows = read_games(file)
                self.parts[range(*header["range"])] = {name: rows[name].to_numpy() for name in rows}
                self._files.add(file)
        self._merge()

    def _merge(self) -> None:
        runs: list[tuple[range, list[Columns]]] = []
        for games in sorted(self.parts, key=lambda games: games.start):
            part = self.parts[games]
            if not runs or games.start > (run := runs[-1][0]).stop:
                runs.append((games, [part]))
            elif games.stop > run.stop:
                new = part if games.start == run.stop else _where(part, part["game"] >= run.stop)
                runs[-1] = range(run.start, games.stop), [*runs[-1][1], new]
        self.parts = {games: parts[0] if len(parts) == 1 else _joined(parts) for games, parts in runs}

    def missing(self) -> list[range]:
        edges = [0, *(min(edge, self.games) for games in self.parts for edge in (games.start, games.stop)), self.games]
        return [range(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop]

    def save(self) -> None:
        if self.folder:
            self._merge()
            files = {self.folder / f"{games.start}-{games.stop}{SUFFIX}": games for games in self.parts}
            for file in files.keys() - self._files:
                write_games(file, self._description, files[file], pd.DataFrame(self.parts[files[file]]))
            for file in self._files - files.keys():
                file.unlink(missing_ok=True)
            self._files = set(files)

    def columns(self) -> Columns:
        self._merge()
        columns = _joined(list(self.parts.values()))
        return _where(columns, columns["game"] < self.games) if columns and self.folder else columns

    def finished(self) -> Columns:
        return self.lineup.contest.finish(self.lineup.players, self.columns(), self.wanted, self.lineup.seed)


def _where(columns: Columns, chosen: Any) -> Columns:
    return {name: values[chosen] for name, values in columns.items()}


Task = tuple[int, range]  # a lineup's number, and games of it


def _play(tallies: Sequence[_Tally], workers: Workers) -> None:
    waiting = collections.deque((number, games) for number, tally in enumerate(tallies) for games in tally.missing())
    total, busy, save_at = sum(len(games) for _, games in waiting), 0, time.monotonic() + _SAVING
    unsaved: set[_Tally] = set()

    def save() -> None:
        for tally in list(unsaved):
            tally.save()
            unsaved.remove(tally)

    with contextlib.ExitStack() as stack:
        stack.callback(save)
        crew = _hire([tally.lineup for tally in tallies], workers, total, stack)
        progress = stack.enter_context(progress_line("playing", total)) if total > 1 else None
        while waiting or busy:
            while waiting and busy < crew.size:
                number, games = waiting.popleft()
                share = -(-len(games) // max(1, crew.size - busy - len(waiting)))  # leaves some for idle workers
                waiting.extendleft([(number, games[share:])] if games[share:] else [])
                crew.start((number, games[:share]))
                busy += 1
            errors = []
            for (number, asked), (games, columns, error) in crew.collect():
                busy -= 1
                rest = range(games.stop, asked.stop), range(asked.start, games.start)
                waiting.extendleft((number, each) for each in rest if each)
                errors += [error] if error else []
                if games:
                    tallies[number].parts[games] = columns
                    unsaved.add(tallies[number])
                    if progress is not None:
                        progress.update(len(games))
            if errors:
                raise errors[0]
            if (now := time.monotonic()) > save_at:
                save()
                save_at = time.monotonic() + max(_SAVING, 20 * (time.monotonic() - now))


def _hire(lineups: Sequence[_Lineup], workers: Workers, games: int, stack: contextlib.ExitStack) -> Any:
    """Threads for built-in players. A user's own stay in this process, where they may learn or log, unless asked."""
    if isinstance(workers, str):
        return _Pool(lineups, *stack.enter_context(connect(workers))) if games else _Pool(lineups)
    size = min(count_workers(workers), games)
    in_python = not all(lineup.contest.in_bulk(lineup.players) for lineup in lineups)
    if any(min(lineup.limits) < math.inf for lineup in lineups):
        return stack.enter_context(contextlib.closing(_Processes(lineups, size if workers else 1)))
    if in_python and workers and size > 1:
        return stack.enter_context(contextlib.closing(_Processes(lineups, size)))
    own = any(lineup.contest.is_own(player) for lineup in lineups for player in lineup.players)
    return _Pool(lineups) if own or size < 2 else _Pool(lineups, stack.enter_context(threads(size)), size)


class _Pool:
    """Threads, a cluster, or without an executor this thread alone."""

    def __init__(self, lineups: Sequence[_Lineup], executor: futures.Executor | None = None, size: int = 1) -> None:
        self.lineups, self.executor, self.size = lineups, executor, size
        self._running: dict[Any, Task] = {}

    def start(self, task: Task) -> None:
        self._running[self.executor and self.executor.submit(_Lineup.play, self.lineups[task[0]], task[1])] = task

    def collect(self) -> Iterator[tuple[Task, _Slice]]:
        for future in futures.wait(self._running, return_when="FIRST_COMPLETED").done if self.executor else [None]:
            number, games = task = self._running.pop(future)
            yield task, future.result() if future else self.lineups[number].play(games)


class _Processes:
    """Processes that can be ended one by one, as a player that hangs must be, and whose death is a player's fault."""

    def __init__(self, lineups: Sequence[_Lineup], size: int) -> None:
        self.lineups, self.size, self._context = lineups, size, process_context()
        self._cargo = lineups if self._context.get_start_method() == "fork" else _packed(lineups)
        self._workers: dict[Any, tuple[Any, Watch]] = {}  # by their pipes
        self._running: dict[Any, Task] = {}

    def start(self, task: Task) -> None:
        if (pipe := next(iter(self._workers.keys() - self._running.keys()), None)) is None:
            (pipe, far_end), watch = self._context.Pipe(), self._context.RawValue(Watch)
            process = self._context.Process(target=_serve, args=(far_end, watch, self._cargo))
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of a notebook's threads
                process.start()
            far_end.close()
            self._workers[pipe] = process, watch
        self._running[pipe] = task
        pipe.send(task)

    def collect(self) -> Iterator[tuple[Task, _Slice]]:
        connection.wait(list(self._running), 0.05)
        for pipe in list(self._running):
            watch = self._workers[pipe][1]
            if pipe.poll():
                with contextlib.suppress(EOFError, OSError):
                    played = pipe.recv()
                    yield self._running.pop(pipe), played
                    continue
                yield self._lost(pipe, late=False)
            elif not watch.compiling and 0 < watch.deadline < watch.now() - 0.05:
                yield self._lost(pipe, late=True)

    def _lost(self, pipe: Any, late: bool) -> tuple[Task, _Slice]:
        (process, watch), task = self._workers.pop(pipe), self._running.pop(pipe)
        process.join(0 if late else 1)
        process.kill()
        process.join()
        pipe.close()
        lineup = self.lineups[task[0]]
        if watch.deadline:
            referee, ending = lineup.referee(), f"ended its process, with the code {process.exitcode}"
            fault = referee.too_slow(watch.slot) if late else referee.blame(watch.slot, ending)
            if isinstance(fault, Forfeit):
                return task, lineup.play(range(watch.game, watch.game + 1), fault)
        else:
            fault = InputError(f"a worker ended with the code {process.exitcode}: run again, or with workers=1")
        return task, _Slice(task[1][:0], {}, None if late and not watch.deadline else fault)

    def close(self) -> None:
        for pipe, (process, _) in self._workers.items():
            process.kill()
            process.join()
            pipe.close()


def process_context() -> Any:
    """A fork starts at once, with the players as they are and all that has been compiled, so it is used where safe."""
    forks = sys.platform == "linux" and not _UNFORKABLE & sys.modules.keys()
    return multiprocessing.get_context("fork" if forks else "spawn")


def _packed(lineups: Sequence[_Lineup]) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(lineups)
    except Exception as error:
        raise InputError(f"a player cannot be sent to other processes ({error}): play with workers=1") from None


def _serve(pipe: Any, watch: Watch, cargo: Any) -> None:
    """A worker's life."""
    from threadpoolctl import threadpool_limits

    def leave_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    lineups, Compiles.watch = pickle.loads(cargo) if isinstance(cargo, bytes) else cargo, watch
    np.random.seed()  # noqa: NPY002  # else every fork would draw the same numbers
    with threadpool_limits(1), contextlib.suppress(EOFError):
        while True:
            number, games = pipe.recv()
            played = lineups[number].play(games)
            sys.stdout.flush()
            pipe.send(played)
