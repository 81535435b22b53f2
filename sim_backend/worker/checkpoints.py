"""Going back to any step of a run, in bounded memory: sparse snapshots, and a journal of what was done between them.

Since a run repeats bit for bit, a step is reached by restoring the last snapshot before it and stepping on from there.
"""

from __future__ import annotations

import bisect
import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from sim_backend import progress
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.loading.contents import Contents
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.snapshot import Snapshot
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.worker.history import HISTORY_SECONDS

CHECKPOINT_BYTES = 128 * 2**20
_LEAST_WORK, _WORK_RATIO = 0.1, 40
"""A snapshot is due after this many seconds of stepping, and no sooner than this many times what the last one took."""
_DENSE_INTERVAL, _DENSE_WORK_RATIO = 1 / 30, 4
"""A run with a plug-in that cannot be copied does not repeat. It gets a snapshot this often, in simulated seconds."""
_LONGEST_REPLAY = 20.0
"""Snapshots are thinned out until this many seconds of stepping lie between two. After that the oldest go."""
_ENTRY_BYTES, _BODY_BYTES, _OBJECT_BYTES = 500, 4000, 20_000
"""These are about the sizes of an entry of the journal, of a body in a model, and of a job."""
_SAMPLE = 16


@dataclass
class Checkpoint:
    """A snapshot, what was loaded then, and what happened from then until the next checkpoint."""

    snapshot: Snapshot
    contents: Contents
    size: int
    essential: bool
    """It follows a change that is not in the journal, so stepping from an earlier one would not arrive at it."""
    repeats: bool
    """It holds the state of every plug-in."""
    work: float = 0.0
    """Stepping on from this checkpoint has taken this many seconds of real time."""
    journal: list[tuple[int, Callable[[], object]]] = field(default_factory=list)
    """Each change is listed with the number of steps after which it was made."""


