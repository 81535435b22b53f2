"""The built-in control laws."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from typing import TypeAlias

Channels: TypeAlias = "array[float]"
"""Python reads plain floats from these, and numpy and C share their memory."""
Law: TypeAlias = Callable[[Channels, Channels, float], None]
"""Reads the input channels, writes the output channels, and is told the step in seconds."""

CHANNELS = 256


def zeroed_channels() -> Channels:
    return array("d", [0.0]) * CHANNELS


def tank(inputs: Channels, outputs: Channels, _timestep: float) -> None:
    """Left, right, forward and back in; the speeds of the left and the right side out."""
    turn, forward = inputs[0] - inputs[1], inputs[2] - inputs[3]
    outputs[0], outputs[1] = forward - turn, forward + turn


def through(inputs: Channels, outputs: Channels, _timestep: float) -> None:
    outputs[:16] = inputs[:16]


BUILT_IN: dict[str, Law] = {"tank": tank, "through": through}
