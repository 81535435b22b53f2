"""Dividing and joining a wire's segments, with its length, mass, momentum and tension kept.

Taking out a point shortens the wire's path a little, and a new point that is put on the curve lengthens it. The
difference is kept in the segment's `kink`, which counts as span and fades, so the tension does not jump.
"""

from __future__ import annotations

from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.wires.masses import give_mass, point_velocity, rope_velocity
from sim_backend.dynamics.wires.segments import measure_segment
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, between, scale

_SLACK = 1e-3
"""Segments that have this share of their length to spare need hide none when they are joined."""


@inlined
def _stretch(p: Row) -> float:
    return float(p.span + p.kink - p.length)


@kernel
def _shift(s: Tables, source: int, target: int) -> None:
    s.points[target] = s.points[source]
    for at in range(s.points[source].touches):
        s.touches[TOUCHES * target + at] = s.touches[TOUCHES * source + at]


@kernel
def take_out(s: Tables, wire: Row, index: int) -> None:
    """Join the two segments that meet at a point."""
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
def divide(s: Tables, wire: Row, index: int, share: float, lift: Vec3) -> None:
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
