"""Making a model's meshes fit to draw: normals, and coarser copies for when time is short."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.pose import FloatArray
from sim_backend.model.shapes import Mesh
from widgets.viewport.surfaces import Triangles, area_vectors

CREASE_ANGLE = math.radians(35)
_MOST_SMOOTHED_FACES = 24
"""A vertex with more faces than this is the hub of a fan, and comparing all pairs of them would take too long."""
_FEW_FACES = 600
"""A mesh with no more faces than this is not worth simplifying."""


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


def _unit(vectors: FloatArray) -> FloatArray:
    result: FloatArray = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)
    return result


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
    corners = mesh.vertices[mesh.faces]
    own = np.repeat(_unit(area_vectors(corners)), 3, axis=0)
    edges = _unit(np.roll(corners, -1, axis=1) - corners)
    angles = np.arccos(np.clip(-np.einsum("fci,fci->fc", edges, np.roll(edges, 1, axis=1)), -1, 1))
    weighted = own * angles.reshape(-1, 1)
    vertex = mesh.faces.ravel()
    # Files repeat vertices, at every face or along texture seams, so corners are matched by where they are.
    place = _distinct(mesh.vertices + 0.0)[1][vertex]
    order = np.argsort(place, kind="stable")
    counts = np.bincount(place)
    starts = np.cumsum(counts) - counts
    normals = own.copy()
    limit = math.cos(CREASE_ANGLE)
    for count in set(counts[counts > 1].tolist()):
        fans = order[starts[counts == count, None] + np.arange(count)]
        peers = fans[:, :: math.ceil(count / _MOST_SMOOTHED_FACES)]
        alike = own[fans] @ own[peers].transpose(0, 2, 1) > limit
        normals[fans] = _unit(alike @ weighted[peers] + 1e-9 * own[fans])
    identity = place if mesh.uv is None else vertex
    first, faces = _distinct(np.column_stack([identity, np.rint(normals * 500)]).astype(np.int32))
    core = mesh.vertices[vertex[first]]
    uv = np.zeros((len(core), 2)) if mesh.uv is None else mesh.uv[vertex[first]]
    return Triangles(core, np.zeros_like(core), normals[first], uv, faces.reshape(-1, 3), _is_solid(place, corners))


def _is_solid(place: NDArray[np.intp], corners: FloatArray) -> bool:
    """Return whether every edge is also run the other way, and the faces look outwards."""
    starts = place.reshape(-1, 3)
    ends = np.roll(starts, 1, axis=1)
    forwards, backwards = (np.sort((a * (place.max() + 1) + b).ravel()) for a, b in ((starts, ends), (ends, starts)))
    volume = float(np.einsum("ij,ij", area_vectors(corners), corners[:, 0])) / 6
    return np.array_equal(forwards, backwards) and volume > 0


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
