"""The contacts of a cable's segments with a shape.

Whatever a segment could reach in the substep gives a plane that it may not cross, on the side where it started. So
nothing passes through anything, however thin.
"""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping, turned_extent
from sim_backend.collision.records import HULL, PLANE
from sim_backend.collision.segments import probe_again, probe_segment
from sim_backend.dynamics.cables.arch_probes import is_pinched_on, probe_arch, sinking
from sim_backend.dynamics.cables.centre_line import add_arch, curve_of, is_arched, place_on, planned_change
from sim_backend.dynamics.cables.grooves import groove_of, is_in_groove
from sim_backend.dynamics.cables.guides import is_in_guide
from sim_backend.dynamics.cables.segment_rows import add_rope, bend_across, start_tangent
from sim_backend.dynamics.cables.touch_keys import ON_CURVE, ON_SPAN
from sim_backend.dynamics.cables.touch_rows import judge_blow, open_touch
from sim_backend.dynamics.cables.wrap_search import ARCH_MARGIN, OVERHANG, find_wrap
from sim_backend.dynamics.constraints.rows import add_body, measure
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    basis,
    between,
    clip,
    cross,
    dot,
    exponential,
    inverse,
    magnitudes,
    negated,
    norm,
    plus,
    product,
    rotated,
    scale,
    sub,
)

_STILL = 1e-4
"""A motion of fewer radii than this in a substep leaves a contact's plane as it is."""
_MOST_ARCH, _MOST_DENT = 0.5, 0.1
"""These limit how far a bent cable stands off its segment, and a dent, in radii."""
_MOST_WRAPPED_ARCH = 0.8
"""The chord of a segment that is bent round a shape may cut this many radii deeper than it is lifted."""
MOST_WIRE_ARCH = 0.03
"""A wire gets new points where it has sunk in, and lifting those out would give it energy."""
RIDER_ARCH, _THIN_BAR = 0.35, 3.0
"""A segment beside a rider may cut the first deep into a bar that is thicker than the second, both in radii."""
_ENDLESS = 1e7


@kernel
def touch_shape(s: Tables, cable: Row, index: int) -> None:
    """Add the contacts of a cable, whose tree of boxes has been fitted round its planned motion."""
    shape, h = s.shapes[index], s.control[0].h
    body = s.bodies[shape.body]
    trn, rot = add(body.x, rotated(body.q, shape.trn)), product(body.q, shape.rot)
    vel, spin = trial_velocity(s, body)
    yielding, back = 0.0 if body.fixed else cable.least_slack, inverse(rot)
    sweep = h * (norm(vel) + norm(spin) * body.radius) + yielding
    middle, extent = add(trn, rotated(rot, shape.middle)), turned_extent(rot, shape.extent, sweep)
    if shape.kind == PLANE:
        middle, extent = plus(trn, s.control[0].up, -_ENDLESS), (_ENDLESS, _ENDLESS, _ENDLESS)
    hits = overlapping(s.segment_boxes, cable.first_box, cable.leaves, sub(middle, extent), add(middle, extent), s.hits)
    turn = exponential(scale(spin, h))
    ahead = add(plus(body.x, vel, h), rotated(turn, sub(trn, body.x))), product(turn, rot)
    pinched = hits > 0 and is_pinched_on(s, cable, shape.body)
    for hit in range(hits):
        segment = cable.first + s.hits[hit]
        p, n = s.points[segment], s.points[segment + 1]
        if p.arc or shape.body == p.clear_a or shape.body == p.clear_b or is_in_guide(s, cable, segment, shape.body):
            continue
        start, end = rotated(back, sub(p.x, trn)), rotated(back, sub(n.x, trn))
        slack, near = max(p.slack, n.slack) + yielding, 0
        if shape.kind >= HULL:
            room = p.radius + slack + sweep + max(norm(p.planned), norm(n.planned))
            room += 0.0 if cable.wire else norm(p.lift) + OVERHANG * p.length
            centre, half = between(start, end, 0.5), plus((room, room, room), magnitudes(sub(end, start)), 0.5)
            low, high = sub(centre, half), add(centre, half)
            near = overlapping(s.triangle_boxes, 2 * shape.first_triangle, shape.leaves, low, high, s.near_triangles)
        depth, inner, groove = 0.0, False, -1 if cable.wire else groove_of(s, p, shape.body)
        if pinched and groove < 0 and is_arched(s, p):
            _meet(s, segment, index, probe_arch(s, segment, shape, near, start, back), rot, ahead, slack, near, 0.0)
            continue
        if not (cable.wire or shape.kind == PLANE or groove >= 0):
            depth = find_wrap(s, segment, index, near, start, end, norm(plus(p.planned, vel, -h)), slack)
        if p.lift != ZERO and groove < 0:
            count, inner = _probe_from_outside(s, shape, near, start, end, rotated(back, p.lift))
            _meet(s, segment, index, count if inner else 0, rot, ahead, slack, near, max(depth, 2.0))
        count = probe_segment(s, shape, near, start, end)
        for which in range(count if inner or groove >= 0 else 0):
            probe = s.probes[which]
            if probe.key % 3 == 2 and (inner or is_in_groove(s, s.wraps[groove], between(p.x, n.x, probe.share))):
                probe.distance = math.inf
        _meet(s, segment, index, count, rot, ahead, slack, near, depth)


