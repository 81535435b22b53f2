"""The contacts of a cable with itself or with another cable."""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping
from sim_backend.collision.segments import between_segments
from sim_backend.dynamics.cables.clasp_search import STRAIGHT, are_clasped, find_clasp, meets_peg, resume_clasps
from sim_backend.dynamics.cables.clasps import add_tie, peg_of
from sim_backend.dynamics.cables.rod import velocity_of
from sim_backend.dynamics.cables.segment_rows import add_rope, bend_across, sag, start_tangent
from sim_backend.dynamics.cables.touch_rows import open_touch
from sim_backend.dynamics.cables.wrap_search import ARCH_MARGIN, clearance, find_cable_wrap, kink_depth
from sim_backend.dynamics.constraints.rows import add_node
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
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
    stacked,
    sub,
)

CLASPS, WRAPS, CONTACTS = range(3)
"""These are the stages of a search. Each is taken for all cables before the next, which leaves out what it covers."""
_CORE = 0.6
"""Within a clasp, whose pegs bear the load, this share of the cables' thickness still keeps them from crossing."""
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
def visit_pairs(s: Tables, cable: Row, other: Row, stage: int) -> None:
    """Take one stage of the search for two cables, or for one with itself. Their trees of boxes must be fitted."""
    same = cable.first == other.first
    if stage != CONTACTS and (cable.wire or other.wire or (same and stage == WRAPS)):
        return
    if stage == CLASPS:
        resume_clasps(s, cable, other)
        resume_clasps(s, other, cable)
    for index in range(cable.points - 1):
        mine, box = cable.first + index, s.segment_boxes[cable.first_box + cable.leaves + index]
        if stage == CLASPS and norm(bend_across(s, mine)) < STRAIGHT:
            continue
        for hit in range(overlapping(s.segment_boxes, other.first_box, other.leaves, box.low, box.high, s.hits)):
            theirs = other.first + s.hits[hit]
            if same and theirs <= mine + 1:
                continue
            if stage == CLASPS:
                find_clasp(s, mine, theirs)
            elif stage == WRAPS:
                find_cable_wrap(s, mine, theirs)
                find_cable_wrap(s, theirs, mine)
            else:
                _meet(s, mine, theirs)


@inlined
def _wraps_near(s: Tables, segment: int, other: int) -> bool:
    """Whether a segment wraps another cable at or beside a segment. `touch_support` then makes their contacts."""
    p, o = s.points[segment], s.points[other]
    if s.cables[p.cable].wire or p.wrap < 0 or s.wraps[p.wrap].support >= 0 or s.wraps[p.wrap].clasp >= 0:
        return False
    support = s.points[-1 - s.wraps[p.wrap].support]
    beside = support.cable == o.cable and abs(support.place - o.place) < o.length + 2 * (p.length + o.radius)
    return bool(beside and dot(start_tangent(s, other), start_tangent(s, -1 - s.wraps[p.wrap].support)) > _IN_LINE)


@kernel
def touch_support(s: Tables, wrap: Row) -> None:
    """Add the contacts of a segment with the straight cable that it wraps."""
    o = s.points[-1 - wrap.support]
    _touch_peg(s, wrap.segment, -1 - wrap.support, -1, o.x, rotated(o.q, wrap.direction))


@kernel
def touch_clasp(s: Tables, index: int, side: int) -> None:
    """Add the contacts of one side of a clasp with its peg, and its tie."""
    clasp = s.clasps[index]
    centre, axis, _ = peg_of(s, clasp, side)
    for segment in range(clasp.first[side], clasp.last[side] + 1):
        if meets_peg(s, clasp, side, segment):
            _touch_peg(s, segment, clasp.state.segments[1 - side], index, add(clasp.state.x, centre), axis)
    add_tie(s, clasp, side)


