"""What is worked out from a mesh's triangles: their winding, convex hulls, and mass properties."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim_backend import progress
from sim_backend.formats.meshes.mass import MassProperties, mass_of_triangles
from sim_backend.formats.storage.cache import Arrays, cached
from sim_backend.model.pose import FloatArray
from sim_backend.model.shapes import Mesh

Indices = NDArray[np.integer[Any]]
MAX_PIECES = 48
_MOST_CORNERS = 4096
"""A hull with more vertices than this is reduced to its extreme points in `_DIRECTIONS` directions."""
_DIRECTIONS = 2000
_MOST_SHELLS = 3000
"""Up to this many shells are tested for nesting. With more, all follow the winding of the largest."""
_PIECE_TOLERANCE = 0.01
"""A convex piece may bridge a hollow of this depth, as a fraction of the mesh's diagonal."""


class Solid:
    """A mesh with its digest. Whatever is derived from it is worked out once, when first needed."""

    def __init__(self, mesh: Mesh) -> None:
        arrays = [array for array in (mesh.vertices, mesh.faces, mesh.uv) if array is not None]
        digest = hashlib.sha256(repr([array.shape for array in arrays]).encode())
        for array in arrays:
            array.flags.writeable = False
            digest.update(array.tobytes())
        self.mesh, self.key = mesh, digest.hexdigest()[:32]

    @cached_property
    def hull(self) -> Solid:
        def wrap() -> list[Solid]:
            progress.tell("Finding a convex hull", 0.9)
            return [convex_hull(self.mesh.vertices)]

        return self._disk_cached("hull", wrap)[0]

    @cached_property
    def pieces(self) -> list[Solid]:
        """Return a convex decomposition that covers the surface and leaves its larger hollows open."""
        return self._disk_cached("pieces", self._split)

    def _disk_cached(self, what: str, make: Callable[[], list[Solid]]) -> list[Solid]:
        def arrays() -> Arrays:
            made: Arrays = {}
            for index, solid in enumerate(make()):
                made[f"vertices{index}"], made[f"faces{index}"] = solid.mesh.vertices, solid.mesh.faces
            return made

        found = cached(f"{self.key}-{what}", arrays)
        return [Solid(Mesh(found[f"vertices{index}"], found[f"faces{index}"])) for index in range(len(found) // 2)]

    def _split(self) -> list[Solid]:
        triangles = self.mesh.vertices[self.mesh.faces]
        tolerance = _PIECE_TOLERANCE * float(np.linalg.norm(np.ptp(self.mesh.vertices, axis=0)))
        patches = [_Patch(triangles)]
        while len(patches) < MAX_PIECES and (worst := max(patches, key=lambda it: it.depth)).depth > tolerance:
            progress.tell("Splitting a concave mesh", len(patches) / MAX_PIECES)
            patches.remove(worst)
            patches += worst.halves()
        return [patch.hull for patch in patches]

    @cached_property
    def mass(self) -> tuple[MassProperties, bool]:
        """Return the mass properties at a density of 1, and whether they had to be taken from the hull."""
        points, faces = weld(self.mesh.vertices, self.mesh.faces)
        caps = _caps(points, faces)
        own = mass_of_triangles(np.concatenate([points[faces], caps]))
        if not len(caps) and own.possible:
            return own, False
        whole = mass_of_triangles(self.hull.mesh.vertices[self.hull.mesh.faces])
        return (own, False) if own.possible and 1e-4 < own.mass / whole.mass < 1.01 else (whole, True)


def weld(vertices: FloatArray, faces: Indices) -> tuple[FloatArray, Indices]:
    """Return the mesh with equal vertices merged, and unused ones dropped."""
    used = np.flatnonzero(np.bincount(faces.ravel(), minlength=len(vertices)))
    order = used[np.lexsort(vertices[used].T)]
    first = np.concatenate([[True], (vertices[order[1:]] != vertices[order[:-1]]).any(axis=1)])
    merged = np.zeros(len(vertices), dtype=np.int32)
    merged[order] = np.cumsum(first) - 1
    return vertices[order[first]], merged[faces]


def wound_outward(vertices: FloatArray, faces: Indices, *, is_welded: bool = False) -> Indices:
    """Return the faces, wound so that neighbours agree and the volume that they enclose is not negative."""
    points, welded = (vertices, faces) if is_welded else weld(vertices, faces)
    flip = _against_neighbours(welded)
    welded = np.where(flip[:, None], welded[:, ::-1], welded)
    caps = _caps(points, welded)
    corners = np.concatenate([points[welded], caps]) - points.mean(axis=0)
    volume = np.einsum("ij,ij", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6
    # A sheet, such as terrain, has no inside: it encloses nothing, or only with the help of a large cap.
    sheet = _area(caps) > 0.3 * _area(points[welded])
    flip ^= (volume < 0 and not sheet) if len(caps) else _inside_out(points, welded)
    return np.where(flip[:, None], faces[:, ::-1], faces)


def convex_hull(points: FloatArray) -> Solid:
    """Return the hull of any points. Where they are flat, it is given a little thickness."""
    from scipy.spatial import ConvexHull

    middle = points.mean(axis=0)
    size = max(float(np.ptp(points, axis=0).max()), 1e-6, 1e-6 * float(np.abs(middle).max()))
    for direction in np.linalg.eigh((points - middle).T @ (points - middle))[1].T:
        if np.ptp((points - middle) @ direction) < 1e-5 * size:
            points = np.concatenate([points - direction * 5e-5 * size, points + direction * 5e-5 * size])
    if len(points) > 8 * _MOST_CORNERS:  # Qhull takes very long over many points that are all on the hull.
        sample = points[np.random.default_rng(0).choice(len(points), _MOST_CORNERS, replace=False)]
        if len(ConvexHull((sample - middle) / size, qhull_options="QJ").vertices) > _MOST_CORNERS / 6:
            points = _outermost(points)
    hull = ConvexHull((points - middle) / size, qhull_options="QJ")
    if len(hull.vertices) > _MOST_CORNERS:
        points = _outermost(points[hull.vertices])
        hull = ConvexHull((points - middle) / size, qhull_options="QJ")
    corners = points[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = np.einsum("ij,ij->i", normals, hull.equations[:, :3]) < 0
    vertices, faces = weld(points, np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices))
    return Solid(Mesh(vertices, faces.astype(np.int32)))


def _outermost(points: FloatArray) -> FloatArray:
    """Return the points that lie furthest out along each axis, and along directions spread evenly over a sphere."""
    heights, turns = np.linspace(-1, 1, _DIRECTIONS), np.arange(_DIRECTIONS) * np.pi * (3 - np.sqrt(5))
    spread = np.stack([np.cos(turns), np.sin(turns)]) * np.sqrt(1 - heights**2)
    directions = np.concatenate([np.vstack([spread, heights]).T, np.eye(3), -np.eye(3)]).astype(np.float32)
    rounded = ((points - points.mean(axis=0)) / np.ptp(points, axis=0)).T.astype(np.float32, order="C")
    return points.take(np.unique([(direction @ rounded).argmax() for direction in directions]), axis=0)


def extruded(mesh: Mesh, up: FloatArray) -> Solid:
    """Return a sheet closed into a solid: walled along its edges, down to the plane through the origin, or lower."""
    points, faces = weld(mesh.vertices, mesh.faces)
    rim = _rim(faces)
    if not len(rim):
        return Solid(Mesh(points, faces.astype(np.int32)))
    heights = points @ up
    floor = points - np.outer(heights - min(0.0, heights.min() - 0.001 * np.ptp(points, axis=0).max()), up)
    a, b, count = rim[:, 0], rim[:, 1], len(points)
    walls = [np.stack([b, a, a + count], axis=1), np.stack([b, a + count, b + count], axis=1)]
    vertices = np.concatenate([points, floor])
    closed = wound_outward(vertices, np.concatenate([faces, faces[:, ::-1] + count, *walls]))
    return Solid(Mesh(vertices, closed.astype(np.int32)))


class _Patch:
    """Some of a mesh's triangles, with their hull and the depth of the deepest hollow that it bridges."""

    def __init__(self, triangles: FloatArray) -> None:
        self._triangles = triangles
        self.hull = convex_hull(triangles.reshape(-1, 3))
        sample = triangles[:: len(triangles) // 200 + 1]
        facets = self.hull.mesh.vertices[self.hull.mesh.faces]
        facets = facets[:: len(facets) // 5000 + 1]
        outward = _normals(facets)
        room = np.einsum("ij,ij->i", outward, facets[:, 0]) - sample.mean(axis=1) @ outward.T
        facing = _normals(sample) @ outward.T
        reach = np.where(facing > 1e-6, room / np.maximum(facing, 1e-6), np.inf).min(axis=1)
        self.depth = float(reach[np.isfinite(reach)].max(initial=0.0)) if len(triangles) > 1 else 0.0

    def halves(self) -> list[_Patch]:
        middles = self._triangles.mean(axis=1)
        along = middles[:, np.ptp(middles, axis=0).argmax()]
        low = along < (along.min() + along.max()) / 2
        if not low.any():
            low[0] = True
        return [_Patch(self._triangles[low]), _Patch(self._triangles[~low])]


def _crosses(triangles: FloatArray) -> FloatArray:
    return np.asarray(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), dtype=float)


def _normals(triangles: FloatArray) -> FloatArray:
    crosses = _crosses(triangles)
    return np.asarray(crosses / np.maximum(np.linalg.norm(crosses, axis=1, keepdims=True), 1e-300))


def _area(triangles: FloatArray) -> float:
    return float(np.linalg.norm(_crosses(triangles), axis=1).sum() / 2)


def _edges(faces: Indices) -> tuple[Indices, Indices]:
    """Return a number for each side of each face, equal where two join the same vertices, and which way each runs."""
    start, end = faces.astype(np.int64).ravel(), np.roll(faces, -1, axis=1).astype(np.int64).ravel()
    return np.minimum(start, end) << 32 | np.maximum(start, end), np.sign(end - start)


def _components(count: int, a: Indices, b: Indices) -> Indices:
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    return np.asarray(connected_components(coo_matrix((np.ones(len(a)), (a, b)), (count, count)), directed=False)[1])


def _against_neighbours(faces: Indices) -> NDArray[np.bool_]:
    """Return which faces are wound against most of their shell."""
    keys, ways = _edges(faces)
    order = np.argsort(keys, kind="stable")
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = order[starts[counts == 2]], order[starts[counts == 2] + 1]
    clash, count = ways[one] * ways[other] > 0, len(faces)
    if not clash.any():
        return np.zeros(count, dtype=bool)
    # Each face has two nodes, as it is and flipped. A shell falls into two components, one for each way to wind it.
    a, b = one // 3, other // 3
    labels = _components(2 * count, np.r_[a, a + count], np.r_[b + count * clash, b + count * ~clash])
    votes = np.bincount(labels[:count], minlength=2 * count) * 2 * count + np.arange(2 * count)
    return np.asarray(votes[labels[count:]] > votes[labels[:count]])


def _inside_out(points: FloatArray, faces: Indices) -> NDArray[np.bool_]:
    """Return which faces of a closed mesh face inward. A shell inside another follows that one, and may be a cavity."""
    shell_of_point = _components(len(points), faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    shell, corners = shell_of_point[faces[:, 0]], points[faces] - points.mean(axis=0)
    volumes = np.bincount(shell, np.einsum("ij,ij->i", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])))
    outermost = np.full(len(volumes), np.abs(volumes).argmax())
    if volumes.min() < 0 < volumes.max() and len(volumes) <= _MOST_SHELLS:
        low, high = np.full((len(volumes), 3), np.inf), np.full((len(volumes), 3), -np.inf)
        np.minimum.at(low, shell_of_point, points)
        np.maximum.at(high, shell_of_point, points)
        for index in range(len(volumes)):
            around = ((low <= low[index]) & (high >= high[index])).all(axis=1)
            outermost[index] = np.where(around, np.abs(volumes), -1).argmax()
    return np.asarray(volumes[outermost][shell] < 0)


def _rim(faces: Indices) -> Indices:
    """Return the directed edges that no face runs back along, shape (n, 2)."""
    keys, ways = _edges(faces)
    unique, inverse = np.unique(keys, return_inverse=True)
    balance = np.bincount(inverse, ways).astype(np.int64)
    ends = np.stack([unique >> 32, unique & 0xFFFFFFFF], axis=1)
    return np.repeat(np.where((balance > 0)[:, None], ends, ends[:, ::-1]), np.abs(balance), axis=0)


def _caps(points: FloatArray, faces: Indices) -> FloatArray:
    """Return triangles that close each hole, as a fan about the middle of its rim."""
    rim = _rim(faces)
    if not len(rim):
        return np.zeros((0, 3, 3))
    hole = np.unique(_components(len(points), rim[:, 0], rim[:, 1])[rim[:, 0]], return_inverse=True)[1]
    middles = np.stack([np.bincount(hole, column) for column in points[rim[:, 0]].T], axis=1)
    return np.stack([points[rim[:, 1]], points[rim[:, 0]], (middles / np.bincount(hole)[:, None])[hole]], axis=1)
