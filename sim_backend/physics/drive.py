"""The drive on one hinge or slider: `spring * (targetpos - pos) + damper * (targetvel - vel)`, within its limits.

In a step the spring acts from where the joint is, and the damper on the speed that it ends with:
`force = bias - damping * vel`. That neither adds nor loses energy, so a spring without a damper rings on. Only where
the spring is too stiff for the step is the damping raised, just enough to be stable, which leaves the sag exact.
"""

from __future__ import annotations

import math

from sim_backend.model.joints import UNLIMITED, Axis
from sim_backend.model.pose import wrap
from sim_backend.model.state import AxisState
from sim_backend.physics.couplings import Element
from sim_backend.physics.engine import Engine, Site
from sim_backend.physics.flywheel import Flywheel
from sim_backend.physics.stops import TOUCH, Stop

_GENTLE = 0.01
"""Below this ratio of `damping * timestep` to inertia, a damper needs no flywheel."""
_RIGID = 1e4
"""The same ratio for a drive that is holding a speed limit."""
_MISSED = 0.02
"""An error of speed that shows the solver to have stopped too soon."""
_WHIP = 0.1
"""The most, in radians a step, at which a spring may throw a hinge of a chain: centrifugal forces are explicit."""
_PRELOAD = 2.0
"""A drive presses on a stop with no more than would change its speed by this much in a step."""


class Drive:
    """`axis` holds the gains and targets. Without a `spec`, something else works out the law, or there is none."""

    def __init__(self, engine: Engine, site: Site, element: Element, axis: AxisState | None, spec: Axis | None) -> None:
        self.element, self.axis = element, axis
        self.inertia = 1.0
        """What it moves when the other joints are held."""
        self.least_inertia = 1.0
        """A lower bound on what it moves, whatever the other drives do."""
        self.bias = self.damping = self.most = 0.0
        self.carried = 0.0
        """The part of the force that is applied directly, so that the solver has only the rest to find."""
        self.effort = 0.0
        self.change = 0.0
        """Of speed, over the last step."""
        self.implicit = False
        self.chained = False
        """Whether some drive of its multibody carries another."""
        self._engine, self._site, self._spec = engine, site, spec
        self._cyclic = bool(spec and spec.turns and spec.cyclic and not spec.limited)
        self._speeds = spec.vrange if spec and spec.vrange != UNLIMITED else None
        self._stop = Stop(engine, site, element.range) if element.range != UNLIMITED else None
        self._flywheel: Flywheel | None = None
        self._governed = 0
        self._withheld = 0.0

    @property
    def idle(self) -> bool:
        driven = self.axis and (self.axis.spring or self.axis.damper)
        return not (driven or self._stop or self._speeds or self.element.singular_past < math.inf)

    def stable_damping(self, spring: float, damper: float, error: float) -> float:
        """Return the damper, or more where the step could not follow the motion that the law would give."""
        timestep = self._engine.timestep
        damping = max(damper, spring * timestep - self.least_inertia / timestep)
        whips = self.chained and self.element.kind == "turn"
        if whips and spring * (error * timestep) ** 2 > self.least_inertia * _WHIP**2:
            return max(damping, spring * abs(error) * timestep / _WHIP)
        return damping

    def plan(self) -> None:
        """Settle `bias`, `damping` and `most` for the coming step, and make the stops ready."""
        axis, element = self.axis, self.element
        if axis and self._spec:
            error = axis.targetpos - element.pos
            error = wrap(error) if self._cyclic else error
            self.bias = axis.spring * error + axis.damper * axis.targetvel
            self.damping, self.most = self.stable_damping(axis.spring, axis.damper, error), axis.flim
        if self._speeds:
            self._govern(*self._speeds)
        if self._stop:
            self._ease_against(self._stop)
            self._stop.prepare(element.pos, self._expected_vel())
        self.implicit = self.damping * self._engine.timestep > _GENTLE * self.least_inertia and self.most > 0
        self.carried = self.effort if self.implicit else self.bias - self.damping * element.vel

    def apply(self) -> float:
        """Set the flywheel, and return the force to apply directly."""
        most = self.most
        if not self.implicit:
            self.remove()
            self.carried = min(max(self.carried, -most), most)
            return self.carried
        # The flywheel's limit is the same both ways, so carrying more than half of `most` forces some of it on the
        # joint whatever happens. That is allowed only as far as the joint's inertia makes it harmless.
        bound = min(0.9 * most, (most + self.inertia / self._engine.timestep) / 2)
        carried = self.carried = min(max(self.carried, -bound), bound)
        self._flywheel = self._flywheel or Flywheel(self._engine, self._site)
        self._flywheel.set(self.damping, (self.bias - carried) / self.damping, most - abs(carried))
        return carried

    def record(self, pos: float, vel: float) -> None:
        """Take in the outcome of a step."""
        element = self.element
        self.change, element.pos, element.vel = vel - element.vel, pos, vel
        self.effort = self.carried + self._flywheel.force() if self._flywheel else self.carried
        if self.chained and self._flywheel and abs(self.effort) < 0.999 * self.most:
            unmet = self.bias - self.damping * vel - self.effort
            if abs(unmet) > _MISSED * (self.damping + self.least_inertia / self._engine.timestep):
                self._engine.be_thorough()
        if self.axis and self._spec:
            effort = min(max(self.effort + self._withheld, -self.most), self.most)
            self.axis.pos, self.axis.vel, self.axis.effort = pos, vel, effort

    def remove(self) -> None:
        if self._flywheel:
            self._flywheel.remove()
            self._flywheel = None

    def _expected_vel(self) -> float:
        """Return the speed after this step, if all other forces stay as they were in the last."""
        give = self._engine.timestep / self.inertia
        coasting = self.element.vel + self.change - give * self.effort
        force = (self.bias - self.damping * coasting) / (1 + self.damping * give)
        return coasting + give * min(max(force, -self.most), self.most)

    def _govern(self, slowest: float, fastest: float) -> None:
        """Hold the speed at its limit for as long as that takes less force than the law would give."""
        vel, side = self.element.vel, self._governed
        limit = fastest if side > 0 else slowest
        if not side or side * (self.bias - self.damping * limit - self.effort) < 0:
            expected = self._expected_vel()
            side = 1 if max(expected, vel - 1e-3) > fastest else -1 if min(expected, vel + 1e-3) < slowest else 0
        self._governed = side
        if side:
            self.damping = max(self.damping, _RIGID * self.inertia / self._engine.timestep)
            self.bias = self.damping * (fastest if side > 0 else slowest)

    def _ease_against(self, stop: Stop) -> None:
        """Keep from the solver the force that a stop would only take up again, or a stiff drive overpowers the stop."""
        pos, timestep, wanted = self.element.pos, self._engine.timestep, self.bias
        preload = _PRELOAD * self.inertia / timestep + abs(self.effort) * (stop.low + TOUCH < pos < stop.high - TOUCH)
        stiffness = self.damping / timestep
        self.bias = min(
            max(wanted, stiffness * min(stop.low - pos, 0) - preload), stiffness * max(stop.high - pos, 0) + preload
        )
        self._withheld = 0.0 if stop.low + TOUCH < pos < stop.high - TOUCH or self._governed else wanted - self.bias
