"""Taking a pose from what the window shows. No Qt."""

from __future__ import annotations

from sim_backend.model.scene import Model
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.setpoints import setpoint


def present_pose(model: Model, frame: Frame, robot: str) -> dict[str, float]:
    """Return the setpoints of the driven axes by path, or of all if none is. Servos on idle joints would fight."""
    driven = {port.signal.rpartition(".")[0] for controller in model.controllers for port in controller.outputs}
    everything = {}
    for (path, axis), state in zip(model.axis.items(), frame.axes, strict=True):
        if model.robot[robot].owns(path):
            everything[path] = setpoint(axis, state, held=state.held == "pos")
            if axis.spring or state.held:
                driven.add(path)
    return {path: value for path, value in everything.items() if path in driven} or everything
