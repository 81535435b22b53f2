"""The bodies' side of a step.

pybullet has already taken the step, under the forces of the last. The cables then solve with every body that they
touch free to give way from there, as far as its inertia and its drives would have let it. That is what keeps a heavy
load stable on a light cable. The force that they find goes to pybullet's next step, with its change added once more to
make up for being late. Only the force's departure from its recent mean makes a body give, so at rest none does.
"""

from __future__ import annotations

from sim_backend.cables.records import CONTACT, SLIDE, SPRING, Row, Table
from sim_backend.cables.ties import add_body, add_term, in_axes, in_world, open_tie
from sim_backend.cables.vectors import (
    add,
    axes_of,
    beside,
    cross,
    dot,
    exponential,
    get,
    get_at,
    get_quat,
    get_row,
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
    turned,
    unit,
)
from sim_backend.model.pose import UNIT_VECTORS, ZERO, Quat, Vec3
from sim_backend.model.scene import STANDARD_GRAVITY

_MEAN_RATE = 0.125
"""The share of the way to the force that its mean goes in a step, at the most."""
_SLIGHT = 0.05
"""Below this ratio of stiffness × step² to inertia, a stiffness is safe to leave explicit."""
_RESERVE = 0.35
"""The share of a drive's unused force that is counted on. A late force reaches it doubled."""
_HIDDEN_RATE, _SAFE_SHARE, _LEVER = 0.05, 0.3, 1.0
"""How fast hidden loads are averaged, the margin on them, and the length at which a torque counts as a force."""


@lean
def present(poses: Table, body: int) -> tuple[Vec3, Quat]:
    return get_row(poses, body), (poses[body, 3], poses[body, 4], poses[body, 5], poses[body, 6])


@lean
def begin(bodies: Table, poses: Table, freedoms: Table, moved: Table, change: Table) -> None:
    """Find how each body has moved, and expect each freedom to give as far as it did in the last step."""
    for index in range(len(bodies)):
        body = bodies[index]
        trn, rot = present(poses, index)
        put(body.shift, sub(trn, get(body.trn)))
        put(body.turn, logarithm(product(beside(rot, get_quat(body.rot)), inverse(get_quat(body.rot)))))
        body.active = 0
    base = len(moved) - len(freedoms)
    for index in range(len(freedoms)):
        f = freedoms[index]
        trn, rot = present(poses, f.holder)
        put(f.world_pivot, add(trn, turned(rot, get(f.pivot))))
        put(f.world_axis, turned(present(poses, f.frame)[1], get(f.axis)))
        moved[base + index], change[base + index] = 0.0, f.give


@lean
def follow(bodies: Table, poses: Table, freedoms: Table, moved: Table) -> None:
    """Set how far each body gives, at its origin, from how far its freedoms do."""
    base = len(moved) - len(freedoms)
    for index in range(len(bodies)):
        body = bodies[index]
        shift = turn = (0.0, 0.0, 0.0)
        freedom = body.freedom
        while freedom >= 0:
            f, amount = freedoms[freedom], moved[base + freedom]
            axis = get(f.world_axis)
            shift = plus(
                shift, axis if f.slides else cross(axis, sub(get_row(poses, index), get(f.world_pivot))), amount
            )
            turn = plus(turn, axis, 0.0 if f.slides else amount)
            freedom = f.parent
        for k in range(3):
            body.give[k], body.give[3 + k] = shift[k], turn[k]


