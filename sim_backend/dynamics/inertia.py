"""The bodies' own part of a substep: their momentum, weight and damping, and their motion once it is solved.

A body's angular momentum is L = exp(hω/2)·I·ω, since its inertia I has turned by half a substep when it spins at ω.
"""

from __future__ import annotations

import math

from sim_backend.model.pose import UNIT_VECTORS, ZERO, Mat3, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import (
    add,
    angular,
    axes_of,
    between,
    combined,
    components,
    cross,
    dot,
    exponential,
    linear,
    load6,
    norm,
    plus,
    product,
    rotated,
    scale,
    stacked,
    store6,
    sub,
    unit,
)

_NEARLY_DIAGONAL = 1e-3
"""Inertia that is added for stability need be no more exact than this."""


@inlined
def matrix_of(rows: Table) -> Mat3:
    return rows[0], rows[1], rows[2]


@kernel
def world_inertia(body: Row, q: Quat) -> Mat3:
    axes, own = axes_of(q), matrix_of(body.inertia)
    return (
        combined(axes, components(own, components(axes, UNIT_VECTORS[0]))),
        combined(axes, components(own, components(axes, UNIT_VECTORS[1]))),
        combined(axes, components(own, components(axes, UNIT_VECTORS[2]))),
    )


@inlined
def inverted(m: Mat3) -> Mat3:
    """Return the inverse of a symmetric matrix."""
    a, b, c = cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])
    factor = 1 / dot(m[0], a)
    return scale(a, factor), scale(b, factor), scale(c, factor)


@inlined
def trial_velocity(s: Tables, body: Row) -> tuple[Vec3, Vec3]:
    if body.fixed:
        return body.vel, body.spin
    both = load6(s.velocity, 6 * body.node)
    return linear(both), angular(both)


@inlined
def decay_over(damping: float, seconds: float) -> float:
    """Return κ such that (1 + κ)·v = (1 − κ)·v₀ is the exact decay over that time."""
    return math.tanh(damping * seconds / 2) if damping else 0.0


@inlined
def net_gravity(control: Row, body: Row) -> Vec3:
    """Return the acceleration of gravity that a body's compensation leaves."""
    return scale(control.gravity, 1 - body.gravity_compensation)


@kernel
def begin_body(s: Tables, node: Row, keep_trial: bool) -> None:
    """Set a body's momentum after the kick. Unless told to keep the trial velocity, guess that it goes on as it was."""
    control, body = s.control[0], s.bodies[node.body]
    node.inertia[0], node.inertia[1], node.inertia[2] = world_inertia(body, body.q)
    node.added_inertia[0] = node.added_inertia[1] = node.added_inertia[2] = ZERO
    node.mass, node.load, node.iterated, node.before = body.mass, 0.0, 0, stacked(body.vel, body.spin)
    node.least_moment = body.least_moment
    prefetch(s.bodies, node.body + 4, 8)
    node.decay = decay_over(body.damping[0], control.kick), decay_over(body.damping[1], control.kick)
    momentum = scale(plus(scale(body.vel, 1 - node.decay[0]), net_gravity(control, body), control.kick), body.mass)
    node.momentum = stacked(
        plus(plus(momentum, body.held_force, body.lag), body.force, control.h / 2),
        plus(plus(scale(body.momentum, 1 - node.decay[1]), body.held_torque, body.lag), body.torque, control.h / 2),
    )
    if not keep_trial:
        ahead = control.kick / body.lag if body.lag else 0.0
        guess = stacked(between(body.vel, body.present_vel, ahead), between(body.spin, body.present_spin, ahead))
        store6(s.velocity, 6 * body.node, guess)


@kernel
def add_geometric_stiffness(s: Tables, body: Row, force: Vec3, arm: Vec3) -> None:
    """Note that a force at an arm resists the body's turning, with the stiffness (f·r)·1 − sym(f·rᵀ)."""
    if body.fixed:
        return
    node, work = s.nodes[body.node], dot(force, arm)
    node.load += math.sqrt(dot(force, force) * dot(arm, arm))
    for k in range(3):
        row = plus(plus(node.added_inertia[k], UNIT_VECTORS[k], work), arm, -force[k] / 2)
        node.added_inertia[k] = plus(row, force, -arm[k] / 2)


@kernel
def stabilise(s: Tables, node: Row) -> None:
    """Turn a body's geometric stiffness K into the inertia that it lacks for the substep to follow that stiffness.

    A heavy load makes a light link swing at √(K/I), which an explicit step cannot follow. The inertia that is added is
    the positive part of h²K/2 − I, so a body that is heavy enough gets none, and nor does an axis along the force.
    """
    control, added = s.control[0], node.added_inertia
    factor, spin = control.h * control.kick * (1.0 if control.posing else 0.5), angular(node.before)
    node.swing_stiffness = abs(dot(spin, components(matrix_of(added), spin)))
    if factor * node.load <= node.least_moment:
        added[0] = added[1] = added[2] = ZERO
        return
    for k in range(3):
        added[k] = sub(scale(added[k], factor), node.inertia[k])
    added[0], added[1], added[2] = _positive_part(matrix_of(added))
    extra = components(matrix_of(added), spin)
    node.momentum = stacked(linear(node.momentum), add(angular(node.momentum), extra))


