"""What had to be assumed, and what could not be found, in reading a robot that was written for other programs."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.model.shapes import Appearance
from sim_backend.model.source import Problem

MISSING_MESH_APPEARANCE = Appearance((1.0, 0.0, 0.8), emissive=(0.35, 0.0, 0.3), alpha=0.75)
"""The placeholder cube for a missing mesh is drawn like this."""


class MissingMesh(Struct, frozen=True):
    """A mesh file that cannot be found or read."""

    name: str
    """The name is as the robot's file writes it."""
    problem: Problem
    needed: bool
    """This is true if collision or mass depends on the mesh, so that a run without it gives wrong answers."""


class LoadReport(Struct, frozen=True):
    """The summary of a URDF import: its size, the assumptions made, and the missing meshes."""

    links: int
    joints: int
    """Only joints that move are counted."""
    mass: float
    assumed: tuple[Problem, ...] = ()
    missing_meshes: tuple[MissingMesh, ...] = ()
    gltf_up: str = ""
    """This is the up axis assumed for glTF meshes, "y" or "z". It is empty if the robot has none."""

    def __str__(self) -> str:
        links, joints = ("" if count == 1 else "s" for count in (self.links, self.joints))
        return f"{self.links} link{links}, {self.joints} moving joint{joints}, {self.mass:.4g} kg"
