"""The geometry of laying a cable: slack as a smooth curve, equal segments on a line, and frames without twist."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from sim_backend.model.polylines import along, chords
from sim_backend.model.pose import FloatArray, Quat, Vec3, cross, dot, multiply, rotate, unit_quat, vec3

Z: Vec3 = (0.0, 0.0, 1.0)


def divided(line: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """Return `count` + 1 points of a line, equally far apart, and how far along the line each lies."""
    places = np.concatenate([[0.0], np.cumsum(chords(line))])
    wanted = np.linspace(0, places[-1], count + 1)
    for _ in range(20):  # A chord that cuts a corner is short, so the points shift until none is.
        reached = np.concatenate([[0.0], np.cumsum(chords(along(line, places, wanted)))])
        even = np.linspace(0, reached[-1], count + 1)
        if np.abs(reached - even).max() <= 1e-10 * places[-1]:
            break
        wanted = np.interp(even, reached, wanted)
    return along(line, places, wanted), wanted


def slack_span(
    ends: FloatArray, directions: tuple[Vec3 | None, Vec3 | None], length: float, count: int, down: Vec3, side: Vec3
) -> FloatArray:
    """Return `count` + 1 points between two `ends` whose chords add up to `length`.

    The curve is an arc of a circle, eased into the `directions` in which a lock makes it leave and arrive. It bulges
    towards `side` unless that is zero, then the way that the locks point, or else hangs `down`.
    """
    span = float(np.linalg.norm(ends[1] - ends[0]))
    leaving, arriving = (np.array(direction or (0.0, 0.0, 0.0)) for direction in directions)
    ahead = (ends[1] - ends[0]) / span if span else across(np.array(down), leaving + arriving)
    bulge = across(ahead, np.array(side) / (math.hypot(*side) or 1.0), leaving - arriving, np.array(down))
    t = np.linspace(0, 1, min(8 * count, max(count, 2000)) + 1)[:, None]

    def curve(share: float) -> FloatArray:
        arc = span + share * (length - span)
        half = _root(lambda angle: span / arc - math.sin(angle) / angle, 1e-9, math.pi)
        angles, radius = half * (2 * t - 1), arc / (2 * half)
        height = 2 * np.sin((half + angles) / 2) * np.sin((half - angles) / 2)
        points = ends.mean(axis=0) + radius * (np.sin(angles) * ahead + height * bulge)
        # With little slack, the turn out of a lock has to be over sooner.
        power = max(2.0, 0.3 / share)
        if directions[0]:
            points += arc * t * (1 - t) ** power * (leaving - math.cos(half) * ahead - math.sin(half) * bulge)
        if directions[1]:
            points -= arc * (1 - t) * t**power * (arriving - math.cos(half) * ahead + math.sin(half) * bulge)
        points[[0, -1]] = ends
        return divided(points, count)[0]

    def excess(share: float) -> float:
        return float(chords(curve(share)).sum()) - length

    most = next((share for share in (1.0, 2.0, 4.0, 16.0) if excess(share) > 0), 256.0)
    return curve(_root(excess, 1e-9, most))


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import brentq

    if rising(low) >= 0:
        return low
    return high if rising(high) <= 0 else float(brentq(rising, low, high, xtol=1e-11))


def across(axis: FloatArray, *preferred: FloatArray) -> FloatArray:
    """Return a unit vector normal to a unit `axis`, towards the first of `preferred` that is not parallel to it."""
    parts = (direction - axis * (direction @ axis) for direction in (*preferred, *np.eye(3)))
    part = next(part for part in parts if np.linalg.norm(part) > 0.05)
    return np.asarray(part / np.linalg.norm(part))


def aimed(frame: Quat, direction: Vec3) -> Quat:
    """Return a frame turned by the least rotation that points its z along a unit `direction`."""
    z = rotate(frame, Z)
    if dot(z, direction) < -1 + 1e-12:
        return multiply(frame, (0.0, 1.0, 0.0, 0.0))
    return unit_quat(multiply(unit_quat((1 + dot(z, direction), *cross(z, direction))), frame))


def transported(first: Quat, points: FloatArray) -> list[Quat]:
    """Return a frame for each segment, by parallel transport from `first`."""
    frames = [first]
    for direction in np.diff(points, axis=0) / chords(points)[:, None]:
        frames.append(aimed(frames[-1], vec3(direction)))
    return frames[1:]
