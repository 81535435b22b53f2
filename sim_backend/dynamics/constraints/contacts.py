"""Contact between two shapes, at each point of their patch.

Normal:    p ≥ 0,  gap + h·u ≥ 0,  and one of the two is an equality.
Rebound:   u ≥ restitution·(speed of approach), in the substep after an impact.
Friction:  |p_t| ≤ μ·p, against the slip. μ is the dynamic coefficient while the point slides, and else the static one.
Rolling:   the torques against rolling and against spinning are each at most their own lever times the sum of p.

The rows carry their impulses from step to step, so nothing sinks or creeps. A soft surface is a spring and a damper.
"""

from __future__ import annotations

import math

from sim_backend.collision.narrow_phase import find_contacts
from sim_backend.collision.records import GREATER, LESSER, MESH, PRODUCT, SLOP
from sim_backend.collision.support import place
from sim_backend.dynamics.constraints.laws import set_duals
from sim_backend.dynamics.constraints.rows import add_body, make_friction, open_row
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.dynamics.records import AT_HIGH, AT_LOW, NEEDS_ROWS, ROUGH_GRAVITY, UNKNOWN, WITHIN
from sim_backend.dynamics.step_means import mean_force
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    basis,
    components,
    cross,
    dot,
    negated,
    norm,
    plus,
    product,
    rotated,
    scale,
    sub,
)

SLIDING = 0.005
"""Past this speed, in m/s, friction is the dynamic one."""
_SLOWEST_BOUNCE = 0.2
"""An impact that is slower than this, in m/s, is inelastic."""
_PENALTY = 1e3
"""A contact's penalty is this many times the mass of its island, or that of the load that it bears."""
_SLACK = 10.0
"""A contact need only meet its law this many times less closely than a joint."""
_EASING, _FASTEST_EASING = 0.2, 0.1
"""An overlap is pushed out by this share in a step, and at no more than this speed."""
_MARGIN = 0.002
"""Points are kept within this distance, in metres, beyond what the expected motion would close."""


@inlined
def combined_friction(rule: int, mine: float, theirs: float) -> float:
    if rule == GREATER:
        return max(mine, theirs)
    return min(mine, theirs) if rule == LESSER else mine * theirs if rule == PRODUCT else math.sqrt(mine * theirs)


@inlined
def _stated_row(s: Tables, pair: Row) -> int:
    """Return the row of `friction_pairs` that holds for two shapes, or -1."""
    b, found = s.shapes[pair.b], -1
    for index in range(b.first_friction_pair, b.first_friction_pair + b.friction_pairs):
        if s.friction_pairs[index].other == pair.a:
            found = index
    return found


@kernel
def _pair_friction(s: Tables, pair: Row, which: int) -> float:
    """Return the static (0) or dynamic (1) coefficient between two shapes."""
    a, b, stated = s.shapes[pair.a], s.shapes[pair.b], _stated_row(s, pair)
    if stated >= 0:
        return float(s.friction_pairs[stated].friction)
    if a.priority != b.priority:
        higher = s.shapes[pair.a if a.priority > b.priority else pair.b]
        return 0.0 if higher.condim == 1 else float(higher.friction[which])
    if max(a.condim, b.condim) == 1:
        return 0.0
    return combined_friction(max(a.friction_rule, b.friction_rule), a.friction[which], b.friction[which])


@kernel
def _pair_lever(s: Tables, pair: Row, which: int) -> float:
    """Return the greatest torque against spinning (0) or rolling (1) between two shapes, per unit of normal force."""
    a, b, stated = s.shapes[pair.a], s.shapes[pair.b], _stated_row(s, pair)
    if stated >= 0:
        return float(s.friction_pairs[stated].levers[which])
    least_condim = 6 if which else 4
    if a.priority != b.priority:
        higher = s.shapes[pair.a if a.priority > b.priority else pair.b]
        return float(higher.levers[which] if higher.condim >= least_condim else higher.rolling_friction)
    lever = float(a.rolling_friction * math.sqrt(b.friction[0]) + b.rolling_friction * math.sqrt(a.friction[0]))
    if max(a.condim, b.condim) < least_condim:
        return lever
    rule = max(a.friction_rule, b.friction_rule)  # The product of two levers would be no length.
    return max(lever, combined_friction(GREATER if rule == PRODUCT else rule, a.levers[which], b.levers[which]))


@inlined
def least_margin(control: Row, radius: float) -> float:
    return float(min(_MARGIN, 0.3 * radius) + 2 * norm(control.gravity) * control.step**2)


