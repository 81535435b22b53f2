"""Finding the shape or the cable that a segment is bent round, for `wraps.py`."""

from __future__ import annotations

import math

from sim_backend.collision.roundings import fit_rounding
from sim_backend.collision.segments import between_segments, share_abreast
from sim_backend.dynamics.cables.centre_line import is_arched
from sim_backend.dynamics.cables.clasp_search import STRAIGHT, are_clasped, meets_peg
from sim_backend.dynamics.cables.clasps import centres_apart, peg_of
from sim_backend.dynamics.cables.rod import kink_resistance
from sim_backend.dynamics.cables.segment_rows import bend_across, could_fold, start_tangent
from sim_backend.dynamics.cables.supports import support_frame
from sim_backend.dynamics.cables.taut_way import nearest_side
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    between,
    clip,
    cross,
    dot,
    inverse,
    negated,
    norm,
    normalised,
    product,
    rotated,
    sub,
)

_SLIGHT_BEND = 0.05
"""A segment whose two ends bend by less than this together, in radians, loses too little by being straight."""
_CROSSING = 0.8
"""This is the least sine of the angle at which a segment wraps a straight cable, unless it did so before."""
ASKEW = 0.5
"""This is the greatest sine between the bend and the normal. In a groove the two differ, and no one side is wrapped."""
ARCH_MARGIN = 1.25
"""A contact lets a chord sink this many times as far as the cable is thought to stand off it."""
OVERHANG = 0.15
"""The surface is looked at this share of a segment beyond each end, and as much further as the segment may run."""
_CLEARANCE, _THICKNESS_CLEARANCE = 0.002, 0.004
"""The taut way lies beneath the cable's points by these shares of the bend's radius and of the cable's.

The points then bear a little of the load, and so their contacts do not come and go.
"""


@inlined
def clearance(p: Row, bend_radius: float) -> float:
    return float(_CLEARANCE * bend_radius + _THICKNESS_CLEARANCE * p.radius)


@kernel
def find_wrap(
    s: Tables, segment: int, index: int, near: int, start: Vec3, end: Vec3, travel: float, slack: float
) -> float:
    """Note the nearest shape that a segment is bent round. The segment's ends are given in the shape's frame.

    Return how many times deeper than an even arch its chord may cut this shape, or 0 if it is not bent round it.
    """
    p, shape, fit, bend = s.points[segment], s.shapes[index], s.roundings[0], bend_across(s, segment)
    fade = min(norm(bend) / _SLIGHT_BEND - 1, 1.0)
    if fade <= 0:
        return 0.0
    back, thin = inverse(product(s.bodies[shape.body].q, shape.rot)), p.radius
    bend, lift, beyond = rotated(back, bend), rotated(back, p.lift), OVERHANG + min(travel / p.start_span, 1.0)
    before, after = add(between(start, end, -beyond), lift), add(between(start, end, 1 + beyond), lift)
    if not fit_rounding(s, shape, near, before, after) or fit.distance - thin > slack:
        return 0.0
    radius, askew = fit.mean_radius + thin, abs(dot(bend, fit.axis)) > ASKEW * norm(bend) and lift == ZERO
    gentle = p.length**2 / (8 * radius) < clearance(p, radius)
    if could_fold(p, fit.radius if fit.radius > 0 else min(shape.extent)):
        return 0.0
    if askew or dot(bend, fit.outward) <= 0 or (gentle and fit.count == 1):
        return 0.0
    if p.wrap < 0 or fit.distance < s.wraps[p.wrap].distance:
        wrap = claim(s, segment, index, fit.distance, fit.count)
        wrap.direction, wrap.outward = rotated(shape.rot, fit.axis), rotated(shape.rot, fit.outward)
        for peg in range(fit.count):
            wrap.pegs[peg] = add(shape.trn, rotated(shape.rot, fit.pegs[peg]))
        seat_wrap(s, wrap, fit.radius, radius, fade)
    return fade * kink_depth(s, segment)


@kernel
def find_cable_wrap(s: Tables, segment: int, other: int) -> None:
    """Note the nearest segment of another cable that a segment is bent round, if that is far straighter than itself."""
    p, n, o, bend = s.points[segment], s.points[segment + 1], s.points[other], bend_across(s, segment)
    continuing = p.wrap_shape < -1 and abs(-2 - p.wrap_shape - other) <= 1
    fade, leniency = min(norm(bend) / STRAIGHT - 1, 1.0), 2.0 if continuing else 1.0
    if fade <= 0 or not (p.round and o.round) or norm(bend_across(s, other)) > STRAIGHT * leniency:
        return
    if could_fold(p, o.radius) or (is_arched(s, p) and is_arched(s, o)) or are_clasped(s, segment, other):
        return
    chord, axis = start_tangent(s, segment), start_tangent(s, other)
    axis = axis if dot(cross(chord, axis), bend) > 0 else negated(axis)
    outward, start, end = cross(chord, axis), add(p.x, p.lift), add(n.x, p.lift)
    mine, theirs = between_segments(start, end, o.x, s.points[other + 1].x)
    away = sub(between(start, end, mine), between(o.x, s.points[other + 1].x, theirs))
    distance, crosses = norm(away) - o.radius, dot(outward, bend) > _CROSSING / leniency * norm(bend)
    if not crosses or dot(away, outward) <= 0 or distance - p.radius > p.slack + o.slack + norm(p.planned):
        return
    if p.wrap < 0 or distance < s.wraps[p.wrap].distance:
        wrap, back = claim(s, segment, -1 - other, distance, 1), inverse(o.q)
        wrap.pegs[0], wrap.direction, wrap.outward = ZERO, rotated(back, axis), rotated(back, normalised(outward))
        seat_wrap(s, wrap, o.radius, o.radius + p.radius, fade)


