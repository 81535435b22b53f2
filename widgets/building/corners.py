"""The tool that draws walls, or a line on the floor, through clicked corners."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sim_backend.editing.scene import lab
from sim_backend.editing.scene.adding import round_number
from sim_backend.model.extent import bounds
from sim_backend.model.pose import FloatArray, Pose, Vec3, vec3
from sim_backend.worker.messages import Loaded
from widgets.building.moving import snaps
from widgets.scene_tools.pointing import pixels_from
from widgets.scene_tools.session import EditSession
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool

_SNAP_PIXELS = 8.0
_GRID_PIXELS = 18.0


class Stroke(NamedTuple):
    """What is made of the corners."""

    noun: str
    add: Callable[[Sequence[Vec3]], str]
    width: float
    height: float = 0.0
    rounded: bool = False


class CornerTool(Tool):
    """Collects corners on one level, and makes a stroke of them when the user ends the run."""

    name = "corners"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self._session = session
        self._stroke = Stroke("", lambda _: "", 0.0)
        self.corners: list[Vec3] = []
        self._hovered: Vec3 | None = None
        session.bench.client.loaded.connect(self._on_loaded)

    @property
    def draws(self) -> bool:
        return self.active

    @property
    def hint(self) -> str:
        if not self.corners:
            return f"Click the first corner of the {self._stroke.noun}. Esc leaves the tool."
        return "Click the next corner. To end, click the last or the first one again, or press Esc."

    def start(self, stroke: Stroke) -> None:
        self._finish()
        self._stroke = stroke
        self._session.view.toolbox.activate(self)
        self._session.view.setFocus()
        self.changed.emit()

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._hovered = None
        self._finish()

    def hover(self, pointer: Pointer | None) -> None:
        self._hovered = self._corner_under(pointer) if pointer else None
        self.changed.emit()

    def click(self, pointer: Pointer) -> bool:
        if corner := self._corner_under(pointer):
            ends = corner in (self.corners[0], self.corners[-1]) if self.corners else False
            if corner not in self.corners[-1:] and (not ends or len(self.corners) > 2):
                self.corners.append(corner)
            if (ends and len(self.corners) > 1) or len(self.corners) >= lab.MOST_CORNERS:
                self._finish()
            self.changed.emit()
        return True

    def escape(self) -> bool:
        had = bool(self.corners)
        self._finish()
        self.changed.emit()
        return had

    def draw(self, sketch: Sketch) -> None:
        ahead = [self._hovered] if self._hovered and self._hovered not in self.corners[-1:] else []
        corners = [*self.corners, *ahead]
        if len(corners) > 1:
            points = np.array(self._shaped(corners))
            rise = np.array(self._session.editor.model.up_vector) * self._stroke.height
            for start, end in itertools.pairwise(points) if self._stroke.height else ():
                sketch.face([start, end, end + rise, start + rise], SELECTION, 0.25)
            sketch.line(points, SELECTION, 2.0)
        for corner in self.corners:
            sketch.dot(corner, SELECTION, 4.0)
        if self._hovered:
            sketch.dot(self._hovered, HIGHLIGHT, 4.0)
            sketch.label(self._hovered, self._reading(self._hovered))

    def _reading(self, corner: Vec3) -> str:
        """Return a corner's place on the floor, and the length of the segment that would end there."""
        up = self._session.editor.model.up
        place = "   ".join(f"{axis} {value:z.4g} m" for axis, value in zip("xyz", corner, strict=True) if axis != up)
        return f"{place}\n{math.dist(self.corners[-1], corner):.4g} m long" if self.corners else place

    def _shaped(self, corners: list[Vec3]) -> list[Vec3]:
        return lab.rounded(corners) if self._stroke.rounded else corners

    def _on_loaded(self, loaded: Loaded) -> None:
        if not loaded.fresh:
            return
        self.corners = []
        if self.active:
            self._session.view.toolbox.activate(self._session.view.toolbox.tools[0])

    def _finish(self) -> None:
        corners, self.corners = self.corners, []
        if len(corners) > 1:
            self._session.attempt(partial(self._stroke.add, self._shaped(corners)), selects=True)

    def _corner_under(self, pointer: Pointer) -> Vec3 | None:
        for corner in reversed(self.corners):
            if pixels_from(pointer, corner) < _SNAP_PIXELS:
                return corner
        up = np.array(pointer.graph.model.up_vector)
        level = float(self.corners[0] @ up) if self.corners else self._level_under(pointer, up)
        if (point := pointer.on_plane(level * up, up)) is None:
            return None
        # One grid serves the whole view, so that corners near and far line up.
        step = round_number(_GRID_PIXELS * float(pointer.lens.metres_per_pixel(self._view_target(pointer))))
        step = step if snaps(self._session, pointer) else step / 100
        return vec3(np.where(up, level, np.round(np.round(point / step) * step, 9)))

    @staticmethod
    def _view_target(pointer: Pointer) -> FloatArray:
        return np.asarray(pointer.lens.eye - pointer.lens.focus * pointer.lens.axes[2])

    def _level_under(self, pointer: Pointer, up: FloatArray) -> float:
        """Return the height of the table under the pointer, or else of the floor. The top of a wall is no table."""
        model, hit = pointer.graph.model, pointer.hit()
        body = model.body.get(hit.body) if hit else None
        if hit and body and not body.dynamical and hit.normal @ up > 0.999 and any(it.collision for it in body.shapes):
            extent = np.ptp(bounds([(body, Pose())], model.meshes), axis=0)
            if extent[up == 0].min() > 8 * self._stroke.width:
                return round(float(hit.point @ up), 6)
        return model.ground.height if model.ground else 0.0
