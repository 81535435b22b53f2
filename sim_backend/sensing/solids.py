"""A model's shapes, meshes and textures as the rows on which rays are cast."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

from sim_backend.collision.shapes import leaf_order
from sim_backend.formats.meshes.textures import texture_pixels
from sim_backend.kinematics.forest import Partition
from sim_backend.model.bodies import Body
from sim_backend.model.pose import FloatArray
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Appearance, Box, Cylinder, Mesh, MeshShape, Shape, Sphere
from sim_backend.native.layout import Row, Table, TableSet
from sim_backend.sensing import records as r

_PROJECTIONS = {"mesh": r.OWN_COORDINATES, "box": r.BOX_PROJECTION, "sphere": r.SPHERE_PROJECTION}
_LEVEL_AXES = {"y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]), "z": np.eye(3)}
_SUN = np.array([0.68, 0.26, 0.6856])
"""This points to the sun, in the ground's axes. No two sides of an upright box are lit alike."""


def mechanisms(model: Model) -> list[int]:
    """Return a number for each body, which bodies share if joints connect them or they belong to one robot."""
    sets = Partition()
    for joint in model.joints:
        sets.join(*model.ends(joint))
    for robot in model.robots:
        for path in filter(robot.owns, model.body):
            sets.join(robot.root or path, path)
    return [model.body_index[sets.find(path)] for path in model.body]


def fill_solids(tables: TableSet, model: Model, mechanism: list[int]) -> Table:
    """Fill the tables of meshes and textures, and return the solids of the ground and the bodies."""
    shapes = [(index, *seen) for index, body in enumerate(model.bodies) for seen in _seen(body)]
    solids, assets = np.zeros(1 + len(shapes), r.SOLID), _Assets(model)
    ground, level = solids[0], _LEVEL_AXES[model.up]
    tables["control"]["up"], tables["control"]["sun"] = level[2], _SUN @ level
    if model.ground:
        ground["kind"], ground["owner"], ground["uv_scale"] = r.PLANE, len(model.bodies), 1.0
        ground["centre"], ground["axes"] = model.ground.height * level[2], level
        assets.paint(ground, model.ground.appearance or Appearance())
        ground["alpha"] = 1.0
    for solid, (index, shape, drawn) in zip(solids[1:], shapes, strict=True):
        solid["owner"], solid["carrier"], solid["mechanism"] = index, index, mechanism[index]
        solid["trn"], solid["rot"], mapping = shape.pose.trn, shape.pose.rot, shape.mapping
        solid["projection"] = _PROJECTIONS[mapping.projection]
        solid["uv_scale"], solid["uv_offset"] = mapping.scale, mapping.offset
        assets.give_form(solid, shape)
        if drawn:
            assets.paint(solid, shape.appearance)
    tables["triangles"] = np.concatenate([np.zeros(0, r.TRIANGLE), *assets.triangles])
    tables["triangle_boxes"] = np.concatenate([np.zeros(0, r.BOUNDS), *assets.boxes])
    tables["texel_pairs"] = np.concatenate([*assets.texels, np.zeros(2 - assets.texel_count % 2, "<u4")]).view("<i8")
    return solids


def _seen(body: Body) -> Iterator[tuple[Shape, bool]]:
    """Yield the shapes that rays hit, and whether each is drawn. Colliders count only where nothing is drawn."""
    drawn = [shape for shape in body.shapes if shape.visual and shape.appearance.alpha > 0]
    for shape in drawn or (shape for shape in body.shapes if shape.collision):
        yield shape, bool(drawn)


class _Assets:
    """Gathers each mesh and texture once, however many solids use it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.triangles: list[Table] = []
        self.boxes: list[Table] = []
        self.texels: list[Table] = []
        self.texel_count = self._triangle_count = 0
        self._meshes: dict[str, tuple[int, int, FloatArray, FloatArray]] = {}
        self._textures: dict[str, tuple[int, int, int]] = {}

    def give_form(self, solid: Row, shape: Shape) -> None:
        geometry = shape.geometry
        if isinstance(geometry, MeshShape):
            solid["kind"] = r.MESH
            solid["first_triangle"], solid["leaves"], solid["middle"], solid["extent"] = self._mesh(geometry.mesh)
            if self._model.meshes[geometry.mesh].uv is None and solid["projection"] == r.OWN_COORDINATES:
                solid["projection"] = r.BOX_PROJECTION
        elif isinstance(geometry, Box):
            solid["kind"] = r.BOX
            solid["size"] = solid["extent"] = np.divide(geometry.size, 2)
        else:
            radius, half = geometry.radius, 0.0 if isinstance(geometry, Sphere) else geometry.height / 2
            solid["kind"], rounding = (r.CYLINDER, 0.0) if isinstance(geometry, Cylinder) else (r.CAPSULE, radius)
            solid["size"], solid["extent"] = (radius, radius, half), (radius, radius, half + rounding)

    def paint(self, solid: Row, appearance: Appearance) -> None:
        solid["colour"], solid["glow"], solid["alpha"] = appearance.diffuse, appearance.emissive, appearance.alpha
        if (key := appearance.texture) and key in self._model.images:
            if key not in self._textures:
                texels = _texels(self._model.images[key])
                self._textures[key] = self.texel_count, texels.shape[1], texels.shape[0]
                self.texels.append(texels.ravel())
                self.texel_count += texels.size
            solid["first_texel"], solid["texture_width"], solid["texture_height"] = self._textures[key]

    def _mesh(self, key: str) -> tuple[int, int, FloatArray, FloatArray]:
        if key not in self._meshes:
            triangles, boxes = _triangle_tree(self._model.meshes[key])
            low, high = boxes[1]["low"], boxes[1]["high"]
            self._meshes[key] = self._triangle_count, len(triangles), (low + high) / 2, (high - low) / 2
            self.triangles.append(triangles)
            self.boxes.append(boxes)
            self._triangle_count += len(triangles)
        return self._meshes[key]


@functools.lru_cache(8)
def _texels(file: bytes) -> Table:
    """Return a texture with each pixel packed into one number."""
    return texture_pixels(file).view("<u4")[..., 0]


@functools.lru_cache(256)
def _triangle_tree(mesh: Mesh) -> tuple[Table, Table]:
    """Return a mesh's triangles in the order of a tree's leaves, and the tree."""
    corners = mesh.vertices[mesh.faces]
    order = leaf_order(corners.mean(axis=1))
    corners, leaves = corners[order], len(order)
    triangles, boxes = np.zeros(leaves, r.TRIANGLE), np.zeros(2 * leaves, r.BOUNDS)
    triangles["corner"] = corners[:, 0]
    triangles["first_edge"], triangles["second_edge"] = (corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)
    if mesh.uv is not None:
        triangles["uv"] = mesh.uv[mesh.faces[order]]
    margin = 1e-9 * np.abs(corners).max()
    for side, extreme, sign in (("low", np.minimum, -1), ("high", np.maximum, 1)):
        level = np.where(order[:, None] < 0, -sign * math.inf, extreme.reduce(corners, axis=1) + sign * margin)
        while len(level):
            boxes[side][len(level) : 2 * len(level)] = level
            level = extreme(level[:-1:2], level[1::2])
    return triangles, boxes
