"""Where a taut wire turns round a sharp edge or a bar, points ride on that, and rope runs through those points.

Points that went round one by one would each catch. A rider is an eye that can slide along its edge and lift off it. It
starts and stops riding between steps. `edge_rows.py` holds it within a step.
"""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping
from sim_backend.collision.records import CAPSULE, CYLINDER, HULL, PLANE
from sim_backend.collision.segments import nearest_point
from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.wires.masses import is_riding, stop_flowing
from sim_backend.dynamics.wires.resolution import is_inner, riding_guard
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    cross,
    dot,
    inverse,
    norm,
    normalised,
    plus,
    product,
    rotated,
    scale,
    sub,
)

_CLOSEST = 1.1
"""Two riders on one edge are at least this many radii apart."""
_LEAST_TURN = 0.3
"""A point starts to ride where the wire turns by this, in radians. This and the next are halved for one that rides.

On a bar it is less, by the square root of the wire's radius over that of its bend.
"""
LEAST_TENSION = 1.0
"""Its tension must be this many newtons for each kilogram of the wire."""
_REACH, _SEATED = 1.5, 0.8
"""It is within this many radii of the edge, in a direction that has this cosine with the bisector of the turn."""
_TIED = 4.0
"""A wire is tied to a bar if a node holds it within this many radii of that."""
_NUDGE, _SHARP = 0.05, 0.3
"""At an edge, the nearest point follows a nudge of the first, in radii, along the wire by under the second share."""


@kernel
def seat_riders(s: Tables, wire: Row) -> None:
    """Let the points ride that have come onto an edge, and release those that have left one."""
    for index in range(wire.first + 1, wire.first + wire.points - 1):
        p = s.points[index]
        if p.fixing >= 0:
            continue
        shape = p.edge_shape if p.flows else _pressed_shape(s, index)
        rides = shape >= 0 and _may_ride(s, wire, index) and _is_on_edge(s, wire, index, s.shapes[shape])
        if rides and not _is_wound(s, wire, p, s.shapes[shape].body):
            p.flows, p.edge_shape = 1, shape
        elif is_riding(p):
            stop_flowing(p)


@inlined
def _pressed_shape(s: Tables, index: int) -> int:
    """Return the shape on which the wire presses hardest at or just beside a point, or -1."""
    shape, hardest = -1, 0.0
    for segment in range(index - 1, index + 1):
        p = s.points[segment]
        for at in range(TOUCHES * segment, TOUCHES * segment + p.touches):
            touch = s.touches[at]
            away = p.span * (touch.share if segment == index else 1 - touch.share)
            if touch.other >= 0 and away < p.radius and touch.load > hardest:
                shape, hardest = touch.other, touch.load
    return shape


@inlined
def _may_ride(s: Tables, wire: Row, index: int) -> bool:
    """Whether the wire is taut at a point, with rope to spare on both sides."""
    before, p = s.points[index - 1], s.points[index]
    share = 0.5 if p.flows else 1.0
    for side in range(2):
        beside = index + 2 * side - 1
        is_anchored = not (is_inner(s, wire, beside) or s.points[beside].flows)
        if is_anchored and s.points[min(index, beside)].length < 2 * share * riding_guard(s, p):
            return False
    return bool(min(before.held, p.held) > share * LEAST_TENSION * wire.mass)


@kernel
def _is_on_edge(s: Tables, wire: Row, index: int, shape: Row) -> bool:
    """Whether a point is to ride on an edge of a shape. The points that crowd beside it may share the wire's turn."""
    before, p, after = s.points[index - 1], s.points[index], s.points[index + 1]
    if p.flows:
        return _find_edge(s, p, shape, before.tangent, p.tangent) and not _crowds(s, p, before, before.length, shape)
    earlier = index - 1 - (before.length < 2 * p.radius and is_inner(s, wire, index - 1))
    later = index + (p.length < 2 * p.radius and is_inner(s, wire, index + 1))
    return (
        _find_edge(s, p, shape, s.points[earlier].tangent, s.points[later].tangent)
        or _find_edge(s, p, shape, before.tangent, p.tangent)
    ) and not (_crowds(s, p, before, before.length, shape) or _crowds(s, p, after, p.length, shape))


