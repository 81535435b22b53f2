"""Telling whoever waits for a load how far it is."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Listener = Callable[[str, float], None]
"""Takes what is being done, and the share of the whole that is done."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tell(doing: str, done: float) -> None:
    if listener := _listener.get():
        listener(doing, done)


def stretch(index: int, count: int) -> contextlib.AbstractContextManager[None]:
    """Make what is told inside count as one of `count` equal parts of the whole."""
    outer = _listener.get()
    return listening(lambda doing, done: outer(doing, (index + done) / count)) if outer else contextlib.nullcontext()
