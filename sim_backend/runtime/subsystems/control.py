"""The subsystem that runs the controllers of robots and scenes."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from sim_backend.control.active_controller import ActiveController
from sim_backend.control.controllers import Controllers, ControllersSnapshot
from sim_backend.control.robot_handle import SignalAccess
from sim_backend.model.signals import control
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.frames import ControllerFrame, Frame
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.sensing import Sensing
from sim_backend.runtime.subsystems.winch_holds import WinchHolds


class Control(Subsystem):
    """Steps every controller, and keeps their outputs from the joints that the user or a table commands."""

    signals = {"controller": control.CONTROLLER}

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.controllers = Controllers(host.events)
        self._taken: Collection[str] = ()

    def adopt(self, change: Change) -> None:
        if change.restart:
            self.controllers.clear()
        self.controllers.adopt(change.model, change.contents.trusted)

    def connect(self) -> None:
        host = self.host
        overridden = {*host.subsystem(Holds).overridden(), *host.subsystem(WinchHolds).held, *self._taken}
        self.controllers.connect(SignalAccess(host.bind, self._image, host.model.sensor, overridden))

    def _image(self, name: str) -> object:
        return self.host.subsystem(Sensing).image(name)

    def before_step(self) -> None:
        if self.controllers.running:
            self.controllers.step(self.host.timestep)

    def snapshot(self) -> tuple[ControllersSnapshot, Collection[str]]:
        return self.controllers.snapshot(), tuple(self._taken)

    def restore(self, state: tuple[ControllersSnapshot, Collection[str]]) -> None:
        self.controllers.restore(state[0])
        self._taken = state[1]

    def extend_frame(self, frame: Frame) -> Frame:
        frames = tuple(map(_controller_frame, self.controllers.running.values()))
        return replace(frame, controllers=frames, controls=self.controllers.holder)

    def problems(self) -> list[Problem]:
        return self.controllers.problems

    def close(self) -> None:
        self.controllers.clear()

    def reload_plugins(self) -> None:
        """Take up plug-ins that have been edited or agreed to."""
        self.host.revision += self.controllers.refresh()

    def give_controls(self, robot: str | None) -> None:
        """Let only that robot hear keys and gamepads, or with None every robot."""
        self.controllers.holder = self.host.robot(robot).name if robot else ""
        self.connect()

    def take(self, paths: Collection[str]) -> None:
        """Keep the controllers from writing to these joints, and give back those that were taken before."""
        self._taken = paths
        self.connect()

    def is_enabled(self, path: str) -> bool:
        return self.controllers.running[path].enabled

    def switch(self, path: str, on: bool) -> None:
        running = self.controllers.running[path]
        if on and not running.law:
            raise LinkworkError(f'"{path}" cannot be switched on: the problems list says why.')
        running.switch(on)


def _controller_frame(running: ActiveController) -> ControllerFrame:
    running.sense()  # So that the inputs show while stopped, too.
    inputs = {port.channel: running.inputs[port.channel] for port in running.controller.inputs}
    outputs = {port.channel: running.outputs[port.channel] for port in running.controller.outputs}
    outputs |= {it.channel: running.outputs[it.channel] for it in running.controller.hints if it.channel is not None}
    file = str(running.plugin.file) if running.plugin else ""
    unagreed = {str(path): digest for path, digest in running.unagreed.items()}
    return ControllerFrame(running.enabled, inputs, outputs, running.listening, running.fault, file, unagreed)
