"""Repeating a run with half the step and half the segment length, to show that its results have converged."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import Any, cast

from msgspec.structs import replace

from sim_backend.analysis.cable_check import CheckRun, program_of
from sim_backend.formats.scenebuilder.cable_routes import routed
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.loading.contents import Contents, Source
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.job_runner import JobRunner

_FINEST_WIRE = 2.0


class FinerSimulator(Simulator):
    """Starts as another simulation did, with its step and its segments halved.

    A cable with direct routing has its segments stated, and keeps them.
    """

    def __init__(self, original: Simulator, contents: Contents) -> None:
        self._refined: list[Model] = []
        super().__init__(original.fixed_timestep)
        own, theirs = (it.subsystem(Control).controllers for it in (self, original))
        own.host, own.trust_all = theirs.host, theirs.trust_all
        self._change_to(contents, restart=True)

    def _timestep_for(self, model: Model) -> float:
        return super()._timestep_for(model) / 2

    def _change_to(
        self, contents: Contents, *, restart: bool = False, moved: Collection[str] = (), added: bool = False
    ) -> None:
        super()._change_to(self._finer(contents), restart=restart, moved=moved, added=added)

    def _finer(self, contents: Contents) -> Contents:
        first = contents.first and self._refine(contents.first)
        return replace(contents, first=first, added=tuple(map(self._refine, contents.added)))

    def _refine(self, source: Source) -> Source:
        model = source.model
        if any(model is done for done in self._refined):
            return source
        cables = (
            it if it.routing == "direct" else routed(model, replace(it, segment_length=it.segment_length / 2))
            for it in model.cables
        )
        wires = tuple(replace(it, resolution=min(2 * it.resolution, _FINEST_WIRE)) for it in model.wires)
        self._refined.append(replace(model, cables=tuple(cables), wires=wires))
        return replace(source, model=self._refined[-1])


Replay = Callable[[FinerSimulator], Job]
"""Gives the job that does to a repeat what was done to the original."""


class Convergence(Job):
    """Repeats a run from `contents` more finely, out of sight, and adds what that finds to the run's findings."""

    paced = False

    def __init__(self, contents: Contents, replay: Replay) -> None:
        self._contents, self._replay = contents, replay
        self._repeat: FinerSimulator | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy begins its repeat again, which comes to the same result."""
        return vars(self) | {"_repeat": None}

    def advance(self, host: Host) -> str | None:
        host.running, record = False, host.subsystem(CableLoads).record
        if not self._repeat:
            record.unfinished, self._repeat = True, FinerSimulator(cast(Simulator, host), self._contents)
            self._repeat.subsystem(JobRunner).start(self._replay(self._repeat))
        if self._repeat.subsystem(JobRunner).advance() is None:
            record.activity = f"Repeating the run more finely: {min(self._repeat.time / (host.time or 1), 0.99):.0%}"
            return None
        record.finer = self._repeat.subsystem(CableLoads).findings()
        return ""

    def close(self, host: Host) -> None:
        if self._repeat:
            self._repeat.close()
        record = host.subsystem(CableLoads).record
        record.unfinished, record.activity = False, ""


class CableCheck(StagedJob):
    """Starts again and runs the scene's program. If it is `finer`, it then repeats that more finely."""

    def __init__(self, sim: Simulator, *, finer: bool, program: str = "") -> None:
        self._run = functools.partial(CheckRun, table=program_of(sim, program))
        sim.reset()
        self._finer = finer
        self._changes: tuple[int, int] | None = _changes(sim)

    def __getstate__(self) -> dict[str, Any]:
        """The simulation in which a copy goes on has its own count of changes."""
        return vars(self) | {"_changes": None}

    def advance(self, host: Host) -> str | None:
        before, self._changes = self._changes, _changes(host)
        if before and before != self._changes:
            cause = "The scene was changed" if before[0] != self._changes[0] else "A plug-in was loaded again"
            raise LinkworkError(f"{cause} during the cable check, so the check has stopped. Run it again.")
        return super().advance(host)

    def next_stage(self, host: Host) -> Job | str:
        if self.stage == 0:
            return self._run(host)
        if self.stage == 1 and self._finer:
            return Convergence(host.contents, self._run)
        return host.subsystem(CableLoads).findings().summary + "."


def _changes(host: Host) -> tuple[int, int]:
    """Count what would spoil a check that is under way: alterations of the model, and restarts of plug-ins."""
    return host.alterations, host.subsystem(Control).controllers.reloads
