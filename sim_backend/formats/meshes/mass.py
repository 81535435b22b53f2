"""Mass, centre of mass and inertia of shapes, and of bodies made of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim_backend.model.pose import FloatArray, Pose, rotation_matrix
from sim_backend.model.shapes import Box, Capsule, Cylinder, Sphere


class MassProperties(NamedTuple):
    """The mass, centre of mass and inertia of a shape or a body."""

    mass: float
    center: FloatArray
    inertia: FloatArray
    """The inertia is about the centre of mass."""

    @property
    def possible(self) -> bool:
        return self.mass > 0 and not inertia_error(self.inertia)

    def placed(self, pose: Pose, density: float) -> MassProperties:
        """Return these properties, which are for a density of 1, for another density and in the frame around `pose`."""
        axes = rotation_matrix(pose.rot)
        return MassProperties(
            self.mass * density, axes @ self.center + pose.trn, density * axes @ self.inertia @ axes.T
        )


def inertia_error(inertia: ArrayLike) -> str:
    """Return why no body can have this inertia, or nothing if one can. Figures rounded to 1% pass."""
    matrix = np.asarray(inertia)
    if np.abs(matrix - matrix.T).max() > 1e-3 * np.abs(matrix).max():
        return "it is not symmetric"
    least, middle, greatest = np.linalg.eigvalsh(matrix)
    if least <= 0:
        return "its principal moments must all be positive"
    if greatest > 1.01 * (least + middle):
        return "no principal moment can be more than the sum of the other two"
    return ""


def mass_of_primitive(shape: Box | Sphere | Cylinder | Capsule) -> MassProperties:
    """Return the properties at a density of 1."""
    match shape:
        case Box(size=(x, y, z)):
            volume = x * y * z
            moments = [volume * (a * a + b * b) / 12 for a, b in ((y, z), (x, z), (x, y))]
        case Sphere(radius=radius):
            volume = 4 / 3 * math.pi * radius**3
            moments = [0.4 * volume * radius**2] * 3
        case Cylinder(radius=radius, height=height) | Capsule(radius=radius, height=height):
            tube = math.pi * radius**2 * height
            caps = 4 / 3 * math.pi * radius**3 if isinstance(shape, Capsule) else 0.0
            across = tube * (radius**2 / 4 + height**2 / 12)
            across += caps * (0.4 * radius**2 + height**2 / 4 + 3 * height * radius / 8)
            volume, moments = tube + caps, [across, across, (tube / 2 + 0.4 * caps) * radius**2]
    return MassProperties(volume, np.zeros(3), np.diag(moments))


def mass_of_triangles(triangles: FloatArray) -> MassProperties:
    """Return the properties, at a density of 1, of what a closed surface encloses, whichever way it is wound."""
    middle = triangles.mean(axis=(0, 1))
    corners = triangles - middle
    volumes = np.einsum("ij,ij->i", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6
    volumes *= np.sign(volumes.sum())
    volume = float(volumes.sum())
    if volume <= 1e-12 * np.abs(corners).max() ** 3:
        return MassProperties(0.0, middle, np.zeros((3, 3)))
    # Each triangle makes a tetrahedron with the middle. Its second moment is V/20 (Σ v vᵀ + s sᵀ), with s = Σ v.
    sums = corners.sum(axis=1)
    center = volumes @ sums / (4 * volume)
    second = (np.einsum("n,nki,nkj->ij", volumes, corners, corners) + (sums.T * volumes) @ sums) / 20
    second -= volume * np.outer(center, center)
    return MassProperties(volume, middle + center, np.trace(second) * np.eye(3) - second)


def combined(parts: Sequence[MassProperties]) -> MassProperties:
    """Return the properties of parts that are given in one frame. They must have some mass."""
    if len(parts) == 1:
        return MassProperties(parts[0].mass, parts[0].center, (parts[0].inertia + parts[0].inertia.T) / 2)
    mass = sum(part.mass for part in parts)
    center = sum((part.mass * part.center for part in parts), np.zeros(3)) / mass
    inertia = np.zeros((3, 3))
    for part in parts:
        arm = part.center - center
        inertia += part.inertia + part.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    return MassProperties(mass, center, (inertia + inertia.T) / 2)
