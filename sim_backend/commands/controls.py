"""Commands for the controllers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim_backend.commands.base import Command

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator


class GiveControls(Command, frozen=True):
    """Give the keys and gamepads to one robot, or to every robot."""

    usage, argument, network = "controls [NAME]", "robot", True
    steers = True
    robot: str = ""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.control import Control

        sim.subsystem(Control).give_controls(self.robot)
        return ""

    def echo(self, sim: Simulator, text: str) -> str:
        from sim_backend.runtime.subsystems.control import Control

        return f"{sim.subsystem(Control).controllers.holder or 'Every robot'} has the controls."
