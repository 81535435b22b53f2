"""Which links overlap as they stand. Their authors never meant those to collide."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import numpy as np

from sim_backend.formats.meshes.solids import Solid
from sim_backend.model.contact import ContactTable
from sim_backend.model.extent import geometry_bounds
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, MeshShape, Sphere

TOUCHING = 0.001
"""Shapes this near count as overlapping, since the physics pads them."""
_MOST_PAIRS = 20_000
"""At most this many pairs of shapes with overlapping bounding boxes are tested."""
_MOST_ROUNDS = 40


class _Convex:
    """The points within `radius` of a core, which is a hull, a box, a cylinder, a line or a point."""

    def __init__(self, body: str, geometry: Geometry, pose: Pose, solids: Mapping[str, Solid]) -> None:
        self.body, self.radius, self._disc = body, 0.0, 0.0
        meshes = {}
        match geometry:
            case MeshShape(mesh=key):
                meshes[key] = solids[key].mesh
                points = meshes[key].vertices
            case Box(size=size):
                points = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size
            case Sphere():
                points, self.radius = np.zeros((1, 3)), geometry.radius
            case Capsule() | Cylinder():
                points = np.outer((-0.5, 0.5), (0, 0, geometry.height))
                self.radius, self._disc = (geometry.radius, 0.0)[:: 1 if isinstance(geometry, Capsule) else -1]
        axes = rotation_matrix(pose.rot)
        self._points, self._across = points @ axes.T + pose.trn, axes[:, :2]
        self.bounds = geometry_bounds(geometry, pose, meshes)

    def furthest(self, direction: FloatArray) -> FloatArray:
        point: FloatArray = self._points[(self._points @ direction).argmax()]
        if self._disc and (length := np.linalg.norm(sideways := direction @ self._across)):
            point = point + self._across @ sideways * (self._disc / length)
        return point


def overlapping_links(model: Model, solids: dict[str, Solid]) -> list[tuple[str, str]] | None:
    """Return the pairs that overlap and share no joint, or None if there are too many to look at."""
    pieces = []
    for body in model.bodies:
        for shape in (shape for shape in body.shapes if shape.collision):
            parts = [shape.geometry]
            if isinstance(mesh := shape.geometry, MeshShape):
                split = {} if mesh.hulls else {piece.key: piece for piece in solids[mesh.mesh].pieces}
                solids.update(split)
                parts = [MeshShape(key) for key in mesh.hulls or split]
            pieces += [_Convex(body.path, part, body.pose @ shape.pose, solids) for part in parts]
    if not pieces:
        return []
    boxes = np.array([piece.bounds for piece in pieces]) - np.array([[TOUCHING], [0.0]])
    along = boxes[:, 0].std(axis=0).argmax()
    order = boxes[:, 0, along].argsort(kind="stable")
    boxes, owners = boxes[order], np.array([model.body_index[pieces[index].body] for index in order])
    suspects = []
    for index, end in enumerate(np.searchsorted(boxes[:, 0, along], boxes[:, 1, along], "right")):
        box, later = boxes[index], slice(index + 1, end)
        meets = ((boxes[later, 0] <= box[1]) & (boxes[later, 1] >= box[0])).all(axis=1) & (
            owners[later] != owners[index]
        )
        suspects += [(pieces[order[index]], pieces[other]) for other in order[later][meets]]
        if len(suspects) > _MOST_PAIRS:
            return None
    table, pairs = ContactTable(model), dict[tuple[str, str], None]()
    for a, b in suspects:
        pair = min(a.body, b.body), max(a.body, b.body)
        if pair not in pairs and table.collide(*pair) and _touch(a, b):
            pairs[pair] = None
    return list(pairs)


def _touch(a: _Convex, b: _Convex) -> bool:
    """Return whether two convex shapes are within `TOUCHING` of each other, by the GJK algorithm."""
    reach = a.radius + b.radius + TOUCHING
    corners = (a.furthest(np.ones(3)) - b.furthest(-np.ones(3)))[None]
    weights = np.ones(1)
    for _ in range(_MOST_ROUNDS):
        nearest = weights @ corners
        if (distance := np.linalg.norm(nearest)) <= reach:
            return True
        corner = a.furthest(-nearest) - b.furthest(nearest)
        if corner @ nearest > reach * distance:
            return False
        corners, weights = _nearest(np.vstack([corners, corner]), np.append(weights, 0.0))
    return True


def _nearest(corners: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the face of a simplex that is nearest the origin, and that point's weights. This is Wolfe's method."""
    while True:
        rest = np.linalg.lstsq((corners[1:] - corners[0]).T, -corners[0], rcond=None)[0]
        best = np.append(1 - rest.sum(), rest)
        if best.min() >= 0:
            return corners, best
        steps = np.where(best < 0, weights / np.maximum(weights - best, 1e-300), np.inf)
        kept = np.arange(len(corners)) != steps.argmin()
        corners, weights = corners[kept], (weights + steps.min() * (best - weights))[kept]
