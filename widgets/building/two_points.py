"""The tools that ask for two points: Measure and Join."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from sim_backend.editing.scene import bores
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.pose import subtract
from widgets.building.moving import snaps
from widgets.scene_tools.pointing import cylinder_lines, spot_under
from widgets.scene_tools.session import EditSession
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool

_RIM_PIXELS = 5.0


class _TwoPoints(Tool):
    """A tool that takes two clicks. Drags go to the camera, so that the second point may be at the back."""

    labelled = False

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self.session = session
        self.spots: list[SurfacePoint] = []
        self._hovered: SurfacePoint | None = None
        session.bench.client.loaded.connect(self.escape)

    @property
    def draws(self) -> bool:
        return self.active

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self.spots, self._hovered = [], None

    def hover(self, pointer: Pointer | None) -> None:
        self._hovered = self.spot_at(pointer) if pointer else None
        self.changed.emit()

    def click(self, pointer: Pointer) -> bool:
        if spot := self.spot_at(pointer):
            self.take(spot)
            self.changed.emit()
        return True

    def spot_at(self, pointer: Pointer) -> SurfacePoint | None:
        return spot_under(pointer, snapping=snaps(self.session, pointer))

    def take(self, spot: SurfacePoint) -> None:
        self.spots = [*self.spots, spot] if len(self.spots) == 1 else [spot]

    def escape(self) -> bool:
        had, self.spots = bool(self.spots), []
        self.changed.emit()
        return had

    def draw(self, sketch: Sketch) -> None:
        points = [spot.point for spot in (*self.spots, self._hovered) if spot][:2]
        if len(points) == 2:
            sketch.line(points, SELECTION, 2.0, dashed=len(self.spots) < 2)
        for spot in self.spots:
            sketch.dot(spot.point, SELECTION, 5.0)
        if self._hovered:
            sketch.dot(self._hovered.point, HIGHLIGHT, 4.0)


class MeasureTool(_TwoPoints):
    """Measures the distance between two clicked points."""

    name, text, icon, shortcut = "measure", "Meas&ure", "ruler", "U"
    help = "Measure between two points"

    @property
    def hint(self) -> str:
        return "Click the second point." if len(self.spots) == 1 else "Click two points. Corners and middles attract."

    @property
    def reading(self) -> str:
        ends = [spot.point for spot in (*self.spots, self._hovered) if spot][:2]
        if len(ends) < 2:
            return ""
        unit = MILLIMETRE
        parts = (f"{axis} {unit.text(abs(it))}" for axis, it in zip("xyz", subtract(*ends), strict=True))
        return f"{unit.text(math.dist(*ends))}\n{'   '.join(parts)}"

    def draw(self, sketch: Sketch) -> None:
        super().draw(sketch)
        if self.reading:
            ends = [spot.point for spot in (*self.spots, self._hovered) if spot][:2]
            sketch.label(np.mean(ends, axis=0), self.reading)


class JoinTool(_TwoPoints):
    """Joins two bodies at a clicked point on each."""

    name, text, icon, shortcut = "join", "Jo&in", "link-variant-plus", "K"
    help = "Join two bodies, or mount a robot on a body, by clicking a point on each"
    _axis = ""

    @property
    def hint(self) -> str:
        if not self.spots:
            return "Click a point, a bore or a shaft of the body or robot that is to be attached."
        return f"Click where {self.spots[0].body} goes: on another body, or on the ground."

    def spot_at(self, pointer: Pointer) -> SurfacePoint | None:
        """On a bore or a shaft, or at its rim, the spot is the middle of its true axis."""
        spot, graph = super().spot_at(pointer), pointer.graph
        if not spot or not spot.body or not snaps(self.session, pointer):
            return spot
        reach = _RIM_PIXELS * float(pointer.lens.metres_per_pixel(np.array(spot.point)))
        face = bores.cylinder_at(graph.model, spot.body, graph.pose(spot.body), spot.point, reach)
        return spot._replace(point=face.center, cylinder=face) if face else spot

    def draw(self, sketch: Sketch) -> None:
        super().draw(sketch)
        for spot in (*self.spots, self._hovered):
            for line in cylinder_lines(spot.cylinder) if spot and spot.cylinder else ():
                sketch.line(line, HIGHLIGHT if spot is self._hovered else SELECTION, 2.0)
        if self._hovered and self._hovered.cylinder:
            sketch.label(self._hovered.point, bores.described(self._hovered.cylinder), gap=24.0)

    def take(self, spot: SurfacePoint) -> None:
        from widgets.building.join_dialog import JoinDialog

        if self.spots and spot.body != self.spots[0].body:
            self.spots = [self.spots[0], spot]
            dialog = JoinDialog(self.session, self.spots[0], spot, self._axis)
            dialog.axis.currentTextChanged.connect(partial(setattr, self, "_axis"))
            dialog.finished.connect(self.escape)
            dialog.open()
        elif spot.body:
            self.spots = [spot]
