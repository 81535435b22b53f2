"""Springs, drawn as coils between their two connectors."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.model.joints import Joint
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix
from sim_backend.model.shapes import Appearance
from sim_backend.model.wires import WireFrame
from widgets.viewport.wire_tubes import WireTube

_STEEL = Appearance((0.42, 0.46, 0.53), (0.7, 0.7, 0.7))
_TURNS, _POINTS_A_TURN = 9, 12
_ANGLES = np.linspace(0, math.tau * _TURNS, _TURNS * _POINTS_A_TURN + 1)


class Coil(WireTube):
    """The mesh of one spring. A damper with no stiffness is wound shut, so that it looks like a cylinder and a rod."""

    def __init__(self, joint: Joint, sock: Pose, plug: Pose, body_size: float) -> None:
        self.joint = joint
        self._length = joint.axes[0].targetpos or max(math.dist(sock.trn, plug.trn), body_size)
        self._coil_radius = min(0.07 * self._length, 0.3 * body_size)
        self._shut = joint.axes[0].damper > 0 and not joint.axes[0].spring
        super().__init__(self._between(sock, plug), joint.path, _STEEL)

    def stretch(self, sock: Pose, plug: Pose) -> None:
        self.lay(self._between(sock, plug))

    def _between(self, sock: Pose, plug: Pose) -> WireFrame:
        start, end, axes = np.array(sock.trn), np.array(plug.trn), rotation_matrix(sock.rot).T
        length = float(np.linalg.norm(end - start))
        along = (end - start) / length if length > 1e-9 else axes[0]
        side = np.cross(along, axes[2] if abs(along @ axes[2]) < 0.99 else axes[0])
        side *= self._coil_radius / np.linalg.norm(side)
        stem = min(0.1 * self._length, 0.2 * length)
        wound = min(0.45 * self._length, length - 2 * stem) if self._shut else length - 2 * stem
        centres: FloatArray = start + np.outer(stem + wound * _ANGLES / _ANGLES[-1], along)
        helix = centres + np.outer(np.cos(_ANGLES), side) + np.outer(np.sin(_ANGLES), np.cross(along, side))
        points = np.vstack([start, centres[0], helix, centres[-1], end])
        wire = self._coil_radius * (0.4 if self._shut else 0.14)
        return WireFrame(self.joint.path, points, np.zeros(len(points) - 1), wire)
