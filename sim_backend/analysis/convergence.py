"""Repeating a run: with a shorter step if a jerk was too brief for it, and more finely to see how far figures move."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Collection, Generator

from msgspec.structs import replace

from sim_backend.analysis.cable_check import program_of
from sim_backend.formats.scenebuilder.cable_routes import routed
from sim_backend.model.findings import Findings, figure
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Table
from sim_backend.runtime.loading.contents import Contents, Source
from sim_backend.runtime.simulator import Simulation

MOST_DIVISION, MOST_STEPS = 512, 1_000_000
"""A repeat for a jerk divides the step by no more than this, and takes no more steps than this."""
_MOST_STEPS_FOR_A_FIGURE = 60_000
"""Where no verdict hangs on it."""
_MOST_AT_ONCE = 8
_STILL, _STILL_FROM = 0.02, 64
"""A force that leaps never looks resolved. It is, if its peak moves by less than this share at such a division."""


class Repeat(Simulation):
    """Starts as another simulation did, with its step divided, and with its segments halved if it is `finer`.

    A cable with direct routing has its segments stated, and keeps them.
    """

    def __init__(self, original: Simulation, contents: Contents, division: int, *, finer: bool = False) -> None:
        self.division, self._halves = division, finer
        self._waits = original.trial.waits if division > 1 + finer else []
        self._refined: list[Model] = []
        super().__init__(original._timestep)
        self.control.host, self.control.trust_all = original.control.host, original.control.trust_all
        self._start(contents)

    def _timestep_for(self, model: Model) -> float:
        return super()._timestep_for(model) / self.division

    def _start(self, contents: Contents) -> None:
        super()._start(self._finer(contents))
        self.trial.planned_waits = list(self._waits)

    def _change(self, contents: Contents, moved: Collection[str] = ()) -> None:
        super()._change(self._finer(contents), moved)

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


Replay = Callable[[Repeat], Generator[bool, None, object]]
"""Does to a repeat what was done to the original."""


def refine(sim: Simulation, contents: Contents, replay: Replay, *, finer: bool) -> Generator[bool, None, None]:
    """After a run from `contents`, resolve its jerks, and then perhaps repeat it more finely. All is out of sight."""
    trial = sim.trial
    trial.unfinished = True
    try:
        division = yield from _resolve_jerks(sim, contents, replay)
        if finer:
            with Repeat(sim, contents, 2 * division, finer=True) as other:
                yield from _watched(sim, other, replay, "Repeating the run more finely")
                trial.finer = other.findings()
    finally:
        trial.unfinished, trial.activity = False, ""


def _resolve_jerks(sim: Simulation, contents: Contents, replay: Replay) -> Generator[bool, None, int]:
    """Shorten the step until the peaks are sure, and leave those as the findings. Return what it was divided by."""
    trial, division, findings = sim.trial, 1, sim.findings()
    while findings.doubt > 1 and 2 * division <= (most := _most_division(findings, sim.steps_in(sim.time))):
        before, factor = findings, min(2 ** math.ceil(math.log2(findings.doubt)), _MOST_AT_ONCE, most // division)
        with Repeat(sim, contents, division * factor) as other:
            activity = f"Repeating the run for a jerk, with 1/{other.division} of the step"
            try:
                yield from _watched(sim, other, replay, activity)
            except LinkworkError as error:
                trial.notes.append(f"A repeat with a shorter step failed: {error}")
                break
            trial.take_over(other.trial)
        division *= factor
        if division >= _STILL_FROM and factor == _MOST_AT_ONCE and _held_still(before, sim.findings()):
            trial.wear.trust()
        findings = sim.findings()
    step = f"{figure(1000 * sim.timestep / division)} ms"
    if findings.doubt > 1:
        trial.notes.append(f"A peak is still unsure at a step of {step}. A shorter run can be divided further.")
    elif division > 1:
        trial.notes.append(f"A jerk was too brief for the step, so the figures are from a repeat at {step}.")
    return division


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


def _watched(sim: Simulation, other: Repeat, replay: Replay, activity: str) -> Generator[bool, None, None]:
    with contextlib.closing(replay(other)) as steps:
        for _ in steps:
            sim.trial.activity = f"{activity}: {min(other.time / (sim.time or 1), 0.99):.0%}"
            yield False


def try_program(sim: Simulation, *, finer: bool) -> Generator[bool, None, str]:
    """Start again and run the scene's program, and then `refine` what that found."""
    table = program_of(sim)
    sim.reset()
    revision = sim.revision
    with contextlib.closing(_runs(sim, table, finer)) as runs:
        for paced in runs:
            yield paced
            if sim.revision != revision:
                raise LinkworkError("The scene was changed during the check, so that was given up.")
    return sim.trial.findings().summary + "."


def _runs(sim: Simulation, table: Table, finer: bool) -> Generator[bool, None, None]:
    yield from sim.trial.run_program(table)
    yield from refine(sim, sim.contents, lambda other: other.trial.run_program(table), finer=finer)
