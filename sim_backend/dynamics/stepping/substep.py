"""One substep of one island: make its rows, solve them, judge the result, and make it the state."""

from __future__ import annotations

import math

from sim_backend.dynamics import inertia
from sim_backend.dynamics.cables import clasps, fixings, fluids, rod, rod_error, touches, wraps
from sim_backend.dynamics.constraints import contacts, gears, joints
from sim_backend.dynamics.constraints.rows import clear, spread_impulses
from sim_backend.dynamics.immersion import add_immersion
from sim_backend.dynamics.members import first_cable
from sim_backend.dynamics.solver import gauss_seidel
from sim_backend.dynamics.solver.end_velocity import find_end_velocities
from sim_backend.dynamics.solver.mobility import probe_mobilities
from sim_backend.dynamics.solver.newton import DIVERGED, SOLVED, follow_bodies, solve_island
from sim_backend.dynamics.solver.redundancy import relieve_self_stress
from sim_backend.dynamics.wires import elements, segments, tension_error
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import exponential, plus, product, rotated, scale, sub, unit

_SWEEPS, _EXCHANGES = 30, 3
"""A heap takes up to this many sweeps, in this many turns if it also touches a mechanism."""
_RUNAWAY = 1e8
"""A speed past this, in m/s or rad/s, counts as no longer finite."""


@kernel
def place_coasting(s: Tables, seconds: float, h: float) -> None:
    """Put the fixed bodies that move where they are that long into the step, and where they will be `h` later."""
    for index in range(s.control[0].coasting):
        body, motion = s.bodies[s.coasting[index]], s.motions[s.coasting[index]]
        body.q = unit(product(exponential(scale(motion.angvel, seconds)), motion.rot))
        body.trial_q = unit(product(exponential(scale(motion.angvel, seconds + h)), motion.rot))
        body.x = plus(plus(motion.trn, motion.vel, seconds), rotated(body.q, body.centre), 1.0)
        body.trial_x = plus(plus(motion.trn, motion.vel, seconds + h), rotated(body.trial_q, body.centre), 1.0)
        body.vel = scale(sub(body.trial_x, body.x), 1 / h)


@inlined
def _iterated(s: Tables, pair: Row) -> bool:
    a, b = s.bodies[s.shapes[pair.a].body], s.bodies[s.shapes[pair.b].body]
    return bool(s.control[0].heap and not ((a.fixed or s.nodes[a.node].held) and (b.fixed or s.nodes[b.node].held)))


@kernel
def _add_pairs(s: Tables, island: Row, iterated: bool) -> None:
    index = island.first_pair
    while index >= 0:
        if _iterated(s, s.pairs[index]) == iterated:
            contacts.add_contacts(s, s.pairs[index])
        index = s.next_pair[index]


@kernel
def make_rows(s: Tables, island: Row, keep_trial: bool) -> None:
    control, cable = s.control[0], first_cable(s, island)
    control.rows = control.contacts = control.loops = control.powered = control.impact = 0
    control.needs_mobility = control.springy = control.frictional = control.wraps = 0
    control.nodes, control.clasps = control.nodes - control.clasps, 0
    place_coasting(s, control.elapsed * control.step, control.h)
    for node in range(control.body_nodes):
        inertia.begin_body(s, s.nodes[node], keep_trial)
        inertia.move_trial(s, node)
    if control.heap:
        _add_pairs(s, island, True)
    control.first_direct, index = control.rows, island.first_joint
    while index >= 0:
        joints.add_joint(s, index)
        joints.bend_joint(s, index)
        index = s.next_joint[index]
    index = island.first_gear
    while index >= 0:
        gears.add_gear(s, s.gears[index])
        gears.bend_gear(s, s.gears[index])
        index = s.next_gear[index]
    _add_pairs(s, island, False)
    for node in range(control.body_nodes if len(s.floats) else 0):
        add_immersion(s, s.bodies[s.nodes[node].body])
    while cable >= 0:
        if s.cables[cable - len(s.bodies)].wire:
            segments.begin(s, s.cables[cable - len(s.bodies)])
            elements.add_elements(s, s.cables[cable - len(s.bodies)])
        else:
            rod.begin(s, s.cables[cable - len(s.bodies)])
        fixings.add_fixings(s, s.members[cable])
        fluids.add_fluids(s, s.cables[cable - len(s.bodies)])
        cable = s.members[cable].next
    control.first_touch = control.rows
    for node in range(control.body_nodes):
        inertia.stabilise(s, s.nodes[node])


