"""The signals of controllers, and those of the keys and gamepads that they listen to."""

from __future__ import annotations

import string
from collections.abc import Iterable
from typing import Protocol

from sim_backend.model.signals.rows import Attribute

INPUT_LIFETIME = 0.25
"""Seconds after which a silent client's inputs fall to zero."""
KEYS = (
    *("up", "down", "left", "right", "space", "shift", "pageup", "pagedown", "home", "end", "insert", "delete"),
    *string.ascii_lowercase,
    *string.digits,
)
_DIRECTIONS = ("left", "right", "up", "down")
JOYSTICK_AXES, JOYSTICK_BUTTONS = 8, 32
"""How many of each are read from a joystick whose layout SDL does not know."""
PAD_CONTROLS = (
    *(f"{direction}{stick}" for stick in (1, 2) for direction in _DIRECTIONS),
    *(f"dpad_{direction}" for direction in _DIRECTIONS),
    *("a", "b", "x", "y", "l1", "r1", "l2", "r2", "l3", "r3", "back", "start"),
    *(f"axis{number}_{half}" for number in range(JOYSTICK_AXES) for half in ("minus", "plus")),
    *(f"button{number}" for number in range(JOYSTICK_BUTTONS)),
)
PADS = ("joy", "joy2", "joy3", "joy4")
INPUTS = (*(f"key.{key}" for key in KEYS), *(f"{pad}.{control}" for pad in PADS for control in PAD_CONTROLS))


class Switchboard(Protocol):
    """What the rows of a controller need of the subsystem that serves them."""

    def is_enabled(self, path: str) -> bool: ...
    def switch(self, path: str, on: bool) -> None: ...


class InputValues(Protocol):
    """What the rows of keys and gamepads need of the subsystem that serves them."""

    values: dict[str, float]


def _inputs(controls: Iterable[str]) -> tuple[Attribute[InputValues], ...]:
    def row(control: str) -> Attribute[InputValues]:
        def write(it: InputValues, device: str, value: float) -> None:
            it.values[f"{device}.{control}"] = value

        def read(it: InputValues, device: str) -> float:
            return it.values.get(f"{device}.{control}", 0.0)

        return Attribute(control, "", "From 0 to 1", read, write, typed_range=(0, 1))

    return tuple(map(row, controls))


KEYBOARD, GAMEPAD = _inputs(KEYS), _inputs(PAD_CONTROLS)
CONTROLLER: tuple[Attribute[Switchboard], ...] = (
    Attribute(
        "enabled",
        "",
        "1 while it runs",
        lambda it, path: float(it.is_enabled(path)),
        lambda it, path, value: it.switch(path, bool(value)),
    ),
)
