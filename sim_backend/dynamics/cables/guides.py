"""A guide is a ring on a body, through which a cable slides without friction.

It holds a smooth curve of the cable's points rather than the segments themselves, whose corners would knock on it. The
curve shares the ring's force among three points, in such a way that the cable's energy is the same wherever the ring is
between them. Otherwise the cable would catch. For a stiff cable that is the quadratic spline. For a limp one that turns
by 2φ, the middle point's weight at an offset o is

    A·√((R − o²) / (A² − o²·sin²φ)),  with A = (1 + cos φ)/2 and R = (1 + 3·cos φ)/(4 + 4·cos φ),

and any other cable has a blend of the two. An end of the cable cannot pass through.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.easing import easy_step
from sim_backend.dynamics.cables.rod import kink_resistance, node_of, velocity_of
from sim_backend.dynamics.constraints.rows import add_body, add_node, measure, open_row
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.dynamics.records import WITHIN
from sim_backend.model.pose import ZERO, Mat3, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    basis,
    clip,
    combined,
    cross,
    dot,
    negated,
    norm,
    normalised,
    plus,
    scale,
    stacked,
    sub,
)

_SETTLING = 0.1
"""The curve follows the cable's tension and turn over this many seconds, so that it does not shake them in its turn."""
_WIDEST_HALF_TURN = 1.45
"""The curve is made for no greater φ than this, in radians. At a right angle it would have corners."""
_SEATING_STEPS = 12.0
"""A cable that is laid with a corner in the ring takes this many steps to bring its curve there."""
_NUDGE, _LEAST_BEND = 1e-3, 0.1
"""The curve's bend is measured over the first, in segments, and counts as no less than the second, in radians."""
_PLAY = 1e-5
"""The solved curve may miss the ring by this share of a segment."""
_CLEARANCE = 2.0
"""The cable makes no contact with the guide's body for this many segments to each side."""


@kernel
def _weights(f: Row, offset: float) -> tuple[Vec3, Vec3]:
    """Return the weights of three points at a place that is `offset` segments past the middle one, and their slopes."""
    within = clip(offset, -0.5, 0.5)
    square, cosine, sine = within * within, math.cos(f.half_turn), math.sin(f.half_turn)
    major, reach = (1 + cosine) / 2, (1 + 3 * cosine) / (4 + 4 * cosine)
    minor = major * major - sine * sine * square
    limp = major * math.sqrt((reach - square) / minor)
    limp_slope = limp * within * (sine * sine / minor - 1 / (reach - square))
    middle = 0.75 - square + f.limpness * (limp - 0.75 + square)
    slope = -2 * within + f.limpness * (limp_slope + 2 * within)
    middle += slope * (offset - within)
    return ((1 - middle - offset) / 2, middle, (1 - middle + offset) / 2), (-(1 + slope) / 2, slope, (1 - slope) / 2)


@inlined
def _three_points(s: Tables, middle: int, seconds: float) -> Mat3:
    node = node_of(s, middle)
    return (
        plus(s.points[middle - 1].x, velocity_of(s.velocity, node - 1), seconds),
        plus(s.points[middle].x, velocity_of(s.velocity, node), seconds),
        plus(s.points[middle + 1].x, velocity_of(s.velocity, node + 1), seconds),
    )


@inlined
def _nearest(cable: Row, place: float) -> tuple[int, float]:
    middle = min(max(int(place + 0.5), cable.first + 1), cable.first + cable.points - 2)
    return middle, place - middle


@kernel
def _in_ring(s: Tables, f: Row, ring: Vec3, seconds: float) -> tuple[float, Vec3, Vec3]:
    """Return the place that is nearest the ring after so long at the trial velocities, its point and its slope."""
    cable, place = s.cables[s.points[f.segment].cable], f.segment + f.share
    first, last, point, slope = cable.first + 0.5, cable.first + cable.points - 1.5, ZERO, ZERO
    for attempt in range(8):
        place = clip(place, first, last)
        middle, offset = _nearest(cable, place)
        points, (weights, slopes) = _three_points(s, middle, seconds), _weights(f, offset)
        point, slope = combined(points, weights), combined(points, slopes)
        shift = clip(dot(sub(ring, point), slope) / dot(slope, slope), -0.5, 0.5)
        if abs(shift) < 1e-5 or attempt == 7:
            break
        place += shift
    return place, point, slope


