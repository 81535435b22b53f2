"""The contacts of a segment with the peg that stands for a cable which it wraps."""

from __future__ import annotations

from sim_backend.collision.segments import share_abreast
from sim_backend.dynamics.cables.clasp_search import meets_peg
from sim_backend.dynamics.cables.clasps import add_tie, peg_of
from sim_backend.dynamics.cables.pair_rows import open_between
from sim_backend.dynamics.cables.rod import velocity_of
from sim_backend.dynamics.cables.segment_rows import bend_across, start_tangent
from sim_backend.dynamics.cables.wrap_search import ARCH_MARGIN, clearance, kink_depth
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    between,
    clip,
    cross,
    dot,
    norm,
    normalised,
    rotated,
    scale,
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
            shares = _abreast(s, mine, theirs, key - 1.0)
            touch = open_between(s, mine, theirs, clasp, key, shares, normalised(spoke), norm(spoke) - apart)
            s.rows[touch.row].curve = (norm(add(spoke, motion)) - norm(spoke) - dot(motion, touch.normal)) / h
    share, outward = share_abreast(p.x, n.x, centre, axis), normalised(cross(sub(n.x, p.x), axis))
    height = dot(sub(p.x, centre), outward)
    if 0 < share < 1 and height > -dot(p.lift, outward):
        arch = max(dot(bend_across(s, mine), outward), 0.0) * share * (1 - share) * p.length / 4
        leeway = ARCH_MARGIN * kink_depth(s, mine) * arch + clearance(p, apart)
        open_between(s, mine, theirs, clasp, 3, _abreast(s, mine, theirs, share), outward, height - apart + leeway)


@kernel
def _abreast(s: Tables, mine: int, theirs: int, share: float) -> tuple[float, float]:
    """Return a share of one segment, with that of the nearest place on another."""
    place, o = between(s.points[mine].x, s.points[mine + 1].x, share), s.points[theirs]
    return share, clip(dot(sub(place, o.x), start_tangent(s, theirs)) / o.start_span, 0.0, 1.0)