@kernel
def _touch_peg(s: Tables, mine: int, theirs: int, clasp: int, centre: Vec3, axis: Vec3) -> None:
    """Add the contacts of a segment with a peg that stands for another: at its first point, and far down in its bow."""
    p, n, h = s.points[mine], s.points[mine + 1], s.control[0].h
    apart = p.radius + s.points[theirs].radius
    carried = scale(velocity_of(s.velocity, s.clasps[clasp].node), h) if clasp >= 0 else s.points[theirs].planned
    for key in range(1, 2 if n.length > 0 else 3):  # The next segment answers for the point that the two share.
        point = p if key == 1 else n
        spoke, motion = across(sub(point.x, centre), axis), across(sub(point.planned, carried), axis)
        if norm(spoke) - apart < p.length / 2 + norm(motion):
            touch = _open(s, mine, theirs, clasp, key, key - 1.0, normalised(spoke), norm(spoke) - apart)
            s.rows[touch.row].curve = (norm(add(spoke, motion)) - norm(spoke) - dot(motion, touch.normal)) / h
    edge = across(sub(n.x, p.x), axis)
    share, outward = dot(sub(centre, p.x), edge) / (dot(edge, edge) + 1e-300), normalised(cross(edge, axis))
    height = dot(sub(p.x, centre), outward)
    if 0 < share < 1 and height > -dot(p.lift, outward):
        arch = max(dot(bend_across(s, mine), outward), 0.0) * share * (1 - share) * p.length / 4
        leeway = ARCH_MARGIN * kink_depth(s, mine) * arch + clearance(p, apart)
        _open(s, mine, theirs, clasp, 3, share, outward, height - apart + leeway)


@kernel
def _open(s: Tables, mine: int, theirs: int, clasp: int, key: int, share: float, normal: Vec3, gap: float) -> Row:
    """Add a contact between a place on one segment and a clasp's node, or else the nearest place on another segment."""
    p, o = s.points[mine], s.points[theirs]
    along = dot(sub(between(p.x, s.points[mine + 1].x, share), o.x), start_tangent(s, theirs))
    touch = open_touch(s, mine, -1 - theirs, key, basis(normal), gap)
    touch.share, touch.gap, touch.clasp = share, gap, clasp
    near, far, abreast = _thickness(p, normal), _thickness(o, normal), clip(along / o.start_span, 0.0, 1.0)
    for at in range(touch.row, touch.row + 3):
        row = s.rows[at]
        add_rope(s, row, mine, share, row.direction, scale(cross(p.tangent, normal), -near))
        if clasp >= 0:
            add_node(row, s.clasps[clasp].node, stacked(negated(row.direction), ZERO), o.mass)
        else:
            add_rope(s, row, theirs, abreast, negated(row.direction), scale(cross(o.tangent, normal), far))
    return touch


@kernel
def _meet(s: Tables, mine: int, theirs: int) -> None:
    p, n, o, m = s.points[mine], s.points[mine + 1], s.points[theirs], s.points[theirs + 1]
    same = o.cable == p.cable
    if p.arc or o.arc or _wraps_near(s, mine, theirs) or _wraps_near(s, theirs, mine):
        return
    if same and o.place - n.place < 1.5 * (p.radius + o.radius):
        return
    clasped = are_clasped(s, mine, theirs)
    raised, other_raised = (sag(s, mine), sag(s, theirs)) if clasped else (ZERO, ZERO)
    start, end = add(p.x, sub(raised, other_raised)), add(n.x, sub(raised, other_raised))
    a, b = between_segments(start, end, o.x, m.x)
    away = sub(between(start, end, a), between(o.x, m.x, b))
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
    gap = distance - (near + far) * (_CORE if clasped else 1.0)
    planned = gap + dot(sub(between(p.planned, n.planned, a), between(o.planned, m.planned, b)), normal)
    if min(gap, planned) > max(p.slack, n.slack) + max(o.slack, m.slack):
        return
    # A neighbour that is nearer speaks for it. Its own slanting plane would only trip a cable that slides by.
    if planned > -0.25 * (near + far) and (
        _nearer_beyond(s, mine, a, normal) or _nearer_beyond(s, theirs, b, negated(normal))
    ):
        return
    _open(s, mine, theirs, -1, 0, a, normal, gap)
