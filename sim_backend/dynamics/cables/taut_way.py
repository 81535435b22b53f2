"""The shortest way between a segment's two points round the pegs of its wrap.

Seen along the pegs, it is a leg to the first that it touches, the stretches and arcs from peg to peg, and a leg from
the last. Unrolled, it is a straight line, which also rises along the pegs.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.rod import node_of, velocity_of
from sim_backend.dynamics.cables.supports import support_frame
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import across, clip, cross, dot, inverse, norm, plus, rotated, scale, sub


@inlined
def _side(wrap: Row, peg: int) -> Vec3:
    """Return the line from a peg to the next."""
    return across(sub(wrap.pegs[peg + 1], wrap.pegs[peg]), wrap.direction)


@kernel
def nearest_side(wrap: Row, point: Vec3) -> tuple[float, float]:
    """Return a point's distance from the line of the pegs, and the nearest place on that, counted in pegs."""
    least, place = norm(across(sub(point, wrap.pegs[0]), wrap.direction)), 0.0
    for peg in range(wrap.count - 1):
        side, spoke = _side(wrap, peg), across(sub(point, wrap.pegs[peg]), wrap.direction)
        share = clip(dot(spoke, side) / dot(side, side), 0.0, 1.0)
        distance = norm(plus(spoke, side, -share))
        if distance < least:
            least, place = distance, peg + share
    return least, place


@inlined
def _sees_side(wrap: Row, point: Vec3, peg: int) -> bool:
    side = _side(wrap, peg)
    return bool(dot(sub(point, wrap.pegs[peg]), cross(side, wrap.direction)) > wrap.radius * norm(side))


@kernel
def _leg(wrap: Row, point: Vec3, forwards: bool) -> tuple[int, float, Vec3]:
    """Return the peg that the tangent from a point touches, the tangent's length, and the normal there."""
    place = nearest_side(wrap, point)[1] if wrap.count > 1 else 0.0
    peg = int(math.ceil(place) if forwards else place)
    while forwards and peg < wrap.count - 1 and _sees_side(wrap, point, peg):
        peg += 1
    while not forwards and peg > 0 and _sees_side(wrap, point, peg - 1):
        peg -= 1
    spoke = across(sub(point, wrap.pegs[peg]), wrap.direction)
    reach = norm(spoke)
    leg = math.sqrt(max(reach * reach - wrap.radius**2, 0.0))
    normal = plus(scale(spoke, min(wrap.radius, reach)), cross(wrap.direction, spoke), leg if forwards else -leg)
    return peg, leg, scale(normal, 1 / (reach * reach))


@inlined
def _bearing(wrap: Row, normal: Vec3) -> float:
    return math.atan2(dot(cross(wrap.outward, normal), wrap.direction), dot(wrap.outward, normal))


@kernel
def trace(s: Tables, wrap: Row, at_trial: bool) -> float:
    """Find the way at the start of the substep or in the trial, and return by how much it exceeds the chord."""
    (origin, rot), h, node = (
        support_frame(s, wrap, at_trial),
        s.control[0].h * at_trial,
        node_of(s, wrap.segment),
    )
    start = sub(plus(s.points[wrap.segment].x, velocity_of(s.velocity, node), h), origin)
    end = sub(plus(s.points[wrap.segment + 1].x, velocity_of(s.velocity, node + 1), h), origin)
    first, first_leg, first_normal = _leg(wrap, rotated(inverse(rot), start), True)
    last, last_leg, last_normal = _leg(wrap, rotated(inverse(rot), end), False)
    arc, edge = _bearing(wrap, last_normal) - _bearing(wrap, first_normal), sub(end, start)
    wrap.levers[0], wrap.centres[0], wrap.normals[0] = start, rotated(rot, wrap.pegs[first]), rotated(rot, first_normal)
    wrap.levers[1], wrap.centres[1], wrap.normals[1] = end, rotated(rot, wrap.pegs[last]), rotated(rot, last_normal)
    wrap.axis, wrap.legs, wrap.taut = rotated(rot, wrap.direction), (first_leg, last_leg), first <= last and arc > 0
    wrap.span = wrap.length = norm(edge)
    wrap.chord = wrap.tangents[0] = wrap.tangents[1] = scale(edge, 1 / wrap.span)
    if not wrap.taut:
        return 0.0
    round_them, rise = first_leg + wrap.radius * arc + last_leg, dot(edge, wrap.axis)
    for peg in range(first, last):
        round_them += norm(_side(wrap, peg))
    wrap.length = math.sqrt(round_them * round_them + rise * rise)
    for which in range(2):
        heading = plus(scale(cross(wrap.axis, wrap.normals[which]), round_them), wrap.axis, rise)
        wrap.tangents[which] = scale(heading, 1 / wrap.length)
    return float(wrap.length - wrap.span)
