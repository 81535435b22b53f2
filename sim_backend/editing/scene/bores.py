"""The bores and shafts of bodies, and whether two of them line up."""

from __future__ import annotations

import math

from sim_backend.model.pose import Pose, Vec3, cross, dot, subtract
from sim_backend.model.scene import Model
from sim_backend.model.shapes import CylindricalFace, MeshShape

_OFF_AXIS = 0.02
"""Two cylinders are coaxial if their axes lie this near, as a fraction of the lesser radius."""
_TILT = math.radians(0.2)


def cylinders_of(model: Model, body: str, pose: Pose) -> list[CylindricalFace]:
    """Return a body's bores and shafts in the world, with the body at `pose`."""
    meshes = {(it.geometry.mesh, it.pose) for it in model.body[body].shapes if isinstance(it.geometry, MeshShape)}
    placed = (face.placed(pose @ where) for key, where in meshes for face in model.meshes[key].cylinders)
    return sorted(placed, key=lambda it: (it.center, it.radius))


def cylinder_at(model: Model, body: str, pose: Pose, point: Vec3, reach: float) -> CylindricalFace | None:
    """Return the bore or shaft whose surface is nearest a point, if one is within `reach`."""

    def distance(face: CylindricalFace) -> float:
        along, across = offsets(face, point)
        return math.hypot(max(abs(along) - face.length / 2, 0.0), across - face.radius)

    # The triangles that were clicked lie a little inside the true surface.
    near = (it for it in cylinders_of(model, body, pose) if distance(it) < reach + 0.01 * it.radius)
    return min(near, key=distance, default=None)


def offsets(face: CylindricalFace, point: Vec3) -> tuple[float, float]:
    """Return how far a point lies from a cylinder's middle along its axis, and how far from that axis."""
    arm = subtract(point, face.center)
    return dot(arm, face.axis), math.hypot(*cross(arm, face.axis))


def parallel(a: CylindricalFace, b: CylindricalFace) -> bool:
    return math.hypot(*cross(a.axis, b.axis)) < _TILT


def coaxial(a: CylindricalFace, b: CylindricalFace) -> bool:
    return parallel(a, b) and offsets(a, b.center)[1] < _OFF_AXIS * min(a.radius, b.radius)


def overlap(a: CylindricalFace, b: CylindricalFace) -> float:
    """Return the length that two coaxial cylinders share, which is negative if there is a gap between them."""
    return min((a.length + b.length) / 2 - abs(offsets(a, b.center)[0]), a.length, b.length)


def described(face: CylindricalFace) -> str:
    return f"{'bore' if face.bore else 'shaft'} of Ø{2000 * face.radius:.4g} mm"
