"""The Resize tool: a handle on each side of a shape."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from sim_backend.editing.scene import transforms
from sim_backend.formats.elements import SHAPES
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.extent import geometry_bounds
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, rotation_matrix, vec3
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, MeshShape, Shape, Sphere
from widgets.building.moving import snaps
from widgets.scene_tools.pointing import box_line, grid_step, pixels_from, placed
from widgets.scene_tools.session import EditSession
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import AXIS_COLORS, HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool

_GRIP_PIXELS = 9.0
_LEAST_PIXELS = 30.0
"""The handles of a small shape stand off from it, or they would cover one another."""
Side = tuple[int, int]
"""A side is an axis, and 0 for its lower end or 1 for its upper end."""


@dataclass
class _ResizedShape:
    node: str
    body: str
    shape: Shape
    corners: FloatArray
    """These are the corners of the shape's bounds, in the shape's frame."""
    free: bool
    """A free body shifts so that the opposite side stays put. Otherwise the shape grows about its middle."""


class ResizeTool(Tool):
    """Resizes the selected shape by a handle on each of its sides."""

    name, text, icon, shortcut = "resize", "Resi&ze", "arrow-expand-all", "Y"
    help = "Resize a shape by its sides"
    labelled = False

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self._session = session
        self._target: _ResizedShape | None = None
        self._side: Side | None = None
        self._grip: float | None = None
        self._size = np.zeros(3)
        session.changed.connect(self._find_target)
        session.bench.selection.watch(self._find_target)

    @property
    def hint(self) -> str:
        return (
            "Drag a dot to resize. Ctrl stops snapping; Esc cancels." if self._target else "Click a body to resize it."
        )

    @property
    def draws(self) -> bool:
        return self.active and self._target is not None and self._target.body in self._session.view.graph.model.body

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._find_target()

    def handles(self) -> dict[Side, FloatArray]:
        if not self._target or not self.draws:
            return {}
        corners, pose = self._shown(self._target)
        middle, units = corners.mean(axis=0), np.eye(3)
        least = _LEAST_PIXELS * self._session.view.lens.metres_per_pixel(placed(middle, pose))
        reach = np.maximum(corners[1] - middle, least)
        sides = ((axis, end) for axis in range(3) for end in (0, 1))
        return {(axis, end): placed(middle + units[axis] * reach * (2 * end - 1), pose) for axis, end in sides}

    def hover(self, pointer: Pointer | None) -> None:
        near = [(pixels_from(pointer, point), side) for side, point in self.handles().items() if pointer]
        side = min(near)[1] if near and min(near)[0] < _GRIP_PIXELS else None
        if side != self._side:
            self._side = side
            self.changed.emit()

    def press(self, pointer: Pointer) -> bool:
        self.hover(pointer)
        self._grip = self._reading(pointer)
        return self._grip is not None

    def drag(self, pointer: Pointer) -> None:
        target, reading = self._target, self._reading(pointer)
        if not target or not self._side or reading is None or self._grip is None:
            return
        axis, geometry, old = self._side[0], target.shape.geometry, np.ptp(target.corners, axis=0)
        step = grid_step(pointer.lens, np.array(self._pose(target).trn)) * (
            1 if snaps(self._session, pointer) else 0.02
        )
        length = old[axis] + (reading - self._grip) * (1 if target.free else 2)
        length = max(round(length / step), 1) * step
        self._size = old.copy()
        if isinstance(geometry, Sphere | MeshShape):
            self._size *= length / max(old[axis], 1e-12)
        elif isinstance(geometry, Box) or axis == 2:
            self._size[axis] = max(length, old[0]) if isinstance(geometry, Capsule) else length
        else:
            self._size[:2] = length
            self._size[2] += length - old[0] if isinstance(geometry, Capsule) else 0.0
        self.changed.emit()

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        target, session = self._target, self._session
        if target and dragged:
            shift, size, poses = Pose(vec3(self._shift(target))), self._size.copy(), session.poses()

            def edit() -> None:
                with session.editor.change("Resize") as outline:
                    before = outline.model
                    node, geometry = outline[target.node], _resized(target.shape.geometry, size)
                    if isinstance(geometry, MeshShape):
                        dae = node["filename"].lower().endswith(".dae")
                        unit = node["scale"] or (1.0 if dae else node.units.length)
                        values = {"scale": [unit * size.max() / np.ptp(target.corners, axis=0).max()]}
                    else:
                        values = {it: np.ravel(getattr(geometry, it)).tolist() for it in geometry.__struct_fields__}
                    transforms.resize(session.editor, target.node, values)
                    transforms.keep_standing(session.editor, before, but=target.body)
                    if target.free:
                        transforms.move(session.editor, [target.body], shift, poses)

            session.attempt(edit)
        self.cancel()

    def cancel(self) -> None:
        self._grip = None
        self._find_target()

    def draw(self, sketch: Sketch) -> None:
        assert self._target
        corners, pose = self._shown(self._target)
        sketch.line(box_line(corners, pose), SELECTION, 1.4)
        for side, point in self.handles().items():
            sketch.line([placed(corners.mean(axis=0), pose), point], AXIS_COLORS[side[0]], 1.0, 0.6)
            sketch.dot(point, HIGHLIGHT if side == self._side else AXIS_COLORS[side[0]], 6.0)
            if side == self._side:
                sketch.label(point, " × ".join(MILLIMETRE.brief(it) for it in self._size))

    def _pose(self, target: _ResizedShape) -> Pose:
        return self._session.view.graph.pose(target.body) @ target.shape.pose

    def _corners(self, target: _ResizedShape) -> FloatArray:
        return np.asarray(target.corners * self._size / np.maximum(np.ptp(target.corners, axis=0), 1e-12))

    def _shown(self, target: _ResizedShape) -> tuple[FloatArray, Pose]:
        return self._corners(target), Pose(vec3(self._shift(target))) @ self._pose(target)

    def _shift(self, target: _ResizedShape) -> FloatArray:
        """Keep the opposite side where it is. What grows all round also keeps its underside level."""
        if self._grip is None or not self._side or not target.free:
            return np.zeros(3)
        (axis, end), pose, corners = self._side, self._pose(target), self._corners(target)
        along, up = rotation_matrix(pose.rot)[:, axis], np.array(self._session.view.graph.model.up_vector)
        shift = along * (target.corners - corners)[1 - end, axis]
        if np.count_nonzero(np.abs(target.corners - corners).max(axis=0) > 1e-12) > 1 and abs(along @ up) < 0.5:
            before, after = ((box_line(it, pose) @ up).min() for it in (target.corners, corners))
            shift = shift * (1 - up) + (before - after) * up
        return np.asarray(shift)

    def _reading(self, pointer: Pointer) -> float | None:
        """Return how far the pointer is along the held side's outward direction."""
        if not self._target or not self._side:
            return None
        pose = self._pose(self._target)
        outward, centre = rotation_matrix(pose.rot)[:, self._side[0]] * (2 * self._side[1] - 1), np.array(pose.trn)
        sight = pointer.lens.eye - centre
        point = pointer.on_plane(centre, sight - (sight @ outward) * outward)
        return None if point is None else float((point - centre) @ outward)

    def _find_target(self) -> None:
        if self._grip is None:
            self._target = self._selected_shape() if self.active and self._session.usable else None
            self._size = np.ptp(self._target.corners, axis=0) if self._target else np.zeros(3)
            self.changed.emit()

    def _selected_shape(self) -> _ResizedShape | None:
        session = self._session
        if not session.selected or session.is_locked(session.paths[0]):
            return None
        outline, node, model = session.outline, session.selected[0], session.outline.model
        bodies = (
            [it for it in outline.nodes.values() if it.tag == "body"] if node.tag in SHAPES else [outline.body_of(node)]
        )
        holders = [it for it in bodies if it and it.path in model.body]
        for body, pairs in zip(holders, outline.attachments(holders), strict=True):
            for attach, shape in pairs:
                made = [it for it in model.body[body.path].shapes if it.origin.span.start == attach.origin.span.start]
                if made and (node.tag not in SHAPES or shape is node):
                    free = len(pairs) == 1 and not any(body.path in model.ends(joint) for joint in model.joints)
                    corners = geometry_bounds(made[0].geometry, IDENTITY, model.meshes)
                    return _ResizedShape(shape.path, body.path, made[0], corners, free and bool(model.file))
        return None


def _resized(geometry: Geometry, size: FloatArray) -> Geometry:
    x, y, z = size.tolist()
    match geometry:
        case Box():
            return Box((x, y, z))
        case Sphere():
            return Sphere(x / 2)
        case Cylinder() | Capsule():
            return replace(geometry, radius=x / 2, height=max(z - x, 0.0) if isinstance(geometry, Capsule) else z)
    return geometry
