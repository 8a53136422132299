"""Four papers on game combat, replicated by really playing the games."""

import ast
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

__version__ = "0.4.0"


def lazily(room: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A room's `__getattr__`, `__dir__` and `__all__`, from the names that it imports under `if TYPE_CHECKING`.

    Each is loaded when first used, so that nobody waits for libraries that they do not need.
    """
    (block,) = (node for node in ast.parse(Path(file).read_bytes()).body if isinstance(node, ast.If))
    homes = {name.name: line.module for line in block.body if isinstance(line, ast.ImportFrom) for name in line.names}

    def load(name: str) -> Any:
        if homes.get(name, room) != room:
            value = getattr(importlib.import_module(str(homes[name])), name)
            setattr(sys.modules[room], name, value)
            return value
        is_public = name.isidentifier() and not name.startswith("_")
        if is_public and any(Path(file).with_name(name + ending).exists() for ending in ("", ".py")):
            return importlib.import_module(f"{room}.{name}")
        raise AttributeError(f"module {room!r} has no attribute {name!r}")

    return load, lambda: sorted({*homes, *vars(sys.modules[room])}), sorted(homes)
