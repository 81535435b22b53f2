"""The entry point of the compiled solver, and one step of the whole world.

Islands are formed from how far everything is expected to move. If something then moves further and comes within reach
of a new neighbour, as when it is struck, the islands of the two are taken back, joined, and stepped again.
"""

from __future__ import annotations

from sim_backend.collision.records import SLOP
from sim_backend.dynamics import records
from sim_backend.dynamics.cables import touches
from sim_backend.dynamics.constraints.contacts import least_margin
from sim_backend.dynamics.constraints.joints import read_joint
from sim_backend.dynamics.inertia import world_inertia
from sim_backend.dynamics.members import is_coasting
from sim_backend.dynamics.records import STEP
from sim_backend.dynamics.stepping import neighbours, substep
from sim_backend.dynamics.stepping.island_step import gather, step_island
from sim_backend.dynamics.stepping.islands import copy_state, form_islands
from sim_backend.dynamics.wires.remeshing import remesh, take_stock
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    components,
    cross,
    norm,
    plus,
    rotated,
    sub,
)

LAYOUT = records.LAYOUT
_ROUNDS = 6
_FURTHEST = 1e6
_CRUSHED = 0.002
"""Shapes are crushed if they overlap by this much, in metres, and by a tenth of the thinner one's thickness."""


def run(s: Tables, command: int) -> int:
    control = s.control[0]
    control.status = records.DONE
    control.failed = control.unsolved = control.crushed = control.squashed = control.contradicted = -1
    control.entwined = -1
    control.overloaded = control.neighbours = control.coasting = 0
    if _begin(s) or command != STEP:
        _link_all(s)
        if command == STEP:
            _step_islands(s)
        elif not control.status:
            _make_first_rows(s)
    if command == STEP and not control.status:
        _end(s)
    troubled = max(control.failed, control.unsolved, control.crushed, control.squashed, control.contradicted) >= 0
    eventful = control.overloaded or troubled
    return int(control.status if control.status else records.EVENTFUL if eventful else records.DONE)


@kernel
def _start_afresh(body: Row, motion: Row) -> None:
    arm = rotated(motion.rot, body.centre)
    body.x = body.trial_x = add(motion.trn, arm)
    body.q = body.trial_q = motion.rot
    body.vel = body.present_vel = add(motion.vel, cross(motion.angvel, arm))
    body.spin = body.present_spin = motion.angvel
    body.momentum, body.lag, body.asleep, body.still = components(world_inertia(body, body.q), body.spin), 0.0, 0, 0.0


@kernel
def _begin(s: Tables) -> bool:
    """Take up what was written since the last step, and expect how far each member can move. Return if any can."""
    control, disturbed, any_active = s.control[0], False, len(s.cables) > 0
    for index in range(len(s.bodies)):
        body = s.bodies[index]
        if body.placed or is_coasting(body):
            _start_afresh(body, s.motions[index])
            disturbed = True
        if is_coasting(body):
            s.coasting[control.coasting], control.coasting = index, control.coasting + 1
        if body.asleep and (not control.sleeping or body.force != body.held_force or body.torque != body.held_torque):
            body.asleep = 0
    for index in range(len(s.pairs) if disturbed else 0):
        pair = s.pairs[index]
        if pair.used and pair.count:
            a, b = s.bodies[s.shapes[pair.a].body], s.bodies[s.shapes[pair.b].body]
            if a.placed or b.placed or is_coasting(a):
                a.asleep = b.asleep = 0
    for index in range(len(s.members)):
        member = s.members[index]
        member.stepped, member.redo, member.first_neighbour, member.travel = 0, 0, -1, 0.0
        if index < len(s.bodies):
            body = s.bodies[index]
            member.active = body.placed or is_coasting(body) or not (body.fixed or body.asleep)
            speed = norm(body.present_vel) + norm(body.present_spin) * body.radius
            member.reach = 1.5 * control.step * speed + (0.0 if body.fixed else least_margin(control, body.radius))
            any_active |= member.active > 0
        else:
            member.active, member.reach = 1, _cable_reach(s, s.cables[index - len(s.bodies)])
        member.reach = min(member.reach, _FURTHEST)
    return any_active


@inlined
def _cable_reach(s: Tables, cable: Row) -> float:
    fastest = 0.0
    if cable.wire:
        take_stock(s, cable)
    for index in range(cable.first, cable.first + cable.points):
        point = s.points[index]
        point.start, fastest = point.x, max(fastest, point.vel[0] ** 2 + point.vel[1] ** 2 + point.vel[2] ** 2)
    return float(1.5 * s.control[0].step * fastest**0.5 + least_margin(s.control[0], cable.length))


