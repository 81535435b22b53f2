"""Checking what a user asks of inverse kinematics, and solving it without moving anything."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from sim_backend.kinematics.ik_records import IkGoal, Solution
from sim_backend.model.names import full_name
from sim_backend.model.pose import ZERO, Pose, swing_twist_angles, unit_quat, vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.subsystems.ik.goals import Goals

FARTHEST = 1e9


def find_end(model: Model, name: object) -> str:
    if not isinstance(name, str):
        raise LinkworkError(f"The end effector is named by the path of a body or a connector, not by {name!r}.")
    if name in model.body or name in model.connector:
        return name
    return full_name(name, model.body.keys() | model.connector.keys(), "body or connector")


def _numbers(value: object, counts: tuple[int, ...], what: str) -> list[float]:
    try:
        numbers: list[float] = np.asarray(value, dtype=float).reshape(-1).tolist()
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) not in counts or not all(abs(number) < FARTHEST for number in numbers):
        raise LinkworkError(f"{what}, finite and below {FARTHEST:g} in size. It cannot be {value!r}.")
    return numbers


def checked_target(model: Model, position: object, rotation: object = None, support: object = None) -> IkGoal:
    quaternion = rectangle = None
    if rotation is not None:
        parts = _numbers(rotation, (4,), "A goal's rotation is a quaternion of four numbers, w x y z")
        if not any(parts):
            raise LinkworkError("A goal's rotation is a quaternion w x y z, and cannot be all zeros.")
        quaternion = unit_quat(parts)
    if support is not None:
        corners = np.reshape(
            _numbers(support, (4, 6), "A support is two corners, of two or three numbers each"), (2, -1)
        )
        corners = np.delete(corners, "xyz".index(model.up), axis=1) if corners.size == 6 else corners
        (a, b), (c, d) = np.sort(corners, axis=0).tolist()
        rectangle = (a, b), (c, d)
    return IkGoal(vec3(_numbers(position, (3,), "A goal's position is three numbers")), quaternion, rectangle)


def solve(goals: Goals, end: object, target: IkGoal, start: Mapping[str, object] | None = None) -> Solution:
    model = goals.world.model
    solver = goals.solver(find_end(model, end), balanced=bool(target.support))
    roots, positions, settings = goals.present(solver.chain)
    if start is not None and not isinstance(start, Mapping):
        raise LinkworkError(f"The start maps the paths of joints to their values. It cannot be {start!r}.")
    given = _start(model, start or {})
    index = solver.chain.index
    for follower, leader, ratio, offset in reversed(solver.chain.offsets):
        ahead, behind = solver.chain.axes[leader], solver.chain.axes[follower]
        if ratio and behind in given and ahead not in given:
            given[ahead] = (given[behind] - offset) / ratio
    for path, value in given.items():
        if path in index:
            positions[index[path]] = value
    return solver.solve(roots, positions, settings, target)


def _start(model: Model, start: Mapping[str, object]) -> dict[str, float]:
    given: dict[str, float] = {}
    balls = {joint.path: joint for joint in model.joints if joint.ball}
    for name, value in start.items():
        path = name if name in model.axis else full_name(str(name), model.axis.keys() | balls.keys(), "joint axis")
        if path in balls:
            angles = swing_twist_angles(checked_target(model, ZERO, value).rotation or Pose().rot)
            given.update(zip(balls[path].axis_paths[-3:], angles, strict=True))
        elif isinstance(value, float) and abs(value) < FARTHEST:
            given[path] = float(value)
        else:
            (given[path],) = _numbers(value, (1,), f"The start of {path} is one number")
    return given
