"""What a frame says about the end effectors that have a goal or are being watched."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.kinematics.chain import balanced_bodies
from sim_backend.kinematics.relative import pose_error
from sim_backend.model.pose import Pose, mat3, vec3
from sim_backend.model.scene import Model
from sim_backend.runtime.frames import EndAxis, EndFrame
from sim_backend.runtime.subsystems.ik.goals import Goals
from sim_backend.runtime.subsystems.ik.queries import FARTHEST

_RESTING_DEPTH = 5e-4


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
    if not math.hypot(*pose.trn, *pose.rot, *positions) < FARTHEST:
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
    bodies = balanced_bodies(world.forest, solver.chain.frame.body)
    masses = np.array([body.mass for body in bodies])
    centres = np.array([world.motion(body.path).pose.apply(body.center) for body in bodies])
    centre = vec3(masses @ centres / masses.sum()) if masses.any() else None
    return EndFrame(*basics, solver.chain.length, axes, ellipsoid, centre)


def _at_limit(model: Model, path: str, position: float) -> bool:
    low, high = model.axis[path].range
    return min(position - low, high - position) < 1e-3 * min(high - low, 1.0) + 1e-9
