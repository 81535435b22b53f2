"""Trying cables out: letting them settle, playing a program, and doing it all again more finely."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Generator, Iterator
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from sim_backend.analysis.tracking import Course
from sim_backend.cables.fitting import let_roll
from sim_backend.cables.wear import Wear
from sim_backend.formats.data.tables import read_table
from sim_backend.model.cables import USUAL_DAMPING
from sim_backend.model.findings import Findings
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Table
from sim_backend.runtime.jobs.play import play

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulation

LONGEST_SETTLING = 10.0
_MOST_NOTES = 4
_RUN_OUT = 2.0
"""The most seconds for which drives and cables are watched as they come to rest after a program."""
_STILL_SECONDS, _STILL = 0.25, 0.002
"""Cables are at rest when, for that long, no point has been faster than this many m/s."""


class Trial:
    """The wear of a simulation's cables, and what was done to them."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self.wear = Wear(sim.cables)
        self.notes: list[str] = []
        self.unfinished = False
        self.finer: Findings | None = None
        self.activity = ""
        """What is going on, where that cannot be seen."""
        self.waits: list[float] = []
        """How long each wait for the cables to rest has taken."""
        self.planned_waits: list[float] = []
        """Those of an earlier run, with which this one is to keep time."""
        self._settling = False
        self._program = self._astray = ""

    def adopt(self) -> None:
        """Go over to the simulation's present model."""
        self.wear.adopt()
        self.finer, note = None, f"The scene was changed at {self._sim.time:.2f} s."
        if not self.wear.findings():
            self.notes, self.unfinished, self._program, self._astray = [], False, "", ""
        elif note not in self.notes:
            self.notes = [*self.notes[:_MOST_NOTES], note]

    def findings(self) -> Findings:
        sim, materials = self._sim, dict(self._sim.cables.materials)
        variables = {name: value for source in sim.contents.sources for name, value in source.variables.items()}
        segments = {cable.path: cable.segments for cable in sim.model.cables}
        return Findings(
            cables=() if self._settling else self.wear.findings(),
            materials=materials,
            timestep=sim.timestep,
            segments=segments,
            variables=variables,
            notes=tuple(self.notes),
            unfinished=self.unfinished,
            finer=self.finer and replace(self.finer, materials=materials),
            settling=self._settling,
            program=self._program,
            astray=self._astray,
        )

    def settle(self, seconds: float = LONGEST_SETTLING) -> Generator[bool, None, str]:
        """Run until the cables are at rest, and count their wear from then on."""
        sim = self._sim
        if not sim.cables.strands:
            raise LinkworkError("There is no cable to settle.")
        with self._not_counting("Letting the cables settle"):
            speed = yield from self._until_still(seconds)
        self.wear.clear()
        if speed < _STILL:
            note = f"The cables had settled by {sim.time:.2f} s."
        else:
            note = f"The cables had not settled by {sim.time:.2f} s: one still moved at {1000 * speed:.3g} mm/s."
        self.notes, self.finer, self._program, self._astray = [note], None, "", ""
        return f"{note} Their wear counts from here."

    def run_program(self, table: Table) -> Generator[bool, None, str]:
        """Fit the cables, go to a program's first row, settle there, play it, and watch until all is at rest again."""
        sim, course, name = self._sim, Course(self._sim, table), PurePath(table.file).name or "The program"
        self.unfinished = True
        with self._not_counting("Fitting the cables"):
            yield from course.stand()
            yield from self._until_still(LONGEST_SETTLING, rolling=True)
        self.wear.adopt()  # The clamps have been turned.
        with self._not_counting("Going to the program's first row"):
            yield from course.approach()
        with contextlib.closing(play(sim, table)) as first_step:
            next(first_step, None)  # It sets whatever else the first row says.
        yield from self.settle()
        began = sim.time
        yield from course.play()
        self.notes.append(f"{name} played from {began:.2f} s to {sim.time:.2f} s.")
        yield from self._until_still(_RUN_OUT)
        self.unfinished, self._program, self._astray = False, name, course.astray
        self.notes += [course.astray] * bool(course.astray)
        return self.findings().summary + "."

    def take_over(self, repeat: Trial) -> None:
        """Keep what a repeat of this run with a shorter step found, in place of what this one did."""
        self.wear.take_over(repeat.wear)
        if repeat._astray and not self._astray:
            self._astray = repeat._astray
            self.notes.append(self._astray)

    @contextlib.contextmanager
    def _not_counting(self, activity: str) -> Iterator[None]:
        self._settling, self.activity = True, activity
        try:
            yield
        finally:
            self._settling, self.activity = False, ""

    def _until_still(self, seconds: float, *, rolling: bool = False) -> Generator[bool, None, float]:
        """Return the greatest speed of the last moments."""
        sim, speed = self._sim, math.inf
        left, stride = sim.steps_in(seconds), max(sim.steps_in(_STILL_SECONDS), 1)
        if planned := bool(self.planned_waits):
            left = sim.steps_in(self.planned_waits.pop(0))
        sim.running, began = True, sim.time
        try:
            while left and (planned or speed >= _STILL):
                count, speed = min(left, stride), 0.0
                for strand in sim.cables.strands.values():
                    if rolling:
                        let_roll(strand, sim.world)
                    if self._settling:  # A load would bob on a lightly damped rope for ever.
                        strand.points["lag"][:, 2] = np.maximum(strand.points["lag"][:, 2], USUAL_DAMPING)
                for step in reversed(range(count)):
                    sim.tick(last=not step)
                    for strand in sim.cables.strands.values():
                        speed = max(speed, float(np.abs(strand.points["vel"][:, :3]).max()))
                    yield True
                left -= count
        finally:
            sim.running = False
            for strand in sim.cables.strands.values() if self._settling else ():
                strand.furnish(sim.cables.materials, sim.timestep)
        self.waits.append(sim.time - began)
        return speed


def program_of(sim: Simulation) -> Table:
    if not sim.model.program:
        raise LinkworkError('The scene has no program. Name a table, as in <program filename="moves.csv"/>.')
    return read_table(Path(sim.model.program))
