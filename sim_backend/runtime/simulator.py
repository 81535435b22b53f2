"""The clock, what is loaded, and the subsystems that act on it. The Python API and the worker both run this."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, cast

from msgspec.structs import replace

from sim_backend.dynamics.world import World
from sim_backend.formats import limits
from sim_backend.formats.reading import ReadResult
from sim_backend.model.likeness import simulate_alike
from sim_backend.model.names import full_name
from sim_backend.model.robots import Robot
from sim_backend.model.scene import DEFAULT_TIMESTEP, Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.loading.contents import Contents
from sim_backend.runtime.loading.sources import refuse_missing_meshes, requested, with_base
from sim_backend.runtime.signal_registry import Bound, SignalRegistry
from sim_backend.runtime.snapshot import Setup, Snapshot, setup_of
from sim_backend.runtime.subsystem import Change, Part, Subsystem
from sim_backend.runtime.subsystems.dynamics import Dynamics
from sim_backend.runtime.subsystems.order import SUBSYSTEMS


class Simulator:
    """Runs an ordered list of subsystems on what is loaded. It knows none of them but the first, the dynamics.

    The step is `timestep` seconds if that is given, else the scene's, else 1/240.
    """

    def __init__(
        self, timestep: float | None = None, subsystems: Sequence[type[Subsystem]] = SUBSYSTEMS, sleeping: bool = True
    ) -> None:
        if timestep is not None and not (isinstance(timestep, numbers.Real) and 1e-6 <= timestep <= 1):
            raise LinkworkError(f"The time step must be between 1e-6 and 1 s, not {timestep!r}.")
        self.fixed_timestep = timestep and float(timestep)
        self.contents = Contents()
        self.steps = 0
        self.running = False
        """Whether a worker should keep stepping. Here, time passes only in `tick`."""
        self.revision = 0
        """The revision rises with every change of the model."""
        self.alterations = 0
        """This counts the changes that can alter a run. Saving under another name, or a new comment, is none."""
        self.scene_revision = 0
        """The whole scene was last replaced at this revision."""
        self.allow_gaps = False
        """Whether a robot may load without a mesh that its collisions or its mass need, as a window can show."""
        self.events: list[Problem] = []
        """What has happened by itself during the run, such as a joint breaking."""
        self.observers: list[Callable[[], None]] = []
        """These are called after every step."""
        self.sleeping = sleeping
        """Whether loose bodies that have come to rest stop being stepped."""
        self.on_activity: Callable[[str], None] = lambda _activity: None
        self._texts: Mapping[str, str] = {}
        self._closed = False
        self._setup: Setup | None = None
        self._parts = {kind: kind(self) for kind in subsystems}
        self._dynamics = self.subsystem(Dynamics)
        self._sources = {
            (owner, row.name): part
            for part in self._parts.values()
            for owner, rows in part.signals.items()
            for row in rows
        }
        self._before_step, self._step, self._after_step = map(self._hooks, ("before_step", "step", "after_step"))
        self._change_to(self.contents, restart=True)

    def _hooks(self, name: str) -> list[Callable[..., None]]:
        """Return that method of each subsystem that has its own, since empty calls would slow every step."""
        own = (it for kind, it in self._parts.items() if getattr(kind, name) is not getattr(Subsystem, name))
        return [getattr(part, name) for part in own]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._closed:
            for part in reversed(self._parts.values()):
                part.close()
            self._closed = True

    def require_open(self) -> None:
        if self._closed:
            raise LinkworkError("This simulation has been closed.")

    def subsystem(self, kind: type[Part]) -> Part:
        self.require_open()
        return cast(Part, self._parts[kind])

    @property
    def world(self) -> World:
        self.require_open()
        return self._dynamics.world

    @property
    def model(self) -> Model:
        return self.contents.model

    @property
    def texts(self) -> Mapping[str, str]:
        """The unsaved content of files, by absolute path."""
        return self._texts

    @property
    def timestep(self) -> float:
        return self.world.timestep

    @property
    def time(self) -> float:
        return self.steps * self.world.timestep

    @property
    def problems(self) -> list[Problem]:
        """The findings about what is loaded that did not stop it loading."""
        return [*self.contents.problems, *(problem for part in self._parts.values() for problem in part.problems())]

    def robot(self, name: str) -> Robot:
        return self.model.robot[full_name(name, self.model.robot, "loaded robot")]

    def announce(self, activity: str) -> None:
        """Tell whoever watches of work that is about to hold everything up, such as compiling."""
        self.on_activity(activity)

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
        """Load a robot or a scene, and return the name used. If that fails, nothing changes."""
        world = self.world
        wanted = requested(source, name, free, trust, variables)
        present = ((body, world.motion(body.path).pose) for body in self.model.bodies)
        contents = (Contents() if alone else self.contents).with_file(wanted, self._texts, present)
        if not self.allow_gaps:
            refuse_missing_meshes(contents.sources[-1].model)
        if contents.added:
            self._change_to(contents, added=True)
        else:
            self._change_to(contents, restart=True)
            self.scene_revision, self.running = self.revision, False
        return contents.sources[-1].name or ""

    def free_base(self, name: str, free: bool = True) -> None:
        """Let a robot's base move from now on. Fixing it again also resets, so that it stands where it started."""
        contents = with_base(self.contents, self.robot(name), free).reread(self._texts, {})
        self._change_to(contents, restart=not free, moved=contents.model.body)

    def unload(self, name: str) -> None:
        self._change_to(self.contents.without(self.robot(name).name))

    def reread(
        self,
        texts: Mapping[str, str] | None = None,
        moves: Mapping[Path, Path] | None = None,
        parsed: ReadResult | None = None,
    ) -> None:
        """Read what is loaded again, keeping the state of whatever is written as it was.

        `texts` is unsaved content by absolute path, which holds from now on. `moves` gives files to read in place
        of those that were loaded. `parsed` is a scene that the caller has already read from those texts.
        """
        self._texts = self._texts if texts is None else texts
        contents = self.contents.reread(self._texts, moves or {}, parsed)
        restart = self._timestep_for(contents.model) != self.timestep
        self._change_to(contents, restart=restart, moved=contents.model.body)

    def reset(self) -> None:
        """Restore time, inputs and state as loaded."""
        self._change_to(self.contents, restart=True)

    def snapshot(self) -> Snapshot:
        """Return the present moment. Call this between steps."""
        if path := self.world.runaway:
            raise LinkworkError(f'The state of "{path}" is no longer finite, so there is nothing to go on from.')
        parts = {kind.__name__: part.snapshot() for kind, part in reversed(self._parts.items())}
        return Snapshot(self.setup, self.steps, parts)

    def restore(self, moment: Snapshot) -> None:
        """Go back, or forward, to a snapshot of the same model. If it does not fit, nothing changes."""
        if not isinstance(moment, Snapshot):
            raise LinkworkError(f"Only what snapshot() returned can be restored, not a {type(moment).__name__}.")
        self.setup.require(moment.setup)
        states = [(part, moment.parts[kind.__name__]) for kind, part in self._parts.items()]
        for part, state in reversed(states):
            part.before_restore(state)
        self.steps = moment.steps
        for part, state in states:
            part.restore(state)
        if self.model.wires:
            self.relist_signals()
        self.reconnect()

    def fits(self, moment: Snapshot) -> bool:
        return moment.setup == self.setup

    def restart_with(self, contents: Contents) -> None:
        """Begin a new run of contents that were loaded earlier."""
        self._change_to(contents, restart=True)

    def carry_on_with(self, contents: Contents) -> None:
        """Go over to contents that were loaded earlier, as an edit does."""
        self._change_to(contents, moved=contents.model.body)

    @property
    def setup(self) -> Setup:
        """What a snapshot must have been taken with, to be restored here."""
        self.require_open()
        if not self._setup:
            self._setup = setup_of(self.model, self.timestep, self.sleeping)
        return self._setup

    def _timestep_for(self, model: Model) -> float:
        return self.fixed_timestep or model.timestep or DEFAULT_TIMESTEP

    def _change_to(
        self, contents: Contents, *, restart: bool = False, moved: Collection[str] = (), added: bool = False
    ) -> None:
        self.require_open()
        restart = restart or bool(self.world.runaway)  # A state that is not finite cannot be carried over.
        addition = contents.added[-1].placed if added else None
        alike = not (restart or added) and simulate_alike(self.model, contents.model)
        timestep = self._timestep_for(contents.model)
        change = Change(self.model, contents, timestep, restart, () if alike else moved, addition, alike)
        self._dynamics.adopt(change)
        self.contents, self._setup = contents, None
        self.revision += 1
        self.alterations += not alike
        if restart:
            self.steps = 0
            self.events.clear()
        for part in self._parts.values():
            if part is not self._dynamics:
                part.adopt(change)
        self.relist_signals()
        self.reconnect()

    def relist_signals(self) -> None:
        """Take up the things with signals that subsystems have made since the model was loaded."""
        added = {kind: paths for part in self._parts.values() for kind, paths in part.added_paths().items()}
        self._registry = SignalRegistry(self.model, self._sources, added)

    def reconnect(self) -> None:
        """Have every subsystem bind its signals again."""
        for part in self._parts.values():
            part.connect()

    def steps_in(self, seconds: float) -> int:
        if not (isinstance(seconds, numbers.Real) and 0 <= seconds <= limits.MAGNITUDE):
            raise LinkworkError(f"The time to run must be a number of seconds from 0 up, not {seconds!r}.")
        return round(float(seconds) / self.timestep)

    def tick(self, *, last: bool) -> None:
        """Take one step. `last` says that a caller is about to read the result."""
        self.require_open()
        for hook in self._before_step:
            hook()
        for hook in self._step:
            hook()
        self.steps += 1
        for observe in self.observers:
            observe()
        for hook in self._after_step:
            hook(last)

    def frame(self, real_time_factor: float = 0.0, *, contacts: bool = False, activity: str = "") -> Frame:
        """Return the present moment, as a client draws it."""
        frame = Frame(self.revision, self.time, self.running, real_time_factor, activity=activity)
        for part in self._parts.values():
            frame = part.extend_frame(frame)
        return replace(frame, contacts=self.world.contacts()) if contacts else frame

    def signals(self) -> list[str]:
        return list(self._registry.table)

    def bind(self, name: str) -> Bound:
        """Resolve a signal's name. The result holds until `revision` changes."""
        self.require_open()
        if not isinstance(name, str):
            raise LinkworkError(f"A signal is named by a string, not by {name!r}.")
        return self._registry.bind(name)

    def get(self, name: str) -> Any:
        return self.bind(name).value()

    def set(self, name: str, value: object) -> None:
        bound = self.bind(name)
        bound.write(bound.checked(value))
