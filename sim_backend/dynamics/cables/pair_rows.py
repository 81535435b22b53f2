"""The rows of a contact between two cables.

It acts on both at the one place where they touch, and so it turns their sections too. Its forces then have no torque in
all, and cables that move as one body, as layers on a drum do, do not slip. With a lever that was out by a thousandth,
they would creep on each other until friction had stretched them.
"""

from __future__ import annotations

from sim_backend.dynamics.cables.centre_line import add_arch, measured_place, planned_change
from sim_backend.dynamics.cables.curves import Curve, changed, nearest_share, nearest_shares, place_on
from sim_backend.dynamics.cables.sections import add_spin, curvature_at
from sim_backend.dynamics.cables.segment_rows import add_rope, spin_of, start_tangent
from sim_backend.dynamics.cables.touch_keys import ON_POINT
from sim_backend.dynamics.cables.touch_rows import judge_blow, open_touch
from sim_backend.dynamics.constraints.rows import measure
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import across, basis, between, clip, cross, dot, negated, norm, plus, scale, sub

_MOST_DETOUR = 0.1
"""The curves that slide past a contact in a substep change its gap by no more than this share of a radius."""
_MOST_APART = 0.25
"""Two places count as one if they are within this many radii. Those of a contact that is still to come may not be."""
_SHORTEST_SURFACE = 0.4
"""The inside of a bend counts as no shorter than this share of the centre line."""


@inlined
def _centre(s: Tables, segment: int, share: float, curved: bool) -> Vec3:
    """Return the place on a segment's centre line that a row measures."""
    return measured_place(s, segment, share) if curved else between(s.points[segment].x, s.points[segment + 1].x, share)


@inlined
def _outrun(s: Tables, segment: int, share: float, lever: Vec3) -> float:
    """Return by what share the centre line of a running cable is faster than its surface at the end of a lever."""
    return 1 / max(1 - dot(curvature_at(s, segment, share), lever), _SHORTEST_SURFACE) - 1


@inlined
def _by_centre_lines(way: Vec3, normal: Vec3, one: Vec3, two: Vec3, outruns: tuple[float, float]) -> Vec3:
    """Return a direction of slip, stretched along each of two tangents by that cable's outrun.

    Slip then counts as the length of centre line that runs by, as it does on a shape and in the capstan equation. That
    is exact for cables that cross squarely, or are bent alike.
    """
    unlike = across(plus(scale(one, dot(one, way)), two, -dot(two, way)), normal)
    return plus(scale(way, 1 + (outruns[0] + outruns[1]) / 2), unlike, (outruns[0] - outruns[1]) / 2)


@kernel
def open_between(
    s: Tables, mine: int, theirs: int, key: int, shares: tuple[float, float], curved: bool, places: tuple[Vec3, Vec3],
    normal: Vec3, gap: float,
) -> Row:  # fmt: skip
    """Add a contact between the chords or the curves of two segments, whose cores are nearest at two `places`."""
    p, o, touch = s.points[mine], s.points[theirs], open_touch(s, mine, -1 - theirs, key, basis(normal), gap)
    touch.share, touch.gap = shares[0], gap
    place, other_place = plus(places[0], normal, -p.rounding), plus(places[1], normal, o.rounding)
    apart = plus(sub(place, other_place), normal, -max(gap, 0.0))
    other_place = plus(other_place, apart, min(1.0, _MOST_APART * o.radius / (norm(apart) + 1e-300)))
    lever = sub(place, _centre(s, mine, shares[0], curved))
    other_lever = sub(other_place, _centre(s, theirs, shares[1], curved))
    one, two = start_tangent(s, mine), start_tangent(s, theirs)
    outruns = _outrun(s, mine, shares[0], lever), _outrun(s, theirs, shares[1], other_lever)
    missed = sub(_missed(s, mine, lever), _missed(s, theirs, other_lever))
    for at in range(touch.row, touch.row + 3):
        row, way = s.rows[at], s.rows[at].direction
        if at > touch.row:
            way = _by_centre_lines(way, normal, one, two, outruns)
            row.curve = dot(missed, way)
        _add_side(s, row, mine, shares[0], curved, way, lever)
        _add_side(s, row, theirs, shares[1], curved, negated(way), other_lever)
    return touch


@kernel
def _add_side(s: Tables, row: Row, segment: int, share: float, curved: bool, along: Vec3, lever: Vec3) -> None:
    """Let a row measure the speed in a direction of the end of a lever that stands on a section."""
    add_rope(s, row, segment, share, along, ZERO)
    if curved:
        add_arch(s, row, segment, share, along)
    add_spin(s, row, segment, share, cross(lever, along))


@kernel
def _missed(s: Tables, segment: int, lever: Vec3) -> Vec3:
    """Return what such rows miss of that end's velocity, as the planned spin turns both the lever and the tangent."""
    spin, tangent = spin_of(s, segment), start_tangent(s, segment)
    swing = scale(cross(cross(tangent, spin), lever), dot(spin, tangent))
    return scale(sub(cross(spin, cross(spin, lever)), swing), s.control[0].h / 2)


@kernel
def follow_curves(s: Tables, touch: Row, one: Curve, two: Curve, other_share: float) -> None:
    """Let a contact between two curves follow them as they slide by as planned."""
    control, row, normal, mine, theirs = s.control[0], s.rows[touch.row], touch.normal, touch.segment, -1 - touch.other
    p, o, a, b = s.points[mine], s.points[theirs], touch.share, other_share
    change, other_change = planned_change(s, mine), planned_change(s, theirs)
    opening = dot(sub(place_on(change, a), place_on(other_change, b)), normal)
    distance, most = norm(sub(place_on(one, a), place_on(two, b))), _MOST_DETOUR * min(p.radius, o.radius)
    one, two = changed(one, change, scale(normal, -opening)), changed(two, other_change, ZERO)
    a, b = (a, nearest_share(two, one[0], b)) if touch.key == ON_POINT else nearest_shares(one, two, a, b)
    row.curve = clip(norm(sub(place_on(one, a), place_on(two, b))) - distance, -most, most) / control.h
    judge_blow(s, touch, opening / control.h + row.curve, min(p.usual_tension, o.usual_tension))
    row.curve += opening / control.h - measure(row, s.velocity)  # The row measures points, and not control points.
