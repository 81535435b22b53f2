"""Keeps the worst that each place of each cable has been through, at every step, in bounded memory."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from sim_backend.cables.records import LOCK
from sim_backend.cables.running import Cables
from sim_backend.cables.solver import Solver
from sim_backend.cables.strand import Strand
from sim_backend.model.cables import Anchor, CableMaterial
from sim_backend.model.findings import QUANTITIES, CableFindings, ClampLoad, PeakHistory, Rubbing
from sim_backend.model.pose import FloatArray
from sim_backend.model.source import NOWHERE

_STRETCHES = 1024
"""A run's peaks are kept for up to so many stretches of time. When those are full, each two become one."""
_RUBBED_BY = 8
"""A segment remembers the things that have rubbed it furthest, up to so many."""
_JERK = [(name, "f8") for name in ("last", "rise", "ceiling")]
"""Of a force: its last value, its steepest rise in a step of late, and the most that it may have been in truth."""
_SPOT = np.dtype(
    [("zone", "i8"), ("ends_span", "i8"), ("against", "i8", _RUBBED_BY), ("rubbed", "f8", _RUBBED_BY)]
    + [("vel", "f8", 3), *_JERK]
    + [(name, "f8", len(QUANTITIES)) for name in ("now", "worst", "when")]
)
"""A point and the segment that starts at it, whose `zone` is its material, and `against` counts in the others."""
_OTHER = np.dtype([("step", "i8")] + [(name, "f8") for name in ("slip", "distance", "force", "start", "end")])
_UNTOUCHED = np.array((-1, 0, 0, 0, np.inf, -np.inf), _OTHER)
_LOAD = np.dtype([(name, "f8") for name in ("force", "time", "torque")] + _JERK)


@functools.cache
def _kernel() -> Callable[..., None]:
    from sim_backend.cables.wear_kernel import note_step

    return note_step


