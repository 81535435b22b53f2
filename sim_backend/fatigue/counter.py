"""The rainflow counts of the bending and twisting at some places."""

from __future__ import annotations

import copy

import numpy as np

from sim_backend.fatigue.records import FEED, LAYOUT, PLANES, TOTAL
from sim_backend.model.pose import FloatArray
from sim_backend.native.layout import Table, TableSet
from sim_backend.native.library import Library

RAINFLOW = Library("sim_backend.fatigue.rainflow_kernel", ("native", "fatigue"))
_BATCH = 64
"""Samples wait until this many steps can be counted in one call."""


class CycleCounter:
    """Counts cycles as samples arrive. It can be copied and pickled."""

    def __init__(self, per_length: FloatArray, gates: FloatArray) -> None:
        """For each place, `per_length` turns an angle into a curvature, and a range below its gate is left out."""
        self._tables = TableSet(LAYOUT)
        self._tables.allocate("waiting", 1)
        self._tables.allocate("scratch", 1)
        self._waiting = 0
        self.add_places(per_length, gates)

    def __len__(self) -> int:
        return len(self._tables["places"])

    def __getstate__(self) -> dict[str, Table]:
        self._feed()
        return {name: copy.copy(self._tables[name]) for name in ("places", "channels")}

    def __setstate__(self, state: dict[str, Table]) -> None:
        CycleCounter.__init__(self, state["places"]["per_length"], state["places"]["gate"])
        self._tables["channels"][:] = state["channels"]

    def add_places(self, per_length: FloatArray, gates: FloatArray) -> None:
        self._feed()
        tables, first, count = self._tables, len(self), len(self) + len(gates)
        tables.grow("places", count)
        tables.grow("channels", count * (PLANES + 1))
        tables["places"]["per_length"][first:], tables["places"]["gate"][first:] = per_length, gates
        self._samples = tables.allocate("samples", _BATCH * count).reshape(_BATCH, count, 3)

    def next_sample(self) -> FloatArray:
        """Return the array that the caller fills with each place's angles of bend and twist, shape (places, 3)."""
        if self._waiting == _BATCH:
            self._feed()
        self._waiting += 1
        return np.asarray(self._samples[self._waiting - 1])

    def totals(self, rated_ranges: FloatArray, exponents: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the cycles, the largest range and the equivalent cycles of the rated range, each shape (places, 2).

        The columns are bending, in its most damaged plane, and twisting. All count as one pass of a run that repeats.
        """
        self._feed()
        places = self._tables["places"]
        places["rated_range"], places["exponent"] = rated_ranges, exponents
        RAINFLOW.run(self._tables.address, TOTAL)
        return places["cycles"].copy(), places["largest"].copy(), places["equivalent"].copy()

    def _feed(self) -> None:
        if self._waiting:
            self._tables["waiting"][0], self._waiting = self._waiting, 0
            RAINFLOW.run(self._tables.address, FEED)
