"""The rows of a point that rides on an edge (`edges.py`).

    outward:    a contact with the edge, whose force is N = (T₁ + T₂)·sin(θ/2) for a turn of θ
    across:     the point keeps to the bisector of the turn, and so stays put on a bar that spins
    friction:   the flow, and the slip along the edge, together meet up to N·tanh(μθ/2) / sin(θ/2)

So while the rope runs, its tensions are in the ratio e^(μθ).
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.touch_rows import open_touch
from sim_backend.dynamics.constraints.rows import RIGID, add_body, add_node, open_row
from sim_backend.dynamics.members import first_cable
from sim_backend.dynamics.records import WITHIN
from sim_backend.dynamics.wires.masses import is_riding
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    clip,
    cross,
    dot,
    negated,
    norm,
    normalised,
    rotated,
    scale,
    stacked,
    sub,
)

_KEY = -2
"""This tells a rider's contact from the others of its segment."""
_SEATING = 0.05
"""A rider is drawn to the bisector over this many seconds."""


@kernel
def add_riders(s: Tables, island: Row) -> None:
    """Add the rows of an island's riders, after its other contacts."""
    member = first_cable(s, island)
    while member >= 0:
        if s.cables[member - len(s.bodies)].wire:
            _add_riders_of(s, s.cables[member - len(s.bodies)], s.members[member])
        member = s.members[member].next


@kernel
def _add_riders_of(s: Tables, wire: Row, member: Row) -> None:
    """No rope runs through a rider whose edge has been taken away."""
    for index in range(wire.first + 1, wire.first + wire.points - 1):
        p, link = s.points[index], member.first_neighbour
        if not is_riding(p):
            continue
        while link >= 0 and s.neighbours[link].other != p.edge_shape:
            link = s.neighbours[link].next
        if p.edge_shape < 0 or link < 0 or not _add_rider(s, wire, index):
            row = open_row(s, RIGID * p.mass, 0.0)
            add_node(row, wire.node + index - wire.first, stacked(ZERO, (1.0, 0.0, 0.0)), p.mass)


@inlined
def _measure(row: Row, node: int, p: Row, flow: float, body: Row, arm: Vec3, direction: Vec3) -> None:
    """Measure a rider's speed along `direction` from the body's at `arm`, and add that multiple of the flow."""
    add_node(row, node, stacked(direction, (flow, 0.0, 0.0)), p.mass)
    add_body(row, body, negated(direction), cross(direction, arm))


@kernel
def _add_rider(s: Tables, wire: Row, index: int) -> bool:
    """Add a rider's rows, if its edge is still at hand. Return whether it is."""
    control, p, node = s.control[0], s.points[index], wire.node + index - wire.first
    shape, before = s.shapes[p.edge_shape], s.points[index - 1]
    body, arriving = s.bodies[shape.body], before.tangent
    axis, arm = rotated(body.q, p.edge_axis), sub(p.x, body.x)
    away = across(sub(arm, rotated(body.q, p.edge_place)), axis)
    gap, normal = norm(away) - p.edge_radius - p.radius, normalised(away)
    if gap > 2 * p.radius:
        return False
    onward = cross(axis, normal)
    if dot(cross(arriving, p.tangent), axis) < 0:
        onward = negated(onward)
    half_turn = max(math.acos(clip(dot(arriving, p.tangent), -1.0, 1.0)) / 2, 0.01)
    # Friction reaches the body as a force across the edge, which is less by the cosine.
    cosine, slant = max(math.cos(half_turn), 0.1), clip(dot(add(arriving, p.tangent), axis) / 2, -1.0, 1.0)
    axes = normal, axis, scale(onward, 1 / cosine)
    touch = open_touch(s, index, p.edge_shape, _KEY, axes, gap)
    touch.share, touch.body, touch.gap = 0.0, shape.body, gap
    sliding, running = s.rows[touch.row + 1], s.rows[touch.row + 2]
    _measure(s.rows[touch.row], node, p, 0.0, body, arm, normal)
    _measure(sliding, node, p, slant, body, arm, axis)
    _measure(running, node, p, math.sqrt(1 - slant * slant), body, arm, onward)
    running.direction = scale(onward, cosine)
    capstan = math.tanh(sliding.friction * half_turn) / math.sin(half_turn)
    sliding.high, sliding.friction = capstan * sliding.high / (sliding.friction + 1e-300), capstan
    # The bisector of a slack wire means nothing, and a rider that overtook its neighbour would snatch at the wire.
    lean = dot(normalised(sub(arriving, p.tangent)), onward) if min(before.pull[0], p.pull[0]) > p.held / 2 else 0.0
    shift = lean * min(norm(away), before.span, p.span)
    seat = open_row(s, RIGID * p.mass + sliding.penalty, -shift / (_SEATING + 2 * control.step))
    seat.piece = WITHIN
    _measure(seat, node, p, 0.0, body, sub(arm, away), onward)
    return True
