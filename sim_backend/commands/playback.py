"""Commands that play tables and run programs. The reply to each comes when it has ended."""

from __future__ import annotations

from sim_backend.commands.base import Command
from sim_backend.commands.syntax import one_name
from sim_backend.formats.data.tables import read_table
from sim_backend.model.programs import Program, Target
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Table
from sim_backend.runtime.job import Job
from sim_backend.runtime.jobs.play import ApproachAndPlay, table_file
from sim_backend.runtime.jobs.programs import ProgramRun, find_program
from sim_backend.runtime.simulator import Simulator


class Play(Command, frozen=True):
    """Drive signals from a table that the client has read."""

    network, interrupts = True, True
    table: Table

    def execute(self, sim: Simulator) -> Job:
        return ApproachAndPlay(self.table)


class PlayFile(Command, frozen=True):
    """Run, driving signals from a table that has a time column."""

    usage, argument, interrupts = "play FILE.csv", "file", True
    regroup = staticmethod(one_name)
    file: str

    def execute(self, sim: Simulator) -> Job:
        return ApproachAndPlay(read_table(table_file(sim.model, self.file)))


class RunProgram(Command, frozen=True):
    """Run instructions that the client has sent, from where the robot is."""

    network, interrupts = True, True
    program: Program
    targets: tuple[Target, ...]

    def execute(self, sim: Simulator) -> Job:
        if self.program.file:  # The client may be on the network.
            raise LinkworkError("A program that is sent may hold only instructions. Send a table with Play.")
        return ProgramRun(sim, self.program, {target.path: target for target in self.targets})


class RunNamedProgram(Command, frozen=True):
    """Run a program of the scene, or a sequence of a robot's poses."""

    usage, argument, network, interrupts = "program NAME", "program", True, True
    regroup = staticmethod(one_name)
    name: str

    def execute(self, sim: Simulator) -> Job:
        return ProgramRun(sim, *find_program(sim, self.name))
