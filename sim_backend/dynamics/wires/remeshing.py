"""Choosing, between steps, where a wire's segments are divided and joined, and what its points run through."""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import EYE, TOUCHES, WINCH
from sim_backend.dynamics.cables.shape_rows import MOST_WIRE_ARCH
from sim_backend.dynamics.records import ROUGH_GRAVITY
from sim_backend.dynamics.wires.dividing import divide, take_out
from sim_backend.dynamics.wires.edges import seat_riders
from sim_backend.dynamics.wires.masses import point_velocity, stop_flowing
from sim_backend.dynamics.wires.resolution import (
    CROWDED,
    allowed_sag,
    bears,
    curvature,
    guard,
    is_inner,
    longest,
    shortest,
)
from sim_backend.dynamics.wires.wrapping import wrap_further
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import clip, cross, dot, norm, scale, sub

_HYSTERESIS, _IDLE = 0.7, 0.25
"""Two segments are joined when for that many seconds they have together been within this share of the longest."""
_PASSING = 4.0
"""They are joined sooner once they have moved on by this many times the shorter one's length."""
_SMOOTH = 0.3
"""A new point is put on the curve only where the wire turns by less than this in a segment, in radians."""
_DENT = 0.2
"""Joining segments moves a wire that rests on something by no more than this many radii."""
_WRAPPED_DENT = 0.8 * MOST_WIRE_ARCH
"""The same for a taut wire round something. With more, the new segment would press on it and be divided again."""


@kernel
def remesh(s: Tables, wire: Row) -> None:
    last = wire.first + wire.points - 1
    seat_riders(s, wire)
    _let_run_out(s, wire, wire.first, 1)
    _let_run_out(s, wire, last, -1)
    take_stock(s, wire)
    index, changed = wire.first + 1, False
    while index < wire.first + wire.points - 1:
        if is_inner(s, wire, index) and _is_spare(s, wire, index):
            take_out(s, wire, index)
            changed = True
        else:
            index += 1
    index = wire.first
    while index < wire.first + wire.points - 1 and wire.points < wire.capacity:
        divided = not s.points[index].arc and (wrap_further(s, wire, index) or _divide_if_due(s, wire, index))
        index, changed = index + 1 + divided, changed or divided
    if changed:
        take_stock(s, wire)


@kernel
def take_stock(s: Tables, wire: Row) -> None:
    """Bring up to date all that follows from the segments' number and lengths."""
    place, last, step = 0.0, wire.first + wire.points - 1, s.control[0].step
    for index in range(wire.first, last + 1):
        p = s.points[index]
        p.place, place = place, place + p.length
        inertial = wire.line_density * max(p.length, p.radius) / step**2
        # The long steps of a search for rest must not soften its contacts, or it would sink through what it wraps.
        stiffest = math.inf if s.control[0].posing else 1e8 * inertial
        p.contact_stiffness = p.squash = clip(p.stiffness[3] / (10 * p.radius), 1e3 * inertial, stiffest)
        if p.fixing >= 0:
            f = s.fixings[wire.first_fixing + p.fixing]
            f.point, f.segment, f.share = index, min(index, last - 1), 1.0 * (index == last)
    wire.length, wire.mass, wire.leaves = place, wire.line_density * place, 1
    while wire.leaves < wire.points - 1:
        wire.leaves *= 2


@kernel
def _let_run_out(s: Tables, wire: Row, end: int, inward: int) -> None:
    """Take the wire off the sheave or out of the eye that is nearest to a free end, once that end has reached it.

    A tail that whips clear of a sheave's groove comes off too. If it were held there, it would whirl ever faster as it
    was drawn in.
    """
    at = end
    while s.points[at].fixing < 0 and wire.first <= at + inward < wire.first + wire.points:
        at += inward
    near = s.points[at]
    if at == end or near.fixing < 0 or not near.flows:
        return
    element = s.fixings[wire.first_fixing + near.fixing].element
    reached = at == end + inward and s.points[min(end, at)].length <= guard(s, wire, at)
    if element.kind == WINCH or not (reached or element.thrown):
        return
    for count in range(1 if element.kind == EYE else 2):
        p = s.points[at + count * inward]
        s.fixings[wire.first_fixing + p.fixing].on, p.fixing = 0, -1
        stop_flowing(p)
        if p.arc:
            p.arc, p.kink, p.pull, p.sway = 0, p.length - p.span, ZERO, ZERO


@kernel
def _is_spare(s: Tables, wire: Row, index: int) -> bool:
    """Whether a point should go. Note for how long it has not been needed."""
    before, p, after = s.points[index - 1], s.points[index], s.points[index + 1]
    least = p.radius / 2
    if before.length < max(guard(s, wire, index - 1), least) or p.length < max(guard(s, wire, index + 1), least):
        return True
    crowded = wire.points > CROWDED * wire.capacity
    needed = before.length + p.length > _HYSTERESIS * longest(s, wire, index - 1, index + 1)[0]
    if not needed:
        chord = sub(after.x, before.x)
        height = norm(cross(sub(p.x, before.x), chord)) / (norm(chord) + 1e-300)
        allowed = _DENT * p.radius if before.touches or p.touches else max(allowed_sag(wire), _DENT * p.radius)
        if p.touches and p.held > ROUGH_GRAVITY * wire.mass and not crowded:
            allowed = _WRAPPED_DENT * p.radius
        needed = height > allowed and (p.held > 0 or not crowded)
    p.idle = 0.0 if needed else p.idle + s.control[0].step
    passed = p.idle * norm(point_velocity(p)) > _PASSING * min(before.length, p.length)
    return bool(p.idle > (0.0 if crowded or passed else _IDLE))


@kernel
def _divide_if_due(s: Tables, wire: Row, index: int) -> bool:
    """Divide a segment that is too long, or on whose middle something presses with more than the wire's own weight."""
    p = s.points[index]
    (limit, share), lift = longest(s, wire, index, index + 1), ZERO
    due, hardest = (
        p.length > limit,
        0.0 if p.held > ROUGH_GRAVITY * wire.mass else 2 * ROUGH_GRAVITY * wire.line_density * p.length,
    )
    for at in range(TOUCHES * index, TOUCHES * index + p.touches):
        touch = s.touches[at]
        if 0 < touch.share < 1 and touch.load > hardest:
            due, hardest, share, lift = True, touch.load, touch.share, scale(touch.normal, max(-touch.gap, 0.0))
    if not due:
        return False
    least = shortest(s, wire, index)
    low = max(2 * guard(s, wire, index), least) / p.length
    high = 1 - max(2 * guard(s, wire, index + 1), least) / p.length
    if low > high:
        return False
    share = clip(share, low, high)
    one, two = curvature(s, wire, index), curvature(s, wire, index + 1)
    smooth = dot(one, two) > 0 and min(norm(one), norm(two)) * p.span < _SMOOTH
    if lift == ZERO and smooth and p.pull[0] > 0 and not (p.touches or bears(s, index + 1)):
        lift = scale(one if norm(one) < norm(two) else two, -share * (1 - share) * p.span**2 / 2)
    divide(s, wire, index, share, lift)
    return True
