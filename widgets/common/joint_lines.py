"""What the joint list's rows stand for, and their arithmetic. No Qt."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from sim_backend.formats.syntax.units import Dimension, Units
from sim_backend.formats.syntax.values import real, shortened
from sim_backend.kinematics.gears import followers, train_heads
from sim_backend.model.display_units import DEGREE, MILLIMETRE, Unit, shown_unit
from sim_backend.model.joints import Axis, Interval, Joint
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

What = Literal["pos", "vel"]

_SPAN_WITHOUT_LIMITS = {"rad": math.tau, "rad/s": 2 * math.tau, "m": 1.0, "m/s": 2.0}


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
    prefix = model.robots[0].name + "/" if len(model.robots) == 1 else ""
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


@dataclass(frozen=True)
class AxisScale:
    """An axis's position or speed, as a slider covers it and as it is typed."""

    axis: Axis
    what: What

    @property
    def si_symbol(self) -> str:
        return ("rad" if self.axis.turns else "m") + ("/s" if self.what == "vel" else "")

    @property
    def unit(self) -> Unit:
        return shown_unit(self.si_symbol)

    @property
    def limits(self) -> Interval:
        return self.axis.range if self.what == "pos" else self.axis.vrange

    @property
    def wraps(self) -> bool:
        """Whether the slider shows only the present turn."""
        return self.what == "pos" and self.axis.turns and not self.axis.limited

    @property
    def ends(self) -> Interval:
        """The ends of the slider: the limits, or a convenient range where there are none."""
        low, high = self.limits
        span = _SPAN_WITHOUT_LIMITS[self.si_symbol]
        start = self.axis.pos if self.what == "pos" and not self.wraps else 0.0
        if math.isinf(low):
            low = min(start, high) - span / 2
        return low, high if math.isfinite(high) else max(start, low) + span / 2

    @property
    def tick(self) -> float:
        """The slider's step in SI: a power of ten of the shown unit, so that it lands on round numbers."""
        low, high = self.ends
        decade: float = 10.0 ** math.floor(math.log10(max((high - low) / self.unit.size, 1e-3) / 100))
        return decade * self.unit.size

    def whole_turns(self, value: float) -> float:
        """Return the part of a value that the slider leaves out."""
        if not self.wraps or abs(value) < math.pi + self.tick / 2:
            return 0.0
        return math.tau * round(value / math.tau)

    def parse(self, text: str) -> float:
        """Return typed text in SI. It may be written as the list shows numbers, and a bare one is in `unit`."""
        turns = self.axis.turns
        dimension = Dimension(length=int(not turns), angle=int(turns), time=-int(self.what == "vel"))
        expression = re.sub(r"(?<=[a-z°])\s*/\s*s\s*$", "/1s", text)  # Files put compound units in brackets.
        try:
            value = real(expression, dimension, Units(MILLIMETRE.size, DEGREE.size))
        except LinkworkError as error:
            raise LinkworkError(f'"{shortened(text)}": {error}') from error
        if turns and "pi" in text.lower() and value != real(expression, dimension):
            raise LinkworkError(f'"{shortened(text)}" could be radians or degrees. Add the unit, as in (pi/2)rad.')
        return value
