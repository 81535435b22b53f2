"""One run of the cable check: fitting the cables, letting them settle, and playing a program."""

from __future__ import annotations

from pathlib import Path, PurePath

import numpy as np

from sim_backend.analysis.tracking import JointTrajectory, TrackedPlay
from sim_backend.formats.data.tables import read_table
from sim_backend.model.findings import LONGEST_SETTLING
from sim_backend.model.names import full_name
from sim_backend.model.programs import Program
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Column, Table
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.jobs.approach import present_setpoint
from sim_backend.runtime.jobs.play import PlayTable
from sim_backend.runtime.jobs.programs import StepsRun
from sim_backend.runtime.jobs.settle import SettleCables, WaitForRest
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.cables import Cabling

_RUN_OUT = 2.0
"""The most seconds for which drives and cables are watched as they come to rest after a program."""


class CheckRun(StagedJob):
    """Fits the cables, goes to a program's first row, settles there, plays it, and watches until all is at rest."""

    def __init__(self, host: Host, table: Table | Program) -> None:
        self._program, self._began = table if isinstance(table, Program) else None, 0.0
        if isinstance(table, Program):
            self._name, table = table.path, _present_row(host, table)
        else:
            self._name = PurePath(table.file).name or "The program"
        self.seconds = 0.0
        """The program itself took this long."""
        self._trajectory = JointTrajectory(host, table)
        self._play: TrackedPlay | StepsRun = TrackedPlay(host, self._trajectory)

    def next_stage(self, host: Host) -> Job | str | None:
        loads = host.subsystem(CableLoads)
        record = loads.record
        match self.stage:
            case 0:
                record.unfinished, record.settling, record.activity = True, True, "Fitting the cables"
                return self._trajectory.stand(host)
            case 1:
                return WaitForRest(host, LONGEST_SETTLING, "Fitting the cables", untwisting=True)
            case 2:
                host.subsystem(Cabling).peak_loads.adopt()  # The clamps have been turned.
                record.settling, record.activity = True, "Going to the program's first row"
                return self._trajectory.approach(host)
            case 3:  # This sets whatever else the first row says.
                return PlayTable(host, self._trajectory.table, first_step_only=True)
            case 4:
                return SettleCables(host)
            case 5:
                self._began = host.time
                if self._program:
                    self._play = StepsRun(host, [(self._program, host.model.target)])
                return self._play
            case 6:
                self.seconds = host.time - self._began
                record.notes.append(f"{self._name} played from {self._began:.2f} s to {host.time:.2f} s.")
                return WaitForRest(host, _RUN_OUT)
        error = self._play.result.reason if isinstance(self._play, StepsRun) else self._play.following_error
        record.unfinished, record.program, record.following_error = False, self._name, error
        record.warned = isinstance(self._play, StepsRun) and self._play.result.warned
        return loads.findings().summary + "."

    def close(self, host: Host) -> None:
        super().close(host)
        record = host.subsystem(CableLoads).record
        record.settling, record.activity = False, ""


def program_of(host: Host, name: str = "") -> Table | Program:
    """Return what the check is to run: the scene's program of that name, or else its usual one."""
    programs = {program.path: program for program in host.model.programs}
    if not (program := programs[full_name(name, programs, "program")] if name else host.model.checked_program):
        raise LinkworkError('The scene has no program. Teach one, or name a table: <program filename="moves.csv"/>.')
    return read_table(Path(program.file)) if program.file else program


def _present_row(host: Host, program: Program) -> Table:
    """Return a table that holds a program's joints where they are. This raises any fault in the program."""
    if not (axes := StepsRun(host, [(program, host.model.target)]).axes):
        raise LinkworkError(f'"{program.path}" moves no joint, so it cannot test the cables.')
    columns = tuple(Column(f"{path}.targetpos") for path in axes)
    return Table(columns, np.zeros(1), np.array([[present_setpoint(host, path) for path in axes]]))
