"""Overconstrained loops, such as any planar linkage whose joints are all hinges.

Their rows are not independent, so figures that are rounded in the file leave an error that no motion can remove. Rigid
rows would turn a micrometre of it into tonnes of self-stress. The errors e of the rigid rows are therefore split in two
by the island's factor: J·H⁻¹·Jᵀ·penalty·e is what a motion could remove, and the rest is the loop's misfit. The next
substep does not oppose the misfit, and reactions leave out its stress.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.gears import GEAR
from sim_backend.dynamics.constraints.rows import clear, measure, spread
from sim_backend.dynamics.sparse import factor
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import clip

WIDEST_MISFIT = (5e-4, 5e-3)
"""A misfit past this, in metres and in radians, is no rounding. It is opposed, and the mechanism jams."""


@inlined
def _error(s: Tables, row: Row, with_misfit: bool) -> float:
    misfit = s.coordinates[row.source].misfit / s.control[0].h if with_misfit and row.role != GEAR else 0.0
    return float(misfit - row.impulse / row.penalty)


@kernel
def _remove_by_motion(s: Tables, with_misfit: bool) -> None:
    control = s.control[0]
    clear(s.direction, control.nodes)
    for index in range(control.first_direct, control.rows):
        row = s.rows[index]
        if row.rigid:
            spread(row, s.direction, row.penalty * _error(s, row, with_misfit))
    factor.solve(s, s.direction)


@kernel
def relieve_self_stress(s: Tables) -> None:
    control = s.control[0]
    _remove_by_motion(s, True)
    for index in range(control.first_direct, control.rows):
        row = s.rows[index]
        if row.rigid and row.role != GEAR:
            widest = WIDEST_MISFIT[0] if row.source % 6 < 3 else WIDEST_MISFIT[1]
            left = control.h * (_error(s, row, True) - measure(row, s.direction))
            s.coordinates[row.source].misfit = clip(left, -widest, widest)
    _remove_by_motion(s, False)
    for index in range(control.first_direct, control.rows):
        row = s.rows[index]
        if row.rigid:
            row.impulse = -row.penalty * measure(row, s.direction)