@kernel
def settle_guide(s: Tables, f: Row) -> None:
    """Let the curve slowly follow the cable's tension and turn. Call this once the rod has moved."""
    control, p = s.control[0], s.points[f.point]
    cable = s.cables[p.cable]
    before, after = s.points[max(f.point - 2, cable.first)], s.points[min(f.point + 1, cable.first + cable.points - 2)]
    tension = max(before.pull[0] + after.pull[0], 1e-12) / 2
    kinked = tension / kink_resistance(p, tension, 0.0)  # This share of the whole turn is at a point that is pushed.
    half_turn = min(math.asin(min(norm(sub(before.tangent, after.tangent)) / 2, 1.0)), _WIDEST_HALF_TURN)
    share = min(control.h / _SETTLING, 0.1)
    f.limpness += share * (2 * kinked / (1 + kinked) - f.limpness)
    f.half_turn += share * (half_turn - f.half_turn)
    f.age += control.h / easy_step(control)


@kernel
def add_guide(s: Tables, f: Row, body: Row, ring: Vec3) -> None:
    """Find the place on the cable that is in the ring, and add two rows across it and one that stops its end."""
    control, cable = s.control[0], s.cables[s.points[f.segment].cable]
    first, last = cable.first + 0.5, cable.first + cable.points - 1.5
    if not f.age:
        f.misfit = sub(_in_ring(s, f, ring, 0.0)[1], ring)
    seated = min((f.age + control.h / easy_step(control)) / _SEATING_STEPS, 1.0)
    ring = plus(ring, f.misfit, 1 - seated * seated * (3 - 2 * seated))
    place, point, slope = _in_ring(s, f, ring, 0.0)
    middle, offset = _nearest(cable, place)
    f.segment, f.share, f.point, f.ring = int(place), place - int(place), middle, ring
    axes, weights = basis(normalised(slope)), _weights(f, offset)[0]
    for k in range(3):
        direction = axes[(k + 1) % 3]
        row = open_row(s, control.kick * control.h * f.stiffness, dot(sub(point, ring), direction) / control.h)
        row.direction, row.play = direction, _PLAY * norm(slope) / easy_step(control)
        for at in range(3):
            add_node(
                row, node_of(s, middle) + at - 1, stacked(scale(direction, weights[at]), ZERO), s.points[middle].mass
            )
        add_body(row, body, negated(direction), cross(direction, f.arm))
        if k < 2:
            row.piece = WITHIN
        elif place - first < last - place:
            row.offset, row.high = row.offset - (place - first) * norm(slope) / control.h, 0.0
        else:
            row.offset, row.low = row.offset + (last - place) * norm(slope) / control.h, 0.0


@kernel
def steady_guide(s: Tables, f: Row, body: Row) -> None:
    """Add a row that takes the rocking of the cable in the ring at the end of the substep.

    The ring's force turns as the cable rocks. Taken at the start alone, that would shake a limp cable's light points.
    """
    control, offset, load = s.control[0], f.segment + f.share - f.point, norm(f.force)
    points, (weights, slopes) = _three_points(s, f.point, 0.0), _weights(f, offset)
    normal, nearby = scale(f.force, 1 / (load + 1e-300)), offset - math.copysign(_NUDGE, offset)
    bend = dot(combined(points, sub(slopes, _weights(f, nearby)[1])), normal) / (offset - nearby)
    slope = combined(points, slopes)
    stiffness = f.limpness * load / max(abs(bend), _LEAST_BEND * norm(slope))
    row, sliding = open_row(s, control.kick * control.h * stiffness, 0.0), scale(slope, bend / dot(slope, slope))
    for at in range(3):
        jacobian = stacked(plus(scale(normal, slopes[at]), sliding, -weights[at]), ZERO)
        add_node(row, node_of(s, f.point) + at - 1, jacobian, s.points[f.point].mass)
    add_body(row, body, sliding, cross(f.arm, sliding))
    row.piece = WITHIN


@kernel
def bend_guide(s: Tables, f: Row, body: Row) -> None:
    """Bend the two rows across the cable, so that they measure how far the trial's curve misses the ring."""
    control, (vel, spin) = s.control[0], trial_velocity(s, body)
    if control.status:
        return
    ring = plus(f.ring, add(vel, cross(spin, f.arm)), control.h)
    _, point, slope = _in_ring(s, f, ring, control.h)
    miss = across(sub(point, ring), normalised(slope))
    for at in range(f.first_row, f.first_row + 2):
        row = s.rows[at]
        row.curve += dot(miss, row.direction) / control.h - row.offset - measure(row, s.velocity) - row.imposed


@inlined
def is_in_guide(s: Tables, cable: Row, segment: int, body: int) -> bool:
    """Whether a segment is now passing through a guide on a body."""
    found = False
    for index in range(cable.first_fixing, cable.first_fixing + (cable.fixings if cable.guides else 0)):
        f = s.fixings[index]
        found |= f.slides and f.body == body and abs(segment + 0.5 - f.segment - f.share) < _CLEARANCE + 0.5
    return found
