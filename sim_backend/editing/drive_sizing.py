"""Estimates from a robot's geometry and mass: which axes are its wheels, which way they roll, and their drive gains."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from sim_backend.kinematics.gears import followers, train_heads
from sim_backend.model.bodies import Body
from sim_backend.model.extent import bounds
from sim_backend.model.joints import Axis
from sim_backend.model.pose import UNIT_VECTORS, rotate
from sim_backend.model.robots import Robot
from sim_backend.model.scene import STANDARD_GRAVITY, Model

_SAG = 1e-3
"""A servo deflects this far under the robot's whole weight, in radians or in lengths of the robot."""
_LAG = 0.05
"""This is the ratio of a servo's damper to its spring, in seconds."""
_SLIP = 0.2
"""A wheel loses this much speed, in rad/s, when it lifts the robot's whole weight."""


def owner_of(model: Model, path: str) -> Robot | None:
    """Return the robot that has this part, or None if it is the scene's own."""
    return next((robot for robot in model.robots if robot.owns(path)), None)


def drivable_axes(model: Model, robot: Robot | None) -> list[str]:
    """Return the axes of a robot or of the scene itself, without those that follow another through a gear."""
    geared = {tie[0] for tie in followers(model.gears, train_heads(model.gears))}
    return [path for path in model.axis if _belongs(model, path, robot) and path not in geared]


def usual_speed(axis: Axis) -> float:
    """Return a speed at which a joint is easy to steer by hand, and that it can keep up."""
    travel = axis.range[1] - axis.range[0]
    speed = math.pi / 4 if axis.turns else min(0.1, travel / 2 or 0.1)
    return min(speed, *(abs(limit) or speed for limit in axis.vrange))


def servo_gains(model: Model, robot: Robot | None, axis: str) -> tuple[float, float]:
    weight, length = _weight(model, robot), _size(model, [it.path for it in _bodies(model, robot)])
    spring = weight / _SAG * (length if model.axis[axis].turns else 1 / length)
    return spring, spring * _LAG


def wheel_damper(model: Model, robot: Robot, axis: str) -> float:
    radius = min(_size(model, [body]) for body in model.ends(model.joint_of_axis[axis])) / 2
    return _weight(model, robot) * radius / _SLIP


def likely_sides(model: Model, robot: Robot) -> tuple[list[str], list[str]]:
    """Return the left and the right of the axes that turn without end about a level line. It may be wrong."""
    up = np.array(model.up_vector)
    lines = {
        path: _line(model, path)
        for path in drivable_axes(model, robot)
        if model.axis[path].turns and not model.axis[path].limited and len(model.joint_of_axis[path].axes) == 1
    }
    lines = {path: line for path, line in lines.items() if abs(line[1] @ up) < 0.5}
    if not lines:
        return [], []
    across = next(iter(lines.values()))[1]
    # Robots face +x where they can. One that was drawn sideways is taken to face left of that.
    usual = np.array(rotate(robot.shift.rot, np.cross(up, UNIT_VECTORS[0]) - 0.1 * np.array(UNIT_VECTORS[0])))
    across = across * math.copysign(1, across @ usual)
    offsets = {path: float(place @ across) for path, (place, way) in lines.items() if abs(way @ across) > 0.9}
    middle, track = (max(offsets.values()) + min(offsets.values())) / 2, max(offsets.values()) - min(offsets.values())
    left, right = ([it for it in offsets if side * (offsets[it] - middle) > 0.2 * track + 1e-6] for side in (1, -1))
    return left, right


def rolling_signs(model: Model, left: Collection[str], right: Collection[str]) -> dict[str, int]:
    """Return the way in which each axis turns to go forward. Rolling forward is turning about the line to the left."""
    lines = {path: _line(model, path) for path in (*left, *right)}
    leftward = np.mean([lines[it][0] for it in left], axis=0) - np.mean([lines[it][0] for it in right], axis=0)
    return {path: -1 if way @ leftward < 0 else 1 for path, (_, way) in lines.items()}


def _line(model: Model, path: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return a point on an axis as the robot starts, and the direction about which a rising `pos` turns the wheel."""
    joint = model.joint_of_axis[path]
    sock = model.connector[joint.sock]
    frame = model.body[sock.body].pose @ sock.pose
    way = np.array(rotate(frame.rot, UNIT_VECTORS[model.axis[path].index % 3]))
    plug_is_base = any(robot.root == model.ends(joint)[1] for robot in model.robots)
    return np.array(frame.trn), -way if plug_is_base else way


def _belongs(model: Model, path: str, robot: Robot | None) -> bool:
    return robot.owns(path) if robot else not owner_of(model, path)


def _bodies(model: Model, robot: Robot | None) -> list[Body]:
    """Of the scene's own bodies only the moving ones count, since the others may be the floor and the walls."""
    return [body for body in model.bodies if _belongs(model, body.path, robot) and (robot or body.dynamical)]


def _weight(model: Model, robot: Robot | None) -> float:
    return STANDARD_GRAVITY * (sum(body.mass for body in _bodies(model, robot)) or 1.0)


def _size(model: Model, paths: Collection[str]) -> float:
    low, high = bounds(((model.body[path], model.body[path].pose) for path in paths), model.meshes)
    return float((high - low).max()) or 1.0
