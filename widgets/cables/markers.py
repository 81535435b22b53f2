"""What is drawn over cables: where limits were passed, the chosen place, pulls, late clamps, and grips."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.model.cables import Anchor, GripFrame
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.findings import QUANTITIES, Verdict, figure, true_runs
from sim_backend.model.pose import FloatArray
from widgets.cables.inspector import CableInspector, describe
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import ALARM, HIGHLIGHT, SLIDING
from widgets.viewport.tools import Pointer, Tool

_MARK_PIXELS = 7.0
_ARROW_PIXELS = (18.0, 110.0)
"""A grip's arrow grows between these by the logarithm of its force, so that a touch and a haul can both be seen."""


class CableMarkers(Tool):
    """Draws markers over cables: exceeded limits, the chosen place, pulls, clamps and grips."""

    name, ambient = "cable_signs", True

    def __init__(self, inspector: CableInspector) -> None:
        super().__init__(inspector)
        self._inspector, self._client, self._graph = inspector, inspector.bench.client, inspector.view.graph
        self.overloaded: list[tuple[str, FloatArray]] = []
        """Each entry is a cable, and the places along a stretch of it that has exceeded a limit."""
        self._pressed: Verdict | None = None
        self._drew = False
        inspector.changed.connect(self.changed)
        inspector.found.connect(self._find_overloaded)
        self._client.frame_arrived.connect(self._on_frame)

    @property
    def grips(self) -> list[GripFrame]:
        return [grip for grip in self._client.frame.grips if grip.cable] if self._client.frame else []

    @property
    def late_clamps(self) -> list[Anchor]:
        """The clamps that were added during the run, which have no shape to show them."""
        pairs = zip(self._client.model.cables, self._client.frame.cables if self._client.frame else (), strict=False)
        return [anchor for cable, frame in pairs for anchor in frame.anchors[len(cable.route.anchors) :]]

    @property
    def draws(self) -> bool:
        inspector, pulled = (
            self._inspector,
            self._client.frame and any(cable.pull for cable in self._client.frame.cables),
        )
        marked = self.overloaded or inspector.at is not None or inspector.span_middles
        return bool(marked or pulled or self.late_clamps or self.grips)

    @property
    def reading(self) -> str:
        """What is written at the chosen place."""
        inspector, cable, frame = self._inspector, self._inspector.cable, self._inspector.frame
        if not (cable and frame and inspector.at is not None):
            return ""
        if inspector.visited:
            return describe(*inspector.visited)
        shown = (it for it in QUANTITIES.values() if it.limit_name or it is inspector.quantity)
        readings = ((it, np.interp(inspector.at, it.places(cable), inspector.along(it, cable, frame))) for it in shown)
        values = (f"{it.rated_title} {it.text(float(value))}" for it, value in readings)
        return "\n".join([f"{cable.path}, {MILLIMETRE.text(inspector.at, 0)} along", *values])

    def press(self, pointer: Pointer) -> bool:
        def away(verdict: Verdict) -> float:
            return math.dist(pointer.lens.project(self._worst_point(verdict)) or (math.inf, 0), pointer.pixel)

        selecting = self._inspector.view.toolbox.active.name == "select"
        near = (it for it in self._failed() if selecting and away(it) <= _MARK_PIXELS + 2)
        self._pressed = min(near, key=away, default=None)
        return self._pressed is not None

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        if self._pressed and not dragged:
            self._inspector.go_to(self._pressed)

    def draw(self, sketch: Sketch) -> None:
        inspector, tubes = self._inspector, self._graph.tubes
        for path, places in () if inspector.coloured else self.overloaded:
            points = np.array([tubes[path].point_at(at) for at in places])
            thickness = tubes[path].cable.section.width / float(sketch.lens.metres_per_pixel(points[0]))
            sketch.line(points, ALARM, min(thickness, 60.0) + 5, 0.5)
        for verdict in self._failed():
            sketch.dot(self._worst_point(verdict), ALARM, _MARK_PIXELS)
        for cable in self._client.frame.cables if self._client.frame else ():
            if cable.pull:
                sketch.line(cable.pull, HIGHLIGHT, 2.5)
                sketch.dot(cable.pull[0], HIGHLIGHT, 4.0)
                sketch.dot(cable.pull[1], HIGHLIGHT, 6.0)
        for anchor in self.late_clamps:
            body, connector = self._graph.pose(anchor.body), self._graph.model.connector[anchor.connector]
            ends = [body.apply(it.pose.trn) for it in (anchor, connector)]
            sketch.line(ends, SLIDING, dashed=True)
            sketch.dot(ends[0], SLIDING, 4.5)
        for number, middle in enumerate(inspector.span_middles, 1):
            if sketch.lens.sees(middle):
                sketch.label(middle, str(number), gap=-10)
        for grip in self.grips:
            _draw_grip(sketch, grip)
        if inspector.cable and inspector.at is not None:
            point = tubes[inspector.cable.path].point_at(inspector.at)
            failed = inspector.visited and inspector.visited[0].failed
            sketch.dot(point, ALARM if failed else HIGHLIGHT, 4.5)
            sketch.label(point, self.reading, ALARM if failed else None, 26)

    def _failed(self) -> list[Verdict]:
        return [it for it in self._inspector.verdicts if it.failed and it.cable in self._graph.tubes]

    def _worst_point(self, verdict: Verdict) -> FloatArray:
        return self._graph.tubes[verdict.cable].point_at(verdict.peak.at)

    def _find_overloaded(self) -> None:
        findings, self.overloaded = self._inspector.findings, []
        for found in findings.cables:
            cable = self._client.model.cable[found.cable]
            over = np.zeros(cable.segments, dtype=bool)
            for it in QUANTITIES.values():
                passed = found.worst[it.name][0] > it.limits(cable, findings.materials)
                over |= passed if it.on_segments else passed[:-1] | passed[1:]
            self.overloaded += [(cable.path, cable.places[run.start : run.stop + 1]) for run in true_runs(over)]
        self.changed.emit()

    def _on_frame(self) -> None:
        drew, self._drew = self._drew, self.draws
        if drew or self._drew:
            self.changed.emit()


def _draw_grip(sketch: Sketch, grip: GripFrame) -> None:
    point, force = np.array(grip.point), np.array(grip.force)
    newtons, color = float(np.linalg.norm(force)), ALARM if grip.slipping else SLIDING
    tip = point
    if newtons > 5e-3:
        pixels = min(_ARROW_PIXELS[0] + 30 * math.log10(1 + 10 * newtons), _ARROW_PIXELS[1])
        tip = point + force / newtons * pixels * sketch.lens.metres_per_pixel(point)
        sketch.arrow(point, tip, color)
    sketch.dot(point, color, 4.5)
    lower = min(point, tip, key=lambda it: float(it @ sketch.lens.axes[1]))  # Hands mostly come from above.
    sketch.label(
        lower, f"{figure(newtons) if newtons >= 1 else f'{newtons:.2f}'} N" + ", slipping" * grip.slipping, color
    )
