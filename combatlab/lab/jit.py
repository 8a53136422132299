"""The one way that kernels are compiled: GIL released, no allocation, and a disk cache that cannot go stale."""

import ast
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import platformdirs
from numba.core import config

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_settings = cast(Any, config)  # numba adds its settings to the module at run time


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba; `options` go to `numba.njit`.

    numba's runtime is left out: arrays are passed without reference counting, and code that would allocate fails to
    compile. Avoid recursion, which can crash a process that loads it from the cache (numba issue 6061).
    """

    def compile_(function: Any) -> Any:
        previous = _settings.CACHE_DIR
        _settings.CACHE_DIR = str(_cache_folder(function.__module__))
        try:
            flags = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False, **options}
            return numba.njit(**flags)(function)
        finally:
            _settings.CACHE_DIR = previous

    return compile_(function) if function else compile_


@functools.cache
def _cache_folder(module: str) -> Path:
    """A folder named by all the source that the module's kernels can depend on.

    numba notices a change in a kernel's own file only, and would keep running the old code of a callee.
    """
    modules, waiting = set(), [module, __name__]
    while waiting:
        if (name := waiting.pop()) not in modules and _source(name).is_file():
            modules.add(name)
            waiting += _imports(name)
    digest = hashlib.sha256(f"{numba.__version__} {_settings.BOUNDSCHECK}".encode())
    for name in sorted(modules):
        digest.update(_source(name).read_bytes())
    return _cache_root() / digest.hexdigest()[:16]


@functools.cache
def _cache_root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("combatlab"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="combatlab-"))
    return root


def _source(module: str) -> Path:
    return _ROOT.joinpath(*module.split(".")).with_suffix(".py")


@functools.cache
def _imports(module: str) -> list[str]:
    """Every name that the module imports from this package and that could be a module."""
    names = []
    for node in ast.parse(_source(module).read_bytes()).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return [name for name in names if name.startswith("combatlab.")]
