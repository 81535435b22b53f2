"""Reading chosen signals after every step, for plots, streams and recordings."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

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
        self._numbers: list[float] = []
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
        numbers, self._numbers = self._numbers, []
        return np.array(numbers, dtype=float).reshape(-1, 1 + len(self.names))

    def _bind(self) -> None:
        sim = self._sim
        self._revision = sim.revision
        self._reads: list[Callable[[], float]] = []
        axes = set()
        for name in ("time", *self.names):
            try:
                bound = sim.bind(name)
            except LinkworkError:
                bound = None
            if not bound or bound.size != 1:
                self._reads.append(lambda: math.nan)
                continue
            owner, path, attribute = bound.signal.owner, bound.signal.path, bound.signal.attribute.name
            if owner == "axis" and attribute in ("pos", "vel", "effort"):
                # The commonest signals by far. Bringing each axis up to date once halves what they cost.
                axes.add(path)
                self._reads.append(partial(getattr, sim.world.state.axes[path], attribute))
            else:
                self._reads.append(bound.read)
        self._axes, self._refresh = tuple(axes), sim.world.axis

    def _sample(self) -> None:
        if self._revision != self._sim.revision:
            self._bind()
        for path in self._axes:
            self._refresh(path)
        self._numbers += map(operator.call, self._reads)
