"""A clasp is a place where two cables are bent round each other, as where a rope runs through a sling.

Neither's straight segments can stand for its surface there. So the place at which they touch is a node of its own, with
almost no mass. It carries a peg for each cable, which lies along the other's centre line at its apex. Each cable wraps
its peg (`wraps.py`), and a tie holds the node beneath its own apex. The pegs slowly turn until the ties bear nothing.

A side of a clasp is 0 or 1. The normal points from the second side's cable to the first's.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import RUNNING
from sim_backend.dynamics.cables.rod import node_of, velocity_of
from sim_backend.dynamics.constraints.laws import set_duals
from sim_backend.dynamics.constraints.rows import add_node, open_row
from sim_backend.dynamics.records import WITHIN
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    between,
    clip,
    cross,
    dot,
    negated,
    norm,
    normalised,
    plus,
    scale,
    stacked,
    store6,
    sub,
)

_LIGHTNESS = 0.05
"""The node has this share of the mass of a point, which only keeps it from jumping while nothing bears on it."""
_TIE = 5.0
"""A sideways force equal to the cables' tension stretches a tie by the distance between their centres over this."""
_SETTLING = 0.05
"""The pegs follow the cables over this many seconds, so that they do not shake them in their turn."""
_STRAIGHTENED = 0.01
"""A clasp that bears no load lasts until no segment has a bow of this share of its radius."""


@inlined
def peg_of(s: Tables, clasp: Row, side: int) -> tuple[Vec3, Vec3, Vec3]:
    """Return the centre of a side's peg, from the node, its axis, and the direction from it to that side's apex."""
    state = clasp.state
    outward, axis = scale(state.normal, 1.0 - 2 * side), state.tangents[1 - side]
    axis = axis if dot(cross(state.tangents[side], axis), outward) > 0 else negated(axis)
    return scale(outward, -s.points[state.segments[1 - side]].radius), axis, outward


@inlined
def centres_apart(s: Tables, clasp: Row) -> float:
    return float(s.points[clasp.state.segments[0]].radius + s.points[clasp.state.segments[1]].radius)


@kernel
def _unrolled(s: Tables, clasp: Row, side: int, end: int) -> tuple[float, float, Vec3]:
    """Return how far an end of the segment at a side's apex lies round the peg from that apex, and along the peg.

    The third result is the direction in which the first grows.
    """
    (centre, axis, outward), radius, sign = peg_of(s, clasp, side), centres_apart(s, clasp), 2.0 * end - 1
    spoke, ahead = sub(sub(s.points[clasp.state.segments[side] + end].x, clasp.state.x), centre), cross(axis, outward)
    past, height = sign * dot(spoke, ahead), dot(spoke, outward)
    leg = math.sqrt(max(past * past + height * height - radius * radius, 0.0))
    bearing = math.pi / 2 - math.atan2(height, past) if past > 0 or height > 0 else math.pi - math.atan2(past, -height)
    bearing -= math.atan2(leg, radius)
    if bearing <= 0:
        return sign * past, dot(spoke, axis), ahead
    heading = plus(scale(ahead, math.cos(bearing)), outward, -sign * math.sin(bearing))
    return sign * (radius * bearing + leg), dot(spoke, axis), heading


@kernel
def add_tie(s: Tables, clasp: Row, side: int) -> None:
    """Add the row that holds the node beneath a side's apex, and note the direction of the cable there."""
    control, segment, (_, axis, outward) = s.control[0], clasp.state.segments[side], peg_of(s, clasp, side)
    (before, low, first), (after, high, last) = _unrolled(s, clasp, side, 0), _unrolled(s, clasp, side, 1)
    p, o = s.points[segment], s.points[clasp.state.segments[1 - side]]
    round_it = max(after - before, 0.1 * p.length)
    share, slope = clip(-before / round_it, 0.0, 1.0), (high - low) / round_it
    level, ahead = 1 / math.sqrt(1 + slope * slope), cross(axis, outward)
    tension = max(p.usual_tension, p.pull[0], o.usual_tension, o.pull[0], 0.0) + p.stiffness[0] / p.length**2
    stiffness = _TIE * tension / centres_apart(s, clasp) + p.mass / control.step**2
    clasp.ties[side], clasp.headings[side] = control.rows, scale(plus(ahead, axis, slope), level)
    row = open_row(s, control.kick * control.h * stiffness, level * (low + share * (high - low)) / control.h)
    row.direction, row.piece = scale(plus(axis, ahead, -slope), level), WITHIN
    row.play = 2e-4 * p.radius / control.step
    for end in range(2):
        pushed = scale(plus(axis, last if end else first, -slope), level * (share if end else 1 - share))
        add_node(row, node_of(s, segment) + end, stacked(pushed, ZERO), p.mass)
        add_node(row, clasp.node, stacked(negated(pushed), ZERO), p.mass)


@inlined
def holds(clasp: Row, side: int, segment: int) -> bool:
    return bool(clasp.first[side] <= segment <= clasp.last[side])


