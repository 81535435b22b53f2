"""Dividing and joining a wire's segments between steps, with its length, mass, momentum and tension kept.

Taking out a point shortens the wire's path a little, and a new point that is put on the curve lengthens it. The
difference is kept in the segment's `kink`, which counts as span and fades, so the tension does not jump.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import EYE, TOUCHES, WINCH
from sim_backend.dynamics.cables.shape_touches import MOST_WIRE_ARCH
from sim_backend.dynamics.wires.masses import give_mass, point_velocity, rope_velocity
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
from sim_backend.dynamics.wires.segments import measure_segment
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, between, clip, cross, dot, norm, plus, scale, sub

_HYSTERESIS, _IDLE = 0.7, 0.25
"""Two segments are joined when for that many seconds they have together been within this share of the longest."""
_PASSING = 4.0
"""They are joined sooner once they have moved on by this many times the shorter one's length."""
_SLACK = 1e-3
"""Segments that have this share of their length to spare need hide none when they are joined."""
_SMOOTH = 0.3
"""A new point is put on the curve only where the wire turns by less than this in a segment, in radians."""
_DENT = 0.2
"""Joining segments moves a wire that rests on something by no more than this many radii."""
_WRAPPED_DENT = 0.8 * MOST_WIRE_ARCH
"""The same for a taut wire round something. With more, the new segment would press on it and be divided again."""
_GRAVITY = 10.0


@kernel
def remesh(s: Tables, wire: Row) -> None:
    last = wire.first + wire.points - 1
    _let_run_out(s, wire, wire.first, 1)
    _let_run_out(s, wire, last, -1)
    take_stock(s, wire)
    index, changed = wire.first + 1, False
    while index < wire.first + wire.points - 1:
        if is_inner(s, wire, index) and _is_spare(s, wire, index):
            _take_out(s, wire, index)
            changed = True
        else:
            index += 1
    index = wire.first
    while index < wire.first + wire.points - 1 and wire.points < wire.capacity:
        divided = not s.points[index].arc and _divide_if_due(s, wire, index)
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
    """Take the wire off a sheave or out of an eye that its free end has reached."""
    near = s.points[end + inward]
    if s.points[end].fixing >= 0 or not near.flows:
        return
    kind = s.fixings[wire.first_fixing + near.fixing].element.kind
    if kind == WINCH or s.points[min(end, end + inward)].length > guard(s, wire, end + inward):
        return
    for count in range(1, 2 if kind == EYE else 3):
        p = s.points[end + count * inward]
        x, y, z = plus(point_velocity(p), p.drift, 1 / p.mass)
        s.fixings[wire.first_fixing + p.fixing].on = 0
        p.fixing, p.flows, p.vel, p.drift = -1, 0, (x, y, z, 0.0), ZERO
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
        if p.touches and p.held > _GRAVITY * wire.mass:
            allowed = _WRAPPED_DENT * p.radius
        needed = height > allowed and (p.held > 0 or not crowded)
    p.idle = 0.0 if needed else p.idle + s.control[0].step
    passed = p.idle * norm(point_velocity(p)) > _PASSING * min(before.length, p.length)
    return bool(p.idle > (0.0 if crowded or passed else _IDLE))


@inlined
def _stretch(p: Row) -> float:
    return float(p.span + p.kink - p.length)


@kernel
def _shift(s: Tables, source: int, target: int) -> None:
    s.points[target] = s.points[source]
    for at in range(s.points[source].touches):
        s.touches[TOUCHES * target + at] = s.touches[TOUCHES * source + at]


@kernel
def _take_out(s: Tables, wire: Row, index: int) -> None:
    before, p, after = s.points[index - 1], s.points[index], s.points[index + 1]
    give_mass(before, wire.line_density * p.length / 2, point_velocity(p))
    give_mass(after, wire.line_density * before.length / 2, point_velocity(p))
    stretch, share = _stretch(before) + _stretch(p), p.length / (before.length + p.length)
    before.length, before.sway = before.length + p.length, add(before.sway, p.sway)
    before.pull, before.held = between(before.pull, p.pull, share), max(before.held, p.held)
    before.tension += share * (p.tension - before.tension)
    measure_segment(before, after)
    before.kink = stretch + before.length - before.span
    if stretch < -_SLACK * before.length:
        before.kink = min(before.kink, 0.0)
    wire.points -= 1
    for at in range(index, wire.first + wire.points):
        _shift(s, at + 1, at)
    s.points[wire.first + wire.points].touches = 0


@kernel
def _divide_if_due(s: Tables, wire: Row, index: int) -> bool:
    """Divide a segment that is too long, or on whose middle something presses with more than the wire's own weight."""
    p = s.points[index]
    (limit, share), lift = longest(s, wire, index, index + 1), ZERO
    due, hardest = (
        p.length > limit,
        0.0 if p.held > _GRAVITY * wire.mass else 2 * _GRAVITY * wire.line_density * p.length,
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
    _divide(s, wire, index, share, lift)
    return True


@kernel
def _divide(s: Tables, wire: Row, index: int, share: float, lift: Vec3) -> None:
    """Put a new point that share of the way along a segment, and off its chord by `lift`."""
    for count in range(wire.first + wire.points - index):
        _shift(s, wire.first + wire.points - 1 - count, wire.first + wire.points - count)
    wire.points += 1
    p, new, n = s.points[index], s.points[index + 1], s.points[index + 2]
    near, far, stretch = rope_velocity(p, p.tangent), rope_velocity(n, p.tangent), _stretch(p)
    x, y, z = between(near, far, share)
    new.x, new.vel, new.mass = add(between(p.x, n.x, share), lift), (x, y, z, 0.0), wire.line_density * p.length / 2
    new.fixing, new.flows, new.touches, new.drift, new.idle = -1, 0, 0, ZERO, 0.0
    give_mass(p, -(1 - share) * new.mass, near)
    give_mass(n, -share * new.mass, far)
    new.length, p.length = (1 - share) * p.length, share * p.length
    new.sway, p.sway, new.place = scale(p.sway, 1 - share), scale(p.sway, share), p.place + p.length
    measure_segment(p, new)
    measure_segment(new, n)
    p.kink, new.kink = share * stretch + p.length - p.span, (1 - share) * stretch + new.length - new.span
