"""The one module that relies on numba's internals. `tests/sim_backend/test_compiled.py` fails if they change.

numba's own cache notices an edit only to a kernel's own file, and a damaged file makes every later run fail. So the
part of it that keeps the files is replaced here.
"""

from __future__ import annotations

import contextlib
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, dispatcher, event, serialize

from sim_backend import progress
from sim_backend.compilation.sources import source_digest

_TITLES = {
    "sim_backend.kinematics": "inverse kinematics",
}
_LINKING = 0.15
"""The share of the time that comes after the last function, when they are all put together."""


class _CacheFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """One file for each signature of a kernel, which begins with a checksum of the sources and of its own content."""

    def __init__(self, folder: str, name: str, sources: bytes) -> None:
        super().__init__(folder, name, sources)
        self._folder, self._name, self._sources = Path(folder), name, sources + numba.__version__.encode()

    def load(self, key: object) -> object:
        try:
            content = self._file(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:32], content[32:]
        return pickle.loads(payload) if checksum == self._checksum(payload) else None

    def save(self, key: object, data: object) -> None:
        payload = serialize.dumps(data)
        # A full disk costs the next run a compilation, and this run nothing.
        with contextlib.suppress(OSError), self._open_for_write(str(self._file(key))) as stream:
            stream.write(self._checksum(payload) + payload)

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._sources + payload).digest()

    def _file(self, key: Any) -> Path:
        signature, processor, (_bytecode, closure) = key
        variant = hashlib.sha256(repr((signature, processor, closure)).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}.{variant}.nbc"


def cached(kernel: Any) -> Any:
    """Have a numba function keep its machine code on disk, and return it."""
    if isinstance(kernel, dispatcher.Dispatcher):  # NUMBA_DISABLE_JIT leaves a plain function.
        function = kernel.py_func
        file = Path(function.__code__.co_filename).resolve()
        qualified = function.__qualname__.replace("<locals>.", "")
        name = f"{file.stem}.{qualified}.{sys.implementation.cache_tag}"
        cache = vars(kernel)["_cache"] = caching.FunctionCache(function)
        cache._cache_file = _CacheFiles(cache.cache_path, name, source_digest(function.__module__, file))
    return kernel


class _Listener(event.Listener):  # type: ignore[misc]
    """Follows numba as it compiles a kernel and the functions that the kernel calls."""

    def __init__(self) -> None:
        self._depth, self._package = 0, ""
        self._functions: set[object] = set()
        self._done: set[object] = set()

    def _tell(self, done: float) -> None:
        progress.tell(f"Compiling {_TITLES.get(self._package, 'a kernel')}, this once", done)

    def on_start(self, started: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            package = self._package = ".".join(started.data["dispatcher"].py_func.__module__.split(".")[:2])
            modules = [module for name, module in list(sys.modules.items()) if f"{name}.".startswith(f"{package}.")]
            values = (value for module in modules for value in vars(module).values())
            self._functions = {it for it in values if isinstance(it, dispatcher.Dispatcher) and not it.overloads}
            self._done = set()
            self._tell(0.0)

    def on_end(self, ended: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self._tell(1.0)
        elif (function := ended.data["dispatcher"]) in self._functions:
            self._done.add(function)
            self._tell((1 - _LINKING) * len(self._done) / len(self._functions))


def report_progress() -> None:
    event.register("numba:compile", _Listener())
