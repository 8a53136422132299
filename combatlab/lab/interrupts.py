"""Ctrl-C inside a kernel, which runs without the interpreter that would otherwise notice it.

Each thread may have a word of its own: a runner's workers share one that is set to stop them, and the main thread has
one that makes it ask Python for signals. Other threads, such as a cluster's, have none and are never stopped.
"""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, cast

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils

from combatlab.lab.jit import kernel

_STOP, _ASK_PYTHON = 1, 2
_KEY = (ctypes.c_int64 * 4)()  # room for Python's Py_tss_t, the key to a value for each thread
ctypes.pythonapi.PyThread_tss_create(_KEY)
binding.add_symbol("combatlab_thread_key", ctypes.addressof(_KEY))  # by name, so that cached kernels find it
_fitted = threading.local()


class Stopped(Exception):
    """A worker left its batch because the run that wanted it has ended."""


class Brake:
    """Stops the kernels of every thread that it is fitted to."""

    def __init__(self, word: int = 0) -> None:
        self._word = ctypes.c_int32(word)

    def fit(self) -> None:
        """Fit it to this thread."""
        _fitted.brake = self  # the word must last as long as the thread
        ctypes.pythonapi.PyThread_tss_set(_KEY, ctypes.byref(self._word))

    def pull(self) -> None:
        self._word.value = _STOP


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    def call(name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    key = builder.module.globals.get("combatlab_thread_key") or ir.GlobalVariable(
        builder.module, cgutils.int8_t, "combatlab_thread_key"
    )
    word = cgutils.alloca_once_value(builder, cgutils.int32_t(0))
    address = call("PyThread_tss_get", cgutils.int32_t.as_pointer(), key)
    with builder.if_then(cgutils.is_not_null(builder, address)):
        builder.store(builder.load_atomic(address, "monotonic", 4), word)
    with builder.if_then(builder.icmp_signed("==", builder.load(word), cgutils.int32_t(_ASK_PYTHON))):
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        raised = call("PyErr_CheckSignals", cgutils.int32_t)
        python.gil_release(gil)
        with builder.if_then(cgutils.is_not_null(builder, raised), likely=False):
            context.call_conv.return_exc(builder)
    return builder.load(word)


_own_word: Callable[[], int] = cast(Any, extending.intrinsic)(lambda typing: (types.int32(), _generate))


@kernel
def heed_interrupt() -> None:
    """Raise if Ctrl-C was pressed. A loop that can run long calls this at least ten times a second.

    It takes a few nanoseconds in a worker, and about a hundred in the main thread.
    """
    if _own_word() == _STOP:
        raise Stopped


if threading.current_thread() is threading.main_thread():
    Brake(_ASK_PYTHON).fit()
