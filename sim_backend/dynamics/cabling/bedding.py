"""Letting taut cables that have just been divided bed into their new shape, with no time passing.

A twist of short segments takes up a little less cable than one of long ones. Let go at once, that slack would jolt a
load. So with all bodies held, the cables are made soft and kept at their tension while they settle. What they then have
to spare is put into each segment's `misfit`, which the solver lets out slowly unless it is wound on a drum.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.records import ROUGH_GRAVITY, USUAL_STEP
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.model.pose import FloatArray

_STEPS = 12
_STRAIN = 0.01
"""While it settles, a cable is so soft that its greatest tension stretches it by this share."""
_BRIDGE = 8
"""Where a turn bridges a step, it is within this many segments of one that bears on something."""
_UNCHANGED = ("vel", "rest", "stiffness", "pull", "usual_tension")
_SETTLED = ("entwined", "entwined_tension")
"""These fields of a cable decide how it touches, and so it must go on with those that it has settled with."""


def bed_in(tables: SolverTables, cables: Sequence[CableState], displaced: Mapping[str, FloatArray]) -> None:
    """Settle those of the cables that bear more than their weight. `displaced` is as in the world."""
    tensions = {it: _tensions(it) for it in cables}
    taut = [it for it in cables if tensions[it].max() > ROUGH_GRAVITY * it.summary["mass"][0]]
    if not taut:
        return
    control = tables.control
    saved, timestep = tables.saved(), float(control["step"])
    for path in displaced.keys() & tables.model.body.keys():
        tables.motions[tables.model.body_index[path], :7] = displaced[path]
    tables["bodies"][["fixed", "placed"]], tables.motions[:, 7:] = (1, 1), 0.0
    control["posing"], control["step"] = 1, USUAL_STEP
    for cable in taut:
        cable.points["stiffness"][:, 3] = cable.points["stiffness"][:, 3].clip(0, tensions[cable].max() / _STRAIN)
    for _ in range(_STEPS):
        tables["points"]["vel"] = 0.0
        for cable in taut:
            _set_tensions(cable, tensions[cable])
        tables.run()
    settled = [(it.points.copy(), it.contacts.copy(), it.fixings.copy(), it.summary.copy()) for it in taut]
    failed, control["posing"], control["step"] = control["failed"] >= 0, 0, timestep
    tables.restore(saved)
    if failed:
        return
    for cable, (points, contacts, fixings, summary) in zip(taut, settled, strict=True):
        points[list(_UNCHANGED)], fixings["rest"] = cable.points[list(_UNCHANGED)], cable.fixings["rest"]
        cable.points[:], cable.contacts[:], cable.fixings[:] = points, contacts, fixings
        cable.summary[list(_SETTLED)] = summary[list(_SETTLED)]
        _set_tensions(cable, tensions[cable])


def keep_wound_misfits(cable: CableState) -> None:
    """Let the turns of a cable that are wound on one of its anchors' bodies keep their misfits.

    Those are only the difference between two measures of a bend. If they faded, they would stretch what friction holds.
    """
    segments = cable.points[:-1]
    borne = np.convolve(np.pad(segments["contact_force"], _BRIDGE), np.ones(2 * _BRIDGE + 1), "valid") > 0
    stretches, on_drum = np.cumsum(~borne), np.isin(segments["touched"], cable.fixings["body"][1:])
    segments["lasting_misfit"] = segments["misfit"] * (borne & np.isin(stretches, stretches[on_drum]))


def _tensions(cable: CableState) -> FloatArray:
    """Return the elastic part of each segment's tension."""
    segments = cable.points[:-1]
    return np.asarray(segments["stiffness"][:, 3] * (cable.spans / segments["length"] - 1))


def _set_tensions(cable: CableState, tensions: FloatArray) -> None:
    segments = cable.points[:-1]
    segments["misfit"] += (tensions - _tensions(cable)) * segments["length"] / segments["stiffness"][:, 3]
    segments["misfit_rate"] = 0.0
