"""Telling whoever waits how far the compiling of a kernel has come. Importing this does not import numba."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_TITLES = {"sim_backend.cables": "the cable solver", "sim_backend.kinematics": "inverse kinematics"}
Watcher = Callable[[str, float], object]
"""Takes what is being done, and the share that is done, which is 1 at the end."""
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextlib.contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def tell(package: str, done: float) -> None:
    if watcher := _watcher.get():
        watcher(f"Compiling {_TITLES.get(package, 'a kernel')}, this once", done)
