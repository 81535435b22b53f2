"""The interface between a simulation and each of its parts."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from msgspec import Struct

from sim_backend.dynamics.world import World
from sim_backend.model.robots import Robot
from sim_backend.model.scene import Model
from sim_backend.model.signals import Attribute
from sim_backend.model.source import Problem
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.loading.contents import Contents
from sim_backend.runtime.signal_registry import Bound

Part = TypeVar("Part", bound="Subsystem")


class Change(Struct, frozen=True):
    """A change of what is loaded: a load, an unload, an edit or a reset."""

    before: Model
    contents: Contents
    timestep: float
    restart: bool = False
    """A new run begins, so all state is dropped. Otherwise whatever is written as it was keeps its state."""
    moved: Collection[str] = ()
    """The bodies that an edit may have moved."""
    addition: Model | None = None
    """The robot that has been added, if nothing else has changed."""
    alike: bool = False
    """The new model simulates as the old did, as after Save As, so the run must go on as if nothing had happened."""

    @property
    def model(self) -> Model:
        return self.contents.model


class Host(Protocol):
    """What a subsystem or a job may ask of the simulation in which it runs."""

    running: bool
    sleeping: bool
    steps: int
    revision: int
    alterations: int
    contents: Contents
    events: list[Problem]

    @property
    def world(self) -> World: ...
    @property
    def model(self) -> Model: ...
    @property
    def time(self) -> float: ...
    @property
    def timestep(self) -> float: ...
    def subsystem(self, kind: type[Part]) -> Part: ...
    def robot(self, name: str) -> Robot: ...
    def bind(self, name: str) -> Bound: ...
    def signals(self) -> list[str]: ...
    def reconnect(self) -> None: ...
    def relist_signals(self) -> None: ...
    def announce(self, activity: str) -> None: ...
    def steps_in(self, seconds: float) -> int: ...
    def tick(self, *, last: bool) -> None: ...
    def reread(self, texts: Mapping[str, str] | None = None, moves: Mapping[Path, Path] | None = None) -> None: ...


class Subsystem:
    """One part of a simulation, with its own state. Each hook is called on all parts, in the order of `SUBSYSTEMS`."""

    signals: ClassVar[Mapping[str, Sequence[Attribute[Any]]]] = {}
    """The rows of the table of signals that it serves, by the kind of their owner."""
    state_fields: ClassVar[tuple[str, ...]] = ()
    """The attributes that hold its state as plain data. A snapshot has deep copies of them."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def adopt(self, change: Change) -> None:
        """Go over to another model. Only the first subsystem may refuse, so that a failed load changes nothing."""

    def added_paths(self) -> Mapping[str, Collection[str]]:
        """Return what has signals besides the things of the model, by the kind of owner."""
        return {}

    def connect(self) -> None:
        """Bind signals. This follows `adopt`, and any change in who commands a joint."""

    def before_step(self) -> None:
        """Set the targets and forces for the coming step."""

    def step(self) -> None:
        """Advance by one step."""

    def after_step(self, last: bool) -> None:
        """Look at the result. Raising `LinkworkError` stops the run. `last` says that a caller is about to read."""

    def snapshot(self) -> Any:
        """Return its state, in a form that later steps leave alone and that can be pickled. The run must not change.

        This hook alone is called in reverse order, so that the world is copied last.
        """
        return copy.deepcopy({name: getattr(self, name) for name in self.state_fields})

    def before_restore(self, state: Any) -> None:
        """Do what must be done before the world is restored, such as giving its tables the sizes that they had."""

    def restore(self, state: Any) -> None:
        """Go back to what `snapshot` returned for the same model, leaving `state` as it is. `connect` follows."""
        vars(self).update(copy.deepcopy(state))

    def extend_frame(self, frame: Frame) -> Frame:
        """Return the frame with its own part filled in."""
        return frame

    def problems(self) -> list[Problem]:
        """Return its warnings about what is loaded."""
        return []

    def close(self) -> None:
        """Release what it holds outside Python's memory."""
