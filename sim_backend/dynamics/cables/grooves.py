"""Finding the peg that stands for a groove, where no one surface shows the way of the cable's centre line.

A ball of the cable's radius is seated in the groove where the cable bears on it, and is rolled half a segment each way.
The peg is the circle through those three seats. The groove may be a hollow of one mesh, or lie between two shapes.
"""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping
from sim_backend.collision.records import HULL
from sim_backend.collision.segments import probe_point, share_abreast
from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.cables.arch_probes import touches_with_curves
from sim_backend.dynamics.cables.centre_line import is_arched
from sim_backend.dynamics.cables.segment_rows import bend_across, could_fold, passes_through, start_tangent
from sim_backend.dynamics.cables.touch_keys import is_on_curve
from sim_backend.dynamics.cables.wrap_search import ASKEW, claim, seat_wrap
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    between,
    clip,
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

_SLIGHT_BEND = 0.1
"""A segment whose two ends bend by less than this together, in radians, loses too little by being straight."""
_REACH, _ASTRAY = 1.6, 0.6
"""Walls are looked for within the first of the ball's centre. Its seat is within the second of the cable. In radii."""
_LEVEL = 0.1
"""A wall whose normal leans out of the plane of the bend by less than this sine is a floor."""
_STALE, _TILTED = 0.6, 0.05
"""A groove is fitted again once the cable bears this many radii from its seat, or has tilted by this angle."""
_FLAT = 0.01
"""A groove that turns by less than this between the seats, in radians, counts as straight."""
_SEATED, _MOST_DROPS = 0.01, 8
"""A ball is seated once a drop has moved it by less than this many radii, and is given up after so many drops."""


@kernel
def _find_walls(s: Tables, member: Row, body: int, ball: Vec3, radius: float) -> int:
    """List in `walls` the planes of a body that are near a ball, and return how many there are."""
    count, link, owner, reach = 0, member.first_neighbour, s.bodies[body], _REACH * radius
    while link >= 0:
        index, link = s.neighbours[link].other, s.neighbours[link].next
        if index < 0 or s.shapes[index].body != body:
            continue
        shape, near = s.shapes[index], 0
        rot = product(owner.q, shape.rot)
        point = rotated(inverse(rot), sub(ball, add(owner.x, rotated(owner.q, shape.trn))))
        if shape.kind >= HULL:
            low, high = sub(point, (reach, reach, reach)), add(point, (reach, reach, reach))
            near = overlapping(s.triangle_boxes, 2 * shape.first_triangle, shape.leaves, low, high, s.near_triangles)
        for which in range(probe_point(s, shape, near, point)):
            if s.probes[which].distance < reach and count < len(s.walls):
                wall, count = s.walls[count], count + 1
                wall.shape, wall.gap = index, s.probes[which].distance - radius
                wall.normal = rotated(rot, s.probes[which].normal)
    return count


@kernel
def _drop(s: Tables, ball: Row, walls: int, axis: Vec3) -> float:
    """Move a ball to the lowest place that the walls leave it, across the groove. Return how far, or else infinity.

    That is on a floor, or between the two opposite walls that hold it highest.
    """
    outward, rise, shift, ball.hollow = ball.outward, -math.inf, 0.0, 0
    for one in range(walls):
        a = s.walls[one]
        a_side, a_up = dot(a.normal, axis), dot(a.normal, outward)
        if abs(a_side) <= _LEVEL and a_up > 0.5 and -a.gap / a_up > rise:
            rise, shift = -a.gap / a_up, 0.0
            ball.outward, ball.wedging, ball.shape, ball.centred = normalised(across(a.normal, axis)), 1.0, a.shape, 0
        for two in range(walls):
            b = s.walls[two]
            b_side, b_up = dot(b.normal, axis), dot(b.normal, outward)
            ball.hollow |= a_side - b_side > 2 * _LEVEL
            opening = a_side * b_up - a_up * b_side
            if min(a_side, -b_side, opening) > _LEVEL and (b_side * a.gap - a_side * b.gap) / opening > rise:
                rise, shift = (b_side * a.gap - a_side * b.gap) / opening, (a_up * b.gap - b_up * a.gap) / opening
                held = plus(scale(a.normal, -b_side), b.normal, a_side)
                ball.outward, ball.wedging = normalised(held), (a_side - b_side) / norm(held)
                ball.shape, ball.centred = a.shape, 1
    if rise == -math.inf:
        return math.inf
    ball.centre = plus(plus(ball.centre, outward, rise), axis, shift)
    return math.sqrt(rise * rise + shift * shift)


