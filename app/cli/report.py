"""`linkwork run --report`: the verdict on a run's cables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from sim_backend.analysis.cable_check import CheckRun, program_of
from sim_backend.analysis.convergence import Convergence, FinerSimulator
from sim_backend.analysis.report import write_report
from sim_backend.commands.base import Command
from sim_backend.commands.files import ForgetState, SaveState
from sim_backend.commands.run import Step
from sim_backend.commands.scripts import commands_of
from sim_backend.commands.signals import Expect, SetSignal
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.cable_loads import CableLoads

_NOT_REPEATED = (Expect, SaveState, ForgetState)
"""These would judge the run a second time, or write files."""


class _Replay(StagedJob):
    """Gives a repeat the commands that the original was given. None stands for the scene's program."""

    def __init__(self, sim: FinerSimulator, commands: Sequence[Command | None], program: str) -> None:
        self._sim, self._commands, self._program = sim, commands, program

    def next_stage(self, host: Host) -> Job | str | None:
        if self.stage == len(self._commands):
            return ""
        if not (command := self._commands[self.stage]):
            return CheckRun(host, program_of(host, self._program))
        if isinstance(command, Step):
            command = Step(2 * command.count)
        outcome = command.execute(self._sim)
        return None if isinstance(outcome, str) else outcome


class CableReport:
    """Runs the cable check for `run --report`. Make it after loading and before the first step."""

    def __init__(
        self, sim: Simulator, settings: Sequence[tuple[str, str]], lines: Sequence[str], steps: int, program: str = ""
    ) -> None:
        self._sim, self._settings, self._lines, self._steps = sim, settings, lines, steps
        self._loaded, self._program = sim.contents, program
        if not (lines or sim.model.cables or sim.model.wires):
            raise LinkworkError("A report is on cables and wires, and there is none.")
        self._has_program = bool((program or sim.model.checked_program) and not lines)

    def program(self) -> Job | str:
        """Return the run of the scene's program, if it has one and no script says what to do instead."""
        return CheckRun(self._sim, program_of(self._sim, self._program)) if self._has_program else ""

    def finer_run(self) -> Job:
        """Return the job that repeats the run with half the step and half the segment length."""
        commands = [
            *(SetSignal(name, value) for name, value in self._settings),
            *[None] * self._has_program,
            *(command for command in commands_of(self._lines) if not isinstance(command, _NOT_REPEATED)),
            Step(self._steps),
        ]
        return Convergence(self._loaded, lambda repeat: _Replay(repeat, commands, self._program))

    def write(self, file: Path, tell: Callable[[str], None]) -> bool:
        """Tell the verdict, less the warnings that the run has given, and return whether every limit held."""
        findings = self._sim.subsystem(CableLoads).findings()
        if not findings.recorded:
            raise LinkworkError("No cable has been through a step. Give --seconds, a --script, or a scene a <program>.")
        inputs = [(f"Set {name}", value) for name, value in self._settings]
        write_report(file, self._sim.model, findings, inputs + [("Script", "\n".join(self._lines))] * bool(self._lines))
        lives = filter(None, map(findings.life_of, self._sim.model.cables))
        for line in (
            *findings.further_notes,
            *lives,
            *map(str, findings.verdicts),
            f"{findings.summary}. Wrote {file}",
        ):
            tell(line)
        return findings.passed
