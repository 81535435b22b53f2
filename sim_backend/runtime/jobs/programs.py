"""Running a program, and measuring how it went."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from sim_backend.formats.data.poses import as_programs, poses_file, read_poses
from sim_backend.formats.data.tables import read_table
from sim_backend.kinematics.trajectories import first_positions, program_table
from sim_backend.model.names import full_name
from sim_backend.model.pose import wrap
from sim_backend.model.programs import Program, Target
from sim_backend.runtime.job import Job
from sim_backend.runtime.jobs.approach import is_cyclic, present_setpoint
from sim_backend.runtime.jobs.play import ApproachAndPlay, PlayTable
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.jobs.tracks import tracks_of
from sim_backend.runtime.subsystem import Host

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


def find_program(host: Host, name: str) -> tuple[Program, Mapping[str, Target]]:
    """Return a program of the scene, or else a sequence in a robot's poses file, with the targets that it may name."""
    model = host.model
    found = {program.path: (program, model.target) for program in model.programs}
    for robot in model.robots if not (isinstance(name, str) and name in found) else ():
        if not model.teaches(robot.name):
            programs, targets = as_programs(read_poses(poses_file(Path(robot.file))), robot.name)
            found |= {f"{robot.name}/{program.path}": (program, targets) for program in programs.values()}
    return found[full_name(name, found, "program")]


class ProgramRun(Job):
    """Runs a program from where the robot is. Making one raises any fault in the program, before anything moves."""

    result: ProgramResult
    """This is set when the job ends."""

    def __init__(self, host: Host, program: Program, targets: Mapping[str, Target]) -> None:
        self._motion: Job
        if program.file:
            table = read_table(Path(program.file))
            self._motion = ApproachAndPlay(table)
        else:
            start = {axis: present_setpoint(host, axis) for axis in first_positions(host.model, program, targets)}
            table = program_table(host.model, program, targets, start)
            self._motion = PlayTable(host, table) if start else Steps(host.steps_in(float(table.times[-1])), paced=True)
        tracks = tracks_of(host, table)[0] if table.columns else []
        self._monitor = _Monitor(host, [track.axis for track in tracks if track.is_joint_target])
        self._name, self._began, self._broken = program.path, host.time, set(host.world.state.broken)

    def advance(self, host: Host) -> str | None:
        text = self._motion.advance(host)
        self._monitor.sample(host)
        if text is None:
            return None
        broken = sorted(host.world.state.broken - self._broken)
        reason, seconds = f'"{broken[0]}" broke.' if broken else self._monitor.failure, host.time - self._began
        self.result = ProgramResult(self._name, not reason, seconds, self._monitor.peak_effort, reason)
        return f"Ran {self._name} for {seconds:.4g} s. t = {host.time:.4f} s. {reason}".rstrip()

    def close(self, host: Host) -> None:
        self._motion.close(host)


class _Monitor:
    """Keeps the peak effort of every axis, and the worst following error of those that a program moves."""

    def __init__(self, host: Host, moved: list[str]) -> None:
        model = host.model
        self.peak_effort = dict.fromkeys(model.axis, 0.0)
        self.failure = ""
        self._worst = 1.0
        # A gripper's fingers are meant to stall. They are told by the palm, which carries several moving joints.
        carried = Counter(model.ends(joint)[0] for joint in model.joints if joint.axes)
        palms = {body for body, count in carried.items() if count > 1 and model.body[body].dynamical}
        self._recent_targets = {
            path: deque[float](maxlen=host.steps_in(_LAG) + 1)
            for path in moved
            if model.ends(model.joint_of_axis[path])[0] not in palms and not model.joint_of_axis[path].ball
        }

    def sample(self, host: Host) -> None:
        for path, axis in host.model.axis.items():
            state = host.world.axis(path)
            self.peak_effort[path] = max(self.peak_effort.get(path, 0.0), abs(state.effort))
            if (recent := self._recent_targets.get(path)) is None:
                continue
            recent.append(state.targetpos)
            limit = _FOLLOWING_ERROR[not axis.turns]
            if abs(state.targetpos - state.pos) > limit * self._worst:
                errors = (target - state.pos for target in recent)
                error = min(abs(wrap(it) if is_cyclic(axis) else it) for it in errors)
                if error > limit * self._worst:
                    self._worst = error / limit
                    size = f"{math.degrees(error):.0f}°" if axis.turns else f"{1000 * error:.0f} mm"
                    self.failure = f"{path} was {size} off the program at {host.time:.2f} s."
