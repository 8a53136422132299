"""The one way that kernels are compiled: GIL released, no allocation, and a disk cache that cannot go stale.

`Kernel` and `_Cache` use numba's private API, which is why numba has an upper bound.
"""

# mypy: allow-subclassing-any

import atexit
import contextlib
import functools
import gc
import hashlib
import os
import pickle
import re
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])

KEEP_DAYS = 30  # how long a cache folder outlives its last use

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from (combatlab\S*|\.\S*) import (\([^)]*\)|.*)|import (combatlab\S*))", re.MULTILINE)
_CHECKSUM = hashlib.sha256().digest_size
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


class Kernel(CPUDispatcher):
    """A compiled function."""

    def cache_in(self, stem: Path) -> None:
        """Keep the machine code in files whose names begin with `stem`."""
        self.stem = stem
        self._cache = _Cache(stem, allocates=self.targetoptions["_nrt"])

    def compile(self, signature: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # the compiler's many small objects would set it off again and again
        try:
            return super().compile(signature)
        finally:
            if collecting:
                gc.enable()


class _Cache(NullCache):
    """A file for each signature, with a checksum: numba's own cache runs whatever bytes it finds (its issue 10434)."""

    def __init__(self, stem: Path, allocates: bool) -> None:
        self._stem, self._allocates = stem, allocates

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            content = self._file(signature, context).read_bytes()
        except OSError:
            return None
        if hashlib.sha256(content[_CHECKSUM:]).digest() != content[:_CHECKSUM]:
            return None
        if self._allocates:
            context.refresh()  # starts numba's runtime, but also loads all that compiling needs, which takes long
        stored_signature, parts = pickle.loads(content[_CHECKSUM:])
        return CompileResult._rebuild(context, *parts) if stored_signature == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals or compiled.lifted:  # addresses that hold in this process only
            return
        content, file = dumps((signature, compiled._reduce())), self._file(signature, compiled.target_context)
        draft = file.with_name(uuid.uuid4().hex)
        with contextlib.suppress(OSError):  # on a full disk the kernel is compiled again next time
            file.parent.mkdir(exist_ok=True)
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(file)

    def _file(self, signature: Any, context: Any) -> Path:
        digest = hashlib.sha256(repr((signature, context.codegen().magic_tuple())).encode())
        return self._stem.with_name(f"{self._stem.name}-{digest.hexdigest()[:16]}.kernel")
