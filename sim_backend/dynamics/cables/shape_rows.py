"""The rows of a segment's contacts with a shape, from the probes that `shape_touches.py` has listed."""

from __future__ import annotations

import math

from sim_backend.collision.records import PLANE
from sim_backend.collision.segments import probe_again
from sim_backend.dynamics.cables.arch_probes import sinking
from sim_backend.dynamics.cables.centre_line import add_arch, curve_of, measured_place
from sim_backend.dynamics.cables.corner_probes import Setting, probe_from_corners
from sim_backend.dynamics.cables.curves import MovingCurve, place_on
from sim_backend.dynamics.cables.lanes import Lane, corner_of, is_on_edge, radius_of
from sim_backend.dynamics.cables.sections import add_arm
from sim_backend.dynamics.cables.segment_rows import add_rope, bend_across, passes_through, start_tangent
from sim_backend.dynamics.cables.supports import missed_by_lever
from sim_backend.dynamics.cables.touch_keys import ON_CURVE, ON_SPAN, PLACES, is_on_curve
from sim_backend.dynamics.cables.touch_rows import DENT, judge_blow, open_touch
from sim_backend.dynamics.cables.wrap_search import ARCH_MARGIN
from sim_backend.dynamics.constraints.rows import add_body, measure
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    basis,
    clip,
    cross,
    dot,
    inverse,
    negated,
    norm,
    plus,
    rotated,
    scale,
    sub,
)

_STILL = 1e-4
"""A motion of fewer radii than this in a substep leaves a contact's plane as it is."""
_MOST_ARCH = 0.5
"""A bent cable stands off its segment by no more than this many radii."""
_MOST_WRAPPED_ARCH = 0.8
"""The chord of a segment that is bent round a shape may cut this many radii deeper than it is lifted."""
MOST_WIRE_ARCH = 0.03
"""A wire gets new points where it has sunk in, and lifting those out would give it energy."""
RIDER_ARCH, _THIN_BAR = 0.35, 3.0
"""A segment beside a rider may cut the first deep into a bar that is thicker than the second, both in radii."""
_CORNER = 1.5
"""No corner is as far from its lane as this, in radii."""
Approach = tuple[Vec3, Vec3, Vec3, float, float, float]
"""This is a contact's normal, its lever on the body, its planned motion over that, the speed that its normal row
misses of that, by how much it opens, and how much of that is a detour round the shape."""


@kernel
def open_probes(
    s: Tables, segment: int, index: int, count: int, lane: Lane, path: MovingCurve, setting: Setting, depth: float
) -> None:
    """Open the contacts of a lane, which runs along `path`, from its first `count` probes."""
    p, n, shape, radius = s.points[segment], s.points[segment + 1], s.shapes[index], radius_of(s.points[segment], lane)
    wire, slack, nearest_end = s.cables[p.cable].wire, setting[2], math.inf
    # The next segment answers for the point that the two share, unless it is smaller or makes no contact.
    covered = n.length > 0 and n.radius >= p.radius and n.outer >= p.outer and is_on_edge(lane)
    covered = covered and not passes_through(n, shape.body)
    for which in range(count):
        probe = s.probes[which]
        share, distance, on_point, curved = probe.share, probe.distance, probe.key % 3 < 2, probe.key >= ON_CURVE
        nearest_end, rounded = min(nearest_end, distance) if on_point else nearest_end, p.round or curved
        if (share == 1 and covered) or (wire and _wire_passes(s, segment, index, probe)):
            continue
        reach = slack + (1.0 if rounded else _CORNER) * radius
        cornered = not rounded and probe_from_corners(s, segment, index, probe, lane, path, setting)
        reached, approach = _approach(s, segment, index, count, which, path, setting, reach, cornered)
        normal, motion, closing = approach[0], approach[2], approach[4]
        for side in range(0 if not reached else 1 if rounded else 2):
            arm = scale(negated(normal) if rounded else corner_of(s, segment, lane, side, path[0], share), radius)
            gap = probe.distance + dot(arm, normal) + lane[2]
            if curved:
                gap += sinking(probe, radius)
            elif not on_point and wire and (_is_on_bar(p, index) or _is_on_bar(n, index)):
                gap += RIDER_ARCH * p.radius
            elif not on_point:
                gap += _leeway(s, segment, share, normal, nearest_end + dot(arm, normal), motion, depth)
            if gap + min(closing, 0.0) <= slack:
                touch = open_touch(s, segment, index, PLACES * probe.key + 2 * lane[0] + side, basis(normal), gap)
                touch.share, touch.body, touch.gap = share, shape.body, distance - radius
                _measure(s, touch, lane[1], arm, approach, path)


