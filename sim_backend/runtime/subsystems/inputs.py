"""The subsystem that keeps the values of keys and gamepads."""

from __future__ import annotations

from sim_backend.model.signals import control
from sim_backend.runtime.subsystem import Change, Host, Subsystem


class InputDevices(Subsystem):
    """Keeps each input as it was last set, from 0 to 1, by its signal's name."""

    signals = {"input": (*control.KEYBOARD, *control.GAMEPAD)}
    state_fields = ("values",)

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.values: dict[str, float] = {}

    def adopt(self, change: Change) -> None:
        if change.restart:
            self.values.clear()
