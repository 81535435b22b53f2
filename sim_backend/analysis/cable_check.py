"""One run of the cable check: fitting the cables, letting them settle, and playing a program."""

from __future__ import annotations

from pathlib import Path, PurePath

from sim_backend.analysis.tracking import JointTrajectory, TrackedPlay
from sim_backend.formats.data.tables import read_table
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Table
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.jobs.play import PlayTable
from sim_backend.runtime.jobs.settle import LONGEST_SETTLING, SettleCables, WaitForRest
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.cables import Cabling

_RUN_OUT = 2.0
"""The most seconds for which drives and cables are watched as they come to rest after a program."""


class CheckRun(StagedJob):
    """Fits the cables, goes to a program's first row, settles there, plays it, and watches until all is at rest."""

    def __init__(self, host: Host, table: Table) -> None:
        self._trajectory, self._name = JointTrajectory(host, table), PurePath(table.file).name or "The program"
        self._play, self._began = TrackedPlay(host, self._trajectory), 0.0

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
                return self._play
            case 6:
                record.notes.append(f"{self._name} played from {self._began:.2f} s to {host.time:.2f} s.")
                return WaitForRest(host, _RUN_OUT)
        record.unfinished, record.program, record.following_error = False, self._name, self._play.following_error
        record.notes += filter(None, [record.following_error])
        return loads.findings().summary + "."

    def close(self, host: Host) -> None:
        super().close(host)
        record = host.subsystem(CableLoads).record
        record.settling, record.activity = False, ""


def program_of(host: Host) -> Table:
    if not host.model.program:
        raise LinkworkError('The scene has no program. Name a table, as in <program filename="moves.csv"/>.')
    return read_table(Path(host.model.program))
