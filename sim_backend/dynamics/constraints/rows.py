"""Rows: the one form in which every constraint reaches the solver.

A row measures a speed, `rate` = J·v + `imposed`, where v holds the velocities of up to eight nodes and `imposed` comes
from fixed bodies. Its law (`laws.py`) gives an impulse p for that speed, and the nodes receive Jᵀ·p.

J is taken at the start of the substep, which keeps momentum and energy. What the row measures does not change along a
straight line, so `curve` is added to the rate to give its true mean rate over the substep.

| Field | Meaning |
| --- | --- |
| `piece` | The linear piece of its law that it is on, or is expected to be on |
| `carried` | Its impulse becomes its `base` at each iteration, which makes it rigid (an augmented Lagrangian) |
| `rigid` | It is part of a joint or a gear, and never lets go |
| `lands` | While it acts, what it measures is at rest by the end of the substep |
| `slack`, `play`, `mass`, `faint` | They set how closely it must meet its law |
| `source`, `role`, `direction` | They are for the constraint that made it |
"""

from __future__ import annotations

import math

from sim_backend.dynamics.records import DISC, DISC_PARTNER, NEEDS_ROWS, SCALAR, UNKNOWN, WITHIN
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import Vec6, accumulate6, dot, dot6, load6, plus6, stacked

RIGID = 1e6
"""A rigid row's penalty is this many times its island's mass. It then gives way by 0.2 nm under the island's weight."""
_GIVING_WAY = 0.01
"""No load makes a rigid row give way this fast, in m/s or rad/s. It would take an impact at 10 km/s."""
SCALARS, WITH_JACOBIAN, _WHOLE = 2, 4, 10
"""So many cache lines hold a row's rate and impulse, those with the Jacobian of two nodes, and all of it."""
_AHEAD = 36


@inlined
def row_in_turn(s: Tables, index: int, lines: int) -> Row:
    """Return a row in a pass over all of them, and start to read that many cache lines of a later one."""
    prefetch(s.rows, index + _AHEAD, lines)
    return s.rows[index]


@inlined
def _next_row(s: Tables, penalty: float, offset: float, lines: int) -> Row:
    """Return a new row, whose limits are not set. If the table is full, the step is marked to be taken again."""
    control = s.control[0]
    if control.rows < len(s.rows):
        control.rows += 1
    else:
        control.status = NEEDS_ROWS
    row = row_in_turn(s, control.rows - 1, lines)
    row.law, row.piece, row.count, row.penalty, row.offset = SCALAR, UNKNOWN, 0, penalty, offset
    row.base = row.curve = row.imposed = row.impulse = row.faint = row.play = row.coupling = 0.0
    row.carried = row.rigid = row.lands = row.normals = row.role = 0
    row.mass, row.slack, row.source = math.inf, 1.0, -1
    return row


@kernel
def open_row(s: Tables, penalty: float, offset: float) -> Row:
    """Return a new row with a linear law."""
    row = _next_row(s, penalty, offset, _WHOLE)
    row.wall = row.dual = row.droop = 0.0
    row.low = row.slowest = -math.inf
    row.high = row.fastest = math.inf
    return row


@inlined
def open_lock_row(s: Tables, penalty: float, offset: float) -> Row:
    """Return a new rigid row. It never leaves its piece, so nothing reads its limits."""
    row = _next_row(s, penalty, offset, WITH_JACOBIAN)
    row.piece, row.rigid, row.lands = WITHIN, 1, 1
    return row


@inlined
def is_overpowered(row: Row) -> bool:
    """Whether the row of a lock, a stop or a gear gives way, as it does only to another that contradicts it."""
    return bool(abs(row.impulse) > _GIVING_WAY * (row.penalty if row.rigid else row.wall))


@inlined
def make_friction(first: Row, second: Row, first_normal: int, normals: int, friction: float) -> None:
    """Limit the joint impulse of two rows to `friction` times that of some contacts, which are three rows apart."""
    first.law, second.law, first.high = DISC, DISC_PARTNER, 0.0
    first.first_normal, first.normals, first.friction = first_normal, normals, friction


@inlined
def add_node(row: Row, node: int, jacobian: Vec6, mass: float) -> None:
    """Let a row measure a node's velocity too. `mass` is the least inertia that the node offers to the row."""
    row.mass = min(row.mass, mass)
    for slot in range(row.count):
        if row.nodes[slot] == node:
            row.jacobian[slot] = plus6(row.jacobian[slot], jacobian, 1.0)
            return
    row.nodes[row.count], row.jacobian[row.count] = node, jacobian
    row.count += 1


@kernel
def add_body(row: Row, body: Row, along: Vec3, about: Vec3) -> None:
    """Let a row measure `along` · velocity + `about` · angular velocity of a body's centre of mass."""
    if body.fixed:
        row.imposed += dot(along, body.vel) + dot(about, body.spin)
    else:
        add_node(row, body.node, stacked(along, about), body.mass if dot(along, along) else body.least_moment)


@inlined
def measure(row: Row, vector: Table) -> float:
    """Return J times a vector that has six reals a node."""
    total = 0.0
    for slot in range(row.count):
        total += dot6(row.jacobian[slot], load6(vector, 6 * row.nodes[slot]))
    return total


@inlined
def spread(row: Row, vector: Table, impulse: float) -> None:
    """Add Jᵀ times an impulse to a vector that has six reals a node."""
    for slot in range(row.count):
        accumulate6(vector, 6 * row.nodes[slot], row.jacobian[slot], impulse)


@kernel
def clear(vector: Table, nodes: int) -> None:
    for index in range(6 * nodes):
        vector[index] = 0.0


@kernel
def spread_impulses(s: Tables, vector: Table) -> None:
    """Add the impulses of all directly solved rows to a vector."""
    for index in range(s.control[0].first_direct, s.control[0].rows):
        row = row_in_turn(s, index, WITH_JACOBIAN)
        if row.impulse:
            spread(row, vector, row.impulse)