@kernel
def _seat(s: Tables, ball: Row, member: Row, body: int, axis: Vec3, radius: float) -> bool:
    for _ in range(_MOST_DROPS):
        moved = _drop(s, ball, _find_walls(s, member, body, ball.centre, radius), axis) / radius
        if moved < _SEATED or moved > _REACH:
            return moved < _SEATED
    return False


@kernel
def _hardest_touch(s: Tables, segment: int, axis: Vec3) -> int:
    """Return the row of a segment's last contact with what may be a groove on the inside of its bend, or else -1."""
    p, outward, hardest = s.points[segment], cross(start_tangent(s, segment), axis), -1
    for index in range(TOUCHES * segment, TOUCHES * segment + p.touches):
        touch = s.touches[index]
        unwrapped = p.wrap_shape == -1 or abs(dot(touch.normal, axis)) > ASKEW
        on_chord = touch.other >= 0 and not is_on_curve(touch.other, touch.key)
        if on_chord and unwrapped and dot(touch.normal, outward) > _LEVEL:
            hardest = index if hardest < 0 or touch.load > s.touches[hardest].load else hardest
    return hardest


@kernel
def _roll(s: Tables, member: Row, body: int, axis: Vec3, radius: float, distance: float) -> bool:
    """Roll a copy of the first of `balls` along the groove, as the second if forwards and else as the third."""
    ball, strides = s.balls[1 if distance > 0 else 2], min(int(abs(distance) / radius) + 1, 4)
    stride = clip(distance / strides, -radius, radius)
    ball.centre, ball.outward = s.balls[0].centre, s.balls[0].outward
    for _ in range(strides):
        ball.centre = plus(ball.centre, cross(axis, ball.outward), stride)
        if not _seat(s, ball, member, body, axis, radius):
            return False
    return True


@kernel
def _fit(s: Tables, groove: Row, member: Row, body: int, segment: int, place: Vec3, axis: Vec3) -> bool:
    """Set a groove from the seats near a place, and return whether there are any. If not, it is left as it was."""
    p, ball, owner = s.points[segment], s.balls[0], s.bodies[body]
    ball.centre, ball.outward, radius = place, cross(start_tangent(s, segment), axis), p.radius
    seated = _seat(s, ball, member, body, axis, radius) and ball.hollow
    if not (seated and norm(sub(ball.centre, place)) < _ASTRAY * radius):
        return False
    if not (_roll(s, member, body, axis, radius, p.length / 2) and _roll(s, member, body, axis, radius, -p.length / 2)):
        return False
    ahead, behind = across(sub(s.balls[1].centre, ball.centre), axis), across(sub(s.balls[2].centre, ball.centre), axis)
    turn, back = dot(cross(ahead, behind), axis), inverse(owner.q)
    if not turn > _FLAT * norm(ahead) * norm(behind):
        return False
    to_centre = scale(cross(plus(scale(behind, dot(ahead, ahead)), ahead, -dot(behind, behind)), axis), 0.5 / turn)
    if could_fold(p, norm(to_centre) - radius):
        return False
    groove.on, groove.shape, groove.centred, groove.wedging = 1, ball.shape, ball.centred, ball.wedging
    groove.seat, groove.axis = rotated(back, sub(ball.centre, owner.x)), rotated(back, axis)
    groove.centre = add(groove.seat, rotated(back, to_centre))
    return True


