"""Damping and friction in joints, which act whatever their drives do."""

from __future__ import annotations

from sim_backend.model.joints import Axis
from sim_backend.physics.engine import UNBOUNDED, Engine, Site
from sim_backend.physics.flywheel import Flywheel

_CREEP = 1e-6
"""The speed at which friction reaches its full strength."""


class Losses:
    """Each is a damper towards rest. That of friction is very strong, and capped."""

    def __init__(self, engine: Engine, axes: list[tuple[Site, Axis]]) -> None:
        laws = [(site, axis.damping, UNBOUNDED) for site, axis in axes if axis.damping]
        laws += [(site, axis.friction / _CREEP, axis.friction) for site, axis in axes if axis.friction]
        self._dampers = [(Flywheel(engine, site), damping, most) for site, damping, most in laws]

    def __bool__(self) -> bool:
        return bool(self._dampers)

    def before_step(self) -> None:
        for flywheel, damping, most in self._dampers:
            flywheel.set(damping, 0.0, most)

    def remove(self) -> None:
        for flywheel, _, _ in self._dampers:
            flywheel.remove()
