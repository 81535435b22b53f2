"""The record of one moment of a simulation, which a client draws."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from msgspec import Struct, field

from sim_backend.kinematics.ik_records import IkGoal
from sim_backend.model.cables import CableFrame, GripFrame
from sim_backend.model.pose import Mat3, Pose, Vec3
from sim_backend.model.program_results import Collision, RunningStep
from sim_backend.model.sensors import SensorFrame
from sim_backend.model.source import Problem
from sim_backend.model.wires import WireFrame


class EndAxis(Struct, frozen=True, array_like=True):
    """How one axis takes part in inverse kinematics."""

    path: str
    rest: float
    ik_stiffness: float
    ik_locked: bool
    at_limit: bool = False


class EndFrame(Struct, frozen=True):
    """An end effector that has a goal, or that a client is watching."""

    end: str
    pose: Pose
    goal: IkGoal | None
    position_error: float
    """Both errors are measured from where the end effector is now."""
    rotation_error: float
    reason: str
    """Why the goal cannot be reached."""
    on_its_way: bool
    length: float
    """About how far the end effector reaches."""
    axes: tuple[EndAxis, ...] = ()
    """This and the rest are given only for the watched end effector."""
    ellipsoid: Mat3 | None = None
    """Its half axes, the longest first: the end effector's velocities for joint speeds of norm 1."""
    centre_of_mass: Vec3 | None = None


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
    unagreed: dict[str, str] = field(default_factory=dict)
    """The digest of each of the plug-in's files that waits for consent."""


class Frame(Struct, frozen=True, eq=False, tag=True):
    """One moment of the simulation. Each subsystem fills in its own fields. Only the newest frame matters."""

    revision: int
    time: float
    running: bool
    real_time_factor: float
    """The speed that is being achieved."""
    poses: np.ndarray[Any, np.dtype[np.float64]] = field(default_factory=lambda: np.empty((0, 7)))
    """Shape (bodies, 7), in the order of `Model.bodies`: `x y z` and `w x y z` of each body's origin."""
    axes: tuple[AxisFrame, ...] = ()
    """In the order of `Model.axis`."""
    joints: tuple[JointFrame, ...] = ()
    controllers: tuple[ControllerFrame, ...] = ()
    contacts: np.ndarray[Any, np.dtype[np.float64]] = field(default_factory=lambda: np.empty((0, 6)))
    """Shape (n, 6): a point and the normal force there, as a vector in newtons. Empty unless watched."""
    activity: str = ""
    """What a long command is doing, such as the stage of an assembly."""
    ends: tuple[EndFrame, ...] = ()
    """The watched end effector, and those that have a goal."""
    colliding: tuple[str, ...] = ()
    """The bodies that overlap, while the simulation is stopped and there are `ends`."""
    controls: str = ""
    """The robot that has been given the controls, if any."""
    cables: tuple[CableFrame, ...] = ()
    """In the order of `Model.cables`. If it is empty, each lies as its route has it."""
    grips: tuple[GripFrame, ...] = ()
    """In the order of `Model.grippers`."""
    steps: tuple[RunningStep, ...] = ()
    """This has an entry for each program that is running."""
    collisions: tuple[Collision, ...] = ()
    """These are the newest since the last reset."""
    wires: tuple[WireFrame, ...] = ()
    """Cutting and merging change their number. If it is empty, each of `Model.wires` lies on its taut path."""
    held_winches: tuple[str, ...] = ()
    """The user drives these winches, and the controllers do not."""
    sensors: tuple[SensorFrame, ...] = ()
    """These are the samples that a client has asked to see."""
