"""Shared memory in which the worker records the plug-in that it is running, so that its client can name a hung one."""

from __future__ import annotations

import contextlib
import mmap
import os
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PAGE = struct.Struct("=QB1015p")
"""The page holds the number of calls, the current call's timeout in seconds (0 between calls), and its controller."""
_TIMEOUT_OFFSET = 8


class Watchdog:
    """Records each call into a plug-in. Without a `file`, no other process can read the record."""

    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        self._calls = 0
        if file:
            with file.open("r+b") as stream:
                self._page = mmap.mmap(stream.fileno(), _PAGE.size)
        else:
            self._page = mmap.mmap(-1, _PAGE.size)

    @classmethod
    def shared(cls) -> Watchdog:
        descriptor, name = tempfile.mkstemp(prefix="linkwork-")
        os.write(descriptor, bytes(_PAGE.size))
        os.close(descriptor)
        return cls(Path(name))

    def enter(self, label: bytes, timeout: int) -> None:
        self._calls += 1
        _PAGE.pack_into(self._page, 0, self._calls, timeout, label)

    def leave(self) -> None:
        self._page[_TIMEOUT_OFFSET] = 0

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Meanwhile the simulation works for the plug-in, which is not to blame for the time that this takes."""
        _, timeout, label = _PAGE.unpack_from(self._page)
        self.leave()
        try:
            yield
        finally:
            self.enter(label, timeout)

    def read(self) -> tuple[int, int, str]:
        """Return the current call's number, timeout in seconds, and controller, which is empty between calls."""
        calls, timeout, label = _PAGE.unpack_from(self._page)
        return calls, timeout, label.decode(errors="replace") if timeout else ""

    def unlink(self) -> None:
        """Delete the file once both processes have mapped it. On Windows this fails until both have unmapped it."""
        if self.file:
            with contextlib.suppress(OSError):
                self.file.unlink()