@kernel
def _probe_from_outside(s: Tables, shape: Row, near: int, start: Vec3, end: Vec3, lift: Vec3) -> tuple[int, bool]:
    """Probe the places between the ends of a chord that may pass through the shape, since its segment is bowed.

    Return the number of probes, and whether the shape is on the inside of the bow.
    """
    count, nearest, inner = probe_segment(s, shape, near, add(start, lift), add(end, lift)), math.inf, False
    for which in range(count):
        probe = s.probes[which]
        if probe.distance < nearest:
            nearest, inner = probe.distance, dot(probe.normal, lift) > 0.5 * norm(lift)
        probe.distance = probe.distance - dot(probe.normal, lift) if probe.key % 3 == 2 else math.inf
    return count, inner


@kernel
def _meet(
    s: Tables, segment: int, index: int, count: int, rot: Quat, ahead: tuple[Vec3, Quat], slack: float, near: int,
    depth: float,
) -> None:  # fmt: skip
    """Open a segment's contacts from its first `count` probes. The shape is turned by `rot`, and will be at `ahead`."""
    p, n, shape, h = s.points[segment], s.points[segment + 1], s.shapes[index], s.control[0].h
    body = s.bodies[shape.body]
    vel, spin = trial_velocity(s, body)
    # The next segment answers for the point that the two share, unless it is thinner or makes no contact.
    covered = n.length > 0 and n.radius >= p.radius and shape.body != n.clear_a and shape.body != n.clear_b
    x, y, along = axes_of(p.q)
    nearest_end = math.inf
    # A plane is taken at the moment at which the rod's force acts, which under backward Euler is the substep's end.
    # Any other would brake or drive a rope that runs over a pulley, by the angle that it goes round in a substep.
    wire = s.cables[p.cable].wire
    at_end = s.cables[p.cable].weight == 1 and not wire
    for which in range(count):
        probe = s.probes[which]
        share, distance, on_point = probe.share, probe.distance, probe.key % 3 < 2
        nearest_end = min(nearest_end, distance) if on_point else nearest_end
        if (share == 1 and covered) or (wire and _wire_passes(s, segment, index, probe)):
            continue
        normal, curved = rotated(rot, probe.normal), probe.key >= ON_CURVE
        point, planned = between(p.x, n.x, share), between(p.planned, n.planned, share)
        if curved:
            point, planned = place_on(curve_of(s, segment), share), place_on(planned_change(s, segment), share)
        lever, swept = sub(point, body.x), plus(planned, vel, -h)
        midway = plus(lever, swept, 0.5)  # What a turning body carries then goes round, and not in a spiral.
        motion = plus(swept, cross(spin, midway), -h)
        closing, detour = dot(motion, normal), 0.0
        if distance + min(closing, 0.0) - p.radius > slack:
            continue
        if norm(motion) < 0.1 * norm(swept):
            if at_end:
                normal, lever = rotated(ahead[1], probe.normal), add(lever, swept)
        elif on_point and shape.kind != PLANE and norm(motion) > _STILL * p.radius:
            back = inverse(ahead[1])
            later, way = probe_again(
                s, shape, near, rotated(back, sub(add(point, planned), ahead[0])), rotated(back, normal)
            )
            if 0 < later < math.inf and _faces_most(s, count, which, way):
                if at_end:
                    normal, lever = rotated(ahead[1], way), add(lever, swept)
                closing = later - distance
                detour = closing - dot(motion, normal)
        if probe.key >= ON_SPAN and not on_point:  # The place moves off along the curve, and another takes its turn.
            detour = dot(bend_across(s, segment), normal) * dot(motion, along) ** 2 / (4 * p.start_span)
        curve = plus(cross(spin, sub(lever, midway)), normal, detour / h)
        for corner in range(1 if p.round else 4):
            arm = plus(scale(x, p.half[0] * (corner % 2 * 2 - 1)), y, p.half[1] * (corner // 2 * 2 - 1))
            arm = scale(normal, -p.radius) if p.round else arm
            gap = distance + dot(arm, normal)
            if curved:
                gap += sinking(probe) * p.radius
            elif not on_point and wire and (_is_on_bar(p, index) or _is_on_bar(n, index)):
                gap += RIDER_ARCH * p.radius
            elif not on_point:
                gap += _leeway(s, segment, share, normal, nearest_end + dot(arm, normal), motion, depth)
            if gap + min(closing, 0.0) > slack:
                continue
            key, rim = 4 * probe.key + corner, scale(cross(along, arm), 1.0 - wire)
            touch = open_touch(s, segment, index, key, basis(normal), gap)
            touch.share, touch.body, touch.gap = share, shape.body, distance - p.radius
            for at in range(touch.row, touch.row + 3):
                # A contact acts on the cable's centre line, but for the couple that rolls it, as in the capstan
                # equation.
                row = s.rows[at]
                add_rope(s, row, segment, share, row.direction, rim)
                if curved:
                    add_arch(s, row, segment, share, row.direction)
                if curved and at == touch.row:  # The row measures points, and not control points.
                    row.curve = dot(planned, normal) / h - measure(row, s.velocity)
                add_body(
                    row,
                    body,
                    negated(row.direction),
                    plus(cross(row.direction, lever), along, -dot(rim, row.direction)),
                )
                row.curve += dot(curve, row.direction)
            if curved:
                judge_blow(s, touch, (dot(motion, normal) + detour) / h, p.usual_tension)


@kernel
def _faces_most(s: Tables, count: int, which: int, direction: Vec3) -> bool:
    """Whether of all the planes at a probe's place, as in a shallow hollow, its own is the nearest to a direction."""
    own = s.probes[which]
    for index in range(count):
        probe = s.probes[index]
        if probe.share == own.share and dot(probe.normal, direction) > dot(own.normal, direction):
            return False
    return True


@inlined
def _is_on_bar(p: Row, shape: int) -> bool:
    """Whether a point rides on a shape that is thick enough for the wire to need several riders round it."""
    return bool(p.flows and p.fixing < 0 and p.edge_shape == shape and p.edge_radius > _THIN_BAR * p.radius)


@kernel
def _wire_passes(s: Tables, segment: int, index: int, probe: Row) -> bool:
    """Whether a wire makes no contact at a probe: next to a pin or a rider, or where it has been inside all along."""
    p, wire, shape = s.points[segment], s.cables[s.points[segment].cable], s.shapes[index]
    for side in range(2):
        end, distance = s.points[segment + side], (1 - probe.share if side else probe.share) * p.start_span
        if end.fixing >= 0:
            f = s.fixings[wire.first_fixing + end.fixing]
            if distance <= (3 * p.radius + f.element.radius if f.body == shape.body else 0.0):
                return True
        elif end.flows and end.edge_shape >= 0 and s.shapes[end.edge_shape].body == shape.body:
            # A leg cuts the corner beside a rider, whose own rows stand for the nearest surface of its own shape.
            beside = 0 < distance <= 3 * p.radius and not _is_on_bar(end, index)
            if beside or (distance == 0 and index == end.edge_shape and probe.key < 3):
                return True
    for at in range(wire.first_fixing, wire.first_fixing + (wire.fixings if probe.distance < p.radius / 2 else 0)):
        if s.fixings[at].body == shape.body:  # It has slipped in beside its own pin, and must be free to come out.
            return True
    return bool(probe.distance < -p.radius and shape.kind != PLANE)


@kernel
def _leeway(s: Tables, segment: int, share: float, normal: Vec3, end_gap: float, motion: Vec3, depth: float) -> float:
    """Return how far a place between a segment's ends may sink into a shape.

    A bent cable arches over its chord, and its `motion` follows that arch. So on a drum it rests on its points, rather
    than rocking on the segments between them. And where an end is pressed in, the rest may follow, or else a contact
    that came and went would kick. A segment that is bent round the shape may sink `depth` times as far as the arch,
    since its wrap bears the load.
    """
    p, tangent = s.points[segment], start_tangent(s, segment)
    curvature, thin = dot(bend_across(s, segment), normal) / (2 * p.start_span), min(p.half)
    arch = ARCH_MARGIN * curvature * (share * (1 - share) * p.start_span**2 + dot(motion, tangent) ** 2) / 2
    most = MOST_WIRE_ARCH if s.cables[p.cable].wire else _MOST_ARCH
    if depth:
        arch, most = arch * max(1.0, depth) * p.length / p.start_span, _MOST_WRAPPED_ARCH + norm(p.lift) / thin
    return clip(arch, 0.0, most * thin) + clip(-end_gap, 0.0, _MOST_DENT * thin)
