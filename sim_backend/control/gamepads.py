"""Gamepads and other joysticks, read through SDL2 as inputs from 0 to 1."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta, Struct

from sim_backend.model.signals import JOYSTICK_AXES, JOYSTICK_BUTTONS, PADS
from sim_backend.model.source import LinkworkError

_FULL = 32767
_END_OF_TRAVEL = 0.9 * _FULL
"""An axis that starts beyond this value is taken to rest there, as a pedal does."""
_STICKS = (("left1", "right1"), ("up1", "down1"), ("left2", "right2"), ("up2", "down2"))
"""These name the negative and the positive half of each of SDL's first four axes."""
_TRIGGERS = {4: "l2", 5: "r2"}
_BUTTONS = {
    0: "a", 1: "b", 2: "x", 3: "y", 4: "back", 6: "start", 7: "l3", 8: "r3", 9: "l1", 10: "r1",
    11: "dpad_up", 12: "dpad_down", 13: "dpad_left", 14: "dpad_right",
}  # fmt: skip
_HAT = {1: "dpad_up", 2: "dpad_right", 4: "dpad_down", 8: "dpad_left"}


class ResponseCurve(Struct, frozen=True):
    """Maps an axis's travel to an input. Each axis has its own dead zone, which makes it easy to drive straight."""

    dead_zone: Annotated[float, Meta(ge=0, le=0.9)] = 0.25
    """SDL promises only that a stick at rest is within about 8000 of zero."""
    curve: Annotated[float, Meta(ge=1, le=4)] = 1.5
    """This is the exponent of the curve. Above 1, control is finer near the middle."""

    def shape(self, travel: float) -> float:
        beyond = (min(travel, 1.0) - self.dead_zone) / (1 - self.dead_zone)
        return float(beyond**self.curve) if beyond > 0 else 0.0


@dataclass
class Pad:
    """One open gamepad or joystick."""

    name: str
    instance: int
    joystick: Any
    controller: Any
    """This is SDL's game controller handle, or None if SDL does not know the layout."""
    initial_positions: list[int]
    """These are the positions of the axes when the device was opened."""
    moved: set[int] = field(default_factory=set)
    """These axes have left their initial position. Until then an axis reads 0, since a throttle can start anywhere."""


class Gamepads:
    """Polls all connected gamepads.

    Use it from one thread. A pad takes the first free name of `PADS`, and keeps it until it is unplugged.
    """

    def __init__(self) -> None:
        self.response = ResponseCurve()
        self.pads: dict[str, Pad] = {}
        sdl = self._sdl = load_sdl()
        sdl.SDL_SetHint(sdl.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        sdl.SDL_SetHint(sdl.SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, b"1")  # SDL owns no window.
        sdl.SDL_SetHint(b"SDL_JOYSTICK_THREAD", b"1")
        if sdl.SDL_InitSubSystem(sdl.SDL_INIT_GAMECONTROLLER):
            raise LinkworkError(f"Gamepads cannot be read: {os.fsdecode(sdl.SDL_GetError())}.")

    def close(self) -> None:
        for slot in list(self.pads):
            self._drop(slot)
        self._sdl.SDL_QuitSubSystem(self._sdl.SDL_INIT_GAMECONTROLLER)

    def poll(self) -> dict[str, float]:
        """Notice what has been plugged in or out, and return the inputs that are not zero, by signal name."""
        sdl = self._sdl
        sdl.SDL_JoystickUpdate()
        sdl.SDL_FlushEvents(sdl.SDL_FIRSTEVENT, sdl.SDL_LASTEVENT)
        present = {sdl.SDL_JoystickGetDeviceInstanceID(index): index for index in range(sdl.SDL_NumJoysticks())}
        for slot, pad in list(self.pads.items()):
            if present.pop(pad.instance, None) is None:
                self._drop(slot)
        for instance, index in present.items():
            free = next((slot for slot in PADS if slot not in self.pads), None)
            if free and (opened := self._open(instance, index)):
                self.pads[free] = opened
        return {
            f"{slot}.{control}": value
            for slot, pad in self.pads.items()
            for control, value in (self._read_known(pad) if pad.controller else self._read_numbered(pad)).items()
            if value
        }

    def _open(self, instance: int, index: int) -> Pad | None:
        sdl = self._sdl
        if not (joystick := sdl.SDL_JoystickOpen(index)):
            return None
        controller = sdl.SDL_GameControllerOpen(index) if sdl.SDL_IsGameController(index) else None
        sdl.SDL_JoystickUpdate()
        name = (sdl.SDL_JoystickName(joystick) or b"Joystick").decode(errors="replace")
        initial_positions = [
            sdl.SDL_JoystickGetAxis(joystick, number) for number in range(sdl.SDL_JoystickNumAxes(joystick))
        ]
        return Pad(name, instance, joystick, controller or None, initial_positions)

    def _drop(self, slot: str) -> None:
        pad = self.pads.pop(slot)
        if pad.controller:
            self._sdl.SDL_GameControllerClose(pad.controller)
        self._sdl.SDL_JoystickClose(pad.joystick)

    def _halves(self, names: tuple[str, str], position: int) -> dict[str, float]:
        return {names[position > 0]: self.response.shape(abs(position) / _FULL)}

    def _read_known(self, pad: Pad) -> dict[str, float]:
        axis, button = self._sdl.SDL_GameControllerGetAxis, self._sdl.SDL_GameControllerGetButton
        values = {name: float(button(pad.controller, number)) for number, name in _BUTTONS.items()}
        for number, names in enumerate(_STICKS):
            values |= self._halves(names, axis(pad.controller, number))
        return values | {name: self.response.shape(axis(pad.controller, n) / _FULL) for n, name in _TRIGGERS.items()}

    def _deflection(self, pad: Pad, number: int) -> int:
        """Return an axis's position, or 0 if it has never moved or is in the half in which a pedal rests."""
        position: int = self._sdl.SDL_JoystickGetAxis(pad.joystick, number)
        initial_positions = pad.initial_positions[number]
        if abs(position - initial_positions) >= _FULL / 20:
            pad.moved.add(number)
        resting = abs(initial_positions) > _END_OF_TRAVEL and position * initial_positions > 0
        return position if number in pad.moved and not resting else 0

    def _read_numbered(self, pad: Pad) -> dict[str, float]:
        """Read a joystick of unknown layout.

        Its first two axes and its hat also get the standard gamepad names, so that it drives the bundled robots.
        """
        sdl, joystick = self._sdl, pad.joystick
        buttons = range(min(sdl.SDL_JoystickNumButtons(joystick), JOYSTICK_BUTTONS))
        values = {f"button{number}": float(sdl.SDL_JoystickGetButton(joystick, number)) for number in buttons}
        for number in range(min(sdl.SDL_JoystickNumAxes(joystick), JOYSTICK_AXES)):
            position = self._deflection(pad, number)
            values |= self._halves((f"axis{number}_minus", f"axis{number}_plus"), position)
            if number < 2:
                values |= self._halves(_STICKS[number], position)
        hat = sdl.SDL_JoystickGetHat(joystick, 0) if sdl.SDL_JoystickNumHats(joystick) > 0 else 0
        return values | {name: float(bool(hat & bit)) for bit, name in _HAT.items()}


def load_sdl() -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # It announces which library it has found.
            import sdl2
    except (ImportError, RuntimeError) as error:
        raise LinkworkError(f"Gamepads cannot be read, since SDL2 did not load: {error}") from error
    return sdl2
