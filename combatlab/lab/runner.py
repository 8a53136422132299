"""Playing jobs in batches on an executor, with progress, and resuming from a store."""

import heapq
import itertools
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext

import numpy as np
import pandas as pd

from combatlab import __version__
from combatlab.lab.errors import InputError, check_integer
from combatlab.lab.interrupts import Brake
from combatlab.lab.jobs import Job
from combatlab.lab.parameters import MAX_WORKERS
from combatlab.lab.progress import progress_line
from combatlab.lab.store import Store, plain


def count_workers(workers: int | None) -> int:
    """`workers`, checked, or one for each core that this process may use."""
    if workers is not None:
        return check_integer("workers", workers, 1, MAX_WORKERS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(workers: int) -> Iterator[Executor]:
    """A pool of threads whose kernels stop when the block is left, as by Ctrl-C or another batch's error."""
    brake = Brake()
    pool = ThreadPoolExecutor(workers, initializer=brake.fit)
    try:
        yield pool
    finally:
        brake.pull()
        pool.shutdown(wait=False, cancel_futures=True)  # a thread that is compiling cannot be hurried


def run_jobs(
    jobs: Sequence[Job],
    *,
    workers: int | None = None,
    store: Store | None = None,
    executor: Executor | None = None,
    title: str = "playing",
) -> pd.DataFrame:
    """The rows of all jobs, in order, each with its job's labels. Games that `store` holds are not played again."""
    workers = workers if executor and workers else count_workers(workers)
    tallies = {job.key: _Tally(job, store) for job in jobs}
    unfinished = [tally for tally in tallies.values() if tally.rows is None]
    if unfinished:
        with nullcontext(executor) if executor else threads(workers) as pool:
            _play(unfinished, pool, workers, title)
    return pd.concat([tallies[job.key].labelled(job) for job in jobs], ignore_index=True)


class _Tally:
    """The games of one job that are in hand."""

    def __init__(self, job: Job, store: Store | None) -> None:
        self.job, self.store = job, store
        self.rows = store.load(job) if store else None
        self.parts: list[pd.DataFrame] = []
        self.missing = np.full(job.games, self.rows is None)
        self.left = int(self.missing.sum())
        if store and self.rows is None:
            for games, rows in store.load_batches(job):
                if self.missing[games.start : games.stop].all():  # runs with other batch sizes can overlap
                    self._keep(games, rows)

    def batches(self, workers: int) -> Iterator[tuple[float, "_Tally", range]]:
        """The missing games in batches, each with the share of them that comes before it."""
        size = max(1, min(self.job.batch, -(-self.job.games // workers)))
        edges = np.flatnonzero(np.diff(self.missing, prepend=False, append=False)).tolist()
        total, before = self.left, 0
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            for first in range(start, stop, size):
                games = range(first, min(first + size, stop))
                yield (before + len(games) / 2) / total, self, games
                before += len(games)

    def add(self, games: range, rows: pd.DataFrame) -> None:
        if self.store and len(games) < self.left:
            self.store.save_batch(self.job, games, rows)
        self._keep(games, rows)

    def _keep(self, games: range, rows: pd.DataFrame) -> None:
        self.parts.append(rows)
        self.missing[games.start : games.stop] = False
        self.left -= len(games)
        if not self.left:
            self.rows = pd.concat(self.parts).sort_values("game", kind="stable", ignore_index=True)
            self.parts.clear()
            if self.store:
                self.store.save(self.job, self.rows)

    def labelled(self, job: Job) -> pd.DataFrame:
        assert self.rows is not None
        return self.rows.assign(**job.labels)[list(dict.fromkeys([*job.labels, *self.rows.columns]))]


def _play(tallies: list[_Tally], executor: Executor, workers: int, title: str) -> None:
    # All jobs advance together, so that cheap and dear games are evenly mixed and the time left is a fair estimate.
    batches = heapq.merge(*(tally.batches(workers) for tally in tallies), key=lambda batch: batch[0])
    running: dict[Future[pd.DataFrame], tuple[_Tally, range]] = {}
    total = sum(tally.left for tally in tallies)
    with progress_line(title, total) as progress:
        try:
            while True:
                # A short queue keeps the workers busy and the memory flat.
                for _, tally, games in itertools.islice(batches, 2 * workers - len(running)):
                    running[executor.submit(_play_batch, tally.job, games, __version__)] = tally, games
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    tally, games = running.pop(future)
                    tally.add(games, future.result())
                    progress.update(len(games))
        finally:
            for future in running:
                future.cancel()


def _play_batch(job: Job, games: range, version: str) -> pd.DataFrame:
    if version != __version__:  # a cluster's worker can join at any time
        raise InputError(f"a worker has combatlab {__version__}: install combatlab {version} there")
    return plain(job.play(games))
