"""Redirection of the standard streams as compiled libraries see them, which bypass those of `sys`."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO


@contextlib.contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Discard whatever is written to a file descriptor meanwhile."""
    with Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(descriptor)
        os.dup2(nowhere.fileno(), descriptor)
        try:
            yield
        finally:
            os.dup2(saved, descriptor)
            os.close(saved)


def claim_stdout() -> IO[bytes]:
    """Return a private handle on standard output, and redirect all other printing to standard error."""
    if sys.stdout:
        sys.stdout.flush()
    claimed = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return claimed


def claim_stdin() -> IO[bytes]:
    """Return a private handle on standard input, and leave an empty one in its place.

    On Windows, a library such as OpenBLAS inspects standard input as it loads, and hangs while a thread reads that.
    """
    claimed = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return claimed
