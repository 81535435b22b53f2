"""Geometry and materials. Lengths are in metres, and every shape is centred on its own frame."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct

from sim_backend.model.pose import IDENTITY, ZERO, FloatArray, Pose, Vec3, rotate, vec3
from sim_backend.model.source import NOWHERE, Origin


class CylindricalFace(Struct, frozen=True, array_like=True):
    """A bore or a shaft of a CAD part. `center` is the middle of its axis."""

    center: Vec3
    axis: Vec3
    radius: float
    length: float
    bore: bool

    def placed(self, pose: Pose) -> CylindricalFace:
        return CylindricalFace(
            pose.apply(self.center), rotate(pose.rot, self.axis), self.radius, self.length, self.bore
        )


class Mesh(Struct, frozen=True, eq=False):
    """Triangles, wound counter-clockwise seen from outside, already scaled to metres and mirrored."""

    vertices: np.ndarray[Any, np.dtype[np.float64]]
    """The vertices have the shape (n, 3)."""
    faces: np.ndarray[Any, np.dtype[np.int32]]
    """Each face is three indices of vertices, shape (m, 3)."""
    uv: np.ndarray[Any, np.dtype[np.float64]] | None = None
    """These are the texture coordinates, shape (n, 2), if the file has them."""
    cylinders: tuple[CylindricalFace, ...] = ()
    """These are the true cylinders among its faces. Only a STEP file has them."""

    def transformed(self, matrix: FloatArray) -> Mesh:
        """Return the mesh under a 4 by 4 matrix. Its cylinders are lost if that stretches it unevenly."""
        linear, shift = matrix[:3, :3], matrix[:3, 3]
        determinant = float(np.linalg.det(linear))
        factor = abs(determinant) ** (1 / 3)
        even = factor and np.allclose(linear @ linear.T / factor**2, np.eye(3), atol=1e-5)
        cylinders = tuple(
            CylindricalFace(
                vec3(linear @ it.center + shift),
                vec3(linear @ it.axis / factor),
                it.radius * factor,
                it.length * factor,
                it.bore,
            )
            for it in (self.cylinders if even else ())
        )
        faces = np.ascontiguousarray(self.faces[:, ::-1]) if determinant < 0 else self.faces
        return Mesh(self.vertices @ linear.T + shift, faces, self.uv, cylinders)


class Box(Struct, frozen=True, tag=True):
    """A box that is aligned with its frame."""

    size: Vec3
    """These are the full edge lengths."""


class Sphere(Struct, frozen=True, tag=True):
    """A sphere about its frame's origin."""

    radius: float


class Cylinder(Struct, frozen=True, tag=True):
    """A cylinder along z."""

    radius: float
    height: float


class Capsule(Struct, frozen=True, tag=True):
    """A capsule along z. The height leaves out the caps."""

    radius: float
    height: float


class MeshShape(Struct, frozen=True, tag=True):
    """Names meshes in `Model.meshes`, whose keys are digests of content, so equal keys mean equal triangles."""

    mesh: str
    hulls: tuple[str, ...] = ()
    """The shape collides as these convex pieces. With none, it collides as its triangles, and must not move."""


Geometry = Box | Sphere | Cylinder | Capsule | MeshShape


class Appearance(Struct, frozen=True):
    """A visual material. Colours are sRGB, from 0 to 1."""

    diffuse: Vec3 = (0.8, 0.8, 0.8)
    specular: Vec3 = (0.3, 0.3, 0.3)
    emissive: Vec3 = ZERO
    shininess: float = 40.0
    alpha: float = 1.0
    texture: str | None = None
    """This is a key of `Model.images`."""


class TextureMapping(Struct, frozen=True):
    """Texture coordinates are `scale * uv + offset`, where uv comes from the `projection`: mesh, box or sphere."""

    projection: str = "mesh"
    scale: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)


FrictionRule = Literal["mean", "greater", "product", "lesser"]
"""These are the ways to combine two coefficients of friction. Of two surfaces' rules, the later one applies."""
GROUND_LABEL = "/ground"
"""In `Surface.pairs`, this stands for the ground of whatever scene the shape is in."""


class Friction(NamedTuple):
    """The coefficients of a contact. The last two are torques per newton of normal force, in metres."""

    sliding: float
    spinning: float
    rolling: float

    def within(self, condim: int) -> Friction:
        """Return the coefficients that act in a contact with this `Surface.condim`."""
        return Friction(*(it if condim >= least else 0.0 for it, least in zip(self, (3, 4, 6), strict=True)))


class Surface(Struct, frozen=True):
    """How a shape behaves in contact."""

    static_friction: float = 0.3
    dynamic_friction: float = 0.3
    rolling_friction: float = 0.0
    """This is the torque that resists rolling, and also spinning, per newton of normal force, in metres."""
    restitution: float = 0.3
    spring: float = 0.0
    """This is the contact stiffness in N/m. Zero is rigid."""
    damper: float = 0.0
    friction_rule: FrictionRule = "mean"
    priority: int = 0
    """Of two surfaces with different priorities, the higher one alone decides the friction."""
    condim: int = 3
    """The greatest among the deciding surfaces counts: 1 has no friction, 3 resists sliding, 4 spinning, 6 rolling."""
    levers: tuple[float, float] = (0.005, 0.0001)
    """These are MuJoCo's torsional and rolling coefficients, in metres. They act only where `condim` says so."""
    label: str = ""
    """The `pairs` of other surfaces know this one by this name."""
    pairs: tuple[tuple[str, Friction], ...] = ()
    """Each is another surface's label and the friction against it, which overrides every rule. One side states it."""


class Shape(Struct, frozen=True):
    """A geometry attached to a body."""

    geometry: Geometry
    pose: Pose = IDENTITY
    """The pose is in the body's frame."""
    collision: bool = True
    visual: bool = True
    appearance: Appearance = Appearance()
    mapping: TextureMapping = TextureMapping()
    surface: Surface = Surface()
    origin: Origin = NOWHERE
    """This is the element that attaches the shape."""
    geometry_origin: Origin = NOWHERE
