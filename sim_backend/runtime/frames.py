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
    """This says why the goal cannot be reached."""
    on_its_way: bool
    length: float
    """The end effector reaches about this far."""
    axes: tuple[EndAxis, ...] = ()
    """This and the rest are given only for the watched end effector."""
    ellipsoid: Mat3 | None = None
    """These are the half axes of the manipulability ellipsoid, the longest first, for joint speeds of norm 1."""
    centre_of_mass: Vec3 | None = None


class AxisFrame(Struct, frozen=True, array_like=True):
    """The state of one axis, and whether the user holds its position or its speed."""

    pos: float
    vel: float
    effort: float
    targetpos: float
    targetvel: float
    held: Literal["", "pos", "vel"]


class JointFrame(Struct, frozen=True, array_like=True):
    """The state of one joint as a whole."""

    enabled: bool
    broken: bool
    gap: float


class ControllerFrame(Struct, frozen=True, array_like=True):
    """The channels and the condition of one controller."""

    enabled: bool
    inputs: dict[int, float]
    """Each channel that has a port holds the sum of gain times signal."""
    outputs: dict[int, float]
    """These are by channel, before each port's gain is applied."""
    listening: bool = True
    """This is false while another robot has the controls."""
    fault: Problem | None = None
    """This says why the controller is off, unless the user switched it off."""
    plugin: str = ""
    """This is the file of the controller's plug-in."""
    unagreed: dict[str, str] = field(default_factory=dict)
    """This has the digest of each of the plug-in's files that waits for consent."""


class Frame(Struct, frozen=True, eq=False, tag=True):
    """One moment of the simulation. Each subsystem fills in its own fields. Only the newest frame matters."""

    revision: int
    time: float
    running: bool
    real_time_factor: float
    """This is the factor that is being achieved, which may be below the one asked for."""
    poses: np.ndarray[Any, np.dtype[np.float64]] = field(default_factory=lambda: np.empty((0, 7)))
    """Shape (bodies, 7), in the order of `Model.bodies`: `x y z` and `w x y z` of each body's origin."""
    axes: tuple[AxisFrame, ...] = ()
    """These are in the order of `Model.axis`."""
    joints: tuple[JointFrame, ...] = ()
    controllers: tuple[ControllerFrame, ...] = ()
    contacts: np.ndarray[Any, np.dtype[np.float64]] = field(default_factory=lambda: np.empty((0, 6)))
    """Shape (n, 6): a point and the normal force there, as a vector in newtons. Empty unless watched."""
    activity: str = ""
    """This says what a long command is doing, such as the stage of an assembly."""
    ends: tuple[EndFrame, ...] = ()
    """These are the watched end effector, and those that have a goal."""
    colliding: tuple[str, ...] = ()
    """These bodies overlap. They are listed only while the simulation is stopped and there are `ends`."""
    controls: str = ""
    """This names the robot that has been given the controls, if any."""
    cables: tuple[CableFrame, ...] = ()
    """These are in the order of `Model.cables`. If there are none, each cable lies on its route."""
    grips: tuple[GripFrame, ...] = ()
    """These are in the order of `Model.grippers`."""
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
