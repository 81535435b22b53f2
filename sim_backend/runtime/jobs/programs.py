"""Running programs, and measuring how it went."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from sim_backend.formats.data.poses import as_programs, poses_file, read_poses
from sim_backend.formats.data.tables import read_table
from sim_backend.model.names import full_name
from sim_backend.model.program_results import Collision, ProgramResult, RunningStep
from sim_backend.model.programs import Program, Target
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.motion.program_setup import StepRefusedError
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.job import Job
from sim_backend.runtime.jobs.joint_loads import LoadMeter
from sim_backend.runtime.jobs.play import ApproachAndPlay
from sim_backend.runtime.jobs.rehearsal import check, prepared
from sim_backend.runtime.jobs.sequencer import Sequencer
from sim_backend.runtime.jobs.tracks import tracks_of
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.playback import Playback
from sim_backend.runtime.subsystems.program_log import ProgramLog

ProgramWithTargets = tuple[Program, Mapping[str, Target]]


def find_program(host: Host, name: str) -> ProgramWithTargets:
    """Return a program of the scene, or else a sequence in a robot's poses file, with the targets that it may name."""
    model = host.model
    found = {program.path: (program, model.target) for program in model.programs}
    for robot in model.robots if not (isinstance(name, str) and name in found) else ():
        if not model.teaches(robot.name):
            programs, targets = as_programs(read_poses(poses_file(Path(robot.file))), robot.name)
            found |= {f"{robot.name}/{program.path}": (program, targets) for program in programs.values()}
    return found[full_name(name, found, "program")]


def program_run(host: Host, programs: Sequence[ProgramWithTargets]) -> ProgramRun:
    """Return the job that runs programs at once. This raises any fault in them, before anything moves."""
    if not programs:
        raise LinkworkError("Name a program to run.")
    if not (table := next((program for program, _ in programs if program.file), None)):
        return StepsRun(host, programs)
    if len(programs) > 1:
        raise LinkworkError(f'"{table.path}" is a table, which can only run by itself.')
    return TableRun(host, table)


class ProgramRun(Job):
    """A run from where the robots are, with the measurements that make its result."""

    result: ProgramResult
    """This is set when the job ends."""

    def __init__(self, host: Host, name: str, meter: LoadMeter) -> None:
        self._name, self._meter, self._began, self._broken = name, meter, host.time, set(host.world.state.broken)

    def _end(self, host: Host, collisions: list[Collision], failure: str = "") -> str:
        broken, meter = sorted(host.world.state.broken - self._broken), self._meter
        reason, seconds = f'"{broken[0]}" broke.' if broken else failure or meter.failure, host.time - self._began
        warned = bool(broken or failure)
        self.result = ProgramResult(
            self._name, not reason, seconds, meter.peak_efforts(), reason, collisions, meter.loads(host), warned
        )
        host.subsystem(ProgramLog).result = self.result
        return result_summary(self.result, host.time)


class TableRun(ProgramRun):
    """Plays a program that is a table. Its collisions are listed, but a table may well mean them."""

    def __init__(self, host: Host, program: Program) -> None:
        table = read_table(Path(program.file))
        self._play = ApproachAndPlay(table)
        commanded = [track.axis for track in tracks_of(host, table)[0] if track.is_joint_target]
        super().__init__(host, program.path, LoadMeter(host, commanded))

    def advance(self, host: Host) -> str | None:
        text = self._play.advance(host)
        self._meter.sample(host)
        return None if text is None else self._end(host, self._play.collisions)

    def close(self, host: Host) -> None:
        self._play.close(host)