@kernel
def add_contacts(s: Tables, pair: Row) -> None:
    """Find a pair's contact points for the trial velocities, and add their rows."""
    control, shape_a, shape_b = s.control[0], s.shapes[pair.a], s.shapes[pair.b]
    a, b, h = s.bodies[shape_a.body], s.bodies[shape_b.body], control.h
    (vel_a, spin_a), (vel_b, spin_b) = trial_velocity(s, a), trial_velocity(s, b)
    # Shapes are placed from the centre of b, which keeps their precision far from the world's origin.
    from_a = sub(b.x, a.x)
    place(s, s.convexes[0], pair.a, sub(rotated(a.q, shape_a.trn), from_a), product(a.q, shape_a.rot))
    place(s, s.convexes[1], pair.b, rotated(b.q, shape_b.trn), product(b.q, shape_b.rot))
    middle = s.convexes[1].centre
    motion = scale(sub(add(vel_b, cross(spin_b, middle)), add(vel_a, cross(spin_a, add(from_a, middle)))), h)
    travel = h * (norm(sub(vel_b, vel_a)) + norm(spin_a) * a.radius + norm(spin_b) * b.radius)
    margin = 1.5 * travel + least_margin(control, b.radius)
    count, pair.normal, pair.clearance = find_contacts(s, pair.normal, margin, motion, scale(sub(spin_b, spin_a), h))
    pair.first_found, pair.found, pair.rolling_row = control.contacts, count, -1
    if control.rows + 3 * count + 4 > len(s.rows):
        control.status, pair.found = NEEDS_ROWS, 0
        return
    control.contacts += count
    for index in range(count):
        found, contact = s.patch[index], s.contacts[pair.first_found + index]
        contact.arm, contact.point, contact.normal, contact.gap = (
            found.on_b,
            add(b.x, found.on_b),
            found.normal,
            found.gap,
        )
        contact.force, contact.bearing, contact.rebound, contact.allowance = ZERO, 0.0, 0.0, 0.0
        contact.loaded = contact.slipping = contact.tested = 0
    _inherit(s, pair, b.radius)
    # Two bodies that turn together do not slide, though their points leave the tangents that they start on.
    curve = scale(cross(spin_a if dot(spin_a, spin_a) < dot(spin_b, spin_b) else spin_b, sub(vel_b, vel_a)), -h / 2)
    for index in range(count):
        _add_point(s, pair, s.contacts[pair.first_found + index], add(from_a, s.patch[index].on_a), curve)
    if count:
        spinning, rolling = _pair_lever(s, pair, 0), _pair_lever(s, pair, 1)
        if spinning > 0 or rolling > 0:
            _add_rolling(s, pair, spinning, rolling)


@kernel
def _inherit(s: Tables, pair: Row, radius: float) -> None:
    """Hand what each point of the last substep knew to the nearest new one."""
    for earlier in range(pair.count):
        old, best, least = pair.contacts[earlier], -1, math.inf
        for index in range(pair.first_found, pair.first_found + pair.found):
            new = s.contacts[index]
            away = norm(sub(new.arm, old.arm))
            if away < least and dot(new.normal, old.normal) > 0.9:
                best, least = index, away
        if best >= 0 and least < 0.5 * radius:
            new = s.contacts[best]
            new.force, new.bearing = add(new.force, old.force), max(new.bearing, old.bearing)
            new.loaded, new.slipping = new.loaded | old.loaded, new.slipping | old.slipping
            new.rebound, new.allowance = max(new.rebound, old.rebound), max(new.allowance, old.allowance)
            new.tested |= old.tested


@kernel
def _add_point(s: Tables, pair: Row, contact: Row, arm_a: Vec3, curve: Vec3) -> None:
    control, shape_a, shape_b = s.control[0], s.shapes[pair.a], s.shapes[pair.b]
    a, b, axes = s.bodies[shape_a.body], s.bodies[shape_b.body], basis(contact.normal)
    penalty = _PENALTY * max(control.mass, contact.bearing / ROUGH_GRAVITY)
    contact.row, carried, curves = control.rows, components(axes, contact.force), components(axes, curve)
    for k in range(3):
        row, direction = open_row(s, penalty, 0.0), axes[k]
        add_body(row, a, negated(direction), cross(direction, arm_a))
        add_body(row, b, direction, cross(contact.arm, direction))
        row.base, row.curve, row.direction, row.carried, row.slack = (
            control.kick * carried[k],
            curves[k],
            direction,
            1,
            _SLACK,
        )
    normal, first, second = s.rows[contact.row], s.rows[contact.row + 1], s.rows[contact.row + 2]
    normal.low, normal.base, normal.piece = 0.0, max(normal.base, 0.0), WITHIN if contact.loaded else UNKNOWN
    vel = sub(add(b.vel, cross(b.spin, contact.arm)), add(a.vel, cross(a.spin, arm_a)))
    contact.approach = -dot(vel, contact.normal)
    slides = norm(across(add(vel, curve), contact.normal)) > SLIDING and (contact.slipping or not contact.loaded)
    make_friction(first, second, contact.row, 1, _pair_friction(s, pair, 1 if slides else 0))
    first.high = first.friction * normal.base
    first.piece = WITHIN if contact.loaded and not contact.slipping else UNKNOWN
    set_duals(first, second, first.base, second.base)
    constrained = b.grounded if a.fixed else b.mechanism >= 0 and a.mechanism == b.mechanism
    contact.tested |= not constrained
    control.needs_mobility |= not contact.tested and contact.gap < 5 * SLOP
    aim_contact(s, pair, contact)