@inlined
def _slip(clasp: Row) -> float:
    """Return the speed at which the two cables slip on each other, or nothing if neither runs."""
    speed = math.sqrt(clasp.state.slips[0] ** 2 + clasp.state.slips[1] ** 2)
    return speed if speed > RUNNING else 0.0


@kernel
def share_friction(s: Tables) -> None:
    """Let the two sides of each clasp share one friction, which opposes their joint slip.

    Each gets the part of it that its own speed is of that slip. So the slower side meets a drag, and cannot stick.
    """
    for index in range(s.control[0].touches):
        touch = s.found_touches[index]
        if touch.clasp < 0 or not _slip(s.clasps[touch.clasp]):
            continue
        clasp, first, second = s.clasps[touch.clasp], s.rows[touch.row + 1], s.rows[touch.row + 2]
        side, p = int(holds(clasp, 1, touch.segment)), s.points[touch.segment]
        if clasp.state.slips[side] >= clasp.state.slips[1 - side]:
            share = clasp.state.slips[side] / _slip(clasp)
            first.friction, first.high = first.friction * share, first.high * share
            if p.wrap >= 0 and s.wraps[p.wrap].touch == index:
                s.wraps[p.wrap].friction *= share
        else:
            first.penalty = second.penalty = max(first.high / _slip(clasp), 1e-6 * p.mass)
            first.base = second.base = 0.0
            set_duals(first, second, 0.0, 0.0)


@kernel
def assemble(s: Tables) -> None:
    """Set the residual of the clasps' nodes, and their inertia in the matrix."""
    for index in range(s.control[0].clasps):
        clasp = s.clasps[index]
        mass, at = _LIGHTNESS * s.points[clasp.state.segments[0]].mass, 36 * clasp.node
        lost = sub(clasp.state.vel, velocity_of(s.velocity, clasp.node))
        store6(s.residual, 6 * clasp.node, stacked(scale(lost, mass), ZERO))
        s.matrix[at] = s.matrix[at + 7] = s.matrix[at + 14] = s.matrix[at + 21] = mass


@inlined
def copy_clasp(source: Row, target: Row) -> None:
    target.on, target.x, target.vel, target.normal = source.on, source.x, source.vel, source.normal
    target.slips = source.slips
    for side in range(2):
        target.segments[side], target.tangents[side] = source.segments[side], source.tangents[side]


@kernel
def _move(s: Tables, clasp: Row) -> None:
    control, state = s.control[0], clasp.state
    state.vel, share, turn = velocity_of(s.velocity, clasp.node), min(control.h / _SETTLING, 0.2), ZERO
    for side in range(2):
        tie = s.rows[clasp.ties[side]]
        turn = plus(turn, tie.direction, (1 - 2 * side) * tie.impulse / control.kick)
    state.x = plus(state.x, state.vel, control.h)
    state.normal = normalised(
        plus(state.normal, turn, share / (max(clasp.loads[0], clasp.loads[1], norm(turn)) + 1e-300))
    )
    for side in range(2):
        tangent = between(state.tangents[side], clasp.headings[side], share)
        state.tangents[side] = normalised(across(tangent, state.normal))
    first, second = clasp.rubbing[0] / (clasp.loads[0] + 1e-300), clasp.rubbing[1] / (clasp.loads[1] + 1e-300)
    state.slips = state.slips[0] + share * (first - state.slips[0]), state.slips[1] + share * (second - state.slips[1])


@kernel
def _is_bowed(s: Tables, clasp: Row) -> bool:
    bowed = False
    for side in range(2):
        for segment in range(clasp.first[side], clasp.last[side] + 1):
            bowed |= s.points[segment].bow > _STRAIGHTENED * s.points[segment].radius
    return bowed


@inlined
def _added(sums: tuple[float, float], side: int, value: float) -> tuple[float, float]:
    return sums[0] + (1 - side) * value, sums[1] + side * value


@kernel
def record_clasps(s: Tables) -> None:
    """Move the clasps, and keep those that are needed in a point of their first cable. Call this once the rods have."""
    control = s.control[0]
    for index in range(control.clasps):
        s.clasps[index].loads = s.clasps[index].rubbing = 0.0, 0.0
    for index in range(control.touches):
        touch = s.found_touches[index]
        if touch.clasp >= 0 and touch.load > 0:
            clasp, first, second = s.clasps[touch.clasp], s.rows[touch.row + 1], s.rows[touch.row + 2]
            side, speed = int(holds(clasp, 1, touch.segment)), math.sqrt(first.rate**2 + second.rate**2)
            clasp.loads = _added(clasp.loads, side, touch.load)
            clasp.rubbing = _added(clasp.rubbing, side, touch.load * speed)
    for index in range(control.clasps):
        clasp = s.clasps[index]
        _move(s, clasp)
        needed = clasp.loads[0] + clasp.loads[1] > 0 or _is_bowed(s, clasp)
        for point in range(clasp.first[0], clasp.last[0] + 2 if needed else 0):
            if not s.points[point].clasp.on:
                copy_clasp(clasp.state, s.points[point].clasp)
                break
