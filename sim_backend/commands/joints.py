"""Commands that move joints and bodies by hand."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from sim_backend.commands.base import Command
from sim_backend.model.pose import ZERO, Vec3

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator


class Hold(Command, frozen=True):
    """Take an axis from the controllers and drive it to a position or at a speed, with a servo if it needs one.

    While stopped, a position also poses the robot at once.
    """

    network, steers = True, True
    axis: str
    what: Literal["pos", "vel"]
    value: float

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.holds import Holds

        sim.subsystem(Holds).hold(self.axis, self.what, self.value)
        return ""


class ReleaseAxis(Command, frozen=True):
    """Give an axis back to its own drive and to the controllers."""

    network, steers = True, True
    axis: str

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.holds import Holds

        sim.subsystem(Holds).release(self.axis)
        return ""


class Pull(Command, frozen=True):
    """Pull a body's `point`, in its own frame, towards a target on a spring. It lapses after `INPUT_LIFETIME`."""

    network, steers = True, True
    body: str
    point: Vec3 = ZERO
    target: Vec3 | None = None
    """This is in the world frame. None lets go."""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.pulling import Pulling

        sim.subsystem(Pulling).pull(self.body, self.point, self.target)
        return ""
