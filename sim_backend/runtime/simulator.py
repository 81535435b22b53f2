"""The simulation that the Python API, the command line and the window's worker all run."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from sim_backend import formats
from sim_backend.analysis.cable_check import Trial
from sim_backend.cables.running import Cables
from sim_backend.commands import console
from sim_backend.control.controllers import Controllers
from sim_backend.formats import limits
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.ik_records import Solution
from sim_backend.kinematics.posing import settle
from sim_backend.model.findings import Findings
from sim_backend.model.names import full_name
from sim_backend.model.robots import Robot
from sim_backend.model.scene import DEFAULT_TIMESTEP, Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.physics import World
from sim_backend.runtime.jobs import programs
from sim_backend.runtime.jobs.assembly import Assembler
from sim_backend.runtime.loading import saved_state
from sim_backend.runtime.loading.carry_over import carried_over
from sim_backend.runtime.loading.contents import Contents
from sim_backend.runtime.loading.open_loops import starting_state
from sim_backend.runtime.loading.sources import refuse_gaps, requested, with_base
from sim_backend.runtime.signal_registry import Board, Bound
from sim_backend.runtime.subsystems import placement
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.ik import queries
from sim_backend.runtime.subsystems.ik.goals import Goals
from sim_backend.runtime.subsystems.pulling import Pulling

_CHECK_EVERY = 32
"""Steps between two checks that the state is finite. A call to `step` also ends with one."""

_Outcome = TypeVar("_Outcome")


def _finished(job: Generator[bool, None, _Outcome]) -> _Outcome:
    while True:
        try:
            next(job)
        except StopIteration as end:
            outcome: _Outcome = end.value
            return outcome


class Simulation:
    """Robots and scenes in motion, with no window. Several may exist at once.

    The step is `timestep` seconds if that is given, else the scene's, else 1/240.
    """

    def __init__(self, timestep: float | None = None) -> None:
        if timestep is not None and not (isinstance(timestep, numbers.Real) and 1e-6 <= timestep <= 1):
            raise LinkworkError(f"The time step must be between 1e-6 and 1 s, not {timestep!r}.")
        self.running = False
        """Whether a window's worker should keep stepping. Here, time passes only in `step` and `advance`."""
        self.revision = 0
        """Counts the changes of model."""
        self.scene_revision = 0
        """The revision at which everything was last replaced."""
        self.allow_gaps = False
        """Whether a robot may load without a mesh that its collisions or its mass need, as a window can show."""
        self.assembler: Assembler | None = None
        self.events: list[Problem] = []
        """What has happened by itself during the run, such as a joint breaking."""
        self.inputs: dict[str, float] = {}
        self.control = Controllers(self.events)
        self.controllers = self.control.running
        self.observers: dict[Callable[[], None], bool] = {}
        """What to call after every step, and whether it reads joints' reactions."""
        self._taken: Collection[str] = ()
        self.announce: Callable[[str], None] = lambda _activity: None
        """Is told of work that is about to hold everything up, such as compiling."""
        self._timestep = timestep and float(timestep)
        self._texts: Mapping[str, str] = {}
        self._world: World | None = None
        self._start(Contents())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.control.clear()
        if self._world:
            self._world.close()
            self._world = None

    @property
    def world(self) -> World:
        if not self._world:
            raise LinkworkError("This simulation has been closed.")
        return self._world

    @property
    def model(self) -> Model:
        return self.contents.model

    @property
    def timestep(self) -> float:
        return self.world.timestep

    @property
    def time(self) -> float:
        return self._steps * self.timestep

    @property
    def problems(self) -> list[Problem]:
        """The findings about what is loaded that did not stop it loading."""
        return [*self.contents.problems, *self.control.problems]

    def load(
        self,
        source: str | os.PathLike[str],
        *,
        name: str | None = None,
        free: bool = False,
        trust: bool = False,
        variables: Mapping[str, str] | None = None,
        alone: bool = False,
    ) -> str:
        """Load a robot or a scene, by name or path, and return the name used. If that fails, nothing changes.

        A scene replaces everything, and so does a robot that is loaded `alone`. Otherwise a robot joins what is
        there, on clear ground. `free` unfixes its base, and `variables` override the file's own. `trust` lets its
        plug-ins run, whatever they hold now or later.
        """
        world = self.world
        wanted = requested(source, name, free, trust, variables)
        present = ((body, world.motion(body.path).pose) for body in self.model.bodies)
        contents = (Contents() if alone else self.contents).with_file(wanted, self._texts, present)
        if not self.allow_gaps:
            refuse_gaps(contents.sources[-1].model)
        if contents.added:
            self._change(contents)
        else:
            self._start(contents)
            self.scene_revision, self.running = self.revision, False
        return contents.sources[-1].name or ""

    def free_base(self, name: str, free: bool = True) -> None:
        """Let a robot's base move from now on. Fixing it again also resets, so that it stands where it started."""
        contents = with_base(self.contents, self._robot(name), free).reread(self._texts, {})
        if free:
            self._change(contents, moved=contents.model.body)
        else:
            self._start(contents)

    def unload(self, name: str) -> None:
        self._change(self.contents.without(self._robot(name).name))

    def reread(self, texts: Mapping[str, str] | None = None, moves: Mapping[Path, Path] | None = None) -> None:
        """Read what is loaded again, keeping the state of whatever is written as it was.

        `texts` is unsaved content by absolute path, which holds from now on. `moves` gives files to read in place
        of those that were loaded.
        """
        self._texts = self._texts if texts is None else texts
        contents = self.contents.reread(self._texts, moves or {})
        if self._timestep_for(contents.model) != self.timestep:
            self._start(contents)
        else:
            self._change(contents, moved=contents.model.body)

    def reset(self) -> None:
        """Restore time, inputs and state as loaded."""
        self.world  # noqa: B018 - refuses if closed
        self._start(self.contents)

    def reload_plugins(self) -> None:
        """Take up plug-ins that have been edited or agreed to. `step` and `advance` begin with this."""
        self.revision += self.control.refresh()

    def give_controls(self, name: str | None) -> None:
        """Let only that robot hear keys and gamepads, or with None every robot."""
        self.control.holder = self._robot(name).name if name else ""
        self._connect_controllers()

    def step(self, count: int = 1) -> None:
        self.reload_plugins()
        if not isinstance(count, numbers.Integral) or count < 0:
            raise LinkworkError(f"The number of steps must be a whole number from 0 up, not {count!r}.")
        for left in reversed(range(count)):
            self.tick(last=not left)

    def advance(self, seconds: float) -> None:
        self.step(self.steps_in(seconds))

    def steps_in(self, seconds: float) -> int:
        if not (isinstance(seconds, numbers.Real) and 0 <= seconds <= limits.MAGNITUDE):
            raise LinkworkError(f"The time to run must be a number of seconds from 0 up, not {seconds!r}.")
        return round(float(seconds) / self.timestep)

    def tick(self, *, last: bool) -> None:
        """Take one step. After a `last` one, the state has been checked and joints' reactions can be read."""
        world = self.world
        if self._runaway:
            self._halt(self._runaway)
        if self.holds.by_axis:
            self.holds.step()
        if self.controllers:
            self.control.step(world.timestep)
        if self.goals.by_end:
            self.goals.step()
        if self.pulling.body:
            self.pulling.step()
        if self.cables.strands:
            self.cables.before_step()
        after_part = self.cables.after_part if self.cables.strands else None
        broken = world.step(measure=last or True in self.observers.values(), after_part=after_part)
        if after_part:
            self.trial.wear.step(self.time + world.timestep)
        self._steps += 1
        for observe in self.observers:
            observe()
        for joint in broken:
            self.events.append(Problem.at(joint.origin.span, f'"{joint.path}" broke at {self.time:.3f} s.', "warning"))
        if (last or not self._steps % _CHECK_EVERY) and (body := world.runaway()):
            self._halt(body)
        if self.cables.failure:
            self.running = False
            raise LinkworkError(self.cables.failure)

    def _halt(self, body: str) -> None:
        self.running, self._runaway = False, body
        message = (
            f'The state of "{body}" is no longer finite, so the run stopped at {self.time:.3f} s. Look for an extreme '
            "force, gain or ratio of masses, or try a shorter time step; then reset."
        )
        raise LinkworkError(Problem.at(self.model.body[body].origin.span, message))

    def findings(self) -> Findings:
        """Return the worst that the cables have been through since the start, or since they were settled."""
        return self.trial.findings()

    def signals(self) -> list[str]:
        return list(self._board.table)

    def bind(self, name: str) -> Bound:
        """Resolve a signal's name. The result holds until `revision` changes."""
        self.world  # noqa: B018 - refuses if closed
        if not isinstance(name, str):
            raise LinkworkError(f"A signal is named by a string, not by {name!r}.")
        return self._board.bind(name)

    def get(self, name: str) -> Any:
        """Return a signal's value: a float, or a numpy array that the caller owns."""
        bound = self.bind(name)
        return bound.value()

    def set(self, name: str, value: object) -> None:
        bound = self.bind(name)
        bound.write(bound.checked(value))

    def hold(self, axis: str, what: Literal["pos", "vel"], value: float) -> None:
        """Take an axis from the controllers, and drive it to a position or at a speed."""
        path = full_name(axis, self.model.axis, "joint axis")
        if what not in ("pos", "vel"):
            raise LinkworkError(f'An axis is held at a "pos" or a "vel", not at {what!r}.')
        self.holds.hold(path, what, self.bind(f"{path}.{what}").checked(value), pose_now=not self.running)
        self._connect_controllers()

    def release(self, axis: str) -> None:
        self.holds.release(full_name(axis, self.model.axis, "joint axis"))
        self._connect_controllers()

    def take_from_controllers(self, paths: Collection[str]) -> None:
        """Keep the controllers from writing to these joints, and give back those that were taken before."""
        self._taken = paths
        self._connect_controllers()

    def solve_ik(
        self,
        end: str,
        position: object,
        rotation: object = None,
        *,
        start: Mapping[str, object] | None = None,
        support: object = None,
    ) -> Solution:
        """Return the joint values that put a body or connector at a goal in the world frame, moving nothing.

        `start` gives joints other values to start from than their present ones. `support` is two corners of a
        rectangle on the ground, above which the centre of mass must stay.
        """
        self.world  # noqa: B018 - refuses if closed
        return queries.solve(self.goals, end, queries.checked_target(self.model, position, rotation, support), start)

    def command(self, line: str) -> str:
        """Carry out a console command, and return its text."""
        return _finished(console.execute(self, line))

    def run_program(self, name: str) -> programs.ProgramResult:
        """Run a program of the scene, or a sequence of a robot's poses file, from where the robot is to its end."""
        self.world  # noqa: B018 - refuses if closed
        self.reload_plugins()
        return _finished(programs.run_program(self, *programs.find_program(self, name)))

    def assemble(self, name: str) -> None:
        """Run a robot's assembly stages to their end, and save the state that they reach."""
        for _ in self.assembling(name):
            pass

    def assembling(self, name: str) -> Iterator[None]:
        """As `assemble`, a step at a time, with `assembler` showing how far it is."""
        robot = self._robot(name)
        self.running = False
        assembler = self.assembler = Assembler(self.world, robot)
        try:
            yield from assembler.run()
            result = assembler.world.read_all()
        finally:
            self.assembler = None
            assembler.world.close()
        for path in [path for path in self.holds.by_axis if robot.owns(path)]:
            self.release(path)
        placement.take_over(self.world, result)
        file = saved_state.save(self.world, self.contents, robot)
        self.reread(moves={Path(robot.file): file})

    def save(self, name: str) -> Path:
        """Save the state from which a robot will start when it is next loaded, and return that file."""
        return formats.state_file(saved_state.save(self.world, self.contents, self._robot(name)))

    def forget(self, name: str) -> Path:
        """Delete a robot's saved state, so that it starts as written, and return the file that held it."""
        file = saved_state.forget(self._robot(name))
        self.reread()
        return file

    def _robot(self, name: str) -> Robot:
        return self.model.robot[full_name(name, self.model.robot, "loaded robot")]

    def _timestep_for(self, model: Model) -> float:
        return self._timestep or model.timestep or DEFAULT_TIMESTEP

    def _start(self, contents: Contents) -> None:
        """Begin again in a new pybullet world, which alone makes a run repeat bit for bit."""
        world = World(self._timestep_for(contents.model))
        world.load(contents.model, starting_state(contents.model)[0])
        self.close()
        self._world, self._steps, self._runaway = world, 0, ""
        self.holds = Holds(world)
        self.pulling = Pulling(world)
        self.cables = Cables(world, lambda activity: self.announce(activity))
        self.trial = Trial(self)
        self.goals = Goals(world, self.holds, lambda activity: self.announce(activity))
        self.inputs.clear()
        self.events.clear()
        self._adopt(contents)

    def _change(self, contents: Contents, moved: Collection[str] = ()) -> None:
        """Go over to other contents while the run carries on."""
        if self._runaway:
            self._start(contents)
            return
        world, model = self.world, contents.model
        state = carried_over(self.model, world.read_all(), model)
        if moved:
            settle(Forest(model, state.loose), state)
        for path in [path for path in self.holds.by_axis if state.axes.get(path) is not world.state.axes[path]]:
            gains = self.holds.by_axis.pop(path).own_gains
            if path in state.axes:  # Its hold goes, and with it any servo that the new text did not overwrite.
                for name, own in zip(("spring", "damper"), gains, strict=True):
                    if getattr(model.axis[path], name) == getattr(self.model.axis[path], name):
                        setattr(state.axes[path], name, own)
        world.load(model, state, moved)
        self._adopt(contents)

    def _adopt(self, contents: Contents) -> None:
        self.contents = contents
        self.revision += 1
        self.control.adopt(contents.model, contents.trusted)
        self.cables.adopt()
        self.trial.adopt()
        self._board = Board(self.world, self.inputs, self.controllers, lambda: self.time, self.goals, self.cables)
        self._connect_controllers()

    def _connect_controllers(self) -> None:
        overridden = {*self.holds.overridden(), *self._taken}
        self.control.connect(self._board.bind, overridden)
        sensed = (self._board.bind(port.signal).signal for c in self.model.controllers for port in c.inputs)
        self.world.measuring = any(s.owner == "joint" and s.attribute.name in ("force", "torque") for s in sensed)
