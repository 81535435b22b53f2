"""Static and dynamic friction. pybullet knows one coefficient, so a collider's is changed while it slips."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping

from sim_backend.model.pose import dot, subtract
from sim_backend.model.shapes import Surface
from sim_backend.model.state import Motion
from sim_backend.physics.colliders import friction_factor
from sim_backend.physics.engine import Engine, Site

_SLIPPING = 0.005
"""In metres a second."""
_SETTLING = 0.1
"""A body that is put down may slip at up to this speed while its contacts are found. Static friction stops that."""
_PROOF_STEPS = 4
"""So a slower slip counts only once static friction has failed to lessen it for this many steps on end."""


class Friction:
    """Costs nothing unless some surface has two different coefficients."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._surfaces: Mapping[Site, Surface] = {}
        self._changed: dict[Site, float] = {}
        self._uneven: list[int] = []
        self._creeping: dict[Site, tuple[float, int]] = {}
        """The slip of each collider that has yet to prove it, and for how many steps that has not fallen."""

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
        slow: dict[Site, float] = {}
        for multibody in self._uneven:
            for contact in self._engine.getContactPoints(bodyA=multibody):
                a, b = sorted(((contact[1], contact[3]), (contact[2], contact[4])), key=lambda s: (s in fixed, s))
                if a in wanted or a not in self._surfaces or b not in self._surfaces:
                    continue
                slip = subtract(motion_of(a).velocity_at(contact[5]), motion_of(b).velocity_at(contact[5]))
                speed = math.sqrt(max(dot(slip, slip) - dot(slip, contact[7]) ** 2, 0.0))
                if speed <= _SLIPPING:
                    continue
                if speed > _SETTLING or a in self._changed or self._creeping.get(a, (0, 0))[1] >= _PROOF_STEPS:
                    mine, other = self._surfaces[a], self._surfaces[b]
                    pair = friction_factor(mine, sliding=True) * friction_factor(other, sliding=True)
                    wanted[a] = pair / (friction_factor(other) or 1)
                else:
                    slow[a] = max(speed, slow.get(a, 0.0))
        earlier = ((site, speed, *self._creeping.get(site, (0.0, 0))) for site, speed in slow.items())
        self._creeping = {site: (now, steps + 1 if now > 0.995 * then else 0) for site, now, then, steps in earlier}
        for site in sorted({*wanted, *self._changed}):
            if wanted.get(site) != self._changed.get(site):
                value = wanted.get(site, friction_factor(self._surfaces[site]))
                self._engine.changeDynamics(*site, lateralFriction=value)
        self._changed = wanted
