"""The contacts of a flat cable with itself or with any other.

A segment is all that lies within its `rounding` of a core, which is swept along its curve (`sweeps.py`). The core's
corners trace its rails: four if it is thick, two if it is thin, and one if the cable is round. Each rail touches the
other segment with its first point, where it crosses a rail, and where it dips towards a face.

Only the pair of segments on which a contact lies makes it, so that none is counted twice as it slides from one to the
next. Any other pair makes a contact only if it would otherwise be hit.
"""

from __future__ import annotations

import math

from sim_backend.collision.segments import between_segments
from sim_backend.dynamics.cables.centre_line import curve_of, planned_change
from sim_backend.dynamics.cables.curves import MovingCurve, bulge_of, place_on, straight
from sim_backend.dynamics.cables.rail_rows import HIT, follow_meeting, guard_against_hit, lies_on, limits_of
from sim_backend.dynamics.cables.sections import Rail, corner_rail, half_sides, swept_arm, wide_axis
from sim_backend.dynamics.cables.segment_rows import bend_across
from sim_backend.dynamics.cables.sweeps import (
    Meeting,
    MovingSweep,
    least_distance,
    line_of,
    meeting_at,
    nearest_between,
    nearest_meeting,
    rough_look,
)
from sim_backend.dynamics.cables.touch_keys import DIP, FIRST_POINT
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    between,
    cross,
    dot,
    negated,
    norm,
    normalised,
    plus,
    rotated,
    scale,
    sub,
)

_CROWN_RAIL = 4
"""This is the number of the line along a face on which it meets another face."""
_CROWN = 0.05
"""Two faces bulge towards each other if each would sink this far into the other, in radii, before its rails touched."""


@inlined
def _extent(p: Row, n: Row, axis: Vec3) -> float:
    """Return how far a segment may reach from its middle along an axis, leaving out the motion of that middle."""
    along = (abs(dot(sub(n.x, p.x), axis)) + abs(dot(sub(n.planned, p.planned), axis))) / 2 + max(p.slack, n.slack)
    if p.round:
        return float(along + p.radius)
    wide, high = half_sides(p)
    ends = p.rounding * abs(dot(p.tangent, axis))
    return float(along + abs(dot(wide, axis)) + abs(dot(high, axis)) + p.stray + ends)


@kernel
def _is_clear_of(s: Tables, mine: int, theirs: int) -> bool:
    """Whether an axis of a flat segment separates it from another throughout the planned motion."""
    p, n, o, m = s.points[mine], s.points[mine + 1], s.points[theirs], s.points[theirs + 1]
    apart = sub(between(p.x, n.x, 0.5), between(o.x, m.x, 0.5))
    later, axes = add(apart, sub(between(p.planned, n.planned, 0.5), between(o.planned, m.planned, 0.5))), axes_of(p.q)
    for k in range(0 if p.round else 3):
        first, last, room = dot(apart, axes[k]), dot(later, axes[k]), _extent(p, n, axes[k]) + _extent(o, m, axes[k])
        if min(first, last) > room or max(first, last) < -room:
            return True
    return False


@kernel
def _core_of(s: Tables, segment: int) -> MovingSweep:
    core = s.points[segment].core
    wide, high = swept_arm(s, segment, (core[0], 0.0, 0.0)), swept_arm(s, segment, (0.0, core[1], 0.0))
    return (curve_of(s, segment), wide[0], high[0]), (planned_change(s, segment), wide[1], high[1])


@inlined
def _has_rail(p: Row, number: int) -> bool:
    return bool((number % 2 == 0 or p.core[0] > 0) and (number < 2 or p.core[1] > 0))


@kernel
def _curve_of(core: MovingSweep, rail: Rail) -> MovingCurve:
    return line_of(core[0], rail[1], rail[2]), line_of(core[1], rail[1], rail[2])


@inlined
def _as_sweep(rail: MovingCurve) -> MovingSweep:
    nothing = straight(ZERO, ZERO)
    return (rail[0], nothing, nothing), (rail[1], nothing, nothing)


@kernel
def meet_flat(s: Tables, mine: int, theirs: int) -> None:
    """Add the contacts between two segments, of which one or both are flat."""
    if _is_clear_of(s, mine, theirs) or _is_clear_of(s, theirs, mine):
        return
    one, two = _core_of(s, mine), _core_of(s, theirs)
    for number in range(4):
        if _has_rail(s.points[mine], number):
            _meet_rail(s, mine, theirs, corner_rail(number), one, two, True)
        if _has_rail(s.points[theirs], number):
            _meet_rail(s, theirs, mine, corner_rail(number), two, one, False)
    if not (s.points[mine].round or s.points[theirs].round):
        _meet_crowns(s, mine, theirs, one, two)


