"""The ways in to inverse kinematics: `solve_ik`, `reach`, the goal signals, and what a frame says of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sim_backend import formats
from sim_backend.formats.syntax.units import LENGTH
from sim_backend.kinematics.chain import weighed_with
from sim_backend.kinematics.ik_records import Solution, Target
from sim_backend.kinematics.relative import pose_error, turned
from sim_backend.model.names import full_name
from sim_backend.model.pose import ZERO, Pose, mat3, swing_twist_angles, unit_quat, vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import AxisState
from sim_backend.runtime.end_frames import EndAxis, EndFrame

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulation
    from sim_backend.runtime.subsystems.ik.goals import Goals

_FARTHEST = 1e9
_RESTING_DEPTH = 5e-4


def find_end(model: Model, name: object) -> str:
    if not isinstance(name, str):
        raise LinkworkError(f"The end is named by the path of a body or a connector, not by {name!r}.")
    if name in model.body or name in model.connector:
        return name
    return full_name(name, model.body.keys() | model.connector.keys(), "body or connector")


def _numbers(value: object, counts: tuple[int, ...], what: str) -> list[float]:
    try:
        numbers: list[float] = np.asarray(value, dtype=float).reshape(-1).tolist()
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) not in counts or not all(abs(number) < _FARTHEST for number in numbers):
        raise LinkworkError(f"{what}, finite and below {_FARTHEST:g} in size. It cannot be {value!r}.")
    return numbers


def checked_target(model: Model, position: object, rotation: object = None, support: object = None) -> Target:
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
    return Target(vec3(_numbers(position, (3,), "A goal's position is three numbers")), quaternion, rectangle)


def solve(goals: Goals, end: object, target: Target, start: Mapping[str, object] | None = None) -> Solution:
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
        elif isinstance(value, float) and abs(value) < _FARTHEST:
            given[path] = float(value)
        else:
            (given[path],) = _numbers(value, (1,), f"The start of {path} is one number")
    return given


def reach(sim: Simulation, end: str, target: Target | None, *, dragged: bool = False) -> Solution | None:
    """Give an end a goal, or none. Stopped, the robot is posed, and the solution returned; running, it sets off."""
    end, goals = find_end(sim.model, end), sim.goals
    if target is None:
        for path in goals.drop(end):
            sim.release(path)
        return None
    target = checked_target(sim.model, target.position, target.rotation, target.support)
    for path in goals.held(end):
        sim.release(path)
    if sim.running:
        goals.aim(end, target, dragged=dragged)
        return None
    return goals.pose_now(end, target, dragged=dragged)


def reach_command(sim: Simulation, end: str, *place: str) -> str:
    end = find_end(sim.model, end)
    position = [formats.parse_quantity(word.removesuffix(","), LENGTH) for word in place]
    present = sim.goals.present_target(end)
    target = checked_target(sim.model, position, present.rotation, present.support)
    solution = reach(sim, end, target) or solve(sim.goals, end, target)
    if not solution.reached:
        return f"{end} stops {solution.position_error:.4g} m short. {solution.reason}"
    return f"{end} is on its way to the goal." if sim.running else f"{end} is at the goal."


def drop_command(sim: Simulation, end: str) -> str:
    reach(sim, end, None)
    return f"{find_end(sim.model, end)} has no goal."


def watch(goals: Goals, end: str, *, hold_rotation: bool = False) -> None:
    goals.watched, goals.hold_rotation = end and find_end(goals.world.model, end), hold_rotation
    if end:
        goals.solver(goals.watched)


def goal_signal(goals: Goals, end: str, attribute: str) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    """Return how to read and write a goal. Where there is none, it reads as the end's own pose."""
    model = goals.world.model
    ports = (port for controller in model.controllers for port in controller.outputs if port.integrates)
    steered = any(port.signal.startswith(f"{end}.goal_") for port in ports)

    def present() -> Target:
        return goals.present_target(end)

    def read() -> Sequence[float]:
        if attribute == "goal_turn":
            return ZERO
        return present().position if attribute == "goal_trn" else present().rotation or goals.pose(end).rot

    def write(value: Sequence[float]) -> None:
        was = present()
        if attribute == "goal_trn":
            target = checked_target(model, value, was.rotation, was.support)
        elif attribute == "goal_rot":
            target = checked_target(model, was.position, value, was.support)
        elif any(value):
            target = Target(was.position, turned(was.rotation or goals.pose(end).rot, vec3(value)), was.support)
        else:
            return
        if target != was or end not in goals.by_end:
            goals.aim(end, target, steered=steered)

    return read, write


def set_option(axis: AxisState, path: str, attribute: str, value: float) -> None:
    if value < 0:
        raise LinkworkError(f"{path}.{attribute} cannot be negative.")
    setattr(axis, attribute, bool(value) if attribute == "ik_locked" else value)


def colliding(goals: Goals) -> tuple[str, ...]:
    """Return the bodies that overlap something, but for those that merely rest on it."""
    return tuple(sorted(goals.world.overlapping(_RESTING_DEPTH)))


def end_frames(goals: Goals) -> tuple[EndFrame, ...]:
    goals.prune()
    model = goals.world.model
    watched = [goals.watched] if goals.watched in model.body or goals.watched in model.connector else []
    frames = (_end_frame(goals, end) for end in dict.fromkeys([*watched, *goals.by_end]))
    return tuple(frame for frame in frames if frame)


def _end_frame(goals: Goals, end: str) -> EndFrame | None:
    world, pose, goal, solver = goals.world, goals.pose(end), goals.by_end.get(end), goals.solver(end)
    roots, positions, settings = goals.present(solver.chain)
    if not math.hypot(*pose.trn, *pose.rot, *positions) < _FARTHEST:
        return None
    shift, turn = pose_error(pose, Pose(goal.target.position, goal.target.rotation or pose.rot) if goal else pose)
    solution = goal.solution if goal else None
    outcome = (solution.reason, solution.on_its_way) if solution else ("", False)
    basics = end, pose, goal.target if goal else None, math.hypot(*shift), math.hypot(*turn), *outcome
    if end != goals.watched:
        return EndFrame(*basics, solver.chain.length)
    axes = tuple(
        EndAxis(path, it.rest, it.ik_stiffness, it.ik_locked, _at_limit(world.model, path, position))
        for path, position, it in zip(solver.chain.moving, positions, settings, strict=False)
    )
    linear = solver.jacobian(roots, positions, settings)[:3]
    squares, directions = np.linalg.eigh(linear @ linear.T)
    ellipsoid = mat3((directions * np.sqrt(np.maximum(squares, 0))).T[::-1])
    bodies = weighed_with(world.forest, solver.chain.frame.body)
    masses = np.array([body.mass for body in bodies])
    centres = np.array([world.motion(body.path).pose.apply(body.center) for body in bodies])
    centre = vec3(masses @ centres / masses.sum()) if masses.any() else None
    return EndFrame(*basics, solver.chain.length, axes, ellipsoid, centre)


def _at_limit(model: Model, path: str, position: float) -> bool:
    low, high = model.axis[path].range
    return min(position - low, high - position) < 1e-3 * min(high - low, 1.0) + 1e-9
