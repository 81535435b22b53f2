"""Where a ray enters each kind of solid, in the solid's frame.

A ray is `origin + t × direction`, with a unit direction. Each function returns t, which is negative if the entry lies
behind the origin, and infinite for a miss.
"""

from __future__ import annotations

import math

from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined
from sim_backend.native.layout import Row
from sim_backend.native.vectors import cross, dot, sub

_OVERLAP = 1e-9
"""Triangles are widened by this fraction, so that no ray slips between two that share an edge."""


@inlined
def reciprocals(direction: Vec3) -> Vec3:
    """Return 1 over each component. For a zero it is finite, since infinity times a distance of zero would be NaN."""
    x, y, z = direction
    return (
        1 / (x if abs(x) > 1e-200 else 1e-200),
        1 / (y if abs(y) > 1e-200 else 1e-200),
        1 / (z if abs(z) > 1e-200 else 1e-200),
    )


@inlined
def _slab(low: float, high: float, origin: float, inverse: float) -> tuple[float, float]:
    first, second = (low - origin) * inverse, (high - origin) * inverse
    return (first, second) if inverse > 0 else (second, first)


@inlined
def _most(a: float, b: float) -> float:
    """Unlike `max`, this is one instruction, since it does not look out for NaN."""
    return a if a > b else b


@inlined
def _least(a: float, b: float) -> float:
    return a if a < b else b


@inlined
def through_bounds(low: Vec3, high: Vec3, origin: Vec3, inverse: Vec3, start: float) -> float:
    """Return where a ray enters an axis-aligned box that it has not left before `start`."""
    x, x_out = _slab(low[0], high[0], origin[0], inverse[0])
    y, y_out = _slab(low[1], high[1], origin[1], inverse[1])
    z, z_out = _slab(low[2], high[2], origin[2], inverse[2])
    entry = _most(_most(x, y), z)
    return entry if _most(entry, start) <= _least(_least(x_out, y_out), z_out) else math.inf


@inlined
def into_box(half: Vec3, origin: Vec3, direction: Vec3) -> float:
    return through_bounds((-half[0], -half[1], -half[2]), half, origin, reciprocals(direction), -math.inf)


@inlined
def _into_sphere(radius: float, origin: Vec3, direction: Vec3) -> float:
    """The cross product gives the distance of the closest approach without cancellation, however far off the ray is."""
    aside = cross(origin, direction)
    square = radius * radius - dot(aside, aside)
    return -dot(origin, direction) - math.sqrt(square) if square >= 0 else math.inf


@inlined
def _through_tube(radius: float, origin: Vec3, direction: Vec3) -> tuple[float, float]:
    """Return where a ray enters and leaves an endless cylinder along z."""
    across = direction[0] * direction[0] + direction[1] * direction[1]
    if across < 1e-24:
        inside = origin[0] * origin[0] + origin[1] * origin[1] <= radius * radius
        return (-math.inf, math.inf) if inside else (math.inf, -math.inf)
    aside = origin[0] * direction[1] - origin[1] * direction[0]
    square = across * radius * radius - aside * aside
    if square < 0:
        return math.inf, -math.inf
    along, root = origin[0] * direction[0] + origin[1] * direction[1], math.sqrt(square)
    return (-along - root) / across, (root - along) / across


@inlined
def into_cylinder(size: Vec3, origin: Vec3, direction: Vec3) -> float:
    side, side_out = _through_tube(size[0], origin, direction)
    cap, cap_out = _slab(-size[2], size[2], origin[2], reciprocals(direction)[2])
    entry = _most(side, cap)
    return entry if entry <= _least(side_out, cap_out) else math.inf


@inlined
def into_capsule(size: Vec3, origin: Vec3, direction: Vec3) -> float:
    side = _through_tube(size[0], origin, direction)[0]
    if side == math.inf:
        return side
    height = origin[2] + side * direction[2]
    if abs(height) <= size[2]:
        return side
    return _into_sphere(size[0], sub(origin, (0.0, 0.0, math.copysign(size[2], height))), direction)


@inlined
def through_triangle(triangle: Row, origin: Vec3, direction: Vec3) -> tuple[float, float, float, bool]:
    """Return t, the hit's shares of the two edges, and whether it is on the front. This is Möller–Trumbore."""
    first, second, offset = triangle.first_edge, triangle.second_edge, sub(origin, triangle.corner)
    p, q = cross(direction, second), cross(offset, first)
    determinant = dot(first, p)
    factor = 1 / determinant
    u, v = dot(offset, p) * factor, dot(direction, q) * factor
    within = (u >= -_OVERLAP) & (v >= -_OVERLAP) & (u + v <= 1 + _OVERLAP)
    return dot(second, q) * factor if within else math.inf, u, v, determinant > 0
