"""Carries what controllers print, and their tracebacks, from the worker to its window."""

from __future__ import annotations

import contextlib
import io
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TextIO

from sim_backend.control.private_package import PACKAGE_PREFIX
from sim_backend.model.source import Problem
from sim_backend.worker.messages import Printed

_INTERVAL = 0.05
_MOST_LINES = 100
"""At most this many lines are sent in one interval. They are the newest."""
_LONGEST_LINE = 1000


class PrintRelay(io.TextIOBase):
    """Stands in for `sys.stdout` and `sys.stderr`. Everything still reaches `terminal` too.

    Lines are sent from a thread, so those that a controller prints just before it hangs arrive as well.
    """

    def __init__(self, send: Callable[[Printed], object], terminal: TextIO | None) -> None:
        self._send, self._terminal = send, terminal
        self._lock = threading.RLock()
        self._lines: deque[Problem] = deque(maxlen=_MOST_LINES)
        self._count = 0
        self._unfinished: Problem | None = None
        self._waiting = threading.Event()
        threading.Thread(target=self._relay, daemon=True).start()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return "utf-8"

    def __getattr__(self, name: str) -> object:
        """A text file's other attributes, such as `buffer`, are the terminal's."""
        return getattr(self._terminal, name)

    def flush(self) -> None:
        if self._terminal:
            with contextlib.suppress(OSError):
                self._terminal.flush()

    def fileno(self) -> int:
        return 2

    def write(self, text: str) -> int:
        if self._terminal:
            with contextlib.suppress(OSError):
                self._terminal.write(text)
        if place := _controller_line():
            with self._lock:
                *whole, rest = ((self._unfinished.message if self._unfinished else "") + text).split("\n")
                self._unfinished = Problem(rest[:_LONGEST_LINE], *place, severity="warning") if rest else None
                self.add(Problem(line, *place, severity="warning") for line in whole)
        return len(text)

    def add(self, lines: Iterable[Problem]) -> None:
        """Queue lines to be sent."""
        with self._lock:
            for line in lines:
                text = line.message[:_LONGEST_LINE].encode(errors="replace").decode()
                self._lines.append(Problem(text, line.file, line.line, severity=line.severity))
                self._count += 1
        self._waiting.set()

    def _relay(self) -> None:
        with contextlib.suppress(OSError):  # The window has gone, and the worker is ending.
            while self._waiting.wait():
                time.sleep(_INTERVAL)
                with self._lock:
                    if self._unfinished and not self._lines:
                        self.add([self._unfinished])
                        self._unfinished = None
                    printed, self._count = Printed(tuple(self._lines), self._count - len(self._lines)), 0
                    self._lines.clear()
                    if not self._unfinished:
                        self._waiting.clear()
                self._send(printed)


def _controller_line() -> tuple[str, int] | None:
    """Return the innermost line of a controller's code that is running in this thread, if there is one."""
    frame = sys._getframe()
    while not str(frame.f_globals.get("__name__")).startswith(PACKAGE_PREFIX):
        if not frame.f_back:
            return None
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
