"""The ties of what holds a cable, and of the fluid round it."""

from __future__ import annotations

import math

from sim_backend.cables.bodies import present
from sim_backend.cables.records import BALL, GRIP, LOCK, PULL, SLIDE, SPRING, Row, Table
from sim_backend.cables.rod import yielded
from sim_backend.cables.ties import add_body, add_segment, in_axes, in_world, open_tie
from sim_backend.cables.vectors import (
    add,
    axes_of,
    basis,
    beside,
    between,
    blend,
    dot,
    get,
    get_quat,
    get_row,
    inverse,
    lean,
    logarithm,
    norm,
    plus,
    product,
    put,
    scale,
    sub,
    turned,
)
from sim_backend.model.pose import ZERO, Quat, Vec3

_SKIN_DRAG = 0.03
"""Drag along a cable, as a share of that across it."""
_PULL_LAG = 0.1
"""The damper of a pull over its spring, in seconds."""


@lean
def half_hinge(fixing: Row, body: Row, p: Row) -> tuple[Quat, Vec3, Vec3]:
    """Return the frame, strain and stiffness of the hinge between a lock and a segment's middle."""
    lock = beside(product(get_quat(body.rot), get_quat(fixing.rot)), get_quat(p.q))
    strain = logarithm(product(inverse(lock), get_quat(p.q)))
    return blend(lock, get_quat(p.q), 0.5), strain, scale(get(p.stiffness), 2 / p.length)


@lean
def add_fixings(
    control: Row, ties: Table, terms: Table, points: Table, fixings: Table, bodies: Table, poses: Table, freedoms: Table
) -> None:
    h, base = control.timestep, 4 * len(points)
    for index in range(len(fixings)):
        f = fixings[index]
        if not f.on:
            continue
        body, i = bodies[f.body], f.segment
        trn, rot = present(poses, f.body)
        target, arm = add(trn, turned(rot, get(f.trn))), turned(rot, sub(get(f.trn), get(body.centre)))
        error = sub(between(get(points[i].x), get(points[i + 1].x), f.share), target)
        x, y, z = axes_of(product(rot, get_quat(f.rot)))
        slides = f.kind == GRIP and f.slip_force < math.inf
        lag = 1 + (_PULL_LAG / h if f.kind == PULL else 0.0)
        k = f.stiffness * lag
        for part in range(2 if slides else 1):
            axes, springs = ((x, z, ZERO), (0.0, k, k)) if part else ((x, y, z), (k, k, 0.0 if slides else k))
            tie = open_tie(control, ties, SLIDE if part else SPRING, axes, springs, ZERO)
            tie.body, tie.fixing, tie.segment, tie.key, tie.limit = f.body, index, i, -1, f.slip_force
            tie.sticking, tie.dual[0] = f.slid == 0, -math.copysign(1.0, f.slid)
            put(tie.offset, in_axes(tie, scale(error, 1 / lag)))
            put(tie.arm, arm)
            add_segment(control, terms, tie, points, i, f.share, ZERO, 1.0)
            add_body(control, terms, tie, freedoms, body.freedom, base, target, -1.0)

        pull = norm(get(f.force))
        if body.freedom >= 0 and pull > 0:  # A pull off a body's centre resists its turning, as tension does a rod's.
            k = pull * norm(arm)
            tie = open_tie(control, ties, SPRING, basis(scale(get(f.force), 1 / pull)), (0.0, k, k), ZERO)
            tie.body, tie.angular = f.body, 1
            add_body(control, terms, tie, freedoms, body.freedom, base, target, -1.0)

        before, after = max(f.point - 1, 0), f.point
        before, after = before if points[before].length > 0 else after, after if points[after].length > 0 else before
        for side in range(0 if f.kind in (BALL, PULL) else 2 if f.kind == LOCK else 1):
            j, weight = after if side else before, 1.0
            p = points[j]
            if f.kind == GRIP:  # It holds a frame between two segments', so that a sliding cable passes smoothly.
                weight = 0.5 - f.share if f.point == i else 1.5 - f.share
                held = blend(get_quat(points[after].q), get_quat(p.q), weight)
                frame = beside(product(get_quat(body.rot), get_quat(f.rot)), held)
                error = scale(logarithm(product(inverse(frame), held)), 0.5)
                k = 2 * f.angular_stiffness
                springs = (k, k, k)
            elif j == f.point - 1 + side:
                frame, strain, springs = half_hinge(f, body, p)
                bend, twist = 1 + p.lag[0] / h, 1 + p.lag[1] / h
                error = sub(strain, get_row(f.rest, side))
                error = (error[0] / bend, error[1] / bend, error[2] / twist)
                springs = (springs[0] * bend, springs[1] * bend, springs[2] * twist)
            else:
                continue
            tie = open_tie(control, ties, SPRING, axes_of(frame), springs, ZERO)
            tie.body, tie.angular, tie.fixing, tie.segment, tie.key = f.body, 1, index, j, side
            put(tie.offset, sub(error, in_axes(tie, get(body.turn))))
            add_segment(control, terms, tie, points, j, 0.0, ZERO, weight)
            if f.kind == GRIP:
                add_segment(control, terms, tie, points, after, 0.0, ZERO, 1 - weight)
            add_body(control, terms, tie, freedoms, body.freedom, base, target, -1.0)