@kernel
def _positive_part(m: Mat3) -> Mat3:
    """Return a symmetric matrix with its negative eigenvalues set to zero, by Jacobi's rotations."""
    a, b, c, ab, bc, ca = m[0][0], m[1][1], m[2][2], m[0][1], m[1][2], m[2][0]
    u, v, w = UNIT_VECTORS
    for _ in range(12):
        if abs(ab) + abs(bc) + abs(ca) <= _NEARLY_DIAGONAL * (abs(a) + abs(b) + abs(c)):
            break
        if abs(ab) > 1e-9 * (abs(a) + abs(b)):
            cotangent = (b - a) / (2 * ab)
            tangent = math.copysign(1.0, cotangent) / (abs(cotangent) + math.sqrt(cotangent * cotangent + 1))
            cosine = 1 / math.sqrt(1 + tangent * tangent)
            sine = tangent * cosine
            a, b, ab, bc, ca = a - tangent * ab, b + tangent * ab, 0.0, sine * ca + cosine * bc, cosine * ca - sine * bc
            u, v = plus(scale(u, cosine), v, -sine), plus(scale(v, cosine), u, sine)
        a, b, c, ab, bc, ca, u, v, w = b, c, a, bc, ca, ab, v, w, u
    x, y, z = scale(u, max(a, 0.0)), scale(v, max(b, 0.0)), scale(w, max(c, 0.0))
    return (
        combined((x, y, z), (u[0], v[0], w[0])),
        combined((x, y, z), (u[1], v[1], w[1])),
        combined((x, y, z), (u[2], v[2], w[2])),
    )


@kernel
def move_trial(s: Tables, index: int) -> None:
    """Set the pose that a node's trial velocity leads to."""
    body, both, h = s.bodies[s.nodes[index].body], load6(s.velocity, 6 * index), s.control[0].h
    prefetch(s.bodies, s.nodes[index].body + 8, 5)
    prefetch(s.nodes, index + 8, 5)
    body.trial_x, body.trial_q = (
        plus(body.x, linear(both), h),
        unit(product(exponential(scale(angular(both), h)), body.q)),
    )


@inlined
def angular_momentum(node: Row, spin: Vec3, h: float) -> Vec3:
    return rotated(exponential(scale(spin, h / 2)), components(matrix_of(node.inertia), spin))


@kernel
def set_residual(s: Tables, index: int) -> None:
    """Set a node's residual to the momentum that its trial velocity leaves unaccounted for."""
    node, both = s.nodes[index], load6(s.velocity, 6 * index)
    turning = scale(angular_momentum(node, angular(both), s.control[0].h), 1 + node.decay[1])
    turning = add(turning, components(matrix_of(node.added_inertia), angular(both)))
    moving = plus(linear(node.momentum), linear(both), -node.mass * (1 + node.decay[0]))
    store6(s.residual, 6 * index, stacked(moving, sub(angular(node.momentum), turning)))


@kernel
def set_mass_block(s: Tables, index: int) -> None:
    node, at = s.nodes[index], 36 * index
    for k in range(3):
        s.matrix[at + 7 * k] = node.mass * (1 + node.decay[0])
        row = plus(node.added_inertia[k], node.inertia[k], 1 + node.decay[1])
        store6(s.matrix, at + 18 + 6 * k, stacked(ZERO, row))


@kernel
def finish_body(s: Tables, index: int, travel: Row) -> None:
    """Make a body's trial its state, and add how far it has moved to its member's `travel`."""
    control, node, both = s.control[0], s.nodes[index], load6(s.velocity, 6 * index)
    body = s.bodies[node.body]
    prefetch(s.bodies, node.body + 8, 8)
    body.x, body.q, body.vel, body.spin = body.trial_x, body.trial_q, linear(both), angular(both)
    body.momentum, body.lag = angular_momentum(node, body.spin, control.h), control.h / 2
    body.held_force, body.held_torque = body.force, body.torque
    # This estimate serves as the next guess. The last substep replaces it (`end_velocity.py`).
    ahead = 1.0 if control.impact else 1 + body.lag / control.kick
    body.present_vel = between(linear(node.before), body.vel, ahead)
    body.present_spin = between(angular(node.before), body.spin, ahead)
    travel.travel += control.h * (norm(body.vel) + norm(body.spin) * body.radius)
