"""The Reach tool: the goal follows the pointer on an upright plane, or its own handles."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.kinematics.ik_records import Support
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix, vec3
from sim_backend.runtime.frames import EndFrame
from widgets.common.units import shown_unit
from widgets.reach.aim import Aim
from widgets.viewport.camera import Lens
from widgets.viewport.gizmo import Gizmo
from widgets.viewport.sketch import Sketch, ellipse
from widgets.viewport.theme import ALARM, AXIS_COLORS, MASS, SELECTION, SLIDING, TURNING
from widgets.viewport.tools import Pointer, Tool

_GOAL_PIXELS = 12.0
_ELLIPSOID_SECONDS = 0.3
"""The ellipsoid is drawn as where the end gets to in this time, at joint speeds of norm 1."""


def error_text(state: EndFrame) -> str:
    distance = shown_unit("m").text(state.position_error)
    return (
        f"{distance}, {shown_unit('rad').text(state.rotation_error)}"
        if state.goal and state.goal.rotation
        else distance
    )


class ReachTool(Tool):
    name, text, icon, shortcut = "reach", "Reac&h", "hand-back-right-outline", "G"
    help = "Drag a hand, and the arm follows"

    def __init__(self, aim: Aim) -> None:
        super().__init__(aim)
        self.aim = aim
        self.gizmo = Gizmo(local=True)
        self._before: tuple[Pose, bool] | None = None
        """At the press: the goal's pose, and whether it was a full pose."""
        self._anchor: FloatArray | None = None
        aim.changed.connect(self._follow_aim)

    @property
    def hint(self) -> str:
        if not self.aim.end:
            return "Load a robot that has joints."
        return "" if self.aim.goal else "Drag to reach. Ctrl+click picks the end. Ctrl+drag, H and L turn the view."

    @property
    def draws(self) -> bool:
        return bool(self.aim.ends)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self.aim.watch(active)

    def press(self, pointer: Pointer) -> bool:
        aim, pose = self.aim, self.aim.goal_pose
        if pointer.modifiers or pose is None:
            return False
        self._before, self._anchor = (pose, aim.full_pose), self._plane(pointer.lens)[0]
        on_goal = math.dist(pointer.lens.project(pose.trn) or (math.inf, 0), pointer.pixel) < _GOAL_PIXELS
        if on_goal or not self.gizmo.press(pointer):
            self._to_plane(pointer, dragged=on_goal)
        return True

    def drag(self, pointer: Pointer) -> None:
        if handle := self.gizmo.held:
            self.aim.hold_orientation(self.aim.full_pose or handle.kind == "turn")
            self.aim.move_to(self.gizmo.drag(pointer), dragged=True)
        else:
            self._to_plane(pointer, dragged=True)

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        if self.gizmo.held and not dragged:  # A mere click means the same on a handle as beside it.
            self._to_plane(pointer, dragged=False)
        self.gizmo.release()
        self._before = self._anchor = None
        self._follow_aim()

    def hover(self, pointer: Pointer | None) -> None:
        if self.gizmo.hover(pointer):
            self.changed.emit()

    def cancel(self) -> None:
        self.gizmo.cancel()
        if self._before:
            pose, full_pose = self._before
            self.aim.hold_orientation(full_pose)
            self.aim.move_to(pose, dragged=False)
        self._before = self._anchor = None

    def escape(self) -> bool:
        if had_goal := self.aim.goal is not None:
            self.aim.drop()
        return had_goal

    def draw(self, sketch: Sketch) -> None:
        aim, own = self.aim, self.aim.state if self.active else None
        if own:
            self._draw_plane(sketch, own.length)
            if aim.ellipsoid and own.ellipsoid:
                _draw_ellipsoid(sketch, own.pose, np.array(own.ellipsoid) * _ELLIPSOID_SECONDS)
            if aim.support and own.centre_of_mass:
                self._draw_balance(sketch, aim.support, np.array(own.centre_of_mass))
            self.gizmo.draw(sketch)
        for state in aim.ends:
            goal = aim.goal if state is own else state.goal
            place, color = goal.position if goal else state.pose.trn, ALARM if state.reason else SELECTION
            met = math.dist(place, state.pose.trn) < 12 * sketch.lens.metres_per_pixel(np.array(place))
            if met and state is not own and not state.reason:  # A mark would only hide what the hand is doing.
                continue
            if goal and goal.rotation and state is not own:
                axes = rotation_matrix(goal.rotation).T * 28 * sketch.lens.metres_per_pixel(np.array(place))
                for axis, axis_color in zip(axes, AXIS_COLORS, strict=True):
                    sketch.line([place, place + axis], axis_color, 2.0)
            sketch.line([state.pose.trn, place], color, dashed=True)
            sketch.dot(place, color, 6.0)
            if state.reason:
                sketch.label(place, f"{error_text(state)} to go\n{state.reason}", ALARM, 52 if state is own else 14)

    def _follow_aim(self) -> None:
        if not self.gizmo.held and (pose := self.aim.goal_pose):
            self.gizmo.pose, self.gizmo.local = pose, self.aim.full_pose
        self.changed.emit()

    def _plane(self, lens: Lens) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return a point of the upright plane that faces the camera, and its directions to the right and up."""
        aim = self.aim
        up = np.array(aim.bench.link.model.up_vector)
        right = next(level for axis in lens.axes if np.linalg.norm(level := axis - (axis @ up) * up) > 0.1)
        point = np.array(aim.state.pose.trn) if aim.through_hand and aim.state else np.zeros(3)
        return point if self._anchor is None else self._anchor, right / np.linalg.norm(right), up

    def _to_plane(self, pointer: Pointer, *, dragged: bool) -> None:
        anchor, right, up = self._plane(pointer.lens)
        point, pose = pointer.on_plane(anchor, np.cross(right, up)), self.aim.goal_pose
        if point is not None and pose:
            self.aim.move_to(Pose(vec3(point), pose.rot), dragged=dragged)

    def _draw_plane(self, sketch: Sketch, length: float) -> None:
        lens, ground = sketch.lens, self.aim.bench.link.model.ground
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
        model = self.aim.bench.link.model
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


def _draw_ellipsoid(sketch: Sketch, pose: Pose, half_axes: FloatArray) -> None:
    """Fill its outline as seen from the camera, and draw its three principal sections."""
    seen = np.linalg.svd([sketch.lens.eye - pose.trn])[2][1:]  # Two directions across the line of sight.
    directions, sizes, _ = np.linalg.svd(seen @ half_axes.T)
    sketch.face(ellipse(pose.trn, *(directions * sizes).T @ seen), TURNING, 0.18)
    for axis in range(3):
        sketch.line(ellipse(pose.trn, half_axes[axis], half_axes[axis - 1]), TURNING, 1.2, 0.8)
