"""The requests that a client sends to the worker, and the events that come back. All values are in SI units."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct

from sim_backend.commands.base import Command
from sim_backend.model.findings import Findings
from sim_backend.model.program_results import Answer
from sim_backend.model.scene import Model
from sim_backend.model.source import Problem
from sim_backend.runtime.frames import Frame


class Record(Struct, frozen=True, tag=True):
    """An event. Its class's name goes with it on the wire."""


class Request(Struct, frozen=True):
    """A command, with the number that its `Reply` will carry."""

    id: int
    command: Command


class Reply(Record, frozen=True):
    """The outcome of one request. It follows any `Loaded` that the request caused."""

    id: int
    ok: bool
    text: str = ""
    """What to tell the user: the result, or the one message that says why it failed."""
    problems: tuple[Problem, ...] = ()
    """If the command failed, these are all the problems that were found."""
    findings: Findings | None = None
    unmet: bool = False
    """The command was sound, but what it expected is not so."""
    answer: Answer | None = None


class Loaded(Record, frozen=True):
    """The model has changed. Frames of an earlier revision no longer fit it."""

    revision: int
    model: Model
    problems: tuple[Problem, ...] = ()
    """The warnings of all that is loaded."""
    fresh: bool = False
    """Everything was replaced, so a view should frame it anew."""


class Samples(Record, frozen=True, eq=False):
    """The watched signals after every step since the last of these. A time that goes back begins a new run."""

    signals: tuple[str, ...]
    rows: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (steps, 1 + signals), with the time first. A signal that does not exist is NaN."""


class NoticeEvent(Record, frozen=True):
    """Something that happened by itself, such as a run that stopped because a body's state was no longer finite."""

    problem: Problem
    time: float = 0.0
    bodies: tuple[str, ...] = ()
    serious: bool = False
    """The results of the run may be wrong."""


class RunNotices(Record, frozen=True):
    """The solver's notices of the run have changed, and these are all of them. Each also came as a `NoticeEvent`."""

    notices: tuple[NoticeEvent, ...]


class WentBack(Record, frozen=True):
    """The run goes on from this earlier time. What came after it is void."""

    time: float


class Printed(Record, frozen=True):
    """Lines that controllers have printed, each with the place that printed it. Those of a traceback are errors."""

    lines: tuple[Problem, ...]
    dropped: int = 0
    """This many earlier lines came too fast to be sent."""


class Progress(Record, frozen=True):
    """How far a load or a compilation has come, from 0 to 1. It ends with the next reply, or at 1."""

    doing: str
    done: float
    background: bool = False
    """It goes on beside the requests, so it ends only at 1."""


class Died(Record, frozen=True):
    """The worker has gone. The client makes this one."""

    reason: str


Event = Reply | Loaded | Frame | Samples | NoticeEvent | Printed | RunNotices | WentBack | Progress | Died
