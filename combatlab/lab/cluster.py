"""Sending batches to a Dask cluster in place of local threads."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor

from combatlab import __version__
from combatlab.lab.errors import InputError

_PATIENCE = 5  # seconds to wait for the scheduler, and then for a first worker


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
        with contextlib.suppress(OSError, ValueError):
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
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} has no workers: start some, and run again") from None
        for worker, found in client.run(version).items():
            if found != f"combatlab {__version__}":
                raise InputError(f"the worker {worker} has {found}: install combatlab {__version__} there")
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except (CancelledError, distributed.KilledWorker, distributed.comm.core.CommClosedError):
            raise InputError(f"the cluster at {address} failed: mend it and run again, which resumes") from None