class _Record:
    def __init__(self, strand: Strand, make: object) -> None:
        self.strand, self.make = strand, make
        self._zones = list(dict.fromkeys(name for name, _ in strand.cable.makeup))
        self._names: dict[str, int] = {}
        self._anchors: list[Anchor] = []
        self._others, self._loads, self._rows = np.zeros(0, _OTHER), np.zeros(0, _LOAD), np.zeros(0, np.int64)
        self._spots = np.zeros(len(strand.points), _SPOT)
        self._spots["zone"][:-1] = [self._zones.index(name) for name, _ in strand.cable.makeup]
        self._peaks = np.zeros((len(self._zones), len(QUANTITIES), _STRETCHES, 3))
        self._spots["last"], self._spots["vel"] = np.maximum(strand.points["tension"], 0.0), strand.points["vel"][:, :3]
        self.unworn = _rest_angles(strand)
        self.clear()

    def clear(self) -> None:
        self.steps, self._width, self._since, self._until, self._timestep = 0, 1, 0.0, 0.0, 0.0
        self._spots["against"], self._spots["rubbed"], self._spots["worst"] = -1, 0.0, -1.0
        self._peaks[:], self._others[:] = -1.0, _UNTOUCHED
        self._spots[["rise", "ceiling"]] = self._loads[["force", "time", "torque", "rise", "ceiling"]] = 0.0

    def connect(self, touchable: list[str]) -> None:
        """Take up the present bodies and anchors, keeping what is known of those that were there before."""
        self._rows = np.array([self._names.setdefault(name, len(self._names)) for name in touchable], np.int64)
        self._others = np.concatenate([self._others, np.full(len(self._names) - len(self._others), _UNTOUCHED)])
        known = dict(zip(self._anchors, self._loads.tolist(), strict=True))
        self._anchors = list(self.strand.anchors)
        forces = np.linalg.norm(self.strand.anchor_loads[:, :3], axis=1)
        pairs = zip(self._anchors, forces.tolist(), strict=True)
        self._loads = np.array([known.get(anchor, (0.0, 0.0, 0.0, force, 0.0, 0.0)) for anchor, force in pairs], _LOAD)
        self._spots["ends_span"] = 0
        self._spots["ends_span"][[*(self.strand.fixings["point"][1:] - self.strand.first), -1]] = 1

    def step(self, time: float, timestep: float, solver: Solver) -> None:
        if not self.steps:
            self._since, self._timestep = time - timestep, timestep
        elif self.steps == self._width * _STRETCHES:
            earlier, later = self._peaks[:, :, ::2], self._peaks[:, :, 1::2]
            self._peaks[:, :, : _STRETCHES // 2] = np.where(later[..., :1] > earlier[..., :1], later, earlier)
            self._peaks[:, :, _STRETCHES // 2 :] = -1.0
            self._width *= 2
        strand = self.strand
        _kernel()(
            time, self._timestep, self.steps, self.steps // self._width, strand.first, strand.first_fixing,
            strand.points, strand.fixings, solver.passing_tension, solver.passing_load, self._spots, self._peaks,
            self._others, self._rows, self._loads,
        )  # fmt: skip
        self.steps, self._until = self.steps + 1, time

    def take_over(self, other: _Record) -> None:
        """Keep what the same cable went through in the same run with a shorter step, in place of its own."""
        late = self._since - other._since  # What takes one step was over sooner there.
        for name in ("against", "rubbed", "worst", "when", "ceiling"):
            self._spots[name] = other._spots[name]
        theirs = {(it.at, it.connector): load for it, load in zip(other._anchors, other._loads, strict=True)}
        for row, anchor in enumerate(self._anchors):  # A clamp that was added by hand is not in a repeat.
            if (load := theirs.get((anchor.at, anchor.connector))) is not None:
                for name in ("force", "time", "torque", "ceiling"):
                    self._loads[name][row] = load[name] + late * (name == "time")
        self._spots["when"] += late
        self._spots["rise"] = self._loads["rise"] = 0.0
        self._others[:], self._others["step"] = other._others, -1
        self.unworn = _rest_angles(self.strand) - (_rest_angles(other.strand) - other.unworn)
        for index in np.ndindex(self._peaks.shape[:2]):
            peaks = other._peaks[index][other._peaks[index][:, 0] >= 0] + (0.0, late, 0.0)
            steps = np.clip(np.ceil((peaks[:, 1] - self._since) / self._timestep - 1e-6), 1, self.steps).astype(int)
            for row in peaks[:, 0].argsort():  # The worst of a stretch comes last.
                self._peaks[index][(steps[row] - 1) // self._width] = peaks[row]

    def trust(self) -> None:
        """The peaks have been shown not to depend on the step."""
        self._spots["ceiling"] = self._loads["ceiling"] = 0.0

    def findings(self) -> CableFindings:
        spots, cable, used = self._spots, self.strand.cable, (self.steps - 1) // self._width + 1
        worst = {
            name: np.array([spots["worst"][:, index], spots["when"][:, index]])[:, : len(it.places(cable))].copy()
            for index, (name, it) in enumerate(QUANTITIES.items())
        }
        ceilings = [float(spots["ceiling"][:-1][spots["zone"][:-1] == it].max()) for it in range(len(self._zones))]
        traces = tuple(
            PeakHistory(
                quantity, material, self._peaks[zone, index, :used].copy(), ceilings[zone] * (quantity == "tension")
            )
            for zone, material in enumerate(self._zones)
            for index, quantity in enumerate(QUANTITIES)
        )
        names, rubbings = list(self._names), []
        for row in np.flatnonzero(self._others["force"]).tolist():
            _, _, distance, force, start, end = self._others[row].tolist()
            rubbed = (spots["rubbed"] * (spots["against"] == row)).sum(axis=1)[:-1]
            rubbings.append(Rubbing(names[row], distance, force, rubbed, start, end))
        rubbings.sort(key=lambda it: -it.distance)
        loads = zip(self._anchors, self._loads[["force", "time", "torque", "ceiling"]].tolist(), strict=True)
        clamps = tuple(sorted((ClampLoad(anchor, *load) for anchor, load in loads), key=lambda it: it.anchor.at))
        kept = _rest_angles(self.strand) - self.unworn
        bend, twist = np.hypot(kept[..., 0], kept[..., 1]).max(axis=1), np.abs(kept[..., 2]).max(axis=1)
        mass = float(self.strand.points["mass"].sum())
        return CableFindings(
            cable.path, self._since, self._until, worst, traces, bend, twist, tuple(rubbings), clamps, mass
        )


class Wear:
    """Call `step` after each step of the cables. A cable that is laid anew, or made of other stuff, starts afresh."""

    def __init__(self, cables: Cables) -> None:
        self._cables = cables
        self._solver: Solver | None = None
        self._records: dict[str, _Record] = {}

    def adopt(self) -> None:
        """Go over to the cables as they now are."""
        cables, earlier, self._records = self._cables, self._records, {}
        self._solver = cables.solver if cables.strands else None
        for path, strand in cables.strands.items():
            names = dict.fromkeys(name for name, _ in strand.cable.makeup)
            make = strand.cable.makeup, [_unrated(cables.materials[name]) for name in names]
            record = earlier.get(path)
            if not (record and record.strand is strand and record.make == make):
                record = _Record(strand, make)
            record.connect(cables.touchable)
            self._records[path] = record

    def step(self, time: float) -> None:
        solver = self._cables.solver
        if solver is not self._solver:  # A clamp has been added.
            self._solver = solver
            for record in self._records.values():
                record.connect(self._cables.touchable)
        for record in self._records.values():
            record.step(time, self._cables.timestep, solver)

    def clear(self) -> None:
        """Forget the run so far. A permanent set stays, as it does in the cable."""
        for record in self._records.values():
            record.clear()

    def take_over(self, other: Wear) -> None:
        """Keep the record of a repeat of this run, with a shorter step, in place of this one's."""
        for path, record in self._records.items():
            if record.steps and other._records[path].steps:
                record.take_over(other._records[path])

    def trust(self) -> None:
        for record in self._records.values():
            record.trust()

    def rebound(self, strand: Strand) -> None:
        """A cable has been given its shape of rest, which is no damage."""
        self._records[strand.cable.path].unworn = _rest_angles(strand)

    def findings(self) -> tuple[CableFindings, ...]:
        return tuple(record.findings() for record in self._records.values() if record.steps)


def _unrated(material: CableMaterial) -> CableMaterial:
    """Another limit only changes the verdict on a run, not the run."""
    return replace(material, origin=NOWHERE, min_bend_radius=None, max_twist=None, max_tension=None)


def _rest_angles(strand: Strand) -> FloatArray:
    """Return the bend and twist per metre at rest, just before and just after each point, shape (n + 1, 2, 3)."""
    lengths = np.array(strand.cable.route.lengths)
    halves = np.column_stack([np.append(lengths[0], lengths), np.append(lengths, lengths[-1])]) / 2
    angles = np.repeat((strand.points["rest"] / halves.sum(axis=1, keepdims=True))[:, None], 2, axis=1)
    for fixing in strand.fixings[strand.fixings["kind"] == LOCK]:
        point = fixing["point"] - strand.first
        angles[point] = fixing["rest"] * [[-1.0], [1.0]] / halves[point, :, None]
    return angles
