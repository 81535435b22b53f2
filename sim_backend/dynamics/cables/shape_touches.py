"""The contacts of a cable's segments with a shape.

Whatever a segment could reach in the substep gives a plane that it may not cross, on the side where it started. So
nothing passes through anything, however thin.
"""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping, turned_extent
from sim_backend.collision.records import HULL, PLANE
from sim_backend.collision.segments import probe_segment
from sim_backend.dynamics.cables.arch_probes import probe_arch, touches_with_curves
from sim_backend.dynamics.cables.centre_line import curve_of, is_arched, planned_change
from sim_backend.dynamics.cables.corner_probes import Setting
from sim_backend.dynamics.cables.curves import MovingCurve, added, place_on, raised_chord, seen_from, straight
from sim_backend.dynamics.cables.grooves import groove_of, is_in_groove
from sim_backend.dynamics.cables.guides import is_in_guide
from sim_backend.dynamics.cables.lanes import Lane, count_lanes, find_lane, radius_of
from sim_backend.dynamics.cables.sections import swept_arm, wide_axis
from sim_backend.dynamics.cables.segment_rows import passes_through
from sim_backend.dynamics.cables.shape_rows import open_probes
from sim_backend.dynamics.cables.wrap_search import OVERHANG, find_wrap
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    between,
    dot,
    exponential,
    inverse,
    magnitudes,
    norm,
    plus,
    product,
    rotated,
    scale,
    sub,
)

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
    with_curves = hits > 0 and not cable.wire and touches_with_curves(s, cable, shape.body)
    for hit in range(hits):
        segment = cable.first + s.hits[hit]
        p, n = s.points[segment], s.points[segment + 1]
        if p.arc or passes_through(p, shape.body) or is_in_guide(s, cable, segment, shape.body):
            continue
        start, end = rotated(back, sub(p.x, trn)), rotated(back, sub(n.x, trn))
        slack, near = max(p.slack, n.slack) + yielding, 0
        if shape.kind >= HULL:
            room = p.outer + slack + sweep + max(norm(p.planned), norm(n.planned))
            room += 0.0 if cable.wire else norm(p.lift) + OVERHANG * p.length
            centre, half = between(start, end, 0.5), plus((room, room, room), magnitudes(sub(end, start)), 0.5)
            low, high = sub(centre, half), add(centre, half)
            near = overlapping(s.triangle_boxes, 2 * shape.first_triangle, shape.leaves, low, high, s.near_triangles)
        depth, groove = 0.0, -1 if cable.wire else groove_of(s, p, shape.body)
        setting, curved = (rot, ahead, slack, near), with_curves and is_arched(s, p)
        if not (curved or cable.wire or shape.kind == PLANE or groove >= 0):
            depth = find_wrap(s, segment, index, near, start, end, norm(plus(p.planned, vel, -h)), slack)
        path = straight(p.x, n.x), straight(p.planned, n.planned)
        path = (curve_of(s, segment), planned_change(s, segment)) if curved else path
        if p.round:
            _touch_lane(s, segment, index, (0, ZERO, 0.0), path, trn, setting, curved, groove, depth)
            continue
        wide = swept_arm(s, segment, wide_axis(p))[0]
        lifted, sideways = seen_from(path[0], sub(trn, p.lift), back), seen_from(wide, ZERO, back)
        for number in range(count_lanes(p, curved)):
            lane = find_lane(s, p, number, shape, near, lifted, sideways)
            if lane[2] < math.inf:
                arm = swept_arm(s, segment, lane[1])
                arm = arm if curved else (raised_chord(arm[0], ZERO), raised_chord(arm[1], ZERO))
                beside = added(path[0], arm[0], 1.0), added(path[1], arm[1], 1.0)
                _touch_lane(s, segment, index, lane, beside, trn, setting, curved, groove, depth)


@kernel
def _touch_lane(
    s: Tables, segment: int, index: int, lane: Lane, path: MovingCurve, trn: Vec3, setting: Setting, curved: bool,
    groove: int, depth: float,
) -> None:  # fmt: skip
    """Add the contacts of a round segment's centre line, or of a flat one's lane, with a shape that is at `trn`."""
    p, shape, back, near, inner = s.points[segment], s.shapes[index], inverse(setting[0]), setting[3], False
    if curved:
        count = probe_arch(s, radius_of(p, lane), shape, near, seen_from(path[0], trn, back))
        open_probes(s, segment, index, count, lane, path, setting, 0.0)
        return
    start = rotated(back, sub(path[0][0], trn))
    end = add(start, rotated(back, path[0][1]))
    if p.lift != ZERO and groove < 0:
        count, inner = _probe_from_outside(s, shape, near, start, end, rotated(back, p.lift))
        open_probes(s, segment, index, count if inner else 0, lane, path, setting, max(depth, 2.0))
    count = probe_segment(s, shape, near, start, end)
    for which in range(count if inner or groove >= 0 else 0):
        probe = s.probes[which]
        if probe.key % 3 == 2 and (inner or is_in_groove(s, s.wraps[groove], place_on(path[0], probe.share))):
            probe.distance = math.inf
    open_probes(s, segment, index, count, lane, path, setting, depth)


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
