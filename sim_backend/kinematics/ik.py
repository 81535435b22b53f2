"""Inverse kinematics: the joint values that put an end effector at a goal. Importing this module imports numba."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sim_backend.kinematics import ik_kernel
from sim_backend.kinematics.chain import Chain
from sim_backend.kinematics.ik_arrays import DISTANCE, PERTURBATIONS, ROTATION_WEIGHT, SLACK_UNIT, TaskArrays
from sim_backend.kinematics.ik_records import IkAxisSettings, IkGoal, Solution
from sim_backend.model.pose import NO_ROTATION, FloatArray, Pose, matrix_rotation, vec3

TOLERANCE = 1e-5
"""A goal has been reached when the error is below this, in metres and in radians."""
_RESTARTS = 150
_MARGIN = 2e-8
"""The support shrinks by this many lengths of the mechanism, so that rounding leaves the centre of mass inside."""


class IkSolver:
    """Solves inverse kinematics for one chain.

    Methods take the pose of each of the chain's `roots`, and a position and a setting for each of its `axes`.
    `ranges` take the place of those axes' own.
    """

    def __init__(self, chain: Chain, ranges: Sequence[tuple[float, float]] | None = None) -> None:
        self.chain = chain
        self._tree = chain.tree
        self._ranges = ranges or [chain.forest.model.axis[path].range for path in chain.axes]
        self._count = len(chain.tree.max_step)
        self._seeds = np.random.default_rng(0).uniform(-1, 1, (PERTURBATIONS + _RESTARTS, self._count))
        self._seeds[1] = -self._seeds[0]
        self._roots: Mapping[str, Pose] = {}
        scales = [chain.length if kind == DISTANCE else 1.0 for kind in chain.tree.constraints[:, 0] if kind]
        self._slack = [
            (low / scale / SLACK_UNIT, high / scale / SLACK_UNIT)
            for (low, high), scale in zip(chain.slack, scales, strict=False)
        ]

    def solve(
        self,
        roots: Mapping[str, Pose],
        start: Sequence[float],
        settings: Sequence[IkAxisSettings],
        target: IkGoal,
        step_limits: Sequence[tuple[float, float]] | None = None,
    ) -> Solution:
        """Return the best pose. `step_limits` bound how far each moving axis may go down and up from `start`."""
        chain, tree = self.chain, self._tree
        task = self._task(roots, start, settings, target, step_limits)
        x = np.zeros(self._count)
        tolerance = 0.6 * TOLERANCE * min(1 / chain.length, ROTATION_WEIGHT)
        ik_kernel.solve(tree, task, x, self._seeds if step_limits is None else self._seeds[:PERTURBATIONS], tolerance)

        values = (task.start + tree.ratio * x[tree.variable]).tolist()
        joints = {
            path: min(max(value, low), high)
            for path, value, (low, high) in zip(chain.moving, values, self._ranges, strict=False)
        }
        error, constraint_rows = tree.error.tolist(), tree.constraint_rows
        distance = math.hypot(*error[constraint_rows : constraint_rows + 3]) * chain.length
        angle = math.hypot(*error[constraint_rows + 3 :]) / ROTATION_WEIGHT if target.rotation else 0.0
        reached = distance <= TOLERANCE and angle <= TOLERANCE and math.hypot(*error[:constraint_rows]) < 1e-7
        rate_limited = step_limits is not None and any(
            (change := value - before) and not 0.999 * down < change < 0.999 * up
            for value, before, (down, up) in zip(joints.values(), start, step_limits, strict=False)
        )
        reason = "" if reached or rate_limited else self._reason(task, x, joints, settings, distance)
        return Solution(reached, joints, distance, angle, reason, bool(rate_limited))

    def end_pose(self) -> Pose:
        """Return the end effector's pose after the last call."""
        frame = self._tree.frames[-2]
        return Pose(vec3(frame[:, 3]), matrix_rotation(frame[:, :3]))

    def jacobian(
        self, roots: Mapping[str, Pose], positions: Sequence[float], settings: Sequence[IkAxisSettings]
    ) -> FloatArray:
        """Return the end effector's linear and angular velocity per unit speed of each gear train, shape (6, trains).

        Locked joints stay still, and a loop's passive joints, whose own columns are zero, move to keep it closed.
        """
        chain, tree = self.chain, self._tree
        task = self._task(roots, positions, settings, IkGoal((0.0, 0.0, 0.0), NO_ROTATION), None)
        ik_kernel.linearise(tree, task, np.zeros(self._count))
        rows = tree.jacobian * (task.low < task.high)
        end, constraints = rows[tree.constraint_rows :], rows[: tree.constraint_rows]
        if tree.constraint_rows:
            allowed = (np.eye(self._count) - np.linalg.pinv(constraints, rcond=1e-6) @ constraints) * (
                task.low < task.high
            )
            inputs = np.zeros((self._count, 1))
            inputs[: len(chain.trains), 0] = [
                any(chain.axes[a] not in chain.passive for a, _ in t) for t in chain.trains
            ]
            moved = inputs * allowed
            end = end @ allowed @ np.linalg.pinv(moved, rcond=1e-6) if np.abs(moved).max() > 1e-6 else 0 * end
        return np.asarray(end[:, : len(chain.trains)] * np.repeat([chain.length, 1 / ROTATION_WEIGHT], 3)[:, None])

    def _task(
        self,
        roots: Mapping[str, Pose],
        start: Sequence[float],
        settings: Sequence[IkAxisSettings],
        target: IkGoal,
        step_limits: Sequence[tuple[float, float]] | None,
    ) -> TaskArrays:
        chain, tree, ranges = self.chain, self._tree, self._ranges
        if roots != self._roots:
            self._roots = roots
            for body, node in chain.roots.items():
                tree.offset_pose[node] = roots[body].matrix()[:3]
        tree.offset_pose[-1] = Pose(target.position, target.rotation or NO_ROTATION).matrix()[:3]
        positions = [min(max(value, low), high) for value, (low, high) in zip(start, ranges, strict=True)]
        for follower, leader, ratio, offset in chain.offsets:
            positions[follower] = ratio * positions[leader] + offset

        columns = []
        for train in chain.trains:
            low, high, weight, moment, locked = -math.inf, math.inf, 0.0, 0.0, False
            near_low, near_high = low, high
            for axis, ratio in train:
                setting, position = settings[axis], positions[axis]
                down, up = sorted((limit - position) / ratio for limit in ranges[axis])
                low, high = max(low, down), min(high, up)
                if step_limits:
                    down, up = sorted(limit / ratio for limit in step_limits[axis])
                    near_low, near_high = max(near_low, down), min(near_high, up)
                weight += setting.ik_stiffness * ratio * ratio
                moment += setting.ik_stiffness * ratio * (setting.rest - position)
                locked = locked or setting.ik_locked
            low, high = (0.0, 0.0) if locked or low > high else (low, high)
            low, high = min(max(near_low, low), high), max(min(near_high, high), low)
            columns.append((low, high, weight * (low < high), moment / weight if weight else 0.0))
        columns += [(low, high, 0.0, 0.0) for low, high in self._slack]
        if target.support and chain.ground_axes:
            for low, high in zip(*target.support, strict=True):
                margin = min(_MARGIN * chain.length, (high - low) / 2)
                unit = chain.length * SLACK_UNIT
                columns.append(((low + margin) / unit, (high - margin) / unit, 0.0, 0.0))
        table = np.zeros((4, self._count))
        if columns:
            table[:, : len(columns)] = np.array(columns).T
            table[2] /= max(column[2] for column in columns) or 1.0
        rows = tree.constraint_rows + (6 if target.rotation else 3)
        return TaskArrays(np.array(positions, dtype=float), table[0], table[1], table[2], table[3], rows)

    def _reason(
        self,
        task: TaskArrays,
        x: FloatArray,
        joints: Mapping[str, float],
        settings: Sequence[IkAxisSettings],
        distance: float,
    ) -> str:
        chain, tree = self.chain, self._tree
        loops = tree.constraint_rows - len(chain.ground_axes)
        if np.linalg.norm(tree.error[:loops]) >= 1e-7:
            return "A loop of the mechanism cannot be closed."
        if np.linalg.norm(tree.error[loops : tree.constraint_rows]) >= 1e-7:
            return "No pose puts the centre of mass above the support."
        if not chain.moving:
            return f"No joint moves {chain.end}."
        balance = range(self._count - len(chain.ground_axes), self._count)
        if any(min(x[v] - task.low[v], task.high[v] - x[v]) < 1e-9 for v in balance):
            return "Going further would take the centre of mass off the support."
        # A joint is in the way only if moving it would bring the end effector nearer.
        error = tree.error[tree.constraint_rows : task.rows]
        gradient = error @ tree.jacobian[tree.constraint_rows : task.rows] / np.linalg.norm(error)
        locked, limited = [], []
        for axis, (path, value) in enumerate(joints.items()):
            if abs(gradient[tree.variable[axis]]) * tree.max_step[tree.variable[axis]] > 1e-4 or path in chain.looped:
                if settings[axis].ik_locked:
                    locked.append(path)
                elif min(abs(value - limit) for limit in self._ranges[axis]) < 1e-9:
                    limited.append(path)
        causes = [
            _listed(limited, "is at its limit", "are at their limits"),
            _listed(locked, "is locked", "are locked"),
        ]
        what = (
            "The goal is out of reach" if distance > TOLERANCE else "The end effector cannot be turned that way there"
        )
        return f"{what}: {', and '.join(filter(None, causes))}." if any(causes) else f"{what}."


def _listed(paths: Sequence[str], one: str, many: str) -> str:
    names = [path.partition("/")[2] or path for path in paths]
    if len(names) < 2:
        return f"{names[0]} {one}" if names else ""
    last = names[-1] if len(names) <= 3 else f"{len(names) - 2} more"
    return f"{', '.join(names[: min(len(names) - 1, 2)])} and {last} {many}"
