"""Forward kinematics and Jacobians."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from sim_backend.kinematics.forest import Branch, Forest
from sim_backend.kinematics.relative import axis_directions, relative_motion, speed_matrix
from sim_backend.model.joints import Joint
from sim_backend.model.pose import ZERO, FloatArray, Pose, Vec3, add, cross, rotate, scale, subtract, vec3
from sim_backend.model.scene import Model
from sim_backend.model.state import Motion, State


def connector_pose(model: Model, poses: Mapping[str, Pose], path: str) -> Pose:
    connector = model.connector[path]
    return poses[connector.body] @ connector.pose


def connector_motion(model: Model, bodies: Mapping[str, Motion], path: str) -> Motion:
    connector = model.connector[path]
    return bodies[connector.body].carrying(connector.pose)


def joint_motion(model: Model, joint: Joint, bodies: Mapping[str, Motion]) -> Motion:
    """Return the plug's motion as seen from the socket."""
    return relative_motion(connector_motion(model, bodies, joint.sock), connector_motion(model, bodies, joint.plug))


def place_children(
    model: Model, branches: Iterable[Branch], poses: dict[str, Pose], positions: Mapping[str, float]
) -> None:
    """Put each branch's child into `poses`, from its parent's pose there and the axis positions."""
    for branch in branches:
        joint = branch.joint
        sock, plug = model.connector[joint.sock].pose, model.connector[joint.plug].pose
        across = sock @ joint.motion([positions[path] for path in joint.axis_paths]) @ plug.inverse()
        poses[branch.child] = poses[branch.parent] @ (across.inverse() if branch.reversed else across)


def move_children(model: Model, branches: Iterable[Branch], state: State) -> None:
    """Set the pose and velocity of each branch's child in `state`, from its parent's and the axes'."""
    for branch in branches:
        joint, parent = branch.joint, state.bodies[branch.parent]
        positions = {path: state.axes[path].pos for path in joint.axis_paths}
        poses = {branch.parent: parent.pose}
        place_children(model, [branch], poses, positions)
        child = poses[branch.child]
        vel, angvel = parent.velocity_at(child.trn), parent.angvel
        speeds = [state.axes[path].vel for path in joint.axis_paths]
        if any(speeds):
            twist = speed_matrix(joint, list(positions.values())) @ speeds * (-1 if branch.reversed else 1)
            sock, plug = connector_pose(model, poses, joint.sock), connector_pose(model, poses, joint.plug)
            spin = rotate(sock.rot, vec3(twist[3:]))
            vel = add(add(vel, rotate(sock.rot, vec3(twist[:3]))), cross(spin, subtract(child.trn, plug.trn)))
            angvel = add(angvel, spin)
        state.bodies[branch.child] = Motion(child, vel, angvel)


def joint_columns(
    joint: Joint, sock: Pose, positions: Mapping[str, float], point: Vec3, sign: float = 1.0
) -> Iterator[tuple[str, FloatArray]]:
    """Yield for each axis the world velocity at `point` and angular velocity, shape (6,), of unit speed, times sign."""
    values = [positions[path] for path in joint.axis_paths]
    arm = subtract(point, sock.apply(joint.motion(values).trn))
    for path, axis, local in zip(joint.axis_paths, joint.axes, axis_directions(joint, values), strict=True):
        direction = scale(rotate(sock.rot, local), sign)
        yield path, np.array((*cross(direction, arm), *direction) if axis.turns else (*direction, *ZERO))


def jacobian_columns(
    forest: Forest, poses: Mapping[str, Pose], positions: Mapping[str, float], body: str, point: Vec3
) -> Iterator[tuple[str, FloatArray]]:
    """Yield `joint_columns` for every axis between a body and its root, for a world point that the body carries."""
    for branch in forest.to_root(body):
        sock = connector_pose(forest.model, poses, branch.joint.sock)
        yield from joint_columns(branch.joint, sock, positions, point, -1.0 if branch.reversed else 1.0)
