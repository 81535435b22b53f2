"""A locked coordinate g of a joint is zero at the end of the substep: g + h·u = misfit.

The row is a stiff penalty, and carries no impulse from one step to the next. In an overconstrained loop a carried
impulse would pile up as self-stress. `solver/redundancy.py` explains the misfit.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.joint_frames import add_coordinate, inertia_scale
from sim_backend.dynamics.constraints.rows import RIGID, open_lock_row
from sim_backend.native.kernels import inlined
from sim_backend.native.layout import Tables


@inlined
def add_lock(s: Tables, index: int) -> None:
    coordinate = s.coordinates[index]
    row = open_lock_row(s, RIGID * inertia_scale(s, index), (coordinate.pos - coordinate.misfit) / s.control[0].h)
    add_coordinate(s, row, index, 1.0)
