"""Loose bodies that are about to hit something so fast that one step would carry them through it.

Overlap is pushed out by the shortest way, so a body goes through a wall once their middles have crossed. It takes half
the thickness of both to get that far.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from sim_backend.model.extent import geometry_bounds
from sim_backend.model.pose import IDENTITY
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Geometry, MeshShape
from sim_backend.model.state import Motion
from sim_backend.physics.engine import Engine, Site
from sim_backend.physics.multibody import Multibody
from sim_backend.physics.scenery import GROUND

_SHARE = 0.7
"""Of the way to crossing that one step may cover. The rest is for speed gained between two looks."""


class Darts:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._model = Model()
        self._owners: Mapping[Site, str] = {}
        self._loose: list[tuple[int, float, float]] = []
        """Each multibody's id, half its least thickness, and how far it reaches from its centre of mass."""
        self._sizes: dict[Geometry, tuple[float, float]] = {}

    def update(self, model: Model, multibodies: Iterable[Multibody], owners: Mapping[Site, str]) -> None:
        self._model, self._owners, self._loose = model, owners, []
        for multibody in multibodies:
            if len(multibody.parts) == 1 and (part := multibody.layout.base.part):
                placed = ((pose, shape) for path, pose in part.members.items() for shape in model.body[path].shapes)
                sizes = [(pose.apply(it.pose.trn), *self._size(it.geometry)) for pose, it in placed if it.collision]
                if sizes:
                    reach = max(math.hypot(*centre) + radius for centre, _, radius in sizes)
                    self._loose.append((multibody.id, min(size[1] for size in sizes), reach))

    def steps_needed(self, timestep: float, seconds: float, motion: Callable[[str], Motion]) -> float:
        """Return into how many parts `timestep` must be divided for the next `seconds`."""
        engine, needed = self._engine, 1.0
        for body, half, reach in self._loose:
            vel = engine.getBaseVelocity(body)[0]
            if not _SHARE * half < math.hypot(*vel) * timestep < math.inf:
                continue
            start = np.array(engine.getBasePositionAndOrientation(body)[0])
            path = np.array([start, start + np.multiply(vel, seconds)])
            room = reach + math.hypot(*self._model.gravity) * seconds**2
            for site in engine.getOverlappingObjects(path.min(axis=0) - room, path.max(axis=0) + room) or ():
                if site[0] != body and (other := self._owners.get(site, GROUND)) != GROUND:
                    travel = math.dist(vel, motion(other).vel) * timestep
                    needed = max(needed, travel / max(_SHARE * (half + self._half_of(other)), 1e-9))
        return needed

    def _half_of(self, body: str) -> float:
        return min((self._size(it.geometry)[0] for it in self._model.body[body].shapes if it.collision), default=0.0)

    def _size(self, geometry: Geometry) -> tuple[float, float]:
        """Return half the least thickness, which bare triangles lack, and the radius about the shape's origin."""
        if geometry not in self._sizes:
            pieces = [MeshShape(it) for it in geometry.hulls] if isinstance(geometry, MeshShape) else [geometry]
            boxes = [geometry_bounds(piece, IDENTITY, self._model.meshes) for piece in pieces]
            half = min((float((high - low).min()) / 2 for low, high in boxes), default=0.0)
            radius = max((math.hypot(*np.abs(box).max(axis=0)) for box in boxes), default=0.0)
            self._sizes[geometry] = half, radius
        return self._sizes[geometry]
