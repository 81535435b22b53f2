"""A controller at work: its channels, and its ports bound to live signals."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Protocol

from sim_backend.control.laws import CHANNELS, Law
from sim_backend.model.robots import Controller
from sim_backend.model.signals import Signal


class Scalar(Protocol):
    """A signal, or one component of it, whose name has been resolved."""

    @property
    def signal(self) -> Signal: ...
    @property
    def read(self) -> Callable[[], float]: ...
    @property
    def write(self) -> Callable[[float], None]: ...


class RunningController:
    """Without a `law` it cannot be switched on."""

    def __init__(self, controller: Controller, law: Law | None) -> None:
        self.controller = controller
        self.law = law
        self.enabled = law is not None
        self.inputs = [0.0] * CHANNELS
        self.outputs = [0.0] * CHANNELS
        self._channels = sorted({port.channel for port in controller.inputs})

    def connect(self, bind: Callable[[str], Scalar], overridden: Collection[str]) -> None:
        """Bind the ports, leaving out the outputs to the `overridden` paths."""
        self._sources = [(port.channel, port.gain, bind(port.signal).read) for port in self.controller.inputs]
        sinks = ((port, bind(port.signal)) for port in self.controller.outputs)
        self._sinks = [(port, sink) for port, sink in sinks if sink.signal.path not in overridden]

    def sense(self) -> None:
        inputs = self.inputs
        for channel in self._channels:
            inputs[channel] = 0.0
        for channel, gain, read in self._sources:
            inputs[channel] += gain * read()

    def step(self, timestep: float) -> None:
        if not (self.enabled and self.law):
            return
        self.sense()
        self.law(self.inputs, self.outputs, timestep)
        for port, sink in self._sinks:
            value = port.gain * self.outputs[port.channel]
            if not port.integrates:
                sink.write(value)
            elif value:
                sink.write(sink.read() + value * timestep)

    def switch(self, on: bool) -> None:
        """Switched off, it leaves no speed commanded, or the robot would drive away."""
        if self.enabled and not on:
            self.outputs = [0.0] * CHANNELS
            for _, sink in self._sinks:
                if sink.signal.attribute.name == "targetvel":
                    sink.write(0.0)
        self.enabled = on and self.law is not None
