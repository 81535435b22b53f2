"""The distance from points to a shape, with the direction in which it grows. Routing uses it before anything runs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from sim_backend.model.pose import FloatArray
from sim_backend.model.shapes import Box, Cylinder, Geometry, Mesh, MeshShape, Sphere

Distances = tuple[FloatArray, FloatArray]
"""These are distances, negative inside a solid, shape (n,), and unit vectors that point away from it, shape (n, 3)."""
_BATCH = 64


def distances_to(geometry: Geometry, meshes: Mapping[str, Mesh], points: FloatArray, reach: float) -> Distances:
    """Return the distances of points that are given in a geometry's frame. One past `reach` may read infinite."""
    if isinstance(geometry, MeshShape):
        if not geometry.hulls:
            return _to_triangles(meshes[geometry.mesh], points, reach)
        return nearest([_to_hull(meshes[key], points, reach) for key in geometry.hulls])
    if isinstance(geometry, Box):
        distance, direction = _to_corner(np.abs(points) - np.divide(geometry.size, 2))
        return distance, direction * np.where(points < 0, -1.0, 1.0)
    half = 0.0 if isinstance(geometry, Sphere) else geometry.height / 2
    if isinstance(geometry, Cylinder):
        out, radial = _lengths_and_directions(points * (1, 1, 0))
        distance, way = _to_corner(np.column_stack([out - geometry.radius, np.abs(points[:, 2]) - half]))
        return distance, radial * way[:, :1] + np.outer(way[:, 1] * np.where(points[:, 2] < 0, -1, 1), (0, 0, 1))
    out, direction = _lengths_and_directions(points - np.outer(points[:, 2].clip(-half, half), (0, 0, 1)))
    return out - geometry.radius, direction


def nearest(parts: list[Distances]) -> Distances:
    """Return the distances to the union of several shapes."""
    distances, directions = np.array([it for it, _ in parts]), np.array([it for _, it in parts])
    rows = distances.argmin(axis=0), np.arange(distances.shape[1])
    return distances[rows], directions[rows]


def _lengths_and_directions(vectors: FloatArray) -> Distances:
    lengths = np.linalg.norm(vectors, axis=1)
    return lengths, np.where(lengths[:, None] > 0, vectors / lengths[:, None].clip(1e-300), np.eye(vectors.shape[1])[0])


def _to_corner(beyond: FloatArray) -> Distances:
    """Return the distances to the region in which every coordinate is negative."""
    outside, direction = _lengths_and_directions(beyond.clip(0))
    inward = np.eye(beyond.shape[1])[beyond.argmax(axis=1)]
    return np.where(outside > 0, outside, beyond.max(axis=1)), np.where(outside[:, None] > 0, direction, inward)


def _to_hull(mesh: Mesh, points: FloatArray, reach: float) -> Distances:
    """Return the height above the highest face, which beside a sharp edge is less than the true distance."""
    distance, direction = np.full(len(points), np.inf), np.zeros_like(points)
    near = np.flatnonzero(_within(points, points, mesh.vertices, reach))
    if len(near):
        corners = mesh.vertices[mesh.faces]
        areas, normals = _lengths_and_directions(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        whole = areas > 1e-9 * areas.max()
        normals, offsets = normals[whole], (corners[:, 0] * normals).sum(axis=1)[whole]
        for rows in np.array_split(near, len(near) * len(normals) // 2**20 + 1):
            heights = points[rows] @ normals.T - offsets
            distance[rows], direction[rows] = heights.max(axis=1), normals[heights.argmax(axis=1)]
    return distance, direction


def _within(low: FloatArray, high: FloatArray, points: FloatArray, reach: float) -> FloatArray:
    """Return which boxes come within `reach` of the box round some points."""
    return np.asarray(((low <= points.max(axis=0) + reach) & (high >= points.min(axis=0) - reach)).all(axis=1))


def _to_triangles(mesh: Mesh, points: FloatArray, reach: float) -> Distances:
    """Return distances that are never negative, since a concave mesh collides as a surface."""
    distance, direction = np.full(len(points), np.inf), np.zeros_like(points)
    corners = mesh.vertices[mesh.faces]
    corners = corners[_within(corners.min(axis=1), corners.max(axis=1), points, reach)]
    low, high = corners.min(axis=1), corners.max(axis=1)
    for start in range(0, len(points), _BATCH):
        batch = points[start : start + _BATCH]
        near = np.flatnonzero(_within(low, high, batch, reach))
        inside = (low[near] <= batch[:, None] + reach) & (high[near] >= batch[:, None] - reach)
        rows, columns = np.nonzero(inside.all(axis=2))
        lengths, ways = _from_triangles(corners[near[columns]], batch[rows])
        order = np.argsort(-lengths)  # Of the values that are assigned to one row, the last stays.
        distance[start + rows[order]], direction[start + rows[order]] = lengths[order], ways[order]
    return distance, direction


def _from_triangles(corners: FloatArray, points: FloatArray) -> Distances:
    """Return the distance of each point from its own triangle."""
    edges, offsets = np.roll(corners, -1, axis=1) - corners, points[:, None] - corners
    shares = ((offsets * edges).sum(axis=2) / (edges**2).sum(axis=2).clip(1e-300)).clip(0, 1)
    from_edges = offsets - shares[..., None] * edges
    gaps = from_edges[np.arange(len(points)), (from_edges**2).sum(axis=2).argmin(axis=1)]
    areas, normals = _lengths_and_directions(np.cross(edges[:, 0], edges[:, 1]))
    above = (areas > 0) & ((np.cross(edges, offsets) * normals[:, None]).sum(axis=2) >= 0).all(axis=1)
    heights = (offsets[:, 0] * normals).sum(axis=1, keepdims=True)
    return _lengths_and_directions(np.where(above[:, None], heights * normals, gaps))
