"""How deep bodies lie in one another as they stand, by pybullet's distances.

The solver's own search follows a normal from step to step, and is made for shapes that rest or are about to meet. For a
pose that was written or placed by hand, pybullet finds the true depth of an overlap however deep it is.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from sim_backend.collision.shapes import leaf_order, pieces_of
from sim_backend.model.extent import geometry_bounds
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, scale, unit_quat, vec3
from sim_backend.model.rotations import matrices
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, Mesh, MeshShape, Sphere
from sim_backend.streams import silenced

_CHUNK = 2048
"""A concave mesh goes to pybullet in parts of this many triangles, which every system's build takes in one call."""
Piece = Geometry | Mesh
"""A convex geometry, or some triangles of a concave mesh."""
_OFF_CENTRE = IDENTITY, Pose((0.3e-6, 0.7e-6, 1.1e-6))
"""pybullet measures along a diagonal between boxes that are exactly in line, so one is moved by a hair."""


@functools.cache
def pybullet() -> Any:
    with silenced(2):  # It announces its build time.
        import pybullet as module
    return module


@functools.lru_cache(64)
def _chunks(mesh: Mesh) -> list[Mesh]:
    order = leaf_order(mesh.vertices[mesh.faces].mean(axis=1))
    parts = (
        mesh.vertices[mesh.faces[part[part >= 0]]].reshape(-1, 3) for part in order.reshape(-1, min(_CHUNK, len(order)))
    )
    return [Mesh(part, np.arange(len(part), dtype=np.int32).reshape(-1, 3)) for part in parts if len(part)]


