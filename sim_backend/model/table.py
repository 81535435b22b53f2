"""Values over time, as a CSV file or a sequence of poses gives them."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct


class Column(Struct, frozen=True):
    name: str
    """A signal, or a joint, which stands for its target position."""
    unit: str = ""
    """As written. Empty means SI."""


class Table(Struct, frozen=True, eq=False):
    columns: tuple[Column, ...]
    times: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (rows,), in seconds, never falling."""
    values: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (rows, columns), in each column's unit. A blank cell is NaN."""
    file: str = ""
    lines: tuple[int, ...] = ()
    """The line of the header and then of each row, where it came from a file."""
