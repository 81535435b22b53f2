"""Waiting for cables to come to rest."""

from __future__ import annotations

import math

from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.findings import LONGEST_SETTLING
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.wire_loads import WireLoads

_STILL_SECONDS, _STILL = 0.25, 0.002
"""Cables are at rest when, for that long, no point has been faster than this many m/s."""


class WaitForRest(Job):
    """Runs until the cables are at rest, for at most `seconds`.

    With `settling`, which names the activity, the cables get extra damping and their peak loads do not count.
    """

    def __init__(self, host: Host, seconds: float, settling: str = "", *, untwisting: bool = False) -> None:
        self._left, self._window = host.steps_in(seconds), max(host.steps_in(_STILL_SECONDS), 1)
        self._settling, self._untwisting, self._left_in_window = settling, untwisting, 0
        self.speed = math.inf
        """This is the greatest speed of any cable in the latest window of steps."""
        if settling:
            record = host.subsystem(CableLoads).record
            record.settling, record.activity = True, settling

    def advance(self, host: Host) -> str | None:
        cabling, host.running = host.subsystem(Cabling), True
        if not self._left_in_window:
            if not (self._left and self.speed >= _STILL):
                return ""
            self._left_in_window, self.speed = min(self._left, self._window), 0.0
            if self._untwisting:
                cabling.untwist()
        if self._settling:  # Reading the scene again, as saving does, gives the cables their own damping back.
            cabling.add_damping()
        self._left, self._left_in_window = self._left - 1, self._left_in_window - 1
        host.tick(last=not self._left_in_window)
        self.speed = max(self.speed, cabling.top_speed(), host.subsystem(WireLoads).top_speed())
        return None

    def close(self, host: Host) -> None:
        super().close(host)
        if self._settling:
            host.subsystem(Cabling).restore_damping()
            record = host.subsystem(CableLoads).record
            record.settling, record.activity = False, ""


class SettleCables(WaitForRest):
    """Runs until the cables are at rest, and counts their peak loads from then on."""

    def __init__(self, host: Host, seconds: float = LONGEST_SETTLING) -> None:
        if not (host.model.cables or host.model.wires):
            raise LinkworkError("There is no cable or wire to settle.")
        super().__init__(host, seconds, "Letting the cables settle")

    def advance(self, host: Host) -> str | None:
        if super().advance(host) is None:
            return None
        cabling, record = host.subsystem(Cabling), host.subsystem(CableLoads).record
        cabling.restore_damping()
        host.subsystem(CableLoads).clear()
        if self.speed < _STILL:
            note = f"The cables had settled by {host.time:.2f} s."
        else:
            speed = MILLIMETRE.from_si(self.speed)
            note = f"The cables had not settled by {host.time:.2f} s: one still moved at {speed:.3g} mm/s."
        record.notes, record.finer, record.program, record.following_error = [note], None, "", ""
        return f"{note} Their peak loads count from here."
