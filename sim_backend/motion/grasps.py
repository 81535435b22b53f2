"""Which loose parts a robot holds, and which it will hold once its jaws have moved or its cup is on."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from sim_backend.collision.shapes import sunk
from sim_backend.kinematics.chain import end_frame
from sim_backend.kinematics.tools import Jaw
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix
from sim_backend.model.programs import SuctionCup
from sim_backend.model.scene import Model
from sim_backend.planning.cell import Cell
from sim_backend.planning.space import GROUND, JointSpace

_TOUCHING = 5e-4
_CLOSING_STATES = 200
_RIM = np.array([(np.cos(angle), np.sin(angle), 0.0) for angle in np.arange(8) * np.pi / 4])


def lip_points(cup: SuctionCup, lip: Pose) -> FloatArray:
    """Return eight points round a cup's lip and then its centre, in the world."""
    return np.vstack([cup.radius * _RIM @ rotation_matrix(lip.rot).T + lip.trn, lip.trn])


def seals(model: Model, cup: SuctionCup, lip: Pose, body: str, pose: Pose) -> bool:
    """Whether the whole lip of a cup is within its reach of a body."""
    return bool(sunk(model, model.body[body], pose, lip_points(cup, lip)[:-1], np.array(cup.reach)).all())


def sealed_part(cell: Cell, cup: SuctionCup) -> str:
    """Return the root of the loose part on which a cup would seal, if there is one."""
    own, lip = cell.forest.root_of[end_frame(cell.model, cup.path).body], cell.pose(cup.path)
    for body, root in cell.forest.root_of.items():
        if root != own and cell.is_loose(body) and seals(cell.model, cup, lip, body, cell.poses[body]):
            return root
    return ""


def clamped_parts(cell: Cell, jaws: Collection[Jaw]) -> dict[str, str]:
    """Return the root of each loose part that two fingers touch, or the only one, with the palm that so holds it."""
    if not jaws or not any(cell.model.body[root].dynamical for root in cell.forest.root_of.values()):
        return {}
    space = JointSpace(cell, [jaw.axis for jaw in jaws])
    fingers: dict[str, set[str]] = {}
    for pair in np.flatnonzero(space.distances(space.start, _TOUCHING) < _TOUCHING):
        finger, other = space.bodies_of(int(pair))
        if part := _part(cell, finger, other):
            fingers.setdefault(part, set()).add(finger)
    jaw_of = {finger: jaw for jaw in jaws for finger in jaw.bodies}
    held = {part: touching for part, touching in fingers.items() if len(touching) >= min(len(jaw_of), 2)}
    return {part: _palm(cell, jaw_of[min(touching)]) for part, touching in held.items() if min(touching) in jaw_of}


def with_jaw_moved(cell: Cell, jaw: Jaw, target: float) -> Cell:
    """Return the cell after a jaw has gone towards a target. If a loose part stops it, that part is carried."""
    palm = _palm(cell, jaw)
    cell = cell.moved({})
    cell.carried = {part: holder for part, holder in cell.carried.items() if holder != palm}
    space = JointSpace(cell, [jaw.axis], [np.array([target])])
    allowed = np.minimum(space.distances(space.start, _TOUCHING), 0.0) - 1e-6
    reached = float(space.start[0])
    for position in np.linspace(reached, target, _CLOSING_STATES + 1)[1:].tolist():
        blocked = (space.distances(np.array([position]), _TOUCHING) < allowed) & ~space.with_itself
        if blocked.any():
            parts = (_part(cell, *space.bodies_of(int(pair))) for pair in np.flatnonzero(blocked))
            cell = cell.moved({jaw.axis: reached})
            cell.carried |= dict.fromkeys(filter(None, parts), palm)
            return cell
        reached = position
    return cell.moved({jaw.axis: target})


def _part(cell: Cell, finger: str, other: str) -> str:
    root_of = cell.forest.root_of
    return root_of[other] if other != GROUND and cell.is_loose(other) and root_of[other] != root_of[finger] else ""


def _palm(cell: Cell, jaw: Jaw) -> str:
    return next(it.parent for it in cell.forest.branch_to.values() if it.child in jaw.bodies)
