"""Running notebooks with papermill, each in a kernel of its own."""

import contextlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import nbformat
import papermill
from filelock import FileLock, Timeout
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.exceptions import PapermillExecutionError

from combatlab.catalogue import Notebook, share_parameters
from combatlab.lab.cluster import connect
from combatlab.lab.errors import InputError
from combatlab.lab.files import UNFINISHED, prepare_output, write_atomically
from combatlab.lab.runner import count_workers
from combatlab.lab.study import check_folder
from combatlab.report import note_run, write_index, write_page


def run_notebooks(
    notebooks: Sequence[Notebook],
    out: Path,
    parameters: Mapping[str, Any],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    published: Literal["ignore", "use", "require"] = "ignore",
) -> list[Notebook]:
    """Run each notebook with those `parameters` that it has, and return the ones that failed.

    Everything that can be checked is checked before the first one starts.
    """
    plans = share_parameters(notebooks, parameters)
    environment = {"COMBATLAB_WORKERS": str(count_workers(workers))}
    if scheduler:
        with connect(scheduler):
            environment["COMBATLAB_SCHEDULER"] = scheduler
    out = prepare_output(out)
    environment |= {"COMBATLAB_OUT": str(out), "COMBATLAB_PUBLISHED": published}
    failed = []
    with _sole_use(out):
        for folder in out.glob("figures/*/"):
            check_folder(folder)
        for position, (notebook, values) in enumerate(plans.items(), 1):
            print(f"[{position}/{len(plans)}] {notebook.name}", flush=True)
            started = time.monotonic()
            target, settings = out / "notebooks" / notebook.path.name, notebook.settings.parse(values)
            problem = _execute(notebook, target, values, environment)
            seconds = time.monotonic() - started
            write_page(target)
            note_run(out, notebook, scale=settings.scale, seed=settings.seed, seconds=seconds, problem=problem)
            write_index(out)
            if problem:
                print(f"combatlab: {notebook.name} failed: {problem}", file=sys.stderr)
                failed.append(notebook)
            else:
                print(f"      done in {seconds:.0f} s", flush=True)
    return failed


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


def _execute(notebook: Notebook, target: Path, values: dict[str, Any], environment: dict[str, str]) -> str | None:
    """Run one notebook into `target`; returns what went wrong, if anything did."""
    # We report failures ourselves. These two would add tracebacks of their own, even to a Ctrl-C.
    for library in ("papermill", "asyncio"):
        logging.getLogger(library).setLevel(logging.CRITICAL)

    class OwnKernel(AsyncKernelManager):
        """A kernel of this very interpreter, whatever kernels the user has registered."""

        def __init__(self, **options: Any) -> None:
            specs = KernelSpecManager(kernel_dirs=[])
            super().__init__(**options, kernel_spec_manager=specs, transport_encryption="auto")

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**{**options, "env": {**os.environ, **environment}})

    problem = None
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / target.name
        try:
            papermill.execute_notebook(
                notebook.path,
                draft,
                values,
                kernel_name="python3",
                kernel_manager_class=OwnKernel,
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=_Progress(),
                shutdown_kernel="immediate",
            )
        except PapermillExecutionError as error:
            message = " ".join(error.evalue.split())
            problem = message if error.ename == "InputError" else f"{error.ename}: {message} (see {target})"
        except DeadKernelError:
            problem = "its kernel died; run it again to resume"
        write_atomically(target, tidy(nbformat.read(draft, as_version=4)))
    return problem


class _Progress:
    """Passes a kernel's progress lines on: rewritten in place on a terminal, and now and then into a log."""

    def __init__(self) -> None:
        self.last = -float("inf")

    def write(self, text: str) -> None:
        if sys.stderr.isatty() or "\r" not in text:
            sys.stderr.write(text)
        elif text.strip() and time.monotonic() - self.last > 20:
            self.last = time.monotonic()
            print("     ", text.strip().split("\r")[-1], file=sys.stderr)

    def flush(self) -> None:
        sys.stderr.flush()


def tidy(notebook: Any) -> str:
    """An executed notebook as text, without what differs from run to run: times, paths and progress lines."""
    notebook.metadata = {key: notebook.metadata[key] for key in ("combatlab", "kernelspec")}
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
        cell.metadata = nbformat.from_dict({"tags": cell.metadata.tags} if cell.metadata.get("tags") else {})
        if cell.cell_type == "code":
            outputs: list[Any] = []
            for output in cell.outputs:
                if output.get("name") == "stderr" and "\r" in output.text:
                    continue
                if outputs and output.output_type == "stream" and outputs[-1].get("name") == output.name:
                    outputs[-1].text += output.text
                else:
                    outputs.append(output)
            cell.outputs = outputs
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"
