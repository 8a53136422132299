"""The one door to the user's game: it takes turns at the first seat, checks results, and counts and stores games."""

import hashlib
import inspect
import json
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Self

import cloudpickle
import numpy as np

from combatlab import __version__
from combatlab.lab.errors import InputError
from combatlab.lab.files import as_path, prepare_output
from combatlab.lab.fingerprint import fingerprint
from combatlab.lab.progress import progress_line
from combatlab.lab.runner import count_workers
from combatlab.lab.seeds import RandomState, game_seeds
from combatlab.point_costs.matches import Floats, checked_results
from combatlab.point_costs.pricing.roster import Armies, Roster

RAISED_IN_PLAY = "raised in play, at "  # begins a note on the user's own error

_BATCH, _SMALL_BATCH = 500, 10  # a slow simulator should still show progress
_SEED_BITS = np.uint64(33)  # 31 are left, which every library takes as a seed
_ALONE, _CHUNK = 0.5, 0.1  # seconds: of play before workers are worth starting, and of the work that one is handed
_PROBE = 100  # games that are always played anew, to tell whether the stored ones are of the same game


class Batch(NamedTuple):
    """The arguments of one call of `many`."""

    first: list[dict[str, int]]
    second: list[dict[str, int]]
    factions: list[tuple[str, str]]
    seed: int
    options: dict[str, Any]


class Referee:
    """Plays up to `games` of `play`'s games in a `with` block, and may `show` how far it is. `play` gets `options`."""

    def __init__(
        self,
        play: Any,
        roster: Roster,
        seed: int,
        games: int,
        workers: int | None,
        out: Any,
        show: bool,
        **options: Any,
    ) -> None:
        self.roster, self.seed, self.options, self.generator = roster, seed, options, np.random.default_rng(seed)
        self.mirrors = bool(getattr(play, "mirrors", True)) or len(roster.factions) == 1
        self.games = self._seeds_given = 0
        self._play, self._workers = _Caller(play, options), count_workers(workers)
        self._batch = _BATCH if hasattr(play, "many") else _SMALL_BATCH
        self._store = None if out is None else _Store(prepare_output(as_path(out)) / "games", play)
        self._pool: ProcessPoolExecutor | None = None
        self._seconds, self._timed = 0.0, 0
        self._line = progress_line("balancing", games) if show else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._line is not None:
            self._line.close()
        if self._pool:
            for process in self._pool._processes.values():  # a slow game must not hold up Ctrl-C
                process.kill()
            self._pool.shutdown(cancel_futures=True)
        if self._store and not error:
            self._store.finish()

    def seeds(self, count: int) -> RandomState:
        """Seeds that were never given before."""
        self._seeds_given += count
        return game_seeds(self.seed, range(self._seeds_given - count, self._seeds_given), "balance")

    def scores(self, ours: Armies, theirs: Armies, seeds: RandomState | None = None) -> Floats:
        """Our result in a game for each row. We have the first seat in even rows."""
        results = self.results(*seated(ours, theirs), seeds=seeds)
        results[1::2] = 1 - results[1::2]
        return results

    def results(
        self, first: Armies, second: Armies, options: Sequence[dict[str, Any]] = ({},), seeds: RandomState | None = None
    ) -> Floats:
        """The first seat's result for each row, in a fresh game unless `seeds` are given.

        The rows are shared evenly, in order, among the `options`.
        """
        roster, names, batches = self.roster, np.array(self.roster.factions, object), list[Batch]()
        numbers = ((self.seeds(len(first)) if seeds is None else seeds) >> _SEED_BITS).tolist()
        ours, theirs = roster.named(first), roster.named(second)
        factions = list(zip(names[roster.faction_of(first)], names[roster.faction_of(second)], strict=True))
        for at, own in enumerate(options):
            start, end = (len(first) * each // len(options) for each in (at, at + 1))
            while start < end:
                size = self._batch if self.games or batches else min(self._batch, _PROBE)
                rows = slice(start, min(end, start + size))
                batches.append(Batch(ours[rows], theirs[rows], factions[rows], numbers[start], self.options | own))
                start = rows.stop
        results: list[float] = []
        for played in self._stored(batches) if self._store else self._played(batches):
            results += played
            self.games += len(played)
            if self._line is not None:
                self._line.update(len(played))
        return np.array(results)

    def _stored(self, batches: list[Batch]) -> Iterator[list[float]]:
        assert self._store
        if self._store.file is None:
            probe = batches[: 1 + np.searchsorted(np.cumsum([len(batch.first) for batch in batches]), _PROBE)]
            self._store.open(probe, self._played)
        keys, known = list(map(_digest, batches)), self._store.known
        played = self._played([batch for batch, key in zip(batches, keys, strict=True) if key not in known])
        for key in keys:
            yield known[key] if key in known else self._store.keep(key, next(played))

    def _played(self, batches: list[Batch]) -> Iterator[list[float]]:
        for at, batch in enumerate(batches):
            if self._workers > 1 and self._seconds > _ALONE:
                yield from self._shared(batches[at:])
                return
            began = time.perf_counter()
            results = self._play(batch)
            self._seconds, self._timed = self._seconds + time.perf_counter() - began, self._timed + 1
            yield results

    def _shared(self, batches: list[Batch]) -> Iterator[list[float]]:
        if self._pool is None:
            forks = sys.platform == "linux" and not {"jax", "tensorflow", "torch"} & set(sys.modules)
            context = multiprocessing.get_context("fork" if forks else "spawn")
            play = self._play if forks else cloudpickle.dumps(self._play)
            self._pool = ProcessPoolExecutor(self._workers, context, _start_worker, (play,))
        chunk = min(_CHUNK * self._timed / self._seconds, len(batches) / self._workers)
        try:
            yield from self._pool.map(_play_in_worker, batches, chunksize=max(1, int(chunk)))
        except BrokenExecutor:
            raise InputError("a worker's process ended in the middle of a game: try one worker, to see why") from None


def seated(ours: Armies, theirs: Armies) -> tuple[Armies, Armies]:
    """The lists in the first seat and in the second, when ours lead in even rows."""
    leading = (np.arange(len(ours)) % 2 == 0)[:, None]
    return np.where(leading, ours, theirs), np.where(leading, theirs, ours)


def parameters_of(play: Any) -> inspect.Signature:
    """What `play` takes, or its `many` if it has one."""
    try:
        return inspect.signature(getattr(play, "many", play))
    except (TypeError, ValueError):
        return inspect.Signature()


class _Caller:
    """Plays a batch, however `play` takes its seed."""

    def __init__(self, play: Any, options: dict[str, Any]) -> None:
        self.play, signature = play, parameters_of(play)
        # The seed goes to the parameter that is named for it, or else to a third that has no default.
        given = [each for each in signature.parameters.values() if each.name not in options]
        others = [each for each in given[2:] if each.kind < each.VAR_POSITIONAL]
        others += [each for each in given if each.kind is each.KEYWORD_ONLY]
        takers = [each for each in others if each.name == "seed"]
        takers += [each for each in others if "seed" in each.name.lower() or each.name == "random_state"]
        takers += [each for each in others if each.default is each.empty]
        self.places = sum(each.kind is each.POSITIONAL_ONLY for each in takers[:1])
        names = [each.name for each in takers] + ["seed" for each in given if each.kind is each.VAR_KEYWORD]
        self.keywords = names[: 1 - self.places]
        if not hasattr(play, "many"):
            try:
                signature.bind({}, {}, *[0] * self.places, **dict.fromkeys([*self.keywords, *options]))
            except TypeError:
                advice = "a function of two lists, as in play(first, second, seed), that returns 1, 0.5 or 0"
                raise InputError(f"play must be {advice}") from None

    def __call__(self, batch: Batch) -> list[float]:
        # Luck that is drawn from the global generators comes from the seed too, and they are left as they were.
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(batch.seed)
        np.random.seed(batch.seed)  # noqa: NPY002
        try:
            played = self.play.many(*batch[:4], **batch.options) if hasattr(self.play, "many") else self._singly(batch)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            error.add_note(f"{RAISED_IN_PLAY}{place.filename}, line {place.lineno}")
            raise
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002
        return checked_results(played, len(batch.first)).tolist()

    def _singly(self, batch: Batch) -> list[Any]:
        results, seeds = [], np.random.default_rng(batch.seed).integers(2**31, size=len(batch.first)).tolist()
        for one, other, seed in zip(batch.first, batch.second, seeds, strict=True):
            lists = Counter(one), Counter(other)  # which answer 0 for the units of other factions
            results.append(
                self.play(*lists, *[seed] * self.places, **dict.fromkeys(self.keywords, seed) | batch.options)
            )
        return results


_in_worker: list[_Caller] = []


def _start_worker(play: _Caller | bytes) -> None:
    def end_with_the_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_parent, daemon=True).start()
    _in_worker.append(cloudpickle.loads(play) if isinstance(play, bytes) else play)