@inlined
def _is_wound(s: Tables, wire: Row, p: Row, body: int) -> bool:
    """Whether the wire is tied to the bar that has been found for a point. It then goes round with it, as on a drum."""
    for index in range(wire.first_fixing, wire.first_fixing + (wire.fixings if p.edge_radius > 0 else 0)):
        f = s.fixings[index]
        off_axis = norm(across(sub(sub(f.trn, s.bodies[body].centre), p.edge_place), p.edge_axis))
        if f.on and f.body == body and not s.points[f.point].flows and off_axis < p.edge_radius + _TIED * p.radius:
            return True
    return False


@inlined
def _crowds(s: Tables, p: Row, other: Row, apart: float, shape: Row) -> bool:
    """Whether another point, `apart` from this one along the wire, rides too close to it on the same edge."""
    if not is_riding(other) or other.edge_shape < 0 or s.shapes[other.edge_shape].body != shape.body:
        return False
    off_edge = norm(across(sub(other.edge_place, p.edge_place), p.edge_axis))
    return bool(apart < _CLOSEST * p.radius and off_edge < p.radius / 2)


@kernel
def _find_edge(s: Tables, p: Row, shape: Row, arriving: Vec3, leaving: Vec3) -> bool:
    """Whether the wire turns at a point round an edge of a shape. If so, note where the edge runs."""
    body = s.bodies[shape.body]
    back = inverse(product(body.q, shape.rot))
    x = rotated(back, sub(p.x, add(body.x, rotated(body.q, shape.trn))))
    outward, along = rotated(back, normalised(sub(arriving, leaving))), rotated(back, add(arriving, leaving))
    cosine, share = dot(arriving, leaving), 0.5 if p.flows else 1.0
    if (shape.kind == CYLINDER or shape.kind == CAPSULE) and abs(x[2]) < shape.size[2]:
        place, axis, p.edge_radius = (0.0, 0.0, x[2]), (0.0, 0.0, 1.0), shape.size[0]
        found = cosine < math.cos(share * _LEAST_TURN * math.sqrt(p.radius / (p.radius + p.edge_radius)))
    elif shape.kind != PLANE and cosine < math.cos(share * _LEAST_TURN):
        (found, place, axis), p.edge_radius = _sharp_edge(s, shape, x, outward, normalised(along), p.radius), 0.0
    else:
        return False
    p.edge_place, p.edge_axis = add(shape.trn, rotated(shape.rot, place)), rotated(shape.rot, axis)
    distance = norm(sub(x, place))
    seated = dot(sub(x, place), outward) > (0.0 if p.flows else _SEATED * distance)
    return bool(found and seated and distance < p.edge_radius + _REACH * p.radius)


@kernel
def _sharp_edge(s: Tables, shape: Row, x: Vec3, outward: Vec3, along: Vec3, radius: float) -> tuple[bool, Vec3, Vec3]:
    """Return whether a wire at x turns round a sharp edge, the nearest place on that, and its direction.

    All are in the shape's frame. The wire runs `along`, and its turn points `outward`.
    """
    near, room = 0, (4 * radius, 4 * radius, 4 * radius)
    if shape.kind >= HULL:
        near = overlapping(
            s.triangle_boxes, 2 * shape.first_triangle, shape.leaves, sub(x, room), add(x, room), s.near_triangles
        )
    place, nudge = nearest_point(s, shape, near, x), _NUDGE * radius
    for _ in range(3):  # From a face, this leads onto the edge beside it.
        place = nearest_point(s, shape, near, plus(place, outward, radius))
    above, aside, ahead = plus(place, outward, radius), scale(cross(along, outward), nudge), scale(along, nudge)
    sideways = sub(nearest_point(s, shape, near, add(above, aside)), nearest_point(s, shape, near, sub(above, aside)))
    onward = sub(nearest_point(s, shape, near, add(above, ahead)), nearest_point(s, shape, near, sub(above, ahead)))
    axis = normalised(sideways)
    abreast = plus(plus(place, axis, dot(sub(x, place), axis)), across(outward, axis), nudge)
    sharp = norm(across(onward, axis)) < 2 * _SHARP * nudge < norm(sideways)
    return sharp, nearest_point(s, shape, near, abreast), axis
