"""The paths of single moves, and the blends that join them into one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sim_backend.kinematics.chain import end_frame
from sim_backend.model.polylines import along
from sim_backend.model.pose import FloatArray
from sim_backend.motion.timing import IntArray
from sim_backend.planning.cell import Cell

_BLEND_STATES = 48


class Leg(NamedTuple):
    """The path of one move, as states that lie close together."""

    step: int
    states: FloatArray
    """The shape is (n + 1, axes)."""
    paces: FloatArray
    """Each of the n segments takes at least this many seconds."""
    travel: FloatArray
    """This is the distance that the tool has covered at each state."""
    blend: float


def tool_points(cell: Cell, tool: str, columns: Mapping[str, FloatArray]) -> FloatArray:
    """Return where a tool is in the world, shape (n, 3), for n positions of each of some axes."""
    model, frame = cell.model, end_frame(cell.model, tool)
    count = max(map(len, columns.values()), default=1)
    points = np.tile([*frame.pose.trn, 1.0], (count, 1))
    for branch in cell.forest.to_root(frame.body):
        joint, sign = branch.joint, -1 if branch.reversed else 1
        near, far = [model.connector[end].pose for end in (joint.sock, joint.plug)][::sign]
        points = points @ far.inverse().matrix().T
        for path, axis in list(zip(joint.axis_paths, joint.axes, strict=True))[::-sign]:
            value = sign * columns.get(path, cell.positions[path])
            if axis.turns:
                i, j = (axis.index + 1) % 3, (axis.index + 2) % 3
                turned = (points[:, i] + 1j * points[:, j]) * np.exp(1j * value)
                points[:, i], points[:, j] = turned.real, turned.imag
            else:
                points[:, axis.index] += value
        points = points @ near.matrix().T
    return np.asarray(points @ cell.poses[cell.forest.root_of[frame.body]].matrix().T)[:, :3]


def joined(legs: Sequence[Leg]) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return the states of consecutive legs, with the pace and the step of each segment.

    Within a blend, the end of one leg and the beginning of the next are added together: the first slows to rest as
    the second sets out. For two straight legs that is a parabola. A blend takes at most half of either leg.
    """
    states, paces, steps = [legs[0].states[:1]], [], []
    begin, u = 0.0, np.linspace(0, 1, _BLEND_STATES + 1)
    for leg, following in zip(legs, [*legs[1:], None], strict=True):
        count = len(leg.paces)
        end, resume = float(count), 0.0
        if following:
            radius = min(leg.blend, leg.travel[-1] / 2, following.travel[-1] / 2)
            if radius > 1e-6:
                end = max(float(np.interp(leg.travel[-1] - radius, leg.travel, np.arange(count + 1))), begin)
                resume = float(np.interp(radius, following.travel, np.arange(len(following.travel))))
        between, seconds = _at(leg, np.concatenate([[begin], np.arange(np.floor(begin) + 1, end), [end]]))
        states.append(between[1:])
        paces.append(seconds)
        steps.append(np.full(len(seconds), leg.step))
        if following and resume:
            leaving, one = _at(leg, count - (count - end) * (1 - u) ** 2)
            entering, two = _at(following, resume * u**2)
            states.append((leaving + entering - leg.states[-1])[1:])
            paces.append(one + two)
            steps.append(np.where(u[1:] <= 0.5, leg.step, following.step))
        begin = resume
    return np.concatenate(states), np.concatenate(paces), np.concatenate(steps)


def _at(leg: Leg, places: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the states at fractional indices, and the pace of each segment between them."""
    indices = np.arange(len(leg.states))
    states = along(leg.states, indices, places)
    return states, np.diff(np.interp(places, indices, np.concatenate([[0.0], np.cumsum(leg.paces)])))
