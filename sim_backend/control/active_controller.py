"""One running controller: its channels, and its ports bound to live signals."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Collection
from typing import Protocol

from msgspec import Struct

from sim_backend.control.laws import Law, zeroed_channels
from sim_backend.control.plugins import Plugin, PluginInstance, PluginSnapshot
from sim_backend.model.robots import Controller, Port
from sim_backend.model.signals import Signal
from sim_backend.model.source import LinkworkError, Problem

_MOTION_COMMANDS = ("targetvel", "vel", "angvel", "force", "torque")


class Scalar(Protocol):
    """A signal, or one component of it, whose name has been resolved."""

    @property
    def signal(self) -> Signal: ...
    @property
    def read(self) -> Callable[[], float]: ...
    @property
    def write(self) -> Callable[[float], None]: ...


def zero_motion_output(sink: Scalar) -> None:
    """Zero an output that nothing commands any more, if the robot would otherwise drive away."""
    if sink.signal.attribute.name in _MOTION_COMMANDS or sink.signal.owner == "input":
        sink.write(0.0)


class ControllerSnapshot(Struct, frozen=True):
    """The state of one controller. `channels` holds the bytes of its inputs and of its outputs."""

    had_law: bool
    enabled: bool
    wanted: bool
    fault: Problem | None
    channels: tuple[bytes, bytes]
    plugin: PluginSnapshot | None


class ActiveController:
    """Holds the state of one controller during a run.

    Without a `law` it cannot be switched on, and `fault` says why.
    """

    def __init__(self, controller: Controller, law: Law | None) -> None:
        self.controller = controller
        self.law = law
        self.enabled = law is not None
        self.wanted = True
        """This is false once the user has switched the controller off."""
        self.listening = True
        """This is false while keys and gamepads go to another robot."""
        self.fault: Problem | None = None
        self.plugin: Plugin | None = None
        self.awaits_consent = False
        self.inputs, self.outputs = zeroed_channels(), zeroed_channels()
        self._channels: list[int] = []
        self._sources: list[tuple[int, float, Callable[[], float]]] = []
        self._sinks: list[tuple[Port, Scalar]] = []

    def connect(self, bind: Callable[[str], Scalar], overridden: Collection[str]) -> None:
        """Bind the ports, leaving out the outputs to the `overridden` paths."""
        self.inputs[:] = zeroed_channels()
        self._channels = sorted({port.channel for port in self.controller.inputs})
        sources = ((port, bind(port.signal)) for port in self.controller.inputs)
        self._sources = [
            (port.channel, port.gain, it.read) for port, it in sources if self.listening or it.signal.owner != "input"
        ]
        sinks = ((port, bind(port.signal)) for port in self.controller.outputs)
        self._sinks = [(port, sink) for port, sink in sinks if sink.signal.path not in overridden]

    def sense(self) -> None:
        """Read the input signals into the input channels."""
        inputs = self.inputs
        for channel in self._channels:
            inputs[channel] = 0.0
        for channel, gain, read in self._sources:
            inputs[channel] += gain * read()

    def step(self, timestep: float) -> None:
        """Run the law once. Raise `LinkworkError` if it fails, or if a signal refuses its output."""
        if not (self.enabled and self.law):
            return
        self.sense()
        outputs = self.outputs
        self.law(self.inputs, outputs, timestep)
        for port, _ in self._sinks:  # All outputs are checked first, so a failed step commands nothing.
            if not math.isfinite(value := port.gain * outputs[port.channel]):
                raise LinkworkError(Problem.at(port.origin.span, f"Output {port.channel} is not finite ({value})."))
        for port, sink in self._sinks:
            value = port.gain * outputs[port.channel]
            try:
                if not port.integrates:
                    sink.write(value)
                elif value:
                    sink.write(sink.read() + value * timestep)
            except LinkworkError as error:
                raise LinkworkError(Problem.at(port.origin.span, str(error))) from error

    def switch(self, on: bool) -> None:
        """Switch the controller on or off. Switching it on after a failure restarts it."""
        self.wanted = on
        if on and self.law:
            self.enabled, self.fault = True, None
        else:
            self._stop()

    def take(self, law: Law | None, fault: Problem | None = None) -> None:
        """Discard the current law's state, and continue with `law` unless there is a `fault`."""
        self._stop()
        self.close()
        self.law, self.fault = law, fault
        self.enabled = self.wanted and law is not None and fault is None

    def snapshot(self) -> ControllerSnapshot:
        plugin = self.law.snapshot() if isinstance(self.law, PluginInstance) else None
        channels = self.inputs.tobytes(), self.outputs.tobytes()
        return ControllerSnapshot(bool(self.law), self.enabled, self.wanted, self.fault, channels, plugin)

    def restore(self, moment: ControllerSnapshot) -> str:
        """Go back to a snapshot. Return why the plug-in starts afresh instead, if it does.

        Consent is no part of a snapshot, so a plug-in that may not run here stays off.
        """
        self.wanted = moment.wanted
        self.inputs[:], self.outputs[:] = (array("d", it) for it in moment.channels)
        if not self.law:
            return "it cannot run at present." if moment.enabled else ""
        self.enabled, self.fault = (moment.enabled, moment.fault) if moment.had_law else (self.wanted, None)
        if isinstance(self.law, PluginInstance):
            return self.law.restore(moment.plugin, self.inputs, self.outputs)
        return ""

    def close(self) -> None:
        if isinstance(self.law, PluginInstance):
            self.law.close()

    def _stop(self) -> None:
        if self.enabled:
            self.enabled = False
            self.outputs[:] = zeroed_channels()
            for _, sink in self._sinks:
                zero_motion_output(sink)
