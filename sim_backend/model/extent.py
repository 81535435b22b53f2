"""Axis-aligned bounding boxes of shapes and bodies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from sim_backend.model.bodies import Body
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, Mesh, MeshShape, Sphere


def point_bounds(points: FloatArray) -> FloatArray:
    """Return the least and the greatest corner of the box round some points, shape (2, 3)."""
    return np.array([points.min(axis=0), points.max(axis=0)])


def geometry_bounds(geometry: Geometry, pose: Pose, meshes: Mapping[str, Mesh]) -> FloatArray:
    """Return the tight bounds of a geometry at `pose`, shape (2, 3): the least and the greatest corner."""
    axes = rotation_matrix(pose.rot)
    along = np.abs(axes[:, 2])
    match geometry:
        case MeshShape(mesh=key):
            return point_bounds(meshes[key].vertices @ axes.T + pose.trn)
        case Box(size=size):
            half = np.abs(axes) @ size / 2
        case Sphere(radius=radius):
            half = np.full(3, radius)
        case Capsule(radius=radius, height=height):
            half = along * height / 2 + radius
        case Cylinder(radius=radius, height=height):
            half = along * height / 2 + radius * np.sqrt(np.maximum(0.0, 1 - along**2))
    return np.array([pose.trn - half, pose.trn + half])


def bounds(placed: Iterable[tuple[Body, Pose]], meshes: Mapping[str, Mesh]) -> FloatArray:
    """Return the bounds of bodies at the given poses, shape (2, 3). A body without shapes counts as its origin."""
    corners: list[FloatArray] = []
    for body, pose in placed:
        corners += [geometry_bounds(shape.geometry, pose @ shape.pose, meshes) for shape in body.shapes]
        if not body.shapes:
            corners.append(np.array([pose.trn]))
    return point_bounds(np.concatenate(corners) if corners else np.zeros((1, 3)))
