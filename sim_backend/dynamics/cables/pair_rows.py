"""The rows of a contact between two cables."""

from __future__ import annotations

from sim_backend.dynamics.cables.centre_line import add_arch, planned_change
from sim_backend.dynamics.cables.curves import Curve, changed, nearest_share, nearest_shares, place_on
from sim_backend.dynamics.cables.segment_rows import add_rope, start_tangent
from sim_backend.dynamics.cables.touch_keys import ON_POINT
from sim_backend.dynamics.cables.touch_rows import judge_blow, open_touch
from sim_backend.dynamics.constraints.rows import add_node, measure
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    basis,
    clip,
    cross,
    dot,
    linear,
    negated,
    norm,
    plus,
    scale,
    stacked,
    sub,
)

_MOST_DETOUR = 0.1
"""The curves that slide past a contact in a substep change its gap by no more than this share of a radius."""


@inlined
def _spin(s: Tables, segment: int) -> Vec3:
    """Return a segment's angular velocity in the last substep. A wire does not roll."""
    p, n, tangent = s.points[segment], s.points[segment + 1], start_tangent(s, segment)
    swing = cross(tangent, (n.vel[0] - p.vel[0], n.vel[1] - p.vel[1], n.vel[2] - p.vel[2]))
    return plus(scale(swing, 1 / p.start_span), tangent, 0.0 if s.cables[p.cable].wire else p.vel[3])


@kernel
def discount_shared_spin(s: Tables, touch: Row) -> None:
    """Keep a contact's friction from counting the spin that its two segments share, as on a reel, as a slip.

    Friction acts along each cable's centre line, and the outer of two that turn as one body moves the faster. Call this
    once the rows are whole.
    """
    one, two, origin = _spin(s, touch.segment), _spin(s, -1 - touch.other), s.points[touch.segment].x
    unlike = norm(sub(one, two)) / (norm(add(one, two)) + 1e-300)
    shared = scale(add(one, two), (1 - min(unlike, 1.0) ** 4) / 2)  # It is their mean if alike, and 0 if one is still.
    first, second = s.cables[s.points[touch.segment].cable], s.cables[s.points[-1 - touch.other].cable]
    for at in range(touch.row + 1, touch.row + 3):
        row = s.rows[at]
        for slot in range(row.count):
            node, slopes = row.nodes[slot], row.jacobian[slot]
            cable = first if 0 <= node - first.node < first.points else second
            index = cable.first + node - cable.node
            p = s.points[index]
            roll = dot(shared, start_tangent(s, index)) if slopes[3] and not cable.wire else 0.0
            row.curve -= dot(linear(slopes), cross(shared, sub(p.x, origin))) + slopes[3] * roll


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
