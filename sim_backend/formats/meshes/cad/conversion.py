"""From STEP to GLB. OpenCASCADE runs in a watched process of its own, since a bad file can hang or crash it."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from sim_backend import progress
from sim_backend.formats import limits
from sim_backend.formats.meshes.cad import converter
from sim_backend.formats.storage.cache import cached
from sim_backend.interpreter import NO_CONSOLE, pip_command
from sim_backend.model.source import LinkworkError

_VERSION = 1
"""Raise this number whenever the converter's result changes, so that old entries of the disk cache are ignored."""
_CONVERTER = Path(converter.__file__)
_BYTES_PER_SECOND = 1e6
"""This is a usual speed of conversion. OpenCASCADE reports no progress, so the bar goes by this."""
_POLL_SECONDS = 0.1


def converted(data: bytes, name: str) -> bytes:
    """Return the GLB of a STEP file's content, in metres, or raise `LinkworkError`."""
    data = _exchange_structure(data, name)
    key = f"{hashlib.sha256(data).hexdigest()[:32]}-step{_VERSION}"
    return cached(key, lambda: {"glb": np.frombuffer(_convert(data, name), dtype=np.uint8)})["glb"].tobytes()


def _exchange_structure(data: bytes, name: str) -> bytes:
    """Return the text with only line feeds before its opening keyword, having checked that it is whole."""
    if data.startswith(b"version https://git-lfs"):
        raise LinkworkError(f'"{name}" is only a Git LFS pointer. Fetch it with `git lfs pull`.')
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    start = data.find(b"ISO-10303-21", 0, 4096)
    if start < 0:
        raise LinkworkError(f'"{name}" is not a STEP file: it does not begin with ISO-10303-21, in ASCII or UTF-8.')
    if b"END-ISO-10303-21" not in data:
        lines = data.count(b"\n") + 1
        raise LinkworkError(f'"{name}" is cut short: it stops at line {lines:,}, with no END-ISO-10303-21.')
    return b"\n" * data.count(b"\n", 0, start) + data[start:]


def _convert(data: bytes, name: str) -> bytes:
    if not importlib.util.find_spec("cascadio"):
        raise LinkworkError(f"Reading STEP needs OpenCASCADE. Add it with: {pip_command('cascadio')}")
    with tempfile.TemporaryDirectory(prefix="linkwork-") as folder:
        source, target = Path(folder, "in.step"), Path(folder, "out.glb")
        source.write_bytes(data)
        command = [sys.executable, "-P", str(_CONVERTER), str(source), str(target), str(limits.STEP_SECONDS + 5)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=NO_CONSOLE) as process:
            try:
                _watch(process, name, 1 + len(data) / _BYTES_PER_SECOND)
            finally:
                process.kill()
        if process.returncode == converter.REFUSED:
            raise LinkworkError(f'"{name}" is damaged: {target.read_text(encoding="utf-8")}.')
        if process.returncode or not target.stat().st_size:
            raise LinkworkError(f'"{name}" is damaged, or holds no solid or surface that OpenCASCADE can read.')
        if target.stat().st_size > limits.ASSET_BYTES:
            raise limits.LimitError(f'"{name}" makes a mesh larger than the limit of {limits.ASSET_BYTES >> 20} MiB.')
        return target.read_bytes()


def _watch(process: subprocess.Popen[bytes], name: str, usual_seconds: float) -> None:
    """Wait for the converter to end, and raise if it takes too long or too much memory."""
    import psutil

    start, advice = time.monotonic(), "Export fewer or simpler parts."
    while process.poll() is None:
        elapsed = time.monotonic() - start
        progress.tell(f"Converting {name}", 0.95 * -math.expm1(-elapsed / usual_seconds))
        if elapsed > limits.STEP_SECONDS:
            raise limits.LimitError(f'"{name}" takes longer to convert than {limits.STEP_SECONDS:g} s. {advice}')
        with contextlib.suppress(psutil.Error):  # It may have ended just now.
            if psutil.Process(process.pid).memory_info().rss > limits.STEP_MEMORY:
                raise limits.LimitError(f'"{name}" needs over {limits.STEP_MEMORY >> 30} GiB to convert. {advice}')
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
