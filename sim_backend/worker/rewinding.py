"""Carrying out a command at a past moment, from which the run then goes on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from sim_backend.commands.base import Command
from sim_backend.commands.files import Load
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.runtime.subsystems.pulling import Pulling
from sim_backend.worker.checkpoints import Checkpoints

Outcome = TypeVar("Outcome")


class Rewinder:
    """Gives up the later part of a run only for a command that succeeds and changes something.

    `arrived` is called whenever the simulation has been put at another moment.
    """

    def __init__(self, sim: Simulator, checkpoints: Checkpoints, arrived: Callable[[], None]) -> None:
        self._sim, self._checkpoints, self._arrived = sim, checkpoints, arrived
        self._unconfirmed: float | None = None

    def carry_out(self, command: Command, moment: float, serve: Callable[[], Outcome]) -> Outcome:
        """Return what `serve` returns for `command` at that time, which may have gone back. Call `confirm` next."""
        sim = self._sim
        if not self._checkpoints.reaches(moment):
            return serve()
        if (command.edits or isinstance(command, Load)) and not sim.world.runaway:
            # Going back carries the past over to the present model, so an edit can be tried first.
            before = sim.setup
            outcome = serve()
            if sim.setup != before and self._checkpoints.reaches(moment):
                self._go_back(moment)
            return outcome
        present = None if sim.world.runaway else sim.snapshot()
        try:
            self._go_back(moment)
            return serve()
        except LinkworkError:
            if present and self._unconfirmed is not None:
                self._unconfirmed = None
                sim.restore(present)
                self._arrived()
            raise

    def confirm(self) -> float | None:
        """Make the last going back final. Return its time, or None if there has been none since the last call."""
        time, self._unconfirmed = self._unconfirmed, None
        if time is not None:
            self._checkpoints.drop_future()
            for observe in self._sim.observers:
                observe()
        return time

    def _go_back(self, moment: float) -> None:
        """What the user's hands were doing then is over, but a program or a table that was playing stays."""
        sim = self._sim
        goals = sim.subsystem(InverseKinematics).goals
        watched = goals.watched, goals.hold_rotation
        present = sim.time
        try:
            self._checkpoints.go_back(moment)
        finally:
            self._unconfirmed = sim.time if sim.time != present else None
        goals, jobs, cables = sim.subsystem(InverseKinematics).goals, sim.subsystem(JobRunner), sim.subsystem(Cabling)
        goals.watched, goals.hold_rotation = watched
        sim.subsystem(Pulling).let_go()
        for cable in sim.model.cables:
            cables.cables.pull(cable.path, 0.0, None)
        if isinstance(jobs.job, Steps):
            jobs.job = None
        self._arrived()
