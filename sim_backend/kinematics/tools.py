"""Which frames of a robot can serve as its tool, which axes move a tool, and which are its jaws."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable

from msgspec import Struct

from sim_backend.kinematics.chain import end_frame
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.forward import place_children
from sim_backend.kinematics.gears import followers
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.model.programs import Target
from sim_backend.model.scene import Model


class Jaw(Struct, frozen=True):
    """A driven axis of a gripper, with the two ends of its range and the bodies that it moves."""

    axis: str
    opened: float
    closed: float
    bodies: frozenset[str]


def tool_frames(model: Model, robot: str) -> list[str]:
    """Return the frames that make sense as a robot's tool, the likeliest first.

    They lie on what is fixed to the last link of an arm, which includes a mounted gripper's palm but not its fingers.
    A connector that only holds a joint or a shape is left out.
    """
    forest = Forest(model, {joint.path for joint in model.joints if not joint.enabled})
    moved_by = {body: _moving_joints(forest, body) for body in model.body}
    own = [body for body, joints in moved_by.items() if any(map(model.robot[robot].owns, joints))]
    fingers = _finger_joints(forest)
    arm = [body for body in own if fingers.isdisjoint(moved_by[body])] or own
    inner = {joints[index:] for joints in map(moved_by.__getitem__, arm) for index in range(1, len(joints))}
    ends = [body for body in arm if moved_by[body] not in inner]
    used = {end for joint in model.joints for end in (joint.sock, joint.plug)}
    named = [it.path for it in model.suction_cups] + [it.frame for it in model.grippers]
    frames = [path for path in named if path in model.connector and model.connector[path].body in ends]
    parents = {branch.parent for branch in forest.branch_to.values()}
    for body in sorted(ends, key=lambda it: (-len(moved_by[it]), it in parents, -len(list(forest.to_root(it))))):
        taken = {shape.pose for shape in model.body[body].shapes} | {IDENTITY}
        spare = [it for it in model.connectors if it.body == body and it.path not in used and it.pose not in taken]
        frames += [it.path for it in sorted(spare, key=lambda it: -math.hypot(*it.pose.trn))]
        frames.append(body)
    return list(dict.fromkeys(frames))


def jaws_of(forest: Forest, tool: str) -> list[Jaw]:
    """Return the jaws whose palm is fixed to a tool. A jaw closes towards the end at which the fingers are nearest."""
    model, fingers = forest.model, _finger_joints(forest)
    palm = _moving_joints(forest, end_frame(model, tool).body)
    moved_by = {body: _moving_joints(forest, body) for body in model.body}
    hand = {
        body: joints
        for body, joints in moved_by.items()
        if len(joints) > len(palm) and joints[len(joints) - len(palm) :] == palm and joints[-len(palm) - 1] in fingers
    }
    following, jaws = {gear.down for gear in model.gears}, []
    for path in dict.fromkeys(joints[0] for joints in hand.values()):
        if path not in model.axis or path in following or not (axis := model.axis[path]).limited:
            continue
        train = {path: (1.0, 0.0)}
        for follower, leader, ratio, offset in followers(model.gears, [path]):
            train[follower] = ratio * train[leader][0], ratio * train[leader][1] + (offset or 0.0)
        spreads = [_spread(forest, list(hand), {it: a * end + b for it, (a, b) in train.items()}) for end in axis.range]
        closed, opened = axis.range if spreads[0] <= spreads[1] else axis.range[::-1]
        bodies = frozenset(body for body, joints in hand.items() if not train.keys().isdisjoint(joints))
        jaws.append(Jaw(path, opened, closed, bodies))
    return [jaw for jaw in jaws if model.axis[jaw.axis].spring] or jaws


def target_pose(model: Model, target: Target, body_pose: Callable[[str], Pose]) -> Pose:
    """Return the pose in the world of a target in space, given that of any body."""
    assert target.pose
    return frame_pose(model, target.frame, body_pose) @ target.pose


def frame_pose(model: Model, frame: str, body_pose: Callable[[str], Pose]) -> Pose:
    """Return the pose in the world of a connector or a body. The empty path is the world itself."""
    connector = end_frame(model, frame)
    return body_pose(connector.body) @ connector.pose if frame else IDENTITY


def _moving_joints(forest: Forest, body: str) -> tuple[str, ...]:
    """Return the joints that have axes, from a body up to its root."""
    return tuple(branch.joint.path for branch in forest.to_root(body) if branch.joint.axes)


def _finger_joints(forest: Forest) -> set[str]:
    """Return the first joint of each finger. A palm carries several moving joints, and less than half of the mass."""
    model = forest.model
    mass_beyond: dict[str, float] = defaultdict(float)
    for body in model.bodies:
        for joint in _moving_joints(forest, body.path):
            mass_beyond[joint] += body.mass
    on_palm: dict[tuple[str, ...], list[str]] = {}
    for branch in (it for it in forest.branch_to.values() if it.joint.axes):
        on_palm.setdefault(_moving_joints(forest, branch.parent), []).append(branch.joint.path)
    return {
        joint
        for palm, joints in on_palm.items()
        if palm and len(joints) > 1 and sum(mass_beyond[it] for it in joints) < mass_beyond[palm[-1]] / 2
        for joint in joints
    }


def _spread(forest: Forest, fingers: list[str], positions: dict[str, float]) -> float:
    """Return the sum of the distances between the fingers' centres of mass."""
    model = forest.model
    poses = {body.path: body.pose for body in model.bodies}
    written = {path: axis.pos for path, axis in model.axis.items()}
    place_children(model, (it for it in forest.branch_to.values() if it.child in fingers), poses, written | positions)
    centres = [poses[body].apply(model.body[body].center) for body in fingers]
    return sum(itertools.starmap(math.dist, itertools.combinations(centres, 2)))
