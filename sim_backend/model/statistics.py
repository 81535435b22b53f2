"""The numbers that sum up a signal over a stretch of time. Plots and studies both use them."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.model.pose import FloatArray

STATISTICS = ("min", "max", "peak", "mean", "rms", "range", "final")


class Statistics:
    """Takes evenly spaced samples a block at a time, in constant memory. Without samples, every figure is NaN."""

    def __init__(self) -> None:
        self.min = self.max = self.final = math.nan
        self._count, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, samples: FloatArray, *, averaged: bool = True) -> None:
        """Take more samples. Those that are not `averaged` stand for no length of time, as the start of a run does."""
        if len(samples):
            self.min, self.max = float(np.fmin(self.min, samples.min())), float(np.fmax(self.max, samples.max()))
            self.final = float(samples[-1])
        if averaged:
            self._count += len(samples)
            self._sum += float(samples.sum())
            self._squares += float(np.square(samples).sum())

    @property
    def peak(self) -> float:
        """The greatest magnitude."""
        return max(abs(self.min), abs(self.max))

    @property
    def range(self) -> float:
        return self.max - self.min

    @property
    def mean(self) -> float:
        return self._sum / self._count if self._count else self.final

    @property
    def rms(self) -> float:
        return math.sqrt(self._squares / self._count) if self._count else abs(self.final)
