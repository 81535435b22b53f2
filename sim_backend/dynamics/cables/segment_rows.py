"""The shape of a cable at a segment, and letting a row measure that segment's motion."""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.rod import node_of, velocity_of
from sim_backend.dynamics.constraints.rows import add_node
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import across, cross, dot, normalised, plus, scale, stacked, sub

_LONGEST_WRAP = 6.0
"""A segment wraps nothing that it could go round at a radius of less than its length over this."""


@inlined
def could_fold(p: Row, thickness: float) -> bool:
    """Whether a segment could fold right up round something of this half thickness, and so lose it with its chord."""
    return bool(p.length > _LONGEST_WRAP * (thickness + p.radius))


@inlined
def passes_through(p: Row, body: int) -> bool:
    """Whether a segment makes no contact with a body, since its cable is fixed to that nearby."""
    return bool(body == p.clear_a or body == p.clear_b)


@inlined
def start_tangent(s: Tables, segment: int) -> Vec3:
    return scale(sub(s.points[segment + 1].x, s.points[segment].x), 1 / s.points[segment].start_span)


@inlined
def spin_of(s: Tables, segment: int) -> Vec3:
    """Return a segment's angular velocity in the trial. A wire does not roll."""
    p, node, tangent = s.points[segment], node_of(s, segment), start_tangent(s, segment)
    swing = cross(tangent, sub(velocity_of(s.velocity, node + 1), velocity_of(s.velocity, node)))
    return plus(scale(swing, 1 / p.start_span), tangent, 0.0 if s.cables[p.cable].wire else s.velocity[6 * node + 3])


@inlined
def bend_across(s: Tables, segment: int) -> Vec3:
    """Return the direction of the segment before this one less that of the next, which points out of the bend."""
    before = segment - 1 if segment > 0 and s.points[segment - 1].length > 0 else segment
    return sub(start_tangent(s, before), start_tangent(s, segment + 1 if s.points[segment + 1].length > 0 else segment))


@kernel
def sag(s: Tables, segment: int) -> Vec3:
    """Return how far a bowed segment stands off its chord at the most."""
    p = s.points[segment]
    outward = normalised(across(bend_across(s, segment), start_tangent(s, segment)))
    return scale(outward, math.sqrt(max(p.bow, 0.0) * p.length / 2))


@kernel
def add_place(s: Tables, row: Row, segment: int, share: float, direction: Vec3, rim: Vec3) -> None:
    """Measure the speed along `direction` of a place on a segment, which a radian of roll moves by `rim`."""
    node, mass = node_of(s, segment), s.points[segment].mass
    add_node(row, node, stacked(scale(direction, 1 - share), (dot(direction, rim), 0.0, 0.0)), mass)
    if share > 0:
        add_node(row, node + 1, stacked(scale(direction, share), (0.0, 0.0, 0.0)), mass)


@kernel
def add_rope(s: Tables, row: Row, segment: int, share: float, direction: Vec3, rim: Vec3) -> None:
    """Measure the same for the rope itself, which in a wire does not roll, and may be running through a point."""
    p, n, node = s.points[segment], s.points[segment + 1], node_of(s, segment)
    if not s.cables[p.cable].wire:
        add_place(s, row, segment, share, direction, rim)
        return
    along = dot(direction, p.tangent)
    add_node(row, node, stacked(scale(direction, 1 - share), (p.flows * along * (1 - share), 0.0, 0.0)), p.mass)
    if share > 0:
        add_node(row, node + 1, stacked(scale(direction, share), (n.flows * along * share, 0.0, 0.0)), n.mass)


@kernel
def add_turn(s: Tables, row: Row, segment: int, axis: Vec3, inertia: float) -> None:
    """Measure a segment's angular velocity about `axis`. `inertia` is the least that it offers to the row."""
    node, p, tangent = node_of(s, segment), s.points[segment], start_tangent(s, segment)
    sideways = scale(cross(axis, tangent), 1 / p.start_span)
    add_node(row, node, stacked(scale(sideways, -1.0), (dot(axis, tangent), 0.0, 0.0)), inertia)
    add_node(row, node + 1, stacked(sideways, (0.0, 0.0, 0.0)), inertia)
