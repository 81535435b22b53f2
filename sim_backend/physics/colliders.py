"""The model's shapes as pybullet's, and its surfaces as pybullet's contact settings."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from msgspec import Struct

from sim_backend import folders
from sim_backend.model.bodies import Body
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, Vec3, rotation_matrix, scale
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, Mesh, MeshShape, Sphere, Surface
from sim_backend.physics.engine import Engine, Site, pybullet, xyzw

_MOST_IN_COMPOUND = 16
_MOST_EXACT = 1024
"""More simple shapes than this in one body would take too many links, so they collide as hulls instead."""
_MOST_AS_ARRAYS = 131_072
"""Vertices, or triangles, that pybullet takes in one call. More go through a file."""
_HULL_MARGIN = 0.001
"""pybullet pads a convex hull by this much on every side."""
_SLAB = 2e5
"""The edge of the ground that boxes meet, in metres."""
_specks: weakref.WeakKeyDictionary[Engine, int] = weakref.WeakKeyDictionary()


class Collider(Struct, frozen=True):
    """What one link collides as: one concave mesh, some hulls, or some simple shapes, each posed in the body."""

    pieces: tuple[tuple[Geometry, Pose], ...]
    surface: Surface

    @property
    def boxy(self) -> bool:
        return all(isinstance(geometry, Box) for geometry, _ in self.pieces)


def colliders_of(body: Body) -> list[Collider]:
    """Return a body's shapes in as few colliders as can be, since each past the first costs a link."""
    return [collider for collider, _ in pooled_colliders([(body, IDENTITY)])]


def pooled_colliders(placed: Iterable[tuple[Body, Pose]]) -> list[tuple[Collider, tuple[str, ...]]]:
    """Return the shapes of bodies that move as one in as few colliders as can be, each with the bodies in it."""
    pools: dict[tuple[Surface, type], list[tuple[Geometry, Pose, str]]] = {}
    colliders: list[tuple[Collider, tuple[str, ...]]] = []
    for body, pose in placed:
        for shape in (shape for shape in body.shapes if shape.collision):
            geometry, where = shape.geometry, pose @ shape.pose
            if not isinstance(geometry, MeshShape):
                pools.setdefault((shape.surface, object), []).append((geometry, where, body.path))
            elif geometry.hulls:
                hulls = ((MeshShape(hull, (hull,)), where, body.path) for hull in geometry.hulls)
                pools.setdefault((shape.surface, MeshShape), []).extend(hulls)
            else:
                colliders.append((Collider(((geometry, where),), shape.surface), (body.path,)))
    for (surface, kind), pieces in pools.items():
        most = len(pieces) if kind is MeshShape or len(pieces) > _MOST_EXACT else _MOST_IN_COMPOUND
        for some in (pieces[start : start + most] for start in range(0, len(pieces), most)):
            collider = Collider(tuple((geometry, pose) for geometry, pose, _ in some), surface)
            colliders.append((collider, tuple(dict.fromkeys(owner for _, _, owner in some))))
    return colliders


def speck(engine: Engine) -> int:
    """Return a visual shape for any collider. Without one, pybullet's renderer copies it, or reads its file again."""
    if engine not in _specks:
        _specks[engine] = engine.createVisualShape(pybullet.GEOM_BOX, halfExtents=(1e-3,) * 3)
    return _specks[engine]


def friction_factor(surface: Surface, *, sliding: bool = False) -> float:
    """Return a surface's friction against one of friction 1. pybullet multiplies the factors of the two sides."""
    friction = surface.dynamic_friction if sliding else surface.static_friction
    return {"mean": math.sqrt(friction), "product": friction, "lesser": min(friction, 1.0)}[surface.friction_rule]


def apply_surface(engine: Engine, site: Site, surface: Surface) -> None:
    """pybullet multiplies the two sides' restitutions, so each gets its square root and a pair its geometric mean."""
    soft = {"contactStiffness": surface.spring, "contactDamping": surface.damper} if surface.spring else {}
    engine.changeDynamics(
        *site,
        lateralFriction=friction_factor(surface),
        restitution=math.sqrt(surface.restitution),
        rollingFriction=surface.rolling_friction,
        spinningFriction=surface.rolling_friction,
        **soft,
    )


