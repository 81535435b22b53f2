"""How long a wire's segments may be.

A taut, straight wire needs few, and one that sags, lies or wraps needs more.

A wire's `resolution` divides every length here but those for wrapping.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.records import ROUGH_GRAVITY
from sim_backend.dynamics.wires.masses import point_velocity
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import across, between, dot, norm, plus, scale, sub

_SAG = 2e-4
"""A segment stays this near to the true curve, as a share of the wire's length."""
_WEIGHT = 0.15
"""A segment weighs no more than this share of its tension, so that the wire's own inertia is well spread."""
_SLACK_SEGMENTS, _BENT_SEGMENTS = 32, 100
"""Slack alone does not call for segments shorter than the wire over the first, nor a bend than over the second."""
_WRAP_TURN, _WRAP_GRADING = 0.25, 2.5
"""Round an obstacle, a point turns the wire by at most the first, in radians. The second limits neighbours' lengths."""
CROWDED = 0.6
"""Past this share of its capacity, a wire spends points only on wrapping."""


@inlined
def allowed_sag(wire: Row) -> float:
    return float(_SAG * wire.length / wire.resolution**2)


@inlined
def is_inner(s: Tables, wire: Row, index: int) -> bool:
    """Whether a point is neither an end, nor pinned, nor riding on an edge."""
    is_between_ends = wire.first < index < wire.first + wire.points - 1
    return bool(is_between_ends and s.points[index].fixing < 0 and not s.points[index].flows)


@inlined
def curvature(s: Tables, wire: Row, index: int) -> Vec3:
    if not is_inner(s, wire, index):
        return ZERO
    before, after = s.points[index - 1], s.points[index]
    return scale(sub(after.tangent, before.tangent), 2 / (before.length + after.length))


@inlined
def bears(s: Tables, index: int) -> bool:
    """Whether a point rests on something."""
    found = False
    for at in range(TOUCHES * index, TOUCHES * index + s.points[index].touches):
        found |= s.touches[at].share == 0
    return found


@kernel
def riding_guard(s: Tables, p: Row) -> float:
    """Return the `guard` of a point that rides on an edge, or is about to."""
    return float(4 * p.radius + 3 * s.control[0].step * (abs(p.vel[3]) + norm(point_velocity(p))))


@kernel
def guard(s: Tables, wire: Row, index: int) -> float:
    """Return the length that a segment needs beside a point through which rope runs, to last for the next step."""
    p = s.points[index]
    if not p.flows:
        return 0.0
    if p.fixing < 0:
        return riding_guard(s, p)
    element = s.fixings[wire.first_fixing + p.fixing].element
    running = 3 * s.control[0].step * max(abs(p.vel[3]), abs(element.targetvel))
    return float(max(2 * p.radius + running, element.radius / 2))


@kernel
def shortest(s: Tables, wire: Row, index: int) -> float:
    """Return the least length of a piece of a segment.

    A wire that runs onto a drum needs none finer than those on it.
    """
    bend = 0.0
    for side in range(2):
        inner = index + (2 if side else -1)
        if is_inner(s, wire, inner) and bears(s, inner - 1) and bears(s, inner) and bears(s, inner + 1):
            bend = max(bend, norm(curvature(s, wire, inner)))
    fitting = min(0.6 * _WRAP_TURN / bend, wire.length / (2 * _BENT_SEGMENTS)) if bend > 0 else 0.0
    return float(max(s.points[index].radius, fitting))


@kernel
def _side_load(s: Tables, wire: Row, p: Row, n: Row) -> float:
    """Return about how much weight and drag act across a segment, for each metre."""
    control, load = s.control[0], wire.line_density * norm(across(s.control[0].gravity, p.tangent))
    for index in range(len(s.fluids)):
        fluid = s.fluids[index]
        if min(dot(p.x, control.up), dot(n.x, control.up)) < fluid.level:
            velocity = between((p.vel[0], p.vel[1], p.vel[2]), (n.vel[0], n.vel[1], n.vel[2]), 0.5)
            flow = across(plus(fluid.velocity, velocity, -1.0), p.tangent)
            return float(load + fluid.density * wire.drag * p.radius * dot(flow, flow))
    return float(load)


@kernel
def longest(s: Tables, wire: Row, start: int, end: int) -> tuple[float, float]:
    """Return how long one segment between two points may be, and the share of the way at which to divide it."""
    p, n = s.points[start], s.points[end]
    tension, sag, crowded = (
        max(p.held, s.points[end - 1].held),
        allowed_sag(wire),
        wire.points > CROWDED * wire.capacity,
    )
    coarse = max(wire.length / (_SLACK_SEGMENTS * wire.resolution), 8 * p.radius)
    fine = coarse if crowded else max(wire.length / (_BENT_SEGMENTS * wire.resolution), 8 * p.radius)
    limit, first_bears, last_bears = (
        _WEIGHT * tension / (wire.line_density * ROUGH_GRAVITY * wire.resolution),
        bears(s, start),
        bears(s, end),
    )
    if not (first_bears and last_bears):
        limit = min(limit, math.sqrt(8 * sag * tension / (_side_load(s, wire, p, n) + 1e-300)))
    limit, share = max(limit, coarse), 0.5
    if first_bears != last_bears and p.fixing < 0 and n.fixing < 0 and not (p.flows or n.flows):
        limit = min(limit, fine)
    for index in range(start, end + 1):
        bend, point = norm(curvature(s, wire, index)), s.points[index]
        if not bend > 0:
            continue
        limit = min(limit, max(math.sqrt(8 * sag / bend), fine))
        if bend * tension > 4 * wire.line_density * ROUGH_GRAVITY and bears(s, index):
            limit = min(limit, max(_WRAP_TURN / bend, 2 * p.radius))
            outer = s.points[index - 1].length if index == start else point.length
            if not start < index < end and _WRAP_GRADING * outer < n.place - p.place:
                limit = min(limit, _WRAP_GRADING * max(outer, p.radius))
                near = max(outer, p.radius) / (n.place - p.place)
                share = near if index == start else 1 - near
    return limit, share
