"""Keeps the module paths of earlier releases working, from the table in `aliases.toml`."""

import importlib
import sys
import tomllib
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_TABLE = tomllib.loads(Path(__file__).with_name("aliases.toml").read_text(encoding="utf-8"))
RENAMED: dict[str, str] = {f"combatlab.{old}": f"combatlab.{new}" for old, new in _TABLE.items() if ":" in old}
MOVED: dict[str, list[str]] = {old.partition(":")[0]: [] for old in RENAMED} | {
    f"combatlab.{old}": [f"combatlab.{home}" for home in homes] for old, homes in _TABLE.items() if ":" not in old
}
_PARENTS = {old.rpartition(".")[0] for old in MOVED}


def _former(module: str, name: str) -> Any:
    """What `module.name` used to mean."""
    if f"{module}:{name}" in RENAMED:
        home, _, name = RENAMED[f"{module}:{name}"].partition(":")
        return getattr(importlib.import_module(home), name)
    if f"{module}.{name}" in MOVED:
        return importlib.import_module(f"{module}.{name}")
    # `from package import submodule` asks here first, and must not load every other home.
    is_submodule = PathFinder.find_spec(name, vars(sys.modules[module]).get("__path__", []))
    if not name.startswith("__") and not is_submodule:
        for home in MOVED.get(module, []):
            if name in (names := vars(importlib.import_module(home))):
                return names[name]
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _remember(module: ModuleType) -> None:
    """Let a module that has just been loaded answer to its former names."""
    own = vars(module).get("__getattr__")

    def look_up(name: str) -> Any:
        if own and name in getattr(module, "__all__", ()):
            return own(name)
        return _former(module.__name__, name)

    vars(module)["__getattr__"] = look_up
    for name in vars(module).get("__all__", ()):
        # Importing an old module would replace the function that has taken its name, unless it is already loaded.
        if (old := f"{module.__name__}.{name}") in MOVED and old not in sys.modules:
            sys.modules[old] = ModuleType(old)
            _remember(sys.modules[old])


class _Present(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _remember(module)


class _Gone(Loader):
    def exec_module(self, module: ModuleType) -> None:
        _remember(module)
        homes = [vars(importlib.import_module(home)) for home in MOVED.get(module.__name__, [])]
        vars(module)["__all__"] = [name for names in homes for name in names if not name.startswith("_")]


class Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED and name not in _PARENTS:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # no origin: a folder that holds only stale bytecode
            return ModuleSpec(name, _Gone(), is_package=name in _PARENTS)
        spec.loader = _Present(name, spec.origin)
        return spec
