"""Pulling a body with the mouse while the simulation runs."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QObject, QTimer

from sim_backend.commands.joints import Pull
from sim_backend.model.pose import ZERO, FloatArray, vec3
from sim_backend.model.signals import INPUT_LIFETIME
from widgets.core.client import SimulationClient
from widgets.viewport import Viewport
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT
from widgets.viewport.tools import Pointer


class BodyPuller(QObject):
    """Pulls a body towards a target that follows the pointer on the plane facing the camera."""

    def __init__(self, client: SimulationClient, view: Viewport, parent: QObject) -> None:
        super().__init__(parent)
        self._client, self._view = client, view
        self.body = ""
        self._point = self._target = ZERO
        self._renewal = QTimer(self)
        self._renewal.setInterval(round(1000 * INPUT_LIFETIME / 8))
        self._renewal.timeout.connect(self._send)

    def take(self, body: str, point: FloatArray) -> None:
        self.body, self._target = body, vec3(point)
        self._point = self._view.graph.pose(body).inverse().apply(self._target)

    def aim(self, pointer: Pointer) -> None:
        point = pointer.on_plane(np.array(self._target), pointer.lens.axes[2])
        if self.body and point is not None:
            self._target = vec3(point)
            if not self._renewal.isActive():
                self._renewal.start()
                self._send()

    def let_go(self) -> None:
        if self._renewal.isActive() and self._client.alive:
            self._client.send(Pull(self.body))
        self._renewal.stop()
        self.body = ""

    def draw(self, sketch: Sketch) -> None:
        if self.body in self._view.graph.model.body:
            held = self._view.graph.pose(self.body).apply(self._point)
            sketch.line([held, self._target], HIGHLIGHT, 2.5)
            sketch.dot(held, HIGHLIGHT, 4.0)
            sketch.dot(self._target, HIGHLIGHT, 6.0)

    def _send(self) -> None:
        if self._client.alive and self.body in self._client.model.body:
            self._client.send(Pull(self.body, self._point, self._target))
        else:
            self.let_go()