@lean
def add_inertia(
    control: Row, ties: Table, terms: Table, bodies: Table, poses: Table, freedoms: Table, gears: Table, base: int
) -> None:
    """Add the masses, drives and gears of every tree that a tie has made active."""
    carry = control.carry
    rate = 1 / (control.whole_step**2 * (1 - carry))
    for index in range(control.ties):
        body = ties[index].body
        if body >= 0 and bodies[body].freedom >= 0 and not control.posing:
            bodies[bodies[body].root].active = 1
    for index in range(len(bodies)):
        body = bodies[index]
        if body.freedom < 0 or not bodies[body.root].active:
            continue
        trn, rot = present(poses, index)
        axes, centre = axes_of(product(rot, get_quat(body.principal))), add(trn, turned(rot, get(body.centre)))
        for angular in range(2):
            inertia = get(body.moments) if angular else (body.mass, body.mass, body.mass)
            tie = open_tie(control, ties, SPRING, axes, scale(inertia, rate), ZERO)
            tie.angular = angular
            put(tie.bias, in_axes(tie, scale(get_at(body.wrench, 3 * angular), carry / (1 - carry))))
            add_body(control, terms, tie, freedoms, body.freedom, base, centre, 1.0)
        # A force that is large for a body's inertia changes its torque too fast, as it turns, to be left explicit.
        k = body.leverage + norm(get(body.wrench)) * norm(sub(centre, get(freedoms[body.freedom].world_pivot)))
        if k * control.whole_step**2 > _SLIGHT * min(get(body.moments)):
            tie = open_tie(control, ties, SPRING, axes, (k, k, k), ZERO)
            tie.body, tie.angular = index, 1
            add_body(control, terms, tie, freedoms, body.freedom, base, centre, -1.0)
    for index in range(len(freedoms)):
        f = freedoms[index]
        if not bodies[f.root].active:
            continue
        tie = open_tie(control, ties, SPRING, UNIT_VECTORS, ZERO, ZERO)
        tie.bias[0] = -f.mean / (1 - carry)
        add_term(control, terms, tie, base + index, (1.0, 0.0, 0.0))
        if f.drive > 0:
            # A drive resists like a damper, within what it has left either way, once its law is back under its limit.
            k, effort, reserve = f.drive * rate, f.mean_effort, _RESERVE * min(f.flim, 1e12)
            most, least = reserve - _RESERVE * max(effort, 0.0), -reserve - _RESERVE * min(effort, 0.0)
            most, least = 0.0 if f.excess > 0 else max(most, 0.0), 0.0 if f.excess < 0 else min(least, 0.0)
            offset = ((most + least) / 2 - _RESERVE * f.excess) / k
            tie = open_tie(control, ties, SLIDE, UNIT_VECTORS, (0.0, k, k), (0.0, offset, 0.0))
            tie.segment, tie.limit, tie.bias[0] = 0, (most - least) / 2, (most + least) / 2
            tie.dual[0] = -1.0 if offset + f.give > 0 else 1.0
            add_term(control, terms, tie, base + index, (1.0, 1.0, 0.0))
    for index in range(len(gears)):
        gear = gears[index]
        if bodies[freedoms[gear.down].root].active:
            tie = open_tie(control, ties, SPRING, UNIT_VECTORS, (gear.inertia * rate, 0.0, 0.0), ZERO)
            add_term(control, terms, tie, base + gear.down, (1.0, 0.0, 0.0))
            add_term(control, terms, tie, base + gear.up, (-gear.ratio, 0.0, 0.0))


@lean
def _update_means(bodies: Table, poses: Table, freedoms: Table, gears: Table, timestep: float) -> None:
    """Move each freedom's mean force towards its present one, more slowly where a hidden load bears on its tree.

    `hidden` is how far the tree would give, times the force, under what nothing known balances. That comes from
    contact between bodies, a stop or a closed loop, none of which the cables' solution holds. A light pallet under a
    heavy crate gives far less than its own mass suggests, and would bounce ever higher if the mean force followed at a
    rate above the ratio of the two masses.
    """
    for index in range(len(freedoms)):
        f = freedoms[index]
        f.last_force = f.force
        f.force, f.imbalance, f.inertia = 0.0, f.effort, f.drive
        f.mean_effort += _MEAN_RATE * (f.effort - f.mean_effort)
    for index in range(len(bodies)):
        bodies[index].hidden = 0.0
        bodies[index].borne *= 1 - _HIDDEN_RATE
    for index in range(len(bodies)):
        body = bodies[index]
        if body.freedom < 0 or not bodies[body.root].active:
            continue
        trn, rot = present(poses, index)
        centre, back = add(trn, turned(rot, get(body.centre))), inverse(product(rot, get_quat(body.principal)))
        bodies[body.root].borne += _HIDDEN_RATE * max(norm(get(body.wrench)), norm(get_at(body.wrench, 3)) / _LEVER)
        freedom = body.freedom
        while freedom >= 0:
            f = freedoms[freedom]
            turn = scale(get(f.world_axis), 1.0 - f.slides)
            shift = get(f.world_axis) if f.slides else cross(turn, sub(centre, get(f.world_pivot)))
            x, y, z = turned(back, turn)
            force = dot(get(body.wrench), shift) + dot(get_at(body.wrench, 3), turn)
            f.force += force
            f.imbalance += force + dot(get(body.push), shift) + dot(get_at(body.push, 3), turn)
            f.inertia += body.mass * dot(shift, shift) + dot(get(body.moments), (x * x, y * y, z * z))
            freedom = f.parent
    for index in range(len(gears) - 1, -1, -1):
        up, down, ratio = freedoms[gears[index].up], freedoms[gears[index].down], gears[index].ratio
        up.imbalance, down.imbalance = up.imbalance + ratio * down.imbalance, 0.0
        up.inertia += ratio**2 * down.inertia
    for index in range(len(freedoms)):
        f = freedoms[index]
        if bodies[f.root].active:
            f.mean_imbalance += _HIDDEN_RATE * (f.imbalance - f.mean_imbalance)
            bodies[f.root].hidden += (timestep * f.mean_imbalance) ** 2 / f.inertia
    for index in range(len(bodies)):
        root = bodies[index]
        safe = _SAFE_SHARE * STANDARD_GRAVITY * timestep**2 * root.borne
        root.rate = safe / root.hidden if 0 < safe < _MEAN_RATE * root.hidden else _MEAN_RATE
    for index in range(len(freedoms)):
        f = freedoms[index]
        f.mean += bodies[f.root].rate * (f.force - f.mean)


