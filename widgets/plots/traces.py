"""What the plots remember: every step of each signal, for this run and the one before. No Qt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sim_backend.model.names import find_signal
from sim_backend.model.scene import Model
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError
from sim_backend.model.statistics import Statistics
from sim_backend.model.table import Column, Table
from sim_backend.worker.messages import Samples

MOST_TRACES = 64
_MOST_COMPONENTS = 4
STEPS_KEPT = 144_000
"""Each signal keeps this many steps of a run, which is ten minutes at the usual time step."""


class Series:
    """The newest `limit` samples, in order of time."""

    def __init__(self, limit: int = STEPS_KEPT) -> None:
        self._limit = limit
        self._data = np.empty((2, limit + limit // 4))  # The spare room makes moving things up a rare job.
        self._start = self._end = 0

    def __len__(self) -> int:
        return self._end - self._start

    @property
    def times(self) -> np.ndarray:
        return self._data[0, self._start : self._end]

    @property
    def values(self) -> np.ndarray:
        return self._data[1, self._start : self._end]

    def extend(self, times: np.ndarray, values: np.ndarray) -> None:
        """A sample of the same moment as the last takes its place."""
        count = min(len(times), self._limit)
        if count and len(self) and times[0] == self.times[-1]:
            self._end -= 1
        self._start = max(self._start, self._end + count - self._limit)
        if self._end + count > self._data.shape[1]:
            self._data[:, : len(self)] = self._data[:, self._start : self._end]
            self._start, self._end = 0, len(self)
        self._data[:, self._end : self._end + count] = times[len(times) - count :], values[len(times) - count :]
        self._end += count

    def at(self, time: float) -> float | None:
        """Return the sample that is nearest to a time within the series."""
        times = self.times
        if not len(times) or not times[0] - 1e-9 <= time <= times[-1] + 1e-9:
            return None
        first = max(int(np.searchsorted(times, time)) - 1, 0)
        return float(self.values[first + int(np.abs(times[first : first + 2] - time).argmin())])

    def statistics(self, start: float, end: float) -> Statistics:
        """Sum up a stretch. A sample stands for the step before it, so one at `start` counts only for the extremes."""
        first, second, last = np.searchsorted(self.times, (start - 1e-9, start + 1e-9, end + 1e-9))
        found = Statistics()
        found.add(self.values[first:second], averaged=False)
        found.add(self.values[second:last])
        return found

    def against(self, other: Series, start: float, end: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the times in a stretch at which both have a sample, with the other's values and its own."""
        if not len(other):
            return self.times[:0], self.values[:0], self.values[:0]
        shown = slice(*np.searchsorted(self.times, (start - 1e-9, end + 1e-9)))
        places = np.searchsorted(other.times, self.times[shown]).clip(max=len(other) - 1)
        both = other.times[places] == self.times[shown]
        return self.times[shown][both], other.values[places[both]], self.values[shown][both]

    def outline(self, start: float, end: float, pixels: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the points to draw. Where many share a pixel, their least and greatest, so that no spike is lost."""
        first, last = np.searchsorted(self.times, (start, end))
        shown = slice(max(first - 1, 0), last + 1)
        times, values = self.times[shown], self.values[shown]
        if len(times) <= 2 * pixels:
            return times.copy(), values.copy()
        # Groups are counted from time zero, or their edges would shimmer as the plot scrolls.
        width = (end - start) / pixels
        edges = np.searchsorted(times, np.arange(np.ceil(times[0] / width), times[-1] / width) * width)
        edges = np.unique(np.append(edges, (0, len(times) - 1)).clip(0, len(times) - 1))
        low, high = np.minimum.reduceat(values, edges), np.maximum.reduceat(values, edges)
        rising = values[edges] <= values[np.append(edges[1:] - 1, len(times) - 1)]
        pairs = np.column_stack([np.where(rising, low, high), np.where(rising, high, low)])
        return np.repeat(times[edges], 2), pairs.ravel()


@dataclass
class Trace:
    """One plotted signal's samples, in this run and in the previous one."""

    name: str
    unit: str
    """The unit is given by its SI symbol."""
    run: Series = field(default_factory=Series)
    previous: Series = field(default_factory=lambda: Series(0))
    pin: str = ""
    """A trace that holds a pinned run has the name of that run here."""
    signal: str = ""
    """This is the signal that it was pinned from."""


def pinned_trace(pin: str, signal: str, unit: str, times: np.ndarray, values: np.ndarray) -> Trace:
    run = Series(len(times))
    run.extend(times, values)
    return Trace(f"{signal} ({pin})", unit, run, pin=pin, signal=signal)


class Traces:
    """Sorts incoming samples into the traces of the plotted signals."""

    def __init__(self) -> None:
        self.by_name: dict[str, Trace] = {}
        self.pinned: dict[str, Trace] = {}
        self.now = 0.0
        self._began = 0.0
        """This run parted from the previous one at this time."""

    def components(self, model: Model, names: Sequence[str]) -> dict[str, str]:
        """Return the unit of each single number in these signals, by its full name, or raise if they are too many."""
        table = signals_of(model)
        found: dict[str, str] = {}
        for name in names:
            signal, index = find_signal(name, table)
            size = signal.attribute.size
            if index is None and size > _MOST_COMPONENTS:
                raise LinkworkError(f"{signal.name} has {size} components. Type one in the search, as in {name}[0].")
            indexes = range(size) if index is None else [index]
            found |= {signal.name if size == 1 else f"{signal.name}[{each}]": signal.unit for each in indexes}
        if len(found.keys() | self.by_name.keys()) > MOST_TRACES:
            raise LinkworkError(f"At most {MOST_TRACES} signals can be plotted at once.")
        return found

    def take(self, samples: Samples) -> None:
        times = samples.rows[:, 0]
        # Each piece rises strictly. Between two, a moment is sampled again or the run starts again.
        for rows in np.split(samples.rows, np.flatnonzero(np.diff(times) <= 0) + 1):
            if rows[0, 0] < self.now:
                self.start_run(float(rows[0, 0]))
            self.now = float(rows[-1, 0])
            for name, values in zip(samples.signals, rows.T[1:], strict=True):
                if trace := self.by_name.get(name):
                    finite = np.isfinite(values)
                    trace.run.extend(rows[finite, 0], values[finite])

    def start_run(self, time: float = 0.0) -> None:
        """Keep this run as the previous one, unless it never got going. The new run shares its part before `time`."""
        for trace in self.by_name.values():
            old, trace.run = trace.run, Series()
            if len(old) > 1 and old.times[-1] > self._began:
                trace.previous = old
            shared = int(np.searchsorted(old.times, time))
            trace.run.extend(old.times[:shared], old.values[:shared])
        self.now = self._began = time

    def copies(self, pin: str) -> list[Trace]:
        """Return this run's traces, to be pinned under a name."""
        live = (it for it in self.by_name.values() if len(it.run))
        return [pinned_trace(pin, it.name, it.unit, it.run.times, it.run.values) for it in live]

    def partner(self, trace: Trace, signal: str) -> Trace | None:
        """Return another signal's trace from the same run."""
        return self.pinned.get(f"{signal} ({trace.pin})") if trace.pin else self.by_name.get(signal)

    def span(self, *, previous: bool) -> tuple[float, float]:
        kept = [s for t in self.by_name.values() for s in ((t.run, t.previous) if previous else (t.run,)) if len(s)]
        kept += [trace.run for trace in self.pinned.values()]
        return min((s.times[0] for s in kept), default=0.0), max((s.times[-1] for s in kept), default=0.0)


def table_of(traces: Sequence[Trace]) -> Table:
    """Return this run in SI units. A signal is blank before it was plotted."""
    times = np.unique(np.concatenate([trace.run.times for trace in traces]))
    values = np.full((len(times), len(traces)), np.nan)
    for column, trace in zip(values.T, traces, strict=True):
        column[np.searchsorted(times, trace.run.times)] = trace.run.values
    return Table(tuple(Column(trace.name, trace.unit) for trace in traces), times, values)
