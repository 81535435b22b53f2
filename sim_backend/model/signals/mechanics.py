"""The signals of the clock, bodies, connectors, joints and robots."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from sim_backend.model.bodies import Body
from sim_backend.model.joints import Joint
from sim_backend.model.pose import Pose, Vec3, swing_twist_angles, swing_twist_rotation, unit_quat, vec3
from sim_backend.model.scene import Model
from sim_backend.model.signals.rows import Attribute, is_rotation, not_negative
from sim_backend.model.state import AxisState, Motion, Push, State


class WorldView(Protocol):
    """The part of a running world that signals read."""

    model: Model
    state: State

    def motion(self, body: str) -> Motion: ...
    def axis(self, path: str) -> AxisState: ...
    def gap(self, joint: Joint) -> float: ...
    def reaction(self, joint: Joint) -> tuple[Vec3, Vec3]: ...
    def reload_spring(self, axis: str) -> None: ...


class Mechanics(Protocol):
    """What these rows need of the subsystem that serves them."""

    @property
    def world(self) -> WorldView: ...
    @property
    def time(self) -> float: ...
    def bodies_of(self, robot: str) -> Sequence[Body]: ...
    def move_body(self, path: str, motion: Motion) -> None: ...
    def place_axes(self, positions: Mapping[str, float]) -> None: ...
    def spin_axes(self, speeds: Mapping[str, float]) -> None: ...
    def enable_joint(self, path: str, on: bool) -> None: ...
    def set_gain(self, path: str, gain: str, value: float) -> None: ...


Row = Attribute[Mechanics]
_Vector = Sequence[float]


def _set_motion(part: str, it: Mechanics, path: str, value: object) -> None:
    it.move_body(path, replace(it.world.motion(path), **{part: value}))


def _set_position(it: Mechanics, path: str, value: _Vector) -> None:
    _set_motion("pose", it, path, Pose(vec3(value), it.world.motion(path).pose.rot))


def _set_rotation(it: Mechanics, path: str, value: _Vector) -> None:
    _set_motion("pose", it, path, Pose(it.world.motion(path).pose.trn, unit_quat(value)))


def _push(name: str, unit: str, help: str) -> Row:
    def write(it: Mechanics, path: str, value: _Vector) -> None:
        pushes = it.world.state.pushes
        pushes[path] = replace(pushes.get(path, Push()), **{name: value})
        if pushes[path] == Push():
            del pushes[path]

    return Row(name, unit, help, lambda it, path: getattr(it.world.state.pushes.get(path, Push()), name), write, size=3)


def _connector_pose(it: Mechanics, path: str) -> Pose:
    connector = it.world.model.connector[path]
    return it.world.motion(connector.body).pose @ connector.pose


def _set_drive(field: str, it: Mechanics, path: str, value: float) -> None:
    axis = it.world.state.axes[path]
    if getattr(axis, field) != value:
        setattr(axis, field, value)
        it.world.reload_spring(path)


def _set_target(it: Mechanics, path: str, value: float) -> None:
    """A file may preload a spring against a stop, but a target that winds on past the stop helps nobody."""
    low, high = it.world.model.axis[path].range
    _set_drive("targetpos", it, path, min(max(value, low), high))


def _gains(axis_of: Callable[[Model, str], str]) -> tuple[Row, ...]:
    def gain(name: str, unit: str, sliding_unit: str, help: str) -> Row:
        return Row(
            name, unit, help,
            lambda it, path: getattr(it.world.state.axes[axis_of(it.world.model, path)], name),
            lambda it, path, value: it.set_gain(axis_of(it.world.model, path), name, value),
            not_negative, sliding_unit=sliding_unit, may_be_infinite=name == "flim",
        )  # fmt: skip

    return (
        gain("spring", "N·m/rad", "N/m", "Stiffness of the drive"),
        gain("damper", "N·m·s/rad", "N·s/m", "Damping of the drive"),
        gain("flim", "N·m", "N", "The maximum effort of the drive"),
    )


def _ball_axes(it: Mechanics, path: str) -> Sequence[str]:
    return it.world.model.joint[path].axis_paths[-3:]


def _ball_values(field: str, it: Mechanics, path: str) -> Vec3:
    return vec3(getattr(it.world.axis(axis), field) for axis in _ball_axes(it, path))


def _by_axis(it: Mechanics, path: str, values: _Vector) -> dict[str, float]:
    return dict(zip(_ball_axes(it, path), values, strict=True))


def _set_ball_values(field: str, it: Mechanics, path: str, values: _Vector) -> None:
    for axis, value in _by_axis(it, path, values).items():
        setattr(it.world.state.axes[axis], field, value)


def _masses(it: Mechanics, robot: str) -> np.ndarray:
    return np.array([body.mass for body in it.bodies_of(robot)])


def _centre_of_mass(it: Mechanics, robot: str) -> Vec3:
    centres = [it.world.motion(body.path).pose.apply(body.center) for body in it.bodies_of(robot)]
    masses = _masses(it, robot)
    return vec3(masses @ np.reshape(centres, (-1, 3)) / (masses.sum() or 1.0))


def _power(it: Mechanics, *axes: str) -> float:
    return sum(axis.effort * axis.vel for axis in map(it.world.axis, axes))


_POSITION = "Position of its origin, in the world frame"
_ORIENTATION = "Orientation in the world frame, as a quaternion w x y z"
# fmt: off
CLOCK = (Row("time", "s", "Simulated time", lambda it, _: it.time),)
BODY = (
    Row("mass", "kg", "Mass", lambda it, path: it.world.model.body[path].mass),
    Row("trn", "m", _POSITION, lambda it, path: it.world.motion(path).pose.trn, _set_position, size=3),
    Row("rot", "", _ORIENTATION, lambda it, path: it.world.motion(path).pose.rot, _set_rotation, is_rotation, size=4),
    Row("vel", "m/s", "Velocity of its origin, in the world frame",
        lambda it, path: it.world.motion(path).vel, partial(_set_motion, "vel"), size=3),
    Row("angvel", "rad/s", "Angular velocity, in the world frame",
        lambda it, path: it.world.motion(path).angvel, partial(_set_motion, "angvel"), size=3),
    _push("force", "N", "Extra force at the centre of mass, in the world frame, held until changed"),
    _push("torque", "N·m", "Extra torque, in the world frame, held until changed"),
)
CONNECTOR = (
    Row("trn", "m", _POSITION, lambda it, path: _connector_pose(it, path).trn, size=3),
    Row("rot", "", _ORIENTATION, lambda it, path: _connector_pose(it, path).rot, size=4),
)
AXIS = (
    Row("pos", "rad", "Position, counting whole turns. Writing it also sets targetpos",
        lambda it, path: it.world.axis(path).pos,
        lambda it, path, value: it.place_axes({path: value}), sliding_unit="m"),
    Row("vel", "rad/s", "Speed",
        lambda it, path: it.world.axis(path).vel,
        lambda it, path, value: it.spin_axes({path: value}), sliding_unit="m/s"),
    Row("effort", "N·m", "The drive's torque or force, positive towards larger pos",
        lambda it, path: it.world.axis(path).effort, sliding_unit="N"),
    Row("power", "W", "The drive's mechanical power, effort × vel; negative while it brakes", _power, sliding_unit="W"),
    Row("targetpos", "rad", "The target position of the drive's spring",
        lambda it, path: it.world.state.axes[path].targetpos, _set_target, sliding_unit="m"),
    Row("targetvel", "rad/s", "The target velocity of the drive's damper",
        lambda it, path: it.world.state.axes[path].targetvel, partial(_set_drive, "targetvel"), sliding_unit="m/s"),
    *_gains(lambda _, path: path),
)
BALL = (
    Row("pos", "", "The plug's orientation in the socket's frame, as a quaternion",
        lambda it, path: swing_twist_rotation(_ball_values("pos", it, path)),
        lambda it, path, value: it.place_axes(_by_axis(it, path, swing_twist_angles(unit_quat(value)))),
        is_rotation, size=4),
    Row("vel", "rad/s", "The plug's angular velocity relative to the socket, in its axes",
        partial(_ball_values, "vel"), lambda it, path, value: it.spin_axes(_by_axis(it, path, value)), size=3),
    Row("effort", "N·m", "The drive's torque on the plug, in the socket's axes",
        partial(_ball_values, "effort"), size=3),
    Row("power", "W", "The drive's mechanical power", lambda it, path: _power(it, *_ball_axes(it, path))),
    Row("targetpos", "", "The target orientation of the drive's spring, as a quaternion",
        lambda it, path: swing_twist_rotation(_ball_values("targetpos", it, path)),
        lambda it, path, value: _set_ball_values("targetpos", it, path, swing_twist_angles(unit_quat(value))),
        is_rotation, size=4),
    Row("targetvel", "rad/s", "The target angular velocity of the drive's damper",
        partial(_ball_values, "targetvel"), partial(_set_ball_values, "targetvel"), size=3),
    *_gains(lambda model, path: model.joint[path].axis_paths[-3]),
)
JOINT = (
    Row("gap", "m", "The position error of the joint's constraint",
        lambda it, path: it.world.gap(it.world.model.joint[path])),
    Row("force", "N", "The socket's force on the plug, in world axes",
        lambda it, path: it.world.reaction(it.world.model.joint[path])[0], size=3),
    Row("torque", "N·m", "The socket's torque on the plug, in world axes, about the plug",
        lambda it, path: it.world.reaction(it.world.model.joint[path])[1], size=3),
    Row("broken", "", "1 once its load has exceeded its break force or torque",
        lambda it, path: float(path in it.world.state.broken)),
    Row("enabled", "", "1 while the joint is enabled",
        lambda it, path: float(path not in it.world.state.loose),
        lambda it, path, value: it.enable_joint(path, bool(value))),
)
ROBOT = (
    Row("mass", "kg", "Mass of all its bodies", lambda it, name: float(_masses(it, name).sum())),
    Row("com", "m", "Centre of mass", _centre_of_mass, size=3),
)
# fmt: on
