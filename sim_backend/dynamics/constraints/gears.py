"""A gear keeps two coordinates at  down = ratio·up + offset  at the end of the substep, within ±backlash/2.

Its teeth have friction: whichever side is driven gets `efficiency` times the power that the other gives.
A gear that ties only speeds takes its offset from where its joints were last placed, so it cannot drift either.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.joint_frames import add_coordinate, inertia_scale
from sim_backend.dynamics.constraints.laws import set_duals
from sim_backend.dynamics.constraints.rows import RIGID, is_overpowered, make_friction, open_row
from sim_backend.dynamics.records import UNKNOWN, WITHIN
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
    error = down.pos - gear.ratio * up.pos - gear.offset
    if _on_ball(s, gear.up) or _on_ball(s, gear.down):  # A ball's speeds are not the rates of its angles.
        error = 0.0
    play = clip(error, -gear.backlash / 2, gear.backlash / 2)
    correction = clip((error - play) / control.h, -_FASTEST_CORRECTION, _FASTEST_CORRECTION)
    # The row is as stiff as a lock at the side that moves less.
    penalty = RIGID * min(inertia_scale(s, gear.down), inertia_scale(s, gear.up) / (gear.ratio**2 + 1e-300))
    gear.row, row = control.rows, open_row(s, penalty, correction)
    add_coordinate(s, row, gear.up, -gear.ratio)
    add_coordinate(s, row, gear.down, 1.0)
    row.role, row.piece, row.rigid, row.lands = GEAR, WITHIN, 1, 1
    if gear.backlash > 0:
        row.piece, row.rigid, row.penalty, row.wall = UNKNOWN, 0, 0.0, penalty
        row.slowest = (-gear.backlash / 2 - play) / control.h - correction
        row.fastest = (gear.backlash / 2 - play) / control.h - correction
    if gear.efficiency < 1:
        _add_loss(s, gear, penalty)


@inlined
def _is_driven_back(gear: Row) -> bool:
    """Whether `down` gave the power in the last substep, or at rest was about to."""
    return bool(gear.load * gear.loss > 0)


@kernel
def _add_loss(s: Tables, gear: Row, penalty: float) -> None:
    """The loss is friction on the driven side, of 1 − `efficiency` times the gear's load.

    On the driving side it would be 1/`efficiency` − 1 times a load that it eases, which no iteration could settle.
    It is a disc whose second row is empty.
    """
    control, first, second = s.control[0], open_row(s, penalty, 0.0), open_row(s, penalty, 0.0)
    driven, weight = (gear.up, gear.ratio) if _is_driven_back(gear) else (gear.down, 1.0)
    add_coordinate(s, first, driven, weight)
    add_coordinate(s, second, driven, 0.0)
    make_friction(first, second, gear.row, 1, 1 - gear.efficiency)
    first.high, control.powered = first.friction * control.kick * abs(gear.load), 1
    set_duals(first, second, control.kick * gear.loss, 0.0)


@inlined
def _on_ball(s: Tables, index: int) -> bool:
    return bool(s.joints[index // 6].ball and index % 6 >= 3)


@inlined
def bend_gear(s: Tables, gear: Row) -> None:
    if not s.control[0].status:  # Otherwise the table of rows was too short for it.
        s.rows[gear.row].curve = s.coordinates[gear.down].curve - gear.ratio * s.coordinates[gear.up].curve


@inlined
def record_gear(s: Tables, gear: Row) -> None:
    """Count the gear's impulse in the reactions of its two joints."""
    impulse, loss = s.rows[gear.row].impulse, s.rows[gear.row + 1].impulse if gear.efficiency < 1 else 0.0
    on_up = loss if _is_driven_back(gear) else 0.0
    s.coordinates[gear.down].impulse += impulse + loss - on_up
    s.coordinates[gear.up].impulse -= gear.ratio * (impulse - on_up)
    gear.load, gear.loss = impulse / s.control[0].kick, loss / s.control[0].kick
    if is_overpowered(s.rows[gear.row]):
        s.control[0].contradicted = gear.down // 6
    gear.placed = 0