class ShapeStore:
    """Makes each distinct shape once, because pybullet cannot free one that has been used."""

    def __init__(self, engine: Engine) -> None:
        self.meshes: Mapping[str, Mesh] = {}
        self._engine = engine
        self._made: dict[object, int] = {}

    def shape(self, collider: Collider, link_from_body: Pose) -> int:
        pieces = tuple((geometry, link_from_body @ pose) for geometry, pose in collider.pieces)
        if pieces not in self._made:
            self._made[pieces] = self._make(pieces)
        return self._made[pieces]

    def ground(self, up: Vec3, surface: Surface) -> tuple[int, int]:
        """Return the ground as a plane, and as a slab with its top in that plane.

        A plane gains one contact point a step, so a box rocks on it. Against another box it has all four at once.
        """
        slab = Collider(((Box((_SLAB, _SLAB, _SLAB)), Pose(scale(up, -_SLAB / 2))),), surface)
        return self._plane(up), self.shape(slab, IDENTITY)

    def _plane(self, normal: Vec3) -> int:
        if normal not in self._made:
            self._made[normal] = self._engine.createCollisionShape(pybullet.GEOM_PLANE, planeNormal=normal)
        return self._made[normal]

    def _make(self, pieces: tuple[tuple[Geometry, Pose], ...]) -> int:
        if meshes := [(geometry, pose) for geometry, pose in pieces if isinstance(geometry, MeshShape)]:
            return self._make_meshes(meshes)
        if len(pieces) > _MOST_IN_COMPOUND:
            return self._make_through_file([(_hull_of(geometry), True, pose) for geometry, pose in pieces], 0)
        kinds, radii, lengths, half_sizes = zip(*(_dimensions(geometry) for geometry, _ in pieces), strict=True)
        return int(
            self._engine.createCollisionShapeArray(
                kinds,
                radii=radii,
                lengths=lengths,
                halfExtents=half_sizes,
                collisionFramePositions=[pose.trn for _, pose in pieces],
                collisionFrameOrientations=[xyzw(pose.rot) for _, pose in pieces],
            )
        )

    def _make_meshes(self, pieces: list[tuple[MeshShape, Pose]]) -> int:
        geometry, pose = pieces[0]
        mesh, flags = self.meshes[geometry.mesh], 0 if geometry.hulls else pybullet.GEOM_FORCE_CONCAVE_TRIMESH
        if len(pieces) > 1 or max(len(mesh.vertices), len(mesh.faces)) >= _MOST_AS_ARRAYS:
            return self._make_through_file([(self.meshes[it.mesh], bool(it.hulls), at) for it, at in pieces], flags)
        return int(
            self._engine.createCollisionShape(
                pybullet.GEOM_MESH,
                vertices=_vertices(mesh, bool(geometry.hulls)).tolist(),
                collisionFramePosition=pose.trn,
                collisionFrameOrientation=xyzw(pose.rot),
                flags=flags,
                **({} if geometry.hulls else {"indices": list(itertools.chain.from_iterable(mesh.faces.tolist()))}),
            )
        )

    def _make_through_file(self, pieces: list[tuple[Mesh, bool, Pose]], flags: int) -> int:
        """Only from the objects of an OBJ file does pybullet make one shape of several hulls."""
        with _scratch_folder() as folder:
            file, count = Path(folder, "shape.obj"), 0
            with file.open("w") as stream:
                for index, (mesh, convex, pose) in enumerate(pieces):
                    vertices = _vertices(mesh, convex) @ rotation_matrix(pose.rot).T + pose.trn
                    stream.write(f"o piece{index}\n")
                    np.savetxt(stream, vertices, "v %.9f %.9f %.9f")
                    np.savetxt(stream, mesh.faces + count + 1, "f %d %d %d")
                    count += len(vertices)
            return int(self._engine.createCollisionShape(pybullet.GEOM_MESH, fileName=str(file), flags=flags))


def _vertices(mesh: Mesh, convex: bool) -> FloatArray:
    if not convex:
        return mesh.vertices
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    shrink = (1 - 2 * _HULL_MARGIN / (high - low).clip(2.5 * _HULL_MARGIN)).clip(0.2)
    middle = (low + high) / 2
    return np.asarray(middle + (mesh.vertices - middle) * shrink)


@functools.lru_cache(maxsize=64)
def _hull_of(geometry: Geometry) -> Mesh:
    from trimesh import creation

    if isinstance(geometry, Box):
        solid = creation.box(geometry.size)
    elif isinstance(geometry, Cylinder):
        solid = creation.cylinder(geometry.radius, geometry.height, sections=24)
    else:
        _, radius, height, _ = _dimensions(geometry)
        solid = creation.capsule(height, radius, count=[8, 8]) if height else creation.icosphere(2, radius)
    return Mesh(np.array(solid.vertices), np.array(solid.faces, np.int32))


def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    with contextlib.suppress(OSError):  # A read-only home must not stop a robot from loading.
        folders.cache().mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=folders.cache())
    return tempfile.TemporaryDirectory()


def _dimensions(geometry: Geometry) -> tuple[int, float, float, tuple[float, ...]]:
    match geometry:
        case Box(size=size):
            return pybullet.GEOM_BOX, 0.0, 0.0, tuple(edge / 2 for edge in size)
        case Sphere(radius=radius):
            return pybullet.GEOM_SPHERE, radius, 0.0, (0.0, 0.0, 0.0)
        case Cylinder(radius=radius, height=height):
            return pybullet.GEOM_CYLINDER, radius, height, (0.0, 0.0, 0.0)
        case Capsule(radius=radius, height=height):
            return pybullet.GEOM_CAPSULE, radius, height, (0.0, 0.0, 0.0)
    raise TypeError(f"{geometry} is not a simple shape")
