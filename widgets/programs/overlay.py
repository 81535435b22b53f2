"""Targets, the program's path and its collisions in the view, and dragging a target."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from sim_backend.kinematics import posed
from sim_backend.kinematics.tools import frame_pose, target_pose
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix, vec3
from sim_backend.model.programs import Move, Target
from widgets.programs.edits import ProgramEdits
from widgets.programs.runs import ProgramRuns
from widgets.programs.state import ProgramState
from widgets.programs.step_text import KINDS, subject_text
from widgets.scene_tools.pointing import pixels_from
from widgets.scene_tools.tool_frames import body_of, start_pose
from widgets.viewport.gizmo import Gizmo
from widgets.viewport.sketch import Sketch, ellipse
from widgets.viewport.theme import ALARM, AXIS_COLORS, HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool

_DOT_PIXELS, _AXIS_PIXELS = 6.0, 12.0
_PATH_POINTS = 32
"""A step's path is drawn through at most this many points, since it is drawn again with every frame."""
_MOST_TARGETS = 200
_SNAPPED, _FREE = {"move": 1e-3, "turn": math.radians(5)}, {"move": 0.0, "turn": 0.0}


class ProgramOverlay(Tool):
    """Draws the chosen program while its panel is in sight. A target can then be dragged."""

    name, ambient = "program", True

    def __init__(self, state: ProgramState, runs: ProgramRuns, edits: ProgramEdits) -> None:
        super().__init__(state)
        self._state, self._runs, self._edits, self._view = state, runs, edits, state.session.view
        self.gizmo = Gizmo()
        self._pressed: tuple[Pose, FloatArray] | None = None
        """This holds the target's pose at the press, and the point under the pointer on its level."""
        self._dragged: Pose | None = None
        self._joint_poses: dict[str, Pose] = {}
        state.changed.connect(self._joint_poses.clear)
        for changed in (state.selected, runs.changed, runs.stepped, state.bench.client.state_changed):
            changed.connect(self.changed)
        self._view.toolbox.changed.connect(self.changed)
        self.changed.connect(lambda: state.ik.yield_handles(self._handled_pose() is not None))

    @property
    def draws(self) -> bool:
        state, runs = self._state, self._runs
        return bool(runs.collisions or runs.running) or (runs.wanted and not state.alone and bool(state.targets))

    @property
    def _may_handle(self) -> bool:
        client = self._state.bench.client
        still = not client.running and not client.looking_back
        return self._runs.wanted and still and self._view.toolbox.active.name in ("select", "move", "reach")

    def poses(self) -> Iterator[tuple[Target, Pose]]:
        """Yield the targets with their poses in the world, as the view shows their parts."""
        state, graph = self._state, self._view.graph
        for target in list(state.targets.values())[:_MOST_TARGETS]:
            if self._dragged and target.path == state.target:
                yield target, self._dragged
            elif not target.pose:
                if state.tool:
                    yield target, self._joint_pose(target)
            elif not target.frame or body_of(graph.model, target.frame) in graph.model.body:
                yield target, target_pose(graph.model, target, graph.pose)

    def press(self, pointer: Pointer) -> bool:
        state = self._state
        if pointer.modifiers or not self._may_handle or state.alone:
            return False
        name = self._target_at(pointer)
        if name != state.target and self._is_for_a_part(pointer):
            name = ""
        if name:
            state.select_target(name)
        pose = self._handled_pose()
        if pose:
            self.gizmo.pose = pose
        if pose and (name or self.gizmo.press(pointer)):
            point = pointer.on_plane(np.array(pose.trn), np.array(self._view.graph.model.up_vector))
            self._pressed = pose, np.array(pose.trn) if point is None else point
        return bool(name or self._pressed)

    def drag(self, pointer: Pointer) -> None:
        if not self._pressed:
            return
        pose, start = self._pressed
        self.gizmo.snap = _SNAPPED if self._state.session.snapping else _FREE
        if self.gizmo.held:
            self._dragged = self.gizmo.drag(pointer)
        elif (point := pointer.on_plane(start, np.array(self._view.graph.model.up_vector))) is not None:
            self._dragged = Pose(vec3(pose.trn + np.round(point - start, 3)), pose.rot)
        self.changed.emit()

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        pose, handle, graph = self._dragged, self.gizmo.held, self._view.graph
        self.cancel()
        if pose and (target := self._state.targets.get(self._state.target)):
            local = frame_pose(graph.model, target.frame, graph.pose).inverse() @ pose
            self._edits.place_target(local, target.frame, turned=bool(handle and handle.kind == "turn"))

    def cancel(self) -> None:
        self.gizmo.release()
        self._pressed = self._dragged = None
        self.changed.emit()

    def draw(self, sketch: Sketch) -> None:
        state, runs = self._state, self._runs
        if runs.wanted and not state.alone:
            self._draw_path(sketch)
            self._draw_targets(sketch)
        now = frame.time if (frame := state.bench.client.frame) else 0.0
        for collision in (it for it in runs.collisions if it.time <= now + 0.02):
            across = sketch.lens.axes[:2] * 9 * sketch.lens.metres_per_pixel(np.array(collision.point))
            sketch.line(ellipse(collision.point, *across), ALARM, 2.5)
        self._draw_running_steps(sketch)
        if pose := self._handled_pose():
            self.gizmo.pose = pose
            self.gizmo.draw(sketch)

    def _draw_path(self, sketch: Sketch) -> None:
        runs = self._runs
        lit = [runs.step] if runs.running else self._state.steps
        for step in sorted(runs.preview.steps if runs.preview else (), key=lambda it: it.step in lit):
            if (count := len(step.points)) > 1:
                points = step.points[np.linspace(0, count - 1, min(count, _PATH_POINTS)).round().astype(int)]
                color, width, alpha = (HIGHLIGHT, 3.0, 1.0) if step.step in lit else (SELECTION, 1.5, 0.75)
                sketch.line(points, color, width, alpha if runs.current or runs.running else 0.3)

    def _draw_targets(self, sketch: Sketch) -> None:
        state, runs, steps = self._state, self._runs, self._state.program.steps
        goals = {step.to for index in state.steps[-1:] if isinstance(step := steps[index], Move)}
        named = set() if runs.running else {state.target} if state.target else goals
        for target, pose in self.poses():
            reason = runs.unreachable.get(target.path, "")
            length = _AXIS_PIXELS * sketch.lens.metres_per_pixel(np.array(pose.trn))
            for axis, color in zip(rotation_matrix(pose.rot).T, AXIS_COLORS, strict=True) if target.oriented else ():
                sketch.line([pose.trn, pose.trn + axis * length], ALARM if reason else color, 1.5)
            color = ALARM if reason else HIGHLIGHT if target.path in named else SELECTION
            sketch.dot(pose.trn, color, 5.5 if reason else 3.5)
            if target.path in named and (reason or state.target) and not self._dragged:
                gap = 54 if self._handled_pose() else 20
                sketch.label(pose.trn, f"{target.path}\n{reason}".strip(), ALARM if reason else None, gap)

    def _draw_running_steps(self, sketch: Sketch) -> None:
        """Each robot's step is written at its base, where it hides nothing that moves."""
        graph = self._view.graph
        for program in [self._state.program] if self._state.inherited else graph.model.programs:
            index, robot = self._runs.running.get(program.path), graph.model.robot.get(program.robot)
            if index is not None and robot and robot.root and 0 <= index < len(steps := program.steps):
                text = f"{index + 1}  {KINDS[type(steps[index])].word} {subject_text(steps[index], program.robot)}"
                sketch.label(graph.pose(robot.root).trn, text.strip(), HIGHLIGHT, 22)

    def _handled_pose(self) -> Pose | None:
        """Return the pose of the selected target, if it can be dragged now."""
        state = self._state
        if not (state.target and self._may_handle and state.session.usable):
            return None
        return next((pose for it, pose in self.poses() if it.path == state.target and it.pose), None)

    def _is_for_a_part(self, pointer: Pointer) -> bool:
        """The Reach and Move tools need the clicks on parts, and the dot of a part's own target may cover it."""
        moving = self._view.toolbox.active.name == "move"
        return self._state.ik.watching or bool(moving and (hit := pointer.hit()) and hit.body)

    def _target_at(self, pointer: Pointer) -> str:
        near = [(pixels_from(pointer, pose.trn), it.path != self._state.target, it.path) for it, pose in self.poses()]
        return min(((other, away, path) for away, other, path in near if away < _DOT_PIXELS), default=(0, 0, ""))[2]

    def _joint_pose(self, target: Target) -> Pose:
        if target.path not in self._joint_poses:
            model = self._state.model
            joints = {axis: value for axis, value in target.joints.items() if axis in model.axis}
            self._joint_poses[target.path] = start_pose(posed(model, joints), self._state.tool)
        return self._joint_poses[target.path]
