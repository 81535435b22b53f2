"""The tool that adds a sensor where the user clicks."""

from __future__ import annotations

import contextlib
from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from sim_backend.editing.scene.sensors import Placement, add_sensor, in_own_text, placement
from sim_backend.model.pose import Pose, rotate
from sim_backend.model.sensors import CameraSensor
from sim_backend.model.source import LinkworkError
from widgets.scene_tools.pointing import spot_under
from widgets.scene_tools.session import EditSession
from widgets.sensors.kinds import KINDS
from widgets.sensors.rays import draw_axes, draw_frustum
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT
from widgets.viewport.tools import Pointer, Tool

_ARROW_PIXELS = 45.0


class SensorTool(Tool):
    """Shows how a sensor would sit under the pointer, and adds it at a click. Drags go to the camera."""

    name = "add_sensor"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self._session, self.kind = session, "range_sensor"
        self._hovered: Pose | None = None

    def begin(self, kind: str) -> None:
        self.kind, self._hovered = kind, None
        self._session.view.toolbox.activate(self)
        self._session.view.setFocus()
        self.changed.emit()

    @property
    def hint(self) -> str:
        return KINDS[self.kind].hint

    @property
    def draws(self) -> bool:
        return self.active

    def _placement(self, pointer: Pointer) -> Placement | None:
        spot = spot_under(pointer, snapping=self._session.snapping)
        if not spot or not spot.body:
            return None
        square = bool(pointer.modifiers & Qt.KeyboardModifier.ShiftModifier)
        return placement(pointer.graph.model, self.kind, spot, pointer.graph.pose(spot.body), square=square)

    def hover(self, pointer: Pointer | None) -> None:
        self._hovered = None
        with contextlib.suppress(LinkworkError):  # A click says what is wrong with the place.
            if pointer and (place := self._placement(pointer)):
                self._hovered = pointer.graph.pose(place.body) @ place.pose
        self.changed.emit()

    def click(self, pointer: Pointer) -> bool:
        session = self._session
        try:
            place = self._placement(pointer)
        except LinkworkError as error:
            session.bench.messages.failed.emit(error.problems[0])
            return True
        if place:
            session.view.toolbox.activate(session.view.toolbox.tools[0])
            edit = partial(add_sensor, session.editor, place)
            if not in_own_text(session.editor, place.body):
                session.add(edit)
            elif session.attempt(edit, selects=True):
                session.added.emit()
        return True

    def draw(self, sketch: Sketch) -> None:
        if not (pose := self._hovered):
            return
        origin = np.array(pose.trn)
        if self.kind == "camera_sensor":
            draw_frustum(sketch, CameraSensor(path="", body=""), pose, HIGHLIGHT)
        elif self.kind in ("range_sensor", "line_sensor"):
            length = _ARROW_PIXELS * float(sketch.lens.metres_per_pixel(origin))
            sketch.arrow(origin, origin + rotate(pose.rot, (length, 0.0, 0.0)), HIGHLIGHT)
        elif self.kind in ("lidar", "imu", "gps"):
            draw_axes(sketch, pose)
        sketch.dot(origin, HIGHLIGHT, 4.0)
