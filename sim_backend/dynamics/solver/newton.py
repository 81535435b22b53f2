"""Newton's method on all the velocities of an island, so that joints, drives, contacts and cables see one another.

It solves  M·(v − v_free) = Jᵀ·p(J·v) + the rods' impulses,  with the matrix  M + Jᵀ·slope·J + the rods' stiffness.

Each iteration also brings up to date what the rows treat as fixed: their curves, carried impulses and friction's
limits. The first iterations take whole steps, which switch many contacts at once. Later ones search the line, which
cannot cycle.
"""

from __future__ import annotations

import math

from sim_backend.dynamics import inertia
from sim_backend.dynamics.cables import clasps, fixings, rod, touches, trapeze, wraps
from sim_backend.dynamics.constraints.gears import bend_gear
from sim_backend.dynamics.constraints.joints import bend_joint
from sim_backend.dynamics.members import first_cable
from sim_backend.dynamics.solver import active_set
from sim_backend.dynamics.sparse import factor, ordering
from sim_backend.dynamics.wires import edge_rows, elements, segments
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import angular, linear, load6, norm, plus6, sub

SOLVED, UNSOLVED, DIVERGED = range(3)
_LEAST_TOLERANCE, _TOLERANCE = 2e-7, 1e-4
"""A joint's rate may be wrong by the first, in m/s or rad/s, and by the second times the greatest change of speed."""
_NEAR_ENOUGH = 30.0
"""A substep that can be divided no further counts as solved within this many tolerances."""
_LEVER = 0.02
"""At this radius, in metres, a change of angular velocity counts as one of speed."""
_WHOLE_STEPS, _MOST_ITERATIONS = 8, 60
_EAGER_UPDATES, _MOST_UPDATES = 6, 12
"""Friction's limits follow the normal forces fully, then by halves, and then stay, in case they go round in circles."""
_SETTLED_TURN, _WIDEST_TURN = 2e-3, 0.5
"""An iteration that turns no segment of a rod further than the first, in radians, leaves an error of its square."""
_PATIENCE, _UNRULY_TURN, _MOST_SEARCHES = 7, 0.02, 4
"""A substep is given up if it still turns a segment that far after so many iterations, or keeps outrunning contacts."""


@kernel
def lay_out(s: Tables, island: Row) -> None:
    edges, cable = 0, first_cable(s, island)
    while cable >= 0:
        edges = rod.note_edges(s, s.cables[cable - len(s.bodies)], edges)
        cable = s.members[cable].next
    ordering.lay_out(s, ordering.note_rows(s, edges))


@kernel
def follow_bodies(s: Tables, island: Row) -> None:
    """Move the bodies to where the trial velocities take them, and bend the rows of joints and gears to match."""
    control, change = s.control[0], 0.0
    for node in range(control.body_nodes):
        inertia.move_trial(s, node)
        both = plus6(load6(s.velocity, 6 * node), s.nodes[node].before, -1.0)
        change = max(change, norm(linear(both)), _LEVER * norm(angular(both)))
    control.change, joint, gear = change, island.first_joint, island.first_gear
    while joint >= 0:
        bend_joint(s, joint)
        joint = s.next_joint[joint]
    while gear >= 0:
        bend_gear(s, s.gears[gear])
        gear = s.next_gear[gear]


@kernel
def _follow_cables(s: Tables, island: Row) -> None:
    """Bend the rows of fixings and wires to match the trial velocities."""
    cable = first_cable(s, island)
    while cable >= 0:
        fixings.bend_fixings(s, s.members[cable])
        if s.cables[cable - len(s.bodies)].wire:
            segments.bend(s, s.cables[cable - len(s.bodies)])
            elements.limit_friction(s, s.cables[cable - len(s.bodies)])
        cable = s.members[cable].next


@kernel
def _start_matrix(s: Tables) -> None:
    factor.clear_matrix(s)
    for node in range(s.control[0].body_nodes):
        inertia.set_mass_block(s, node)


@kernel
def _assemble(s: Tables, island: Row) -> None:
    """Set the residual of the bodies and the cables, without the rows. With cables, start a new matrix too."""
    control, cable = s.control[0], first_cable(s, island)
    for node in range(control.body_nodes):
        inertia.set_residual(s, node)
    if cable >= 0:
        _start_matrix(s)
        clasps.assemble(s)
    while cable >= 0:
        if s.cables[cable - len(s.bodies)].wire:
            segments.assemble(s, s.cables[cable - len(s.bodies)])
        else:
            rod.assemble(s, s.cables[cable - len(s.bodies)])
        cable = s.members[cable].next


