"""The Reach tool: the goal follows the pointer on an upright plane or its own handles, or goes to a face."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import Qt

from sim_backend.kinematics.ik_records import Support
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix, vec3
from sim_backend.runtime.frames import EndFrame
from widgets.reach.faces import Face, face_under, square_on
from widgets.scene_tools.ik_state import IkState
from widgets.scene_tools.tool_frames import approach_axis, moved_with
from widgets.viewport.camera import CameraView
from widgets.viewport.gizmo import Gizmo
from widgets.viewport.sketch import Sketch, ellipse
from widgets.viewport.theme import ALARM, AXIS_COLORS, HIGHLIGHT, MASS, SELECTION, SLIDING, TURNING
from widgets.viewport.tools import Pointer, Tool

_GOAL_PIXELS = 12.0
_ELLIPSOID_SECONDS = 0.3
"""The ellipsoid shows how far the end effector moves in this time, at joint speeds of norm 1."""


def error_text(state: EndFrame) -> str:
    distance = MILLIMETRE.text(state.position_error)
    return f"{distance}, {DEGREE.text(state.rotation_error)}" if state.goal and state.goal.rotation else distance


class ReachTool(Tool):
    """Drags the end effector's goal in the view."""

    name, text, icon, shortcut = "reach", "Reac&h", "hand-back-right-outline", "G"
    help = "Drag the end effector, and the arm follows"

    def __init__(self, ik: IkState) -> None:
        super().__init__(ik)
        self.ik = ik
        self.gizmo = Gizmo(local=True)
        self._before: tuple[Pose, bool] | None = None
        """This holds the goal's pose at the press, and whether its orientation was held."""
        self._anchor: FloatArray | None = None
        self._face: Face | None = None
        """A click would put the end effector on this face."""
        ik.changed.connect(self._follow_goal)

    @property
    def hint(self) -> str:
        if not self.ik.end:
            return "Load a robot that has joints."
        if self.ik.to_faces:
            return "Click a face, and the tool goes to it. Shift+click does not snap to its middle."
        return "" if self.ik.goal else "Drag to reach. Ctrl+click picks the end effector. Ctrl+drag turns the view."

    @property
    def draws(self) -> bool:
        return bool(self.ik.ends)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self.ik.watch(active)

    def press(self, pointer: Pointer) -> bool:
        ik, pose = self.ik, self.ik.goal_pose
        if pointer.modifiers or pose is None:
            return False
        if ik.to_faces and not self.gizmo.handle_at(pointer):
            return False  # A drag orbits the camera, and a click comes back to `click`.
        self._before, self._anchor = (pose, ik.full_pose), self._plane(pointer.lens)[0]
        on_goal = (
            not ik.to_faces and math.dist(pointer.lens.project(pose.trn) or (math.inf, 0), pointer.pixel) < _GOAL_PIXELS
        )
        if on_goal or not self.gizmo.press(pointer):
            self._to_plane(pointer, dragged=on_goal)
        return True

    def click(self, pointer: Pointer) -> bool:
        ik, model = self.ik, self.ik.bench.client.model
        if not (ik.to_faces and ik.state) or pointer.modifiers & Qt.KeyboardModifier.ControlModifier:
            return False
        if face := self._face_under(pointer):
            ik.reference = face.body
            ik.hold_orientation(True)
            pose = square_on(face, approach_axis(model, ik.end), ik.state.pose.rot, ik.stand_off)
            ik.on_face = pose.trn
            ik.move_to(pose, dragged=False)
        return True

    def drag(self, pointer: Pointer) -> None:
        if handle := self.gizmo.held:
            self.ik.hold_orientation(self.ik.full_pose or handle.kind == "turn")
            self.ik.move_to(self.gizmo.drag(pointer), dragged=True)
        else:
            self._to_plane(pointer, dragged=True)

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        # A mere click means the same on a handle as beside it.
        if self.gizmo.held and not dragged and not self.click(pointer):
            self._to_plane(pointer, dragged=False)
        self.gizmo.release()
        self._before = self._anchor = None
        self._follow_goal()

    def hover(self, pointer: Pointer | None) -> None:
        before, self._face = self._face, self._face_under(pointer) if pointer and self.ik.to_faces else None
        if self.gizmo.hover(pointer) or before or self._face:
            self.changed.emit()

    def cancel(self) -> None:
        self.gizmo.cancel()
        if self._before:
            pose, full_pose = self._before
            self.ik.hold_orientation(full_pose)
            self.ik.move_to(pose, dragged=False)
        self._before = self._anchor = None

    def escape(self) -> bool:
        if had_goal := self.ik.goal is not None:
            self.ik.drop()
        return had_goal

    def draw(self, sketch: Sketch) -> None:
        ik, own = self.ik, self.ik.state if self.active else None
        if own:
            if not ik.to_faces:
                self._draw_plane(sketch, own.length)
            elif self._face:
                _draw_face(sketch, self._face)
            if ik.ellipsoid and own.ellipsoid:
                _draw_ellipsoid(sketch, own.pose, np.array(own.ellipsoid) * _ELLIPSOID_SECONDS)
            if ik.support and own.centre_of_mass:
                self._draw_balance(sketch, ik.support, np.array(own.centre_of_mass))
            self.gizmo.draw(sketch)
        for state in ik.ends:
            goal = ik.goal if state is own else state.goal
            place, color = goal.position if goal else state.pose.trn, ALARM if state.reason else SELECTION
            met = math.dist(place, state.pose.trn) < 12 * sketch.lens.metres_per_pixel(np.array(place))
            if met and state is not own and not state.reason:  # A mark would only hide the end effector.
                continue
            if goal and goal.rotation and state is not own:
                axes = rotation_matrix(goal.rotation).T * 28 * sketch.lens.metres_per_pixel(np.array(place))
                for axis, axis_color in zip(axes, AXIS_COLORS, strict=True):
                    sketch.line([place, place + axis], axis_color, 2.0)
            sketch.line([state.pose.trn, place], color, dashed=True)
            sketch.dot(place, color, 6.0)
            if state.reason:
                sketch.label(place, f"{error_text(state)} to go\n{state.reason}", ALARM, 52 if state is own else 14)

    def _face_under(self, pointer: Pointer) -> Face | None:
        snapping = not pointer.modifiers & Qt.KeyboardModifier.ShiftModifier
        return face_under(pointer, moved_with(pointer.graph.model, self.ik.end), snapping=snapping)

    def _follow_goal(self) -> None:
        self.gizmo.moves = self.gizmo.turns = not self.ik.handles_yielded
        if not self.gizmo.held and (pose := self.ik.goal_pose):
            self.gizmo.pose, self.gizmo.local = pose, self.ik.full_pose
        self.changed.emit()

    def _plane(self, lens: CameraView) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return a point of the upright plane that faces the camera, and its directions to the right and up."""
        ik = self.ik
        up = np.array(ik.bench.client.model.up_vector)
        right = next(level for axis in lens.axes if np.linalg.norm(level := axis - (axis @ up) * up) > 0.1)
        point = np.array(ik.state.pose.trn) if ik.through_end and ik.state else np.zeros(3)
        return point if self._anchor is None else self._anchor, right / np.linalg.norm(right), up

    def _to_plane(self, pointer: Pointer, *, dragged: bool) -> None:
        anchor, right, up = self._plane(pointer.lens)
        point, pose = pointer.on_plane(anchor, np.cross(right, up)), self.ik.goal_pose
        if point is not None and pose:
            self.ik.move_to(Pose(vec3(point), pose.rot), dragged=dragged)

    def _draw_plane(self, sketch: Sketch, length: float) -> None:
        lens, ground = sketch.lens, self.ik.bench.client.model.ground
        anchor, right, up = self._plane(lens)
        # The part that is drawn stands on the ground, in the middle of the picture.
        half = max(length, 0.4 * lens.focus)
        foot = (
            anchor + ((lens.eye - anchor) @ right) * right + ((ground.height if ground else -half) - anchor @ up) * up
        )
        corners = foot + np.array([[-1, 0], [1, 0], [1, 2], [-1, 2], [-1, 0]]) @ np.array([right, up]) * half
        sketch.face(corners[:4], SELECTION, 0.06)
        sketch.line(corners, SELECTION, 1.0, 0.45)

    def _draw_balance(self, sketch: Sketch, support: Support, centre: FloatArray) -> None:
        model = self.ik.bench.client.model
        up, height = "xyz".index(model.up), model.ground.height if model.ground else 0.0
        (a, b), (c, d) = support
        corners = np.insert(np.array([[a, b], [c, b], [c, d], [a, d], [a, b]]), up, height, axis=1)
        below = np.delete(centre, up)
        slack = 1e-3 * math.dist(*support)
        color = (
            SLIDING
            if (below > np.array(support[0]) - slack).all() and (below < np.array(support[1]) + slack).all()
            else ALARM
        )
        shadow = np.insert(below, up, height)
        sketch.face(corners[:4], color, 0.25)
        sketch.line(corners, color, 2.0)
        sketch.line([centre, shadow], sketch.theme.text, 1.0, dashed=True)
        sketch.dot(shadow, MASS[1], 3.5)
        sketch.dot(centre, MASS[0], 7.0)


def _draw_face(sketch: Sketch, face: Face) -> None:
    pixel = float(sketch.lens.metres_per_pixel(face.point))
    first, second = np.linalg.svd([face.normal])[2][1:] * 10 * pixel
    sketch.line(ellipse(face.point, first, second), HIGHLIGHT, 2.0)
    sketch.arrow(face.point + 40 * pixel * face.normal, face.point + 7 * pixel * face.normal, HIGHLIGHT)
    sketch.label(face.point, face.body)


def _draw_ellipsoid(sketch: Sketch, pose: Pose, half_axes: FloatArray) -> None:
    """Fill its outline as seen from the camera, and draw its three principal sections."""
    seen = np.linalg.svd([sketch.lens.eye - pose.trn])[2][1:]  # These two directions cross the line of sight.
    directions, sizes, _ = np.linalg.svd(seen @ half_axes.T)
    sketch.face(ellipse(pose.trn, *(directions * sizes).T @ seen), TURNING, 0.18)
    for axis in range(3):
        sketch.line(ellipse(pose.trn, half_axes[axis], half_axes[axis - 1]), TURNING, 1.2, 0.8)