class OverlapFinder:
    """Finds the overlaps of one model's bodies.

    pybullet is loaded only once some shapes' boxes are found to overlap.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._pieces: list[tuple[int, Piece, Pose]] = []
        boxes, local = [], functools.cache(lambda geometry: geometry_bounds(geometry, IDENTITY, model.meshes))
        for index, body in enumerate(model.bodies):
            for shape, geometry in pieces_of(body):
                parts: list[Piece] = [geometry]
                if isinstance(geometry, MeshShape) and not geometry.hulls:
                    parts = [*_chunks(model.meshes[geometry.mesh])]
                for part in parts:
                    self._pieces.append((index, part, shape.pose))
                    corners = part.vertices if isinstance(part, Mesh) else local(part)
                    boxes.append((corners.min(axis=0), corners.max(axis=0)))
        low, high = np.array(boxes).reshape(-1, 2, 3).transpose(1, 0, 2)
        self._owners = np.array([index for index, _, _ in self._pieces], dtype=int)
        offsets = np.array([(*pose.trn, *pose.rot) for _, _, pose in self._pieces]).reshape(-1, 7)
        self._axes, self._extents = matrices(offsets[:, 3:]), (high - low) / 2
        self._middles = offsets[:, :3] + np.einsum("nij,nj->ni", self._axes, (low + high) / 2)
        self._client = -1
        self._made: dict[tuple[Piece, int], int] = {}

    def overlaps(
        self, poses: FloatArray, depth: float, counts: Callable[[str, str | None], bool]
    ) -> dict[tuple[str, str | None], float]:
        """Return how deep each pair of bodies overlaps that does so by more than `depth`. None is the ground.

        `poses` has shape (bodies, 7). Only the pairs that `counts` accepts are looked at.
        """
        model, found = self.model, dict[tuple[str, str | None], float]()
        turns = matrices(poses[self._owners, 3:])
        middles = poses[self._owners, :3] + np.einsum("nij,nj->ni", turns, self._middles)
        extents = np.einsum("nij,nj->ni", np.abs(turns @ self._axes), self._extents)
        low, high = middles - extents + depth / 2, middles + extents - depth / 2
        candidates: list[tuple[int, int | None]] = [*_meeting_boxes(low, high, self._owners)]
        if model.ground:
            candidates += [
                (it, None) for it in np.flatnonzero(low @ model.up_vector < model.ground.height - depth / 2).tolist()
            ]
        for one, two in candidates:
            pair = model.bodies[self._owners[one]].path, None if two is None else model.bodies[self._owners[two]].path
            if counts(*pair) and (deep := self._depth(poses, one, two)) > depth:
                found[pair] = max(deep, found.get(pair, 0.0))
        return found

    def _pose(self, poses: FloatArray, piece: int) -> Pose:
        body, _, offset = self._pieces[piece]
        return Pose(vec3(poses[body, :3]), unit_quat(poses[body, 3:])) @ offset

    def _depth(self, poses: FloatArray, one: int, two: int | None) -> float:
        if two is None:
            assert self.model.ground
            part, pose = self._pieces[one][1], self._pose(poses, one)
            meshes = {"": part} if isinstance(part, Mesh) else self.model.meshes
            lowest = geometry_bounds(MeshShape("") if isinstance(part, Mesh) else part, pose, meshes)[0]
            return self.model.ground.height - float(lowest @ self.model.up_vector)
        if self._client < 0:
            self._client = pybullet().connect(pybullet().DIRECT)
            weakref.finalize(self, pybullet().disconnect, self._client)
        bodies = [
            self._placed(self._pieces[piece][1], side, _OFF_CENTRE[side] @ self._pose(poses, piece))
            for side, piece in enumerate((one, two))
        ]
        points = pybullet().getClosestPoints(*bodies, 0.0, physicsClientId=self._client)
        return max((-point[8] for point in points), default=0.0)

    def _placed(self, piece: Piece, side: int, pose: Pose) -> int:
        """Return a body of pybullet's with that shape and pose. Each side of a pair has its own."""
        bullet, client = pybullet(), {"physicsClientId": self._client}
        if (piece, side) not in self._made:
            shape = bullet.createCollisionShape(**self._description(piece), **client)
            speck = bullet.createVisualShape(
                bullet.GEOM_BOX, halfExtents=(1e-3,) * 3, **client
            )  # Else it copies the shape.
            body = self._made[piece, side] = bullet.createMultiBody(
                0, shape, speck, useMaximalCoordinates=True, **client
            )
            if not isinstance(piece, Sphere | Capsule):
                bullet.changeDynamics(body, -1, collisionMargin=0.0, **client)
        bullet.resetBasePositionAndOrientation(
            self._made[piece, side], pose.trn, (*pose.rot[1:], pose.rot[0]), **client
        )
        return self._made[piece, side]

    def _description(self, piece: Piece) -> dict[str, object]:
        bullet = pybullet()
        match piece:
            case Box(size=size):
                return {"shapeType": bullet.GEOM_BOX, "halfExtents": scale(size, 0.5)}
            case Sphere(radius=radius):
                return {"shapeType": bullet.GEOM_SPHERE, "radius": radius}
            case Capsule(radius=radius, height=height):
                return {"shapeType": bullet.GEOM_CAPSULE, "radius": radius, "height": height}
            case Cylinder(radius=radius, height=height):
                return {"shapeType": bullet.GEOM_CYLINDER, "radius": radius, "height": height}
            case MeshShape(mesh=key):
                return {"shapeType": bullet.GEOM_MESH, "vertices": self.model.meshes[key].vertices.tolist()}
        return {
            "shapeType": bullet.GEOM_MESH,
            "vertices": piece.vertices.tolist(),
            "indices": piece.faces.ravel().tolist(),
        }


def _meeting_boxes(low: FloatArray, high: FloatArray, owners: np.ndarray) -> list[tuple[int, int]]:
    """Return the pairs of boxes of different owners that overlap, by sweeping along their widest axis."""
    if not len(low):
        return []
    along = low.std(axis=0).argmax()
    order = low[:, along].argsort(kind="stable")
    low, high, owners = low[order], high[order], owners[order]
    ends, pairs = low[:, along].searchsorted(high[:, along]), list[tuple[int, int]]()
    first = np.arange(len(order))
    for ahead in range(1, len(order)):  # Each box is compared with the one that many places further on.
        if not len(first := first[first + ahead < ends[first]]):
            break
        second = first + ahead
        meet = ((low[first] < high[second]) & (low[second] < high[first])).all(axis=1) & (
            owners[first] != owners[second]
        )
        pairs += zip(order[first[meet]].tolist(), order[second[meet]].tolist(), strict=True)
    return sorted((min(pair), max(pair)) for pair in pairs)
