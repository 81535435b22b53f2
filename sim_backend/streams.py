"""Redirection of what compiled libraries print, which bypasses `sys.stdout` and `sys.stderr`."""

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
