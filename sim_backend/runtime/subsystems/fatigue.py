"""The subsystem that counts the bending and twisting cycles of every cable."""

from __future__ import annotations

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.fatigue.counter import CycleCounter
from sim_backend.model.fatigue import CableCycles, rating
from sim_backend.runtime.subsystem import Change, Subsystem
from sim_backend.runtime.subsystems.cables import Cabling

_GATE_STRAIN = 1e-3
"""A cycle that strains the cable's surface by less than this is not counted."""


class _Counts(Struct):
    """One cable's counter. It has a place for each inner point, and then one for each side of each lock."""

    counter: CycleCounter
    points: list[int]
    segments: list[int]
    """Each place lies at one of `points`, and is of the material of one of these segments."""
    rows: NDArray[np.intp]
    """Each place has this row in the strains that `PeakLoads` lists."""
    anchors: int = 0
    """This many of the cable's anchors have been given their places."""


class Fatigue(Subsystem):
    """Counts cycles over the same steps for which the peak loads are kept."""

    state_fields = ("_counts",)
    _counts: dict[str, _Counts]

    def adopt(self, change: Change) -> None:
        recorded = () if change.restart else self.host.subsystem(Cabling).peak_loads.findings()
        before, now = change.before.cable, change.model.cable
        paths = (it.cable for it in recorded if it.cable in self._counts)
        self._counts = {path: self._counts[path] for path in paths if before[path].route == now[path].route}

    def after_step(self, last: bool) -> None:
        cabling = self.host.subsystem(Cabling)
        for path, cable in cabling.cables.strands.items():
            counts = self._counts.get(path) or self._counts.setdefault(path, _new_counts(cable))
            if counts.anchors != len(cable.anchors):
                counts = self._counts[path] = _with_locks(counts, cable)
            cabling.peak_loads.bends(path).take(counts.rows, 0, counts.counter.next_sample(), "clip")

    def clear(self) -> None:
        self._counts = {}

    def findings(self) -> tuple[CableCycles, ...]:
        return tuple(self._cycles(path, counts) for path, counts in self._counts.items())

    def _cycles(self, path: str, counts: _Counts) -> CableCycles:
        cable, material = self.host.model.cable[path], self.host.subsystem(Cabling).material
        made_of = [material(cable.makeup[segment][0]) for segment in counts.segments]
        ranges, lives = np.array([rating(it) for it in made_of]).transpose(1, 0, 2)
        cycles, largest, equivalent = counts.counter.totals(ranges, np.array([it.fatigue_exponent for it in made_of]))
        at_points = np.zeros((3, cable.segments + 1, 2))
        for merged, values in zip(at_points, (cycles, largest, equivalent / lives), strict=True):
            np.maximum.at(merged, counts.points, values)
        return CableCycles(path, at_points[0], at_points[1], at_points[2], rated=bool(np.isfinite(lives).any()))


def _new_counts(cable: CableState) -> _Counts:
    lengths, inner = np.array(cable.cable.route.lengths), list(range(1, cable.cable.segments))
    gates = _GATE_STRAIN / cable.points["half"][cable.parts.marks[inner]].min(axis=1)
    return _Counts(CycleCounter(2 / (lengths[:-1] + lengths[1:]), gates), inner, inner.copy(), np.arange(len(inner)))


def _with_locks(counts: _Counts, cable: CableState) -> _Counts:
    """Add places for the anchors that are new. A cable bends hardest where it leaves a lock."""
    if counts.anchors > len(cable.anchors):
        counts = _new_counts(cable)
    for index in range(counts.anchors, len(cable.anchors)):
        point = int(cable.fixings[index + 1]["point"]) - cable.first
        for side, segment in enumerate((point - 1, point)) if cable.anchors[index].joint == "lock" else ():
            if 0 <= segment < len(cable.points) - 1:
                row = cable.points[segment : segment + 1]
                counts.counter.add_places(2 / row["length"], _GATE_STRAIN / row["half"].min(axis=1))
                counts.points.append(cable.parts.nearest_point(point))
                counts.segments.append(int(cable.parts.marks.searchsorted(segment, side="right")) - 1)
                counts.rows = np.append(counts.rows, cable.cable.segments - 1 + 2 * (index + 1) + side)
    counts.anchors = len(cable.anchors)
    return counts
