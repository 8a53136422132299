"""Our changes to numba's compiler and cache. They use its private API, which is why numba has an upper bound."""

# mypy: allow-subclassing-any

import contextlib
import gc
import hashlib
import pickle
import uuid
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps

_CHECKSUM = hashlib.sha256().digest_size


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
