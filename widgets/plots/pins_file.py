"""The files in the user's folder that keep each robot's or scene's pinned runs. No Qt."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from sim_backend import folders
from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes
from sim_backend.formats.storage.output import delete, write_back
from sim_backend.model.source import LinkworkError, Problem
from widgets.plots.traces import Trace, pinned_trace

_NUMBER = np.dtype("<f8")


class _PinnedSignal(msgspec.Struct):
    pin: str
    signal: str
    unit: str
    samples: bytes
    """These are the times and then the values, in SI units, as little-endian doubles."""


class _PinsFile(msgspec.Struct):
    format: Literal[1]
    signals: list[_PinnedSignal]


def pins_file(source: str) -> Path:
    return folders.home() / "pins" / f"{hashlib.sha256(os.fsencode(source)).hexdigest()[:32]}.msgpack"


def read_pins(source: str) -> list[Trace]:
    """Return the runs that were pinned with that file open, or raise `LinkworkError`."""
    if not (file := pins_file(source)).exists():
        return []
    try:
        signals = msgspec.msgpack.decode(read_bytes(file, limits.ASSET_BYTES), type=_PinsFile).signals
        return [
            pinned_trace(it.pin, it.signal, it.unit, *np.frombuffer(it.samples, _NUMBER).reshape(2, -1))
            for it in signals
        ]
    except (msgspec.DecodeError, ValueError) as error:
        raise LinkworkError(Problem(f"The pinned runs cannot be read: {error}.", str(file))) from error


def write_pins(source: str, traces: Sequence[Trace]) -> None:
    if not traces:
        delete(pins_file(source))
        return
    signals = [
        _PinnedSignal(it.pin, it.signal, it.unit, np.array([it.run.times, it.run.values], _NUMBER).tobytes())
        for it in traces
    ]
    write_back(pins_file(source), msgspec.msgpack.encode(_PinsFile(1, signals)))
