"""URDF's joints as the model's, and `mimic` as gears."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.urdf.fields import MOST_HINTS, FieldReader, first
from sim_backend.formats.urdf.xacro.expansion import ExpandedElement
from sim_backend.kinematics.posing import clamp
from sim_backend.model.joints import AXIS_NAMES, UNLIMITED, Axis, AxisName, Gear, Interval
from sim_backend.model.pose import UNIT_VECTORS, Pose, Vec3, scale, unit_quat
from sim_backend.model.source import did_you_mean

AXES_OF: dict[str, tuple[AxisName, ...]] = {
    "revolute": ("twist",),
    "continuous": ("twist",),
    "prismatic": ("z",),
    "fixed": (),
    "planar": ("x", "y", "twist"),
    "floating": AXIS_NAMES,
    "spherical": AXIS_NAMES[3:],
}
_CHILDREN = ("origin", "parent", "child", "axis", "limit", "dynamics", "mimic", "calibration", "safety_controller")


@dataclass(eq=False)
class UrdfJoint:
    """A `<joint>` as it was read, before it becomes a joint of the model."""

    element: ExpandedElement
    name: str
    kind: str
    parent: str
    child: str
    pose: Pose
    """This is the child's pose in the parent, with the joint at zero."""
    turn: Pose
    """This is the frame in the child whose z is the joint's axis."""
    axes: tuple[Axis, ...]


def read_joint(fields: FieldReader, element: ExpandedElement) -> UrdfJoint:
    fields.check(element, _CHILDREN)
    if (kind := element.get("type").lower()) not in AXES_OF:
        hint = did_you_mean(kind, AXES_OF) or f" The types are {', '.join(AXES_OF)}."
        fields.error(element, f'"{shortened(kind)}" is not a type of joint.{hint}', "type")
        kind = "fixed"
    parent, child = (it.get("link") if it else "" for it in (first(element, "parent"), first(element, "child")))
    axes, turn = tuple(Axis(name, cyclic=False) for name in AXES_OF[kind]), Pose()
    if axes and "swing1" not in AXES_OF[kind]:
        direction = fields.vector(first(element, "axis"), "xyz", UNIT_VECTORS[0])
        if (length := math.hypot(*direction)) < 1e-12:
            fields.error(first(element, "axis") or element, "the axis has no length, so it has no direction.", "xyz")
        else:
            turn = onto(scale(direction, 1 / length))
    if len(axes) == 1:
        axes = (_limited(fields, element, kind, axes[0]),)
    elif axes and (unused := first(element, "limit") or first(element, "dynamics")):
        fields.assume(unused, "A joint with several axes takes no <limit> or <dynamics>: {}.", element.get("name"))
    return UrdfJoint(element, element.get("name"), kind, parent, child, fields.pose(element), turn, axes)


def onto(axis: Vec3) -> Pose:
    """Return the least turn that takes z onto a unit vector."""
    x, y, z = axis
    return Pose(rot=(0.0, 1.0, 0.0, 0.0) if z < 0 and math.hypot(x, y) < 1e-8 else unit_quat((1 + z, -y, x, 0)))


def _limited(fields: FieldReader, element: ExpandedElement, kind: str, axis: Axis) -> Axis:
    limit, dynamics, name = first(element, "limit"), first(element, "dynamics"), element.get("name")
    effort, speed = (abs(fields.number(limit, it, math.inf, endless=True)) for it in ("effort", "velocity"))
    if dynamics:
        fields.check(dynamics, attributes=("damping", "friction"))
    if limit:
        fields.check(limit, attributes=("lower", "upper", "effort", "velocity", "acceleration", "deceleration", "jerk"))
        if not effort or not speed:
            fields.assume(limit, "An effort or velocity limit of zero is taken for no limit: {}.", name)
    interval = UNLIMITED if kind == "continuous" else _range(fields, element, blank=not effort and not speed)
    start, speed = clamp(0.0, interval), speed or math.inf
    axis = replace(axis, range=interval, vrange=(-speed, speed), flim=effort or math.inf)
    axis = replace(axis, acceleration=_acceleration(fields, limit), soft_range=_soft_range(fields, element, interval))
    damping, friction = (fields.amount(dynamics, it, vital=False) for it in ("damping", "friction"))
    return replace(axis, damping=damping, friction=friction, pos=start, targetpos=start, rest=start)


def _acceleration(fields: FieldReader, limit: ExpandedElement | None) -> float:
    names = ("acceleration", "deceleration", "drake:acceleration")
    return min(abs(fields.number(limit, name, math.inf, endless=True)) or math.inf for name in names)


def _soft_range(fields: FieldReader, element: ExpandedElement, hard: Interval) -> Interval:
    """Return the soft limits. Those that leave no range within the hard ones, as a blank form's do, are none."""
    safety = first(element, "safety_controller")
    low, high = (
        (fields.numbers(safety, f"soft_{side}_limit", (1,), endless=True, vital=False) or [unstated])[0]
        for side, unstated in zip(("lower", "upper"), UNLIMITED, strict=True)
    )
    return (low, high) if hard != UNLIMITED and max(low, hard[0]) < min(high, hard[1]) else UNLIMITED


def _range(fields: FieldReader, element: ExpandedElement, blank: bool) -> Interval:
    """Return a joint's range. `blank` means zero effort and speed limits, as from an empty form of a CAD exporter."""
    limit = first(element, "limit")
    low, high = (fields.number(limit, name, endless=True) for name in ("lower", "upper"))
    unstated = not limit or not (limit.get("lower") or limit.get("upper"))
    if unstated or low > high or (low == high and (math.isinf(low) or (blank and not low))):
        fields.assume(limit or element, "A joint whose limits leave it no range moves freely: {}.", element.get("name"))
        return UNLIMITED
    return low, high


def read_mimics(fields: FieldReader, joints: Mapping[str, UrdfJoint], paths: Mapping[str, str]) -> list[Gear]:
    """Return the gears. A follower loses its limits, which often contradict its leader's."""
    gears, leaders = [], dict[str, str]()
    for joint in joints.values():
        if not (mimic := first(joint.element, "mimic")) or not joint.axes:
            continue
        fields.check(mimic, attributes=("joint", "multiplier", "offset"))
        if len(joint.axes) > 1:
            fields.warn(mimic, "a joint with several axes cannot mimic another, so <mimic> is ignored.")
            continue
        name = mimic.get("joint")
        if name not in joints:
            hint = did_you_mean(name, joints) if len(fields.context.problems) < MOST_HINTS else ""
            fields.warn(mimic, f'it mimics "{shortened(name)}", which is no joint, so it is driven by itself.{hint}')
            continue
        above = name
        while above != joint.name and above in leaders:
            above = leaders[above]
        if above == joint.name:
            fields.warn(mimic, "it mimics itself, or a joint that follows it, so it is driven by itself.")
        elif len(joints[name].axes) != 1:
            fields.warn(mimic, f'"{shortened(name)}" has no single axis to mimic, so this joint is driven by itself.')
        else:
            leaders[joint.name] = above
            ratio, offset = fields.number(mimic, "multiplier", 1.0), fields.number(mimic, "offset")
            gears.append(Gear(paths[name], paths[joint.name], ratio, offset, True, mimic.origin))
            joint.axes = (replace(joint.axes[0], range=UNLIMITED, vrange=UNLIMITED, soft_range=UNLIMITED),)
    return gears
