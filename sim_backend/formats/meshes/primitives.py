"""Triangles for the simple shapes, for formats that have only meshes."""

from __future__ import annotations

import itertools

import numpy as np

from sim_backend.formats.meshes.solids import convex_hull
from sim_backend.model.shapes import Box, Capsule, Cylinder, Mesh, Sphere

_SEGMENTS = 32


def tessellated(shape: Box | Sphere | Cylinder | Capsule) -> Mesh:
    """Return a closed mesh whose vertices lie on the shape."""
    if isinstance(shape, Box):
        return convex_hull(np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * shape.size).mesh
    half = 0.0 if isinstance(shape, Sphere) else shape.height / 2
    if isinstance(shape, Cylinder):
        upper = np.array([[shape.radius, half]])
    else:
        latitudes = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)
        upper = shape.radius * np.column_stack([np.cos(latitudes), np.sin(latitudes)]) + (0, half)
    profile, angles = np.concatenate([upper, upper * (1, -1)]), np.arange(_SEGMENTS) * 2 * np.pi / _SEGMENTS
    rings = [np.column_stack([r * np.cos(angles), r * np.sin(angles), np.full(_SEGMENTS, z)]) for r, z in profile]
    return convex_hull(np.unique(np.concatenate(rings).round(12), axis=0)).mesh
