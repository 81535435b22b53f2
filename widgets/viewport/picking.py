"""Finding what a ray meets, among the very triangles that are drawn."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.pose import FloatArray
from sim_backend.model.rotations import matrices
from widgets.viewport import batches
from widgets.viewport.camera import Ray
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.surfaces import FINEST


class RayHit(NamedTuple):
    """Where a ray meets a body or the ground."""

    body: str
    """The body's path is empty for the ground."""
    distance: float
    point: FloatArray
    normal: FloatArray
    """The surface normal points to the side from which the ray came."""


def cast(graph: SceneGraph, ray: Ray, among: NDArray[np.bool_] | bool = True) -> RayHit | None:
    """Return the nearest body along the ray, or else the ground, which can only be met from above.

    `among` says which of the scene graph's parts count.
    """
    parts, placed, model = graph.parts, graph.placed, graph.model
    nearest, body = math.inf, ""
    normal = up = np.array(model.up_vector)
    if model.ground and ray.direction @ up < 0:
        # A floor that lies flush with the ground is drawn over it, so it must win here too.
        nearest = (ray.to_plane(model.ground.height * up, up) or math.inf) * (1 + 1e-6)

    axes = matrices(placed.poses[:, 3:])
    origins = np.einsum("nij,ni->nj", axes, ray.origin - placed.poses[:, :3])
    directions = np.einsum("nij,i->nj", axes, ray.direction)
    slopes = np.where(np.abs(directions) < 1e-12, 1e-12, directions)
    walls = np.array([(parts.middle + side * parts.half - origins) / slopes for side in (-1, 1)])
    enters, leaves = walls.min(axis=0).max(axis=1), walls.max(axis=0).min(axis=1)
    candidates = np.flatnonzero((enters <= leaves) & (leaves > 0) & placed.sane & among)
    for part in candidates[np.argsort(enters[candidates])].tolist():
        if enters[part] > nearest:
            break
        look = next(look for look, span in parts.groups.items() if span.start <= part < span.stop)
        surface = parts.surface(look, FINEST)
        row = parts.rows[part].astype(float)
        corners = surface.points(row[batches.SIZE], row[batches.ROUNDING])[surface.faces]
        distance, across = _to_triangles(Ray(origins[part], directions[part]), corners, both_sides=not surface.closed)
        if distance < nearest:
            nearest, body = distance, model.bodies[parts.body[part]].path
            normal = axes[part] @ across / np.linalg.norm(across)
    return RayHit(body, nearest, ray.at(nearest), normal) if nearest < math.inf else None


def _to_triangles(ray: Ray, corners: FloatArray, *, both_sides: bool) -> tuple[float, FloatArray]:
    """Solve `origin + t * direction = a + u * (b - a) + v * (c - a)` by Cramer's rule for the least t, and a normal."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    offset = ray.origin - corners[:, 0]
    normals, swept = np.cross(first, second), np.cross(offset, ray.direction)
    facing = -normals @ ray.direction
    with np.errstate(divide="ignore", invalid="ignore"):
        u = np.einsum("ij,ij->i", second, swept) / facing
        v = -np.einsum("ij,ij->i", first, swept) / facing
        t = np.einsum("ij,ij->i", offset, normals) / facing
        met = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9) & (t > 0) & (both_sides | (facing > 0))
    distances = np.where(met, t, math.inf)
    best = distances.argmin()
    return float(distances[best]), normals[best] * np.sign(facing[best])
