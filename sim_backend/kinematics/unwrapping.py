"""Restoring the whole turns that a log of an endless joint has left out."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.model.pose import FloatArray

_LOGGED = 0.25
"""Rows at most this many seconds apart are taken for logged samples, not for typed waypoints."""
_ROUNDING = 0.01


def unwrapped(times: FloatArray, angles: FloatArray) -> FloatArray:
    """Return the angles with a turn added or taken away wherever they wrap, whether at ±π or at 0 and 2π.

    A leap of most of a turn may also be meant, as in waypoints from 0 to 360°. It counts as a wrap only if all angles
    lie within one turn, and either the rows around it are dense or the short way keeps the speed of its neighbours.
    """
    if len(angles) < 3 or np.ptp(angles) > math.tau + _ROUNDING:
        return angles
    steps, intervals = np.diff(angles), np.diff(times)
    turns = np.where(np.abs(steps) > math.pi, -np.sign(steps), 0.0)
    short = steps + math.tau * turns
    speeds = short / np.maximum(intervals, 1e-9)
    wraps = np.zeros(len(angles))
    for index in np.flatnonzero(turns):
        beside = [other for other in (index - 1, index + 1) if 0 <= other < len(steps)]
        dense = intervals[[index, *beside]].max() <= _LOGGED + 1e-9
        steady = (np.abs(speeds[beside] - speeds[index]) < np.abs(speeds[beside]) / 2).all() and not turns[beside].all()
        # A recorded target may also step by a turn or so, but then it stands still on both sides.
        moving = short[beside].any() or abs(short[index]) < _ROUNDING < abs(angles[index]) - 3
        if (dense and moving) or (steady and abs(short[index]) < math.pi / 2 - _ROUNDING):
            wraps[index + 1] = turns[index]
    return angles + math.tau * np.cumsum(wraps)
