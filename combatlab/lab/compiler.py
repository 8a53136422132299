"""Our changes to numba's compiler and cache. They use its private API, which is why numba has an upper bound.

numba gives every function machine code and a wrapper for Python's arguments, although a caller compiles its callees
into itself again. Sparing the callees both shortens the first run. They are still optimised one by one: leaving that
to the caller compiles faster yet, but slows alpha-beta by about 7%.
"""

# mypy: allow-subclassing-any

import contextlib
import gc
import pickle
from pathlib import Path
from typing import Any, cast

from filelock import FileLock
from llvmlite import binding
from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

settings = cast(Any, config)  # numba adds its settings to the module at run time


class Kernel(CPUDispatcher):
    """A function as Python calls it. Other kernels are given its `callee` instead."""

    def __init__(self, function: Any, folder: Path, flags: dict[str, Any]) -> None:
        flags = {"nopython": True, "no_cfunc_wrapper": True, **flags}
        self.callee = cast(Any, CPUDispatcher)(function, {}, {**flags, "no_cpython_wrapper": True}, _CalleeCompiler)
        super().__init__(function, {}, flags)
        self._cache, self.callee._cache = _Cache(function, folder), _Cache(function, folder / "callees")

    @property
    def _numba_type_(self) -> Any:
        return self.callee._type

    def compile(self, signature: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # the compiler's many small objects would set it off again and again
        try:
            return super().compile(signature)
        finally:
            if collecting:
                gc.enable()


class _CalleeCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _CalleeLibrary(self.state.targetctx.codegen(), "callee")
        self.state.library.enable_object_caching()


class _CalleeLibrary(JITCodeLibrary):
    """Keeps its code for callers to link, and loads only the variable in which numba notes a function's globals."""

    _final_module: Any

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
        variables = self._get_module_for_linking().global_variables
        kept = [f'@"{variable.name}" = common global ptr null' for variable in variables if "NumbaEnv" in variable.name]
        self._final_module = binding.parse_assembly("\n".join([str(self._codegen._create_empty_module("")), *kept]))
        super()._finalize_final_module()


class _Cache(FunctionCache):
    """numba's disk cache, in a folder of our choice, and safe from a crash, a full disk and a second process."""

    def __init__(self, function: Any, folder: Path) -> None:
        previous, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            settings.CACHE_DIR = previous

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):  # a file was cut short (numba issue 10434): compile again
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Two unlocked processes could file different signatures under one number.
        with contextlib.suppress(OSError), FileLock(Path(self.cache_path) / ".lock"):
            super().save_overload(signature, compiled)
