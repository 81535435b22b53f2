"""How Python and a compiled library share memory: as named tables, each a numpy array of rows.

In a kernel, `tables.bodies[3].mass` reads or writes that array in place. A field or a row of up to six reals is read
and written as a tuple, and any other array within a row is itself a table. Indices are never negative. If a
row's first fields are those of a shorter record, assigning either to the other copies those fields alone.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

Table = np.ndarray[Any, np.dtype[Any]]
Row = Any
"""One record of a table. Kernels read its fields as attributes, and Python reads them by name."""
Fields = dict[str, np.dtype[Any]]
"""The types of some fields of a record, by name."""
Tables = Any
"""All the tables of a library, as a kernel sees them."""

INT, REAL = np.dtype(np.int64), np.dtype(np.float64)
BYTE, INDEX, SINGLE = np.dtype(np.int8), np.dtype(np.int32), np.dtype(np.float32)
"""These narrow types are for flags, the numbers of rows, and tolerances, in tables that must be small to be quick."""
CACHE_LINE = 64
VEC2, VEC3, QUAT, VEC6 = (np.dtype((np.float64, (size,))) for size in (2, 3, 4, 6))


def record(**fields: np.dtype[Any]) -> np.dtype[Any]:
    """Return the type of a row with these fields. Gaps get fields too, since numpy is slow to copy a row with holes."""
    filled: list[tuple[str, np.dtype[Any]]] = []
    for name, field in fields.items():
        if gap := -np.dtype(filled).itemsize % min(field.base.itemsize, REAL.itemsize):
            filled.append((f"before_{name}", array(BYTE, gap)))
        filled.append((name, field))
    return np.dtype(filled)


def in_cache_lines(row: np.dtype[Any]) -> np.dtype[Any]:
    """Return the type of a row that is padded to whole lines of the processor's cache.

    Their number is odd, so that a pass over one field of a table spreads over the whole cache.
    """
    spare = (CACHE_LINE - row.itemsize) % (2 * CACHE_LINE)
    return record(**{name: row[name] for name in row.names or ()}, padding=array(BYTE, spare))


def array(element: np.dtype[Any], count: int) -> np.dtype[Any]:
    """Return the type of a field that holds `count` elements."""
    return np.dtype((element.base, (count, *element.shape)))


class TableSet:
    """The tables that one call of a library works on, with the header of addresses and lengths that it is handed."""

    def __init__(self, layout: Mapping[str, np.dtype[Any]]) -> None:
        self._layout = layout
        self._places = {name: 2 * index for index, name in enumerate(layout)}
        self._tables: dict[str, Table] = {}
        self._header = np.zeros(2 * len(layout), dtype=np.int64)
        self.address: int = self._header.ctypes.data
        for name in layout:
            self.allocate(name, 0)

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def __setitem__(self, name: str, table: Table) -> None:
        """Share `table` with the library.

        It is copied only if its type or its layout in memory is not the right one.
        """
        element = self._layout[name]
        table = self._tables[name] = np.ascontiguousarray(table, dtype=element.base).reshape(-1, *element.shape)
        place = self._places[name]
        self._header[place : place + 2] = table.ctypes.data, len(table)

    def allocate(self, name: str, rows: int) -> Table:
        """Replace a table with one of zeros, and return that."""
        element = self._layout[name]
        memory = np.zeros(rows * element.itemsize + CACHE_LINE, BYTE)
        self[name] = np.ndarray(rows, element, memory, -memory.ctypes.data % CACHE_LINE)
        return self[name]

    def grow(self, name: str, rows: int) -> None:
        """Lengthen a table with zeros, keeping the rows that it has."""
        earlier = self[name]
        self.allocate(name, rows)[: len(earlier)] = earlier
