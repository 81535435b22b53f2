"""Vectors and quaternions as tuples, for kernels: they stay in registers, and nothing is allocated."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

from sim_backend.compiled import numba
from sim_backend.model.pose import Quat, Vec3

_Function = TypeVar("_Function", bound=Callable[..., Any])
LEAN = {"error_model": "numpy", "_nrt": False, "fastmath": {"contract", "arcp", "nsz"}}
"""Without numba's runtime, a kernel counts no references to its arrays, which halves its time and its compiling."""


def lean(function: _Function) -> _Function:
    """Compile a function that only kernels call, and that makes no arrays."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **LEAN)(function))


@lean
def get(array: Any) -> Vec3:
    return array[0], array[1], array[2]


@lean
def get_at(array: Any, start: int) -> Vec3:
    return array[start], array[start + 1], array[start + 2]


@lean
def get_row(array: Any, row: int) -> Vec3:
    return array[row, 0], array[row, 1], array[row, 2]


@lean
def get_quat(array: Any) -> Quat:
    return array[0], array[1], array[2], array[3]


@lean
def put(array: Any, v: Vec3) -> None:
    array[0], array[1], array[2] = v


@lean
def put_quat(array: Any, q: Quat) -> None:
    array[0], array[1], array[2], array[3] = q


@lean
def add(a: Vec3, b: Vec3) -> Vec3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@lean
def sub(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@lean
def scale(a: Vec3, factor: float) -> Vec3:
    return a[0] * factor, a[1] * factor, a[2] * factor


@lean
def plus(a: Vec3, b: Vec3, factor: float) -> Vec3:
    """Return `a` + `factor` · `b`."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@lean
def between(a: Vec3, b: Vec3, share: float) -> Vec3:
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2])


@lean
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@lean
def cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@lean
def norm(a: Vec3) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@lean
def basis(n: Vec3) -> tuple[Vec3, Vec3, Vec3]:
    """Return a unit vector, and two more at right angles to it and to each other."""
    side = (0.0, n[2], -n[1]) if abs(n[0]) < 0.7 else (-n[2], 0.0, n[0])
    side = scale(side, 1 / norm(side))
    return n, side, cross(n, side)


@lean
def product(a: Quat, b: Quat) -> Quat:
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@lean
def inverse(q: Quat) -> Quat:
    return q[0], -q[1], -q[2], -q[3]


@lean
def unit(q: Quat) -> Quat:
    factor = 1 / math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return q[0] * factor, q[1] * factor, q[2] * factor, q[3] * factor


@lean
def blend(a: Quat, b: Quat, share: float) -> Quat:
    keep = 1 - share
    return unit(
        (keep * a[0] + share * b[0], keep * a[1] + share * b[1], keep * a[2] + share * b[2], keep * a[3] + share * b[3])
    )


@lean
def beside(q: Quat, other: Quat) -> Quat:
    """Return whichever of a rotation's two quaternions is the nearer to `other`."""
    near = q[0] * other[0] + q[1] * other[1] + q[2] * other[2] + q[3] * other[3] >= 0
    return q if near else (-q[0], -q[1], -q[2], -q[3])


@lean
def axes_of(q: Quat) -> tuple[Vec3, Vec3, Vec3]:
    w, x, y, z = q
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        (2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    )


@lean
def turned(q: Quat, v: Vec3) -> Vec3:
    w, x, y, z = q
    a, b, c = 2 * (y * v[2] - z * v[1]), 2 * (z * v[0] - x * v[2]), 2 * (x * v[1] - y * v[0])
    return v[0] + w * a + y * c - z * b, v[1] + w * b + z * a - x * c, v[2] + w * c + x * b - y * a


@lean
def logarithm(q: Quat) -> Vec3:
    """Return axis times angle. The quaternion's sign counts, so the angle goes up to a whole turn."""
    square = q[1] * q[1] + q[2] * q[2] + q[3] * q[3]
    if square < 2e-3 and q[0] > 0:
        factor = 2 + square * (1 / 3 + square * (3 / 20 + square * (5 / 56)))
    else:
        sine = math.sqrt(square) + 1e-300
        factor = 2 * math.atan2(sine, q[0]) / sine
    return q[1] * factor, q[2] * factor, q[3] * factor


@lean
def exponential(v: Vec3) -> Quat:
    angle = norm(v) + 1e-300
    factor = math.sin(angle / 2) / angle
    return math.cos(angle / 2), v[0] * factor, v[1] * factor, v[2] * factor
