"""Finding a part's bores and shafts among its faces.

A face's vertices lie on its true surface, so a cylinder is fitted to them. That also finds the cylinders which a file
writes as spline surfaces.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from sim_backend.formats.meshes.readers.submeshes import Indices
from sim_backend.model.pose import FloatArray, vec3
from sim_backend.model.shapes import CylindricalFace

_ROUNDNESS = 2e-3
"""The vertices of a cylinder lie this near to it, as a fraction of its radius."""
_LEAST_ARC = math.radians(170)
"""A cylinder that goes less far round is a fillet."""


class _Arc(NamedTuple):
    """A face that is part of a cylinder. `point` is the foot of the origin on its axis."""

    point: FloatArray
    axis: FloatArray
    radius: float
    low: float
    high: float
    area: float
    bore: bool


def find_cylinders(
    vertices: FloatArray, triangles: Indices, face_of_triangle: Indices, surfaces: list[Any]
) -> tuple[CylindricalFace, ...]:
    """Return the cylinders of a part. `surfaces` has OpenCASCADE's record of each face, or None for a spline."""
    order = np.argsort(face_of_triangle, kind="stable")
    merged: list[_Arc] = []
    for group in np.split(order, np.flatnonzero(np.diff(face_of_triangle[order])) + 1):
        face = int(face_of_triangle[group[0]])
        surface = surfaces[face] if face < len(surfaces) else None
        if (not surface or surface["type"] == "cylinder") and (arc := _fitted(vertices[triangles[group]], surface)):
            _merge(merged, arc)
    return tuple(
        CylindricalFace(
            vec3(it.point + it.axis * (it.low + it.high) / 2), vec3(it.axis), it.radius, it.high - it.low, it.bore
        )
        for it in merged
        if it.area > _LEAST_ARC * it.radius * (it.high - it.low)
    )


def _fitted(corners: FloatArray, surface: Any) -> _Arc | None:
    crosses = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    points = corners.reshape(-1, 3)
    if surface:
        centre, axis, radius = np.array(surface["origin"]), np.array(surface["axis"]), float(surface["radius"])
    elif len(corners) >= 6 and (fit := _fit(points, crosses)):
        centre, axis, radius = fit
    else:
        return None
    axis = axis * np.sign(axis[np.abs(axis).round(6).argmax()]) + 0.0
    heights = points @ axis
    outward = np.einsum("ij,ij", crosses, corners.mean(axis=1) - centre)
    area = float(np.linalg.norm(crosses, axis=1).sum() / 2)
    low, high = float(heights.min()), float(heights.max())
    return _Arc(centre - axis * (centre @ axis), axis, radius, low, high, area, bool(outward < 0))


def _fit(points: FloatArray, crosses: FloatArray) -> tuple[FloatArray, FloatArray, float] | None:
    """Return a point on the axis, its direction and the radius, if the points lie on a cylinder."""
    spreads, frame = np.linalg.eigh(crosses.T @ crosses)  # Every normal of a cylinder is square to its axis.
    if not spreads[1] > 1e-3 * spreads[2] or spreads[0] > 0.01 * spreads[1]:
        return None
    middle, size = points.mean(axis=0), float(np.ptp(points, axis=0).max())
    axis, first, second = frame.T
    for _ in range(3):
        # A circle about (a + c·h, b + d·h) is linear in its unknowns, to first order in the tilt (c, d).
        x, y, h = ((points - middle) @ it / size for it in (first, second, axis))
        columns = np.column_stack([2 * x, 2 * y, 2 * x * h, 2 * y * h, np.ones(len(x))])
        a, b, c, d, _ = np.linalg.lstsq(columns, x * x + y * y, rcond=None)[0]
        middle, axis = middle + size * (a * first + b * second), axis + c * first + d * second
        axis = axis / np.linalg.norm(axis)
        first = np.cross(second, axis) / np.linalg.norm(np.cross(second, axis))
        second = np.cross(axis, first)
    radii = np.linalg.norm(np.cross(points - middle, axis), axis=1)
    return (middle, axis, float(radii.mean())) if np.ptp(radii) < 2 * _ROUNDNESS * radii.mean() else None


def _merge(merged: list[_Arc], arc: _Arc) -> None:
    """Add an arc to those of the same cylinder that it touches. CAD programs split a bore into two or more faces."""
    slack = 5 * _ROUNDNESS * arc.radius
    for index in reversed(range(len(merged))):
        other = merged[index]
        if other.bore != arc.bore or abs(other.radius - arc.radius) > slack or abs(other.axis @ arc.axis) < 1 - 1e-6:
            continue
        ends = [other.point + other.axis * it for it in (other.low, other.high)]
        low, high = sorted(float(it @ arc.axis) for it in ends)
        off_axis = np.linalg.norm(np.cross(ends[0] - arc.point, arc.axis))
        if off_axis < slack and low < arc.high + slack and arc.low < high + slack:
            arc = arc._replace(low=min(arc.low, low), high=max(arc.high, high), area=arc.area + other.area)
            del merged[index]
    merged.append(arc)
