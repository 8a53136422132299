"""What a notebook shows beside its results: computed prose, its parameters, and links to the source."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from IPython.display import display


def say(text: str) -> None:
    """Show prose whose numbers were computed, as Markdown."""
    text = inspect.cleandoc(text)
    display({"text/markdown": text, "text/plain": text}, raw=True)


def source_link(function: Callable[..., Any]) -> str:
    """A Markdown link from a notebook to a function's file. It names no line, which any edit would move."""
    file = Path(*function.__module__.split(".")).with_suffix(".py").as_posix()
    return f"[`{function.__name__}` in `{file}`](../{file})"
