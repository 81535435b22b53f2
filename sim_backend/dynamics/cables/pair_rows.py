"""The rows of a contact between two cables."""

from __future__ import annotations

from sim_backend.dynamics.cables.centre_line import add_arch, planned_change
from sim_backend.dynamics.cables.curves import Curve, changed, nearest_share, nearest_shares, place_on
from sim_backend.dynamics.cables.segment_rows import add_rope
from sim_backend.dynamics.cables.touch_keys import ON_POINT
from sim_backend.dynamics.cables.touch_rows import judge_blow, open_touch
from sim_backend.dynamics.constraints.rows import add_node, measure
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    basis,
    clip,
    cross,
    dot,
    negated,
    norm,
    scale,
    stacked,
    sub,
)

_MOST_DETOUR = 0.1
"""The curves that slide past a contact in a substep change its gap by no more than this share of a radius."""


@kernel
def open_between(
    s: Tables, mine: int, theirs: int, clasp: int, key: int, shares: tuple[float, float], normal: Vec3, gap: float
) -> Row:
    """Add a contact between a place on one segment and a clasp's node, or else a place on another segment."""
    p, o, (share, abreast) = s.points[mine], s.points[theirs], shares
    touch = open_touch(s, mine, -1 - theirs, key, basis(normal), gap)
    touch.share, touch.gap, touch.clasp = share, gap, clasp
    for at in range(touch.row, touch.row + 3):
        row = s.rows[at]
        add_rope(s, row, mine, share, row.direction, scale(cross(p.tangent, normal), -p.rounding))
        if clasp >= 0:
            add_node(row, s.clasps[clasp].node, stacked(negated(row.direction), ZERO), o.mass)
        else:
            add_rope(s, row, theirs, abreast, negated(row.direction), scale(cross(o.tangent, normal), o.rounding))
    return touch


@kernel
def follow_curves(s: Tables, touch: Row, one: Curve, two: Curve, other_share: float) -> None:
    """Let a contact between two chords act between their curves, and follow those as they slide by as planned."""
    control, row, normal, mine, theirs = s.control[0], s.rows[touch.row], touch.normal, touch.segment, -1 - touch.other
    p, o, a, b = s.points[mine], s.points[theirs], touch.share, other_share
    for at in range(touch.row, touch.row + 3):
        add_arch(s, s.rows[at], mine, a, s.rows[at].direction)
        add_arch(s, s.rows[at], theirs, b, negated(s.rows[at].direction))
    change, other_change = planned_change(s, mine), planned_change(s, theirs)
    opening = dot(sub(place_on(change, a), place_on(other_change, b)), normal)
    distance, most = norm(sub(place_on(one, a), place_on(two, b))), _MOST_DETOUR * min(p.radius, o.radius)
    one, two = changed(one, change, scale(normal, -opening)), changed(two, other_change, ZERO)
    a, b = (a, nearest_share(two, one[0], b)) if touch.key == ON_POINT else nearest_shares(one, two, a, b)
    row.curve = clip(norm(sub(place_on(one, a), place_on(two, b))) - distance, -most, most) / control.h
    judge_blow(s, touch, opening / control.h + row.curve, min(p.usual_tension, o.usual_tension))
    row.curve += opening / control.h - measure(row, s.velocity)  # The row measures points, and not control points.
