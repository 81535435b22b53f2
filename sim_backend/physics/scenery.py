"""What forces do not move: the ground, and bodies that stay put or keep their velocity."""

from __future__ import annotations

import math
from collections.abc import Iterator

from sim_backend.model.pose import Pose, add, axis_angle, multiply, scale, unit_quat
from sim_backend.model.shapes import Surface
from sim_backend.model.state import Motion
from sim_backend.physics.colliders import apply_surface, speck
from sim_backend.physics.engine import Engine, Site, xyzw

GROUND = ""
"""Stands for the ground among the paths of bodies."""


class Scenery:
    """One fixed body. Each of its colliders is a multibody of its own, so there is no limit to their number."""

    def __init__(self, engine: Engine, path: str, source: object, shapes: list[tuple[int, Surface]]) -> None:
        self.source = source
        """What it was built from."""
        self._engine, self._path = engine, path
        self._pieces = [(engine.createMultiBody(0, shape, speck(engine)), surface) for shape, surface in shapes]
        for piece, surface in self._pieces:
            engine.free_of_drag(piece)
            apply_surface(engine, (piece, -1), surface)

    def colliders(self) -> Iterator[tuple[str, Site, Surface]]:
        return ((self._path, (piece, -1), surface) for piece, surface in self._pieces)

    def write(self, motion: Motion) -> None:
        for piece, _ in self._pieces:
            self._engine.resetBasePositionAndOrientation(piece, motion.pose.trn, xyzw(motion.pose.rot))
            self._engine.resetBaseVelocity(piece, motion.vel, motion.angvel)

    def remove(self) -> None:
        for piece, _ in self._pieces:
            self._engine.removeBody(piece)


def coasted(motion: Motion, seconds: float) -> Motion:
    """Return the motion after that long at the same velocity."""
    rot = motion.pose.rot
    if any(motion.angvel):
        rot = unit_quat(multiply(axis_angle(motion.angvel, math.hypot(*motion.angvel) * seconds), rot))
    return Motion(Pose(add(motion.pose.trn, scale(motion.vel, seconds)), rot), motion.vel, motion.angvel)
