"""Running a program, and measuring how it went."""

from __future__ import annotations

import contextlib
import math
from collections import Counter, deque
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from sim_backend.formats.data.poses import as_programs, poses_file, read_poses
from sim_backend.formats.data.tables import read_table
from sim_backend.kinematics.trajectories import first_positions, program_table
from sim_backend.model.names import full_name
from sim_backend.model.pose import wrap
from sim_backend.model.programs import Program, Target
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.jobs import play

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulation

_FOLLOWING_ERROR = (math.radians(5), 0.01)
_LAG = 0.25
"""A joint has failed to follow if it is further than `_FOLLOWING_ERROR` from every target of so many past seconds."""


class ProgramResult(Struct, frozen=True):
    """How a run of a program went."""

    program: str
    ok: bool
    """Whether every joint followed its targets and none broke. A finger that stalls on what it grips is no failure."""
    seconds: float
    """The simulated time that it took."""
    peak_effort: dict[str, float]
    """The greatest magnitude of each drive's effort, in N·m or N, by the path of its axis."""
    reason: str = ""
    """Why it is not `ok`."""


def find_program(sim: Simulation, name: str) -> tuple[Program, Mapping[str, Target]]:
    """Return a program of the scene, or else a sequence in a robot's poses file, with the targets that it may name."""
    model = sim.model
    found = {program.path: (program, model.target) for program in model.programs}
    for robot in model.robots if not (isinstance(name, str) and name in found) else ():
        if not model.teaches(robot.name):
            programs, targets = as_programs(read_poses(poses_file(Path(robot.file))), robot.name)
            found |= {f"{robot.name}/{program.path}": (program, targets) for program in programs.values()}
    return found[full_name(name, found, "program")]


def run_program(
    sim: Simulation, program: Program, targets: Mapping[str, Target]
) -> Generator[bool, None, ProgramResult]:
    """Run from where the robot is. Any fault in the program is raised before anything moves."""
    if program.file:
        table = read_table(Path(program.file))
        steps = play.approach_and_play(sim, table)
    else:
        start = {axis: play.present_setpoint(sim, axis) for axis in first_positions(sim.model, program, targets)}
        table = program_table(sim.model, program, targets, start)
        steps = play.play(sim, table) if start else _wait(sim, float(table.times[-1]))
    tracks = play.tracks_of(sim, table)[0] if table.columns else []
    monitor = _Monitor(sim, [track.bound.signal.path for track in tracks if track.is_joint_target])
    began, broken = sim.time, set(sim.world.state.broken)
    with contextlib.closing(steps):
        for paced in steps:
            monitor.sample()
            yield paced
    monitor.sample()
    reason = next((f'"{joint}" broke.' for joint in sorted(sim.world.state.broken - broken)), monitor.failure)
    return ProgramResult(program.path, not reason, sim.time - began, monitor.peak_effort, reason)


def program_job(sim: Simulation, program: Program, targets: Mapping[str, Target]) -> Generator[bool, None, str]:
    """As `run_program`, but end with the text for the user."""
    result = yield from run_program(sim, program, targets)
    return f"Ran {result.program} for {result.seconds:.4g} s. t = {sim.time:.4f} s. {result.reason}".rstrip()


def program_command(sim: Simulation, name: str) -> Generator[bool, None, str]:
    return program_job(sim, *find_program(sim, name))


def given_program(sim: Simulation, program: Program, targets: tuple[Target, ...]) -> Generator[bool, None, str]:
    """Run instructions that a client has sent. A client may be on the network, so it may name no file."""
    if program.file:
        raise LinkworkError("A program that is sent may hold only instructions. Send a table with Play.")
    return program_job(sim, program, {target.path: target for target in targets})


def _wait(sim: Simulation, seconds: float) -> Generator[bool, None, str]:
    sim.running = True
    try:
        for left in reversed(range(sim.steps_in(seconds))):
            sim.tick(last=not left)
            yield True
    finally:
        sim.running = False
    return ""


class _Monitor:
    """Keeps the peak effort of every axis, and the worst following error of those that a program moves."""

    def __init__(self, sim: Simulation, moved: list[str]) -> None:
        self._sim, model = sim, sim.model
        self.peak_effort = dict.fromkeys(model.axis, 0.0)
        self.failure = ""
        self._worst = 1.0
        # A gripper's fingers are meant to stall. They are told by the palm, which carries several moving joints.
        carried = Counter(model.ends(joint)[0] for joint in model.joints if joint.axes)
        palms = {body for body, count in carried.items() if count > 1 and model.body[body].dynamical}
        self._recent_targets = {
            path: deque[float](maxlen=sim.steps_in(_LAG) + 1)
            for path in moved
            if model.ends(model.joint_of_axis[path])[0] not in palms and not model.joint_of_axis[path].ball
        }

    def sample(self) -> None:
        sim = self._sim
        for path, axis in sim.model.axis.items():
            state = sim.world.axis(path)
            self.peak_effort[path] = max(self.peak_effort.get(path, 0.0), abs(state.effort))
            if (recent := self._recent_targets.get(path)) is None:
                continue
            recent.append(state.targetpos)
            limit = _FOLLOWING_ERROR[not axis.turns]
            if abs(state.targetpos - state.pos) > limit * self._worst:
                errors = (target - state.pos for target in recent)
                error = min(abs(wrap(it) if play.is_cyclic(axis) else it) for it in errors)
                if error > limit * self._worst:
                    self._worst = error / limit
                    size = f"{math.degrees(error):.0f}°" if axis.turns else f"{1000 * error:.0f} mm"
                    self.failure = f"{path} was {size} off the program at {sim.time:.2f} s."
