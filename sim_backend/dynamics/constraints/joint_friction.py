"""A joint's own losses, which act whatever its drive does: f = −damping·u − friction·sign(u).

At rest, friction takes whatever value within ±friction keeps the joint still.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.joint_frames import add_coordinate, inertia_scale
from sim_backend.dynamics.constraints.rows import RIGID, open_row
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Tables

FRICTION = 3
"""The role of a row of dry friction."""


@kernel
def add_losses(s: Tables, index: int) -> None:
    control, c, axis = s.control[0], s.coordinates[index], s.axes[index]
    if axis.damping > 0:
        add_coordinate(s, open_row(s, control.kick * axis.damping, 0.0), index, 1.0)
    if axis.friction > 0:
        row = open_row(s, RIGID * inertia_scale(s, index), 0.0)
        add_coordinate(s, row, index, 1.0)
        row.role, row.piece = FRICTION, c.friction_piece
        row.low, row.high = -control.kick * axis.friction, control.kick * axis.friction
    control.powered = 1
