"""The built-in control laws."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import TypeAlias

Channels: TypeAlias = "array[float]"
"""An `array` gives Python plain floats, and numpy and C can share its memory."""
Law: TypeAlias = Callable[[Channels, Channels, float], None]
"""A control law reads the input channels and writes the output channels. Its third argument is the step in seconds."""

CHANNELS = 256


def zeroed_channels() -> Channels:
    return array("d", [0.0]) * CHANNELS


def tank(inputs: Channels, outputs: Channels, _timestep: float) -> None:
    """Mix the inputs left, right, forward and back into the speeds of the left and the right side."""
    turn, forward = inputs[0] - inputs[1], inputs[2] - inputs[3]
    outputs[0], outputs[1] = forward - turn, forward + turn


def through(inputs: Channels, outputs: Channels, _timestep: float) -> None:
    """Copy the first 16 inputs to the outputs."""
    outputs[:16] = inputs[:16]


BUILT_IN: dict[str, Law] = {"tank": tank, "through": through}