@kernel
def _link_all(s: Tables) -> None:
    for index in range(len(s.members)):
        if index < len(s.bodies):
            neighbours.place_shapes(s, s.bodies[index])
        neighbours.bound_member(s, index)
    neighbours.fit_shape_tree(s)
    neighbours.list_pairs(s)
    for index in range(len(s.members)):
        if index >= len(s.bodies):
            neighbours.link_cable(s, index)
        elif s.members[index].active:
            neighbours.link_body(s, index, False)


@kernel
def _link_strays(s: Tables) -> bool:
    """Widen the reach of whatever moved further than expected. Return whether that finds a new neighbour."""
    strays = found = False
    for index in range(len(s.members)):
        member = s.members[index]
        member.redo, member.strayed = 0, member.travel > member.reach
        if member.strayed:
            member.reach, strays = min(1.5 * member.travel, _FURTHEST), True
            neighbours.bound_member(s, index)
    if strays:
        neighbours.fit_shape_tree(s)
    for index in range(len(s.members) if strays else 0):
        if index >= len(s.bodies):
            found |= neighbours.link_cable(s, index)
        elif s.members[index].strayed:
            found |= neighbours.link_body(s, index, True)
    return found


@kernel
def _is_due(s: Tables, island: Row) -> bool:
    """Whether an island has yet to be stepped, and holds or is near something that is awake."""
    index, due = island.first_member, False
    while index >= 0 and not due:
        due, index = s.members[index].active > 0, s.members[index].next
    index = island.first_pair
    while index >= 0 and not due:
        due, index = s.members[s.shapes[s.pairs[index].a].body].active > 0, s.next_pair[index]
    return bool(due and not island.stepped)


@kernel
def _step_islands(s: Tables) -> None:
    control = s.control[0]
    for attempt in range(0 if control.status else _ROUNDS):
        form_islands(s)
        for index in range(len(s.members)):
            if not control.status and _is_due(s, s.members[index]):
                copy_state(s, s.members[index], False)
                step_island(s, s.members[index])
        again = not control.status and control.failed < 0 and attempt < _ROUNDS - 1 and _link_strays(s)
        if not (again or control.status):
            return
        for index in range(len(s.members)):
            island, redo = s.members[index], control.status > 0
            member = island.first_member if island.stepped else -1
            while member >= 0:
                redo, member = redo or s.members[member].redo > 0, s.members[member].next
            if redo and island.stepped and island.first_member >= 0:
                copy_state(s, island, True)
        if control.status:
            return


@kernel
def _end(s: Tables) -> None:
    """Report the bodies' and the joints' motion, and forget the pairs that have parted."""
    control, any_stepped = s.control[0], False
    substep.place_coasting(s, control.step, control.step)
    for index in range(len(s.members)):
        member = s.members[index]
        any_stepped |= member.active > 0
        if member.stepped:
            member.level, member.patience = member.next_level, member.next_patience
        if index < len(s.bodies):
            body, motion = s.bodies[index], s.motions[index]
            body.placed = 0
            if member.stepped:
                arm = rotated(body.q, body.centre)
                motion.trn, motion.rot, motion.angvel = sub(body.x, arm), body.q, body.present_spin
                motion.vel = sub(body.present_vel, cross(body.present_spin, arm))
            elif is_coasting(body):
                motion.trn, motion.rot = plus(motion.trn, motion.vel, control.step), body.q
    for index in range(len(s.joints)):
        read_joint(s, index)
    for index in range(len(s.pairs) if any_stepped else 0):
        pair = s.pairs[index]
        prefetch(s.pairs, index + 8, 12)
        pair.used &= pair.seen
        if pair.used and not pair.near:
            pair.count, pair.normal, pair.rolling_torque, pair.force = 0, ZERO, ZERO, ZERO
        elif pair.used and _is_crushed(s, pair):
            control.crushed = index
    if len(s.cables):
        touches.sum_on_bodies(s)
    for index in range(len(s.cables) if control.failed < 0 else 0):
        if s.cables[index].wire:
            remesh(s, s.cables[index])


@inlined
def _is_crushed(s: Tables, pair: Row) -> bool:
    a, b, crushed = s.shapes[pair.a], s.shapes[pair.b], False
    for index in range(0 if a.spring or b.spring else pair.count):
        contact = pair.contacts[index]
        depth = -contact.gap - contact.allowance
        crushed |= depth > _CRUSHED and depth > 0.2 * min(b.extent) and contact.approach > -SLOP
    return crushed


@kernel
def _make_first_rows(s: Tables) -> None:
    """Make the rows of the first island, and leave them in their table. Tests check their derivatives that way."""
    control, index = s.control[0], 0
    control.h = control.kick = control.step
    form_islands(s)
    while s.members[index].first_member < 0:
        index += 1
    gather(s, s.members[index])
    substep.make_rows(s, s.members[index], False)
