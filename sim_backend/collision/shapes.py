"""The model's shapes as the tables that the kernels of collision detection read."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from sim_backend.collision import records as r
from sim_backend.model.bodies import Body
from sim_backend.model.pose import FloatArray, Pose, axis_angle, rotation_matrix, scale, subtract
from sim_backend.model.scene import Model
from sim_backend.model.shapes import (
    GROUND_LABEL,
    Box,
    Capsule,
    Cylinder,
    Geometry,
    Mesh,
    MeshShape,
    Shape,
    Sphere,
    Surface,
)
from sim_backend.native.layout import Table, TableSet

FRICTION_RULES = {"mean": r.MEAN, "greater": r.GREATER, "product": r.PRODUCT, "lesser": r.LESSER}
_SURFACE = [
    "friction",
    "friction_rule",
    "priority",
    "condim",
    "levers",
    "rolling_friction",
    "restitution",
    "spring",
    "damper",
]
_PLACE = ["kind", "body", "trn", "rot", "size", "middle", "extent"]
_MESH = ["first_triangle", "leaves", "first_vertex", "vertices"]
_MESHES_KEPT = 1024


def pieces_of(body: Body) -> Iterator[tuple[Shape, Geometry]]:
    """Yield what a body collides as: each shape, and for a mesh with hulls each of those."""
    return ((shape, part) for shape in body.shapes if shape.collision for part in parts_of(shape))


def parts_of(shape: Shape) -> list[Geometry]:
    """Return the hulls of a mesh that has some, or else the shape's own geometry."""
    hulls = shape.geometry.hulls if isinstance(shape.geometry, MeshShape) else ()
    return [MeshShape(hull, (hull,)) for hull in hulls] or [shape.geometry]


def _primitive(geometry: Box | Sphere | Cylinder | Capsule) -> tuple[int, tuple[float, float, float]]:
    if isinstance(geometry, Box):
        return r.BOX, scale(geometry.size, 0.5)
    height = 0.0 if isinstance(geometry, Sphere) else geometry.height
    return r.CYLINDER if isinstance(geometry, Cylinder) else r.CAPSULE, (geometry.radius, geometry.radius, height / 2)


def _surface(it: Surface) -> tuple[object, ...]:
    friction = (it.static_friction, it.dynamic_friction), FRICTION_RULES[it.friction_rule], it.priority
    return *friction, it.condim, it.levers, it.rolling_friction, it.restitution, it.spring, it.damper


def _fill_friction_pairs(tables: TableSet, surfaces: Sequence[Surface]) -> None:
    """Fill the table of the frictions that are stated for two shapes. `surfaces` holds that of each shape."""
    labelled, rows = defaultdict[str, list[int]](list), []
    for index, surface in enumerate(surfaces):
        labelled[surface.label].append(index)
    for index, surface in enumerate(surfaces):
        for label, friction in surface.pairs:
            ends = (it for other in labelled[label] for it in ((index, other), (other, index)))
            rows += [(a, b, friction.sliding, (friction.spinning, friction.rolling)) for a, b in ends]
    counts = np.bincount(np.array([it[0] for it in rows], dtype=int), minlength=len(surfaces))
    tables["shapes"]["first_friction_pair"], tables["shapes"]["friction_pairs"] = counts.cumsum() - counts, counts
    tables["friction_pairs"] = np.array([it[1:] for it in sorted(rows)], r.FRICTION_PAIR)


