"""What holds a cable to a body. Each row is a spring that acts at the end of the substep: f = −k·(error + h·u).

| Kind | Holds |
| --- | --- |
| Ball | A place on the cable, at a point of the body |
| Lock | The same, and each segment beside that place by half a hinge of the rod |
| Guide | The cable, across its length, wherever it now runs through a point of the body (`guides.py`) |
| Grip | A place and the frame there. Along the cable its force is at most `slip_force`, past which the cable slides |
| Pull | A place, towards a point in the world, on a damped spring |
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import GRIP, LOCK, PULL
from sim_backend.dynamics.cables.guides import add_guide, bend_guide, settle_guide, steady_guide
from sim_backend.dynamics.cables.rod import yielded
from sim_backend.dynamics.cables.segment_rows import add_place, add_turn
from sim_backend.dynamics.constraints.rows import add_body, open_row
from sim_backend.dynamics.inertia import add_geometric_stiffness, trial_velocity
from sim_backend.dynamics.records import WITHIN
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    beside,
    between,
    blend,
    cross,
    dot,
    inverse,
    logarithm,
    negated,
    norm,
    plus,
    product,
    rotated,
    scale,
    sub,
)

_PULL_LAG = 0.1
"""The damper of a pull over its spring, in seconds."""


@inlined
def _half_hinge(lock: Quat, p: Row) -> tuple[Quat, Vec3, Vec3]:
    """Return the frame, strain and stiffness of the hinge between a lock and a segment's middle."""
    lock = beside(lock, p.q)
    stiffness = scale((p.stiffness[0], p.stiffness[1], p.stiffness[2]), 2 / p.length)
    return blend(lock, p.q, 0.5), logarithm(product(inverse(lock), p.q)), stiffness


@inlined
def _spring(s: Tables, stiffness: float, error: float, direction: Vec3) -> Row:
    control = s.control[0]
    row = open_row(s, control.kick * control.h * stiffness, error / control.h)
    row.direction = direction
    return row


@inlined
def _has_segment(s: Tables, fixing: Row, side: int) -> bool:
    cable = s.cables[s.points[fixing.segment].cable]
    return bool(cable.first <= fixing.point - 1 + side < cable.first + cable.points - 1)


@kernel
def add_fixings(s: Tables, member: Row) -> None:
    control, index = s.control[0], member.first_fixing
    while index >= 0:
        f = s.fixings[index]
        body, f.first_row = s.bodies[f.body], control.rows
        f.arm, frame = rotated(body.q, sub(f.trn, body.centre)), product(body.q, f.rot)
        target = plus(add(body.x, f.arm), f.trail, 1 - control.elapsed - control.h / control.step)
        axes = axes_of(frame)
        error = plus(sub(between(s.points[f.segment].x, s.points[f.segment + 1].x, f.share), target), axes[2], -f.slid)
        lag = 1 + (_PULL_LAG if f.kind == PULL else f.lag) / control.h
        if f.slides:
            add_guide(s, f, body, target)
        for k in range(0 if f.slides else 3):
            row = _spring(s, f.stiffness * lag, dot(error, axes[k]) / lag, axes[k])
            add_place(s, row, f.segment, f.share, axes[k], ZERO)
            add_body(row, body, negated(axes[k]), cross(axes[k], f.arm))
            row.piece = WITHIN
            if k == 2 and f.kind == GRIP and f.slip_force < math.inf:
                row.low, row.high = -control.kick * f.slip_force, control.kick * f.slip_force
        add_geometric_stiffness(s, body, f.force, f.arm)
        if f.kind == GRIP:
            _add_grip_turns(s, f, body, frame)
        for side in range(2 if f.kind == LOCK else 0):
            if _has_segment(s, f, side):
                _add_half_hinge(s, f, body, frame, side)
        f.rows, index = control.rows - f.first_row, s.next_fixing[index]
        if f.slides:
            steady_guide(s, f, body)


