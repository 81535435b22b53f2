"""How a cable's segments are divided in the solver, and how its readings are brought back to them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.pose import FloatArray
from sim_backend.native.layout import Table


class Parts:
    """Each segment of the model is one or more equal segments of the solver, which are its parts."""

    def __init__(self, counts: NDArray[np.int64]) -> None:
        self.counts = counts
        self.marks: NDArray[np.int64] = np.append(0, counts.cumsum())
        """These are the solver's points that are points of the model."""
        self.divided = bool(self.marks[-1] > len(counts))

    def spread(self, values: Table) -> Table:
        """Return each segment's value for all of its parts."""
        return np.repeat(values, self.counts, axis=0)

    def total(self, values: Table) -> Table:
        """Return the sum over each segment's parts."""
        return np.add.reduceat(values, self.marks[:-1]) if self.divided else values

    def greatest(self, values: FloatArray) -> FloatArray:
        """Return the greatest value among each segment's parts."""
        return np.maximum.reduceat(values, self.marks[:-1]) if self.divided else values

    def of_greatest(self, values: Table, keys: FloatArray) -> Table:
        """Return the value of that part of each segment which has the greatest key."""
        if not self.divided:
            return values
        return values[np.lexsort((-keys, self.spread(np.arange(len(self.counts)))))[self.marks[:-1]]]

    def nearest_point(self, point: int) -> int:
        """Return the point of the model that is nearest one of the solver's."""
        return int(self._shares.searchsorted(point, side="right")) - 1

    def at_points(self, values: FloatArray) -> FloatArray:
        """Return, for each point of the model, the value furthest from zero among the solver's points nearest it."""
        if not self.divided:
            return values
        least, most = np.minimum.reduceat(values, self._shares), np.maximum.reduceat(values, self._shares)
        return np.where(-least > most, least, most)

    def at_hinges(self, values: FloatArray) -> FloatArray:
        """Return the same for values between segments, which leave out the cable's two ends."""
        return self.at_points(np.pad(values, 1))[1:-1] if self.divided else values

    @property
    def _shares(self) -> NDArray[np.int64]:
        """The first of the solver's points that each point of the model stands for."""
        return np.append(0, (self.marks[:-1] + self.marks[1:]) // 2 + 1)
