"""Vector algebra on many bodies at once. Each product is one matrix product, since `np.cross` is slow on few rows."""

from __future__ import annotations

import numpy as np

from sim_backend.model.pose import FloatArray

_UNIT = np.eye(3)
_CROSS = np.cross(_UNIT[:, None], _UNIT[None, :])
"""`_CROSS[i, j]` is the cross product of the unit vectors i and j."""

_MOTION = np.zeros((6, 6, 6))
_MOTION[:3, :3, :3] = _MOTION[:3, 3:, 3:] = _MOTION[3:, :3, 3:] = _CROSS

_ROTATION = np.zeros((4, 4, 3, 3))
_ROTATION[3, 3] = _UNIT
_ROTATION[3, :3] = 2 * _CROSS.transpose(0, 2, 1)
_ROTATION[:3, :3] = 2 * np.einsum("ik,jl->ijkl", _UNIT, _UNIT) - np.einsum("ij,kl->ijkl", _UNIT, _UNIT)


def _bilinear(a: FloatArray, b: FloatArray, table: FloatArray) -> FloatArray:
    pairs = a[..., :, None] * b[..., None, :]
    return np.asarray(pairs.reshape(*pairs.shape[:-2], -1) @ table.reshape(len(table) ** 2, -1))


def cross(a: FloatArray, b: FloatArray) -> FloatArray:
    return _bilinear(a, b, _CROSS)


def cross_motion(a: FloatArray, b: FloatArray) -> FloatArray:
    """Return the rate of change of the twists `b` when they are carried by the twists `a`. The spin comes first."""
    return _bilinear(a, b, _MOTION)


def matrices(xyzw: FloatArray) -> FloatArray:
    """Return the rotation matrices of pybullet's quaternions, shape (n, 3, 3)."""
    return _bilinear(xyzw, xyzw, _ROTATION).reshape(-1, 3, 3)


def turned(matrix: FloatArray, vectors: FloatArray) -> FloatArray:
    return np.asarray((matrix @ vectors[..., None])[..., 0])
