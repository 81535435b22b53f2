"""Shared memory in which the worker notes whose code it is in, so that its client can name one that never returns."""

from __future__ import annotations

import contextlib
import mmap
import os
import struct
import tempfile
from pathlib import Path

_PAGE = struct.Struct("=QB1015p")
"""The count of calls, the seconds that the present one may take (0 outside any), and its controller."""
_PATIENCE_AT = 8


class Watchdog:
    """Without a `file` nobody else can read it, which suits a simulation that runs in its caller's process."""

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

    def enter(self, who: bytes, patience: int) -> None:
        self._calls += 1
        _PAGE.pack_into(self._page, 0, self._calls, patience, who)

    def leave(self) -> None:
        self._page[_PATIENCE_AT] = 0

    def read(self) -> tuple[int, int, str]:
        """Return the number of the present call, the seconds that it may take, and who makes it, if anyone."""
        calls, patience, who = _PAGE.unpack_from(self._page)
        return calls, patience, who.decode(errors="replace") if patience else ""

    def unlink(self) -> None:
        """Call once both sides have the page. Windows refuses until both have let go of it."""
        if self.file:
            with contextlib.suppress(OSError):
                self.file.unlink()
