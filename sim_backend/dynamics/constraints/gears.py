"""A gear keeps two coordinates at  down = ratio·up + offset  at the end of the substep.

A gear that ties only speeds takes its offset from where its joints were last placed, so it cannot drift either.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.joint_frames import add_coordinate, inertia_scale
from sim_backend.dynamics.constraints.rows import RIGID, open_row
from sim_backend.dynamics.records import WITHIN
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import clip

GEAR = 4
"""The role of a gear's row."""
_FASTEST_CORRECTION = 1.0
"""Joints that start out of step are drawn together at no more than this speed."""


@kernel
def add_gear(s: Tables, gear: Row) -> None:
    control, up, down = s.control[0], s.coordinates[gear.up], s.coordinates[gear.down]
    if gear.placed and not gear.positional:
        gear.offset = down.pos - gear.ratio * up.pos
    error = (down.pos - gear.ratio * up.pos - gear.offset) / control.h
    if _on_ball(s, gear.up) or _on_ball(s, gear.down):  # A ball's speeds are not the rates of its angles.
        error = 0.0
    # The row is as stiff as a lock at the side that moves less.
    inertia = min(inertia_scale(s, gear.down), inertia_scale(s, gear.up) / (gear.ratio**2 + 1e-300))
    gear.row, row = control.rows, open_row(s, RIGID * inertia, clip(error, -_FASTEST_CORRECTION, _FASTEST_CORRECTION))
    add_coordinate(s, row, gear.up, -gear.ratio)
    add_coordinate(s, row, gear.down, 1.0)
    row.role, row.piece, row.rigid, row.lands = GEAR, WITHIN, 1, 1


@inlined
def _on_ball(s: Tables, index: int) -> bool:
    return bool(s.joints[index // 6].ball and index % 6 >= 3)


@inlined
def bend_gear(s: Tables, gear: Row) -> None:
    s.rows[gear.row].curve = s.coordinates[gear.down].curve - gear.ratio * s.coordinates[gear.up].curve


@inlined
def record_gear(s: Tables, gear: Row) -> None:
    """Count the gear's impulse in the reactions of its two joints."""
    impulse = s.rows[gear.row].impulse
    s.coordinates[gear.down].impulse += impulse
    s.coordinates[gear.up].impulse -= gear.ratio * impulse
    gear.placed = 0
