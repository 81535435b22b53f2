"""The contacts of a segment with the peg that stands for a cable which it wraps."""

from __future__ import annotations

from sim_backend.collision.segments import share_abreast
from sim_backend.dynamics.cables.clasp_search import meets_peg
from sim_backend.dynamics.cables.clasps import add_tie, peg_of
from sim_backend.dynamics.cables.rod import velocity_of
from sim_backend.dynamics.cables.segment_rows import add_place, add_turn, bend_across, start_tangent
from sim_backend.dynamics.cables.touch_rows import open_touch
from sim_backend.dynamics.cables.wrap_search import ARCH_MARGIN, clearance, kink_depth
from sim_backend.dynamics.constraints.rows import add_node
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    basis,
    between,
    clip,
    cross,
    dot,
    negated,
    norm,
    normalised,
    plus,
    rotated,
    scale,
    stacked,
    sub,
)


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
    share, outward = share_abreast(p.x, n.x, centre, axis), normalised(cross(sub(n.x, p.x), axis))
    height = dot(sub(p.x, centre), outward)
    if 0 < share < 1 and height > -dot(p.lift, outward):
        arch = max(dot(bend_across(s, mine), outward), 0.0) * share * (1 - share) * p.length / 4
        leeway = ARCH_MARGIN * kink_depth(s, mine) * arch + clearance(p, apart)
        _open(s, mine, theirs, clasp, 3, share, outward, height - apart + leeway)


@kernel
def _open(s: Tables, mine: int, theirs: int, clasp: int, key: int, share: float, normal: Vec3, gap: float) -> Row:
    """Add a contact between a place on a segment and a clasp's node, or else the nearest place on another segment.

    As on a shape, it acts on the first's centre line, but for the couple that rolls it.
    """
    p, o, along = s.points[mine], s.points[theirs], start_tangent(s, mine)
    touch = open_touch(s, mine, -1 - theirs, key, basis(normal), gap)
    touch.share, touch.gap, touch.clasp = share, gap, clasp
    place, rim = between(p.x, s.points[mine + 1].x, share), scale(cross(along, normal), -p.rounding)
    abreast = clip(dot(sub(place, o.x), start_tangent(s, theirs)) / o.start_span, 0.0, 1.0)
    lever = sub(place, between(o.x, s.points[theirs + 1].x, abreast))
    for at in range(touch.row, touch.row + 3):
        row = s.rows[at]
        add_place(s, row, mine, share, row.direction, rim)
        if clasp >= 0:
            add_node(row, s.clasps[clasp].node, stacked(negated(row.direction), ZERO), o.mass)
        else:
            add_place(s, row, theirs, abreast, negated(row.direction), ZERO)
            add_turn(s, row, theirs, plus(cross(row.direction, lever), along, -dot(rim, row.direction)), o.mass)
    return touch
