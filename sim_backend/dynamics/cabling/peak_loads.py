"""Keeps the worst that each place of each cable has been through, at every step, in bounded memory."""

from __future__ import annotations

import copy

import numpy as np
from msgspec import Struct

from sim_backend.dynamics.cable_records import CLAMP_PEAKS, LOCK, PEAKS_LAYOUT, PLACE_PEAKS, RUBBING
from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.cabling.system import Cables
from sim_backend.dynamics.libraries import PEAK_LOADS
from sim_backend.model.cables import Anchor
from sim_backend.model.findings import QUANTITIES, CableFindings, ClampLoad, PeakHistory, Rubbing
from sim_backend.model.polylines import along
from sim_backend.model.pose import FloatArray
from sim_backend.native.layout import Table, TableSet

_STRETCHES = 1024
"""A run's peaks are kept for up to this many stretches of time. When those are full, each two become one."""
_UNTOUCHED = np.array((-1, 0, 0, 0, np.inf, -np.inf), RUBBING)


class PeakRecord(Struct):
    """The peak loads of one cable, as plain data."""

    places: Table
    peaks: FloatArray
    """Shape (materials, quantities, stretches, 3)."""
    unworn: FloatArray
    """The rest shape against which a permanent set is measured, at the solver's points as they then were."""
    unworn_places: FloatArray
    rubbings: Table
    clamps: Table
    names: dict[str, int] = {}
    """The row of `rubbings` for each thing that it could touch."""
    anchors: list[Anchor] = []
    steps: int = 0
    width: int = 1
    """A stretch of time has this many steps."""
    since: float = 0.0
    until: float = 0.0


