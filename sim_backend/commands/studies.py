"""Commands that show a run of a study, without changing any document."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.commands.base import Command
from sim_backend.commands.signals import SetSignal
from sim_backend.runtime.job import Job
from sim_backend.runtime.simulator import Simulator


class OverrideVariables(Command, frozen=True):
    """Start again with other values for the variables of the first file. With none, it has its own again."""

    interrupts, edits, goes_back = True, True, False
    variables: dict[str, str] = {}

    def execute(self, sim: Simulator) -> str:
        if first := sim.contents.first:
            sim.restart_with(replace(sim.contents, first=replace(first, variables=self.variables).read(sim.texts)))
        sim.running = False
        return ""


class RunCourse(Command, frozen=True):
    """Do what a run of a study does: write its settings, run its program, and then run for `seconds`."""

    interrupts = True
    settings: dict[str, str]
    program: str
    seconds: float
    cables: bool

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.analysis.course import Course

        for name, value in self.settings.items():
            SetSignal(name, value).execute(sim)
        return Course(self.program, self.seconds, cables=self.cables)
