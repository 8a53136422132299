"""Running notebooks into an output folder, several at a time, and keeping its report up to date."""

import contextlib
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from combatlab.command.catalogue import TOUR, Notebook, share_parameters
from combatlab.command.interpreters import Interpreters
from combatlab.command.pages import write_page
from combatlab.command.report import note_run, write_index
from combatlab.lab.cluster import connect
from combatlab.lab.errors import InputError
from combatlab.lab.files import UNFINISHED, prepare_output
from combatlab.lab.parameters import COMMON
from combatlab.lab.runner import count_workers
from combatlab.lab.study import check_folder

MAX_AT_ONCE = 4  # there are four papers, and each notebook has an interpreter of some 300 MB


def run_notebooks(
    notebooks: Sequence[Notebook],
    out: Path,
    parameters: Mapping[str, Any],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    published: Literal["ignore", "renew", "require"] = "ignore",
    formats: Sequence[str] = (),
) -> list[Notebook]:
    """Run each notebook with those `parameters` that it has, and return the ones that failed.

    Everything that can be checked is checked before the first one starts.
    """
    plans, workers = share_parameters(notebooks, parameters), count_workers(workers)
    environment = {"COMBATLAB_WORKERS": str(workers), "COMBATLAB_FORMATS": ",".join(formats)}
    if scheduler:
        with connect(scheduler):
            environment["COMBATLAB_SCHEDULER"] = scheduler
    if any(_target(out, notebook).resolve() == notebook.path for notebook in notebooks):
        raise InputError(f"this run would overwrite a notebook in {out / 'notebooks'}: choose another --out")
    out = prepare_output(out)
    environment |= {"COMBATLAB_OUT": str(out), "COMBATLAB_PUBLISHED": published}
    # Compiling and drawing use one core, so notebooks run side by side to keep the others busy.
    at_once, failed = min(workers, MAX_AT_ONCE), []
    waiting = sorted(plans, key=lambda notebook: notebook.paper == TOUR)  # it then finds its kernels compiled
    running: dict[Future[str | None], tuple[Notebook, float]] = {}
    with _sole_use(out), ThreadPoolExecutor(at_once) as pool, Interpreters(environment) as interpreters:
        for folder in out.glob("figures/*/"):
            check_folder(folder)

        def start_more() -> None:
            while len(running) < at_once and waiting:
                # A paper's notebooks share kernels and games, which two at once would each compile and play.
                busy = {notebook.paper for notebook, _ in running.values()}
                notebook = min(waiting, key=lambda notebook: notebook.paper in busy)
                if notebook.paper in busy and parameters.get("scale") != "quick" and published != "require":
                    return
                waiting.remove(notebook)
                print(f"[{len(plans) - len(waiting)}/{len(plans)}] {notebook.name}", flush=True)
                future = pool.submit(interpreters.run, notebook.path, _target(out, notebook), plans[notebook])
                running[future] = notebook, time.monotonic()

        start_more()
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            (notebook, started), problem = running.pop(future), future.result()
            seconds, given = time.monotonic() - started, COMMON | notebook.defaults | plans[notebook]
            if not problem:
                print(f"      {notebook.name} done in {seconds:.0f} s", flush=True)
            start_more()
            unrendered = _render(_target(out, notebook))
            if problem := problem or unrendered:
                print(f"combatlab: {notebook.name} failed: {problem}", file=sys.stderr)
                failed.append(notebook)
            note_run(
                out,
                notebook,
                scale=given["scale"],
                seed=given["seed"],
                seconds=seconds,
                problem=problem,
            )
            write_index(out)
    return [notebook for notebook in notebooks if notebook in failed]


def _target(out: Path, notebook: Notebook) -> Path:
    return out / "notebooks" / notebook.path.name


def _render(notebook: Path) -> str | None:
    """Write an executed notebook's page; returns what went wrong, if anything did."""
    try:
        write_page(notebook)
    except InputError:
        raise
    except Exception as error:  # any fault of nbconvert or the libraries under it must spare the other notebooks
        notebook.with_suffix(".html").unlink(missing_ok=True)
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return f"its results are saved, but its page could not be rendered ({cause:.200}): upgrade nbconvert"
    return None


@contextlib.contextmanager
def _sole_use(out: Path) -> Iterator[None]:
    try:
        lock = FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing to {out}: wait for it, or choose another --out") from None
    with lock:
        started = time.time()
        yield
        for draft in (out / "figures").rglob(f".*{UNFINISHED}"):  # left by a run that was killed
            with contextlib.suppress(FileNotFoundError):
                if draft.stat().st_mtime < started:
                    draft.unlink()
