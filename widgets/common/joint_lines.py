"""What the joint list's rows stand for, and their arithmetic. No Qt."""

from __future__ import annotations

from dataclasses import dataclass

from msgspec.structs import replace

from sim_backend.formats.syntax.axis_scale import What
from sim_backend.kinematics.gears import followers, train_heads
from sim_backend.model.joints import Axis, Interval, Joint
from sim_backend.model.scene import Model


@dataclass(frozen=True)
class GearLeader:
    """The axis that sets a follower's position to `ratio` times its own, plus `offset`."""

    path: str
    name: str
    axis_index: int
    ratio: float = 1.0
    offset: float = 0.0

    def of_follower(self, what: What, value: float) -> float:
        return self.ratio * value + (self.offset if what == "pos" else 0.0)

    def of_leader(self, what: What, value: float) -> float:
        return (value - (self.offset if what == "pos" else 0.0)) / self.ratio


@dataclass(frozen=True)
class JointEntry:
    """An entry of the joint list: an axis, a spring, or a joint with no axis. Its indexes are into a frame's lists."""

    path: str
    name: str
    joint: Joint
    joint_index: int
    axis: Axis | None = None
    axis_index: int = -1
    lead: GearLeader | None = None
    """An undriven axis may follow this one through gears. Its `axis` then has the leader's limits."""


def lines_of(model: Model) -> list[JointEntry]:
    prefix = model.robot_prefix
    axis_index = {path: index for index, path in enumerate(model.axis)}
    leads = {it: GearLeader(it, it.removeprefix(prefix), axis_index[it]) for it in train_heads(model.gears)}
    for follower, leader, ratio, offset in followers(model.gears, list(leads)):
        if leader in leads and ratio and offset is not None:
            up = leads[leader]
            leads[follower] = GearLeader(up.path, up.name, up.axis_index, ratio * up.ratio, ratio * up.offset + offset)
    lines = []
    for index, joint in enumerate(model.joints):
        if joint.kind == "spring":
            first = axis_index[joint.axis_paths[0]]
            lines.append(JointEntry(joint.path, joint.path.removeprefix(prefix), joint, index, axis_index=first))
            continue
        for path in joint.axis_paths or (joint.path,):
            axis = model.axis[path] if joint.axes else None
            lead = leads.get(path) if axis and not (axis.spring or axis.damper or axis.limited) else None
            lead = lead if lead and lead.path != path else None
            axis = _led(axis, model.axis[lead.path], lead) if axis and lead else axis
            lines.append(
                JointEntry(path, path.removeprefix(prefix), joint, index, axis, axis_index.get(path, -1), lead)
            )
    return lines


def _led(axis: Axis, leader: Axis, lead: GearLeader) -> Axis:
    def through(what: What, limits: Interval) -> Interval:
        low, high = sorted(lead.of_follower(what, it) for it in limits)
        return low, high

    return replace(axis, range=through("pos", leader.range), vrange=through("vel", leader.vrange))
