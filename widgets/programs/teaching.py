"""Making targets of what the window shows, and the steps that pick and place. No Qt."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.editing.scene import programming, value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.tools import frame_pose, jaws_of
from sim_backend.model.extent import bounds
from sim_backend.model.pose import UNIT_VECTORS, Pose, Vec3, axis_angle, cross, dot, scale, swing_twist_rotation, vec3
from sim_backend.model.programs import Grip, Instruction, LineMove, PlannedMove, Release
from sim_backend.model.rotations import row_pose
from sim_backend.model.scene import Model
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.setpoints import setpoint
from widgets.scene_tools.tool_frames import (
    approach_axis,
    body_of,
    degrees_of_freedom,
    moved_with,
    shown_angles,
    start_pose,
)

_NEAR_SPEED = 0.1
"""Pick and Place go down to the part at this speed, in m/s."""


def axes_of(model: Model, robot: str) -> list[str]:
    """Return a robot's axes. The empty name stands for the scene, whose own axes belong to no robot."""
    if robot:
        return [path for path in model.axis if model.robot[robot].owns(path)]
    return [path for path in model.axis if not any(it.owns(path) for it in model.robots)]


def present_pose(model: Model, frame: Frame, robot: str) -> dict[str, float]:
    """Return the setpoints of the driven axes by path, or of all if none is. Servos on idle joints would fight."""
    driven = {port.signal.rpartition(".")[0] for controller in model.controllers for port in controller.outputs}
    states, everything = dict(zip(model.axis, frame.axes, strict=True)), {}
    for path in axes_of(model, robot):
        axis, state = model.axis[path], states[path]
        everything[path] = setpoint(axis, state, held=state.held == "pos")
        if axis.spring or state.held:
            driven.add(path)
    return {path: value for path, value in everything.items() if path in driven} or everything


def jaw_axes(model: Model, tool: str) -> list[str]:
    return [jaw.axis for jaw in jaws_of(Forest(model, ()), tool)] if tool else []


def arm_pose(model: Model, frame: Frame, robot: str, tool: str) -> dict[str, float]:
    """Return the present pose without the tool's jaws, so that a move to it neither drops nor grips anything."""
    jaws = jaws_of(Forest(model, ()), tool) if tool else []
    fingers = {body for jaw in jaws for body in jaw.bodies}
    joints = present_pose(model, frame, robot).items()
    return {axis: value for axis, value in joints if fingers.isdisjoint(model.ends(model.joint_of_axis[axis]))}


def shown_pose(model: Model, frame: Frame, path: str) -> Pose:
    """Return where a frame shows a body or a connector. The empty path is the world."""
    return frame_pose(model, path, lambda body: row_pose(frame.poses[model.body_index[body]]))


def rounded(pose: Pose) -> Pose:
    """Round to 0.01 mm and 0.01°, which takes the solver's last digits out of the scene's text."""
    angles = vec3(math.radians(round(math.degrees(angle), 2)) for angle in shown_angles(pose.rot))
    return Pose(vec3(round(length, 5) for length in pose.trn), swing_twist_rotation(angles))


def backed_off(pose: Pose, approach: Vec3, distance: float) -> Pose:
    return pose @ Pose(scale(approach, -distance))


def visit(above: str, at: str, action: Grip | Release) -> list[Instruction]:
    """Return the steps that come to `above` round obstacles, go straight in, act, and go straight out again."""
    return [PlannedMove(above), LineMove(at, speed=_NEAR_SPEED), action, LineMove(above)]


def mount_suction_cup(editor: SceneEditor, tool: str) -> str:
    """Add a cup that points as the tool does, just beyond all that is at the end of the arm. Return its path."""
    with editor.change("Add Suction Cup") as outline:
        model, depth = outline.model, degrees_of_freedom(outline.model)
        approach, back = approach_axis(model, tool), start_pose(model, tool).inverse()
        hand = (model.body[it] for it in moved_with(model, tool) if depth[it] >= depth[body_of(model, tool)])
        beyond = float(np.max(bounds(((it, back @ it.pose) for it in hand), model.meshes) @ approach))
        along = dot(UNIT_VECTORS[2], approach)
        turn = axis_angle(cross(UNIT_VECTORS[2], approach) if not along else UNIT_VECTORS[0], math.acos(along))
        cup = programming.add_suction_cup(editor, tool)
        node, pose = editor.outline[cup], Pose(scale(approach, round(max(beyond, 0.0), 4)), turn)
        editor.apply(editor.setting(node, value_text.pose_attributes(pose, node.units)))
    return cup