@kernel
def _refactorise(s: Tables) -> None:
    control = s.control[0]
    if control.nodes == control.body_nodes:
        _start_matrix(s)
    for index in range(control.first_direct, control.rows):
        factor.add_slope(s, index)
    factor.factorise(s)


@kernel
def _find_direction(s: Tables) -> float:
    """Solve for the Newton step, and return the rate at which the cost starts to fall along it."""
    control = s.control[0]
    residual, direction, descent = s.residual, s.direction, 0.0
    for index in range(6 * control.nodes):
        direction[index] = residual[index]
    factor.solve(s, direction)
    for index in range(6 * control.nodes):
        descent += direction[index] * residual[index]
    return descent


@kernel
def _gyroscopic_miss(s: Tables) -> float:
    """Return the error of angular velocity that the last Newton step left, since the matrix has no gyroscopic term."""
    worst = 0.0
    for node in range(s.control[0].body_nodes):
        step, spin = angular(load6(s.direction, 6 * node)), angular(load6(s.velocity, 6 * node))
        worst = max(worst, norm(step) * max(norm(spin), norm(sub(spin, step))))
    return float(worst * s.control[0].h / 2)


@kernel
def solve_island(s: Tables, island: Row, divisible: bool) -> int:
    """Solve the directly solved rows from the trial velocities, which the bodies must be following.

    If `divisible`, give up early on a hard substep.
    """
    control = s.control[0]
    has_cables, first_fresh = control.nodes > control.body_nodes, control.first_direct
    searches = updates = since = 0
    worst = last_worst = math.inf
    if has_cables:
        turn = max(rod.move_rods(s, island, s.velocity, 1.0, False), segments.widest_turn(s, island, s.velocity))
        if divisible and not turn < _WIDEST_TURN:
            return UNSOLVED
        _follow_cables(s, island)
    for iteration in range(_MOST_ITERATIONS):
        if iteration == 0 or (has_cables and touches.outran_touches(s, island)):
            if has_cables:
                searches, since, updates = searches + 1, 0, 0
                first_fresh = control.first_touch if iteration else first_fresh
                touches.find_touches(s, island, searches)
                edge_rows.add_riders(s, island)
            lay_out(s, island)
            if control.status or (divisible and searches > _MOST_SEARCHES):
                return UNSOLVED
        elif worst <= 1:
            return SOLVED
        control.iterations += 1
        cautious = since >= _WHOLE_STEPS
        _assemble(s, island)
        if control.wraps:
            wraps.assemble(s, since)
        trapeze.assemble(s, island)
        stale = active_set.linearise_rows(s, first_fresh, cautious)
        first_fresh, since = control.rows, since + 1
        if stale or has_cables or iteration == 0:
            _refactorise(s)
        descent = _find_direction(s)
        if not abs(descent) < math.inf:
            return DIVERGED
        share, turn = active_set.line_search(s, descent) if cautious else 1.0, 0.0
        if has_cables:
            turn = share * max(rod.widest_turn(s, island, s.direction), segments.widest_turn(s, island, s.direction))
            if divisible and turn > _UNRULY_TURN and iteration >= _PATIENCE:
                return UNSOLVED
            share *= min(1.0, _WIDEST_TURN / turn)
        for index in range(6 * control.nodes):
            s.velocity[index] += share * s.direction[index]
        if has_cables:
            trapeze.imply_winding(s, island, share)
            wraps.imply_tensions(s, share)
            rod.move_rods(s, island, s.direction, share, True)
        active_set.take_step(s, share)
        follow_bodies(s, island)
        _follow_cables(s, island)
        turn = max(turn, wraps.follow(s)) if control.wraps else turn
        tolerance, leniency = _LEAST_TOLERANCE + _TOLERANCE * control.change, max(1.0, since - 3.0)
        if (
            share == 1
            and updates < _MOST_UPDATES
            and (not cautious or active_set.worst_miss(s, 10 * tolerance, leniency) <= 1)
        ):
            active_set.carry_impulses(s, 1.0 if updates < _EAGER_UPDATES else 0.5)
            updates += 1
        worst = max(
            active_set.worst_miss(s, tolerance, leniency), _gyroscopic_miss(s) / tolerance, turn / _SETTLED_TURN
        )
        worst = worst if share == 1 else math.inf
        # With every row on the same piece as before, the joints' curves are all that changes, and they should settle.
        stuck = not stale and not has_cables and iteration >= 2 and worst > max(0.7 * last_worst, 10.0)
        if divisible and stuck and active_set.rigid_miss(s, tolerance) >= worst:
            return UNSOLVED
        last_worst = worst
    return SOLVED if worst <= (1.0 if divisible else _NEAR_ENOUGH) else UNSOLVED
