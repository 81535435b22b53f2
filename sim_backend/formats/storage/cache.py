"""Arrays that took long to work out, kept on disk under a digest of what they came from."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim_backend import folders
from sim_backend.formats.storage.output import write_back
from sim_backend.model.source import LinkworkError

FORMAT = 2
"""Raise this number whenever a change of code alters what would be stored."""
MOST_BYTES = 2**30
_DIGEST_BYTES = 32

Arrays = dict[str, NDArray[Any]]


def cached(key: str, make: Callable[[], Arrays]) -> Arrays:
    """Return what `make` returns, or once did. An entry that is damaged is made again."""
    file = folders.cache() / "meshes" / f"{key}.{FORMAT}"
    with contextlib.suppress(OSError):
        data = file.read_bytes()
        digest, content = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
        if digest == _checksum(file, content):
            with contextlib.suppress(OSError):
                os.utime(file)
            return dict(np.load(io.BytesIO(content), allow_pickle=False))
    arrays = make()
    with contextlib.suppress(OSError, LinkworkError):  # A full or read-only disk only makes the next load slower.
        _store(file, arrays)
    return arrays


def _checksum(file: Path, content: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + content).digest()


def _store(file: Path, arrays: dict[str, Any]) -> None:
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    file.parent.mkdir(parents=True, exist_ok=True)
    _evict(file.parent)
    write_back(file, _checksum(file, stream.getvalue()) + stream.getvalue())


@functools.cache
def _evict(folder: Path) -> None:
    """Drop the entries that have gone unused the longest, once in the life of a process."""
    total = 0
    for status, file in sorted(((it.stat(), it) for it in folder.iterdir()), key=lambda it: -it[0].st_mtime):
        total += status.st_size
        if total > MOST_BYTES:
            file.unlink(missing_ok=True)
