"""How freely a row can move with only joints and gears in its way: its mobility J·H⁻¹·Jᵀ, with H = M + the rigid rows.

A lightly damped spring needs it for the inertia that it moves. A contact needs it to learn whether joints already
forbid its motion, as where a link is hinged flush against a frame. Such a contact could only jam the mechanism.
"""

from __future__ import annotations

import math

from sim_backend.collision.records import SLOP
from sim_backend.dynamics import inertia
from sim_backend.dynamics.constraints.armature import ARMATURE
from sim_backend.dynamics.constraints.contacts import aim_contact
from sim_backend.dynamics.constraints.drives import DRIVE, ringing_stiffness, set_damping
from sim_backend.dynamics.constraints.passive_springs import PASSIVE_SPRING, set_passive_damping
from sim_backend.dynamics.constraints.rows import clear, measure, spread
from sim_backend.dynamics.solver.newton import lay_out
from sim_backend.dynamics.sparse import factor
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables

FORBIDDEN = 1e-4
"""A motion is forbidden if its mobility is less than this over the mass of the island."""
_FRESH_STEPS = 12
"""A drive's inertia is kept for this many steps, and one more for each drive, so that the cost a step stays linear."""


@kernel
def probe_mobilities(s: Tables, island: Row) -> None:
    control = s.control[0]
    lay_out(s, island)
    if control.status:
        return
    factor.clear_matrix(s)
    for node in range(control.nodes):
        if node < control.body_nodes:
            inertia.set_mass_block(s, node)
        for k in range(0 if node < control.body_nodes else 4):
            s.matrix[36 * node + 7 * k] = 1.0
    for index in range(control.first_direct, control.rows):
        if s.rows[index].rigid or s.rows[index].role == ARMATURE:
            factor.add_row(s, s.rows[index], s.rows[index].penalty, s.rows[index], 0.0)
    factor.factorise(s)
    _probe_drives(s)
    index = island.first_pair
    while index >= 0:
        pair = s.pairs[index]
        for found in range(pair.first_found, pair.first_found + pair.found):
            contact = s.contacts[found]
            if not contact.tested and contact.gap < 5 * SLOP:
                contact.tested = 1
                if _mobility(s, s.rows[contact.row]) * control.mass < FORBIDDEN:
                    contact.allowance = max(-contact.gap, 0.0) + SLOP
                    aim_contact(s, pair, contact)
        index = s.next_pair[index]


@kernel
def _mobility(s: Tables, row: Row) -> float:
    """Return a row's mobility, and leave in `direction` how the island moves under its unit impulse."""
    clear(s.direction, s.control[0].nodes)
    spread(row, s.direction, 1.0)
    factor.solve(s, s.direction)
    return max(measure(row, s.direction), 1e-300)


@inlined
def _rings(s: Tables, row: Row) -> bool:
    return ringing_stiffness(s, row) > 0


@kernel
def _probe_drives(s: Tables) -> None:
    """Bound from below the inertia of each spring that may ring, whatever the others do, by Gershgorin's theorem."""
    control, ringing, due = s.control[0], 0, False
    for index in range(control.first_direct, control.rows):
        row = s.rows[index]
        if _rings(s, row):
            ringing, due = ringing + 1, due or s.coordinates[row.source].inertia_age <= 0
    for index in range(control.first_direct, control.rows):
        row = s.rows[index]
        if (row.role == DRIVE and s.coordinates[row.source].probe) or (due and _rings(s, row)):
            c = s.coordinates[row.source]
            c.mobility, c.probe = _mobility(s, row), 0
    for index in range(control.first_direct, control.rows if due else 0):
        row = s.rows[index]
        if _rings(s, row):
            c, total = s.coordinates[row.source], 0.0
            _mobility(s, row)
            for another in range(control.first_direct, control.rows):
                other = s.rows[another]
                if _rings(s, other):
                    total += abs(measure(other, s.direction)) / math.sqrt(s.coordinates[other.source].mobility)
            c.inertia, c.inertia_age = 1 / (math.sqrt(c.mobility) * total), _FRESH_STEPS + ringing
    for index in range(control.first_direct, control.rows if due else 0):
        row = s.rows[index]
        if row.role == DRIVE:
            set_damping(s, row)
        elif row.role == PASSIVE_SPRING:
            set_passive_damping(s, row)
