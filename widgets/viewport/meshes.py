"""Making a model's meshes fit to draw: normals, and coarser copies for when time is short."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.pose import FloatArray
from sim_backend.model.shapes import Mesh
from widgets.viewport.surfaces import Triangles

CREASE_ANGLE = math.radians(35)
_MOST_SMOOTHED_FACES = 24
"""A vertex with more faces than this is the hub of a fan, and comparing all pairs of them would take too long."""
_FEW_FACES = 600
"""A mesh with no more faces than this is not worth simplifying."""
_NEXT, _PREVIOUS = (1, 2, 0), (2, 0, 1)
"""These give the neighbours of each corner of a triangle."""


class ShadedMesh:
    """A mesh's normals and levels of detail, cached for as long as a model has the mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        self._coarse: dict[int, Triangles] = {}
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        self.box = (*((low + high) / 2).tolist(), *((high - low) / 2).tolist())
        """The box is the centre of the mesh's bounds, and then their half extents."""

    @cached_property
    def surface(self) -> Triangles:
        return creased(self._mesh)

    def within(self, tolerance: float) -> Triangles:
        """Return the surface without its details that are smaller than `tolerance` metres."""
        size = max(self.box[3:])
        if len(self._mesh.faces) <= _FEW_FACES or tolerance <= size / 1000 or not size:
            return self.surface
        level = math.floor(math.log2(min(tolerance, size / 4)))
        if level not in self._coarse:
            self._coarse[level] = coarsened(self.surface, 2.0**level)
        return self._coarse[level]


def _dot(first: FloatArray, second: FloatArray) -> FloatArray:
    """Here the components lie along the first axis, so that numpy's inner loops are long."""
    result: FloatArray = first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
    return result


def _unit(vectors: FloatArray) -> FloatArray:
    return vectors / np.maximum(np.sqrt(_dot(vectors, vectors)), 1e-300)


def _distinct(rows: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the first row of each kind, and each row's kind. This is several times quicker than `unique` by axis."""
    if rows.dtype.kind == "i":
        columns = np.ascontiguousarray(rows.T)
        columns -= columns.min(axis=1, keepdims=True)
        packed = np.ravel_multi_index(tuple(columns), tuple(columns.max(axis=1) + 1))
    else:
        packed = np.ascontiguousarray(rows).view(np.dtype((np.void, rows.itemsize * rows.shape[1])))
    _, first, kinds = np.unique(packed.ravel(), return_index=True, return_inverse=True)
    return first, kinds


def creased(mesh: Mesh) -> Triangles:
    """Shade a mesh smoothly, except across edges that are sharper than `CREASE_ANGLE`."""
    faces = np.ascontiguousarray(mesh.faces.T, np.intp)
    corners = mesh.vertices.T.take(faces, axis=1)  # The shape is (component, corner, face).
    edges = corners.take(_NEXT, axis=1) - corners
    areas = np.cross(edges[:, 0], edges[:, 1], axis=0)
    edges = _unit(edges)
    angles = np.arccos(np.clip(-_dot(edges, edges.take(_PREVIOUS, axis=1)), -1, 1))
    # Files repeat vertices, at every face or along texture seams, so corners are matched by where they are.
    places = _distinct(mesh.vertices + 0.0)[1].take(faces)
    normals, on_crease = _corner_normals(places.ravel(), np.tile(_unit(areas), 3), angles.ravel())
    vertex = faces.ravel()
    identity = (places.ravel() if mesh.uv is None else vertex).copy()
    if on_crease.size:
        sides = np.vstack([identity[on_crease], np.rint(normals[:, on_crease] * 500)]).astype(np.int32)
        identity[on_crease] = identity.max() + 1 + _distinct(sides.T)[1]
    corner_of = np.full(identity.max() + 1, -1)
    corner_of[identity] = np.arange(len(identity))
    used = corner_of >= 0
    chosen, new_faces = corner_of[used], (np.cumsum(used) - 1)[identity].reshape(3, -1).T.copy()
    core = mesh.vertices[vertex[chosen]]
    uv = np.zeros((len(core), 2)) if mesh.uv is None else mesh.uv[vertex[chosen]]
    solid = bool(_dot(areas, corners[:, 0]).sum() > 0) and _is_closed(places)
    return Triangles(core, np.zeros_like(core), normals.T[chosen], uv, new_faces, solid)


def _corner_normals(
    place: NDArray[np.intp], own: FloatArray, angles: FloatArray
) -> tuple[FloatArray, NDArray[np.intp]]:
    """Return each corner's normal, shape (3, corners), and the corners whose place may lie on a crease.

    A normal is the mean, weighted by angle, of the faces at that place which are within `CREASE_ANGLE` of its `own`.
    """
    weighted = own * angles
    normals = _unit(np.array([np.bincount(place, part) for part in weighted])).take(place, axis=1)
    # Faces that are all within half the angle of their mean are within the whole angle of each other.
    strays = np.bincount(place, _dot(normals, own) <= math.cos(CREASE_ANGLE / 2))
    on_crease = np.flatnonzero(strays[place])
    order = on_crease[np.argsort(place[on_crease], kind="stable")]
    counts = np.bincount(place[on_crease])
    starts = np.cumsum(counts) - counts
    own_rows, weighted_rows = own.T, weighted.T
    for count in set(counts[counts > 0].tolist()):
        fans = order[starts[counts == count, None] + np.arange(count)]
        peers = fans[:, :: math.ceil(count / _MOST_SMOOTHED_FACES)]
        alike = own_rows[fans] @ own_rows[peers].transpose(0, 2, 1) > math.cos(CREASE_ANGLE)
        normals.T[fans] = alike.astype(float) @ weighted_rows[peers]
    normals[:, on_crease] = _unit(normals[:, on_crease] + 1e-9 * own[:, on_crease])
    return normals, on_crease


def _is_closed(starts: NDArray[np.intp]) -> bool:
    """Return whether every edge is also run the other way. `starts` has the shape (corner, face)."""
    ends, count = starts.take(_NEXT, axis=0), starts.max() + 1
    return np.array_equal(np.sort(starts * count + ends, axis=None), np.sort(ends * count + starts, axis=None))


def coarsened(surface: Triangles, cell: float) -> Triangles:
    """Merge the vertices within each cell of a grid, and drop the faces that collapse. Sharp edges stay sharp."""
    _, cells = _distinct(np.floor((surface.core - surface.bounds[0]) / cell).astype(np.int32))
    # The outermost vertex stands for its cell. Their mean would sink thin trim into the surface that it lies on.
    order = np.lexsort((np.linalg.norm(surface.core - surface.bounds.mean(axis=0), axis=1), cells))
    outermost = surface.core[order[np.cumsum(np.bincount(cells)) - 1]]
    corners = cells[surface.faces]
    kept = surface.faces[(corners != np.roll(corners, 1, axis=1)).all(axis=1)].ravel()
    if not len(kept):
        return surface
    first, faces = _distinct(np.column_stack([cells[kept], np.rint(surface.normals[kept] * 3)]).astype(np.int32))
    old = kept[first]
    core, normals = outermost[cells[old]], surface.normals[old]
    return Triangles(core, surface.push[old], normals, surface.uv[old], faces.reshape(-1, 3), surface.closed)
