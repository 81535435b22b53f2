"""A model's shapes as arrays, sorted into groups that can each be drawn with one call."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim_backend.model.pose import ZERO, FloatArray, Pose, Vec3
from sim_backend.model.rotations import pose_row
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Appearance, Box, Capsule, Cylinder, MeshShape, Shape, Sphere
from widgets.viewport import batches, theme
from widgets.viewport.meshes import ShadedMesh
from widgets.viewport.options import ViewMode
from widgets.viewport.surfaces import Triangles, primitive

_COLLIDER_ALPHA = 0.4
_COLLIDER_SWELL = 0.004
"""Over the visual shapes, colliders are drawn larger by this part of their size, or the two would flicker."""


class BatchKey(NamedTuple):
    """What the parts of a group have in common."""

    kind: str
    """The kind is the name of a primitive, or `mesh`."""
    mesh: str
    texture: str | None
    projection: str
    translucent: bool
    casts_shadow: bool


class DrawnParts:
    """The shapes that one view mode shows. Every array has a row for each part."""

    def __init__(self, model: Model, mode: ViewMode, meshes: dict[str, ShadedMesh]) -> None:
        self._meshes = meshes
        groups: dict[BatchKey, list[tuple[float, ...]]] = {}
        for body, shape, appearance, mesh, swell in _shown(model, mode):
            kind, size, rounding = _form(shape)
            box = meshes[mesh].box if mesh else (*ZERO, *(half + rounding for half in size))
            texture = appearance.texture if appearance.texture in model.images else None
            projection = shape.mapping.projection if texture else "mesh"
            if texture and mesh and projection == "mesh" and model.meshes[mesh].uv is None:
                projection = "box"
            look = BatchKey(
                kind, mesh, texture, projection, appearance.alpha < 1, not swell and appearance.alpha >= 0.5
            )
            grow = 1 + swell
            row = (
                *ZERO, rounding * grow, 1, 0, 0, 0, size[0] * grow, size[1] * grow, size[2] * grow, 0,
                *appearance.diffuse, appearance.alpha, *appearance.specular, appearance.shininess,
                *appearance.emissive, 0, *shape.mapping.scale, *shape.mapping.offset,
            )  # fmt: skip
            pose = shape.pose
            if swell and mesh:  # Grow about the middle of the mesh, which may be far from its origin.
                pose = pose @ Pose((-swell * box[0], -swell * box[1], -swell * box[2]))
            groups.setdefault(look, []).append((body, *pose_row(pose), *box, *row))
        table = np.array([row for rows in groups.values() for row in rows]).reshape(-1, 14 + batches.COLUMNS)
        ends = np.cumsum([len(rows) for rows in groups.values()]).tolist()
        self.groups = {look: slice(end - len(groups[look]), end) for look, end in zip(groups, ends, strict=True)}
        self.casts_shadow = np.repeat([look.casts_shadow for look in groups], np.diff([0, *ends])).astype(bool)
        self.body = table[:, 0].astype(int)
        self.pose: FloatArray = table[:, 1:8]
        """Each part's pose is in its body's frame."""
        self.middle: FloatArray = table[:, 8:11]
        """The centre of each bounding box is in the part's frame."""
        self.half: FloatArray = table[:, 11:14]
        self.radius: FloatArray = np.linalg.norm(self.half, axis=1)
        self.rows = table[:, 14:].astype(np.float32)

    def surface(self, look: BatchKey, detail: int, tolerance: float = 0.0) -> Triangles:
        """Return a primitive at a level of detail, or a mesh to within `tolerance` metres."""
        if not look.mesh:
            return primitive(look.kind, detail)
        return self._meshes[look.mesh].within(0.0 if look.texture else tolerance)


def _shown(model: Model, mode: ViewMode) -> Iterator[tuple[int, Shape, Appearance, str, float]]:
    """Yield each part's body, shape, appearance, mesh if it has one, and how much larger than life it is drawn."""
    both = mode is ViewMode.BOTH
    fixed, *moving = (
        Appearance(color, (0.2, 0.2, 0.2), alpha=_COLLIDER_ALPHA if both else 1.0)
        for color in (theme.FIXED_COLLIDER, *theme.MOVING_COLLIDERS)
    )
    for index, body in enumerate(model.bodies):
        for shape in body.shapes:
            mesh, hulls = (
                (shape.geometry.mesh, shape.geometry.hulls) if isinstance(shape.geometry, MeshShape) else ("", ())
            )
            if shape.visual and mode is not ViewMode.PHYSICS and shape.appearance.alpha > 0:
                yield index, shape, shape.appearance, mesh, 0.0
            if shape.collision and mode is not ViewMode.VISUAL:
                appearance = moving[index % len(moving)] if body.dynamical else fixed
                for piece in hulls or (mesh,):
                    yield index, shape, appearance, piece, _COLLIDER_SWELL if both else 0.0


def _form(shape: Shape) -> tuple[str, Vec3, float]:
    """Return the kind of surface, the size of its core and its rounding."""
    match shape.geometry:
        case Box(size=(x, y, z)):
            bevel = _bevel(shape, x, y, z)
            return "box", (x / 2 - bevel, y / 2 - bevel, z / 2 - bevel), bevel
        case Cylinder(radius=radius, height=height):
            bevel = _bevel(shape, 2 * radius, 2 * radius, height)
            return "cylinder", (radius - bevel, radius - bevel, height / 2 - bevel), bevel
        case Capsule(radius=radius, height=height):
            return "capsule", (0.0, 0.0, height / 2), radius
        case Sphere(radius=radius):
            return "sphere", ZERO, radius
    return "mesh", (1.0, 1.0, 1.0), 0.0


def _bevel(shape: Shape, *lengths: float) -> float:
    if shape.appearance.texture:  # A whole image would be squeezed onto the bevel between two faces.
        return 0.0
    least, middle, _ = sorted(lengths)
    return min(0.08 * least, 0.02 * middle, 0.01)
