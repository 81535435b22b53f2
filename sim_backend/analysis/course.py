"""What happens in a run of a study: a program, and then a length of time."""

from __future__ import annotations

from sim_backend.analysis.cable_check import CheckRun, program_of
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.jobs.programs import ProgramRun, find_program, program_run
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.subsystem import Host


class Course(StagedJob):
    """Runs one program, if it is given one, and then `seconds` more. With `cables`, it does so as their check does."""

    def __init__(self, program: str, seconds: float, *, cables: bool) -> None:
        self._program, self._seconds, self._cables = program, seconds, cables
        self._run: CheckRun | ProgramRun | None = None
        self.cycle_time = 0.0

    def next_stage(self, host: Host) -> Job | str | None:
        if self.stage == 0:
            if self._program and self._cables:
                self._run = CheckRun(host, program_of(host, self._program))
            elif self._program:
                self._run = program_run(host, [find_program(host, self._program)])
            return self._run
        if self.stage > 1:
            return f"t = {host.time:.4f} s"
        if isinstance(self._run, CheckRun):
            self.cycle_time = self._run.seconds
        elif self._run:
            if not self._run.result.ok:
                raise LinkworkError(f'The program "{self._program}" failed: {self._run.result.reason}')
            self.cycle_time = self._run.result.seconds
        return Steps(host.steps_in(self._seconds), paced=True) if self._seconds else None