class StepsRun(ProgramRun):
    """Runs programs of steps side by side, until the last has ended or one cannot go on."""

    def __init__(self, host: Host, programs: Sequence[ProgramWithTargets]) -> None:
        setups = [prepared(host, *it) for it in programs]
        self.axes = [path for setup in setups for path in setup.commanded]
        if shared := next((path for path, count in Counter(self.axes).items() if count > 1), None):
            raise LinkworkError(f'Two of these programs move "{shared}", so they cannot run at once.')
        for setup in setups:
            check(host, setup)
        self._sequencers = [Sequencer(host, setup) for setup in setups]
        self._collisions: list[Collision] = []
        self._failure = ""
        meter = LoadMeter(host, self.axes, [jaw.axis for setup in setups for jaw in setup.jaws])
        super().__init__(host, " and ".join(setup.program.path for setup in setups), meter)
        self._revision = host.revision

    def advance(self, host: Host) -> str | None:
        host.running = True
        if host.revision != self._revision:
            self._check_edit(host)
        if not self._prepare(host):
            return self._finish(host)
        commands = [sequencer.next_command() for sequencer in self._sequencers]
        positions, speeds = ([value for command in commands for value in command[part]] for part in (0, 1))
        host.subsystem(Playback).follow(self.axes, positions, speeds)
        host.tick(last=any(sequencer.at_end_of_block for sequencer in self._sequencers))
        self._meter.sample(host)
        for sequencer in self._sequencers:
            self._note(host, sequencer)
        return None if self._prepare(host) else self._finish(host)

    def _prepare(self, host: Host) -> bool:
        """Have every program ready for the next step, and return whether there is to be one."""
        try:
            going = [sequencer.prepare(host) for sequencer in self._sequencers]
        except StepRefusedError as error:
            self._failure = self._failure or error.problems[0].message
            host.events.append(replace(error.problems[0], severity="warning"))
            return False
        self._failure = self._failure or next((it.failure for it in self._sequencers if it.failure), "")
        return any(going)

    def _note(self, host: Host, sequencer: Sequencer) -> None:
        for collision, span in sequencer.look(host):
            told = (it for it in reversed(self._collisions) if it.time == collision.time)
            if not any(set(it.bodies) == set(collision.bodies) for it in told):  # Two robots each see their collision.
                self._collisions.append(collision)
                host.subsystem(ProgramLog).report(collision, span)
                self._failure = self._failure or collision.message

    def _check_edit(self, host: Host) -> None:
        self._revision, model = host.revision, host.model
        for sequencer in self._sequencers:
            if gone := next(
                (it for it in sequencer.needs if it not in model.axis | model.body | model.connector), None
            ):
                raise LinkworkError(f'"{gone}" is no longer there, so {self._name} was stopped.')

    def _finish(self, host: Host) -> str:
        positions = [value for sequencer in self._sequencers for value in sequencer.positions]
        host.subsystem(Playback).follow(self.axes, positions, [0.0] * len(positions))
        more = f" There were {len(self._collisions)} collisions in all." * (len(self._collisions) > 1)
        text = self._end(host, self._collisions, self._failure and self._failure + more)
        host.subsystem(ProgramLog).failures += not self.result.ok
        return text

    def close(self, host: Host) -> None:
        super().close(host)
        playback = host.subsystem(Playback)
        playback.feed_speeds(self.axes, [0.0] * len(self.axes))
        playback.release()

    def extend_frame(self, frame: Frame) -> Frame:
        running = (it for it in self._sequencers if not it.ended)
        return replace(frame, steps=tuple(RunningStep(it.setup.program.path, it.step) for it in running))


def result_summary(result: ProgramResult, time: float, *, with_warnings: bool = True) -> str:
    """Return the line with which a run ends at `time`. Whoever has shown its warnings already can leave them out."""
    reason = result.reason if with_warnings or not result.warned else ""
    return f"Ran {result.program} for {result.seconds:.4g} s. t = {time:.4f} s. {reason}".rstrip()


def result_lines(result: ProgramResult, model: Model, *, with_warnings: bool = True) -> list[str]:
    """Return the cycle time, a table of each joint's loads and, `with_warnings`, the collisions."""

    def cell(peak: float, rms: float, limit: float, unit: str) -> str:
        share = f" ({peak / limit:.0%} of {limit:.4g})" if 0 < limit < math.inf else ""
        return f"peak {peak:.3g} {unit}{share}, RMS {rms:.3g}"

    width, lines = max(map(len, result.joints), default=0), [f"Cycle time {result.seconds:.4g} s."]
    for path, it in result.joints.items():
        turns = path not in model.axis or model.axis[path].turns
        effort = cell(it.peak_effort, it.rms_effort, it.effort_limit, "N·m" if turns else "N")
        speed = cell(it.peak_speed, it.rms_speed, it.speed_limit, "rad/s" if turns else "m/s")
        lines.append(f"{path:<{width}}  {effort:<42}  {speed}")
    return lines + [collision.message for collision in result.collisions if with_warnings]
