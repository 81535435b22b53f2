"""The command that drives a winch by hand."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim_backend.commands.base import Command

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator


class DriveWinch(Command, frozen=True):
    """Take a winch from the controllers and run it at a speed. A positive speed pays out."""

    network, steers = True, True
    winch: str
    speed: float | None = None
    """None stops it, and gives it back to the controllers."""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.winch_holds import WinchHolds

        sim.subsystem(WinchHolds).drive(self.winch, self.speed)
        return ""
