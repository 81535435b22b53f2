"""The command by which a client asks to see what sensors measure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim_backend.commands.base import Command
from sim_backend.model.sensors import Channel

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator


class WatchSensors(Command, frozen=True):
    """Have frames carry the samples of these sensors, in place of those watched so far."""

    network = True
    paths: tuple[str, ...] = ()
    channel: Channel = "rgb"
    """A camera's picture is of this."""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.sensing import Sensing

        sim.subsystem(Sensing).watch(self.paths, self.channel)
        return ""
