"""Commands for wires, and for the rest state of cables and wires."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from sim_backend.commands.base import Command
from sim_backend.commands.syntax import parse_number

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator


class Cut(Command, frozen=True):
    """Cut a wire at a length from its first end. The piece beyond the cut becomes WIRE_2."""

    usage, network = "cut WIRE AT", True
    wire: str
    at: float

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        return cls(words[0], parse_number(words[1], "m"))

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.wires import Wiring

        first, second = sim.subsystem(Wiring).cut(self.wire, self.at)
        return f"Cut into {first} and {second}."


class Merge(Command, frozen=True):
    """Join the last end of wire A to the first end of wire B."""

    usage, network = "merge A B", True
    first: str
    second: str

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.wires import Wiring

        return f"Merged into {sim.subsystem(Wiring).merge(self.first, self.second)}."


class Equilibrate(Command, frozen=True):
    """Put cables, wires and what hangs on them at rest, with no time passing."""

    usage, network, interrupts = "equilibrate", True, True

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.cables import Cabling

        return "At rest." if sim.subsystem(Cabling).equilibrate() else "There are no cables or wires."
