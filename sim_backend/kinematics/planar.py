"""A mechanism that moves in a plane: its degrees of freedom, and how it follows a point that is dragged.

Points of the plane are complex numbers, in units of the mechanism's size. Each moving body has three coordinates: how
far it has shifted along x and y, and turned, since the start. So a body needs no path of joints to the ground.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.kinematics.forest import Partition
from sim_backend.kinematics.forward import connector_pose
from sim_backend.model.joints import Joint
from sim_backend.model.pose import UNIT_VECTORS, FloatArray, Pose, Vec3, axis_angle, rotate
from sim_backend.model.scene import Model

_PARALLEL = 1e-6
_SINGULAR = 1e-6
"""A singular value below this counts as zero."""
_LONGEST_STEP = 0.1
"""A step is short enough that a loop keeps the way round in which it is closed."""


class _PlanarJoint(NamedTuple):
    path: str
    sock: int
    plug: int
    point: complex
    turns: float
    """This is ±1 for a hinge, by the direction of its axis, and otherwise 0."""
    slides: complex
    """This is the direction of a slider, and otherwise 0."""


def moving_with(model: Model, bodies: Iterable[str]) -> list[str]:
    """Return the movable ones of these bodies, and all that joints connect to them other than through a fixed body."""
    groups = Partition()
    for joint in filter(_constrains, model.joints):
        if all(model.body[end].dynamical for end in model.ends(joint)):
            groups.join(*model.ends(joint))
    wanted = {groups.find(body) for body in bodies}
    return [body.path for body in model.bodies if body.dynamical and groups.find(body.path) in wanted]


def _constrains(joint: Joint) -> bool:
    return joint.enabled and joint.places and len(joint.axes) < 6


class PlanarMechanism:
    """Some bodies that move in the xy plane of `plane`. Any joint but a hinge or a slider of that plane is rigid."""

    def __init__(
        self, model: Model, plane: Pose, bodies: list[str], poses: Mapping[str, Pose], positions: Mapping[str, float]
    ) -> None:
        self._model, self._plane, self._bodies, self._poses, self._start = model, plane, bodies, poses, positions
        held = [it for it in model.joints if _constrains(it) and not set(bodies).isdisjoint(model.ends(it))]
        arms = [model.connector[it].pose.trn for it in model.connector if model.connector[it].body in bodies]
        self._size = float(np.linalg.norm(np.reshape(arms, (-1, 3)), axis=1).max(initial=0)) or 1.0
        self._centres = np.array([*(self._flat(poses[body].trn) for body in bodies), 0j])
        self._joints = [self._planar(joint) for joint in held]
        self._now: FloatArray = np.zeros(3 * len(bodies))

    @property
    def mobility(self) -> tuple[int, int]:
        """Return its degrees of freedom as it stands, and how many of its constraints are redundant."""
        jacobian = self._derivative(self._residual, self._now)
        rank = int(np.linalg.matrix_rank(jacobian, tol=_SINGULAR)) if jacobian.size else 0
        return len(self._now) - rank, len(jacobian) - rank

    @property
    def poses(self) -> dict[str, Pose]:
        plane, moved = self._plane, {}
        for body, (x, y, turn) in zip(self._bodies, self._now.reshape(-1, 3).tolist(), strict=True):
            start = plane.inverse() @ self._poses[body]
            shifted = (start.trn[0] + x * self._size, start.trn[1] + y * self._size, start.trn[2])
            moved[body] = plane @ Pose(shifted, axis_angle(UNIT_VECTORS[2], turn)) @ Pose(rot=start.rot)
        return moved

    @property
    def positions(self) -> dict[str, float]:
        return self._positions(self._now)

    def drag(self, body: str, grip: Vec3, goal: Vec3) -> None:
        """Bring the point of a body that was at `grip` at the start as near to `goal` as the joints allow."""
        index, point, wanted = self._bodies.index(body), self._flat(grip), self._flat(goal)

        def miss(states: FloatArray) -> FloatArray:
            error = self._carried(states, index, point) - wanted
            return np.column_stack([error.real, error.imag])

        longest = _LONGEST_STEP
        for _ in range(80):
            error = miss(self._now[None])[0]
            _, values, axes = np.linalg.svd(self._derivative(self._residual, self._now))
            free = axes[np.count_nonzero(values > _SINGULAR) :].T
            step = free @ np.linalg.lstsq(self._derivative(miss, self._now) @ free, -error, rcond=1e-9)[0]
            length = float(np.linalg.norm(step))
            if min(length, longest) < 1e-5:
                return
            trial = self._closed(self._now + step * min(1.0, longest / length))
            if trial is not None and np.linalg.norm(miss(trial[None])) < np.linalg.norm(error):
                self._now = trial
            else:
                longest = min(longest, length) / 3

    def _closed(self, state: FloatArray) -> FloatArray | None:
        """Return the nearest state in which all joints hold, unless there is none or one is outside its range."""
        for _ in range(8):
            residual = self._residual(state[None])[0]
            if np.linalg.norm(residual) < 1e-9:
                ranges = ((self._model.axis[path].range, path, it) for path, it in self._positions(state).items())
                inside = (min(a, self._start[path]) <= it <= max(b, self._start[path]) for (a, b), path, it in ranges)
                return state if all(inside) else None
            state = state - np.linalg.lstsq(self._derivative(self._residual, state), residual, rcond=1e-8)[0]
        return None

    def _flat(self, point: Vec3) -> complex:
        return complex(*self._plane.inverse().apply(point)[:2]) / self._size

    def _planar(self, joint: Joint) -> _PlanarJoint:
        sock, plug = (connector_pose(self._model, self._poses, it) for it in (joint.sock, joint.plug))
        a, b = (self._bodies.index(it) if it in self._bodies else -1 for it in self._model.ends(joint))
        turns, slides = 0.0, 0j
        if len(joint.axes) == 1:
            x, y, z = rotate((self._plane.inverse() @ sock).rot, UNIT_VECTORS[joint.axes[0].index % 3])
            turns = float(np.sign(z)) if joint.axes[0].turns and abs(z) > 1 - _PARALLEL else 0.0
            slides = complex(x, y) if not joint.axes[0].turns and z * z < _PARALLEL else 0j
        return _PlanarJoint(joint.path, a, b, self._flat(plug.trn), turns, slides)

    @staticmethod
    def _coordinates(states: FloatArray, body: int) -> FloatArray:
        return states[:, 3 * body : 3 * body + 3] if body >= 0 else np.zeros((len(states), 3))

    def _carried(self, states: FloatArray, body: int, point: complex) -> NDArray[np.complex128]:
        x, y, turn = self._coordinates(states, body).T
        return np.asarray(self._centres[body] + x + 1j * y + np.exp(1j * turn) * (point - self._centres[body]))

    def _measure(self, states: FloatArray) -> tuple[list[FloatArray], dict[str, FloatArray]]:
        """Return for many states at once each residual of the joints, and how far each axis has moved, in SI."""
        rows, travel = [], {}
        for joint in self._joints:
            sock_turn, plug_turn = (self._coordinates(states, it)[:, 2] for it in (joint.sock, joint.plug))
            gap = self._carried(states, joint.plug, joint.point) - self._carried(states, joint.sock, joint.point)
            gap = gap / (np.exp(1j * sock_turn) * (joint.slides or 1))
            rows.append(gap.imag)
            if joint.slides:
                travel[joint.path] = gap.real * self._size
            else:
                rows.append(gap.real)
            if joint.turns:
                travel[joint.path] = joint.turns * (plug_turn - sock_turn)
            else:
                rows.append(plug_turn - sock_turn)
        return rows, travel

    def _residual(self, states: FloatArray) -> FloatArray:
        rows, travel = self._measure(states)
        for gear in self._model.gears:
            if gear.up in travel and gear.down in travel:
                rows.append(travel[gear.down] - gear.ratio * travel[gear.up])
        return np.reshape(rows, (len(rows), len(states))).T

    def _positions(self, state: FloatArray) -> dict[str, float]:
        return {path: self._start[path] + float(it[0]) for path, it in self._measure(state[None])[1].items()}

    @staticmethod
    def _derivative(function: Callable[[FloatArray], FloatArray], state: FloatArray) -> FloatArray:
        """Return the Jacobian, by central differences."""
        steps = 1e-5 * np.eye(len(state))
        return np.asarray((function(state + steps) - function(state - steps)).T / 2e-5)
