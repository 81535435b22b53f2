"""Cubic curves, and the places at which they are nearest a point or each other.

A curve is its start, its chord, and its two leans, which are what its end tangents add to that chord.
"""

from __future__ import annotations

import math

from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.vectors import add, clip, cross, dot, negated, norm, plus, rotated, scale, sub

Curve = tuple[Vec3, Vec3, Vec3, Vec3]
MovingCurve = tuple[Curve, Curve]
"""This is a curve at the start of a substep, and what the planned motion adds to it."""
_MOST_ITERATIONS, _SETTLED = 8, 1e-3
"""Newton's method for the nearest places ends at a step of less than this share of a segment."""


@inlined
def straight(start: Vec3, end: Vec3) -> Curve:
    return start, sub(end, start), ZERO, ZERO


@inlined
def added(one: Curve, two: Curve, factor: float) -> Curve:
    """Return one curve plus a multiple of another."""
    start, chord = plus(one[0], two[0], factor), plus(one[1], two[1], factor)
    return start, chord, plus(one[2], two[2], factor), plus(one[3], two[3], factor)


@inlined
def seen_from(curve: Curve, origin: Vec3, back: Quat) -> Curve:
    """Return a curve in the frame at `origin` into which `back` turns the world's."""
    start, chord = rotated(back, sub(curve[0], origin)), rotated(back, curve[1])
    return start, chord, rotated(back, curve[2]), rotated(back, curve[3])


@inlined
def raised_chord(curve: Curve, shift: Vec3) -> Curve:
    return add(curve[0], shift), curve[1], ZERO, ZERO


@inlined
def changed(curve: Curve, change: Curve, shift: Vec3) -> Curve:
    start = add(add(curve[0], change[0]), shift)
    return start, add(curve[1], change[1]), add(curve[2], change[2]), add(curve[3], change[3])


@inlined
def place_on(curve: Curve, share: float) -> Vec3:
    rest = 1 - share
    return plus(plus(plus(curve[0], curve[1], share), curve[2], share * rest * rest), curve[3], -share * share * rest)


@inlined
def heading(curve: Curve, share: float) -> Vec3:
    return plus(plus(curve[1], curve[2], (1 - share) * (1 - 3 * share)), curve[3], share * (3 * share - 2))


@inlined
def bulge_of(curve: Curve) -> float:
    """Return a bound on how far a curve stands off its chord."""
    return math.sqrt(max(dot(curve[2], curve[2]), dot(curve[3], curve[3]))) / 4


@inlined
def lean_of(curve: Curve) -> float:
    """Return the greater of the angles between a curve's chord and its end tangents, in radians."""
    return math.sqrt(max(dot(curve[2], curve[2]), dot(curve[3], curve[3])) / dot(curve[1], curve[1]))


@inlined
def _rise(curve: Curve, share: float, tangent: Vec3, away: Vec3) -> float:
    """Return the second derivative along a curve of half its squared distance, or more where it is very hollow."""
    bending = dot(plus(scale(curve[2], 6 * share - 4), curve[3], 6 * share - 2), away)
    return dot(tangent, tangent) + max(bending, -0.8 * dot(tangent, tangent))


@kernel
def nearest_share(curve: Curve, point: Vec3, share: float) -> float:
    """Return the share of a curve that is nearest a point, from a guess."""
    for _ in range(_MOST_ITERATIONS):
        away, tangent, last = sub(place_on(curve, share), point), heading(curve, share), share
        share = clip(share - dot(away, tangent) / _rise(curve, share, tangent, away), 0.0, 1.0)
        if abs(share - last) < _SETTLED:
            break
    return share


@kernel
def nearest_shares(one: Curve, two: Curve, first: float, second: float) -> tuple[float, float]:
    """Return the shares of two curves at which they are nearest each other, from a guess."""
    for _ in range(_MOST_ITERATIONS):
        away, u, v = sub(place_on(one, first), place_on(two, second)), heading(one, first), heading(two, second)
        uu, uv, vv = _rise(one, first, u, away), dot(u, v), _rise(two, second, v, negated(away))
        if uu * vv - uv * uv < 0.1 * norm(cross(u, v)) ** 2:  # They touch along a line, and any place on it will do.
            uu, vv = max(uu, dot(u, u)), max(vv, dot(v, v))
        uw, vw = dot(u, away), dot(v, away)
        step = clip((uv * vw - vv * uw) / max(uu * vv - uv * uv, 1e-4 * uu * vv), -first, 1 - first)
        other_step = (uv * step + vw) / vv
        if not 0 <= second + other_step <= 1:
            other_step = clip(other_step, -second, 1 - second)
            step = clip((uv * other_step - uw) / uu, -first, 1 - first)
        first, second = clip(first + step, 0.0, 1.0), clip(second + other_step, 0.0, 1.0)
        if abs(step) + abs(other_step) < _SETTLED:
            break
    return first, second