def fill_shapes(tables: TableSet, model: Model) -> None:
    """Fill the tables of geometry. The ground is the last shape, and belongs to a body after those of the model."""
    meshes, rows, surfaces = _MeshTables(), [], []
    for index, body in enumerate(model.bodies):
        for shape, geometry in pieces_of(body):
            if isinstance(geometry, MeshShape):
                mesh, kind, size = model.meshes[geometry.mesh], r.HULL if geometry.hulls else r.MESH, (0.0, 0.0, 0.0)
                (middle, extent), places = (
                    _bounds(mesh),
                    meshes.add(mesh, kind, triangles=bool(model.cables or model.wires)),
                )
            else:
                kind, size = _primitive(geometry)
                middle, places = (0.0, 0.0, 0.0), (0, 0, 0, 0)
                extent = (size[0], size[1], size[2] + size[0] * (kind == r.CAPSULE))
            pose = subtract(shape.pose.trn, body.center), shape.pose.rot
            rows.append((kind, index, *pose, size, middle, extent, *places, *_surface(shape.surface)))
            surfaces.append(shape.surface)
    if ground := model.ground:
        pose = scale(model.up_vector, ground.height), axis_angle((1.0, 0.0, 0.0), -math.pi / 2 * (model.up == "y"))
        rows.append((r.PLANE, len(model.bodies), *pose, *[(0.0, 0.0, 0.0)] * 3, 0, 0, 0, 0, *_surface(ground.surface)))
        surfaces.append(replace(ground.surface, label=GROUND_LABEL))
    names = _PLACE + _MESH + _SURFACE
    tables.allocate("shapes", len(rows))[names] = np.array(rows, [(name, r.SHAPE[name]) for name in names])
    _fill_friction_pairs(tables, surfaces)
    for name, parts in meshes.parts.items():
        tables[name] = np.concatenate([np.zeros(0, r.LAYOUT[name]), *parts])
    tables.allocate("near_triangles", int(tables["shapes"]["leaves"].max(initial=0)))
    for name, count in r.SCRATCH_ROWS.items():
        tables.allocate(name, count)


class _MeshTables:
    """Gathers the rows of each mesh once, however many shapes use it."""

    def __init__(self) -> None:
        self.parts: dict[str, list[Table]] = {name: [] for name in ("triangles", "triangle_boxes", "vertices", "edges")}
        self._rows = dict.fromkeys(self.parts, 0)
        self._places: dict[tuple[Mesh, int], tuple[int, int, int, int]] = {}

    def add(self, mesh: Mesh, kind: int, *, triangles: bool) -> tuple[int, int, int, int]:
        """Return the first row and the count of a mesh's triangles and of its vertices. Only cables need a hull's."""
        if (mesh, kind) not in self._places:
            before, parts = dict(self._rows), {}
            if triangles or kind == r.MESH:
                parts["triangles"], parts["triangle_boxes"] = _triangle_tree(mesh)
            if kind == r.HULL:
                parts["vertices"], parts["edges"] = (table.copy() for table in _hull_graph(mesh))
                parts["vertices"]["first_edge"] += before["edges"]
                parts["edges"]["to"] += before["vertices"]
            for name, part in parts.items():
                self.parts[name].append(part)
                self._rows[name] += len(part)
            counts = {name: self._rows[name] - before[name] for name in before}
            self._places[mesh, kind] = before["triangles"], counts["triangles"], before["vertices"], counts["vertices"]
        return self._places[mesh, kind]


@functools.lru_cache(_MESHES_KEPT)
def _bounds(mesh: Mesh) -> tuple[tuple[float, ...], tuple[float, ...]]:
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    return tuple((low + high) / 2), tuple((high - low) / 2)


def _normals(corners: FloatArray) -> FloatArray:
    """Return the unit normal of each triangle, or zero for a sliver that has none."""
    sides = corners[:, 1:] - corners[:, :1]
    normals = np.cross(sides[:, 0], sides[:, 1])
    areas = np.linalg.norm(normals, axis=1, keepdims=True)
    return np.where(areas > 1e-7 * (sides**2).sum(axis=(1, 2))[:, None], normals / areas.clip(1e-300), 0.0)


