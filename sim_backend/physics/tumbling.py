"""The gyroscopic torque on loose bodies, by the midpoint rule, which keeps their energy.

pybullet's is explicit, so a body that tumbles spins ever faster.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from sim_backend.model.pose import FloatArray
from sim_backend.physics.arrays import cross, matrices, turned
from sim_backend.physics.engine import Engine, pybullet
from sim_backend.physics.multibody import Multibody

_SLIGHT = 1e-3
"""A step that changes the spin by this share of it adds a millionth to the energy. Less is left to pybullet."""
_ITERATIONS = 3


class Tumbling:
    def __init__(self, engine: Engine, multibodies: Iterable[Multibody]) -> None:
        self._engine = engine
        parts = ((it.id, it.layout.base.part) for it in multibodies if len(it.parts) == 1)
        self._moments = {body: it.moments for body, it in parts if it and 0 < min(it.moments) < 0.99 * max(it.moments)}
        self.active: list[int] = []

    def review(self) -> None:
        """Find the bodies that tumble. One that rolls or topples about a principal axis does not."""
        engine, slow = self._engine, _SLIGHT / self._engine.timestep
        self.active = [body for body in self._moments if math.hypot(*engine.getBaseVelocity(body)[1]) > slow]
        if self.active:
            _, moments, spin = self._read()
            change = np.abs(cross(moments * spin, spin) / moments).max(axis=1)
            tumbles = change > slow * np.abs(spin).max(axis=1)
            self.active = [body for body, chosen in zip(self.active, tumbles.tolist(), strict=True) if chosen]

    def before_step(self) -> None:
        engine, timestep = self._engine, self._engine.timestep
        axes, moments, spin = self._read()
        after = spin + timestep * (explicit := cross(moments * spin, spin)) / moments
        with np.errstate(all="ignore"):  # A run that has diverged is reported by its caller.
            energy = (moments * spin**2).sum(axis=1, keepdims=True)
            for _ in range(_ITERATIONS):
                middle = (spin + after) / 2
                after = spin + timestep * cross(moments * middle, middle) / moments
                after *= np.sqrt(energy / (moments * after**2).sum(axis=1, keepdims=True).clip(1e-300))
        torques = turned(axes, moments * (after - spin) / timestep - explicit)
        for body, torque in zip(self.active, torques.tolist(), strict=True):
            engine.applyExternalTorque(body, -1, torque, pybullet.WORLD_FRAME)

    def _read(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return each active body's principal axes and moments, and its spin along those axes."""
        pose, speed = self._engine.getBasePositionAndOrientation, self._engine.getBaseVelocity
        rows = np.array([pose(body)[1] + speed(body)[1] + self._moments[body] for body in self.active])
        axes = matrices(rows[:, :4])
        return axes, rows[:, 7:], turned(axes.transpose(0, 2, 1), rows[:, 4:7])
