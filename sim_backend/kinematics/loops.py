"""Closing loops by the least motion: damped Gauss-Newton steps on the gaps, within the axes' ranges."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct

from sim_backend.kinematics.forest import Forest, Partition
from sim_backend.kinematics.forward import connector_pose, jacobian_columns, joint_columns, place_children
from sim_backend.kinematics.gears import followers
from sim_backend.kinematics.relative import advanced, misfit, nearest_positions
from sim_backend.model.joints import Joint
from sim_backend.model.pose import FloatArray, Pose, rotate, wrap

CLOSED = 1e-9
"""A loop counts as closed when its residual is below this, in radians or in lengths of the mechanism."""
_DRIVEN_FREEDOM = 0.03
"""A driven axis moves this much as readily as a passive one."""
_MOVING_FREEDOM = 0.003
"""A speed that was set changes this much as readily as that of an axis at rest."""
_RESTARTS = 6


class Closure(Struct, frozen=True):
    """The axis positions that best close a group of loops, and the residual that remains."""

    positions: dict[str, float]
    misfit: float

    @property
    def closed(self) -> bool:
        return self.misfit < 1e-6


def joints_in_loop(forest: Forest, joint: Joint) -> list[Joint]:
    """Return the joints of the loop that a joint closes, in order round it, ending with that one."""
    plug_side, sock_side = (
        {branch.joint.path: branch.joint for branch in forest.to_root(end)} for end in forest.model.ends(joint)[::-1]
    )
    members = [*plug_side.values(), *reversed(sock_side.values())]
    return [*(other for other in members if not (other.path in plug_side and other.path in sock_side)), joint]


def loop_groups(forest: Forest) -> list[LoopGroup]:
    """Return the forest's loops, in groups that share no axis and so can be closed one by one."""
    model, sharing = forest.model, Partition()
    members_of: dict[str, list[Joint]] = {}
    loops = [joint for joint in forest.loops if not joint.has_free_length]
    for joint in loops:
        members_of[joint.path] = joints_in_loop(forest, joint)
        for member in members_of[joint.path]:
            for path in member.axis_paths:
                sharing.join(joint.path, path)
    for gear in model.gears:
        sharing.join(gear.up, gear.down)
    groups: dict[str, list[Joint]] = {}
    for joint in loops:
        groups.setdefault(sharing.find(joint.path), []).append(joint)
    return [LoopGroup(forest, it, [j for loop in it for j in members_of[loop.path]]) for it in groups.values()]


