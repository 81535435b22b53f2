"""The smooth centre line of a cable's short segments, on which it touches other cables.

Two chains of straight segments mesh like gears where they run along each other. So a short segment arches, as Mitchell
and Netravali's cubic of four control points: its own two, and the one before and after. A contact's force is shared
among the cable's four points by the cubic's weights, so that it hardly matters where among them it acts.

Such a cubic cuts the corners of its control points. So those stand outside the cable's bends, by as much as gives the
curve the length of the segments.

A curve is its start, its chord, and its two leans, which are what its end tangents add to that chord.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import SHORT
from sim_backend.dynamics.cables.rod import node_of
from sim_backend.dynamics.constraints.rows import add_node
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, clip, cross, dot, negated, norm, plus, scale, stacked, sub

Curve = tuple[Vec3, Vec3, Vec3, Vec3]
_INSET = 0.42
"""A curve's ends lie inside the bend by this share of their leans, which is the variance of its weights.

With this one, a taut string gives way as far to a load that is at a point as to one between two. With any other, a
cable that runs through a pinch is drawn to one or the other, and its tension ripples.
"""
_OUTSET = 0.376
"""Control points stand out by half this share of a point's second difference. The curve is then as long as the segments
where they turn by half a radian, as in a tight knot, and within 0.15% of that where they turn by less."""
_MOST_ITERATIONS, _SETTLED = 8, 1e-3
"""Newton's method for the nearest places ends at a step of less than this share of a segment."""


@inlined
def is_arched(s: Tables, p: Row) -> bool:
    return bool(p.round and p.length <= SHORT * p.radius and not s.cables[p.cable].wire)


@inlined
def _leaning(s: Tables, segment: int) -> Quat:
    """Return the weights in the first lean of the chord before and of the segment's own, and the same for the last."""
    p = s.points[segment]
    if not is_arched(s, p):
        return 0.0, 0.0, 0.0, 0.0
    before = s.points[segment - 1].length if segment > s.cables[p.cable].first else 0.0
    after = s.points[segment + 1].length
    first = p.length / (p.length + before) if before > 0 else 0.0
    last = p.length / (p.length + after) if after > 0 else 0.0
    return first * p.length / (before + 1e-300), first, last * p.length / (after + 1e-300), last


@inlined
def _through(leaning: Quat, before: Vec3, start: Vec3, end: Vec3, after: Vec3) -> Curve:
    chord, (a, b, c, d) = sub(end, start), leaning
    first, last = plus(scale(sub(start, before), a), chord, -b), plus(scale(sub(after, end), c), chord, -d)
    longer = scale(add(first, last), _INSET)
    return plus(start, first, -_INSET), add(chord, longer), sub(first, longer), sub(last, longer)


@inlined
def _set_out(before: Vec3, here: Vec3, after: Vec3, weights: tuple[float, float]) -> Vec3:
    return plus(plus(here, sub(here, before), weights[0]), sub(here, after), weights[1])


@kernel
def set_control_points(s: Tables, cable: Row) -> None:
    """Set a cable's control points, and their planned motion.

    A bend is measured over two segments each way. That is blind to a zigzag, which must not reach the curve.
    """
    last = cable.first + cable.points - 1
    for index in range(cable.first, last + 1):
        p = s.points[index]
        p.control, p.planned_control = p.x, p.planned
        if cable.first < index < last and is_arched(s, p) and is_arched(s, s.points[index - 1]):
            before, after = s.points[max(index - 2, cable.first)], s.points[min(index + 2, last)]
            behind, ahead = p.place - before.place, after.place - p.place
            outset = _OUTSET * p.length * s.points[index - 1].length / (behind + ahead)
            p.control = _set_out(before.x, p.x, after.x, (outset / behind, outset / ahead))
            p.planned_control = _set_out(before.planned, p.planned, after.planned, (outset / behind, outset / ahead))


@kernel
def curve_of(s: Tables, segment: int) -> Curve:
    """Return a segment's curve at the start of the substep. That of a long segment, or of a wire's, is its chord."""
    leaning, start, end = _leaning(s, segment), s.points[segment], s.points[segment + 1]
    before, after = s.points[segment - (leaning[0] > 0)], s.points[segment + 1 + (leaning[2] > 0)]
    return _through(leaning, before.control, start.control, end.control, after.control)


@kernel
def planned_change(s: Tables, segment: int) -> Curve:
    """Return what the planned motion adds to a segment's curve."""
    leaning, start, end = _leaning(s, segment), s.points[segment], s.points[segment + 1]
    before, after = s.points[segment - (leaning[0] > 0)], s.points[segment + 1 + (leaning[2] > 0)]
    return _through(leaning, before.planned_control, start.planned_control, end.planned_control, after.planned_control)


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
def lean_of(curve: Curve) -> float:
    """Return the greater of the angles between a curve's chord and its end tangents, in radians."""
    return math.sqrt(max(dot(curve[2], curve[2]), dot(curve[3], curve[3])) / dot(curve[1], curve[1]))


@kernel
def add_arch(s: Tables, row: Row, segment: int, share: float, direction: Vec3) -> None:
    """Let a row that measures a place on a segment's chord along `direction` measure that place on its curve."""
    (a, b, c, d), onward = _leaning(s, segment), share * share * (3 - 2 * share)
    near, far = share * (1 - share) ** 2 - _INSET * (1 - onward), share * share * (1 - share) - _INSET * onward
    weights, node = (-near * a, near * (a + b) - far * d, far * (c + d) - near * b, -far * c), node_of(s, segment)
    for k in range(4):
        if weights[k]:
            add_node(row, node - 1 + k, stacked(scale(direction, weights[k]), ZERO), s.points[segment].mass)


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
