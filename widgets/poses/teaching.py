"""Taking a pose from what the window shows. No Qt."""

from __future__ import annotations

import itertools
from collections.abc import Collection

from sim_backend.formats.poses import Pose
from sim_backend.kinematics.posing import clamp
from sim_backend.model.scene import Model
from sim_backend.runtime.messages import Frame

_SAG = 0.02
"""In radians, and a tenth of it in metres: how near a spring's target counts as there."""


def positions(model: Model, frame: Frame, robot: str) -> Pose:
    """Return where each axis of a robot is, or the target that holds it there: a sag must not be stored twice."""
    found = {}
    for (path, axis), state in zip(model.axis.items(), frame.axes, strict=True):
        if model.robot[robot].owns(path):
            near = abs(state.targetpos - state.pos) < (_SAG if axis.turns else _SAG / 10)
            settled = near and (axis.spring or state.held == "pos")
            found[path.removeprefix(f"{robot}/")] = clamp(state.targetpos if settled else state.pos, axis.range)
    return found


def present_pose(model: Model, frame: Frame, robot: str) -> Pose:
    """Return the positions of the driven axes, if there are any. Servos on a linkage's idle joints would fight."""
    driven = {port.signal.rpartition(".")[0] for controller in model.controllers for port in controller.outputs}
    driven |= {
        path for (path, axis), state in zip(model.axis.items(), frame.axes, strict=True) if axis.spring or state.held
    }
    everything = positions(model, frame, robot)
    return {axis: value for axis, value in everything.items() if f"{robot}/{axis}" in driven} or everything


def unused_name(stem: str, taken: Collection[str]) -> str:
    return next(name for number in itertools.count(1) if (name := f"{stem} {number}") not in taken)
