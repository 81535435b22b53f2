"""Progress reports for whoever waits for a load or a compilation."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Listener = Callable[[str, float], None]
"""A listener takes the current activity, and the fraction of the whole that is done."""

_INTERVAL, _PRINT_INTERVAL = 0.1, 10.0
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send every progress report of the enclosed block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def reporting(report: Callable[[str, float], object]) -> contextlib.AbstractContextManager[None]:
    """Listen, but pass on only a few reports a second, and always the first and the last of an activity."""
    last_doing, due = "", 0.0

    def listen(doing: str, done: float) -> None:
        nonlocal last_doing, due
        if doing != last_doing or done >= 1 or time.monotonic() >= due:
            last_doing, due = doing, time.monotonic() + _INTERVAL
            report(doing, done)

    return listening(listen)


def printing_compilations() -> contextlib.AbstractContextManager[None]:
    """Listen, and say on standard error what is being compiled and, now and then, how far that is."""
    last_doing, due = "", 0.0

    def listen(doing: str, done: float) -> None:
        nonlocal last_doing, due
        if doing.startswith("Compiling") and done < 1 and (doing != last_doing or time.monotonic() >= due):
            text = f"{doing}: {done:.0%}" if doing == last_doing else f"{doing}. That may take a minute or two."
            print(f"linkwork: {text}", file=sys.stderr)
            last_doing, due = doing, time.monotonic() + _PRINT_INTERVAL

    return listening(listen)


def tell(doing: str, done: float) -> None:
    """Report progress to the current listener, if there is one."""
    if listener := _listener.get():
        listener(doing, done)


def stretch(index: int, count: int) -> contextlib.AbstractContextManager[None]:
    """Count the enclosed block's progress as part `index` of `count` equal parts of the whole."""
    outer = _listener.get()
    return listening(lambda doing, done: outer(doing, (index + done) / count)) if outer else contextlib.nullcontext()
