"""What the cable panel, the colours and the tools share: the chosen cable and place, and the findings of the run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands.base import Command
from sim_backend.commands.cables import AskFindings
from sim_backend.model.cables import Cable, CableFrame
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.findings import QUANTITIES, CableFindings, Findings, Peak, Quantity, Verdict
from sim_backend.model.pose import FloatArray, Vec3, conjugate, multiply, rotation_vector, unit_quat
from sim_backend.model.spans import MOST_SPANS
from sim_backend.runtime.frames import Frame
from sim_backend.worker.messages import Loaded, Reply
from widgets.cables.closeup import CloseUp
from widgets.core.panel import Workbench
from widgets.core.timeline import TimelineMark
from widgets.viewport import Viewport

_ASK_EVERY_MS = 400
_SURROUNDINGS = 20.0
"""A close-up shows this many cable diameters round its place."""


class CableInspector(QObject):
    """Holds the chosen cable, place and quantity, and fetches the findings of the run."""

    changed = Signal()
    """The cable, the place, the quantity or `coloured` has changed."""
    found = Signal()
    """There are new `findings`."""

    def __init__(self, bench: Workbench, view: Viewport) -> None:
        super().__init__(view)
        self.bench, self.view = bench, view
        self.cable: Cable | None = None
        self.at: float | None = None
        self.quantity = QUANTITIES["curvature"]
        self.coloured = False
        self.findings = Findings()
        self.verdicts: list[Verdict] = []
        self.visited: tuple[Verdict, Peak] | None = None
        """This is the peak that the user last went to, for as long as its moment is shown."""
        self.span_middles: Sequence[Vec3] = ()
        """The view numbers the spans at these points, while a dialog asks for their lengths."""
        self._close_up, self._looked_back = CloseUp(view), False
        self._asking = self._due = False
        self._asked_at = -1.0
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(lambda: self._ask() if self._due else None)
        client = bench.client
        client.loaded.connect(self._on_loaded)
        client.frame_arrived.connect(self._on_frame)
        client.replied.connect(self._on_reply)
        view.cable_picked.connect(self.choose)
        bench.selection.watch(self._on_selection)

    @property
    def selected(self) -> bool:
        """Whether the cable, a part of it or one of its clamps is selected."""
        return bool(self.cable) and self._selected_cable() is self.cable

    @property
    def frame(self) -> CableFrame | None:
        client = self.bench.client
        pairs = zip(client.model.cables, client.frame.cables if client.frame else (), strict=False)
        return next((frame for cable, frame in pairs if cable is self.cable), None)

    def along(self, quantity: Quantity, cable: Cable, frame: CableFrame) -> FloatArray:
        """Return a quantity at its `places`, as the findings measure it: at a lock, on whichever side has more."""
        values: FloatArray = getattr(frame, quantity.name)
        if quantity.on_segments:
            return values
        values, graph = np.pad(values, 1), self.view.graph
        for anchor in (it for it in frame.anchors if it.joint == "lock"):
            back = conjugate((graph.pose(anchor.body) @ anchor.pose).rot)
            point = int(np.abs(cable.places - anchor.at).argmin())
            for segment in range(max(point - 1, 0), min(point + 1, cable.segments)):
                turn = multiply(back, unit_quat(frame.frames[segment]))
                x, y, z = rotation_vector(turn)
                angle = math.hypot(x, y) if quantity.name == "curvature" else z if segment == point else -z
                half = math.dist(frame.points[segment], frame.points[segment + 1]) / 2
                values[point] = max(values[point], angle / half, key=abs)
        return values

    def findings_of(self, path: str) -> CableFindings | None:
        return next((it for it in self.findings.cables if it.cable == path), None)

    def choose(self, path: str, at: float | None = None) -> None:
        self.cable, self.at, self.visited = self.bench.client.model.cable.get(path), at, None
        self.changed.emit()

    def show(self, quantity: str, *, coloured: bool) -> None:
        self.quantity, self.coloured = QUANTITIES[quantity], coloured
        self.changed.emit()

    def number_spans(self, middles: Sequence[Vec3]) -> None:
        self.span_middles = middles if 1 < len(middles) <= MOST_SPANS else ()
        self.changed.emit()

    def go_to(self, verdict: Verdict, peak: Peak | None = None) -> None:
        """Show the moment and the place of a verdict's worst, or of another of its peaks."""
        peak, client = peak or verdict.peak, self.bench.client
        if peak.time < client.timeline.span[0] - self.findings.timestep:
            self.bench.messages.said.emit(f"The timeline no longer reaches back to {peak.time:.2f} s.")
        else:
            client.timeline.seek(peak.time)
        if not (tube := self.view.graph.tubes.get(verdict.cable)):  # A wire shows its tension by its colour.
            return
        self.cable, self.at, self.visited = tube.cable, peak.at, (verdict, peak)
        self.quantity = QUANTITIES.get(verdict.quantity.name, self.quantity)
        reach = max(_SURROUNDINGS * tube.cable.section.width, 0.05 * tube.cable.rest_length)
        self._close_up.show(tube.point_at(peak.at), reach, 1.5 * tube.cable.section.width)
        self.changed.emit()

    def _selected_cable(self) -> Cable | None:
        cables, paths = self.bench.client.model.cable, self.bench.selection.paths
        named = {node.connector: cable for cable in cables.values() for node in cable.nodes if node.connector} | cables
        return next(filter(None, (named.get(it) or cables.get(it.rpartition("/")[0]) for it in paths)), None)

    def _on_selection(self) -> None:
        cable = self._selected_cable()
        if cable is not self.cable:
            self.cable, self.at, self.visited = cable or self.cable, None, None
        self.changed.emit()

    def _on_loaded(self, loaded: Loaded) -> None:
        cables = loaded.model.cable
        kept = cables.get(self.cable.path) if self.cable and not loaded.fresh else None
        self.cable = self._selected_cable() or kept or next(iter(cables.values()), None)
        self.at, self.visited, self.coloured = None, None, self.coloured and bool(kept)
        self._take(Findings())
        self.changed.emit()
        self._ask()

    def _on_frame(self, frame: Frame) -> None:
        if self.visited and self.bench.client.timeline.moment != self.visited[1].time:
            self.visited = None
        looked_back, self._looked_back = self._looked_back, self.bench.client.timeline.moment is not None
        if looked_back and not self._looked_back:
            self._close_up.leave()
        if frame.time != self._asked_at and not self._looked_back:
            self._ask()

    def _on_reply(self, command: Command, _reply: Reply) -> None:
        if not isinstance(command, AskFindings):  # It may have changed a limit, or ended a check.
            self._ask()

    def _ask(self) -> None:
        client = self.bench.client
        if not ((client.model.cables or client.model.wires) and client.alive):
            return
        self._due = self._asking or self._pause.isActive()
        if not self._due:
            self._asking, self._asked_at = True, client.timeline.span[1]
            client.send(AskFindings(), self._on_findings)

    def _on_findings(self, reply: Reply) -> None:
        self._asking = False
        self._pause.start(_ASK_EVERY_MS)
        if reply.findings:
            self._take(reply.findings)

    def _take(self, findings: Findings) -> None:
        self.findings, self.verdicts = findings, findings.verdicts
        marks = [
            TimelineMark(
                it.peak.time, describe(of, it.peak), it.end, since=it.start, chosen=partial(self.go_to, of, it.peak)
            )
            for of in self.verdicts
            for it in of.violations
        ]
        self.bench.client.timeline.set_marks("cables", marks)
        self.found.emit()


def describe(verdict: Verdict, peak: Peak) -> str:
    text = verdict.quantity.text
    limit = f", limit {text(verdict.limit)}" if math.isfinite(verdict.limit) else ""
    place = f"{verdict.cable}, {MILLIMETRE.text(peak.at, 0)} along"
    return f"{place}\n{verdict.quantity.rated_title} {text(peak.value)}{limit}"