class _Tracker:
    """Keeps one cable's record up to date."""

    def __init__(self, cable: CableState, make: object) -> None:
        self.cable, self.make = cable, make
        self._zones = list(dict.fromkeys(name for name, _ in cable.cable.makeup))
        places, peaks = (
            np.zeros(cable.cable.segments + 1, PLACE_PEAKS),
            np.zeros((len(self._zones), len(QUANTITIES), _STRETCHES, 3)),
        )
        places["zone"][:-1] = [self._zones.index(name) for name, _ in cable.cable.makeup]
        unworn = _rest_angles(cable), np.array(cable.places)
        self.record = PeakRecord(places, peaks, *unworn, np.zeros(0, RUBBING), np.zeros(0, CLAMP_PEAKS))
        self._tables = TableSet(PEAKS_LAYOUT)
        self._control, self._points = self._tables.allocate("control", 1), np.zeros(0)
        self.clear()

    def clear(self) -> None:
        record = self.record
        record.steps, record.width, record.since, record.until = 0, 1, 0.0, 0.0
        record.places["against"], record.places["rubbed"], record.places["worst"] = -1, 0.0, -1.0
        record.peaks[:], record.rubbings[:], record.clamps[:] = -1.0, _UNTOUCHED, 0.0
        record.places["compression"] = 0.0

    def connect(self, touchable: list[str]) -> None:
        """Take up the present bodies, anchors and tables, keeping what is known of those that were there before."""
        record, tables, names = self.record, self._tables, self.record.names
        tables["rubbing_rows"] = np.array([names.setdefault(name, len(names)) for name in touchable])
        record.rubbings = np.concatenate([record.rubbings, np.full(len(names) - len(record.rubbings), _UNTOUCHED)])
        known = dict(zip(record.anchors, record.clamps.tolist(), strict=True))
        record.anchors = list(self.cable.anchors)
        record.clamps = np.array([known.get(anchor, (0.0, 0.0, 0.0)) for anchor in record.anchors], CLAMP_PEAKS)
        tables["points"], tables["fixings"], self._points = self.cable.points, self.cable.fixings, self.cable.points
        tables["marks"] = self.cable.parts.marks
        self.bends = tables.allocate("bends", self.cable.cable.segments - 1 + 2 * len(self.cable.fixings))
        for name in ("places", "peaks", "rubbings", "clamps"):
            tables[name] = getattr(record, name)

    def step(self, time: float, cables: Cables) -> None:
        record = self.record
        if self._points is not self.cable.points:  # The solver's tables have been made anew.
            self.connect(cables.touchable)
        if not record.steps:
            record.since = time - cables.timestep
        elif record.steps == record.width * _STRETCHES:
            earlier, later = record.peaks[:, :, ::2], record.peaks[:, :, 1::2]
            record.peaks[:, :, : _STRETCHES // 2] = np.where(later[..., :1] > earlier[..., :1], later, earlier)
            record.peaks[:, :, _STRETCHES // 2 :] = -1.0
            record.width *= 2
        self._control[0] = time, record.steps, record.steps // record.width, _STRETCHES, self.cable.first
        PEAK_LOADS.run(self._tables.address, 0)
        record.steps, record.until = record.steps + 1, time

    def findings(self) -> CableFindings:
        record, cable = self.record, self.cable.cable
        places, used = record.places, (record.steps - 1) // record.width + 1
        worst = {
            name: np.array([places["worst"][:, index], places["when"][:, index]])[:, : len(it.places(cable))].copy()
            for index, (name, it) in enumerate(QUANTITIES.items())
        }
        traces = tuple(
            PeakHistory(quantity, material, record.peaks[zone, index, :used].copy())
            for zone, material in enumerate(self._zones)
            for index, quantity in enumerate(QUANTITIES)
        )
        names, rubbings = list(record.names), []
        for row in np.flatnonzero(record.rubbings["force"]).tolist():
            _, _, distance, force, start, end = record.rubbings[row].tolist()
            rubbed = (places["rubbed"] * (places["against"] == row)).sum(axis=1)[:-1]
            rubbings.append(Rubbing(names[row], distance, force, rubbed, start, end))
        rubbings.sort(key=lambda it: -it.distance)
        loads = zip(record.anchors, record.clamps.tolist(), strict=True)
        clamps = tuple(sorted((ClampLoad(anchor, *load) for anchor, load in loads), key=lambda it: it.anchor.at))
        unworn = along(record.unworn.reshape(-1, 6), record.unworn_places, self.cable.places).reshape(-1, 2, 3)
        kept, at_points = _rest_angles(self.cable) - unworn, self.cable.parts.at_points
        bend = at_points(np.hypot(kept[..., 0], kept[..., 1]).max(axis=1))
        twist = at_points(np.abs(kept[..., 2]).max(axis=1))
        return CableFindings(
            cable.path, record.since, record.until, worst, traces, bend, twist, tuple(rubbings), clamps
        )


class PeakLoads:
    """Call `step` after each step of the cables. A cable that is laid anew, or made of other stuff, starts afresh."""

    def __init__(self, cables: Cables) -> None:
        self._cables = cables
        self._trackers: dict[str, _Tracker] = {}

    def adopt(self) -> None:
        """Go over to the cables as they now are."""
        cables, earlier, self._trackers = self._cables, self._trackers, {}
        for path, state in cables.strands.items():
            names = dict.fromkeys(name for name, _ in state.cable.makeup)
            make = state.cable.makeup, [cables.materials[name].unrated() for name in names]
            tracker = earlier.get(path)
            if not (tracker and tracker.cable is state and tracker.make == make):
                tracker = _Tracker(state, make)
            tracker.connect(cables.touchable)
            self._trackers[path] = tracker

    def step(self, time: float) -> None:
        for tracker in self._trackers.values():
            tracker.step(time, self._cables)

    def bends(self, cable: str) -> FloatArray:
        """Return the last step's strains at a cable's inner points, and then on both sides of each of its fixings."""
        return self._trackers[cable].bends

    def clear(self) -> None:
        """Forget the run so far. A permanent set stays, as it does in the cable."""
        for tracker in self._trackers.values():
            tracker.clear()

    def rebound(self, cable: CableState) -> None:
        """Note that a cable has been given its shape of rest, which is no damage."""
        record = self._trackers[cable.cable.path].record
        record.unworn, record.unworn_places = _rest_angles(cable), np.array(cable.places)

    def findings(self) -> tuple[CableFindings, ...]:
        return tuple(tracker.findings() for tracker in self._trackers.values() if tracker.record.steps)

    def compressions(self) -> dict[str, FloatArray]:
        """Return for each cable the greatest compression of each segment, and when that was, shape (2, n)."""
        return {path: it.record.places["compression"][:-1].T.copy() for path, it in self._trackers.items()}

    def snapshot(self) -> dict[str, PeakRecord]:
        return {path: _copied(tracker.record) for path, tracker in self._trackers.items()}

    def restore(self, records: dict[str, PeakRecord]) -> None:
        for path, tracker in self._trackers.items():
            tracker.record = _copied(records[path])
            tracker.connect(self._cables.touchable)


def _copied(record: PeakRecord) -> PeakRecord:
    return PeakRecord(*(copy.copy(getattr(record, name)) for name in PeakRecord.__struct_fields__))


def _rest_angles(cable: CableState) -> FloatArray:
    """Return the bend and twist per metre at rest, just before and just after each of the solver's points."""
    lengths = cable.points["length"][:-1]
    halves = np.column_stack([np.append(lengths[0], lengths), np.append(lengths, lengths[-1])]) / 2
    angles = np.repeat((cable.points["rest"] / halves.sum(axis=1, keepdims=True))[:, None], 2, axis=1)
    for fixing in cable.fixings[cable.fixings["kind"] == LOCK]:
        point = fixing["point"] - cable.first
        angles[point] = fixing["rest"] * [[-1.0], [1.0]] / halves[point, :, None]
    return angles
