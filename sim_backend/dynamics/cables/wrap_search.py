"""Finding the shape that a segment is bent round, for `wraps.py`."""

from __future__ import annotations

import math

from sim_backend.collision.roundings import fit_rounding
from sim_backend.dynamics.cables.rod import kink_resistance
from sim_backend.dynamics.cables.segment_rows import bend_across
from sim_backend.dynamics.cables.taut_way import nearest_side
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, between, clip, dot, inverse, norm, product, rotated, sub

_SLIGHT_BEND = 0.05
"""A segment whose two ends bend by less than this together, in radians, loses too little by being straight."""
_ASKEW = 0.5
"""This is the greatest sine between the bend and the normal. In a groove the two differ, and no one side is wrapped."""
OVERHANG = 0.15
"""The surface is looked at this share of a segment beyond each end, and as much further as the segment may run."""
_CLEARANCE, _THICKNESS_CLEARANCE = 0.002, 0.004
"""The taut way lies beneath the cable's points by these shares of the bend's radius and of the cable's.

The points then bear a little of the load, and so their contacts do not come and go.
"""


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
    back, thin = inverse(product(s.bodies[shape.body].q, shape.rot)), min(p.half)
    bend, lift, beyond = rotated(back, bend), rotated(back, p.lift), OVERHANG + min(travel / p.start_span, 1.0)
    before, after = add(between(start, end, -beyond), lift), add(between(start, end, 1 + beyond), lift)
    if not fit_rounding(s, shape, near, before, after) or fit.distance - thin > slack:
        return 0.0
    radius, askew = fit.mean_radius + thin, abs(dot(bend, fit.axis)) > _ASKEW * norm(bend) and lift == ZERO
    gentle = p.length**2 / (8 * radius) < _CLEARANCE * radius + _THICKNESS_CLEARANCE * thin
    if askew or dot(bend, fit.outward) <= 0 or (gentle and fit.count == 1):
        return 0.0
    tension, angle = max(p.usual_tension, 1e-12), math.asin(min(norm(bend) / 2, 1.0))
    resistance = kink_resistance(p, tension, angle)
    if p.wrap < 0 or fit.distance < s.wraps[p.wrap].distance:
        # A cable that follows the surface is bent by it anyway. Only one that is straighter is kinked at one place.
        pointed = clip(2 - 2 * angle * radius / p.length, 0.0, 1.0)
        _note_wrap(s, segment, index).stiffening = fade * pointed * (resistance - tension)
    return 2 * fade * (1 + tension / resistance)


@kernel
def _note_wrap(s: Tables, segment: int, index: int) -> Row:
    """Make the rounding that has just been fitted a segment's wrap."""
    control, p, shape, fit = s.control[0], s.points[segment], s.shapes[index], s.roundings[0]
    if p.wrap < 0:
        p.wrap, control.wraps = control.wraps, control.wraps + 1
    wrap, body, thin = s.wraps[p.wrap], s.bodies[shape.body], min(p.half)
    wrap.segment, wrap.shape, wrap.distance, wrap.count = segment, index, fit.distance, fit.count
    wrap.direction, wrap.outward = rotated(shape.rot, fit.axis), rotated(shape.rot, fit.outward)
    for peg in range(fit.count):
        wrap.pegs[peg] = add(shape.trn, rotated(shape.rot, fit.pegs[peg]))
    clearance = _CLEARANCE * (fit.radius + thin) + _THICKNESS_CLEARANCE * thin
    wrap.radius = fit.radius + thin - clearance
    for point in range(segment, segment + 2):  # Where the cable is dented, the way follows its points in.
        distance = nearest_side(wrap, rotated(inverse(body.q), sub(s.points[point].x, body.x)))[0]
        wrap.radius = min(wrap.radius, max(distance - clearance / 2, clearance))
    return wrap
