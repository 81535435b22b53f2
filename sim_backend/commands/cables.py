"""Commands for cables and their check."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from sim_backend.commands.base import Command, Session
from sim_backend.commands.syntax import parse_number
from sim_backend.model.cables import Fixing
from sim_backend.model.findings import LONGEST_SETTLING, Findings
from sim_backend.model.pose import Vec3
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.runtime.job import Job
    from sim_backend.runtime.simulator import Simulator


class Settle(Command, frozen=True):
    """Run until the cables come to rest, for at most 10 s, and record peak loads from then on."""

    usage, network, interrupts = "settle [SECONDS]", True, True
    seconds: float = LONGEST_SETTLING

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        return cls(*(parse_number(word, "s") for word in words))

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.runtime.jobs.settle import SettleCables

        return SettleCables(sim, self.seconds)


class Rebind(Command, frozen=True):
    """Make a cable's current shape its rest shape."""

    usage, network, interrupts = "rebind CABLE", True, True
    cable: str

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.cables import Cabling

        sim.subsystem(Cabling).rebind(self.cable)
        return f"{self.cable} is now at rest as it lies."


class ClampCable(Command, frozen=True):
    """Clamp a place on a cable to a body, with both in their current poses."""

    usage, network, interrupts = "clamp CABLE AT CONNECTOR [ball|lock]", True, True
    cable: str
    at: float
    connector: str
    joint: Fixing = "ball"

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        cable, at, connector, joint = [*words, "ball"][:4]
        if joint.lower() not in ("ball", "lock"):
            raise LinkworkError(f'A clamp is a ball or a lock, not "{joint}".')
        return cls(cable, parse_number(at, "m"), connector, "lock" if joint.lower() == "lock" else "ball")

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.cables import Cabling

        sim.subsystem(Cabling).cables.clamp(self.cable, self.at, self.connector, self.joint)
        return f"Clamped {self.cable} to {self.connector} at {self.at:.6g} m."


class PullCable(Command, frozen=True):
    """Pull the place `at` of a cable towards a point, on a spring, in place of any earlier pull on it."""

    network, steers = True, True
    cable: str
    at: float = 0.0
    target: Vec3 | None = None
    """A target of None releases the cable."""
    stiffness: float | None = None
    """This is in N/m. Unstated, it suits the weight of the cable and of what hangs on it."""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.cables import Cabling

        sim.subsystem(Cabling).cables.pull(self.cable, self.at, self.target, self.stiffness)
        return ""


class CheckCables(Command, frozen=True):
    """Reset, let the cables settle, and play the scene's program. The reply comes when that has ended."""

    interrupts, goes_back = True, False
    finer: bool = False
    """If true, the check is then repeated with half the segment length and half the step."""
    program: str = ""
    """The default is the model's `checked_program`."""

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.analysis.convergence import CableCheck

        return CableCheck(sim, finer=self.finer, program=self.program)


class AskFindings(Command, frozen=True):
    """Ask for the cables' peak loads. The reply has the `findings`, and is the only one that brings no frame."""

    network = True

    def serve(self, session: Session) -> Findings:
        from sim_backend.runtime.subsystems.cable_loads import CableLoads

        return session.sim.subsystem(CableLoads).findings()
