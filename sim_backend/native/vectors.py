"""Vectors and quaternions (`w x y z`) as tuples, for kernels: they stay in registers, and nothing is allocated."""

from __future__ import annotations

import math

from sim_backend.model.pose import Mat3, Quat, Vec3
from sim_backend.native.kernels import inlined
from sim_backend.native.layout import Table

Vec6 = tuple[float, float, float, float, float, float]
ZERO6: Vec6 = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@inlined
def clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@inlined
def wrap(angle: float) -> float:
    """Return the same direction as an angle within half a turn of zero."""
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@inlined
def add(a: Vec3, b: Vec3) -> Vec3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def sub(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scale(a: Vec3, factor: float) -> Vec3:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def negated(a: Vec3) -> Vec3:
    return -a[0], -a[1], -a[2]


@inlined
def plus(a: Vec3, b: Vec3, factor: float) -> Vec3:
    """Return `a` + `factor` · `b`."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def between(a: Vec3, b: Vec3, share: float) -> Vec3:
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2])


@inlined
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def norm(a: Vec3) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@inlined
def normalised(a: Vec3) -> Vec3:
    """Return a vector scaled to length 1. The zero vector stays zero."""
    return scale(a, 1 / (norm(a) + 1e-300))


@inlined
def across(a: Vec3, direction: Vec3) -> Vec3:
    """Return the part of a vector at right angles to a unit vector."""
    return plus(a, direction, -dot(a, direction))


@inlined
def lowest(a: Vec3, b: Vec3) -> Vec3:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


@inlined
def highest(a: Vec3, b: Vec3) -> Vec3:
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])


@inlined
def magnitudes(a: Vec3) -> Vec3:
    return abs(a[0]), abs(a[1]), abs(a[2])


@inlined
def basis(n: Vec3) -> Mat3:
    """Return a unit vector, and two more at right angles to it and to each other."""
    side = (0.0, n[2], -n[1]) if abs(n[0]) < 0.7 else (-n[2], 0.0, n[0])
    side = scale(side, 1 / norm(side))
    return n, side, cross(n, side)


@inlined
def components(axes: Mat3, v: Vec3) -> Vec3:
    """Return a vector's components along three axes. For a matrix given by its rows, that is the product."""
    return dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)


@inlined
def combined(axes: Mat3, v: Vec3) -> Vec3:
    """Return the vector that has the components `v` along three axes."""
    return plus(plus(scale(axes[0], v[0]), axes[1], v[1]), axes[2], v[2])


@inlined
def product(a: Quat, b: Quat) -> Quat:
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@inlined
def inverse(q: Quat) -> Quat:
    return q[0], -q[1], -q[2], -q[3]


@inlined
def unit(q: Quat) -> Quat:
    factor = 1 / math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return q[0] * factor, q[1] * factor, q[2] * factor, q[3] * factor


@inlined
def blend(a: Quat, b: Quat, share: float) -> Quat:
    keep = 1 - share
    return unit(
        (keep * a[0] + share * b[0], keep * a[1] + share * b[1], keep * a[2] + share * b[2], keep * a[3] + share * b[3])
    )


@inlined
def beside(q: Quat, other: Quat) -> Quat:
    """Return whichever of a rotation's two quaternions is the nearer to `other`."""
    near = q[0] * other[0] + q[1] * other[1] + q[2] * other[2] + q[3] * other[3] >= 0
    return q if near else (-q[0], -q[1], -q[2], -q[3])


@inlined
def axes_of(q: Quat) -> Mat3:
    """Return the directions of a frame's x, y and z."""
    w, x, y, z = q
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        (2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        (2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    )


@inlined
def rotated(q: Quat, v: Vec3) -> Vec3:
    w, x, y, z = q
    a, b, c = 2 * (y * v[2] - z * v[1]), 2 * (z * v[0] - x * v[2]), 2 * (x * v[1] - y * v[0])
    return v[0] + w * a + y * c - z * b, v[1] + w * b + z * a - x * c, v[2] + w * c + x * b - y * a


@inlined
def logarithm(q: Quat) -> Vec3:
    """Return axis times angle. The quaternion's sign counts, so the angle goes up to a whole turn."""
    square = q[1] * q[1] + q[2] * q[2] + q[3] * q[3]
    if square < 2e-3 and q[0] > 0:
        factor = 2 + square * (1 / 3 + square * (3 / 20 + square * (5 / 56)))
    else:
        sine = math.sqrt(square) + 1e-300
        factor = 2 * math.atan2(sine, q[0]) / sine
    return q[1] * factor, q[2] * factor, q[3] * factor


@inlined
def rotation_vector(q: Quat) -> Vec3:
    """Return axis times angle, the shorter way round."""
    return logarithm(beside(q, (1.0, 0.0, 0.0, 0.0)))


@inlined
def exponential(v: Vec3) -> Quat:
    """Return the rotation whose axis times angle is `v`."""
    square = dot(v, v) / 4
    if square < 2.5e-3:
        cosine = 1 - square * (1 / 2 - square * (1 / 24 - square * (1 / 720 - square * (1 / 40320))))
        factor = 0.5 - square * (1 / 12 - square * (1 / 240 - square * (1 / 10080 - square * (1 / 725760))))
    else:
        half = math.sqrt(square)
        cosine, factor = math.cos(half), math.sin(half) / (2 * half)
    return cosine, v[0] * factor, v[1] * factor, v[2] * factor


@inlined
def stacked(a: Vec3, b: Vec3) -> Vec6:
    return a[0], a[1], a[2], b[0], b[1], b[2]


@inlined
def linear(v: Vec6) -> Vec3:
    return v[0], v[1], v[2]


@inlined
def angular(v: Vec6) -> Vec3:
    return v[3], v[4], v[5]


@inlined
def dot6(a: Vec6, b: Vec6) -> float:
    return (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])


@inlined
def scale6(a: Vec6, f: float) -> Vec6:
    return a[0] * f, a[1] * f, a[2] * f, a[3] * f, a[4] * f, a[5] * f


@inlined
def plus6(a: Vec6, b: Vec6, f: float) -> Vec6:
    """Return `a` + `f` · `b`."""
    return a[0] + f * b[0], a[1] + f * b[1], a[2] + f * b[2], a[3] + f * b[3], a[4] + f * b[4], a[5] + f * b[5]


@inlined
def load6(reals: Table, at: int) -> Vec6:
    return reals[at], reals[at + 1], reals[at + 2], reals[at + 3], reals[at + 4], reals[at + 5]


@inlined
def store6(reals: Table, at: int, v: Vec6) -> None:
    reals[at], reals[at + 1], reals[at + 2], reals[at + 3], reals[at + 4], reals[at + 5] = v


@inlined
def accumulate6(reals: Table, at: int, v: Vec6, factor: float) -> None:
    store6(reals, at, plus6(load6(reals, at), v, factor))
