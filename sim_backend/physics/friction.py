"""Static and dynamic friction. pybullet knows one coefficient, so a collider's is changed while it slips."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping

from sim_backend.model.pose import dot, subtract
from sim_backend.model.shapes import Surface
from sim_backend.model.state import Motion
from sim_backend.physics.engine import Engine, Site

_SLIPPING = 0.005
"""In metres a second."""


class Friction:
    """Costs nothing unless some surface has two different coefficients."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._surfaces: Mapping[Site, Surface] = {}
        self._changed: dict[Site, float] = {}
        self._uneven: list[int] = []

    def update(self, surfaces: Mapping[Site, Surface], new: Collection[Site]) -> None:
        self._surfaces = surfaces
        self._changed = {site: value for site, value in self._changed.items() if site in surfaces and site not in new}
        self._uneven = sorted({site[0] for site, s in surfaces.items() if s.static_friction != s.dynamic_friction})

    @property
    def busy(self) -> bool:
        return bool(self._uneven or self._changed)

    def before_step(self, motion_of: Callable[[Site], Motion], fixed: Collection[Site]) -> None:
        """Give the moving side of each slipping contact the coefficient that makes the pair's the dynamic one."""
        wanted: dict[Site, float] = {}
        for multibody in self._uneven:
            for contact in self._engine.getContactPoints(bodyA=multibody):
                a, b = sorted(((contact[1], contact[3]), (contact[2], contact[4])), key=lambda s: (s in fixed, s))
                if a in wanted or a not in self._surfaces or b not in self._surfaces:
                    continue
                slip = subtract(motion_of(a).velocity_at(contact[5]), motion_of(b).velocity_at(contact[5]))
                if dot(slip, slip) - dot(slip, contact[7]) ** 2 > _SLIPPING**2:
                    mine, other = self._surfaces[a], self._surfaces[b]
                    wanted[a] = math.sqrt(mine.dynamic_friction * other.dynamic_friction / (other.static_friction or 1))
        for site in sorted({*wanted, *self._changed}):
            if wanted.get(site) != self._changed.get(site):
                value = wanted.get(site, math.sqrt(self._surfaces[site].static_friction))
                self._engine.changeDynamics(*site, lateralFriction=value)
        self._changed = wanted
