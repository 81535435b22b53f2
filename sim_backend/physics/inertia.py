"""A multibody's mass matrix. pybullet's own leaves out ball joints, and keeps a cache that outlives the body."""

from __future__ import annotations

import numpy as np

from sim_backend.model.pose import UNIT_VECTORS, FloatArray, rotate, rotation_matrix
from sim_backend.physics.multibody import Multibody


class MassMatrix:
    """Rows are the free base's six speeds, if it is free, and then each joint's, in the order of the links."""

    def __init__(self, multibody: Multibody) -> None:
        self._multibody = multibody
        layout = multibody.layout
        self.row_of: dict[int, int] = {}
        self._axes = (
            [(-1, unit, slides) for slides in (True, False) for unit in UNIT_VECTORS] if layout.base.part else []
        )
        for index, link in enumerate(layout.links):
            if element := link.element:
                self.row_of[index] = len(self._axes)
                directions = UNIT_VECTORS if element.kind == "ball" else (element.direction,)
                self._axes += [(index, direction, element.kind == "slide") for direction in directions]
        self._pivots = {index: layout.link(index).inertial.inverse() for index, _, _ in self._axes}
        self._signs = np.array([layout.link(index).sign for index, _, _ in self._axes])[:, None]
        self._slides = np.array([slides for _, _, slides in self._axes])[:, None]
        above = {-1: {-1}}
        for index, link in enumerate(layout.links):
            above[index] = {index, *above[link.parent]}
        self.above = above
        """For each link, itself and the links that carry it."""
        self._carries = np.array([[axis[0] in above[index] for axis in self._axes] for index, _ in multibody.parts])
        self._roots = np.sqrt([[*[part.mass] * 3, *part.moments] for _, part in multibody.parts])

    def compute(self) -> FloatArray:
        frames = self._multibody.link_frames()
        joints = {index: frames[index] @ pivot for index, pivot in self._pivots.items()}
        directions = self._signs * [rotate(joints[index].rot, direction) for index, direction, _ in self._axes]
        pivots = np.array([joints[index].trn for index, _, _ in self._axes])
        parts = [frames[index] for index, _ in self._multibody.parts]
        arms = np.array([part.trn for part in parts])[:, None] - pivots  # Shape (parts, axes, 3).
        linear = np.where(self._slides, directions, np.cross(directions, arms))
        angular = (directions * ~self._slides) @ np.array([rotation_matrix(part.rot) for part in parts])
        weighted = np.concatenate([linear, angular], axis=2) * self._roots[:, None] * self._carries[:, :, None]
        rows = weighted.transpose(1, 0, 2).reshape(len(self._axes), -1)
        return np.asarray(rows @ rows.T)
