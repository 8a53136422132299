"""A fingerprint of a user's function or object, so that stored games never outlive a change to it."""

import contextlib
import copyreg
import dis
import functools
import hashlib
import importlib
import random
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from combatlab.lab.errors import InputError

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, range)
# Behind `from random import choice` and its like. Their state is another in each process, and no part of a player.
_SHARED_LUCK = (random.choice.__self__, np.random.choice.__self__)  # type: ignore[attr-defined]
# What Python notes in a class or a module for its own use.
_NOTES = {"__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl", "__annotations__"}
_NOTES |= {"__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__", "__warningregistry__"}


def fingerprint(thing: object) -> str:
    """16 hex digits that change with the thing's code and values, and with all the code and values that it names.

    Comments and line numbers do not count, and an installed library counts by its version. It is the same in every
    process of one version of Python. It cannot see a file that the code reads as it runs.
    """
    digest, seen, waiting = hashlib.sha256(), {}, [thing]  # type: ignore[var-annotated]
    while waiting:
        if type(item := waiting.pop()) in _PLAIN:
            digest.update(b"%d:%b" % (len(item), item) if type(item) is bytes else ascii(item).encode() + b",")
        elif id(item) in seen:
            digest.update(b"@%d," % seen[id(item)][0])
        else:
            if type(item) not in (tuple, frozenset):  # whether equal constants are one object is an accident
                seen[id(item)] = len(seen), item  # held, so that its id is not used again
            parts = _parts(item)
            digest.update(f"{type(item).__name__}({len(parts)})".encode())
            waiting += parts
    return digest.hexdigest()[:16]


def _parts(item: Any) -> list[Any]:
    """What decides an object."""
    if type(item) in (tuple, list):
        return list(item)
    if type(item) in (dict, MappingProxyType):
        return list(item.items())
    if type(item) in (set, frozenset):
        return sorted(map(fingerprint, item))
    if type(item) is np.ndarray and not item.dtype.hasobject:
        return [str(item.dtype), item.shape, item.tobytes()]
    if any(item is luck for luck in _SHARED_LUCK):
        return []
    if isinstance(item, CodeType):
        counts = item.co_argcount, item.co_kwonlyargcount, item.co_flags
        return [item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_exceptiontable, counts]
    if isinstance(item, ModuleType):
        return [_release(item.__name__) or _contents(item)]
    if isinstance(item, type):
        return [item.__qualname__, _release(item.__module__) or (item.__bases__, _contents(item))]
    if isinstance(item, FunctionType):
        return _function_parts(item)
    if isinstance(item, MethodType):
        return [item.__func__, item.__self__]
    if isinstance(item, property):
        return [item.fget, item.fset]
    if isinstance(item, functools.cached_property):
        return [item.func]
    if type(item).__module__.startswith(("numba.", "combatlab.")) and hasattr(item, "py_func"):
        return [item.py_func, item.targetoptions]
    if hasattr(type(item), "cache_info") or isinstance(item, staticmethod | classmethod):
        return [item.__wrapped__]
    try:
        reduced = copyreg.dispatch_table.get(type(item), lambda item: item.__reduce_ex__(4))(item)
    except Exception as error:
        if type(item).__module__ in ("_thread", "_io"):  # a lock or a log decides no game
            return []
        raise InputError(
            f"games cannot be stored, since a change to a {type(item).__name__} in the code could not be noticed "
            f"({error}): make it inside the function that uses it"
        ) from None
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _function_parts(function: FunctionType) -> list[Any]:
    held = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # not yet assigned
            held.append(cell.cell_contents)
    if release := _release(function.__globals__.get("__name__")):
        return [release, function.__qualname__, held]
    named, codes = {}, [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                named[step.argval] = function.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME":
                with contextlib.suppress(ImportError):
                    name = step.argval or function.__globals__.get("__package__") or "builtins"
                    named[name] = importlib.import_module(name)
    return [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), held, named]


def _contents(holder: type | ModuleType) -> dict[str, Any]:
    return {name: value for name, value in vars(holder).items() if name not in _NOTES}


def _release(name: str | None) -> str | None:
    """An installed module's name and version; None for a user's own code."""
    package, module = (name or "").partition(".")[0], sys.modules.get(name or "")
    if module is None or package == "__main__":
        return None
    file = getattr(module, "__file__", None) or ""
    if package == "combatlab" or (package in sys.stdlib_module_names and not file):
        return name  # the stored games carry the version of the rules
    if not file.startswith(_LIBRARIES):
        return None
    return f"{name} {getattr(sys.modules[package], '__version__', '')} {_digest(file)}"


@functools.cache
def _digest(file: str) -> str:
    """A player can be installed too, and changed without a new version."""
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file.endswith(".py") else ""