class Checkpoints:
    """The checkpoints of one simulation's present run. Whoever changes its state must call `log` or `note_change`."""

    def __init__(self, sim: Simulator, limit: int = CHECKPOINT_BYTES) -> None:
        self.limit, self.size = limit, 0
        self.kept: list[Checkpoint] = []
        self._sim, self._world, self._revision = sim, sim.world, sim.revision
        self._changed, self._cost = True, 0.0

    def clear(self) -> None:
        self.kept, self.size, self._changed = [], 0, True

    def note_change(self) -> None:
        """Have a snapshot taken before the next step, however many more changes come first."""
        self._changed = True

    def log(self, change: Callable[[], object]) -> None:
        """Note a change that has just been made, and that calling `change` during a run makes again."""
        if self.kept and not self._changed:
            self.kept[-1].journal.append((self._sim.steps, change))
            self._grow(_ENTRY_BYTES)

    def note_work(self, seconds: float) -> None:
        if self.kept:
            self.kept[-1].work += seconds

    def before_steps(self) -> None:
        """Take a snapshot if one is due."""
        self._follow_model()
        if (self._changed or self._due()) and not self._sim.world.runaway:
            self._add()

    def reaches(self, moment: float) -> bool:
        """Whether that time is in the past of the present run."""
        self._follow_model()
        return 0 <= moment < self._sim.time - self._sim.timestep / 2

    def go_back(self, moment: float) -> None:
        """Put the simulation as it was at a past time, with the model that it has now.

        The later checkpoints stay until `drop_future`, in case the caller thinks better of it.
        """
        sim, steps, present = self._sim, round(moment / self._sim.timestep), self._sim.contents
        if not (index := bisect.bisect(self.kept, steps, key=lambda it: it.snapshot.steps)):
            earliest = self.kept[0].snapshot.time if self.kept else sim.time
            raise LinkworkError(f"The run can go on only from {earliest:.2f} s or later. Go there, or reset.")
        start, running, announce, observers = self.kept[index - 1], sim.running, sim.on_activity, sim.observers
        sim.on_activity, sim.observers = lambda _activity: None, []
        try:
            if edited := not sim.fits(start.snapshot):
                sim.restart_with(start.contents)
            sim.restore(start.snapshot)
            warnings = list(sim.events)
            try:
                if start.repeats:
                    self._replay(start, steps)
            finally:
                sim.events[:] = warnings  # The rest was told when it first happened.
                if edited:
                    self._carry_to(present)
        finally:
            sim.running, sim.on_activity, sim.observers = running, announce, observers
            self._world, self._changed = sim.world, True

    def drop_future(self) -> None:
        steps = self._sim.steps
        while self.kept and self.kept[-1].snapshot.steps > steps:
            self.size -= self.kept.pop().size
        while self.kept and (journal := self.kept[-1].journal) and journal[-1][0] > steps:
            journal.pop()
            self._grow(-_ENTRY_BYTES)

    def _replay(self, start: Checkpoint, steps: int) -> None:
        sim, jobs, journal = self._sim, self._sim.subsystem(JobRunner), deque(start.journal)
        first = sim.steps
        while True:
            sim.running = True
            while journal and journal[0][0] <= sim.steps:
                journal.popleft()[1]()
            if sim.steps >= steps:
                break
            progress.tell("Going back", (sim.steps - first) / (steps - first))
            jobs.advance() if jobs.job else sim.tick(last=False)

    def _carry_to(self, contents: Contents) -> None:
        jobs = self._sim.subsystem(JobRunner)
        if jobs.job and not jobs.job.survives_edits:
            jobs.close()
        self._sim.carry_on_with(contents)

    def _follow_model(self) -> None:
        sim = self._sim
        if sim.world is not self._world:  # A new run has begun.
            self._world = sim.world
            self.clear()
        if sim.revision != self._revision:
            self._revision, self._changed = sim.revision, True

    def _due(self) -> bool:
        last = self.kept[-1]
        if last.repeats:
            return last.work >= max(_LEAST_WORK, _WORK_RATIO * self._cost) and self._sim.steps > last.snapshot.steps
        return self._sim.time >= last.snapshot.time + _DENSE_INTERVAL and last.work >= _DENSE_WORK_RATIO * self._cost

    def _add(self) -> None:
        sim, kept, began = self._sim, self.kept, time.process_time()
        snapshot, essential = sim.snapshot(), self._changed
        if kept and kept[-1].snapshot.steps == sim.steps:
            self.size -= kept.pop().size
            essential = True
        edited = bool(kept) and kept[-1].contents is not sim.contents
        size = _size_of(snapshot.parts) + edited * _BODY_BYTES * len(sim.model.bodies)
        repeats = sim.subsystem(Control).controllers.copyable(snapshot.parts[Control.__name__][0])
        kept.append(Checkpoint(snapshot, sim.contents, 0, essential, repeats))
        self._changed, self._cost = False, time.process_time() - began
        while len(kept) > 1 and kept[1].snapshot.time <= sim.time - HISTORY_SECONDS:
            self.size -= kept.pop(0).size
        self._grow(size)

    def _grow(self, size: int) -> None:
        """Count more bytes for the newest checkpoint, and drop others until all fit."""
        kept = self.kept
        kept[-1].size += size
        self.size += size
        while self.size > self.limit and len(kept) > 1:
            gaps = ((kept[i - 1].work + kept[i].work, i) for i in range(1, len(kept) - 1) if not kept[i].essential)
            work, index = min(gaps, default=(0.0, 0))
            if not index or work > _LONGEST_REPLAY:
                self.size -= kept.pop(0).size
                continue
            gone, before = kept.pop(index), kept[index - 1]
            before.work, before.size = work, before.size + _ENTRY_BYTES * len(gone.journal)
            before.journal += gone.journal
            self.size -= gone.size - _ENTRY_BYTES * len(gone.journal)


def _size_of(value: object) -> int:
    """Return about how many bytes plain data takes. A long collection is judged by its first items."""
    match value:
        case np.ndarray():
            return value.nbytes + 112
        case bytes():
            return len(value) + 40
        case Struct():
            return _size_of(astuple(value))
        case dict():
            return _size_of_items(value.values(), len(value)) + 40 * len(value)
        case tuple() | list() | set() | frozenset():
            return _size_of_items(value, len(value))
    return _OBJECT_BYTES if hasattr(value, "__dict__") else 24


def _size_of_items(items: Iterable[object], count: int) -> int:
    judged = count if count <= 4 * _SAMPLE else _SAMPLE
    return 56 + 8 * count + sum(map(_size_of, itertools.islice(items, judged))) * count // max(judged, 1)
