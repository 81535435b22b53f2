"""The model's shapes as tables for the kernels of contact."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.cables.records import BOX, CAPSULE, CYLINDER, HULL, MESH, PLANE, SHAPE, Table
from sim_backend.model.bodies import Body
from sim_backend.model.extent import geometry_bounds
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, axis_angle, rotation_matrix, scale
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, Mesh, MeshShape, Shape, Sphere

_ENDLESS = 1e7
NO_BOX = (math.inf,) * 3 + (-math.inf,) * 3


def _pieces(body: Body) -> list[tuple[Shape, Geometry]]:
    pieces: list[tuple[Shape, Geometry]] = []
    for shape in body.shapes:
        hulls = shape.geometry.hulls if isinstance(shape.geometry, MeshShape) else ()
        parts: list[Geometry] = [MeshShape(hull, (hull,)) for hull in hulls]
        pieces += [(shape, part) for part in parts or [shape.geometry] if shape.collision]
    return pieces


def _primitive(geometry: Box | Sphere | Cylinder | Capsule) -> tuple[int, tuple[float, float, float]]:
    if isinstance(geometry, Box):
        return BOX, scale(geometry.size, 0.5)
    height = 0.0 if isinstance(geometry, Sphere) else geometry.height
    return CYLINDER if isinstance(geometry, Cylinder) else CAPSULE, (geometry.radius, geometry.radius, height / 2)


def _boxed(mesh: Mesh) -> tuple[FloatArray, FloatArray]:
    """Return a mesh's triangles, padded to a power of two and sorted by halving, and the tree of boxes round them."""
    count = len(mesh.faces)
    leaves = 1 << (count - 1).bit_length()
    corners = mesh.vertices[mesh.faces]
    order, middles = np.arange(leaves), corners.mean(axis=1)[np.arange(leaves) % count]
    for level in range(leaves.bit_length() - 1):
        groups = order.reshape(1 << level, -1)
        widest = np.ptp(middles[groups], axis=1).argmax(axis=1)
        order = np.take_along_axis(groups, middles[groups, widest[:, None]].argsort(axis=1, kind="stable"), 1).ravel()
    corners, boxes = corners[order % count], np.zeros((2 * leaves, 6))
    boxes[leaves:] = np.where((order < count)[:, None], np.hstack([corners.min(axis=1), corners.max(axis=1)]), NO_BOX)
    for level in reversed(range(leaves.bit_length() - 1)):
        pairs = boxes[2 << level : 4 << level].reshape(-1, 2, 6)
        boxes[1 << level : 2 << level] = np.hstack([pairs[:, :, :3].min(axis=1), pairs[:, :, 3:].max(axis=1)])
    return corners.reshape(-1, 9), boxes


class Obstacles:
    """`earlier` lends the trees of the meshes that it had already sorted."""

    def __init__(self, model: Model, earlier: Obstacles | None) -> None:
        pieces = [(index, *piece) for index, body in enumerate(model.bodies) for piece in _pieces(body)]
        self.shapes: Table = np.zeros(len(pieces) + bool(model.ground), SHAPE)
        self.reach = np.zeros(len(model.bodies) + 1)
        """How far each body's shapes go from its origin."""
        self._trees: dict[str, tuple[FloatArray, FloatArray]] = {}
        known, firsts, total = earlier._trees if earlier else {}, {}, 0
        for row, (index, shape, geometry) in zip(self.shapes, pieces, strict=False):
            low, high = geometry_bounds(geometry, IDENTITY, model.meshes)
            row["body"], row["trn"], row["rot"] = index, shape.pose.trn, shape.pose.rot
            row["middle"], row["extent"] = (low + high) / 2, (high - low) / 2
            row["friction"] = shape.surface.static_friction, shape.surface.dynamic_friction
            furthest = math.hypot(*shape.pose.trn) + math.hypot(*np.maximum(-low, high))
            self.reach[index] = max(self.reach[index], furthest)
            if not isinstance(geometry, MeshShape):
                row["kind"], row["size"] = _primitive(geometry)
                continue
            if geometry.mesh not in self._trees:
                self._trees[geometry.mesh] = known.get(geometry.mesh) or _boxed(model.meshes[geometry.mesh])
                firsts[geometry.mesh], total = total, total + len(self._trees[geometry.mesh][0])
            row["kind"], row["first"] = HULL if geometry.hulls else MESH, firsts[geometry.mesh]
            row["leaves"] = len(self._trees[geometry.mesh][0])
        if ground := model.ground:
            row = self.shapes[-1]
            row["kind"], row["body"], row["trn"] = PLANE, len(model.bodies), scale(model.up_vector, ground.height)
            row["rot"] = axis_angle((1.0, 0.0, 0.0), -math.pi / 2 if model.up == "y" else 0.0)
            row["middle"], row["extent"] = (0.0, 0.0, -_ENDLESS), _ENDLESS
            row["friction"] = ground.surface.static_friction, ground.surface.dynamic_friction
        self.triangles = np.concatenate([np.zeros((0, 9)), *(tree[0] for tree in self._trees.values())])
        self.boxes = np.concatenate([np.zeros((0, 6)), *(tree[1] for tree in self._trees.values())])


def sunk(model: Model, body: Body, pose: Pose, points: FloatArray, margins: FloatArray) -> Table:
    """Return which points are inside a body's solid shapes, or within about their `margins` of being so."""
    found = np.zeros(len(points), dtype=bool)
    for shape, geometry in _pieces(body):
        frame = pose @ shape.pose
        local = (points - frame.trn) @ rotation_matrix(frame.rot)
        if isinstance(geometry, MeshShape):
            if not geometry.hulls:
                continue
            a, b, c = model.meshes[geometry.mesh].vertices[model.meshes[geometry.mesh].faces.T]
            normals = np.cross(b - a, c - a)
            normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
            found |= (local @ normals.T - (a * normals).sum(axis=1)).max(axis=1) < margins
            continue
        kind, size = _primitive(geometry)
        beyond, out = np.abs(local) - size, np.hypot(local[:, 0], local[:, 1])
        if kind == CAPSULE:
            found |= np.hypot(out, beyond[:, 2].clip(0)) - size[0] < margins
        else:
            found |= (beyond.max(axis=1) if kind == BOX else np.maximum(out - size[0], beyond[:, 2])) < margins
    return found
