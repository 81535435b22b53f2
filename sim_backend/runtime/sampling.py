"""Reading chosen signals after every step, for plots, streams and recordings."""

from __future__ import annotations

import math
import operator
from array import array
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from sim_backend.dynamics.tables.solver_tables import AXIS_READINGS
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.simulator import Simulator


def components(sim: Simulator, names: Iterable[str]) -> list[str]:
    """Return the full name of each single number in these signals, once."""
    found = []
    for bound in map(sim.bind, names):
        found += [bound.name] if bound.size == 1 else [f"{bound.name}[{index}]" for index in range(bound.size)]
    return list(dict.fromkeys(found))


class Sampler:
    """Samples from now until `close`. A name that stands for no single number, now or later, reads as NaN."""

    def __init__(self, sim: Simulator, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._sim = sim
        self._numbers = array("d")
        self._columns = np.arange(1 + len(self.names))
        """Each column of a row is this one of the numbers that are sampled for it."""
        sim.observers.append(self._sample)
        self._bind()
        self._sample()
        self._start = (self._revision, self._numbers[:])

    def close(self) -> None:
        if self._sample in self._sim.observers:
            self._sim.observers.remove(self._sample)

    def take(self) -> np.ndarray:
        """Return the rows since the last call, shape (steps, 1 + names), with the time first."""
        if self._sim.time == 0:  # The start of a run is sampled again whenever something has been set.
            before = len(self._numbers)
            self._sample()
            if self._start == (start := (self._revision, self._numbers[before:])):
                del self._numbers[before:]
            self._start = start
        numbers, self._numbers = self._numbers, array("d")
        return np.frombuffer(numbers).reshape(-1, 1 + len(self.names))[:, self._columns]

    def _bind(self) -> None:
        sim = self._sim
        self._revision, self._timestep = sim.revision, sim.timestep
        reads: dict[int, Callable[[], float]] = {}
        readings: dict[int, tuple[str, str]] = {}
        for column, name in enumerate(self.names, 1):
            try:
                bound = sim.bind(name)
            except LinkworkError:
                bound = None
            if not bound or bound.size != 1:
                reads[column] = lambda: math.nan
            elif bound.signal.owner == "axis" and bound.signal.attribute.name in AXIS_READINGS:
                # These are the commonest signals by far, and reading them together costs much less.
                readings[column] = bound.signal.path, bound.signal.attribute.name
            else:
                reads[column] = bound.read
        waiting = np.array(self._numbers).reshape(-1, 1 + len(self.names))[:, self._columns]
        order = [0, *readings, *reads]
        self._numbers, self._columns = array("d", waiting[:, order].tobytes()), np.argsort(order)
        self._reads, self._read_axes = list(reads.values()), sim.world.axis_reader(list(readings.values()))

    def _sample(self) -> None:
        sim = self._sim
        if self._revision != sim.revision:
            self._bind()
        numbers = self._numbers
        numbers.append(sim.steps * self._timestep)
        numbers.frombytes(self._read_axes().tobytes())
        if self._reads:
            numbers.extend(map(operator.call, self._reads))
