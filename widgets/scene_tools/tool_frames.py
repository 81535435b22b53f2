"""Which frames of a model make sense as a robot's tool, which way each points, and how its angles are shown. No Qt."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.kinematics import tools
from sim_backend.kinematics.forest import Forest
from sim_backend.model.pose import (
    UNIT_VECTORS,
    Pose,
    Quat,
    Vec3,
    rotation_matrix,
    scale,
    subtract,
    swing_twist_angles,
    vec3,
    wrap,
)
from sim_backend.model.scene import Model

_TOOL_NAMES = ("tcp", "grasptarget", "tip", "tool0", "ee_link", "tool", "flange", "hand")
"""Makers name tool frames like this. The tool centre point comes before the flange that carries it."""
_APART = 5e-4
_HAIR = 1e-4
"""Inverse kinematics leaves an angle less uncertain than this, in radians."""


def _forest(model: Model) -> Forest:
    return Forest(model, [joint.path for joint in model.joints if not joint.enabled])


def body_of(model: Model, frame: str) -> str:
    return model.connector[frame].body if frame in model.connector else frame


def start_pose(model: Model, frame: str) -> Pose:
    """Return where a body or a connector is when the scene starts."""
    pose = model.body[body_of(model, frame)].pose
    return pose @ model.connector[frame].pose if frame in model.connector else pose


def degrees_of_freedom(model: Model) -> dict[str, int]:
    """Return the degrees of freedom between the root and each connector or jointed body."""
    depth: dict[str, int] = {}
    for child, branch in _forest(model).branch_to.items():
        depth[child] = depth.get(branch.parent, 0) + len(branch.joint.axes)
    return depth | {path: depth.get(connector.body, 0) for path, connector in model.connector.items()}


def moved_with(model: Model, frame: str) -> set[str]:
    """Return the moving bodies of the tree that a frame is on."""
    forest = _forest(model)
    root = forest.root_of.get(body_of(model, frame))
    return {body for body in forest.branch_to if forest.root_of[body] == root}


def tool_frames(model: Model, robot: str | None = None) -> list[str]:
    """Return the frames to offer as a robot's tool, the likeliest first. Unstated, it may be any robot's.

    The empty name stands for the mechanisms that the scene itself holds.
    """
    depth = degrees_of_freedom(model)
    if robot is None:
        frames = [frame for name in (*model.robot, "") for frame in tool_frames(model, name)]
        arms = [path for path in frames if depth.get(path, 0) > 1]  # Beside an arm, a wheel is no tool.
        return sorted(dict.fromkeys(arms or frames), key=lambda path: -depth.get(path, 0))
    if not robot:
        parents = {branch.parent for branch in _forest(model).branch_to.values()}
        own = (it for it in model.body if depth.get(it) and not any(robot.owns(it) for robot in model.robots))
        cups = [cup.path for cup in model.suction_cups if body_of(model, cup.path) not in parents]
        ends = sorted((body for body in own if body not in parents), key=lambda body: -depth[body])
        return [cup for cup in cups if body_of(model, cup) in ends] + ends
    frames = tools.tool_frames(model, robot)
    cups = [cup.path for cup in model.suction_cups if cup.path in frames]
    moved = [path for path in (*model.connector, *model.body) if depth.get(path) and model.robot[robot].owns(path)]
    named = [path for name in _TOOL_NAMES for path in moved if path.lower().endswith((f"/{name}", f"_{name}"))]
    mounted = [path for path in frames if not model.robot[robot].owns(path)]
    others = [path for path in frames if path in model.connector or not named]
    return list(dict.fromkeys([*cups, *mounted[:1], *named, *others]))


def approach_axis(model: Model, tool: str) -> Vec3:
    """Return the tool's own axis that leads away from the arm. That is +z unless another clearly does."""
    if any(cup.path == tool for cup in model.suction_cups):
        return UNIT_VECTORS[2]
    pose, forest, body = start_pose(model, tool), _forest(model), body_of(model, tool)
    behind = [branch.joint.plug for branch in forest.to_root(body) if branch.joint.axes]
    if any(body in model.ends(joint) for joint in forest.loops):  # No one leg of a parallel robot gives the direction.
        behind = [forest.root_of[body]]
    for frame in behind:
        away = subtract(pose.trn, start_pose(model, frame).trn)
        if math.hypot(*away) > _APART:
            along = np.array(away) @ rotation_matrix(pose.rot) / math.hypot(*away)
            axis = int(np.abs(along).argmax())
            return UNIT_VECTORS[2] if along[2] > 0.3 else scale(UNIT_VECTORS[axis], math.copysign(1, along[axis]))
    return UNIT_VECTORS[2]


def shown_angles(rot: Quat) -> Vec3:
    """Return the angles about x, the new y and the new z. A half turn is always +180°, so that it does not flicker."""
    x, y, z = swing_twist_angles(rot)
    if abs(abs(y) - math.pi / 2) < _HAIR:  # At gimbal lock only the sum or the difference of x and z is defined.
        x, z = wrap(x + math.copysign(1, y) * z), 0.0
    return vec3(angle + math.tau * (angle < _HAIR - math.pi) for angle in (x, y, z))
