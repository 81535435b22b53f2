"""The records that pass between a client and the simulation's worker. All values are in SI units."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from msgspec import Struct

from sim_backend.kinematics.ik_records import Target
from sim_backend.model import programs
from sim_backend.model.cables import CableFrame, GripFrame
from sim_backend.model.findings import Findings
from sim_backend.model.scene import Model
from sim_backend.model.source import Problem
from sim_backend.model.table import Table
from sim_backend.runtime.end_frames import EndFrame

INPUT_LIFETIME = 0.25
"""Seconds after which a silent client's inputs fall to zero."""


class Record(Struct, frozen=True, tag=True):
    pass


class Load(Record, frozen=True):
    """Load a robot or scene, by name or path. If it fails, nothing changes."""

    source: str
    alone: bool = False
    """Replace everything, as a scene always does; otherwise a robot joins what is there."""
    run: bool = False
    """Run afterwards. Otherwise a replaced scene is stopped, and one that is added to carries on as it was."""
    free: bool = False


class FreeBase(Record, frozen=True):
    robot: str
    free: bool = True


class Locate(Record, frozen=True):
    """The missing mesh that a robot calls `name` is `file`. This is remembered, and the robot is read again."""

    robot: str
    name: str
    file: str


class Unload(Record, frozen=True):
    name: str


class Check(Record, frozen=True):
    """Read a robot or scene, with `texts` as in `Reread`, and change nothing. It fails as loading it would."""

    source: str
    texts: dict[str, str] = {}


class Reread(Record, frozen=True):
    """Take `texts`, by absolute path, as the unsaved content of those files, and read what is loaded again.

    What did not change keeps its state. If there is an error, the last good model stays and the reply lists every
    problem. The texts also hold for later loads, until the next `Reread`.
    """

    texts: dict[str, str]
    moves: dict[str, str] = {}
    """Files to read in place of those that were loaded, such as the user's copy of a bundled robot."""


class Console(Record, frozen=True):
    """One line of the console. The reply to `run SECONDS` or `assemble` comes when that has ended."""

    line: str


class Run(Record, frozen=True):
    pass


class Stop(Record, frozen=True):
    pass


class Step(Record, frozen=True):
    count: int = 1


class Reset(Record, frozen=True):
    pass


class SetSpeed(Record, frozen=True):
    factor: float
    """Simulated seconds for each real one; infinity is as fast as possible."""


class SetSignal(Record, frozen=True):
    name: str
    value: float | list[float]


class Inputs(Record, frozen=True):
    """The inputs that are not zero, such as `{"key.up": 1.0}`. They lapse after `INPUT_LIFETIME`, and get no reply."""

    values: dict[str, float]


class GiveWay(Record, frozen=True):
    """For `INPUT_LIFETIME`, a run that goes flat out leaves most of its core to the window. This gets no reply."""


class Hold(Record, frozen=True):
    """Take an axis from the controllers and drive it to a position or at a speed, with a servo if it needs one.

    While stopped, a position also poses the robot at once.
    """

    axis: str
    what: Literal["pos", "vel"]
    value: float


class Release(Record, frozen=True):
    """Give an axis back to its own drive and to the controllers."""

    axis: str


class Watch(Record, frozen=True):
    """Send `Samples` of these signals, each a single number, in place of those watched so far."""

    signals: tuple[str, ...]


class Play(Record, frozen=True):
    """Drive signals from a table. The reply comes when it has ended."""

    table: Table


class RunProgram(Record, frozen=True):
    """Run a program's instructions, from where the robot is. The reply comes when it has ended."""

    program: programs.Program
    targets: tuple[programs.Target, ...]


class Serve(Record, frozen=True):
    """Start the web service, or end it if there is no port. The reply's text is its link. Port 0 is any free one."""

    port: int | None
    listen: str = "127.0.0.1"


class PullCable(Record, frozen=True):
    """Pull the place `at` of a cable towards a point, on a spring, in place of any earlier pull on it."""

    cable: str
    at: float = 0.0
    target: tuple[float, float, float] | None = None
    """None lets go."""
    stiffness: float | None = None
    """In N/m. Unstated, it suits the weight of the cable and of what hangs on it."""


class Pull(Record, frozen=True):
    """Pull a body's `point`, in its own frame, towards a target on a spring. It lapses after `INPUT_LIFETIME`."""

    body: str
    point: tuple[float, float, float] = (0.0, 0.0, 0.0)
    target: tuple[float, float, float] | None = None
    """In the world. None lets go."""


class TryProgram(Record, frozen=True):
    """Reset, let the cables settle, and play the scene's program. The reply comes when that has ended."""

    finer: bool = False
    """Then repeat it with half the segment length and half the step."""


