"""Taking the camera to a place on a cable, and back again."""

from __future__ import annotations

import itertools
import math

import numpy as np

from sim_backend.model.pose import FloatArray, axis_angle, rotate, vec3
from widgets.viewport import Viewport
from widgets.viewport.camera import Ray
from widgets.viewport.navigator import FRAMING_MARGIN
from widgets.viewport.picking import cast

_TURNS = sorted(np.radians(np.arange(-150, 181, 30)).tolist(), key=abs)


class CloseUp:
    """Moves the camera to a place on a cable, and back again."""

    def __init__(self, view: Viewport) -> None:
        self._view = view
        self._before: FloatArray | None = None
        """Framing these points restores the view from before the close-up."""
        self._turned = 0.0
        self._eye: FloatArray = np.zeros(3)

    def show(self, point: FloatArray, reach: float, clearance: float) -> None:
        """Frame so much round a point, turning as little as will keep bodies beyond `clearance` from hiding it."""
        view, lens = self._view, self._view.lens
        if not self._untouched:
            half = np.array([lens.width / lens.height, 1.0]) * lens.fov * lens.focus / FRAMING_MARGIN
            corners = np.array(list(itertools.product((-1, 1), repeat=2))) * half @ lens.axes[:2]
            self._before, self._turned = lens.eye - lens.focus * lens.axes[2] + corners, 0.0

        def hidden(turn: float) -> bool:
            back = np.array(rotate(axis_angle(view.graph.model.up_vector, -turn), vec3(lens.axes[2])))
            distance = 2 * FRAMING_MARGIN * reach / lens.fov
            hit = cast(view.graph, Ray(point + distance * back, -back))
            return hit is not None and hit.distance < distance - clearance

        turn = next(itertools.filterfalse(hidden, _TURNS), 0.0)
        view.spin(turn)
        view.frame_points(point + reach * np.vstack([np.eye(3), -np.eye(3)]))
        self._turned, self._eye = math.remainder(self._turned + turn, math.tau), view.lens.eye

    def leave(self) -> None:
        """Go back, since the cable is no longer there, unless the user has taken the camera elsewhere."""
        if self._before is not None and self._untouched:
            self._view.spin(-self._turned)
            self._view.frame_points(self._before)
        self._before = None

    @property
    def _untouched(self) -> bool:
        return self._before is not None and bool(np.allclose(self._view.lens.eye, self._eye))