def _play_in_worker(batch: Batch) -> list[float]:
    return _in_worker[0](batch)


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=repr).encode()).hexdigest()[:16]


class _Store:
    """A run's results, in a file with a line for each batch: a digest of its lists and seed, and the half points.

    The file is named by the first games, their results and the code. The results reveal a change that the code does
    not show, as in a file that it reads. An unfinished run may go on under mended code that gives the same results.
    """

    def __init__(self, folder: Path, play: Any) -> None:
        self.folder, self.code = folder, _digest([__version__, fingerprint(play)])
        self.file: Path | None = None
        self.known: dict[str, list[float]] = {}

    def open(self, probe: list[Batch], play: Any) -> None:
        self.folder.mkdir(exist_ok=True)
        results = list(play(probe))
        asked, answered = _digest(probe), _digest(results)
        self.file = self.folder / f"{asked}-{answered}-{self.code}.unfinished"
        earlier = [*self.folder.glob(f"{self.file.stem}.*"), *self.folder.glob(f"{asked}-{answered}-*.unfinished")]
        same_code = list(self.folder.glob(f"{asked}-*-{self.code}.*"))
        if not earlier and same_code and list(play(probe)) != results:  # its luck is its own, so only the code can tell
            earlier = same_code
        text = earlier[0].read_text("latin-1") if earlier else ""
        for key, points, check in (line.split(" ") for line in text.splitlines() if line.count(" ") == 2):
            if check == _digest([key, points]):  # a line that was cut short or damaged is played again
                self.known[key] = [int(each) / 2 for each in points]
        if earlier:
            earlier[0].replace(self.file)
        for batch, played in zip(probe, results, strict=True):
            if _digest(batch) not in self.known:
                self.keep(_digest(batch), played)

    def keep(self, key: str, results: list[float]) -> list[float]:
        assert self.file
        points = "".join(str(int(2 * result)) for result in results)
        with self.file.open("a", encoding="ascii") as file:
            file.write(f"\n{key} {points} {_digest([key, points])}")
        self.known[key] = results
        return results

    def finish(self) -> None:
        if self.file and self.file.exists():
            self.file.replace(self.file.with_suffix(".txt"))
