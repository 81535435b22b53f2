"""Commands that play tables and run programs. The reply to each comes when it has ended."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sim_backend.commands.base import Command, Session
from sim_backend.commands.signals import SetSignal
from sim_backend.commands.syntax import one_name
from sim_backend.model.program_results import Answer, ProgramPreview, TargetReach
from sim_backend.model.programs import Program, Target
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Table

if TYPE_CHECKING:
    from sim_backend.runtime.job import Job
    from sim_backend.runtime.simulator import Simulator


def table_file(model: Model, file: str) -> Path:
    """A table that is not in the working folder is looked for beside the scene."""
    path = Path(file).expanduser()
    beside = Path(model.file).parent / path
    only_beside = os.path.exists(beside) and not os.path.exists(path)  # noqa: PTH110 - Path.exists may raise
    return beside if only_beside else path


class Play(Command, frozen=True):
    """Drive signals from a table that the client has read."""

    network, interrupts = True, True
    table: Table

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.runtime.jobs.play import ApproachAndPlay

        return ApproachAndPlay(self.table)


class PlayFile(Command, frozen=True):
    """Run, driving signals from a table that has a time column."""

    usage, argument, interrupts = "play FILE.csv", "file", True
    regroup = staticmethod(one_name)
    file: str

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.formats.data.tables import read_table
        from sim_backend.runtime.jobs.play import ApproachAndPlay

        return ApproachAndPlay(read_table(table_file(sim.model, self.file)))


class RunProgram(Command, frozen=True):
    """Run instructions that the client has sent, from where the robot is."""

    network, interrupts = True, True
    program: Program
    targets: tuple[Target, ...]

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.runtime.jobs.programs import program_run

        if self.program.file:  # The client may be on the network.
            raise LinkworkError("A program that is sent may hold only instructions. Send a table with Play.")
        return program_run(sim, [(self.program, {target.path: target for target in self.targets})])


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


class RunNamedProgram(Command, frozen=True):
    """Run a program of the scene, or a sequence of a robot's poses."""

    usage, argument, network, interrupts = "program NAME", "program", True, True
    regroup = staticmethod(one_name)
    name: str

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.runtime.jobs.programs import find_program, program_run

        return program_run(sim, [find_program(sim, self.name)])


class RunPrograms(Command, frozen=True):
    """Run the programs of several robots at once."""

    usage, argument, network, interrupts = "programs NAMES...", "program", True, True
    names: tuple[str, ...]

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        return cls(tuple(words))

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.runtime.jobs.programs import find_program, program_run

        return program_run(sim, [find_program(sim, name) for name in self.names])


class ShowResults(Command, frozen=True):
    """List the cycle time, the loads of the joints and the collisions of the last program."""

    usage, network = "results", True

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.jobs.programs import result_lines
        from sim_backend.runtime.subsystems.program_log import ProgramLog

        if not (result := sim.subsystem(ProgramLog).result):
            raise LinkworkError("No program has run to its end since the last reset.")
        return "\n".join(result_lines(result, sim.model))


class ExportProgram(Command, frozen=True):
    """Write a program as a table for play, as it would run from where the robot is."""

    usage, argument = "tabulate NAME FILE.csv", "program"
    name: str
    file: str

    def execute(self, sim: Simulator) -> str:
        from sim_backend.formats.data.tables import write_table
        from sim_backend.runtime.jobs import rehearsal
        from sim_backend.runtime.jobs.programs import find_program

        write_table(Path(self.file).expanduser(), rehearsal.program_table(sim, *find_program(sim, self.name)))
        return f"Saved {self.file}"


class AskProgramResult(Command, frozen=True):
    """Ask how the last program went. The reply has no `answer` if none has ended since the last reset."""

    network = True

    def serve(self, session: Session) -> Answer | str:
        from sim_backend.runtime.subsystems.program_log import ProgramLog

        return session.sim.subsystem(ProgramLog).result or ""


class PreviewProgram(Command, frozen=True):
    """Ask what a program would do, from the present state or from that of a reset."""

    network = True
    name: str
    from_start: bool = False

    def serve(self, session: Session) -> Answer:
        from sim_backend.runtime.jobs import rehearsal
        from sim_backend.runtime.jobs.programs import find_program

        try:
            program, targets = find_program(session.sim, self.name)
        except LinkworkError as error:
            return ProgramPreview(self.name, 0.0, (), str(error))
        return rehearsal.preview(session.sim, program, targets, from_start=self.from_start)


class CheckTargets(Command, frozen=True):
    """Ask which targets in space a tool cannot reach."""

    network = True
    tool: str

    def serve(self, session: Session) -> Answer:
        from sim_backend.runtime.jobs import rehearsal

        model = session.sim.model
        known = self.tool in model.body or self.tool in model.connector  # An edit may have overtaken the question.
        return rehearsal.target_reach(session.sim, self.tool) if known else TargetReach({})


class GoToTarget(Command, frozen=True):
    """Hold the joints at a target. Stopped, the robot is posed at once; running, its drives go there."""

    network, interrupts = True, True
    target: Target
    tool: str = ""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.jobs import rehearsal
        from sim_backend.runtime.subsystems.holds import Holds
        from sim_backend.runtime.subsystems.ik.queries import find_end

        tool, holds = find_end(sim.model, self.tool) if self.target.pose else "", sim.subsystem(Holds)
        for path, position in rehearsal.reach_of(sim, tool, self.target).items():
            holds.hold(path, "pos", position)
        return ""
