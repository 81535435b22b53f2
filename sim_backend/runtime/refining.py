"""A simulation with half the segment length and half the step, which shows how far figures depend on those."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Generator

from msgspec.structs import replace

from sim_backend.formats.cable_routes import routed
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Table
from sim_backend.runtime.contents import Contents, Source
from sim_backend.runtime.simulation import Simulation
from sim_backend.runtime.trial import program_of


class FinerSimulation(Simulation):
    """Whatever it loads is refined. A cable with direct routing has its segments stated, and keeps them."""

    def __init__(self) -> None:
        self._refined: list[Model] = []
        super().__init__()

    def start_like(self, sim: Simulation, contents: Contents) -> None:
        """Start from what another simulation has loaded, and trust what that does."""
        self.control.host, self.control.trust_all = sim.control.host, sim.control.trust_all
        self._start(contents)

    def _timestep_for(self, model: Model) -> float:
        return super()._timestep_for(model) / 2

    def _start(self, contents: Contents) -> None:
        super()._start(self._finer(contents))

    def _change(self, contents: Contents, moved: Collection[str] = ()) -> None:
        super()._change(self._finer(contents), moved)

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
        self._refined.append(replace(model, cables=tuple(cables)))
        return replace(source, model=self._refined[-1])


def try_program(sim: Simulation, *, finer: bool) -> Generator[bool, None, str]:
    """Start again and run the scene's program, and then perhaps the same once more, finer and out of sight."""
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
    trial = sim.trial
    yield from trial.run_program(table)
    if finer:
        with FinerSimulation() as other:
            other.start_like(sim, sim.contents)
            trial.unfinished = True
            try:
                for _ in other.trial.run_program(table):
                    trial.activity = f"Repeating the run more finely: {min(other.time / sim.time, 0.99):.0%}"
                    yield False
            finally:
                trial.unfinished, trial.activity = False, ""
            trial.finer = other.trial.findings()
