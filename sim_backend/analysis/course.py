"""What happens in a run of a study: its settings, a program, and then a length of time."""

from __future__ import annotations

from pathlib import Path

from sim_backend.analysis.cable_check import CheckRun
from sim_backend.formats.data.tables import read_table
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.jobs.programs import ProgramRun, find_program, program_run
from sim_backend.runtime.jobs.settle import SettleCables, WaitForRest
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.subsystem import Host

_RUN_OUT = 2.0


class Course(StagedJob):
    """Runs one program, if it is given one, and then `seconds` more. With `cables`, it does so as their check does."""

    def __init__(self, program: str, seconds: float, *, cables: bool) -> None:
        self._program, self._seconds, self._cables = program, seconds, cables
        self._run: ProgramRun | None = None
        self.cycle_time = 0.0

    def next_stage(self, host: Host) -> Job | str | None:
        if self.stage == 3:
            return Steps(host.steps_in(self._seconds), paced=True) if self._seconds else None
        if self.stage > 3:
            return f"t = {host.time:.4f} s"
        if not self._program:
            return None
        program, targets = find_program(host, self._program)
        if self._cables and program.file:
            if self.stage:
                return None
            table = read_table(Path(program.file))
            self.cycle_time = float(table.times[-1] - table.times[0])
            return CheckRun(host, table)
        if self.stage == 0:
            return SettleCables(host) if self._cables else None
        if self.stage == 1:
            self._run = program_run(host, [(program, targets)])
            return self._run
        assert self._run
        if not self._run.result.ok:
            raise LinkworkError(f'The program "{program.path}" failed: {self._run.result.reason}')
        self.cycle_time = self._run.result.seconds
        return WaitForRest(host, _RUN_OUT) if self._cables else None