class LoopGroup:
    """Loops that share axes. `joints` are those whose axes can close them."""

    def __init__(self, forest: Forest, loops: Sequence[Joint], joints: Sequence[Joint]) -> None:
        model = forest.model
        self.loops = loops
        self._forest = forest
        geared = [
            model.joint_of_axis[tie[0]] for tie in followers(model.gears, (p for j in joints for p in j.axis_paths))
        ]
        self._joints = list({joint.path: joint for joint in (*joints, *geared)}.values())
        self.axes = [path for joint in self._joints for path in joint.axis_paths]
        self.loop_axes = {path for joint in joints for path in joint.axis_paths}
        """These axes lie on a loop. The other `axes` are only geared to one."""
        self._column = {path: index for index, path in enumerate(self.axes)}
        self._gears = [gear for gear in model.gears if gear.up in self._column and gear.down in self._column]
        moved = {branch.child for loop in loops for end in model.ends(loop) for branch in forest.to_root(end)}
        self._branches = [branch for child, branch in forest.branch_to.items() if child in moved]
        reaches = [math.hypot(*model.connector[end].pose.trn) for joint in joints for end in (joint.sock, joint.plug)]
        self._length = max(reaches) or 1.0
        self._unit = np.array([1.0 if model.axis[path].turns else self._length for path in self.axes])

    def close(
        self, poses: Mapping[str, Pose], start: Mapping[str, float], held: Collection[str], *, restart: bool
    ) -> Closure:
        """Return the positions nearest to `start` that close the loops with the `held` axes where they are.

        Only the roots' `poses` are read. With `restart`, a singular start is retried from seeded perturbations.
        """
        model = self._forest.model
        placed, start = dict(poses), dict(start)
        place_children(model, self._branches, placed, start)
        for loop in self.loops:  # A closing joint's own axes are wherever the trees leave them.
            plug = connector_pose(model, placed, loop.sock).inverse() @ connector_pose(model, placed, loop.plug)
            found = nearest_positions(loop, plug, [start[path] for path in loop.axis_paths])
            coupled = {*held, *(axis for gear in self._gears for axis in (gear.up, gear.down))}
            start |= {path: value for path, value in zip(loop.axis_paths, found, strict=True) if path not in coupled}
        freedom = self._freedom(held)
        best = self._descend(placed, start, start, freedom)
        if best.closed or not restart or not freedom.any():
            return best
        random = np.random.default_rng(0)
        tries = [best]
        for attempt in range(_RESTARTS):
            perturbation = freedom * random.normal(size=len(freedom)) * 0.1 * 2 ** (attempt // 2 * 2)
            tries.append(self._descend(placed, start, self._moved(start, perturbation), freedom))
            if attempt % 2 and any(closure.closed for closure in tries):
                break
        return min(tries, key=lambda c: (0.0 if c.closed else round(c.misfit, 6), round(self._cost(start, c), 6)))

    def consistent_speeds(
        self,
        poses: Mapping[str, Pose],
        positions: Mapping[str, float],
        speeds: Mapping[str, float],
        held: Collection[str],
    ) -> dict[str, float]:
        """Return the speeds nearest to `speeds` at which the loops stay closed, the `held` axes keeping theirs."""
        jacobian = self._linearise(dict(poses), positions, positions)[1]
        freedom, present = self._freedom(held), np.array([speeds[path] for path in self.axes])
        freedom = freedom * np.where(present, _MOVING_FREEDOM, 1.0)
        change = freedom * np.linalg.lstsq(jacobian * freedom, -jacobian @ present, rcond=1e-7)[0]
        return dict(zip(self.axes, (present + change).tolist(), strict=True))

    def _freedom(self, held: Collection[str]) -> FloatArray:
        axes = self._forest.model.axis
        weights = [
            0.0 if p in held else _DRIVEN_FREEDOM if axes[p].spring or axes[p].damper else 1.0 for p in self.axes
        ]
        return np.asarray(weights * self._unit)

    def _cost(self, start: Mapping[str, float], closure: Closure) -> float:
        change = np.array([closure.positions[path] - start[path] for path in self.axes])
        return float(np.linalg.norm(change / self._freedom(())))

    def _descend(
        self, poses: dict[str, Pose], start: Mapping[str, float], guess: Mapping[str, float], freedom: FloatArray
    ) -> Closure:
        positions = self._moved(guess, np.zeros(len(self.axes)))
        residual, jacobian = self._linearise(poses, start, positions)
        damping = 1e-4
        for _ in range(100):
            size = float(np.linalg.norm(residual))
            if size < CLOSED or damping > 1e3 or not freedom.any():
                break
            step = self._step(jacobian, residual, freedom, damping * size)
            if (blocked := self._blocked(positions, step)).any():
                step = self._step(jacobian, residual, freedom * ~blocked, damping * size)
            trial = self._moved(positions, step / max(1.0, np.abs(step / self._unit).max() / 0.3))
            trial_residual, trial_jacobian = self._linearise(poses, start, trial)
            if np.linalg.norm(trial_residual) < size * (1 - 1e-6):
                positions, residual, jacobian, damping = trial, trial_residual, trial_jacobian, damping / 5
            else:
                damping = max(damping * 8, 1e-3)
        return Closure({path: positions[path] for path in self.axes}, float(np.linalg.norm(residual)))

    @staticmethod
    def _step(jacobian: FloatArray, residual: FloatArray, freedom: FloatArray, damping: float) -> FloatArray:
        scaled = jacobian * freedom
        step = np.linalg.solve(scaled.T @ scaled + (damping + 1e-14) * np.eye(len(freedom)), -scaled.T @ residual)
        return np.asarray(freedom * step)

    def _blocked(self, positions: Mapping[str, float], step: FloatArray) -> np.ndarray:
        low, high = np.array([self._forest.model.axis[path].range for path in self.axes]).T
        values = np.array([positions[path] for path in self.axes])
        return np.asarray(((values <= low) & (step < 0)) | ((values >= high) & (step > 0)))

    def _moved(self, positions: Mapping[str, float], step: FloatArray) -> dict[str, float]:
        moved = dict(positions)
        for joint in self._joints:
            paths = joint.axis_paths
            values = advanced(joint, [positions[p] for p in paths], [float(step[self._column[p]]) for p in paths])
            for path, axis, value in zip(paths, joint.axes, values, strict=True):
                if axis.turns and not axis.range[0] <= value <= axis.range[1]:
                    value = positions[path] + wrap(value - positions[path])
                moved[path] = min(max(value, axis.range[0]), axis.range[1])
        return moved

    def _linearise(
        self, poses: dict[str, Pose], start: Mapping[str, float], positions: Mapping[str, float]
    ) -> tuple[FloatArray, FloatArray]:
        """Return the residuals, six for each loop and one for each gear, and their derivatives by the axes."""
        forest, model = self._forest, self._forest.model
        place_children(model, self._branches, poses, positions)
        residual = np.zeros(6 * len(self.loops) + len(self._gears))
        jacobian = np.zeros((len(residual), len(self.axes)))
        weight = np.array([1 / self._length] * 3 + [1.0] * 3)
        for index, loop in enumerate(self.loops):
            rows = slice(6 * index, 6 * index + 6)
            sock, plug = connector_pose(model, poses, loop.sock), connector_pose(model, poses, loop.plug)
            shift, turn = misfit(loop, sock.inverse() @ plug, [positions[path] for path in loop.axis_paths])
            error = residual[rows] = weight * (*rotate(sock.rot, shift), *rotate(sock.rot, turn))
            sock_body, plug_body = model.ends(loop)
            wanted = sock.apply(loop.motion([positions[path] for path in loop.axis_paths]).trn)
            for sign, columns in (
                (1.0, jacobian_columns(forest, poses, positions, plug_body, plug.trn)),
                (-1.0, jacobian_columns(forest, poses, positions, sock_body, wanted)),
                (-1.0, joint_columns(loop, sock, positions, wanted)),
            ):
                for path, column in columns:
                    if path in self._column:
                        jacobian[rows, self._column[path]] += sign * weight * column
            if not loop.places:  # A distance or a cone resists only the one way in which it is exceeded.
                if loop.distance and loop.distance[0] == loop.distance[1]:
                    error = np.array([*np.subtract(plug.trn, sock.trn), 0, 0, 0])
                jacobian[rows] = np.outer(error, error) @ jacobian[rows] / (error @ error or 1.0)
        for row, gear in enumerate(self._gears, 6 * len(self.loops)):
            residual[row] = positions[gear.down] - start[gear.down] - gear.ratio * (positions[gear.up] - start[gear.up])
            jacobian[row, [self._column[gear.down], self._column[gear.up]]] = 1.0, -gear.ratio
        return residual, jacobian
