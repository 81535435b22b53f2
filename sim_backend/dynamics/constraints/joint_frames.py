"""A joint's six coordinates: their values for given poses of its bodies, and the direction in which each is measured.

The first three are the plug's position in the socket's frame. The last three are its angles where it may turn, and
otherwise a measure of misalignment that is zero when the joint holds.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.constraints.rows import add_body
from sim_backend.dynamics.records import CONE, DISTANCE
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    cross,
    dot,
    inverse,
    negated,
    norm,
    normalised,
    plus,
    product,
    rotated,
    rotation_vector,
    scale,
    sub,
    wrap,
)

_LEAST_COSINE = 1e-3
"""Three separate turning axes are singular where the middle one is at a right angle, and are kept this far from it."""


@inlined
def _set(coordinate: Row, value: float, direction: Vec3, at_start: bool) -> None:
    coordinate.trial = value
    if at_start:
        coordinate.pos, coordinate.direction = value, direction


@inlined
def _set_angle(coordinate: Row, angle: float, direction: Vec3, at_start: bool) -> None:
    """Whole turns are counted on from the last position, since a substep is always less than half a turn."""
    _set(coordinate, coordinate.pos + wrap(angle - coordinate.pos), direction, at_start)


@kernel
def measure_joint(s: Tables, index: int, at_start: bool) -> None:
    """Set each coordinate's `trial` from the bodies' trial poses; or `at_start`, its `pos` and `direction` too."""
    joint, c, first = s.joints[index], s.coordinates, 6 * index
    a, b = s.bodies[joint.a], s.bodies[joint.b]
    prefetch(s.joints, index + 4, 5)
    prefetch(s.bodies, joint.b + 4, 6)
    prefetch(c, first + 24, 11)
    xa, qa, xb, qb = (a.x, a.q, b.x, b.q) if at_start else (a.trial_x, a.trial_q, b.trial_x, b.trial_q)
    sock, plug = product(qa, joint.sock_rot), product(qb, joint.plug_rot)
    sock_arm, plug_arm = rotated(qa, joint.sock_trn), rotated(qb, joint.plug_trn)
    apart = add(sub(xb, xa), sub(plug_arm, sock_arm))
    if at_start:
        joint.sock_arm, joint.plug_arm = add(sock_arm, apart), plug_arm
    socket = axes_of(sock)
    if joint.kind == DISTANCE:
        _set(c[first], norm(apart), normalised(apart), at_start)
    elif joint.kind == CONE:
        z = axes_of(plug)[2]
        side = cross(socket[2], z)
        _set(c[first + 3], math.atan2(norm(side), dot(socket[2], z)), normalised(side), at_start)
    else:
        _set(c[first], dot(apart, socket[0]), socket[0], at_start)
        _set(c[first + 1], dot(apart, socket[1]), socket[1], at_start)
        _set(c[first + 2], dot(apart, socket[2]), socket[2], at_start)
        if at_start or not joint.ball:
            _measure_turning(s, joint, first + 3, sock, plug, at_start)


@inlined
def _measure_turning(s: Tables, joint: Row, first: int, sock: Quat, plug: Quat, at_start: bool) -> None:
    c, socket, plugged, i, j = s.coordinates, axes_of(sock), axes_of(plug), joint.first_turn, joint.last_turn
    if joint.turns == 0:
        error = rotation_vector(product(inverse(sock), plug))
        for k in range(3):
            _set(c[first + k], error[k], socket[k], at_start)
    elif joint.turns == 1:
        j, k, relative = (i + 1) % 3, (i + 2) % 3, product(inverse(sock), plug)
        pin, one, two = plugged[i], socket[j], socket[k]
        _set_angle(c[first + i], 2 * math.atan2(relative[1 + i], relative[0]), socket[i], at_start)
        _set(c[first + j], -dot(pin, two), cross(two, pin), at_start)
        _set(c[first + k], dot(pin, one), cross(pin, one), at_start)
    elif joint.turns == 2:  # One pin is fixed in the socket and one in the plug, and they stay at right angles.
        outer, inner = socket[i], plugged[j]
        swing = math.atan2(dot(inner, cross(outer, socket[j])), dot(inner, socket[j]))
        _set_angle(c[first + i], swing, outer, at_start)
        _set_angle(
            c[first + j], math.atan2(dot(outer, cross(plugged[i], inner)), dot(outer, plugged[i])), inner, at_start
        )
        _set(c[first + 3 - i - j], dot(outer, inner), cross(inner, outer), at_start)
    else:
        angles = _swing_twist_angles(product(inverse(sock), plug))
        if joint.ball:
            for k in range(3):
                _set(c[first + k], angles[k], socket[k], at_start)
            return
        other, drift = (angles[0] + math.pi, math.pi - angles[1], angles[2] + math.pi), 0.0  # It is the same rotation.
        for k in range(3):
            drift += abs(wrap(angles[k] - c[first + k].pos)) - abs(wrap(other[k] - c[first + k].pos))
        angles = other if drift > 0 else angles
        middle, cosine = (
            plus(scale(socket[1], math.cos(angles[0])), socket[2], math.sin(angles[0])),
            math.cos(angles[1]),
        )
        secant = 1 / math.copysign(max(abs(cosine), _LEAST_COSINE), cosine)
        _set_angle(c[first], angles[0], scale(cross(middle, plugged[2]), secant), at_start)
        _set_angle(c[first + 1], angles[1], middle, at_start)
        _set_angle(c[first + 2], angles[2], scale(cross(socket[0], middle), secant), at_start)


@kernel
def _swing_twist_angles(q: Quat) -> Vec3:
    """This is the compiled twin of `model.pose.swing_twist_angles`."""
    w, x, y, z = q
    half_sum, half_difference = math.atan2(x + z, w + y), math.atan2(x - z, w - y)
    wide, narrow = math.sqrt((w + y) ** 2 + (x + z) ** 2), math.sqrt((w - y) ** 2 + (x - z) ** 2)
    half_difference = half_sum if narrow < 1e-12 else half_difference
    half_sum = half_difference if wide < 1e-12 else half_sum
    return (
        wrap(half_sum + half_difference),
        2 * math.atan2(wide, narrow) - math.pi / 2,
        wrap(half_sum - half_difference),
    )


@kernel
def add_coordinate(s: Tables, row: Row, index: int, weight: float) -> None:
    """Let a row measure `weight` times the speed of a coordinate."""
    joint, along = s.joints[index // 6], scale(s.coordinates[index].direction, weight)
    a, b = s.bodies[joint.a], s.bodies[joint.b]
    if index % 6 < 3:
        add_body(row, a, negated(along), cross(along, joint.sock_arm))
        add_body(row, b, along, cross(joint.plug_arm, along))
    else:
        add_body(row, a, ZERO, negated(along))
        add_body(row, b, ZERO, along)
    row.source = index


@inlined
def relative_velocity(joint: Row, vel_a: Vec3, spin_a: Vec3, vel_b: Vec3, spin_b: Vec3) -> tuple[Vec3, Vec3]:
    """Return the plug's velocity and angular velocity relative to the socket, in world axes."""
    at_plug = sub(add(vel_b, cross(spin_b, joint.plug_arm)), add(vel_a, cross(spin_a, joint.sock_arm)))
    return at_plug, sub(spin_b, spin_a)


@inlined
def inertia_scale(s: Tables, index: int) -> float:
    """Return the island's mass, or for a turning coordinate a moment of inertia of the island's order."""
    return float(s.control[0].mass * (1.0 if index % 6 < 3 else s.joints[index // 6].size ** 2))
