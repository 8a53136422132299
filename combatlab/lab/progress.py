"""Showing how far a long task is: one line that is rewritten on a screen, and a line now and then in a log."""

import io
import os
import sys
from typing import Any

from tqdm import tqdm

LOG_SECONDS = 30  # between two lines in a file or a pipe


def in_live_notebook() -> bool:
    """Whether somebody has this notebook open, as opposed to a batch job that runs it."""
    return "JPY_SESSION_NAME" in os.environ and "COMBATLAB_OUT" not in os.environ and "ipykernel" in sys.modules


def progress_line(title: str, total: int, unit: str = "games") -> tqdm:
    """Use it in a `with` block, and call its `update(done)`. It shows nothing of a task that is soon over."""
    live = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    seconds = 2 if live else LOG_SECONDS
    return tqdm(
        total=total,
        desc=title,
        bar_format="{desc}: {percentage:3.0f}% of {total:,} " + unit + ", {elapsed} spent, {remaining} left",
        file=_Output() if in_live_notebook() else sys.stderr if live else _Log(),
        delay=seconds,
        mininterval=seconds,
        maxinterval=2 * seconds,
        smoothing=0,
        leave=False,
        disable=os.environ.get("COMBATLAB_PUBLISHED") == "require",  # checks compare every output, on any machine
    )


class _Output(io.TextIOBase):
    """An output of the cell that is rewritten, and empty at the end. JupyterLab would paint stderr red."""

    shown: Any = None

    def write(self, text: str) -> int:
        from IPython.display import display

        line = {"text/plain": text.strip()}
        if self.shown:
            self.shown.update(line, raw=True)
        elif text.strip():
            self.shown = display(line, raw=True, display_id=True)
        return len(text)


class _Log(io.TextIOBase):
    def write(self, text: str) -> int:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)
        return len(text)
