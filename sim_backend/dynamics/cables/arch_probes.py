"""Where the curve of a short segment stands towards a shape that a knot or a twist presses it on.

A cable that is pinched so is bent towards the shape here and away from it there. Wraps and chords would hand it to and
fro, and it would knock at each change. So all its short segments then touch that body as they touch each other.
They do so from the start on a body that the cable is fixed to, which may be a drum. A later change would stretch the
turns that friction holds there.

A curve is probed at the ends of a few spans, and at the nearest place within each. So it finds each of several edges,
and a new nearest place is never much nearer than a probe that was there before.
"""

from __future__ import annotations

import math

from sim_backend.collision.segments import between_segments, nearest_point, probe_segment
from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.cables.curves import Curve, heading, nearest_shares, place_on, straight
from sim_backend.dynamics.cables.rod import is_taut
from sim_backend.dynamics.cables.touch_keys import ON_CURVE, ON_SPAN, SPANS, is_on_curve, span_key
from sim_backend.dynamics.cables.touch_rows import DENT
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, between, clip, dot, norm, normalised, sub

_SINKING, _CHORD_SINKING = 0.003, 0.4
"""A span's end may sink in by the first, in radii, so that it leaves the load to a nearest place beside it. The chord
may by the second, and only guards against a sudden swing."""
_HALVINGS = 3


@kernel
def touches_with_curves(s: Tables, cable: Row, body: int) -> bool:
    """Whether a cable is taut and fixed to a body, or was pinched on it and has borne on it ever since."""
    anchors = cable.fixings - 1 if is_taut(cable, cable.peak_tension) else 0
    for index in range(cable.first_fixing + 1, cable.first_fixing + 1 + anchors):
        if s.fixings[index].body == body and not s.fixings[index].slides:
            return True
    for segment in range(cable.first, cable.first + cable.points - 1 if cable.entwined else 0):
        for index in range(TOUCHES * segment, TOUCHES * segment + s.points[segment].touches):
            touch = s.touches[index]
            if touch.body == body and (s.points[segment].entwined or is_on_curve(touch.other, touch.key)):
                return True
    return False


@kernel
def _slope(s: Tables, shape: Row, near: int, curve: Curve, share: float) -> tuple[float, Vec3]:
    """Return how a curve's distance from a shape grows along it, and the way from the shape to that place."""
    place = place_on(curve, share)
    away = sub(place, nearest_point(s, shape, near, place))
    return dot(heading(curve, share), normalised(away)), away


@inlined
def _nearest_share(
    s: Tables, shape: Row, near: int, curve: Curve, low: float, high: float, falling: float, rising: float
) -> float:
    for _ in range(_HALVINGS):
        slope = _slope(s, shape, near, curve, (low + high) / 2)[0]
        if slope < 0:
            low, falling = (low + high) / 2, slope
        else:
            high, rising = (low + high) / 2, slope
    return low + (high - low) * falling / (falling - rising)


@kernel
def _nearest_edge(s: Tables, shape: Row, near: int, curve: Curve, low: float, high: float, reach: float) -> float:
    """Return the share at which a span of a curve crosses the nearest edge of a mesh within reach, or else -1.

    The facets of a drum may be narrower than a span, and the slopes at its ends then tell nothing.
    """
    start, end, found, least = place_on(curve, low), place_on(curve, high), -1.0, reach
    for index in range(3 * near):
        corners = s.triangles[shape.first_triangle + s.near_triangles[index // 3]].corners
        one, two = corners[index % 3], corners[(index + 1) % 3]
        share, along = between_segments(start, end, one, two)
        if norm(sub(between(start, end, share), between(one, two, along))) < least:
            share, along = nearest_shares(curve, straight(one, two), low + share * (high - low), along)
            distance = norm(sub(place_on(curve, share), between(one, two, along)))
            if low < share < high and distance < least:
                found, least = share, distance
    return found


@inlined
def _list(s: Tables, count: int, key: int, share: float, away: Vec3) -> int:
    probe = s.probes[count]
    probe.share, probe.distance, probe.normal, probe.key = share, norm(away), normalised(away), key
    return count + 1


@kernel
def probe_arch(s: Tables, radius: float, shape: Row, near: int, curve: Curve) -> int:
    """List the probes of a curve, given in the shape's frame, and of its chord. Return how many there are."""
    count, nearest = probe_segment(s, shape, near, curve[0], add(curve[0], curve[1])), math.inf
    for which in range(count):
        s.probes[which].key += ON_CURVE
        nearest = min(nearest, s.probes[which].distance)
    if not radius / 4 < nearest < 2 * radius:
        return count
    falling, before = _slope(s, shape, near, curve, 0.0)
    for span in range(SPANS):
        low, high = span / SPANS, (span + 1) / SPANS
        rising, away = _slope(s, shape, near, curve, high)
        if span + 1 < SPANS:
            count = _list(s, count, span_key(span) + 1, high, away)
        if falling < 0 <= rising:
            share = _nearest_share(s, shape, near, curve, low, high, falling, rising)
        else:
            share = _nearest_edge(s, shape, near, curve, low, high, norm(away) + radius / 4)
        if share >= 0:
            count = _list(s, count, span_key(span), share, _slope(s, shape, near, curve, share)[1])
            s.probes[count - 1].beside = max(norm(before), norm(away))
        falling, before = rising, away
    return count


@inlined
def sinking(probe: Row, radius: float) -> float:
    """Return how far one of those probes may sink in before it bears load.

    Where a whole span lies on a shape, its nearest place hops about. So that bears only what both its ends leave.
    """
    if probe.key % 3 < 2:
        return _SINKING * radius
    if probe.key < ON_SPAN:
        return _CHORD_SINKING * radius
    return clip(radius - probe.beside, 0.0, DENT * radius)
