"""Conversions between a joint's axis values and the relative motion of its two frames."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sim_backend.model.joints import Joint
from sim_backend.model.pose import (
    UNIT_VECTORS,
    ZERO,
    FloatArray,
    Pose,
    Quat,
    Vec3,
    axis_angle,
    conjugate,
    dot,
    multiply,
    rotate,
    rotation_vector,
    subtract,
    swing_twist_angles,
    swing_twist_rotation,
    unit_quat,
    vec3,
    wrap,
)
from sim_backend.model.state import Motion


def relative_motion(sock: Motion, plug: Motion) -> Motion:
    """Return the plug's motion as seen from the socket."""
    back = conjugate(sock.pose.rot)
    return Motion(
        sock.pose.inverse() @ plug.pose,
        rotate(back, subtract(plug.vel, sock.velocity_at(plug.pose.trn))),
        rotate(back, subtract(plug.angvel, sock.angvel)),
    )


def turning_directions(swing1: float, swing2: float) -> tuple[Vec3, Vec3, Vec3]:
    """Return the directions of swing1, swing2 and twist in the socket's frame."""
    cos1, sin1, cos2, sin2 = math.cos(swing1), math.sin(swing1), math.cos(swing2), math.sin(swing2)
    return (1.0, 0.0, 0.0), (0.0, cos1, sin1), (sin2, -sin1 * cos2, cos1 * cos2)


def axis_directions(joint: Joint, positions: Sequence[float]) -> list[Vec3]:
    """Return the direction in the socket's frame along or about which each axis's speed is measured."""
    angle = {axis.name: position for axis, position in zip(joint.axes, positions, strict=True)}
    turning = UNIT_VECTORS if joint.ball else turning_directions(angle.get("swing1", 0.0), angle.get("swing2", 0.0))
    return [(*UNIT_VECTORS, *turning)[axis.index] for axis in joint.axes]


def speed_matrix(joint: Joint, positions: Sequence[float]) -> FloatArray:
    """Return the matrix, shape (6, axes), from axis speeds to the plug's velocity and angular velocity."""
    pairs = zip(joint.axes, axis_directions(joint, positions), strict=True)
    columns = [(*ZERO, *direction) if axis.turns else (*direction, *ZERO) for axis, direction in pairs]
    return np.array(columns).reshape(-1, 6).T


def advanced(joint: Joint, positions: Sequence[float], change: Sequence[float]) -> list[float]:
    """Return the positions after the axes have moved at the speeds `change` for unit time."""
    moved = [position + delta for position, delta in zip(positions, change, strict=True)]
    if joint.ball and any(turn := vec3(change[-3:])):
        rotation = multiply(axis_angle(turn, math.hypot(*turn)), swing_twist_rotation(vec3(positions[-3:])))
        moved[-3:] = swing_twist_angles(rotation)
    return moved


def nearest_positions(joint: Joint, plug: Pose, near: Sequence[float]) -> list[float]:
    """Return the positions that best put the plug at that pose in the socket's frame, with turns counted as `near`."""
    angles = swing_twist_angles(plug.rot)
    turning = [axis.index - 3 for axis in joint.axes if axis.turns]
    if joint.ball:
        return [(*plug.trn, *angles)[axis.index] for axis in joint.axes]
    if len(turning) == 1:
        angles = (2 * math.atan2(plug.rot[1 + turning[0]], plug.rot[0]),) * 3
    else:
        wanted = dict(zip((axis.index - 3 for axis in joint.axes), near, strict=True))
        other = (angles[0] + math.pi, math.pi - angles[1], angles[2] + math.pi)  # The same rotation.
        angles = min(
            angles,
            other,
            key=lambda option: sum(abs(wrap(option[i] - wanted[i])) if i in wanted else 10 * abs(wrap(option[i]))
                                   for i in range(3)),
        )  # fmt: skip
    return [
        before + wrap(angles[axis.index - 3] - before) if axis.turns else plug.trn[axis.index]
        for axis, before in zip(joint.axes, near, strict=True)
    ]


def misfit(joint: Joint, plug: Pose, positions: Sequence[float]) -> tuple[Vec3, Vec3]:
    """Return the shift and the rotation vector, in the socket's frame, from where the joint would have the plug."""
    if joint.distance is not None:
        length = math.hypot(*plug.trn)
        excess = length - min(max(length, joint.distance[0]), joint.distance[1])
        return vec3(excess * part / length for part in plug.trn) if length else (0.0, 0.0, excess), ZERO
    if joint.cone is not None:
        x, y, z = rotate(plug.rot, UNIT_VECTORS[2])
        sine = math.hypot(x, y)
        excess = max(0.0, math.atan2(sine, z) - joint.cone)
        return ZERO, (-y / sine * excess, x / sine * excess, 0.0) if sine else (excess, 0.0, 0.0)
    wanted = joint.motion(positions)
    return subtract(plug.trn, wanted.trn), rotation_vector(multiply(plug.rot, conjugate(wanted.rot)))


def gap(joint: Joint, plug: Pose) -> tuple[float, float]:
    """Return the distance and the angle by which a plug at that pose is from any that the joint's axes allow."""
    shift, turn = misfit(joint, plug, nearest_positions(joint, plug, [0.0] * len(joint.axes)))
    return math.sqrt(dot(shift, shift)), math.sqrt(dot(turn, turn))


def pose_error(pose: Pose, goal: Pose) -> tuple[Vec3, Vec3]:
    """Return the shift and the rotation vector, in world axes, that take a pose to a goal."""
    return subtract(goal.trn, pose.trn), rotation_vector(multiply(goal.rot, conjugate(pose.rot)))


def turned(rot: Quat, turn: Vec3) -> Quat:
    """Return an orientation after a turn, which is a rotation vector in world axes."""
    return unit_quat(multiply(axis_angle(turn, math.hypot(*turn)), rot)) if any(turn) else rot
