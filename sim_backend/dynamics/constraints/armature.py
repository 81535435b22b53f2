"""A motor's rotor adds its inertia to a coordinate: f = −armature·(du/dt), where `armature` is as the joint sees it."""

from __future__ import annotations

from sim_backend.dynamics.constraints.joint_frames import add_coordinate
from sim_backend.dynamics.constraints.rows import open_row
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Tables

ARMATURE = 5
"""The role of a rotor's row. It is inertia, so it counts wherever the bodies' own does."""


@kernel
def add_armature(s: Tables, index: int) -> None:
    control, c, axis = s.control[0], s.coordinates[index], s.axes[index]
    row = open_row(s, axis.armature, -(c.vel if control.kick == control.h / 2 else c.rate))  # The first has no lag.
    add_coordinate(s, row, index, 1.0)
    row.role = ARMATURE
