"""Driving signals from a table while the simulation runs."""

from __future__ import annotations

import math
from pathlib import PurePath
from typing import Any

import numpy as np

from sim_backend.model.program_results import Collision
from sim_backend.model.source import Span
from sim_backend.model.table import Table
from sim_backend.model.wording import first_names
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.jobs.approach import approach
from sim_backend.runtime.jobs.collisions import ContactMonitor
from sim_backend.runtime.jobs.rehearsal import jaws_moved_by
from sim_backend.runtime.jobs.tracks import tracks_of
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.playback import Playback
from sim_backend.runtime.subsystems.program_log import ProgramLog

_CHUNK = 256
"""Steps that are interpolated at a time."""


class PlayTable(Job):
    """Runs from a table's first row to its last. Each step is given the values of the time at which it ends."""

    def __init__(self, host: Host, table: Table, *, first_step_only: bool = False) -> None:
        self._tracks, skipped = tracks_of(host, table)
        self._names = [track.name for track in self._tracks]
        self._start, duration = float(table.times[0]), float(table.times[-1] - table.times[0])
        self._steps = max(math.ceil(duration / host.timestep - 1e-3), 1)
        self._end, self._taken = 1 if first_step_only else self._steps, 0
        self._rows: list[tuple[Any, ...]] = []
        self._title = f"Played {PurePath(table.file).name or 'the sequence'} for {duration:g} s."
        self._note = f" Left out, since they command nothing: {first_names(skipped, 3)}." if skipped else ""

    def advance(self, host: Host) -> str | None:
        host.running = True
        if not (index := self._taken % _CHUNK):
            times = self._start + host.timestep * np.arange(self._taken + 1, self._taken + _CHUNK + 1)
            self._rows = list(zip(*(track.at(times) for track in self._tracks), strict=True))
        host.subsystem(Playback).write(self._names, self._rows[index])
        self._taken += 1
        host.tick(last=self._taken == self._steps)
        return f"{self._title} t = {host.time:.4f} s.{self._note}" if self._taken == self._end else None

    def close(self, host: Host) -> None:
        super().close(host)
        host.subsystem(Playback).release()


class ApproachAndPlay(StagedJob):
    """Goes gently to a table's first row, if the joints are elsewhere, and then plays the table."""

    def __init__(self, table: Table) -> None:
        self._table, self._note = table, ""
        self._monitor: ContactMonitor | None = None
        self.collisions: list[Collision] = []

    def advance(self, host: Host) -> str | None:
        if not self._monitor:
            axes = [track.axis for track in tracks_of(host, self._table)[0] if track.is_joint_target]
            self._monitor = ContactMonitor(host, axes, jaws_moved_by(host, axes))
        text = super().advance(host)
        for (mover, obstacle), point in self._monitor.impacts(host, setting_down=True):
            message = f"{mover} collided with {obstacle} at {host.time:.2f} s."
            self.collisions.append(Collision(host.time, (mover, obstacle), point=point, message=message))
            host.subsystem(ProgramLog).report(self.collisions[-1], Span(self._table.file, 0))
        return text

    def next_stage(self, host: Host) -> Job | str | None:
        if self.stage:
            return PlayTable(host, self._table) if self.stage == 1 else self._note + self.child_text
        if not (move := approach(host, self._table)):
            return None
        self._note = f"Moved to the first row in {move.times[-1]:.3g} s. "
        return PlayTable(host, move)