@lean
def finish(control: Row, ties: Table, points: Table, fixings: Table, bodies: Table) -> None:
    """Record each fixing's load and how far a grip slid, and let the half hinges of a lock yield."""
    for index in range(len(fixings)):
        put(fixings[index].force, ZERO)
        put(fixings[index].torque, ZERO)
    for index in range(control.first_contact):
        tie = ties[index]
        if tie.fixing < 0:
            continue
        f = fixings[tie.fixing]
        if not tie.angular:
            put(f.force, sub(get(f.force), in_world(tie, get(tie.force))))
            if tie.kind == SLIDE:
                f.slid = tie.rows[1] + tie.force[1] / tie.k[1] if tie.slipping else 0.0
            continue
        put(f.torque, sub(get(f.torque), in_world(tie, get(tie.force))))
        if f.kind == LOCK:
            p = points[tie.segment]
            _, strain, springs = half_hinge(f, bodies[f.body], p)
            rest = yielded(get_row(f.rest, tie.key), strain, springs, p.yields[0], p.yields[1])
            for k in range(3):
                f.rest[tie.key, k], f.strain[tie.key, k], f.moment[tie.key, k] = rest[k], strain[k], -tie.force[k]


@lean
def add_fluids(control: Row, ties: Table, terms: Table, points: Table, fluids: Table) -> None:
    """Add buoyancy and drag, at the middle of each segment. `fluids` are in order of level, the lowest first."""
    h, up = control.timestep, get(control.up)
    for i in range(len(points) - 1):
        p, n = points[i], points[i + 1]
        if p.length == 0:
            continue
        x, y, z = axes_of(get_quat(p.q))
        near, far = dot(get(p.x), up), dot(get(n.x), up)
        thick = p.radius if p.round else p.half[0] * abs(dot(x, up)) + p.half[1] * abs(dot(y, up)) + 1e-9
        depth, taken = abs(far - near) + 2 * thick, 0.0
        for index in range(len(fluids)):
            fluid = fluids[index]
            share = min(max(0.5 + (fluid.level - (near + far) / 2) / depth, 0.0), 1.0) - taken
            if share <= 0:
                continue
            taken += share
            flow = sub(get(fluid.velocity), between(get(p.vel), get(n.vel), 0.5))
            along = dot(flow, z)
            across, rate = norm(plus(flow, z, -along)), share * fluid.density * p.drag * p.length / h
            skin = _SKIN_DRAG * (p.half[0] + p.half[1]) / 2 * abs(along)
            springs = scale((p.half[1] * across, p.half[0] * across, skin), rate)
            tie = open_tie(control, ties, SPRING, (x, y, z), springs, ZERO)
            put(tie.offset, in_axes(tie, scale(get(fluid.velocity), -h)))
            put(tie.bias, in_axes(tie, scale(get(control.gravity), -share * fluid.density * p.area * p.length)))
            add_segment(control, terms, tie, points, i, 0.5, ZERO, 1.0)