@kernel
def aim_contact(s: Tables, pair: Row, contact: Row) -> None:
    """Set the speed that a contact's normal row asks for."""
    control, row, a, b = s.control[0], s.rows[contact.row], s.shapes[pair.a], s.shapes[pair.b]
    gap = contact.gap + contact.allowance
    row.carried = row.lands = 0
    if a.spring > 0 or b.spring > 0:
        spring = 1 / (1 / a.spring + 1 / b.spring) if a.spring > 0 and b.spring > 0 else a.spring + b.spring
        damping = spring * control.h + (a.damper + b.damper if gap < 0 else 0.0)
        row.penalty, row.offset, row.base = control.kick * damping, spring * gap / damping, 0.0
    elif contact.rebound > 0 and gap < 2 * SLOP:
        row.offset, row.base = -contact.rebound, 0.0
    elif gap > -SLOP:
        row.offset, row.carried, row.lands = max(gap, 0.0) / control.h, 1, 1
    else:  # It carries nothing, since a part that is wedged where it cannot get out would be pressed ever harder.
        row.offset, row.base = -min(_EASING * (-gap - SLOP / 2) / control.step, _FASTEST_EASING), 0.0


@kernel
def _add_rolling(s: Tables, pair: Row, spinning: float, rolling: float) -> None:
    control, shape_a, shape_b = s.control[0], s.shapes[pair.a], s.shapes[pair.b]
    a, b, first = s.bodies[shape_a.body], s.bodies[shape_b.body], s.contacts[pair.first_found]
    normal, u, v = basis(first.normal)
    pair.rolling_row, load = control.rows, 0.0
    for index in range(pair.first_found, pair.first_found + pair.found):
        load += s.rows[s.contacts[index].row].base
    for k in range(4):  # Spinning is a disc too, whose second row measures nothing.
        row = open_row(s, s.rows[first.row + 1].penalty * b.radius**2, 0.0)
        row.direction = u if k == 0 else v if k == 1 else normal if k == 2 else ZERO
        add_body(row, a, ZERO, negated(row.direction))
        add_body(row, b, ZERO, row.direction)
        row.base, row.carried, row.slack = control.kick * dot(pair.rolling_torque, row.direction), 1, _SLACK / b.radius
        if k % 2:
            lead, lever = s.rows[control.rows - 2], rolling if k == 1 else spinning
            make_friction(lead, row, first.row, pair.found, lever)
            lead.high = lever * load
            set_duals(lead, row, lead.base, row.base)


@kernel
def outran_contacts(s: Tables, pair: Row) -> bool:
    """Whether the solved motion may have closed a gap that was too wide to be given a contact point."""
    a, b = s.bodies[s.shapes[pair.a].body], s.bodies[s.shapes[pair.b].body]
    (vel_a, spin_a), (vel_b, spin_b) = trial_velocity(s, a), trial_velocity(s, b)
    closing = norm(sub(vel_b, vel_a)) if s.shapes[pair.a].kind == MESH else -dot(sub(vel_b, vel_a), pair.normal)
    return bool(s.control[0].h * (closing + norm(spin_a) * a.radius + norm(spin_b) * b.radius) > pair.clearance)


@kernel
def record_contacts(s: Tables, pair: Row) -> None:
    """Keep a pair's points and their forces for the next substep."""
    control, rate = s.control[0], 1 / s.control[0].kick
    restitution = math.sqrt(s.shapes[pair.a].restitution * s.shapes[pair.b].restitution)
    slowest = max(_SLOWEST_BOUNCE, 2 * norm(control.gravity) * control.step)
    pair.count, pair.rolling_torque = pair.found, ZERO
    for index in range(pair.found):
        contact = s.contacts[pair.first_found + index]
        normal, first = s.rows[contact.row], s.rows[contact.row + 1]
        loaded = normal.piece != AT_LOW and normal.impulse > 0
        struck = loaded and normal.lands and contact.approach > slowest
        bounced = contact.rebound > 0
        control.impact |= loaded and (bounced or contact.approach > slowest / 10)
        contact.rebound = restitution * contact.approach if struck else 0.0
        contact.loaded, contact.slipping, contact.force = loaded and not bounced, first.piece == AT_HIGH, ZERO
        for row in range(contact.row, contact.row + (3 if loaded else 0)):
            contact.force = plus(contact.force, s.rows[row].direction, rate * s.rows[row].impulse)
        pair.force = plus(pair.force, contact.force, control.kick)
        if normal.lands:
            contact.bearing = 0.0 if struck else rate * normal.impulse
        pair.contacts[index] = contact
    for row in range(pair.rolling_row, pair.rolling_row + (3 if pair.rolling_row >= 0 else 0)):
        pair.rolling_torque = plus(pair.rolling_torque, s.rows[row].direction, rate * s.rows[row].impulse)


@inlined
def end_sums(s: Tables, index: int) -> None:
    """Turn the step's sum of impulses on a pair into its mean force."""
    pair, last = s.pairs[index], ZERO
    for contact in range(pair.count):
        last = add(last, pair.contacts[contact].force)
    pair.force = mean_force(s.control[0], pair.force, s.saved_pairs[index].force, last)
