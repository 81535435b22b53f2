"""Letting a round cable roll in its clamps, as it does while they are still open.

A cable is laid in a guessed shape. Held fast, it would wind itself up on the way to the shape that it settles in, by an
amount that says nothing of a real installation.
"""

from __future__ import annotations

import itertools

from msgspec.structs import replace

from sim_backend.dynamics.cabling.cable_state import CableState, turn_between
from sim_backend.dynamics.world import World
from sim_backend.model.pose import Pose, Quat, conjugate, multiply, unit_quat


def let_roll(cable: CableState, world: World) -> None:
    """Take out all twist, moving nothing. One that is flat, or curved at rest, cannot roll and is left alone."""
    points = cable.points
    locks = [index for index, it in enumerate(cable.anchors) if it.joint == "lock"]
    if len(locks) < 2 or not points["round"].all() or points["rest"].any():
        return
    cable.summary["calm"], frames = 0, [unit_quat(points["q"][0])]
    for q in points["q"][1:-1]:
        frames.append(_rolled_to(frames[-1], unit_quat(q)))
    points["q"] = [*frames, frames[-1]]
    points["strain"][1:-1] = [turn_between(a, b) for a, b in itertools.pairwise(frames)]
    for index in locks:
        anchor, fixing = cable.anchors[index], cable.fixings[index + 1]
        point, body = fixing["point"] - cable.first, world.motion(anchor.body).pose.rot
        beside = frames[max(point - 1, 0)], frames[min(point, len(frames) - 1)]
        lock = _rolled_to(beside[1], multiply(body, anchor.pose.rot))
        fixing["rot"] = rot = multiply(conjugate(body), lock)
        fixing["strain"] = [turn_between(lock, it) for it in beside]
        cable.anchors[index] = replace(anchor, pose=Pose(anchor.pose.trn, rot))


def _rolled_to(neighbour: Quat, frame: Quat) -> Quat:
    """Return a frame turned about its own z, such that there is no twist between it and its neighbour."""
    w, _, _, z = multiply(conjugate(neighbour), frame)
    return multiply(frame, unit_quat((w, 0.0, 0.0, -z)))
