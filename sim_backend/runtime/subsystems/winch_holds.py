"""The subsystem that keeps controllers from the winches that the user drives."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.model.names import full_name
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Subsystem


class WinchHolds(Subsystem):
    """Knows which winches are held at a speed."""

    state_fields = ("held",)
    held: tuple[str, ...] = ()

    def adopt(self, change: Change) -> None:
        self.held = () if change.restart else tuple(path for path in self.held if path in change.model.winch)

    def extend_frame(self, frame: Frame) -> Frame:
        return replace(frame, held_winches=self.held) if self.held else frame

    def drive(self, winch: str, speed: float | None) -> None:
        """Take a winch from the controllers and run it at a speed or, with None, stop it and give it back."""
        path = full_name(winch, self.host.model.winch, "winch")
        target = self.host.bind(f"{path}.targetvel")
        target.write(target.checked(speed or 0.0))
        self.held = (*(it for it in self.held if it != path), *[path] * (speed is not None))
        self.host.reconnect()
