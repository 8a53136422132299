"""Running notebooks into an output folder, several at a time, once or for each value of a parameter."""

import contextlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

import nbformat
import pandas as pd
import papermill
from filelock import FileLock, Timeout
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.exceptions import PapermillExecutionError

from combatlab.command.catalogue import TOUR, Notebook, share_parameters
from combatlab.command.report import note_run, write_index, write_page
from combatlab.lab.cluster import connect
from combatlab.lab.errors import InputError
from combatlab.lab.files import UNFINISHED, prepare_output, write_atomically, write_table
from combatlab.lab.parameters import COMMON
from combatlab.lab.progress import LOG_SECONDS
from combatlab.lab.runner import count_workers
from combatlab.lab.study import check_folder, record_of
from combatlab.lab.tables import estimates_last

MAX_VALUES = 1000  # of a sweep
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
            note_run(out, notebook, given, seconds, problem)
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


class Interpreters:
    """Runs notebooks from any thread. Leaving its `with` block, as by Ctrl-C, kills those that are still running."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        # Our matrices are small, and a BLAS thread that waits for work spins on a core that another notebook needs.
        self._environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, **environment}
        self._managers: list[Any] = []
        self._ended = False

    def __enter__(self) -> Self:
        # We report failures ourselves. These would add tracebacks of their own, even to a Ctrl-C.
        for library in ("papermill", "asyncio", "traitlets"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        for manager in self._managers:
            if process := getattr(manager.provisioner, "process", None):
                with contextlib.suppress(OSError):
                    process.kill()

    def run(self, source: Path, target: Path, parameters: Mapping[str, Any]) -> str | None:
        """Execute a notebook into `target`; returns what went wrong, if anything did."""
        outer, environment = self, self._environment | {"COMBATLAB_NOTEBOOK": source.stem}
        # As in JupyterLab, a notebook can import the modules that lie beside it.
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(source.parent), environment.get("PYTHONPATH")]))

        class OwnKernel(AsyncKernelManager):
            """A kernel of this very interpreter, whatever kernels the user has registered."""

            def __init__(self, **options: Any) -> None:
                specs = KernelSpecManager(kernel_dirs=[])
                super().__init__(**options, kernel_spec_manager=specs, transport_encryption="auto")
                outer._managers.append(self)

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                await super().start_kernel(**{**options, "env": environment})
                if outer._ended:
                    outer.__exit__()

        problem = None
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch) / target.name
            try:
                papermill.execute_notebook(
                    source,
                    draft,
                    dict(parameters),
                    kernel_name="python3",
                    language="python",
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
            if not self._ended:
                write_atomically(target, tidy(nbformat.read(draft, as_version=4)))
        return problem


class _Progress:
    """Passes a kernel's progress lines on: rewritten in place on a terminal, and now and then into a log."""

    def __init__(self) -> None:
        self.last = time.monotonic()

    def write(self, text: str) -> None:
        if sys.stderr.isatty() or "\r" not in text:
            sys.stderr.write(text)
        elif text.strip() and time.monotonic() - self.last > LOG_SECONDS:
            self.last = time.monotonic()
            print("     ", text.strip().split("\r")[-1], file=sys.stderr)

    def flush(self) -> None:
        sys.stderr.flush()


def tidy(notebook: Any) -> str:
    """An executed notebook as text, without what differs from run to run: times, paths and progress lines."""
    notebook.metadata = {key: notebook.metadata[key] for key in ("combatlab", "kernelspec") if key in notebook.metadata}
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


def sweep(
    notebooks: Sequence[Notebook], out: Path, parameters: Mapping[str, Any], name: str, words: str, **how: Any
) -> tuple[list[Notebook], str]:
    """Run each value into a folder of its own. Returns the notebooks that failed, and a line on what was made."""
    values = list(dict.fromkeys(word.strip() for word in words.split(",") if word.strip()))
    if not 1 <= len(values) <= MAX_VALUES:
        raise InputError(f"--sweep takes 1 to {MAX_VALUES:,} values, as in --sweep nodes 1000,5000")
    if name in ("out", "workers"):
        raise InputError(f"{name} changes no result: sweep a parameter that `combatlab list` shows, or seed")
    runs = {value: {**parameters, name: value} for value in values}
    for run in runs.values():
        share_parameters(notebooks, run)  # refuse a bad value before the first run starts
    if unaffected := [notebook.name for notebook in notebooks if name not in notebook.defaults]:
        raise InputError(f"{unaffected[0]} has no parameter {name!r}: name only notebooks that have it")

    failed, parts = set(), []
    for value, run in runs.items():
        folder = out / f"{name}={quote(value, safe='')}"
        print(folder.name, flush=True)
        lost = run_notebooks(notebooks, folder, run, **how)
        failed.update(lost)
        done = [notebook for notebook in notebooks if notebook not in lost]
        parts += [_tagged(table, name, run[name]) for notebook in done for table in _numbers(folder, notebook)]
    if parts:
        file = out / f"sweep_{name}.csv"
        write_table(file, estimates_last(pd.concat(parts)))
        return list(failed), f"The combined table is {file}, and each value's report is in its folder"
    if not failed:
        raise InputError(f"these notebooks save no table of estimates to gather: see each value's report in {out}")
    return list(failed), ""


def _numbers(out: Path, notebook: Notebook) -> Iterator[pd.DataFrame]:
    """The tidy twins of a notebook's tables. Labels are read as text, so that they are written as they were."""
    folder = out / "figures" / notebook.paper
    for file in record_of(folder, notebook.name).files:
        if file.startswith("numbers/"):
            table = pd.read_csv(folder / file, dtype=str, keep_default_na=False)
            yield _tagged(_tagged(table, "table", Path(file).stem), "notebook", notebook.name)


def _tagged(table: pd.DataFrame, name: str, value: object) -> pd.DataFrame:
    """With a new first column. A label of the same name is kept as `<name>_in_table`."""
    table = table.rename(columns={name: f"{name}_in_table"})
    table.insert(0, name, value)
    return table
