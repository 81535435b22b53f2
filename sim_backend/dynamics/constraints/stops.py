"""The ends of a coordinate's range are stops that do not bounce: low ≤ pos + h·u ≤ high.

A distance limit and a cone limit are stops on their one coordinate.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.joint_frames import add_coordinate, inertia_scale
from sim_backend.dynamics.constraints.rows import RIGID, open_row
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables

STOP = 2
"""The role of a stop's row."""
_RESTING = 1e-6
"""A coordinate that is no further past its stop rests on it."""
_RECOVERY = 0.1
"""One that starts further past is brought back by this share in each step, so that it is not thrown."""


@inlined
def _speed_limit(control: Row, room: float) -> float:
    beyond = min(room + _RESTING, 0.0)
    return float((room - beyond) / control.h + _RECOVERY * beyond / control.step)


@kernel
def add_stop(s: Tables, index: int, drive_penalty: float) -> None:
    control, c, axis = s.control[0], s.coordinates[index], s.axes[index]
    row = open_row(s, 0.0, 0.0)
    add_coordinate(s, row, index, 1.0)
    row.slowest, row.fastest = (
        -_speed_limit(control, c.pos - axis.range[0]),
        _speed_limit(control, axis.range[1] - c.pos),
    )
    if row.slowest > row.fastest:
        row.slowest = row.fastest = row.fastest if c.pos > axis.range[1] else row.slowest
    row.wall = RIGID * (inertia_scale(s, index) + drive_penalty / 100)  # It must outweigh the stiffest drive.
    row.role, row.piece, row.lands = STOP, c.stop_piece, 1
