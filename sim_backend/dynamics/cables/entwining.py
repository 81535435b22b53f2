"""Finding where cables are twisted or knotted together with segments that are too long for that.

No peg can stand for either cable there, and so `cabling/division.py` divides their segments. That changes their shape,
which would jolt a load. So a twist or a knot is found by how far the cables wind round each other, while it is loose.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import KINKED
from sim_backend.dynamics.cables.centre_line import is_arched
from sim_backend.dynamics.cables.clasp_search import are_clasped
from sim_backend.dynamics.cables.rod import is_taut
from sim_backend.dynamics.cables.segment_rows import bend_across
from sim_backend.dynamics.cables.touch_keys import is_nearest, is_on_curve
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import cross, dot, negated, norm, normalised, sub

_BENT, _FLAT_BENT = 0.02, 0.07
"""A cable is bent round another if its curvature towards that is more than the first over its own radius.

A flat one touches with its curve, which is smooth up to the second over its half thickness.
"""
_RIDDEN, _TIGHTEST_LAYER = 0.09, 0.14
"""Cables lie smoothly in layers on a drum if the lower is curved from the upper by less than the first, and neither by
the second in any direction. If not, the upper bumps over the lower."""
_WOUND, _REACH = 1.2, 40.0
"""Cables are entwined if they wind round each other by the first, in turns, within the second, in radii, of a contact.

Two that only cross wind by half a turn, two in a clasp by one, and an overhand knot by one and a half.
"""
_MOST_SEGMENTS = 12
"""The winding is measured over about this many chords each way from the contact."""
_LASTING = 0.05
"""They are also entwined if one has been taut round the other for this many seconds, with no wrap to stand for it."""
_TIGHT, _GRIP = 0.35, 0.04
"""In a pinch, a cable turns by the first at a point, in radians, and has a friction of the second times its tension."""
_DRAGGED = 6.0
"""A cable may slip this many radii through a pinch before it is divided finely."""


@inlined
def _bend_towards(s: Tables, segment: int, inward: Vec3) -> float:
    """Return a segment's curvature in a direction, times its radius."""
    p = s.points[segment]
    return float(-dot(bend_across(s, segment), inward) * p.radius / (2 * p.length))


@inlined
def _bend(s: Tables, segment: int) -> float:
    """Return a segment's whole curvature, times its radius."""
    return _bend_towards(s, segment, negated(normalised(bend_across(s, segment))))


@inlined
def _is_flat(s: Tables, touch: Row) -> bool:
    """Whether either of the two cables in a contact is flat there."""
    return not (s.points[touch.segment].round and s.points[-1 - touch.other].round)


@inlined
def _is_bent(s: Tables, segment: int, bend: float) -> bool:
    return bend > (_BENT if s.points[segment].round else _FLAT_BENT)


@inlined
def _solid_angle(a: Vec3, b: Vec3, c: Vec3) -> float:
    """Return the signed area of the triangle between three unit vectors, on the unit sphere."""
    return 2 * math.atan2(dot(a, cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))


@inlined
def _stretch(s: Tables, segment: int) -> tuple[int, int, int]:
    """Return the first and the last point within reach of a segment, and how many segments a chord should span."""
    p, cable = s.points[segment], s.cables[s.points[segment].cable]
    first, last = segment, segment + 1
    while first > cable.first and p.place - s.points[first].place < _REACH * p.radius:
        first -= 1
    while last < cable.first + cable.points - 1 and s.points[last].place - p.place < _REACH * p.radius:
        last += 1
    return first, last, 1 + (last - first) // (2 * _MOST_SEGMENTS + 1)


@kernel
def _winding(s: Tables, earlier: int, later: int) -> float:
    """Return Gauss's linking integral, in turns, of the cables near two segments."""
    (first, last, stride), (other_first, other_last, other_stride) = _stretch(s, earlier), _stretch(s, later)
    if last >= other_first:
        last, other_first = (earlier + later) // 2, (earlier + later) // 2 + 1
    total = 0.0
    for one in range(first, last, stride):
        start, end = s.points[one].x, s.points[min(one + stride, last)].x
        for two in range(other_first, other_last, other_stride):
            other_start, other_end = s.points[two].x, s.points[min(two + other_stride, other_last)].x
            a, b = normalised(sub(other_start, start)), normalised(sub(other_start, end))
            c, d = normalised(sub(other_end, end)), normalised(sub(other_end, start))
            total += _solid_angle(a, b, c) + _solid_angle(a, c, d)
    return abs(total) / (4 * math.pi)