class AskFindings(Record, frozen=True):
    """The reply has the `findings`, and is the only one that brings no frame."""


class GiveControls(Record, frozen=True):
    robot: str
    """The only one that hears keys and gamepads. Empty for every robot."""


class Reach(Record, frozen=True):
    """Give a body or a connector a goal, or none. Stopped, the robot is posed; running, its drives follow."""

    end: str
    target: Target | None
    dragged: bool = False
    """Keep to the present branch and never jump. While stopped, send it again for as long as the end is on its way."""


class WatchEnd(Record, frozen=True):
    """Have frames describe this body or connector, or none, in full."""

    end: str
    hold_rotation: bool = False
    """Keep its orientation when it is given only a position."""


class WatchContacts(Record, frozen=True):
    on: bool


Command = (
    Load | Unload | Reread | Console | Run | Stop | Step | Reset | SetSpeed | SetSignal | Inputs | Hold | Release
    | Pull | PullCable | TryProgram | AskFindings
    | FreeBase | Locate | Check
    | WatchContacts | Watch | Play | RunProgram | Serve | Reach | WatchEnd
    | GiveControls | GiveWay
)  # fmt: skip


class Request(Struct, frozen=True):
    id: int
    command: Command


class Reply(Record, frozen=True):
    """The outcome of one request. It follows any `Loaded` that the request caused."""

    id: int
    ok: bool
    text: str = ""
    """What to tell the user: the result, or the one message that says why it failed."""
    problems: tuple[Problem, ...] = ()
    """Everything that was found, if it failed."""
    findings: Findings | None = None
    unmet: bool = False
    """The command was sound, but what it expected is not so."""


class Loaded(Record, frozen=True):
    """The model has changed. Frames of an earlier revision no longer fit it."""

    revision: int
    model: Model
    problems: tuple[Problem, ...] = ()
    """The warnings of all that is loaded."""
    fresh: bool = False
    """Everything was replaced, so a view should frame it anew."""


class AxisFrame(Struct, frozen=True, array_like=True):
    pos: float
    vel: float
    effort: float
    targetpos: float
    targetvel: float
    held: Literal["", "pos", "vel"]


class JointFrame(Struct, frozen=True, array_like=True):
    enabled: bool
    broken: bool
    gap: float


class ControllerFrame(Struct, frozen=True, array_like=True):
    enabled: bool
    inputs: dict[int, float]
    """By channel, for the channels that have a port: the sum of gain times signal."""
    outputs: dict[int, float]
    """By channel, before each port's gain."""
    listening: bool = True
    """False while another robot has the controls."""
    fault: Problem | None = None
    """Why it is off, unless the user switched it off."""
    plugin: str = ""
    """The file of its plug-in."""
    unagreed: str = ""
    """The digest of that file's content, while it waits for consent."""


class Frame(Record, frozen=True, eq=False):
    """One moment of the simulation. Only the newest matters."""

    revision: int
    time: float
    running: bool
    real_time_factor: float
    """The speed that is being achieved."""
    poses: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (bodies, 7), in the order of `Model.bodies`: `x y z` and `w x y z` of each body's origin."""
    axes: tuple[AxisFrame, ...]
    """In the order of `Model.axis`."""
    joints: tuple[JointFrame, ...]
    controllers: tuple[ControllerFrame, ...]
    contacts: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (n, 6): a point and the normal force there, as a vector in newtons. Empty unless watched."""
    activity: str = ""
    """What a long command is doing, such as the stage of an assembly."""
    ends: tuple[EndFrame, ...] = ()
    """The watched end, and those that have a goal."""
    colliding: tuple[str, ...] = ()
    """The bodies that overlap, while the simulation is stopped and there are `ends`."""
    controls: str = ""
    """The robot that has been given the controls, if any."""
    cables: tuple[CableFrame, ...] = ()
    """In the order of `Model.cables`. If it is empty, each lies as its route has it."""
    grips: tuple[GripFrame, ...] = ()
    """In the order of `Model.grippers`."""


class Samples(Record, frozen=True, eq=False):
    """The watched signals after every step since the last of these. A time that goes back begins a new run."""

    signals: tuple[str, ...]
    rows: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (steps, 1 + signals), with the time first. A signal that does not exist is NaN."""


class Notice(Record, frozen=True):
    """Something that happened by itself, such as a run that stopped because a body's state was no longer finite."""

    problem: Problem


class Progress(Record, frozen=True):
    """How far a load or a compilation has come, from 0 to 1. It ends with the next reply, or at 1."""

    doing: str
    done: float


class Died(Record, frozen=True):
    """The worker has gone. The client makes this one."""

    reason: str


Event = Reply | Loaded | Frame | Samples | Notice | Progress | Died
