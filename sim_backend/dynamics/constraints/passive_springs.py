"""A joint's own spring acts whatever its drive does: f = passive_spring·(passive_rest − pos) − D·u, with no limit.

As for a drive, `pos` is taken at the start of the substep, and u is the mean speed over it. D is zero, unless the
spring would ring faster than the whole step H can follow. It is then passive_spring·H − damping − inertia/H. The
drive's damper does not count towards that, since it has no effect while the drive is at its limit.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.joint_frames import add_coordinate
from sim_backend.dynamics.constraints.rows import open_row
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables

PASSIVE_SPRING = 7
"""The role of a passive spring's row."""


@inlined
def lacking_damping(axis: Row, step: float) -> float:
    """Return the damping that the passive spring would need, beyond the joint's own, if the joint had no inertia."""
    return float(max(axis.passive_spring * step - axis.damping, 0.0))


@kernel
def add_passive_spring(s: Tables, index: int, error: float) -> float:
    """Add the row of a spring whose position of rest is `error` away, and return its penalty."""
    control, axis = s.control[0], s.axes[index]
    row = open_row(s, 0.0, 0.0)
    add_coordinate(s, row, index, 1.0)
    row.role, row.base = PASSIVE_SPRING, control.kick * axis.passive_spring * error
    set_passive_damping(s, row)
    if lacking_damping(axis, control.step) > 0:
        control.springy = 1
        control.needs_mobility |= s.coordinates[index].inertia_age <= 0
    return float(row.penalty)


@kernel
def set_passive_damping(s: Tables, row: Row) -> None:
    control, c, axis = s.control[0], s.coordinates[row.source], s.axes[row.source]
    row.penalty = control.kick * max(lacking_damping(axis, control.step) - c.inertia / control.step, 0.0)