@kernel
def _wrapping(s: Tables, touch: Row) -> float:
    """Return how much two cables near long segments are bent round each other, or one over the other, at a contact."""
    if not (is_nearest(touch.other, touch.key) and touch.load > 0):
        return 0.0
    mine, theirs = touch.segment, -1 - touch.other
    if not (s.points[mine].near_long or s.points[theirs].near_long) or are_clasped(s, mine, theirs):
        return 0.0
    if s.cables[s.points[mine].cable].wire or s.cables[s.points[theirs].cable].wire:
        return 0.0
    one, two = -_bend_towards(s, mine, touch.normal), _bend_towards(s, theirs, touch.normal)
    if _is_flat(s, touch):
        return abs(one) + abs(two) if _is_bent(s, mine, one) or _is_bent(s, theirs, two) else 0.0
    layered = -_RIDDEN < min(one, two) <= -_BENT / 2 and max(_bend(s, mine), _bend(s, theirs)) < _TIGHTEST_LAYER
    return abs(one) + abs(two) if max(one, two) > _BENT and not layered else 0.0


@inlined
def _is_taut(s: Tables, segment: int) -> bool:
    p = s.points[segment]
    return is_taut(s.cables[p.cable], p.pull[0])


@inlined
def _may_halve(s: Tables, touch: Row, segment: int) -> bool:
    """Whether a segment that could be divided is taut, and bears a contact on its curve."""
    p = s.points[segment]
    on_curve = is_on_curve(touch.other, touch.key) or (touch.other < 0 and p.entwined)
    return bool(on_curve and p.halvable and touch.load > 0 and _is_taut(s, segment))


@inlined
def _ask_for_division(s: Tables, one: int, two: int, finely: bool) -> None:
    control = s.control[0]
    control.entwined, control.entwined_with, control.entwined_finely = one, two, finely


@kernel
def _find_pinches(s: Tables, first_cable: Row) -> None:
    """Ask for the segments to be halved where even a curve is too coarse.

    That is where it is kinked, as on an edge, and where it keeps being dragged through a pinch, whose friction would
    otherwise ripple as its points went by.
    """
    control, fastest, dragged, against = s.control[0], 0.0, -1, -1
    for index in range(2 * control.touches):
        touch = s.found_touches[index // 2]
        other = -1 - touch.other if touch.other < 0 else touch.segment
        segment, other = (other, touch.segment) if index % 2 else (touch.segment, other)
        if (index % 2 and touch.other >= 0) or not _may_halve(s, touch, segment):
            continue
        p = s.points[segment]
        turn, slip = math.sqrt(p.strain[0] ** 2 + p.strain[1] ** 2), touch.slip / p.outer
        if turn > KINKED:
            _ask_for_division(s, segment, segment, is_arched(s, p))
        if is_arched(s, p) and turn > _TIGHT and norm(touch.friction) > _GRIP * p.pull[0] and slip > fastest:
            fastest, dragged, against = slip, segment, other
    first_cable.dragged += fastest * control.step / control.h
    if first_cable.dragged > _DRAGGED:
        first_cable.dragged = 0.0
        _ask_for_division(s, dragged, against, True)


@kernel
def find_entwining(s: Tables, first_cable: Row) -> None:
    """Note in `control` the contact of an island that most needs shorter segments, if any does.

    Call this at the end of the island's step. Its first cable keeps the time.
    """
    control, tightest, tightest_taut, most, most_taut = s.control[0], -1, -1, 0.0, 0.0
    for index in range(control.touches):
        touch = s.found_touches[index]
        wrapping = _wrapping(s, touch)
        if wrapping > most:
            tightest, most = index, wrapping
        if wrapping > most_taut and (_is_taut(s, touch.segment) or _is_taut(s, -1 - touch.other)):
            tightest_taut, most_taut = index, wrapping
    first_cable.catching = first_cable.catching + control.step if tightest_taut >= 0 else 0.0
    if tightest >= 0:
        # No wrap will come to stand for a flat cable, and so there is nothing to wait for.
        due = tightest_taut >= 0 and (first_cable.catching > _LASTING or _is_flat(s, s.found_touches[tightest_taut]))
        touch = s.found_touches[tightest_taut if due else tightest]
        earlier, later = min(touch.segment, -1 - touch.other), max(touch.segment, -1 - touch.other)
        if due or _winding(s, earlier, later) > _WOUND:
            _ask_for_division(s, earlier, later, False)
    _find_pinches(s, first_cable)
