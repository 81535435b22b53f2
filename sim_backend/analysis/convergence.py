"""Repeating a run with a shorter step until its shock loads are resolved, and more finely to show convergence."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection

from msgspec.structs import replace

from sim_backend.analysis.cable_check import CheckRun, program_of
from sim_backend.formats.scenebuilder.cable_routes import routed
from sim_backend.model.findings import Findings, figure
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job, StagedJob
from sim_backend.runtime.loading.contents import Contents, Source
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.job_runner import JobRunner

MOST_DIVISION, MOST_STEPS = 512, 1_000_000
"""A repeat for a shock load divides the step by no more than this, and takes no more steps than this."""
_MOST_STEPS_FOR_A_FIGURE = 60_000
"""This smaller limit holds where no verdict hangs on the peak."""
_MOST_AT_ONCE = 8
_STILL, _STILL_FROM = 0.02, 64
"""A force that leaps never looks resolved. It is, if its peak moves by less than this share at such a division."""


class Repeat(Simulator):
    """Starts as another simulation did, with its step divided, and with its segments halved if it is `finer`.

    A cable with direct routing has its segments stated, and keeps them.
    """

    def __init__(self, original: Simulator, contents: Contents, division: int, *, finer: bool = False) -> None:
        self.division, self._halves = division, finer
        self._waits = original.subsystem(CableLoads).record.waits if division > 1 + finer else []
        self._refined: list[Model] = []
        super().__init__(original.fixed_timestep)
        own, theirs = (it.subsystem(Control).controllers for it in (self, original))
        own.host, own.trust_all = theirs.host, theirs.trust_all
        self._change_to(contents, restart=True)

    def _timestep_for(self, model: Model) -> float:
        return super()._timestep_for(model) / self.division

    def _change_to(
        self, contents: Contents, *, restart: bool = False, moved: Collection[str] = (), added: bool = False
    ) -> None:
        super()._change_to(self._finer(contents), restart=restart, moved=moved, added=added)
        if restart:
            self.subsystem(CableLoads).record.planned_waits = list(self._waits)

    def _finer(self, contents: Contents) -> Contents:
        first = contents.first and self._refine(contents.first)
        return replace(contents, first=first, added=tuple(map(self._refine, contents.added)))

    def _refine(self, source: Source) -> Source:
        model = source.model
        if not self._halves or any(model is done for done in self._refined):
            return source
        cables = (
            it if it.routing == "direct" else routed(model, replace(it, segment_length=it.segment_length / 2))
            for it in model.cables
        )
        self._refined.append(replace(model, cables=tuple(cables)))
        return replace(source, model=self._refined[-1])


Replay = Callable[[Repeat], Job]
"""Gives the job that does to a repeat what was done to the original."""


class Convergence(Job):
    """Follows a run from `contents`: resolves its shock loads, then perhaps repeats it more finely, out of sight."""

    paced = False

    def __init__(self, sim: Simulator, contents: Contents, replay: Replay, *, finer: bool) -> None:
        self._sim, self._contents, self._replay, self._finer = sim, contents, replay, finer
        self._loads = sim.subsystem(CableLoads)
        self._loads.record.unfinished = True
        self._division, self._resolving = 1, True
        self._repeat: Repeat | None = None
        self._activity = ""

    def advance(self, host: Host) -> str | None:
        host.running = False
        if not (repeat := self._repeat or self._next_repeat()):
            return ""
        runner, record = repeat.subsystem(JobRunner), self._loads.record
        try:
            if not runner.job:
                runner.start(self._replay(repeat))
            if runner.advance() is None:
                record.activity = f"{self._activity}: {min(repeat.time / (host.time or 1), 0.99):.0%}"
                return None
        except LinkworkError as error:
            if not self._resolving:
                raise
            record.notes.append(f"A repeat with a shorter step failed: {error}")
            self._end_resolving()
        else:
            self._take_result(repeat)
        self._repeat = None
        repeat.close()
        return None

    def close(self, host: Host) -> None:
        if self._repeat:
            self._repeat.close()
        self._loads.record.unfinished, self._loads.record.activity = False, ""

    def _next_repeat(self) -> Repeat | None:
        sim, findings = self._sim, self._loads.findings()
        most = _most_division(findings, sim.steps_in(sim.time))
        if self._resolving and findings.doubt > 1 and 2 * self._division <= most:
            factor = min(2 ** math.ceil(math.log2(findings.doubt)), _MOST_AT_ONCE, most // self._division)
            self._repeat = Repeat(sim, self._contents, self._division * factor)
            self._activity = f"Repeating the run for a shock load, with 1/{self._repeat.division} of the step"
            return self._repeat
        if self._resolving:
            self._end_resolving()
        if self._finer:
            self._finer, self._activity = False, "Repeating the run more finely"
            self._repeat = Repeat(sim, self._contents, 2 * self._division, finer=True)
        return self._repeat

    def _take_result(self, repeat: Repeat) -> None:
        loads = self._loads
        if not self._resolving:
            loads.record.finer = repeat.subsystem(CableLoads).findings()
            return
        before, factor, self._division = loads.findings(), repeat.division // self._division, repeat.division
        loads.take_over(repeat.subsystem(CableLoads))
        if self._division >= _STILL_FROM and factor == _MOST_AT_ONCE and _held_still(before, loads.findings()):
            self._sim.subsystem(Cabling).peak_loads.trust()

    def _end_resolving(self) -> None:
        self._resolving, notes = False, self._loads.record.notes
        step = f"{figure(1000 * self._sim.timestep / self._division)} ms"
        if self._loads.findings().doubt > 1:
            notes.append(f"A peak is still unsure at a step of {step}. A shorter run can be divided further.")
        elif self._division > 1:
            notes.append(f"A shock load was too brief for the step, so the figures are from a repeat at {step}.")


def _most_division(findings: Findings, steps: int) -> int:
    at_stake = any(it.undecided for it in findings.verdicts)
    return min(MOST_DIVISION, (MOST_STEPS if at_stake else _MOST_STEPS_FOR_A_FIGURE) // max(steps, 1))


def _held_still(before: Findings, after: Findings) -> bool:
    """Whether no peak has moved, nor would pass its limit by moving as far again."""
    peaks = ([peak for cable in it.cables for peak, _ in cable.forces] for it in (before, after))
    verdicts = zip(before.verdicts, after.verdicts, strict=True)
    return all(math.isclose(a, b, rel_tol=_STILL) for a, b in zip(*peaks, strict=True)) and all(
        not b.undecided or b.peak.value + abs(b.peak.value - a.peak.value) <= b.limit for a, b in verdicts
    )


class CableCheck(StagedJob):
    """Starts again, runs the scene's program, and repeats it until what it found has converged."""

    def __init__(self, sim: Simulator, *, finer: bool) -> None:
        self._run = functools.partial(CheckRun, table=program_of(sim))
        sim.reset()
        self._sim, self._finer, self._revision = sim, finer, sim.revision

    def advance(self, host: Host) -> str | None:
        if host.revision != self._revision:
            raise LinkworkError("The scene was changed during the check, so that was given up.")
        return super().advance(host)

    def next_stage(self, host: Host) -> Job | str:
        if self.stage == 0:
            return self._run(host)
        if self.stage == 1:
            return Convergence(self._sim, host.contents, self._run, finer=self._finer)
        return host.subsystem(CableLoads).findings().summary + "."
