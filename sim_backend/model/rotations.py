"""Batched quaternions (`w x y z`) and poses (`x y z w x y z`), one in each row. `pose.py` has the single ones."""

from __future__ import annotations

import numpy as np

from sim_backend.model.pose import FloatArray, Pose


def pose_row(pose: Pose) -> tuple[float, ...]:
    return (*pose.trn, *pose.rot)


def row_pose(row: FloatArray) -> Pose:
    x, y, z, w, i, j, k = row.tolist()
    return Pose((x, y, z), (w, i, j, k))


def matrices(quaternions: FloatArray) -> FloatArray:
    """Return the rotation matrices, shape (n, 3, 3)."""
    w, x, y, z = quaternions.T
    halves = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    result: FloatArray = 2 * np.array(halves).transpose(2, 0, 1)
    return result


def carried(poses: FloatArray, points: FloatArray) -> FloatArray:
    """Return each point, given in its pose's frame, in the frame of the poses."""
    result: FloatArray = poses[:, :3] + np.einsum("nij,nj->ni", matrices(poses[:, 3:]), points)
    return result


def composed(outer: FloatArray, inner: FloatArray) -> FloatArray:
    """Return `outer @ inner` for each pair of poses."""
    aw, ax, ay, az = outer[:, 3:].T
    bw, bx, by, bz = inner[:, 3:].T
    turn = (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )
    return np.column_stack([carried(outer, inner[:, :3]), *turn])


def pointing(directions: FloatArray) -> FloatArray:
    """Return quaternions that turn +z onto each unit direction."""
    x, y, z = directions.T
    turns = np.column_stack([1 + z, -y, x, np.zeros_like(z)])
    turns[z < -1 + 1e-9] = (0, 1, 0, 0)
    result: FloatArray = turns / np.linalg.norm(turns, axis=1, keepdims=True)
    return result


def without_sign_flips(quaternions: FloatArray) -> FloatArray:
    """Return the same rotations, each with the sign that is nearer the one before, so that they interpolate well."""
    flips = (quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0
    signs = np.cumprod(np.where(np.append(False, flips), -1.0, 1.0))
    result: FloatArray = quaternions * signs[:, None]
    return result
