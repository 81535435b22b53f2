"""A guide is a ring on a body, through which a cable slides without friction.

It holds the quadratic spline of the cable's points rather than the segments themselves, whose corners would knock on
it. An end of the cable cannot pass through.
"""

from __future__ import annotations

from sim_backend.dynamics.cables.rod import node_of, velocity_of
from sim_backend.dynamics.constraints.rows import add_body, add_node, open_row
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.dynamics.records import WITHIN
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    basis,
    between,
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

_CLEARANCE = 2.0
"""The cable makes no contact with the guide's body for this many segments to each side."""


@inlined
def _weights(offset: float) -> Vec3:
    """Return the weights of three points at a place that is `offset` segments past the middle one."""
    return (0.5 - offset) ** 2 / 2, 0.75 - offset * offset, (0.5 + offset) ** 2 / 2


@inlined
def _spline(s: Tables, middle: int, offset: float) -> tuple[Vec3, Vec3]:
    """Return a place on the spline, and its change for each segment."""
    a, b, c = s.points[middle - 1].x, s.points[middle].x, s.points[middle + 1].x
    return combined((a, b, c), _weights(offset)), between(sub(b, a), sub(c, b), 0.5 + offset)


@inlined
def _nearest(cable: Row, place: float) -> tuple[int, float]:
    middle = min(max(int(place + 0.5), cable.first + 1), cable.first + cable.points - 2)
    return middle, place - middle


@kernel
def add_guide(s: Tables, f: Row, body: Row, ring: Vec3) -> None:
    """Find the place on the cable that is in the ring, and add two rows across it and one that stops its end."""
    control, cable, place = s.control[0], s.cables[s.points[f.segment].cable], f.segment + f.share
    first, last = cable.first + 0.5, cable.first + cable.points - 1.5
    for _ in range(4):
        middle, offset = _nearest(cable, place)
        point, slope = _spline(s, middle, offset)
        place = clip(place + clip(dot(sub(ring, point), slope) / dot(slope, slope), -1.0, 1.0), first, last)
    middle, offset = _nearest(cable, place)
    (point, slope), weights = _spline(s, middle, offset), _weights(offset)
    f.segment, f.share, f.point, axes = int(place), place - int(place), middle, basis(normalised(slope))
    for k in range(3):
        direction = axes[(k + 1) % 3]
        row = open_row(s, control.kick * control.h * f.stiffness, dot(sub(point, ring), direction) / control.h)
        row.direction = direction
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
def bend_guide(s: Tables, f: Row, body: Row) -> None:
    """Add to the rows' curves that the ring will hold another place, on a cable that is bent and is turning."""
    h, node = s.control[0].h, node_of(s, f.point)
    offset = f.segment + f.share - f.point
    a, b, c = velocity_of(s.velocity, node - 1), velocity_of(s.velocity, node), velocity_of(s.velocity, node + 1)
    vel, spin = trial_velocity(s, body)
    passing, slope = (
        sub(add(vel, cross(spin, f.arm)), combined((a, b, c), _weights(offset))),
        _spline(s, f.point, offset)[1],
    )
    shift = clip(h * dot(passing, slope) / dot(slope, slope), -1.0, 1.0)
    bend = add(plus(s.points[f.point - 1].x, s.points[f.point].x, -2.0), s.points[f.point + 1].x)
    curve = plus(scale(between(sub(b, a), sub(c, b), 0.5 + offset), shift), bend, shift * shift / (2 * h))
    for at in range(f.first_row, min(f.first_row + 2, len(s.rows))):
        s.rows[at].curve += dot(curve, s.rows[at].direction)


@inlined
def is_in_guide(s: Tables, cable: Row, segment: int, body: int) -> bool:
    """Whether a segment is now passing through a guide on a body."""
    found = False
    for index in range(cable.first_fixing, cable.first_fixing + (cable.fixings if cable.guides else 0)):
        f = s.fixings[index]
        found |= f.slides and f.body == body and abs(segment + 0.5 - f.segment - f.share) < _CLEARANCE + 0.5
    return found