@kernel
def solve_substep(s: Tables, island: Row, divisible: bool) -> int:
    """Find the substep's velocities, and change no state. It is solved again if the motion outran its contacts."""
    control, outcome = s.control[0], SOLVED
    for attempt in range(3):
        make_rows(s, island, attempt > 0)
        if control.needs_mobility and not control.status:
            probe_mobilities(s, island)
        if control.status:
            break
        if control.first_direct:
            gauss_seidel.prepare(s)
        outcome = solve_island(s, island, divisible)
        mixed = control.rows > control.first_direct
        for _ in range(0 if outcome or not control.first_direct else _EXCHANGES if mixed else 1):
            gauss_seidel.sweep(s, _SWEEPS // _EXCHANGES if mixed else _SWEEPS)
            follow_bodies(s, island)
            outcome = solve_island(s, island, divisible)
        outran, index = False, island.first_pair
        while index >= 0 and not outcome:
            outran |= contacts.outran_contacts(s, s.pairs[index])
            index = s.next_pair[index]
        if not outran:
            break
    fastest = 0.0
    for index in range(6 * control.nodes):
        fastest += abs(s.velocity[index])
    return outcome if fastest < _RUNAWAY * math.sqrt(control.nodes) else DIVERGED


@kernel
def rods_demand(s: Tables, island: Row) -> tuple[float, float, float]:
    """Return how much shorter a substep the cables' tension calls for, and how much shorter their bending."""
    tension, bending, impact, cable = 0.0, 0.0, 0.0, first_cable(s, island)
    while cable >= 0:
        row = s.cables[cable - len(s.bodies)]
        if row.wire:
            tension = max(tension, tension_error.demand(s, row))
        else:
            pulling, flexing = rod_error.demand(s, row, row.first, row.first + row.points)
            impact = max(impact, rod_error.impact_demand(s, row))
            tension, bending = max(tension, pulling), max(bending, flexing)
        cable = s.members[cable].next
    return tension, bending, impact


@kernel
def commit(s: Tables, island: Row, last: bool) -> None:
    """Make the solved substep the island's state. The `last` of a step also gives the velocities at its end."""
    control, cable = s.control[0], first_cable(s, island)
    control.kicks += control.kick
    if cable >= 0:
        clear(s.residual, control.nodes)
        spread_impulses(s, s.residual)
        touches.record_touches(s, island)
    index = island.first_pair
    while index >= 0:
        contacts.record_contacts(s, s.pairs[index])
        index = s.next_pair[index]
    if control.loops:
        relieve_self_stress(s)
    index = island.first_gear
    while index >= 0:
        gears.record_gear(s, s.gears[index])
        index = s.next_gear[index]
    index = island.first_joint
    while index >= 0:
        joints.record_joint(s, index)
        index = s.next_joint[index]
    control.struck |= control.impact
    for node in range(control.body_nodes):
        inertia.finish_body(s, node, s.members[s.nodes[node].body])
    if last and control.body_nodes:
        find_end_velocities(s, island)
    while cable >= 0:
        if s.cables[cable - len(s.bodies)].wire:
            _finish_wire(s, s.cables[cable - len(s.bodies)], s.members[cable])
        else:
            rod.finish(s, s.cables[cable - len(s.bodies)], s.members[cable])
        fixings.record_fixings(s, s.members[cable])
        cable = s.members[cable].next
    if control.wraps:
        wraps.record_wraps(s)
    if control.clasps:
        clasps.record_clasps(s)


@kernel
def _finish_wire(s: Tables, wire: Row, member: Row) -> None:
    elements.record_elements(s, wire)
    segments.move(s, wire, member)
    elements.feed_through(s, wire)
    rod.remember_substep(s.control[0], wire)
