"""One running controller: its channels, and its ports bound to live signals."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from msgspec import Struct

from sim_backend.control.laws import Law, zeroed_channels
from sim_backend.control.plugins import Plugin, PluginInstance, PluginSnapshot
from sim_backend.control.robot_handle import NamedAccess, NamedSignal, SignalAccess
from sim_backend.model.robots import Controller, Port
from sim_backend.model.source import LinkworkError, Problem

_MOTION_COMMANDS = ("targetvel", "vel", "angvel", "force", "torque")


def zero_motion_output(sink: NamedSignal) -> None:
    """Zero an output that nothing commands any more, if the robot would otherwise drive away."""
    if sink.signal.attribute.name in _MOTION_COMMANDS or sink.signal.owner == "input":
        sink.write(0.0 if sink.size == 1 else (0.0,) * sink.size)


class ControllerSnapshot(Struct, frozen=True):
    """The state of one controller. `channels` holds the bytes of its inputs and of its outputs."""

    had_law: bool
    enabled: bool
    wanted: bool
    fault: Problem | None
    channels: tuple[bytes, bytes]
    plugin: PluginSnapshot | None
    written: dict[str, Any]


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
        self.unagreed: dict[Path, str] = {}
        """This has the digest of each file of the plug-in that waits for consent."""
        self.named = NamedAccess()
        self.inputs, self.outputs = zeroed_channels(), zeroed_channels()
        self._channels: list[int] = []
        self._sources: list[tuple[int, float, Callable[[], float]]] = []
        self._sinks: list[tuple[Port, NamedSignal]] = []

    def connect(self, wiring: SignalAccess, contested: Collection[str]) -> None:
        """Bind the ports. `contested` names the signals to which other controllers have outputs."""
        bind, overridden = wiring.bind, wiring.overridden
        self.named.connect(wiring, self.controller.scope or self.controller.robot, self.listening, contested)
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
        self.named.reassert()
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
        written = dict(self.named.written)
        return ControllerSnapshot(bool(self.law), self.enabled, self.wanted, self.fault, channels, plugin, written)

    def restore(self, moment: ControllerSnapshot) -> str:
        """Go back to a snapshot. Return why the plug-in starts afresh instead, if it does.

        Consent is no part of a snapshot, so a plug-in that may not run here stays off.
        """
        self.wanted, self.named.written = moment.wanted, dict(moment.written)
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
            for sink in (*(sink for _, sink in self._sinks), *self.named.sinks()):
                zero_motion_output(sink)
            self.named.written.clear()
