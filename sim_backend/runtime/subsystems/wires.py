"""The subsystem of wires. The world steps them together with the bodies, and `Cabling` keeps their state."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping

import numpy as np
from msgspec.structs import replace

from sim_backend.dynamics.cabling import splicing
from sim_backend.dynamics.cabling.system import Cables
from sim_backend.dynamics.cabling.wire_state import WireState
from sim_backend.model.names import full_name
from sim_backend.model.polylines import along
from sim_backend.model.signals import wires as rows
from sim_backend.model.source import LinkworkError
from sim_backend.model.wires import WireFrame
from sim_backend.native.layout import Row
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems.cables import Cabling

MOST_PIECES = 64
"""A wire is cut into no more pieces than this."""


class Wiring(Subsystem):
    """Works the winches, cuts and merges wires, and serves their signals."""

    signals = {"wire": rows.WIRE, "winch": rows.WINCH, "sheave": rows.GUIDE}
    state_fields = ("_cutters", "_spent")

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._cutters: dict[str, float] = {}
        self._spent: set[str] = set()
        """These wires have been cut by their signal, and not merged since."""

    @property
    def _cables(self) -> Cables:
        return self.host.subsystem(Cabling).cables

    @property
    def wires(self) -> Mapping[str, WireState]:
        """The wires and the pieces of wires that there are now."""
        if self._cables.wires:
            self._cables.follow_for_reading()
        return self._cables.wires

    def adopt(self, change: Change) -> None:
        if change.restart:
            self._cutters, self._spent = {}, set()

    def added_paths(self) -> Mapping[str, Collection[str]]:
        return {"wire": list(self._cables.wires)}

    def extend_frame(self, frame: Frame) -> Frame:
        return replace(frame, wires=self.frames()) if self._cables.wires else frame

    def frames(self) -> tuple[WireFrame, ...]:
        wires = self.wires.values()
        poses = self.host.world.poses() if wires else np.zeros(0)
        return tuple(it.frame(poses) for it in wires)

    def state_of(self, wire: str) -> WireState:
        wires = self.wires
        if wire not in wires and (merged := next((it for it in wires.values() if wire in it.sources), None)):
            return merged
        return wires.get(wire) or wires[full_name(wire, wires, "wire")]

    def points(self, wire: str) -> tuple[float, ...]:
        line, places, _ = self.state_of(wire).line(self.host.world.poses())
        even = np.linspace(0.0, places[-1], rows.SAMPLES + 1)
        return tuple(along(line, places, even).ravel().tolist())

    def tensions(self, wire: str) -> tuple[float, ...]:
        """Return the tension of equal parts. Along a leg it changes evenly from one segment's middle to the next."""
        state = self.state_of(wire)
        segments, tension = state.live[:-1], state.tension
        ends = segments["length"].cumsum()
        places, values = [0.0, *(ends - segments["length"] / 2), ends[-1]], [*tension]
        first, last = state.end_tension
        known = dict(zip(places, [first, *values, last], strict=True))
        for index in np.flatnonzero(segments["flows"][1:] & (segments["arc"][:-1] == 0)) + 1:
            sides = state.tensions_beside(int(index), self.host.model.gravity)
            arc = segments["length"][index] * segments["arc"][index]
            known |= {ends[index - 1] - 1e-9: sides[0], ends[index - 1] + arc + 1e-9: sides[1]}
        middles = (np.arange(rows.SAMPLES) + 0.5) * ends[-1] / rows.SAMPLES
        return tuple(np.interp(middles, *np.array(sorted(known.items())).T).tolist())

    def _element(self, path: str) -> tuple[WireState, Row] | None:
        return next(((it, row) for it in self.wires.values() if (row := it.fixing_of(path)) is not None), None)

    def tensions_at(self, element: str) -> tuple[float, float]:
        found = self._element(element)
        return found[0].tensions_at(found[1], self.host.model.gravity) if found else (0.0, 0.0)

    def winch(self, path: str, name: str) -> float:
        found = self._element(path)
        assert found
        value = float(found[1]["element"][name])
        return max(value, 0.0) if name == "stored" else value

    def set_winch(self, path: str, name: str, value: float) -> None:
        self._cables.forget_reading()
        for state in self._cables.wires.values():
            if (row := state.fixing_of(path)) is not None:
                row["element"][name] = value

    def cutter(self, wire: str) -> float:
        return self._cutters.get(wire, 0.0)

    def set_cutter(self, wire: str, value: float) -> None:
        """A wire's signal cuts it only once, since a held key comes anew after every lapse of the inputs."""
        rising, self._cutters[wire] = value > 0 >= self.cutter(wire), value
        if rising and wire not in self._spent and value < (length := self.state_of(wire).rest_length):
            self.cut(wire, length - value)
            self._spent.add(wire)

    def cut(self, wire: str, at: float) -> tuple[str, str]:
        """Cut a wire at a rest length from its first end, and return the names of the two pieces."""
        self._cables.follow_leaps()
        state, wires = self.state_of(wire), self._cables.wires
        if sum(it.wire is state.wire for it in wires.values()) >= MOST_PIECES:
            raise LinkworkError(f'"{state.wire.path}" is already in {MOST_PIECES} pieces, which is the limit.')
        taken = {name.rpartition(".")[0] for name in self.host.signals()}
        name = next(it for count in itertools.count(2) if (it := f"{state.wire.path}_{count}") not in taken)
        first, second = splicing.cut(state, at, name)
        self._rewire([*(first if it is state else it for it in wires.values()), second])
        return first.path, second.path

    def merge(self, first: str, second: str) -> str:
        """Join the last end of one wire to the first end of another. The whole keeps the name of the first."""
        self._cables.follow_leaps()
        one, two = self.state_of(first), self.state_of(second)
        whole = splicing.merge(one, two)
        self._rewire([whole if it is one else it for it in self._cables.wires.values() if it is not two])
        self._spent -= {one.path, two.path}
        return whole.path

    def _rewire(self, wires: list[WireState]) -> None:
        self._cables.rewire(wires)
        self.host.subsystem(Cabling).peak_loads.adopt()
        self.host.relist_signals()