@kernel
def find_clasp_wraps(s: Tables, index: int, side: int) -> None:
    """Let the segments of one side of a clasp that are abreast of its peg wrap that."""
    clasp = s.clasps[index]
    (centre, axis, _), other, apart = peg_of(s, clasp, side), clasp.state.segments[1 - side], centres_apart(s, clasp)
    for segment in range(clasp.first[side], clasp.last[side] + 1):
        p, peg = s.points[segment], add(clasp.state.x, centre)
        outward = normalised(cross(start_tangent(s, segment), axis))
        share, height = share_abreast(p.x, s.points[segment + 1].x, peg, axis), dot(sub(p.x, peg), outward)
        beyond, distance = 2 * OVERHANG + min(norm(p.planned) / p.start_span, 1.0), height - s.points[other].radius
        abreast = -beyond < share < 1 + beyond and height > -dot(p.lift, outward)
        if abreast and meets_peg(s, clasp, side, segment) and (p.wrap < 0 or distance < s.wraps[p.wrap].distance):
            wrap = claim(s, segment, -1 - other, distance, 1)
            wrap.clasp, wrap.pegs[0], wrap.direction, wrap.outward = index, centre, axis, outward
            seat_wrap(s, wrap, s.points[other].radius, apart, min(norm(bend_across(s, segment)) / STRAIGHT, 1.0))


@inlined
def _kink(s: Tables, segment: int) -> tuple[float, float, float]:
    """Return a segment's usual tension, the mean bend of its two hinges, and the rod's resistance to a kink there."""
    p = s.points[segment]
    tension, angle = max(p.usual_tension, 1e-12), math.asin(min(norm(bend_across(s, segment)) / 2, 1.0))
    return tension, angle, kink_resistance(p, tension, angle)


@kernel
def kink_depth(s: Tables, segment: int) -> float:
    """Return how many times deeper than an even arch a chord lies beneath an edge: 2 if stiff, and 4 if limp."""
    tension, _, resistance = _kink(s, segment)
    return 2 * (1 + tension / resistance)


@inlined
def claim(s: Tables, segment: int, support: int, distance: float, pegs: int) -> Row:
    """Return a segment's wrap, which now has this support in place of any other."""
    control, p = s.control[0], s.points[segment]
    if p.wrap < 0:
        p.wrap, control.wraps = control.wraps, control.wraps + 1
    wrap = s.wraps[p.wrap]
    wrap.segment, wrap.support, wrap.clasp, wrap.distance, wrap.count = segment, support, -1, distance, pegs
    wrap.groove.on, wrap.groove.centred, wrap.groove.wedging = 0, 0, 1.0
    return wrap


@kernel
def seat_wrap(s: Tables, wrap: Row, peg_radius: float, bend_radius: float, fade: float) -> None:
    """Set the radius of a wrap whose pegs are known, and how much the cable's stiffness resists its bow."""
    p, (origin, rot) = s.points[wrap.segment], support_frame(s, wrap, False)
    beneath = clearance(p, peg_radius + p.radius)
    wrap.radius = peg_radius + p.radius - beneath
    for point in range(wrap.segment, wrap.segment + 2):  # Where the cable is dented, the way follows its points in.
        distance = nearest_side(wrap, rotated(inverse(rot), sub(s.points[point].x, origin)))[0]
        wrap.radius = min(wrap.radius, max(distance - beneath / 2, beneath))
    edges = float(wrap.count)
    if wrap.count > 2:  # The facets of a drum go on beyond the stretch that was looked at.
        edges = max(edges, 2 * p.length * (edges - 1) / norm(sub(wrap.pegs[wrap.count - 1], wrap.pegs[0])))
    wrap.seat = 1 / (peg_radius + p.radius), 1 / bend_radius, edges
    # A cable that follows the surface is bent by it anyway. Only one that is straighter is kinked at one place.
    tension, angle, resistance = _kink(s, wrap.segment)
    wrap.stiffening = fade * clip(2 - 2 * angle * bend_radius / p.length, 0.0, 1.0) * (resistance - tension)
