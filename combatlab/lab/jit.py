"""The one way that kernels are compiled: GIL released, no allocation, and a disk cache that cannot go stale."""

import ast
import atexit
import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs

from combatlab.lab.compiler import Kernel, settings

Function = TypeVar("Function", bound=Callable[..., Any])

KEEP_DAYS = 30  # how long a cache folder outlives its last use

_ROOT = Path(__file__).parents[2]


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba; `options` are those of `numba.njit`.

    numba's runtime is left out: arrays are passed without reference counting, and code that would allocate fails to
    compile. Avoid recursion, which can crash a process that loads it from the cache (numba issue 6061).
    """

    def compile_(function: Any) -> Any:
        flags = {"nogil": True, "error_model": "numpy", "_nrt": False, **options}
        if settings.DISABLE_JIT:
            return function
        return Kernel(function, _cache_folder(function.__module__), flags)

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
    digest = hashlib.sha256(f"{numba.__version__} {settings.BOUNDSCHECK}".encode())
    for name in sorted(modules):
        digest.update(_source(name).read_bytes())
    folder = _cache_root() / digest.hexdigest()[:16]
    with contextlib.suppress(OSError):
        os.utime(folder)  # marks it as in use
    return folder


@functools.cache
def _cache_root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("combatlab"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        root = Path(tempfile.mkdtemp(prefix="combatlab-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    for folder in root.glob("[0-9a-f]" * 16):
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > KEEP_DAYS * 86_400:
                shutil.rmtree(folder)
    return root


def _source(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if (path / "__init__.py").is_file() else path.with_suffix(".py")


@functools.cache
def _imports(module: str) -> list[str]:
    """The modules of this package from which the module takes a name."""
    source = _source(module)
    package = module if source.stem == "__init__" else module.rpartition(".")[0]
    names = []
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [name if _source(name := f"{base}.{alias.name}").is_file() else base for alias in node.names]
    return [name for name in names if name.startswith("combatlab.")]
