"""Vectors, quaternions (`w x y z`) and poses as plain tuples, which beat numpy at this size."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Mat3 = tuple[Vec3, Vec3, Vec3]
FloatArray = NDArray[np.float64]

ZERO: Vec3 = (0.0, 0.0, 0.0)
UNIT_VECTORS: Mat3 = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
NO_ROTATION: Quat = (1.0, 0.0, 0.0, 0.0)


def vec3(values: Iterable[float]) -> Vec3:
    x, y, z = values
    return float(x), float(y), float(z)


def mat3(rows: ArrayLike) -> Mat3:
    a, b, c = np.asarray(rows)
    return vec3(a), vec3(b), vec3(c)


def add(a: Vec3, b: Vec3) -> Vec3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def subtract(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(a: Vec3, factor: float) -> Vec3:
    return a[0] * factor, a[1] * factor, a[2] * factor


def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit_quat(values: Iterable[float]) -> Quat:
    """Return the four values scaled to length 1. They must not all be zero."""
    w, x, y, z = map(float, values)
    length = math.hypot(w, x, y, z)
    return w / length, x / length, y / length, z / length


def multiply(a: Quat, b: Quat) -> Quat:
    """Return the rotation `a`, followed by `b` about the axes that `a` leaves."""
    aw, ax, ay, az = a
    bw, bx, by, bz = b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def conjugate(q: Quat) -> Quat:
    return q[0], -q[1], -q[2], -q[3]


def rotate(q: Quat, v: Vec3) -> Vec3:
    w, x, y, z = q
    tx, ty, tz = 2 * (y * v[2] - z * v[1]), 2 * (z * v[0] - x * v[2]), 2 * (x * v[1] - y * v[0])
    return v[0] + w * tx + y * tz - z * ty, v[1] + w * ty + z * tx - x * tz, v[2] + w * tz + x * ty - y * tx


def axis_angle(axis: Vec3, angle: float) -> Quat:
    """Return the turn by `angle` radians about `axis`, which may have any length but zero."""
    sine = math.sin(angle / 2) / math.hypot(*axis)
    return math.cos(angle / 2), axis[0] * sine, axis[1] * sine, axis[2] * sine


def rotation_vector(q: Quat) -> Vec3:
    """Return axis times angle, the shorter way round."""
    sine = math.hypot(q[1], q[2], q[3])
    factor = 2 * math.atan2(sine, abs(q[0])) / sine if sine > 1e-12 else 2.0
    return scale(q[1:], math.copysign(factor, q[0]))


def rotation_matrix(q: Quat) -> FloatArray:
    return np.array([rotate(q, unit) for unit in UNIT_VECTORS]).T


def matrix_rotation(matrix: ArrayLike) -> Quat:
    """Return the quaternion of a 3 by 3 rotation matrix."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.asarray(matrix, dtype=float).tolist()
    # Each row is the quaternion times one of its own components; the largest loses the fewest digits.
    rows = (
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )
    return unit_quat(rows[max(range(4), key=lambda i: rows[i][i])])


def swing_twist_rotation(angles: Vec3) -> Quat:
    """Return the turn by swing1 about x, then swing2 about the new y, then twist about the new z."""
    x, y, z = (axis_angle(unit, angle) for unit, angle in zip(UNIT_VECTORS, angles, strict=True))
    return multiply(multiply(x, y), z)


def swing_twist_angles(q: Quat) -> Vec3:
    """Return (swing1, swing2, twist) of a rotation, with swing2 within a quarter turn. Exact at gimbal lock too."""
    w, x, y, z = q
    half_sum, half_difference = math.atan2(x + z, w + y), math.atan2(x - z, w - y)
    plus, minus = math.hypot(w + y, x + z), math.hypot(w - y, x - z)
    if minus < 1e-12:
        half_difference = half_sum
    elif plus < 1e-12:
        half_sum = half_difference
    swing2 = 2 * math.atan2(plus, minus) - math.pi / 2
    return wrap(half_sum + half_difference), swing2, wrap(half_sum - half_difference)


def wrap(angle: float) -> float:
    """Return the same direction as an angle within half a turn of zero."""
    return math.remainder(angle, math.tau)


class Pose(Struct, frozen=True, array_like=True):
    """Where a frame lies in its parent. `a_from_b @ b_from_c` is `a_from_c`."""

    trn: Vec3 = ZERO
    rot: Quat = NO_ROTATION

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.apply(other.trn), multiply(self.rot, other.rot))

    def inverse(self) -> Pose:
        back = conjugate(self.rot)
        return Pose(scale(rotate(back, self.trn), -1.0), back)

    def apply(self, point: Vec3) -> Vec3:
        return add(self.trn, rotate(self.rot, point))

    def matrix(self) -> FloatArray:
        """Return the 4 by 4 matrix that acts on column vectors."""
        matrix = np.eye(4)
        matrix[:3, :3] = rotation_matrix(self.rot)
        matrix[:3, 3] = self.trn
        return matrix


IDENTITY = Pose()
