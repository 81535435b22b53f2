"""The model's shapes as pybullet's, and its surfaces as pybullet's contact settings."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from sim_backend.model.bodies import Body
from sim_backend.model.pose import Pose, Vec3
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, Mesh, MeshShape, Sphere, Surface
from sim_backend.physics.engine import Engine, Site, pybullet, xyzw

_MOST_IN_COMPOUND = 16
_HULL_MARGIN = 0.001
"""pybullet pads a convex hull by this much on every side."""


class Collider(Struct, frozen=True):
    """What one link collides as: a single mesh, or several simple shapes, each with its pose in the body."""

    pieces: tuple[tuple[Geometry, Pose], ...]
    surface: Surface


def colliders_of(body: Body) -> list[Collider]:
    """Return a body's shapes in as few colliders as can be, since each past the first costs a link."""
    colliders = []
    simple: dict[Surface, list[tuple[Geometry, Pose]]] = {}
    for shape in body.shapes:
        if not shape.collision:
            continue
        if isinstance(shape.geometry, MeshShape):
            parts = [MeshShape(hull, (hull,)) for hull in shape.geometry.hulls] or [shape.geometry]
            colliders += [Collider(((part, shape.pose),), shape.surface) for part in parts]
        else:
            simple.setdefault(shape.surface, []).append((shape.geometry, shape.pose))
    for surface, pieces in simple.items():
        for start in range(0, len(pieces), _MOST_IN_COMPOUND):
            colliders.append(Collider(tuple(pieces[start : start + _MOST_IN_COMPOUND]), surface))
    return colliders


def apply_surface(engine: Engine, site: Site, surface: Surface) -> None:
    """pybullet multiplies the two sides' coefficients, so each gets its square root and a pair its geometric mean."""
    soft = {"contactStiffness": surface.spring, "contactDamping": surface.damper} if surface.spring else {}
    engine.changeDynamics(
        *site,
        lateralFriction=math.sqrt(surface.static_friction),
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

    def plane(self, normal: Vec3) -> int:
        if normal not in self._made:
            self._made[normal] = self._engine.createCollisionShape(pybullet.GEOM_PLANE, planeNormal=normal)
        return self._made[normal]

    def _make(self, pieces: tuple[tuple[Geometry, Pose], ...]) -> int:
        geometry, pose = pieces[0]
        if isinstance(geometry, MeshShape):
            place = {"collisionFramePosition": pose.trn, "collisionFrameOrientation": xyzw(pose.rot)}
            return int(self._engine.createCollisionShape(pybullet.GEOM_MESH, **self._mesh(geometry), **place))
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

    def _mesh(self, geometry: MeshShape) -> dict[str, Any]:
        mesh = self.meshes[geometry.mesh]
        if not geometry.hulls:
            indices = list(itertools.chain.from_iterable(mesh.faces.tolist()))
            return {
                "vertices": mesh.vertices.tolist(),
                "indices": indices,
                "flags": pybullet.GEOM_FORCE_CONCAVE_TRIMESH,
            }
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        shrink = (1 - 2 * _HULL_MARGIN / (high - low).clip(2.5 * _HULL_MARGIN)).clip(0.2)
        middle = (low + high) / 2
        return {"vertices": (middle + (mesh.vertices - middle) * shrink).tolist()}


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
