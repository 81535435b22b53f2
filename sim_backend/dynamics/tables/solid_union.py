"""Divides the union of a body's solids among them, so that a volume or a surface that they share counts once.

The largest solid keeps all of its volume, and each further one keeps what lies outside the larger ones. A solid's
surface is exposed where no other solid covers it.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sim_backend.model.pose import FloatArray, Pose, rotation_matrix
from sim_backend.model.shapes import Mesh

if TYPE_CHECKING:
    from manifold3d import Manifold

_NEGLIGIBLE = 1e-6
"""An overlap or a remainder of less than this share of a solid's volume is an error of rounding."""
_MARGIN = 1e-9
"""Solids are scaled by this share before they cut another, so that a face that two share goes to the larger."""
_MOST_TRIANGLES, _COARSENING = 5000, 2e-3
"""A mesh with more triangles is simplified to within this share of its volume over its area, to keep steps quick."""


class PlacedSolid(NamedTuple):
    corners: FloatArray
    """These are its triangles in its own frame, shape (n, 3, 3)."""
    pose: Pose
    convex: bool


class Portion(NamedTuple):
    """What a solid adds to the union, as triangles in the solid's own frame, shape (n, 3, 3)."""

    closed: FloatArray
    """These enclose the volume that it keeps. There are none if it is buried."""
    exposed: FloatArray
    """These are its part of the union's surface."""


@functools.lru_cache(256)
def outer_shells(mesh: Mesh) -> tuple[Mesh, ...]:
    """Return the connected surfaces of a closed mesh, without those of its sealed cavities. An open mesh has none."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    if not (whole := _closed(mesh.vertices, mesh.faces)):
        return ()
    if whole.num_tri() > _MOST_TRIANGLES:
        whole = whole.simplify(_COARSENING * whole.volume() / whole.surface_area())
    merged = whole.to_mesh64()
    vertices, faces = np.array(merged.vert_properties), np.array(merged.tri_verts, dtype=np.int32)
    edges = coo_matrix((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, axis=1).ravel())), (len(vertices),) * 2)
    shell_of = connected_components(edges, directed=False)[1][faces[:, 0]]
    volumes = np.bincount(shell_of, np.linalg.det(vertices[faces]))
    return tuple(Mesh(vertices, faces[shell_of == it]) for it in np.flatnonzero(volumes > 0))


def portions(solids: Sequence[PlacedSolid]) -> list[Portion | None]:
    """Return each solid's portion of the union, or None for one that overlaps no other."""
    found: list[Portion | None] = [None] * len(solids)
    if len(solids) < 2:
        return found
    near = _neighbours(solids)
    volumes = np.array([np.linalg.det(it.corners).sum() / 6 for it in solids])
    # Single precision keeps solids of equal volume in their written order.
    order = [it for it in np.argsort(-volumes.astype(np.float32), kind="stable").tolist() if near[it]]
    manifolds = {index: _manifold(solids[index]) for index in order}
    larger, kept = dict[int, "Manifold"](), dict[int, "Manifold"]()
    for index in order:
        rest = _without(manifolds[index], [larger[it] for it in near[index] if it in larger])
        if rest.volume() > _NEGLIGIBLE * volumes[index]:
            kept[index], larger[index] = rest, _scaled(manifolds[index], 1 + _MARGIN)
        else:
            found[index] = Portion(np.zeros((0, 3, 3)), np.zeros((0, 3, 3)))
    smaller = dict[int, "Manifold"]()
    for index, rest in reversed(kept.items()):
        whole, others = manifolds[index], [it for it in near[index] if it in smaller]
        outer, least = _without(rest, [smaller[it] for it in others]), volumes[[index, *others]].min()
        if whole.volume() - outer.volume() > _NEGLIGIBLE * least:
            pose = solids[index].pose
            found[index] = Portion(_triangles(rest, pose), _triangles(outer, pose, whole.original_id()))
        smaller[index] = _scaled(whole, 1 - _MARGIN)
    return found


def _neighbours(solids: Sequence[PlacedSolid]) -> list[list[int]]:
    """Return for each solid the others whose bounding boxes overlap its own. Boxes that only touch do not."""
    points = [_placed(it.corners.reshape(-1, 3), it.pose) for it in solids]
    low, high = np.array([it.min(axis=0) for it in points]), np.array([it.max(axis=0) for it in points])
    near = ~np.eye(len(solids), dtype=bool)
    for lows, highs in zip(low.T, (high - _NEGLIGIBLE * (high - low)).T, strict=True):
        near &= (lows[:, None] < highs) & (lows < highs[:, None])
    return [np.flatnonzero(it).tolist() for it in near]


def _placed(points: FloatArray, pose: Pose) -> FloatArray:
    return points @ rotation_matrix(pose.rot).T + pose.trn


def _manifold(solid: PlacedSolid) -> Manifold:
    """Return a solid in its body's frame. A mesh that is not closed has no inside, so its convex hull stands for it."""
    from manifold3d import MIN_RELATIVE_PRECISION, Manifold

    points = _placed(solid.corners.reshape(-1, 3), solid.pose)
    closed = None if solid.convex else _closed(points, np.arange(len(points)).reshape(-1, 3))
    return (closed or Manifold.hull_points(points)).with_precision(MIN_RELATIVE_PRECISION).as_original()


def _closed(vertices: FloatArray, faces: np.ndarray) -> Manifold | None:
    """Return the solid that these triangles enclose once equal vertices are merged, or None if they leave a gap."""
    from manifold3d import Manifold, ManifoldError, Mesh64

    try:
        return Manifold(Mesh64(np.ascontiguousarray(vertices, float), faces.astype(np.uint64, order="C")).merge())
    except ManifoldError:
        return None


def _scaled(solid: Manifold, factor: float) -> Manifold:
    middle = np.asarray(solid.to_mesh64().vert_properties).mean(axis=0)
    return solid.transform(np.column_stack([factor * np.eye(3), (1 - factor) * middle]))


def _without(solid: Manifold, others: Sequence[Manifold]) -> Manifold:
    for other in others:
        solid = solid - other
        solid.status()  # This evaluates it now. Otherwise the others would first be joined, which is slower.
    return solid


def _triangles(solid: Manifold, pose: Pose, original: int | None = None) -> FloatArray:
    """Return a solid's triangles in the frame `pose`: all, or those that come from one original solid."""
    mesh = solid.to_mesh64()
    faces = np.asarray(mesh.tri_verts)
    if original is not None and len(faces):
        faces = faces[np.repeat(mesh.run_original_id, np.diff(mesh.run_index).astype(int) // 3) == original]
    return _placed(np.asarray(mesh.vert_properties)[faces], pose.inverse())
