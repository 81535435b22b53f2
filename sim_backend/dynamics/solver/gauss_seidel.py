"""The contacts within a heap of loose bodies, solved one after another from the last step's impulses.

A heap's factor fills in, and its many contacts switch at every step, so Newton's method would be far slower there. The
rows and their laws are the same. Their impulses reach the direct solve as changes of the bodies' momenta.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.laws import limited
from sim_backend.dynamics.constraints.rows import measure
from sim_backend.dynamics.inertia import inverted, matrix_of
from sim_backend.dynamics.records import AT_HIGH, AT_LOW, DISC, SCALAR, WITHIN
from sim_backend.dynamics.solver.active_set import normal_impulse
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import accumulate6, angular, components, dot6, linear, plus6, scale, stacked

_SETTLED = 2e-6
"""Sweeps end when none changes a contact's speed by more than this, in m/s."""


@kernel
def prepare(s: Tables) -> None:
    """Give each row M⁻¹·Jᵀ after its Jacobian, and J·M⁻¹·Jᵀ as its slope. Apply the impulses that it starts from."""
    for index in range(s.control[0].first_direct):
        row = s.rows[index]
        row.slope = 1e-300
        for slot in range(row.count):
            node, jacobian = s.nodes[row.nodes[slot]], row.jacobian[slot]
            turning = components(inverted(matrix_of(node.inertia)), angular(jacobian))
            row.jacobian[2 + slot] = stacked(scale(linear(jacobian), 1 / node.mass), turning)
            row.slope += dot6(jacobian, row.jacobian[2 + slot])
        row.impulse = row.base
        row.step = 0.0
    hand_over(s)


@kernel
def hand_over(s: Tables) -> None:
    """Add to the bodies' momenta whatever the rows' impulses have gained. A row's `step` is what it has handed over."""
    for index in range(s.control[0].first_direct):
        row = s.rows[index]
        for slot in range(row.count):
            node = s.nodes[row.nodes[slot]]
            node.momentum = plus6(node.momentum, row.jacobian[slot], row.impulse - row.step)
            node.iterated |= row.impulse != 0
        row.step = row.impulse


@inlined
def _set_impulse(s: Tables, row: Row, impulse: float) -> float:
    change, row.impulse = impulse - row.impulse, impulse
    for slot in range(row.count if change else 0):
        accumulate6(s.velocity, 6 * row.nodes[slot], row.jacobian[2 + slot], change)
    return float(abs(change) * row.slope)


@inlined
def _wanted(s: Tables, row: Row, mobility: float) -> float:
    """Return the impulse that meets a row's linear law, with all other impulses as they are."""
    error = measure(row, s.velocity) + row.imposed + row.curve + row.offset
    if row.carried:
        return float(row.impulse - error / mobility)
    return float((row.base - row.penalty * (error - mobility * row.impulse)) / (1 + row.penalty * mobility))


@kernel
def sweep(s: Tables, sweeps: int) -> None:
    for _ in range(sweeps):
        worst = 0.0
        for index in range(s.control[0].first_direct):
            row = s.rows[index]
            if row.law == SCALAR:
                worst = max(worst, _set_impulse(s, row, max(_wanted(s, row, row.slope), 0.0)))
                row.piece = WITHIN if row.impulse > 0 else AT_LOW
            elif row.law == DISC:
                partner, limit = s.rows[index + 1], row.friction * normal_impulse(s, row)
                if limit > 0 or row.impulse or partner.impulse:
                    mobility = max(row.slope, partner.slope)
                    x, y = _wanted(s, row, mobility), _wanted(s, partner, mobility)
                    row.piece = AT_HIGH if x * x + y * y > limit * limit else WITHIN
                    x, y = limited(x, y, limit)
                    worst = max(worst, _set_impulse(s, row, x), _set_impulse(s, partner, y))
        if worst < _SETTLED:
            break
    hand_over(s)
