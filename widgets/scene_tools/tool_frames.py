"""Which frames of a model make sense as a robot's tool, and which way each one points. No Qt."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np

from sim_backend.kinematics.forest import Forest
from sim_backend.model.pose import UNIT_VECTORS, Pose, Vec3, rotation_matrix, scale, subtract
from sim_backend.model.scene import Model

_TOOL_NAMES = ("tcp", "grasptarget", "tip", "tool0", "ee_link", "tool", "flange", "hand")
"""Makers name tool frames like this. The tool centre point comes before the flange that carries it."""
_APART = 5e-4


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


def tool_frames(model: Model) -> list[str]:
    """Return the frames at the ends of the model's arms, the likeliest tool first."""
    depth = degrees_of_freedom(model)
    ends = _end_bodies(model, depth)
    taken = {end for joint in model.joints for end in (joint.sock, joint.plug)}

    def rank(path: str) -> int:
        endings = ((f"/{name}", f"_{name}") for name in _TOOL_NAMES)
        return next((place for place, it in enumerate(endings) if path.lower().endswith(it)), len(_TOOL_NAMES))

    def is_spare(path: str) -> bool:
        """A connector that only places a joint or a shape, or repeats its body's frame, is no tool."""
        it = model.connector[path]
        return path not in taken and it.pose not in (Pose(), *(shape.pose for shape in model.body[it.body].shapes))

    named = [it for it in (*model.connector, *model.body) if depth.get(it) and rank(it) < len(_TOOL_NAMES)]
    spare = [it.path for it in model.connectors if it.body in ends and is_spare(it.path)]
    root_of = _forest(model).root_of
    equipped = {root_of[body_of(model, path)] for path in named}
    bare = [body for body in ends if root_of[body] not in equipped]
    frames = [*sorted(named, key=rank), *sorted([*spare, *bare], key=lambda path: -depth[path])]
    return list(dict.fromkeys(frames))


def _end_bodies(model: Model, depth: dict[str, int]) -> list[str]:
    """Return the bodies beyond the last joint of each arm. Fingers are short chains that share a palm, and no arms."""
    branches = _forest(model).branch_to
    link: dict[str, str] = {}  # This maps each body to the first of those that are fixed to it.
    onward: dict[str, list[str]] = defaultdict(list)
    for child, branch in branches.items():
        parent = link.get(branch.parent, branch.parent)
        link[child] = child if branch.joint.axes else parent
        onward[parent] += [child] * bool(branch.joint.axes)
    deepest = dict(depth)
    for child, branch in reversed(branches.items()):
        deepest[branch.parent] = max(deepest.get(branch.parent, 0), deepest[child])
    ends, fingers = [], set()
    for body, branch in branches.items():
        own, beyond = depth[body], onward[link[body]]
        if branch.parent in fingers or (branch.parent in ends and branch.joint.axes):
            fingers.add(body)
        elif own and (not beyond or (len(beyond) > 1 and deepest[link[body]] < 2 * own)):
            ends.append(body)
    return ends


def approach_axis(model: Model, tool: str) -> Vec3:
    """Return the tool's own axis that leads away from the arm. That is +z unless another clearly does."""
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
