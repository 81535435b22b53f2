"""The rod itself: point masses joined by segments that stretch, with a hinge that bends and twists between each two.

Each segment carries a frame whose z runs along it, so there is no shear and no gap. A hinge's strain is the rotation
vector from one frame to the next.
"""

from __future__ import annotations

import math

import numpy as np

from sim_backend.cables.records import Row, Table
from sim_backend.cables.vectors import (
    add,
    axes_of,
    blend,
    cross,
    dot,
    get,
    get_at,
    get_quat,
    inverse,
    lean,
    logarithm,
    norm,
    plus,
    product,
    put,
    put_quat,
    scale,
    sub,
    unit,
)
from sim_backend.model.pose import Vec3

_CARRY = 0.46
"""At a half this is Houbolt's scheme, and an undamped swing loses nothing. A body's late force needs some margin."""


@lean
def choose_scheme(control: Row, calm: bool) -> None:
    """Set how a step's inertial force is made up: of its last value, by `carry`, and of the forces by `weights`.

    Those are the forces exerted in this step and in the three before. Unless the motion is `calm` only the first
    counts, which is backward Euler. Without bodies to keep in step with, the weights are those of the
    generalised-alpha method with a spectral radius of a half.
    """
    control.carry = _CARRY if calm and control.coupled else 0.0
    fine = calm and not control.coupled
    put_quat(control.weights, (8 / 27, 12 / 27, 6 / 27, 1 / 27) if fine else (1 - control.carry, 0.0, 0.0, 0.0))


@lean
def begin(control: Row, points: Table, moved: Table, change: Table) -> None:
    """Start the trial from the present state, with the `change` that the present velocities would make."""
    for i in range(len(points)):
        p = points[i]
        for k in range(4):
            p.tq[k], moved[4 * i + k], change[4 * i + k] = p.q[k], 0.0, control.timestep * p.vel[k]
        p.tension = p.start_tension
        if p.length > 0:
            edge = sub(get(points[i + 1].x), get(p.x))
            p.span = p.start_span = norm(edge)
            put(p.t, scale(edge, 1 / p.span))


@lean
def widest_turn(points: Table, change: Table) -> float:
    """Return the most, in radians, that `change` turns any segment. Shortening counts too, and roll for less."""
    most = 0.0
    for i in range(len(points) - 1):
        p = points[i]
        if p.length > 0:
            edge = scale(sub(get_at(change, 4 * i + 4), get_at(change, 4 * i)), 1 / p.span)
            along = dot(edge, get(p.t))
            size = dot(edge, edge) - (along * along if along > -0.5 else 0.0) + 0.04 * change[4 * i + 3] ** 2
            most = max(most, size) if size < math.inf else math.inf
    return math.sqrt(most)


@lean
def pull(p: Row, timestep: float) -> tuple[float, float]:
    """Return a segment's tension in the trial, and the rate at which that grows with its length."""
    stiffness, viscous = p.stiffness[3] / p.length, p.lag[2] / timestep
    return stiffness * (p.span - p.length + viscous * (p.span - p.start_span)), stiffness * (1 + viscous)


@lean
def carry_tension(points: Table, change: Table, timestep: float) -> None:
    """Keep the tension that the linear solution implies.

    The trial's own is no guide: a segment that turns by a hair is stretched by it, which in steel is a vast force.
    """
    for i in range(len(points) - 1):
        p = points[i]
        if p.length > 0:
            tension, slope = pull(p, timestep)
            p.tension = tension + slope * dot(get(p.t), sub(get_at(change, 4 * i + 4), get_at(change, 4 * i)))


@lean
def move(points: Table, moved: Table, change: Table) -> None:
    """Add `change` to the trial: each frame follows its segment by the least rotation, and then rolls."""
    for unknown in range(len(moved)):
        moved[unknown] += change[unknown]
    previous, joined = (1.0, 0.0, 0.0, 0.0), False
    for i in range(len(points)):
        p = points[i]
        if p.length > 0:
            edge = add(sub(get(points[i + 1].x), get(p.x)), sub(get_at(moved, 4 * i + 4), get_at(moved, 4 * i)))
            p.span = norm(edge)
            t, q, half = scale(edge, 1 / p.span), get_quat(p.tq), change[4 * i + 3] / 2
            z = axes_of(q)[2]
            swing = cross(z, t)
            roll = half + half**3 / 3 if abs(half) < 0.01 else math.tan(half)
            q = unit(product(product((1 + dot(z, t), swing[0], swing[1], swing[2]), q), (1.0, 0.0, 0.0, roll)))
            put(p.t, t)
            put_quat(p.tq, q)
            if joined:
                put(p.tstrain, logarithm(product(inverse(previous), q)))
            previous = q
        joined = p.length > 0


@lean
def hinge_moment(p: Row, k: int, timestep: float) -> float:
    return float(p.hinge[k] * (p.tstrain[k] - p.rest[k] + p.hinge_lag[k] / timestep * (p.tstrain[k] - p.strain[k])))


@lean
def inertial_force(p: Row, k: int, moved: float, control: Row) -> tuple[float, float]:
    """Return the force, besides weight and damping, that would move one unknown that far; and its slope."""
    h = control.timestep
    mass, slowing, weight = (p.mass, p.slowing[0], control.gravity[k]) if k < 3 else (p.spin, p.slowing[1], 0.0)
    slope = mass * (1 + slowing * h) / (h * h)
    return slope * moved - mass * (p.vel[k] / h + weight), slope


@lean
def _to_exert(p: Row, k: int, inertial: float, control: Row) -> float:
    """Return the force that the rod and its ties must exert in this step to give that `inertial` force."""
    earlier = control.carry * p.memory[k]
    for age in range(3):
        earlier += control.weights[1 + age] * p.exerted[age, k]
    return float((inertial - earlier) / control.weights[0])


