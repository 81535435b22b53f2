"""The drives that URDF leaves to ROS: stiff enough to hold a pose, and speed drives where a controller wants one."""

from __future__ import annotations

import math
from collections.abc import Callable

from msgspec.structs import replace

from sim_backend.model.joints import Axis
from sim_backend.model.scene import STANDARD_GRAVITY, Model

_SAG = 1e-3
"""Under the robot's whole weight at its whole length, in radians or in lengths of the robot."""
_LAG = 0.05
"""The damper over the spring, in seconds."""


def with_holding_drives(model: Model, length: float) -> Model:
    """Return the model of one robot with a position drive on each axis that is not floating and follows no other."""
    weight = STANDARD_GRAVITY * sum(body.mass for body in model.bodies if body.dynamical)
    inertia = sum(body.inertia[i][i] for body in model.bodies if body.dynamical for i in range(3))
    length = max(length, math.sqrt(inertia * STANDARD_GRAVITY / weight) if weight else 0.0)
    followers = {gear.down for gear in model.gears}

    def driven(path: str, axis: Axis) -> Axis:
        if path in followers or model.joint_of_axis[path].kind == "floating":
            return axis
        spring = float(f"{weight / _SAG * (length if axis.turns else 1 / length):.2g}")
        return replace(axis, spring=spring, damper=spring * _LAG)

    return _with_axes(model, driven)


def with_speed_drives(model: Model) -> Model:
    """Return the model without the spring of each URDF joint of which a controller sets only the speed."""
    written = {port.signal for controller in model.controllers for port in controller.outputs}
    robots = [robot for robot in model.robots if robot.report]

    def freed(path: str, axis: Axis) -> Axis:
        by_speed = f"{path}.targetvel" in written and f"{path}.targetpos" not in written
        return replace(axis, spring=0.0) if by_speed and any(robot.owns(path) for robot in robots) else axis

    return _with_axes(model, freed) if robots and written else model


def _with_axes(model: Model, change: Callable[[str, Axis], Axis]) -> Model:
    joints = (replace(joint, axes=tuple(map(change, joint.axis_paths, joint.axes))) for joint in model.joints)
    return replace(model, joints=tuple(joints))