@inlined
def _may_cross(one: MovingCurve, two: MovingCurve, reach: float) -> bool:
    """Whether two rails are planned to come within reach of each other, to judge by their chords."""
    (start, chord, _, _), (other_start, other_chord, _, _) = one[0], two[0]
    a, b = between_segments(start, add(start, chord), other_start, add(other_start, other_chord))
    away = sub(plus(start, chord, a), plus(other_start, other_chord, b))
    closing = dot(sub(place_on(one[1], a), place_on(two[1], b)), normalised(away))
    return norm(away) + min(closing, 0.0) - bulge_of(one[0]) - bulge_of(two[0]) < reach


@kernel
def _meet_rail(
    s: Tables, mine: int, theirs: int, rail: Rail, own: MovingSweep, core: MovingSweep, crossings: bool
) -> None:
    """Add the contacts of a segment's rail with the core of another. Those with its rails need `crossings`.

    Where a whole rail lies on the core, its nearest places come and go. So they bear only what both its ends leave.
    A dip likewise leaves the load to a crossing that it runs into.
    """
    p, o, curve, limits = s.points[mine], s.points[theirs], _curve_of(own, rail), limits_of(s, theirs)
    hitting, reach = HIT * (p.rounding + o.rounding), p.rounding + o.rounding + p.slack + o.slack
    least, abreast = rough_look(curve, core)
    if least > (reach if abreast or limits[0] == 0 or limits[1] == 1 else hitting):
        return
    ends = meeting_at(curve[0], 0.0, core[0], limits), meeting_at(curve[0], 1.0, core[0], limits)
    dip = nearest_between(curve[0], ends[0], ends[1], core[0], limits)
    least = least_distance(curve, core, dip)
    if least > reach + norm(curve[1][1]):
        return
    for end in range(1 if s.points[mine + 1].length > 0 else 2):  # The next segment answers for the point they share.
        if lies_on(ends[end], limits):
            follow_meeting(s, mine, theirs, rail, FIRST_POINT + end, curve, core, ends[end], math.inf)
    further = max(norm(ends[0][2]), norm(ends[1][2]))
    within, nearest = 0 < dip[0] < 1 and lies_on(dip, limits), math.inf
    for other in range(4 if crossings or (within and _is_on_face(o, dip)) else 0):
        crossed = _curve_of(core, corner_rail(other))
        if not (_has_rail(o, other) and _may_cross(curve, crossed, reach)):
            continue
        met = nearest_meeting(curve[0], (0.0, 1.0), _as_sweep(crossed)[0], limits)
        if 0 < met[0] < 1 and lies_on(met, limits):
            nearest = min(nearest, norm(met[2]))
            if crossings:
                follow_meeting(s, mine, theirs, rail, other, curve, _as_sweep(crossed), met, further)
    if within and _is_on_face(o, dip):
        follow_meeting(s, mine, theirs, rail, DIP, curve, core, dip, min(nearest, further))
    elif not within and least < hitting:
        guard_against_hit(s, mine, theirs, rail, curve, core)


@inlined
def _is_on_face(o: Row, met: Meeting) -> bool:
    return bool((o.core[0] > 0 and abs(met[1][1]) < 1) or (o.core[1] > 0 and abs(met[1][2]) < 1))


@inlined
def _bulges(s: Tables, segment: int, towards: Vec3, over: Vec3) -> bool:
    """Whether a segment bulges in a direction by enough to matter over the half width of another."""
    p = s.points[segment]
    curvature = dot(bend_across(s, segment), towards) / (2 * p.length)
    return bool(curvature * dot(over, p.tangent) ** 2 / 2 > _CROWN * p.radius)


@kernel
def _meet_crowns(s: Tables, mine: int, theirs: int, own: MovingSweep, core: MovingSweep) -> None:
    """Add the contact of two faces that cross and bulge towards each other, so that they meet between their rails."""
    p, o, middle, other_middle = s.points[mine], s.points[theirs], place_on(own[0][0], 0.5), place_on(core[0][0], 0.5)
    (x, y, _), other_wide = wide_axis(p), scale(rotated(o.q, wide_axis(o)), max(o.core))
    wide, away = scale(rotated(p.q, (x, y, 0.0)), max(p.core)), sub(middle, other_middle)
    normal = normalised(cross(wide, other_wide))
    normal = normal if dot(normal, away) > 0 else negated(normal)
    if not (_bulges(s, mine, negated(normal), other_wide) and _bulges(s, theirs, normal, wide)):
        return
    other_edges = sub(other_middle, other_wide), add(other_middle, other_wide)
    aside = 2 * between_segments(sub(middle, wide), add(middle, wide), other_edges[0], other_edges[1])[0] - 1
    face = -1.0 if dot(rotated(p.q, (y, x, 0.0)), normal) > 0 else 1.0
    rail, limits = (_CROWN_RAIL, aside * x + face * y, aside * y + face * x), limits_of(s, theirs)
    curve = _curve_of(own, rail)
    met = nearest_meeting(curve[0], (0.0, 1.0), core[0], limits)
    if abs(aside) < 1 and 0 < met[0] < 1 and lies_on(met, limits):
        follow_meeting(s, mine, theirs, rail, DIP, curve, core, met, math.inf)
