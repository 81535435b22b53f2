"""The drives that URDF leaves to ROS: stiff enough to hold a pose, and speed drives where a controller wants one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.gears import followers, train_heads
from sim_backend.model.bodies import Body
from sim_backend.model.joints import Axis
from sim_backend.model.pose import Vec3
from sim_backend.model.scene import STANDARD_GRAVITY, Model

_SAG = 1e-3
"""A drive deflects this far under the robot's weight at full length, in radians or in lengths of the robot."""
_FINGER_SAG = 5e-3
"""A finger's drive deflects this far under the weight of the fingers alone."""
_LAG = 0.05
"""This is the ratio of the damper to the spring, in seconds."""


def with_holding_drives(model: Model, length: float) -> Model:
    """Return the model of one robot with a position drive on each axis that is not floating and follows no other.

    `length` is that of its shapes. A limited joint that others mimic is nearly always a gripper's. It is only as stiff
    as its own fingers need, since at the stiffness of an arm it would crush what it holds.
    """
    moving = [body for body in model.bodies if body.dynamical]
    weight = STANDARD_GRAVITY * sum(body.mass for body in moving)
    length = max([length, *(_reach(body, body.pose.trn) for body in moving)])
    gripping, following = _finger_springs(model), {gear.down for gear in model.gears}

    def driven(path: str, axis: Axis) -> Axis:
        if path in following or model.joint_of_axis[path].kind == "floating":
            return axis
        spring = gripping.get(path) or weight / _SAG * (length if axis.turns else 1 / length)
        spring = float(f"{spring:.2g}")
        return replace(axis, spring=spring, damper=spring * _LAG)

    return _with_axes(model, driven)


def _finger_springs(model: Model) -> dict[str, float]:
    head_of = {head: head for head in train_heads(model.gears) if model.axis[head].limited}
    for follower, leader, _, _ in followers(model.gears, list(head_of)):
        head_of[follower] = head_of[leader]
    pivots: dict[str, dict[str, Vec3]] = defaultdict(dict)
    # For each body, `pivots` holds the position of the first joint of each gear train that moves it.
    springs: dict[str, float] = defaultdict(float)
    for child, branch in Forest(model, ()).branch_to.items():
        body, head = model.body[child], head_of.get(branch.joint.path)
        pivots[child] = ({head: body.pose.trn} if head else {}) | pivots[branch.parent]
        for head, pivot in pivots[child].items() if body.mass else ():
            reach = _reach(body, pivot)
            springs[head] += (
                STANDARD_GRAVITY * body.mass / _FINGER_SAG * (reach if model.axis[head].turns else 1 / reach)
            )
    return springs


def _reach(body: Body, point: Vec3) -> float:
    """Return the root mean square of the distance from a point to a body's mass."""
    spread = sum(body.inertia[i][i] for i in range(3)) / 2 / body.mass if body.mass else 0.0
    return math.sqrt(math.dist(body.pose.apply(body.center), point) ** 2 + spread)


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
