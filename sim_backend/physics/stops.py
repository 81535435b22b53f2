"""The ends of a joint's range, as stops that neither give way nor bounce.

pybullet's limit acts only once it has been passed, and then throws the joint back. So the step that would pass it is
made to land on it, and the limit is then kept just where the joint is.
"""

from __future__ import annotations

from sim_backend.model.joints import Interval
from sim_backend.physics.engine import UNBOUNDED, Engine, Site

TOUCH = 2e-5
"""A joint this near to an end is resting on it."""
_RECOVERY = 0.1
"""The share of any overshoot that is taken back in a step."""


class Stop:
    def __init__(self, engine: Engine, site: Site, interval: Interval) -> None:
        self._engine, self._site = engine, site
        self.low, self.high = max(interval[0], -UNBOUNDED), min(interval[1], UNBOUNDED)
        self._limits: Interval | None = None
        self._braking = False

    def prepare(self, pos: float, expected_vel: float) -> None:
        low, high, timestep = self.low, self.high, self._engine.timestep
        landing = None
        if high - low < 4 * TOUCH:
            low, high, landing = -UNBOUNDED, UNBOUNDED, 0.5 * ((low + high) / 2 - pos)
        elif pos > high - TOUCH:
            high = pos - max(1e-12, _RECOVERY * (pos - high))
        elif pos < low + TOUCH:
            low = pos + max(1e-12, _RECOVERY * (low - pos))
        elif not low < pos + expected_vel * timestep < high:
            landing = (high if expected_vel > 0 else low) - pos
        if (low, high) != self._limits:
            self._limits = (low, high)
            self._engine.changeDynamics(
                *self._site, jointLowerLimit=low, jointUpperLimit=high, jointLimitForce=UNBOUNDED
            )
        if landing is not None or self._braking:
            self._braking = landing is not None
            self._engine.set_motor(self._site, (landing or 0.0) / timestep, UNBOUNDED * self._braking)
