"""The position that stands for an axis when a pose is taught, or when a move sets out."""

from __future__ import annotations

from sim_backend.kinematics.posing import clamp
from sim_backend.model.joints import Axis
from sim_backend.model.state import AxisState
from sim_backend.runtime.frames import AxisFrame

_SAG = (0.02, 0.002)
"""A drive this near to its target has arrived. The first figure is in radians and the second in metres."""
_STALLED = (0.05, 0.01)
"""A drive that is slower than this, in rad/s or m/s, is no longer on its way."""


def setpoint(axis: Axis, state: AxisFrame | AxisState, *, held: bool) -> float:
    """Return a drive's target if it has come as near to that as it can, and otherwise the measured position.

    A drive needs its error to exert a force. Were the measured position made its target, an arm would sag twice and
    a finger would let go of what it grips. `held` says that the user holds the axis at a position.
    """
    error, slides = state.targetpos - state.pos, not axis.turns
    stalled = abs(state.vel) < _STALLED[slides] and (held or state.effort * error > 0)
    arrived = (held or axis.spring > 0) and (abs(error) < _SAG[slides] or stalled)
    return clamp(state.targetpos if arrived else state.pos, axis.range)
