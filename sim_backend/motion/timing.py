"""Timing a path in joint space so that it is run about as fast as the limits of speed and acceleration allow.

The path is q(s). With x = (ds/dt)², a joint's acceleration is (dq/ds)·(dx/ds)/2 + (d²q/ds²)·x. A pass each way
finds the greatest x that keeps the sum of the two magnitudes within the limit (after Bobrow, and Shin and McKay, 1985).
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.model import polylines
from sim_backend.model.joints import Axis
from sim_backend.model.pose import FloatArray
from sim_backend.model.programs import LONGEST_SECONDS
from sim_backend.model.source import LinkworkError

IntArray = NDArray[np.int64]
_USUAL_SPEED = (math.pi, 1.0)
"""An axis that states no speed limit has this one. The first is for one that turns, and the second one that slides."""
_USUAL_RAMP = 0.3
"""An axis that states no acceleration limit takes this many seconds to reach its speed, or twice the usual if less."""
_SPACING, _FEWEST_PIECES, _MOST_PIECES = 0.004, 200, 50_000
_RADIANS_A_METRE = 3.0
"""A slide counts for this much in the length of a path."""
_JERK_SECONDS = 0.05
"""The acceleration along the path changes over this long."""


class Limits(NamedTuple):
    """The greatest speed and acceleration of some axes, and the weight of each in the length of a path."""

    speed: FloatArray
    acceleration: FloatArray
    weight: FloatArray

    @classmethod
    def stated(cls, axes: Iterable[Axis]) -> Limits:
        """Return the limits that the model gives, which may be infinite."""
        rows = [(speed_limit(it), it.acceleration, 1.0 if it.turns else _RADIANS_A_METRE) for it in axes]
        return cls(*np.reshape(rows, (-1, 3)).T)

    @classmethod
    def of(cls, axes: list[Axis], acceleration_share: float) -> Limits:
        """Return finite limits, with the usual ones where the model gives none."""
        stated, usual = cls.stated(axes), np.array([_USUAL_SPEED[not it.turns] for it in axes])
        speed = np.where(np.isfinite(stated.speed), stated.speed, usual)
        unstated = np.minimum(speed, 2 * usual) / _USUAL_RAMP
        acceleration = np.where(np.isfinite(stated.acceleration), stated.acceleration, unstated)
        return cls(speed, acceleration * acceleration_share, stated.weight)


def speed_limit(axis: Axis) -> float:
    """Return the speed that an axis may have in both of the directions in which it can move."""
    return min(abs(limit) or math.inf for limit in axis.vrange)


def steps_for(seconds: float, timestep: float) -> int:
    if not seconds <= LONGEST_SECONDS:
        raise LinkworkError(f"it would take more than {LONGEST_SECONDS:g} s.")
    return max(math.ceil(seconds / timestep - 1e-3), 1)


def cubic_rows(start: FloatArray, end: FloatArray, seconds: float, limits: Limits, timestep: float) -> FloatArray:
    """Return the positions after each step of the move s = 3u² − 2u³, which takes longer if a limit demands it."""
    way = np.abs(end - start)
    seconds = max(seconds, *(1.5 * way / limits.speed), *np.sqrt(6 * way / limits.acceleration))
    share = np.minimum(np.arange(1, steps_for(seconds, timestep) + 1) * timestep / seconds, 1.0)
    share[-1] = 1.0
    return np.asarray(start + np.outer(share**2 * (3 - 2 * share), end - start))


def timed_rows(states: FloatArray, paces: FloatArray, limits: Limits, timestep: float) -> tuple[FloatArray, IntArray]:
    """Return the positions after each step of a path from rest to rest, and the segment that each has come to.

    `states` has shape (n + 1, axes), and `paces` gives the least seconds that each of the n segments may take.
    """
    lengths = np.linalg.norm(np.diff(states, axis=0) * limits.weight, axis=1)
    if not (moving := np.flatnonzero(lengths > 1e-10)).size:
        return states[-1:], np.array([len(lengths) - 1])
    along = np.concatenate([[0.0], np.cumsum(lengths[moving])])
    pieces = int(np.clip(along[-1] / _SPACING, _FEWEST_PIECES, _MOST_PIECES))
    grid, corners = np.linspace(0, along[-1], pieces + 1), states[np.append(moving[0], moving + 1)]
    knots = polylines.along(corners, along, grid)
    # The path is now the quadratic B-spline of these knots, with s counted in knots. Piece k lies about knot k.
    slopes = np.diff(knots, axis=0)
    before, after = np.vstack([slopes[:1], slopes]), np.vstack([slopes, slopes[-1:]])
    bounds = np.clip(np.arange(pieces + 2) - 0.5, 0, pieces)
    least_seconds = np.diff(np.interp(bounds * grid[1], along, np.concatenate([[0.0], np.cumsum(paces[moving])])))
    widths = np.diff(bounds)
    demands = np.column_stack(
        [least_seconds / widths, np.maximum(np.abs(before), np.abs(after)), np.abs(after - before)]
    )
    speeds = _speeds(demands, widths, limits)
    # Smoothing in time mixes each speed with those nearby, so these must suit the piece too.
    speeds = _speeds(_worst_nearby(demands, np.maximum(speeds[:-1], speeds[1:]) * _JERK_SECONDS / 2), widths, limits)

    stretch = 1.0
    while True:
        places = _places(bounds, speeds / stretch, timestep)
        piece = np.rint(places).astype(int)
        u = (places - piece + 0.5)[:, None]
        rows = knots[piece] - before[piece] * (1 - u) ** 2 / 2 + after[piece] * u**2 / 2
        rows[-1] = states[-1]
        if (excess := _excess(np.vstack([states[0], rows]), limits, timestep)) <= 1 + 1e-6:
            segments = np.searchsorted(along, places * grid[1], "left") - 1
            return rows, moving[segments.clip(0, len(moving) - 1)]
        stretch *= excess + 1e-3


def _worst_nearby(demands: FloatArray, reaches: FloatArray) -> FloatArray:
    """Return for each piece the greatest demands of all those that have it within their reach."""
    worst = demands.copy()
    for shift in range(1, min(math.ceil(reaches.max()), len(demands) - 1) + 1):
        reaching = demands * (reaches > shift - 1)[:, None]
        np.maximum(worst[shift:], reaching[:-shift], out=worst[shift:])
        np.maximum(worst[:-shift], reaching[shift:], out=worst[:-shift])
    return worst


def _speeds(demands: FloatArray, widths: FloatArray, limits: Limits) -> FloatArray:
    """Return the greatest ds/dt at the bounds of the pieces.

    A row of `demands` holds a piece's least dt/ds, then |dq/ds| of each axis, and then |d²q/ds²| of each.
    """
    paces, (slopes, bends) = demands[:, 0], np.hsplit(demands[:, 1:], 2)
    with np.errstate(divide="ignore"):
        caps = np.minimum((limits.speed / slopes) ** 2, limits.acceleration / bends).min(axis=1)
        caps = np.minimum(caps, paces**-2)
    squares = np.concatenate([[0.0], np.minimum(caps[:-1], caps[1:]), [0.0]]).tolist()
    divisor = slopes + 2 * widths[:, None] * bends + 1e-30
    kept, gained = slopes / divisor, 2 * widths[:, None] * limits.acceleration / divisor
    for k in range(len(widths)):
        if squares[k + 1] > squares[k]:
            squares[k + 1] = min(squares[k + 1], (squares[k] * kept[k] + gained[k]).min())
    for k in reversed(range(len(widths))):
        if squares[k] > squares[k + 1]:
            squares[k] = min(squares[k], (squares[k + 1] * kept[k] + gained[k]).min())
    return np.asarray(np.sqrt(squares))


def _places(bounds: FloatArray, speeds: FloatArray, timestep: float) -> FloatArray:
    """Return s after each step. A moving average limits the jerk, and leaves the path as it is."""
    durations = 2 * np.diff(bounds) / (speeds[:-1] + speeds[1:])
    starts = np.concatenate([[0.0], np.cumsum(durations)])
    times = np.minimum(np.arange(1, steps_for(starts[-1], timestep) + 1) * timestep, starts[-1])
    times[-1] = starts[-1]
    k = np.minimum(np.searchsorted(starts, times, "right") - 1, len(durations) - 1)
    since = times - starts[k]
    places = bounds[k] + since * (speeds[k] + since * np.diff(speeds)[k] / durations[k] / 2)
    window = max(round(_JERK_SECONDS / timestep), 1)
    strides = np.convolve(np.diff(places, prepend=0.0), np.full(window, 1 / window))
    return np.asarray(np.cumsum(strides).clip(0, bounds[-1]))


def _excess(rows: FloatArray, limits: Limits, timestep: float) -> float:
    """Return the factor by which time must be stretched for the rows to keep to the limits."""
    speeds = np.diff(rows, axis=0, prepend=rows[:1], append=rows[-1:]) / timestep
    accelerations = np.abs(np.diff(speeds, axis=0)) / timestep
    return max(float((np.abs(speeds) / limits.speed).max()), math.sqrt((accelerations / limits.acceleration).max()))
