"""A drive exerts  f = spring·(targetpos − pos) + damper·targetvel − D·u,  within ±flim, in N or N·m.

`pos` is taken at the start of the substep, and u is the mean speed over it. That neither adds nor loses energy. D is
the damper, unless the spring would ring faster than the whole step H can follow. It is then raised to spring·H −
inertia/H, which leaves the position of rest as it is. A passive spring beside the drive has first call on that inertia.
Past `vrange` the drive holds the speed instead.

A motor's limits fall along its torque-speed line, to  flim·(±1 − u / no_load_speed).
"""

from __future__ import annotations

import math

from sim_backend.dynamics.constraints.joint_frames import add_coordinate, inertia_scale
from sim_backend.dynamics.constraints.passive_springs import PASSIVE_SPRING, lacking_damping
from sim_backend.dynamics.constraints.rows import RIGID, open_row
from sim_backend.dynamics.records import UNKNOWN
from sim_backend.model.pose import Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import exponential, inverse, product, rotation_vector, wrap

DRIVE = 1
"""The role of a drive's row."""


@inlined
def is_driven(axis: Row) -> bool:
    limited = axis.vrange[0] > -math.inf or axis.vrange[1] < math.inf
    return bool((axis.spring > 0 or axis.damper > 0 or limited) and axis.flim > 0)


@inlined
def may_ring(axis: Row, step: float) -> bool:
    """Whether its damper is so light that the inertia decides if the step can follow its spring."""
    return bool(axis.spring * step > axis.damper)


@inlined
def ringing_stiffness(s: Tables, row: Row) -> float:
    """Return the stiffness with which a row's coordinate may ring. Of a drive and a passive spring, only one has it."""
    if row.role != DRIVE and row.role != PASSIVE_SPRING:
        return 0.0
    axis, step = s.axes[row.source], s.control[0].step
    driving = axis.spring if axis.flim > 0 and may_ring(axis, step) else 0.0
    if lacking_damping(axis, step) > 0:
        return float(driving + axis.passive_spring if row.role == PASSIVE_SPRING else 0.0)
    return float(driving if row.role == DRIVE else 0.0)


@inlined
def _orientation(x: float, y: float, z: float) -> Quat:
    return product(product(exponential((x, 0.0, 0.0)), exponential((0.0, y, 0.0))), exponential((0.0, 0.0, z)))


@kernel
def ball_error(s: Tables, first: int, angles: Vec3) -> Vec3:
    """Return the rotation vector, in the socket's axes, from a ball's orientation to the one with these angles."""
    c, target = s.coordinates, _orientation(angles[0], angles[1], angles[2])
    return rotation_vector(product(target, inverse(_orientation(c[first].pos, c[first + 1].pos, c[first + 2].pos))))


@inlined
def position_error(s: Tables, index: int) -> float:
    error: float = s.targets[index][0] - s.coordinates[index].pos
    return wrap(error) if s.axes[index].cyclic else error


@kernel
def add_drive(s: Tables, index: int, error: float) -> float:
    """Add the row of a drive whose target is `error` away, and return its penalty."""
    control, c, axis = s.control[0], s.coordinates[index], s.axes[index]
    row = open_row(s, 0.0, 0.0)
    add_coordinate(s, row, index, 1.0)
    row.role, row.piece, row.base = (
        DRIVE,
        c.drive_piece,
        control.kick * (axis.spring * error + axis.damper * s.targets[index][1]),
    )
    row.low, row.high, row.slowest, row.fastest = (
        -control.kick * axis.flim,
        control.kick * axis.flim,
        axis.vrange[0],
        axis.vrange[1],
    )
    if axis.flim < math.inf:
        row.droop = control.kick * axis.flim / axis.no_load_speed
    if axis.flim == math.inf and abs(row.piece) == 2:
        row.piece = UNKNOWN
    set_damping(s, row)
    control.springy |= may_ring(axis, control.step)
    control.needs_mobility |= c.probe or (may_ring(axis, control.step) and c.inertia_age <= 0)
    control.powered |= axis.damper > 0
    return float(row.penalty)


@kernel
def set_damping(s: Tables, row: Row) -> None:
    control, c, axis = s.control[0], s.coordinates[row.source], s.axes[row.source]
    spare = max(c.inertia / control.step - lacking_damping(axis, control.step), 0.0)
    row.penalty = control.kick * max(axis.damper, axis.spring * control.step - spare)
    row.wall = RIGID * (inertia_scale(s, row.source) + row.penalty / 100)
