"""One step of one island, in as many substeps as its errors call for.

A step is divided by a power of two, its level. A substep that turns out too long is thrown away and taken again
shorter, and substeps grow again when there is room to spare.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables import rod
from sim_backend.dynamics.cables.entwining import find_entwining
from sim_backend.dynamics.cables.sharp_bends import sharpen_bends
from sim_backend.dynamics.constraints import contacts, joints
from sim_backend.dynamics.inertia import world_inertia
from sim_backend.dynamics.members import first_cable, is_coasting
from sim_backend.dynamics.solver.newton import DIVERGED, SOLVED
from sim_backend.dynamics.stepping import step_size, substep
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import between, components, norm

_FINEST = 10
"""No step is divided by more than two to this power."""
_FINEST_TO_CONVERGE, _FINEST_FOR_TENSION, _FINEST_FOR_BENDING = 7, 8, 4
_ROOM = 0.4
"""Substeps double in length when their demand is below this."""
_PATIENCE = 16
"""Substeps grow only after this many have had room to, which is about a period of a vibration that they follow."""
_FREE_SECONDS, _MOST_PATIENCE = 2.0, 2000
"""Free motion waits this long, or this many substeps. Substeps that changed with each swing would pump its energy."""
_FEWEST_IN_HEAP, _WIDEST_MASS_RATIO = 8, 50.0
"""Fewer loose bodies, or ones that differ more in mass, are always solved directly."""
_ASLEEP_AFTER, _STILL, _STILL_IN_HEAP = 0.5, 1e-5, 3e-4
"""Loose bodies sleep when for that many seconds none has been faster than this, in m/s."""


@kernel
def gather(s: Tables, island: Row) -> float:
    """Number an island's nodes, wake its bodies, and start its sums.

    Return the lag that all its velocities then have.
    """
    control, index, lag = s.control[0], island.first_member, math.inf
    control.nodes = control.body_nodes = control.clasps = control.struck = 0
    control.mass = control.kicks = control.elapsed = 0.0
    while index >= 0:
        if index < len(s.bodies):
            body = s.bodies[index]
            body.node, body.asleep, control.body_nodes = control.nodes, 0, control.nodes + 1
            s.nodes[body.node].body, s.nodes[body.node].held = index, body.mechanism >= 0
            control.nodes, control.mass, lag = control.nodes + 1, control.mass + body.mass, min(lag, body.lag)
        else:
            cable = s.cables[index - len(s.bodies)]
            cable.node, control.nodes, control.mass = (
                control.nodes,
                control.nodes + cable.points,
                control.mass + cable.mass,
            )
            lag = min(lag, cable.last_h / 2)
            rod.begin_sums(s, cable, s.members[index])
        index = s.members[index].next
    for node in range(control.body_nodes):  # Islands that have just met may have had different substeps.
        body = s.bodies[s.nodes[node].body]
        if body.lag > lag:
            body.vel = between(body.present_vel, body.vel, lag / body.lag)
            body.spin = between(body.present_spin, body.spin, lag / body.lag)
            body.momentum = between(
                components(world_inertia(body, body.q), body.present_spin), body.momentum, lag / body.lag
            )
            body.lag = lag
    index = island.first_joint
    while index >= 0:
        joints.begin_sums(s, index)
        index = s.next_joint[index]
    index = island.first_pair
    while index >= 0:
        s.pairs[index].force, index = ZERO, s.next_pair[index]
    control.heap = control.nodes == control.body_nodes and _is_heap(s, island)
    return lag


@kernel
def _is_heap(s: Tables, island: Row) -> bool:
    """Whether many loose bodies of like mass lean on one another in rings. Mark those that a mechanism touches."""
    loose = links = 0
    lightest, heaviest, index = math.inf, 0.0, island.first_pair
    for node in range(s.control[0].body_nodes):
        body = s.bodies[s.nodes[node].body]
        if body.mechanism < 0:
            loose, lightest, heaviest = loose + 1, min(lightest, body.mass), max(heaviest, body.mass)
    while index >= 0 and loose >= _FEWEST_IN_HEAP:
        a, b = s.bodies[s.shapes[s.pairs[index].a].body], s.bodies[s.shapes[s.pairs[index].b].body]
        if not (a.fixed or b.fixed):
            links += a.mechanism < 0 and b.mechanism < 0
            s.nodes[a.node].held |= b.mechanism >= 0
            s.nodes[b.node].held |= a.mechanism >= 0
        index = s.next_pair[index]
    return bool(loose >= _FEWEST_IN_HEAP and links > 1.2 * loose and heaviest <= _WIDEST_MASS_RATIO * lightest)


@inlined
def _capped(demand: float, level: int, finest: int) -> float:
    """A demand cannot call for a level past `finest`, nor keep the substeps there."""
    return min(demand, 0.0 if level > finest else 0.99 * (1 << finest - level))


@kernel
def step_island(s: Tables, island: Row) -> None:
    control, level, patience, index = s.control[0], 0, 0, island.first_member
    while index >= 0:
        level, patience = max(level, s.members[index].level), max(patience, s.members[index].patience)
        index = s.members[index].next
    lag, ticks = gather(s, island), 0
    while ticks < 1 << _FINEST:
        control.h, control.elapsed = control.step / (1 << level), ticks / (1 << _FINEST)
        control.kick, divisible = lag + control.h / 2, level < _FINEST_TO_CONVERGE
        outcome = substep.solve_substep(s, island, divisible)
        if control.status:
            return
        if outcome == DIVERGED and level == _FINEST:
            control.failed = _fastest_member(s, island)
            return
        demand = 1.5 if outcome == DIVERGED or (outcome != SOLVED and divisible) else _demand(s, island, level)
        if demand > 1:
            patience = _patience(s, island)
            level, control.rejections = min(level + (1 if demand < 2 else 2), _FINEST), control.rejections + 1
            continue
        if outcome != SOLVED:
            control.unsolved = island.first_member
        ticks, lag, patience = ticks + (1 << _FINEST - level), control.h / 2, max(patience - 1, 0)
        patience = _patience(s, island) if demand >= _ROOM else patience
        substep.commit(s, island, ticks == 1 << _FINEST)
        control.substeps += 1
        if level and not patience and ticks % (2 << _FINEST - level) == 0:
            level, patience = level - 1, 2
    _finish(s, island, level, patience)


@inlined
def _patience(s: Tables, island: Row) -> int:
    if step_size.is_free(s, island):
        return int(min(_FREE_SECONDS / s.control[0].h, _MOST_PATIENCE))
    return _PATIENCE


@kernel
def _demand(s: Tables, island: Row, level: int) -> float:
    demand = _capped(max(step_size.turning_demand(s, island), step_size.ringing_demand(s)), level, _FINEST)
    tension, bending, impact = substep.rods_demand(s, island)
    if s.control[0].posing:
        return 0.0
    demand = max(demand, _capped(impact, level, _FINEST))
    return max(demand, _capped(tension, level, _FINEST_FOR_TENSION), _capped(bending, level, _FINEST_FOR_BENDING))


@kernel
def _fastest_member(s: Tables, island: Row) -> int:
    """Return the member to blame for a runaway: a body that is pushed or moves hardest, unless there is a cable."""
    worst, most = first_cable(s, island), -1.0
    for node in range(s.control[0].body_nodes if worst < 0 else 0):
        body = s.bodies[s.nodes[node].body]
        size = norm(body.vel) + norm(body.spin) + (norm(body.force) + norm(body.torque)) / (body.mass + 1e-300)
        if not size <= most:
            worst, most = s.nodes[node].body, size
    return worst


@kernel
def _finish(s: Tables, island: Row, level: int, patience: int) -> None:
    control, index = s.control[0], island.first_member
    while index >= 0:
        s.members[index].next_level, s.members[index].next_patience = level, patience
        if index >= len(s.bodies):
            cable = s.cables[index - len(s.bodies)]
            rod.end_sums(s, cable, s.members[index])
            if not cable.wire:
                sharpen_bends(s, cable, s.members[index])
        index = s.members[index].next
    if control.nodes > control.body_nodes:
        find_entwining(s, s.cables[first_cable(s, island) - len(s.bodies)])
    index = island.first_joint
    while index >= 0:
        joints.end_sums(s, index)
        index = s.next_joint[index]
    index = island.first_pair
    while index >= 0:
        contacts.end_sums(s, index)
        index = s.next_pair[index]
    if control.sleeping and island.first_joint < 0 and control.nodes == control.body_nodes:
        _let_sleep(s, island)


@kernel
def _let_sleep(s: Tables, island: Row) -> None:
    """Stop stepping an island of loose bodies that has lain still on something for a while."""
    control, supported, index = s.control[0], False, island.first_pair
    while index >= 0:
        pair = s.pairs[index]
        if is_coasting(s.bodies[s.shapes[pair.a].body]):
            supported = False
            break
        for contact in range(pair.count):
            supported |= pair.contacts[contact].loaded > 0
        index = s.next_pair[index]
    longest, slow = math.inf, _STILL_IN_HEAP if control.heap else _STILL
    for node in range(control.body_nodes):
        body = s.bodies[s.nodes[node].body]
        body.still = (
            body.still + control.step if supported and norm(body.vel) + norm(body.spin) * body.radius < slow else 0.0
        )
        longest = min(longest, body.still)
    for node in range(control.body_nodes if longest > _ASLEEP_AFTER else 0):
        body = s.bodies[s.nodes[node].body]
        body.asleep, body.still = 1, 0.0
        body.vel = body.spin = body.momentum = body.present_vel = body.present_spin = ZERO
