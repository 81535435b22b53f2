"""Commands that start, stop and reset time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from sim_backend.commands.base import Command
from sim_backend.commands.syntax import parse_number
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.runtime.job import Job
    from sim_backend.runtime.simulator import Simulator


class Run(Command, frozen=True):
    """Run, until stopped or for that much simulated time.

    With `seconds`, the reply comes when they have passed.
    """

    usage, network, interrupts = "run [SECONDS]", True, True
    seconds: float | None = None

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        return cls(*(parse_number(word, "s") for word in words))

    def execute(self, sim: Simulator) -> Job | str:
        from sim_backend.runtime.jobs.steps import Steps

        if self.seconds is not None:
            return Steps(sim.steps_in(self.seconds), paced=True)
        sim.running = True
        return ""


class Stop(Command, frozen=True):
    """Stop."""

    usage, network, interrupts = "stop", True, True
    goes_back = False

    def execute(self, sim: Simulator) -> str:
        sim.running = False
        return ""


class Step(Command, frozen=True):
    """Take one step, or N."""

    usage, network, interrupts = "step [N]", True, True
    count: int = 1

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        if words and (not words[0].isdecimal() or len(words[0]) > 12):
            raise LinkworkError(f'"{words[0]}" is not a number of steps.')
        return cls(*map(int, words))

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.runtime.jobs.steps import Steps

        return Steps(self.count)


class Reset(Command, frozen=True):
    """Restore the time, the inputs and the state as they were loaded."""

    usage, network, interrupts = "reset", True, True
    goes_back = False

    def execute(self, sim: Simulator) -> str:
        sim.reset()
        return ""


class Quit(Command, frozen=True):
    """Quit.

    Whoever reads the lines ends there. To the simulation it is a stop.
    """

    usage, interrupts = "q", True
    goes_back = False

    def execute(self, sim: Simulator) -> str:
        return Stop().execute(sim)
