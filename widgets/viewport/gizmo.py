"""Handles that move and turn a pose: an arrow along each axis, and a ring round it. They keep their size on screen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from sim_backend.kinematics.relative import turned
from sim_backend.model.display_units import shown_unit
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, rotation_matrix, vec3, wrap
from widgets.viewport.camera import CameraView
from widgets.viewport.sketch import Sketch, ellipse
from widgets.viewport.theme import AXIS_COLORS, HIGHLIGHT
from widgets.viewport.tools import Pointer

_ARROW_PIXELS, _RING_PIXELS, _GRIP_PIXELS = (14.0, 70.0), 46.0, 6.0
_END_ON = 0.97
"""An arrow that points at the eye more nearly than this cosine cannot be dragged, and is left out."""
_EDGE_ON = 0.25
"""A ring whose axis points at the eye less nearly than this is dragged like a wheel seen from its rim."""


class GizmoHandle(NamedTuple):
    """Identifies one arrow or ring of a gizmo."""

    kind: Literal["move", "turn"]
    axis: int


@dataclass
class _HandleDrag:
    handle: GizmoHandle
    pose: Pose
    direction: FloatArray
    reading: float
    amount: float = 0.0
    """The drag has covered this many metres or radians, before snapping."""


class Gizmo:
    """The handles that translate and rotate a pose.

    A tool sets `pose`, passes on its pointer events, and calls `draw`.
    """

    def __init__(self, *, moves: bool = True, turns: bool = True, local: bool = False) -> None:
        self.pose = IDENTITY
        self.moves, self.turns = moves, turns
        self.local = local
        """A local gizmo uses the pose's own axes, and otherwise the world's."""
        self.snap = {"move": 0.0, "turn": 0.0}
        """A drag goes in whole steps of so many metres or radians."""
        self._hovered: GizmoHandle | None = None
        self._grip: _HandleDrag | None = None

    @property
    def held(self) -> GizmoHandle | None:
        return self._grip.handle if self._grip else None

    def handle_at(self, pointer: Pointer) -> GizmoHandle | None:
        near = [(_distance(pointer, points), handle) for handle, points in self.outlines(pointer.lens)]
        return min(((d, handle) for d, handle in near if d < _GRIP_PIXELS), default=(0.0, None))[1]

    def hover(self, pointer: Pointer | None) -> bool:
        """Light up the handle under the pointer, and return whether that changes the picture."""
        before, self._hovered = self._hovered, self.handle_at(pointer) if pointer else None
        return before != self._hovered

    def press(self, pointer: Pointer) -> bool:
        if handle := self.handle_at(pointer):
            self._grip = _HandleDrag(handle, self.pose, self._axes()[handle.axis], 0.0)
            self._grip.reading = _reading(self._grip, pointer) or 0.0
        return handle is not None

    def drag(self, pointer: Pointer) -> Pose:
        """Move `pose` after the pointer, and return it."""
        grip = self._grip
        if grip and (reading := _reading(grip, pointer)) is not None:
            change, grip.reading = reading - grip.reading, reading
            grip.amount += change if grip.handle.kind == "move" else wrap(change)
            vector = self._snapped(grip) * grip.direction
            if grip.handle.kind == "move":
                self.pose = Pose(vec3(grip.pose.trn + vector), grip.pose.rot)
            else:
                self.pose = Pose(grip.pose.trn, turned(grip.pose.rot, vec3(vector)))
        return self.pose

    def release(self) -> None:
        self._grip = None

    def cancel(self) -> None:
        if self._grip:
            self.pose, self._grip = self._grip.pose, None

    def draw(self, sketch: Sketch) -> None:
        for handle, points in self.outlines(sketch.lens):
            lit = handle == (self.held or self._hovered)
            color = HIGHLIGHT if lit else AXIS_COLORS[handle.axis]
            if self._grip and not lit:
                continue
            if handle.kind == "move":
                sketch.arrow(points[0], points[1], color, 3.0 if lit else 2.0)
            else:
                sketch.line(points, color, 3.0 if lit else 1.6, 1.0 if lit else 0.75)
        if grip := self._grip:
            amount = shown_unit("m" if grip.handle.kind == "move" else "rad").text(self._snapped(grip))
            sketch.label(self.pose.trn, f"{'xyz'[grip.handle.axis]}  {amount}", gap=-2 * _RING_PIXELS)

    def outlines(self, lens: CameraView) -> Iterator[tuple[GizmoHandle, FloatArray]]:
        """Yield each handle that shows, with a line of points in the world."""
        centre, axes = np.array(self.pose.trn), self._axes()
        if lens.depth(centre) <= 0:
            return
        pixel = float(lens.metres_per_pixel(centre))
        for axis in range(3) if self.turns else ():
            first, second = np.roll(axes, -axis, axis=0)[1:] * _RING_PIXELS * pixel
            yield GizmoHandle("turn", axis), ellipse(centre, first, second)
        for axis in range(3) if self.moves else ():
            if abs(axes[axis] @ _towards_eye(lens, centre)) < _END_ON:
                yield GizmoHandle("move", axis), centre + np.outer(_ARROW_PIXELS, axes[axis]) * pixel

    def _axes(self) -> FloatArray:
        return rotation_matrix(self.pose.rot).T if self.local else np.eye(3)

    def _snapped(self, grip: _HandleDrag) -> float:
        step = self.snap[grip.handle.kind]
        return round(grip.amount / step) * step if step else grip.amount


def _towards_eye(lens: CameraView, point: FloatArray) -> FloatArray:
    if lens.orthographic:
        return np.asarray(lens.axes[2])
    return np.asarray((lens.eye - point) / np.linalg.norm(lens.eye - point))


def _distance(pointer: Pointer, points: FloatArray) -> float:
    """Return how many pixels the pointer is from a line."""
    pixels = np.array([pointer.lens.project(point) or (-1e6, -1e6) for point in points])
    starts, spans = pixels[:-1] - pointer.pixel, np.diff(pixels, axis=0)
    along = np.clip(-(starts * spans).sum(axis=1) / np.maximum((spans * spans).sum(axis=1), 1e-12), 0, 1)
    # An arrow has one span. Where a ring that is seen edge on lies over it, the arrow wins.
    return float(np.linalg.norm(starts + along[:, None] * spans, axis=1).min()) - (2.0 if len(spans) == 1 else 0.0)


def _reading(grip: _HandleDrag, pointer: Pointer) -> float | None:
    """Return how far along the handle's axis the pointer is, or how far round it."""
    centre, axis = np.array(grip.pose.trn), grip.direction
    sight = _towards_eye(pointer.lens, centre)
    facing = float(sight @ axis)
    if grip.handle.kind == "turn" and abs(facing) > _EDGE_ON:
        first = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
        point = pointer.on_plane(centre, axis)
        return None if point is None else math.atan2((point - centre) @ np.cross(axis, first), (point - centre) @ first)
    point = pointer.on_plane(centre, sight - facing * axis)
    if point is None:
        return None
    if grip.handle.kind == "move":
        return float((point - centre) @ axis)
    return float((point - centre) @ np.cross(axis, sight) / (_RING_PIXELS * pointer.lens.metres_per_pixel(centre)))