@kernel
def _add_half_hinge(s: Tables, f: Row, body: Row, lock: Quat, side: int) -> None:
    """While the rod is of second order, so is this: its torque lies between the last one and that at the end."""
    control, segment = s.control[0], f.point - 1 + side
    p, cable = s.points[segment], s.cables[s.points[segment].cable]
    frame, strain, stiffness = _half_hinge(lock, p)
    axes, error = axes_of(frame), sub(strain, f.rest[side])
    carried = control.h / (control.h + cable.last_h) if cable.weight != 1 else 0.0
    for k in range(3):
        elastic = stiffness[k] + (2 * p.trapeze * max(p.usual_tension, 0.0) / p.length if k == 2 else 0.0)
        lag = 1 + p.lag[k // 2] / control.h * (stiffness[k] / elastic)
        row = _spring(s, (1 - carried) * elastic * lag, error[k] / lag, axes[k])
        row.base, row.source = -carried * control.kick * f.moment[side][k], side
        add_turn(s, row, segment, axes[k], s.points[segment].spin)
        add_body(row, body, ZERO, negated(axes[k]))


@kernel
def _add_grip_turns(s: Tables, f: Row, body: Row, grip: Quat) -> None:
    """A grip holds a frame between those of two segments, so that a cable that slides through it passes smoothly."""
    before, after = f.point - 1 if _has_segment(s, f, 0) else f.point, f.point if _has_segment(s, f, 1) else f.point - 1
    weight = 0.5 - f.share if f.point == f.segment else 1.5 - f.share
    held = blend(s.points[after].q, s.points[before].q, weight)
    frame = beside(grip, held)
    axes, error = axes_of(frame), logarithm(product(inverse(frame), held))
    for k in range(3):
        row = _spring(s, 2 * f.angular_stiffness, error[k] / 2, axes[k])  # Half of this stiffness only damps.
        add_turn(s, row, before, scale(axes[k], weight), s.points[before].spin)
        add_turn(s, row, after, scale(axes[k], 1 - weight), s.points[after].spin)
        add_body(row, body, ZERO, negated(axes[k]))


@kernel
def bend_fixings(s: Tables, member: Row) -> None:
    """Let each fixing's rows follow the arc on which its body carries it."""
    index = member.first_fixing
    while index >= 0:
        f = s.fixings[index]
        body = s.bodies[f.body]
        chord = scale(sub(rotated(body.trial_q, sub(f.trn, body.centre)), f.arm), 1 / s.control[0].h)
        curve = sub(cross(trial_velocity(s, body)[1], f.arm), chord)
        for at in range(f.first_row, min(f.first_row + 3, len(s.rows))):
            s.rows[at].curve = dot(curve, s.rows[at].direction)
        if f.slides:
            bend_guide(s, f, body)
        index = s.next_fixing[index]


@kernel
def record_fixings(s: Tables, member: Row) -> None:
    """Record each fixing's load and how far a grip slid, and let the half hinges of a lock yield."""
    control, index = s.control[0], member.first_fixing
    while index >= 0:
        f = s.fixings[index]
        f.force = f.torque = ZERO
        for at in range(f.first_row, f.first_row + f.rows, 3):
            x, y, z = s.rows[at], s.rows[at + 1], s.rows[at + 2]
            load = scale((x.impulse, y.impulse, z.impulse), -1 / control.kick)
            total = plus(plus(scale(x.direction, load[0]), y.direction, load[1]), z.direction, load[2])
            if at == f.first_row:
                f.force = total
                if z.piece != WITHIN and f.kind == GRIP:
                    f.slid += control.h * (z.rate + z.curve + z.offset + z.impulse / z.penalty)
                continue
            f.torque = add(f.torque, total)
            if f.kind == LOCK:
                p = s.points[f.point - 1 + x.source]
                _, strain, stiffness = _half_hinge(product(s.bodies[f.body].trial_q, f.rot), p)
                f.rest[x.source] = yielded(f.rest[x.source], strain, stiffness, p.yields)
                f.strain[x.source], f.moment[x.source] = strain, load
        if f.slides:
            settle_guide(s, f)
        f.peak_force = max(f.peak_force, norm(f.force))
        if control.elapsed + control.h / control.step > 1 - 1e-9:
            f.trail = ZERO
        index = s.next_fixing[index]