@lean
def _lead(bodies: Table, freedoms: Table) -> None:
    """Turn each `load`, so far the change of the wrench, into the wrench plus that change.

    A drive that is working hard cannot reverse within a step. So where its load falls away, less is added: never so
    much that the load changes sides.
    """
    for index in range(len(bodies)):
        bodies[index].lead = 1.0
    for index in range(len(freedoms)):
        f = freedoms[index]
        if abs(f.effort) > _RESERVE * f.flim and f.effort * (2 * f.force - f.last_force) > 0 > f.effort * f.last_force:
            root = bodies[f.root]
            root.lead = min(root.lead, max(0.0, f.force / (f.last_force - f.force)))
    for index in range(len(bodies)):
        body, root = bodies[index], bodies[bodies[index].root]
        for k in range(6):
            drift = root.rate * (body.wrench[k] - body.mean[k])
            body.load[k] = body.wrench[k] + root.lead * (body.load[k] + drift - body.drift[k])
            body.mean[k], body.drift[k] = body.mean[k] + drift, drift


@lean
def finish(control: Row, ties: Table, bodies: Table, poses: Table, freedoms: Table, gears: Table, moved: Table) -> None:
    """Sum the ties' reactions about each centre of mass, and set the `load` for pybullet's next step."""
    base, carry = len(moved) - len(freedoms), control.carry
    for index in range(len(freedoms)):
        moved[base + index] *= bodies[freedoms[index].root].active
        freedoms[index].give = moved[base + index]
    follow(bodies, poses, freedoms, moved)
    for index in range(len(bodies)):
        bodies[index].leverage = 0.0
    for index in range(control.ties):
        tie = ties[index]
        if tie.body >= 0:
            force, body = in_world(tie, get(tie.force)), bodies[tie.body]
            torque = plus(cross(get(tie.arm), force), get(tie.along), dot(get(tie.rim), force))
            torque = force if tie.angular else torque
            body.leverage += norm(force) * norm(get(tie.arm)) if tie.kind == CONTACT else 0.0
            for k in range(3):
                body.fresh[k] -= 0.0 if tie.angular else force[k]
                body.fresh[3 + k] -= torque[k]
    for index in range(len(bodies)):
        body = bodies[index]
        if control.last and not control.posing:
            for k in range(6):
                wrench = (1 - carry) * body.fresh[k] + carry * body.wrench[k]
                body.load[k], body.wrench[k] = wrench - body.wrench[k], wrench
        for k in range(6):
            body.fresh[k] = 0.0
        trn, rot = present(poses, index)
        put(body.trn, add(trn, get_at(body.give, 0)))
        put_quat(body.rot, unit(product(exponential(get_at(body.give, 3)), rot)))
    if control.last and not control.posing:
        _update_means(bodies, poses, freedoms, gears, control.whole_step)
        _lead(bodies, freedoms)
