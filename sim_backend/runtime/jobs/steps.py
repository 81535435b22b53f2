"""Taking a given number of steps."""

from __future__ import annotations

from dataclasses import dataclass

from sim_backend.runtime.job import Job
from sim_backend.runtime.subsystem import Host


@dataclass
class Steps(Job):
    """Steps that are `paced` count as a run, and the others are taken while the simulation is stopped."""

    left: int
    paced: bool = False

    def advance(self, host: Host) -> str | None:
        host.running = self.paced
        if self.left > 0:
            self.left -= 1
            host.tick(last=not self.left)
        return None if self.left > 0 else f"t = {host.time:.4f} s"
