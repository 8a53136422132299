"""The one way that kernels are compiled: GIL released, no allocation, and a disk cache that cannot go stale."""

import atexit
import contextlib
import functools
import hashlib
import os
import pickle
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import platformdirs

from combatlab.lab.compiler import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])

KEEP_DAYS = 30  # how long a cache folder outlives its last use

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from (combatlab\S*|\.\S*) import (\([^)]*\)|.*)|import (combatlab\S*))", re.MULTILINE)
_SETTINGS = cast(Any, numba.config)  # numba adds its settings to the module at run time


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with numba; `options` are those of `numba.njit`.

    numba's runtime is left out: arrays are passed without reference counting, and code that would allocate fails to
    compile. Avoid recursion, which can crash a process that loads it from the cache (numba issue 6061).
    A kernel that a function makes from other kernels is cached too, apart for each set of them.
    """

    def compile_(function: Any) -> Any:
        if _SETTINGS.DISABLE_JIT:
            return function
        flags = {"nopython": True, "no_cfunc_wrapper": True, "nogil": True, "error_model": "numpy", "_nrt": False}
        stem = _cache_stem(function)
        compiled = Kernel(function, {}, flags | options)
        if stem:
            compiled.cache_in(stem)
        return compiled

    return compile_(function) if function else compile_


def _cache_stem(function: Any) -> Path | None:
    """Where a function's machine code is kept; nowhere, if it depends on source outside this package."""
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    held = [getattr(value, "stem", None) if hasattr(value, "py_func") else [value] for value in held]
    if None in held or not function.__module__.startswith("combatlab."):
        return None
    if held:  # the linker knows functions by name, and would take one closure for another
        function.__qualname__ += "_" + hashlib.sha256(pickle.dumps(held)).hexdigest()[:16]
    name = re.sub(r"\W", "_", function.__qualname__)
    return _cache_folder(function.__module__) / f"{name}-{function.__code__.co_firstlineno}"


@functools.cache
def _cache_folder(module: str) -> Path:
    """A folder named by all the source that the module's kernels can depend on.

    numba notices a change in a kernel's own file only, and would keep running the old code of a callee.
    """
    modules, waiting = set(), [module, __name__]
    while waiting:
        if (name := waiting.pop()) not in modules and _source(name):
            modules.add(name)
            waiting += _imports(name)
    digest = hashlib.sha256(f"{module} {sys.version} {numba.__version__} {_SETTINGS.BOUNDSCHECK}".encode())
    for name in sorted(modules):
        digest.update(_source(name).encode())
    folder = _cache_root() / f"kernels-{digest.hexdigest()[:16]}"
    with contextlib.suppress(OSError):
        os.utime(folder)  # marks it as in use
    return folder


@functools.cache
def _cache_root() -> Path:
    """A folder of this program and this user alone, since what it holds is run. Old kernels are cleared from it."""
    user, chosen = getattr(os, "getuid", int)(), os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen, f"combatlab-{user}") if chosen else platformdirs.user_cache_path("combatlab")
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        usable = root.stat().st_uid == user and os.access(root, os.W_OK)
    except OSError:
        usable = False
    if not usable:
        root = Path(tempfile.mkdtemp(prefix="combatlab-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    for folder in root.glob("kernels-" + "[0-9a-f]" * 16):
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > KEEP_DAYS * 86_400:
                shutil.rmtree(folder)
    return root


@functools.cache
def _source(module: str) -> str:
    """A module's text; none if the name is not a module's."""
    path = _ROOT.joinpath(*module.split("."))
    files = (file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file())
    return next((f"# {file.stem}\n{file.read_text(encoding='utf-8')}" for file in files), "")


@functools.cache
def _imports(module: str) -> list[str]:
    """The modules of this package from which the module takes a name as it loads."""
    package = module if _source(module).startswith("# __init__") else module.rpartition(".")[0]
    modules = []
    for base, names, whole in _IMPORT.findall(_source(module)):
        base = resolve_name(base or whole, package)
        words = re.findall(r"\w+", re.sub(r" as \w+|#.*", "", names))
        modules += [f"{base}.{word}" if _source(f"{base}.{word}") else base for word in words] or [base]
    return modules
