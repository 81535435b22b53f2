"""A wire's mass, and moving it between points without changing the wire's momentum.

Each point carries half of the segments beside it. Its fourth unknown is the `flow`, the speed at which rope runs
through it from first end to last, which is zero except at a winch, a sheave, an eye or an edge. A point's momentum is
its mass times its velocity, plus its `drift`, which holds what the flow adds.
"""

from __future__ import annotations

from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import plus, scale, sub


@inlined
def point_velocity(p: Row) -> Vec3:
    return p.vel[0], p.vel[1], p.vel[2]


@inlined
def rope_velocity(p: Row, tangent: Vec3) -> Vec3:
    """Return the velocity of the rope at a point, on the side that has this tangent."""
    return plus(point_velocity(p), tangent, p.vel[3])


@inlined
def is_riding(p: Row) -> bool:
    """Whether a point rides on an edge."""
    return bool(p.flows and p.fixing < 0)


@inlined
def stop_flowing(p: Row) -> None:
    """Let a point move with the rope that ran through it."""
    x, y, z = plus(point_velocity(p), p.drift, 1 / p.mass)
    p.flows, p.vel, p.drift = 0, (x, y, z, 0.0), ZERO


@kernel
def flowing_mass(s: Tables, wire: Row, index: int) -> tuple[float, Vec3]:
    """Return the mass that a point's flow moves, and the momentum that a unit of flow gives it."""
    length, reach = 0.0, ZERO
    for segment in range(max(index - 1, wire.first), min(index + 1, wire.first + wire.points - 1)):
        p = s.points[segment]
        length, reach = length + p.length, plus(reach, p.tangent, min(p.length, p.start_span))
    return wire.line_density * length / 2, scale(reach, wire.line_density / 2)


@kernel
def give_mass(p: Row, mass: float, velocity: Vec3) -> None:
    """Add mass that has some velocity to a point, or take it away. A pinned point passes the shock on to its body."""
    p.mass += mass
    surplus = scale(sub(velocity, point_velocity(p)), mass)
    if p.fixing >= 0 or p.flows:
        p.drift = plus(p.drift, surplus, 1.0)
    else:
        x, y, z = plus(point_velocity(p), surplus, 1 / p.mass)
        p.vel = x, y, z, 0.0


@kernel
def feed(s: Tables, wire: Row, source: int, segment: int, amount: float) -> None:
    """Lengthen a segment with rope that comes through the point at one of its ends."""
    p, far = s.points[segment], s.points[2 * segment + 1 - source]
    mass, velocity = wire.line_density * amount / 2, rope_velocity(far, p.tangent)
    p.length += amount
    give_mass(far, mass, velocity)
    give_mass(s.points[source], mass, scale(velocity, -1.0))
