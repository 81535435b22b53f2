"""The contacts of a cable with itself or with another cable."""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping
from sim_backend.collision.segments import between_segments
from sim_backend.dynamics.cables.segment_rows import add_rope, bend_across, start_tangent
from sim_backend.dynamics.cables.touch_rows import open_touch
from sim_backend.dynamics.cables.wrap_search import ARCH_MARGIN, find_cable_wrap, kink_depth
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    axes_of,
    basis,
    between,
    clip,
    cross,
    dot,
    negated,
    norm,
    normalised,
    rotated,
    scale,
    sub,
)

_IN_LINE = 0.96
"""Two segments of a cable count as one straight bar while the cosine between them is above this."""


@kernel
def may_touch_itself(s: Tables, cable: Row) -> bool:
    """A cable that bends through less than half a turn in all cannot meet itself."""
    total = 0.0
    for index in range(cable.first + 1, cable.first + cable.points - 1):
        now, trial = s.points[index].strain, s.points[index].trial_strain
        total += math.sqrt(max(now[0] ** 2 + now[1] ** 2, trial[0] ** 2 + trial[1] ** 2))
    return total > 2.5


@inlined
def _thickness(p: Row, normal: Vec3) -> float:
    if p.round:
        return float(p.radius)
    x, y, _ = axes_of(p.q)
    return float(p.half[0] * abs(dot(x, normal)) + p.half[1] * abs(dot(y, normal)))


@kernel
def _nearer_beyond(s: Tables, segment: int, share: float, normal: Vec3) -> bool:
    """Whether that place is an end of its segment, past which the cable runs clearly against `normal`."""
    points = s.points
    if share >= 1 and points[segment + 1].length > 0:
        return bool(dot(sub(points[segment + 2].x, points[segment + 1].x), normal) < -0.1 * points[segment + 1].length)
    if share <= 0 and segment > 0 and points[segment - 1].length > 0:
        return bool(dot(sub(points[segment - 1].x, points[segment].x), normal) < -0.1 * points[segment - 1].length)
    return False


@kernel
def touch_cable(s: Tables, cable: Row, other: Row) -> None:
    """Add the contacts of two cables, or of one with itself. Their trees of boxes must have been fitted."""
    for index in range(cable.points - 1 if cable.first != other.first and not (cable.wire or other.wire) else 0):
        box = s.segment_boxes[cable.first_box + cable.leaves + index]
        for hit in range(overlapping(s.segment_boxes, other.first_box, other.leaves, box.low, box.high, s.hits)):
            find_cable_wrap(s, cable.first + index, other.first + s.hits[hit])
            find_cable_wrap(s, other.first + s.hits[hit], cable.first + index)
    for index in range(cable.points - 1):
        box = s.segment_boxes[cable.first_box + cable.leaves + index]
        for hit in range(overlapping(s.segment_boxes, other.first_box, other.leaves, box.low, box.high, s.hits)):
            if cable.first != other.first or s.hits[hit] > index + 1:
                _meet(s, cable.first + index, other.first + s.hits[hit])


@inlined
def _wraps_near(s: Tables, segment: int, other: int) -> bool:
    """Whether a segment wraps another cable at or beside a segment. `touch_support` then makes their contacts."""
    p, o = s.points[segment], s.points[other]
    if s.cables[p.cable].wire or p.wrap < 0 or s.wraps[p.wrap].support >= 0:
        return False
    support = s.points[-1 - s.wraps[p.wrap].support]
    beside = support.cable == o.cable and abs(support.place - o.place) < o.length + 2 * (p.length + o.radius)
    return bool(beside and dot(start_tangent(s, other), start_tangent(s, -1 - s.wraps[p.wrap].support)) > _IN_LINE)


@kernel
def touch_support(s: Tables, wrap: Row) -> None:
    """Add the contacts of a segment with the cable that it wraps: at its first point, and far down in its bow."""
    mine, theirs = wrap.segment, -1 - wrap.support
    p, n, o = s.points[mine], s.points[mine + 1], s.points[theirs]
    axis, outward, apart = rotated(o.q, wrap.direction), rotated(o.q, wrap.outward), p.radius + o.radius
    for key in range(1, 2 if n.length > 0 else 3):  # The next segment answers for the point that the two share.
        spoke = across(sub(p.x if key == 1 else n.x, o.x), axis)
        _open(s, mine, theirs, key, key - 1.0, normalised(spoke), norm(spoke) - apart)
    edge = across(sub(n.x, p.x), axis)
    share = dot(sub(o.x, p.x), edge) / dot(edge, edge)
    if 0 < share < 1:
        arch = dot(bend_across(s, mine), outward) * share * (1 - share) * p.length / 4
        leeway = ARCH_MARGIN * kink_depth(s, mine) * arch + apart - wrap.radius
        _open(s, mine, theirs, 3, share, outward, dot(sub(p.x, o.x), outward) - apart + leeway)


@kernel
def _open(s: Tables, mine: int, theirs: int, key: int, share: float, normal: Vec3, gap: float) -> None:
    """Add a contact between a place on one segment and the place on another that is nearest to it."""
    p, o = s.points[mine], s.points[theirs]
    along = dot(sub(between(p.x, s.points[mine + 1].x, share), o.x), start_tangent(s, theirs))
    touch = open_touch(s, mine, -1 - theirs, key, basis(normal), gap)
    touch.share, touch.gap = share, gap
    near, far, abreast = _thickness(p, normal), _thickness(o, normal), clip(along / o.start_span, 0.0, 1.0)
    for at in range(touch.row, touch.row + 3):
        row = s.rows[at]
        add_rope(s, row, mine, share, row.direction, scale(cross(p.tangent, normal), -near))
        add_rope(s, row, theirs, abreast, negated(row.direction), scale(cross(o.tangent, normal), far))


@kernel
def _meet(s: Tables, mine: int, theirs: int) -> None:
    p, n, o, m = s.points[mine], s.points[mine + 1], s.points[theirs], s.points[theirs + 1]
    same = o.cable == p.cable
    if p.arc or o.arc or _wraps_near(s, mine, theirs) or _wraps_near(s, theirs, mine):
        return
    if same and o.place - n.place < 1.5 * (p.radius + o.radius):
        return
    a, b = between_segments(p.x, n.x, o.x, m.x)
    away = sub(between(p.x, n.x, a), between(o.x, m.x, b))
    distance = norm(away)
    if same and distance > 0.9 * (o.place - n.place):
        return
    if p.clear_a >= 0 and p.clear_a == o.clear_a and distance < 0.9 * (p.radius + o.radius):
        return  # Both run into the same body's fixings.
    if distance < 1e-9 * p.radius:
        away = cross(p.tangent, o.tangent)
        away = away if norm(away) > 1e-6 else basis(p.tangent)[1]
    normal = normalised(away)
    near, far = _thickness(p, normal), _thickness(o, normal)
    gap = distance - near - far
    planned = gap + dot(sub(between(p.planned, n.planned, a), between(o.planned, m.planned, b)), normal)
    if min(gap, planned) > max(p.slack, n.slack) + max(o.slack, m.slack):
        return
    # A neighbour that is nearer speaks for it. Its own slanting plane would only trip a cable that slides by.
    if planned > -0.25 * (near + far) and (
        _nearer_beyond(s, mine, a, normal) or _nearer_beyond(s, theirs, b, negated(normal))
    ):
        return
    _open(s, mine, theirs, 0, a, normal, gap)
