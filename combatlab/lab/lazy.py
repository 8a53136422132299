"""Public names that are loaded when first used, so that nobody waits for libraries that they do not need."""

import ast
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazily(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for an `__init__.py` that imports its names under `if TYPE_CHECKING`."""
    nodes = ast.walk(ast.parse(Path(file).read_bytes()))
    homes = {name.name: node.module for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names}

    def load(name: str) -> Any:
        if homes.get(name) not in (None, package):
            setattr(sys.modules[package], name, value := getattr(importlib.import_module(str(homes[name])), name))
            return value
        if (
            name.isidentifier()
            and any(Path(file).with_name(name + end).exists() for end in ("", ".py"))
            and name[0] != "_"
        ):
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load, lambda: sorted({*sys.modules[package].__all__, *vars(sys.modules[package])})
