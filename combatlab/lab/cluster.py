"""Sending batches to a Dask cluster in place of local threads."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from typing import Any

from combatlab import __version__
from combatlab.lab.errors import InputError

_PATIENCE = 5  # seconds to wait for the scheduler, and then for a first worker
_SILENCE = 30  # seconds for which a run outlasts the loss of all workers, as while they restart


@contextlib.contextmanager
def connect(address: str) -> Iterator[tuple[Executor, int]]:
    """The cluster's executor and its number of threads, once every worker is known to run this version."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install combatlab with its extra, as in pip install '.[cluster]'"
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    clients = []

    def dial() -> None:
        with contextlib.suppress(Exception):  # whatever Dask raises, nobody answers
            clients.append(distributed.Client(address, timeout=_PATIENCE, set_as_default=False))

    # Dask's own timeout never ends the wait for a port that accepts a connection and then says nothing.
    caller = threading.Thread(target=dial, daemon=True)
    caller.start()
    caller.join(_PATIENCE + 1)
    if not clients:
        raise InputError(f"no Dask scheduler answers at {address}: check the address, such as tcp://host:8786")

    def version() -> str:  # a local function travels whole, so a worker can run it without combatlab
        try:
            import combatlab
        except ImportError:
            return "no combatlab"
        return f"combatlab {combatlab.__version__}"

    with clients[0] as client:
        executor = _Watched(client, address)
        try:
            threads = executor.wait_for_workers(_PATIENCE)
            for worker, found in client.run(version).items():
                if found != f"combatlab {__version__}":
                    raise InputError(f"the worker {worker} has {found}: install combatlab {__version__} there")
            threading.Thread(target=executor.watch, daemon=True).start()
            yield executor, threads
        except (CancelledError, distributed.KilledWorker, distributed.comm.core.CommClosedError):
            raise executor.failure() from None
        finally:
            executor.ended.set()


class _Watched(Executor):
    """Dask waits for ever for a worker or a scheduler that has gone. This fails the batches that wait for them."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._waiting = client, address, dict[Future[Any], Any]()
        self.ended = threading.Event()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if self._client.status != "running":
            raise self.failure()
        ours, theirs = Future[Any](), self._client.submit(function, *arguments, pure=False, **options)
        self._waiting[ours] = theirs

        def pass_on() -> None:
            with contextlib.suppress(InvalidStateError):  # it was cancelled, or has been failed
                try:
                    ours.set_result(theirs.result())
                except BaseException as error:
                    ours.set_exception(error if theirs.status == "error" else self.failure())
            del self._waiting[ours]

        threading.Thread(target=pass_on, daemon=True).start()  # a wait in Dask's own thread could outlast the program
        return ours

    def wait_for_workers(self, seconds: float) -> int:
        deadline = time.monotonic() + seconds
        while not self.ended.is_set():
            try:
                if threads := sum(self._client.sync(self._client.scheduler.ncores, callback_timeout=_SILENCE).values()):
                    return threads
            except Exception:  # Dask has many kinds for a scheduler that is gone
                break
            if time.monotonic() > deadline:
                raise InputError(f"the scheduler at {self._address} has no workers: start some, and run again")
            time.sleep(0.2)
        raise self.failure()

    def watch(self) -> None:
        while not self.ended.wait(1):
            try:
                self.wait_for_workers(_SILENCE)
            except InputError as error:
                for future in list(self._waiting):
                    with contextlib.suppress(InvalidStateError):
                        future.set_exception(error)

    def failure(self) -> InputError:
        return InputError(f"the cluster at {self._address} failed: mend it and run again, which resumes")
