"""What had to be assumed, and what could not be found, in reading a robot that was written for other programs."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.model.shapes import Appearance
from sim_backend.model.source import Problem

MISSING_MESH_APPEARANCE = Appearance((1.0, 0.0, 0.8), emissive=(0.35, 0.0, 0.3), alpha=0.75)
"""Of the cube that stands for a missing mesh."""


class MissingMesh(Struct, frozen=True):
    """A mesh that is nowhere, or cannot be read."""

    name: str
    """As the file writes it."""
    problem: Problem
    needed: bool
    """For collision or mass, so that a run without it gives wrong answers."""


class LoadReport(Struct, frozen=True):
    links: int
    joints: int
    """Those that move."""
    mass: float
    assumed: tuple[Problem, ...] = ()
    gaps: tuple[MissingMesh, ...] = ()
    gltf_up: str = ""
    """The axis of its glTF meshes that was taken to be up, "y" or "z". It is empty if the robot has none."""

    def __str__(self) -> str:
        links, joints = ("" if count == 1 else "s" for count in (self.links, self.joints))
        return f"{self.links} link{links}, {self.joints} moving joint{joints}, {self.mass:.4g} kg"
