"""The subsystem that keeps the peak tension of every wire over time, in bounded memory."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from sim_backend.dynamics.cabling.wire_state import WireState
from sim_backend.model.findings import PeakHistory, WireFindings
from sim_backend.model.likeness import alike
from sim_backend.model.wires import Wire
from sim_backend.runtime.subsystem import Change, Subsystem
from sim_backend.runtime.subsystems.wires import Wiring

_STRETCHES = 1024
"""A run's peaks are kept for up to this many stretches of time. When those are full, each two become one."""


class _History(Struct):
    """The value, time and place of a wire's peak tension in each stretch of `width` steps."""

    since: float
    until: float = 0.0
    peaks: list[tuple[float, float, float]] = []
    steps: int = 0
    width: int = 1

    def start_step(self, time: float) -> None:
        if self.steps == self.width * _STRETCHES:
            self.peaks, self.width = list(map(max, self.peaks[::2], self.peaks[1::2])), 2 * self.width
        if not self.steps % self.width:
            self.peaks.append((0.0, time, 0.0))
        self.steps, self.until = self.steps + 1, time


class WireLoads(Subsystem):
    """Keeps one history for each wire of the model, which the pieces that are cut from it share."""

    state_fields = ("_histories",)
    _histories: dict[str, _History]

    def adopt(self, change: Change) -> None:
        before, now = change.before.wire, change.model.wire
        kept = () if change.restart else (it for it in self._histories if it in now and alike(before[it], now[it]))
        self._histories = {path: self._histories[path] for path in kept}

    def after_step(self, last: bool) -> None:
        host = self.host
        for wire in host.model.wires:
            if wire.path not in self._histories:
                self._histories[wire.path] = _History(host.time - host.timestep)
            self._histories[wire.path].start_step(host.time)
        for state in host.subsystem(Wiring).wires.values() if self._histories else ():
            peaks, tension = self._histories[state.wire.path].peaks, state.peak_tension
            if tension > peaks[-1][0]:
                peaks[-1] = tension, host.time, _place_of_peak(state, tension)

    def clear(self) -> None:
        self._histories = {}

    def top_speed(self) -> float:
        """Return the greatest component of the velocity of any point of any wire, in m/s."""
        wires = self.host.subsystem(Wiring).wires.values()
        return max((float(np.abs(it.live["vel"]).max()) for it in wires), default=0.0)

    def findings(self) -> tuple[WireFindings, ...]:
        return tuple(_findings(self.host.model.wire[path], history) for path, history in self._histories.items())


def _place_of_peak(state: WireState, peak: float) -> float:
    segments = state.live[:-1]
    tensions, lengths = segments["tension"].tolist(), segments["length"].tolist()
    most = tensions.index(max(tensions))
    if tensions[most] < peak:  # The peak is at an end, which bears more than the middle of its segment.
        return 0.0 if tensions[0] >= tensions[-1] else float(sum(lengths))
    return float(sum(lengths[:most]) + lengths[most] / 2)


def _findings(wire: Wire, history: _History) -> WireFindings:
    traces = [PeakHistory("tension", wire.material, np.array(history.peaks))]
    if sheaves := [(it.radius, index) for index, it in enumerate(wire.elements) if it.kind == "sheave"]:
        radius, index = min(sheaves)
        at = sum(wire.legs[:index]) + sum(wire.arcs[:index])
        traces.append(PeakHistory("curvature", wire.material, np.array([(1 / radius, history.since, at)])))
    return WireFindings(wire.path, history.since, history.until, tuple(traces))