@inlined
def copy_groove(source: Row, target: Row) -> None:
    target.on, target.shape, target.centred, target.wedging = source.on, source.shape, source.centred, source.wedging
    target.seat, target.centre, target.axis = source.seat, source.centre, source.axis


@kernel
def _follow(s: Tables, groove: Row, member: Row, segment: int, axis: Vec3) -> bool:
    """Fit a known groove afresh if a segment now bears on another part of it. Return whether it still holds."""
    p, body = s.points[segment], s.shapes[groove.shape].body
    owner, end = s.bodies[body], s.points[segment + 1].x
    centre, seat = add(owner.x, rotated(owner.q, groove.centre)), add(owner.x, rotated(owner.q, groove.seat))
    nearest = between(p.x, end, clip(share_abreast(p.x, end, centre, axis), 0.0, 1.0))
    place = plus(nearest, cross(start_tangent(s, segment), axis), norm(p.lift))
    moved, tilt = norm(sub(place, seat)), norm(sub(rotated(owner.q, groove.axis), axis))
    if not p.groove.on or (moved < _STALE * p.radius and tilt < _TILTED):
        return bool(moved < 2 * p.length and tilt < ASKEW)
    return _fit(s, groove, member, body, segment, place, axis) or (moved < p.length and tilt < ASKEW)


@kernel
def _find_groove(s: Tables, member: Row, segment: int, known: int) -> None:
    """Let a segment wrap the groove that point `known` keeps, or else one that it touches."""
    p, chord, groove = s.points[segment], start_tangent(s, segment), s.spare_grooves[0]
    axis = normalised(cross(bend_across(s, segment), chord))
    copy_groove(s.points[known].groove, groove)
    if not (groove.on and _follow(s, groove, member, segment, axis)):
        touch = _hardest_touch(s, segment, axis)
        if touch < 0:
            return
        place = between(p.x, s.points[segment + 1].x, s.touches[touch].share)
        if not _fit(s, groove, member, s.touches[touch].body, segment, place, axis):
            return
    body = s.shapes[groove.shape].body
    if passes_through(p, body) or (is_arched(s, p) and touches_with_curves(s, s.cables[p.cable], body)):
        return
    wrap, radius = claim(s, segment, groove.shape, -math.inf, 1), norm(sub(groove.seat, groove.centre))
    copy_groove(groove, wrap.groove)
    heading = rotated(inverse(s.bodies[body].q), chord)
    wrap.pegs[0], wrap.direction, wrap.outward = groove.centre, groove.axis, normalised(cross(heading, groove.axis))
    seat_wrap(s, wrap, radius - p.radius, radius, 1.0)


@kernel
def find_grooves(s: Tables, cable: Row, member: Row) -> None:
    """Let each segment that is bent in a groove wrap that. Call this before the cable's shapes are searched."""
    for segment in range(cable.first, cable.first + cable.points - 1):
        p, before = s.points[segment], max(segment - 1, cable.first)
        known = segment if p.groove.on else before if s.points[before].groove.on else segment + 1
        if (p.touches or s.points[known].groove.on) and p.round and norm(bend_across(s, segment)) > _SLIGHT_BEND:
            _find_groove(s, member, segment, known)


@inlined
def groove_of(s: Tables, p: Row, body: int) -> int:
    """Return the row of a segment's wrap if that is in a groove of a body, or else -1."""
    grooved = p.wrap >= 0 and s.wraps[p.wrap].groove.on and s.shapes[s.wraps[p.wrap].support].body == body
    return int(p.wrap if grooved else -1)


@kernel
def is_in_groove(s: Tables, wrap: Row, place: Vec3) -> bool:
    """Whether a place on a segment's chord lies in its groove or beneath it, where the wrap answers for it."""
    body, radius = s.bodies[s.shapes[wrap.support].body], s.points[wrap.segment].radius
    spoke = sub(rotated(inverse(body.q), sub(place, body.x)), wrap.pegs[0])
    return bool(norm(across(spoke, wrap.direction)) < wrap.radius + radius / 4)
