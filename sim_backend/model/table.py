"""Values over time, as a CSV file or a sequence of poses gives them."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct


class Column(Struct, frozen=True):
    """The heading of one column of a table."""

    name: str
    """This names a signal, or a joint, which stands for its target position."""
    unit: str = ""
    """The unit is as the file writes it. Empty means SI."""


class Table(Struct, frozen=True, eq=False):
    """The values of some signals over time."""

    columns: tuple[Column, ...]
    times: np.ndarray[Any, np.dtype[np.float64]]
    """The times are in seconds and never decrease, shape (rows,)."""
    values: np.ndarray[Any, np.dtype[np.float64]]
    """The values are in each column's unit, shape (rows, columns). A blank cell is NaN."""
    file: str = ""
    lines: tuple[int, ...] = ()
    """For a table from a file, these are the line numbers of the header and then of each row."""
