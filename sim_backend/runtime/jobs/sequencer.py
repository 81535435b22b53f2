"""One program's progress through its steps while the simulation runs."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from sim_backend.kinematics.tools import frame_pose
from sim_backend.model import programs as p
from sim_backend.model.pose import Vec3, vec3
from sim_backend.model.program_results import Collision
from sim_backend.model.source import Problem, Span
from sim_backend.motion.interpreter import Block
from sim_backend.motion.program_setup import ProgramSetup, StepRefusedError
from sim_backend.runtime.jobs.approach import present_setpoint
from sim_backend.runtime.jobs.collisions import ContactMonitor
from sim_backend.runtime.jobs.rehearsal import bind_signal, interpreter_of
from sim_backend.runtime.subsystem import Host

_SETTING_DOWN = 0.01
"""Within this many metres of where the tool stops, a part that it holds is being picked up or set down."""
_LOST = 0.1
"""A part that has been out of the grip for this many seconds has been dropped."""


class Sequencer:
    """Works out each block as it comes to it, so that a target on a part is where that part is by then."""

    def __init__(self, host: Host, setup: ProgramSetup) -> None:
        self.setup, self._timestep = setup, host.timestep
        self._order, self._place = np.array(p.run_order(setup.program.instructions)), 0
        self._columns = np.flatnonzero(np.isin(setup.axes, setup.commanded))
        start = np.array([[present_setpoint(host, path) for path in setup.axes]])
        self._block, self._taken, self._length = Block(0, start, self._order[:1]), 0, 0
        self._stops: list[Vec3] = []
        self._monitor = ContactMonitor(host, setup.axes, setup.jaws)
        self._last_held: dict[str, float] = {}
        self.step, self.ended, self.failure = int(self._order[0]), False, ""

    @property
    def needs(self) -> list[str]:
        """Return the axes and frames without which it cannot go on."""
        setup = self.setup
        frames = [setup.tool, *(it.frame for it in setup.targets.values()), *(it.path for it in setup.cups)]
        return [*setup.axes, *(it.axis for it in setup.jaws), *filter(None, frames)]

    @property
    def positions(self) -> list[float]:
        """Return the position that each commanded axis should have now."""
        return list(self._block.rows[min(self._taken, len(self._block.rows) - 1), self._columns].tolist())

    @property
    def at_end_of_block(self) -> bool:
        return self._taken == self._length

    def prepare(self, host: Host) -> bool:
        """Go on to a block that needs another step of the simulation. Return whether there is one."""
        while not self.ended and self._is_done(host):
            self._check_grip(host)
            self._place += self._block.length
            self.ended = self._place == len(self._order)
            if not self.ended:
                self._begin(host)
        return not self.ended

    def next_command(self) -> tuple[list[float], list[float]]:
        """Return the positions at the start of the coming step, and the speeds over it."""
        before = self.positions
        self.step = int(self._block.steps[min(self._taken, len(self._block.steps) - 1)])
        self._taken += 1
        return before, [(after - it) / self._timestep for after, it in zip(self.positions, before, strict=True)]

    def look(self, host: Host) -> Iterator[tuple[Collision, Span]]:
        """Yield the collisions that began in the last step, each with the place of the step that was running."""
        program, step = self.setup.program, self.setup.steps[self.step]
        tool = self._tool_position(host) if self._monitor.carried and self._stops else None
        setting_down = not tool or any(math.dist(tool, stop) < _SETTING_DOWN for stop in self._stops)
        for (mover, obstacle), point in self._monitor.impacts(host, setting_down=setting_down):
            message = f"{mover} collided with {obstacle} {self._when(host)}."
            yield Collision(host.time, (mover, obstacle), program.path, self.step, point, message), step.origin.span
        self._check_hold(host)

    def _when(self, host: Host) -> str:
        title = p.step_title(self.step, self.setup.steps[self.step])
        return f'at {host.time:.2f} s, in {title} of "{self.setup.program.path}"'

    def _tool_position(self, host: Host) -> Vec3:
        return frame_pose(host.model, self.setup.tool, lambda body: host.world.motion(body).pose).trn

    def _is_done(self, host: Host) -> bool:
        step = self.setup.steps[int(self._block.steps[-1])]
        if not (self._block.length and isinstance(step, p.Wait) and step.signal):
            return self._taken >= self._length
        value = bind_signal(host, self.setup.program, step.signal).read()
        if not (met := step.above < value < step.below) and self._taken >= self._length:
            cause = f"{step.signal} was still {value:.4g} after {step.seconds:g} s."
            raise StepRefusedError(self.setup.program, int(self._block.steps[-1]), cause)
        return bool(met)

    def _begin(self, host: Host) -> None:
        setup = self.setup
        interpreter = interpreter_of(host, setup, dict(zip(setup.commanded, self.positions, strict=True)))
        order = self._order[self._place : self._place + p.MOST_BLENDED].tolist()
        block = self._block = interpreter.block(order, 0)
        self._taken, self._length = 0, len(block.rows) - 1 + host.steps_in(block.dwell)
        self._stops = [vec3(it) for it in interpreter.tool_points(block.rows[[0, -1]])] if setup.tool else []
        self.step = order[0]
        if block.writes:  # It may switch a cup off.
            self._last_held.clear()
        for name, value in block.writes.items():
            bound = host.bind(name)
            bound.write(bound.checked(value))

    def _check_grip(self, host: Host) -> None:
        """Notice a grip that has missed. With no loose part in the scene it is a dry run, or a cable is taken."""
        step = self.setup.steps[self.step]
        if not (self._block.length and isinstance(step, p.Grip) and step.seconds) or host.model.cables:
            return
        model, root_of = host.model, host.world.forest.root_of
        parts = (root for root in root_of.values() if not any(robot.owns(root) for robot in model.robots))
        if not self._monitor.holds_something and any(model.body[part].dynamical for part in parts):
            self._fail(host, "The tool took hold of nothing")

    def _fail(self, host: Host, what: str) -> None:
        message = f"{what} {self._when(host)}."
        host.events.append(Problem.at(self.setup.steps[self.step].origin.span, message, "warning"))
        self.failure = self.failure or message

    def _check_hold(self, host: Host) -> None:
        """Notice a part that leaves the grip although the jaws and the cups were left as they are."""
        now = host.time
        if self._monitor.jaws_are_moving:
            self._last_held.clear()
            return
        self._last_held |= dict.fromkeys(self._monitor.carried, now)
        for part in [part for part, held in self._last_held.items() if now - held > _LOST]:
            del self._last_held[part]
            self._fail(host, f"{part} was dropped")
