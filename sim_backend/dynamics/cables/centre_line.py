"""The smooth centre line of a cable's short segments, on which it touches other cables.

Two chains of straight segments mesh like gears where they run along each other. So a short segment arches, as Mitchell
and Netravali's cubic of four control points: its own two, and the one before and after. A contact's force is shared
among the cable's four points by the cubic's weights, so that it hardly matters where among them it acts.

Such a cubic cuts the corners of its control points. So those stand outside the cable's bends, by as much as gives the
curve the length of the segments.
"""

from __future__ import annotations

from sim_backend.dynamics.cable_records import SHORT
from sim_backend.dynamics.cables.curves import Curve, place_on
from sim_backend.dynamics.cables.rod import node_of
from sim_backend.dynamics.constraints.rows import add_node
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, dot, plus, scale, stacked, sub

_INSET = 0.42
"""A curve's ends lie inside the bend by this share of their leans, which is the variance of its weights.

With this one, a taut string gives way as far to a load that is at a point as to one between two. With any other, a
cable that runs through a pinch is drawn to one or the other, and its tension ripples.
"""
_OUTSET, _OUTSET_GROWTH, _MOST_OUTSET = 0.3367, 0.17, 0.376
"""Control points stand out by half the first share of a point's second difference.

That share grows by the second times the square of the turn at a point, up to the third. The curve is then as long as
the segments, within 0.01%, up to the half a radian by which they turn in a tight knot.
"""


@inlined
def is_arched(s: Tables, p: Row) -> bool:
    """Whether a segment is short enough for its curve to take the shape of a knot."""
    return bool(p.length <= SHORT * p.radius and not s.cables[p.cable].wire)


@inlined
def has_curve(s: Tables, p: Row) -> bool:
    """A flat segment has a curve however long it is, since its edges would otherwise have steps."""
    return not p.round or is_arched(s, p)


@inlined
def leaning_of(s: Tables, segment: int) -> Quat:
    """Return the weights in the first lean of the chord before and of the segment's own, and the same for the last."""
    p = s.points[segment]
    if not has_curve(s, p):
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
def _kink(before: Vec3, here: Vec3, after: Vec3, behind: float, ahead: float) -> Vec3:
    """Return the slope up to a point less that on from it, which points out of the bend."""
    return plus(scale(sub(here, before), 1 / behind), sub(here, after), 1 / ahead)


@kernel
def set_control_points(s: Tables, cable: Row) -> None:
    """Set a cable's control points, and their planned motion.

    A bend is measured over two segments each way. That is blind to a zigzag, which must not reach the curve.
    """
    last = cable.first + cable.points - 1
    for index in range(cable.first, last + 1):
        p = s.points[index]
        p.control, p.planned_control = p.x, p.planned
        if cable.first < index < last and has_curve(s, p) and has_curve(s, s.points[index - 1]):
            before, after = s.points[max(index - 2, cable.first)], s.points[min(index + 2, last)]
            behind, ahead = p.place - before.place, after.place - p.place
            lengths, kink = p.length * s.points[index - 1].length, _kink(before.x, p.x, after.x, behind, ahead)
            turn_squared = 4 * lengths * dot(kink, kink) / (behind + ahead) ** 2
            outset = min(_OUTSET + _OUTSET_GROWTH * turn_squared, _MOST_OUTSET) * lengths / (behind + ahead)
            p.control = plus(p.x, kink, outset)
            p.planned_control = plus(p.planned, _kink(before.planned, p.planned, after.planned, behind, ahead), outset)


@kernel
def curve_of(s: Tables, segment: int) -> Curve:
    """Return a segment's curve at the start of the substep. That of a long round one, or a wire's, is its chord."""
    leaning, start, end = leaning_of(s, segment), s.points[segment], s.points[segment + 1]
    before, after = s.points[segment - (leaning[0] > 0)], s.points[segment + 1 + (leaning[2] > 0)]
    return _through(leaning, before.control, start.control, end.control, after.control)


@kernel
def planned_change(s: Tables, segment: int) -> Curve:
    """Return what the planned motion adds to a segment's curve."""
    leaning, start, end = leaning_of(s, segment), s.points[segment], s.points[segment + 1]
    before, after = s.points[segment - (leaning[0] > 0)], s.points[segment + 1 + (leaning[2] > 0)]
    return _through(leaning, before.planned_control, start.planned_control, end.planned_control, after.planned_control)


@kernel
def measured_place(s: Tables, segment: int, share: float) -> Vec3:
    """Return the place whose motion `add_arch` measures. It is on the cubic of the points, a hair inside the curve."""
    leaning, start, end = leaning_of(s, segment), s.points[segment], s.points[segment + 1]
    before, after = s.points[segment - (leaning[0] > 0)], s.points[segment + 1 + (leaning[2] > 0)]
    return place_on(_through(leaning, before.x, start.x, end.x, after.x), share)


@kernel
def add_arch(s: Tables, row: Row, segment: int, share: float, direction: Vec3) -> None:
    """Let a row that measures a place on a segment's chord along `direction` measure that place on its curve."""
    (a, b, c, d), onward = leaning_of(s, segment), share * share * (3 - 2 * share)
    near, far = share * (1 - share) ** 2 - _INSET * (1 - onward), share * share * (1 - share) - _INSET * onward
    weights, node = (-near * a, near * (a + b) - far * d, far * (c + d) - near * b, -far * c), node_of(s, segment)
    for k in range(4):
        if weights[k]:
            add_node(row, node - 1 + k, stacked(scale(direction, weights[k]), ZERO), s.points[segment].mass)