@inlined
def _approach(
    s: Tables, segment: int, index: int, count: int, which: int, path: MovingCurve, setting: Setting, reach: float,
    cornered: bool,
) -> tuple[bool, Approach]:  # fmt: skip
    """Return whether a probe's place is planned to come within reach of the shape, and how it approaches.

    A probe that is `cornered` has a plane that was chosen for the whole of that motion.
    """
    p, shape, probe, h = s.points[segment], s.shapes[index], s.probes[which], s.control[0].h
    (rot, ahead, _, near), body, on_point = setting, s.bodies[shape.body], probe.key % 3 < 2
    (vel, spin), normal = trial_velocity(s, body), rotated(rot, probe.normal)
    point, planned = place_on(path[0], probe.share), place_on(path[1], probe.share)
    lever, swept = sub(point, body.x), plus(planned, vel, -h)
    midway = plus(lever, swept, 0.5)  # What a turning body carries then goes round, and not in a spiral.
    motion = plus(swept, cross(spin, midway), -h)
    closing, detour = dot(motion, normal), 0.0
    if probe.distance + min(closing, 0.0) > reach:
        return False, (normal, lever, motion, 0.0, closing, detour)
    # A plane is taken at the moment at which the rod's force acts, which under backward Euler is the substep's end.
    # Any other would brake or drive a rope that runs over a pulley, by the angle that it goes round in a substep.
    at_end = s.cables[p.cable].weight == 1 and not s.cables[p.cable].wire
    if norm(motion) < 0.1 * norm(swept):
        if at_end:
            normal, lever = rotated(ahead[1], probe.normal), add(lever, swept)
    elif on_point and not cornered and shape.kind != PLANE and norm(motion) > _STILL * p.radius:
        back, place = inverse(ahead[1]), sub(add(point, planned), ahead[0])
        later, way = probe_again(s, shape, near, rotated(back, place), rotated(back, normal))
        if 0 < later < math.inf and _faces_most(s, count, which, way):
            if at_end:
                normal, lever = rotated(ahead[1], way), add(lever, swept)
            closing = later - probe.distance
            detour = closing - dot(motion, normal)
    if probe.key >= ON_SPAN and not on_point:  # The place moves off along the curve, and another takes its turn.
        detour = dot(bend_across(s, segment), normal) * dot(motion, axes_of(p.q)[2]) ** 2 / (4 * p.start_span)
    missed = dot(cross(spin, sub(lever, midway)), normal) + detour / h
    return True, (normal, lever, motion, missed, closing, detour)


@inlined
def _missed_slip(s: Tables, touch: Row, lever: Vec3, place: Vec3) -> Vec3:
    """Return what rows with a lever on a turning body miss of the slip of a place on a cable."""
    body, segment, share = s.bodies[touch.body], touch.segment, touch.share
    spin = trial_velocity(s, body)[1]
    if spin == ZERO:
        return ZERO
    if is_on_curve(touch.other, touch.key):
        place = add(place, sub(measured_place(s, segment, share), place_on(curve_of(s, segment), share)))
    return missed_by_lever(spin, lever, sub(place, body.x), s.control[0].h)


@inlined
def _measure(s: Tables, touch: Row, place: Vec3, arm: Vec3, approach: Approach, path: MovingCurve) -> None:
    """Let a contact's rows measure a place of a section against the shape's body. It touches at the end of `arm`.

    It acts on that place, but for the couple that rolls the cable, as in the capstan equation.
    """
    p, h, curved = s.points[touch.segment], s.control[0].h, is_on_curve(touch.other, touch.key)
    (normal, lever, motion, missed, _, detour), along = approach, axes_of(p.q)[2]
    rim, body = scale(cross(along, arm), 1.0 - s.cables[p.cable].wire), s.bodies[touch.body]
    missed_slip = _missed_slip(s, touch, lever, place_on(path[0], touch.share))
    for at in range(touch.row, touch.row + 3):
        row = s.rows[at]
        add_rope(s, row, touch.segment, touch.share, row.direction, rim)
        if curved:
            add_arch(s, row, touch.segment, touch.share, row.direction)
        if place != ZERO:
            add_arm(s, row, touch.segment, touch.share, place, row.direction)
        if (curved or place != ZERO) and at == touch.row:  # The row is only the linear part of the lane's motion.
            row.curve = dot(place_on(path[1], touch.share), normal) / h - measure(row, s.velocity)
        add_body(row, body, negated(row.direction), plus(cross(row.direction, lever), along, -dot(rim, row.direction)))
        row.curve += missed if at == touch.row else dot(missed_slip, row.direction)
    if curved or not p.round:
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
    curvature, thin = dot(bend_across(s, segment), normal) / (2 * p.start_span), p.radius
    arch = ARCH_MARGIN * curvature * (share * (1 - share) * p.start_span**2 + dot(motion, tangent) ** 2) / 2
    most = MOST_WIRE_ARCH if s.cables[p.cable].wire else _MOST_ARCH
    if depth:
        arch, most = arch * max(1.0, depth) * p.length / p.start_span, _MOST_WRAPPED_ARCH + norm(p.lift) / thin
    return clip(arch, 0.0, most * thin) + clip(-end_gap, 0.0, DENT * thin)