@functools.lru_cache(_MESHES_KEPT)
def _hull_graph(mesh: Mesh) -> tuple[Table, Table]:
    """Return a hull's vertices, with its extremes first, and the edges that leave each."""
    points = mesh.vertices
    order = np.array(list(dict.fromkeys([*points.argmin(axis=0), *points.argmax(axis=0), *range(len(points))])))
    faces = order.argsort()[mesh.faces]
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    by_start = starts.argsort(kind="stable")
    vertices, edges = np.zeros(len(points), r.VERTEX), np.zeros(len(starts), r.EDGE)
    vertices["point"], vertices["edges"] = points[order], np.bincount(starts, minlength=len(points))
    vertices["first_edge"] = vertices["edges"].cumsum() - vertices["edges"]
    edges["to"], edges["normal"] = ends[by_start], _normals(points[mesh.faces])[by_start // 3]
    return vertices, edges


def leaf_order(middles: FloatArray) -> Table:
    """Return which of some things goes in each leaf of a tree, by halving. Leaves that are left over get -1."""
    count = len(middles)
    leaves = 1 << max(count - 1, 0).bit_length()
    order = np.arange(leaves)
    for level in range(leaves.bit_length() - 1):
        groups = order.reshape(1 << level, -1)
        points = middles[groups % count]
        along = np.take_along_axis(points, np.ptp(points, axis=1).argmax(axis=1)[:, None, None], 2)[..., 0]
        order = np.take_along_axis(groups, along.argsort(axis=1, kind="stable"), 1).ravel()
    return np.where(order < count, order, -1)


@functools.lru_cache(_MESHES_KEPT)
def _triangle_tree(mesh: Mesh) -> tuple[Table, Table]:
    """Return a mesh's triangles in the order of a tree's leaves, and the tree."""
    corners = mesh.vertices[mesh.faces]
    order = leaf_order(corners.mean(axis=1))
    triangles, boxes = np.zeros(len(order), r.TRIANGLE_ROW), np.zeros(2 * len(order), r.BOUNDS)
    triangles["corners"], triangles["bends"] = corners[order], _bends(mesh)[order]
    for side, extreme, empty in (("low", np.min, math.inf), ("high", np.max, -math.inf)):
        boxes[side][len(order) :] = np.where(order[:, None] < 0, empty, extreme(corners[order], axis=1))
        for level in reversed(range(len(order).bit_length() - 1)):
            boxes[side][1 << level : 2 << level] = extreme(
                boxes[side][2 << level : 4 << level].reshape(-1, 2, 3), axis=1
            )
    return triangles, boxes


def _bends(mesh: Mesh) -> FloatArray:
    """Return the angle by which the surface falls away past each edge of each triangle, or NaN at a rim."""
    faces = np.unique(mesh.vertices, axis=0, return_inverse=True)[1].ravel()[mesh.faces].astype(np.int64)
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * len(mesh.vertices) + np.maximum(starts, ends)
    order = keys.argsort(kind="stable")
    shared = np.flatnonzero(keys[order][1:] == keys[order][:-1])
    mine, theirs = (np.concatenate([order[shared + a], order[shared + 1 - a]]) for a in (0, 1))
    corners = mesh.vertices[mesh.faces]
    normals, points = _normals(corners)[mine // 3], corners.reshape(-1, 3)
    outward = np.cross(corners[mine // 3, (mine + 1) % 3] - points[mine], normals)
    outward /= np.linalg.norm(outward, axis=1, keepdims=True).clip(1e-300)
    beyond = corners[theirs // 3, (theirs + 2) % 3] - points[mine]
    bends = np.full(len(starts), np.nan)
    bends[mine] = np.arctan2(-(beyond * normals).sum(axis=1), (beyond * outward).sum(axis=1))
    return bends.reshape(-1, 3)


def sunk(model: Model, body: Body, pose: Pose, points: FloatArray, margins: FloatArray) -> Table:
    """Return which points are inside a body's solid shapes, or within about their `margins` of being so."""
    found = np.zeros(len(points), dtype=bool)
    for shape, geometry in pieces_of(body):
        frame = pose @ shape.pose
        local = (points - frame.trn) @ rotation_matrix(frame.rot)
        if isinstance(geometry, MeshShape):
            if geometry.hulls:
                corners = model.meshes[geometry.mesh].vertices[model.meshes[geometry.mesh].faces]
                normals = _normals(corners)
                heights = local @ normals.T - (corners[:, 0] * normals).sum(axis=1)
                found |= heights.max(axis=1) < margins
            continue
        kind, size = _primitive(geometry)
        beyond, out = np.abs(local) - size, np.hypot(local[:, 0], local[:, 1])
        if kind == r.CAPSULE:
            found |= np.hypot(out, beyond[:, 2].clip(0)) - size[0] < margins
        else:
            found |= (beyond.max(axis=1) if kind == r.BOX else np.maximum(out - size[0], beyond[:, 2])) < margins
    return found
