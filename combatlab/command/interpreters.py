"""Executing a notebook with papermill, in a Python process of its own."""

import contextlib
import logging
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.exceptions import PapermillExecutionError

from combatlab.lab.files import write_atomically
from combatlab.lab.progress import LOG_SECONDS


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