@lean
def assemble(control: Row, points: Table, vectors: Table, indices: Table, matrix: Table, local: Table) -> None:
    """Add the rod's stiffness and inertia to the matrix, and its unbalanced force to the right side.

    Each segment takes with it the hinge at its far end. `local` is room for that hinge's rows, shape (11, 8).
    """
    moved, side, row_of, offset = vectors[0], vectors[2], indices[0], indices[2]
    h = control.timestep
    for i in range(len(points)):
        p, base = points[i], 4 * i
        for k in range(4):
            force, slope = inertial_force(p, k, moved[base + k], control)
            row = row_of[base + k]
            side[row] -= _to_exert(p, k, force, control)
            matrix[offset[row] + row] += slope / control.weights[0]
        if p.length == 0:
            continue

        t = get(p.t)
        tension, slope = pull(p, h)
        # Tension resists turning. Compression would help it, but an indefinite matrix cannot be factored.
        across = abs(p.tension) / p.span
        for a in range(3):
            near, far = row_of[base + a], row_of[base + 4 + a]
            side[near] += tension * t[a]
            side[far] -= tension * t[a]
            for b in range(3):
                entry = (slope - across) * t[a] * t[b] + (across if a == b else 0.0)
                other = row_of[base + b]
                matrix[offset[max(far, other)] + min(far, other)] -= entry
                if b <= a:
                    matrix[offset[max(near, other)] + min(near, other)] += entry
                    other = row_of[base + 4 + b]
                    matrix[offset[max(far, other)] + min(far, other)] += entry

        n = points[i + 1]
        if n.hinge[0] == 0:
            continue
        axes, onward = axes_of(blend(get_quat(p.tq), get_quat(n.tq), 0.5)), get(n.t)
        for k in range(3):
            before, after = scale(cross(axes[k], t), 1 / p.span), scale(cross(axes[k], onward), 1 / n.span)
            for a in range(3):
                local[a, k], local[4 + a, k], local[8 + a, k] = before[a], -before[a] - after[a], after[a]
            local[3, k], local[7, k] = -dot(axes[k], t), dot(axes[k], onward)
        moment = (hinge_moment(n, 0, h), hinge_moment(n, 1, h), hinge_moment(n, 2, h))
        slopes = add(
            get(n.hinge),
            scale((n.hinge[0] * n.hinge_lag[0], n.hinge[1] * n.hinge_lag[1], n.hinge[2] * n.hinge_lag[2]), 1 / h),
        )
        for a in range(11):
            row = np.uint64(row_of[base + a])
            x, y, z = local[a, 0], local[a, 1], local[a, 2]
            side[row] -= dot((x, y, z), moment)
            x, y, z = x * slopes[0], y * slopes[1], z * slopes[2]
            for b in range(a + 1):
                column = np.uint64(row_of[np.uint64(base + b)])
                entry = x * local[b, 0] + y * local[b, 1] + z * local[b, 2]
                matrix[np.uint64(offset[max(row, column)]) + min(row, column)] += entry


@lean
def yielded(rest: Vec3, strain: Vec3, stiffness: Vec3, bend_limit: float, twist_limit: float) -> Vec3:
    """Return a hinge's rest angles, moved just so far that its elastic torques are within their limits."""
    x, y, z = sub(strain, rest)
    bend, twist = math.sqrt((stiffness[0] * x) ** 2 + (stiffness[1] * y) ** 2), abs(stiffness[2] * z)
    if bend > bend_limit:
        rest = plus(rest, (x, y, 0.0), 1 - bend_limit / bend)
    if twist > twist_limit:
        rest = plus(rest, (0.0, 0.0, z), 1 - twist_limit / twist)
    return rest


@lean
def peak_tension(control: Row, points: Table) -> tuple[float, bool]:
    """Return the trial's greatest tension, and whether that breaks with its trend, as when a cable is snatched."""
    peak = mass = 0.0
    for i in range(len(points)):
        peak, mass = max(peak, abs(points[i].tension)), mass + points[i].mass
    return peak, abs(peak - control.peak_tension - control.peak_rise) > 0.04 * peak + 10 * mass


@lean
def finish(control: Row, points: Table, moved: Table) -> None:
    """Make the trial the state, and judge whether the motion is smooth enough for the next step to carry its force."""
    h = control.timestep
    for i in range(len(points)):
        p = points[i]
        for k in range(4):
            inertial = inertial_force(p, k, moved[4 * i + k], control)[0]
            exerted = _to_exert(p, k, inertial, control)
            p.exerted[0, k], p.exerted[1, k], p.exerted[2, k] = exerted, p.exerted[0, k], p.exerted[1, k]
            p.memory[k] = inertial
            p.vel[k], p.q[k] = moved[4 * i + k] / h, p.tq[k]
        put(p.x, add(get(p.x), get_at(moved, 4 * i)))
        put(p.moment, (hinge_moment(p, 0, h), hinge_moment(p, 1, h), hinge_moment(p, 2, h)))
        put(p.strain, get(p.tstrain))
        p.start_tension, p.sunk, p.still_sunk = p.tension, p.still_sunk, 0
        if p.hinge_yields[0] < math.inf or p.hinge_yields[1] < math.inf:
            put(p.rest, yielded(get(p.rest), get(p.strain), get(p.hinge), p.hinge_yields[0], p.hinge_yields[1]))
    peak, snatched = peak_tension(control, points)
    control.peak_tension, control.peak_rise = peak, peak - control.peak_tension
    control.calm = 0 if snatched else control.calm + 1
